"""The work that must run, the chips that each plan holds for it, and what they ask of a site."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.performance import MemoryFit, WorkloadSummary
from silicon_playbook.result.plans import Footprint
from silicon_playbook.result.tables.frames import Topic, columns_of, frame

CAPACITY_MEASURES = ("held", "idle", "overflow", "peak")
_WHEN = {"month": int, "date": date}


class FleetTables(Topic):
    @property
    def holdings(self) -> pd.DataFrame:
        """One row for each lot of chips that a plan owns, buys or rents. `holding` numbers them across all plans."""
        rows = (
            vars(held)
            | {
                "plan": plan,
                "holding": number,
                "chips": max(held.chips_by_month),
                "price": held.price and held.price.amount,
                "price_unit": held.price and held.price.unit,
            }
            for number, (plan, held) in self._holdings()
        )
        more = {"workloads": tuple, "chips": int, "price": float | None, "price_unit": str | None}
        return frame(rows, {"plan": str, "holding": int, **columns_of(HoldingByMonth), **more})

    @property
    def holding_months(self) -> pd.DataFrame:
        """The `chips` of each `holding` in each month, and how many are `sold` as that month begins."""
        days = self._first_days()
        rows = (
            {"plan": plan, "holding": number, "month": month, "date": days[month], "chips": chips}
            | {"sold": held.sold_by_month.get(month, 0)}
            for number, (plan, held) in self._holdings()
            for month, chips in enumerate(held.chips_by_month)
        )
        return frame(rows, {"plan": str, "holding": int, **_WHEN, "chips": int, "sold": int})

    @property
    def capacity(self) -> pd.DataFrame:
        """Each plan's chips of each accelerator in each month: `held`, `idle`, rented as `overflow`, and at `peak`."""
        days = self._first_days()
        rows = (
            vars(one)
            | {"plan": plan.id, "month": month, "date": days[month]}
            | {measure: getattr(one, measure)[month] for measure in CAPACITY_MEASURES}
            for plan in self._plans
            for one in plan.capacity
            for month in range(len(one.held))
        )
        names = dict.fromkeys(("plan", "accelerator", "accelerator_name", "platform"), str)
        return frame(rows, {**names, **_WHEN, **dict.fromkeys(CAPACITY_MEASURES, float)})

    @property
    def chips_needed(self) -> pd.DataFrame:
        """The `chips` that each workload takes of that capacity, averaged over the month, with spares and headroom."""
        days = self._first_days()
        rows = (
            {"plan": plan.id, "accelerator": one.accelerator, "workload": workload}
            | {"month": month, "date": days[month], "chips": chips}
            for plan in self._plans
            for one in plan.capacity
            for workload, by_month in one.needed.items()
            for month, chips in enumerate(by_month)
        )
        return frame(rows, {"plan": str, "accelerator": str, "workload": str, **_WHEN, "chips": float})

    @property
    def footprints(self) -> pd.DataFrame:
        """One row an owned fleet: what it asks of its `site`, at its largest. A plan's rows add up."""
        rows = (
            vars(placed.footprint)
            | {
                "plan": plan.id,
                "accelerator": placed.accelerator,
                "accelerator_name": placed.accelerator_name,
                "workloads": (placed.workload, *placed.shared_with),
                "site": placed.footprint.site or placed.site,
            }
            for plan in self._plans
            for placed in plan.placements
            if placed.footprint
        )
        names = dict.fromkeys(("plan", "accelerator", "accelerator_name"), str)
        return frame(rows, {**names, "workloads": tuple, **columns_of(Footprint)})

    def _holdings(self) -> Iterator[tuple[int, tuple[str, HoldingByMonth]]]:
        return enumerate((plan.id, held) for plan in self._plans for held in plan.holdings)


class WorkTables(Topic):
    @property
    def workloads(self) -> pd.DataFrame:
        """One row a `workload`: its model's size, the `memory_gb` that it takes, and its FLOPs."""
        rows = (
            vars(one) | {"workload": one.name, "memory_gb": sum(one.memory_gb.values())}
            for one in self._result.workloads
        )
        own = {name: kind for name, kind in columns_of(WorkloadSummary).items() if name != "name"}
        return frame(rows, {"workload": str, **own, "memory_gb": float})

    @property
    def memory_fits(self) -> pd.DataFrame:
        """For each workload and accelerator, the `least_chips` that hold its memory alone."""
        rows = (vars(fit) | {"workload": one.name} for one in self._result.workloads for fit in one.fits)
        return frame(rows, {"workload": str, **columns_of(MemoryFit)})

    @property
    def loads(self) -> pd.DataFrame:
        """The `average` and `peak` requests a second of each served workload, in each `year` from 1."""
        rows = (
            {"workload": one.name, "year": year, "average": average, "peak": peak}
            for one in self._result.workloads
            for year, (average, peak) in enumerate(
                zip(one.average_requests_per_second, one.peak_requests_per_second, strict=True), start=1
            )
        )
        return frame(rows, {"workload": str, "year": int, "average": float, "peak": float})
