"""The largest risks, what would change the answer, and what stands in the way where no plan fits."""

import re
import shlex
from collections.abc import Sequence

from silicon_playbook import formats
from silicon_playbook.narrative.prices import quotes_that_would_win
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Risk
from silicon_playbook.result.confidence import FlipPoint, TargetPrice, Threshold
from silicon_playbook.result.plans import Remedy
from silicon_playbook.scenario.variables import PRICE

_CENTRAL_CHANCE = 0.4
_MOST_CHANGES = 3

_DEEPEST_CUT = 0.5
_CLOSE = 0.02


def risks(report: Report) -> list[str]:
    """The three largest, each as its name, a colon and the reason."""
    return [f"{risk.name}: {risk_in_brief(report, risk)}" for risk in report.result.checklists.largest_risks]


def risk_in_brief(report: Report, risk: Risk) -> str:
    """The reason, then the money at stake."""
    unlikely = "Unlikely. " if risk.likelihood == "low" else ""
    return (
        unlikely + risk.why + (f" At stake in the whole plan: {report.money(risk.at_stake)}." if risk.at_stake else "")
    )


def what_would_change(report: Report) -> list[str]:
    """Where the main decision changes, then the price at which the runner-up wins."""
    confidence, second = report.result.confidence, report.runner_up
    if report.result.best is None:
        return []
    points: Sequence[Threshold | FlipPoint] = (
        confidence.flip_points if confidence.thresholds is None else confidence.thresholds
    )
    # A price is the one input that a buyer can act on, so the likeliest change in one is always given.
    price = next((point for point in points if point.key.startswith(PRICE)), None)
    shown = list(points[:_MOST_CHANGES])
    if price and price not in shown:
        shown[-1] = price
    changes = [threshold(report, p) if isinstance(p, Threshold) else _flip(report, p) for p in shown]
    if not changes and confidence.searched:
        searched = formats.count(len(confidence.searched), "input")
        what = "the hardware or the way of paying for it" if confidence.flip_points else "the answer"
        changes.append(f"Of {searched} searched, none changes {what} on its own.")
    is_said = second is report.result.proposed_plan or any(
        second and bid.plan == second.id for bid in report.result.bids
    )
    for target in confidence.target_prices if second and not (is_said or report.tied_plans) else ():
        is_in_reach = target.cut is not None and target.cut <= _DEEPEST_CUT
        if (
            second
            and target.plan == second.id
            and is_in_reach
            and {p.key for p in shown}.isdisjoint(p.key for p in target.prices)
        ):
            changes.append(price_to_win(report, target))
    return [*changes[:_MOST_CHANGES], *quotes_that_would_win(report)] or [
        "Only a new offer or a looser limit would give another answer."
    ]


def threshold(report: Report, point: Threshold) -> str:
    variable, is_above = report.result.variable(point.key), point.direction == "above"
    digits = formats.digits_apart(variable, point.value)
    value, now = formats.variable_value(variable, point.value, digits), formats.variable_figure(variable, None, digits)
    clearly = " clearly" if point.settles_a_tie else ""
    then = f"{point.plan_label} wins{clearly}" if point.plan_label else "no plan fits"
    chance = "" if point.probability is None else f"; {formats.chance(point.probability)} chance"
    work, _, field = point.key.removeprefix("workloads.").rpartition(".")
    if field == "runs_per_year":
        return f"If {formats.quoted(work)} has {value} instead of {now}{chance and f' ({chance[2:]})'}, {then}."
    # Pinning an input removes the doubt that fleets are sized for, so even its central value can change the plan.
    is_central = not point.key.startswith(PRICE) and (point.probability or 0) >= _CENTRAL_CHANCE
    if is_central or (variable.value >= point.value if is_above else variable.value <= point.value):
        return f"{variable.label}: if it is confirmed at {value}, so that it is no longer in doubt, {then}."
    return f"{variable.label}: if it {'rises' if is_above else 'falls'} to {value} (now {now}{chance}), {then}."


def _flip(report: Report, flip: FlipPoint) -> str:
    variable = report.result.variable(flip.key)
    digits = formats.digits_apart(variable, flip.value)
    # Pinning an input removes the doubt that fleets are sized for, so even its central value can flip.
    already = variable.value > flip.value if flip.direction == "above" else variable.value < flip.value
    facts = [] if already else [f"now {formats.variable_figure(variable, None, digits)}"]
    if flip.probability is not None:
        facts.append(f"{formats.chance(flip.probability)} chance")
    threshold = f"{flip.direction} {formats.variable_value(variable, flip.value, digits)}"
    then = f"{flip.plan_label} wins" if flip.plan_label else "no plan fits"
    aside = f" ({'; '.join(facts)})" if facts else ""
    return f"{flip.label} {'confirmed ' if already else ''}{threshold}{aside}: {then}."


def price_to_win(report: Report, target: TargetPrice) -> str:
    label = report.result.plan(target.plan).label
    win, wins = ("win", "wins") if report.result.advised else ("fit the budget", "fits the budget")
    if not target.prices:
        return f"{label} pays only prices that the best plan pays too, so no discount favours it."
    if target.cut is None:
        return f"No price cut is enough for {label} to {win}."
    price, cut = target.prices[0], formats.percent(target.cut)
    if len(target.prices) == 1 and price.target is not None:
        value = formats.variable_value(report.result.variable(price.key), price.target)
        return f"{price.label} cut by {cut}, to {value}: {target.wins_as or label} {wins}."
    return f"A cut of {cut} in the prices of {label}: {target.wins_as or 'it'} {wins}."


def near_misses(report: Report) -> list[tuple[str, str]]:
    """Each limit that is worth easing a little: why, and the arguments for `playbook analyze` that ease it."""
    return [
        (miss.reason, f"--set {shlex.quote(f'{miss.key}={miss.value:.15g}')}") for miss in report.result.near_misses
    ]


def warnings(report: Report) -> list[str]:
    """With product names for the ids by which a warning about a price calls its accelerator."""
    known = report.inputs.catalogue.accelerators

    def named(word: re.Match[str]) -> str:
        return known[word[0]].name if word[0] in known else word[0]

    return [re.sub(r"(?<=: )\S+(?= )", named, warning, count=1) for warning in report.result.warnings]


def next_step(report: Report) -> str:
    return report.result.adoption.next_step


def remedies(report: Report) -> list[str]:
    """For a verdict of `none`: each limit that binds, and the least change that lifts it."""
    return [_remedy(report, remedy) for remedy in report.result.recommendation.remedies]


def _remedy(report: Report, remedy: Remedy) -> str:
    limit = formats.GATES[remedy.gate] + (f" for {formats.quoted(remedy.workload)}" if remedy.workload else "")
    change = formats.sentence(remedy.change or "no change to this limit alone is enough")
    margin = _no_margin(report) if remedy.gate == "budget" and remedy.change else ""
    return f"{limit}: {remedy.reason.rstrip('.')}. {change}{margin}"


def _no_margin(report: Report) -> str:
    """The least budget that lets a plan through covers only its central case."""
    cheapest = min(report.result.over_budget, key=lambda plan: plan.spend, default=None)
    if cheapest is None or cheapest.tco_interval.high < (1 + _CLOSE) * cheapest.spend:
        return ""
    return f" That leaves no margin: one time in ten the plan costs over {report.money(cheapest.tco_interval.high)}."


def settings_to_try(report: Report) -> list[str]:
    """Each remedy as arguments for `playbook analyze`."""
    return [
        " ".join(f"--set {shlex.quote(setting)}" for setting in remedy.settings)
        for remedy in report.result.recommendation.remedies
        if remedy.settings
    ]
