"""What a pool's chips do in every month of every draw, and what is left for its overflow."""

from dataclasses import dataclass

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.demand.load import step_shares
from silicon_playbook.demand.replicas import capacity
from silicon_playbook.demand.runs import run_days
from silicon_playbook.demand.schedule import RunDemand, dated_runs, is_movable, level_runs, planned_level, window
from silicon_playbook.demand.serving import ServingDemand, busy_chips, chips_needed
from silicon_playbook.planning.allotment import (
    ROUNDING,
    Allotment,
    allotment_of,
    batch_outwaits_runs,
    block_weeks,
    taken_from_batch,
    takes_turns,
    wanted_runs,
)
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.calendar import DAYS_PER_WEEK, Span
from silicon_playbook.scenario.draws import central_and_mean
from silicon_playbook.scenario.scenario import Scenario, remembered


@dataclass
class Usage:
    """Chips, averaged over each month's hours, by month and draw."""

    busy: Floats
    """Doing useful work, wherever they are."""
    busy_held: Floats
    needed_held: Floats
    """The held chips that are occupied, as spares and headroom too."""
    on_demand: Floats
    booked: Floats
    short: Floats
    """Work that the chips were too few or too slow for, which is made up at a premium."""

    def averaged(self) -> "Usage":
        """With two draws in place of all: the central case, and their mean."""
        return Usage(*[central_and_mean(chips) if chips.shape[1] > 1 else chips for chips in vars(self).values()])


def _in_span(chips: Floats, span: Span) -> Floats:
    if span.first <= 0 and span.end >= len(chips):
        return chips
    inside = np.zeros_like(chips)
    inside[slice(*span)] = chips[slice(*span)]
    return inside


@remembered
def serving_need(serving: tuple[ServingDemand, ...], scenario: Scenario) -> Floats:
    """Chips to have running, by month, step of the day and draw."""
    needs = [(chips_needed(deployment, scenario), slice(*span)) for deployment, span in serving]
    total = np.zeros(np.broadcast_shapes(*(chips.shape for chips, _ in needs)))
    for chips, months in needs:
        total[months] += chips[months]
    return total


@remembered
def serving_means(serving: tuple[ServingDemand, ...], scenario: Scenario) -> tuple[Floats, Floats, Floats]:
    """By month and draw, the chips that are running, those that are busy, and those busy but too slow for one user."""
    busy = slow = np.zeros((scenario.horizon_months, 1))
    for deployment, span in serving:
        for replica in deployment.replicas:
            chips = _in_span(busy_chips(replica, scenario), span)
            busy, slow = busy + chips, slow + chips * capacity(replica, scenario).too_slow
    return step_shares(scenario) @ serving_need(serving, scenario), busy, slow


def runs_in_pool(demand: RunDemand, waits_its_turn: bool, scenario: Scenario) -> Floats:
    """Runs under way on average, by month and draw."""
    if not waits_its_turn:
        return dated_runs(demand, scenario)
    return np.asarray(
        window(demand, scenario.full).mask(scenario.horizon_months)[:, None] * level_runs(demand, scenario)
    )


def share_on_held_chips(pool: Pool, at: int, scenario: Scenario) -> Values:
    """The share of one demand's runs that held chips take, by month and draw. A run is never divided."""
    if not pool.holdings:
        return 0.0
    allotment, demand = allotment_of(pool, scenario.full), pool.work.runs[at]
    level = level_runs(demand, scenario) if is_movable(demand) else planned_level(demand, scenario.full)
    planned = (
        wanted_runs(pool.work.runs, True, scenario)[at] > 0
        if len(pool.work.runs) == 1
        else ((allotment.run_room[at] > 0) | (allotment.runs_left[at] > 0))
    )
    room = np.where(planned, allotment.run_room[at], np.where(allotment.runs_fit[at], np.inf, 0.0))
    return np.asarray(np.minimum(room[:, None] / np.maximum(level, ROUNDING) * (1 + ROUNDING), 1.0))


def _add_runs(usage: Usage, pool: Pool, scenario: Scenario) -> None:
    offer = pool.overflow
    for at, waits in enumerate(takes_turns(pool.work.runs, bool(pool.holdings))):
        demand = pool.work.runs[at]
        run, days, under_way = demand.run, run_days(demand.run, scenario), runs_in_pool(demand, waits, scenario)
        held = under_way * share_on_held_chips(pool, at, scenario)
        rest, late = under_way - held, np.maximum(1 - run.workload.deadline_days / days, 0.0)
        usage.busy = usage.busy + under_way * run.chips
        usage.busy_held = usage.needed_held = usage.busy_held + held * run.chips
        if offer is None:
            usage.short = usage.short + (held * late + rest) * run.chips
            continue
        chips, weeks = offer.whole_units(run.chips), block_weeks(demand, offer, scenario)
        rented_late = np.maximum(late, 1 - weeks * DAYS_PER_WEEK / days) if weeks else late
        usage.short = usage.short + held * (late * run.chips) + rest * (rented_late * chips)
        if weeks:
            usage.booked = usage.booked + rest * (weeks * DAYS_PER_WEEK * chips / days)
        else:
            usage.on_demand = usage.on_demand + rest * ((1 - late) * chips)


@remembered
def _excess(
    serving: tuple[ServingDemand, ...], available: bytes, unit_chips: int, scenario: Scenario
) -> tuple[Floats, Floats, Floats]:
    """The serving chips beyond those available: on average, in whole instances, and at the quietest step of the day."""
    shares, need = step_shares(scenario), serving_need(serving, scenario)
    excess = need - np.frombuffer(available)[:, None, None]
    beyond = shares @ np.maximum(excess, 0.0, out=excess)
    if unit_chips > 1:
        excess *= 1 / unit_chips
        excess -= ROUNDING
        np.ceil(excess, out=excess)
    quietest = excess[:, int(need[:, :, 0].sum(axis=0).argmin())] * unit_chips
    return beyond, (shares @ excess) * unit_chips if unit_chips > 1 else beyond, quietest


def _beyond(available: Floats, pool: Pool, scenario: Scenario) -> tuple[Floats, Floats]:
    """The serving chips that do not fit in those available, and what renting them takes."""
    unit_chips = pool.overflow.unit_chips if pool.overflow else 1
    beyond, paid, steady = _excess(pool.work.serving, available.tobytes(), unit_chips, scenario)
    if pool.overflow is None:
        return beyond, beyond
    # Only the part that follows the load is started and stopped.
    return beyond, paid + np.maximum(paid - steady, 0.0) * scenario.assumed("autoscaling_overhead")


@remembered
def serving_peaks(serving: tuple[ServingDemand, ...], scenario: Scenario) -> Floats:
    """The chips to have running at the day's peak, by month and draw."""
    return np.asarray(serving_need(serving, scenario).max(axis=1))


def _add_serving(usage: Usage, pool: Pool, allotment: Allotment, running_share: Floats, scenario: Scenario) -> Floats:
    """Returns the held chips that it occupies."""
    need, busy, slow = serving_means(pool.work.serving, scenario)
    beyond, paid = _beyond(allotment.serving_chips, pool, scenario)
    if allotment.run_width.any():
        beyond_between, paid_between = _beyond(allotment.serving_chips_between, pool, scenario)
        beyond = beyond_between + running_share * (beyond - beyond_between)
        paid = paid_between + running_share * (paid - paid_between)
    held: Floats = need - beyond
    usage.busy = usage.busy + busy
    if pool.holdings:
        usage.needed_held = usage.needed_held + held
        usage.busy_held = usage.busy_held + busy * held / np.maximum(need, ROUNDING)
    if pool.overflow is None:
        usage.short = usage.short + np.maximum(beyond, slow)
    else:
        usage.on_demand, usage.short = usage.on_demand + paid, usage.short + slow
    return held


def batch_chips(pool: Pool, scenario: Scenario) -> list[Floats]:
    """For each batch workload, its busy chips by month and draw."""
    return [_in_span(busy_chips(replica, scenario), span) for replica, span, _ in pool.work.batch]


def _add_batch(
    usage: Usage, pool: Pool, allotment: Allotment, running_share: Floats, serving: Values, scenario: Scenario
) -> None:
    work, wanted = pool.work, np.asarray(sum(batch_chips(pool, scenario)))
    size = max(demand.replica.curve.chips for demand in work.batch)
    chips = sum((chips * (chips >= size) for chips in allotment.clusters.values()), np.zeros(len(wanted)))[:, None]
    peak = np.minimum(serving_peaks(work.serving, scenario), chips) if work.serving else 0.0
    free, width = chips - taken_from_batch(work, serving, peak), allotment.run_width[:, None]
    if batch_outwaits_runs(work):
        held = np.clip(free - running_share * width, 0.0, wanted)
    else:
        held = running_share * np.clip(free - width, 0.0, wanted) + (1 - running_share) * np.clip(free, 0.0, wanted)
    usage.busy, usage.busy_held, usage.needed_held = (
        usage.busy + wanted,
        usage.busy_held + held,
        usage.needed_held + held,
    )
    if pool.overflow is None:
        usage.short = usage.short + wanted - held
    else:
        usage.on_demand = usage.on_demand + wanted - held


def dispatch(pool: Pool, scenario: Scenario) -> Usage:
    """What the pool's chips and its overflow do, by month and draw."""
    nothing, allotment = np.zeros((scenario.horizon_months, 1)), allotment_of(pool, scenario.full)
    usage = Usage(*[nothing] * 6)
    _add_runs(usage, pool, scenario)
    running_share = np.minimum(usage.busy_held / np.maximum(allotment.run_width, ROUNDING)[:, None], 1.0)
    serving = _add_serving(usage, pool, allotment, running_share, scenario) if pool.work.serving else 0.0
    if pool.work.batch:
        _add_batch(usage, pool, allotment, running_share, serving, scenario)
    return usage
