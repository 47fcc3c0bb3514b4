"""The money and the contract terms in a row of a price sheet."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from silicon_playbook.inputs.contracts import CONTRACT_KEYS, NEEDS_TERM, contract_faults, misplaced
from silicon_playbook.inputs.dates import YEARS_OF_DATES
from silicon_playbook.inputs.forms import CHIPS, DISCOUNT, MONTHS, SHARE, TERM_MONTHS
from silicon_playbook.inputs.names import months_in
from silicon_playbook.inputs.prices.reading import LEAST_USD, MOST_USD
from silicon_playbook.inputs.quantities import CURRENCY_CODES, Quantity, currency_code, parse_quantity
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.tables import SheetRow
from silicon_playbook.inputs.terms import Procurement

CURRENCY_COLUMNS = ("currency", "usd_per_unit")

_HOURLY = re.compile(r" ?(/|per |an ) ?(h|hr|hour)$", re.I)
_WORDS_IN_HEADERS = re.compile(r"\b(in|per|net|list|hourly|hour|hr|h)\b|/", re.I)
_SHARED_SIGNS = {"$": ("CAD", "AUD", "NZD", "HKD", "SGD", "MXN", "TWD"), "¥": ("CNY",)}


def usd_amount(row: SheetRow, column: str, *, hourly: bool, small: bool, shown_in: str | None = None) -> Range:
    """The cell's price in US dollars.

    `small` is for a price that is usually below 1,000. `shown_in` is the currency of a workbook's number formats.
    """
    low, high = row.need(column, lambda _: row.ends(column, _without_hour if hourly else str))
    rate = _rate(row, _currency(row, column, low, shown_in))
    for end in (low, high):
        _refuse_ambiguous(row, column, end, small=small and rate > 0.01)
        if end.percent or end.value <= 0:
            raise row.error(f"expected a price above zero, not {row.text(column)!r}", column)
        if not LEAST_USD <= end.value * rate <= MOST_USD:
            raise row.error(f"{row.text(column)!r} cannot be a price", column)
    return Range(low=low.value * rate, high=high.value * rate)


def usd_beside_price(row: SheetRow, column: str, shown_in: str | None) -> float:
    """The cell's sum in US dollars. It is written in the currency of the row's price, unless it says US dollars."""
    of_price = _currency(row, "price", row.need("price", lambda _: row.ends("price", _without_hour))[0], shown_in)
    amount = row.need(column, row.quantity)
    currency = _currency(row, column, amount, None, otherwise=of_price)
    if currency not in (of_price, "USD"):
        raise row.error(f"is in {currency}, but the price is in {of_price}; convert it", column)
    _refuse_ambiguous(row, column, amount, small=False)
    usd = amount.value * _rate(row, currency)
    if amount.percent or not 0 <= usd <= MOST_USD:
        raise row.error(f"expected an amount of money such as 250k, not {row.text(column)!r}", column)
    return usd


def _without_hour(text: str) -> str:
    return _HOURLY.sub("", text)


def _refuse_ambiguous(row: SheetRow, column: str, end: Quantity, *, small: bool) -> None:
    """`1,234` and `1.234` pass only where the file's notation and the usual size of such a price agree."""
    if end.other_reading is not None and not end.power_of_ten and (end.value > end.other_reading) == small:
        raise row.ambiguous(column, end)
    if end.other_reading is not None and end.power_of_ten and end.value > end.other_reading:
        raise row.error(f"{row.text(column)!r} is ambiguous; write the amount in full", column)


def _currency(row: SheetRow, column: str, amount: Quantity, shown_in: str | None, otherwise: str = "USD") -> str:
    stated = [code for code in (row.parse("currency", _code), _in_header(row, column)) if code]
    shares_sign = any(sign in row.text(column) and set(stated) & set(codes) for sign, codes in _SHARED_SIGNS.items())
    if amount.currency and not shares_sign:
        stated.append(amount.currency)
    if len(set(stated)) > 1:
        raise row.error(f"is given both in {stated[0]} and in {stated[-1]}; keep one", column)
    if not stated and shown_in:
        raise row.error(f"the workbook shows amounts in {shown_in}; say which this is in a currency column", column)
    return stated[0] if stated else otherwise


def _code(text: str) -> str:
    return currency_code(text.rstrip("."))


def _in_header(row: SheetRow, column: str) -> str | None:
    unit = row.layout.header.units.get(column)
    unit = unit and _WORDS_IN_HEADERS.sub("", unit).strip()
    try:
        code = currency_code(unit) if unit else None
    except ValueError:
        code = unit
    if code and code not in CURRENCY_CODES:
        raise row.error(f"its header gives the unit {unit!r}; only a currency may stand there", column)
    return code


def _rate(row: SheetRow, currency: str) -> float:
    if currency == "USD":
        return 1
    quantity = row.quantity("usd_per_unit")
    if quantity is None:
        raise row.error(
            f"the price is in {currency}, and there is no rate; convert it to USD, "
            f"or give the US dollars to one {currency} in a usd_per_unit column",
            "currency",
        )
    _refuse_ambiguous(row, "usd_per_unit", quantity, small=True)
    if quantity.value <= 0:
        raise row.error(f"expected a rate above zero, not {row.text('usd_per_unit')!r}", "usd_per_unit")
    return quantity.value


def contract_terms(row: SheetRow, procurement: Procurement, shown_in: str | None) -> dict[str, Any]:
    """The row's contract terms, by the fields of `Price`. What the row leaves empty is None."""
    refuse_misplaced(row, procurement)
    if _is_filled(row, "ramp"):
        raise row.error("a price sheet takes no ramp; give this offer under `quotes` in the profile", "ramp")
    readers: dict[str, Callable[[], Any]] = {
        "term_months": lambda: row.parse("term_months", _months),
        "discount": lambda: _share(row, "discount", DISCOUNT.maximum),
        "prepayment": lambda: _share(row, "prepayment", SHARE.maximum),
        "credits": lambda: usd_beside_price(row, "credits", shown_in),
        "min_chips": lambda: chip_count(row, "min_chips"),
        "available_from": lambda: _first_day(row),
    }
    terms = {column: read() if _is_filled(row, column) else None for column, read in readers.items()}
    terms |= {"credits_usd": terms.pop("credits"), "max_chips": chip_count(row, "max_chips")}
    spelt_months = months_in(row.text("procurement"))
    if procurement == "reserved" and not terms["term_months"]:
        if not spelt_months:
            raise row.error(NEEDS_TERM, "term_months")
        terms["term_months"] = spelt_months
    if fault := next(contract_faults(procurement, spelt_months, terms), None):
        raise row.error(fault.message, fault.key)
    return terms


def refuse_misplaced(row: SheetRow, procurement: Procurement) -> None:
    for column in CONTRACT_KEYS:
        if _is_filled(row, column) and (reason := misplaced(column, procurement)):
            raise row.error(reason, column)


def chip_count(row: SheetRow, column: str) -> int | None:
    chips = row.count(column)
    if chips and chips > CHIPS.maximum:
        raise row.error(f"is above the limit of {CHIPS.maximum:,} chips", column)
    return chips


def _is_filled(row: SheetRow, column: str) -> bool:
    """A spreadsheet often has 0 in the rows to which a column does not apply."""
    if row.is_blank(column):
        return False
    try:
        return parse_quantity(row.text(column)).value != 0
    except ValueError:
        return True


def _months(text: str) -> int:
    months = parse_quantity(text, units=MONTHS)
    is_plain = not (months.percent or months.currency or months.other_reading)
    if not (is_plain and months.value.is_integer() and 1 <= months.value <= TERM_MONTHS.maximum):
        raise ValueError(f"expected whole months, from 1 to {TERM_MONTHS.maximum}, not {text!r}")
    return int(months.value)


def _share(row: SheetRow, column: str, most: float) -> float:
    share = row.need(column, row.quantity)
    header = row.layout.header
    if "%" in str(header.names[header.positions[column]]) and isinstance(row.cell(column), str) and not share.percent:
        raise row.error(f"{row.text(column)!r} may be a fraction or a percentage; write % in the cell too", column)
    if share.currency or not 0 <= share.value <= most:
        raise row.error(f"expected a share up to {most:.0%}, written as 8% or 0.08, not {row.text(column)!r}", column)
    return share.value


def _first_day(row: SheetRow) -> date:
    day = row.need("available_from", row.day)
    if day.year not in YEARS_OF_DATES:
        raise row.error(
            f"expected a date from {YEARS_OF_DATES[0]} to {YEARS_OF_DATES[-1]}, not {day}", "available_from"
        )
    return day
