"""What each plan holds and when, and how much of it the work takes."""

from silicon_playbook import formats
from silicon_playbook.narrative import holdings
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.charts.capacity import capacity_charts
from silicon_playbook.present.shortlist import compared_plans
from silicon_playbook.report import Report
from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.plans import Plan


def capacity(report: Report) -> Html:
    if not any(plan.holdings for plan in compared_plans(report)):
        return blocks.NOTHING
    leading, *others = compared_plans(report)
    rivals = (blocks.folded(f"The holdings of {plan.label}", _table(report, plan)) for plan in others)
    return blocks.tag(
        "div",
        _table(report, leading),
        *(figure.html() for figure in capacity_charts(report, leading)),
        blocks.note(
            "This is the central case, and each workload’s chips include its spares and headroom.",
            "Fleets are sized for busier outcomes too, so some idle hours are the price of meeting the limits.",
        )
        if any(any(one.idle) for one in leading.capacity)
        else None,
        *rivals,
        id="holdings",
    )


def _table(report: Report, plan: Plan) -> Html:
    rows = (_cells(report, plan, holding) for holding in plan.holdings)
    caption = "What the recommended plan holds" if plan is report.result.advised else f"Held by {plan.label}"
    return blocks.table(caption, holdings.HEADER, rows)


def _cells(report: Report, plan: Plan, holding: HoldingByMonth) -> list[str | None]:
    terms = formats.capitalised("; ".join(holdings.terms(report, plan, holding)))
    price = holdings.price(report, holding)
    return [
        blocks.detail(holding.accelerator_name, holdings.use(report, holding)),
        holdings.seller(holding),
        holdings.how_many(report.result, holding),
        holdings.when(report, holding),
        blocks.detail(blocks.input_link(price, holding.price.key), terms) if price and holding.price else terms or None,
    ]
