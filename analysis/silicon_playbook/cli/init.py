"""`playbook init`: a profile to start from."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.cli.options import WorkspaceOption, warn, workspace_of
from silicon_playbook.errors import InputError, Problem

DEFAULT_FILE = "profile.yaml"


def init(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help=f"Default: {DEFAULT_FILE} in the workspace.")] = None,
    example: Annotated[
        str | None,
        typer.Option("--from", metavar="EXAMPLE", help="Start from an example, such as frontier-70b."),
    ] = None,
    book: Annotated[
        bool, typer.Option("--book", help="Copy the chapters into book/, to edit and run on FILE.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a commented profile that builds as it stands. Nothing is ever overwritten."""
    folder = workspace_of(context, workspace)
    target = file or (Path(DEFAULT_FILE) if folder == Path.cwd() else folder / DEFAULT_FILE)
    only_book = book and target.is_file() and not example
    if not only_book:
        _write_profile(target, example)
    if book:
        from silicon_playbook.publish.source import copy_book

        copy_book(folder, target)
        typer.echo(f"The chapters are in {folder / 'book'}, for editing. In JupyterLab they open {target}.")
    if not only_book:
        typer.echo(f"Next: edit it, then run `playbook analyze {shlex.quote(str(target))}`.")


def _write_profile(target: Path, example: str | None) -> None:
    from silicon_playbook.inputs.examples import profile_files, write_new

    if target.suffix.lower() == ".json":
        raise InputError(Problem("a commented profile is YAML; end its name with .yaml", str(target)))
    for path, text in profile_files(target, example).items():
        if path != target and path.exists():
            warn(f"{path} already exists, so the new profile extends it as it is")
        else:
            write_new(path, text)
            typer.echo(f"Wrote {path}")
