"""The speed to expect, what limits it, and what it costs. A table that is not given is the record's."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.charts import latency as charts
from silicon_playbook.report import Report

_MOST_IN_THE_ANSWER = 3


def recorded(report: Report) -> pd.DataFrame:
    return report.tables.replicas.join(report.tables.recorded_replicas)


def _for_each(report: Report, replicas: pd.DataFrame | None, part: Callable[[pd.DataFrame], Html]) -> Html:
    return show.for_each_workload(recorded(report) if replicas is None else replicas, part)


def answer(report: Report) -> Html:
    served = show.rows(recorded(report).query("leading"))
    if not served:
        return blocks.lead("No plan in view serves a model.")
    if len(served) > _MOST_IN_THE_ANSWER:
        fastest = min(served, key=lambda replica: replica.limit_ms or float("inf"))
        return blocks.lead(f"The plan serves {len(served)} workloads.", _finding(report, fastest))
    over = None if report.result.best else "These figures are for the best plan over the budget."
    return blocks.lead(*(_finding(report, replica, len(served) == 1) for replica in served), over)


def _finding(report: Report, replica: Any, with_cost: bool = True) -> str:
    name = formats.quoted(replica.workload)
    if replica.tpot_ms is None:
        return f"{name} runs on {replica.fleet}, whose speed is not published."
    finding = f"On {replica.fleet}, {name} takes {formats.milliseconds(replica.tpot_ms)} a {replica.unit}"
    if replica.kind == "batch":
        finding += ", with no limit but its deadline"
    if replica.limit_ms:
        finding += f", against a limit of {formats.milliseconds(replica.limit_ms)}"
    if replica.ttft_ms and replica.ttft_limit_ms:
        first, limit = formats.milliseconds(replica.ttft_ms), formats.milliseconds(replica.ttft_limit_ms)
        finding += f". The first takes {first}, against {limit}"
    if replica.unit_cost is None or not with_cost:
        return f"{finding}."
    aside = ", prompts included" if replica.cost_id == "million_output_tokens" else ""
    return f"{finding}. It costs {report.money(replica.unit_cost)} for {replica.cost_of}{aside}."


def largest_part(parts: pd.DataFrame) -> str:
    """A title for a chart of each replica's `name`, `part` and `ms`. It speaks of the first."""
    if parts.empty:
        return ""
    own = parts[parts["name"] == parts["name"].iloc[0]]
    (largest,) = show.rows(own.nlargest(1, "ms"))
    part = largest.part if largest.part[:2].isupper() else largest.part.lower()
    return f"The largest part for {largest.name} is {part}, at {formats.percent(largest.ms / own['ms'].sum())}"


def expected(report: Report, replicas: pd.DataFrame | None = None) -> Html:
    """`replicas` has the columns of `tables.replicas`, with `floor_ms`, `tpot_ms` and `unit_cost`."""
    replicas = recorded(report) if replicas is None else replicas
    # The doubt is a share of the time, so a range moves with a time that a cell has changed.
    moved = (replicas["tpot_ms"] / report.tables.recorded_replicas["tpot_ms"]).fillna(1.0)
    ends = {end: (replicas[end] * moved).fillna(replicas["tpot_ms"]) for end in ("tpot_p10_ms", "tpot_p90_ms")}
    return _for_each(report, replicas.assign(**ends), lambda own: _expected(report, own))


def _expected(report: Report, replicas: pd.DataFrame) -> Html:
    listed, timed = show.rows(replicas), replicas.dropna(subset="tpot_ms")
    first = listed[0]
    rows = (
        Row(_cells(report, row), row.leading and bool(report.result.best), getattr(row, "anchor", "") or None)
        for row in listed
    )
    header = ["Device" if first.kind == "edge" else "One replica", "Floor", f"A {first.unit}"]
    header += [*(["First token"] if first.unit == "token" else []), "Cost", "Evidence"]
    return blocks.join(
        charts.floor_and_expected(timed).html() if len(timed) else None,
        blocks.table("Each shortlisted option, as sized", header, rows, numeric=range(1, len(header) - 1)),
        blocks.note(
            first.cost_of
            and f"Cost is for {first.cost_of}. It carries the workload’s whole bill, idle hours too, but no porting."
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
        blocks.detail(replica.fleet.removesuffix(f", {replica.procurement}") if load else replica.fleet, load),
        *(formats.milliseconds(time) if time else None for time in times),
        None if replica.unit_cost is None else report.money(replica.unit_cost),
        blocks.grade_badge(replica.grade) if replica.has_speed else blocks.badge("not measured", "caution"),
    ]


def _speculation(replica: Any) -> Html:
    if not replica.tpot_without_speculation_ms:
        return blocks.NOTHING
    return blocks.callout(
        "These figures count on speculative decoding",
        blocks.paragraph(
            "Several tokens are drafted for each read of the weights, by a small model or by this one’s own layers.",
            "That can beat the floor.",
            f"Without it, a token takes {formats.milliseconds(replica.tpot_without_speculation_ms)} "
            f"on {replica.fleet}.",
        ),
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
    if replica.in_sram:
        remark = (
            "Machines that serve from on-chip memory run far below this ceiling, "
            "so their speed comes from measurements."
        )
        return figure.html() + blocks.paragraph(remark)
    return figure.html() + blocks.paragraph(_compute_bound(replica) if replica.kind != "edge" else None)


def _compute_bound(replica: Any) -> str:
    if replica.compute_bound_batch is None:
        return "No batch is large enough for compute to take over."
    if replica.compute_bound_batch <= 1:
        return "Compute is the limit even for one request."
    return (
        f"Counting the weights alone, compute takes over from memory at a batch of about "
        f"{formats.whole(replica.compute_bound_batch)}; "
        f"this replica runs {formats.count(replica.concurrency, 'request')} at once."
    )


def speed_and_cost(report: Report, curves: pd.DataFrame | None = None) -> Html:
    """`curves` has the columns of `tables.load_curves`."""
    points = report.tables.load_curves if curves is None else curves

    def chart(replicas: pd.DataFrame) -> Html:
        figure = charts.speed_against_cost(report, replicas, points)
        return figure.html() if figure else blocks.NOTHING

    return _for_each(report, report.tables.replicas, chart)
