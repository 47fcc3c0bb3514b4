"""`playbook serve`."""

from typing import Annotated

import typer

from silicon_playbook.cli.options import WorkspaceOption, workspace_of


def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    open_page: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Preview the site, on this machine only. It is built first if it is out of date."""
    from silicon_playbook.cli.listener import Terminal
    from silicon_playbook.publish import publishing

    publishing.serve(port, workspace=workspace_of(context, workspace), open_page=open_page, listener=Terminal())
