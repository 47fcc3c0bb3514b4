"""Demand with a window: runs on their dates."""

import math
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.demand.load import active_span
from silicon_playbook.demand.runs import SizedRun, run_days
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.workloads import RunWorkload
from silicon_playbook.scenario.calendar import DAYS_PER_MONTH, Span
from silicon_playbook.scenario.draws import central
from silicon_playbook.scenario.scenario import Scenario, remembered

_ROUNDING = 1e-9


class RunDemand(NamedTuple):
    run: SizedRun
    span: Span
    """Holds the runs that begin in it. Each ends where it began."""


class _EvenlySpaced(NamedTuple):
    """In months, in each draw."""

    first: Values
    spacing: Values
    runs: Values


@remembered
def _stated_months(workload: RunWorkload, span: Span, scenario: Scenario) -> list[float]:
    last = scenario.horizon_months - 1 / DAYS_PER_MONTH
    months = (min(max(scenario.month_of(day), 0.0), last) for day in sorted(workload.run_dates))
    return [month for month in months if span.first <= month < span.end]


@remembered
def _evenly_spaced(workload: RunWorkload, span: Span, scenario: Scenario) -> _EvenlySpaced:
    active = active_span(workload, scenario)
    spacing = MONTHS_PER_YEAR / scenario[scenario.variables.of(workload, "runs_per_year")]
    before, by_the_end = (np.ceil((month - active.first) / spacing - _ROUNDING) for month in span.within(active))
    return _EvenlySpaced(active.first + before * spacing, spacing, np.maximum(by_the_end - before, 0.0))


def run_count(workload: RunWorkload, span: Span, scenario: Scenario) -> Values:
    """The runs that begin in the span, in each draw."""
    if workload.run_dates:
        return float(len(_stated_months(workload, span, scenario)))
    return _evenly_spaced(workload, span, scenario).runs


def first_run_month(workload: RunWorkload, span: Span, scenario: Scenario) -> float:
    """When the span's first run begins in the central case, in months from the start."""
    if workload.run_dates:
        return _stated_months(workload, span, scenario)[0]
    return central(_evenly_spaced(workload, span, scenario).first)


def _months_since_each_began(workload: RunWorkload, span: Span, until: Floats, scenario: Scenario) -> Floats:
    """Added up over the runs."""
    if workload.run_dates:
        dates = np.array(_stated_months(workload, span, scenario))
        begun = np.searchsorted(dates, until)
        return np.asarray(begun * until - np.concatenate([[0.0], dates.cumsum()])[begun])
    first, spacing, runs = _evenly_spaced(workload, span, scenario)
    since = until - first
    begun = np.minimum(np.maximum(np.ceil(since / spacing), 0.0), runs)
    return np.asarray(begun * (since - (begun - 1) * (spacing / 2)))


def runs_under_way(workload: RunWorkload, span: Span, days: Values, scenario: Scenario) -> Floats:
    """The mean runs under way by month and draw, if each takes `days`.

    What outlasts the horizon falls in its last month.
    """
    edges, months = np.arange(scenario.horizon_months, dtype=float)[:, None], days / DAYS_PER_MONTH
    done = _months_since_each_began(workload, span, edges, scenario)
    done = done - _months_since_each_began(workload, span, edges - months, scenario)
    under_way = np.empty_like(done)
    under_way[:-1], under_way[-1] = done[1:] - done[:-1], run_count(workload, span, scenario) * months - done[-1]
    return under_way * (under_way > _ROUNDING)


@remembered
def dated_runs(demand: RunDemand, scenario: Scenario) -> Floats:
    """Runs under way on average, by month and draw."""
    return runs_under_way(demand.run.workload, demand.span, run_days(demand.run, scenario), scenario)


@remembered
def window(demand: RunDemand, scenario: Scenario) -> Span:
    """The workload's months of the span, and any more that its last run there needs."""
    run, active = demand.run, active_span(demand.run.workload, scenario)
    span = demand.span.within(active)
    first, spacing, runs = map(central, _evenly_spaced(run.workload, demand.span, scenario))
    ends = math.ceil(first + (runs - 1) * spacing + run.planned_days / DAYS_PER_MONTH) if runs else 0
    return Span(span.first, max(min(ends, active.end), span.end, span.first + 1))


def level_runs(demand: RunDemand, scenario: Scenario) -> Values:
    """Runs under way on average over its window, in each draw."""
    days = window(demand, scenario.full).months * DAYS_PER_MONTH
    return run_count(demand.run.workload, demand.span, scenario) * run_days(demand.run, scenario) / days


@remembered
def _planned_count(workload: RunWorkload, span: Span, scenario: Scenario) -> float:
    return scenario.at_confidence(run_count(workload, span, scenario))


@remembered
def planned_level(demand: RunDemand, scenario: Scenario) -> float:
    """Runs at once that its chips must have room for, with the profile's confidence. A half is one, half the time."""
    run, span = demand
    if run.workload.run_dates:
        dates = np.array(_stated_months(run.workload, span, scenario))
        ended = np.searchsorted(dates + run.planned_days / DAYS_PER_MONTH, dates, side="right")
        return float(np.max(np.searchsorted(dates, dates, side="right") - ended, initial=0))
    days = window(demand, scenario.full).months * DAYS_PER_MONTH
    level = _planned_count(run.workload, span, scenario.full) * run.planned_days / days
    return math.ceil(level) if run.workload.dedicated else level


@remembered
def recurs_all_along(workload: RunWorkload, scenario: Scenario) -> bool:
    """Whether it runs at least once a year over the whole horizon, so that no yearly contract lapses between runs."""
    rate = scenario.range_of(scenario.variables.of(workload, "runs_per_year"))
    return not workload.run_dates and rate.low >= 1 and active_span(workload, scenario) == scenario.horizon


def is_movable(demand: RunDemand) -> bool:
    """Whether its runs may wait their turn, since they have neither dates nor chips of their own."""
    return not (demand.run.workload.run_dates or demand.run.workload.dedicated)


def may_coincide(one: SizedRun, other: SizedRun) -> bool:
    """Whether they may want chips at the same time. Only dates can say that they never do."""
    if any(run.workload.dedicated or not run.workload.run_dates for run in (one, other)):
        return True
    apart = ((theirs - ours).days for ours in one.workload.run_dates for theirs in other.workload.run_dates)
    return any(-other.planned_days < days < one.planned_days for days in apart)


@remembered
def planned_runs(demand: RunDemand, takes_turns: bool, scenario: Scenario) -> Floats:
    """`planned_level` in each month that may have a run. Runs that take turns may be in any month of their span."""
    run, span = demand
    months = window(demand, scenario).mask(scenario.horizon_months)
    if not takes_turns:
        under_way = runs_under_way(run.workload, span, run.planned_days, scenario.few)
        months = under_way[:, 0] > 0 if under_way.shape[1] == 1 else months | (under_way[:, 0] > 0)
    return np.where(months, planned_level(demand, scenario), 0.0)
