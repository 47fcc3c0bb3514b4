"""The Holdings sheet: each plan's chips and their terms, month by month, as the analysis set them."""

from silicon_playbook.narrative import holdings
from silicon_playbook.present.shortlist import costed_plans
from silicon_playbook.present.workbook.sheet import Sheet, Styled
from silicon_playbook.report import Report


def write_holdings(sheet: Sheet, report: Report) -> None:
    result = report.result
    sheet.widths((52, 20, 36, 44, 72, *[10] * result.horizon_months))
    sheet.introduce(
        "Holdings",
        "These are as analysed, and do not follow the inputs.",
        "For chips rented by the hour, a month shows the most that are rented at once.",
    )
    months = (Styled(holdings.first_day(result, month), "month header") for month in range(result.horizon_months))
    sheet.add(*holdings.HEADER, *months, style="header")
    sheet.worksheet.freeze_panes(sheet.row, 1)
    for number, plan in enumerate(costed_plans(result), start=1):
        if plan.holdings:
            sheet.add(f"Plan {number}: {plan.label}", style="bold")
            for holding in plan.holdings:
                sheet.add(*holdings.row(report, plan, holding), *holding.chips_by_month)
            sheet.add()
