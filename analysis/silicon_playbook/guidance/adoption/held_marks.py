"""A pilot's results beside its pass marks, which owe nothing to those results."""

import math
from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.demand.operators import time_over_predicted
from silicon_playbook.demand.pilots.measurements import NEAR_DOUBLINGS, Measurement, same_precision
from silicon_playbook.demand.pilots.standings import PilotStanding
from silicon_playbook.demand.runs import usual_slowdown
from silicon_playbook.guidance.adoption.agreed import Agreed
from silicon_playbook.guidance.adoption.marks import latency_limits, measure_of, rounded
from silicon_playbook.guidance.adoption.trials import Trial
from silicon_playbook.inputs.workloads import RunWorkload, Workload, unit_of_work
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Figure, PassMark
from silicon_playbook.scenario.draws import central

_SAME = 0.05
"""A benchmark's average lengths and concurrency fall a little either side of those that it was set."""


def held_marks(report: Report, standing: PilotStanding, agreed: Agreed | None) -> list[PassMark]:
    """Returns a mark for each result that has one, and then the agreed marks that nothing near has measured."""
    workload = next(one for one in report.profile.workloads if one.name == standing.workload)
    held = [
        mark.model_copy(update={"result": value, "outcome": "pass" if _meets(value, mark) else "miss"})
        for measurement in reversed(standing.measurements)
        for figure, value in measurement.measured.items()
        for mark in _mark_for(report, workload, standing, measurement, figure, agreed)
    ]
    near = {f for one in standing.measurements if one.length_doublings <= NEAR_DOUBLINGS for f in one.measured}
    rest = (mark for mark in (agreed.marks if agreed else ()) if mark.figure not in near)
    return [*held, *(mark.model_copy(update={"outcome": mark.figure and "not measured"}) for mark in rest)]


def _meets(value: float, mark: PassMark) -> bool:
    return value >= mark.mark if mark.bound == "at least" else value <= mark.mark


def _mark_for(
    report: Report,
    workload: Workload,
    standing: PilotStanding,
    pilot: Measurement,
    figure: Figure,
    agreed: Agreed | None,
) -> Iterator[PassMark]:
    """The agreed one if the pilot ran as it was asked to; else the same share of the prediction, or the limit."""
    is_near, is_rate = pilot.length_doublings <= NEAR_DOUBLINGS, figure == "tokens_per_second"
    subject = standing.subject
    if standing.accelerator and pilot.pilot.chips:
        subject = f"{formats.quoted(workload.name)} on {formats.whole(pilot.pilot.chips)} {standing.accelerator.name}"
    if agreed and (usual := next((mark for mark in agreed.marks if mark.figure == figure), None)):
        if _is_as_asked(pilot, agreed.trial):
            yield usual
            return
        if is_near and not is_rate and (agreed.trial.tokens_per_second or figure == "ttft_ms"):
            # Such a mark comes from the profile's limit, which holds at any size and load.
            predicted = _predicted(report, workload, standing, pilot, figure)
            yield usual.model_copy(update={"subject": subject, "predicted": predicted})
            return
    share = agreed.share if agreed else 1 - report.rules.adoption.throughput_tolerance
    predicted, limit = _predicted(report, workload, standing, pilot, figure), latency_limits(workload).get(figure)
    sets_speed = is_rate or (figure == "tpot_ms" and "tokens_per_second" not in pilot.measured)
    marks = [(limit, "The profile's limit.")] if limit and (is_near or not predicted) else []
    if predicted and (sets_speed or (limit and not is_near)):
        why = f"{formats.percent(share)} of the speed predicted at this pilot's own size, lengths and load."
        marks.append((rounded(predicted * share if is_rate else predicted / share, up=is_rate), why))
    if marks:
        yield PassMark(
            subject=subject,
            measure=measure_of(figure, workload, pilot.concurrency),
            unit=f"{unit_of_work(workload)}s a second" if is_rate else "ms",
            bound="at least" if is_rate else "at most",
            predicted=predicted,
            mark=min(marks)[0],
            flip=None,
            why=min(marks)[1],
            figure=figure,
        )


def _is_as_asked(pilot: Measurement, trial: Trial) -> bool:
    given, placement = pilot.pilot, trial.placement
    if trial.chips is None:
        return pilot.length_doublings <= NEAR_DOUBLINGS
    asked = placement.serving.concurrency if placement.serving else None
    return (
        given.chips == trial.chips
        and given.whole_run
        and same_precision(given.precision, placement.precision)
        and pilot.length_doublings <= math.log2(1 + _SAME)
        and (pilot.concurrency is None or asked is None or math.isclose(pilot.concurrency, asked, rel_tol=_SAME))
    )


def _predicted(
    report: Report, workload: Workload, standing: PilotStanding, pilot: Measurement, figure: Figure
) -> float | None:
    """As a report without pilots gives it: with any stated speed, and operators that were expected to fall back."""
    if (predicted := pilot.predicted.get(figure)) is None or standing.accelerator is None:
        return predicted
    unpiloted = report.scenario.with_profile(report.profile.model_copy(update={"pilots": ()}))
    slower = central(time_over_predicted(workload, standing.accelerator, 0.0, unpiloted))
    if pilot.pilot.whole_run and isinstance(workload, RunWorkload):
        slower *= usual_slowdown(workload, unpiloted)
    return predicted / slower if figure == "tokens_per_second" else predicted * slower
