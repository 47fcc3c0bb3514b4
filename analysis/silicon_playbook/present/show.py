"""A cell's DataFrame or chart, as a part of the page. Every word in it is escaped."""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import altair as alt
import numpy as np
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import fleet_colours, part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report

Column: TypeAlias = str | tuple[str, Callable[[Any], str]]
"""A title, or a title and what writes each value."""

_MOST_ROWS_UNFOLDED = 24
_DIGITS = 4
_HEIGHT = 220
_ROUNDING = 1e-6


def rows(frame: pd.DataFrame) -> list[Any]:
    """Its rows as named tuples of plain Python values, with None for what is missing."""
    return list(frame.astype(object).where(frame.notna(), None).itertuples(index=False))


def for_each_workload(frame: pd.DataFrame, part: Callable[[pd.DataFrame], Html]) -> Html:
    """A section for each workload's rows."""
    return blocks.sections({str(name): part(own) for name, own in frame.groupby("workload", sort=False)})


def table(frame: pd.DataFrame, caption: str, /, **columns: Column) -> Html:
    """The named columns, the first of which names each row. A column with no values is left out.

    Rows that are `leading` are lit. One that `repeats` a fleet is shown only if its figures are new. A long table is
    folded, and an empty one shows nothing.
    """
    frame = frame.reset_index([name for name in frame.index.names if name in columns and name not in frame])
    if "repeats" in frame and (figures := list(columns)[1:]):
        frame = frame[~(frame["repeats"].to_numpy(bool) & frame.duplicated(figures).to_numpy())]
    shown = {name: column for name, column in columns.items() if frame[name].notna().any()}
    if not shown:
        return blocks.NOTHING
    titles = [column if isinstance(column, str) else column[0] for column in shown.values()]
    writers = [exact if isinstance(column, str) else column[1] for column in shown.values()]
    anchors = frame["anchor"].tolist() if "anchor" in frame else [None] * len(frame)
    lit = frame["leading"] if "leading" in frame and not frame["leading"].all() else [False] * len(frame)
    cells = (
        [None if value is None else write(value) for value, write in zip(row, writers, strict=True)]
        for row in rows(frame[list(shown)])
    )
    body = (Row(row, bool(light), anchor or None) for row, light, anchor in zip(cells, lit, anchors, strict=True))
    numeric = [at for at, name in enumerate(shown) if at and frame[name].dtype.kind in "iuf"]
    whole = blocks.table(caption, titles, body, numeric, css="pb-worked")
    return whole if len(frame) <= _MOST_ROWS_UNFOLDED else blocks.folded(f"{caption} ({len(frame)} rows)", whole)


def traced(fleets: pd.DataFrame) -> pd.DataFrame:
    """Marks the `leading` row of each `workload` as the one to which its figures on the Decision page lead."""
    anchors = fleets["workload"].map(lambda name: blocks.anchor("workings", name))
    return fleets.assign(anchor=anchors.where(fleets["leading"], ""))


def exact(value: object) -> str:
    """To four digits, so that a reader can multiply the figures out."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int | float):
        value = round(value, 7)
        return formats.whole(value) if float(value).is_integer() and value < 1e6 else formats.compact(value, _DIGITS)
    if isinstance(value, pd.Timestamp):
        return formats.day(value.date())
    return value if isinstance(value, str) else str(value)


def share(value: float) -> str:
    return formats.percent(value, 3)


def note(text: str, when: object = True) -> Html:
    return blocks.note(text) if when else blocks.NOTHING


def sources(fleets: pd.DataFrame) -> Html:
    """Links to the Evidence for each `accelerator` in a table."""
    chips = rows(fleets.drop_duplicates("accelerator"))
    links = blocks.join(*(blocks.accelerator_link(c.accelerator_name, c.accelerator) for c in chips), separator=", ")
    return links and blocks.note(blocks.join("Where the chips’ figures come from: ", links, "."))


def by_row(labels: pd.Series) -> alt.Y:
    """For a bar chart: a row for each label, in their order, with the label above its bar."""
    return encodings.rows(str(labels.name), list(labels))


def by_part(labels: pd.Series) -> alt.Color:
    return encodings.colour(str(labels.name), part_colours(labels))


def by_platform(frame: pd.DataFrame) -> alt.Color:
    """Each `platform` in the colour that it has throughout the book, under its `platform_name`."""
    return encodings.colour("platform_name", fleet_colours(frame))


def money_axis(report: Report, title: str) -> alt.Axis:
    return encodings.money_axis(title, report.result.currency, tickCount=5)


def chart(drawn: alt.Chart, title: str, note: str = "") -> Html:
    """One Altair chart of a DataFrame, under a title that states its finding. An empty one shows nothing."""
    with alt.data_transformers.disable_max_rows():
        spec = drawn.to_dict(validate=False)
        if not any(spec["datasets"].values()):
            return blocks.NOTHING
        y, colours = spec["encoding"].get("y", {}), spec["encoding"].get("color", {}).get("scale", {})
        legend = dict(zip(colours.get("domain", ()), colours.get("range", ()), strict=False))
        is_by_row = (y.get("axis") or {}).get("style") == "rows"
        height = encodings.rows_height(y["scale"]["domain"]) if is_by_row else _HEIGHT
        return Figure(title, drawn, f"{title}. The figures are in the table below.", legend, note, height).html()


def against_record(worked: pd.DataFrame, recorded: pd.DataFrame, /, **figures: str) -> Html:
    """Says whether the cells gave the record's figures, row by row. `figures` names each column in words.

    The decision rests on the record, so a page whose cells were changed says so, and the build warns.
    """
    if worked.empty:
        return blocks.NOTHING
    recorded = recorded.reindex(worked.index)
    moved = [words for name, words in figures.items() if not _same(worked[name], recorded[name])]
    if not moved:
        return blocks.note(f"These cells give the same {formats.listing(figures.values())} as the record.")
    said = f"The cells on this page do not give the record’s {formats.listing(moved)}."
    print(said, file=sys.stderr)
    return blocks.tag(
        "div",
        blocks.callout(
            "These workings differ from the record",
            blocks.paragraph(
                said,
                "The answer at the top, any figure that no cell works out, the other chapters and the decision are",
                "still the record’s. To change those, change the profile and build again.",
            ),
            tone="caution",
        ),
        css="pb-departs",
    )


def _same(worked: pd.Series, recorded: pd.Series) -> bool:
    if recorded.dtype.kind not in "iuf":
        return worked.astype(str).equals(recorded.astype(str))
    ours, theirs = (np.array(side.to_numpy(float, na_value=np.nan)) for side in (worked, recorded))
    return bool(np.allclose(ours, theirs, rtol=_ROUNDING, atol=_ROUNDING, equal_nan=True))
