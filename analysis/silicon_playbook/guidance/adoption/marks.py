"""Pass marks: near enough to the prediction, within the limits, and on the right side of every flip point."""

import math
from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.guidance.adoption.route import Journey
from silicon_playbook.guidance.adoption.trials import Trial
from silicon_playbook.guidance.wording import beyond
from silicon_playbook.inputs.workloads import BatchWorkload, EdgeWorkload, RunWorkload, Workload, unit_of_work
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Figure, PassMark
from silicon_playbook.result.performance import Generating
from silicon_playbook.result.plans import Placement, Port

_SHOWN_DIGITS = 3
_MS_PER_SECOND = 1000


def pass_marks(report: Report, journey: Journey) -> tuple[PassMark, ...]:
    speeds = (mark for trial in journey.trials for mark in speed_marks(report, trial))
    return (*speeds, *(_porting_cap(report, port) for port in journey.plan.ports))


def least_speed(report: Report, placement: Placement) -> tuple[float, float | None, str]:
    """The share of the predicted speed that passes, the share at which the decision flips, and why."""
    tolerance = report.rules.adoption.throughput_tolerance
    speed = report.speed(placement)
    flip = report.flip(speed.key, "below") if speed else None
    usual = f"No more than {formats.percent(tolerance)} below the predicted speed"
    if speed is None or flip is None:
        return 1 - tolerance, None, f"{usual}."
    share, then = flip.holds_at / speed.value, beyond(flip)
    if share > 1 - tolerance:
        return (
            share,
            share,
            f"Below {formats.percent(flip.value / speed.value, 3)} of the predicted speed, {then}.",
        )
    return 1 - tolerance, share, f"{usual}. The decision holds down to {formats.percent(share)} of it."


def latency_limits(workload: Workload) -> dict[Figure, float]:
    """Returns the profile's limits in ms, by the key under which a pilot gives each time."""
    if isinstance(workload, RunWorkload | BatchWorkload):
        return {}
    frame_rate = workload.frames_per_second if isinstance(workload, EdgeWorkload) else None
    limits: dict[Figure, float | None] = {
        "tpot_ms": _MS_PER_SECOND / frame_rate if frame_rate else workload.max_tpot_ms,
        "ttft_ms": workload.max_ttft_ms,
    }
    return {figure: limit_ms for figure, limit_ms in limits.items() if limit_ms is not None}


def measure_of(figure: Figure, workload: Workload, concurrency: float | None = None) -> str:
    """Returns the name of a mark."""
    if figure != "tokens_per_second":
        return f"Time for a {unit_of_work(workload)}" if figure == "tpot_ms" else "Time to the first token"
    if concurrency:
        return f"Output with {formats.count(round(concurrency, 1), 'request')} at once"
    return "Throughput in updating" if workload.kind == "rl" else "Throughput"


def speed_marks(report: Report, trial: Trial) -> Iterator[PassMark]:
    """Yields the marks of one trial."""
    placement, workload = trial.placement, report.workload(trial.placement.workload)
    if trial.tokens_per_second is not None:
        yield _throughput(report, trial, trial.tokens_per_second)
    if placement.training and placement.training.generating:
        yield _generating(report, placement, placement.training.generating)
    if isinstance(workload, RunWorkload | BatchWorkload):
        return
    limits = latency_limits(workload)
    if placement.tpot_ms is not None and trial.tokens_per_second is None:
        yield _token_time(report, trial, placement.tpot_ms, limits.get("tpot_ms"))
    elif "tpot_ms" in limits:
        yield _limit(report, trial, "tpot_ms", placement.tpot_ms, limits["tpot_ms"])
    if "ttft_ms" in limits:
        yield _limit(report, trial, "ttft_ms", placement.ttft_ms, limits["ttft_ms"])


def _throughput(report: Report, trial: Trial, predicted: float) -> PassMark:
    share, flip, why = least_speed(report, trial.placement)
    serving = trial.placement.serving
    return PassMark(
        subject=trial.subject,
        measure=measure_of(
            "tokens_per_second", report.workload(trial.placement.workload), serving.concurrency if serving else None
        ),
        unit=f"{report.unit_of_work(trial.placement.workload)}s a second",
        bound="at least",
        predicted=predicted,
        mark=rounded(predicted * share, up=True),
        flip=flip and predicted * flip,
        why=why,
        figure="tokens_per_second",
    )


def _generating(report: Report, placement: Placement, generating: Generating) -> PassMark:
    replica = Trial(placement, generating.chips_per_replica, None)
    mark = _throughput(report, replica, generating.output_tokens_per_second)
    return mark.model_copy(
        update={"measure": "Output of one replica in generating, over a whole batch", "figure": None}
    )


def _token_time(report: Report, trial: Trial, predicted_ms: float, limit_ms: float | None) -> PassMark:
    share, flip, why = least_speed(report, trial.placement)
    if limit_ms is not None and limit_ms <= predicted_ms / share:
        return _limit(report, trial, "tpot_ms", predicted_ms, limit_ms)
    mark = _time(report, trial, "tpot_ms", predicted_ms, rounded(predicted_ms / share, up=False), why)
    return mark.model_copy(update={"flip": flip and predicted_ms / flip})


def _limit(report: Report, trial: Trial, figure: Figure, predicted_ms: float | None, limit_ms: float) -> PassMark:
    share = trial.share_of_chip
    if share == 1:
        return _time(report, trial, figure, predicted_ms, limit_ms, "The profile's limit.")
    why = (
        f"Alone on the chip. With the {formats.percent(share)} of it that this model will get, that becomes the"
        f" profile's limit of {formats.milliseconds(limit_ms)}."
    )
    return _time(report, trial, figure, predicted_ms and predicted_ms * share, rounded(limit_ms * share, up=False), why)


def _time(
    report: Report, trial: Trial, figure: Figure, predicted_ms: float | None, mark_ms: float, why: str
) -> PassMark:
    return PassMark(
        subject=trial.subject,
        measure=measure_of(figure, report.workload(trial.placement.workload)),
        unit="ms",
        bound="at most",
        predicted=predicted_ms,
        mark=mark_ms,
        flip=None,
        why=why,
        figure=figure,
    )


def _porting_cap(report: Report, port: Port) -> PassMark:
    tolerance, months = report.rules.adoption.throughput_tolerance, report.variables.get(port.key)
    caps = [(port.months * (1 + tolerance), f"No more than {formats.percent(tolerance)} over the estimate.")]
    if months and months.high > caps[0][0]:
        caps = [(months.high, "The top of the estimate's 80% range.")]
    if flip := report.flip(port.key, "above"):
        caps.append((flip.holds_at, f"Beyond this, {beyond(flip)}."))
    cap, why = min(caps)
    cap = rounded(cap, up=False)
    cost = f" At the cap the port costs {report.money(port.cost * cap / port.months)}." if port.months else ""
    return PassMark(
        subject=port.name,
        measure=f"The whole port, with {formats.count(port.engineers, 'engineer')}",
        unit="months",
        bound="at most",
        predicted=port.months,
        mark=cap,
        flip=flip.holds_at if flip else None,
        why=why + cost,
    )


def rounded(value: float, up: bool) -> float:
    """To the digits that are shown, on the strict side, so that meeting the printed mark is enough."""
    if value <= 0:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(value)) - _SHOWN_DIGITS + 1)
    steps = round(value / step, 6)
    return float(f"{(math.ceil(steps) if up else math.floor(steps)) * step:.{_SHOWN_DIGITS}g}")
