"""What a fact gives a rule, and the tables that find a fact by its name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from silicon_playbook import formats
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan


@dataclass(frozen=True)
class FactValue:
    value: bool | float | str | None
    """None is unknown."""
    words: str
    show: Callable[[float], str] = formats.number
    """Writes a threshold in this fact's unit."""


Readings: TypeAlias = Iterator[FactValue]
"""One for each placement, workload or platform that the fact speaks of. The worst decides."""

PlanFact: TypeAlias = Callable[[Report, Plan], Readings]

_Function = TypeVar("_Function", bound=Callable[..., object])


class FactTable(dict[str, _Function], Generic[_Function]):
    def add(self, function: _Function) -> _Function:
        self[function.__name__] = function
        return function
