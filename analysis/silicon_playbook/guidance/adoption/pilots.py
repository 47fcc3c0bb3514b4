"""A pilot's results beside its pass marks, which owe nothing to those results.

The marks that stood before each pilot are found by analysing the profile again without it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from silicon_playbook.demand.operators import time_over_predicted
from silicon_playbook.demand.pilots.measurements import NEAR_DOUBLINGS, Measurement, same_precision
from silicon_playbook.demand.pilots.standings import CHECKS, PilotStanding, standings
from silicon_playbook.demand.runs import usual_slowdown
from silicon_playbook.explain.findings import findings_of, outline_of
from silicon_playbook.guidance.adoption.marks import latency_limits, least_speed, rounded, speed_marks
from silicon_playbook.guidance.adoption.schedule import schedule_of
from silicon_playbook.inputs.profile import PortingCheck
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.inputs.workloads import RunWorkload, Workload
from silicon_playbook.narrative.adoption import marks as mark_words
from silicon_playbook.narrative.adoption import pilots as words
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import CheckOutcome, Figure, PassMark, PilotOutcome, PilotResult
from silicon_playbook.result.plans import Placement
from silicon_playbook.result.schedule import AgreedTrial, Trial
from silicon_playbook.scenario.draws import central
from silicon_playbook.scenario.scenario import Scenario

Subject: TypeAlias = tuple[str, str]
"""A workload, and an accelerator or the provider of a service."""

_MOST_ROUNDS = 4

_SAME_WITHIN = 0.05
"""A benchmark's average lengths and concurrency fall a little either side of those that it was set."""


def subject_of(one: PilotStanding | Placement) -> Subject:
    """Returns what a pilot and the placement that it tried have in common."""
    if isinstance(one, Placement):
        return one.workload, one.provider if one.is_service else one.accelerator
    return one.workload, one.accelerator.id if one.accelerator else one.provider or ""


def agreed_trials(inputs: Inputs) -> dict[Subject, AgreedTrial]:
    """Returns each trial that a report asked for, and that the profile now has results of.

    One pilot's result can lead to the next being asked for, so results are put back a round at a time.
    """
    in_order = sorted(standings(Scenario(inputs)), key=lambda standing: standing.places[0])
    pending = list(dict.fromkeys(map(subject_of, in_order)))
    agreed: dict[Subject, AgreedTrial] = {}
    for _ in range(_MOST_ROUNDS):
        if not pending:
            break
        pilots = (p for p in inputs.profile.pilots if (p.workload, p.provider or p.accelerator) not in pending)
        before = inputs.model_copy(update={"profile": inputs.profile.model_copy(update={"pilots": tuple(pilots)})})
        asked = _asked_for(before, pending)
        agreed |= asked
        pending = [subject for subject in pending if subject not in asked] if asked else pending[1:]
    return agreed


def as_agreed(trial: Trial, agreed: Mapping[Subject, AgreedTrial]) -> Trial:
    """Returns a trial that is still to run at the size and load that its marks were set for."""
    if (before := agreed.get(subject_of(trial.placement))) is None:
        return trial
    asked = before.trial.placement
    placement = trial.placement.model_copy(update={"precision": asked.precision, "serving": asked.serving})
    return replace(before.trial, placement=placement, due_month=trial.due_month, on_own_chips=trial.on_own_chips)


def _asked_for(inputs: Inputs, subjects: list[Subject]) -> dict[Subject, AgreedTrial]:
    plan = outline_of(inputs).advised
    interim = ((name, h.accelerator) for h in (plan.holdings if plan else ()) if h.committed for name in h.workloads)
    if plan is None or {*map(subject_of, plan.placements), *interim}.isdisjoint(subjects):
        return {}  # The flip points take most of an analysis's time, and no mark needs them.
    report = Report.of_findings(inputs, findings_of(inputs))
    plan = report.result.advised or plan
    return {
        subject_of(trial.placement): AgreedTrial(
            trial, tuple(speed_marks(report, trial)), least_speed(report, trial.placement).share, plan.tco
        )
        for trial in schedule_of(report, plan).trials
        if subject_of(trial.placement) in subjects
    }


def held_marks(report: Report, standing: PilotStanding, agreed: AgreedTrial | None) -> list[PassMark]:
    """Returns a mark for each result that has one, and then the agreed marks that nothing near has measured."""
    workload = report.workload(standing.workload)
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
    agreed: AgreedTrial | None,
) -> Iterator[PassMark]:
    """The agreed one if the pilot ran as it was asked to; else the same share of the prediction, or the limit."""
    is_near, is_rate = pilot.length_doublings <= NEAR_DOUBLINGS, figure == "tokens_per_second"
    subject = standing.subject
    if standing.accelerator and pilot.pilot.chips:
        subject = mark_words.subject(
            workload.name, pilot.pilot.chips, standing.accelerator.name, workload.kind == "edge"
        )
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
    marks = [(limit, mark_words.PROFILES_LIMIT)] if limit and (is_near or not predicted) else []
    if predicted and (sets_speed or (limit and not is_near)):
        why = mark_words.at_the_pilots_size(share)
        marks.append((rounded(predicted * share if is_rate else predicted / share, up=is_rate), why))
    if marks:
        yield PassMark(
            subject=subject,
            measure=mark_words.measure_of(figure, workload, pilot.concurrency),
            unit=mark_words.unit_of(figure, workload),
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
        and pilot.length_doublings <= math.log2(1 + _SAME_WITHIN)
        and (pilot.concurrency is None or asked is None or math.isclose(pilot.concurrency, asked, rel_tol=_SAME_WITHIN))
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


def placement_tried(report: Report, standing: PilotStanding) -> Placement | None:
    """Returns the advised plan's placement of that workload on what the pilots tried, if it has one."""
    placements = report.result.advised.placements if report.result.advised else ()
    return next((one for one in placements if subject_of(one) == subject_of(standing)), None)


def pilot_result(
    report: Report, standing: PilotStanding, marks: list[PassMark], agreed: AgreedTrial | None
) -> PilotResult:
    """Returns the account of one workload on one accelerator or service, given its marks with their results."""
    return PilotResult(
        subject=standing.subject,
        outcome=_outcome(standing, marks),
        checks={check: _check(standing, check) for check in CHECKS},
        notices=words.notices(report, standing, marks, agreed, placement_tried(report, standing)),
        superseded=tuple(words.superseded(report, standing)),
        notes=words.notes(report, standing),
    )


def _check(standing: PilotStanding, check: PortingCheck) -> CheckOutcome:
    return "unknown" if check not in standing.checks else "pass" if standing.checks[check] else "fail"


def _outcome(standing: PilotStanding, marks: list[PassMark]) -> PilotOutcome:
    if standing.failed_checks:
        return "failed"
    if any(mark.outcome == "miss" for mark in marks):
        return "missed a mark"
    if not standing.measurements and any(one.is_set_aside for one in standing.left_out):
        return "set aside"
    if not standing.measurements or any(mark.outcome == "not measured" for mark in marks):
        return "not measured" if standing.passed or not standing.measurements else "measured"
    return "passed" if standing.passed else "measured"
