"""A real run beside a tuned benchmark: the two MFUs, and where the slowdown between them comes from."""

from collections.abc import Iterator

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.charts import training as charts
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import VariableRow


def both_mfus(runs: pd.DataFrame) -> Html:
    """`runs` has the columns of `tables.runs`, with `mfu` and `benchmark_mfu`."""
    return blocks.NOTHING if runs.empty else charts.both_mfus(runs).html()


def slowdown_sources(report: Report, runs: pd.DataFrame) -> Html:
    """A note for each slowdown that applies to these rows of `tables.runs`, and for the rows that have none."""
    return blocks.join(*map(blocks.note, _sources(report, runs)))


def _sources(report: Report, runs: pd.DataFrame) -> Iterator[str]:
    for key, own in runs.groupby("slowdown_key", sort=False):
        yield _source(report.result.variable(str(key)), list(own["workload"].unique()))
    for run in show.rows(runs.dropna(subset="pilot_ratio").drop_duplicates(["workload", "accelerator"])):
        then = "It timed steady steps, so the slowdown still applies." if run.slowdown_key else ""
        if not run.slowdown_key and run.flops_per_sample is None:
            then = "It takes the slowdown’s place there. If it timed only a few steps, give it whole_run: false."
        yield (
            f"Your pilot of {formats.quoted(run.workload)} on {run.accelerator_name} reached "
            f"{formats.percent(run.pilot_ratio)} of the predicted rate. {then}"
        ).rstrip()
    if runs["flops_per_sample"].notna().any():
        yield "A network that is not a language model has no slowdown, as its rate is not fitted to benchmarks."


def _source(slowdown: VariableRow, workloads: list[str]) -> str:
    size = f"{formats.number(slowdown.value)} times as long as a benchmark"
    if slowdown.low != slowdown.high:
        size += f", with an 80% range of {formats.number(slowdown.low)} to {formats.number(slowdown.high)}"
    said = f"A real run of {formats.listing(map(formats.quoted, workloads))} takes {size}."
    if slowdown.basis == "profile":
        return f"{said} Your profile sets that, as {slowdown.key}."
    basis = f"Source: {slowdown.source}." if slowdown.source else "That is an assumption."
    return f"{said} {basis} Set {slowdown.key} from your own past runs, or give a pilot of a whole run."
