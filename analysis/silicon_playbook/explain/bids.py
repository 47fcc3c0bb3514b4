"""A row for each quote: its terms, its cost for the same work, and the price at which it would win."""

from collections.abc import Iterator
from typing import Any

from silicon_playbook import formats
from silicon_playbook.costs.flows import central_total
from silicon_playbook.decision import bids
from silicon_playbook.decision.choice import Choice, final_parts, is_tied
from silicon_playbook.decision.rerun import round_figure
from silicon_playbook.decision.shortlist import Decision, advised_choice
from silicon_playbook.decision.target_prices import MOST_BID_TARGETS, PriceCut
from silicon_playbook.explain.holdings import holdings_of
from silicon_playbook.explain.losses import why_it_loses
from silicon_playbook.inputs.profile import Quote
from silicon_playbook.inputs.terms import USUAL_TERM_MONTHS
from silicon_playbook.narrative import reasons
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import source_ids
from silicon_playbook.planning.readiness import source_of
from silicon_playbook.result.proposal import Bid
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.offers import Offer

_PRICE_DIGITS = 3


def bids_of(decision: Decision, targets: dict[int, PriceCut], scenario: Scenario) -> Iterator[Bid]:
    for at, bid in enumerate(decision.bids):
        if bid.choice is None:
            assert bid.rejection
            why = reasons.reason(bid.rejection, scenario.profile.finance.currency)
            yield Bid(**_as_quoted(bid, scenario), reason=f"It cannot be used: {why}.")
        else:
            yield _costed(bid, bid.choice, targets.get(at), decision, scenario)


def _as_quoted(bid: bids.BidChoice, scenario: Scenario) -> dict[str, Any]:
    quote, known = bid.quote, scenario.inputs.catalogue.accelerators
    shared = quote.model_dump(include={"provider", "procurement", "currency", "valid_until"})
    if not isinstance(quote, Quote):
        unit = {"price": quote.input_price, "per": "million input tokens"}
        return shared | unit | {"accelerator": None, "name": quote.model, "term_months": None}
    term = quote.term_months or USUAL_TERM_MONTHS.get(quote.procurement)
    unit = {"price": quote.price.median, "per": quote.per}
    return (
        shared | unit | {"accelerator": quote.accelerator, "name": known[quote.accelerator].name, "term_months": term}
    )


def _costed(
    bid: bids.BidChoice, choice: Choice, target: PriceCut | None, decision: Decision, scenario: Scenario
) -> Bid:
    assert bid.source
    quoted, source = _as_quoted(bid, scenario), bid.source
    held = holdings_of(choice.plan, evaluate(choice.plan, scenario.central).flows, scenario.central)
    own = [h for h in held if isinstance(source, Offer) and h.price and h.price.key == source.price.key]
    share = target.share if target else None
    is_listed = choice in (*decision.shortlist, *decision.over_budget)
    reasons = [_standing(bid, choice, decision, scenario)]
    if bid.merged:
        reasons.append("The seller has other prices on these terms, and they are costed as one range.")
    elif target and share is None:
        reasons.append("No price would make it win.")
    elif target is None and choice is not decision.best:
        reasons.append(f"A price to win is sought only for the {MOST_BID_TARGETS} nearest bids.")
    return Bid(
        **quoted,
        plan=choice.id if is_listed else None,
        workloads=tuple(
            sorted({w.name for part in choice.plan if source.id in source_ids(part) for w in part.workloads})
        ),
        chips=max((max(holding.chips_by_month) for holding in own), default=None),
        committed=sum(holding.committed for holding in own),
        up_front=sum(holding.up_front for holding in own),
        tco=central_total(evaluate(choice.plan, scenario).terms, scenario),
        expected_cost=choice.expected_cost,
        price_to_win=share and round_figure(share * quoted["price"], _PRICE_DIGITS, up=False),
        reason=" ".join(reasons),
    )


def _standing(bid: bids.BidChoice, choice: Choice, decision: Decision, scenario: Scenario) -> str:
    best, field = decision.best, decision.field
    if best and choice is advised_choice(decision):
        is_main = any(bid.source and source_of(part).id == bid.source.id for part in final_parts(choice.plan))
        return f"The recommended plan {'takes it up' if is_main else 'uses it for peaks, or for part of the time'}."
    if choice is best:
        return "It is in the best plan, with which the proposal is tied."
    why = why_it_loses(choice, best, field)
    if best and not field.terms.exceeded(choice.candidates) and is_tied(choice, best, scenario):
        return f"It is tied with the best plan: {why}."
    return formats.sentence(why)
