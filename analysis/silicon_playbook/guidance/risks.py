"""The risk matrix: likelihood from a risk's rules, impact from the money at stake."""

from silicon_playbook import formulas
from silicon_playbook.guidance.judge import BEST_TO_WORST, named
from silicon_playbook.guidance.scorecard import check_plan
from silicon_playbook.guidance.stakes import STAKES
from silicon_playbook.inputs.checklist_rules import RiskRules
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Risk
from silicon_playbook.result.plans import Plan


def place_risks(report: Report, plan: Plan) -> tuple[Risk, ...]:
    placed = (_place(report, plan, key, rules) for key, rules in report.rules.risk_matrix.risks.items())
    return tuple(sorted(filter(None, placed), key=lambda risk: (-risk.severity, -risk.at_stake)))


def _place(report: Report, plan: Plan, key: str, rules: RiskRules) -> Risk | None:
    checks = check_plan(report, plan, rules.rules)
    if not checks:
        return None
    worst = max(checks, key=lambda check: BEST_TO_WORST.index(check.outcome))
    at_stake, at_stake_is = named(STAKES, rules.stake)(report, plan)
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
        at_stake_is=at_stake_is,
        mitigation=rules.mitigation,
        checks=checks,
    )
