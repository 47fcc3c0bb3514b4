"""Why one plan's expected cost is above another's, cause by cause."""

from collections import defaultdict
from typing import NamedTuple, get_args

from silicon_playbook.costs.flows import Line, appraise
from silicon_playbook.decision.choice import Choice, final_parts
from silicon_playbook.planning.dispatch import dispatch
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Part, Plan, Pool
from silicon_playbook.result.proposal import GapCause, GapPart
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import chips_by_month

_LINES: dict[GapCause, tuple[Line, ...]] = {
    "capacity": ("hardware", "network", "rent", "per_token", "resale", "value_lost"),
    "running": ("power", "cooling", "space", "storage", "staff", "software"),
    "porting": ("porting", "pilot"),
    "waiting": ("waiting",),
    "shortfall": ("shortfall",),
    "tax": ("tax",),
    "days_saved": ("days_saved",),
    "late_start": ("late_start",),
}
_TRACE = 1e-9


def _by_cause(plan: Plan, scenario: Scenario) -> dict[GapCause, float]:
    terms = evaluate(plan, scenario).terms
    return {cause: appraise((t for t in terms if t.line in lines), scenario)[0] for cause, lines in _LINES.items()}


def own_parts(choice: Choice, other: Choice) -> list[Part]:
    """Where its work ends up, leaving out what both plans do alike."""
    return [part for part in final_parts(choice.plan) if part not in other.plan]


def _own_and_signed(choice: Choice, other: Choice) -> list[Part]:
    """With any contract that it holds before the work moves."""
    before = (part for part in choice.plan if isinstance(part, Pool) and part.interim and part.acquired)
    return [*own_parts(choice, other), *(part for part in before if part not in other.plan)]


class _Fleet(NamedTuple):
    """The chip-months that a plan pays for in the central case, and the expected cost of one."""

    months: float
    months_beyond: float
    """Owed on contracts that run past the horizon."""
    rate: float


def _fleet(parts: list[Part], scenario: Scenario) -> _Fleet | None:
    """None where a service, or chips in hand, leave no price of a chip to speak of."""
    months = beyond = 0.0
    for part in parts:
        if not isinstance(part, Pool) or len(part.acquired) < len(part.holdings):
            return None
        usage, horizon = dispatch(part, scenario.central), scenario.horizon_months
        hourly = 0.0 if part.interim else usage.on_demand.sum() + usage.booked.sum()  # A wait has a cause of its own.
        months += float(chips_by_month(part.holdings, horizon).sum() + hourly)
        beyond += sum(holding.chips * max(holding.span.end - horizon, 0) for holding in part.holdings)
    return _Fleet(months, beyond, _by_cause(tuple(parts), scenario)["capacity"] / (months + beyond)) if months else None


def chip_hours_ratio(choice: Choice, best: Choice, scenario: Scenario) -> float | None:
    """What it pays for, idle or not, over what the best plan pays for."""
    fleet, best_fleet = (_fleet(_own_and_signed(*pair), scenario) for pair in ((choice, best), (best, choice)))
    return fleet.months / best_fleet.months if fleet and best_fleet else None


def gap_between(choice: Choice, best: Choice, scenario: Scenario) -> list[GapPart]:
    """The parts add up to the difference in expected cost. Extra chips count at the lower of the two plans' rates."""
    theirs, ours = _by_cause(choice.plan, scenario), _by_cause(best.plan, scenario)
    amounts = defaultdict(float, {cause: theirs[cause] - ours[cause] for cause in _LINES})
    fleet, best_fleet = _fleet(_own_and_signed(choice, best), scenario), _fleet(_own_and_signed(best, choice), scenario)
    if fleet and best_fleet:
        amounts["chips"] = (fleet.months - best_fleet.months) * min(fleet.rate, best_fleet.rate)
        amounts["overhang"] = fleet.months_beyond * fleet.rate - best_fleet.months_beyond * best_fleet.rate
        amounts["chip_price"] = amounts.pop("capacity") - amounts["chips"] - amounts["overhang"]
    least = _TRACE * sum(map(abs, ours.values()))
    return [GapPart(cause=cause, amount=amounts[cause]) for cause in get_args(GapCause) if abs(amounts[cause]) > least]
