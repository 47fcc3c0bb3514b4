"""`model.xlsx`: the shortlist's cash flows as live formulas, which store the analysis's own figures."""

import io
from datetime import datetime, time
from pathlib import Path

import xlsxwriter

from silicon_playbook.present.shortlist import costed_plans
from silicon_playbook.present.workbook.bills import write_cash_flows, write_holdings, write_inputs, write_items
from silicon_playbook.present.workbook.sheet import Sheet, make_styles
from silicon_playbook.present.workbook.summary import write_summary
from silicon_playbook.report import Report


def write_workbook(report: Report, path: Path) -> None:
    result = report.result
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        created = datetime.combine(report.edition.recorded_on if report.edition else result.as_of, time())
        book.set_properties({"title": result.proposal.title, "subject": str(report.edition or ""), "created": created})
        styles = make_styles(book, result.currency)
        summary = Sheet(book, "Summary", styles)
        if not costed_plans(result):
            write_summary(summary, report, [], None)
        else:
            inputs = write_inputs(Sheet(book, "Inputs", styles), report)
            cash_sheet = Sheet(book, "Cash flows", styles)
            if any(plan.holdings for plan in costed_plans(result)):
                write_holdings(Sheet(book, "Holdings", styles), report)
            items = [
                write_items(Sheet(book, f"Plan {number}", styles), result, plan, inputs)
                for number, plan in enumerate(costed_plans(result), start=1)
            ]
            write_summary(summary, report, write_cash_flows(cash_sheet, result, items), inputs)
    path.write_bytes(content.getvalue())
