"""What tracking shows, in words: for the terminal and the Tracking chapter."""

from datetime import timedelta

from silicon_playbook import formats
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.tracking import Comparison, Tracking

EFFECTS = {"price": "Price", "volume": "Volume", "timing": "Timing", "unsplit": "Not split"}
BILL_BASIS = "On both sides, prepayments are spread over their terms and credits are left out."

_LEVEL = 0.0005
"""Of the forecast: a smaller difference is rounding."""
_MOST_NAMED = 4


def counts(amount: float, whole: float) -> bool:
    return abs(amount) > max(_LEVEL * abs(whole), 0.005)


def size(tracking: Tracking) -> float:
    """What the parts of the difference are measured against. The forecast so far may be nothing."""
    return max(tracking.forecast, tracking.actual)


def against(amount: float, planned: float, currency: str) -> str:
    """As in "$12k (4%) over", or "level with". What it is set against follows."""
    if not counts(amount - planned, planned):
        return "level with"
    share = f" ({formats.percent(abs(amount / planned - 1))})" if planned > 0.005 else ""
    return f"{formats.money(abs(amount - planned), currency)}{share} {'over' if amount > planned else 'under'}"


def place_in(amount: float, interval: Interval) -> str:
    if counts(amount - interval.high, interval.high) and amount > interval.high:
        return "above"
    return "below" if counts(amount - interval.low, interval.low) and amount < interval.low else "within"


def has_width(interval: Interval) -> bool:
    """False for a forecast that is certain, as a signed contract's is."""
    return counts(interval.high - interval.low, interval.high)


def span(interval: Interval, currency: str) -> str:
    return formats.between(formats.money(interval.low, currency), formats.money(interval.high, currency))


def _in_its_range(amount: float, interval: Interval, currency: str) -> str:
    said = f", and {place_in(amount, interval)} its 80% range of {span(interval, currency)}"
    return said if has_width(interval) else ""


def headline(tracking: Tracking) -> str:
    currency, estimate = tracking.currency, tracking.estimate
    spent = f"Spend so far is {against(tracking.actual, tracking.forecast, currency)} the forecast. "
    over = ", and beyond the budget" if tracking.budget is not None and estimate > tracking.budget else ""
    return (spent if tracking.months else "") + (
        f"The plan is heading for {formats.money(estimate, currency)}, which is "
        f"{against(estimate, tracking.approved_spend, currency)} what was approved{over}."
    )


def so_far(tracking: Tracking) -> str:
    if not tracking.months:
        return "No spend has been given yet."
    currency, interval = tracking.currency, tracking.forecast_interval
    last = max(month.end for month in tracking.months) - timedelta(days=1)
    return (
        f"Up to {formats.day(last)}, {formats.money(tracking.actual, currency)} was spent. That is "
        f"{against(tracking.actual, tracking.forecast, currency)} the forecast of "
        f"{formats.money(tracking.forecast, currency)}{_in_its_range(tracking.actual, interval, currency)}."
    )


def split(tracking: Tracking) -> str | None:
    """None where there is nothing to explain."""
    effects = {"price": tracking.price_effect, "volume": tracking.volume_effect, "timing": tracking.timing_effect}
    amounts = {name: amount for name, amount in effects.items() if counts(amount, size(tracking))}
    parts = [f"{formats.money_change(amount, tracking.currency)} is {name}" for name, amount in amounts.items()]
    said = [f"Of the difference, {formats.listing(parts)}."] if parts else []
    if counts(tracking.unsplit, size(tracking)):
        rest = f"The other {formats.money_change(tracking.unsplit, tracking.currency)}" if parts else "The difference"
        why = ", since no quantity covers it" if tracking.loads else " without chip-hours or load"
        said.append(f"{rest} cannot be split into price and volume{why}.")
    return " ".join(said) or None


def load(tracking: Tracking) -> str | None:
    furthest = sorted(tracking.load_ratios.items(), key=lambda pair: -abs(pair[1] - 1))[:_MOST_NAMED]
    parts = [f"{formats.percent(ratio)} of the forecast for {name}" for name, ratio in furthest]
    return f"Recent load is {formats.listing(parts)}." if parts else None


def to_the_end(tracking: Tracking) -> str:
    currency, estimate, approved = tracking.currency, tracking.estimate, tracking.approved_spend
    said = (
        f"The estimate to the end is {formats.money(estimate, currency)}. That is "
        f"{against(estimate, approved, currency)} the approved spend of {formats.money(approved, currency)}"
        f"{_in_its_range(estimate, tracking.approved_interval, currency)}."
    )
    if (budget := tracking.budget) is None:
        return said
    gap, whole = formats.money(abs(estimate - budget), currency), formats.money(budget, currency)
    return f"{said} It is {gap} {'over' if estimate > budget else 'under'} the budget of {whole}."


def lines_of(*comparisons: Comparison) -> str:
    held = {line for comparison in comparisons for line in comparison.lines}
    return "; ".join(name.lower() for line, name in formats.COST_LINES.items() if line in held) or "nothing"


def held_against(tracking: Tracking) -> list[str]:
    """One sentence for each kind of file."""
    said = []
    if bills := [one for one in tracking.comparisons if one.source == "bill"]:
        said.append(f"A bill is held against only these lines of the forecast: {lines_of(*bills)}. {BILL_BASIS}")
    if sheets := [one for one in tracking.comparisons if one.source == "sheet"]:
        said.append(f"A sheet is held against these lines of the forecast: {lines_of(*sheets)}.")
    return said


def story(tracking: Tracking) -> list[str]:
    sentences = (so_far(tracking), split(tracking), load(tracking), to_the_end(tracking))
    return [*filter(None, sentences), *held_against(tracking), *tracking.notes]
