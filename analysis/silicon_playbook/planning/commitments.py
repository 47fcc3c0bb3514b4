"""How many chips to buy or sign for, when to do so, and when to sell those that are no longer needed.

Each further chip is held over a term only if that costs less than renting the hours in which it would be busy. So
the committed level is the quantile of demand at which an idle hour and an overflow hour cost the same (Stokely et
al., "Shaved Ice", arXiv:2503.10235).
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.costs import owning, renting
from silicon_playbook.costs.flows import Flow, averaged, expected_npv, mean_weights
from silicon_playbook.demand.load import step_shares
from silicon_playbook.demand.work import Work
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.planning.allotment import (
    allotment_of,
    taken_from_batch,
)
from silicon_playbook.planning.dispatch import batch_chips, serving_means, serving_need
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.calendar import HOURS_PER_MONTH, Span
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.holdings import Holding, chips_by_month, is_for_sale
from silicon_playbook.supply.offers import Offer

MOST_LEVELS = 128
_MUST = 1e18
"""What it costs to go without a chip that nothing else can stand in for."""


class Layers(NamedTuple):
    """The fleet as layers of chips, from the bottom up."""

    tops: Floats
    cost_without: Floats
    """By month and layer: the expected present cost of not holding it."""


@remembered
def _idle_chip_flows(offer: Offer, span: Span, chips: int, trains: bool, scenario: Scenario) -> list[Flow]:
    on, nothing = chips * span.mask(scenario.horizon_months).astype(float), np.zeros((scenario.horizon_months, 1))
    return [
        *map(averaged, owning.purchase_flows(Holding(offer, chips, span), chips * trains, scenario.few)),
        *owning.running_flows(offer.accelerator, offer.site, on, nothing, 0.0, scenario.means),
    ]


@remembered
def _purchase_cost(offer: Offer, span: Span, chips: int, trains: bool, scenario: Scenario) -> float:
    return expected_npv(_idle_chip_flows(offer, span, chips, trains, scenario), scenario) / chips


def _largest_of_its_fabric(chips: float, node: int, scenario: Scenario) -> int:
    """Clusters with the same tiers of network cost the same for each chip."""
    tiers = [node, *(int(scenario.assumption_median(f"fabric_{count}_tier_chips")) for count in ("one", "two"))]
    return next((most for most in tiers if chips <= most), tiers[-1] + 1)


def chip_cost(
    offer: Offer, span: Span, first_signed: int, fleet_chips: float, trains: bool, scenario: Scenario
) -> float:
    """The expected present cost of one idle chip, bought for the span or signed for at its start. Before tax."""
    if offer.bought:
        chips = _largest_of_its_fabric(fleet_chips, offer.accelerator.chips_per_node, scenario) if trains else 1
        return _purchase_cost(offer, span, chips, trains, scenario)
    return scenario.mean(offer.price) * _term_hours(span, renting.priced_in(offer, span.first, first_signed), scenario)


@remembered
def _term_hours(span: Span, price_month: int | None, scenario: Scenario) -> float:
    discounted = mean_weights(0, scenario.horizon_months + 1, price_month, scenario)[0]
    return float(discounted[np.minimum(np.arange(*span), scenario.horizon_months)].sum()) * HOURS_PER_MONTH


@remembered
def _saved_by_owning(offer: Offer, overflow: Offer, scenario: Scenario) -> float:
    """For a month of one busy chip: the cloud's running costs, less the power that being busy adds."""
    few, one = scenario.means, np.ones((1, 1))
    busy, idle = (
        list(owning.running_flows(offer.accelerator, offer.site, one[0], one * on, 0.0, few)) for on in (1, 0)
    )
    return expected_npv([*renting.cloud_running_flows(overflow, one, few), *idle], few) - expected_npv(busy, few)


def cost_of_renting(offer: Offer, overflow: Offer, scenario: Scenario) -> Floats:
    """By month, the expected present cost of one busy chip on overflow, beyond that of running it once it is held."""
    months = scenario.horizon_months
    cost = scenario.mean(overflow.price) * HOURS_PER_MONTH * mean_weights(0, months, "current", scenario)[0]
    return (
        cost + _saved_by_owning(offer, overflow, scenario) * mean_weights(0, months, None, scenario)[0]
        if offer.bought
        else cost
    )


def _mean_excess(chips: Floats, shares: Floats, step: int, levels: int) -> Floats:
    """By month and level, the mean chips beyond that many steps. `chips` is by month, part of the day and draw."""
    chips = chips[:, :, 1:] if chips.shape[2] > 1 else chips
    months, _, draws = chips.shape
    bins = np.minimum(np.ceil(chips / step), levels + 1).astype(np.intp)
    bins += (levels + 2) * np.arange(months)[:, None, None]
    weights = np.broadcast_to(shares[:, None] / draws, chips.shape).ravel()

    def beyond(amounts: Floats) -> Floats:
        in_bins = np.bincount(bins.ravel(), amounts, months * (levels + 2)).reshape(months, -1)
        return np.asarray(in_bins[:, :0:-1].cumsum(axis=1)[:, ::-1])

    return beyond(weights * chips.ravel()) - beyond(weights) * step * np.arange(levels + 1)


@remembered
def _overflow_table(work: Work, most_chips: int, scenario: Scenario) -> tuple[int, Floats]:
    """For each level of chips held, in steps of the size given first: the mean chips on overflow, by month."""
    few, step = scenario.few, -(-most_chips // MOST_LEVELS)
    levels = -(-most_chips // step)
    table = np.zeros((scenario.horizon_months, levels + 1))
    running = peak = table[:, :1]
    if work.serving:
        need, running = serving_need(work.serving, few), serving_means(work.serving, few)[0]
        table = _mean_excess(need, step_shares(scenario), step, levels)
        steady = _mean_excess(need[:, [int(need[:, :, 0].sum(axis=0).argmin())]], np.ones(1), step, levels)
        table += (table - steady) * scenario.mean(scenario.variables.assumed("autoscaling_overhead"))
        peak = need.max(axis=1) if work.batch else peak
    if work.batch:
        batch = sum(batch_chips(Pool(work.batch[0].replica.accelerator, work=work), few))
        wanted = np.asarray(batch + taken_from_batch(work, running, peak))
        table = np.maximum(table, _mean_excess(wanted[:, None], np.ones(1), step, levels))
    return step, table


def chips_on_overflow(work: Work, held: Floats, most_chips: int, scenario: Scenario) -> Floats:
    """The mean chips of serving and batch work on overflow, for each month's row of levels that might be held."""
    step, table = _overflow_table(Work(work.serving, (), work.batch), most_chips, scenario)
    place = np.minimum(held / step, table.shape[1] - 1)
    below = np.minimum(place.astype(np.intp), table.shape[1] - 2)
    at = below + np.arange(len(table))[:, None] * table.shape[1]
    lower = table.take(at)
    return np.asarray(lower + (table.take(at + 1) - lower) * (place - below))


def layers_of(tops: Floats, must: Floats, cost_without: Floats | None) -> Layers:
    """The layers up to each of `tops`, with what it costs to go without each. `must` is the chips to hold by month."""
    needed = np.where(np.concatenate([[0.0], tops[:-1]]) < must[:, None], _MUST, 0.0)
    return Layers(tops, needed if cost_without is None else needed + cost_without)


def _signing_months(span: Span, offers: Sequence[Offer], marks: Sequence[int]) -> list[int]:
    """Once a year, whenever the need jumps, and whenever a term that began then ends."""
    months = {
        *range(span.first, span.end, MONTHS_PER_YEAR),
        *(month for month in marks if span.first < month < span.end),
    }
    for month in range(*span):
        if month in months:
            months.update(month + offer.term_months for offer in offers if offer.term_months)
    return [month for month in sorted(months) if month < span.end]


def cheapest_holdings(
    layers: Layers, span: Span, offers: Sequence[Offer], marks: Sequence[int], trains: bool, scenario: Scenario
) -> list[Holding]:
    """For each layer, the cheapest series of terms and gaps. Offers after the first only follow its first term."""
    main, months = offers[0], _signing_months(span, offers, marks)
    widths, place = layers.tops.copy(), {month: at for at, month in enumerate(months)}
    widths[1:] -= layers.tops[:-1]
    gaps = np.add.reduceat(layers.cost_without[: span.end], months, axis=0)
    least = np.zeros((len(months) + 1, len(widths)))
    choices = np.zeros((len(months), len(widths)), dtype=int)
    for at, month in reversed(list(enumerate(months))):
        least[at] = gaps[at] + least[at + 1]
        for number, offer in enumerate(offers if month >= span.first + (main.term_months or 0) else offers[:1], 1):
            term = Span(month, month + offer.term_months if offer.term_months else span.end)
            cost = chip_cost(offer, term, span.first, layers.tops[-1], trains, scenario) * widths
            cost += least[place.get(term.end, len(months))]
            # Of two that cost the same, the later, so that no chip is held before it has work.
            cheaper = cost < least[at] * (1 - 1e-12)
            np.copyto(least[at], cost, where=cheaper)
            np.copyto(choices[at], number, where=cheaper)
    held: Counter[tuple[Offer, Span]] = Counter()
    free_from = np.full(len(widths), span.first)
    for at in np.flatnonzero(choices.any(axis=1)).tolist():
        month = months[at]
        for number, offer in enumerate(offers, 1):
            if chips := int(widths @ (signs := (free_from <= month) & (choices[at] == number))):
                term = Span(month, month + offer.term_months if offer.term_months else span.end)
                held[offer, term] += chips
                free_from[signs] = term.end
    return [Holding(offer, chips, term) for (offer, term), chips in held.items()]


@remembered
def with_sales(pool: Pool, scenario: Scenario) -> list[Pool]:
    """The same pool with the owned nodes that it will not need again sold as soon as that is so, if there are any."""
    for_sale = [holding for holding in pool.holdings if is_for_sale(holding)]
    if not for_sale or pool.late_months:
        return []
    horizon, node, site = scenario.horizon_months, pool.accelerator.chips_per_node, for_sale[0].offer.site
    others = [holding for holding in pool.holdings if not is_for_sale(holding)]
    beside = chips_by_month((holding for holding in others if holding.offer.site == site), horizon)
    needed = np.ceil(np.maximum(allotment_of(pool, scenario).used[site] - beside, 0.0) / node) * node
    still_needed = np.append(np.maximum.accumulate(needed[::-1])[::-1], 0.0)
    ends = (span.end for _, span in pool.work.jobs)
    months = sorted({*range(0, horizon, MONTHS_PER_YEAR), *ends, int((still_needed > 0).sum()), horizon})
    kept, before = [], 0
    for offer, chips, span in sorted(for_sale, key=lambda holding: -holding.span.end):
        left = chips
        for month in [*(month for month in months if month < span.end), span.end]:
            keeping = 0 if month == span.end else int(np.clip(still_needed[month] - before, 0, chips))
            if keeping < left:
                kept.append(Holding(offer, left - keeping, Span(0, month)))
                left = keeping
        before += chips
    return [] if set(kept) == set(for_sale) else [replace(pool, holdings=(*kept, *others))]
