"""A plan as plain data: pools of chips and per-token services, and which work runs in which, from when."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from silicon_playbook.demand.work import Work
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.supply.holdings import Holding
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.services import Service

_NO_WORK = Work()


@dataclass(frozen=True)
class Pool:
    """The holdings of one accelerator, an offer for what they cannot take, and the work that shares them."""

    accelerator: Accelerator
    holdings: tuple[Holding, ...] = ()
    overflow: Offer | None = None
    work: Work = _NO_WORK
    interim: bool = False
    """Whether it only does the work until another pool is ready."""
    late_months: int = 0
    """Where nothing can do the work on time: how much later it, and all that is acquired for it, comes."""

    @cached_property
    def _hash(self) -> int:
        return hash((self.holdings, self.overflow, self.work))

    def __hash__(self) -> int:
        return self._hash  # It is a key of most that is remembered.

    @cached_property
    def first_month(self) -> int:
        return min((span.first for _, span in self.work.jobs), default=0)

    @cached_property
    def workloads(self) -> tuple[Workload, ...]:
        return self.work.workloads

    @cached_property
    def acquired(self) -> list[Holding]:
        return [holding for holding in self.holdings if not holding.offer.in_hand]

    @cached_property
    def offers(self) -> list[Offer]:
        """Those that it takes up, the main one first."""
        offers = [holding.offer for holding in self.acquired]
        return list(dict.fromkeys([*offers, self.overflow] if self.overflow else offers))

    @cached_property
    def main_offer(self) -> Offer:
        """What it acquires or, failing that, the most of what is in hand, or else what it rents."""
        held = self.acquired or sorted(self.holdings, key=lambda holding: -holding.chips * holding.span.months)
        return held[0].offer if held else self.offers[0]


class Subscription(NamedTuple):
    """One workload on a per-token service."""

    service: Service
    span: Span
    interim: bool = False
    late_months: int = 0

    @property
    def accelerator(self) -> Accelerator:
        return self.service.accelerator

    @property
    def workloads(self) -> tuple[Workload, ...]:
        return (self.service.workload,)

    @property
    def first_month(self) -> int:
        return self.span.first


Part: TypeAlias = Pool | Subscription
Plan: TypeAlias = tuple[Part, ...]
"""What is in hand and has no work is a pool of its own."""


def span_of(workload: Workload, part: Part) -> Span:
    """The months for which the part has that workload."""
    if isinstance(part, Subscription):
        return part.span
    spans = [span for job, span in part.work.jobs if job.workload.name == workload.name]
    return Span(min(span.first for span in spans), max(span.end for span in spans))


def source_ids(part: Part) -> list[str]:
    return [part.service.id] if isinstance(part, Subscription) else [offer.id for offer in part.offers]
