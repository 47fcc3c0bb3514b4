"""The five dimensions, scored for a plan."""

from silicon_playbook.formulas import weighted_score
from silicon_playbook.guidance.facts import PLAN_FACTS, PROPOSAL_FACTS
from silicon_playbook.guidance.judge import judge, named
from silicon_playbook.inputs.checklist_rules import Rule
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Check, DimensionScore, PlanReview
from silicon_playbook.result.plans import Plan


def check_plan(report: Report, plan: Plan, rules: tuple[Rule, ...]) -> tuple[Check, ...]:
    checks = (
        judge(
            rule,
            (
                PROPOSAL_FACTS[rule.fact](report)
                if rule.fact in PROPOSAL_FACTS
                else named(PLAN_FACTS, rule.fact)(report, plan)
            ),
        )
        for rule in rules
    )
    return tuple(check for check in checks if check)


def score_dimensions(report: Report, plan: Plan) -> tuple[DimensionScore, ...]:
    card = report.rules.scorecard
    weights: dict[str, float] = report.profile.weights.model_dump()
    total = sum(weights.values())
    scores = []
    for key, dimension in card.dimensions.items():
        checks = check_plan(report, plan, dimension.rules)
        points = [card.points[check.outcome] for check in checks] or [card.points["unknown"]]
        weight = weights[key] / total if total else 1 / len(weights)
        scores.append(
            DimensionScore(id=key, name=dimension.name, weight=weight, score=weighted_score(points), checks=checks)
        )
    return tuple(scores)


def score_disagreement(report: Report, reviews: tuple[PlanReview, ...]) -> str | None:
    """Scores are shown whole, so only a lead that shows is explained."""
    top = max(reviews, key=lambda review: round(review.score), default=None)
    if top is None or top is reviews[0]:
        return None
    rival, advised = report.result.plan(top.plan), report.result.plan(reviews[0].plan)
    ahead, behind = max(
        zip(top.dimensions, reviews[0].dimensions, strict=True),
        key=lambda pair: pair[0].weight * (pair[0].score - pair[1].score),
    )
    gap = rival.expected_cost - advised.expected_cost
    if rival in report.result.over_budget:
        why = "It breaks the budget."
    elif gap < 0:
        why = "The two are tied on expected cost, so the one nearer to the proposal stands."
    else:
        why = f"Plans are ranked by expected cost, and its own is {report.money(gap)} higher."
    return (
        f"{rival.label} scores higher than the advised plan, {top.score:.0f} against {reviews[0].score:.0f},"
        f" chiefly on {ahead.name.lower()} ({ahead.score:.0f} against {behind.score:.0f}). {why}"
    )
