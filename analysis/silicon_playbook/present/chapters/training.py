"""Training: how long, on how many chips and at what MFU. A table that is not given is the record's."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import performance as words
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.charts import training as charts
from silicon_playbook.report import Report


def recorded(report: Report) -> pd.DataFrame:
    """Returns `tables.runs`, with each run's work and the figures that the record holds for it."""
    tables = report.tables
    return tables.runs.join(tables.training_work, on="workload").join(tables.recorded_runs)


def answer(report: Report) -> Html:
    return blocks.lead(*words.training_findings(report, show.rows(recorded(report).query("leading"))))


def time_to_train(report: Report, runs: pd.DataFrame | None = None) -> Html:
    """`runs` has the columns of `tables.runs`, with `days`, `deadline_days` and `mfu`."""
    runs = recorded(report) if runs is None else runs
    # The doubt is a share of the time, so a range moves with a time that a cell has changed.
    moved = runs["days"] / report.tables.recorded_runs["days"]
    runs = runs.assign(days_p10=runs["days_p10"] * moved, days_p90=runs["days_p90"] * moved)
    shown = show.for_each_workload(
        runs, lambda own: charts.days_against_deadline(own[~own["repeats"]]).html() + _comparison(report, own)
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
    kind = words.run_noun(listed[0])
    header = ["Accelerator", "Chips", "Time, with 80% range", "MFU, real run", f"Cost a {kind}", "Evidence"]
    return blocks.table(f"The same {kind} on each shortlisted accelerator", header, rows, numeric=range(1, 5))


def step(report: Report, parts: pd.DataFrame | None = None) -> Html:
    """`parts` has the columns of `tables.step_parts`."""
    tables = report.tables
    steps, memory = tables.recorded_steps if parts is None else parts, tables.training_memory
    runs = tables.runs
    runs = runs[runs.index.isin(steps["run"]) & ~runs["repeats"]]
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


def both_mfus(runs: pd.DataFrame) -> Html:
    """`runs` has the columns of `tables.runs`, with `mfu` and `benchmark_mfu`."""
    runs = runs[~runs["repeats"]]
    return blocks.NOTHING if runs.empty else charts.both_mfus(runs).html()


def slowdown_sources(report: Report, runs: pd.DataFrame) -> Html:
    """A note for each slowdown that applies to these rows of `tables.runs`, and for the rows that have none."""
    return blocks.join(*map(blocks.note, _sources(report, runs)))


def _sources(report: Report, runs: pd.DataFrame) -> Iterator[str]:
    for key, own in runs.groupby("slowdown_key", sort=False):
        yield words.slowdown_source(report.result.variable(str(key)), list(own["workload"].unique()))
    piloted = runs.dropna(subset="pilot_ratio").drop_duplicates(["workload", "accelerator"])
    yield from map(words.pilot_against_prediction, show.rows(piloted))
    if runs["flops_per_sample"].notna().any():
        yield "A network that is not a language model has no slowdown, as its rate is not fitted to benchmarks."


def arithmetic(report: Report) -> Html:
    """The recorded rate, MFU and days with the numbers put in, for books whose cells do not work them out."""
    return blocks.join(*(_arithmetic(report, run) for run in show.rows(recorded(report).query("leading"))))


def _arithmetic(report: Report, run: Any) -> Html:
    flops = next(summary.flops_per_token for summary in report.result.workloads if summary.name == run.workload)
    rate, rounds = formats.number(run.tokens_per_second, 4), run.rounds > 1
    peak = blocks.accelerator_link(f"{formats.number(run.peak_tflops, 4)} TFLOPS", run.accelerator)
    updating = formats.days(run.days - (run.generating_days or 0))
    return blocks.folded(
        f"{formats.quoted(run.workload)} on {run.accelerator_name}",
        blocks.formula(
            "MFU",
            f"{run.unit}s a second × FLOPs a {run.unit} ÷ (chips × dense peak)",
            blocks.join(f"{rate} × {formats.compact(flops, 4)} ÷ ({formats.whole(run.chips)} × ", peak, ")"),
            formats.percent(run.mfu, 3),
        ),
        blocks.formula(
            "Time updating" if run.generating_days else "Time",
            f"{run.unit}s{' × rounds of trials' if rounds else ''} ÷ ({run.unit}s a second × share "
            "of time not lost to failures and checkpoints)",
            f"{formats.compact(run.tokens, 4)}{f' × {run.rounds:.0f}' if rounds else ''} "
            f"÷ ({rate} × {formats.percent(run.goodput, 3)})",
            updating,
        ),
        _generating(run, updating) if run.generating_days else None,
        blocks.note(blocks.link("How far the model misses published runs", "evidence.html#accuracy")),
        anchor=blocks.anchor("workings", run.workload),
    )


def _generating(run: Any, updating: str) -> Html:
    generating = formats.days(run.generating_days)
    return blocks.join(
        blocks.formula(
            "Time generating",
            "tokens in all the answers ÷ tokens a second for the fleet",
            f"{formats.compact(run.generated_tokens, 4)} ÷ {formats.number(run.generating_tokens_per_second, 4)}",
            generating,
        ),
        blocks.formula("Time", "updating + generating", f"{updating} + {generating}", formats.days(run.days)),
    )
