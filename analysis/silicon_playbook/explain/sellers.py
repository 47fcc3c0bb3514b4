"""The sellers that the advised plan depends on, and the prices at which unpriced hardware would replace it."""

from collections.abc import Iterator

from silicon_playbook.costs.flows import central_total
from silicon_playbook.decision.choice import Choice, final_parts
from silicon_playbook.decision.strategies import best_without, listed_sellers
from silicon_playbook.decision.target_prices import EntryPrice
from silicon_playbook.explain.placements import most_chips
from silicon_playbook.narrative.labels import plan_label
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Pool
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.proposal import Dependence, Unpriced
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.scenario.scenario import Scenario

_MARGIN = 0.05
"""A seller that leaves also moves its market's median, and so the others' expected prices. The re-run does not."""
_NO_CHANGE = 0.01


def dependences_of(advised: Choice, plan: Plan, scenario: Scenario) -> Iterator[Dependence]:
    for seller in listed_sellers(advised.plan, scenario):
        if (other := best_without(seller, scenario)) is None:
            yield Dependence(provider=seller, label=None, tco=None, expected_cost=None)
            continue
        tco = central_total(evaluate(other.plan, scenario).terms, scenario)
        ranges = (
            (plan.tco, plan.tco_interval, tco),
            (plan.expected_cost, plan.expected_cost_interval, other.expected_cost),
        )
        if not all(_is_well_inside(*one) for one in ranges):
            label = plan_label(other, scenario)
            yield Dependence(provider=seller, label=label, tco=tco, expected_cost=other.expected_cost)


def _is_well_inside(centre: float, interval: Interval | None, cost: float) -> bool:
    assert interval
    margin = _MARGIN * abs(cost)
    return abs(cost - centre) <= _NO_CHANGE * abs(centre) or interval.low + margin <= cost <= interval.high - margin


def unpriced_of(entry: EntryPrice, scenario: Scenario) -> Unpriced:
    offer, price, winner = entry
    parts = (part for part in final_parts(winner.plan if winner else ()) if isinstance(part, Pool))
    pools = [pool for pool in parts if any(one.id == offer.id for one in pool.offers)]
    has_server = offer.bought and offer.accelerator.market != "edge"
    return Unpriced(
        accelerator=offer.accelerator.id,
        accelerator_name=offer.accelerator.name,
        procurement=offer.procurement,
        key=offer.price.key,
        price_to_win=price,
        unit=offer.price.unit + (" (server included)" if has_server else ""),
        workloads=tuple(sorted({workload.name for pool in pools for workload in pool.workloads})),
        chips=sum(most_chips(pool, scenario) for pool in pools) or None,
        ready_on=months_after(scenario.start, readiness(offer, scenario).month),
        announced=offer.accelerator.announced,
    )
