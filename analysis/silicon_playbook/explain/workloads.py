"""What each workload takes, before any hardware is chosen."""

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.demand.jobs import training_job
from silicon_playbook.demand.load import load_by_step, load_of
from silicon_playbook.demand.replicas import forward_flops_per_token
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import RequestWorkload, RunWorkload, ServingWorkload, Workload
from silicon_playbook.performance import roofline
from silicon_playbook.performance.other_networks import TRAINING_PASSES, other_training_state_gb
from silicon_playbook.performance.roofline import stored_weights
from silicon_playbook.performance.serving_load import usual_kv_precision
from silicon_playbook.performance.training_load import training_flops_per_token, training_state_parts_gb
from silicon_playbook.result.performance import MemoryFit, WorkloadSummary
from silicon_playbook.scenario.scenario import Scenario


def _memory_and_flops(workload: Workload, precision: Precision, scenario: Scenario) -> tuple[dict[str, float], float]:
    model, calibration = workload.model, scenario.inputs.catalogue.calibration
    if isinstance(workload, RunWorkload):
        if isinstance(model, Model):
            job = training_job(workload, model, precision)
            return training_state_parts_gb(job, calibration), training_flops_per_token(job)
        return {"state": other_training_state_gb(model, calibration)}, TRAINING_PASSES * model.flops_per_sample
    if not isinstance(model, Model):
        cache = {"kv": model.decoding.cache_gb} if model.decoding else {}
        return {"weights": model.memory_gb, **cache}, model.flops_per_sample
    tokens = workload.input_tokens.median + workload.output_tokens.median
    cache_gb = float(roofline.kv_kept_bytes(model, tokens, usual_kv_precision(precision))) / GIGA
    return {
        "weights": stored_weights(model, precision, calibration).total_gb,
        "kv": cache_gb,
    }, forward_flops_per_token(workload)


def _loads_by_year(workload: RequestWorkload, scenario: Scenario) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Requests a second in the central case: on average over the year's active months, and at its highest peak."""
    load, years = load_of(workload, scenario.central), [slice(*year) for year in scenario.horizon.years()]
    peaks = load_by_step(workload, scenario.central) if isinstance(workload, ServingWorkload) else load.highest
    average = (load.average[year].sum() / max(np.count_nonzero(load.average[year]), 1) for year in years)
    return tuple(average), tuple(peaks[year].max() for year in years)


def summary_of(
    workload: Workload, precision: Precision | None, accelerators: list[str], scenario: Scenario
) -> WorkloadSummary:
    """Returns the workload's memory, FLOPs and load at that precision, and how it fits the named accelerators."""
    model, precision = workload.model, precision or workload.precisions[0]
    memory_gb, flops_per_token = _memory_and_flops(workload, precision, scenario)
    average, peak = _loads_by_year(workload, scenario) if isinstance(workload, RequestWorkload) else ((), ())
    tokens = workload.tokens.median * workload.epochs * workload.trials if isinstance(workload, RunWorkload) else None
    known = scenario.inputs.catalogue.accelerators
    return WorkloadSummary(
        name=workload.name,
        kind=workload.kind,
        model=model.name,
        language_model=isinstance(model, Model),
        total_params=model.total_params if isinstance(model, Model) else None,
        active_params=model.active_params if isinstance(model, Model) else None,
        precision=precision,
        ships_in=model.quantization.name if isinstance(model, Model) and model.quantization else None,
        memory_gb=memory_gb,
        flops_per_token=flops_per_token,
        flops_per_run=tokens and tokens * flops_per_token,
        average_requests_per_second=average,
        peak_requests_per_second=peak,
        fits=tuple(
            MemoryFit(
                accelerator=accelerator.id,
                accelerator_name=accelerator.name,
                platform=accelerator.platform,
                chip_memory_gb=accelerator.memory_gb,
                least_chips=int(formulas.least_chips(sum(memory_gb.values()), accelerator.memory_gb)),
            )
            for accelerator in (known[name] for name in accelerators if name in known)
            if accelerator.memory_gb
        ),
    )
