"""The speed to expect, what limits it, and what it costs."""

from silicon_playbook import formats
from silicon_playbook.present import blocks, summary
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.chapters.latency.services import (
    UNIT_COSTS,
    Service,
    for_each,
    services_in_view,
)
from silicon_playbook.present.charts import latency as charts
from silicon_playbook.present.report import Report
from silicon_playbook.result.costs import UnitCost
from silicon_playbook.result.performance import ServingDetail
from silicon_playbook.result.plans import Placement

_MOST_IN_THE_ANSWER = 3


def answer(report: Report) -> Html:
    services = services_in_view(report)
    if not services:
        return blocks.lead("No plan in view serves a model.")
    if len(services) > _MOST_IN_THE_ANSWER:
        fastest = min(services, key=lambda service: service.limit_ms or float("inf"))
        return blocks.lead(f"The plan serves {len(services)} workloads.", _finding(report, fastest))
    over = None if report.result.best else "These figures are for the best plan over the budget."
    return blocks.lead(*(_finding(report, service, len(services) == 1) for service in services), over)


def _finding(report: Report, service: Service, with_cost: bool = True) -> str:
    placement, name = service.placements[0], formats.quoted(service.workload.name)
    where = charts.replica_label(placement)
    if placement.tpot_ms is None:
        return f"{name} runs on {where}, whose speed is not published."
    finding = f"On {where}, {name} takes {formats.milliseconds(placement.tpot_ms)} a {service.unit}"
    if service.workload.kind == "batch":
        finding += ", with no limit but its deadline"
    if service.limit_ms:
        finding += f", against a limit of {formats.milliseconds(service.limit_ms)}"
    if placement.ttft_ms and (first_limit := service.workload.max_ttft_ms):
        finding += (
            f". The first takes {formats.milliseconds(placement.ttft_ms)}, against {formats.milliseconds(first_limit)}"
        )
    cost = _unit_cost(placement) if with_cost else None
    if cost is None:
        return f"{finding}."
    aside = ", prompts included" if cost.id == "million_output_tokens" else ""
    return f"{finding}. It costs {report.money(cost.amount)} for {cost.label}{aside}."


def _unit_cost(placement: Placement) -> UnitCost | None:
    costs = {cost.id: cost for cost in placement.unit_costs}
    return next((costs[name] for name in UNIT_COSTS if name in costs), None)


def expected(report: Report) -> Html:
    return for_each(report, _expected)


def _expected(report: Report, service: Service) -> Html:
    timed = [placement for placement in service.placements if placement.tpot_ms]
    rows = (
        Row(_cells(report, service, placement), highlight=index == 0 and bool(report.result.best))
        for index, placement in enumerate(service.placements)
    )
    cost = _unit_cost(service.placements[0])
    edge = service.workload.kind == "edge"
    header = [
        "Device" if edge else "One replica",
        "Floor",
        f"A {service.unit}",
        "First token",
        "Cost",
        "Evidence",
    ]
    if service.unit != "token":
        header.remove("First token")
    return blocks.join(
        charts.floor_and_expected(report, timed, service.limit_ms).html() if timed else None,
        blocks.table("Each shortlisted option, as sized", header, rows, numeric=range(1, len(header) - 1)),
        blocks.note(
            f"Cost is for {cost.label}. It carries the workload’s whole bill, idle hours too, but no porting."
            if cost
            else None
        ),
        _speculation(service.placements[0]),
    )


def _cells(report: Report, service: Service, placement: Placement) -> list[str | None]:
    detail = placement.serving
    times = [placement.bandwidth_floor_ms, placement.tpot_ms]
    if service.unit == "token":
        times.append(placement.ttft_ms)
    load = None
    if detail and placement.kind != "edge" and placement.chips:
        load = f"{summary.procurement(placement)}; {formats.count(detail.concurrency, 'request')} at once"
        if detail.share_of_chip < 1:
            load += f", on {formats.percent(detail.share_of_chip)} of a shared chip’s time"
    return [
        blocks.detail(charts.replica_label(placement), load),
        *(formats.milliseconds(time) if time else None for time in times),
        report.money(cost.amount) if (cost := _unit_cost(placement)) else None,
        blocks.grade_badge(placement.grade) if placement.has_speed else blocks.badge("not measured", "caution"),
    ]


def _speculation(placement: Placement) -> Html:
    plain = placement.serving and placement.serving.tpot_without_speculation_ms
    if not plain:
        return blocks.NOTHING
    return blocks.callout(
        "These figures count on speculative decoding",
        blocks.paragraph(
            "A draft model proposes several tokens for each read of the weights, so it can beat the floor.",
            f"Without it, a token takes {formats.milliseconds(plain)} on {charts.replica_label(placement)}.",
        ),
        tone="caution",
    )


def roofline(report: Report) -> Html:
    return for_each(report, _roofline)


def _roofline(report: Report, service: Service) -> Html:
    """For the first placement with chips of its own: a service's are not ours to load."""
    placement = next((placement for placement in service.placements if placement.chips), None)
    if not (placement and placement.serving and (figure := charts.roofline(placement, placement.serving))):
        return blocks.NOTHING
    if report.inputs.catalogue.accelerators[placement.accelerator].design in ("wafer", "lpu"):
        remark = (
            "Machines that serve from on-chip memory run far below this ceiling, "
            "so their speed comes from measurements."
        )
        return figure.html() + blocks.paragraph(remark)
    batched = service.workload.kind != "edge"
    return figure.html() + blocks.paragraph(_compute_bound(placement.serving) if batched else None)


def _compute_bound(detail: ServingDetail) -> str:
    if detail.compute_bound_batch is None:
        return "No batch is large enough for compute to take over."
    if detail.compute_bound_batch <= 1:
        return "Compute is the limit even for one request."
    return (
        f"Counting the weights alone, compute takes over from memory at a batch of about "
        f"{formats.whole(detail.compute_bound_batch)}; "
        f"this replica runs {formats.count(detail.concurrency, 'request')} at once."
    )


def speed_and_cost(report: Report) -> Html:
    return for_each(report, _speed_and_cost)


def _speed_and_cost(report: Report, service: Service) -> Html:
    figure = charts.speed_against_cost(report, service.placements, service.limit_ms)
    return figure.html() if figure else blocks.NOTHING
