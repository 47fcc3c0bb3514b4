"""Reads the profile's quotes. Each keeps its own currency and unit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from silicon_playbook.inputs.contracts import CONTRACT_KEYS
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.spellings import match_model, service_model_key
from silicon_playbook.inputs.names import parse_procurement
from silicon_playbook.inputs.prices.price import includes_host, per_chip
from silicon_playbook.inputs.profile import Quote, TokenQuote
from silicon_playbook.inputs.quantities import parse_ends
from silicon_playbook.inputs.reading.context import ProfileContext, Section
from silicon_playbook.inputs.reading.contracts import settle_contract
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.keys import keys_of
from silicon_playbook.inputs.reading.money import refuse_ambiguous_price, settle_rate
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.numbers import sign_currency
from silicon_playbook.inputs.reading.values import open_section, read_keys

_PRICES = ("price", "input_price", "output_price", "cached_input_price")
_AMOUNTS = (*_PRICES, "credits")


def read_quote(
    node: Node, key: str, workloads: Sequence[Section], models: Mapping[str, Model], reading: ProfileContext
) -> Section:
    per_token = _is_per_token(node)
    keys = keys_of(TokenQuote if per_token else Quote)
    # A per-token quote is told why it takes no contract terms, not that they are unknown.
    section = open_section(node, key, dict.fromkeys((*keys, *filter(node.entries.get, CONTRACT_KEYS))), reading)
    read_keys(section, {name: known for name, known in keys.items() if name not in ("procurement", "ramp", *_AMOUNTS)})
    read_keys(section, {"procurement": keys_of(Quote)["procurement"]})
    _settle_currency(section)
    values = section.values
    in_its_currency = replace(reading, currency=values["currency"], usd_per_unit=values["usd_per_unit"])
    read_keys(replace(section, reading=in_its_currency), {name: keys[name] for name in _AMOUNTS if name in keys})
    complete(section, keys)
    settle_contract(section)
    if values.get("as_of") and values.get("valid_until") and values["valid_until"] < values["as_of"]:
        section.refuse("valid_until", "is before as_of, the day on which the quote was given")
    if per_token:
        _settle_model(section, workloads, models)
    elif values.keys() >= {"price", "per", "procurement"}:
        _settle_unit(section)
    return section


def _is_per_token(node: Node) -> bool:
    with suppress(ValueError, KeyError):
        return parse_procurement(str(node.entries["procurement"].value)) == "per-token"
    return "input_price" in node.entries


def _settle_currency(section: Section) -> None:
    reading, values = section.reading, section.values
    currency = values.setdefault("currency", _currency_of_sign(section) or reading.currency)
    if currency == reading.currency and not section.given("usd_per_unit"):
        values["usd_per_unit"] = reading.usd_per_unit
    else:
        settle_rate(section)


def _currency_of_sign(section: Section) -> str | None:
    """A price that cannot be read is reported when its own turn comes."""
    for name in filter(section.given, _PRICES):
        text = str(section.child(name).value)
        with suppress(ValueError):
            return sign_currency(parse_ends(text)[0], text, section.reading.currency)
    return None


def _settle_model(section: Section, workloads: Sequence[Section], models: Mapping[str, Model]) -> None:
    if (spelling := section.values.get("model")) is None:
        return
    open_to_services = (work.values.get("model") for work in workloads if work.values.get("own_weights") is False)
    served = {model.id: model for model in open_to_services if isinstance(model, Model)}
    stand_ins = {service_model_key(m): m for work in workloads for m in work.values.get("acceptable_models", ())}
    if model := match_model(spelling, served) or stand_ins.get(
        service_model_key(match_model(spelling, models) or spelling)
    ):
        section.values["model"] = model
    else:
        section.warn(
            "model",
            "the quote is not used: no workload serves this model with own_weights: false, "
            "or lists it under acceptable_models",
        )


def _settle_unit(section: Section) -> None:
    values = section.values
    per, procurement = values["per"], values["procurement"]
    accelerator = section.reading.catalogue.accelerators.get(values.get("accelerator", ""))
    if "chips" in values or not section.given("chips"):
        with section.reading.at(section.child("per"), section.path("per")):
            per_chip(values["price"], per, values.get("chips"), procurement, accelerator)
    values.setdefault("includes_host", includes_host(per, accelerator))
    if not values["includes_host"] and not section.given("includes_host"):
        section.note_default("includes_host", "false", "A chip that is bought by itself needs a server")
    refuse_ambiguous_price(section)
