"""A key's number: its bounds, its currency, and what would be ambiguous for it."""

import re
from dataclasses import replace

from silicon_playbook.formats import compact
from silicon_playbook.inputs.forms import Number
from silicon_playbook.inputs.quantities import Quantity, parse_ends
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.context import ProfileContext
from silicon_playbook.inputs.reading.nodes import Node

_OWN_DOLLAR_SIGN = ("ARS", "AUD", "CAD", "CLP", "COP", "HKD", "MXN", "NZD", "SGD", "TWD")


def read_number(node: Node, key: str, kind: type, form: Number, reading: ProfileContext) -> int | float | Range:
    """`kind` is `int`, `float` or `Range`. Raises `ValueError`."""
    text = str(node.value).strip()
    ends = parse_ends(text.lstrip("pP") if form.style == "percentile" else text, units=form.units)
    if kind is not Range and ends[0].value != ends[1].value:
        raise ValueError(f"expected one number, not the range {text!r}")
    rate = _exchange_rate(ends[0], text, node.file, form, reading)
    low, high = (_unambiguous(_in_style(end, form), text, kind, form, reading) * rate for end in ends)
    if low < form.minimum or high > form.maximum:
        raise ValueError(f"expected {valid_span(form)}, not {text!r}")
    if kind is int and not low.is_integer():
        raise ValueError(f"expected a whole number, not {text!r}")
    if rate != 1:
        reading.warn(node, key, f"{text!r} was converted to {reading.currency} at the profile's rate")
    if form.usual and not (_is_usual(low, form, reading) and _is_usual(high, form, reading)):
        usual = " to ".join(shown(end, form) for end in form.usual)
        reading.warn(node, key, f"{text!r} is unlikely; most lie from {usual}")
    return Range(low=low, high=high, minimum=form.minimum, maximum=form.maximum) if kind is Range else kind(low)


def valid_span(form: Number) -> str:
    if form.style == "money":
        least = "above zero" if form.minimum > 0 else "of zero or more"
        return f"an amount {least}, up to {shown(form.maximum)}"
    return f"at least {shown(form.minimum, form)} and at most {shown(form.maximum, form)}"


def shown(value: float, form: Number | None = None) -> str:
    if form and form.style in ("rate", "percentile"):
        return f"{value * 100:g}%"
    sign = "$" if form and form.style == "money" else ""
    if value >= 1e6:
        return sign + (compact(value) if value < 1e15 else f"{value:g}".replace("+", ""))
    return f"{sign}{value:,.{8 if abs(value) < 0.01 else 3}f}".rstrip("0").rstrip(".")


def sign_currency(end: Quantity, text: str, own_currency: str) -> str | None:
    """The currency that an amount names. Raises `ValueError` where `$` could be either of two."""
    if end.currency == "USD" and own_currency in _OWN_DOLLAR_SIGN and not re.search("US", text, re.I):
        raise ValueError(f"$ is ambiguous in a {own_currency} profile; write US$, or leave the sign out")
    return end.currency


def _exchange_rate(end: Quantity, text: str, file: str, form: Number, reading: ProfileContext) -> float:
    if form.style != "money":
        if end.currency:
            raise ValueError(f"expected a number, not the amount of money {text!r}")
        return 1
    currency = sign_currency(end, text, reading.currency) or reading.currency_of_file.get(file)
    if currency in (None, reading.currency):
        return 1
    if currency == "USD":
        return 1 / reading.usd_per_unit
    raise ValueError(
        f"{text!r} is in {currency}, but the currency here is {reading.currency} and there is no rate for "
        f"{currency}; convert it, or set currency and usd_per_unit"
    )


def _in_style(end: Quantity, form: Number) -> Quantity:
    if end.percent and form.style in ("plain", "money"):
        raise ValueError(f"expected a number, not the percentage {end.value * 100:g}%")
    if end.percent or form.style not in ("rate", "percentile"):
        return end
    if form.style == "percentile" and end.value > 1:
        return replace(end, value=round(end.value / 100, 12))
    whole_is_usual = form.maximum == 1 and form.usual is None
    if abs(end.value) > 1 or (abs(end.value) == 1 and not whole_is_usual):
        number = end.value
        raise ValueError(
            f"{number:g} is ambiguous: it could mean {number:g}% or {number * 100:g}%; "
            f"write {number:g}%, or the fraction {number / 100:g}"
        )
    return end


def _unambiguous(end: Quantity, text: str, kind: type, form: Number, reading: ProfileContext) -> float:
    """`18,000` is thousands and `1.125` a decimal. `270.000`, or an unusual value, may be the other."""
    other = end.other_reading
    if other is None:
        return end.value
    looks_like_thousands = other > end.value and (kind is int or bool(form.usual and end.value.is_integer()))
    doubtful = looks_like_thousands or not _is_usual(end.value, form, reading)
    if doubtful and form.minimum <= other <= form.maximum and _is_usual(other, form, reading):
        raise ValueError(two_readings(end, text))
    return end.value


def two_readings(end: Quantity, text: str) -> str:
    small, large = sorted((end.value, end.other_reading or 0))
    return f"{text!r} is ambiguous: the separator could mark thousands or decimals; write {large:.0f} or {small:.4f}"


def _is_usual(value: float, form: Number, reading: ProfileContext) -> bool:
    size = value * reading.usd_per_unit if form.style == "money" else value
    return form.usual is None or value == 0 or form.usual[0] <= size <= form.usual[1]
