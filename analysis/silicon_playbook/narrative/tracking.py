"""What tracking shows, in words: for the terminal and the Tracking chapter."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial

from silicon_playbook import formats
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.tracking import Comparison, EstimateCaveats, Guess, PrepaymentBasis, Tracking

EFFECTS = {"price": "Price", "volume": "Volume", "timing": "Timing", "unsplit": "Not split"}
BILL_BASIS = "On both sides, prepayments are spread over their terms and credits are left out."

_LEVEL = 0.0005
"""Of the forecast: a smaller difference is rounding."""
_MOST_NAMED = 4
_CREDITS_ROUNDING = 1.0
_MATERIAL = 0.005
"""Of the approved spend: another reading that moves the estimate by less is not given."""
_BASES: dict[PrepaymentBasis, str] = {
    "accrual": "a contract’s full rate with no prepayment, as accounts on an accrual basis have it",
    "full rate": "both the prepayment and the contract’s full rate",
}
_GIVE_HOURS = "To settle it, add a column of chip-hours."


def counts(amount: float, whole: float) -> bool:
    """Whether the amount is more than rounding, beside that whole."""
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
    """ "above", "below" or "within"."""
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
    """The spend so far and the estimate to the end, each against what was approved."""
    currency, estimate = tracking.currency, tracking.estimate
    spent = f"Spend so far is {against(tracking.actual, tracking.forecast, currency)} the forecast. "
    over = ", and beyond the budget" if tracking.budget is not None and estimate > tracking.budget else ""
    return (spent if tracking.months else "") + (
        f"The plan is heading for {formats.money(estimate, currency)}, which is "
        f"{against(estimate, tracking.approved_spend, currency)} what was approved{over}."
    )


def so_far(tracking: Tracking) -> str:
    """What has been spent, against the forecast for the same months and lines."""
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
    """How much of the difference is price, volume and timing. None where there is nothing to explain."""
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
    """Recent load against the forecast, for the workloads that are furthest from it. None if none was given."""
    furthest = sorted(tracking.load_ratios.items(), key=lambda pair: -abs(pair[1] - 1))[:_MOST_NAMED]
    parts = [f"{formats.percent(ratio)} of the forecast for {name}" for name, ratio in furthest]
    return f"Recent load is {formats.listing(parts)}." if parts else None


def to_the_end(tracking: Tracking) -> str:
    """The estimate, against the approved spend, its range and the budget."""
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
    """The forecast's lines that these figures are held against, as a list in words."""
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
    """Every sentence, for the terminal."""
    sentences = (so_far(tracking), split(tracking), load(tracking), to_the_end(tracking))
    return [*filter(None, sentences), *held_against(tracking), *tracking.notes]


def months_in_range(months: Sequence[tuple[date, float, float, Interval]]) -> str:
    """A chart's title, from each month's first day, actual spend, forecast and the forecast's range."""
    if any(has_width(interval) for *_, interval in months):
        places, of = [place_in(actual, interval) for _, actual, _, interval in months], "forecast’s range"
    else:
        ends = (place_in(actual, Interval(low=forecast, high=forecast)) for _, actual, forecast, _ in months)
        places, of = [place.replace("within", "at") for place in ends], "forecast"
    if len(set(places)) == 1:
        return f"Spend was {places[0]} the {of} in {'every month' if len(months) > 1 else formats.month(months[0][0])}"
    first, *other = (place for place in ("above", "below") if place in places)
    rest = "".join(f", and {place} it in {places.count(place)}" for place in other)
    return f"Spend was {first} the {of} in {places.count(first)} of {len(months)} months{rest}"


def load_against_forecast(what: str, unit: str, actual: float, forecast: float) -> str:
    """A chart's title, for a workload's requests or some chips' hours."""
    subject = f"{what} ran for" if unit == "chip-hours" else f"{formats.capitalised(what)} had"
    if not forecast:
        return f"{subject} {unit} that were not forecast"
    return f"{subject} {formats.percent(actual / forecast)} of the forecast’s {unit}"


def total_cost(tracking: Tracking, estimate: float) -> str | None:
    """The total cost at that estimate of the spend. None where resale and tax relief make no difference."""
    if not counts(tracking.approved_tco - tracking.approved_spend, tracking.approved_spend):
        return None
    money, total = partial(formats.money, currency=tracking.currency), tracking.approved_tco
    return (
        f"With resale and tax relief as approved, the total cost would be "
        f"{money(total + estimate - tracking.approved_spend)}, against {money(total)}."
    )


def left_out(currencies: Iterable[str], workloads: Iterable[str], months: Collection[date]) -> Iterator[str]:
    """Why some of the kept figures are not set against the approval in force."""
    for currency in currencies:
        yield f"Spend in {currency} is left out, since the approved version has no rate for it."
    for workload in workloads:
        yield f"Figures for {formats.quoted(workload)} are left out: the approved plan has no such work."
    if months:
        yield f"Figures for {formats.month_spans(months)} are left out: they are outside the approved horizon."


def notes(caveats: EstimateCaveats) -> Iterator[str]:
    """What to bear in mind about an estimate. A guess is worded as one, with the estimate if it is wrong."""
    for topic in (_coverage, _prepayments, _early_or_late, _credits, _trends):
        yield from topic(caveats)


def _money(caveats: EstimateCaveats, amount: float) -> str:
    return formats.money(abs(amount), caveats.currency)


def _if_wrong(caveats: EstimateCaveats, guess: Guess, condition: str, settle: str = "", beside: float = 0.0) -> str:
    """Sentences to append. Empty if the guess was not made, or moves the estimate by about nothing or `beside`."""
    other = caveats.estimate_if_wrong.get(guess, caveats.estimate)
    if min(abs(other - caveats.estimate - more) for more in (0.0, beside)) <= _MATERIAL * caveats.approved_spend:
        return ""
    return f" If {condition}, the estimate is {_money(caveats, other)}. {settle}".rstrip()


def _coverage(caveats: EstimateCaveats) -> Iterator[str]:
    for scope in caveats.unforecast_scopes:
        yield f"{scope}: nothing was forecast. It counts as spent, and is not expected again."
    for seller in caveats.other_sellers:
        yield f"A bill is from {provider_name(seller)}, and the plan was priced with another seller."
    if gaps := caveats.months_without_spend:
        yield f"No spend was given for {formats.month_spans(gaps)}, so the estimate takes the forecast there."
    if idle := caveats.months_with_idle_contract:
        yield (
            f"In some months fewer chip-hours were used than a contract pays for: {formats.month_spans(idle)}. "
            "The split into price and volume counts the hours that were paid for."
        )


def _prepayments(caveats: EstimateCaveats) -> Iterator[str]:
    for scope, taken, other, paid_twice, has_hours in caveats.prepayments:
        settle = "To settle it, track the seller’s FOCUS bill." if has_hours else _GIVE_HOURS
        if taken != "cash":
            effect = (
                "The forecast’s prepayment is spread over its term to match."
                if taken == "accrual"
                else f"So {_money(caveats, paid_twice)} is taken as paid twice, and comes off what is to come."
            )
            if_wrong = _if_wrong(caveats, "prepayment basis", "the higher rent is an overrun", settle)
            yield f"{scope}: the figures look like {_BASES[taken]}. {effect}{if_wrong}"
        elif other != "cash" and (if_wrong := _if_wrong(caveats, "prepayment basis", "that is so", settle)):
            yield f"{scope}: the excess is taken as an overrun, but the figures may hold {_BASES[other]}.{if_wrong}"


def _early_or_late(caveats: EstimateCaveats) -> Iterator[str]:
    money, if_wrong = partial(_money, caveats), partial(_if_wrong, caveats)
    if caveats.paid_early > 0.01:
        yield (
            f"{money(caveats.paid_early)} looks like an early payment of a purchase or prepayment, so it comes off "
            f"what is to come.{if_wrong('early payment', 'it was an overrun')}"
        )
    elif caveats.paid_early < -0.01:
        yield (
            f"{money(caveats.paid_early)} of purchases or prepayments was due and is not in the figures, so it counts "
            "as still owed."
        )
    if caveats.early_runs > 0.01:
        yield (
            f"{money(caveats.early_runs)} looks like a training run that started early, so it comes off what is to "
            f"come.{if_wrong('early run', 'it was extra work', 'The run’s own months will settle it.')}"
        )
    settle = "To settle it, give the chip-hours, and name each amount’s line and workload."
    if other := if_wrong("steady excess is an overrun", "it is a payment in parts or an early training run", settle):
        yield f"An excess that repeats from month to month is taken as an overrun.{other}"
    if late := caveats.late_runs:
        yield f"Training runs are {money(late)} behind the forecast. That is taken as late, and not as saved."


def _credits(caveats: EstimateCaveats) -> Iterator[str]:
    money, if_wrong = partial(_money, caveats), partial(_if_wrong, caveats)
    if (credits := caveats.credits_to_come) > _CREDITS_ROUNDING:
        yield (
            f"{money(credits)} of credits was forecast and seems not to be in the figures, so it is taken as "
            f"still to come. If it never comes, the estimate is {money(caveats.estimate + credits)}."
            + if_wrong("credits to come", "more use has already spent it", _GIVE_HOURS, beside=credits)
        )
    elif other := if_wrong("credits ran out", "some are still to come", _GIVE_HOURS):
        yield f"Rent fell due sooner than forecast, so more use looks to have spent the credits.{other}"
    elif credits < -_CREDITS_ROUNDING:
        yield f"{money(credits)} of credits looks to have been used early, so it is not expected again."
    if caveats.credits_gone > _CREDITS_ROUNDING:
        yield (
            f"{money(caveats.credits_gone)} of credits did not come off the rent, and is not expected to: it was "
            "booked as other spend, or no rent is left for it to pay."
        )


def _trends(caveats: EstimateCaveats) -> Iterator[str]:
    if_wrong = _if_wrong(caveats, "sets no trend", "it goes on")
    for scope in caveats.scopes_too_small:
        yield (
            f"{scope}: spend is far from the forecast, but the months tracked are too small a part of it to set a "
            f"trend. The rest stays as it was forecast.{if_wrong}"
        )
    if if_wrong and not caveats.scopes_too_small:
        yield f"Spend while a purchase is late looks to be rent in its place, so it sets no trend.{if_wrong}"
    for trend in caveats.trends_far_off:
        yield (
            f"{trend.scope}: recent spend is {formats.percent(trend.price * trend.volume)} of the forecast. Before "
            "you rely on the estimate, check that it covers the same lines as the forecast does, and only this plan."
        )
