"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.errors import InputError, Problem

WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", metavar="DIR", help="The folder with your prices and reports. Default: this one."),
]
ProposalArgument = Annotated[str, typer.Argument(metavar="PROPOSAL", help="Its id, as in reports/.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one key, as in workloads.chat.max_tpot_ms=20."),
]
PricesOption = Annotated[
    list[Path] | None,
    typer.Option("--prices", metavar="FILE", help="A price file, which wins over the workspace's prices."),
]


def workspace_of(context: typer.Context, option: Path | None) -> Path:
    """`--workspace` may stand before the command or after it."""
    folder: Path = option or context.find_root().obj or Path.cwd()
    if folder.exists() and not folder.is_dir():
        raise InputError(Problem("is a file; --workspace takes a folder", file=str(folder)))
    return folder


def version_number(version: str | None) -> int | None:
    if version is None:
        return None
    try:
        return int(version.lower().removeprefix("v"))
    except ValueError:
        raise InputError(Problem(f"{version!r} is not a version; write it as v2 or 2")) from None


def warn(message: str) -> None:
    typer.echo(f"Warning: {message}", err=True)
