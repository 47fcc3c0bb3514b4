"""A sheet for each plan: every item of its bill, as a formula on the Inputs sheet."""

import math
from typing import NamedTuple

from silicon_playbook import formats, formulas
from silicon_playbook.narrative import summary
from silicon_playbook.present.shortlist import describe_item, lines_of
from silicon_playbook.present.workbook.inputs import InputCells
from silicon_playbook.present.workbook.sheet import Formula, Sheet, Styled, cell, width_for
from silicon_playbook.result import Result
from silicon_playbook.result.confidence import PRICE_CHANGE
from silicon_playbook.result.costs import CostItem, CostLine, is_forgone
from silicon_playbook.result.plans import Placement, Plan

_HEADER = (
    "Line",
    "Item",
    "Quantity a month",
    "Unit",
    "Multiplied by",
    "First month",
    "Months",
    "Price fixed in month",
    "Follows prices (1 = yes)",
    "Amount a month",
    "Total",
)
_QUANTITY, _FIRST, _MONTHS, _FIXED, _FOLLOWS, _AMOUNT, _TOTAL = 2, *range(5, 11)


class PlanItems(NamedTuple):
    plan: Plan
    sheet_name: str
    cash_in_month: dict[CostLine, str]
    """For each line, a formula in which `{month}` and `{index}` stand for the month and its price index."""
    forgone: list[str]
    """The totals of the items that are not cash."""


def write_items(sheet: Sheet, result: Result, plan: Plan, inputs: InputCells) -> PlanItems:
    names, factors = (width_for(map(text, plan.items)) for text in (describe_item, _multiplied_by))
    sheet.widths((24, names, 16, width_for(item.unit for item in plan.items), factors, 8, 8, 12, 15, 16, 16))
    sheet.introduce(
        f"{sheet.name}: {plan.label}",
        *map(_fleet, plan.placements),
        "An item that follows prices is also multiplied by the price index of the month in which it is paid.",
    )
    sheet.header(_HEADER, numeric=(_QUANTITY, *range(_FIRST, _TOTAL + 1)))
    sheet.worksheet.freeze_panes(sheet.row, 0)
    price_change, top, cash_in_month = result.variable(PRICE_CHANGE).value, sheet.row, {}
    forgone = []
    for line in lines_of([plan]):
        first = sheet.row
        for item in plan.items:
            if item.line == line:
                forgone += [sheet.address(sheet.row, _TOTAL)] if is_forgone(item.what) else []
                _write_item(sheet, item, inputs, price_change)
        cash_in_month[line] = _cash_in_month(sheet, first, sheet.row - 1)
    total = Formula(f"SUM({cell(top - 1, _TOTAL)}:{cell(sheet.row - 1, _TOTAL)})", plan.tco)
    sheet.add("Total cost (TCO)", *[None] * (_TOTAL - 1), Styled(total, "total"), style="total label")
    return PlanItems(plan, sheet.name, cash_in_month, forgone)


def _multiplied_by(item: CostItem) -> str:
    return " × ".join(factor.label for factor in item.factors)


def _fleet(placement: Placement) -> str:
    return f"Held fixed for {placement.workload}: {placement.label}; {summary.fleet(placement)}"


def _write_item(sheet: Sheet, item: CostItem, inputs: InputCells, price_change: float) -> None:
    quantity, first, months, fixed, follows, amount = (
        cell(sheet.row, column) for column in (_QUANTITY, _FIRST, _MONTHS, _FIXED, _FOLLOWS, _AMOUNT)
    )
    terms = [quantity, *(inputs.by_key[factor.key] for factor in item.factors)]
    fixed_in = item.price_month if isinstance(item.price_month, int) else None
    if fixed_in is not None:
        terms.append(f"(1+Price_change)^({fixed}/12)")
    price = math.prod(factor.value for factor in item.factors) * float(
        formulas.price_index(price_change, fixed_in or 0)
    )
    indexed_months = f"SUMPRODUCT((Month_number>={first})*(Month_number<{first}+{months})*Price_index)"
    sheet.add(
        formats.COST_LINES[item.line],
        describe_item(item),
        Styled(item.quantity, "number"),
        Styled(item.unit, "indented"),
        _multiplied_by(item),
        item.first_month,
        item.months,
        fixed_in,
        int(item.price_month == "current"),
        Styled(Formula("*".join(terms), item.quantity * price), "money"),
        Styled(Formula(f"{amount}*IF({follows}=1,{indexed_months},{months})", item.total), "money"),
    )


def _cash_in_month(sheet: Sheet, top: int, bottom: int) -> str:
    first, months, follows, amount = (
        sheet.address(top, column, (bottom, column)) for column in (_FIRST, _MONTHS, _FOLLOWS, _AMOUNT)
    )
    return f"SUMPRODUCT(({first}<={{month}})*({first}+{months}>{{month}})*{amount}*{{index}}^{follows})"
