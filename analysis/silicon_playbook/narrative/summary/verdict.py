"""The answer to the question that was asked: its badge, its headline and its cost."""

from typing import Literal, NamedTuple

from silicon_playbook import formats
from silicon_playbook.narrative.summary.approval import advice, verdict_from_here
from silicon_playbook.narrative.summary.plan import instruction
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan, Verdict
from silicon_playbook.result.proposal import Outcome
from silicon_playbook.scenario.variables import PRICE, SPEED

_A_CENT = 0.01
_NEGLIGIBLE = 0.002
"""Of the largest cause. A smaller one is lost in its rounding, and is counted with it."""
_Tone = Literal["good", "caution", "bad", "accent"]
_TONES: dict[Outcome, _Tone] = {"approve": "good", "pilot": "caution", "amend": "caution", "reject": "bad"}


class Badge(NamedTuple):
    text: str
    tone: _Tone


def badge_for(verdict: Verdict, outcome: Outcome | None) -> Badge:
    """Only an approved proposal is green."""
    if outcome:
        return Badge(formats.OUTCOMES[outcome], _TONES[outcome])
    return Badge(formats.VERDICTS[verdict], "bad" if verdict == "none" else "accent")


def badge(report: Report) -> Badge:
    result = report.result
    if result.from_here and result.plans:
        return Badge(formats.ACTIONS[result.from_here.action], "good" if result.from_here.holds else "caution")
    return badge_for(result.recommendation.verdict, result.proposed.outcome if result.proposed else None)


def headline(report: Report) -> str:
    """The verdict and the action."""
    return " ".join(filter(None, verdict_and_action(report)))


def verdict_and_action(report: Report) -> tuple[str, str]:
    """One sentence, and another where the first does not say all that is to be done."""
    judged, plan = report.result.proposed, report.result.advised
    if report.result.from_here and plan:
        return verdict_from_here(report, report.result.from_here)
    if judged and judged.outcome in ("amend", "reject"):
        verdict = f"Do not {judged.request}{' as proposed' if judged.outcome == 'amend' else ''}: {judged.because}."
        if plan is None:
            return verdict, _no_plan(report)
        first = "" if plan.proven else f"pilot {_unproven(plan)}. If it passes, "
        return verdict, f"Instead, {first}{instruction(report, plan)}."
    if plan is None:
        return _no_plan(report), formats.sentence(advice(report.result) or "") if report.result.from_here else ""
    action = instruction(report, plan)
    if not plan.proven:
        return f"Pilot {_unproven(plan)} before you {'approve' if judged else 'commit'}.", f"If it passes, {action}."
    return f"Approve the proposal: {action}." if judged else formats.sentence(action), ""


def _unproven(plan: Plan) -> str:
    return formats.listing(port.name for port in plan.ports if not port.piloted) or plan.label


def _no_plan(report: Report) -> str:
    result = report.result
    budget = report.inputs.profile.finance.budget
    if result.over_budget and budget is not None:
        left = "remaining " if result.from_here else ""
        return f"No plan that meets the other limits fits the {left}budget of {report.money(budget)}."
    stuck = dict.fromkeys(remedy.workload for remedy in result.recommendation.remedies if remedy.workload)
    if stuck:
        return f"No option in scope can run {formats.listing(map(formats.quoted, stuck), 'or')} within its limits."
    return "No plan meets all of this proposal’s limits at once."


def cost_in_brief(report: Report) -> str:
    """Empty without a plan."""
    if (plan := report.result.advised) is None:
        return ""
    cost = f"That costs {report.money(plan.tco)} over {formats.months(report.result.horizon_months)}."
    others = [other for other in report.tied_plans if other is not plan]
    if not others:
        return cost
    return f"{cost} It is a tie with {others[0].label if len(others) == 1 else f'{len(others)} other plans'}."


def scope_note(report: Report) -> str:
    """So that a recommendation is not taken for approval of whatever the title asks."""
    if report.result.proposed or report.result.from_here or report.result.advised is None:
        return ""
    return "The profile proposes no plan, so this is a recommendation. It does not approve what the title asks."


def reasons(report: Report) -> list[str]:
    """Those that the headline has not given."""
    judged = report.result.proposed
    return list(judged.reasons[judged.outcome in ("amend", "reject") :]) if judged else []


def gap_parts(report: Report) -> list[tuple[str, float]]:
    """The causes of a losing proposal's gap in expected cost, the largest first."""
    judged = report.result.proposed
    parts = judged.gap if judged and judged.outcome in ("amend", "reject") else ()
    largest = max(parts, key=lambda part: abs(part.amount), default=None)
    amounts = {part.cause: part.amount for part in parts}
    for part in parts:
        if largest and abs(part.amount) < _NEGLIGIBLE * abs(largest.amount):
            amounts[largest.cause] += amounts.pop(part.cause)
    return [(formats.GAP_CAUSES[cause], amount) for cause, amount in sorted(amounts.items(), key=lambda part: -part[1])]


def gap_lines(report: Report) -> list[str]:
    return [f"{name}: {formats.money_change(amount, report.result.currency)}" for name, amount in gap_parts(report)]


def reversals(report: Report) -> list[str]:
    return list(report.result.proposed.reversals) if report.result.proposed else []


def tie(report: Report) -> list[str]:
    """That it is one, which plan commits least, and what would settle it."""
    if not (plans := report.tied_plans):
        return []
    best, recommendation = plans[0], report.result.recommendation
    lead = max(plan.expected_cost for plan in plans) - best.expected_cost
    least = report.result.plan(recommendation.commits_least or best.id)
    more = dict.fromkeys(report.money(plan.committed) for plan in plans if plan.committed > least.committed)
    rest = formats.listing(more, "or")
    amount = report.money(least.committed) if least.committed else "nothing"
    return [
        f"The evidence cannot tell these apart: {'; '.join(plan.label for plan in plans)}. "
        + (f"Their expected costs lie within {report.money(lead)}." if lead >= _A_CENT else "They cost the same."),
        f"{least.label} commits least: {amount} at first, against {rest}."
        if any(report.money(plan.committed) != report.money(least.committed) for plan in plans)
        else f"Each commits {amount} at first.",
        _what_would_settle(report, plans),
    ]


def _what_would_settle(report: Report, plans: list[Plan]) -> str:
    ours, theirs = ({p.price.key for p in plan.placements if p.price.offer_class != "quote"} for plan in plans[:2])
    keys = dict.fromkeys((*report.result.recommendation.settled_by, *sorted(ours ^ theirs)))
    labelled = (report.result.variable(key).label for key in keys if key.startswith(PRICE))
    prices = [label if "'s price" in label else f"the {label}" for label in labelled]
    labels = {key: formats.quoted(report.result.variable(key).label) for key in keys if not key.startswith(PRICE)}
    ways = {
        "firm quotes for" if len(prices) > 1 else "a firm quote for": prices,
        "a trial that measures": [label for key, label in labels.items() if key.startswith(SPEED)],
        "a firmer figure for": [label for key, label in labels.items() if not key.startswith(SPEED)],
    }
    if not keys:
        return "No measurement would settle it. Ask each seller for a better price or better terms."
    return f"To settle it, get {'; and '.join(f'{way} {formats.listing(what)}' for way, what in ways.items() if what)}."
