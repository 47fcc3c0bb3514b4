"""The cash flows of hardware that is bought, or owned already."""

from collections.abc import Iterator

import numpy as np

from silicon_playbook import formats, formulas
from silicon_playbook.arrays import Floats, Values
from silicon_playbook.costs.flows import Flow, by_month
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.result.capacity import Site
from silicon_playbook.result.costs import NOT_SELLING
from silicon_playbook.scenario.calendar import HOURS_PER_MONTH
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable
from silicon_playbook.supply.holdings import Holding, OwnedChips
from silicon_playbook.supply.offers import Offer, quoted_term, standard_chips
from silicon_playbook.supply.site import it_load_kw, needs_retrofit

_EASILY_RESOLD = frozenset({"cuda", "apple"})


def purchase_flows(holding: Holding, training_chips: int, scenario: Scenario) -> Iterator[Flow]:
    """Paid for on delivery, bought again when it wears out, and sold when its span ends.

    `training_chips` is the size of the cluster that it joins, if runs are to span it, and otherwise 0.
    """
    offer, chips, span = holding
    deliveries = range(span.first, span.end, round(scenario.assumption_median("hardware_life_years") * MONTHS_PER_YEAR))
    for month in deliveries:
        yield from _delivery(offer, chips, month, training_chips, scenario)
    age_months = span.end - deliveries[-1]
    market = () if offer.accelerator.platform in _EASILY_RESOLD else (scenario.variables.assumed("niche_resale_share"),)
    left, unit = (
        value_left(age_months / MONTHS_PER_YEAR, scenario),
        f"chips' worth left after {formats.months(age_months)}",
    )
    for part, price in _parts(offer, scenario).items():
        what = f"Resale of the {part} ({formats.count(chips, 'chip')})"
        yield Flow("resale", what, -chips * left, unit, (price, *market), span.end)
    if needs_retrofit(offer.accelerator, offer.site, scenario):
        retrofit = (scenario.variables.assumed("liquid_retrofit_usd_per_kw"),)
        load_kw = it_load_kw(offer.accelerator, chips)
        yield Flow("space", "Fitting liquid cooling", load_kw, "kW", retrofit, span.first, capital=True)
    yield from _keeping(holding, _parts(offer, scenario), 1.0, scenario)


def value_left(years: float, scenario: Scenario) -> Values:
    """The share of its price that hardware is still worth after that many years, in each draw."""
    return formulas.value_left(scenario.assumed("value_lost_per_year"), years)


def owned_flows(holding: Holding, scenario: Scenario) -> Iterator[Flow]:
    """What chips in hand cost for as long as they are kept, used or not."""
    offer, chips, span = holding
    assert isinstance(offer, OwnedChips)
    if not span.months:
        return
    used_share = value_left(offer.years_since_priced, scenario) if offer.years_since_priced else 1.0
    yield from _keeping(holding, {f"{offer.accelerator.name} that you own": offer.price}, used_share, scenario)
    if offer.for_sale:
        kept = f"{formats.whole(chips)} {offer.accelerator.name}"
        yield Flow("value_lost", f"{NOT_SELLING}{kept} at the start", chips, "chips", (offer.price,), 0)
        left, unit = (
            value_left(span.end / MONTHS_PER_YEAR, scenario),
            f"chips' worth left after {formats.months(span.end)}",
        )
        yield Flow("value_lost", f"Selling those {kept} later", -chips * left, unit, (offer.price,), span.end)


def _parts(offer: Offer, scenario: Scenario) -> dict[str, Variable]:
    """What is paid for each chip. A bare chip or baseboard is not yet a server."""
    accelerator = offer.accelerator
    if offer.listing.includes_host:
        return {"devices" if accelerator.market == "edge" else "servers": offer.price}
    is_card = accelerator.scale_up_domain < accelerator.chips_per_node
    host = (
        "edge_host_usd"
        if accelerator.market == "edge"
        else "card_host_usd_per_chip"
        if is_card
        else "host_usd_per_chip"
    )
    return {"chips": offer.price, "hosts": scenario.variables.assumed(host)}


def _delivery(offer: Offer, chips: int, month: int, training_chips: int, scenario: Scenario) -> Iterator[Flow]:
    assumed, accelerator = scenario.variables.assumed, offer.accelerator

    def bought(what: str, *factors: Variable, network: bool = False) -> Flow:
        unit = "devices" if offer.site == "edge" else "chips"
        return Flow("network" if network else "hardware", what, chips, unit, factors, month, 1, None, True)

    for part, price in _parts(offer, scenario).items():
        yield bought(part.capitalize(), price)
        yield bought(f"Spares for the {part}", price, assumed("spares_share"))
        if offer.site != "edge":
            yield bought(
                f"Storage, racks and installation for the {part}", price, assumed("storage_share"), network=True
            )
    if training_chips and accelerator.design == "wafer":
        yield bought("External memory and fabric", offer.price, assumed("wafer_support_share"), network=True)
    elif training_chips > accelerator.chips_per_node:
        fits = (n for n in ("one", "two") if training_chips <= scenario.assumption_median(f"fabric_{n}_tier_chips"))
        yield bought("Training network", assumed(f"fabric_{next(fits, 'three')}_tier_usd_per_chip"), network=True)


def _keeping(
    holding: Holding, parts: dict[str, Variable], share_of_price: Values, scenario: Scenario
) -> Iterator[Flow]:
    """Space and support, which do not depend on use."""
    (offer, chips, span), assumed = holding, scenario.variables.assumed
    years, when = chips / MONTHS_PER_YEAR, (span.first, span.months)
    if offer.site == "edge":
        yield Flow(
            "staff", "Managing the devices", years, "device-years", (assumed("edge_upkeep_usd_per_year"),), *when
        )
        return
    space = assumed("own_room_usd_per_kw_month" if offer.site == "own" else "colocation_usd_per_kw_month")
    yield Flow("space", space.label, it_load_kw(offer.accelerator, chips), "kW", (space,), *when)
    support = quoted_term(offer, "support_per_year", "support_per_year", scenario.full)
    unit = "chip-years at their used value" if offer.in_hand else "chip-years"
    for part, price in parts.items():
        yield Flow(
            "software", f"Support and licences for the {part}", years * share_of_price, unit, (price, support), *when
        )


def energy_kwh(accelerator: Accelerator, chips_on: Floats, busy_chips: Floats, scenario: Scenario) -> Floats:
    """IT energy in kWh, by month and draw. Busy and idle power are shares of the whole node's maximum."""
    busy, idle = scenario.assumed("busy_power_share"), scenario.assumed("idle_power_share")
    chip_kw = it_load_kw(accelerator, 1)
    return np.asarray(formulas.it_energy_kwh(chips_on[:, None], busy_chips, HOURS_PER_MONTH, chip_kw, idle, busy))


def running_flows(
    accelerator: Accelerator, site: Site, chips_on: Floats, busy_chips: Floats, share_of_work: float, scenario: Scenario
) -> Iterator[Flow]:
    """Power and operators, for the chips that are switched on in each month."""
    variables, energy = scenario.variables, energy_kwh(accelerator, chips_on, busy_chips, scenario)
    yield from by_month("power", "Electricity", energy, "kWh", (variables.power_price,))
    if site == "edge":
        return
    overhead = np.asarray(formulas.cooling_kwh(energy, scenario[variables.pue]))
    yield from by_month("cooling", "Cooling: IT energy times (PUE - 1)", overhead, "kWh", (variables.power_price,))
    thousands = chips_on[:, None] * (standard_chips(accelerator, scenario) / 1000)
    # The workloads share the first operator, and a team that already runs hardware has one.
    least = (0.0 if scenario.profile.owned else share_of_work) * scenario.assumed("owned_staff_minimum")
    engineers = np.maximum(thousands * scenario.assumed("owned_staff_per_1000_chips"), (thousands > 0) * least)
    yield from by_month("staff", "Operators of owned hardware", engineers, "engineers", (variables.engineer,))
