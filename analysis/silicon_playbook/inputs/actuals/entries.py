"""The monthly figures that are kept of a bill or a sheet, and what a reader must know of the approved plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.instances import Instance

Measure: TypeAlias = Literal["spend", "chip_hours", "requests", "requests_per_second", "tokens"]
Source: TypeAlias = Literal["bill", "sheet"]

LOADS: tuple[Measure, ...] = ("requests_per_second", "requests", "tokens")
"""Where a month has several of these for one workload, the first counts."""
MAX_FIGURE = 1e18
UNPLANNED = "other"
"""The line of spend that no forecast has."""


class ActualEntry(Frozen):
    """One figure for one month, or part of one. Without a line, an accelerator or a workload, it is for all."""

    first: date
    end: date
    """The day after its last."""
    measure: Measure
    value: float
    source: Source
    currency: str | None = None
    line: str | None = None
    accelerator: str | None = None
    workload: str | None = None
    provider: str | None = None
    confidential: bool = False

    @property
    def scope(self) -> tuple[str | None, ...]:
        return self.line, self.accelerator, self.workload, self.provider

    def overlaps(self, other: "ActualEntry") -> bool:
        """Whether the two may count some of the same thing."""
        same_measure = self.measure == other.measure or {self.measure, other.measure} <= set(LOADS)
        same_things = all(None in pair or pair[0] == pair[1] for pair in zip(self.scope, other.scope, strict=True))
        return same_measure and same_things and self.first < other.end and other.first < self.end


@dataclass(frozen=True)
class Baseline:
    """What the figures are to be held against."""

    start: date
    end: date
    """The first day after the horizon."""
    currency: str
    usd_per_unit: float
    workloads: tuple[str, ...]
    loaded: tuple[str, ...]
    """The workloads that have a load of requests."""
    accelerators: Mapping[str, Accelerator]
    """The plan's own."""
    catalogue: Mapping[str, Accelerator]
    token_providers: frozenset[str] = frozenset()
    instances: Mapping[str, Instance] = field(default_factory=dict)

    def rate(self, currency: str | None) -> float:
        """What one unit of it is worth in the proposal's currency. Raises `ValueError` where there is no rate."""
        if currency in (None, self.currency):
            return 1.0
        if currency == "USD":
            return 1 / self.usd_per_unit
        raise ValueError(
            f"is in {currency}, and the approved proposal has no rate for that; "
            f"convert the amounts, and give them as a sheet of months in {self.currency}"
        )


@dataclass(frozen=True)
class Actuals:
    """What one file gave."""

    entries: tuple[ActualEntry, ...]
    notes: tuple[str, ...]
    """What was left out, and what was assumed."""
