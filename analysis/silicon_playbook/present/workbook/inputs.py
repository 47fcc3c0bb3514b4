"""The Inputs sheet: one cell for each figure that a cash flow is multiplied by."""

from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.present.shortlist import costed_plans
from silicon_playbook.present.workbook.sheet import Formula, Sheet, Styled, width_for
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import DISCOUNT_RATE, PRICE_CHANGE, VariableRow

_HEADER = ("Input", "Value", "Unit", "As analysed", "Basis", "Date", "Source", "Key for --set", "Note")
_VALUE, _AS_ANALYSED = 1, 3


class InputCells(NamedTuple):
    by_key: dict[str, str]
    changed: Formula
    """How many differ from the analysis."""


def write_inputs(sheet: Sheet, report: Report) -> InputCells:
    result = report.result
    values = {key: result.variable(key).value for key in (DISCOUNT_RATE, PRICE_CHANGE)}
    factors = [factor for plan in costed_plans(result) for item in plan.items for factor in item.factors]
    values |= {factor.key: factor.value for factor in sorted(factors, key=lambda f: "price:" not in f.key)}

    labels = width_for(result.variable(key).label for key in values)
    sheet.widths((labels, 14, 32, 14, 24, 12, 40, width_for(values), 60))
    sheet.introduce(
        "Inputs",
        "Change a yellow cell and every sheet follows. Fleet sizes, hours of use and dates do not.",
        "Where an input is uncertain, this is its central value.",
    )
    sheet.header(_HEADER, numeric=(_VALUE, _AS_ANALYSED))
    sheet.worksheet.freeze_panes(sheet.row, 1)
    first, cells = sheet.row, {}
    for key, value in values.items():
        cells[key] = sheet.address(sheet.row, _VALUE)
        _write_input(sheet, report, result.variable(key), value)
    sheet.book.define_name("Discount_rate", f"={cells[DISCOUNT_RATE]}")
    sheet.book.define_name("Price_change", f"={cells[PRICE_CHANGE]}")
    now, then = (sheet.address(first, column, (sheet.row - 1, column)) for column in (_VALUE, _AS_ANALYSED))
    return InputCells(cells, Formula(f"SUMPRODUCT(--({now}<>{then}))", 0))


def _write_input(sheet: Sheet, report: Report, variable: VariableRow, value: float) -> None:
    currency = report.result.currency
    style = "percent" if variable.style == "percent" else "number"
    notes = [variable.note]
    if variable.style == "money" and variable.currency != currency:
        notes.insert(0, f"Converted from {formats.variable_value(variable, digits=5)}, the form that --set takes")
    sheet.add(
        variable.label,
        Styled(value, f"editable {style}"),
        Styled(f"{currency} {variable.unit}" if variable.style == "money" else variable.unit, "indented"),
        Styled(value, style),
        Styled(formats.BASES[variable.basis] + (", by default" if variable.default else ""), "indented"),
        variable.as_of,
        variable.source,
        variable.key,
        " ".join(formats.sentence(note) for note in notes if note),
    )
