"""A pilot's measurement overrides the model at the scale it was run. Beyond that scale, doubt returns."""

from dataclasses import replace

import numpy as np

from silicon_playbook.arrays import Floats, Ints
from silicon_playbook.inputs.profile import Pilot
from silicon_playbook.performance.serving import ReplicaCurve
from silicon_playbook.performance.training import TrainingCurve
from silicon_playbook.scenario.scenario import Scenario

_DOUBLINGS_STILL_MEASURED = 1


def _doublings(chips: Ints | int, pilot: Pilot) -> Floats:
    return np.asarray(np.abs(np.log2(chips / (pilot.chips or 1))))


def _error(doublings: Floats, scenario: Scenario) -> Floats:
    return (
        scenario.assumption_median("pilot_error") + scenario.assumption_median("pilot_error_per_doubling") * doublings
    )


def measured_training(curve: TrainingCurve, ratios: list[tuple[Pilot, float]], scenario: Scenario) -> TrainingCurve:
    """Each fleet size takes the measured-to-predicted ratio of the pilot nearest it in scale."""
    distances = np.array([_doublings(curve.chips, pilot) for pilot, _ in ratios])
    doublings = distances.min(axis=0)
    ratio = np.array([ratio for _, ratio in ratios])[distances.argmin(axis=0)]
    ratio = np.minimum(ratio, 1 / np.maximum(curve.mfu, np.finfo(float).tiny))
    near = doublings <= _DOUBLINGS_STILL_MEASURED
    return replace(
        curve,
        tokens_per_second=curve.tokens_per_second * ratio,
        mfu=curve.mfu * ratio,
        pilot_ratio=ratio,
        is_piloted=True,
        step_seconds={part: seconds / ratio for part, seconds in curve.step_seconds.items()},
        log_sigma=np.minimum(_error(doublings, scenario), curve.log_sigma),
        grades=tuple("measured" if is_near else grade for is_near, grade in zip(near, curve.grades, strict=True)),
    )


def measured_replicas(
    curves: list[ReplicaCurve], pilots: list[Pilot], tpot_limit_ms: float | None, scenario: Scenario
) -> list[ReplicaCurve]:
    """Each replica size takes the ratios of the pilot nearest it in scale."""
    twins = [(pilot, twin) for pilot in pilots if (twin := twin_of(pilot, curves, tpot_limit_ms))]

    def corrected(curve: ReplicaCurve) -> ReplicaCurve:
        def unlikeness(pair: tuple[Pilot, ReplicaCurve]) -> tuple[bool, float, bool]:
            pilot, twin = pair
            return _is_unlike(curve, twin), float(_doublings(curve.chips, pilot)), pilot.precision != curve.precision

        pilot, twin = min(twins, key=unlikeness)
        # Another precision runs other kernels, which counts as much as another scale.
        doublings = _doublings(curve.chips, pilot) + (curve.precision != twin.precision)
        measured = _corrected(curve, twin, pilot, _concurrency(pilot, twin, tpot_limit_ms), doublings, scenario)
        return _only_slowed(curve, measured) if _is_unlike(curve, twin) else measured

    return [corrected(curve) for curve in curves] if twins else curves


def twin_of(pilot: Pilot, curves: list[ReplicaCurve], tpot_limit_ms: float | None) -> ReplicaCurve | None:
    """Of the layouts that a pilot could have had, the fastest at its load. None if none has as many pools."""

    def unlikeness(twin: ReplicaCurve) -> tuple[float, bool, float]:
        rate = np.interp(_concurrency(pilot, twin, tpot_limit_ms), twin.concurrency, twin.output_tokens_per_second)
        return float(_doublings(twin.chips, pilot)), pilot.precision not in (None, twin.precision), -float(rate)

    return min((twin for twin in curves if twin.is_disaggregated == pilot.disaggregated), key=unlikeness, default=None)


def _is_unlike(curve: ReplicaCurve, twin: ReplicaCurve) -> bool:
    return (curve.is_disaggregated, curve.is_wide) != (twin.is_disaggregated, twin.is_wide)


def _only_slowed(curve: ReplicaCurve, measured: ReplicaCurve) -> ReplicaCurve:
    """A pilot of another kind of layout vouches for nothing, but bad news about the software still counts."""
    return replace(
        curve,
        ttft_ms=np.maximum(curve.ttft_ms, measured.ttft_ms),
        tpot_ms=np.maximum(curve.tpot_ms, measured.tpot_ms),
        pilot_ratio=max(measured.pilot_ratio, 1.0),
        output_tokens_per_second=np.minimum(curve.output_tokens_per_second, measured.output_tokens_per_second),
    )


def _concurrency(pilot: Pilot, twin: ReplicaCurve, tpot_limit_ms: float | None) -> float:
    """If not given: what the two measurements imply, else one user for a latency, or a full load for a rate."""
    if pilot.concurrency:
        return pilot.concurrency
    if pilot.tokens_per_second and pilot.tpot_ms:
        return pilot.tokens_per_second * pilot.tpot_ms / 1000
    if pilot.tokens_per_second:
        return float(np.interp(tpot_limit_ms or np.inf, twin.tpot_ms, twin.concurrency))
    return 1.0


def _corrected(
    curve: ReplicaCurve,
    twin: ReplicaCurve,
    pilot: Pilot,
    concurrency: float,
    doublings: Floats,
    scenario: Scenario,
) -> ReplicaCurve:
    def ratio(measured: float | None, predicted: Floats) -> float | None:
        return measured and measured / float(np.interp(concurrency, twin.concurrency, predicted))

    rate, tpot = (
        ratio(pilot.tokens_per_second, twin.output_tokens_per_second),
        ratio(pilot.tpot_ms, twin.tpot_ms),
    )
    ttft = ratio(pilot.ttft_ms, twin.ttft_ms)
    error = float(_error(doublings, scenario))
    # One user's speed says nothing of how many users a replica holds, so that part of the doubt stays.
    unmeasured = max(curve.throughput_log_sigma**2 - curve.tpot_log_sigma**2, 0.0) ** 0.5
    step = tpot or 1 / (rate or 1)
    step = max(step, min(1.0, curve.bandwidth_floor_ms / float(curve.tpot_ms[0])))
    return replace(
        curve,
        ttft_ms=curve.ttft_ms * (ttft or 1),
        tpot_ms=curve.tpot_ms * step,
        pilot_ratio=step,
        output_tokens_per_second=curve.output_tokens_per_second * (rate or 1 / step),
        ttft_log_sigma=min(curve.ttft_log_sigma, error if ttft else np.inf),
        tpot_log_sigma=min(curve.tpot_log_sigma, error if rate or tpot else np.inf),
        throughput_log_sigma=min(
            curve.throughput_log_sigma, error if rate else max(error, unmeasured) if tpot else np.inf
        ),
        grade="measured" if doublings <= _DOUBLINGS_STILL_MEASURED and (rate or tpot) else curve.grade,
    )
