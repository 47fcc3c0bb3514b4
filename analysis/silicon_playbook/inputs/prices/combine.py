"""Makes one price of the several that one source may give for one offer."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import date

from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.inputs.prices.rules import price_rules
from silicon_playbook.inputs.prices.wording import first_few
from silicon_playbook.inputs.ranges import Z_90, Range


def combine(prices: Sequence[Price]) -> tuple[list[Price], list[str]]:
    """One price an offer, and warnings of rentals that were given twice."""
    offers: dict[Hashable, list[Price]] = defaultdict(list)
    for price in prices:
        offers[offer_identity(price)].append(price)
    combined, warnings = [], []
    for rows in offers.values():
        if rows[0].procurement == "purchase":
            combined.append(_purchase(rows))
            continue
        combined.append(_rental(rows))
        if len({(row.zone, row.usd) for row in rows}) > len({row.zone for row in rows}):
            warnings.append(f"{rows[0].label} is given more than once; the newest count, as a range if they differ")
    return combined, first_few(warnings, "are given more than once")


def widened(price: Price) -> Price:
    """An estimate is never certain."""
    if price.offer_class != "estimate" or not price.usd.certain:
        return price
    spread = price_rules().estimate_spread
    return price.model_copy(update={"usd": Range(low=price.usd.low / spread, high=price.usd.high * spread)})


def offer_identity(price: Price) -> Hashable:
    """The same for the prices that `combine` makes one."""
    terms = (
        price.valid_until,
        price.confidential,
        price.support_per_year,
        price.lead_time_months,
        price.max_chips,
        price.contract_months,
        price.discount,
        price.prepayment,
        price.credits_usd,
        price.min_chips,
        price.ramp,
        price.available_from,
    )
    unit = None if price.procurement == "purchase" else (price.instance.lower(), price.chips, price.includes_host)
    seller = normalise(price.provider), price.region.lower(), price.offer_class
    return price.accelerator, price.procurement, seller, unit, terms


def _purchase(rows: list[Price]) -> Price:
    """Whole servers where there are any: a bare chip's price is not that of the same thing."""
    rows = [row for row in rows if row.includes_host] or rows
    dates = [row.as_of for row in rows if row.as_of] or [date.min]
    ages = [(max(dates) - (row.as_of or min(dates))).days for row in rows]
    weights = [0.5 ** (age / price_rules().half_life_days) for age in ages]
    return _merged(rows, weights, "prices, weighted to the newest")


def _rental(rows: list[Price]) -> Price:
    newest = max(row.as_of or date.min for row in rows)
    rows = [row for row in rows if (row.as_of or date.min) == newest]
    merged = _merged(rows, [1.0] * len(rows), "zones" if rows[0].zone else "prices")
    return merged.model_copy(update={"zone": ""}) if merged.zone else merged


def _merged(rows: list[Price], weights: list[float], what: str) -> Price:
    newest = rows[weights.index(max(weights))]
    if len({row.usd for row in rows}) == 1:
        return newest
    least, most = min(row.usd.low for row in rows), max(row.usd.high for row in rows)
    digits = 0 if newest.procurement == "purchase" else 2
    update = {
        "usd": _lognormal_fit([row.usd for row in rows], weights),
        "instance": newest.instance if len({row.instance for row in rows}) == 1 else "",
        "source": "; ".join(dict.fromkeys(row.source for row in rows if row.source)),
        "note": f"A range over {len(rows)} {what}, from ${least:,.{digits}f} to ${most:,.{digits}f}",
    }
    return newest.model_copy(update=update)


def _lognormal_fit(ranges: list[Range], weights: list[float]) -> Range:
    """The range with the weighted mean and spread of their logarithms, each one's own width included."""
    total = sum(weights)
    mean = sum(weight * math.log(one.median) for one, weight in zip(ranges, weights, strict=True)) / total
    variance = sum(
        weight * ((math.log(one.median) - mean) ** 2 + (math.log(one.high / one.low) / (2 * Z_90)) ** 2)
        for one, weight in zip(ranges, weights, strict=True)
    )
    half_width = Z_90 * math.sqrt(variance / total)
    return Range(low=math.exp(mean - half_width), high=math.exp(mean + half_width))
