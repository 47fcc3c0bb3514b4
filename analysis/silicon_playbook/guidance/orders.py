"""When a plan places each order and signs each contract."""

from collections.abc import Iterator

from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.profile import Quote
from silicon_playbook.inputs.terms import CONTRACTS, USUAL_TERM_MONTHS
from silicon_playbook.narrative.holdings import order_month
from silicon_playbook.report import Report
from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.orders import ORDERED, Order
from silicon_playbook.result.plans import Plan


def with_holdings(plan: Plan, horizon_months: int) -> Plan:
    """Returns the plan with its holdings, worked out from its placements if its record is too old to have any."""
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
    """Returns its orders, the earliest first. What was signed before the start is not among them."""
    new = (holding for holding in plan.holdings if holding.kind in ORDERED)
    orders = (order for holding in new for order in _orders(report, plan, holding))
    return sorted(orders, key=lambda order: (order.order_month, order.first_month))


def _orders(report: Report, plan: Plan, holding: HoldingByMonth) -> Iterator[Order]:
    held, term = holding.chips_by_month, holding.term_months or len(holding.chips_by_month)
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
            order_month=order_month(plan, holding, month),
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
