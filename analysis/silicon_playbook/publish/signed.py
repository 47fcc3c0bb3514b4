"""What an approved plan has bought, signed, sold and paid by a given month, if it was followed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import TypeVar

from silicon_playbook import formulas
from silicon_playbook.costs.flows import RECEIPTS
from silicon_playbook.costs.porting import Porting, porting_name
from silicon_playbook.demand.pilots.standings import at_service, failure, on_hardware
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.guidance.orders import orders_of, with_holdings
from silicon_playbook.inputs.approved import Approved, ApprovedPlacement, Payment, PlannedOrder
from silicon_playbook.inputs.profile import Commitment, Owned, Profile, Quote
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.terms import CONTRACTS
from silicon_playbook.publish.approvals import Approval
from silicon_playbook.publish.comparison import Version
from silicon_playbook.report import Report
from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.costs import PriceUsed
from silicon_playbook.result.orders import Order, runs_on
from silicon_playbook.result.plans import Placement, Port
from silicon_playbook.result.schedule import pilot_end_month
from silicon_playbook.scenario.calendar import HOURS_PER_MONTH
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import with_a_usable_fit

Lot = TypeVar("Lot", Owned, Commitment)

_ON_DELIVERY = ("hardware", "network")


class FollowedPlan:
    """The approved plan after `months` whole months of its own calendar. `stated` is the profile as it is today."""

    def __init__(self, approval: Approval, stated: Profile, months: int) -> None:
        self.signature, self.stated, self.months = approval.signature, stated, months
        version = Version.recorded(approval.record)
        self.report = Report(version.inputs, version.result)
        self.plan = with_holdings(version.result.plan(approval.signature.plan), version.result.horizon_months)
        self._tables, self._before = version.result.tables, version.inputs.approved
        self._rate = stated.finance.rate_from(version.inputs.profile.finance)
        orders = orders_of(self.report, self.plan)
        self._placed = [order for order in orders if self._is_placed(order)]
        self._to_come = [order for order in orders if not self._is_placed(order)]

    def approved(self, overspend: float, load_ratios: Mapping[str, float]) -> Approved:
        """What is in hand, paid and still planned, in today's currency. The arguments are what tracking has found."""
        before, then, start = self._before, self.report.inputs.stated_profile, self.report.day(self.months)
        payments = [*(before.paid + before.unpaid if before else ()), *self._payments()]
        payments += [(start - timedelta(days=1), overspend)] if overspend else []
        bought = [*(before.bought if before else ()), *self._bought()]
        signed = [*(before.signed if before else ()), *self._signed()]
        left = {porting: pilot_end_month(port) - self.months for porting, port in self._pilots.items()}
        over = {porting.id: porting_name(porting, self.report.scenario) for porting in left if left[porting] <= 0}
        return Approved(
            version=self.signature.version,
            on=self.signature.on,
            by=self.signature.by,
            plan_label=self.plan.label,
            tco=self.plan.tco * self._rate,
            spend=self.plan.spend * self._rate,
            horizon_months=self.report.result.horizon_months,
            stated=self.stated,
            stated_start=self.stated.proposal.start or (before.stated_start if before else self.report.result.start),
            placements=tuple(map(self._placement, self.plan.placements)),
            bought=_not_listed(bought, self.stated.owned, then.owned),
            signed=tuple(
                lot.model_copy(update={"price": lot.price.scaled(self._rate)})
                for lot in _not_listed(signed, self.stated.commitments, then.commitments)
            ),
            taken=(*(before.taken if before else ()), *filter(None, map(self._quote_for, self._placed))),
            sold=self._sold(then),
            piloted={**(before.piloted if before else {}), **over},
            pilot_months_left={porting.id: months for porting, months in left.items() if months > 0},
            planned=tuple(self._planned(order) for order in self._to_come if not self._is_called_off(order)),
            paid=tuple(Payment(day, amount * self._rate) for day, amount in payments if day < start),
            unpaid=tuple(Payment(day, amount * self._rate) for day, amount in payments if day >= start),
            load_ratios=self._load_ratios(then, load_ratios),
            confidential=self.report.inputs.confidential,
        )

    def is_booked(self, placement: Placement) -> bool:
        """Whether the block for its first run has been booked."""
        is_free = self._is_free(placement.platform)
        return bool(placement.block_weeks) and not placement.bridge and is_free and placement.order_month <= self.months

    def _quote_for(self, order: Order) -> Quote | None:
        holding, ways = order.holding, ("purchase",) if order.holding.kind == "bought" else CONTRACTS
        quotes = (
            quote for quote in self.report.profile.quotes if isinstance(quote, Quote) and quote.procurement in ways
        )
        same = (q for q in quotes if (q.accelerator, q.provider) == (holding.accelerator, holding.provider))
        return next((quote for quote in same if quote.term_months in (None, holding.term_months)), None)

    def _failed(self, port: Port) -> bool:
        return any(_has_failed(p, self._piloted) for p in self.plan.placements if p.platform == port.platform)

    @cached_property
    def _piloted(self) -> Scenario:
        """The approved version, with today's pilots of the hardware that it knew."""
        inputs = with_a_usable_fit(self.report.inputs)
        pilots = tuple(p for p in self.stated.pilots if p.provider or p.accelerator in inputs.catalogue.accelerators)
        profile = inputs.profile.model_copy(update={"pilots": pilots})
        return Scenario(inputs.model_copy(update={"profile": profile}))

    def _is_free(self, platform: str) -> bool:
        """Whether no pilot stands between the approval and an order on that platform."""
        ports = (port for port in self.plan.ports if port.platform == platform and not port.piloted)
        return all(pilot_end_month(port) <= self.months and not self._failed(port) for port in ports)

    def _is_called_off(self, order: Order) -> bool:
        platform = self.report.inputs.catalogue.accelerators[order.holding.accelerator].platform
        return any(port.platform == platform and self._failed(port) for port in self.plan.ports)

    def _is_placed(self, order: Order) -> bool:
        """A quote for the first year is taken up on approval. Any other order is placed in its month."""
        holding = order.holding
        is_quoted = order.is_first and holding.price is not None and holding.price.offer_class == "quote"
        is_due = order.order_month <= self.months if order.is_first else order.order_month < self.months
        platform = self.report.inputs.catalogue.accelerators[holding.accelerator].platform
        return self._is_free(platform) and (is_due or (is_quoted and order.first_month < MONTHS_PER_YEAR))

    @cached_property
    def _pilots(self) -> dict[Porting, Port]:
        """Those that have begun, and have not failed."""
        return {
            Porting(port.platform, placement.provider if placement.is_service else None): port
            for port in self.plan.ports
            for placement in self.plan.placements
            if placement.platform == port.platform and port.first_month < self.months and not self._failed(port)
        }

    def _bought(self) -> list[Owned]:
        """One lot for each delivery."""
        lots: Counter[Owned] = Counter()
        for order in (order for order in self._placed if order.holding.kind == "bought"):
            quote, site = self._quote_for(order), order.holding.site
            chip = Owned(
                accelerator=order.holding.accelerator,
                chips=1,
                bought=self.report.day(order.first_month),
                support_per_year=quote.support_per_year if quote else None,
                site=site if site in ("own", "colocation") else None,
            )
            lots[chip] += order.chips
        return [chip.model_copy(update={"chips": chips}) for chip, chips in lots.items()]

    def _signed(self) -> Iterator[Commitment]:
        """One for each step of a ramp. Its price is what is still to be paid, after any prepayment and credits."""
        for order in (order for order in self._placed if order.holding.kind == "contract"):
            holding, first = order.holding, order.first_month
            term = holding.term_months or self.report.result.horizon_months - first
            if first + term <= self.months or holding.price is None:
                continue
            is_level = order.chip_months == order.chips * term
            steps = [order.chips] if is_level else list(holding.chips_by_month[first : first + term])
            price = self._price_left(order, holding.price, steps + steps[-1:] * (term - len(steps)))
            for month, (was, now) in enumerate(zip([0, *steps], steps, strict=False), first):
                if now > was:
                    yield Commitment(
                        accelerator=holding.accelerator,
                        provider=holding.provider,
                        chips=now - was,
                        price=Range.exactly(price),
                        per="chip-hour",
                        starts=self.report.day(month),
                        ends=self.report.day(first + term) - timedelta(days=1),
                        confidential=holding.price.confidential,
                    )

    def _price_left(self, order: Order, offered: PriceUsed, chips_by_month: Sequence[int]) -> float:
        holding, begun = order.holding, max(self.months - order.first_month, 0)
        first = next(placed for placed in self._placed if placed.holding is holding)
        index = self._price_index(offered, order.first_month)
        price = offered.amount * index
        # An equal part of a prepayment comes off each bill. One that is yet to be made is still in the price.
        prepaid = holding.prepaid * (order.chip_months / first.chip_months) * index if begun else 0.0
        bills = [chips * HOURS_PER_MONTH * price - prepaid / len(chips_by_month) for chips in chips_by_month]
        owed = sum(bills) - max(sum(bills[:begun]), holding.credits if order.is_first else 0.0)
        return max(owed, 0.0) / (sum(chips_by_month[begun:]) * HOURS_PER_MONTH)

    def _price_index(self, offered: PriceUsed, month: int) -> float:
        """What the approved bill has a contract of that month pay, over the price on offer."""
        priced = (item.price_month for item in self.plan.items if any(f.key == offered.key for f in item.factors))
        change = float(self._tables.rates["price_change_per_year"])
        return float(formulas.price_index(change, month)) if month in priced else 1.0

    def _payments(self) -> Iterator[tuple[date, float]]:
        """All that was due before the month, and what the orders placed by then will be billed on delivery."""
        cash = self._tables.cash_flows
        cash = cash[(cash["plan"] == self.plan.id) & ~cash["line"].isin(RECEIPTS)]
        for month in range(min(self.months, self.report.result.horizon_months)):
            yield self.report.day(month), float(cash.loc[cash["month"] == month, "amount"].sum())
        purchases = [order for order in (*self._placed, *self._to_come) if order.holding.kind == "bought"]
        for order in (order for order in purchases if order in self._placed and order.first_month >= self.months):
            due = cash.loc[(cash["month"] == order.first_month) & cash["line"].isin(_ON_DELIVERY), "amount"].sum()
            worth = {
                id(one): one.chips * (one.holding.price.amount if one.holding.price else 1.0)
                for one in purchases
                if one.first_month == order.first_month
            }
            yield self.report.day(order.first_month), float(due) * worth[id(order)] / sum(worth.values())
        for holding in (holding for holding in self.plan.holdings if holding.kind == "block"):
            first = next(month for month, chips in enumerate(holding.chips_by_month) if chips)
            if first >= self.months and any(self.is_booked(p) and runs_on(p, holding) for p in self.plan.placements):
                yield self.report.day(first), holding.committed

    def _sold(self, then: Profile) -> dict[str, int]:
        """But for those that the profile no longer lists."""
        sold = Counter(self._before.sold if self._before else {})
        for holding in self.plan.holdings:
            sold[holding.accelerator] += sum(n for month, n in holding.sold_by_month.items() if month < self.months)
        unlisted = _chips(then.owned) - _chips(self.stated.owned)
        return dict(sold - Counter({accelerator: chips for (accelerator, _), chips in unlisted.items()}))

    def _load_ratios(self, then: Profile, tracked: Mapping[str, float]) -> dict[str, float]:
        """A load that the profile has since restated is taken at its word."""

        def loads(profile: Profile) -> dict[str, object]:
            keys = ("average_requests_per_second", "requests_per_month", "growth_per_year")
            return {w.name: [getattr(w, key, None) for key in keys] for w in profile.workloads}

        earlier, was, now = self._before.load_ratios if self._before else {}, loads(then), loads(self.stated)
        names = (name for name in sorted({*earlier, *tracked}) if name in now and was.get(name) == now[name])
        return {name: earlier.get(name, 1.0) * tracked.get(name, 1.0) for name in names}

    def _placement(self, placement: Placement) -> ApprovedPlacement:
        """Its terms are those that it has yet to take up, which at the end may be a shorter contract or hourly rent."""
        approved = ApprovedPlacement(
            workload=placement.workload,
            accelerator=placement.accelerator,
            provider=placement.provider,
            procurement=placement.procurement,
            term_months=placement.term_months,
            stand_in=placement.stand_in,
            peak_provider=placement.peak_price.provider if placement.peak_price else None,
        )
        later = [order for order in self._to_come if runs_on(placement, order.holding)]
        same = [order for order in later if order.holding.price and order.holding.price.key == placement.price.key]
        left = [h for h in self.plan.holdings if runs_on(placement, h) and any(h.chips_by_month[self.months :])]
        terms: dict[str, object] = {"procurement": None}
        if order := next(iter(same or later), None):
            holding, contract = order.holding, "hosted" if placement.procurement == "hosted" else "reserved"
            way = "purchase" if holding.kind == "bought" else contract
            terms = {"procurement": way, "provider": holding.provider, "term_months": holding.term_months}
            terms["chips"] = order.chips
        elif placement.procurement not in ("purchase", *CONTRACTS):
            terms = {}
        elif left and all(holding.kind in ("on-demand", "block") for holding in left):
            terms = {"procurement": "on-demand", "provider": left[0].provider, "term_months": None}
        return approved.model_copy(update=terms)

    def _planned(self, order: Order) -> PlannedOrder:
        holding, taken = order.holding, self._before.taken if self._before else ()
        earlier: tuple[HoldingByMonth | Commitment | Quote, ...] = (
            *(one.holding for one in self._placed),
            *self.report.profile.commitments,
            *taken,
        )
        return PlannedOrder(
            on=self.report.day(order.order_month),
            starts=self.report.day(order.first_month),
            kind="purchase" if holding.kind == "bought" else "renewal" if order.renews else "contract",
            accelerator=holding.accelerator,
            provider=holding.provider,
            chips=order.chips,
            term_months=holding.term_months,
            follows_another=any(
                (one.accelerator, one.provider) == (holding.accelerator, holding.provider) for one in earlier
            ),
        )


def _key(lot: Owned | Commitment) -> tuple[str, str]:
    return lot.accelerator, lot.provider if isinstance(lot, Commitment) else ""


def _chips(lots: Sequence[Owned | Commitment]) -> Counter[tuple[str, str]]:
    return sum((Counter({_key(lot): lot.chips}) for lot in lots), Counter())


def _not_listed(lots: list[Lot], now: Sequence[Lot], then: Sequence[Lot]) -> tuple[Lot, ...]:
    """Chips that the profile has gained since the approval are these, written down, and must not count twice."""
    gained, left = _chips(now) - _chips(then), []
    for lot in lots:
        listed = min(gained[_key(lot)], lot.chips)
        gained[_key(lot)] -= listed
        left += [lot.model_copy(update={"chips": lot.chips - listed})] if listed < lot.chips else []
    return tuple(left)


def _has_failed(placement: Placement, scenario: Scenario) -> bool:
    """Whether the latest pilots rule it out."""
    workload = next(one for one in scenario.profile.workloads if one.name == placement.workload)
    if placement.is_service:
        own = at_service(
            workload, placement.provider, placement.stand_in or getattr(workload.model, "id", ""), scenario
        )
        return failure(workload, own, placement.platform, placement.provider, scenario) is not None
    own = on_hardware(workload, scenario.inputs.catalogue.accelerators[placement.accelerator], scenario)
    return failure(workload, own, placement.platform, None, scenario) is not None
