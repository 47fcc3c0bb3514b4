"""Gathers the commands, and turns failures into messages and exit statuses."""

import gc
import sys
from typing import Annotated

import typer

from silicon_playbook.cli.analyze import analyze
from silicon_playbook.cli.approve import approve
from silicon_playbook.cli.build import build
from silicon_playbook.cli.check import check
from silicon_playbook.cli.diff import diff
from silicon_playbook.cli.imports import import_files
from silicon_playbook.cli.init import init
from silicon_playbook.cli.merge import merge
from silicon_playbook.cli.model import model
from silicon_playbook.cli.options import WorkspaceOption
from silicon_playbook.cli.prices import prices
from silicon_playbook.cli.publish import publish
from silicon_playbook.cli.reprice import reprice
from silicon_playbook.cli.runs import calibrate, predict, validate
from silicon_playbook.cli.schema import schema
from silicon_playbook.cli.serve import serve
from silicon_playbook.cli.track import track
from silicon_playbook.cli.verify import verify
from silicon_playbook.errors import PlaybookError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(init)
app.command("import")(import_files)
app.command()(check)
app.command()(schema)
app.command()(analyze)
app.command()(build)
app.command()(serve)
app.add_typer(prices, name="prices")
app.command()(approve)
app.command()(reprice)
app.command()(track)
app.command()(diff)
app.command()(verify)
app.command()(merge)
app.command()(publish)
app.command()(model)
app.command()(predict)
app.command()(validate)
app.command()(calibrate)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"Silicon Playbook {version('silicon-playbook')}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    workspace: WorkspaceOption = None,
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the release and exit.")] = False,
) -> None:
    """Which AI hardware should run this work, bought or rented how, and how sure can we be?"""
    context.obj = workspace


def run() -> None:
    try:
        app(prog_name="playbook")
    except PlaybookError as error:
        typer.echo(str(error), err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        typer.echo(f"{error.filename or 'playbook'}: {error.strerror or error}", err=True)
        sys.exit(PlaybookError.exit_status)
    finally:
        # The process is about to end, and taking an analysis apart object by object would be a sixth of its time.
        gc.freeze()
