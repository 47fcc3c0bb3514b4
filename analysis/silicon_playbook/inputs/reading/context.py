"""What is known, and what has been found, while one profile is read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from silicon_playbook.errors import Fault, Problem
from silicon_playbook.inputs.catalogue import Catalogue
from silicon_playbook.inputs.files import Progress
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.resolved import Default


@dataclass
class ProfileContext:
    catalogue: Catalogue
    folder: Path = Path()
    """Where the profile's paths start."""
    progress: Progress | None = None
    currency: str = "USD"
    usd_per_unit: float = 1.0
    currency_of_file: dict[str, str] = field(default_factory=dict)
    """For extended files whose amounts are in another currency than the profile's."""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    defaults: list[Default] = field(default_factory=list)

    def refuse(self, node: Node, key: str | None, message: str) -> None:
        self.problems.append(node.problem(message, key))

    def warn(self, node: Node, key: str, message: str) -> None:
        self.warnings.append(node.problem(message, key))

    @contextmanager
    def at(self, node: Node, key: str) -> Iterator[None]:
        """Notes a parser's `ValueError` as a problem of that key, and carries on."""
        try:
            yield
        except ValueError as error:
            self.refuse(node, key, str(error))


@dataclass
class Section:
    """One mapping of the profile. `values` holds the keys that were read well."""

    key: str
    node: Node
    reading: ProfileContext
    values: dict[str, Any] = field(default_factory=dict)
    misspelt: set[str] = field(default_factory=set)
    """Keys that an unknown one was probably meant to be, so that they are not reported missing too."""

    def given(self, name: str) -> bool:
        return name in self.node.entries and self.node.entries[name].value is not None

    def child(self, name: str) -> Node:
        return self.node.entries.get(name) or Node(None, self.node.file, self.node.line)

    def path(self, name: str) -> str:
        return f"{self.key}.{name}" if self.key else name

    def refuse(self, name: str, message: str) -> None:
        self.reading.refuse(self.child(name), self.path(name), message)

    def refuse_all(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self.refuse(*fault)

    def warn(self, name: str, message: str) -> None:
        self.reading.warn(self.child(name), self.path(name), message)

    def lacks(self, name: str, why: str) -> None:
        is_mapping = not isinstance(self.node.value, str | list)
        if is_mapping and not self.given(name) and name not in self.misspelt:
            self.refuse(name, f"is missing; {why}")

    def note_default(self, name: str, value: str, basis: str, *, measured: bool = False) -> None:
        self.reading.defaults.append(Default(key=self.path(name), value=value, basis=basis, measured=measured))
