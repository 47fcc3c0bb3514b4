"""What plans and placements are called."""

from collections import Counter
from collections.abc import Sequence

from silicon_playbook import formats
from silicon_playbook.decision.choice import Choice, final_parts
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.workloads import reading_order
from silicon_playbook.planning.allotment import block_weeks
from silicon_playbook.planning.evaluate import overflows
from silicon_playbook.planning.plan import Part, Pool, Subscription
from silicon_playbook.planning.usage import central_peaks
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import is_for_sale
from silicon_playbook.supply.offers import Offer

_MOST_PARTS = 3


def _rents_the_rest(pool: Pool, scenario: Scenario) -> bool:
    """Whether, in the central case, hourly rent takes over from chips in hand that come to an end."""
    ends = any(0 < holding.span.end < scenario.horizon_months for holding in pool.holdings)
    return ends and any(chips.any() for chips in central_peaks(pool, scenario).rented.values())


def _in_blocks(pool: Pool, offer: Offer, scenario: Scenario) -> bool:
    return not offer.committed and any(block_weeks(demand, offer, scenario) for demand in pool.work.runs)


def _way(offer: Offer) -> str:
    if offer.procurement == "reserved" and offer.term_months:
        return f"reserved for {formats.months(offer.term_months)}"
    return formats.PROCUREMENTS[offer.procurement]


def _in_hand(pool: Pool) -> list[Offer]:
    return [holding.offer for holding in pool.holdings if holding.offer.in_hand and holding.span.months]


def _takes_over_from(pool: Pool) -> list[str]:
    """The sellers of the contracts in hand, if there is nothing else in hand and they all end before it adds more."""
    held = [holding for holding in pool.holdings if holding.offer.in_hand and holding.span.months]
    first = min((holding.span.first for holding in pool.acquired), default=0) + pool.late_months
    is_over = all(not holding.offer.bought and holding.span.end <= first for holding in held)
    return list(dict.fromkeys(holding.offer.provider for holding in held)) if is_over and pool.acquired else []


def _running(part: Subscription) -> str:
    return f" ({part.service.listing.model})" if part.service.stands_in else ""


def _from_seller(offer: Offer) -> str:
    """A listed purchase price is the market's, and not that of a seller who has made an offer."""
    if offer.in_hand or (offer.bought and offer.listing.offer_class != "quote"):
        return ""
    return f" {'from' if offer.bought else 'at'} {provider_name(offer.provider)}"


def part_label(part: Part, scenario: Scenario) -> str:
    if isinstance(part, Subscription):
        return f"{provider_name(part.service.provider)}'s per-token service{_running(part)}"
    offer, held = part.main_offer, _in_hand(part)
    ways = list(dict.fromkeys("owned" if o.bought else f"reserved at {provider_name(o.provider)}" for o in held))
    if offer.in_hand:
        how = f"already {formats.listing(ways)}"
    elif offer.bought:
        where = {"colocation": " and colocated", "own": " for your own room"}.get(offer.site, "")
        how = "added to those owned" if ways == ["owned"] else f"bought{_from_seller(offer)}{where}"
    else:
        way = "booked in blocks" if _in_blocks(part, offer, scenario) else _way(offer)
        how = f"{way} at {provider_name(offer.provider)}"
    if _takes_over_from(part):
        how = f"already {formats.listing(ways)}, then {how}"
    elif held and not offer.in_hand and not (offer.bought and ways == ["owned"]):
        how = f"already {formats.listing(ways)}, with more {how}"
    if part.overflow and overflows(part, scenario):
        elsewhere = "" if part.overflow.provider == offer.provider else f" at {provider_name(part.overflow.provider)}"
        how += f", with the rest on demand{elsewhere}"
    return f"{part.accelerator.name}, {how}"


def _short_name(accelerator: Accelerator) -> str:
    return accelerator.name.removeprefix("NVIDIA ")


def _short_label(part: Part, scenario: Scenario) -> str:
    if isinstance(part, Subscription):
        return f"{provider_name(part.service.provider)} per token{_running(part)}"
    offer, held = part.main_offer, _in_hand(part)
    how = (
        "in blocks" if _in_blocks(part, offer, scenario) else _way(offer).replace(" for ", " ").removeprefix("vendor-")
    )
    earlier = _takes_over_from(part)
    if renews := earlier == [offer.provider] and not offer.bought:
        how = how.replace("reserved", "renewed for")
    elif held and not earlier:
        kinds = {one.bought for one in held}
        in_hand = "owned" if kinds == {True} else "in hand" if True in kinds else "already reserved"
        rest = " plus on demand" if _rents_the_rest(part, scenario) else ""
        how = in_hand + (rest if offer.in_hand else f" plus {'new' if offer.bought else how}")
    how += _from_seller(offer)
    if offer.listing.available_from and offer.available_month:
        first = min((holding.span.first for holding in part.acquired), default=part.first_month) + part.late_months
        how += f"{',' if offer.bought else ''} from {formats.month(months_after(scenario.start, first))}"
    if earlier and not renews:
        how += f" after the term at {formats.listing(map(provider_name, earlier))}"
    return f"{_short_name(part.accelerator)} {how}"


def plan_label(choice: Choice, scenario: Scenario) -> str:
    final = sorted(final_parts(choice.plan), key=lambda part: min(map(reading_order, part.workloads)))
    parts = list(dict.fromkeys(_short_label(part, scenario) for part in final))
    (chip, *others) = {_short_name(part.accelerator) for part in final}
    sold = [held.accelerator for c in choice.candidates if c.sells and (held := c.option.in_hand or c.option.leaves)]
    kept = {
        h.offer.accelerator
        for part in final
        if isinstance(part, Pool)
        for h in part.holdings
        if is_for_sale(h) and h.span.end == scenario.horizon_months
    }
    names = (("spare " if one in kept else "") + _short_name(one) for one in sold)
    tail = f", selling {formats.listing(names)}" if sold else ""
    signed = (h.offer for part in choice.plan if isinstance(part, Pool) and part.interim for h in part.acquired)
    first = dict.fromkeys(provider_name(offer.provider) for offer in signed)
    tail += f", after a term at {formats.listing(first)}" if first else ""
    sizes = [formats.whole(c.option.chips) for c in choice.candidates if c.option.chips]
    tail += f", sized at {formats.listing(sizes)}" if sizes else ""
    if not others and len(parts) <= _MOST_PARTS:
        return " and ".join([parts[0], *(part.removeprefix(f"{chip} ") for part in parts[1:])]) + tail
    if len(parts) > _MOST_PARTS:
        parts[_MOST_PARTS - 1 :] = [f"{len(parts) - _MOST_PARTS + 1} others"]
    return " + ".join(parts) + tail


def distinct_labels(choices: Sequence[Choice], scenario: Scenario) -> dict[str, str]:
    """By plan id. Plans that would read the same are numbered."""
    seen: Counter[str] = Counter()
    labels = {}
    for choice in choices:
        label = plan_label(choice, scenario)
        seen[label] += 1
        labels[choice.id] = label if seen[label] == 1 else f"{label} (variant {seen[label]})"
    return labels


def label_beside(choice: Choice, labels: dict[str, str], scenario: Scenario) -> str:
    """For a plan that need not be on the shortlist."""
    label = plan_label(choice, scenario)
    return labels.get(choice.id) or (f"{label}, on other terms" if label in labels.values() else label)
