"""CSV, TSV and XLSX tables as people save them: the header below any titles, then rows that know their place."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.dates import day_comes_first, parse_date
from silicon_playbook.inputs.files import StreamedFile, read_bytes, read_text
from silicon_playbook.inputs.names import choose, nearest, normalise
from silicon_playbook.inputs.quantities import Quantity, parse_ends, parse_quantity
from silicon_playbook.inputs.xlsx import Workbook, read_workbook

MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"

_WITH_UNIT = re.compile(r"(.+?)[(\[]([^()\[\]]*)[)\]]\s*|(.+?)([$€£¥])\s*", re.S)
_MAX_NAME_LENGTH = 100

Value = TypeVar("Value")

MAX_PROBLEMS = 50

_BLANKS = frozenset({"", "-", "–", "—", "n/a", "na", "null", "none", "undated", "unknown"})
_FLAGS = {"yes": ("y", "true", "1", "x"), "no": ("n", "false", "0")}
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\ufeff]")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_SERIAL_DAY = re.compile(r"([3-7][0-9]{4})([.,][0-9]+)?")

MAX_TABLE_BYTES = 50_000_000

_COMMENT = re.compile(r"#(?![0-9]|[A-Z/0]+[!?]|N/A)|```")  # Not `#1`, nor a spreadsheet's `#REF!`.
TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|average):?", re.I)
_UNIT = re.compile(r"[-–—$€£¥%]?|[(\[].*[)\]]")
_SIGN = r"(?:[A-Z]{0,3}[$€£¥]? ?)"
_SHOWS_MARK = {
    mark: re.compile(
        rf"{_SIGN}(?:[0-9]+[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}})|(?:0|[0-9]{{4,}})[{mark}][0-9]+"
        rf"|[0-9]+(?:[{other} '][0-9]{{3}})+[{mark}][0-9]+) ?[%kM]? ?{_SIGN}"
    )
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Columns:
    """The columns that a reader wants. Case, spaces and punctuation do not count in a name."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    spellings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Other names for a column, which count where its own name is absent."""
    loose_end: str | None = None
    """A column that may spill into further cells where it comes last."""

    @cached_property
    def by_name(self) -> dict[str, str]:
        return {normalise(name): name for name in (*self.required, *self.optional)}

    @cached_property
    def by_spelling(self) -> dict[str, str]:
        return {normalise(other): name for name, others in self.spellings.items() for other in others}


@dataclass
class Header:
    line: int
    delimiter: str
    names: Sequence[object]
    positions: dict[str, int] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """What stands in brackets after a name, as in `Price (EUR)`."""
    ignored: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    @property
    def fault(self) -> str | None:
        """What keeps the header from being used, or None."""
        if self.missing:
            guesses = ((name, nearest(name, self.ignored)) for name in self.missing)
            names = ", ".join(f"{name!r} (is it {near!r}?)" if near else repr(name) for name, near in guesses)
            return f"the header has no column {names}"
        if self.repeated:
            return f"the header has the column {self.repeated[0]!r} twice; keep one"
        return None


def best_header(candidates: Iterable[tuple[int, str, Sequence[object]]], columns: Columns) -> Header | None:
    """The first row with every required column, or else the one with the most."""
    best = None
    for line, delimiter, cells in candidates:
        header = _with_positions(Header(line, delimiter, cells), columns)
        if not header.missing and header.positions:
            return header
        if header.positions and (best is None or len(header.missing) < len(best.missing)):
            best = header
    return best


def text_candidates(lines: Sequence[str]) -> Iterator[tuple[int, str, Sequence[object]]]:
    """Each of the first lines, split in each of the usual ways."""
    for number, line in enumerate(lines[:MAX_TITLE_ROWS], 1):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if delimiter in line or delimiter == ",":
                try:
                    yield (
                        number,
                        delimiter,
                        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)),
                    )
                except csv.Error:
                    continue


def _with_positions(header: Header, columns: Columns) -> Header:
    names = {at: name for at, cell in enumerate(header.names) if (name := str(cell).strip()[:_MAX_NAME_LENGTH])}
    for known in (columns.by_name, columns.by_spelling):
        taken = set(header.positions)
        for at, name in list(names.items()):
            column, unit = _column_and_unit(name, known)
            if column is None or column in taken:
                continue
            if column in header.positions:
                header.repeated.append(column)
            header.positions[column], header.units[column] = at, unit
            del names[at]
    header.ignored = list(names.values())
    header.missing = [name for name in columns.required if name not in header.positions]
    return header


def _column_and_unit(name: str, known: Mapping[str, str]) -> tuple[str | None, str]:
    if match := _WITH_UNIT.fullmatch(name):
        column = known.get(normalise(match[1] or match[3]))
        if column:
            return column, (match[2] or match[4] or "").strip()
    return known.get(normalise(name)), ""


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
    """One row, whose cells are read as text, numbers or dates.

    An empty cell or an absent column reads as `""` or `None`. A bad cell raises `InputError`.
    """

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


@dataclass(frozen=True)
class Table:
    rows: Sequence[SheetRow]
    columns: frozenset[str]
    """The wanted columns that the file has."""
    ignored: Sequence[str]
    """The names of its other columns."""


class TableFile(StreamedFile):
    """A file that may hold a table."""

    @cached_property
    def workbook(self) -> Workbook | None:
        if self.start.startswith(b"\xd0\xcf\x11\xe0"):
            raise self.error("is an old or encrypted workbook; save it as XLSX or CSV, with no password")
        if not self.start.startswith(b"PK\x03\x04"):
            return None
        try:
            return read_workbook(read_bytes(self.path, MAX_TABLE_BYTES))
        except ValueError as error:
            raise self.error(str(error)) from None

    @property
    def currency_sign(self) -> str | None:
        return self.workbook.currency_sign if self.workbook else None

    def headers(self, columns: Columns) -> dict[str, Header]:
        """The likeliest header of each sheet that has any of the columns. A text file's sheet is `""`."""
        if self.workbook is None:
            found = {"": best_header(text_candidates(self.opening.split("\n")), columns)}
        else:
            found = {
                name: best_header(((at, "", cells) for at, cells in enumerate(rows[:MAX_TITLE_ROWS], 1)), columns)
                for name, rows in self.workbook.sheets.items()
            }
        return {sheet: header for sheet, header in found.items() if header}

    def has(self, columns: Columns) -> bool:
        return any(not header.missing for header in self.headers(columns).values())

    def read(self, columns: Columns) -> Table:
        """The rows of every sheet that has the columns, without blank rows, comments and totals."""
        rows: list[SheetRow] = []
        layouts = self._layouts(columns)
        for sheet, layout in layouts.items():
            found = [row for row in self._rows(sheet, layout, self._whole_text()) if is_data(row, columns)]
            if found and _holds_units(found[0], columns):
                units = found.pop(0)
                for column, unit in layout.header.units.items():
                    layout.header.units[column] = f"{unit} {units.text(column).strip('()[]')}".strip()
            learn_conventions(layout, found)
            spills = layout.header.positions.get(columns.loose_end or "") == len(layout.header.names) - 1
            rows += found if spills else parse_rows(found, checked_width)
        headers = [layout.header for layout in layouts.values()]
        present = frozenset(column for header in headers for column in header.positions)
        return Table(rows, present, [name for header in headers for name in header.ignored])

    def stream(self, columns: Columns) -> Iterator[SheetRow]:
        """The rows of a program's export, of any size, in bounded memory."""
        for sheet, layout in self._layouts(columns).items():
            layout.decimal_mark = "."
            for row in self._rows(sheet, layout, self.lines()):
                if len(row.cells) >= len(layout.header.names):
                    yield row
                elif is_data(row, columns):
                    raise row.error("has fewer cells than the header; was the download cut short?")

    def _layouts(self, columns: Columns) -> dict[str, SheetLayout]:
        headers = self.headers(columns)
        if not headers:
            raise self.error(f"has no header with the columns {', '.join(columns.required or columns.optional)}")
        # A sheet that lacks only one column of several is a table with a fault, not somebody's notes.
        tolerated = max(min(len(header.missing) for header in headers.values()), len(columns.required) > 3)
        layouts = {
            sheet: SheetLayout(f"{self.path}, sheet {cell_text(sheet)!r}" if sheet else str(self.path), header)
            for sheet, header in headers.items()
            if len(header.missing) <= tolerated
        }
        for layout in layouts.values():
            if fault := layout.header.fault:
                raise InputError(Problem(fault, file=layout.file, line=layout.header.line))
        return layouts

    def _whole_text(self) -> Iterator[str]:
        if not self.is_packed:
            yield from io.StringIO(read_text(self.path, MAX_TABLE_BYTES))
            return
        size = 0
        for line in self.lines():
            if (size := size + len(line)) > MAX_TABLE_BYTES:
                raise self.error(f"unpacks to more than the limit of {MAX_TABLE_BYTES / 1e6:g} MB")
            yield line

    def _rows(self, sheet: str, layout: SheetLayout, lines: Iterable[str]) -> Iterator[SheetRow]:
        above = layout.header.line
        if self.workbook is not None:
            for line, cells in enumerate(self.workbook.sheets[sheet][above:], above + 1):
                yield SheetRow(layout, line, cells)
            return
        reader = csv.reader(
            islice(lines, above, None), delimiter=layout.header.delimiter, skipinitialspace=True, strict=True
        )
        line = above + 1
        try:
            for texts in reader:
                yield SheetRow(layout, line, texts)
                line = above + reader.line_num + 1
        except csv.Error as error:
            message = f"cannot be split into cells ({error}); check that each quotation mark is closed"
            raise InputError(Problem(message, file=layout.file, line=line)) from None


def read_table(path: Path, columns: Columns) -> Table:
    """The rows of a CSV, TSV or XLSX file that has these columns. Raises `InputError`."""
    return TableFile(path).read(columns)


def is_data(row: SheetRow, columns: Columns) -> bool:
    """Whether the row is more than a blank, a comment, a total or the header again."""
    first = next(filter(None, map(cell_text, row.cells)), "")
    if not first or _COMMENT.match(cell_text(row.cells[0])):
        return False
    if TOTAL.fullmatch(first) and not all(map(row.text, columns.required)):
        return False
    # Files that were joined end to end repeat their header.
    names = row.layout.header.names
    return len(row.cells) < len(names) or any(map(str.__ne__, map(cell_text, row.cells), map(cell_text, names)))


def _holds_units(row: SheetRow, columns: Columns) -> bool:
    """A row such as `(USD)` below the header: no digits, and empty in most of the required columns."""
    texts = list(map(cell_text, row.cells))
    empty = sum(not row.text(column) for column in columns.required)
    if 2 * empty <= len(columns.required) or re.search("[0-9]", " ".join(texts)):
        return False
    # Few required columns say little, so every cell must then look like a unit.
    return len(columns.required) > 3 or all(map(_UNIT.fullmatch, texts))


def checked_width(row: SheetRow) -> SheetRow:
    """The row, unless it has more filled cells than the header has names."""
    if any(map(cell_text, row.cells[len(row.layout.header.names) :])):
        mark = row.layout.header.delimiter
        raise row.error(
            f"has more cells than the header; put quotes around any text that holds {mark!r}, "
            "and write numbers without it, as 1234.5 and not 1,234.5"
        )
    return row


def learn_conventions(layout: SheetLayout, rows: Sequence[SheetRow]) -> None:
    """Notes in the layout the decimal mark, and the order of day and month, that these rows show."""
    cells = {row.cell(column) for row in rows for column in layout.header.positions}
    texts = [cell_text(cell) for cell in cells if isinstance(cell, str) and len(cell) < 40]
    ends = [end for text in texts for end in text.split(" to ")]
    marks = [mark for mark, pattern in _SHOWS_MARK.items() if any(map(pattern.fullmatch, ends))]
    layout.decimal_mark = marks[0] if len(marks) == 1 else None
    layout.day_first = day_comes_first(texts)
