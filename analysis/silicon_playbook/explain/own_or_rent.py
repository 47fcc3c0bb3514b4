"""Owning an accelerator against renting it, by how busy it is kept."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from silicon_playbook.costs import owning, renting
from silicon_playbook.costs.flows import RECEIPTS, Flow, cash_by_month, total
from silicon_playbook.decision.choice import Choice, final_part
from silicon_playbook.decision.market import large_fleet, market_for
from silicon_playbook.decision.survey import Survey
from silicon_playbook.formulas import payback_month
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.planning.dispatch import dispatch
from silicon_playbook.planning.plan import Pool
from silicon_playbook.planning.sizing import PoolRequest, pools_for
from silicon_playbook.result.costs import CostLine, OwnOrRent
from silicon_playbook.scenario.calendar import HOURS_PER_MONTH, Span
from silicon_playbook.scenario.draws import central
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import Holding, chips_by_month
from silicon_playbook.supply.offers import Offer, offers_of

_UTILIZATIONS = np.arange(2, 21) / 20
_RENTALS = ("on-demand", "reserved-1y", "reserved-3y")


def _rentals(accelerator: Accelerator, scenario: Scenario) -> dict[str, Offer]:
    """The cheapest that the profile allows. Where it allows none, list prices still show what owning costs extra."""
    market = market_for(accelerator, scenario)
    listed = [
        price
        for price, _ in market.refused
        if price.offer_class in ("hyperscaler", "gpu-cloud") and price.includes_host
    ]
    for offers in (market.offers, offers_of(listed, accelerator, dict(large_fleet(accelerator, scenario)), scenario)):
        fit = [
            o
            for o in offers
            if o.procurement in _RENTALS and o.listing.offer_class != "marketplace" and not o.standalone
        ]
        cheapest: dict[str, Offer] = {
            o.procurement: o for o in sorted(fit, key=lambda o: -scenario.range_of(o.price).median)
        }
        if "on-demand" in cheapest:
            return {procurement: cheapest[procurement] for procurement in _RENTALS if procurement in cheapest}
    return {}


def _flows_at(utilization: float, chips: int, trains: bool, offer: Offer, centre: Scenario) -> list[Flow]:
    """That many chips, got through `offer`, for the whole horizon."""
    months = centre.horizon_months
    busy = np.full((months, 1), chips * utilization)
    if offer.bought:
        share = 1 / len(centre.profile.workloads)
        running = owning.running_flows(
            offer.accelerator, offer.site, np.full(months, float(chips)), busy, share, centre
        )
        return [*owning.purchase_flows(Holding(offer, chips, centre.horizon), chips * trains, centre), *running]
    if term := offer.term_months:
        rent = renting.contract_flows(
            [Holding(offer, chips, Span(m, m + term)) for m in range(0, months, term)], centre
        )
    else:
        rent = renting.hourly_flows(offer, busy, 0 * busy, "rent", centre)
    return [*rent, *renting.cloud_running_flows(offer, busy, centre)]


def _comparison(owned: Pool, rentals: dict[str, Offer], scenario: Scenario) -> OwnOrRent:
    centre, held = scenario.central, chips_by_month(owned.holdings, scenario.horizon_months)
    chips, offers = round(held.max()), {"purchase": owned.main_offer, **rentals}
    hours = chips * HOURS_PER_MONTH * centre.horizon_months

    def flows_at(utilization: float, name: str) -> list[Flow]:
        return _flows_at(utilization, chips, bool(owned.work.runs), offers[name], centre)

    # Every cost is linear in utilization, so its two ends give the whole curve.
    ends = {name: [central(total(flows_at(u, name), centre)) for u in (0.0, 1.0)] for name in offers}
    (own_idle, own_busy), rent_busy = ends["purchase"], ends["on-demand"][1]
    utilization = min(float(dispatch(owned, centre).busy.sum() / held.sum()), 1.0)
    own_cash, rent_cash = (
        cash_by_month((flow for flow in flows_at(utilization, name) if flow.line not in RECEIPTS), centre)[:, 0]
        for name in ("purchase", "on-demand")
    )
    by_line: dict[CostLine, float] = {}
    for flow in flows_at(1.0, "purchase"):
        if amount := central(total([flow], centre)):
            line = cast(CostLine, flow.line)
            by_line[line] = by_line.get(line, 0.0) + amount / hours
    return OwnOrRent(
        workload=owned.workloads[0].name,
        accelerator=owned.accelerator.id,
        accelerator_name=owned.accelerator.name,
        chips=chips,
        utilization=utilization,
        utilizations=tuple(_UTILIZATIONS),
        cost_per_useful_hour={
            name: tuple((idle / _UTILIZATIONS + busy - idle) / hours) for name, (idle, busy) in ends.items()
        },
        providers={name: offer.provider for name, offer in offers.items()},
        break_even_utilization=own_idle / (rent_busy - own_busy + own_idle) if rent_busy > own_busy else None,
        break_even_month=payback_month(own_cash, rent_cash),
        owned_cost_per_chip_hour=by_line,
    )


def _owned_alone(workload: Workload, offer: Offer, scenario: Scenario) -> Pool | None:
    """Enough for all of the work, from the first day."""
    pools = pools_for(PoolRequest(offer.accelerator, (((workload,), scenario.horizon),), offers=(offer,)), scenario)
    return None if isinstance(pools, Rejection) or not pools else pools[0]


def own_or_rent(found: Survey, best: Choice | None, scenario: Scenario) -> Iterator[OwnOrRent]:
    """Yields a comparison for each workload, on the best plan's accelerator or else the cheapest that can be bought."""
    purchases = [
        (
            workload.name,
            not best or final_part(workload, best.plan).accelerator is not offer.accelerator,
            cost,
            workload,
            offer,
        )
        for workload, candidate, cost in found.alone
        if isinstance(offer := candidate.option.source, Offer) and offer.bought and offer.site != "edge"
    ]
    done = set()
    for name, _, _, workload, offer in sorted(purchases, key=lambda purchase: purchase[:3]):
        rentals = {} if name in done else _rentals(offer.accelerator, scenario)
        if rentals and (owned := _owned_alone(workload, offer, scenario)):
            done.add(name)
            yield _comparison(owned, rentals, scenario)
