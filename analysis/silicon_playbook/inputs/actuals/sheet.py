"""A sheet of months, as a team keeps it: what was spent and served, under the column names that people use."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from statistics import fmean
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.inputs.accelerator import find_accelerator
from silicon_playbook.inputs.actuals.entries import (
    LOADS,
    MAX_FIGURE,
    UNPLANNED,
    ActualEntry,
    Actuals,
    Baseline,
    Measure,
    Period,
    periods_of,
    read_days,
)
from silicon_playbook.inputs.names import choose, find, normalise
from silicon_playbook.inputs.quantities import CURRENCY_CODES, currency_code, parse_quantity, sign_currency
from silicon_playbook.inputs.tables import Columns, SheetRow, TableFile, parse_rows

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

_CODE_LAST = re.compile(rf"(?<![a-z])({'|'.join(sorted(CURRENCY_CODES))})\W*$", re.I)
_THOUSANDS = re.compile(r"'?000'?s?|thousands", re.I)
_NO_SIZE = re.compile(
    r"\b(in|per month|a month|monthly|net|actual|total|average|avg|h|hours|rps|req/s|count)\b|/ ?mo(nth)?|[-–—,#]", re.I
)

_TOTAL = re.compile(r"(.* )?(grand |sub-?)?(totals?|sum|ytd|year to date)\b.*|average|q[1-4]\b.*", re.I)
_ALL = ("total", "subtotal", "grandtotal", "sum", "all")
_ROUNDING = 0.005
"""Of a total: what its lines may leave over."""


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


class ColumnUnit(NamedTuple):
    size: float
    currency: str | None


def unit_of(row: SheetRow, column: str, own_currency: str = "USD") -> ColumnUnit:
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
    return ColumnUnit(one.value, sign_currency(one, written, own_currency))


class _Figure(NamedTuple):
    day: date
    measure: Measure
    value: float
    currency: str | None
    line: str | None
    accelerator: str | None
    workload: str | None
    is_subtotal: bool


def read_sheet(file: TableFile, baseline: Baseline, today: date) -> Actuals:
    """The monthly figures of a sheet, with notes on what was left out."""
    table = file.read(COLUMNS)
    if table.columns.isdisjoint((*MEASURES, *LINES)):
        others = f"; its other columns are {formats.listing(map(repr, table.ignored[:12]))}" if table.ignored else ""
        raise file.error(f"has no column of figures; name one {formats.listing(MEASURES, 'or')}{others}")
    sheet = _Sheet(baseline, file.currency_sign)
    if table.ignored:
        sheet.notes.append(f"not read: {formats.listing(f'the column {name!r}' for name in table.ignored[:20])}")
    rows = [row for row in table.rows if not _TOTAL.fullmatch(row.text("month"))]
    days = dict(zip(map(id, rows), read_days(rows), strict=True))
    figures = [figure for found in parse_rows(rows, lambda row: sheet.figures(row, days[id(row)])) for figure in found]
    confidential = any(parse_rows(rows, lambda row: row.flag("confidential")))
    entries = (entry.model_copy(update={"confidential": confidential}) for entry in sheet.entries(figures, today))
    return Actuals(tuple(entries), tuple(dict.fromkeys(sheet.notes)))


class _Sheet:
    def __init__(self, baseline: Baseline, currency_sign: str | None) -> None:
        self._baseline, self._currency_sign = baseline, currency_sign
        self.notes: list[str] = []

    def figures(self, row: SheetRow, day: date) -> list[_Figure]:
        named = {column: row.label(column) for column in ("line", "accelerator", "workload")}
        is_subtotal = any(normalise(text) in _ALL and text not in self._baseline.workloads for text in named.values())
        line = row.parse("line", _line)
        if line in NOT_SPEND:
            self.notes.append(f"left out: the rows for {line}, since spend is counted before tax and resale")
            return []
        workload = row.parse("workload", self._workload)
        accelerator = row.parse("accelerator", self._accelerator)
        is_other_chip = accelerator is not None and accelerator not in self._baseline.accelerators
        if is_other_chip:
            name, accelerator = self._baseline.catalogue[accelerator or ""].name, None
            self.notes.append(f"the approved plan has no {name}, so its spend counts and its chip-hours do not")
        like = _Figure(day, "spend", 0.0, None, line, accelerator, workload, is_subtotal)
        found = list(self._spend(row, like))
        for measure in MEASURES[1:]:
            if (value := self._count(row, measure)) is None or (measure == "chip_hours" and is_other_chip):
                continue
            if measure in LOADS and not (workload in self._baseline.loaded if workload else self._baseline.loaded):
                whose = formats.quoted(workload) if workload else "the approved plan"
                self.notes.append(f"left out: {measure} for {whose}, which has no forecast load of requests")
            else:
                found.append(like._replace(measure=measure, value=value))
        return found

    def _spend(self, row: SheetRow, like: _Figure) -> Iterator[_Figure]:
        """Beside columns for some lines, a column of spend is their total."""
        parts = {line: amount for line in LINES if (amount := self._amount(row, line))}
        for line, (value, currency) in parts.items():
            yield like._replace(value=value, currency=currency, line=line)
        if total := self._amount(row, "spend"):
            rate = self._baseline.rate
            rest = total[0] - sum(value * (rate(code) / rate(total[1])) for value, code in parts.values())
            if not parts or abs(rest) > _ROUNDING * abs(total[0]):
                yield like._replace(value=rest, currency=total[1])

    def _amount(self, row: SheetRow, column: str) -> tuple[float, str] | None:
        """With its currency."""
        if (value := _number(row, column)) is None:
            return None
        own, text = self._baseline.currency, row.text(column)
        try:
            in_cell = sign_currency(
                parse_quantity(text.strip("()"), decimal_comma=row.layout.decimal_mark == ","), text, own
            )
            stated = row.parse("currency", currency_code) or unit_of(row, column, own).currency
            currency = in_cell or stated or (currency_code(self._currency_sign) if self._currency_sign else own)
            self._baseline.rate(currency)
        except ValueError as error:
            raise row.error(str(error), column) from None
        return value, currency

    def _count(self, row: SheetRow, column: str) -> float | None:
        if (value := _number(row, column)) is not None and value < 0:
            raise row.error(f"cannot be below zero, as {row.text(column)!r} is", column)
        return value

    def _workload(self, text: str) -> str | None:
        names = self._baseline.workloads
        return None if normalise(text) in _ALL and not find(text, names) else choose("workload", text, names)

    def _accelerator(self, text: str) -> str | None:
        """A family's name, such as A100, is the plan's own member of it."""
        if normalise(text) in _ALL:
            return None
        match = find_accelerator(text, self._baseline.catalogue)
        own = [name for name in self._baseline.accelerators if name.split("-")[0] == normalise(text)]
        return own[0] if len(own) == 1 else match.id

    def entries(self, figures: Sequence[_Figure], today: date) -> list[ActualEntry]:
        periods = periods_of({figure.day for figure in figures}, self._baseline.start)
        by_month: dict[Period, list[_Figure]] = defaultdict(list)
        for figure in figures:
            by_month[periods[figure.day]].append(figure)
        blank = _still_to_come(by_month, today)
        outside = [period for period in by_month if not period.within(self._baseline) and period not in blank]
        for periods_left_out, why in (
            (blank, "still to come, and all zero"),
            (outside, "outside the approved horizon"),
        ):
            if periods_left_out:
                self.notes.append(f"left out: {formats.month_spans(p.first for p in periods_left_out)}, {why}")
        entries: list[ActualEntry] = []
        for period in sorted(by_month.keys() - {*blank, *outside}):
            inside = period.within(self._baseline) or period
            # Where the sheet runs on past the horizon, the month at its edge is only in part the plan's.
            runs_on = any(
                p.end == period.first if inside.first > period.first else p.first == period.end for p in outside
            )
            share = inside.days / period.days if runs_on else 1.0
            if share < 1:
                self.notes.append(f"{formats.month(period.first)} counts for its {inside.days} days within the horizon")
            entries += _added_up(by_month[period], inside, share)
        return entries


def _still_to_come(by_month: Mapping[Period, Sequence[_Figure]], today: date) -> list[Period]:
    """The months at the end for which a template's formulas give zero."""
    filled = [period for period, own in by_month.items() if any(figure.value for figure in own)]
    zeros = [period for period in by_month if filled and period > max(filled) and period.first > today]
    # A sheet that is itself ahead of the clock is a trial, in which a month or two of zeros are meant.
    return zeros if zeros and (max(filled).first <= today or len(zeros) > 2) else []


def _line(text: str) -> str | None:
    names = (*LINES, *NOT_SPEND)
    if normalise(text) in _ALL:
        return None
    try:
        return choose("line", text, names, SPELLINGS_OF_LINES)
    except ValueError:
        raise ValueError(
            f"unknown line {text[:80]!r}; write {formats.listing(LINES, 'or')} ({UNPLANNED} is for what no forecast "
            "has), or remove the column to compare each month's total"
        ) from None


def _number(row: SheetRow, column: str) -> float | None:
    """Accountants put a negative amount in brackets."""
    text = row.text(column)
    if is_negative := text.startswith("(") and text.endswith(")"):
        row = replace(row, cells=[text[1:-1]] * len(row.cells))
    if (quantity := row.quantity(column)) is None:
        return None
    value = (row.number(column) or 0.0) * (1.0 if quantity.power_of_ten else unit_of(row, column).size)
    if quantity.percent or abs(value) > MAX_FIGURE or (quantity.currency and column in MEASURES[1:]):
        raise row.error(f"expected {'a count' if column in MEASURES[1:] else 'an amount'}, not {text!r}", column)
    return -value if is_negative else value


def _added_up(figures: Sequence[_Figure], period: Period, share: float) -> Iterator[ActualEntry]:
    """A subtotal counts only where its parts are not given."""
    with_parts = {figure.measure for figure in figures if not figure.is_subtotal}
    same: dict[tuple[Measure, str | None, str | None, str | None, str | None], list[_Figure]] = defaultdict(list)
    for f in figures:
        if not (f.is_subtotal and f.measure in with_parts):
            line, accelerator = (None, None) if f.measure in LOADS else (f.line, f.accelerator)
            same[f.measure, f.currency, line, accelerator, f.workload].append(f)
    for (measure, currency, line, accelerator, workload), own in same.items():
        if measure in LOADS:
            days = _load_by_day(own)
            value = fmean(days) if measure == "requests_per_second" else sum(days) * share
        else:
            value = sum(figure.value for figure in own) * share
        yield ActualEntry(
            first=period.first,
            end=period.end,
            measure=measure,
            value=value,
            source="sheet",
            currency=currency,
            line=line,
            accelerator=accelerator,
            workload=workload,
        )


def _load_by_day(figures: Sequence[_Figure]) -> list[float]:
    """A load that is repeated beside each line of cost counts once."""
    days: dict[date, dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    for figure in figures:
        days[figure.day][figure.line] += figure.value
    return [sum(set(lines.values())) for lines in days.values()]
