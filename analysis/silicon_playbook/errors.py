"""The failures that a user sees as a message, never as a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Fault(NamedTuple):
    """What a rule finds wrong with one key. Whoever applied the rule knows the place."""

    key: str
    message: str


@dataclass(frozen=True)
class Problem:
    """One thing wrong with an input: where it is, and how to mend it."""

    message: str
    file: str | None = None
    line: int | None = None
    key: str | None = None

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.file and self.line else self.file
        return ": ".join(part for part in (place, self.key, self.message) if part)


class PlaybookError(Exception):
    """A failure that is not the input's fault."""

    exit_status = 1


class InputError(PlaybookError):
    """Bad input, with every problem that was found."""

    exit_status = 2

    def __init__(self, problems: Problem | Iterable[Problem]) -> None:
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))
