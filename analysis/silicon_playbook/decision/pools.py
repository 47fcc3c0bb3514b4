"""The pools that an option might be made of, and the cheapest of them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from silicon_playbook.costs.flows import appraise
from silicon_playbook.costs.porting import Porting
from silicon_playbook.decision.bounds import (
    floor_of,
    floors_by_span,
    is_no_cheaper,
    least_cost,
    most_needed,
    shared_cluster_floor,
)
from silicon_playbook.decision.market import Among, is_as_handy, offers_among, overflow_offers, shorter_contracts
from silicon_playbook.decision.options import Option
from silicon_playbook.demand.load import active_span
from silicon_playbook.demand.work import with_work
from silicon_playbook.inputs.workloads import RequestWorkload, RunWorkload, ServingWorkload
from silicon_playbook.planning.allotment import allotment_of, block_weeks, rented_alone, run_chips_at_once
from silicon_playbook.planning.bill import holding_terms
from silicon_playbook.planning.commitments import with_sales
from silicon_playbook.planning.evaluate import SharedUse, evaluate
from silicon_playbook.planning.plan import Plan, Pool, Subscription
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.planning.run_sizes import too_large, value_of_a_day
from silicon_playbook.planning.sizing import PoolRequest, most_chips_on_offer, pools_for
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.limits import HELD_CHIPS, SITE_POWER, Rejection, Violation
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.holdings import Holding, is_for_sale
from silicon_playbook.supply.offers import Offer, credits_of, supply_rejection
from silicon_playbook.supply.services import Service, services_for
from silicon_playbook.supply.site import has_assumed_power, it_load_kw

_HEADROOM = 4
"""How far above its floor the planned peak of an uncertain load may lie."""


class Scope(NamedTuple):
    """How widely to search."""

    among: Among = None
    thorough: bool = False
    """Whether to keep dearer ways too, since a limit on the whole plan may bar the cheapest."""
    may_sell: bool = True


class Costed(NamedTuple):
    """A plan that breaks no limit but perhaps the budget. Its figures leave out ports."""

    cost: float
    paid_out: float
    plan: Plan
    uses: dict[str, SharedUse]
    ports: dict[Porting, int]


class Ranked(NamedTuple):
    floor: float
    request: PoolRequest


@remembered
def costed(plan: Plan, scenario: Scenario) -> Costed | Violation:
    """The plan's figures, or the first limit that it breaks."""
    evaluation = evaluate(plan, scenario)
    if violations := evaluation.violations_but_budget:
        return violations[0]
    return Costed(*appraise(evaluation.terms_without_ports, scenario), plan, evaluation.uses, evaluation.ports)


def _further_sellers(
    request: PoolRequest, offer: Offer, month: int, scope: Scope, scenario: Scenario
) -> Iterator[tuple[Offer, ...]]:
    """Where requests need more than the offer can supply: for each term, the next cheapest contracts of that term."""
    most = most_chips_on_offer(request, offer, scenario)
    if most == math.inf or offer.ramp or all(isinstance(task[0], RunWorkload) for task, _ in request.tasks):
        return
    floor = floor_of(tuple(task for task, _ in request.tasks), request.accelerator, scenario)
    if isinstance(floor, Rejection) or (needed := _HEADROOM * most_needed(floor)) <= most:
        return
    by_term: dict[int, list[Offer]] = defaultdict(list)
    for other in sorted(
        offers_among(request.accelerator, scope.among, scenario), key=lambda o: (scenario.mean(o.price), o.id)
    ):
        if (
            other.term_months
            and other.cluster != offer.cluster
            and not other.ramp
            and readiness(other, scenario).month <= month
        ):
            supplied = most + sum(one.committed_chips or math.inf for one in by_term[other.term_months])
            if supplied < needed and is_no_cheaper(other, offer, scenario):
                by_term[other.term_months].append(other)
    yield from (tuple(chain) for chain in by_term.values() if chain)


def _variants(request: PoolRequest, offer: Offer | None, scope: Scope, scenario: Scenario) -> Iterator[PoolRequest]:
    """With each offer for overflow or none, and each way to finish."""
    if offer is not None and not offer.committed:
        yield request._replace(overflow=offer)
        return
    first, end = min(span.first for _, span in request.tasks), max(span.end for _, span in request.tasks)
    series: list[tuple[Offer, ...]] = [(offer,) if offer else ()]
    start = max(readiness(offer, scenario).month - request.late_months, first) if offer else 0
    uneven = False
    if offer is not None and offer.term_months:
        spans = {active_span(workload, scenario) for task, _ in request.tasks for workload in task}
        uneven = bool((end - first) % offer.term_months or spans != {scenario.horizon} or request.in_hand or offer.ramp)
        if uneven and end - start > offer.term_months:
            series += [(offer, shorter) for shorter in shorter_contracts(offer, scope.among, scenario)]
    # Runs take all of a cluster or none, so overflow helps them only in months that no holding covers.
    overflows = request.in_hand or uneven or any(not isinstance(task[0], RunWorkload) for task, _ in request.tasks)
    peaks = (
        overflow_offers(request.accelerator, first + request.late_months, scope.among, scenario) if overflows else []
    )
    if any(isinstance(task[0], ServingWorkload) for task, _ in request.tasks):
        peaks = [peak for peak in peaks if peak.serves]
    in_hand = [request.in_hand]
    if scope.may_sell and not request.late_months and len(set(map(is_for_sale, request.in_hand))) > 1:
        in_hand.append(tuple(h._replace(span=Span(0, 0)) if is_for_sale(h) else h for h in request.in_hand))
    further = list(_further_sellers(request, offer, start, scope, scenario)) if offer and not request.chips else []
    for (offers, more), peak, held in itertools.product(
        [*((one, ()) for one in series), *((series[0], chain) for chain in further)], [*peaks, None], in_hand
    ):
        yield PoolRequest(
            request.accelerator,
            request.tasks,
            held,
            offers,
            start,
            peak,
            request.interim,
            request.late_months,
            more,
            request.chips,
            request.orders,
        )


def ranked(request: PoolRequest, offer: Offer | None, scope: Scope, scenario: Scenario) -> list[Ranked]:
    """The request's variants on that offer, from the lowest floor up. Empty if the accelerator cannot do the work."""
    if floors_by_span(request.tasks, request.accelerator, scenario) is None:
        return []
    each = [Ranked(least_cost(one, scenario), one) for one in _variants(request, offer, scope, scenario)]
    return sorted(each, key=attrgetter("floor"))


@remembered
def ranked_for(
    option: Option, span: Span, interim: bool, late_months: int, scope: Scope, scenario: Scenario
) -> list[Ranked]:
    """The option's pool requests for that span, from the lowest floor up."""
    assert not isinstance(option.source, Service)
    held = option.in_hand.holdings if option.in_hand else ()
    approved, tasks = scenario.inputs.approved, tuple((task, span) for task in option.tasks)
    request = PoolRequest(
        option.accelerator,
        tasks,
        held,
        interim=interim,
        late_months=late_months,
        chips=option.chips,
        orders=approved.planned if approved and option.chips else None,
    )
    return ranked(request, option.source, scope, scenario)


def subscriptions(option: Option, span: Span, interim: bool, late_months: int, scenario: Scenario) -> Plan:
    assert isinstance(option.source, Service)
    workloads = with_work(option.tasks[0], span, scenario)
    each = (services_for(workload, scenario) for workload in workloads if isinstance(workload, RequestWorkload))
    services = (next(service for service in own if service.id == option.source.id) for own in each)
    return tuple(Subscription(service, span, interim, late_months) for service in services)


def idle_pools(holdings: tuple[Holding, ...], may_sell: bool, scenario: Scenario) -> list[Pool]:
    idle = Pool(holdings[0].offer.accelerator, holdings)
    return [idle, *with_sales(idle, scenario)] if may_sell else [idle]


@remembered
def idle_cost(holdings: tuple[Holding, ...], scenario: Scenario) -> float:
    """The least expected present cost of what is in hand, which is when it is given no work."""
    pools = idle_pools(holdings, True, scenario)
    return min(evaluate((pool,), scenario).expected_cost for pool in pools)


def _uses_what_is_in_hand(pool: Pool, scenario: Scenario) -> bool:
    held = [holding for holding in pool.holdings if holding.offer.in_hand]
    return not held or any(allotment_of(pool, scenario).used[h.offer.cluster][slice(*h.span)].any() for h in held)


def _uses_its_holdings(pool: Pool, scenario: Scenario) -> bool:
    """Otherwise it is the same as renting for that work, under another name."""
    if pool.holdings and not (pool.interim or pool.late_months or _uses_what_is_in_hand(pool, scenario)):
        return False
    if not pool.holdings or pool.overflow is None or (pool.interim and not pool.acquired):
        return True
    allotment = allotment_of(pool, scenario)
    in_use = all(allotment.used[holding.offer.cluster].any() for holding in pool.acquired)
    return (
        in_use
        and any(used.any() for used in allotment.used.values())
        and all(room.any() for room in allotment.run_room)
    )


@remembered
def _useful_pools(request: PoolRequest, may_sell: bool, scenario: Scenario) -> list[Pool] | Rejection:
    """The request's pools that use what they hold, with and without selling what they do not need."""
    if isinstance(pools := pools_for(request, scenario), Rejection):
        return pools
    pools = [pool for pool in pools if _uses_its_holdings(pool, scenario) or (request.chips and request.in_hand)]
    pools += [sold for pool in pools for sold in with_sales(pool, scenario)] if may_sell else []
    return pools[::-1] if request.in_hand else pools


@remembered
def _cost_unused(pool: Pool, scenario: Scenario) -> float:
    """A floor under its cost, once it is sized: what its holdings cost."""
    if value_of_a_day(scenario):
        return -math.inf
    return appraise(holding_terms(pool, scenario), scenario)[0] - credits_of(pool.offers, scenario)


def _as_good(pool: Pool, rival: Offer | None, scenario: Scenario) -> bool:
    """Whether the pool's own offer for overflow beats that one. A larger supply is no use if its own is enough."""
    own = pool.overflow
    if not (own and rival and scenario.mean(own.price) <= scenario.mean(rival.price) and is_as_handy(own, rival)):
        return False
    for demand in pool.work.runs:
        weeks, rival_weeks = (block_weeks(demand, offer, scenario) or 0 for offer in (own, rival))
        if weeks > rival_weeks or run_chips_at_once(demand, own, scenario) > (own.committed_chips or math.inf):
            return False
    return bool(rented_alone(pool.work, own, scenario) <= (own.on_demand_chips or math.inf))


def cheapest(
    requests: Iterable[Ranked],
    beside: list[tuple[float, Plan]],
    scope: Scope,
    scenario: Scenario,
    ceiling: float = math.inf,
) -> tuple[list[Costed], Rejection | None]:
    """The cheapest plan, or all if the scope is thorough, of a pool with one of the plans `beside` it; or why none.

    A plan is left out once a floor shows that it costs `ceiling` or more.
    """
    found: list[Costed] = []
    why: Rejection | None = None
    feasible: dict[PoolRequest, list[Pool]] = defaultdict(list)
    for floor, request in requests:
        if floor + beside[0][0] >= ceiling:
            break
        if found and any(
            _as_good(pool, request.overflow, scenario) for pool in feasible[request._replace(overflow=None)]
        ):
            continue
        if ceiling < math.inf and shared_cluster_floor(request, scenario) + beside[0][0] >= ceiling:
            continue
        if isinstance(pools := _useful_pools(request, scope.may_sell and bool(request.in_hand), scenario), Rejection):
            why = why or pools
            continue
        for pool, (before, others) in itertools.product(pools, beside):
            if ceiling < math.inf and before + _cost_unused(pool, scenario) >= ceiling:
                continue
            if isinstance(one := costed((*others, pool), scenario), Violation):
                why = why if why and why.lifted_by else rejection_of(one, pool, scenario)
            else:
                found.append(one)
                if not scope.thorough:
                    ceiling = min(ceiling, one.cost)
                    feasible[request._replace(overflow=None)].append(pool)
    found.sort(key=lambda one: one.cost)
    return found if scope.thorough else found[:1], None if found else why


def rejection_of(violation: Violation, pool: Pool, scenario: Scenario) -> Rejection:
    """The limit that a sized pool breaks, as the reason why its option is ruled out."""
    gate, limit, needed, allowed, unit = violation
    if limit == SITE_POWER:
        chips, assumed = round(needed / it_load_kw(pool.accelerator, 1)), has_assumed_power(pool.accelerator)
        return Rejection("power", "fleet_power", needed, allowed, "kW", (limit, needed), chips=chips, assumed=assumed)
    if gate == "latency":
        return Rejection(gate, "too_slow", needed, allowed, "ms", details=(limit.rpartition(".")[2],))
    if gate == "deadline" and unit == "days":
        return Rejection(gate, "run_too_slow", needed, allowed, "days")
    if gate != "supply":
        return Rejection(gate, "ready_too_late", needed, allowed, "months")
    offer = next((o for o in pool.offers if limit in (o.supply(True)[0], o.supply(False)[0])), pool.main_offer)
    if limit == HELD_CHIPS and not offer.in_hand:
        return Rejection("supply", "short_in_a_month", needed, allowed)
    if len(pool.workloads) == 1 and pool.work.runs:
        return too_large(pool.work.runs[0].run.workload, offer, round(needed), round(allowed), scenario)
    return supply_rejection(offer, needed, allowed)
