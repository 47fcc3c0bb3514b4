"""`playbook analyze`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.cli.options import (
    JsonOption,
    PricesOption,
    SetOption,
    WorkspaceOption,
    warn,
    workspace_of,
)
from silicon_playbook.cli.prices import show_progress


def analyze(
    context: typer.Context,
    profile: Annotated[Path, typer.Argument(metavar="PROFILE", help="The proposal, in YAML or JSON.")],
    settings: SetOption = None,
    prices: PricesOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show the decision in the terminal. Writes nothing."""
    gc.disable()  # One analysis, and the process ends.
    from silicon_playbook.load import load_checked
    from silicon_playbook.study import analyze_inputs

    folder = workspace_of(context, workspace)
    inputs, asides, _ = load_checked(profile, folder, settings or (), prices or (), show_progress)
    result = analyze_inputs(inputs)
    for warning in (*asides, *result.warnings):
        warn(warning)
    if as_json:
        typer.echo(result.model_dump_json().encode())
        return

    from silicon_playbook.present.terminal import print_decision
    from silicon_playbook.report import Report

    print_decision(Report(inputs, result))
