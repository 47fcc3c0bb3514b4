"""How a long job reports as it goes."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from silicon_playbook.errors import InputError, PlaybookError
from silicon_playbook.inputs.prices.store import AddedPriceFile
from silicon_playbook.result.changes import Changes, VersionDecision
from silicon_playbook.result.proposal import FromHere

if TYPE_CHECKING:
    from silicon_playbook.narrative.summary.approval import DateAhead


@dataclass(frozen=True)
class BuildOutcome:
    """What a build or a repricing did to one proposal."""

    proposal: str
    version: int
    """The latest version: the new one, if one was made."""
    changed: bool
    """Whether a version was made."""
    decision_changed: bool
    standing: VersionDecision
    changes: Changes | None
    """Against the version before. None for a first version, and where none was made."""
    record: Path
    page: Path
    approved_holds: bool | None = None
    """True unless a change from here is clearly better than the approved plan. None where nothing is approved."""
    from_here: FromHere | None = None
    """None where nothing is approved, nothing has moved since the approval, or nothing is left to decide."""
    advice: str | None = None
    """What to do about the approved plan, in one line."""
    ahead: tuple["DateAhead", ...] = ()
    """After an approval: renewals, orders, and the ends of contracts and quotes."""
    expired_quotes: tuple[str, ...] = ()
    """After an approval: a warning for each signed quote that has expired."""


class Listener:
    """Ignores everything. Override what you want to hear; calls may come from several threads."""

    def step(self, message: str) -> None:
        """Work has moved on."""

    def warning(self, message: str) -> None:
        """Something deserves a look, and the job goes on."""

    def reading(self, path: Path, share: float) -> None:
        """This much of a large price file has been read."""

    def prices_added(self, added: AddedPriceFile) -> None:
        """A price file is now kept in the workspace."""

    def serving(self, address: str) -> None:
        """The preview is ready."""

    def outcome(self, outcome: BuildOutcome) -> None:
        """One proposal is done, even if others go on to fail."""


def raise_together(failures: list[PlaybookError]) -> None:
    """Raises the failures that were put aside so that the other proposals could go on."""
    if not failures:
        return
    bad_inputs = [failure for failure in failures if isinstance(failure, InputError)]
    if len(bad_inputs) == len(failures):
        raise InputError(dict.fromkeys(problem for error in bad_inputs for problem in error.problems))
    cause = next((failure.__cause__ for failure in failures if failure.__cause__), None)
    raise PlaybookError("\n".join(dict.fromkeys(map(str, failures)))) from cause
