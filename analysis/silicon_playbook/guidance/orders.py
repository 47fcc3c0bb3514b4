"""What a plan buys and signs for, and when, read from its holdings."""

from collections.abc import Iterator
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.profile import Quote
from silicon_playbook.inputs.terms import CONTRACTS, USUAL_TERM_MONTHS
from silicon_playbook.report import Report
from silicon_playbook.result.capacity import HoldingByMonth, HoldingKind
from silicon_playbook.result.plans import Placement, Plan
from silicon_playbook.scenario.calendar import whole_months

_IN_HAND: tuple[HoldingKind, ...] = ("owned", "commitment")
_NEW: tuple[HoldingKind, ...] = ("bought", "contract")


class Order(NamedTuple):
    """One purchase, or one contract with all the steps of its ramp."""

    holding: HoldingByMonth
    chips: int
    """The most that it comes to."""
    order_month: int
    first_month: int
    """When the chips arrive or the contract begins."""
    chip_months: int
    """What a contract binds you to, within the horizon or beyond it."""
    is_first: bool
    """Of its holding."""
    renews: bool
    """Whether it begins as an earlier contract for the same offer ends."""

    @property
    def what(self) -> str:
        return chips_in_words(self.holding, self.chips)


def chips_in_words(holding: HoldingByMonth, chips: int) -> str:
    where = "" if holding.kind in ("owned", "bought") else f" at {provider_name(holding.provider)}"
    return f"{formats.whole(chips)} {holding.accelerator_name}{where}"


def runs_on(placement: Placement, holding: HoldingByMonth) -> bool:
    return holding.accelerator == placement.accelerator and placement.workload in holding.workloads


def holdings_under(plan: Plan, placement: Placement, *kinds: HoldingKind) -> list[HoldingByMonth]:
    return [holding for holding in plan.holdings if holding.kind in kinds and runs_on(placement, holding)]


def stays_in_hand(plan: Plan, placement: Placement) -> bool:
    """Whether it runs on chips in hand and adds none, beyond those that it rents by the hour."""
    return bool(placement.chips_in_hand) and not holdings_under(plan, placement, *_NEW)


def share_not_in_hand(plan: Plan, placement: Placement) -> float:
    """Of the chip-months that its pool holds, those that are yet to be bought or signed for. 1 if it holds none."""
    in_hand, new = (
        sum(sum(holding.chips_by_month) for holding in holdings_under(plan, placement, *kinds))
        for kinds in (_IN_HAND, _NEW)
    )
    return new / (new + in_hand) if placement.chips_in_hand and in_hand else 1.0


def with_holdings(plan: Plan, horizon_months: int) -> Plan:
    """A record made before plans had holdings tells what it buys and signs by its placements."""
    if plan.holdings or plan.capacity or plan.cost_shares:
        return plan
    fleets = {frozenset((p.workload, *p.shared_with)): p for p in plan.placements if p.committed_chips_by_year}
    holdings = (
        HoldingByMonth(
            kind="bought" if placed.procurement == "purchase" else "contract",
            accelerator=placed.accelerator,
            accelerator_name=placed.accelerator_name,
            provider=placed.provider,
            site=placed.site,
            chips_by_month=tuple(
                max(placed.committed_chips_by_year[month // MONTHS_PER_YEAR] - placed.chips_in_hand, 0)
                * (month >= placed.ready_month)
                for month in range(horizon_months)
            ),
            workloads=tuple(sorted(names)),
            price=placed.price,
            term_months=USUAL_TERM_MONTHS.get(placed.procurement),
        )
        for names, placed in fleets.items()
        if placed.procurement in ("purchase", *CONTRACTS)
    )
    # It says that work starts late only as a wait with no bridge.
    placements = (p.model_copy(update={"late_months": 0 if p.bridge else p.ready_month}) for p in plan.placements)
    return plan.model_copy(update={"holdings": tuple(holdings), "placements": tuple(placements)})


def orders_of(report: Report, plan: Plan) -> list[Order]:
    """The earliest first. What was signed before the start is not among them."""
    new = (holding for holding in plan.holdings if holding.kind in _NEW)
    orders = (order for holding in new for order in _orders(report, plan, holding))
    return sorted(orders, key=lambda order: (order.order_month, order.first_month))


def _orders(report: Report, plan: Plan, holding: HoldingByMonth) -> Iterator[Order]:
    held, term = holding.chips_by_month, holding.term_months or len(holding.chips_by_month)
    takers = (p for p in plan.placements if runs_on(p, holding) and holding.price and p.price.key == holding.price.key)
    lead_months = whole_months(max((placement.lead_months for placement in takers), default=0))
    ramps = _ramps(report, holding)
    # A renewal leaves the count of chips as it was, so each term is followed to its end.
    ending: dict[int, int] = {}
    for month, chips in enumerate(held):
        added = chips - sum(count for end, count in ending.items() if end > month)
        if added <= 0:
            continue
        steps = held[month : month + term] if ramps else (added,)
        yield Order(
            holding=holding,
            chips=max(steps),
            order_month=max(month - lead_months, 0),
            first_month=month,
            chip_months=sum(steps) + steps[-1] * (term - len(steps)),
            is_first=not ending,
            renews=month in ending,
        )
        ending[month + term] = max(steps)


def _ramps(report: Report, holding: HoldingByMonth) -> bool:
    return any(
        isinstance(quote, Quote)
        and quote.ramp
        and (quote.accelerator, quote.provider) == (holding.accelerator, holding.provider)
        and quote.term_months in (None, holding.term_months)
        and quote.ramp[0].chips == next(filter(None, holding.chips_by_month), 0)
        for quote in report.profile.quotes
        if holding.kind == "contract"
    )
