"""Reads what the organization already has: owned hardware, and signed commitments."""

from silicon_playbook.formats import money
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.horizon import Horizon, commitment_doubts, owned_faults
from silicon_playbook.inputs.prices.plausibility import dearest_to_buy, doubts
from silicon_playbook.inputs.prices.price import Price, per_chip
from silicon_playbook.inputs.profile import Commitment, Owned
from silicon_playbook.inputs.reading.context import ProfileContext, Section
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.keys import keys_of
from silicon_playbook.inputs.reading.money import refuse_ambiguous_price
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.values import read_section


def read_owned(node: Node, key: str, horizon: Horizon | None, reading: ProfileContext) -> Section:
    section = read_section(node, key, keys_of(Owned), reading)
    complete(section, keys_of(Owned))
    if horizon:
        section.refuse_all(owned_faults(section.values, horizon))
    if section.values.keys() >= {"accelerator", "resale_value"}:
        _doubt_resale_value(section, reading.catalogue.accelerators[section.values["accelerator"]])
    return section


def read_commitment(node: Node, key: str, horizon: Horizon | None, reading: ProfileContext) -> Section:
    section = read_section(node, key, keys_of(Commitment), reading)
    complete(section, keys_of(Commitment))
    values = section.values
    if values.keys() >= {"starts", "ends"} and values["ends"] < values["starts"]:
        section.refuse("ends", f"is before starts, which is {values['starts']}; give the commitment's last day")
    for doubt in commitment_doubts(values, horizon) if horizon else ():
        section.warn(*doubt)
    if values.get("per") in ("chip", "node"):
        section.refuse("per", "a commitment is priced by time; write chip-hour or instance-hour, or list it as owned")
    elif values.keys() >= {"accelerator", "provider", "price", "per"}:
        refuse_ambiguous_price(section)
        _doubt_price(section, reading.catalogue.accelerators[values["accelerator"]])
    return section


def _doubt_resale_value(owned: Section, accelerator: Accelerator) -> None:
    new_usd = dearest_to_buy(accelerator)
    if new_usd and owned.values["resale_value"].median * owned.reading.usd_per_unit > new_usd:
        owned.warn(
            "resale_value",
            f"is above {money(new_usd, 'USD')}, the dearest bundled price of one new chip. "
            "Is it the value of a whole server, or of the fleet? Give that of one chip",
        )


def _doubt_price(commitment: Section, accelerator: Accelerator) -> None:
    values = commitment.values
    if values["price"].median == 0:
        return  # It was all paid in advance.
    hourly = per_chip(values["price"], values["per"], accelerator.chips_per_node, "reserved", accelerator)
    price = Price(
        accelerator=accelerator.id,
        provider=values["provider"],
        procurement="reserved",
        chips=accelerator.chips_per_node if values["per"].startswith("instance") else 1,
        usd=hourly.scaled(commitment.reading.usd_per_unit),
        confidential=values.get("confidential", False),
    )
    for doubt in doubts([price], commitment.reading.catalogue.accelerators):
        commitment.warn("price", doubt)
