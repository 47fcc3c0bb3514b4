"""The pass marks that stood before each pilot, found by analysing the profile again without that pilot's results."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from silicon_playbook.demand.pilots.standings import PilotStanding, standings
from silicon_playbook.explain.findings import findings_of, outline_of
from silicon_playbook.guidance.adoption.marks import least_speed, speed_marks
from silicon_playbook.guidance.adoption.route import plan_journey
from silicon_playbook.guidance.adoption.trials import Trial
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import PassMark
from silicon_playbook.result.plans import Placement
from silicon_playbook.scenario.scenario import Scenario

Subject: TypeAlias = tuple[str, str]
"""A workload, and an accelerator or the provider of a service."""

_MOST_ROUNDS = 4


class Agreed(NamedTuple):
    trial: Trial
    marks: tuple[PassMark, ...]
    share: float
    """Of the predicted speed, that passes."""
    tco: float
    """Of the plan that asked for the trial."""


def subject_of(one: PilotStanding | Placement) -> Subject:
    """Returns what a pilot and the placement that it tried have in common."""
    if isinstance(one, Placement):
        return one.workload, one.provider if one.is_service else one.accelerator
    return one.workload, one.accelerator.id if one.accelerator else one.provider or ""


def agreed_marks(inputs: Inputs) -> dict[Subject, Agreed]:
    """Returns the marks of each trial that a report asked for, and that the profile now has results of.

    One pilot's result can lead to the next being asked for, so results are put back a round at a time.
    """
    in_order = sorted(standings(Scenario(inputs)), key=lambda standing: standing.places[0])
    pending = list(dict.fromkeys(map(subject_of, in_order)))
    agreed: dict[Subject, Agreed] = {}
    for _ in range(_MOST_ROUNDS):
        if not pending:
            break
        pilots = (p for p in inputs.profile.pilots if (p.workload, p.provider or p.accelerator) not in pending)
        before = inputs.model_copy(update={"profile": inputs.profile.model_copy(update={"pilots": tuple(pilots)})})
        asked = _asked_for(before, pending)
        agreed |= asked
        pending = [subject for subject in pending if subject not in asked] if asked else pending[1:]
    return agreed


def as_agreed(trial: Trial, agreed: Mapping[Subject, Agreed]) -> Trial:
    """Returns a trial that is still to run at the size and load that its marks were set for."""
    if (before := agreed.get(subject_of(trial.placement))) is None:
        return trial
    asked = before.trial.placement
    placement = trial.placement.model_copy(update={"precision": asked.precision, "serving": asked.serving})
    return replace(before.trial, placement=placement)


def _asked_for(inputs: Inputs, subjects: list[Subject]) -> dict[Subject, Agreed]:
    plan = outline_of(inputs).advised
    if plan is None or all(subject_of(placement) not in subjects for placement in plan.placements):
        return {}  # The flip points take most of an analysis's time, and no mark needs them.
    report = Report.of_findings(inputs, findings_of(inputs))
    plan = report.result.advised or plan
    return {
        subject_of(trial.placement): Agreed(
            trial, tuple(speed_marks(report, trial)), least_speed(report, trial.placement)[0], plan.tco
        )
        for trial in plan_journey(report, plan).trials
        if subject_of(trial.placement) in subjects
    }
