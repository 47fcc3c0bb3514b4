"""When a workload is active, and its load of requests through the months and through the day."""

from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.formulas.units import MONTHS_PER_YEAR, SECONDS_PER_HOUR
from silicon_playbook.inputs.workloads import BatchWorkload, RequestWorkload, ServingWorkload, Workload
from silicon_playbook.scenario.calendar import HOURS_PER_DAY, HOURS_PER_MONTH, Span
from silicon_playbook.scenario.draws import mean_by_row
from silicon_playbook.scenario.scenario import Scenario, remembered

_SORTED_STEP_EDGES = np.array([0, 5, 10, 15, 19, 23, 24]) / HOURS_PER_DAY
"""A day from its quietest hours to its busiest one."""
Months: TypeAlias = slice | list[int]
ALL = slice(None)
_HOUR_EDGES = np.arange(HOURS_PER_DAY + 1) / HOURS_PER_DAY

_OF_THE_LOAD = {
    "name",
    "average_requests_per_second",
    "requests_per_month",
    "peak_to_average",
    "load_by_hour",
    "growth_per_year",
    "starts",
    "ends",
}


class RequestRate(NamedTuple):
    """Requests a second over the whole day, by month and draw. It is zero outside the workload's months."""

    average: Floats
    highest: Floats
    """On the month's first or last day, whichever has more."""


@remembered
def active_span(workload: Workload, scenario: Scenario) -> Span:
    """The months in which the workload is active: its dates to the nearest month, and at least one month."""
    last = scenario.horizon_months
    first = min(max(round(scenario.month_of(workload.starts)), 0), last - 1) if workload.starts else 0
    return Span(first, min(max(round(scenario.month_of(workload.ends)), first + 1), last) if workload.ends else last)


def apart_from_load(workload: Workload, *other_fields: str) -> Hashable:
    """A key that is the same for workloads that differ only in how much they ask for, and when."""
    return tuple(value for field, value in workload if field not in _OF_THE_LOAD and field not in other_fields)


@remembered
def load_of(workload: RequestWorkload, scenario: Scenario) -> RequestRate:
    """The workload's requests a second, by month and draw."""
    variables, span = scenario.variables, active_span(workload, scenario)
    if isinstance(workload, BatchWorkload):
        start = scenario[variables.of(workload, "requests_per_month")] / (HOURS_PER_MONTH * SECONDS_PER_HOUR)
    else:
        start = scenario[variables.of(workload, "average_requests_per_second")]
    monthly = (1 + scenario[variables.of(workload, "growth_per_year")]) ** (1 / MONTHS_PER_YEAR)
    months = np.arange(scenario.horizon_months)[:, None] - span.first
    opening = np.exp(months * np.log(monthly)) * start * span.mask(scenario.horizon_months)[:, None]
    return RequestRate(opening * np.sqrt(monthly), opening * np.maximum(monthly, 1.0))


@remembered
def mean_load(workload: RequestWorkload, scenario: Scenario) -> Floats:
    """The mean requests a second, by month."""
    return mean_by_row(load_of(workload, scenario.few).average)


def power_curve(peak_to_average: Values, edges: Floats = _SORTED_STEP_EDGES) -> Floats:
    """Each step's load over the average, by draw, on a curve whose mean is 1 and whose top is the peak."""
    return np.asarray(np.diff(edges[:, None] ** peak_to_average, axis=0) / np.diff(edges)[:, None])


@remembered
def _stated_hours(scenario: Scenario) -> Floats | None:
    days = [w.load_by_hour for w in scenario.profile.workloads if isinstance(w, ServingWorkload) and w.load_by_hour]
    return np.asarray(np.sum([np.array(day) / sum(day) for day in days], axis=0)) if days else None


@remembered
def step_shares(scenario: Scenario) -> Floats:
    """The share of the day in each of its steps: the hours of the clock if any workload gives them."""
    return np.diff(_SORTED_STEP_EDGES if _stated_hours(scenario) is None else _HOUR_EDGES)


@remembered
def day_shape(workload: ServingWorkload, scenario: Scenario) -> Floats:
    """Each step's load over the day's average, by draw. Loads that give no hours peak with the others."""
    if workload.load_by_hour:
        return np.asarray(np.array(workload.load_by_hour)[:, None] * (HOURS_PER_DAY / sum(workload.load_by_hour)))
    peak, hours = scenario[scenario.variables.of(workload, "peak_to_average")], _stated_hours(scenario)
    shape = power_curve(peak, _SORTED_STEP_EDGES if hours is None else _HOUR_EDGES)
    shape[-1] = peak
    return shape if hours is None else shape[np.argsort(np.argsort(hours, kind="stable"))]


@remembered
def mean_day_shape(workload: ServingWorkload, scenario: Scenario) -> Floats:
    """The mean of each step's load over the day's average."""
    return mean_by_row(day_shape(workload, scenario.few))


def load_by_step(workload: ServingWorkload, scenario: Scenario, months: Months = ALL, steps: slice = ALL) -> Floats:
    """Requests a second by month, step and draw. The busiest step is that of the month's busiest day."""
    load, shape = load_of(workload, scenario), day_shape(workload, scenario)
    by_step = load.average[months, None, :] * shape[steps]
    busiest = len(shape) - 1 - int(shape[::-1, 0].argmax())
    if busiest in (shown := range(len(shape))[steps]):
        by_step[:, shown.index(busiest)] = load.highest[months] * shape[busiest]
    return np.asarray(by_step)
