"""Like with like: which streams of the forecast each real figure is held against."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from silicon_playbook import formats
from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.inputs.actuals.entries import ActualEntry
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.tracking.forecast import CHIP_HOURS, TOKENS, Forecast

_SOLD_BY = {"rent": CHIP_HOURS, "per_token": TOKENS}
_BOOKED_WITH = {"hardware": "network", "power": "cooling"}


class MatchedSpend(NamedTuple):
    """One month's spend on one scope."""

    entry: ActualEntry
    scope: str
    streams: Bools
    days: Floats
    """`Forecast.weights` of its days."""

    @property
    def weights(self) -> Floats:
        """By stream and month: the share of the forecast that it stands for."""
        return self.days * self.streams[:, None]


def streams_of(entry: ActualEntry, forecast: Forecast, named_lines: Collection[str | None] = ()) -> Bools:
    """Which streams the figure stands for.

    A line takes in those that accounts book with it, unless they are among the `named_lines`.
    """
    chosen = np.ones(len(forecast.streams), dtype=bool)
    if entry.line:
        akin = forecast.where("sold_by", _SOLD_BY.get(entry.line, "")) | forecast.where(
            "line", _BOOKED_WITH.get(entry.line)
        )
        chosen = forecast.where("line", entry.line) | (akin & ~forecast.where("line", *named_lines))
    for field in ("accelerator", "workload"):
        if value := getattr(entry, field):
            chosen &= forecast.where(field, value)
    if entry.source == "bill":
        chosen &= ~forecast.where("behaviour", "once", "credit")
    # The same chips from another seller are still the plan's chips.
    if entry.provider and (own := chosen & forecast.where("provider", entry.provider)).any():
        return np.asarray(own)
    return chosen


def matched(spends: Sequence[ActualEntry], forecast: Forecast) -> list[MatchedSpend]:
    """Each spend with its streams, by date. A stream goes to the narrowest figure for it, so none counts twice."""
    lines, found = {entry.line for entry in spends}, []
    for days, same in itertools.groupby(sorted(spends, key=_days), key=_days):
        weights, taken = forecast.weights(*days), np.zeros(len(forecast.streams), dtype=bool)
        rows: list[MatchedSpend] = []
        for entry in sorted(same, key=lambda e: (e.scope.count(None), _is_elsewhere(e, forecast), str(e.scope))):
            own = streams_of(entry, forecast, lines)
            twin = next((at for at, other in enumerate(rows) if _is_same_cost(entry, own, other)), None)
            if twin is None:
                rows.append(
                    MatchedSpend(entry, _in_words(entry, forecast, bool((own & taken).any())), own & ~taken, weights)
                )
            else:
                both = rows[twin].entry.model_copy(update={"value": rows[twin].entry.value + entry.value})
                rows[twin] = rows[twin]._replace(entry=both, streams=rows[twin].streams | (own & ~taken))
            taken |= own
        found += rows
    return found


def by_scope(rows: Sequence[MatchedSpend]) -> list[dict[int, MatchedSpend]]:
    """Each scope's rows, by their place among all."""
    scopes: dict[str, dict[int, MatchedSpend]] = defaultdict(dict)
    for at, row in enumerate(rows):
        scopes[row.scope][at] = row
    return list(scopes.values())


def _days(entry: ActualEntry) -> tuple[date, date]:
    return entry.first, entry.end


def _is_elsewhere(entry: ActualEntry, forecast: Forecast) -> bool:
    return not forecast.where("provider", entry.provider).any()


def _is_same_cost(entry: ActualEntry, streams: Bools, other: MatchedSpend) -> bool:
    """Two sellers' bills for chips that the plan has from one, or one amount in two currencies."""
    same_thing = entry.scope[:-1] == other.entry.scope[:-1]
    return same_thing and bool((streams & other.streams).any() or not streams.any())


def _in_words(entry: ActualEntry, forecast: Forecast, is_the_rest: bool) -> str:
    line = formats.COST_LINES.get(entry.line, "Other") if entry.line else "Other spend" if is_the_rest else "All spend"
    chip = forecast.inputs.catalogue.accelerators.get(entry.accelerator or "")
    chips = formats.chips(None, chip.name) if chip else entry.accelerator
    sellers = {s.provider for s in forecast.streams if s.provider and s.accelerator == entry.accelerator}
    parts = (
        line,
        chips and f"{'of' if entry.line == 'rent' else 'for' if entry.line else 'on'} {chips}",
        entry.workload and f"for {entry.workload}",
        entry.provider and len(sellers) > 1 and entry.provider in sellers and f"at {provider_name(entry.provider)}",
    )
    return " ".join(part for part in parts if part)
