"""What a run, a token or an hour costs."""

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.narrative import summary
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.shortlist import compared_plans
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Placement


def unit_costs(report: Report, units: pd.DataFrame | None = None) -> Html:
    """`units` has the columns of `tables.unit_costs`, which is the default."""
    units = report.tables.unit_costs if units is None else units
    leading = units[units["plan"].isin([plan.id for plan in report.plans_in_view[:1]])]
    if leading.empty:
        return blocks.NOTHING
    return blocks.join(
        *(_table(report, name, units[units["workload"] == name]) for name in leading["workload"].unique()),
        blocks.note(
            "Porting, credits and chips that no workload uses are left out.",
            "The costs are after tax." if report.inputs.profile.finance.tax_rate else None,
        ),
        blocks.folded("How the first column is worked out", _workings(report, leading)),
    )


def _table(report: Report, workload: str, units: pd.DataFrame) -> Html:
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
