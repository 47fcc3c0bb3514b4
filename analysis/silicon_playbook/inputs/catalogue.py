"""All that is known apart from the proposal and the prices: platforms, assumptions, used values and outside figures."""

import csv
import tomllib
from collections import defaultdict
from datetime import date
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.accelerator import Accelerator, load_accelerators
from silicon_playbook.inputs.calibration import Calibration, load_calibration
from silicon_playbook.inputs.checklist_rules import ChecklistRules, load_checklist_rules
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.tables import Columns, SheetRow, read_table
from silicon_playbook.inputs.terms import Basis, Procurement
from silicon_playbook.resources import PARAMS_DIR

Support: TypeAlias = Literal["full", "nearly full", "partial", "bridge", "early", "inference only", "no"]

SERVICE_PLATFORM = "api"
"""The platform of a per-token service that does not say what it runs on."""

_USED_VALUE_COLUMNS = Columns(
    ("accelerator", "per", "chips", "measure", "usd"), ("share_of_new", "basis", "source", "as_of", "note")
)


class Platform(Frozen):
    """A software platform: what it runs, and what it takes a team to adopt it. These are undated rules of thumb."""

    id: str
    name: str
    operator_coverage: float | None = None
    """The share of PyTorch's operators that run natively, where it can be put as a number."""
    operators: str
    frameworks: dict[str, Support]
    supports: tuple[str, ...]
    """The workload `needs` that it meets without a pilot to prove it."""
    community: str
    usual_mfu: str = ""
    porting_months: Range
    porting_months_from: dict[str, Range] = {}
    """Shorter ports, for a team that already writes in the named framework."""


def load_platforms() -> dict[str, Platform]:
    platforms = tomllib.loads((PARAMS_DIR / "catalogue" / "platforms.toml").read_text(encoding="utf-8"))
    return {name: Platform.model_validate({"id": name, **facts}) for name, facts in platforms.items()}


class Assumption(Frozen):
    """One of the cost model's own figures, with its source."""

    id: str
    label: str
    value: Range
    unit: str
    basis: Basis
    source: str = ""
    as_of: str = ""
    note: str = ""


class OfferRule(Frozen):
    """What a class of offer can be counted on for. Fleet limits are in nodes, and `None` is no limit."""

    is_offer: bool = True
    serves: bool = True
    is_tariff: bool = False
    listed_nodes: int | None = None
    on_demand_nodes: int | None = None
    committed_nodes: int | None = None
    least_block_weeks: int = 1


class BookingTerms(Frozen):
    """The terms on which a seller books chips, or queues work, for one run."""

    provider: str
    procurement: Procurement
    name: str
    longest_days: float
    most_nodes: int
    booked_ahead_days: int | None = None
    """At most."""
    prepaid: bool
    basis: Basis
    source: str
    as_of: str
    note: str = ""


@cache
def load_booking_terms() -> tuple[BookingTerms, ...]:
    with (PARAMS_DIR / "catalogue" / "booking-terms.csv").open(encoding="utf-8", newline="") as file:
        rows = ({column: cell for column, cell in row.items() if cell} for row in csv.DictReader(file))
        return tuple(map(BookingTerms.model_validate, rows))


@cache
def load_assumptions() -> dict[str, Assumption]:
    with (PARAMS_DIR / "catalogue" / "assumptions.csv").open(encoding="utf-8", newline="") as file:
        return {row["id"]: _assumption(row) for row in csv.DictReader(file)}


def _assumption(row: dict[str, str]) -> Assumption:
    ends = {end: row.pop(end) or None for end in Range.model_fields}
    return Assumption.model_validate({**row, "value": ends})


def load_offer_rules() -> dict[str, OfferRule]:
    rules = tomllib.loads((PARAMS_DIR / "catalogue" / "offer-classes.toml").read_text(encoding="utf-8"))
    return {name: OfferRule.model_validate(rule) for name, rule in rules.items()}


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
def load_used_price_reports() -> tuple[UsedPriceReport, ...]:
    return tuple(
        map(_used_price_report, read_table(PARAMS_DIR / "catalogue" / "used-values.csv", _USED_VALUE_COLUMNS).rows)
    )


def load_used_values() -> dict[str, UsedValue]:
    """The value of one used chip in US dollars, by accelerator.

    An undated report is left out, since there is no telling how much value has been lost since.
    """
    dated: dict[str, list[tuple[date, UsedPriceReport]]] = defaultdict(list)
    for report in load_used_price_reports():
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


def _used_price_report(row: SheetRow) -> UsedPriceReport:
    ends = [float(end) / row.need("chips", row.count) for end in row.text("usd").split(" to ")]
    named = {column: row.text(column) for column in ("accelerator", "per", "measure", "source")}
    return UsedPriceReport.model_validate(
        {**named, "usd": Range(low=ends[0], high=ends[-1]), "as_of": row.day("as_of")}
    )


class InfrastructureCost(Frozen):
    item: str
    value: float
    unit: str
    source: str
    as_of: str
    note: str


class PastPrice(Frozen):
    accelerator: str
    provider: str
    instance: str
    term: str
    usd_per_chip_hour: float
    as_of: date
    source: str


class Misquote(Frozen):
    """A figure that circulates and is wrong."""

    accelerators: tuple[str, ...]
    quoted: str
    correction: str


class References(Frozen):
    """Outside figures that the report sets beside its own."""

    infrastructure: tuple[InfrastructureCost, ...]
    price_history: tuple[PastPrice, ...]
    misquoted: tuple[Misquote, ...]


@cache
def load_references() -> References:
    misquoted = _records("misquoted.csv", Misquote)
    return References.model_validate(
        {
            "infrastructure": _records("infrastructure-costs.csv", InfrastructureCost),
            "price_history": _records("price-history.csv", PastPrice),
            "misquoted": [{**record, "accelerators": record["accelerators"].split("|")} for record in misquoted],
        }
    )


def _records(name: str, kind: type[Frozen]) -> list[dict[str, str]]:
    fields = tuple(kind.model_fields)
    rows = read_table(PARAMS_DIR / "catalogue" / name, Columns(fields)).rows
    return [{field: row.text(field) for field in fields} for row in rows]


class Catalogue(Frozen):
    accelerators: dict[str, Accelerator]
    platforms: dict[str, Platform]
    assumptions: dict[str, Assumption]
    offer_rules: dict[str, OfferRule]
    calibration: Calibration
    checklists: ChecklistRules
    booking_terms: tuple[BookingTerms, ...] = ()
    used_values: dict[str, UsedValue] = {}


def load_catalogue(workspace: Path | None = None) -> Catalogue:
    """The bundled catalogue, with the workspace's own accelerators."""
    return Catalogue(
        accelerators=load_accelerators(workspace),
        platforms=load_platforms(),
        assumptions=load_assumptions(),
        offer_rules=load_offer_rules(),
        calibration=load_calibration(),
        booking_terms=load_booking_terms(),
        checklists=load_checklist_rules(),
        used_values=load_used_values(),
    )
