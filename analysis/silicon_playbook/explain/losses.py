"""Why a plan loses to the best one, in a clause."""

from silicon_playbook import formats
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.search import Field
from silicon_playbook.explain.gap import chip_hours_ratio, gap_between, own_parts
from silicon_playbook.explain.placements import most_chips
from silicon_playbook.planning.plan import Part, Pool, Subscription
from silicon_playbook.result.proposal import GapCause
from silicon_playbook.scenario.limits import BUDGET
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import chips_by_month

_CAUSES: dict[GapCause, str] = {
    "chips": "it pays for more chip-hours",
    "chip_price": "it pays more for each chip",
    "capacity": "its capacity costs more",
    "running": "it costs more to run",
    "porting": "it needs a port and a pilot",
    "waiting": "other chips must do the work until it is ready",
    "shortfall": "it is more likely to fall short",
    "tax": "it earns less tax relief",
    "days_saved": "its runs end later",
    "late_start": "the work starts later",
}


def _sizes(parts: list[Part], scenario: Scenario) -> tuple[int, int]:
    """The most chips that are held, and the most at work with those rented by the hour."""
    pools = [part for part in parts if isinstance(part, Pool)]
    held = sum(int(chips_by_month(pool.holdings, scenario.horizon_months).max()) for pool in pools)
    return held, sum(most_chips(pool, scenario) for pool in pools)


def main_cause(choice: Choice, best: Choice, scenario: Scenario) -> str:
    gap = gap_between(choice, best, scenario)
    cause = max(gap, key=lambda part: part.amount).cause if gap else "capacity"
    theirs, ours = own_parts(choice, best), own_parts(best, choice)
    (held, most), (best_held, best_most) = _sizes(theirs, scenario), _sizes(ours, scenario)
    if cause == "overhang":
        return f"its contract runs on after the {formats.months(scenario.horizon_months)} that are planned for"
    if cause == "chips" and held > best_held > 0:
        verb = "takes" if (held, best_held) == (most, best_most) else "holds"
        return f"it {verb} {formats.count(held, 'chip')} against {formats.whole(best_held)}"
    # Chips rented by the hour come and go, so their peak says little about the bill.
    if cause == "chips" and (ratio := chip_hours_ratio(choice, best, scenario)) and ratio > 1:
        more = f"{formats.number(ratio, 2)} times as many" if ratio >= 2 else f"{formats.percent(ratio - 1)} more"
        return f"it pays for {more} chip-hours"
    is_sized = any(candidate.option.chips for candidate in choice.candidates)
    if cause == "chip_price" and is_sized and 0 < held < min(most, best_held):
        return f"it holds only {formats.count(held, 'chip')}, and rents the rest by the hour"
    if cause == "capacity" and any(isinstance(part, Subscription) for part in theirs):
        return "its per-token fees are higher"
    if cause == "capacity" and any(isinstance(part, Subscription) for part in ours):
        return "hosting costs more than paying by the token"
    if cause == "capacity" and any(isinstance(p, Pool) and len(p.acquired) < len(p.holdings) for p in ours):
        return "it pays for chips that the best plan does without"
    if cause == "porting" and all(isinstance(part, Subscription) for part in theirs):
        return "it needs an integration and a pilot"
    return _CAUSES[cause]


def why_it_loses(choice: Choice, best: Choice | None, field: Field) -> str:
    """As in "it takes 112 chips against 48, and is expected to cost $2.6M more"."""
    scenario = field.scenario
    currency = scenario.profile.finance.currency
    if best is None or field.terms.exceeded(choice.candidates):
        paid, budget = field.terms.use(choice.candidates, BUDGET), field.terms.limits[BUDGET]
        return f"it pays out {formats.money(paid, currency)}, over the budget of {formats.money(budget, currency)}"
    if not gap_between(choice, best, scenario):
        return "it is expected to cost the same as the best plan"
    gap = formats.money(choice.expected_cost - best.expected_cost, currency)
    cause = main_cause(choice, best, scenario)
    link = "and" if cause.startswith("it ") and ", and " not in cause else "so it"
    return f"{cause}, {link} is expected to cost {gap} more"
