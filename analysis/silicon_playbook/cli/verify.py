"""`playbook verify`."""

from typing import Annotated

import typer

from silicon_playbook.cli.options import WorkspaceOption, workspace_of
from silicon_playbook.errors import PlaybookError


def verify(
    context: typer.Context,
    proposal: Annotated[str | None, typer.Argument(metavar="[PROPOSAL]", help="Default: all.")] = None,
    restore: Annotated[
        bool, typer.Option("--restore-line-endings", help="First undo what git did to the records' line endings.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Check the records' hashes and the approvals, and report any drift when today's engine recomputes them."""
    from silicon_playbook.cli.listener import Terminal
    from silicon_playbook.formats import count
    from silicon_playbook.publish import verification
    from silicon_playbook.publish.workspace import Workspace

    folder = Workspace.at(workspace_of(context, workspace))
    if restore:
        restored = verification.restore_line_endings(proposal, folder, Terminal())
        typer.echo(f"Restored the line endings of {count(restored, 'file')}. Next: `git add .gitattributes reports`.")
    checks = verification.verify(proposal, workspace=folder.root, listener=Terminal())
    for check in checks:
        sound = f"intact; drift: {check.drift}" if check.drift else "intact, and today's engine agrees"
        typer.echo(f"{check.proposal} v{check.version}: {f'FAILED: {check.damage}' if check.damage else sound}")
    faults = verification.approval_faults(proposal, folder)
    for name, fault in faults.items():
        typer.echo(f"{name}'s approval: FAILED: {fault}")
    damaged = [f"{check.proposal} v{check.version}" for check in checks if check.damage]
    if damaged := damaged + [f"{name}'s approval" for name in faults]:
        raise PlaybookError(f"Not as recorded: {', '.join(damaged)}")
