"""The Summary sheet: each plan's cost, live, beside the figures that only the analysis can give."""

from collections.abc import Sequence

from silicon_playbook import formats
from silicon_playbook.costs.flows import RECEIPTS
from silicon_playbook.narrative import summary
from silicon_playbook.present.shortlist import lines_of, standing
from silicon_playbook.present.workbook.bills import InputCells, PlanCells
from silicon_playbook.present.workbook.sheet import Formula, Sheet, Styled, Value, cell, width_for
from silicon_playbook.report import Report
from silicon_playbook.result import Result

_AS_ANALYSED = "As analysed: these do not follow the inputs"
_HELD_FIXED = (
    "Fleet sizes, hours of use, energy, dates and the choice of plans stay as the analysis set them.",
    "So do the tax rate, the exchange rate and the share of hardware's value that is left at the end.",
    "Live figures are the central case. The ranking weighs uncertainty too, so the lowest NPV may not lead.",
    "To size and rank the plans again, run: playbook analyze PROFILE --set KEY=VALUE",
)


def write_summary(sheet: Sheet, report: Report, plans: Sequence[PlanCells], inputs: InputCells | None) -> None:
    result = report.result
    sheet.widths((width_for([_AS_ANALYSED, *(cells.plan.label for cells in plans)]), 28, *[18] * 16))
    sheet.worksheet.fit_to_pages(1, 0)
    sheet.introduce(result.proposal.title, *_about(report))
    for remedy in result.recommendation.remedies:
        said = (formats.sentence(text) for text in (remedy.reason, remedy.change) if text)
        sheet.add(f"{formats.GATES[remedy.gate]}: {' '.join(said)}")
    if inputs is None:
        sheet.add("No plan meets the limits, so there are no cash flows to show.", style="bold")
        return
    changed = Formula(
        f'IF({inputs.changed.text}=0,"The inputs are as analysed.",'
        '"Inputs have been changed: these are no longer the figures of the report.")',
        "The inputs are as analysed.",
    )
    sheet.add(changed, style="bold")
    _write_costs(sheet, report, plans)
    _write_lines(sheet, plans)
    _write_analysed(sheet, result, plans)
    sheet.add()
    sheet.add("What is held fixed", style="bold")
    for text in _HELD_FIXED:
        sheet.add(text)


def _about(report: Report) -> list[str]:
    result = report.result
    verdict = summary.badge(report).text
    edition = f"Proposal {report.edition}. " if report.edition else ""
    return [
        f"Verdict: {verdict}" + (f". {result.advised.label}" if result.advised else ""),
        *([summary.headline(report)] if result.advised else []),
        f"{edition}Costs in {result.currency} over {formats.months(result.horizon_months)} from "
        f"{formats.day(result.start)}, with prices judged at {formats.day(result.as_of)}.",
        *(["Confidential."] if result.confidential else []),
    ]


def _write_costs(sheet: Sheet, report: Report, plans: Sequence[PlanCells]) -> None:
    budget = report.inputs.profile.finance.budget
    status_quo = next((cells for cells in plans if cells.plan.status_quo), None)
    header = ["Plan", "Standing", "TCO", "NPV", "Peak cash", "Paid out, before resale and tax"]
    header += ["Budget left"] if budget is not None else []
    header += ["NPV saved against status quo"] if status_quo else []
    sheet.header([*header, "Items"], numeric=range(2, len(header) + 1))
    for cells in plans:
        plan = cells.plan
        paid_out = "-".join([cells.tco, *(address for line, address in cells.lines.items() if line in RECEIPTS)])
        figures = [
            Formula(cells.tco, plan.tco),
            Formula(cells.npv, plan.npv),
            Formula(cells.peak_cash, plan.peak_cash),
            Formula(paid_out, plan.spend),
        ]
        if budget is not None:
            figures.append(Formula(f"{budget!r}-({paid_out})", budget - plan.spend))
        if status_quo:
            figures.append(Formula(f"{status_quo.npv}-{cells.npv}", status_quo.plan.npv - plan.npv))
        role = Styled(standing(report, plan), "plain")
        sheet.add(Styled(cells.plan.label, "plain"), role, *figures, cells.sheet_name, style="money")


def _write_lines(sheet: Sheet, plans: Sequence[PlanCells]) -> None:
    lines = lines_of(cells.plan for cells in plans)
    sheet.add()
    header = ["Cost by line", "TCO", *(formats.COST_LINES[line] for line in lines)]
    sheet.header(header, numeric=range(1, len(header)))
    for cells in plans:
        amounts: list[Value] = [
            Formula(cells.lines[line], cells.plan.costs[line]) if line in cells.lines else None for line in lines
        ]
        total = Formula(f"SUM({cell(sheet.row, 2)}:{cell(sheet.row, len(header) - 1)})", cells.plan.tco)
        sheet.add(Styled(cells.plan.label, "plain"), total, *amounts, style="money")


def _write_analysed(sheet: Sheet, result: Result, plans: Sequence[PlanCells]) -> None:
    sheet.add()
    header = (
        _AS_ANALYSED,
        "Expected cost, which ranks the plans",
        "Central NPV",
        "NPV, 10th percentile",
        "NPV, 90th percentile",
        "Chance of being best",
    )
    sheet.header(header, numeric=range(1, len(header)))
    for number, cells in enumerate(plans):
        plan = cells.plan
        chance = Styled(plan.probability_best if number < len(result.plans) else None, "percent")
        spread = plan.npv_interval
        sheet.add(
            Styled(cells.plan.label, "plain"),
            plan.expected_cost,
            plan.npv,
            spread.low,
            spread.high,
            chance,
            style="money",
        )
