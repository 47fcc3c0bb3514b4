"""One row of a table, whose cells are read as text, numbers or dates, and whose faults know their place."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import TypeVar

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.dates import parse_date
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.quantities import Quantity, parse_ends, parse_quantity
from silicon_playbook.inputs.tables.header import Header

Value = TypeVar("Value")

MAX_PROBLEMS = 50

_BLANKS = frozenset({"", "-", "–", "—", "n/a", "na", "null", "none", "undated", "unknown"})
_FLAGS = {"yes": ("y", "true", "1", "x"), "no": ("n", "false", "0")}
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\ufeff]")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_SERIAL_DAY = re.compile(r"([3-7][0-9]{4})([.,][0-9]+)?")


@dataclass
class SheetLayout:
    """What the rows of one sheet share."""

    file: str
    header: Header
    decimal_mark: str | None = None
    """`.` or `,`, where the sheet's numbers show which it uses."""
    day_first: bool | None = None


@dataclass(slots=True)
class SheetRow:
    """An empty cell or an absent column reads as `""` or `None`. A bad cell raises `InputError`."""

    layout: SheetLayout
    line: int
    cells: Sequence[object]

    def cell(self, column: str) -> object:
        at = self.layout.header.positions.get(column)
        return "" if at is None or at >= len(self.cells) else self.cells[at]

    def text(self, column: str) -> str:
        cell = self.cell(column)
        return "" if cell == "" else cell_text(cell)

    def label(self, column: str) -> str:
        """Free text, without the apostrophe that keeps a spreadsheet from running it."""
        text = self.text(column)
        if text in ("-", "–", "—"):
            return ""
        return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text

    def is_blank(self, column: str) -> bool:
        return column not in self.layout.header.positions or self.text(column).lower() in _BLANKS

    def problem(self, message: str, column: str | None = None) -> Problem:
        return Problem(message, file=self.layout.file, line=self.line, key=column)

    def error(self, message: str, column: str | None = None) -> InputError:
        return InputError(self.problem(message, column))

    def parse(self, column: str, parser: Callable[[str], Value]) -> Value | None:
        """The cell as `parser` reads it, with a place added to any `ValueError`."""
        if self.is_blank(column):
            return None
        try:
            return parser(self.text(column))
        except ValueError as error:
            raise self.error(str(error), column) from None

    def need(self, column: str, read: Callable[[str], Value | None]) -> Value:
        """A cell that must be filled, as in `row.need("price", row.number)`."""
        value = None if self.is_blank(column) else read(column)
        if value is None:
            raise self.error("has no value", column)
        return value

    def quantity(self, column: str) -> Quantity | None:
        found = self.parse(column, lambda text: parse_quantity(text, decimal_comma=self._has_comma(column)))
        return found and self._settled(found, column)

    def ends(self, column: str, tidy: Callable[[str], str] = str) -> tuple[Quantity, Quantity] | None:
        """Both ends of `a to b`, or one number twice. The caller judges any `other_reading`."""
        ends = self.parse(column, lambda text: parse_ends(tidy(text), decimal_comma=self._has_comma(column)))
        return ends and (self._settled(ends[0], column), self._settled(ends[1], column))

    def number(self, column: str) -> float | None:
        quantity = self.quantity(column)
        if quantity is None:
            return None
        unsure = self.layout.header.delimiter == ";" and self.layout.decimal_mark is None
        if unsure and quantity.other_reading is not None and "," in self.text(column):
            raise self.ambiguous(column, quantity)
        return quantity.value

    def count(self, column: str) -> int | None:
        """A whole number above zero."""
        value = self.number(column)
        if value is not None and (value < 1 or not value.is_integer()):
            raise self.error(f"expected a whole number above zero, not {self.text(column)!r}", column)
        return None if value is None else int(value)

    def flag(self, column: str) -> bool | None:
        return self.parse(column, lambda text: choose("answer", text, _FLAGS, _FLAGS) == "yes")

    def day(self, column: str) -> date | None:
        """A date. A year or a month alone is its first day."""
        return self.parse(column, self._day)

    def ambiguous(self, column: str, quantity: Quantity) -> InputError:
        low, high = sorted((quantity.value, quantity.other_reading or 0))
        return self.error(
            f"{self.text(column)!r} is ambiguous: it could be {low:g} or {high:.0f}; write {low:.4f} or {high:.0f}",
            column,
        )

    def _day(self, text: str) -> date:
        if re.fullmatch("(19|20)[0-9]{2}", text):
            return date(int(text), 1, 1)
        if serial := _SERIAL_DAY.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(days=int(serial[1]))
        return parse_date(text, day_first=self.layout.day_first)

    def _has_comma(self, column: str) -> bool:
        return self.layout.decimal_mark == "," and isinstance(self.cell(column), str)

    def _settled(self, quantity: Quantity, column: str) -> Quantity:
        """A workbook's own number has one reading."""
        return quantity if isinstance(self.cell(column), str) else replace(quantity, other_reading=None)


def cell_text(cell: object) -> str:
    """On one line, with nothing that a terminal would obey."""
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}"
    text = str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))
        text = text.encode("utf-8", "replace").decode("utf-8")
    return " ".join(text.split())


def parse_rows(rows: Iterable[SheetRow], read: Callable[[SheetRow], Value]) -> list[Value]:
    """`read` of every row, or one `InputError` with the problems of all."""
    values: list[Value] = []
    problems: list[Problem] = []
    for row in rows:
        try:
            values.append(read(row))
        except InputError as error:
            problems += error.problems
        if len(problems) >= MAX_PROBLEMS:
            problems.append(row.problem("the rest of the file was not checked"))
            break
    if problems:
        raise InputError(problems)
    return values
