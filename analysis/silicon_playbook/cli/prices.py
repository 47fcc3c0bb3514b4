"""`playbook prices show`, `add` and `remove`."""

import json
import sys
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from silicon_playbook.cli.options import JsonOption, WorkspaceOption, warn, workspace_of
from silicon_playbook.errors import InputError, Problem

if TYPE_CHECKING:
    from silicon_playbook.inputs.accelerator import Accelerator
    from silicon_playbook.inputs.prices.price import Price, TokenPrice
    from silicon_playbook.inputs.prices.reading import PricesRead

prices = typer.Typer(no_args_is_help=True, help="Show, add and remove prices.", rich_markup_mode=None)


@prices.callback()
def _group(context: typer.Context, workspace: WorkspaceOption = None) -> None:
    context.find_root().obj = workspace or context.find_root().obj


@prices.command()
def show(
    context: typer.Context,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", show_default=False)] = None,
    as_market: Annotated[
        bool, typer.Option("--market", help="Print each accelerator's prices by seller and term, with their medians.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option("--accelerator", metavar="NAME", help="Only this accelerator. Repeatable.", show_default=False),
    ] = None,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a price sheet.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """The prices read from those files, or else those in force."""
    from silicon_playbook.csv_text import csv_text
    from silicon_playbook.inputs.accelerator import load_accelerators
    from silicon_playbook.inputs.models.lookup import load_models
    from silicon_playbook.inputs.prices.book import price_sources, with_model_ids
    from silicon_playbook.inputs.prices.listing import market_keys, market_tables, record, sheet_rows, text_tables
    from silicon_playbook.inputs.prices.market import Market, is_public
    from silicon_playbook.inputs.prices.plausibility import read_checked
    from silicon_playbook.inputs.prices.precedence import has_expired
    from silicon_playbook.inputs.prices.price import Price
    from silicon_playbook.inputs.prices.reading import PriceContext

    if as_json and as_csv:
        raise InputError(Problem("give --json or --csv, not both"))
    if as_market and (as_json or as_csv):
        raise InputError(Problem(f"give --market or {'--json' if as_json else '--csv'}, not both"))
    folder = workspace_of(context, workspace)
    accelerators, models = load_accelerators(folder), load_models(folder)
    found: list[Price | TokenPrice] = []
    if files:
        for path, reading in zip(
            files, read_checked(files, PriceContext(accelerators, folder, show_progress)), strict=True
        ):
            report_reading(path, reading)
            found += [*reading.prices, *(() if as_csv else reading.alternatives)]
            found += with_model_ids(reading.token_prices, models)
        # A file can be read even while one in the workspace cannot, so its market is the bundled one.
        book = price_sources(accelerators, models).public
    else:
        book = price_sources(accelerators, models, folder, progress=show_progress).whole
        own = (price for price in book.prices if not is_public(price))
        found += (*book.listings, *own) if as_market else book.rows
        _warn_of(book.warnings)
    market = Market(book.listings, date.today())
    found = _narrowed(found, only, accelerators) if only else found
    if as_market:
        live = (price for price in found if isinstance(price, Price) and not has_expired(price, market.day))
        typer.echo(market_tables(live, market, accelerators))
    elif as_json:
        typer.echo(json.dumps([record(price, accelerators) | market_keys(price, market) for price in found], indent=2))
    elif as_csv:
        typer.echo(csv_text(sheet_rows(found)).encode("utf-8"), nl=False)
    else:
        typer.echo(text_tables(found, market))


def _narrowed(
    found: "Sequence[Price | TokenPrice]", spellings: Sequence[str], accelerators: "Mapping[str, Accelerator]"
) -> "list[Price | TokenPrice]":
    """The prices of those accelerators, and of the services that run on them."""
    from silicon_playbook.inputs.accelerator import find_accelerator
    from silicon_playbook.inputs.prices.listing import accelerator_of

    # A file may price an accelerator that the catalogue lacks.
    wanted = set(spellings) & set(map(accelerator_of, found))
    for spelling in [spelling for spelling in spellings if spelling not in wanted]:
        try:
            match = find_accelerator(spelling, accelerators)
        except ValueError as error:
            raise InputError(Problem(str(error), key="--accelerator")) from None
        wanted.add(match.id)
        _warn_of([match.note] if match.note else [])
    return [price for price in found if accelerator_of(price) in wanted]


@prices.command()
def add(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", show_default=False)],
    confidential: Annotated[
        bool, typer.Option("--confidential", help="Publish no proposal that weighs a price from these files.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Checks price files, and keeps them in the workspace's prices/ folder. Later files win."""
    from silicon_playbook.inputs.accelerator import load_accelerators
    from silicon_playbook.inputs.models.lookup import load_models
    from silicon_playbook.inputs.prices.book import price_sources
    from silicon_playbook.inputs.prices.plausibility import origin_of
    from silicon_playbook.inputs.prices.store import add_price_files

    folder = workspace_of(context, workspace)
    added = add_price_files(folder, files, show_progress, confidential=confidential)
    for one in added:
        report_reading(one.given, one.reading)
        typer.echo(f"{'Added' if one.is_new else 'Already kept, and now last:'} {one.place}")
    if any(one.confidential or any(row.confidential for row in one.reading.rows) for one in added):
        _note_secrets(folder)
    origins = tuple(f"{origin_of(Path(one.name))}: " for one in added)
    told = tuple(warning for one in added for warning in one.reading.warnings)
    book = price_sources(load_accelerators(folder), load_models(folder), folder, progress=show_progress).whole
    _warn_of([warning for warning in book.warnings if warning.startswith(origins) and not warning.endswith(told)])


@prices.command()
def remove(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", show_default=False)],
    workspace: WorkspaceOption = None,
) -> None:
    """Deletes files from the workspace's prices/ folder. The prices that they replaced count again."""
    from silicon_playbook.inputs.prices.store import remove_price_files

    folder = workspace_of(context, workspace)
    _note_secrets(folder)
    for place in remove_price_files(folder, files):
        typer.echo(f"Removed {place}")
    typer.echo("Recorded versions keep the prices that they were made with. Next: run `playbook reprice`.")


def report_reading(path: Path, reading: "PricesRead") -> None:
    """What was read from a file, and what was skipped and why, on standard error."""
    from silicon_playbook.inputs.prices.plausibility import origin_of

    name, read = origin_of(path), len(reading.rows)
    aside = f", and {len(reading.alternatives):,} more that are listed but not used" if reading.alternatives else ""
    typer.echo(f"{name}: {reading.format}; read {read:,} {'price' if read == 1 else 'prices'}{aside}", err=True)
    for skip in reading.skipped:
        typer.echo(f"  skipped {skip.count:,}: {skip.reason} (such as {skip.example})", err=True)
    _warn_of([f"{name}: {warning}" for warning in reading.warnings])


def show_progress(path: Path, share: float) -> None:
    """In place on a terminal, and else a line at a time, for a log."""
    line = f"Reading {path.name!r}: {share:.0%}"
    if sys.stderr.isatty():
        typer.echo(f"\r{line}", err=True, nl=share >= 1)
    else:
        typer.echo(line, err=True)


def _note_secrets(folder: Path) -> None:
    from silicon_playbook.publish.secrets import note_secrets
    from silicon_playbook.publish.workspace import Workspace

    note_secrets(Workspace.at(folder))


def _warn_of(warnings: Sequence[str]) -> None:
    for warning in warnings:
        warn(warning)
