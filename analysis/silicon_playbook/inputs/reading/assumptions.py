"""Reads the profile's own values for the catalogue's assumptions and for the report's inputs."""

from dataclasses import replace

from silicon_playbook.inputs.catalogue import Assumption
from silicon_playbook.inputs.forms import DURATION_MONTHS, MOST_MONEY, Number
from silicon_playbook.inputs.names import unknown
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.context import ProfileContext
from silicon_playbook.inputs.reading.keys import Key
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.values import plain_text, read_value

FREE_KEYS = {
    "price:": Number(1e-9, MOST_MONEY, style="money"),
    "speed:": Number(1e-9, 1e13, style="ratio"),
    "porting:": DURATION_MONTHS,
}
_UNLIKELY_FACTOR = 20


def read_assumptions(node: Node, reading: ProfileContext) -> dict[str, Range]:
    if isinstance(node.value, str | list):
        reading.refuse(node, "assumptions", f"expected a mapping such as {{id: value}}, not {node.shape}")
    in_dollars = replace(reading, currency="USD", usd_per_unit=1.0)
    values = {}
    for name, child in node.entries.items():
        key = f"assumptions.{name}"
        with reading.at(child, key):
            known = Key(name, Range, number=_form(plain_text(name), reading))
            if child.value is not None:
                values[plain_text(name)] = read_value(child, key, known, in_dollars)
    return values


def form_of(assumption: Assumption) -> Number:
    value = assumption.value
    form = Number(
        -MOST_MONEY if value.minimum is None else value.minimum,
        MOST_MONEY if value.maximum is None else value.maximum,
    )
    if form.maximum <= 2:
        return replace(form, style="rate" if form.maximum <= 1 else "ratio")
    usual = (value.low / _UNLIKELY_FACTOR, value.high * _UNLIKELY_FACTOR) if value.low > 0 else None
    return replace(form, usual=usual, style="money" if assumption.unit.startswith("USD") else "ratio")


def _form(name: str, reading: ProfileContext) -> Number:
    if name in reading.catalogue.assumptions:
        return form_of(reading.catalogue.assumptions[name])
    for prefix, form in FREE_KEYS.items():
        if name.startswith(prefix):
            return form
    raise ValueError(unknown("assumption", name, reading.catalogue.assumptions))
