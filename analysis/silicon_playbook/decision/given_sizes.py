"""The pools of a size that a sponsor gave."""

from collections.abc import Iterator, Sequence

import numpy as np

from silicon_playbook import formats
from silicon_playbook.decision import gates
from silicon_playbook.decision.candidates import Candidate, candidates_for
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.entries import Share, accelerator_of, sources_for
from silicon_playbook.decision.obstacles import most_telling
from silicon_playbook.decision.options import Option, change_months, leaving_options
from silicon_playbook.decision.search import Field
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.planning.evaluate import rented_at_peak
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import chips_by_month, in_hand
from silicon_playbook.supply.offers import Offer

_MOST_ROUNDING = 1.1


def at_its_size(share: Share, field: Field) -> tuple[list[Candidate], Rejection | None]:
    """All of the entry's work in one pool of the size that it gives, or why that cannot be."""
    scenario, scope = field.scenario, field.scope._replace(thorough=True)
    options = list(_sized_options(share, field))
    against = {option: why for option in options if (why := _against_its_terms(option))}
    sized = {option: field.candidates(option, scope) for option in options if option not in against}
    found = [one for option in sized for one in sized[option] if _most_rented(one, scenario) <= _whole(option)]
    if found or not options:
        return found, None
    plain = [option for option in sized if not option.leaves]
    needs = [
        (least, _whole(option))
        for option in plain
        if (least := _least_size(option, sized[option], field)) > _whole(option)
    ]
    if needs:
        least, given = min(needs)
        return [], Rejection(
            "supply", f"the work needs {formats.count(least, 'chip')}, and {formats.whole(given)} cannot do it"
        )
    others = filter(None, (candidates_for(option, scope, scenario)[1] for option in plain))
    return [], most_telling([*against.values(), *others])


def _sized_options(share: Share, field: Field) -> Iterator[Option]:
    scenario, accelerator = field.scenario, accelerator_of(share.entry, field.scenario)
    if any(gates.accelerator_rejection(accelerator, task[0], scenario) for task in share.tasks):
        return
    held = next((one for one in in_hand(scenario) if one.accelerator is accelerator), None)
    for offer in (source for source in sources_for(share, scenario) if isinstance(source, Offer)):
        months = change_months(offer, None, scenario)
        options = [Option(accelerator, share.tasks, offer, month, chips=share.entry.chips) for month in months]
        if held and offer.committed:
            options += [one._replace(in_hand=held, month=month) for one in options[:1] for month in {0, one.month}]
        yield from options
        yield from (leaving for option in options for leaving in leaving_options(option, field.tasks, scenario))


def _whole(option: Option) -> int:
    assert isinstance(option.source, Offer) and option.chips
    return option.source.whole_units(option.chips)


def _against_its_terms(option: Option) -> Rejection | None:
    assert isinstance(option.source, Offer)
    offer, chips = option.source, _whole(option)
    seller, least, ramp = provider_name(offer.provider), offer.listing.min_chips or 0, offer.ramp
    if offer.committed and chips < least:
        return Rejection("supply", f"{seller} asks for at least {formats.count(least, 'chip')}")
    if ramp and chips not in (count for _, count in ramp):
        return Rejection("supply", f"{seller}'s ramp fixes the size at {formats.count(ramp[-1][1], 'chip')}")
    if chips > (offer.committed_chips or chips):
        return Rejection(
            "supply", f"{seller} can be counted on for only {formats.count(offer.committed_chips or 0, 'chip')}"
        )
    return None


def _most_rented(candidate: Candidate, scenario: Scenario) -> float:
    """Where the entry is hourly rent, whose size is a quota."""
    pool = candidate.plan[-1]
    if not isinstance(pool, Pool) or pool.holdings:
        return 0.0
    return float(np.max(rented_at_peak(pool, False, scenario) + rented_at_peak(pool, True, scenario)))


def _least_size(option: Option, sized: Sequence[Candidate], field: Field) -> int:
    """The fewest chips with which the same offer does the work. Zero if it never does."""
    scenario = field.scenario
    free = field.candidates(option._replace(chips=None), field.scope._replace(thorough=True))
    pools = [(one, pool) for one in (*free, *sized) if isinstance(pool := one.plan[-1], Pool)]
    sizes = (
        max(_most_rented(one, scenario), chips_by_month(pool.acquired, scenario.horizon_months).max())
        for one, pool in pools
    )
    return round(min(sizes, default=0))


def is_rounded_up(choice: Choice) -> Rejection | None:
    """Where whole servers come to so much more than was asked for that it is another proposal."""
    for option in (candidate.option for candidate in choice.candidates):
        if option.chips and isinstance(option.source, Offer) and _whole(option) > _MOST_ROUNDING * option.chips:
            unit = formats.whole(option.source.unit_chips)
            return Rejection(
                "supply", f"the chips come in units of {unit}, so {formats.whole(option.chips)} cannot be had"
            )
    return None


def with_usual_id(as_asked: Choice, field: Field) -> Choice:
    """Where the size that was asked for is the one that the search would choose, the plan keeps its usual id."""
    if not any(candidate.option.chips for candidate in as_asked.candidates):
        return as_asked
    usual = []
    for one in as_asked.candidates:
        free = field.candidates(one.option._replace(chips=None)) if one.option.chips else []
        usual.append(next((other for other in free if abs(other.cost - one.cost) <= 1e-9 * abs(one.cost)), one))
    return Choice(tuple(usual), field.terms.cost(usual))
