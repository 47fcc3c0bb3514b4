"""A workload as the performance model takes it, and what that model predicts before any pilot is counted."""

from dataclasses import replace
from itertools import chain
from typing import TypeAlias

from silicon_playbook.arrays import Ints
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import BatchWorkload, EdgeWorkload, RunWorkload, ServingWorkload
from silicon_playbook.performance.other_networks import other_replica_curves, predict_other_training
from silicon_playbook.performance.serving import ReplicaCurve, replica_curves
from silicon_playbook.performance.serving_load import ServingJob
from silicon_playbook.performance.training import TrainingCurve, predict_training
from silicon_playbook.performance.training_load import TrainingJob
from silicon_playbook.scenario.scenario import Scenario

InferenceWorkload: TypeAlias = ServingWorkload | BatchWorkload | EdgeWorkload


def serving_job(workload: InferenceWorkload, model: Model) -> ServingJob:
    lengths = (max(1, round(workload.input_tokens.median)), max(1, round(workload.output_tokens.median)))
    if isinstance(workload, EdgeWorkload):
        return ServingJob(model, *lengths, disaggregation=False)
    if isinstance(workload, BatchWorkload):
        # Separate pools shield decoding from prefill, which is worth nothing where nobody waits on a token.
        return ServingJob(
            model,
            *lengths,
            workload.cache_hit_rate,
            disaggregation=False,
            wide_expert_parallelism=workload.wide_expert_parallelism,
        )
    return ServingJob(
        model,
        *lengths,
        workload.cache_hit_rate,
        workload.speculative_decoding,
        workload.multi_turn,
        workload.disaggregation,
        workload.wide_expert_parallelism,
    )


def predicted_replicas(workload: InferenceWorkload, accelerator: Accelerator, scenario: Scenario) -> list[ReplicaCurve]:
    model = workload.model
    if not isinstance(model, Model):
        return scenario.predicted(other_replica_curves, accelerator, model, workload.precisions)
    # A draft adds doubt, so where it gains little a fleet is smaller for not counting on it.
    jobs = dict.fromkeys((job := serving_job(workload, model), replace(job, speculative=False)))
    found = (scenario.predicted(replica_curves, accelerator, job, workload.precisions) for job in jobs)
    return list(chain.from_iterable(found))


def training_precision(workload: RunWorkload, accelerator: Accelerator) -> Precision | None:
    """The precision to train in, or None if it runs none.

    FP8 where the profile allows it and the chip is faster at it.
    """
    has_fp8 = "fp8" in workload.precisions and accelerator.fp8_tflops is not None
    has_16_bits = any(precision in ("bf16", "fp16") for precision in workload.precisions)
    if has_fp8 and (not has_16_bits or (accelerator.fp8_tflops or 0) > (accelerator.bf16_tflops or 0)):
        return "fp8"
    return "bf16" if has_16_bits or "fp8" not in workload.precisions else None


def training_job(workload: RunWorkload, model: Model, precision: Precision) -> TrainingJob:
    return TrainingJob(model, workload.sequence_length, workload.global_batch_tokens, precision, workload.method)


def predicted_training(
    workload: RunWorkload,
    accelerator: Accelerator,
    chips: Ints,
    precision: Precision,
    scenario: Scenario,
) -> TrainingCurve:
    calibration = scenario.inputs.catalogue.calibration
    if isinstance(workload.model, Model):
        return predict_training(accelerator, training_job(workload, workload.model, precision), chips, calibration)
    return predict_other_training(
        accelerator, workload.model, chips, precision, calibration, workload.global_batch_tokens
    )
