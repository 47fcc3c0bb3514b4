"""`playbook diff`."""

from typing import Annotated

import typer

from silicon_playbook.cli.options import JsonOption, ProposalArgument, WorkspaceOption, version_number, workspace_of


def diff(
    context: typer.Context,
    proposal: ProposalArgument,
    old: Annotated[str | None, typer.Argument(metavar="[OLD]", help="Default: the one before NEW.")] = None,
    new: Annotated[str | None, typer.Argument(metavar="[NEW]", help="Default: the latest.")] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show what changed between two versions, and what caused it."""
    from silicon_playbook.narrative.changes import as_text
    from silicon_playbook.publish import comparison

    changes = comparison.diff(
        proposal, version_number(old), version_number(new), workspace=workspace_of(context, workspace)
    )
    typer.echo(changes.model_dump_json(indent=2).encode() if as_json else as_text(changes))
