"""What a price is listed at and what to expect to pay, and the sellers that a cost depends on."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.inputs.prices.market import position
from silicon_playbook.inputs.prices.providers import provider_name, usual_class
from silicon_playbook.report import Report
from silicon_playbook.result.costs import PriceUsed
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.proposal import Dependence
from silicon_playbook.scenario.calendar import months_after


def as_listed(report: Report, price: PriceUsed) -> str | None:
    """A clause to follow the price that is expected, where that is not simply the listing."""
    if "unlisted-term" in price.doubts:
        return "estimated, since this term is not listed"
    if price.listed is None or report.money(price.listed) == report.money(price.amount):
        return None
    return f"listed at {report.money(price.listed)}"


def place_in_market(report: Report, price: PriceUsed) -> str | None:
    """Of its listing or, for a quote or an estimate, of the price itself."""
    is_lone_estimate = price.offer_class == "estimate" and not price.doubts and price.market_sellers == 1
    if price.market_median is None or is_lone_estimate:
        return None
    median = report.money(price.market_median)
    implied = price.market_implied and report.money(price.market_implied)
    besides = f"; on-demand prices, less the usual discount, imply {implied}" if implied else ""
    where = position(price.listed or price.amount, price.market_median, price.market_sellers)
    is_alone = price.market_sellers == 1 and report.money(price.listed or price.amount) == median
    return formats.capitalised(f"{where}{'' if is_alone else f', {median}'}{besides}")


def why_expected(price: PriceUsed) -> str:
    if not price.doubts:
        usual = {"quote": "A quote is taken at its word.", "estimate": "It is an estimate, and no seller's offer."}
        own = "Nothing puts the listing in doubt." if price.listed else "Your own figure is taken at its word."
        return usual.get(price.offer_class, own)
    listing = {
        "old": f"dates from {formats.month(price.as_of)}" if price.as_of else "has no date",
        "second-hand": "was read second-hand",
        "far-below-market": "is far below its market",
        "large-fleet": f"is counted on for {formats.count(price.covers_chips or 0, 'chip')}, fewer than the work needs",
    }
    faults = formats.listing(words for doubt, words in listing.items() if doubt in price.doubts)
    if "unlisted-term" not in price.doubts:
        return f"The listing {faults}."
    estimate = "The seller lists no commitment, so this is its on-demand price less the usual discount of such sellers."
    return estimate + (faults and f" That on-demand listing {faults}.")


def dependences(report: Report, plan: Plan) -> Iterator[str]:
    return (_dependence(report, plan, one) for one in report.result.dependences)


def _dependence(report: Report, plan: Plan, one: Dependence) -> str:
    bought = [h.accelerator_name for h in plan.holdings if h.provider == one.provider and h.kind == "bought"]
    seller = provider_name(one.provider)
    if bought and (usual_class(one.provider, "purchase") == "estimate" or seller[0].islower()):
        subject = f"The cost depends on one source, {seller}, for the price of {formats.listing(dict.fromkeys(bought))}"
    else:
        subject = f"The cost depends on one seller, {seller}"
    if report.inputs.profile.consider.providers == (one.provider,) and one.tco is None:
        return f"{subject}, the only one that the profile considers."
    if one.tco is None or one.expected_cost is None:
        return f"{subject}: without its prices, no plan meets the limits."
    change = formats.money_change(one.expected_cost - plan.expected_cost, report.result.currency)
    return (
        f"{subject}: without its prices, the best plan is {one.label}, which costs {report.money(one.tco)} "
        f"against {report.money(plan.tco)} ({change} in expected cost)."
    )


def quotes_that_would_win(report: Report) -> Iterator[str]:
    """For the unpriced accelerators that the profile asks to consider. A proposed one is told with its verdict."""
    profile = report.inputs.profile
    asked = set(profile.consider.accelerators or ()) - {entry.accelerator for entry in profile.proposal.plan}
    for one in report.result.unpriced:
        if one.accelerator in asked and one.price_to_win:
            yield (
                f"{one.accelerator_name} has no price {'to buy' if one.procurement == 'purchase' else 'to rent'}. "
                f"A quote of {report.money(one.price_to_win)} {one.unit} or less, "
                f"for up to {formats.count(one.chips or 0, 'chip')}, would put it in the best plan."
            )


def not_yet_or_not_for_long(report: Report, plan: Plan) -> Iterator[str]:
    """Hardware that is only announced, and endpoints that retire while the plan still counts on them."""
    known, result = report.inputs.catalogue.accelerators, report.result
    for placed in plan.placements:
        chip, work = known.get(placed.accelerator), formats.quoted(placed.workload)
        if chip and chip.announced and placed.chips and not placed.chips_in_hand:
            day = formats.day(months_after(result.start, placed.ready_month))
            yield (
                f"{chip.name} is only announced: no source confirms that it ships. The plan counts on it for {work} "
                f"from {day}, and does not cost a later date. Get that date, and early access for a trial, in writing."
            )
        if placed.retires_on:
            yield (
                f"{provider_name(placed.provider)} retires the model for {work} on {formats.day(placed.retires_on)}. "
                "The cost assumes a successor at the same price, and no second move."
            )
