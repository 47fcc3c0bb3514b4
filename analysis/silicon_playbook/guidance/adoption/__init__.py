"""The plan for acting on the recommendation, in proportion to what is at stake."""

from silicon_playbook.guidance.adoption import running, terms
from silicon_playbook.guidance.adoption.marks import pass_marks
from silicon_playbook.guidance.adoption.milestones import milestones
from silicon_playbook.guidance.adoption.next_step import next_step
from silicon_playbook.guidance.adoption.route import Journey, plan_journey
from silicon_playbook.guidance.adoption.targets import targets
from silicon_playbook.guidance.adoption.template import pilots_yaml
from silicon_playbook.guidance.adoption.timeline import phases
from silicon_playbook.guidance.adoption.unblock import unblock
from silicon_playbook.guidance.case import Case
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.result.adoption import Adoption
from silicon_playbook.result.checklists import Checklists
from silicon_playbook.result.findings import Findings

__all__ = ["plan_adoption"]


def plan_adoption(inputs: Inputs, findings: Findings, checklists: Checklists) -> Adoption:
    case = Case(inputs, findings)
    if findings.advised is None:
        return unblock(case)
    return _adopt(case, plan_journey(case, findings.advised), checklists)


def _adopt(case: Case, journey: Journey, checklists: Checklists) -> Adoption:
    return Adoption(
        route=journey.route,
        next_step=next_step(case, journey),
        targets=targets(case, journey.plan),
        phases=phases(case, journey, checklists.largest_risks),
        milestones=milestones(case, journey),
        pass_marks=pass_marks(case, journey),
        porting_checks=running.porting_checks(case, journey),
        runbooks=running.runbooks(case, journey),
        owners=running.owners(case, journey),
        way_back=running.way_back(case, journey),
        vendor_terms=terms.vendor_terms(case, journey),
        pilots_yaml=pilots_yaml(journey),
    )
