"""Training runs that start before their forecast, and so spend early what is not owed again."""

from collections.abc import Iterator, Sequence

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.guesses import Otherwise, is_repeated
from silicon_playbook.tracking.one_offs import CLOSE, SMALLEST_PART
from silicon_playbook.tracking.scopes import Matched

_EARLIEST_MONTHS = 3


def early_runs(
    rows: Sequence[Matched], excesses: Sequence[float], forecast: Forecast, otherwise: Otherwise | None
) -> Iterator[float]:
    """For each month of one scope: the part of its excess that a run spent early or, if negative, had spent before."""
    streams = np.any([row.streams for row in rows], axis=0) & forecast.runs & (otherwise != "no early run")
    costs, untracked = forecast.running[streams].sum(axis=0), np.ones(forecast.months)
    run, ahead, behind = np.zeros(forecast.months), 0.0, 0.0
    for at, (row, excess) in enumerate(zip(rows, excesses, strict=True)):
        days = forecast.share_of_months(row.entry.first, row.entry.end)
        untracked, before = np.maximum(untracked - days, 0.0), ahead
        later = costs * forecast.share_of_months(row.entry.end, forecast.opens[-1])
        # An excess first makes up for a run that is late.
        spare, due = excess - behind, _next_run(later)
        others = float((forecast.running * row.weights)[~streams].sum())
        # Beside other costs, an excess that the month before had too is theirs, and so is a small one that goes on.
        may_be_theirs = others > 0 and ahead <= 0 and otherwise != "steady is early"
        went_before, goes_on = (may_be_theirs and is_repeated(excesses, at, step) for step in (-1, 1))
        if spare > 0 and not went_before and _is_early(spare + ahead, others, days, costs, due, goes_on=goes_on):
            run, ahead = costs * (due > 0), ahead + spare
        elif run @ days > 0:
            ahead = max(ahead + min(excess, 0.0), 0.0)
        ahead = min(ahead, float(run @ untracked))
        if behind > 0 or costs @ days > 0:
            behind = max(behind - (excess - (ahead - before)), 0.0)
        yield ahead - before


def _next_run(costs: Floats) -> Floats:
    """These costs by month, up to the first idle month after any."""
    return np.asarray(costs * (np.cumsum((costs.cumsum() > 0) & (costs <= 0)) == 0))


def _is_early(excess: float, others: float, days: Floats, costs: Floats, due: Floats, *, goes_on: bool) -> bool:
    """Whether a run is `due` soon after these `days`, and the excess is more like it than like the `others` costs."""
    if not due.any() or excess <= CLOSE * others:
        return False
    now, opens = int(np.flatnonzero(days)[-1]), int(np.flatnonzero(due)[0])
    is_all_of_it = abs(excess - due.sum()) <= CLOSE * due.sum()
    if (own := costs @ days) > 0:
        # In a run's own months, more spend is an overrun, unless it fills a short first month or ends the run.
        has_room = (
            not costs[: int(np.flatnonzero(days)[0])][-1:].any() and own + excess <= (1 + SMALLEST_PART) * due.max()
        )
        return bool(opens <= now + 1 and excess > CLOSE * own and (has_room or is_all_of_it))
    last = max(np.flatnonzero(costs[:now]), default=-np.inf)
    is_like_it = is_all_of_it or abs(excess - due[opens]) <= CLOSE * due[opens]
    # A small excess just after a run is more likely the end of that one.
    is_its_start = excess > max(others, SMALLEST_PART * due[opens]) and opens - now <= now - last
    return bool(opens - now <= _EARLIEST_MONTHS and (is_like_it or (is_its_start and not goes_on)))
