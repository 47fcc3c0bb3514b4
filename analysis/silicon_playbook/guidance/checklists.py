"""Every checklist, held against the findings."""

from silicon_playbook.formulas import weighted_score
from silicon_playbook.guidance.risks import place_risks
from silicon_playbook.guidance.rules_of_thumb import weigh_rules_of_thumb
from silicon_playbook.guidance.scorecard import score_dimensions, score_disagreement
from silicon_playbook.guidance.usual_answers import walk_tree
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Checklists, PlanReview
from silicon_playbook.result.findings import Findings
from silicon_playbook.result.plans import Plan


def assess(inputs: Inputs, findings: Findings) -> Checklists:
    report = Report.of_findings(inputs, findings)
    reviews = tuple(_review(report, plan) for plan in findings.compared_plans)
    tree, usual_answers = walk_tree(report)
    return Checklists(
        plans=reviews,
        score_disagreement=score_disagreement(report, reviews),
        rules_of_thumb=weigh_rules_of_thumb(report),
        tree=tree,
        usual_answers=usual_answers,
    )


def _review(report: Report, plan: Plan) -> PlanReview:
    dimensions = score_dimensions(report, plan)
    score = weighted_score([one.score for one in dimensions], [one.weight for one in dimensions])
    return PlanReview(plan=plan.id, score=score, dimensions=dimensions, risks=place_risks(report, plan))
