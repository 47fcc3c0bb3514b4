"""`playbook track`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.cli.options import JsonOption, ProposalArgument, WorkspaceOption, workspace_of


def track(
    context: typer.Context,
    proposal: ProposalArgument,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="FOCUS bills, or sheets of months.")],
    confidential: Annotated[
        bool | None,
        typer.Option(
            "--confidential/--public",
            help="Whether the figures keep the proposal from being published. Default: only a bill does.",
            show_default=False,
        ),
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Set real spend and load against the approved forecast, and estimate the spend to the end."""
    from silicon_playbook.cli.listener import Terminal, shown
    from silicon_playbook.narrative.tracking import story
    from silicon_playbook.publish import tracking

    folder = workspace_of(context, workspace)
    done = tracking.track(proposal, files, confidential=confidential, workspace=folder, listener=Terminal())
    if as_json:
        about = {"version": done.version, "changed": done.changed, "page": str(done.page), "warnings": done.warnings}
        typer.echo(json.dumps({"proposal": proposal, **about, **done.tracking.model_dump(mode="json")}, indent=2))
        return
    typer.echo(f"{proposal} v{done.version}: {'recorded' if done.changed else 'unchanged'}")
    for sentence in story(done.tracking):
        typer.echo(f"  {sentence}")
    typer.echo(shown(done.page))
