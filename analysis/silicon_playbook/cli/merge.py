"""`playbook merge`."""

import typer

from silicon_playbook.cli.options import WorkspaceOption, workspace_of
from silicon_playbook.errors import PlaybookError


def merge(context: typer.Context, workspace: WorkspaceOption = None) -> None:
    """After git has stopped on a conflict in reports/ or prices/, keep both sides' versions, approvals and files."""
    from silicon_playbook.cli.listener import Terminal
    from silicon_playbook.formats import listing
    from silicon_playbook.publish import merging
    from silicon_playbook.publish.workspace import Workspace

    merger = merging.merge(Workspace.at(workspace_of(context, workspace)), Terminal())
    for line in merger.done:
        typer.echo(line)
    if not merger.done and not merger.unresolved:
        raise PlaybookError("git reports no conflict here. Run this when `git pull` or `git merge` has stopped on one")
    if merger.unresolved:
        typer.echo(f"Still in conflict, for you to settle: {listing(merger.unresolved)}")
    typer.echo("Next: finish in git, with `git commit` or `git rebase --continue`.")
    typer.echo("Neither side's versions saw the other's changes, so then build the profiles again.")
