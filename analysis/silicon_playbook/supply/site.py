"""What owned hardware asks of the room that it stands in."""

import math

from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.result.capacity import Site
from silicon_playbook.scenario.scenario import Scenario


def sites_for(accelerator: Accelerator, scenario: Scenario) -> tuple[Site, ...]:
    """Where it may stand once bought. Hardware in hand stands in the first, unless it gives its own."""
    site = scenario.profile.facility.site
    if accelerator.market == "edge":
        return ("edge",)
    if scenario.profile.consider.data_must_stay_on_premises:
        return ("own",)
    return ("own", "colocation") if site == "either" else (site,)


def node_kw(accelerator: Accelerator) -> float:
    """A node's maximum power in kW. Zero where the catalogue has no figure: the gates then let no work run on it."""
    return accelerator.node_power_kw or 0.0


def it_load_kw(accelerator: Accelerator, chips: int) -> float:
    """The maximum power of that many chips with their nodes, in kW, before PUE."""
    return chips / accelerator.chips_per_node * node_kw(accelerator)


def least_rack_kw(accelerator: Accelerator) -> float:
    """The power in kW of the least that a rack must hold: a whole rack-scale system, or else one node."""
    return accelerator.rack_power_kw or node_kw(accelerator)


def needs_retrofit(accelerator: Accelerator, site: Site, scenario: Scenario) -> bool:
    return accelerator.cooling == "liquid" and site == "own" and not scenario.profile.facility.liquid_cooling


def racks_for(accelerator: Accelerator, chips: int, site: Site, scenario: Scenario) -> tuple[int, float]:
    """How many racks, and the load of a full one: a rack fills by power or by height, whichever comes first."""
    if accelerator.rack_power_kw:
        return math.ceil(chips / accelerator.scale_up_domain), accelerator.rack_power_kw
    nodes = math.ceil(chips / accelerator.chips_per_node)
    own_limit_kw = scenario.rack_limit_kw if site == "own" else None
    by_power = (own_limit_kw or scenario.assumption_median("colocation_rack_kw")) // node_kw(accelerator)
    by_height = (
        scenario.assumption_median("rack_units_per_rack") // accelerator.rack_units if accelerator.rack_units else nodes
    )
    nodes_per_rack = max(1, int(min(by_power, by_height, nodes)))
    return math.ceil(nodes / nodes_per_rack), nodes_per_rack * node_kw(accelerator)


def has_assumed_power(accelerator: Accelerator) -> bool:
    """Whether no document confirms the draw that limits on power are held against."""
    return is_assumed(accelerator, "rack_max_power" if accelerator.rack_power_kw else "node_max_power")


def is_assumed(accelerator: Accelerator, field: str) -> bool:
    """Returns whether no document confirms that figure of the catalogue."""
    return any(f.field == field and f.basis in ("assumption", "estimate") for f in accelerator.figures)
