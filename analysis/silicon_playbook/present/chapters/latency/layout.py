"""How each replica is laid out, and what the first token waits for."""

from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative.summary.cautions import complex_layout
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.report import Report

_STAGES = {"both": "Prefill and decoding", "prefill": "Prefill", "decode": "Decoding"}
_WAITS = {"intake": "Intake", "queue": "Other prompts", "prefill": "Own prefill", "transfer": "Cache transfer"}


def layouts(report: Report, pools: pd.DataFrame | None = None) -> Html:
    """`pools` has the columns of `tables.worker_pools`."""
    pools = report.tables.worker_pools if pools is None else pools
    named = pools.join(report.tables.replicas[["workload", "fleet", "leading"]])
    named = named.drop_duplicates([*pools.columns, "workload", "fleet"])
    return show.for_each_workload(named, lambda own: _layouts(report, own))


def _layouts(report: Report, pools: pd.DataFrame) -> Html:
    listed = show.rows(pools)
    rows = (Row(_cells(pool), pool.leading and bool(report.result.best)) for pool in listed)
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


def _cells(pool: Any) -> list[str]:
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
    waits = waits.assign(total=waits.sum(axis=1)).join(report.tables.replicas[["name", "kind", "leading"]])
    return show.table(
        waits.query("kind != 'batch'").drop_duplicates(["name", "total"]),
        "What the first token waits for, in the busiest hour",
        name="Replica",
        **shown,
        total=("First token", formats.milliseconds),
    )
