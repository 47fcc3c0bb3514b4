"""What one plan takes of a budget and of the team's own room, by calendar month."""

import calendar
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal, NamedTuple, TypeAlias

from silicon_playbook import formats
from silicon_playbook.costs.flows import RECEIPTS
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.profile import Commitment, Owned
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.result import Result
from silicon_playbook.result.confidence import PRICE_CHANGE
from silicon_playbook.result.costs import CostItem
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.tracking import Tracking
from silicon_playbook.supply.holdings import OWNED
from silicon_playbook.supply.site import it_load_kw

Monthly: TypeAlias = Mapping[int, float]
"""By `month_number`."""
Resource: TypeAlias = Literal["cash", "power"]
"""In the proposal's currency, and in kW of IT load."""


class OutlayInHand(NamedTuple):
    """The part of a plan's cash or power that is for one entry of `owned` or `commitments`."""

    entry: Owned | Commitment
    name: str
    taken: Monthly
    whole: Monthly
    """The most that the entry can take, however many plans count on it."""


class MonthlyUse(NamedTuple):
    """What a plan takes of one resource in each month, and the profile's limit on it."""

    by_month: Monthly
    limit: float | None
    in_hand: tuple[OutlayInHand, ...] = ()


@dataclass(frozen=True)
class Outlay:
    """One plan's cash, in its `currency`, and its load in the own room, in kW."""

    currency: str
    usd_per_unit: float
    start: date
    uses: Mapping[Resource, MonthlyUse]
    tracked_until: date | None = None
    """The day after the last whose real spend is counted. Its cash is then an estimate, and not what was signed."""

    def in_currency(self, currency: str, usd_per_unit: float) -> "Outlay":
        """The same, with its cash and its budget converted at its own rate to the dollar."""
        if currency == self.currency:
            return self
        rate, (by_month, limit, in_hand) = self.usd_per_unit / usd_per_unit, self.uses["cash"]
        parts = tuple(p._replace(taken=_scaled(p.taken, rate), whole=_scaled(p.whole, rate)) for p in in_hand)
        cash = MonthlyUse(_scaled(by_month, rate), limit and limit * rate, parts)
        return replace(self, currency=currency, usd_per_unit=usd_per_unit, uses={**self.uses, "cash": cash})

    def as_tracked(self, tracking: Tracking) -> "Outlay":
        """With the spend that was seen, and the estimate to the end, in place of the approved forecast."""
        seen = [{month_number(month.first): month.actual - month.forecast} for month in tracking.months]
        ahead = [{month_number(one.end - timedelta(days=1)): one.estimate - one.forecast} for one in tracking.ahead]
        # Payments that are late or came early have no month of their own.
        timing = tracking.estimate - tracking.approved_spend - math.fsum(added([*seen, *ahead]).values())
        cash = self.uses["cash"]
        by_month = added([cash.by_month, *seen, *ahead, {month_number(tracking.until): timing}])
        return replace(self, uses={**self.uses, "cash": cash._replace(by_month=by_month)}, tracked_until=tracking.until)

    def after(self, earlier: "Outlay") -> "Outlay":
        """With the earlier plan's load, and its chips in hand, until this one starts. Its cash is here already."""
        earlier, first = earlier.in_currency(self.currency, self.usd_per_unit), month_number(self.start)

        def until(amounts: Monthly) -> Monthly:
            return {month: amount for month, amount in amounts.items() if month < first}

        def in_hand(resource: Resource) -> tuple[OutlayInHand, ...]:
            before = (p._replace(taken=until(p.taken), whole=until(p.whole)) for p in earlier.uses[resource].in_hand)
            return (*before, *self.uses[resource].in_hand)

        cash, power = self.uses["cash"], self.uses["power"]
        load = added([until(earlier.uses["power"].by_month), power.by_month])
        uses: dict[Resource, MonthlyUse] = {
            "cash": MonthlyUse(cash.by_month, cash.limit, in_hand("cash")),
            "power": MonthlyUse(load, power.limit, in_hand("power")),
        }
        return replace(self, uses=uses)


def month_number(day: date) -> int:
    """Months since the start of year 0, so that proposals with different starts share a calendar."""
    return day.year * MONTHS_PER_YEAR + day.month - 1


def added(amounts: Iterable[Monthly]) -> dict[int, float]:
    """The sum in each month."""
    total: dict[int, float] = defaultdict(float)
    for by_month in amounts:
        for month, amount in by_month.items():
            total[month] += amount
    return dict(total)


def outlay_of(plan: Plan, result: Result, inputs: Inputs) -> Outlay:
    """The plan's load in the own room, and its cash: its `spend`, and what plans approved before it paid or ordered."""
    uses: dict[Resource, MonthlyUse] = {"cash": _cash(plan, result, inputs), "power": _power(plan, result, inputs)}
    return Outlay(result.currency, inputs.profile.finance.usd_per_unit, result.start, uses)


def _scaled(amounts: Monthly, factor: float) -> Monthly:
    return {month: amount * factor for month, amount in amounts.items()}


def _from(start: date, amounts: Iterable[float]) -> Monthly:
    return dict(enumerate(amounts, month_number(start)))


def _cash(plan: Plan, result: Result, inputs: Inputs) -> MonthlyUse:
    stated, approved = inputs.stated_profile, inputs.approved
    items = [item for item in plan.items if item.line not in RECEIPTS]
    paid, in_hand = [], []
    for at, commitment in enumerate(inputs.profile.commitments):
        bills = [item for item in items if any(f.key.endswith(f":commitment:{at}") for f in item.factors)]
        if bills := [item for item in bills if item.line == "rent"]:
            items = [item for item in items if item not in bills]
            paid.append(owed := _over_its_term(math.fsum(item.total for item in bills), commitment, result.start))
            name = f"the {_chips(commitment, inputs)} signed for at {provider_name(commitment.provider)}"
            in_hand += [OutlayInHand(commitment, name, owed, owed)] if commitment in stated.commitments else []
    for lot, name, share in _lots(inputs):
        kept = _scaled(_keeping(lot.accelerator, items, plan, result, inputs), share)
        in_hand.append(OutlayInHand(lot, name, kept, kept))
    paid += [_payments(item, result) for item in items]
    paid += [{month_number(day): amount} for day, amount in (approved.paid + approved.unpaid if approved else ())]
    return MonthlyUse(added(paid), stated.finance.budget, tuple(in_hand))


def _payments(item: CostItem, result: Result) -> Monthly:
    amounts = item.monthly_amounts(result.variable(PRICE_CHANGE).value)
    return dict(enumerate(amounts, month_number(result.start) + item.first_month))


def _over_its_term(owed: float, commitment: Commitment, start: date) -> Monthly:
    """A plan settles at its horizon what runs past it. Here each month has its own bill, whatever the horizon."""
    first, shares = max(commitment.starts or start, start), {}
    for month in range(month_number(first), month_number(commitment.ends) + 1):
        days = calendar.monthrange(month // MONTHS_PER_YEAR, month % MONTHS_PER_YEAR + 1)[1]
        opens = first.day if month == month_number(first) else 1
        closes = commitment.ends.day if month == month_number(commitment.ends) else days
        shares[month] = (closes - opens + 1) / days
    return _scaled(shares, owed / math.fsum(shares.values()))


def _keeping(accelerator: str, items: list[CostItem], plan: Plan, result: Result, inputs: Inputs) -> Monthly:
    """Support and space for the owned chips of one accelerator, which are paid whether they are used or not."""
    priced = f":{accelerator}:{OWNED}:"
    support = (item for item in items if item.line == "software" and any(priced in f.key for f in item.factors))
    paid = [_payments(item, result) for item in support]
    rents = {f.key: f.value for item in items if item.line == "space" for f in item.factors}
    chip_kw = it_load_kw(inputs.catalogue.accelerators[accelerator], 1)
    for holding in plan.holdings:
        if (holding.kind, holding.accelerator) == ("owned", accelerator):
            room = "own_room" if holding.site == "own" else holding.site
            per_kw = rents.get(f"assumptions.{room}_usd_per_kw_month", 0.0)
            paid.append(_scaled(_from(result.start, holding.chips_by_month), chip_kw * per_kw))
    return added(paid)


def _chips(entry: Owned | Commitment, inputs: Inputs) -> str:
    return formats.chips(entry.chips, inputs.catalogue.accelerators[entry.accelerator].name)


def _lots(inputs: Inputs, in_own_room: bool = False) -> Iterator[tuple[Owned, str, float]]:
    """Each lot that the profile lists, its name, and its share of the owned chips of that accelerator."""

    def counted(lots: Iterable[Owned]) -> list[Owned]:
        return [lot for lot in lots if not (in_own_room and lot.site == "colocation")]

    def chips(lots: Iterable[Owned], accelerator: str) -> int:
        return sum(lot.chips for lot in counted(lots) if lot.accelerator == accelerator)

    listed, bought = inputs.stated_profile.owned, inputs.approved.bought if inputs.approved else ()
    for lot in counted(listed):
        if owned := chips(inputs.profile.owned, lot.accelerator):
            unsold = (owned - chips(bought, lot.accelerator)) / chips(listed, lot.accelerator)
            yield lot, f"the {_chips(lot, inputs)} that you own", lot.chips * unsold / owned


def _power(plan: Plan, result: Result, inputs: Inputs) -> MonthlyUse:
    accelerators, months = inputs.catalogue.accelerators, range(result.horizon_months)
    late = max((placement.late_months for placement in plan.placements if placement.footprint), default=0)

    def load(accelerator: str, chips: Sequence[int]) -> Monthly:
        """Work that starts late runs on past the horizon."""
        return _scaled(_from(result.start, [*chips, *[chips[-1]] * late]), it_load_kw(accelerators[accelerator], 1))

    names = dict.fromkeys(lot.accelerator for lot in inputs.profile.owned)
    owned = {name: load(name, _owned_in_use(name, plan, months, accelerators[name].chips_per_node)) for name in names}
    bought = (load(h.accelerator, h.chips_by_month) for h in plan.holdings if (h.kind, h.site) == ("bought", "own"))
    # A record with no holdings tells only its largest load, which its bill has from the first month to the last.
    on = added([*bought, *owned.values()] if plan.holdings else [_from(result.start, [plan.it_load_kw] * len(months))])
    if late and round(plan.it_load_kw - max(on.values(), default=0.0), 6) > 0:
        on[month_number(result.start) + len(months) + late - 1] = plan.it_load_kw  # Its last chips come by then.
    in_hand = (
        OutlayInHand(
            lot, name, _scaled(owned[lot.accelerator], share), load(lot.accelerator, [lot.chips] * len(months))
        )
        for lot, name, share in _lots(inputs, in_own_room=True)
    )
    by_month = {month: min(kw, plan.it_load_kw) for month, kw in on.items()}
    return MonthlyUse(by_month, inputs.stated_profile.facility.power_limit_kw, tuple(in_hand))


def _owned_in_use(accelerator: str, plan: Plan, months: range, chips_per_node: int) -> list[int]:
    """In each month with work for them, the most of the owned chips in the own room that the plan ever uses."""
    if not plan.holdings:
        fleets = (p for p in plan.placements if p.footprint and (p.accelerator, p.site) == (accelerator, "own"))
        return [sum(fleet.chips_in_hand for fleet in fleets)] * len(months)

    def held(kind: str, site: str) -> list[int]:
        own = [h for h in plan.holdings if (h.kind, h.site, h.accelerator) == (kind, site, accelerator)]
        return [sum(holding.chips_by_month[month] for holding in own) for month in months]

    owned, spare = held("owned", "own"), sum(s.chips for s in plan.surplus if s.accelerator == accelerator)
    idle = max(spare - max(held("commitment", "cloud")), 0)
    most = math.ceil((max(owned) - idle) / chips_per_node) * chips_per_node
    at_work = next((one.peak for one in plan.capacity if one.accelerator == accelerator), [0.0] * len(months))
    return [min(owned[month], most) if at_work[month] else 0 for month in months]
