"""What each entry of `proposal.plan` may mean: which offers, services and chips in hand."""

from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.decision.market import market_for
from silicon_playbook.decision.obstacles import NO_WHOLE_PLAN, most_telling, why_not
from silicon_playbook.decision.options import Group, Placed
from silicon_playbook.decision.search import Field, Test
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.precedence import has_expired
from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.inputs.profile import PlanEntry, Quote
from silicon_playbook.inputs.resolve import price_of
from silicon_playbook.inputs.terms import RESERVED
from silicon_playbook.inputs.workloads import RequestWorkload
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import InHand, in_hand
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.services import UNDISCLOSED, Service, is_model, services_for


class Share(NamedTuple):
    """One entry, with the work that it takes."""

    entry: PlanEntry
    tasks: Group


def entries_of(scenario: Scenario) -> list[PlanEntry]:
    """Hourly rent beside a purchase or a contract for the same chips is its overflow, and so is what is in hand.

    Every pool has both at their best anyway, so such an entry takes no work of its own.
    """
    entries = list(dict.fromkeys(scenario.profile.proposal.plan))

    def is_part_of(entry: PlanEntry, other: PlanEntry) -> bool:
        held = held_for(entry, scenario)
        joins = entry.procurement == "on-demand" or (held is not None and other.procurement not in (None, "on-demand"))
        same = (entry.accelerator, entry.workloads) == (other.accelerator, other.workloads)
        return same and joins and other.procurement != entry.procurement

    return [entry for entry in entries if not any(is_part_of(entry, other) for other in entries)]


def is_on_its_hardware(entry: PlanEntry) -> Test:
    """For a per-token service, any such service."""
    if entry.accelerator is None:
        return lambda placed: placed.procurement == "per-token"
    return lambda placed: placed.accelerator.id == entry.accelerator


def is_as_asked(entry: PlanEntry, scenario: Scenario) -> Test:
    def fits(placed: Placed) -> bool:
        held = held_for(entry, scenario)
        if placed.source is None:
            return held is not None and placed.accelerator is held.accelerator
        return not (held and entry.chips) and matches(entry, placed.source)

    return fits


def held_for(entry: PlanEntry, scenario: Scenario) -> InHand | None:
    """The chips in hand that the entry may mean. One that names a way to pay asks for new ones."""
    held = next((one for one in in_hand(scenario) if one.accelerator.id == entry.accelerator), None)
    if held is None or ((entry.procurement or entry.term_months) and entry.provider != "owned"):
        return None
    own = [holding for holding in held.holdings if entry.provider in (None, holding.offer.provider)]
    sizes = {None, sum(holding.chips for holding in own), *(holding.chips for holding in own)}
    return held if own and entry.chips in sizes else None


def matches(entry: PlanEntry, source: Offer | Service) -> bool:
    if entry.accelerator not in (None, source.accelerator.id):
        return False
    if isinstance(source, Offer):
        return _is_on_its_terms(entry, source.listing)
    is_service = entry.procurement in (None, "per-token") and not (entry.chips or entry.term_months)
    has_model = entry.model is None or is_model(source.listing, entry.model)
    return is_service and has_model and entry.provider in (None, source.provider)


def _is_on_its_terms(entry: PlanEntry, price: Price) -> bool:
    ways = RESERVED if entry.procurement in RESERVED else (entry.procurement or price.procurement,)
    is_term = entry.term_months in (None, price.contract_months)
    return price.procurement in ways and is_term and entry.provider in (None, price.provider)


def accelerator_of(entry: PlanEntry, scenario: Scenario) -> Accelerator:
    return scenario.inputs.catalogue.accelerators[entry.accelerator] if entry.accelerator else UNDISCLOSED


def sources_for(share: Share, scenario: Scenario) -> list[Offer | Service]:
    entry, requests = share.entry, (task[0] for task in share.tasks if isinstance(task[0], RequestWorkload))
    services = [service for workload in requests for service in services_for(workload, scenario)]
    offers = market_for(accelerator_of(entry, scenario), scenario).offers if entry.accelerator else []
    every: list[Offer | Service] = [*offers, *services]
    return [source for source in every if matches(entry, source)]


def obstacle(share: Share, hardware_can: bool, field: Field) -> Rejection:
    scenario, entry = field.scenario, share.entry
    accelerator = accelerator_of(entry, scenario)
    if sources := sources_for(share, scenario):
        return why_not(field, share.tasks, accelerator, sources)
    if entry.procurement == "per-token":
        return _without_a_service(share, scenario)
    refused = [why for price, why in market_for(accelerator, scenario).refused if _is_on_its_terms(entry, price)]
    unfit = [] if hardware_can else [why_not(field, share.tasks, accelerator, [])]
    quoted = (
        price_of(q, scenario.inputs.catalogue.accelerators) for q in scenario.profile.quotes if isinstance(q, Quote)
    )
    own = (price for price in quoted if price.accelerator == accelerator.id and _is_on_its_terms(entry, price))
    expired = max((p.valid_until for p in own if p.valid_until and has_expired(p, scenario.inputs.as_of)), default=None)
    reason = f"its quote expired on {formats.day(expired)}" if expired else "no price is known for it on those terms"
    unpriced = Rejection("price", reason)
    return most_telling([*refused, *(why for why in unfit if why is not NO_WHOLE_PLAN), unpriced])


def _without_a_service(share: Share, scenario: Scenario) -> Rejection:
    entry = share.entry
    if not any(isinstance(task[0], RequestWorkload) for task in share.tasks):
        return Rejection("capability", "a per-token service takes only serving and batch work")
    listed = [price for price in scenario.inputs.prices.token_prices if entry.provider in (None, price.provider)]
    if any(entry.model is None or is_model(price, entry.model) for price in listed):
        subject = f"{entry.model} is not" if entry.model else "none of its models that have a price is"
        return Rejection("capability", f"{subject} the workload's own or among its acceptable_models")
    return Rejection("price", "no per-token price is known for it")
