"""Real load against the load that the approved plan was sized for."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from silicon_playbook import formats
from silicon_playbook.demand.load import load_of
from silicon_playbook.formulas.units import SECONDS_PER_HOUR
from silicon_playbook.inputs.actuals.entries import LOADS, ActualEntry
from silicon_playbook.inputs.workloads import RequestWorkload
from silicon_playbook.result.tracking import TrackedLoad
from silicon_playbook.scenario.calendar import HOURS_PER_DAY, HOURS_PER_MONTH
from silicon_playbook.scenario.draws import central, drawn
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.tracking.forecast import Forecast

RECENT_MONTHS = 3
"""A trend rests on the last so many months that are tracked."""


class TrackedServing(NamedTuple):
    load: TrackedLoad
    workloads: tuple[str, ...]
    requests: float
    """Those that were forecast for its days."""
    costed: float
    """Those that the forecast's costs are for, since its months are even."""


def served(entries: Sequence[ActualEntry], forecast: Forecast) -> list[TrackedServing]:
    """One for each month and workload with a load. A load that names no workload is that of all the others."""
    chosen: dict[tuple[date, str | None], ActualEntry] = {}
    for entry in sorted((e for e in entries if e.measure in LOADS), key=lambda e: (e.first, LOADS.index(e.measure))):
        chosen.setdefault((entry.first, entry.workload), entry)
    scenario, found = Scenario(forecast.inputs), []
    workloads = [workload for workload in scenario.profile.workloads if isinstance(workload, RequestWorkload)]
    for entry in chosen.values():
        others = [workload for workload in workloads if (entry.first, workload.name) not in chosen]
        if own := [w for w in workloads if w.name == entry.workload] if entry.workload else others:
            found.append(_against_forecast(entry, own, forecast, scenario))
    return found


def load_ratios(months: Sequence[TrackedServing]) -> dict[str, float]:
    """By workload: its recent load over the forecast's."""
    loads: dict[str, list[TrackedLoad]] = defaultdict(list)
    for month in months:
        for name in month.workloads if month.load.forecast > 0 else ():
            loads[name] = [*loads[name], month.load][-RECENT_MONTHS:]
    return {
        name: float(np.average([x.actual / x.forecast for x in own], weights=[(x.end - x.first).days for x in own]))
        for name, own in loads.items()
    }


def _against_forecast(
    entry: ActualEntry, workloads: list[RequestWorkload], forecast: Forecast, scenario: Scenario
) -> TrackedServing:
    shares = forecast.share_of_months(entry.first, entry.end)[:-1]
    seconds = (entry.end - entry.first).days * HOURS_PER_DAY * SECONDS_PER_HOUR
    even_seconds = shares.sum() * HOURS_PER_MONTH * SECONDS_PER_HOUR
    expected, requests, costed = np.zeros(1), 0.0, 0.0
    for workload in workloads:
        rate = shares @ load_of(workload, scenario).average / shares.sum()
        # Batch work is stated by the month, however long the month is.
        count = rate * (seconds if workload.kind == "serving" else even_seconds)
        length = sum(scenario[scenario.variables.of(workload, side)] for side in ("input_tokens", "output_tokens"))
        expected = expected + {"requests_per_second": rate, "requests": count, "tokens": count * length}[entry.measure]
        requests, costed = requests + central(count), costed + central(rate) * even_seconds
    names, (low, high) = tuple(w.name for w in workloads), np.quantile(drawn(expected), (0.1, 0.9))
    load = TrackedLoad(
        first=entry.first,
        end=entry.end,
        what=formats.listing(names) if len(names) <= 3 else formats.count(len(names), "workload"),
        unit=entry.measure.replace("_per_", " a "),
        forecast=central(expected),
        low=low,
        high=high,
        actual=entry.value,
    )
    return TrackedServing(load, names, requests, costed)
