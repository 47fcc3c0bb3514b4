"""Workloads: what must run, and how much memory and compute it takes."""

from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import (
    BatchWorkload,
    EdgeWorkload,
    RequestWorkload,
    RlWorkload,
    RunWorkload,
    ServingWorkload,
    Workload,
    unit_of_work,
)
from silicon_playbook.narrative.checklists.plan import needs_in_words
from silicon_playbook.narrative.performance import per_output
from silicon_playbook.narrative.workloads import demands, stated
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Tile
from silicon_playbook.present.charts.memory import memory_fit
from silicon_playbook.report import Report
from silicon_playbook.result.performance import WorkloadSummary

_MOST_BARS = 8
_METHODS = {"full": "All weights", "lora": "LoRA adapters", "qlora": "QLoRA adapters"}


def answer(report: Report) -> Html:
    return blocks.lead(*demands(report))


def _memory_gb(workload: WorkloadSummary) -> float:
    return sum(workload.memory_gb.values())


def each(
    report: Report,
    workloads: pd.DataFrame | None = None,
    fits: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
) -> Html:
    """Rows of `tables.workloads`, each with its own rows of `tables.memory_fits` and `tables.loads`."""
    tables = report.result.tables
    fits = tables.memory_fits if fits is None else fits
    loads = tables.loads if loads is None else loads
    return blocks.join(
        *(
            _workload(report, row, fits[fits["workload"] == row.workload], loads[loads["workload"] == row.workload])
            for row in show.rows(tables.workloads if workloads is None else workloads)
        )
    )


def _workload(report: Report, row: Any, fits: pd.DataFrame, loads: pd.DataFrame) -> Html:
    summary = next(summary for summary in report.result.workloads if summary.name == row.workload)
    wafers = [name for name, chip in report.inputs.catalogue.accelerators.items() if chip.design == "wafer"]
    streamed = fits["accelerator"].isin(wafers if row.flops_per_run else [])
    held = fits[~streamed].sort_values("chip_memory_gb", ascending=False, kind="stable")
    drawn = _fits_to_draw(report, row.workload, held)
    noun = "device" if row.kind == "edge" else "chip"
    return blocks.join(
        blocks.heading(row.workload, blocks.anchor("workload", row.workload)),
        _tiles(report, row),
        blocks.definitions(_requirements(report, summary)),
        memory_fit(report, drawn, row.memory_gb, noun).html() if len(drawn) > 1 else None,
        blocks.note("A wafer need not hold this: to train, it streams the weights from external memory.")
        if streamed.any()
        else None,
        _arithmetic(report, summary, held, loads),
    )


def _tiles(report: Report, row: Any) -> Html:
    size = None
    if row.total_params:
        sparse = row.active_params and row.active_params < row.total_params
        active = f"{formats.compact(row.active_params)} active for a token" if sparse else row.model
        size = Tile("Parameters", formats.compact(row.total_params), active)
    held = "before activations" if row.flops_per_run else f"at {formats.precision(row.precision)}"
    work = Tile(
        f"FLOPs a {report.unit_of_work(row.workload)}",
        formats.compact(row.flops_per_token),
        "to train" if row.flops_per_run else "to run",
    )
    return blocks.tiles(size, Tile("Memory", formats.gigabytes(row.memory_gb), held), work)


def _requirements(report: Report, summary: WorkloadSummary) -> list[tuple[str, str]]:
    workload, unit = report.workload(summary.name), report.unit_of_work(summary.name)
    inferred = isinstance(workload.model, Model) and workload.model.inferred
    shape = blocks.badge("usual shape assumed", "caution") if inferred else None
    facts: dict[str, str | None] = {
        "Work": blocks.join(
            f"{formats.capitalised(formats.KINDS[summary.kind])}: {summary.model}", shape, separator=" "
        )
    }
    facts |= _of_model(workload)
    if isinstance(workload, RunWorkload):
        facts |= _training(workload, unit)
    elif isinstance(workload, BatchWorkload):
        facts |= _batch(workload) | _requests(workload, unit)
    elif isinstance(workload, ServingWorkload):
        facts |= _serving(workload) | _requests(workload, unit)
    else:
        facts |= _edge(workload) | _requests(workload, unit)
    facts["Starts"] = formats.day(workload.starts) if workload.starts else None
    facts["Ends"] = formats.day(workload.ends) if workload.ends else None
    facts["Chips"] = "Its own, shared with no other workload" if workload.dedicated else None
    facts["Precisions accepted"] = formats.listing(map(formats.precision, workload.precisions), "or")
    facts["Cannot do without"] = needs_in_words(workload.needs)
    return [(name, fact) for name, fact in facts.items() if fact]


def _of_model(workload: Workload) -> dict[str, str | None]:
    model = workload.model
    if isinstance(model, Model):
        trained = ", which training does not use" if isinstance(workload, RunWorkload) else ""
        return {"Ships in": model.quantization.name + trained if model.quantization else None}
    if model.preset is None:
        return {}
    return {
        f"One {unit_of_work(workload)}": formats.capitalised(model.preset.sample),
        "Its forward FLOPs": formats.capitalised(model.preset.working),
        "Source": model.preset.source,
    }


def _training(workload: RunWorkload, unit: str) -> dict[str, str | None]:
    run = "sweep" if workload.kind == "sweep" else "run"
    size = f"{stated(workload.tokens)} {unit}s"
    if workload.epochs != 1:
        size += f" for {formats.count(workload.epochs, 'epoch')}"
    if workload.trials > 1:
        size = f"{formats.count(workload.trials, 'trial')}, each of {size}"
    if isinstance(workload, RlWorkload):
        size = (
            f"{stated(workload.rollouts)} rollouts, each of {stated(workload.input_tokens)} tokens in "
            f"and {stated(workload.output_tokens)} out"
        )
    batch = f"{formats.compact(workload.global_batch_tokens)} {unit}s"
    if unit == "token":
        batch += f", in sequences of {formats.whole(workload.sequence_length)}"
    return {
        f"One {run}": size,
        "Deadline": f"{formats.days(workload.deadline_days)} for a {run}",
        f"{formats.capitalised(run)}s a year": None if workload.run_dates else stated(workload.runs_per_year),
        f"{formats.capitalised(run)}s begin on": formats.listing(map(formats.day, workload.run_dates)),
        "What is trained": _METHODS[workload.method] if workload.kind != "pretraining" else None,
        "Batch": batch,
    }


def _serving(workload: ServingWorkload) -> dict[str, str | None]:
    hours, growth = workload.load_by_hour, workload.growth_per_year
    when = " at the start" if growth.low or growth.high else ""
    return {
        "Requests a second": f"{stated(workload.average_requests_per_second)} on average{when}, "
        f"and {stated(workload.peak_to_average)} times that in the busiest hour",
        "Busiest hour": f"From {hours.index(max(hours)):02}:00, in the day’s load as you gave it" if hours else None,
        **_growth_and_services(workload),
    }


def _batch(workload: BatchWorkload) -> dict[str, str | None]:
    return {
        "Requests a month": stated(workload.requests_per_month),
        "Deadline": f"{formats.count(workload.deadline_hours, 'hour')} for a request",
        **_growth_and_services(workload),
    }


def _growth_and_services(workload: RequestWorkload) -> dict[str, str | None]:
    growth = workload.growth_per_year
    return {
        "Growth": f"{stated(growth, share=True)} a year" if growth.low or growth.high else None,
        "Per-token services": None if workload.own_weights else "Accepted",
    }


def _edge(workload: EdgeWorkload) -> dict[str, str | None]:
    watts, frames = workload.max_watts, workload.frames_per_second
    return {
        "Devices": f"{formats.whole(workload.devices)}, busy for {stated(workload.duty_cycle, share=True)} of the day",
        "Power limit": f"{formats.number(watts)} W a device" if watts else None,
        "Frames a second": formats.number(frames) if frames else None,
    }


def _requests(workload: RequestWorkload | EdgeWorkload, unit: str) -> dict[str, str | None]:
    each = per_output(unit) + (" (TPOT)" if unit == "token" else "")
    limits = {"to the first token (TTFT)": workload.max_ttft_ms, each: workload.max_tpot_ms}
    latency = formats.listing(f"{formats.milliseconds(ms)} {what}" for what, ms in limits.items() if ms)
    if latency and isinstance(workload, ServingWorkload):
        latency += f", for {formats.percent(workload.latency_percentile, 4)} of the busiest hour"
    request = f"{stated(workload.input_tokens)} tokens in, {stated(workload.output_tokens)} out"
    return {"A request": request if unit == "token" else None, "Latency limits": latency}


def _fits_to_draw(report: Report, workload: str, fits: pd.DataFrame) -> pd.DataFrame:
    """The shortlist's accelerators, with the roomiest of the rest where those are too few to compare."""
    in_view = fits["accelerator"].isin([placement.accelerator for placement in report.alternatives(workload)])
    return (fits[in_view] if in_view.sum() > 2 else pd.concat([fits[in_view], fits[~in_view]])).head(_MOST_BARS)


def _arithmetic(report: Report, summary: WorkloadSummary, held: pd.DataFrame, loads: pd.DataFrame) -> Html:
    parts = {formats.part_name(part): size for part, size in summary.memory_gb.items() if size}
    memory = blocks.formula(
        "Memory",
        " + ".join(parts),
        " + ".join(map(formats.gigabytes, parts.values())),
        formats.gigabytes(_memory_gb(summary)),
    )
    fits = (
        [fit.accelerator_name, formats.gigabytes(fit.chip_memory_gb), formats.whole(fit.least_chips)]
        for fit in show.rows(held)
    )
    units = "Devices" if summary.kind == "edge" else "Chips"
    return blocks.folded(
        "The arithmetic",
        memory if len(parts) > 1 else None,
        _compute(report, summary),
        _flops_note(summary),
        _loads(report.workload(summary.name), loads),
        blocks.table(f"{units} needed for that memory alone", ["Accelerator", "Memory", units], fits, numeric=[1, 2]),
    )


def _loads(workload: Workload, loads: pd.DataFrame) -> Html:
    """A load that grows or shrinks peaks on the year's last or first day, so that day's average is shown too."""
    ratio = workload.peak_to_average.median if isinstance(workload, ServingWorkload) else 1.0
    header = ["Period", "Average over the year", "Average on its busiest day"]
    header += [f"That day’s busiest hour (× {formats.number(ratio)})"] if isinstance(workload, ServingWorkload) else []
    rows = (
        [f"Year {row.year}", *map(formats.number, (row.average, row.peak / ratio, row.peak))][: len(header)]
        for row in show.rows(loads)
    )
    return blocks.table("Requests a second, central case", header, rows, numeric=range(1, len(header)))


def _flops_note(summary: WorkloadSummary) -> Html:
    if not summary.active_params:
        return blocks.NOTHING
    passes = "the forward and backward passes, with attention" if summary.flops_per_run else "one forward pass"
    each = formats.number(summary.flops_per_token / summary.active_params)
    return blocks.note(
        f"A token takes {each} FLOPs for each active parameter, in {passes}.",
        "An input embedding is looked up and not multiplied, so it takes none.",
    )


def _compute(report: Report, summary: WorkloadSummary) -> Html:
    workload, unit = report.workload(summary.name), report.unit_of_work(summary.name)
    if not isinstance(workload, RunWorkload) or summary.flops_per_run is None:
        return blocks.NOTHING
    factors = {
        f"FLOPs a {unit}": summary.flops_per_token,
        f"{unit}s": workload.tokens.median,
        "epochs": workload.epochs,
        "trials": workload.trials,
    }
    shown = {name: formats.compact(factor, 4) for name, factor in factors.items() if factor != 1}
    total = f"{formats.scientific(summary.flops_per_run)} FLOPs"
    return blocks.formula(
        "Compute for updating" if workload.kind == "rl" else "Compute",
        " × ".join(shown),
        " × ".join(shown.values()),
        total,
    )
