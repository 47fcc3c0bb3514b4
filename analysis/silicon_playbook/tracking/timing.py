"""Spend that came early or late without costing any more: purchases, prepayments, credits and training runs.

The figures seldom say which it was. Each guess goes through `Guesses`, so that its effect can be worked out.
"""

import itertools
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.result.tracking import Guess, PrepaymentBasis
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.scopes import MatchedSpend

CLOSE = 0.25
"""A payment within this share of what was forecast settles it. One that is further below is a part."""
SMALLEST_PART = 0.1
"""A smaller share of what is to come is not taken for an early part of it."""
_EARLIEST_PAYMENT_MONTHS = 6
_MATCH = 0.05
"""Of the rent that was prepaid: figures that miss the full rate by more do not match it."""
_EARLIEST_RUN_MONTHS = 3


class Guesses:
    """Notes each guess that an estimate rests on. With one of them `wrong`, the estimate takes the other reading."""

    def __init__(self, wrong: Guess | None = None) -> None:
        self._wrong = wrong
        self.made: set[Guess] = set()

    def assume(self, guess: Guess) -> bool:
        """Whether to go by the guess. Ask only where the answer matters, since each one costs another estimate."""
        self.made.add(guess)
        return guess != self._wrong


def is_repeated(excesses: Sequence[float], at: int, *steps: int) -> bool:
    """Whether a month so many `steps` from this one has half to twice its excess, as an overrun would."""
    others = (excesses[at + step] for step in steps if 0 <= at + step < len(excesses))
    return any(0 < excesses[at] / 2 <= other <= 2 * excesses[at] for other in others)


class OneOffs(NamedTuple):
    """The purchases and prepayments in one month of one scope."""

    seen: bool
    """Whether the month's spend holds a one-off payment."""
    timing: float
    carried: float
    """The forecast of what it paid that fell due in a month with no figures."""


class _Due(NamedTuple):
    day: date
    amount: float
    row: int | None
    """The month of the scope whose forecast holds it."""


def one_offs(
    rows: Sequence[MatchedSpend],
    differences: Sequence[float],
    may_be_rent: Sequence[bool],
    claimed: Floats,
    once: Bools,
    forecast: Forecast,
    guesses: Guesses,
) -> list[OneOffs]:
    """The purchases and prepayments in each month of one scope, given what it spent beyond forecast and volume.

    `may_be_rent` is whether a month holds rent whose hours are not given.
    `claimed` is, by stream and month, the share of the forecast that any figure of any scope stands for.
    `once` are the streams whose payments the figures are expected to hold.
    """
    dues, found = _dues(rows, claimed, once, forecast), []
    amounts = np.array([due.amount for due in dues])
    credited = np.zeros(len(dues))
    due_in = [sum(due.amount for due in dues if due.row == at) for at in range(len(rows))]
    excesses = [difference + due for difference, due in zip(differences, due_in, strict=True)]
    for at, (row, due_now, beyond_running) in enumerate(zip(rows, due_in, excesses, strict=True)):
        running = float((forecast.running * row.weights).sum())
        is_steady = may_be_rent[at] and is_repeated(excesses, at, -1, 1)
        latest = months_after(row.entry.end, _EARLIEST_PAYMENT_MONTHS)
        may_be_early = beyond_running > 0 and any(row.entry.end <= due.day < latest for due in dues)
        if may_be_early and not guesses.assume("early payment"):
            latest = row.entry.end
        owed = [(due, due.amount - part) for due, part in zip(dues, credited, strict=True) if due.day < latest]
        seen = any(
            (beyond_running >= left / 2 and due.day < row.entry.end)
            or (
                beyond_running > running
                and beyond_running >= SMALLEST_PART * left
                and not (is_steady and guesses.assume("steady excess is an overrun"))
            )
            for due, left in owed
            if left > 0.01
        )
        newly = np.zeros(len(dues))
        if seen:
            # What is due comes first, then what may have been paid unseen, and then what is still to come.
            order = sorted(
                (k for k, due in enumerate(dues) if due.day < latest),
                key=lambda k: (credited[k] == 0, dues[k].day >= row.entry.end, dues[k].row is None, dues[k].day),
            )
            worth = _worth(credited.sum() + beyond_running, amounts[order])
            newly[order] = np.clip(worth - (amounts[order].cumsum() - amounts[order]), 0, amounts[order])
            newly = np.maximum(newly - credited, 0.0)
            credited += newly
        unseen = [due.row is None and due.day < row.entry.end for due in dues]
        carried = float(newly[np.array(unseen, dtype=bool)].sum())
        found.append(OneOffs(seen, float(newly.sum()) - carried - due_now, carried))
    return found


def _worth(paid: float, amounts: Floats) -> float:
    """What the forecast gives for the payments that this much has made."""
    totals = amounts.cumsum()
    nearest = int(np.abs(totals - paid).argmin())
    over = paid - totals[nearest]
    if abs(over) <= CLOSE * amounts[nearest]:
        return float(totals[nearest])
    return min(paid, float(totals[-1]))


def _dues(rows: Sequence[MatchedSpend], claimed: Floats, once: Bools, forecast: Forecast) -> list[_Due]:
    """Without those too small to be told from their month's running costs, which count as paid when due."""
    streams = np.any([row.streams for row in rows], axis=0)
    once, dues = streams & once, []
    for month in np.flatnonzero(forecast.cash[once].sum(axis=0)):
        shares: dict[int | None, Floats] = {at: row.weights[once, month] for at, row in enumerate(rows)}
        for at, share in (shares | {None: 1 - claimed[once, month]}).items():
            amount = float(forecast.cash[once, month] @ share)
            if amount > CLOSE * forecast.running[streams, month].sum():
                dues.append(_Due(forecast.opens[month], amount, at))
    return dues


class PrepaymentBases(NamedTuple):
    """The basis on which one scope's figures are read, and the next best. They are the same if none comes near."""

    taken: PrepaymentBasis
    other: PrepaymentBasis


class ForecastParts(NamedTuple):
    """Of one month's forecast. Its cash is `running` less `prepaid` and `credits`, plus `one_offs`."""

    running: float
    prepaid: float
    credits: float
    one_offs: float

    def misfit(self, spend: float, *prepaid: float) -> float:
        """How far it is from the forecast less any of `prepaid`, with or without the credits and the one-offs."""
        ways = itertools.product(prepaid, (0.0, self.credits), (0.0, self.one_offs))
        return min(abs(self.running - ahead - credit + once - spend) for ahead, credit, once in ways)


class CreditsTaken(NamedTuple):
    """The credits that came off the rent in one month of one scope."""

    taken: float
    timing: float
    """The forecast's credits less those taken."""


def parts_of(row: MatchedSpend, forecast: Forecast) -> ForecastParts:
    """The forecast for that month and scope, in its parts. A bill has running costs alone."""
    cash, running = ((figures * row.weights).sum(axis=1) for figures in (forecast.cash, forecast.running))
    if row.entry.source == "bill":
        return ForecastParts(float(running.sum()), 0.0, 0.0, 0.0)
    contract, credit, once = (forecast.where("behaviour", kind) for kind in ("contract", "credit", "once"))
    return ForecastParts(
        *map(float, (running.sum(), (running - cash)[contract].sum(), -cash[credit].sum(), cash[once].sum()))
    )


def bases_of(
    rows: Sequence[MatchedSpend], volumes: Sequence[float], may_be_use: Sequence[bool], forecast: Forecast
) -> PrepaymentBases:
    """The basis of one scope's months, given their volume effects and whether more use could lie unseen in them.

    Any basis but cash explains an excess away, so it is taken only where the figures can hardly be anything else.
    """
    months = [(parts_of(row, forecast), row.entry.value - volume) for row, volume in zip(rows, volumes, strict=True)]
    streams = np.any([row.streams for row in rows], axis=0) & forecast.prepayments
    least = min((amount for amount in forecast.cash[streams].sum(axis=0) if amount > 0), default=np.inf)
    is_paid = is_due = False
    plain: list[int] = []
    netted: list[int] = []
    for at, (row, (parts, spend)) in enumerate(zip(rows, months, strict=True)):
        purchases = parts.one_offs - (forecast.cash * row.weights)[streams].sum()
        holds_it = spend - parts.running - purchases >= max(least / 2, CLOSE * parts.running)
        is_paid, is_due = is_paid or holds_it, is_due or parts.one_offs - purchases > 0.01
        # One that is paid in another month than its own hides that month's rent.
        if parts.prepaid > 0.01 and (parts.one_offs or not holds_it):
            is_netted = spend < (1 - SMALLEST_PART) * (parts.running - parts.prepaid) or parts.one_offs
            (netted if is_netted else plain).append(at)
    # Months that credits or one-offs are mixed into say least about the rate.
    telling = plain or netted
    at_full_rate = in_cash = prepaid = 0.0
    for at in telling:
        (parts, spend), entry = months[at], rows[at].entry
        spends = spend, spend - (forecast.calendar_ratio(entry.first, entry.end) - 1) * parts.running
        at_full_rate += min(parts.misfit(one, 0.0) for one in spends)
        in_cash += min(parts.misfit(one, parts.prepaid) for one in spends)
        prepaid += parts.prepaid
    if at_full_rate >= in_cash or (is_paid and at_full_rate > CLOSE * prepaid):
        return PrepaymentBases("cash", "cash")
    nearest: PrepaymentBasis = "full rate" if is_paid else "accrual"
    # A prepayment that is missing from its own month speaks for accruals, even at a higher price.
    is_dearer = sum(spend - parts.running for parts, spend in (months[at] for at in telling)) > 0
    is_borne_out = at_full_rate <= _MATCH * prepaid or (is_due and is_dearer and not is_paid)
    is_sure = is_borne_out and not any(may_be_use[at] for at in telling)
    return PrepaymentBases(nearest, "cash") if is_sure else PrepaymentBases("cash", nearest)


def credited(
    rows: Sequence[MatchedSpend],
    rests: Sequence[float],
    volumes: Sequence[float],
    may_be_use: Sequence[bool],
    claimed: Floats,
    forecast: Forecast,
    guesses: Guesses,
) -> Iterator[CreditsTaken]:
    """The credits taken in each month of one scope, given the part of its difference that nothing else explains.

    While credits are left, spend below the forecast before credits is taken to be paid by them.
    """
    streams = np.any([row.streams for row in rows], axis=0)
    credits, so_far = forecast.credits * streams[:, None], 0.0
    is_net = False
    for row, rest, volume, is_open in zip(rows, rests, volumes, may_be_use, strict=True):
        parts, before = parts_of(row, forecast), forecast.share_of_months(forecast.start, row.entry.end)
        # Those of earlier months with no figures are gone, as forecast.
        unseen = (credits * np.clip(before - claimed, 0, 1)).sum()
        left = max(float(credits.sum() - unseen - so_far), 0.0) if row.entry.source == "sheet" else 0.0
        if not (credits @ before).any():
            # Before the first is due, they can pay only for hours that came early.
            left = min(left, max(volume, 0.0))
        short, paid = parts.credits - rest, parts.running - parts.prepaid - parts.credits
        # A sheet that has been net of credits shows rent again only when they have run out.
        is_rent_back = is_net and rest > CLOSE * parts.running
        if abs(rest) <= max(min(CLOSE * paid, parts.credits / 2), 0.01):
            taken = min(parts.credits, left)
            is_net |= taken > 0.01
        elif is_open and rest > 0 and left > 0 and _have_run_out(is_rent_back, guesses):
            taken = left
        elif abs(short) <= _short_month(row, forecast) * parts.running and abs(short) < left / 2:
            taken = 0.0
        elif short > 0.01 and left <= parts.running + volume and left - short <= CLOSE * (so_far + left):
            # The last of them, so what is paid beyond the forecast is no longer theirs.
            taken = left
        else:
            taken = min(max(short, 0.0), left)
        so_far += taken
        yield CreditsTaken(taken, parts.credits - taken)


def _have_run_out(is_rent_back: bool, guesses: Guesses) -> bool:
    """Whether more use has spent the credits that seem to be left."""
    return (is_rent_back and guesses.assume("credits ran out")) or not guesses.assume("credits to come")


def _short_month(row: MatchedSpend, forecast: Forecast) -> float:
    """The share by which rent for these days, billed by the hour, is under that of the forecast's even months."""
    return max(1.001 - forecast.calendar_ratio(row.entry.first, row.entry.end), 0.0)


def early_runs(
    rows: Sequence[MatchedSpend], excesses: Sequence[float], forecast: Forecast, guesses: Guesses
) -> Iterator[float]:
    """For each month of one scope: the part of its excess that a run spent early or, if negative, had spent before."""
    streams = np.any([row.streams for row in rows], axis=0) & forecast.runs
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
        may_be_theirs = others > 0 and ahead <= 0 and spare > 0 and bool(due.any())
        went_before, goes_on = (
            may_be_theirs and is_repeated(excesses, at, step) and guesses.assume("steady excess is an overrun")
            for step in (-1, 1)
        )
        is_early = spare > 0 and not went_before and _is_early(spare + ahead, others, days, costs, due, goes_on=goes_on)
        if is_early and guesses.assume("early run"):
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
    return bool(opens - now <= _EARLIEST_RUN_MONTHS and (is_like_it or (is_its_start and not goes_on)))
