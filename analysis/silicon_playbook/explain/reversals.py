"""What would change the verdict on a proposal that is amended or rejected."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.proposal import Forms
from silicon_playbook.decision.rerun import round_figure
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.decision.target_prices import FASTEST, PriceCut, proposed_parts, reversing_price, reversing_speed
from silicon_playbook.explain.gap import own_parts
from silicon_playbook.explain.recommendation import change_in_words
from silicon_playbook.inputs.profile import Quote
from silicon_playbook.planning.plan import Pool
from silicon_playbook.planning.usage import main_workload
from silicon_playbook.result.proposal import Outcome, Unpriced
from silicon_playbook.scenario.limits import BUDGET
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable, speed_key
from silicon_playbook.supply.offers import Offer

_DEEP_CUT = 0.5


def reversals_of(
    outcome: Outcome,
    forms: Forms,
    decision: Decision,
    known: list[PriceCut],
    unpriced: list[Unpriced],
    scenario: Scenario,
) -> Iterator[str]:
    yield from _limits(forms, decision, scenario)
    proposed = {share.entry.accelerator for share in forms.shares}
    yield from (_entry_price(one, scenario) for one in unpriced if one.accelerator in proposed)
    is_hardware = outcome == "reject" and all(share.entry.accelerator for share in forms.shares)
    loser = forms.as_asked or (forms.on_its_hardware if is_hardware else None)
    if loser is None or loser is decision.best:
        return
    yield _price(reversing_price(forms, loser, decision, known, scenario), forms, loser, decision, scenario)
    if outcome == "reject" and decision.best:
        yield from _speed(forms, loser, decision, scenario)


def _entry_price(one: Unpriced, scenario: Scenario) -> str:
    subject = f"{one.accelerator_name}, {formats.PROCUREMENTS[one.procurement]},"
    if one.price_to_win is None:
        return f"{subject} would not enter the best plan at any price."
    price = formats.money(one.price_to_win, scenario.profile.finance.currency)
    fleet = formats.count(one.chips or 0, "chip")
    return f"{subject} would enter the best plan at {price} {one.unit} or less, for up to {fleet}."


def _limits(forms: Forms, decision: Decision, scenario: Scenario) -> Iterator[str]:
    currency, asked, terms = scenario.profile.finance.currency, forms.as_asked, decision.field.terms
    if forms.rejection and forms.rejection.lifted_by:
        key, value = forms.rejection.lifted_by
        figure = round_figure(value, 3, not key.endswith("frames_per_second")) if isinstance(value, float) else value
        yield f"To pass that limit, you would have to {change_in_words(key, figure, currency)}. Others may then bind."
    elif forms.rejection and forms.rejection.gate == "price":
        yield "Add a current quote for it to the profile, and it will be costed."
    if (
        asked
        and terms.exceeded(asked.candidates)
        and not (decision.best and decision.best.expected_cost <= asked.expected_cost)
    ):
        needed = round_figure(terms.use(asked.candidates, BUDGET), 3, up=True)
        yield f"To pass that limit, you would have to {change_in_words(BUDGET, needed, currency)}."


def _price(target: PriceCut, forms: Forms, loser: Choice, decision: Decision, scenario: Scenario) -> str:
    prices, share, _ = target
    if not prices:
        return "The best plan would get any discount on it too."
    if share is None:
        return "No cut in its price would reverse it."
    is_as_asked = loser is forms.as_asked and not any(entry.chips for entry, _ in forms.shares)
    form = (
        ""
        if is_as_asked
        else ", at the size that is then best"
        if forms.as_asked
        else ", on the terms that are then best"
    )
    cut = f"{'Only a' if share < 1 - _DEEP_CUT else 'A'} cut of {formats.percent(1 - share)}"
    cut = cut if share < 1 else "A firm quote at the middle of its range"
    return f"{cut} would reverse it{form}: {formats.listing(_cut(p, share, decision, scenario) for p in prices)}."


def _cut(price: Variable, share: float, decision: Decision, scenario: Scenario) -> str:
    """In the quote's own terms, where it is one."""
    now, currency, unit, label = (
        scenario.range_of(price).median,
        scenario.profile.finance.currency,
        price.unit,
        price.label,
    )
    for bid in decision.bids:
        if (
            isinstance(bid.quote, Quote)
            and isinstance(bid.source, Offer)
            and bid.source.price is price
            and not bid.merged
        ):
            now, currency, unit = bid.quote.price.median, bid.quote.currency, formats.per(bid.quote.per)
            label = label.replace("(discounted)", "(before its discount)")
    then = round_figure(share * now, 3, up=False)
    return f"{label} at {formats.money(then, currency)} {unit} (now {formats.money(now, currency)})"


def _speed(forms: Forms, loser: Choice, decision: Decision, scenario: Scenario) -> Iterator[str]:
    assert decision.best
    pools = [part for part in proposed_parts(forms, loser) if isinstance(part, Pool)]
    if len(pools) != 1 or any(part.accelerator is pools[0].accelerator for part in own_parts(decision.best, loser)):
        return
    workload, name = main_workload(pools[0], scenario), pools[0].accelerator.name
    speed = reversing_speed(forms, speed_key(workload.name, pools[0].accelerator.id), decision, scenario)
    work = formats.quoted(workload.name)
    if speed is None:
        yield f"Speed alone would not reverse it, even if {work} ran {FASTEST:g} times as fast as expected on {name}."
    elif speed == 1:
        yield f"A pilot that confirms the expected speed of {work} on {name} would reverse it, with a smaller fleet."
    else:
        times = formats.number(round_figure(speed, 2, up=True))
        yield f"A pilot that shows {work} to be {times} times as fast as expected on {name} would reverse it."
