"""The demand of inference: requests served as they come, devices in the field, and batch work that can wait."""

from typing import NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.demand.jobs import InferenceWorkload
from silicon_playbook.demand.load import (
    ALL,
    Months,
    active_span,
    load_by_step,
    load_of,
    mean_day_shape,
    mean_load,
    step_shares,
)
from silicon_playbook.demand.replicas import Replica, capacity, fast_enough
from silicon_playbook.formulas import with_headroom
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.workloads import BatchWorkload, EdgeWorkload, ServingWorkload
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.draws import mean, mean_by_row, quantile_by_row
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario, remembered

Served: TypeAlias = tuple[InferenceWorkload, ...]
"""Workloads that differ only in their load, so that the same replicas can serve them all."""

_ROUNDING = 1e-9
_PEAK_MARGIN = 0.8
"""A peak that is planned with a confidence of one half may lie below the mean peak."""


class Deployment(NamedTuple):
    """A set of replicas that scales with its load, and the workloads that it serves."""

    replicas: tuple[Replica, ...]
    """One for each workload."""
    chip_shares: tuple[float, ...] = ()
    """Where they are different models on one chip, the share of its time that each is given."""

    @property
    def chips(self) -> int:
        """In one replica."""
        return self.replicas[0].curve.chips

    def share_of(self, replica: Replica) -> float:
        """Of its chips' time. What no model on a shared chip was given is theirs in proportion."""
        return self.chip_shares[self.replicas.index(replica)] / sum(self.chip_shares) if self.chip_shares else 1.0

    @property
    def spares(self) -> int:
        return max(getattr(replica.workload, "spare_replicas", 0) for replica in self.replicas)


class ServingDemand(NamedTuple):
    deployment: Deployment
    span: Span


@remembered
def busy_chips(replica: Replica, scenario: Scenario) -> Floats:
    """The chips doing useful work, on average over each month's hours, by month and draw."""
    workload = replica.workload
    if isinstance(workload, EdgeWorkload):
        duty = scenario[scenario.variables.of(workload, "duty_cycle")]
        return np.asarray(
            workload.devices * active_span(workload, scenario).mask(scenario.horizon_months)[:, None] * duty
        )
    chip_seconds = replica.curve.chips / capacity(replica, scenario).requests_per_second
    return np.asarray(load_of(workload, scenario).average * chip_seconds)


def _busy_replicas(replica: Replica, scenario: Scenario, months: Months, steps: slice) -> Floats:
    assert isinstance(replica.workload, ServingWorkload)
    return load_by_step(replica.workload, scenario, months, steps) / capacity(replica, scenario).requests_per_second


def _working_replicas(deployment: Deployment, scenario: Scenario, months: Months = ALL, steps: slice = ALL) -> Floats:
    """By month, step and draw: with headroom, but without spares or rounding."""
    first = deployment.replicas[0]
    if isinstance(first.workload, EdgeWorkload):
        active = active_span(first.workload, scenario).mask(scenario.horizon_months)[months]
        return np.outer(first.workload.devices * active, np.ones_like(step_shares(scenario)[steps]))[:, :, None]
    busy = [_busy_replicas(replica, scenario, months, steps) for replica in deployment.replicas]
    if deployment.chip_shares:
        # Each model keeps its share when idle, and takes more only if its load passes the peak that was planned for.
        peaks = [_planned_peak(replica, scenario.full) for replica in deployment.replicas]
        taken = [s * np.maximum(b / peak, 1) for s, b, peak in zip(deployment.chip_shares, busy, peaks, strict=True)]
        return sum(taken[1:], taken[0])
    assert isinstance(first.workload, ServingWorkload)
    concurrency = capacity(first, scenario).concurrency
    return np.asarray(with_headroom(sum(busy[1:], busy[0]), concurrency, first.workload.latency_percentile))


def _in_chips(working: Floats, deployment: Deployment, scenario: Scenario) -> Floats:
    spans = (active_span(replica.workload, scenario) for replica in deployment.replicas)
    active = np.any([span.mask(scenario.horizon_months) for span in spans], axis=0)
    chips = np.ceil(working - _ROUNDING)
    np.maximum(chips, 1.0, out=chips)
    chips += deployment.spares
    chips *= (deployment.chips * active).reshape(-1, *[1] * (working.ndim - 1))
    return np.asarray(chips)


@remembered
def chips_needed(deployment: Deployment, scenario: Scenario) -> Floats:
    """Chips to have running, by month, step of the day and draw."""
    return _in_chips(_working_replicas(deployment, scenario), deployment, scenario)


@remembered
def planned_chips(deployment: Deployment, scenario: Scenario) -> Floats:
    """The chips that are enough with the profile's confidence, by month and step of the day."""
    typical = _working_replicas(deployment, scenario.central)[:, :, 0]
    step = typical.shape[1] - 1 - int(typical.sum(axis=0)[::-1].argmax())
    # The margin over the central case changes slowly, so it is found at the ends of years and of workloads.
    spans = [span for replica in deployment.replicas for span in active_span(replica.workload, scenario).years()]
    months = sorted({month for span in spans for month in (span.first, span.end - 1)})
    peaks = _working_replicas(deployment, scenario.full, months, slice(step, step + 1))[:, 0]
    margins = quantile_by_row(peaks, scenario.profile.finance.confidence) / np.maximum(typical[months, step], _ROUNDING)
    return _in_chips(typical * np.interp(np.arange(len(typical)), months, margins)[:, None], deployment, scenario)


@remembered
def _planned_peak(replica: Replica, scenario: Scenario) -> float:
    """Busy replicas at the highest peak, with the profile's confidence."""
    return scenario.at_confidence(peak_load(replica, scenario) / capacity(replica, scenario).requests_per_second)


def peak_load(replica: Replica, scenario: Scenario) -> Floats:
    """The requests a second at the highest peak of the horizon, in each draw."""
    assert isinstance(replica.workload, ServingWorkload)
    peak_to_average = scenario[scenario.variables.of(replica.workload, "peak_to_average")]
    return np.asarray(load_of(replica.workload, scenario).highest.max(axis=0) * peak_to_average)


@remembered
def deployments_of(
    served: Served, accelerator: Accelerator, most_chips: int | None, scenario: Scenario
) -> list[Deployment] | Rejection:
    """Each precision and replica size that is fast enough, less those that cannot be the smallest in any month."""
    each = []
    for workload in served:
        if isinstance(replicas := fast_enough(workload, accelerator, most_chips, scenario), Rejection):
            return replicas
        each.append({r.curve.layout: r for r in replicas})
    found = [Deployment(tuple(one[shape] for one in each)) for shape in each[0] if all(shape in one for one in each)]
    if not found:
        return Rejection("latency", "no_shared_replica")
    if isinstance(served[0], EdgeWorkload):
        return [min(found, key=lambda deployment: float(deployment.replicas[0].curve.tpot_ms[0]))]

    def outclasses(one: Deployment, other: Deployment) -> bool:
        if one.chips > other.chips:
            return False
        ours, theirs = (capacity(deployment.replicas[0], scenario.few) for deployment in (one, other))
        faster = ours.requests_per_second / one.chips >= theirs.requests_per_second / other.chips
        return bool(faster.all() and (ours.too_slow <= theirs.too_slow).all())

    kept: list[Deployment] = []
    for deployment in found:
        if not any(outclasses(other, deployment) for other in kept):
            kept = [*(other for other in kept if not outclasses(deployment, other)), deployment]
    return kept


@remembered
def mean_busy_chips(replica: Replica, scenario: Scenario) -> Floats:
    """The mean busy chips by month. The load and the speed are independent, so their means multiply."""
    if isinstance(replica.workload, EdgeWorkload):
        return mean_by_row(busy_chips(replica, scenario.few))
    return mean_load(replica.workload, scenario) * _chip_seconds(replica, scenario)


@remembered
def _chip_seconds(replica: Replica, scenario: Scenario) -> float:
    return mean(replica.curve.chips / capacity(replica, scenario.few).requests_per_second)


def least_chips(deployment: Deployment, alone: bool, scenario: Scenario) -> Floats:
    """A floor under the mean of `chips_needed`, by month and step. Unless `alone`, it may share chips and spares."""
    busy = np.zeros((scenario.horizon_months, len(step_shares(scenario))))
    for replica in deployment.replicas:
        if not isinstance(replica.workload, ServingWorkload):
            return _working_replicas(deployment, scenario.central)[:, :, 0]
        busy += np.outer(mean_busy_chips(replica, scenario), mean_day_shape(replica.workload, scenario))
    if not alone:
        return busy
    return np.asarray((np.maximum(busy, deployment.chips) + deployment.chips * deployment.spares) * (busy > 0))


@remembered
def chips_paid_for(deployment: Deployment, unit_chips: int, for_peak: bool, scenario: Scenario) -> Floats:
    """Chips by month: the planned peak, or else the mean in whole instances. Being too slow counts at its premium."""
    few, premium = scenario.few, scenario.mean(scenario.variables.assumed("shortfall_premium"))
    slow = sum(mean_by_row(busy_chips(r, few) * capacity(r, few).too_slow) for r in deployment.replicas)
    if for_peak:
        return np.asarray(
            np.ceil(planned_chips(deployment, scenario).max(axis=1) / unit_chips) * unit_chips + premium * slow
        )
    chips = chips_needed(deployment, few)
    chips = np.ceil(chips / unit_chips) * unit_chips if deployment.chips % unit_chips else chips
    return np.asarray(mean_by_row(chips) @ step_shares(scenario) + premium * slow)


@remembered
def best_each_year(
    choices: tuple[Deployment, ...], unit_chips: int, for_peak: bool, span: Span, scenario: Scenario
) -> list[ServingDemand]:
    """For each year of the span, the deployment that pays for the fewest chips. Like years are joined."""
    demands: list[ServingDemand] = []
    by_step = [least_chips(choice, True, scenario) for choice in choices]
    least_by_month = [
        chips.max(axis=1) * _PEAK_MARGIN if for_peak else chips @ step_shares(scenario) for chips in by_step
    ]
    for year in span.years():
        months, best, least = slice(*year), choices[0], np.inf
        floors = [float(by_month[months].mean()) for by_month in least_by_month]
        for at in np.argsort(floors, kind="stable") if len(choices) > 1 else ():
            if floors[at] >= least:
                break
            by_month = chips_paid_for(choices[at], unit_chips, for_peak, scenario)[months]
            if (chips := by_month.max() if for_peak else by_month.mean()) < least:
                best, least = choices[at], chips
        if demands and demands[-1].deployment == best:
            year = Span(demands.pop().span.first, year.end)
        demands.append(ServingDemand(best, year))
    return demands


class BatchDemand(NamedTuple):
    replica: Replica
    span: Span
    deadline_hours: float


@remembered
def planned_batch_chips(replica: Replica, scenario: Scenario) -> Floats:
    """The chips that are enough with the profile's confidence, on average over each month's hours."""
    return quantile_by_row(busy_chips(replica, scenario.full), scenario.profile.finance.confidence)


@remembered
def batch_demand(
    workload: BatchWorkload,
    accelerator: Accelerator,
    most_chips: int | None,
    held: bool,
    span: Span,
    scenario: Scenario,
) -> BatchDemand | Rejection:
    """On the replica that takes the fewest chip-hours or, if chips are `held` for it, the fewest chips."""
    if isinstance(replicas := fast_enough(workload, accelerator, most_chips, scenario), Rejection):
        return replicas

    def cost(replica: Replica) -> tuple[float, float]:
        size = replica.curve.chips
        whole = np.ceil(planned_batch_chips(replica, scenario)[slice(*span)].max() / size) * size if held else 0.0
        return whole, mean(size / capacity(replica, scenario.few).requests_per_second)

    return BatchDemand(min(replicas, key=cost), span, workload.deadline_hours)
