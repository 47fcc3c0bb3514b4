"""Reads each key of a mapping by its type and its form."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import date
from typing import Any, Literal, get_args, get_origin

from silicon_playbook.inputs.dates import YEARS_OF_DATES, parse_date
from silicon_playbook.inputs.names import choose, months_in, nearest, parse_procurement, unknown
from silicon_playbook.inputs.prices.price import Per, parse_per
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.context import ProfileContext, Section
from silicon_playbook.inputs.reading.keys import Key
from silicon_playbook.inputs.reading.listings import find_listed
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.numbers import read_number
from silicon_playbook.inputs.terms import Procurement

MAX_TEXT_LENGTH = 1000

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SERIES = (float, date)
"""A list of these keeps its repeats. A list of names is a set."""


def read_section(
    node: Node, key: str, keys: Mapping[str, Key], reading: ProfileContext, leave: Collection[str] = ()
) -> Section:
    """Reads every key but those in `leave`, which the caller reads itself."""
    section = open_section(node, key, keys, reading)
    read_keys(section, {name: known for name, known in keys.items() if name not in leave})
    return section


def open_section(node: Node, key: str, names: Collection[str], reading: ProfileContext) -> Section:
    section = Section(key, node, reading)
    if isinstance(node.value, str | list):
        example = next(iter(names))
        reading.refuse(node, key or None, f"expected a mapping of keys such as {example}, not {node.shape}")
    for name in node.entries:
        if name in names:
            continue
        if name[0].isdigit() and not section.given(name):
            section.refuse(name, "a comma inside {...} ends the value; put a number with commas in quotes")
        else:
            section.refuse(name, unknown("key", name, names))
            section.misspelt.add(nearest(name, names) or "")
    return section


def read_keys(section: Section, keys: Mapping[str, Key]) -> None:
    for name, known in keys.items():
        if section.given(name):
            value = read_value(section.child(name), section.path(name), known, section.reading)
            if value is not None:
                section.values[name] = value


def read_value(node: Node, key: str, known: Key, reading: ProfileContext) -> Any:
    """`None`, with a problem noted, where it cannot be read."""
    with reading.at(node, key):
        if get_origin(known.type) is tuple:
            return _list(node, key, replace(known, type=get_args(known.type)[0]), reading)
        if get_origin(known.type) is dict:
            return _mapping(node, key, known, reading)
        if not isinstance(node.value, str):
            raise ValueError(f"expected {expected(known)}, not {node.shape}")
        return _scalar(node, key, known, reading)
    return None


def expected(known: Key) -> str:
    if get_origin(known.type) is Literal:
        return f"one of: {', '.join(get_args(known.type))}"
    kinds = {
        Range: "a number, or a range written as `a to b`",
        float: "a number",
        int: "a whole number",
        bool: "true or false",
        date: "a date such as 2027-03-31",
    }
    return kinds.get(known.type, "text")


def _list(node: Node, key: str, item: Key, reading: ProfileContext) -> tuple[Any, ...] | None:
    if isinstance(node.value, str):
        items = [replace(node, value=part.strip()) for part in node.value.split(",")]
    elif isinstance(node.value, list) and node.value:
        items = node.value
    elif node.value == []:
        if item.default == () and item.type not in _SERIES:
            return ()
        raise ValueError("the list is empty; name at least one, or leave the key out")
    else:
        raise ValueError(f"expected a list, not {node.shape}")
    values = [read_value(child, key, item, reading) for child in items]
    if None in values:
        return None
    if item.type == Procurement and any(map(_hides_a_term, items, values)):
        raise ValueError("only reserved-1y and reserved-3y name a term here; for any other, write reserved")
    return tuple(values if item.type in _SERIES else dict.fromkeys(values))


def _hides_a_term(node: Node, procurement: Procurement) -> bool:
    return procurement == "reserved" and months_in(str(node.value)) is not None


def _mapping(node: Node, key: str, known: Key, reading: ProfileContext) -> dict[str, Any]:
    if not isinstance(node.value, dict):
        raise ValueError(f"expected a mapping such as {{name: value}}, not {node.shape}")
    name_type, value_type = get_args(known.type)
    values = {}
    for written, child in node.value.items():
        path = f"{key}.{written}"
        name = read_value(replace(child, value=written), path, Key(written, name_type, named=known.named), reading)
        if name in values:
            reading.refuse(child, path, f"the key {name} is duplicated in another spelling; keep one")
        if name is not None and child.value is not None:
            values[name] = read_value(child, path, replace(known, type=value_type, named=None), reading)
    return values


def _scalar(node: Node, key: str, known: Key, reading: ProfileContext) -> Any:
    if known.number:
        return read_number(node, key, known.type, known.number, reading)
    text = plain_text(str(node.value))
    if known.type in _PARSERS:
        return _PARSERS[known.type](text)
    if get_origin(known.type) is Literal:
        return choose("value", text, get_args(known.type), known.spellings.of if known.spellings else None)
    if not text and known.default != "":
        raise ValueError("is empty")
    return find_listed(known.named.listing, text, node, key, reading) if known.named else text


def plain_text(written: str) -> str:
    """One line of printable text. JSON writes some characters as two halves, which are joined here."""
    text = written.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    text = re.sub(r" *[\t\n\r\x85\u2028\u2029]\s*", " ", text).strip()
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff":
            raise ValueError(f"holds the control character {character!r}; remove it")
    return unicodedata.normalize("NFC", text)


def _date(text: str) -> date:
    day = parse_date(text)
    if day.year not in YEARS_OF_DATES:
        raise ValueError(f"expected a date from {YEARS_OF_DATES[0]} to {YEARS_OF_DATES[-1]}, not {text!r}")
    return day


def parse_flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"expected true or false, not {text[:80]!r}")
    return _FLAGS[text.lower()]


_PARSERS: dict[object, Callable[[str], object]] = {
    bool: parse_flag,
    date: _date,
    Procurement: parse_procurement,
    Per: parse_per,
}
