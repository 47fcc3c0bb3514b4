"""The price, and the speed, at which the best plan would do what the proposal asks."""

from collections.abc import Iterable
from functools import partial

from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.proposal import Forms
from silicon_playbook.decision.rerun import InputScan, ways_in
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.decision.targets import PriceCut, first_win, main_prices, price_at
from silicon_playbook.planning.plan import Plan
from silicon_playbook.scenario.scenario import Scenario

FASTEST = 3.0
_SPEED_TOLERANCE = 0.04


def proposed_parts(forms: Forms, loser: Choice) -> Plan:
    """Those that the proposal's own work ends up in."""
    work = {workload for share in forms.shares for task in share.tasks for workload in task}
    return tuple(part for part in loser.plan if not part.interim and not work.isdisjoint(part.workloads))


def reversing_price(
    forms: Forms, loser: Choice, decision: Decision, known: Iterable[PriceCut], scenario: Scenario
) -> PriceCut:
    """It cuts the proposal's prices that the best plan does not pay. A `known` target serves if it does just that."""
    shared = main_prices(decision.best.plan) if decision.best else {}
    own = {key: price for key, price in main_prices(proposed_parts(forms, loser)).items() if key not in shared}
    wins = partial(forms.is_followed_by, scenario=scenario)
    for target in known:
        if own.keys() == {price.key for price in target.prices} and (target.share is None or wins(target.winner)):
            return target
    among = ways_in([loser, forms.on_its_hardware, decision.best], scenario)
    with InputScan(
        lambda share: {key: price_at(share, price, scenario) for key, price in own.items()}, scenario
    ) as dial:
        return first_win(list(own.values()), [wins] if own else [], dial, among)


def reversing_speed(forms: Forms, key: str, decision: Decision, scenario: Scenario) -> float | None:
    """As a multiple of the prediction, up to `FASTEST`."""
    among = ways_in([forms.as_asked, forms.on_its_hardware, decision.best], scenario)
    wins = partial(forms.is_followed_by, scenario=scenario)
    with InputScan(lambda speed: {key: speed}, scenario, _SPEED_TOLERANCE) as dial:
        if not wins(dial.winner_at(FASTEST, among)):
            return None
        if wins(dial.winner_at(1.0, among)) and wins(dial.winner_at(1.0)):
            return 1.0
        boundary = dial.boundary(wins, FASTEST, 1.0, among)
        return boundary.holds_at if boundary else None
