"""How a pool is used: its busiest hours, the draws in which it misses a limit, and each workload's share of it."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.demand.load import step_shares
from silicon_playbook.demand.replicas import capacity, limits_of
from silicon_playbook.demand.runs import SizedRun, run_days
from silicon_playbook.demand.serving import busy_chips, chips_needed
from silicon_playbook.demand.work import Job
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.planning.allotment import (
    ROUNDING,
    allotment_of,
    block_weeks,
    run_chips_at_once,
    takes_turns,
)
from silicon_playbook.planning.dispatch import batch_chips, dispatch, runs_in_pool, serving_peaks, share_on_held_chips
from silicon_playbook.planning.plan import Part, Pool
from silicon_playbook.scenario.scenario import Scenario, remembered

_TRACE = 1e-6


class Peaks(NamedTuple):
    """The most chips at once in each month of the central case."""

    at_work: Floats
    rented: dict[int | None, Floats]
    """By the weeks for which they are booked, or None."""


def misses_limit(pool: Pool, job: Job, scenario: Scenario) -> Bools:
    """For each draw, whether the job misses its deadline or its latency limit."""
    if isinstance(job, SizedRun):
        return np.atleast_1d(run_days(job, scenario) > job.workload.deadline_days)
    missed, deployment = capacity(job, scenario).misses_limit, pool.work.deployment_of(job)
    for limit in limits_of(job, scenario) if deployment and deployment.chip_shares else ():
        assert deployment is not None
        missed = missed | (
            limit.predicted_ms[0] * limit.actual_over_predicted > limit.limit_ms * deployment.share_of(job)
        )
    if pool.overflow is not None:
        return missed
    if deployment is not None:
        available = allotment_of(pool, scenario.full).serving_chips[:, None]
        return np.asarray(missed | (serving_peaks(pool.work.serving, scenario) > available).any(axis=0))
    return np.asarray(
        (dispatch(pool, scenario).short > dispatch(_without_batch(pool), scenario).short + _TRACE).any(axis=0)
    )


def _without_batch(pool: Pool) -> Pool:
    return replace(pool, work=pool.work._replace(batch=()))


def _runs_at_once(pool: Pool, scenario: Scenario) -> tuple[Bools, dict[int | None, Floats]]:
    """By month: whether any run is on held chips, and the most chips rented for the others, by their weeks."""
    centre, offer, running = scenario.central, pool.overflow, np.zeros(scenario.horizon_months, dtype=bool)
    widest: dict[int | None, Floats] = defaultdict(lambda: np.zeros(scenario.horizon_months))
    in_all: dict[int | None, Floats] = defaultdict(lambda: np.zeros(scenario.horizon_months))
    for at, waits in enumerate(takes_turns(pool.work.runs, bool(pool.holdings))):
        demand = pool.work.runs[at]
        under_way, share = runs_in_pool(demand, waits, centre), share_on_held_chips(pool, at, centre)
        running |= (under_way * share)[:, 0] > 0
        if offer is not None:
            weeks, chips = block_weeks(demand, offer, scenario), offer.whole_units(demand.run.chips)
            rest, most = (under_way * (1 - share))[:, 0], run_chips_at_once(demand, offer, scenario)
            at_once = np.minimum(np.ceil(rest - _TRACE) * chips, most) if pool.holdings else (rest > 0) * most
            widest[weeks] = np.maximum(widest[weeks], at_once)
            in_all[weeks] += rest * chips * (len(pool.work.runs) > 1)
    return running, {weeks: np.maximum(chips, in_all[weeks]) for weeks, chips in widest.items()}


@remembered
def central_peaks(pool: Pool, scenario: Scenario) -> Peaks:
    centre, allotment, offer = scenario.central, allotment_of(pool, scenario), pool.overflow
    usage, (running, rented) = dispatch(pool, centre), _runs_at_once(pool, scenario)
    serving = serving_peaks(pool.work.serving, centre)[:, 0] if pool.work.serving else np.zeros(len(running))
    free = np.where(running, allotment.serving_chips, allotment.serving_chips_between)
    beside_runs = allotment.run_width * running + np.minimum(serving, free)
    on_held = np.maximum(beside_runs, np.ceil(usage.needed_held[:, 0] - _TRACE))
    if offer is None:
        return Peaks(on_held, {})
    beyond = np.maximum(serving - free, 0.0)
    if pool.work.batch:
        size = max(demand.replica.curve.chips for demand in pool.work.batch)
        batch = (usage.on_demand - dispatch(_without_batch(pool), centre).on_demand)[:, 0]
        beyond += np.ceil(batch / size - _TRACE) * size
    rented[None] = rented.get(None, 0.0) + beyond
    unit = offer.unit_chips
    rented = {weeks: np.abs(np.ceil(chips / unit - _TRACE)) * unit for weeks, chips in rented.items()}
    return Peaks(on_held + sum(rented.values()), rented)


@remembered
def chips_by_workload(pool: Pool, scenario: Scenario) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """On average in each month of the central case: the chips that each occupies, and those that it keeps busy."""
    centre, work = scenario.central, pool.work
    occupied: dict[str, Floats] = defaultdict(lambda: np.zeros(scenario.horizon_months))
    busy: dict[str, Floats] = defaultdict(lambda: np.zeros(scenario.horizon_months))
    for demand, waits in zip(work.runs, takes_turns(work.runs, bool(pool.holdings)), strict=True):
        busy[demand.run.workload.name] = runs_in_pool(demand, waits, centre)[:, 0] * demand.run.chips
    for waiting, chips in zip(work.batch, batch_chips(pool, centre), strict=True):
        busy[waiting.replica.workload.name] = chips[:, 0].copy()
    occupied.update(busy)
    for deployment, span in work.serving:
        inside = span.mask(scenario.horizon_months)
        running = chips_needed(deployment, centre)[:, :, 0] @ step_shares(scenario) * inside
        each = np.array([busy_chips(replica, centre)[:, 0] * inside for replica in deployment.replicas])
        weights = each + np.array(deployment.chip_shares or [ROUNDING])[:, None]
        for replica, own, share in zip(deployment.replicas, each, weights / weights.sum(axis=0), strict=True):
            occupied[replica.workload.name] += running * share
            busy[replica.workload.name] += own
    return dict(occupied), dict(busy)


def cost_shares(part: Part, scenario: Scenario) -> dict[str, float]:
    """Each workload's share of the part's cost, by the chip-hours that it occupies."""
    if not isinstance(part, Pool) or len(part.workloads) < 2:
        return {workload.name: 1.0 for workload in part.workloads}
    hours = {name: float(chips.sum()) + ROUNDING for name, chips in chips_by_workload(part, scenario.full)[0].items()}
    return {name: own / sum(hours.values()) for name, own in hours.items()}


def main_workload(part: Part, scenario: Scenario) -> Workload:
    shares = cost_shares(part, scenario)
    return max(part.workloads, key=lambda workload: shares[workload.name])
