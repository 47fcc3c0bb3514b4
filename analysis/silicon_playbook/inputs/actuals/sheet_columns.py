"""The columns of a sheet of months, under the names that people give them."""

import re
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.inputs.actuals.entries import UNPLANNED, Measure
from silicon_playbook.inputs.quantities import CURRENCY_CODES, parse_quantity
from silicon_playbook.inputs.reading.numbers import sign_currency
from silicon_playbook.inputs.tables import Columns, SheetRow

MEASURES: tuple[Measure, ...] = ("spend", "chip_hours", "requests", "requests_per_second", "tokens")
NOT_SPEND = ("tax", "resale")
LINES = (*(line for line in formats.COST_LINES if line not in (*NOT_SPEND, "value_lost")), UNPLANNED)

_OTHER_NAMES = {
    "hardware": ("capex", "purchase", "purchases", "servers", "equipment"),
    "network": ("networking",),
    "power": ("electricity", "energy", "power and cooling"),
    "space": ("colocation", "colo", "facilities"),
    "rent": ("rental", "cloud", "compute", "gpu rent", "gpu rental", "gpu cloud", "reserved", "on demand"),
    "storage": ("egress", "cloud storage", "storage and egress"),
    "per_token": ("api", "api fees", "token fees"),
    "staff": ("people", "salaries", "labour", "labor", "payroll", "operators", "personnel"),
    "software": ("support", "licences", "licenses", "maintenance"),
    "porting": ("port", "migration"),
    "tax": ("taxes", "vat", "sales tax"),
    UNPLANNED: ("misc", "miscellaneous", "others", "unplanned"),
}
SPELLINGS_OF_LINES = {
    line: (formats.COST_LINES.get(line, line), *_OTHER_NAMES.get(line, ())) for line in (*LINES, *NOT_SPEND)
}

_SPEND = ("spend", "cost", "costs", "amount", "spent", "spending", "actual", "actuals", "paid", "billed", "total")
_CHIPS = ("chip", "gpu", "tpu", "accelerator", "device")
_RATES = ("requests per second", "requests per sec", "requests/s", "req/s", "rps", "qps")


def _qualified(*names: str) -> tuple[str, ...]:
    return tuple(f"{word} {name}" for name in names for word in ("", "actual", "real", "total", "monthly"))


def _in_any_currency(*names: str) -> tuple[str, ...]:
    return tuple(f"{name} {code}" for name in names for code in ("", *sorted(CURRENCY_CODES)))


COLUMNS = Columns(
    ("month",),
    (*MEASURES, *LINES, "year", "line", "workload", "accelerator", "currency", "confidential"),
    {
        "month": ("date", "period", "billing month", "billing period", "year month", "month ending", "month start"),
        "spend": _in_any_currency(*_qualified(*_SPEND), "invoice amount", "billed cost", "cloud spend", "cloud cost"),
        "chip_hours": _qualified("hours", *(f"{chip} {unit}" for chip in _CHIPS for unit in ("hours", "hrs", "h"))),
        "requests": _qualified("requests", "request count", "requests served", "requests per month", "queries"),
        "requests_per_second": tuple(f"{word} {rate}" for word in ("", "average", "avg", "mean") for rate in _RATES),
        "tokens": _qualified("tokens", "tokens served", "token count"),
        "line": ("cost line", "category", "cost category", "cost type", "line item"),
        "accelerator": ("chip", "gpu", "gpu type", "gpu model"),
        **{line: _in_any_currency(*SPELLINGS_OF_LINES[line], f"{line} cost", line) for line in LINES},
    },
)

_CODE_LAST = re.compile(rf"(?<![a-z])({'|'.join(sorted(CURRENCY_CODES))})\W*$", re.I)
_THOUSANDS = re.compile(r"'?000'?s?|thousands", re.I)
_NO_SIZE = re.compile(
    r"\b(in|per month|a month|monthly|net|actual|total|average|avg|h|hours|rps|req/s|count)\b|/ ?mo(nth)?|[-–—,#]", re.I
)


class Unit(NamedTuple):
    size: float
    currency: str | None


def unit_of(row: SheetRow, column: str, own_currency: str = "USD") -> Unit:
    """What a column's title says, as in `Spend ($k)`, `cost_eur` or `Requests (millions)`.

    Raises `ValueError` where `$` could be either of two currencies.
    """
    header = row.layout.header
    written = header.units[column]
    if not written and (code := _CODE_LAST.search(str(header.names[header.positions[column]]))):
        written = code[1]
    words = re.sub(r"(?<=illion)s", "", _THOUSANDS.sub(" k ", _NO_SIZE.sub(" ", written)), flags=re.I)
    try:
        one = parse_quantity(f"1 {words}")
    except ValueError:
        one = None
    if one is None or one.percent:
        raise row.error(f"its title has the unit {written!r}; write a currency, thousands, millions or none", column)
    return Unit(one.value, sign_currency(one, written, own_currency))
