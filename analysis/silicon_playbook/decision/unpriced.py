"""The price at which an accelerator that has none would enter the best plan."""

from collections.abc import Iterator
from typing import NamedTuple

from silicon_playbook.decision import gates
from silicon_playbook.decision.bounds import floor_of
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.market import every_offer_of, unpriced_offers
from silicon_playbook.decision.options import accelerators_among, can_run, change_months
from silicon_playbook.decision.rerun import InputScan, round_figure, ways_in
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.decision.targets import main_prices
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.offers import Offer, standard_chips

_DEAREST_USD = {True: 1e6, False: 100.0}
"""The highest price tried for as much as one H100: bought, and for an hour."""
_LEAST_SHARE = 1e-4
_TOLERANCE = 0.02


class EntryPrice(NamedTuple):
    offer: Offer
    price: float | None
    """None where it would not win even if it were nearly free."""
    winner: Choice | None


def entry_prices(decision: Decision, scenario: Scenario) -> Iterator[EntryPrice]:
    """For each unpriced accelerator that could do some of the work. With no plan to beat, any price would win."""
    if (best := decision.best) is None:
        return
    buys = any(isinstance(part, Pool) and any(offer.bought for offer in part.offers) for part in best.plan)
    for accelerator in accelerators_among(None, scenario):
        offers = [offer for offer in unpriced_offers(accelerator, scenario) if change_months(offer, None, scenario)]
        if offers and _could_work(accelerator, decision, scenario):
            asked = {e.procurement for e in scenario.profile.proposal.plan if e.accelerator == accelerator.id}
            yield _entry(min(offers, key=lambda o: (o.procurement not in asked, o.bought != buys)), best, scenario)


def _could_work(accelerator: Accelerator, decision: Decision, scenario: Scenario) -> bool:
    return not gates.field_rejection(accelerator, scenario) and any(
        can_run(task, accelerator, scenario) and not isinstance(floor_of((task,), accelerator, scenario), Rejection)
        for task in decision.field.tasks
    )


def _entry(offer: Offer, best: Choice, scenario: Scenario) -> EntryPrice:
    def wins(choice: Choice | None) -> bool:
        return choice is not None and offer.price.key in main_prices(choice.plan)

    usd = _DEAREST_USD[offer.bought] * standard_chips(offer.accelerator, scenario)
    dearest = usd / scenario.profile.finance.usd_per_unit
    with InputScan(lambda price: {offer.price.key: price}, scenario, _TOLERANCE, _LEAST_SHARE) as dial:
        if not wins(nearly_free := dial.winner_at(dearest * _LEAST_SHARE)):
            return EntryPrice(offer, None, None)
        among = ways_in([best, nearly_free], scenario) | {every_offer_of(offer.accelerator.id)}
        found = dial.boundary(wins, dearest * _LEAST_SHARE, dearest, among)
    price, winner = (found.holds_at, found.held_by) if found else (dearest, nearly_free)
    return EntryPrice(offer, round_figure(price, 3, up=False), winner)
