"""The recorded floor, time and unit cost with the numbers put in, for books whose cells do not work them out."""

from typing import Any

from silicon_playbook import formats, formulas
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.chapters.latency.speed import recorded
from silicon_playbook.report import Report


def arithmetic(report: Report) -> Html:
    return blocks.join(*(_arithmetic(report, replica) for replica in show.rows(recorded(report).query("leading"))))


def _arithmetic(report: Report, replica: Any) -> Html:
    detail = report.alternatives(replica.workload)[0].serving
    parts = {formats.part_name(part): ms for part, ms in detail.tpot_parts_ms.items() if ms} if detail else {}
    return blocks.folded(
        f"{formats.quoted(replica.workload)} on {replica.fleet}",
        _floor(replica) if replica.floor_ms else None,
        blocks.formula(
            "Expected time",
            " + ".join(parts),
            " + ".join(map(formats.number, parts.values())),
            formats.milliseconds(replica.tpot_ms),
        )
        if len(parts) > 1
        else None,
        replica.cost_of
        and blocks.formula(
            f"Cost of {replica.cost_of}",
            "this workload’s cost ÷ how many of those there are",
            f"{formats.money_in_full(replica.tco, report.result.currency)} ÷ {formats.number(replica.units, 5)}",
            report.money(replica.unit_cost),
        ),
        blocks.note(
            "A service’s speed is taken from measurements, under a load that we cannot see."
            if replica.is_service
            else None,
            blocks.link("How far the model misses published runs", "evidence.html#accuracy"),
        ),
        anchor=blocks.anchor("workings", replica.workload),
    )


def _floor(replica: Any) -> Html:
    read_gb = replica.network_gb or float(formulas.weights_gb(replica.active_params, replica.bytes_per_param))
    is_quantized = replica.unit == "token" and replica.bytes_per_param <= 1
    return blocks.join(
        blocks.formula(
            "Floor",
            f"weights read for a {replica.unit} ÷ (chips × memory bandwidth)",
            f"{formats.gigabytes(read_gb)} ÷ ({formats.whole(replica.chips)} × "
            f"{formats.whole(replica.bandwidth_gb_s)} GB/s)",
            formats.milliseconds(replica.floor_ms),
        ),
        blocks.note(
            f"The floor counts every weight at {formats.precision(replica.precision)}.",
            "In memory they take more, since some are kept at a higher precision.",
        )
        if is_quantized
        else None,
    )
