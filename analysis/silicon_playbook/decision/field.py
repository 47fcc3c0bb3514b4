"""Every way to do each workload, sized; and every way that was ruled out, with its reason."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from silicon_playbook.decision import gates
from silicon_playbook.decision.market import market_for, with_peaks, worth_costing
from silicon_playbook.economics.deployment import Supply
from silicon_playbook.economics.fleet import Fleet
from silicon_playbook.economics.offers import IN_HAND, Offer
from silicon_playbook.economics.rejection import Rejection
from silicon_playbook.economics.scenario import Scenario
from silicon_playbook.economics.services import Service, hosts, service_of
from silicon_playbook.economics.serving_fleets import edge_fleets, serving_fleets
from silicon_playbook.economics.site import sites_for
from silicon_playbook.economics.training_fleets import shared_fleet, training_fleets
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Procurement
from silicon_playbook.inputs.workloads import ServingWorkload, TrainingWorkload, Workload
from silicon_playbook.result.plans import Site

_MOST_SHARING_IN_EVERY_WAY = 4


class RuledOut(NamedTuple):
    workload: str
    accelerator: Accelerator
    rejection: Rejection
    procurement: Procurement | None = None
    provider: str | None = None


class Field(NamedTuple):
    supplies: list[Supply]
    ruled_out: list[RuledOut]


def survey(scenario: Scenario, among: frozenset[str] | None = None) -> Field:
    """`among` names the offers to size, by id. Without it, all that could win are."""
    workloads = sorted(scenario.profile.workloads, key=lambda workload: workload.name)
    accelerators = scenario.inputs.catalogue.accelerators
    named = accelerators.keys() if among is None else accelerators.keys() & {name.partition(":")[0] for name in among}
    fields = [_services(workload, scenario) for workload in workloads if isinstance(workload, ServingWorkload)]
    for name in sorted(named):
        fields.append(
            scenario.remember(("field", name, among), partial(_on, accelerators[name], workloads, among, scenario))
        )
    return Field([s for field in fields for s in field.supplies], [r for field in fields for r in field.ruled_out])


def _on(accelerator: Accelerator, workloads: list[Workload], among: frozenset[str] | None, scenario: Scenario) -> Field:
    able, ruled_out = scenario.remember(("able", accelerator.id), lambda: _able(accelerator, workloads, scenario))
    offers = market_for(accelerator, scenario).offers if able else []
    pairs = (
        worth_costing(offers, scenario) if among is None else with_peaks([o for o in offers if o.id in among], scenario)
    )
    groups: list[Sequence[Workload]] = [(workload,) for workload in able]
    shared = list(_sharing_groups([workload for workload in able if isinstance(workload, TrainingWorkload)]))
    field = Field([], list(ruled_out))
    for offer, peak in pairs:
        for site in sites_for(accelerator, offer.provider == IN_HAND, scenario) if offer.bought else ("cloud",):
            for group in (*groups, *shared) if offer.committed else groups:
                key = ("sized", offer, site, peak, *(workload.name for workload in group))
                fleets = scenario.remember(key, partial(_fleets, group, offer, site, peak, scenario))
                if not isinstance(fleets, Rejection):
                    field.supplies.extend(fleets)
                elif len(group) == 1:
                    field.ruled_out.append(
                        RuledOut(group[0].name, accelerator, fleets, offer.procurement, offer.provider)
                    )
    if out_of_field := gates.field_rejection(accelerator, scenario):
        field.ruled_out[:] = [RuledOut(workload.name, accelerator, out_of_field) for workload in workloads]
    return field


def _able(
    accelerator: Accelerator, workloads: list[Workload], scenario: Scenario
) -> tuple[list[Workload], list[RuledOut]]:
    """The workloads that it can run at all, and what is ruled out before any sizing."""
    able, ruled_out = [], []
    market = market_for(accelerator, scenario)
    for workload in workloads:
        if rejection := gates.accelerator_rejection(accelerator, workload, scenario):
            ruled_out.append(RuledOut(workload.name, accelerator, rejection))
            continue
        able.append(workload)
        ruled_out += [RuledOut(workload.name, accelerator, why, p.procurement, p.provider) for p, why in market.refused]
        if not market.offers and not market.refused:
            ruled_out.append(RuledOut(workload.name, accelerator, Rejection("price", "no price is known for it")))
    return able, ruled_out


def _fleets(
    group: Sequence[Workload], offer: Offer, site: Site, peak: Offer | None, scenario: Scenario
) -> list[Fleet] | Rejection:
    workload = group[0]
    if offer.bought and (no_room := gates.site_rejection(offer, site, scenario)):
        return no_room
    if len(group) > 1:
        return shared_fleet([member for member in group if isinstance(member, TrainingWorkload)], offer, site, scenario)
    if isinstance(workload, TrainingWorkload):
        return training_fleets(workload, offer, site, scenario)
    if isinstance(workload, ServingWorkload):
        return serving_fleets(workload, offer, site, peak, scenario)
    return (
        edge_fleets(workload, offer, scenario)
        if offer.bought
        else Rejection("capability", "a device cannot be rented by the hour")
    )


def _sharing_groups(workloads: list[TrainingWorkload]) -> Iterator[Sequence[TrainingWorkload]]:
    """Every subset of a few workloads. Of many: neighbours in size, two or three at a time, and all together."""
    if len(workloads) <= _MOST_SHARING_IN_EVERY_WAY:
        for count in range(2, len(workloads) + 1):
            yield from itertools.combinations(workloads, count)
        return

    def pace(workload: TrainingWorkload) -> float:
        model = workload.model
        size = model.active_params if isinstance(model, Model) else model.flops_per_sample
        return size * workload.tokens.median * workload.trials / workload.deadline_days

    by_size = sorted(workloads, key=pace)
    yield from (by_size[first : first + count] for count in (2, 3) for first in range(len(by_size) - count + 1))
    yield by_size


def _services(workload: ServingWorkload, scenario: Scenario) -> Field:
    def listed() -> list[Service]:
        listings = [listing for listing in scenario.inputs.prices.token_prices if hosts(listing, workload)]
        return [service_of(listing, workload, scenario) for listing in listings]

    field = Field([], [])
    for service in scenario.remember(("services", workload.name), listed):
        if rejection := gates.service_rejection(service, scenario):
            field.ruled_out.append(
                RuledOut(workload.name, service.accelerator, rejection, "per-token", service.listing.provider)
            )
        else:
            field.supplies.append(service)
    return field
