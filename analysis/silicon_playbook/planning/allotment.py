"""How a pool's chips are shared out in each month, for the demand that the profile's confidence plans for."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Bools, Floats, Values
from silicon_playbook.demand.load import step_shares
from silicon_playbook.demand.schedule import RunDemand, is_movable, may_coincide, planned_level, planned_runs
from silicon_playbook.demand.serving import ServingDemand, planned_batch_chips, planned_chips
from silicon_playbook.demand.work import Work
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.calendar import DAYS_PER_WEEK, HOURS_PER_DAY, Span
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.holdings import Holding, OwnedChips, chips_by_month
from silicon_playbook.supply.offers import Offer

ROUNDING = 1e-9


class Packing(NamedTuple):
    """Runs in one cluster, by month."""

    taken: list[Floats]
    """For each demand, the runs at once that it is given."""
    most: list[Floats]
    """The same, with its share of the room that is left."""
    mean_chips: Floats
    width: Floats
    """The chips that runs hold while they are under way."""


class Allotment(NamedTuple):
    """By month. A run needs one cluster, so runs are placed first, and any serving that they displace overflows."""

    clusters: dict[str, Floats]
    run_room: list[Floats]
    """For each demand, the most runs at once that held chips take."""
    runs_fit: list[Bools]
    runs_left: list[Floats]
    """For each demand, the planned runs at once that held chips do not take."""
    run_width: Floats
    serving_chips: Floats
    """What serving may use while runs are under way; `serving_chips_between`, while none is."""
    serving_chips_between: Floats
    requests_left: Floats
    """Chips that serving and batch work need at their peak, beyond those held."""
    used: dict[str, Floats]
    """The most chips at work in each cluster."""


def pack_runs(room: Floats, demands: Sequence[RunDemand], wanted: Sequence[Floats]) -> Packing:
    """Fits the runs into one cluster of `room` chips by month.

    Runs take turns, and stand side by side where they fit. Those that cannot move go first, then the largest.
    """
    nothing = np.zeros(len(room))
    taken, used = [nothing] * len(demands), nothing
    if not demands:
        return Packing([], [], nothing, nothing)
    by_size: dict[int, Floats] = {}
    lanes_of = {chips: room // chips for chips in {demand.run.chips for demand in demands}}
    for at in sorted(range(len(demands)), key=lambda at: (is_movable(demands[at]), -demands[at].run.chips)):
        run, chips = demands[at].run, demands[at].run.chips
        if run.workload.run_dates:
            others = zip(taken, demands, strict=True)
            beside = np.minimum(sum(runs * d.run.chips for runs, d in others if may_coincide(run, d.run)), used)
            taken[at] = np.minimum((room - beside) // chips, wanted[at])
            added = np.maximum(taken[at] - (used - beside) / chips, 0.0)
        else:
            lanes = lanes_of[chips]
            blocked = sum(runs * (lanes - np.maximum(room - size, 0) // chips) for size, runs in by_size.items())
            added = taken[at] = np.maximum(
                np.minimum(np.minimum(lanes - blocked, (room - used) / chips), wanted[at]), 0.0
            )
        by_size[chips], used = by_size.get(chips, nothing) + added, used + added * chips
    sizes, every = np.array([[demand.run.chips] for demand in demands], float), np.array(taken)
    widest, narrowest = np.where(every > 0, sizes, 0.0).max(axis=0), np.where(every > 0, sizes, np.inf).min(axis=0)
    step = np.where(used > 0, narrowest, 1.0)
    width = np.minimum(np.maximum(np.ceil(used / step - ROUNDING) * step, widest), room)
    slack = room / np.maximum(used, ROUNDING)
    return Packing(taken, list(np.minimum(every * slack, room // sizes)), used, width)


def chips_at_once(demands: Sequence[RunDemand], wanted: Sequence[Floats]) -> Floats:
    """The chips that those runs take by month, where there is room for all."""
    side_by_side = np.sum([runs * demand.run.chips for runs, demand in zip(wanted, demands, strict=True)], axis=0)
    if sum(bool(demand.run.workload.run_dates) for demand in demands) < 2:
        return np.asarray(side_by_side)
    return pack_runs(side_by_side * len(demands) + sum(d.run.chips for d in demands), demands, wanted).mean_chips


def takes_turns(runs: Sequence[RunDemand], has_holdings: bool) -> list[bool]:
    """Whether each demand's runs leave their even dates, to wait for chips that other runs hold."""
    return [has_holdings and len(runs) > 1 and is_movable(demand) for demand in runs]


def wanted_runs(runs: Sequence[RunDemand], has_holdings: bool, scenario: Scenario) -> list[Floats]:
    """For each demand, the planned runs at once by month."""
    turns = takes_turns(runs, has_holdings)
    return [planned_runs(demand, waits, scenario.full) for demand, waits in zip(runs, turns, strict=True)]


@remembered
def planned_serving(serving: tuple[ServingDemand, ...], scenario: Scenario) -> tuple[Floats, Floats]:
    """Chips by month: at the day's peak, and on average."""
    chips = np.zeros((scenario.horizon_months, len(step_shares(scenario))))
    for deployment, (first, end) in serving:
        chips[first:end] += planned_chips(deployment, scenario)[first:end]
    return chips.max(axis=1), chips @ step_shares(scenario)


def planned_batch(work: Work, scenario: Scenario) -> Floats:
    """The chips that batch work is planned to keep busy, by month."""
    chips = np.zeros(scenario.horizon_months)
    for replica, (first, end), _ in work.batch:
        chips[first:end] += planned_batch_chips(replica, scenario.full)[first:end]
    return chips


@remembered
def replica_step(serving: tuple[ServingDemand, ...], scenario: Scenario) -> Floats:
    """By month, the number of chips of which every replica is a multiple."""
    step = np.zeros(scenario.horizon_months, dtype=int)
    for deployment, (first, end) in serving:
        step[first:end] = np.gcd(step[first:end], deployment.chips)
    return np.maximum(step, 1).astype(float)


def taken_from_batch(work: Work, serving_mean: Values, serving_peak: Values) -> Values:
    """The chips of serving that batch work cannot count on. Given a day, it can wait for the troughs."""
    dedicated = any(workload.dedicated for workload in work.workloads)
    waits = 0.0 if dedicated else min(min(demand.deadline_hours for demand in work.batch) / HOURS_PER_DAY, 1.0)
    return serving_peak + (serving_mean - serving_peak) * waits


def batch_outwaits_runs(work: Work) -> bool:
    longest_days = max((demand.run.planned_days for demand in work.runs), default=0.0)
    shared = not any(workload.dedicated for workload in work.workloads)
    return shared and all(demand.deadline_hours >= longest_days * HOURS_PER_DAY for demand in work.batch)


def request_chips(work: Work, packing: Packing, scenario: Scenario) -> Floats:
    """By month, the chips that serving and batch work need beside the runs, if none may overflow."""
    peak, mean = planned_serving(work.serving, scenario.full)
    if not work.batch:
        return peak
    batch, size = planned_batch(work, scenario), max(demand.replica.curve.chips for demand in work.batch)
    between_runs = packing.width - packing.mean_chips if batch_outwaits_runs(work) else 0.0
    beyond = np.maximum(batch + taken_from_batch(work, mean, peak) - peak - between_runs, 0.0)
    return np.asarray(np.maximum(peak + np.ceil(beyond / size - ROUNDING) * size, (size - packing.width) * (batch > 0)))


def clusters_of(holdings: Iterable[Holding], late_months: int, scenario: Scenario) -> dict[str, Floats]:
    """Chips by month, the largest cluster first. Where work is late, what is in hand has that much less to run."""
    grouped: dict[str, list[Holding]] = defaultdict(list)
    for holding in holdings:
        lasts = isinstance(holding.offer, OwnedChips) and holding.span.end >= scenario.horizon_months
        if late_months and holding.offer.in_hand and not lasts:
            holding = holding._replace(span=Span(holding.span.first - late_months, holding.span.end - late_months))
        grouped[holding.offer.cluster].append(holding)
    clusters = {name: chips_by_month(group, scenario.horizon_months) for name, group in grouped.items()}
    return dict(sorted(clusters.items(), key=lambda cluster: -cluster[1].max())) if len(clusters) > 1 else clusters


def allot(clusters: Mapping[str, Floats], work: Work, scenario: Scenario) -> Allotment:
    """Shares the clusters' chips among the work: runs first, then serving and batch work."""
    nothing = np.zeros(scenario.horizon_months)
    left, room, widths = wanted_runs(work.runs, bool(clusters), scenario), [nothing] * len(work.runs), {}
    mean_chips = largest = nothing
    for name, chips in clusters.items():
        widths[name], largest = nothing, np.maximum(largest, chips)
        if work.runs:
            packing = pack_runs(chips, work.runs, left)
            left = [wanted - taken for wanted, taken in zip(left, packing.taken, strict=True)]
            room = [before + more for before, more in zip(room, packing.most, strict=True)]
            widths[name], mean_chips = packing.width, mean_chips + packing.mean_chips
    width, step = sum(widths.values(), nothing), replica_step(work.serving, scenario.full)
    needed = request_chips(work, Packing([], [], mean_chips, width), scenario)
    beside = between = nothing
    used = {}
    # Chips that are paid for anyway go before owned ones, which can be switched off or sold.
    for name in sorted(clusters, key=lambda name: not name.startswith("cloud")):
        free = (clusters[name] - widths[name]) // step * step
        used[name] = widths[name] + np.minimum(np.maximum(needed - beside, 0.0), free)
        beside, between = beside + free, between + clusters[name] // step * step
    shared = not any(demand.run.workload.dedicated for demand in work.runs)
    return Allotment(
        clusters=dict(clusters),
        run_room=room,
        runs_fit=[largest >= demand.run.chips for demand in work.runs],
        runs_left=[runs * (runs > 1e-6) for runs in left],
        run_width=width,
        serving_chips=beside,
        serving_chips_between=between if shared else beside,
        requests_left=np.maximum(needed - beside, 0.0),
        used=used,
    )


@remembered
def allotment_for(holdings: tuple[Holding, ...], late_months: int, work: Work, scenario: Scenario) -> Allotment:
    """How those holdings are shared among that work. Pools that differ only in their overflow have the same."""
    return allot(clusters_of(holdings, late_months, scenario), work, scenario)


@remembered
def allotment_of(pool: Pool, scenario: Scenario) -> Allotment:
    return allotment_for(pool.holdings, pool.late_months, pool.work, scenario)


def run_chips_at_once(demand: RunDemand, offer: Offer, scenario: Scenario) -> int:
    """The chips to rent for as many of its runs as are planned at once, in the offer's whole instances."""
    return offer.whole_units(demand.run.chips * math.ceil(planned_level(demand, scenario.full) - ROUNDING))


def block_weeks(demand: RunDemand, offer: Offer, scenario: Scenario) -> int | None:
    """The whole weeks to book for each run, or None where it is small enough to get on demand."""
    if run_chips_at_once(demand, offer, scenario) <= offer.most_unbooked_chips:
        return None
    return max(math.ceil(demand.run.planned_days / DAYS_PER_WEEK), offer.least_block_weeks)


def rented_alone(work: Work, offer: Offer, scenario: Scenario) -> float:
    """The most chips that the work could want at once without booking, if none were held."""
    requests = planned_serving(work.serving, scenario.full)[0] + planned_batch(work, scenario)
    runs = (run_chips_at_once(d, offer, scenario) for d in work.runs if not block_weeks(d, offer, scenario))
    return float(requests.max()) + sum(runs) + sum(demand.replica.curve.chips for demand in work.batch)
