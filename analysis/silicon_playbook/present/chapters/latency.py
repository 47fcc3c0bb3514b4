"""Latency: what memory bandwidth allows, the speed to expect and its cost. Tables default to the record's."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from silicon_playbook import formats, formulas
from silicon_playbook.narrative import performance as words
from silicon_playbook.narrative.summary.cautions import complex_layout
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.charts import latency as charts
from silicon_playbook.report import Report

_STAGES = {"both": "Prefill and decoding", "prefill": "Prefill", "decode": "Decoding"}
_WAITS = {"intake": "Intake", "queue": "Other prompts", "prefill": "Own prefill", "transfer": "Cache transfer"}


def recorded(report: Report) -> pd.DataFrame:
    """Returns `tables.replicas`, with the figures that the record holds for each."""
    return report.tables.replicas.join(report.tables.recorded_replicas)


def _for_each(report: Report, replicas: pd.DataFrame | None, part: Callable[[pd.DataFrame], Html]) -> Html:
    return show.for_each_workload(recorded(report) if replicas is None else replicas, part)


def answer(report: Report) -> Html:
    return blocks.lead(*words.latency_findings(report, show.rows(recorded(report).query("leading"))))


def largest_part(parts: pd.DataFrame) -> str:
    """A title for a chart of each replica's `name`, `part` and `ms`. It speaks of the first."""
    if parts.empty:
        return ""
    own = parts[parts["name"] == parts["name"].iloc[0]]
    (largest,) = show.rows(own.nlargest(1, "ms"))
    return words.largest_part_of_a_token(largest.name, largest.part, largest.ms / own["ms"].sum())


def expected(report: Report, replicas: pd.DataFrame | None = None) -> Html:
    """`replicas` has the columns of `tables.replicas`, with `floor_ms`, `tpot_ms` and `unit_cost`."""
    replicas = recorded(report) if replicas is None else replicas
    # The doubt is a share of the time, so a range moves with a time that a cell has changed.
    moved = (replicas["tpot_ms"] / report.tables.recorded_replicas["tpot_ms"]).fillna(1.0)
    ends = {end: (replicas[end] * moved).fillna(replicas["tpot_ms"]) for end in ("tpot_p10_ms", "tpot_p90_ms")}
    return _for_each(report, replicas.assign(**ends), lambda own: _expected(report, own))


def _expected(report: Report, replicas: pd.DataFrame) -> Html:
    listed, timed = show.rows(replicas), replicas[~replicas["repeats"]].dropna(subset="tpot_ms")
    first = listed[0]
    rows = (
        Row(_cells(report, row), row.leading and bool(report.result.best), getattr(row, "anchor", "") or None)
        for row in listed
    )
    header = [
        "Device" if first.kind == "edge" else "One replica",
        "Floor",
        "Per token (TPOT)" if first.unit == "token" else f"Per {first.unit}",
    ]
    header += [*(["First token (TTFT)"] if first.unit == "token" else []), "Cost", "Evidence"]
    return blocks.join(
        charts.floor_and_expected(timed).html() if len(timed) else None,
        blocks.table("Each shortlisted option, as sized", header, rows, numeric=range(1, len(header) - 1)),
        blocks.note(
            first.cost_of
            and f"Cost is for {first.cost_of}: the workload’s whole bill with its idle hours, but without porting."
        ),
        _speculation(first),
    )


def _cells(report: Report, replica: Any) -> list[str | None]:
    times = [replica.floor_ms, replica.tpot_ms, *([replica.ttft_ms] if replica.unit == "token" else [])]
    load = None
    if replica.kind != "edge" and not replica.is_service:
        load = f"{replica.procurement}; {formats.count(replica.concurrency, 'request')} at once"
        if replica.share_of_chip < 1:
            load += f", on {formats.percent(replica.share_of_chip)} of a shared chip’s time"
    return [
        blocks.detail(replica.fleet, load),
        *(formats.milliseconds(time) if time else None for time in times),
        None if replica.unit_cost is None else report.money(replica.unit_cost),
        blocks.grade_badge(replica.grade) if replica.has_speed else blocks.badge("not measured", "caution"),
    ]


def _speculation(replica: Any) -> Html:
    if not replica.tpot_without_speculation_ms:
        return blocks.NOTHING
    return blocks.callout(
        "These figures count on speculative decoding",
        blocks.paragraph(words.speculation(replica)),
        tone="caution",
    )


def roofline(report: Report, replicas: pd.DataFrame | None = None) -> Html:
    """`replicas` has the columns of `tables.replicas`, with `ridge`."""
    curves = report.tables.load_curves
    return _for_each(report, replicas, lambda own: _roofline(own[~own["is_service"]], curves))


def _roofline(replicas: pd.DataFrame, curves: pd.DataFrame) -> Html:
    """For the first with chips of its own: a service's are not ours to load."""
    if replicas.empty:
        return blocks.NOTHING
    replica = show.rows(replicas)[0]
    if not (figure := charts.roofline(replica, curves[curves["replica"] == replicas.index[0]])):
        return blocks.NOTHING
    return figure.html() + blocks.paragraph(words.roofline_remark(replica))


def speed_and_cost(report: Report, curves: pd.DataFrame | None = None) -> Html:
    """`curves` has the columns of `tables.load_curves`."""
    points = report.tables.load_curves if curves is None else curves

    def chart(replicas: pd.DataFrame) -> Html:
        figure = charts.speed_against_cost(report, replicas, points)
        return figure.html() if figure else blocks.NOTHING

    return _for_each(report, report.tables.replicas.query("not repeats"), chart)


def layouts(report: Report, pools: pd.DataFrame | None = None) -> Html:
    """`pools` has the columns of `tables.worker_pools`."""
    pools = report.tables.worker_pools if pools is None else pools
    named = pools.join(report.tables.replicas[["workload", "fleet", "leading", "repeats"]])
    return show.for_each_workload(named[~named["repeats"]], lambda own: _layouts(report, own))


def _layouts(report: Report, pools: pd.DataFrame) -> Html:
    listed = show.rows(pools)
    rows = (Row(_pool_cells(pool), pool.leading and bool(report.result.best)) for pool in listed)
    header = ["One replica", "Pool", "Workers", "Chips in each", "How a worker divides the model"]
    caption = f"One replica for {formats.quoted(listed[0].workload)}, on each shortlisted option"
    placement = report.alternatives(listed[0].workload)[0]
    detail = placement.serving if placement.chips else None
    needs = complex_layout(placement)
    return blocks.join(
        blocks.table(caption, header, rows, numeric=[2, 3]),
        needs and blocks.callout("This layout takes skill to run", blocks.paragraph(needs), tone="caution"),
        blocks.note(
            "The requests share a prefix. Each group of chips that attends together keeps it once, which takes "
            f"{formats.gigabytes(detail.shared_kv_cache_gb)} in all on {listed[0].fleet}."
        )
        if detail and detail.shared_kv_cache_gb
        else None,
    )


def _pool_cells(pool: Any) -> list[str]:
    sent = pool.transfer_gb and f"sends {formats.gigabytes(pool.transfer_gb)} of cache a prompt"
    link = None
    if (span := max(pool.expert, pool.tensor)) > 1 and pool.scale_up_domain:
        where = "within" if span <= pool.scale_up_domain else "beyond"
        link = f"{where} the {formats.count(pool.scale_up_domain, 'chip')} that the fast links join"
    return [
        "" if pool.stage == "decode" else pool.fleet,
        blocks.detail(_STAGES[pool.stage], sent),
        formats.whole(pool.workers),
        formats.whole(pool.chips_per_worker),
        blocks.detail(_division(pool), link if pool.scale_up_domain != 1 else None),
    ]


def _division(pool: Any) -> str:
    layer = "each layer’s attention" if pool.expert > 1 else "each layer"
    ways = {
        f"experts spread over {formats.whole(pool.expert)} chips": pool.expert,
        f"{layer} split {formats.whole(pool.tensor)} ways": pool.tensor,
        f"{formats.whole(pool.pipeline)} pipeline stages": pool.pipeline,
    }
    return formats.capitalised(formats.listing(way for way, degree in ways.items() if degree > 1) or "whole")


def first_token(report: Report, parts: pd.DataFrame | None = None) -> Html:
    """`parts` has the columns of `tables.first_token_parts`."""
    parts = report.tables.first_token_parts if parts is None else parts
    if parts.empty:
        return blocks.NOTHING
    waits = parts.pivot(columns="part", values="ms")
    shown = {part: (title, formats.milliseconds) for part, title in _WAITS.items() if part in waits}
    waits = waits.assign(total=waits.sum(axis=1)).join(report.tables.replicas[["name", "kind", "leading", "repeats"]])
    return show.table(
        waits.query("kind != 'batch'"),
        "What the first token waits for, in the busiest hour",
        name="Replica",
        **shown,
        total=("First token", formats.milliseconds),
    )


def arithmetic(report: Report) -> Html:
    """The recorded floor, time and unit cost with the numbers put in, for books whose cells do not work them out."""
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
