"""What used accelerators are reported to be worth."""

from collections import defaultdict
from datetime import date
from functools import cache
from typing import Literal

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.tables import Columns, SheetRow, read_table
from silicon_playbook.resources import PARAMS_DIR

_COLUMNS = Columns(
    ("accelerator", "per", "chips", "measure", "usd"), ("share_of_new", "basis", "source", "as_of", "note")
)


class UsedValue(Frozen):
    """What one chip is worth on the open market. A seller in a hurry gets less."""

    usd: Range
    as_of: date
    source: str
    note: str


class UsedPriceReport(Frozen):
    """One row of the table, for one chip, from the source's lowest figure to its highest."""

    accelerator: str
    per: Literal["chip", "node"]
    measure: Literal["market value", "asking", "orderly liquidation", "forced liquidation"]
    usd: Range
    as_of: date | None
    source: str


@cache
def load_reports() -> tuple[UsedPriceReport, ...]:
    return tuple(map(_report, read_table(PARAMS_DIR / "catalogue" / "used-values.csv", _COLUMNS).rows))


def load_used_values() -> dict[str, UsedValue]:
    """By accelerator. An undated report is left out, since there is no telling how much has been lost since."""
    dated: dict[str, list[tuple[date, UsedPriceReport]]] = defaultdict(list)
    for report in load_reports():
        if report.as_of and report.measure in ("market value", "asking"):
            dated[report.accelerator].append((report.as_of, report))
    return {accelerator: _used_value(reports) for accelerator, reports in dated.items()}


def _used_value(dated: list[tuple[date, UsedPriceReport]]) -> UsedValue:
    """Whole servers where there are any: a bare chip's value is not that of the same thing."""
    days, reports = zip(*([pair for pair in dated if pair[1].per == "node"] or dated), strict=True)
    what = "with its share of the server" if reports[0].per == "node" else "without a server"
    return UsedValue(
        usd=Range(low=min(report.usd.low for report in reports), high=max(report.usd.high for report in reports)),
        as_of=max(days),
        source="; ".join(dict.fromkeys(report.source for report in reports)),
        note=f"From the lowest to the highest reported value or asking price of a used chip, {what}",
    )


def _report(row: SheetRow) -> UsedPriceReport:
    ends = [float(end) / row.need("chips", row.count) for end in row.text("usd").split(" to ")]
    named = {column: row.text(column) for column in ("accelerator", "per", "measure", "source")}
    return UsedPriceReport.model_validate(
        {**named, "usd": Range(low=ends[0], high=ends[-1]), "as_of": row.day("as_of")}
    )
