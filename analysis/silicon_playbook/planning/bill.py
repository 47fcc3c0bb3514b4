"""All the flows of one part of a plan: its cash, and what counts in the ranking besides."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.costs import owning, renting
from silicon_playbook.costs.flows import CostTerm, Flow, Line, after_tax, averaged, postponed, terms_of
from silicon_playbook.costs.porting import pilot_span
from silicon_playbook.demand.load import active_span
from silicon_playbook.demand.runs import run_days
from silicon_playbook.demand.schedule import run_count, window
from silicon_playbook.planning.allotment import ROUNDING, allotment_of
from silicon_playbook.planning.dispatch import Usage, dispatch
from silicon_playbook.planning.plan import Part, Pool, Subscription
from silicon_playbook.planning.readiness import overrun_months, porting_of, source_of
from silicon_playbook.result.capacity import Site
from silicon_playbook.scenario.calendar import DAYS_PER_MONTH, Span
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.holdings import Holding, OwnedChips, chips_by_month
from silicon_playbook.supply.offers import Offer, standard_chips

_TRACE = 1e-7
"""Of a chip: what is left over from rounding."""


def part_flows(part: Part, scenario: Scenario) -> list[Flow]:
    """The part's flows after tax, without what the whole plan shares: ports, credits and overruns."""
    return [*held_flows(part, scenario), *_work_flows(part, scenario, scenario)]


def held_flows(part: Part, scenario: Scenario) -> list[Flow]:
    """What the part's holdings cost, used or not, after tax."""
    return holding_flows(_held(part, scenario), scenario) if isinstance(part, Pool) else []


@remembered
def mean_work_flows(part: Part, scenario: Scenario) -> list[Flow]:
    """The part's flows but for its holdings', averaged. They are small enough to keep, and no price changes them."""
    return [averaged(flow) for flow in _work_flows(part, scenario.few, scenario.means)]


def _work_flows(part: Part, drawn: Scenario, priced: Scenario) -> list[Flow]:
    if isinstance(part, Subscription):
        line: Line = "waiting" if part.interim else "per_token"
        own, pilot = renting.token_flows(part.service, part.span, line, 1.0, drawn), _service_pilot_flows(part, drawn)
    else:
        usage = dispatch(part, drawn) if priced is drawn else dispatch(part, drawn).averaged()
        own, pilot = usage_flows(part, usage, priced), _pool_pilot_flows(part, usage, priced)
    flows = _on_its_dates(list(own), part.late_months, _late_share(part, drawn), drawn)
    return [*flows, *after_tax(list(pilot), drawn), *_days_saved_flows(part, drawn)]


def _late_share(part: Part, scenario: Scenario) -> float:
    return part.late_months and part.late_months / max(active_span(w, scenario).months for w in part.workloads)


def _on_its_dates(flows: list[Flow], late_months: int, late_share: float, scenario: Scenario) -> list[Flow]:
    """With their tax. A month without the work is worth at least what one would pay for it."""
    flows = after_tax(flows, scenario)
    if late_months:
        flows = postponed(flows, late_months, scenario)
        flows += [flow._replace(line="late_start", quantity=flow.quantity * late_share) for flow in flows]
    return flows


class Held(NamedTuple):
    """All that a pool's holdings cost depends on, whether they are used or not."""

    holdings: tuple[Holding, ...]
    trains: bool
    late_months: int
    late_share: float


def _held(pool: Pool, scenario: Scenario) -> Held:
    return Held(pool.holdings, bool(pool.work.runs), pool.late_months, _late_share(pool, scenario))


def holding_flows(held: Held, scenario: Scenario) -> list[Flow]:
    flows: dict[bool, list[Flow]] = {False: [], True: []}
    contracts: dict[Offer, list[Holding]] = defaultdict(list)
    for holding in held.holdings:
        if isinstance(holding.offer, OwnedChips):
            flows[True] += owning.owned_flows(holding, scenario)
        elif holding.offer.bought:
            joined = (other for other in held.holdings if other.offer.cluster == holding.offer.cluster)
            size = int(chips_by_month(joined, scenario.horizon_months).max()) if held.trains else 0
            flows[False] += owning.purchase_flows(holding, size, scenario)
        else:
            contracts[holding.offer].append(holding)
    for offer, signed in contracts.items():
        flows[offer.in_hand] += renting.contract_flows(signed, scenario)
    return [
        *after_tax(flows[True], scenario),
        *_on_its_dates(flows[False], held.late_months, held.late_share, scenario),
    ]


@remembered
def _holding_terms(held: Held, scenario: Scenario) -> list[CostTerm]:
    return terms_of(_mean_holding_flows(held, scenario), scenario)


@remembered
def _mean_holding_flows(held: Held, scenario: Scenario) -> list[Flow]:
    return [averaged(flow) for flow in holding_flows(held, scenario.few)]


def holding_terms(part: Part, scenario: Scenario) -> list[CostTerm]:
    return _holding_terms(_held(part, scenario), scenario.full) if isinstance(part, Pool) and part.holdings else []


@remembered
def chips_switched_on(pool: Pool, scenario: Scenario) -> dict[Site, Floats]:
    """The chips that draw power by site and month: all that the plan buys, and the owned nodes that it uses."""
    allotment, node, on = allotment_of(pool, scenario.full), pool.accelerator.chips_per_node, {}
    for site in dict.fromkeys(holding.offer.site for holding in pool.holdings if holding.offer.bought):
        bought = chips_by_month((h for h in pool.acquired if h.offer.site == site), scenario.horizon_months)
        on[site] = np.clip(np.ceil(allotment.used[site] / node) * node, bought, allotment.clusters[site])
    return on


def busy_by_site(pool: Pool, usage: Usage, scenario: Scenario) -> dict[Site, Floats]:
    """Busy chips by month and draw, at each site with hardware."""
    on, allotment = chips_switched_on(pool, scenario.full), allotment_of(pool, scenario.full)
    if len(allotment.clusters) == 1:
        return dict.fromkeys(on, usage.busy_held)
    everywhere = np.maximum(sum(allotment.used.values()), ROUNDING)
    return {site: usage.busy_held * (allotment.used[site] / everywhere)[:, None] for site in on}


def _without_traces(chips: Floats) -> Floats:
    return np.asarray(chips * (chips > _TRACE))


def usage_flows(pool: Pool, usage: Usage, scenario: Scenario) -> Iterator[Flow]:
    in_cloud, share = usage.busy, len(pool.workloads) / len(scenario.profile.workloads)
    for site, busy in busy_by_site(pool, usage, scenario).items():
        chips_on, in_cloud = chips_switched_on(pool, scenario.full)[site], in_cloud - busy
        yield from owning.running_flows(pool.accelerator, site, chips_on, busy, share, scenario)
    if pool.overflow is not None:
        line: Line = "waiting" if pool.interim else "rent"
        on_demand, booked = map(_without_traces, (usage.on_demand, usage.booked))
        yield from renting.hourly_flows(pool.overflow, on_demand, booked, line, scenario)
    if rented := next((h.offer for h in pool.holdings if not h.offer.bought), pool.overflow):
        yield from renting.cloud_running_flows(rented, _without_traces(in_cloud), scenario)
    if pool.workloads:
        short = _without_traces(usage.short)
        yield from renting.at_own_rate("shortfall", "Making up a shortfall", short, pool.main_offer, True, scenario)


def pilot_chips(pool: Pool, usage: Usage, scenario: Scenario) -> float:
    """The mean chips in a pilot: a share of the first load, at least one replica, and at most `pilot_chips`."""
    busy = usage.busy[:, 0]
    chips = float(busy[busy > 0][0] * scenario.assumption_median("pilot_traffic_share")) if busy.any() else 0.0
    sizes = [d.deployment.chips for d in pool.work.serving] + [d.replica.curve.chips for d in pool.work.batch]
    chips = max([chips, *sizes, float(busy.mean()) if pool.work.runs else 0.0])
    return min(chips, scenario.assumption_median("pilot_chips") / standard_chips(pool.accelerator, scenario))


def _pilot_months(part: Part, scenario: Scenario) -> Span:
    return pilot_span(porting_of(part, scenario), scenario.full).within(scenario.horizon)


def _pool_pilot_flows(pool: Pool, usage: Usage, scenario: Scenario) -> Iterator[Flow]:
    if (span := _pilot_months(pool, scenario)).months and not pool.main_offer.in_hand:
        chips = np.where(span.mask(scenario.horizon_months)[:, None], pilot_chips(pool, usage, scenario), 0.0)
        yield from renting.at_own_rate("pilot", "Hardware for the pilot", chips, pool.main_offer, False, scenario)


def _service_pilot_flows(part: Subscription, scenario: Scenario) -> Iterator[Flow]:
    share = scenario.assumption_median("pilot_traffic_share")
    for flow in renting.token_flows(part.service, _pilot_months(part, scenario), "pilot", share, scenario):
        yield flow._replace(what=f"{flow.what} for the pilot")


def _days_saved_flows(part: Part, scenario: Scenario) -> Iterator[Flow]:
    """The days by which runs beat their deadlines, less those by which they start late, as a negative cost."""
    value = scenario.variables.value_of_a_day
    for demand in part.work.runs if isinstance(part, Pool) and scenario.range_of(value).high else ():
        workload, span = demand.run.workload, window(demand, scenario.full)
        early = (workload.deadline_days - run_days(demand.run, scenario)) * run_count(workload, demand.span, scenario)
        days = (early - part.late_months * DAYS_PER_MONTH) / span.months
        yield Flow("days_saved", "Days saved", -days, "days", (value,), span.first, span.months)


def arrival_month(part: Part) -> int:
    """The month in which the work comes to the part or, if later, the first chips that it acquires do."""
    acquired = [holding.span.first for holding in part.acquired] if isinstance(part, Pool) else []
    return max(part.first_month, min(acquired, default=0))


def overrun_flows(part: Part, before: Part, scenario: Scenario) -> list[Flow]:
    """The rent of the part `before`, which stays on at its mean rate while a delivery or a port overruns."""
    month = arrival_month(part)
    months = overrun_months(source_of(part), month, scenario)
    if not months.any():
        return []
    hourly = (
        f
        for f in mean_work_flows(before, scenario.full)
        if f.line in ("rent", "waiting") and f.price_month == "current"
    )
    flows = [
        Flow(
            "waiting",
            f"Overrun: {f.what}",
            np.asarray(f.quantity)[:month, -1].mean() * months,
            f.unit,
            f.factors,
            month,
            1,
            "current",
        )
        for f in hourly
    ]
    return after_tax(flows, scenario)
