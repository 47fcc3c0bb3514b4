"""`playbook build`."""

from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.cli.options import SetOption, WorkspaceOption, workspace_of


def build(
    context: typer.Context,
    profiles: Annotated[list[Path] | None, typer.Argument(metavar="[PROFILE]...", show_default=False)] = None,
    settings: SetOption = None,
    open_page: Annotated[bool, typer.Option("--open", help="Open the result in a browser.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Record a version of each profile that has changed, and build the site.

    With no profile, it rebuilds the site from the records.
    """
    import webbrowser

    from silicon_playbook.cli.listener import Terminal, shown
    from silicon_playbook.narrative.changes import standing_line
    from silicon_playbook.publish import building
    from silicon_playbook.publish.workspace import Workspace

    folder, terminal = Workspace.at(workspace_of(context, workspace)), Terminal()
    try:
        building.build(profiles or (), workspace=folder.root, settings=settings or (), listener=terminal)
    finally:
        for outcome in terminal.outcomes:
            done = "recorded" if outcome.changed else "unchanged"
            flag = " The decision changed." if outcome.decision_changed else ""
            line = f"{outcome.advice}." if outcome.advice else standing_line(outcome.standing)
            typer.echo(f"{outcome.proposal} v{outcome.version}: {done}.{flag} {line}")
            for warning in outcome.expired_quotes:
                typer.echo(f"  {warning}")
            if outcome.page.is_file():
                typer.echo(f"  {shown(outcome.page)}")
    front_page = folder.site / "index.html"
    typer.echo(f"All proposals: {shown(front_page)}")
    if open_page:
        webbrowser.open((terminal.outcomes[0].page if len(terminal.outcomes) == 1 else front_page).as_uri())
