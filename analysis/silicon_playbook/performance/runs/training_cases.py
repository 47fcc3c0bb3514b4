"""A training run, made ready for the model that suits its hardware."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.calibration import Calibration, FitName, Metric
from silicon_playbook.inputs.runs import TrainingRun
from silicon_playbook.performance import streaming, training_step
from silicon_playbook.performance.chip import Chip, chip_of
from silicon_playbook.performance.coefficients import SEARCHED_LAYOUT, Coefficients, software_family
from silicon_playbook.performance.columns import take
from silicon_playbook.performance.roofline import peak_tflops
from silicon_playbook.performance.runs.cases import FitCase, Predictor, traits_of_run
from silicon_playbook.performance.training import training_error, traits_of_job
from silicon_playbook.performance.training_layouts import (
    TrainingLayout,
    fill_memory,
    layouts_for,
    state_bytes,
    usual_degrees,
)
from silicon_playbook.performance.training_load import (
    TrainingJob,
    TrainingLoad,
    load_of,
    training_flops_per_token,
    training_state_gb,
)

_RECOMPUTED = {"none": 0.0, "selective": 0.0, "full": 1.0}


def training_case(run: TrainingRun, calibration: Calibration) -> FitCase:
    accelerator, precision = run.accelerator, run.precision or "bf16"
    tflops = peak_tflops(accelerator, precision) or peak_tflops(accelerator, "int4") or 0.0
    chip = chip_of(accelerator, tflops, calibration)
    is_wafer = accelerator.design == "wafer"
    chips = run.chips or (1 if is_wafer else _usual_chips(run, chip, calibration))
    job = job_of(run, chips, calibration)
    load = load_of(job, calibration)
    layouts = (
        streaming.wafer_layout(np.array([chips * 1.0]), load)
        if is_wafer
        else _layouts(run, chips, chip, load, calibration)
    )
    name: FitName = "streaming" if is_wafer else "training"

    def log_sigmas(fitted: Calibration) -> Mapping[Metric, float]:
        return {"tokens_per_s_per_chip": float(training_error(accelerator, job, chips, fitted)[0])}

    traits = traits_of_run(run, precision, calibration) | traits_of_job(job, accelerator, calibration)
    return FitCase(
        run=run,
        fit_name=name,
        predictor=_PREDICTORS[name],
        traits=traits | ({} if run.tp else SEARCHED_LAYOUT),
        inputs=(chip, load, layouts, _FleetSize(chips)),
        candidates=np.size(layouts.dp),
        precision=precision,
        chips=chips,
        tokens=job.sequence_length,
        log_sigmas=log_sigmas,
        limits={"tokens_per_s_per_chip": float(chip.peak_flops) / training_flops_per_token(job)},
    )


def job_of(run: TrainingRun, chips: int, calibration: Calibration) -> TrainingJob:
    sequence = run.sequence_length or int(calibration.assume("blank_sequence_length"))
    tokens = run.batch_sequences * sequence if run.batch_sequences else usual_batch_tokens(chips, calibration)
    return TrainingJob(run.model, sequence, tokens, run.precision or "bf16", run.method)


def usual_batch_tokens(chips: int, calibration: Calibration) -> int:
    return int(max(calibration.assume("blank_batch_tokens"), chips * calibration.assume("blank_tokens_per_chip")))


class _FleetSize(NamedTuple):
    chips: Values


def _rate(
    step_seconds: Callable[[Chip, TrainingLoad, TrainingLayout, Coefficients], dict[str, Values]],
    chip: Chip,
    load: TrainingLoad,
    layout: TrainingLayout,
    fleet: _FleetSize,
    fitted: Coefficients,
) -> dict[Metric, Values]:
    seconds = sum(step_seconds(chip, load, layout, fitted).values())
    return {"tokens_per_s_per_chip": training_step.step_tokens(load, layout) / seconds / fleet.chips}


_PREDICTORS: dict[FitName, Predictor] = {
    "training": partial(_rate, training_step.step_seconds),
    "streaming": partial(_rate, streaming.step_seconds),
}


def _usual_chips(run: TrainingRun, chip: Chip, calibration: Calibration) -> int:
    """A power of two of whole replicas, on which the state takes a small part of the memory."""
    replica = max((run.tp or 1) * (run.pp or 1) * (run.cp or 1), (run.ep or 1) * (run.pp or 1))
    state = training_state_gb(job_of(run, 1, calibration), calibration) * GIGA
    least = max(state / (float(chip.memory_bytes) * calibration.assume("blank_state_share")), float(chip.node), replica)
    return int(replica * 2 ** np.ceil(np.log2(least / replica)))


def _layouts(run: TrainingRun, chips: int, chip: Chip, load: TrainingLoad, calibration: Calibration) -> TrainingLayout:
    """Those that agree with the row and fit. The run took place, so if none seems to fit, the roomiest."""
    usual = usual_degrees(run.model, int(load.sequence), chip)
    stated = {name: [degree] for name in ("tp", "pp", "cp", "ep") if (degree := getattr(run, name))}
    if software_family(run.software) in ("fsdp", "jax") and (run.pp or 1) == 1:
        stated |= {"pp": [1], "sharded": [1]}
    degrees = usual._replace(**stated)
    _, layouts = layouts_for(np.array([chips]), degrees, load)
    if not np.size(layouts.dp):
        _, layouts = layouts_for(np.array([chips]), degrees._replace(ep=usual.ep), load)
    # JAX trainers always rematerialize something.
    recompute = run.recompute or ("selective" if software_family(run.software) == "jax" else "")
    layouts = layouts._replace(selective=float(recompute == "selective"))
    layouts, fits = fill_memory(chip, load, layouts, calibration, _RECOMPUTED.get(run.recompute or ""))
    if fits.any():
        return take(layouts, fits)
    state = np.asarray(sum(state_bytes(load, layouts).values()))
    return take(layouts, state <= 1.25 * state.min())
