"""What Python and a notebook print for a result."""

from html import escape

from silicon_playbook import formats
from silicon_playbook.result.findings import Findings


def as_text(result: Findings) -> str:
    return "\n".join([result.proposal.title, *(f"  {name + ':':<11}{value}" for name, value in _lines(result))])


def as_html(result: Findings) -> str:
    left = 'style="text-align:left"'
    rows = "".join(
        f'<tr><th scope="row" {left}>{name}</th><td {left}>{escape(value)}</td></tr>' for name, value in _lines(result)
    )
    # Without the classes, Jupyter takes whatever lies between two dollar signs for a formula.
    return (
        '<div class="pb tex2jax_ignore mathjax_ignore">'
        f"<table><caption {left}>{escape(result.proposal.title)}</caption>{rows}</table></div>"
    )


def _lines(result: Findings) -> list[tuple[str, str]]:
    def money(amount: float) -> str:
        return formats.money(amount, result.currency)

    plan, proposed, verdict = result.advised, result.proposed, result.recommendation.verdict
    if judged := result.from_here:
        lines = [("Advice", f"{formats.ACTIONS[judged.action]} (version {judged.approved_version} is approved)")]
    elif proposed:
        lines = [("Outcome", f"{formats.OUTCOMES[proposed.outcome]} (the proposal is to {proposed.request})")]
    else:
        lines = [("Verdict", {"proceed": "Proceed", "pilot": "Pilot first", "none": "No plan fits"}[verdict])]
    if plan is None:
        return [*lines, ("Plan", "None meets every limit"), ("See", ".recommendation.remedies, .excluded, .tables")]
    low, high = money(plan.tco_interval.low), money(plan.tco_interval.high)
    lines += [
        ("Plan", plan.label),
        ("TCO", f"{money(plan.tco)} over {formats.months(result.horizon_months)} (80% range {low} to {high})"),
    ]
    lines += [("Runner-up", f"{rival.label}, at {money(rival.tco)}") for rival in result.ordered_plans[1:2]]
    return [*lines, ("See", f"{'.proposed, .advised' if proposed else '.best'}, .plans, .recommendation, .tables")]
