"""What to know before signing, what would change the answer, and what to do first."""

import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import date

from silicon_playbook import formats
from silicon_playbook.inputs.profile import Quote
from silicon_playbook.narrative.prices import dependences, not_yet_or_not_for_long, quotes_that_would_win
from silicon_playbook.narrative.summary.actions import unused
from silicon_playbook.narrative.summary.figures import edge_over, net_of
from silicon_playbook.narrative.summary.layouts import complex_layout
from silicon_playbook.narrative.summary.models import beyond_contexts, of_models
from silicon_playbook.narrative.summary.plan import timings
from silicon_playbook.narrative.summary.real_runs import real_runs
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Risk
from silicon_playbook.result.confidence import FlipPoint, TargetPrice, Threshold
from silicon_playbook.result.plans import Plan, Remedy
from silicon_playbook.scenario.variables import PRICE

_CENTRAL_CHANCE = 0.4
_MOST_CHANGES = 3
_MOST_PASSED_OVER = 2
_DEEPEST_CUT = 0.5
_CLOSE = 0.02
_NOTABLE_CHANCE = 0.05
_EVEN_ODDS = 0.5


def cautions_title(report: Report) -> str:
    """A plan that is kept leaves nothing to sign."""
    return "Keep in mind" if report.result.approved_holds else "Before you sign"


def cautions(report: Report) -> list[str]:
    """What qualifies the headline."""
    best = report.result.advised
    if best is None:
        return [*beyond_contexts(report), *report.result.adoption.pilot_notices]
    found = [
        *beyond_contexts(report),
        *report.result.adoption.pilot_notices,
        *not_yet_or_not_for_long(report, best),
        *_of_services(report, best),
        *_passed_over(report, best),
        *dependences(report, best),
        _fallback(report, best),
        _close_call(report, best),
        _why_dearer(report, best),
        too_slow(best),
        _cash(report, best),
        _pilot_cost(report, best),
        *timings(report, best),
        report.result.adoption.caveat,
        *(unused(best) if best.holdings else [_idle_hardware(report, best)]),
        _sales(report, best),
        _doubtful_claims(report),
        *of_models(report, best),
        *real_runs(report, best),
        *map(complex_layout, best.placements),
        *report.result.quotes_to_get,
        _no_rival(report),
    ]
    return [text for text in found if text]


def _of_services(report: Report, best: Plan) -> Iterator[str]:
    for placement in best.placements:
        work = formats.quoted(placement.workload)
        if placement.stand_in:
            yield (
                f"For {work}, {placement.stand_in} stands in for {report.workload(placement.workload).model.name}. "
                "Whether its quality will do is your judgement: this report compares only cost and speed, "
                "for the same numbers of tokens."
            )
        if placement.unmeasured:
            limits = report.workload(placement.workload)
            wanted = {
                "per output token": (placement.tpot_ms, getattr(limits, "max_tpot_ms", None)),
                "to the first token": (placement.ttft_ms, getattr(limits, "max_ttft_ms", None)),
            }
            missing = {what: limit for what, (measured, limit) in wanted.items() if limit and measured is None}
            marks = formats.listing(f"at most {formats.milliseconds(limit)} {what}" for what, limit in missing.items())
            yield (
                f"The time {formats.listing(missing)} at {placement.label} has not been measured. "
                f"For {work}, the pilot must show {marks}."
            )


def _no_rival(report: Report) -> str | None:
    if report.runner_up or any(one.label for one in report.result.dependences):
        return None
    far = [one for one in report.result.platforms if one.expected_cost_over_best]
    if not far:
        return "No other strategy passes every limit at a cost worth weighing, so there is nothing to fall back on."
    gap = report.money(far[0].expected_cost_over_best or 0)
    return f"There is nothing near to fall back on: {far[0].label} is expected to cost {gap} more."


def _passed_over(report: Report, best: Plan) -> list[str]:
    """What a team has piloted or had quoted is what its proposal asks about, so the page says why that lost.

    The bids, a failed pilot's notice and the verdict on a proposed plan say it for themselves.
    """
    profile, chosen = report.inputs.profile, {placement.accelerator for placement in best.placements}
    chosen |= {holding.accelerator for holding in best.holdings if holding.workloads}
    live = (quote for quote in profile.quotes if (quote.valid_until or date.max) >= report.result.as_of)
    quotes = (quote for quote in live if isinstance(quote, Quote) and not (quote.confidential or report.result.bids))
    chosen |= {entry.accelerator for entry in profile.proposal.plan if entry.accelerator}
    asked = {quote.accelerator: "for which you have a quote" for quote in quotes}
    asked |= {pilot.accelerator: "which you piloted" for pilot in profile.pilots if pilot.accelerator}
    chosen |= {excluded.accelerator for excluded in report.result.excluded if excluded.gate == "pilot"}
    names = report.inputs.catalogue.accelerators
    return [
        f"{names[accelerator].name}, {how}, is not chosen: {why}."
        for accelerator, how in asked.items()
        if accelerator not in chosen and (why := _why_not(report, best, accelerator))
    ][:_MOST_PASSED_OVER]


def _why_not(report: Report, best: Plan, accelerator: str) -> str | None:
    result = report.result
    for plan in (*result.plans, *result.over_budget):
        if all(placement.accelerator != accelerator for placement in plan.placements):
            continue
        if plan in result.over_budget:
            return f"its best plan pays out {report.money(plan.spend)}, which breaks the budget"
        return f"its best plan is {report.money(plan.expected_cost - best.expected_cost)} dearer in expected cost"
    if any(option.accelerator == accelerator for option in result.options):
        return "no plan with it reaches the shortlist"
    return next(
        (excluded.reason.rstrip(".") for excluded in result.excluded if excluded.accelerator == accelerator), None
    )


def _fallback(report: Report, best: Plan) -> str | None:
    if best.proven or report.runner_up is None:
        return None
    if report.fallback is None:
        return "There is no fallback: no plan on a platform that your team runs passes every limit."
    return f"If the pilot fails, fall back on {report.fallback.label}, at {report.money(report.fallback.tco)}."


def _close_call(report: Report, best: Plan) -> str | None:
    second = report.runner_up
    if second is None or report.tied_plans or best.probability_best >= _EVEN_ODDS:
        return None
    return "It is the best on average, but more often than not some other plan turns out better."


def _why_dearer(report: Report, best: Plan) -> str | None:
    today, result = report.status_quo, report.result
    if today and today.tco < best.tco and today in result.over_budget:
        return f"It costs {report.money(best.tco - today.tco)} more than the status quo, which breaks the budget."
    behind = (plan for plan in result.plans if plan.expected_cost > best.expected_cost and plan.tco < best.tco)
    if (cheaper := min(behind, key=lambda plan: (not plan.status_quo, plan.tco), default=None)) is None:
        return None
    name, more = "the status quo" if cheaper.status_quo else cheaper.label, report.money(best.tco - cheaper.tco)
    return f"It costs {more} more in total than {name}, and ranks above it because {edge_over(report, best, cheaper)}."


def too_slow(best: Plan) -> str | None:
    """A fleet that falls short can be topped up. A service that is too slow cannot."""
    services = [placement for placement in best.placements if placement.chips is None]
    worst = max(services, key=lambda placement: placement.probability_missing_limit, default=None)
    if worst is None or worst.probability_missing_limit < _NOTABLE_CHANCE:
        return None
    return (
        f"The chance that {worst.label} is too slow for {formats.quoted(worst.workload)} is "
        f"{formats.chance(worst.probability_missing_limit)}, and paying for more of it would not help."
    )


def _pilot_cost(report: Report, best: Plan) -> str | None:
    cost = best.costs.get("pilot")
    return f"The total includes {report.money(cost)} for the pilot, which is spent even if it fails." if cost else None


def _sales(report: Report, best: Plan) -> str | None:
    """Every plan is costed as if owned chips could be sold at the start, so a sale then is no receipt in it."""
    if not any(0 in holding.sold_by_month for holding in best.holdings):
        return None
    return (
        "What the sale at the start brings in is not taken off the total. "
        "Instead, every plan is charged for the value that the chips it keeps will lose."
    )


def _idle_hardware(report: Report, best: Plan) -> str | None:
    """For a record made before plans had holdings."""
    used = {placement.accelerator for placement in best.placements if placement.chips_in_hand}
    names = report.inputs.catalogue.accelerators
    idle = formats.listing(
        f"{formats.whole(owned.chips)} {names[owned.accelerator].name}"
        for owned in report.inputs.profile.owned
        if owned.accelerator not in used
    )
    if not idle:
        return None
    return f"It does not use the {idle} that you own. Neither their upkeep nor their sale is counted."


def _doubtful_claims(report: Report) -> str | None:
    verdicts = {"impossible": "is impossible", "above-published": "is above anything published"}
    doubts = dict.fromkeys(
        f"one for {claim.accelerator_name} {verdicts[claim.verdict]}"
        for claim in report.result.claims
        if claim.verdict in verdicts
    )
    return f"Of the vendors’ claims, {formats.listing(doubts)}." if doubts else None


def _cash(report: Report, best: Plan) -> str | None:
    """What is signed for, where that is more than the total cost or near the budget."""
    budget, chance = report.inputs.profile.finance.budget, best.probability_over_budget
    if budget is None or chance is None or chance < _NOTABLE_CHANCE:
        after = net_of(best)
        return after and f"It pays out {report.money(best.spend)}, which comes to {report.money(best.tco)} {after}."
    return (
        f"It pays out {report.money(best.spend)} of the {report.money(budget)} budget; "
        f"the chance of breaking it is {formats.chance(chance)}."
    )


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
