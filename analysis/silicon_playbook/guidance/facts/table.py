"""What a fact gives a rule, and the tables that find a fact by its name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.inputs.names import unknown
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan


@dataclass(frozen=True)
class FactValue:
    value: bool | float | str | None
    """None is unknown."""
    sentence: str
    show: Callable[[float], str] = formats.number
    """Writes a threshold in this fact's unit."""


FactValues: TypeAlias = Iterator[FactValue]
"""One for each placement, workload or platform that the fact speaks of. The worst decides."""

PlanFact: TypeAlias = Callable[[Report, Plan], FactValues]

_Function = TypeVar("_Function", bound=Callable[..., object])
_Found = TypeVar("_Found")


class FactTable(dict[str, _Function], Generic[_Function]):
    """Functions by the names that the rules in `params/checklists/` give them."""

    def add(self, function: _Function) -> _Function:
        self[function.__name__] = function
        return function


def named(table: dict[str, _Found], name: str) -> _Found:
    """Returns the entry that a rule names, or raises an error that suggests the nearest."""
    if name not in table:
        raise PlaybookError(f"checklists: {unknown('fact', name, table)}")
    return table[name]
