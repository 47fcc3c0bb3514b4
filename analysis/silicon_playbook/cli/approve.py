"""`playbook approve`."""

from typing import Annotated

import typer

from silicon_playbook.cli.options import ProposalArgument, WorkspaceOption, version_number, workspace_of
from silicon_playbook.errors import InputError, Problem


def approve(
    context: typer.Context,
    proposal: ProposalArgument,
    version: Annotated[str | None, typer.Argument(metavar="[VERSION]", help="Default: the latest.")] = None,
    on: Annotated[str | None, typer.Option("--on", metavar="DATE", help="When it was signed. Default: today.")] = None,
    by: Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who signed it.")] = None,
    plan: Annotated[
        str | None,
        typer.Option("--plan", metavar="PLAN", help="A plan's label, or 'proposed'. Default: the advised plan."),
    ] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take back the approval in force.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Record that a version's plan was signed. From then on, reprice asks what to do from here."""
    from silicon_playbook import formats
    from silicon_playbook.cli.listener import Terminal
    from silicon_playbook.publish import approving

    folder, terminal = workspace_of(context, workspace), Terminal()
    if withdraw:
        if any(given is not None for given in (version, on, by, plan)):
            raise InputError(Problem("takes back the approval in force, so give only the proposal", key="--withdraw"))
        gone = approving.withdraw(proposal, workspace=folder, listener=terminal)
        typer.echo(f"{proposal} v{gone.version}: its approval of {formats.day(gone.on)} is withdrawn.")
        return
    approval = approving.approve(
        proposal, version_number(version), on=on, by=by, plan=plan, workspace=folder, listener=terminal
    )
    signature, cost = approval.signature, formats.money(approval.plan.tco, approval.result.currency)
    who = f" by {signature.by}" if signature.by else ""
    typer.echo(f"{approval.record}: approved on {formats.day(signature.on)}{who}. {signature.plan_label}, at {cost}.")
