"""Each run's time, step and scaling. A table that is not given is the record's."""

from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.charts import training as charts
from silicon_playbook.report import Report

_MOST_IN_THE_ANSWER = 3


def recorded(report: Report) -> pd.DataFrame:
    tables = report.tables
    return tables.runs.join(tables.training_work, on="workload").join(tables.recorded_runs)


def answer(report: Report) -> Html:
    runs = show.rows(recorded(report).query("leading"))
    if not runs:
        return blocks.lead("No plan in view has a training run.")
    if len(runs) > _MOST_IN_THE_ANSWER:
        tightest = max(runs, key=lambda run: run.days / run.deadline_days)
        return blocks.lead(f"Of {len(runs)} training workloads, one is nearest its deadline.", _finding(tightest))
    over = None if report.result.best else "These figures are for the best plan over the budget."
    return blocks.lead(*map(_finding, runs), over)


def _finding(run: Any) -> str:
    each = formats.count(run.chips, "chip")
    split = f" It runs {run.side_by_side:.0f} trials at a time, on {each} each." if run.side_by_side > 1 else ""
    if run.generating_days:
        split += f" Generating the rollouts takes {formats.days(run.generating_days)} of that."
    if formats.percent(run.benchmark_mfu) != formats.percent(run.mfu):
        split += f" A tuned benchmark would reach {formats.percent(run.benchmark_mfu)} MFU."
    return (
        f"A {_noun(run)} of {formats.quoted(run.workload)} takes {formats.days(run.days)} on "
        f"{formats.whole(run.chips * run.side_by_side)} {run.accelerator_name} at "
        f"{formats.percent(run.mfu)} MFU{' while updating' if run.generating_days else ''}, against a deadline of "
        f"{formats.days(run.deadline_days)}.{split}"
    )


def _noun(run: Any) -> str:
    return "sweep" if run.kind == "sweep" else "run"


def time_to_train(report: Report, runs: pd.DataFrame | None = None) -> Html:
    """`runs` has the columns of `tables.runs`, with `days`, `deadline_days` and `mfu`."""
    runs = recorded(report) if runs is None else runs
    # The doubt is a share of the time, so a range moves with a time that a cell has changed.
    moved = runs["days"] / report.tables.recorded_runs["days"]
    runs = runs.assign(days_p10=runs["days_p10"] * moved, days_p90=runs["days_p90"] * moved)
    shown = show.for_each_workload(
        runs, lambda own: charts.days_against_deadline(own).html() + _comparison(report, own)
    )
    return shown and shown + blocks.note(
        "For reinforcement learning, MFU and the step are those of updating, and the time includes generating."
        if runs["generated_tokens"].notna().any()
        else None,
        "Costs leave out porting. Each fleet is sized to meet the deadline with "
        f"{formats.percent(report.inputs.profile.finance.confidence)} confidence,",
        "so a less certain speed needs more chips.",
        _usual_mfu(report, runs),
    )


def _usual_mfu(report: Report, runs: pd.DataFrame) -> str | None:
    platforms = (report.inputs.catalogue.platforms[name] for name in runs["platform"].unique())
    usual = [f"{platform.name} ({platform.usual_mfu})" for platform in platforms if platform.usual_mfu]
    return f"For comparison, undated rules of thumb for a benchmark’s MFU: {formats.listing(usual)}." if usual else None


def _comparison(report: Report, runs: pd.DataFrame) -> Html:
    listed = show.rows(runs)
    rows = (
        Row(
            [
                blocks.detail(run.accelerator_name, run.procurement),
                formats.whole(run.chips * run.side_by_side),
                blocks.detail(
                    formats.days(run.days), formats.between(formats.days(run.days_p10), formats.days(run.days_p90))
                ),
                blocks.detail(formats.percent(run.mfu), formats.precision(run.precision)),
                None if run.cost_per_run is None else report.money(run.cost_per_run),
                blocks.grade_badge(run.grade),
            ],
            highlight=run.leading and bool(report.result.best),
        )
        for run in listed
    )
    kind = _noun(listed[0])
    header = ["Accelerator", "Chips", "Time, with 80% range", "MFU, real run", f"Cost a {kind}", "Evidence"]
    return blocks.table(f"The same {kind} on each shortlisted accelerator", header, rows, numeric=range(1, 5))


def step(report: Report, parts: pd.DataFrame | None = None) -> Html:
    """`parts` has the columns of `tables.step_parts`."""
    tables = report.tables
    steps, memory = tables.recorded_steps if parts is None else parts, tables.training_memory
    runs = tables.runs
    runs = runs[runs.index.isin(steps["run"])]
    return show.for_each_workload(runs, lambda own: charts.step_breakdown(own, steps).html() + _layouts(own, memory))


def _layouts(runs: pd.DataFrame, memory: pd.DataFrame) -> Html:
    rows = []
    for run in show.rows(runs.reset_index()):
        parts = memory[(memory["run"] == run.run) & (memory["gb"] > 0)]
        held = formats.gigabytes(parts["gb"].sum())
        held += f" of {formats.gigabytes(run.chip_memory_gb)}" if run.chip_memory_gb else ""
        each = "; ".join(f"{formats.part_name(part.part)} {formats.gigabytes(part.gb)}" for part in show.rows(parts))
        again = "No" if run.recompute == "none" else formats.capitalised(run.recompute)
        rows.append([run.fleet, run.layout, again, blocks.detail(held, each)])
    header = ["Fleet", "Parallelism", "Recomputation", "Memory on each chip"]
    return blocks.folded("Layouts and memory", blocks.table("The fastest layout that fits", header, rows))


def scaling(report: Report, runs: pd.DataFrame | None = None, points: pd.DataFrame | None = None) -> Html:
    """For each workload's leading run. `points` has the columns of `tables.scaling`."""
    runs, every = recorded(report) if runs is None else runs, report.tables.scaling if points is None else points

    def chart(own: pd.DataFrame) -> Html:
        of_run = every[every["run"] == own.index[0]]
        return charts.scaling(show.rows(own)[0], of_run).html() if of_run["same_batch"].sum() > 1 else blocks.NOTHING

    return show.for_each_workload(runs, chart)
