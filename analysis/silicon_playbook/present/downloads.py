"""The main tables as CSV, with figures unrounded."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeAlias, get_args

from silicon_playbook.csv_text import csv_text
from silicon_playbook.frozen import Frozen
from silicon_playbook.present import holdings, schedule
from silicon_playbook.present.report import Report
from silicon_playbook.present.shortlist import costed_plans, standing
from silicon_playbook.result.confidence import VariableRow
from silicon_playbook.result.costs import CostLine
from silicon_playbook.result.plans import Exclusion, Option
from silicon_playbook.result.proposal import Bid
from silicon_playbook.scenario.calendar import months_after

Rows: TypeAlias = Iterator[Sequence[object]]
"""The header, then the rows."""

_LINES: tuple[CostLine, ...] = get_args(CostLine)
_PLAN_FIELDS = (
    "tco",
    "npv",
    "expected_cost",
    "spend",
    "peak_cash",
    "saving",
    "payback_month",
    "probability_best",
    "probability_over_budget",
    "probability_missing_limit",
    "expected_regret",
)
_PLACEMENT_FIELDS = (
    "workload",
    "accelerator",
    "provider",
    "procurement",
    "site",
    "chips",
    "grade",
    "starts_on",
    "days",
    "mfu",
    "tokens_per_second",
    "chips_per_replica",
    "precision",
    "ttft_ms",
    "tpot_ms",
    "bandwidth_floor_ms",
    "utilization",
    "tco",
)
_ITEM_FIELDS = (
    "line",
    "what",
    "workload",
    "quantity",
    "unit",
    "first_month",
    "months",
    "price_month",
    "total",
)


def _pick(record: Frozen, fields: Sequence[str]) -> list[object]:
    return [getattr(record, field) for field in fields]


def _plans(report: Report) -> Rows:
    result = report.result
    yield ("plan", "label", "standing", "currency", *_PLAN_FIELDS, "tco_p10", "tco_p90", *_LINES)
    for plan in costed_plans(result):
        names = (plan.id, plan.label, standing(report, plan), result.currency)
        spread = (plan.tco_interval.low, plan.tco_interval.high)
        yield (*names, *_pick(plan, _PLAN_FIELDS), *spread, *(plan.costs.get(line, 0) for line in _LINES))


def _placements(report: Report) -> Rows:
    result = report.result
    yield ("plan", *_PLACEMENT_FIELDS, "currency", "shared_with")
    for plan in costed_plans(result):
        for placement in plan.placements:
            yield (plan.id, *_pick(placement, _PLACEMENT_FIELDS), result.currency, "; ".join(placement.shared_with))


def _holdings(report: Report) -> Rows:
    """A row for each stretch of months with the same number of chips, and one for each sale."""
    result = report.result
    what = ("plan", "kind", "accelerator", "provider", "site", "workloads")
    terms = ("currency", "price", "price_unit", "term_months", "block_weeks", "prepaid", "credits", "sold_for")
    yield (*what, "event", "chips", "from", "to", *terms)
    for plan in costed_plans(result):
        for holding in plan.holdings:
            named = (plan.id, *_pick(holding, what[1:-1]), "; ".join(holding.workloads))
            price = (holding.price.amount, holding.price.unit) if holding.price else (None, None)
            events: list[tuple[object, ...]] = [
                ("held", chips, holdings.first_day(result, first), holdings.day_before(result, end))
                for first, end, chips in holdings.periods(holding)
            ]
            events += (("sold", n, holdings.first_day(result, m), None) for m, n in holding.sold_by_month.items())
            for number, event in enumerate(events):
                # On a holding's first row only, so that each column adds up.
                amounts = (None,) * 3 if number else (holding.prepaid, holding.credits, holding.sold_for)
                yield (*named, *event, result.currency, *price, holding.term_months, holding.block_weeks, *amounts)


def _capacity(report: Report) -> Rows:
    result = report.result
    yield ("plan", "accelerator", "month", "date", "measure", "workload", "chips")
    for plan in costed_plans(result):
        for one in plan.capacity:
            series = [(measure, "", getattr(one, measure)) for measure in ("held", "idle", "overflow", "peak")]
            for measure, workload, by_month in (*series, *(("needed", *pair) for pair in one.needed.items())):
                for month, chips in enumerate(by_month):
                    yield (plan.id, one.accelerator, month, months_after(result.start, month), measure, workload, chips)


def _items(report: Report) -> Rows:
    result = report.result
    yield ("plan", *_ITEM_FIELDS, "currency", "multiplied_by")
    for plan in costed_plans(result):
        for item in plan.items:
            factors = " * ".join(f"{factor.value:.10g} [{factor.key}]" for factor in item.factors)
            yield (plan.id, *_pick(item, _ITEM_FIELDS), result.currency, factors)


def _cash_flows(report: Report) -> Rows:
    result = report.result
    yield (
        "plan",
        "month",
        "date",
        "currency",
        *_LINES,
        "total",
        "cumulative",
        "discount_factor",
    )
    for plan in costed_plans(result):
        cash, discount = schedule.cash_by_line(result, plan), schedule.discount_factors(result)
        for month, running in enumerate(accumulate(plan.monthly_cash)):
            when = (month, months_after(result.start, month), result.currency)
            amounts = (cash[line][month] if line in cash else 0 for line in _LINES)
            yield (plan.id, *when, *amounts, plan.monthly_cash[month], running, discount[month])


def _bids(report: Report) -> Rows:
    yield tuple(Bid.model_fields)
    yield from (list((dict(bid) | {"workloads": "; ".join(bid.workloads)}).values()) for bid in report.result.bids)


def _every_field(kind: type[Frozen], records: Sequence[Frozen]) -> Rows:
    fields = tuple(kind.model_fields)
    yield fields
    yield from (_pick(record, fields) for record in records)


class _Table(NamedTuple):
    title: str
    rows: Callable[[Report], Rows]


_BY_STEM = {
    "plans": _Table("Plans", _plans),
    "placements": _Table("Fleets and speeds", _placements),
    "holdings": _Table("Holdings", _holdings),
    "capacity": _Table("Capacity by month", _capacity),
    "cost-items": _Table("Cost items", _items),
    "cash-flows": _Table("Monthly cash flows", _cash_flows),
    "options": _Table("Options", lambda report: _every_field(Option, report.result.options)),
    "bids": _Table("Bids", _bids),
    "excluded": _Table(
        "Ruled out",
        lambda report: _every_field(Exclusion, (*report.result.excluded, *report.result.excluded_offers)),
    ),
    "inputs": _Table("Inputs", lambda report: _every_field(VariableRow, report.result.variables)),
}
TABLES = {stem: table.title for stem, table in _BY_STEM.items()}
"""Titles, by the stem of the file. All are written for every result, if only as a header."""


def write_tables(report: Report, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stem, table in _BY_STEM.items():
        # Without the byte-order mark, Excel reads UTF-8 as the machine's own code page.
        (folder / f"{stem}.csv").write_bytes(csv_text(table.rows(report)).encode("utf-8-sig"))
