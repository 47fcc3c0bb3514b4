"""The parts that memo.typ can set, with long lists cut short, and the font that it sets them in."""

import struct
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from silicon_playbook import formats
from silicon_playbook.present.charts.figure import Figure

Part: TypeAlias = dict[str, Any]

_MOST_ITEMS = 6
CUTS = 8
FULL_WIDTH = 760
HALF_WIDTH = 370
"""In a chart's pixels, so that its labels come out the size of small print."""
FONT_FOLDER = Path(__file__).with_name("fonts")
_MOST_NAMED = 12
_UNDRAWN_CATEGORIES = ("Cc", "Cf", "Zs", "Zl", "Zp")
_ALL_OF_UNICODE = 12
"""The format of a `cmap` subtable that lists ranges of 32-bit code points."""


def _cut(items: Sequence[Any], most: int) -> tuple[Sequence[Any], str]:
    left_out = len(items) - most
    return items[:most], f"The book lists {left_out} more." if left_out > 0 else ""


def spare(cut: int, part: Part | None) -> Part | None:
    """Left out from this one of the `CUTS`, which are made in turn while the memo is too long."""
    return part and {**part, "cut": cut}


def section(title: str, *parts: Part | None) -> Part | None:
    shown = [part for part in parts if part]
    return {"kind": "section", "title": title, "parts": shown} if shown else None


def columns(*parts: Part | None) -> Part | None:
    shown = [part for part in parts if part]
    return {"kind": "columns", "parts": shown} if shown else None


def note(text: str | None) -> Part | None:
    return {"kind": "note", "text": text} if text else None


def callout(title: str, text: str) -> Part:
    return {"kind": "callout", "title": title, "text": text}


def bullets(items: Iterable[str], most: int = _MOST_ITEMS) -> Part | None:
    shown, more = _cut(list(items), most)
    return {"kind": "bullets", "items": shown, "more": more} if shown else None


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    widths: Sequence[float],
    numeric: Collection[int] = (),
    most: int = _MOST_ITEMS,
) -> Part | None:
    """`widths` are the columns' shares of the page."""
    shown, more = _cut(list(rows), most)
    if not shown:
        return None
    return {
        "kind": "table",
        "header": header,
        "rows": shown,
        "widths": widths,
        "numeric": list(numeric),
        "more": more,
    }


def figure(chart: Figure, width: int = FULL_WIDTH) -> Part:
    return {
        "kind": "figure",
        "title": chart.title,
        "svg": chart.svg(width, chart_font()),
        "alt": chart.alt_text,
        "legend": list(chart.legend.items()),
        "note": chart.note,
    }


@cache
def chart_font() -> str:
    """The font's name, once the chart renderer can measure labels with it."""
    import vl_convert

    vl_convert.register_font_directory(str(FONT_FOLDER))
    return "Inter"


def missing_characters_warning(text: str) -> str | None:
    missing = [
        character
        for character in dict.fromkeys(text)
        if ord(character) not in _code_points() and unicodedata.category(character) not in _UNDRAWN_CATEGORIES
    ]
    if not missing:
        return None
    more = f" and {formats.whole(len(missing) - _MOST_NAMED)} more" if len(missing) > _MOST_NAMED else ""
    return (
        f"The memo has no font for {' '.join(missing[:_MOST_NAMED])}{more}, which may show as boxes in"
        " memo.pdf. The book is not affected."
    )


@cache
def _code_points() -> frozenset[int]:
    """From the OpenType character map."""
    font = (FONT_FOLDER / "Inter-Regular.otf").read_bytes()
    (tables,) = struct.unpack_from(">H", font, 4)
    cmap = {tag: at for tag, _, at, _ in struct.iter_unpack(">4sIII", font[12 : 12 + 16 * tables])}[b"cmap"]
    (encodings,) = struct.unpack_from(">H", font, cmap + 2)
    subtables = (cmap + at for _, _, at in struct.iter_unpack(">HHI", font[cmap + 4 : cmap + 4 + 8 * encodings]))
    start = next(at for at in subtables if struct.unpack_from(">H", font, at)[0] == _ALL_OF_UNICODE)
    (groups,) = struct.unpack_from(">I", font, start + 12)
    ranges = struct.iter_unpack(">III", font[start + 16 : start + 16 + 12 * groups])
    return frozenset(point for first, last, _ in ranges for point in range(first, last + 1))
