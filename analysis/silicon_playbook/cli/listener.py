"""Progress and warnings on standard error."""

from pathlib import Path

import typer

from silicon_playbook.cli.options import warn
from silicon_playbook.cli.prices import report_reading, show_progress
from silicon_playbook.inputs.prices.store import AddedPriceFile
from silicon_playbook.publish.listener import BuildOutcome, Listener


class Terminal(Listener):
    def __init__(self) -> None:
        self._outcomes: list[BuildOutcome] = []

    @property
    def outcomes(self) -> list[BuildOutcome]:
        """Of the proposals that did not fail, by id."""
        return sorted(self._outcomes, key=lambda outcome: outcome.proposal)

    def step(self, message: str) -> None:
        typer.echo(message, err=True)

    def warning(self, message: str) -> None:
        warn(message)

    def reading(self, path: Path, share: float) -> None:
        show_progress(path, share)

    def prices_added(self, added: AddedPriceFile) -> None:
        report_reading(added.given, added.reading)
        if added.confidential:
            self.step(f"{added.given} is confidential, and is kept as {added.place}")

    def serving(self, address: str) -> None:
        typer.echo(f"Serving at {address} (Ctrl-C stops it)")

    def outcome(self, outcome: BuildOutcome) -> None:
        self._outcomes.append(outcome)


def shown(path: Path) -> Path:
    """From the current folder, where it lies inside it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
