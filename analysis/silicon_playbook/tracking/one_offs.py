"""Purchases and prepayments, which may be paid early, late or in parts without costing any more."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.guesses import Otherwise, is_repeated
from silicon_playbook.tracking.scopes import Matched

CLOSE = 0.25
"""A payment within this share of what was forecast settles it. One that is further below is a part."""
SMALLEST_PART = 0.1
"""A smaller share of what is to come is not taken for an early part of it."""
_EARLIEST_MONTHS = 6


class OneOffs(NamedTuple):
    """In one month of one scope."""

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
    rows: Sequence[Matched],
    differences: Sequence[float],
    may_be_rent: Sequence[bool],
    claimed: Floats,
    once: Bools,
    forecast: Forecast,
    otherwise: Otherwise | None,
) -> list[OneOffs]:
    """For each month of one scope, given what it spent beyond its forecast and its volume effect.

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
        is_overrun = may_be_rent[at] and is_repeated(excesses, at, -1, 1) and otherwise != "steady is early"
        latest = row.entry.end if otherwise == "no early payment" else months_after(row.entry.end, _EARLIEST_MONTHS)
        owed = [(due, due.amount - part) for due, part in zip(dues, credited, strict=True) if due.day < latest]
        seen = any(
            (beyond_running >= left / 2 and due.day < row.entry.end)
            or (beyond_running > running and beyond_running >= SMALLEST_PART * left and not is_overrun)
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


def _dues(rows: Sequence[Matched], claimed: Floats, once: Bools, forecast: Forecast) -> list[_Due]:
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
