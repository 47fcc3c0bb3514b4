"""Credits and prepayments, which a forecast takes off the rent and a sheet may or may not."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.guesses import Otherwise
from silicon_playbook.tracking.one_offs import CLOSE, SMALLEST_PART
from silicon_playbook.tracking.scopes import Matched

Basis: TypeAlias = Literal["cash", "accrual", "full rate"]
"""How figures hold a prepayment: once and then off the rent, in the rent alone, or once and not yet off the rent."""

_MATCH = 0.05
"""Of the rent that was prepaid: figures that miss the full rate by more do not match it."""


class Bases(NamedTuple):
    """Of one scope. The two are the same where nothing else comes near."""

    taken: Basis
    other: Basis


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


def bases_of(
    rows: Sequence[Matched], volumes: Sequence[float], may_be_use: Sequence[bool], forecast: Forecast
) -> Bases:
    """For one scope's months, given their volume effects and whether more use could lie unseen in them.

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
        return Bases("cash", "cash")
    nearest: Basis = "full rate" if is_paid else "accrual"
    # A prepayment that is missing from its own month speaks for accruals, even at a higher price.
    is_dearer = sum(spend - parts.running for parts, spend in (months[at] for at in telling)) > 0
    is_borne_out = at_full_rate <= _MATCH * prepaid or (is_due and is_dearer and not is_paid)
    is_sure = is_borne_out and not any(may_be_use[at] for at in telling)
    return Bases(nearest, "cash") if is_sure else Bases("cash", nearest)


def credited(
    rows: Sequence[Matched],
    rests: Sequence[float],
    volumes: Sequence[float],
    may_be_use: Sequence[bool],
    claimed: Floats,
    forecast: Forecast,
    otherwise: Otherwise | None,
) -> Iterator[Credited]:
    """For each month of one scope, given the part of its difference that nothing else explains.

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
        has_run_out = is_net and rest > CLOSE * parts.running and otherwise != "credits left"
        if abs(rest) <= max(min(CLOSE * paid, parts.credits / 2), 0.01):
            taken = min(parts.credits, left)
            is_net |= taken > 0.01
        elif is_open and rest > 0 and (has_run_out or otherwise == "credits used up"):
            taken = left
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
    return max(1.001 - forecast.calendar_ratio(row.entry.first, row.entry.end), 0.0)
