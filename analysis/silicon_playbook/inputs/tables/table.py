"""Reads a table whole, or a row at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.dates import day_comes_first
from silicon_playbook.inputs.files import read_bytes, read_text
from silicon_playbook.inputs.streams import StreamedFile
from silicon_playbook.inputs.tables.header import (
    MAX_TITLE_ROWS,
    Columns,
    Header,
    best_header,
    text_candidates,
)
from silicon_playbook.inputs.tables.row import SheetLayout, SheetRow, cell_text, parse_rows
from silicon_playbook.inputs.tables.workbook import Workbook, read_workbook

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
