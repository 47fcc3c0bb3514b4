"""The floor, the expected time and the unit costs, with the numbers put in."""

from silicon_playbook import formats
from silicon_playbook.performance.roofline import BYTES_PER_VALUE
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.chapters.latency.services import (
    MS_PER_SECOND,
    UNIT_COSTS,
    Service,
    services_in_view,
)
from silicon_playbook.present.charts import latency as charts
from silicon_playbook.present.report import Report
from silicon_playbook.result.performance import ServingDetail
from silicon_playbook.result.plans import Placement


def arithmetic(report: Report) -> Html:
    return blocks.join(*(_arithmetic(report, service) for service in services_in_view(report)))


def _arithmetic(report: Report, service: Service) -> Html:
    placement = service.placements[0]
    detail = placement.serving
    costs = (
        blocks.formula(
            f"Cost of {cost.label}",
            "this workload’s cost ÷ how many of those there are",
            f"{formats.money_in_full(placement.tco, report.result.currency)} ÷ {formats.number(cost.quantity, 5)}",
            report.money(cost.amount),
        )
        for cost in placement.unit_costs
        if cost.id in UNIT_COSTS
    )
    return blocks.folded(
        f"{formats.quoted(service.workload.name)} on {charts.replica_label(placement)}",
        _speed_steps(service, placement, detail) if detail and placement.chips else None,
        *costs,
        blocks.note(
            None
            if placement.chips
            else "A service’s speed is taken from measurements, under a load that we cannot see.",
            blocks.link("How far the model misses published runs", "evidence.html#accuracy"),
        ),
        anchor=blocks.anchor("workings", service.workload.name),
    )


def _speed_steps(service: Service, placement: Placement, detail: ServingDetail) -> Html:
    parts = {formats.part_name(part): ms for part, ms in detail.tpot_parts_ms.items() if ms}
    chips, bandwidth, floor = (
        placement.chips_per_replica or 1,
        detail.memory_bandwidth_gb_s,
        placement.bandwidth_floor_ms,
    )
    steps = []
    if bandwidth and floor:
        speed = blocks.accelerator_link(f"{formats.whole(bandwidth)} GB/s", placement.accelerator)
        read = formats.gigabytes(floor / MS_PER_SECOND * chips * bandwidth)
        rule = f"bytes read for a {service.unit} ÷ (chips × memory bandwidth)"
        steps.append(
            blocks.formula(
                "Floor",
                rule,
                blocks.join(f"{read} ÷ ({formats.whole(chips)} × ", speed, ")"),
                formats.milliseconds(floor),
            )
        )
    if len(parts) > 1:
        numbers = " + ".join(map(formats.number, parts.values()))
        steps.append(
            blocks.formula("Expected time", " + ".join(parts), numbers, formats.milliseconds(placement.tpot_ms or 0))
        )
    if bandwidth and detail.peak_tflops and detail.ridge_flops_per_byte:
        numbers = f"{formats.number(detail.peak_tflops, 4)} TFLOPS ÷ {formats.whole(bandwidth)} GB/s"
        ridge = f"{formats.number(detail.ridge_flops_per_byte)} FLOPs a byte"
        steps.append(blocks.formula("Ridge", "dense peak ÷ memory bandwidth", numbers, ridge))
    return blocks.join(*steps, blocks.definitions(_replica(service, detail)), _stored_weights(service, placement))


def _stored_weights(service: Service, placement: Placement) -> Html:
    """Why the floor and the memory give two sizes for the same weights."""
    if service.unit != "token" or placement.precision is None or BYTES_PER_VALUE[placement.precision] > 1:
        return blocks.NOTHING
    return blocks.note(
        f"The floor counts every weight at {formats.precision(placement.precision)}.",
        "In memory they take more, since some are kept at a higher precision.",
    )


def _replica(service: Service, detail: ServingDetail) -> list[tuple[str, str]]:
    held = f"{formats.gigabytes(detail.weights_gb)} of weights"
    if detail.kv_cache_gb:
        held += f" and {formats.gigabytes(detail.kv_cache_gb)} of KV cache"
    if detail.memory_gb:
        held += f", in {formats.gigabytes(detail.memory_gb)}"
    facts = [
        ("Memory", held),
        ("Throughput", f"{formats.number(detail.output_tokens_per_second)} {service.unit}s a second"),
    ]
    if detail.share_of_chip < 1:
        share = formats.percent(detail.share_of_chip)
        facts.append(("Share of the chip", f"{share} of its time. Every speed but the floor is at that share"))
    if service.workload.kind != "edge":
        facts += [
            ("Parallelism", formats.layout(detail.layout)),
            ("One user alone", f"{formats.milliseconds(detail.single_user_tpot_ms)} a {service.unit}"),
        ]
    if service.workload.kind != "edge" and any(detail.replicas_by_year):
        when = ", at the peak and with spares" if service.workload.kind == "serving" else ""
        facts.append(("Replicas by year", formats.listing(map(formats.whole, detail.replicas_by_year)) + when))
    return facts
