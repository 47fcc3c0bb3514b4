"""The one evaluation of a plan, wherever it came from: its usage, its cash flows and the limits that it breaks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.costs import renting
from silicon_playbook.costs.flows import NOT_CASH, CostTerm, CostTotals, Flow, after_tax, appraise, terms_of, totals_of
from silicon_playbook.costs.porting import CHANGE_RATES, Porting, piloted_successfully, porting_flows
from silicon_playbook.demand.load import active_span
from silicon_playbook.demand.replicas import latency_violation
from silicon_playbook.demand.runs import SizedRun
from silicon_playbook.demand.work import has_work
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.planning.allotment import ROUNDING, allotment_of, block_weeks, chips_at_once
from silicon_playbook.planning.bill import (
    arrival_month,
    chips_switched_on,
    held_flows,
    holding_terms,
    mean_work_flows,
    overrun_flows,
    part_flows,
)
from silicon_playbook.planning.plan import Part, Plan, Pool, Subscription
from silicon_playbook.planning.readiness import porting_of, readiness, source_of
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.limits import BUDGET, HELD_CHIPS, SITE_POWER, Violation
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.holdings import chips_by_month, in_hand, is_for_sale
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.site import it_load_kw

_TOLERANCE = 1e-6


class SharedUse(NamedTuple):
    """What a plan takes of something that all its workloads share."""

    amount: float
    limit: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    plan: Plan
    scenario: Scenario

    @cached_property
    def ports(self) -> dict[Porting, int]:
        """Each with the place in `CHANGE_RATES` of its most changeable workload."""
        rates: dict[Porting, int] = {}
        for part in self.plan:
            if porting := porting_of(part, self.scenario):
                own = (CHANGE_RATES.index(workload.architecture_changes) for workload in part.workloads)
                rates[porting] = max(rates.get(porting, 0), *own)
        return dict(sorted(rates.items(), key=lambda port: port[0].id))

    @property
    def is_proven(self) -> bool:
        return all(piloted_successfully(porting, self.scenario.full) for porting in self.ports)

    @cached_property
    def _handovers(self) -> list[tuple[Part, Part]]:
        """Each part that waits for something new, with each part that has its work meanwhile, itself included."""
        waiting = [part for part in self.plan if part.workloads and not part.late_months and arrival_month(part)]
        return [
            (part, before)
            for part in waiting
            for before in self.plan
            if before.first_month < arrival_month(part) < self.scenario.horizon_months
            and not set(before.workloads).isdisjoint(part.workloads)
        ]

    @cached_property
    def _credited(self) -> list[Offer]:
        offers = (offer for part in self.plan if isinstance(part, Pool) for offer in part.offers)
        return list(dict.fromkeys(offer for offer in offers if offer.listing.credits_usd))

    def _credit_flows(self, offer: Offer, scenario: Scenario) -> tuple[Part, list[Flow]]:
        paying = [part for part in self.plan if isinstance(part, Pool) and offer in part.offers]
        bills = [flow for pool in paying for flow in (held_flows if offer.committed else part_flows)(pool, scenario)]
        return paying[-1], after_tax(list(renting.credit_flows(offer, bills, scenario)), scenario)

    def _shared_flows(self) -> list[tuple[Part | None, list[Flow]]]:
        scenario = self.scenario
        ports = [flow for porting, rate in self.ports.items() for flow in port_flows(porting, rate, scenario)]
        return [
            *((part, overrun_flows(part, before, scenario)) for part, before in self._handovers),
            *(self._credit_flows(offer, scenario) for offer in self._credited),
            (None, ports),
        ]

    @cached_property
    def flows_by_part(self) -> list[tuple[Part | None, list[Flow]]]:
        """In every draw. Ports belong to no part."""
        return [*((part, part_flows(part, self.scenario)) for part in self.plan), *self._shared_flows()]

    @property
    def flows(self) -> list[Flow]:
        """Those that are cash."""
        return [flow for _, flows in self.flows_by_part for flow in flows if is_cash(flow)]

    @cached_property
    def totals(self) -> CostTotals:
        shared = totals_of([flow for _, flows in self._shared_flows() for flow in flows], self.scenario)
        return CostTotals(
            *map(sum, zip(shared, *(_part_totals(part, self.scenario) for part in self.plan), strict=True))
        )

    @property
    def npv(self) -> Values:
        """The present value of the cash flows in each draw, in the proposal's currency."""
        return self.totals.npv

    @property
    def net_cost(self) -> Values:
        """The NPV with the worth of time, in each draw. Its mean ranks the plans."""
        return self.totals.net_cost

    @cached_property
    def terms_without_ports(self) -> list[CostTerm]:
        few = self.scenario.few
        terms = [term for part in self.plan for term in _part_terms(part, few)]
        terms += [term for part, before in self._handovers for term in _overrun_terms(part, before, few)]
        return terms + [term for offer in self._credited for term in terms_of(self._credit_flows(offer, few)[1], few)]

    @cached_property
    def terms(self) -> list[CostTerm]:
        few = self.scenario.few
        return self.terms_without_ports + [t for port in self.ports.items() for t in port_terms(*port, few)]

    @property
    def expected_cost(self) -> float:
        """The mean present cost, with what is not cash: the figure that ranks plans."""
        return appraise(self.terms, self.scenario)[0]

    @cached_property
    def uses(self) -> dict[str, SharedUse]:
        """What it takes of the room's power, of each seller's supply and of one-off terms, in its busiest month."""
        by_month: dict[str, Floats] = {}
        limits = {}
        for part in self.plan:
            for name, amounts, limit in _uses(part, self.scenario.full) if isinstance(part, Pool) else ():
                by_month[name], limits[name] = by_month[name] + amounts if name in by_month else amounts, limit
        uses = {name: SharedUse(float(by_month[name].max()), limit) for name, limit in limits.items()}
        offers = (offer for part in self.plan if isinstance(part, Pool) for offer in part.offers)
        return uses | {
            f"{offer.id}:once": SharedUse(1, 1) for offer in offers if offer.ramp or offer.listing.credits_usd
        }

    @cached_property
    def violations_but_budget(self) -> list[Violation]:
        found = [violation for part in self.plan for violation in part_violations(part, self.scenario.full)]
        for name, (amount, limit) in self.uses.items():
            if amount > limit * (1 + _TOLERANCE):
                is_power = name == SITE_POWER
                found.append(
                    Violation("power" if is_power else "supply", name, amount, limit, "kW" if is_power else "chips")
                )
        return found

    @property
    def violations(self) -> list[Violation]:
        finance, found = self.scenario.profile.finance, list(self.violations_but_budget)
        found += terms_broken(self.plan, self.scenario)
        if finance.budget is not None and (spent := appraise(self.terms, self.scenario)[1]) > finance.budget * (
            1 + _TOLERANCE
        ):
            found.append(Violation("budget", BUDGET, spent, finance.budget, finance.currency))
        return found


def evaluate(plan: Plan, scenario: Scenario) -> Evaluation:
    """The plan's costs and broken limits.

    Each is worked out when first asked for, so a search pays only for its own.
    """
    return Evaluation(plan, scenario)


def is_cash(flow: Flow) -> bool:
    return flow.line not in NOT_CASH


def port_flows(porting: Porting, change_rate: int, scenario: Scenario) -> list[Flow]:
    return after_tax(porting_flows(porting, CHANGE_RATES[change_rate], scenario.full), scenario)


@remembered
def port_terms(porting: Porting, change_rate: int, scenario: Scenario) -> list[CostTerm]:
    return terms_of(port_flows(porting, change_rate, scenario), scenario)


@remembered
def _part_totals(part: Part, scenario: Scenario) -> CostTotals:
    return totals_of(part_flows(part, scenario), scenario)


@remembered
def _part_terms(part: Part, scenario: Scenario) -> list[CostTerm]:
    return holding_terms(part, scenario) + terms_of(mean_work_flows(part, scenario.full), scenario)


@remembered
def _overrun_terms(part: Part, before: Part, scenario: Scenario) -> list[CostTerm]:
    return terms_of(overrun_flows(part, before, scenario), scenario)


def rented_at_peak(pool: Pool, booked: bool, scenario: Scenario) -> Floats:
    """By month, the most chips that it plans to rent at once: in booked blocks, or else without booking."""
    offer, allotment = pool.overflow, allotment_of(pool, scenario.full)
    widest, demands, wanted = np.zeros(scenario.horizon_months), [], []
    if offer is None:
        return widest
    for demand, left in zip(pool.work.runs, allotment.runs_left, strict=True):
        if bool(block_weeks(demand, offer, scenario)) == booked:
            chips = offer.whole_units(demand.run.chips)
            widest = np.maximum(widest, chips * np.ceil(left - ROUNDING))
            demands.append(demand)
            wanted.append(left * (chips / demand.run.chips))
    most = np.maximum(widest, chips_at_once(demands, wanted)) if len(demands) > 1 else widest
    most = most + (0.0 if booked else allotment.requests_left)
    return np.asarray(np.ceil(most / offer.unit_chips - ROUNDING) * offer.unit_chips)


@remembered
def _uses(pool: Pool, scenario: Scenario) -> list[tuple[str, Floats, float]]:
    uses = []
    if (chips_on := chips_switched_on(pool, scenario).get("own")) is not None:
        limit_kw = math.inf if scenario.power_limit_kw is None else scenario.power_limit_kw
        uses.append((SITE_POWER, chips_on * it_load_kw(pool.accelerator, 1), limit_kw))
    for offer in pool.offers:
        for booked in (True,) if offer.committed else (False, True) if pool.work.runs else (False,):
            name, limit = offer.supply(booked)
            if limit is not None:
                held = chips_by_month((h for h in pool.holdings if h.offer is offer), scenario.horizon_months)
                uses.append((name, held if offer.committed else rented_at_peak(pool, booked, scenario), limit))
    # A late pool's last months lie beyond the horizon, so it is counted at its largest.
    return [
        (name, np.full_like(amounts, amounts.max()) if pool.late_months else amounts, most)
        for name, amounts, most in uses
        if amounts.any()
    ]


def _job_violations(pool: Pool, scenario: Scenario) -> Iterator[Violation]:
    for job, _ in pool.work.jobs:
        if not isinstance(job, SizedRun):
            yield from filter(None, [latency_violation(job, scenario)])
        elif job.planned_days > (deadline := job.workload.deadline_days):
            yield Violation(
                "deadline", f"workloads.{job.workload.name}.deadline_days", job.planned_days, deadline, "days"
            )


@remembered
def part_violations(part: Part, scenario: Scenario) -> list[Violation]:
    if not part.workloads:
        return []
    found = []
    begins = max(arrival_month(part), min(active_span(workload, scenario).first for workload in part.workloads))
    if (ready := readiness(source_of(part), scenario).month) > begins + part.late_months:
        found.append(Violation("deadline", "proposal.start", ready, begins + part.late_months, "months"))
    if isinstance(part, Subscription):
        return found
    allotment = allotment_of(part, scenario)
    left = sum(
        (runs * demand.run.chips for runs, demand in zip(allotment.runs_left, part.work.runs, strict=True)),
        allotment.requests_left,
    )
    if part.overflow is None and left.any():
        month = int(left.argmax())
        held = sum(float(chips[month]) for chips in allotment.clusters.values())
        widest = max((demand.run.chips for demand in part.work.runs), default=0)
        needed = max(sum(float(chips[month]) for chips in allotment.used.values()) + left[month], widest)
        found.append(Violation("supply", HELD_CHIPS, math.ceil(needed), held, "chips"))
    return found + list(_job_violations(part, scenario))


def terms_broken(plan: Plan, scenario: Scenario) -> Iterator[Violation]:
    """Yields what a plan from elsewhere may get wrong, and the search never does.

    The work's dates and its offers' terms.
    """
    pools = [part for part in plan if isinstance(part, Pool)]
    for workload in scenario.profile.workloads:
        if gaps := _gaps_in(workload, plan, scenario):
            yield Violation("deadline", f"workloads.{workload.name}", gaps, 0, "gaps")
    for held in (holding for one in in_hand(scenario) for holding in one.holdings):
        kept = (h for pool in pools for h in pool.holdings if h.offer is held.offer)
        if (chips := sum(h.chips for h in kept if h.span == held.span or is_for_sale(h))) != held.chips:
            yield Violation("supply", held.offer.id, chips, held.chips, "chips")
    for pool in pools:
        yield from _of_its_offers(pool, scenario)


def _gaps_in(workload: Workload, plan: Plan, scenario: Scenario) -> int:
    """The stretches of months in which it has work, and nothing has it."""
    spans = [part.span for part in plan if not isinstance(part, Pool) and workload in part.workloads]
    spans += [
        span for part in plan if isinstance(part, Pool) for job, span in part.work.jobs if job.workload == workload
    ]
    spans.sort()
    gaps = zip(
        [0, *(span.end for span in spans)], [*(span.first for span in spans), scenario.horizon_months], strict=True
    )
    return sum(first < end and has_work((workload,), Span(first, end), scenario.full) for first, end in gaps)


def _of_its_offers(pool: Pool, scenario: Scenario) -> Iterator[Violation]:
    for offer in pool.offers:
        holdings = [holding for holding in pool.holdings if holding.offer is offer]
        first = min((holding.span.first for holding in holdings), default=pool.first_month) + pool.late_months
        if offer is not pool.main_offer and (ready := readiness(offer, scenario.full).month) > first:
            yield Violation("deadline", "proposal.start", ready, first, "months")
        if not holdings or offer.ramp:
            continue
        if (months := min(holding.span.months for holding in holdings)) < (offer.term_months or 0):
            yield Violation("supply", f"{offer.id}:term_months", offer.term_months or 0, months, "months")
        chips = chips_by_month(holdings, scenario.horizon_months)
        if (least := float(np.min(chips[chips > 0], initial=np.inf))) < (offer.listing.min_chips or 0):
            yield Violation("supply", f"{offer.id}:min_chips", offer.listing.min_chips or 0, least, "chips")


def overflows(pool: Pool, scenario: Scenario) -> bool:
    """Whether it plans to rent by the hour beside the chips that it holds."""
    return bool(pool.holdings) and any(rented_at_peak(pool, booked, scenario).any() for booked in (False, True))
