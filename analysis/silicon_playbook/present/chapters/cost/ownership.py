"""What the chips cost: those that a plan holds, owning against renting, hosting against a service, and unit costs."""

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.inputs.catalogue import InfrastructureCost, load_references
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.narrative import cost as words
from silicon_playbook.narrative import holdings, summary
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.charts import own_or_rent as charts
from silicon_playbook.present.charts.capacity import capacity_charts
from silicon_playbook.present.charts.own_or_rent import host_or_pay
from silicon_playbook.present.shortlist import compared_plans
from silicon_playbook.report import Report
from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.costs import OwnOrRent
from silicon_playbook.result.plans import Placement, Plan

_MOST_CASES = 3
_OPERATORS = {"hyperscaler": "a large cloud", "neocloud": "a specialist cloud"}


def own_or_rent(report: Report) -> Html:
    if not report.result.own_or_rent:
        return blocks.NOTHING
    header = ["Workload", "Would be busy", "Owning wins above", "Pays back, before resale"]
    rows = [_break_evens(case) for case in report.result.own_or_rent]
    must_own = report.inputs.profile.consider.data_must_stay_on_premises
    return blocks.join(
        blocks.paragraph("The data must stay on your premises, so rents are shown only for comparison.")
        if must_own
        else None,
        *(
            blocks.join(blocks.paragraph(*words.own_or_rent(report, case)), charts.own_or_rent(report, case).html())
            for case in _largest_fleets(report)[:_MOST_CASES]
        ),
        blocks.table("Owning against renting on demand", header, rows, numeric=[1, 2, 3]),
        blocks.note(
            "This sets one accelerator bought against its cheapest rents, even where this proposal may not "
            "use them or the provider cannot supply so many. The ranking heeds those limits, and also weighs "
            "a smaller fleet with rented peaks, the timing of cash, lead times, tax and risk."
        ),
    )


def _largest_fleets(report: Report) -> list[OwnOrRent]:
    """The largest fleet of each accelerator. Its other workloads have much the same curves."""
    largest: dict[str, OwnOrRent] = {}
    for case in sorted(report.result.own_or_rent, key=lambda case: -case.chips):
        largest.setdefault(case.accelerator, case)
    return list(largest.values())


def _break_evens(case: OwnOrRent) -> list[str]:
    share, month = case.break_even_utilization, case.break_even_month
    return [
        blocks.detail(case.workload, formats.chips(case.chips, case.accelerator_name)),
        formats.percent(case.utilization),
        "Never" if share is None else formats.percent(share),
        "Not reached" if month is None else formats.count(month, "month"),
    ]


def outside_estimates(report: Report) -> Html:
    """For an accelerator that has an outside estimate, or that the leading plan buys."""
    placements = (placement for plan in report.plans_in_view[:1] for placement in plan.placements)
    bought = {placement.accelerator for placement in placements if placement.procurement == "purchase"}
    cases = (c for c in _largest_fleets(report) if c.accelerator in bought or _estimates(c.accelerator))
    return blocks.join(*(_hourly_cost(report, case) for case in cases))


def _estimates(accelerator: str) -> dict[str, InfrastructureCost]:
    costs = {cost.item: cost for cost in load_references().infrastructure}
    items = {name: f"owned_tco_{operator}_{accelerator}" for operator, name in _OPERATORS.items()}
    return {name: costs[item] for name, item in items.items() if item in costs}


def _hourly_cost(report: Report, case: OwnOrRent) -> Html:
    ours = sum(case.owned_cost_per_chip_hour.values())
    estimates = _estimates(case.accelerator)
    theirs = [cost.value / report.inputs.profile.finance.usd_per_unit for cost in estimates.values()]
    rows = [
        *(
            Row([formats.COST_LINES[line], words.cents(report, amount)])
            for line, amount in case.owned_cost_per_chip_hour.items()
            if amount
        ),
        Row(["This proposal", blocks.strong(words.cents(report, ours))], highlight=True),
        *(
            Row([blocks.detail(f"Outside estimate for {operator}", _citation(cost)), words.cents(report, amount)])
            for (operator, cost), amount in zip(estimates.items(), theirs, strict=True)
        ),
    ]
    return blocks.join(
        blocks.paragraph(words.hourly_cost(report, case, theirs)),
        blocks.folded(
            f"An hour of an owned {case.accelerator_name}",
            blocks.table("Line by line, before tax", ["Line", "Cost"], rows, numeric=[1]),
            _difference(report, case) if theirs and ours > max(theirs) else None,
        ),
    )


def _citation(cost: InfrastructureCost) -> Html:
    return blocks.join(cost.note, formats.source_date(cost.as_of), blocks.source(cost.source), separator=" · ")


def _difference(report: Report, case: OwnOrRent) -> Html:
    return blocks.join(
        blocks.paragraph(blocks.strong("Where the difference can come from")),
        blocks.bullets(words.why_above_estimates(report, case)),
        blocks.note("The catalogue holds the outside estimates as totals, so they cannot be matched line by line."),
    )


def break_even(report: Report) -> Html:
    """Hosting against paying by the token."""
    parts = []
    for case in report.result.break_evens:
        chart = host_or_pay(report, case)
        parts += [
            chart.html() if chart else blocks.paragraph(summary.break_even(case)),
            blocks.paragraph(words.best_hosted_plan(case)),
        ]
    return blocks.join(*parts)


def capacity(report: Report) -> Html:
    if not any(plan.holdings for plan in compared_plans(report)):
        return blocks.NOTHING
    leading, *others = compared_plans(report)
    rivals = (blocks.folded(f"The chips of {formats.quoted(plan.label)}", _table(report, plan)) for plan in others)
    return blocks.tag(
        "div",
        _table(report, leading),
        *(figure.html() for figure in capacity_charts(report, leading)),
        blocks.note(words.idle_and_busy(leading)),
        *rivals,
        id="holdings",
    )


def _table(report: Report, plan: Plan) -> Html:
    rows = (_cells(report, plan, holding) for holding in plan.holdings)
    caption = "What the recommended plan holds" if plan is report.result.advised else f"The plan: {plan.label}"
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


def unit_costs(report: Report, units: pd.DataFrame | None = None) -> Html:
    """`units` has the columns of `tables.unit_costs`, which is the default."""
    units = report.tables.unit_costs if units is None else units
    units = units.drop_duplicates(["plan", "workload", "quantity", "amount"])  # A run of one epoch is given once.
    leading = units[units["plan"].isin([plan.id for plan in report.plans_in_view[:1]])]
    if leading.empty:
        return blocks.NOTHING
    return blocks.join(
        *(_unit_table(report, name, units[units["workload"] == name]) for name in leading["workload"].unique()),
        blocks.note(
            "Porting, credits and chips that no workload uses are left out.",
            "The costs are after tax." if report.inputs.profile.finance.tax_rate else None,
        ),
        blocks.folded("How the first column is worked out", _workings(report, leading)),
    )


def _unit_table(report: Report, workload: str, units: pd.DataFrame) -> Html:
    placements: dict[str, Placement] = {}
    for plan in compared_plans(report):
        placed = next(placement for placement in plan.placements if placement.workload == workload)
        if all(placed.label != other.label for other in placements.values()):
            placements[plan.id] = placed
    amounts = units.pivot_table("amount", "label", "plan", sort=False).reindex(columns=list(placements))
    rows: list[list[str | None]] = [
        [formats.capitalised(label), *(None if amount is None else report.money(amount) for amount in row)]
        for label, *row in show.rows(amounts.dropna(how="all").reset_index())
    ]
    efficiency = [placed.achieved_gflops_per_watt for placed in placements.values()]
    if any(efficiency):
        rows.append(["GFLOPS achieved for a watt", *(formats.number(e) if e else None for e in efficiency)])
    header = ["Unit", *map(_column_title, placements.values())]
    caption = f"Unit costs of {formats.quoted(workload)}"
    return blocks.table(caption, header, rows, numeric=range(1, len(header)), grid=True)


def _column_title(placement: Placement) -> str:
    if placement.chips is None:
        return placement.label
    way = summary.procurement(placement)
    seller = "" if placement.procurement == "purchase" else f", {provider_name(placement.provider)}"
    return blocks.detail(placement.accelerator_name, way + seller)


def _workings(report: Report, units: pd.DataFrame) -> Html:
    return blocks.join(
        *(
            blocks.formula(
                f"{formats.capitalised(unit.label)}, {formats.quoted(unit.workload)}",
                "the workload’s cost ÷ how many there are over the horizon",
                f"{formats.money_in_full(unit.tco, report.result.currency)} ÷ {formats.number(unit.quantity, 5)}",
                report.money(unit.amount),
            )
            for unit in show.rows(units)
        )
    )
