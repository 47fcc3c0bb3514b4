"""Every checklist, held against the findings: each plan's scores and risks, and the rules of thumb."""

from silicon_playbook import formulas
from silicon_playbook.guidance.facts import PLAN_FACTS, PROPOSAL_FACTS, named
from silicon_playbook.guidance.facts.table import FactValues
from silicon_playbook.guidance.judge import BEST_TO_WORST, judge
from silicon_playbook.guidance.rules_of_thumb import usual_answers, weigh_rules_of_thumb
from silicon_playbook.guidance.stakes import STAKES, supply_gap_months
from silicon_playbook.inputs.checklist_rules import RiskRules, Rule
from silicon_playbook.narrative.checklists import findings as words
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Check, Checklists, DimensionScore, PlanReview, Risk
from silicon_playbook.result.plans import Plan


def assess(report: Report) -> Checklists:
    """Returns the checklists for the report's findings."""
    reviews = tuple(_review(report, plan) for plan in report.result.compared_plans)
    tree, answers = usual_answers(report)
    return Checklists(
        plans=reviews,
        score_disagreement=words.score_disagreement(report, reviews),
        rules_of_thumb=weigh_rules_of_thumb(report),
        tree=tree,
        usual_answers=answers,
    )


def _review(report: Report, plan: Plan) -> PlanReview:
    dimensions = _dimensions(report, plan)
    risks = (_risk(report, plan, key, rules) for key, rules in report.rules.risk_matrix.risks.items())
    return PlanReview(
        plan=plan.id,
        score=formulas.weighted_score([one.score for one in dimensions], [one.weight for one in dimensions]),
        dimensions=dimensions,
        risks=tuple(sorted(filter(None, risks), key=lambda risk: (-risk.severity, -risk.at_stake))),
    )


def _checks(report: Report, plan: Plan, rules: tuple[Rule, ...]) -> tuple[Check, ...]:
    def values(fact: str) -> FactValues:
        return PROPOSAL_FACTS[fact](report) if fact in PROPOSAL_FACTS else named(PLAN_FACTS, fact)(report, plan)

    return tuple(filter(None, (judge(rule, values(rule.fact)) for rule in rules)))


def _dimensions(report: Report, plan: Plan) -> tuple[DimensionScore, ...]:
    card = report.rules.scorecard
    weights: dict[str, float] = report.profile.weights.model_dump()
    total = sum(weights.values())
    scores = []
    for key, dimension in card.dimensions.items():
        checks = _checks(report, plan, dimension.rules)
        score = formulas.weighted_score([card.points[check.outcome] for check in checks] or [card.points["unknown"]])
        weight = weights[key] / total if total else 1 / len(weights)
        scores.append(DimensionScore(id=key, name=dimension.name, weight=weight, score=score, checks=checks))
    return tuple(scores)


def _risk(report: Report, plan: Plan, key: str, rules: RiskRules) -> Risk | None:
    """Its likelihood comes from its rules, and its impact from the money at stake."""
    if not (checks := _checks(report, plan, rules.rules)):
        return None
    worst = max(checks, key=lambda check: BEST_TO_WORST.index(check.outcome))
    at_stake = named(STAKES, rules.stake)(report, plan)
    matrix, share = report.rules.risk_matrix, at_stake / plan.spend if plan.spend > 0 else 0
    likelihood = formulas.risk_likelihood([check.outcome for check in checks])
    impact = formulas.risk_impact(share, matrix.medium_impact_share, matrix.high_impact_share)
    return Risk(
        id=key,
        name=rules.name,
        likelihood=likelihood,
        impact=impact,
        severity=formulas.risk_severity(likelihood, impact),
        why=worst.figure,
        unknown=worst.outcome == "unknown",
        at_stake=max(at_stake, 0.0),
        at_stake_is=words.stake(rules.stake, supply_gap_months(report)),
        mitigation=rules.mitigation,
        checks=checks,
    )
