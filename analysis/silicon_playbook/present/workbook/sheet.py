"""A worksheet that is written row by row, in which only a `Formula` is ever run."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple, TypeAlias

from xlsxwriter.utility import xl_rowcol_to_cell

from silicon_playbook import formats
from silicon_playbook.present.charts.colours import ACCENT, MUTED, PAPER

_NARROWEST, _WIDEST = 20, 90
"""Columns of text, in characters."""


class Formula(NamedTuple):
    text: str
    result: float | str
    """What a viewer that does not recalculate shows."""


Value: TypeAlias = str | float | date | Formula | None


class Styled(NamedTuple):
    value: Value
    style: str


def make_styles(book: Any, currency: str) -> dict[str, Any]:
    sign = f'"{formats.currency_sign(currency)}"'
    money = {"num_format": f'{sign}#,##0;-{sign}#,##0;"–"', "align": "right"}
    number, percent = {"num_format": "#,##0.00##"}, {"num_format": "0.0#%"}
    header = {"bold": True, "font_color": PAPER, "bg_color": ACCENT, "text_wrap": True}
    # Blue on yellow is how a financial model marks the cells that are meant to be changed.
    editable = {"font_color": "#0000ff", "bg_color": "#fff9db"}
    styles: dict[str, dict[str, Any]] = {
        "plain": {},
        "title": {"bold": True, "font_size": 15},
        "bold": {"bold": True},
        "note": {"font_color": MUTED},
        "indented": {"indent": 1},
        "header": header,
        "number header": {**header, "align": "right"},
        "month header": {**header, "align": "right", "num_format": "mmm yyyy"},
        "money": money,
        "total": {**money, "bold": True, "top": 1},
        "total label": {"bold": True, "top": 1},
        "number": number,
        "percent": percent,
        "index": {"num_format": "0.0000"},
        "month": {"num_format": "mmm yyyy", "align": "right"},
        "editable number": {**number, **editable},
        "editable percent": {**percent, **editable},
    }
    return {name: book.add_format(style) for name, style in styles.items()}


def cell(row: int, column: int) -> str:
    return str(xl_rowcol_to_cell(row, column))


def width_for(texts: Iterable[str]) -> int:
    return min(max([_NARROWEST, *map(len, texts)]) + 2, _WIDEST)


class Sheet:
    def __init__(self, book: Any, name: str, styles: Mapping[str, Any]) -> None:
        self.book = book
        self.name = name
        self.worksheet = book.add_worksheet(name)
        self.row = 0
        """The row that is written next, from 0."""
        self._styles = styles
        self.worksheet.hide_gridlines(2)
        self.worksheet.set_landscape()

    def widths(self, widths: Iterable[float]) -> None:
        for column, width in enumerate(widths):
            self.worksheet.set_column(column, column, width)

    def address(self, row: int, column: int, until: tuple[int, int] | None = None) -> str:
        """A cell or a range, as another sheet refers to it."""
        corners = [(row, column), until] if until else [(row, column)]
        return f"'{self.name}'!" + ":".join(xl_rowcol_to_cell(*corner, True, True) for corner in corners)

    def introduce(self, title: str, *notes: str) -> None:
        self.add(title, style="title")
        for note in notes:
            self.add(note, style="note")
        self.add()

    def header(self, titles: Sequence[str], numeric: Iterable[int] = ()) -> None:
        right = set(numeric)
        self.worksheet.set_row(self.row, 32)
        self.add(*(Styled(text, "number header" if i in right else "header") for i, text in enumerate(titles)))

    def add(self, *cells: Value | Styled, style: str = "plain") -> None:
        for column, content in enumerate(cells):
            value, name = content if isinstance(content, Styled) else (content, style)
            self._write(column, value, self._styles[name])
        self.row += 1

    def _write(self, column: int, value: Value, style: Any) -> None:
        if isinstance(value, Formula):
            self.worksheet.write_formula(self.row, column, f"={value.text}", style, value.result)
        elif value is None or value == "":
            self.worksheet.write_blank(self.row, column, None, style)
        elif isinstance(value, str):
            # XlsxWriter takes a string between these tags for rich text's XML, and would not escape it.
            text = f"{value} " if value.startswith("<r>") and value.endswith("</r>") else value
            self.worksheet.write_string(self.row, column, text, style)
        elif isinstance(value, date):
            self.worksheet.write_datetime(self.row, column, value, style)
        else:
            self.worksheet.write_number(self.row, column, value, style)
