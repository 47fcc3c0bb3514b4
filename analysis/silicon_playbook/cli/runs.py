"""`playbook predict`, `playbook validate` and `playbook calibrate`."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from silicon_playbook.cli.options import JsonOption, WorkspaceOption, warn, workspace_of
from silicon_playbook.errors import InputError, Problem

if TYPE_CHECKING:
    from silicon_playbook.inputs.calibration import Calibration, Score
    from silicon_playbook.inputs.runs import ServingRun, TrainingRun
    from silicon_playbook.performance.runs.cases import FitCase


def predict(
    context: typer.Context,
    runs: Annotated[Path, typer.Argument(metavar="RUNS.csv", show_default=False)],
    workspace: WorkspaceOption = None,
) -> None:
    """Predict each benchmark run in a table, with its 80% interval, as CSV."""
    from silicon_playbook.csv_text import csv_text
    from silicon_playbook.inputs.calibration import load_calibration
    from silicon_playbook.performance.runs.predict import predict_runs

    predictions = predict_runs(_read(runs, workspace_of(context, workspace)), load_calibration())
    rows = [
        (one.run.id, one.metric, *(float(f"{value:.6g}") for value in (one.predicted, one.low, one.high)))
        for one in predictions
    ]
    typer.echo(csv_text([("id", "metric", "predicted", "low", "high"), *rows]).encode("utf-8"), nl=False)


def validate(
    context: typer.Context,
    runs: Annotated[Path | None, typer.Argument(metavar="[RUNS.csv]", show_default=False)] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Score the predictions against your measurements, or show their error on published runs."""
    from silicon_playbook.formats import count
    from silicon_playbook.inputs.calibration import load_calibration
    from silicon_playbook.performance.runs.predict import predict_runs, score

    calibration = load_calibration()
    if runs is None:
        _show_held_out(calibration, as_json)
        return
    table = _read(runs, workspace_of(context, workspace))
    measured = [run for run in table if run.measured]
    if not measured:
        raise InputError(Problem("has no measurement to score; `playbook predict` needs none", str(runs)))
    if len(measured) < len(table):
        warn(f"left out {count(len(table) - len(measured), 'run')} with no measurement")
    _show(score(predict_runs(measured, calibration)), "Your runs, against the bundled calibration", as_json)


def calibrate(
    output: Annotated[
        Path | None,
        typer.Option("--output", metavar="FILE", help="Write the calibration here.", show_default=False),
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Fit the performance models to the bundled measurements again, and show their error."""
    from silicon_playbook.inputs.calibration import calibration_text
    from silicon_playbook.performance.runs import calibrate as fit

    def progress(folds: "Sequence[list[FitCase]]") -> "Iterator[list[FitCase]]":
        with typer.progressbar(folds, label="Leaving out some runs at a time", file=sys.stderr) as shown:
            yield from shown

    if output and not output.absolute().parent.is_dir():
        raise InputError(Problem("its folder does not exist", str(output)))
    calibration = fit.calibrate(progress)
    if output:
        output.write_text(calibration_text(calibration), encoding="utf-8")
    _show_held_out(calibration, as_json)


def _read(path: Path, workspace: Path) -> "list[TrainingRun | ServingRun]":
    from silicon_playbook.inputs.accelerator import load_accelerators
    from silicon_playbook.inputs.models.lookup import load_models
    from silicon_playbook.inputs.runs import read_runs
    from silicon_playbook.performance.runs.predict import beyond_memory

    runs = read_runs(path, load_accelerators(workspace), load_models(workspace), warn)
    for reason in filter(None, map(beyond_memory, runs)):
        warn(f"{path}: {reason}")
    return runs


def _show_held_out(calibration: "Calibration", as_json: bool) -> None:
    if not as_json:
        title = "Published runs, each predicted by a fit without its source's runs of that model on that chip"
        _show(calibration.group_scores, title, as_json)
        typer.echo()
    _show(calibration.scores, "Published runs, each predicted by a fit without its source family", as_json)


def _show(scores: "Sequence[Score]", title: str, as_json: bool) -> None:
    from silicon_playbook.narrative.model_text import print_scores

    if as_json:
        typer.echo(json.dumps([one.model_dump() for one in scores], indent=2))
    else:
        print_scores(title, scores)
