"""What a run, a token or an hour costs."""

from silicon_playbook import formats
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.present import blocks, summary
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.report import Report
from silicon_playbook.present.shortlist import compared_plans
from silicon_playbook.result.plans import Placement


def unit_costs(report: Report) -> Html:
    leading = report.plans_in_view[0].placements if report.plans_in_view else ()
    tables = blocks.join(*(_table(report, placement.workload) for placement in leading))
    if not tables:
        return blocks.NOTHING
    return blocks.join(
        tables,
        blocks.note(
            "Each is the workload’s whole cost over the horizon, with its share of its pool’s idle hours.",
            "Porting, credits and chips that no workload uses are left out.",
            "They are after tax." if report.inputs.profile.finance.tax_rate else None,
        ),
        blocks.folded("How the first column is worked out", *(_workings(report, placed) for placed in leading)),
    )


def _table(report: Report, workload: str) -> Html:
    placements: dict[str, Placement] = {}
    for plan in compared_plans(report):
        placed = next(placement for placement in plan.placements if placement.workload == workload)
        placements.setdefault(placed.label, placed)
    costs = [{cost.label: cost.amount for cost in placed.unit_costs} for placed in placements.values()]
    rows: list[list[str | None]] = [
        [formats.capitalised(label), *(report.money(own[label]) if label in own else None for own in costs)]
        for label in dict.fromkeys(label for own in costs for label in own)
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


def _workings(report: Report, placement: Placement) -> Html:
    currency = report.result.currency
    return blocks.join(
        *(
            blocks.formula(
                f"{formats.capitalised(cost.label)}, {formats.quoted(placement.workload)}",
                "the workload’s cost ÷ how many there are over the horizon",
                f"{formats.money_in_full(placement.tco, currency)} ÷ {formats.number(cost.quantity, 5)}",
                report.money(cost.amount),
            )
            for cost in placement.unit_costs
        )
    )
