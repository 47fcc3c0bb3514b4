"""The single days of a plan: its decisions, its first result, and what changes later."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.guidance.adoption.route import Journey, pilot_end_month
from silicon_playbook.guidance.orders import Order, chips_in_words
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Milestone
from silicon_playbook.result.capacity import HoldingByMonth

_MOST_LATER = 8
_MOST_OF_A_SERIES = 2

Series = list[tuple[int, str]]
"""Events of one sort, each with its month, the earliest first."""


def milestones(report: Report, journey: Journey) -> tuple[Milestone, ...]:
    later = sorted(event for series in _later(report, journey) for event in _shortened(series))[:_MOST_LATER]
    dated = [Milestone(name=name, on=report.day(month)) for month, name in (*_decisions(journey), *later)]
    return tuple(sorted([*dated, _first_result(report, journey)], key=lambda milestone: milestone.on))


def _decisions(journey: Journey) -> Iterator[tuple[int, str]]:
    ends = sorted(set(map(pilot_end_month, journey.pilots)))
    for end in ends:
        names = formats.listing(port.name for port in journey.pilots if pilot_end_month(port) == end)
        yield end, "Decide" if len(ends) == 1 else f"Decide on {names}"
    if journey.sign_month is not None and (journey.route != "start" or journey.orders):
        yield journey.sign_month, "Sign"


def _first_result(report: Report, journey: Journey) -> Milestone:
    last = max(journey.plan.placements, key=lambda placement: placement.first_result_on)
    name = "In service" if last.days is None else "First result"
    if last.bridge and last.starts_on < report.day(last.ready_month):
        name += ", on the interim hardware"
    elif last.chips_in_hand and any(order.first_month for order in journey.orders):
        name += ", on the chips in hand" * (last.starts_on < report.day(journey.rollout_month))
    return Milestone(name=name, on=last.first_result_on)


def _later(report: Report, journey: Journey) -> Iterator[Series]:
    plan, horizon = journey.plan, report.result.horizon_months
    for month in sorted({placement.ready_month for placement in plan.placements if placement.bridge}):
        names = [formats.quoted(p.workload) for p in plan.placements if p.bridge and p.ready_month == month]
        work = formats.listing(names) if len(names) <= _MOST_OF_A_SERIES else formats.count(len(names), "workload")
        yield [(month, f"Move {work} off the interim hardware")]
    for holding in plan.holdings:
        orders = [order for order in journey.orders if order.holding is holding]
        yield [(o.order_month, _ordering(report, o)) for o in orders if o.order_month != journey.sign_month]
        yield [(month, f"Sell {chips_in_words(holding, chips)}") for month, chips in holding.sold_by_month.items()]
        yield list(_endings(holding, orders))
        yield list(_ramp_steps(holding, orders))
    # Bought chips that wear out are bought again, which shows in the cash and not in the count of chips.
    paid = {item.first_month for item in plan.items if item.line == "hardware" and item.first_month < horizon}
    replaced = sorted(paid - {order.first_month for order in journey.orders})
    yield [(month, "Replace the hardware that has worn out") for month in replaced]


def _ordering(report: Report, order: Order) -> str:
    verb = "Order" if order.holding.kind == "bought" else "Renew for" if order.renews else "Sign for"
    another = "" if order.is_first or order.renews else " another"
    due = f", due in {formats.month(report.day(order.first_month))}" if order.first_month > order.order_month else ""
    return f"{verb}{another} {order.what}{due}"


def _ramp_steps(holding: HoldingByMonth, orders: list[Order]) -> Iterator[tuple[int, str]]:
    held, arrivals = holding.chips_by_month, {order.first_month for order in orders}
    for month in range(1, len(held)):
        if holding.kind in ("commitment", "contract") and held[month] > held[month - 1] and month not in arrivals:
            event = "rises to" if held[month - 1] else "begins, with"
            yield month, f"The reservation {event} {chips_in_words(holding, held[month])}"


def _endings(holding: HoldingByMonth, orders: list[Order]) -> Iterator[tuple[int, str]]:
    """Each is dated on the first day without those chips. A renewal or a sale has its own milestone."""
    held, renewals = holding.chips_by_month, {order.first_month for order in orders if order.renews}
    for month in range(1, len(held)):
        gone = held[month - 1] - held[month] - holding.sold_by_month.get(month, 0)
        if gone > 0 and holding.kind in ("commitment", "contract") and month not in renewals:
            yield month, f"The reservation of {chips_in_words(holding, gone)} ends"
        elif gone > 0 and holding.kind == "owned":
            yield month, f"Retire {chips_in_words(holding, gone)}"


def _shortened(series: Series) -> Series:
    if len(series) <= _MOST_OF_A_SERIES:
        return series
    month, name = series[0]
    return [(month, f"{name} (the first of {len(series)})")]
