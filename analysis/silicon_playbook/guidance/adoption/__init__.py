"""The plan for acting on the recommendation, in proportion to what is at stake."""

from collections.abc import Mapping
from dataclasses import replace

from silicon_playbook.demand.pilots.standings import standings
from silicon_playbook.guidance.adoption import running, terms
from silicon_playbook.guidance.adoption.agreed import Agreed, Subject, agreed_marks, as_agreed, subject_of
from silicon_playbook.guidance.adoption.held_marks import held_marks
from silicon_playbook.guidance.adoption.marks import pass_marks
from silicon_playbook.guidance.adoption.milestones import milestones
from silicon_playbook.guidance.adoption.next_step import after_pilots, next_step
from silicon_playbook.guidance.adoption.pilot_results import pilot_result
from silicon_playbook.guidance.adoption.route import Journey, plan_journey
from silicon_playbook.guidance.adoption.targets import targets
from silicon_playbook.guidance.adoption.template import pilots_yaml
from silicon_playbook.guidance.adoption.timeline import phases
from silicon_playbook.guidance.adoption.unblock import unblock
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Adoption
from silicon_playbook.result.checklists import Checklists
from silicon_playbook.result.findings import Findings

__all__ = ["agreed_marks", "plan_adoption"]


def plan_adoption(
    inputs: Inputs, findings: Findings, checklists: Checklists, agreed: Mapping[Subject, Agreed] | None = None
) -> Adoption:
    """Returns the plan, with any pilots' results held against the marks that were `agreed` before them."""
    report, agreed = Report.of_findings(inputs, findings), agreed or {}
    held = {one: held_marks(report, one, agreed.get(subject_of(one))) for one in standings(report.scenario)}
    marks = dict.fromkeys(mark for own in held.values() for mark in own)
    results = {one: pilot_result(report, one, own, agreed.get(subject_of(one))) for one, own in held.items()}
    if findings.advised is None:
        adoption = unblock(report)
    else:
        journey = plan_journey(report, findings.advised)
        journey = replace(journey, trials=tuple(as_agreed(trial, agreed) for trial in journey.trials))
        adoption, shown = _adopt(report, journey, checklists), {(mark.subject, mark.measure) for mark in marks}
        new = replace(journey, trials=tuple(t for t in journey.trials if subject_of(t.placement) not in agreed))
        still = (agreed[subject] for t in journey.trials if (subject := subject_of(t.placement)) in agreed)
        ahead = (*(mark for before in still for mark in before.marks), *pass_marks(report, new))
        marks |= dict.fromkeys(mark for mark in ahead if (mark.subject, mark.measure) not in shown)
    first = " ".join([*after_pilots(report, results), adoption.next_step])
    return adoption.model_copy(
        update={"next_step": first, "pass_marks": tuple(marks), "pilots": tuple(results.values())}
    )


def _adopt(report: Report, journey: Journey, checklists: Checklists) -> Adoption:
    return Adoption(
        route=journey.route,
        next_step=next_step(report, journey),
        targets=targets(report, journey.plan),
        phases=phases(report, journey, checklists.largest_risks),
        milestones=milestones(report, journey),
        porting_checks=running.porting_checks(report, journey),
        runbooks=running.runbooks(report, journey),
        owners=running.owners(report, journey),
        way_back=running.way_back(report, journey),
        vendor_terms=terms.vendor_terms(report, journey),
        pilots_yaml=pilots_yaml(journey),
    )
