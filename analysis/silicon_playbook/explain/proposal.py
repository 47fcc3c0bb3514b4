"""The verdict on `proposal.plan`, with its reasons and what would reverse it."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.decision.choice import Choice, chance_of_beating, is_near
from silicon_playbook.decision.entries import Share
from silicon_playbook.decision.proposal import Forms, outcome_of
from silicon_playbook.decision.shortlist import Decision, advised_choice
from silicon_playbook.decision.target_prices import PriceCut, proposed_parts
from silicon_playbook.explain.gap import gap_between
from silicon_playbook.explain.losses import why_it_loses
from silicon_playbook.explain.reversals import reversals_of
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.profile import PlanEntry
from silicon_playbook.inputs.terms import RESERVED
from silicon_playbook.narrative import reasons
from silicon_playbook.planning.plan import Pool
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.proposal import Outcome, Proposed, Unpriced
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import in_hand

_VERBS = {"purchase": "buy", "hosted": "have the vendor host", "block": "book"}
_VERBS |= dict.fromkeys(("on-demand", "spot", "flex-start"), "rent")
_TERMS = {"on-demand": " on demand", "spot": " as spot capacity", "block": " in blocks", "flex-start": " on Flex-start"}
_MOST_NAMED = 3


def proposed_of(
    decision: Decision, plans: dict[str, Plan], known: list[PriceCut], unpriced: list[Unpriced], scenario: Scenario
) -> Proposed | None:
    if (forms := decision.proposal) is None:
        return None
    best, asked = decision.best, forms.as_asked
    outcome, shown = outcome_of(forms, best, decision.field), asked or forms.on_its_hardware
    because = _because(outcome, forms, decision, scenario)
    requests = list(dict.fromkeys(_request(entry, scenario) for entry in scenario.profile.proposal.plan))
    loses = outcome in ("amend", "reject")
    return Proposed(
        outcome=outcome,
        plan=asked and plans[asked.id],
        expected_cost_over_best=asked.expected_cost - best.expected_cost if asked and best else None,
        reasons=(formats.sentence(because), *_other_reasons(outcome, forms, decision, plans, scenario)),
        request=("both " if len(requests) == 2 else "") + formats.listing(requests),
        because=because,
        advised=advised_choice(decision).id if best else None,
        on_its_hardware=forms.on_its_hardware and forms.on_its_hardware.id,
        gap=tuple(gap_between(shown, best, scenario)) if shown and best else (),
        reversals=tuple(reversals_of(outcome, forms, decision, known, unpriced, scenario)) if loses else (),
    )


def _request(entry: PlanEntry, scenario: Scenario) -> str:
    names = [formats.quoted(name) for name in entry.workloads]
    work = f" for {formats.listing(names)}" if 0 < len(names) <= _MOST_NAMED else ""
    work = "" if len(names) == len(scenario.profile.workloads) else work
    seller = provider_name(entry.provider) if entry.provider and entry.provider != "owned" else ""
    if entry.accelerator is None or entry.procurement == "per-token":
        return (
            f"pay {seller + ' ' if seller else ''}by the token{f' to run {entry.model}' if entry.model else ''}{work}"
        )
    accelerator = scenario.inputs.catalogue.accelerators[entry.accelerator]
    way = entry.procurement or ("reserved" if entry.term_months else None)
    what = formats.chips(
        entry.chips,
        accelerator.name,
        "device" if accelerator.market == "edge" else "system" if accelerator.design == "wafer" else "chip",
    )
    if way is None or entry.provider == "owned":
        is_ours = entry.accelerator == scenario.profile.team.incumbent or any(
            h.accelerator is accelerator for h in in_hand(scenario)
        )
        verb = "stay on" if is_ours else "move to" if scenario.profile.team.incumbent else "use"
        what = what if entry.chips or verb == "use" else accelerator.name
        return f"{verb} {what}{f' from {seller}' if seller else ''}{work}"
    terms = _TERMS.get(way, "")
    terms += f" on a {formats.term(entry.term_months)} term" if entry.term_months else ""
    where = f" {'at' if way in RESERVED else 'from'} {seller}" if seller and way != "hosted" else ""
    return f"{_VERBS.get(way, 'reserve')} {what}{where}{terms}{work}"


def _because(outcome: Outcome, forms: Forms, decision: Decision, scenario: Scenario) -> str:
    best, asked = decision.best, forms.as_asked
    if forms.rejection or asked is None:
        assert forms.rejection
        return reasons.reason(forms.rejection, scenario.profile.finance.currency)
    if outcome in ("amend", "reject"):
        return why_it_loses(asked, best, decision.field)
    assert best
    if asked.expected_cost <= best.expected_cost:
        return "it meets every limit, and no other plan is expected to cost less"
    gap = formats.money(asked.expected_cost - best.expected_cost, scenario.profile.finance.currency)
    return f"it meets every limit, and is tied with the best plan, which leads by only {gap}"


def _other_reasons(
    outcome: Outcome, forms: Forms, decision: Decision, plans: dict[str, Plan], scenario: Scenario
) -> Iterator[str]:
    asked, hardware = forms.as_asked, forms.on_its_hardware
    if outcome == "pilot" and asked:
        unproven = formats.listing(port.name for port in plans[asked.id].ports if not port.piloted)
        yield f"Your team has not yet proven {unproven} for this work, so a pilot comes before any signature."
    if hardware and hardware is not asked and outcome == "amend":
        right = "The hardware" if any(share.entry.accelerator for share in forms.shares) else "Paying by the token"
        adds = any(
            part.acquired or not part.holdings for part in proposed_parts(forms, hardware) if isinstance(part, Pool)
        )
        if adds or right != "The hardware":
            yield f"{right} is right. Its best form is {plans[hardware.id].label}."
        else:
            yield "The hardware is right, and you need no more of it than you have."
    elif hardware and hardware is not asked and outcome == "reject":
        why = why_it_loses(hardware, decision.best, decision.field)
        yield f"Another size, term or seller would not save it. At its best, as {plans[hardware.id].label}, {why}."
    if (
        asked
        and decision.best
        and outcome in ("amend", "reject")
        and not forms.rejection
        and asked in decision.shortlist
        and is_near(asked, decision.best, scenario)
    ):
        chance = formats.chance(chance_of_beating(asked, decision.best, scenario))
        yield f"The gap is small, but it is no tie: the proposal is the cheaper in {chance} of the simulated outcomes."
    for offer in (o for p in (proposed_parts(forms, asked) if asked else ()) if isinstance(p, Pool) for o in p.offers):
        if offer.listing.estimated_from:
            price = formats.money(scenario.range_of(offer.price).median, scenario.profile.finance.currency)
            yield (
                f"{provider_name(offer.provider)} lists no such commitment, so {price} {offer.price.unit} is an "
                "estimate: its on-demand price, less the usual discount. A quote would replace it."
            )
    for name, rejection in forms.left_out:
        reason = reasons.reason(rejection._replace(workload=None), scenario.profile.finance.currency)
        yield f"It does not take {formats.quoted(name)}{', which goes wherever is best' if asked else ''}: {reason}."
    for share in (share for share in forms.shares if asked and share.tasks and not forms.rejection):
        yield from _of_its_size(share, asked)
    for entry in scenario.profile.proposal.plan:
        if all(entry != share.entry for share in forms.shares):
            yield f"To {_request(entry, scenario)} is taken as part of the same pool, on the best terms."


def _of_its_size(share: Share, asked: Choice | None) -> Iterator[str]:
    parts = (part for part in (asked.plan if asked else ()) if isinstance(part, Pool) and not part.interim)
    for pool in (pool for pool in parts if share.tasks[0][0] in pool.workloads and pool.offers):
        chips, offer = share.entry.chips, pool.main_offer
        if chips and offer.whole_units(chips) != chips:
            unit, given, taken = map(formats.whole, (offer.unit_chips, chips, offer.whole_units(chips)))
            yield f"The chips come in units of {unit}, so {given} is taken as {taken}."
