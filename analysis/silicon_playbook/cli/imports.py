"""`playbook import`: what a team's own benchmarks, logs, traces and usage measured."""

import json
from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.cli.options import JsonOption, WorkspaceOption
from silicon_playbook.cli.prices import show_progress
from silicon_playbook.errors import InputError, Problem


def import_files(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", show_default=False)],
    as_json: JsonOption = False,
    _: WorkspaceOption = None,
) -> None:
    """What a benchmark, a training log, a request trace or sacct's output measured, with profile lines to paste.

    Reads vLLM, SGLang, AIPerf and GuideLLM; Megatron-LM, torchtitan and MaxText; and any CSV or JSON Lines with a
    time and token counts. It keeps and changes nothing.
    """
    from silicon_playbook.inputs.measured import read_measured
    from silicon_playbook.narrative.measured_text import measured_text

    found = []
    problems: list[Problem] = []
    for path in files:
        try:
            found.append((path, read_measured(path, show_progress)))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    if as_json:
        items = [
            {"kind": run.kind, "file": path.name, "run": at} | run.model_dump(mode="json")
            for path, runs in found
            for at, run in enumerate(runs, 1)
        ]
        typer.echo(json.dumps(items, indent=2, allow_nan=False))
    else:
        typer.echo("\n".join(measured_text(path, runs) for path, runs in found), nl=False)
