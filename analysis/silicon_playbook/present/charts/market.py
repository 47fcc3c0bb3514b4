"""Each seller's listed price for one accelerator on one term, against the median of its class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt

from silicon_playbook import formats
from silicon_playbook.inputs.prices.market import SELLER_CLASSES, SellerListing, age, dollars, position, unit
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import INK, MUTED, part_colours
from silicon_playbook.present.charts.figure import Figure

_SAME_PRICE = 0.005
_ROW_HEIGHT = 24
_LABEL_WIDTH = 160
# The third colour of the palette is too like the first, so a class that is seldom drawn takes it.
_CLASS_COLOURS = part_colours(("gpu-cloud", "hyperscaler", "estimate", "marketplace", "cross-check", "list"))


class Paid(NamedTuple):
    """A price that the plan is costed at."""

    seller: str
    usd: float
    listing: SellerListing | None
    """The listing that it rests on. None for a quote, the user's own figure or an estimate of ours."""


def against_medians(listings: Sequence[SellerListing], paid: Sequence[Paid] = ()) -> Figure:
    """Needs at least one listing. All are of one accelerator and term."""
    ordered = sorted(listings, key=lambda one: (list(SELLER_CLASSES).index(one.seller_class), one.usd))
    first = ordered[0]
    values = [_values(one) for one in ordered]
    plan = [{"seller": _label(one), "usd": one.usd, "price": dollars(one.usd, first.procurement)} for one in paid]
    labels = list(dict.fromkeys(row["seller"] for row in (*values, *plan)))
    names = {formats.capitalised(SELLER_CLASSES[one.seller_class]): one.seller_class for one in ordered}
    colours = {name: _CLASS_COLOURS[offer_class] for name, offer_class in names.items()}

    dearest = max(row["usd"] for row in (*values, *plan))
    # The room on the right is for the figures.
    scale = alt.Scale(domain=[0, dearest * 1.4], nice=False)
    x = alt.X("usd:Q", scale=scale, axis=encodings.money_axis(unit(first.procurement), "USD"))
    axis = alt.Axis(title=None, labelLimit=_LABEL_WIDTH, labelOverlap=False, style="rows")
    y = alt.Y("seller:N", axis=axis, scale=alt.Scale(domain=labels))
    colour = encodings.colour("group", colours)
    tooltip = encodings.tooltip(seller="Seller", price="Listed", position="In its market", age="Age")
    layers = [
        alt.Chart().mark_rule(strokeWidth=2).encode(x=x, x2="median:Q", y=y, color=colour),
        alt.Chart()
        .transform_filter("datum.sellers > 1")
        .mark_tick(color=MUTED, thickness=1.5, size=_ROW_HEIGHT, opacity=1)
        .encode(x="median:Q", y=y),
        alt.Chart().mark_point(size=90).encode(x=x, y=y, color=colour, tooltip=tooltip),
        alt.Chart().mark_text(align="right").encode(x=alt.value("width"), y=y, text="price:N"),
    ]
    if plan:
        costed = encodings.tooltip(price="The plan is costed at")
        layers.append(encodings.rings(plan).encode(x=x, y=y, tooltip=costed))
        unlisted = encodings.chart(row for row, one in zip(plan, paid, strict=True) if one.listing is None)
        layers.append(unlisted.mark_text(align="right", color=INK).encode(x=alt.value("width"), y=y, text="price:N"))
    is_adjusted = any(one.listing and abs(one.usd / one.listing.usd - 1) > _SAME_PRICE for one in paid)
    rings = formats.listing(dict.fromkeys(str(row["price"]) for row in plan))
    return Figure(
        title=_finding(ordered, paid),
        chart=encodings.layered(values, *layers),
        alt_text=f"Dot plot of listed prices, in {unit(first.procurement)}. "
        + " ".join(f"{row['seller']}: {row['price']}, {row['position']}." for row in values),
        legend=colours,
        note="Each dot is a listed price. An upright line is the median of a class that has two sellers or more."
        + (f" A ring marks the price at which the plan is costed: {rings}." if plan else "")
        + (" The Decision chapter says why that is not the listed price." if is_adjusted else ""),
        height=_ROW_HEIGHT * len(labels),
    )


def _label(paid: Paid) -> str:
    return paid.listing.seller if paid.listing else f"Plan: {paid.seller}"


def _values(listing: SellerListing) -> dict[str, Any]:
    return {
        "seller": listing.seller,
        "group": formats.capitalised(SELLER_CLASSES[listing.seller_class]),
        "usd": listing.usd,
        "median": listing.median_usd,
        "sellers": listing.sellers,
        "price": dollars(listing.usd, listing.procurement),
        "position": position(listing.usd, listing.median_usd or listing.usd, listing.sellers),
        "age": age(listing.age_days),
    }


def _finding(listings: Sequence[SellerListing], paid: Sequence[Paid]) -> str:
    what, way = offer_name(listings[0]), listings[0].procurement
    span = formats.between(*(dollars(end(one.usd for one in listings), way) for end in (min, max)))
    if listed := next((one.listing for one in paid if one.listing), None):
        lists = f"{listed.seller}, which the plan uses, lists the {what} at {dollars(listed.usd, way)}"
        if listed.median_usd is None or listed.sellers < 2:
            return f"{lists}, in a market that runs from {span}"
        place = position(listed.usd, listed.median_usd, listed.sellers)
        return f"{lists}, {place} {SELLER_CLASSES[listed.seller_class]}"
    if paid:
        return f"The plan is costed at {dollars(paid[0].usd, way)} for the {what}, which is listed at {span}"
    return f"The {what} is listed at {span}, depending on the seller"


def offer_name(listing: SellerListing) -> str:
    """`NVIDIA B200 on demand`."""
    ways = {"purchase": listing.term.lower().replace(",", " with"), "reserved": f"reserved for {listing.term}"}
    return f"{listing.accelerator_name} {ways.get(listing.procurement) or formats.PROCUREMENTS[listing.procurement]}"
