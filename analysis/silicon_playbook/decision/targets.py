"""The price at which a losing plan would win."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from silicon_playbook.decision.candidates import Candidate
from silicon_playbook.decision.choice import Choice, final_parts, prices_of
from silicon_playbook.decision.rerun import Dial, Holds, rounded, ways_in
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.planning.plan import Plan
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable

_SHARES_TRIED = (0.5, 0.001)


class Target(NamedTuple):
    prices: list[Variable]
    share: float | None
    """Of today's prices. None: no price wins."""
    winner: Choice | None


def _prices(plan: Plan) -> dict[str, Variable]:
    return {price.key: price for part in final_parts(plan) for price in prices_of(part)}


def _placed(candidates: Iterable[Candidate]) -> set[str]:
    return {part for candidate in candidates for part in candidate.id.splitlines() if not part.startswith("sell=")}


def price_at(share: float, price: Variable, scenario: Scenario) -> float:
    return rounded(share * scenario.range_of(price).median)


def target_for(loser: Choice, decision: Decision, scenario: Scenario) -> Target:
    """A cut that the leader shares would favour it too, so the prices that only the loser pays come first."""
    every, leaders = _prices(loser.plan), _prices((decision.best or decision.over_budget[0]).plan)
    own = {key: price for key, price in every.items() if key not in leaders}
    if decision.best:
        return _cutting(own, loser, decision, scenario)
    target = _cutting(own or every, loser, decision, scenario)
    if target.share is None and len(target.prices) < len(every):
        # What it shares with the leader may break the budget by itself.
        wider = _cutting(every, loser, decision, scenario)
        return wider if wider.winner and wider.winner.id == loser.id else target
    return target


def _cutting(own: dict[str, Variable], loser: Choice, decision: Decision, scenario: Scenario) -> Target:
    """Cuts these prices until all of their offers win their work or, failing that, one."""
    with Dial(
        lambda share: {key: price_at(share, price, scenario) for key, price in own.items()},
        scenario,
    ) as dial:
        return _least_cut(own, dial, loser, decision, scenario)


def _least_cut(own: dict[str, Variable], dial: Dial, loser: Choice, decision: Decision, scenario: Scenario) -> Target:
    prices, among = list(own.values()), ways_in([loser, decision.best], scenario)
    at_own_prices = _placed(c for c in loser.candidates if not own.keys().isdisjoint(_prices(c.plan)))
    goals: list[Holds] = [
        lambda choice: choice is not None and at_own_prices <= _placed(choice.candidates),
        lambda choice: choice is not None and not own.keys().isdisjoint(_prices(choice.plan)),
    ]
    for wins, share in itertools.product(goals if own else (), _SHARES_TRIED):
        if not wins(dial.winner_at(share, among)):
            continue
        if wins(dial.winner_at(1.0, among)) and wins(found := dial.winner_at(1.0)):
            return Target(prices, 1.0, found)  # Only the doubt about its price holds it back.
        if boundary := dial.boundary(wins, share, 1.0, among):
            return Target(prices, boundary.holds_at, boundary.held_by)
    return Target(prices, None, None)
