"""`playbook check`: every problem of every profile, at once."""

from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.cli.options import SetOption, WorkspaceOption, warn, workspace_of
from silicon_playbook.cli.prices import show_progress
from silicon_playbook.errors import InputError, Problem


def check(
    context: typer.Context,
    profiles: Annotated[list[Path], typer.Argument(metavar="PROFILE...")],
    settings: SetOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """List every problem in these profiles, each with its file, line and key."""
    from silicon_playbook.formats import count
    from silicon_playbook.load import load_checked

    folder = workspace_of(context, workspace)
    problems: list[Problem] = []
    first_with_id: dict[str, Path] = {}
    for path in profiles:
        try:
            inputs, _, warnings = load_checked(path, folder, settings or (), progress=show_progress)
        except InputError as error:
            problems += error.problems
            continue
        proposal_id = inputs.profile.proposal.id
        for warning in warnings:
            warn(str(warning))
        if inputs.profile.pilots:
            from silicon_playbook.study import pilot_warnings  # Only pilots need the engine, which is slow to import.

            for text in pilot_warnings(inputs):
                warn(f"{path}: {text}")
        if (first := first_with_id.setdefault(proposal_id, path)).resolve() != path.resolve():
            warn(f"{path}: proposal.id: {first} is {proposal_id!r} too, so they would share one history")
        measured = sum(default.measured for default in inputs.defaults)
        counts = [count(len(inputs.profile.workloads), "workload"), count(len(inputs.defaults) - measured, "default")]
        counts += [count(measured, "measured figure")] if measured else []
        typer.echo(f"{path}: OK ({proposal_id}; {', '.join(counts)})")
    if problems:
        raise InputError(dict.fromkeys(problems))
