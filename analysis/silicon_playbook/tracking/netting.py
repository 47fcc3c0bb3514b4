"""Credits and prepayments, which a forecast takes off the rent and a sheet may or may not."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.scenario.calendar import HOURS_PER_DAY, HOURS_PER_MONTH
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.one_offs import CLOSE, SMALLEST_PART
from silicon_playbook.tracking.scopes import Matched

Basis: TypeAlias = Literal["cash", "accrual", "full rate"]
"""How figures hold a prepayment: once and then off the rent, in the rent alone, or once and not yet off the rent."""


class Parts(NamedTuple):
    """Of one month's forecast. Its cash is `running` less `prepaid` and `credits`, plus `one_offs`."""

    running: float
    prepaid: float
    credits: float
    one_offs: float

    def misfit(self, spend: float, *prepaid: float) -> float:
        """How far it is from the forecast less any of `prepaid`, with or without the credits and the one-offs."""
        ways = itertools.product(prepaid, (0.0, self.credits), (0.0, self.one_offs))
        return min(abs(self.running - ahead - credit + once - spend) for ahead, credit, once in ways)


class Credited(NamedTuple):
    """In one month of one scope."""

    taken: float
    timing: float
    """The forecast's credits less those taken."""


def parts_of(row: Matched, forecast: Forecast) -> Parts:
    """A bill has running costs alone."""
    cash, running = ((figures * row.weights).sum(axis=1) for figures in (forecast.cash, forecast.running))
    if row.entry.source == "bill":
        return Parts(float(running.sum()), 0.0, 0.0, 0.0)
    contract, credit, once = (forecast.where("behaviour", kind) for kind in ("contract", "credit", "once"))
    return Parts(*map(float, (running.sum(), (running - cash)[contract].sum(), -cash[credit].sum(), cash[once].sum())))


def basis_of(rows: Sequence[Matched], volumes: Sequence[float], forecast: Forecast) -> Basis:
    """That which one scope's months are nearest to, given their volume effects."""
    months = [(parts_of(row, forecast), row.entry.value - volume) for row, volume in zip(rows, volumes, strict=True)]
    streams = np.any([row.streams for row in rows], axis=0) & forecast.prepayments
    least = min((amount for amount in forecast.cash[streams].sum(axis=0) if amount > 0), default=np.inf)
    is_paid = False
    plain: list[tuple[Parts, float]] = []
    netted: list[tuple[Parts, float]] = []
    for row, (parts, spend) in zip(rows, months, strict=True):
        purchases = parts.one_offs - (forecast.cash * row.weights)[streams].sum()
        holds_it = spend - parts.running - purchases >= max(least / 2, CLOSE * parts.running)
        is_paid |= holds_it
        # One that is paid in another month than its own hides that month's rent.
        if parts.prepaid > 0.01 and (parts.one_offs or not holds_it):
            is_netted = spend < (1 - SMALLEST_PART) * (parts.running - parts.prepaid) or parts.one_offs
            (netted if is_netted else plain).append((parts, spend))
    # Months that credits or one-offs are mixed into say least about the rate.
    telling = plain or netted
    at_full_rate = sum(parts.misfit(spend, 0.0) for parts, spend in telling)
    in_cash = sum(parts.misfit(spend, parts.prepaid) for parts, spend in telling)
    if at_full_rate >= in_cash:
        return "cash"
    if not is_paid:
        return "accrual"
    return "full rate" if at_full_rate <= CLOSE * sum(parts.prepaid for parts, _ in telling) else "cash"


def credited(
    rows: Sequence[Matched], rests: Sequence[float], volumes: Sequence[float], claimed: Floats, forecast: Forecast
) -> Iterator[Credited]:
    """For each month of one scope, given the part of its difference that nothing else explains.

    While credits are left, spend below the forecast before credits is taken to be paid by them.
    """
    streams = np.any([row.streams for row in rows], axis=0)
    credits, so_far = forecast.credits * streams[:, None], 0.0
    for row, rest, volume in zip(rows, rests, volumes, strict=True):
        parts, before = parts_of(row, forecast), forecast.share_of_months(forecast.start, row.entry.end)
        # Those of earlier months with no figures are gone, as forecast.
        unseen = (credits * np.clip(before - claimed, 0, 1)).sum()
        left = max(float(credits.sum() - unseen - so_far), 0.0) if row.entry.source == "sheet" else 0.0
        if not (credits @ before).any():
            # Before the first is due, they can pay only for hours that came early.
            left = min(left, max(volume, 0.0))
        short, paid = parts.credits - rest, parts.running - parts.prepaid - parts.credits
        if abs(rest) <= max(min(CLOSE * paid, parts.credits / 2), 0.01):
            taken = min(parts.credits, left)
        elif abs(short) <= _short_month(row, forecast) * parts.running and abs(short) < left / 2:
            taken = 0.0
        elif short > 0.01 and left <= parts.running + volume and left - short <= CLOSE * (so_far + left):
            # The last of them, so what is paid beyond the forecast is no longer theirs.
            taken = left
        else:
            taken = min(max(short, 0.0), left)
        so_far += taken
        yield Credited(taken, parts.credits - taken)


def _short_month(row: Matched, forecast: Forecast) -> float:
    """The share by which rent for these days, billed by the hour, is under that of the forecast's even months."""
    hours = forecast.share_of_months(row.entry.first, row.entry.end).sum() * HOURS_PER_MONTH
    return max(1.001 - float((row.entry.end - row.entry.first).days * HOURS_PER_DAY / hours), 0.0)
