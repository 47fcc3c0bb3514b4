"""A training placement's layout, step and scaling."""

import math

import numpy as np

from silicon_playbook.decision.sensitivity import pilot_size
from silicon_playbook.demand.jobs import predicted_training, training_precision
from silicon_playbook.demand.runs import (
    SizedRun,
    actual_over_predicted_step,
    real_run_slowdown,
    rollout_days,
    rollout_tokens_per_second,
    run_days,
    slowdown_variable,
)
from silicon_playbook.demand.schedule import RunDemand, planned_level
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import RlWorkload
from silicon_playbook.performance.roofline import peak_tflops
from silicon_playbook.performance.training import TrainingCurve
from silicon_playbook.result.performance import (
    REAL_RUN_GAP,
    Generating,
    Interval,
    ScalingPoint,
    StepCompute,
    TrainingDetail,
)
from silicon_playbook.scenario.draws import central, quantile
from silicon_playbook.scenario.scenario import Scenario

_SCALING_FACTORS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
_WEAK_SCALING_FACTORS = (1 / 4, 1, 2, 8)


def precision_of(run: SizedRun) -> Precision:
    return training_precision(run.workload, run.accelerator) or "bf16"


def _central_speed(run: SizedRun, scenario: Scenario) -> float:
    """Over the model's prediction: 1, unless the profile states a speed or operators fall back."""
    return 1 / central(actual_over_predicted_step(run, scenario))


def benchmark_mfu(run: SizedRun, scenario: Scenario) -> float:
    """Returns the MFU, from 0 to 1, that the model predicts for a tuned benchmark, whatever a pilot measured."""
    predicted_mfu = float(run.curve.mfu[run.size] / run.curve.pilot_ratio[run.size])
    return predicted_mfu * _central_speed(run, scenario)


def real_run_mfu(run: SizedRun, scenario: Scenario) -> float:
    """Returns the MFU, from 0 to 1, of the real run while it is running, in the central case."""
    steady = min(float(run.curve.mfu[run.size]) * _central_speed(run, scenario), 1.0)
    return steady / central(real_run_slowdown(run.workload, run.curve, scenario))


def _generating(run: SizedRun, scenario: Scenario) -> Generating | None:
    replica, workload = run.rollout_replica, run.workload
    if replica is None or not isinstance(workload, RlWorkload):
        return None
    return Generating(
        days=central(rollout_days(run, scenario)),
        replicas=run.chips // replica.chips,
        chips_per_replica=replica.chips,
        precision=replica.precision,
        output_tokens_per_second=central(rollout_tokens_per_second(workload, run.accelerator, replica, scenario)),
    )


def training_detail(demand: RunDemand, scenario: Scenario) -> TrainingDetail:
    run = demand.run
    curve, size, speed = run.curve, run.size, _central_speed(run, scenario)
    variable = slowdown_variable(run.workload, curve, scenario)
    slowdown = central(real_run_slowdown(run.workload, curve, scenario))
    step = {part: float(seconds[size]) / speed for part, seconds in curve.step_seconds.items()}
    if slowdown > 1:
        step[REAL_RUN_GAP] = sum(step.values()) * (slowdown - 1)
    days, correction = run_days(run, scenario), float(curve.pilot_ratio[size]) * speed
    lost_to_spot = central(scenario.assumed("spot_work_lost")) if run.on_spot else 0.0
    degrees = {
        "data": curve.dp,
        "tensor": curve.tp,
        "pipeline": curve.pp,
        "context": curve.cp,
        "expert": curve.ep,
    }
    strong = sorted({*(_nearest(run, factor) for factor in _SCALING_FACTORS), pilot_size(run, scenario)})
    return TrainingDetail(
        chips_per_trial=int(curve.chips[size]),
        side_by_side=run.side_by_side,
        rounds=run.rounds,
        concurrent_runs=max(math.ceil(round(planned_level(demand, scenario), 9)), 1),
        tokens_per_second_per_trial=float(curve.tokens_per_second[size]) * speed / slowdown,
        goodput=float(curve.goodput[size]) / (1 + lost_to_spot),
        peak_tflops=peak_tflops(run.accelerator, precision_of(run)) or 0.0,
        layout={name: int(degree[size]) for name, degree in degrees.items()},
        recompute=curve.recompute[size],
        step_seconds=step,
        memory_gb={part: float(gb[size]) for part, gb in curve.memory_gb.items()},
        chip_memory_gb=run.accelerator.memory_gb,
        days_interval=Interval(low=quantile(days, 0.1), high=quantile(days, 0.9)),
        strong_scaling=tuple(_point(curve, at, speed, slowdown) for at in strong),
        pilot=_point(curve, pilot_size(run, scenario), speed, slowdown),
        weak_scaling=_weak_scaling(run, speed, slowdown, scenario),
        generating=_generating(run, scenario),
        compute=StepCompute(
            matmul_share=curve.kernels.matmul_share * correction,
            attention_share=curve.kernels.attention_share * correction,
            other_seconds=float(curve.step_seconds["compute"][size] * curve.other_compute_share[size]) / speed,
        ),
        real_run_slowdown=slowdown,
        slowdown_key=variable.key if variable else None,
        pilot_ratio=float(curve.pilot_ratio[size]) if curve.is_piloted else None,
    )


def _nearest(run: SizedRun, factor: float) -> int:
    sizes = np.flatnonzero(run.curve.fits)
    return int(sizes[np.abs(np.log(run.curve.chips[sizes] / (factor * run.curve.chips[run.size]))).argmin()])


def _point(curve: TrainingCurve, at: int, speed: float, slowdown: float) -> ScalingPoint:
    rate, mfu = float(curve.tokens_per_second[at]), float(curve.mfu[at])
    speed /= max(mfu * speed, 1.0) * slowdown
    return ScalingPoint(chips=int(curve.chips[at]), tokens_per_second=rate * speed, mfu=mfu * speed)


def _weak_scaling(run: SizedRun, speed: float, slowdown: float, scenario: Scenario) -> tuple[ScalingPoint, ...]:
    workload, chips = run.workload, run.curve.chips
    curves = {}
    for at in sorted({_nearest(run, factor) for factor in _WEAK_SCALING_FACTORS}):
        batch = max(1, round(workload.global_batch_tokens * chips[at] / chips[run.size]))
        grown = workload.model_copy(update={"global_batch_tokens": batch})
        curves[at] = predicted_training(grown, run.accelerator, chips[[at]], precision_of(run), scenario)
    measured = float(run.curve.tokens_per_second[run.size] / curves[run.size].tokens_per_second[0])
    return tuple(_point(curve, 0, speed * measured, slowdown) for curve in curves.values() if curve.fits[0])
