"""A pilot's ratio of measured to predicted speed, carried to the work that is planned. Doubt returns with distance."""

from dataclasses import replace

import numpy as np

from silicon_playbook.demand.jobs import InferenceWorkload
from silicon_playbook.demand.pilots.measurements import NEAR_DOUBLINGS, Measurement, error_at, limits_of
from silicon_playbook.demand.pilots.standings import PilotStanding
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance.claims import SpeedLimits
from silicon_playbook.performance.serving import ReplicaCurve
from silicon_playbook.performance.training import TrainingCurve
from silicon_playbook.scenario.scenario import Scenario


def corrected_training(
    curve: TrainingCurve,
    precision: Precision,
    measurements: list[Measurement],
    slowdown: float | None,
    scenario: Scenario,
) -> TrainingCurve:
    """Returns the curve with each fleet size at the ratio of its nearest pilot.

    Given a `slowdown`, the rates are those of whole runs, so it is put on the pilots that timed only steady steps.
    """
    ratios = [
        (one.ratio("tokens_per_second") or 1) / (1 if slowdown is None or one.pilot.whole_run else slowdown)
        for one in measurements
    ]
    distances = np.array([one.doublings_to(curve.chips, precision) for one in measurements])
    doublings = distances.min(axis=0)
    ratio = np.minimum(np.array(ratios)[distances.argmin(axis=0)], 1 / np.maximum(curve.mfu, np.finfo(float).tiny))
    near = doublings <= NEAR_DOUBLINGS
    return replace(
        curve,
        tokens_per_second=curve.tokens_per_second * ratio,
        mfu=curve.mfu * ratio,
        pilot_ratio=ratio,
        is_piloted=True,
        holds_slowdown=slowdown is not None,
        step_seconds={part: seconds / ratio for part, seconds in curve.step_seconds.items()},
        log_sigma=np.minimum(error_at(doublings, scenario), curve.log_sigma),
        grades=tuple("measured" if is_near else grade for is_near, grade in zip(near, curve.grades, strict=True)),
    )


def corrected_replica(
    curve: ReplicaCurve, workload: InferenceWorkload, standing: PilotStanding, scenario: Scenario
) -> ReplicaCurve:
    """Returns the curve at the ratios of its nearest pilots, and nowhere past what physics allows it."""
    assert standing.accelerator
    job = workload.model_copy(update={"speculative_decoding": False}) if _forgoes_drafts(curve, workload) else workload
    limits = limits_of(job, standing.accelerator, curve.precision, curve.chips, scenario)
    if decoding := _nearest(curve, standing.timing("tokens_per_second", "tpot_ms")):
        curve = _with_decoding(curve, decoding, limits, scenario)
    if first := _nearest(curve, standing.timing("ttft_ms")):
        curve = _with_first_token(curve, first, limits, scenario)
    return curve


def _forgoes_drafts(curve: ReplicaCurve, workload: InferenceWorkload) -> bool:
    return getattr(workload, "speculative_decoding", False) and not curve.speculates


def _nearest(curve: ReplicaCurve, measurements: list[Measurement]) -> Measurement | None:
    return min(measurements, key=lambda one: (_is_unlike(curve, one), _doublings(curve, one)), default=None)


def _doublings(curve: ReplicaCurve, measurement: Measurement) -> float:
    return float(measurement.doublings_to(curve.chips, curve.precision))


def _is_unlike(curve: ReplicaCurve, measurement: Measurement) -> bool:
    """A pilot of another kind of layout vouches for nothing, but bad news about the software still counts."""
    twin = measurement.twin
    return twin is None or (curve.is_disaggregated, curve.is_wide) != (twin.is_disaggregated, twin.is_wide)


def _with_decoding(curve: ReplicaCurve, pilot: Measurement, limits: SpeedLimits, scenario: Scenario) -> ReplicaCurve:
    rate = pilot.ratio("tokens_per_second")
    step = pilot.ratio("tpot_ms") or 1 / (rate or 1)
    gain = rate or 1 / step
    if _is_unlike(curve, pilot):
        step, gain = max(step, 1.0), min(gain, 1.0)
    else:
        error = float(error_at(doublings := _doublings(curve, pilot), scenario))
        # One user's speed says nothing of how many users a replica holds, so that part of the doubt stays.
        unmeasured = 0.0 if rate else max(curve.throughput_log_sigma**2 - curve.tpot_log_sigma**2, 0.0) ** 0.5
        curve = replace(
            curve,
            tpot_log_sigma=min(curve.tpot_log_sigma, error),
            throughput_log_sigma=min(curve.throughput_log_sigma, max(error, unmeasured)),
            grade="measured" if doublings <= NEAR_DOUBLINGS else curve.grade,
        )
    rates = curve.output_tokens_per_second
    most = np.minimum(limits.peak_tokens_per_second, [limits.read_tokens_per_second(n) for n in curve.concurrency])
    curve = replace(curve, pilot_ratio=step, least_tpot_ms=limits.least_tpot_ms)
    return replace(
        curve,
        tpot_ms=curve.tpot_ms * curve.correction(curve.tpot_ms),
        output_tokens_per_second=np.minimum(rates * gain, np.maximum(most, rates)),
    )


def _with_first_token(curve: ReplicaCurve, pilot: Measurement, limits: SpeedLimits, scenario: Scenario) -> ReplicaCurve:
    ratio = pilot.ratio("ttft_ms") or 1.0
    if _is_unlike(curve, pilot):
        return replace(curve, ttft_ms=curve.ttft_ms * max(ratio, 1.0))
    return replace(
        curve,
        ttft_ms=np.maximum(curve.ttft_ms * ratio, np.minimum(limits.least_ttft_ms, curve.ttft_ms)),
        ttft_log_sigma=min(curve.ttft_log_sigma, float(error_at(_doublings(curve, pilot), scenario))),
    )
