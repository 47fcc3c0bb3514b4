"""The gates that need no sizing: can this accelerator, offer or service be used for this work at all?"""

from silicon_playbook import formats
from silicon_playbook.decision.precisions import precision_rejection
from silicon_playbook.demand.operators import unmet_needs
from silicon_playbook.demand.pilots.standings import PilotStanding, at_service, failure, on_hardware
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.prices.price import Price, TokenPrice
from silicon_playbook.inputs.prices.providers import find_provider, provider_name
from silicon_playbook.inputs.profile import Consider, Quote
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN
from silicon_playbook.inputs.terms import RESERVED, USUAL_TERM_MONTHS, Procurement
from silicon_playbook.inputs.workloads import EdgeWorkload, RequestWorkload, RunWorkload, Workload
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import in_hand
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.services import (
    UNDISCLOSED,
    Service,
    hardware_of,
    hosts,
    latency_rejection,
    offers_to_serve,
)
from silicon_playbook.supply.site import has_assumed_power, least_rack_kw

_NO_REGION = ("", "global")


def incumbents(scenario: Scenario) -> set[str]:
    incumbent = scenario.profile.team.incumbent
    return {held.accelerator.id for held in in_hand(scenario)} | ({incumbent} if incumbent else set())


def _proposed(scenario: Scenario) -> set[str | None]:
    """What is proposed is always considered, before its approval and after."""
    entries = scenario.inputs.stated_profile.proposal.plan
    return {entry.accelerator or find_provider(entry.provider or "").serves_on for entry in entries}


def _is_quoted(accelerator: Accelerator, scenario: Scenario) -> bool:
    return any(isinstance(quote, Quote) and quote.accelerator == accelerator.id for quote in scenario.profile.quotes)


def field_rejection(accelerator: Accelerator, scenario: Scenario) -> Rejection | None:
    named = scenario.profile.consider.accelerators
    if named is None or accelerator.id in named or accelerator.id in _proposed(scenario):
        return None
    return Rejection("scope", "it is not among the accelerators to consider", ("consider.accelerators", None))


def accelerator_rejection(accelerator: Accelerator, workload: Workload, scenario: Scenario) -> Rejection | None:
    """The incumbent is sized even when it is not considered, since it still covers the wait for its successor."""
    piloted = on_hardware(workload, accelerator, scenario)
    return (
        (None if accelerator.id in incumbents(scenario) else field_rejection(accelerator, scenario))
        or _pilot_rejection(workload, piloted, accelerator.platform, None, scenario)
        or _market_rejection(accelerator, workload, scenario)
        or _capability_rejection(accelerator, workload)
        or _software_rejection(accelerator, workload, scenario)
        or precision_rejection(
            accelerator, workload, accelerator.id in _named(scenario) or _is_quoted(accelerator, scenario)
        )
    )


def _pilot_rejection(
    workload: Workload, own: PilotStanding | None, platform: str, provider: str | None, scenario: Scenario
) -> Rejection | None:
    if not scenario.profile.pilots or (failed := failure(workload, own, platform, provider, scenario)) is None:
        return None
    return Rejection("pilot", f"your pilot of {failed.subject} failed on {formats.listing(failed.failed_checks)}")


def _named(scenario: Scenario) -> set[str | None]:
    return _proposed(scenario).union(incumbents(scenario), scenario.profile.consider.accelerators or ())


def _market_rejection(accelerator: Accelerator, workload: Workload, scenario: Scenario) -> Rejection | None:
    named = _named(scenario)
    if accelerator.market == "captive":
        return Rejection("capability", "its maker neither sells nor rents it")
    if accelerator.market == "edge" and not isinstance(workload, EdgeWorkload):
        return Rejection("capability", "it is an edge device, not data-centre hardware")
    if accelerator.discontinued and accelerator.id not in named and not _is_quoted(accelerator, scenario):
        return Rejection("supply", "its maker has replaced it, so it counts only if the profile names it")
    if isinstance(workload, EdgeWorkload):
        return _device_rejection(accelerator, workload)
    if accelerator.market == "consumer" and accelerator.id not in named:
        reason = "it is a consumer card, with no error-correcting memory and a licence that bars data centres"
        return Rejection("capability", reason)
    return None


def _device_rejection(accelerator: Accelerator, workload: EdgeWorkload) -> Rejection | None:
    if accelerator.market != "edge":
        return Rejection("capability", "it is not a self-contained edge device")
    watts = round(1000 * (accelerator.node_power_kw or 0.0), 6)
    if workload.max_watts is not None and watts > workload.max_watts:
        draws = "is assumed to draw" if has_assumed_power(accelerator) else "draws"
        reason = f"it {draws} up to {formats.number(watts)} W, over the limit of {formats.number(workload.max_watts)} W"
        if mode := next((one for one in accelerator.figures if one.field == "lowest_power_mode"), None):
            reason += f"; it has slower modes down to {mode.value} {mode.unit}, which are not modelled"
        return Rejection("power", reason, (f"workloads.{workload.name}.max_watts", watts))
    return None


def _capability_rejection(accelerator: Accelerator, workload: Workload) -> Rejection | None:
    if isinstance(workload, RunWorkload) and not accelerator.trains:
        return Rejection("capability", "it does not train")
    if isinstance(workload.model, Model) and not accelerator.runs_language_models:
        return Rejection("capability", "it does not run language models")
    return None


def _software_rejection(accelerator: Accelerator, workload: Workload, scenario: Scenario) -> Rejection | None:
    team, platform = scenario.profile.team, scenario.inputs.catalogue.platforms[accelerator.platform]
    too_little = {"no", "inference only"} if isinstance(workload, RunWorkload) else {"no"}
    if platform.id not in team.platforms and all(
        platform.frameworks.get(f, "no") in too_little for f in team.frameworks
    ):
        frameworks = formats.listing((formats.FRAMEWORKS[name] for name in team.frameworks), "or")
        return Rejection("framework", f"{platform.name} cannot run this work from {frameworks}")
    unmet = unmet_needs(workload, accelerator, scenario)
    if unmet and workload.fallback_share is None:
        needs = formats.listing(need.replace("-", " ") for need in unmet)
        return Rejection("operators", f"{platform.name} counts as not supporting {needs} until a pilot shows otherwise")
    return None


def _scope_rejection(consider: Consider, provider: str, ways: set[Procurement], quoted: bool) -> Rejection | None:
    if consider.quotes_only and not quoted:
        return Rejection("scope", "it has no quote, and only quotes count", ("consider.quotes_only", False))
    if consider.procurement is not None and ways.isdisjoint(consider.procurement):
        return Rejection(
            "scope",
            "it is not offered in the ways that the profile considers",
            ("consider.procurement", None),
        )
    if consider.providers is not None and provider not in consider.providers and not quoted:
        return Rejection("scope", "none of the providers to consider offers it", ("consider.providers", None))
    if consider.data_must_stay_on_premises and "purchase" not in ways:
        return Rejection(
            "residency", "the data would leave the premises", ("consider.data_must_stay_on_premises", False)
        )
    return None


def price_rejection(price: Price, scenario: Scenario) -> Rejection | None:
    consider, quoted = scenario.profile.consider, price.offer_class == "quote"
    if not scenario.inputs.catalogue.offer_rules[price.offer_class].is_offer:
        return Rejection("price", "its only price is a market survey's, which is no offer")
    if not price.includes_host and price.procurement != "purchase":
        return Rejection("price", "its price leaves out the machine around the chip")
    if consider.regions is not None and price.region not in (*consider.regions, *_NO_REGION) and not quoted:
        return Rejection("scope", "it is not listed in the regions to consider", ("consider.regions", None))
    return _scope_rejection(consider, price.provider, _ways(price), quoted)


def _ways(price: Price) -> set[Procurement]:
    """`reserved` names every term, and a term of 12 or 36 months has two names."""
    if price.procurement not in RESERVED:
        return {price.procurement}
    return {"reserved", *(way for way in RESERVED if USUAL_TERM_MONTHS.get(way) == price.contract_months)}


def site_rejection(offer: Offer, scenario: Scenario) -> Rejection | None:
    accelerator, facility = offer.accelerator, scenario.profile.facility
    if accelerator.node_power_kw is None:
        return Rejection("power", "the catalogue has no figure for its power, so owning it cannot be costed")
    if offer.site != "own" or offer.in_hand:
        return None
    if accelerator.cooling == "liquid" and not (facility.liquid_cooling or facility.liquid_retrofit):
        return Rejection("cooling", "it needs liquid cooling, which the room lacks", ("facility.liquid_retrofit", True))
    rack_kw = least_rack_kw(accelerator)
    if facility.rack_limit_kw is not None and rack_kw > facility.rack_limit_kw:
        needed, limit = formats.kilowatts(rack_kw), formats.kilowatts(facility.rack_limit_kw)
        needs = "is assumed to need" if has_assumed_power(accelerator) else "needs"
        reason = f"it {needs} {needed} in one rack, over the limit of {limit}"
        return Rejection("rack", reason, ("facility.rack_limit_kw", rack_kw))
    return None


def is_open_to(listing: TokenPrice, workload: Workload, scenario: Scenario) -> bool:
    """Whether the profile lets this service bid for the work, however well it would then do it."""
    return (
        isinstance(workload, RequestWorkload)
        and offers_to_serve(listing, workload)
        and not (workload.own_weights and hosts(listing, workload))
        and not _service_field_rejection(listing, workload, scenario)
        and not _service_scope_rejection(listing, scenario)
    )


def _service_field_rejection(listing: TokenPrice, workload: RequestWorkload, scenario: Scenario) -> Rejection | None:
    """A list of accelerators does not shut out a service that the profile asks about, whatever it runs on."""
    entries = scenario.inputs.stated_profile.proposal.plan
    proposed = (entry.provider for entry in entries if entry.procurement == "per-token")
    hardware = hardware_of(listing, scenario)
    is_asked_about = listing.origin == QUOTE_ORIGIN or listing.provider in proposed or not hosts(listing, workload)
    return None if is_asked_about and hardware is UNDISCLOSED else field_rejection(hardware, scenario)


def _service_scope_rejection(listing: TokenPrice, scenario: Scenario) -> Rejection | None:
    return _scope_rejection(scenario.profile.consider, listing.provider, {"per-token"}, listing.origin == QUOTE_ORIGIN)


def service_rejection(service: Service, scenario: Scenario) -> Rejection | None:
    listing, workload, name = service.listing, service.workload, provider_name(service.listing.provider)
    if out_of_field := _service_field_rejection(listing, workload, scenario):
        return out_of_field
    if listing.retired_on is not None and listing.retired_on <= scenario.inputs.as_of:
        return Rejection("capability", f"{name} retired this model on {formats.day(listing.retired_on)}")
    if listing.retired_on and listing.retired_on <= months_after(scenario.start, readiness(service, scenario).month):
        return Rejection(
            "capability",
            f"{name} retires this model on {formats.day(listing.retired_on)}, before the work could move to it",
        )
    if listing.max_input_tokens is not None and workload.input_tokens.median > listing.max_input_tokens:
        return Rejection(
            "capability", f"{name} takes prompts of at most {formats.whole(listing.max_input_tokens)} tokens"
        )
    piloted = at_service(workload, listing.provider, listing.model, scenario)
    return (
        _service_scope_rejection(listing, scenario)
        or _pilot_rejection(workload, piloted, service.accelerator.platform, listing.provider, scenario)
        or latency_rejection(service, scenario)
        or (None if service.stands_in else _weights_rejection(workload, name))
    )


def _weights_rejection(workload: RequestWorkload, provider: str) -> Rejection | None:
    if not workload.own_weights:
        return None
    reason = f"{provider}'s service runs the public weights, not yours"
    return Rejection("capability", reason, (f"workloads.{workload.name}.own_weights", False))
