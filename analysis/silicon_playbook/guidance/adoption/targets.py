"""What success is: each measure, with the status quo's value beside the best plan's."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import SuccessMeasure
from silicon_playbook.result.plans import Placement, Plan

_UNIT_COSTS = ("run", "million_tokens", "million_requests", "device_year")


def targets(report: Report, plan: Plan) -> tuple[SuccessMeasure, ...]:
    status_quo = report.status_quo
    before = {p.workload: dict(_measures(report, p)) for p in status_quo.placements} if status_quo else {}
    found = [
        SuccessMeasure(
            workload=placement.workload,
            measure=measure,
            today=before.get(placement.workload, {}).get(measure),
            target=value,
        )
        for placement in plan.placements
        for measure, value in _measures(report, placement)
    ]
    total = SuccessMeasure(
        workload=None,
        measure=f"Total cost over {formats.months(report.result.horizon_months)}",
        today=report.money(status_quo.tco) if status_quo else None,
        target=report.money(plan.tco),
    )
    return (*found, total)


def _measures(report: Report, placement: Placement) -> Iterator[tuple[str, str]]:
    unit = report.unit_of_work(placement.workload)
    if placement.days is not None:
        yield f"Time for a {'sweep' if placement.kind == 'sweep' else 'run'}", formats.days(placement.days)
    if placement.tpot_ms is not None and placement.kind != "batch":
        yield f"Time for a {unit}", formats.milliseconds(placement.tpot_ms)
    if placement.ttft_ms is not None and unit == "token" and placement.kind != "batch":
        yield "Time to the first token", formats.milliseconds(placement.ttft_ms)
    yield "In service" if placement.days is None else "First result", formats.day(placement.first_result_on)
    costs = {cost.id: cost for cost in placement.unit_costs}
    if cost := next((costs[name] for name in _UNIT_COSTS if name in costs), None):
        yield f"Cost of {cost.label}", report.money(cost.amount)
