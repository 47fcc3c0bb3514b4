"""The cells of an XLSX workbook's visible sheets."""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass

MAX_UNPACKED_BYTES = 200_000_000
MAX_CELLS = 10_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)([0-9]+)["'][^<>]*(?<!/)>""")
_NUMBER_FORMAT = re.compile(r"<numFmt\b[^<>]*>")
_FOREIGN_SIGN = re.compile(r"[€£¥₹₩]|(?<=\[\$)(?!USD)[A-Z]{3}")


@dataclass(frozen=True)
class Workbook:
    sheets: dict[str, list[list[object]]]
    currency_sign: str | None
    """That of any number format in use which shows a currency other than the dollar."""


def read_workbook(content: bytes) -> Workbook:
    """The visible sheets of an XLSX file. Raises `ValueError` with a message fit for the user."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive)
            has_styles = "xl/styles.xml" in archive.namelist()
            styles = archive.read("xl/styles.xml").decode("utf-8", "replace") if has_styles else ""
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError) as error:
        raise _damaged(error) from None
    return Workbook(_sheets(content), _currency_sign(styles))


def _damaged(error: BaseException) -> ValueError:
    return ValueError(f"is not a readable XLSX workbook ({str(error)[:100]}); save it again as XLSX or CSV")


def _check_size(archive: zipfile.ZipFile) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise ValueError("is an archive, but not an XLSX workbook; unpack it, or save it as XLSX or CSV")
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB")
    # The reader allots the whole rectangle around the filled cells, so one stray cell can exhaust memory.
    cells = 0
    for name in archive.namelist():
        last_row = last_column = 0
        for cell in _FILLED_CELL.finditer(archive.read(name) if name.endswith(".xml") else b""):
            last_row = max(last_row, int(cell[2][:12]))
            last_column = max(last_column, _column_number(cell[1][:12]))
        cells += last_row * last_column
    if cells > MAX_CELLS:
        raise ValueError(f"spans more than the limit of {MAX_CELLS:,} cells; delete any far from the table")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _sheets(content: bytes) -> dict[str, list[list[object]]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets: dict[str, list[list[object]]] = {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name)
                sheets[about.name] = [list(cells) for cells in sheet.to_python(skip_empty_area=False)]
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                    _fill_down(sheets[about.name][top : bottom + 1], left)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is no `Exception`.
        raise _damaged(error) from None
    return sheets


def _fill_down(rows: list[list[object]], column: int) -> None:
    """A cell merged over several rows holds for each of them."""
    for cells in rows:
        if column < len(cells):
            cells[column] = rows[0][column]


def _currency_sign(styles: str) -> str | None:
    in_use = styles.partition("<cellXfs")[2].partition("</cellXfs")[0]
    for number_format in _NUMBER_FORMAT.findall(styles):
        sign, name = _FOREIGN_SIGN.search(number_format), re.search(r'numFmtId="\d+"', number_format)
        if sign and name and name[0] in in_use:
            return sign[0]
    return None
