"""The verdict on `proposal.plan`, with its reasons and what would reverse it."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.proposal import Forms, Share, outcome_of
from silicon_playbook.decision.rerun import round_figure
from silicon_playbook.decision.shortlist import Decision, advised_choice
from silicon_playbook.decision.targets import FASTEST, speed_to_win
from silicon_playbook.explain.gap import gap_between, own_parts
from silicon_playbook.explain.losses import why_it_loses
from silicon_playbook.explain.recommendation import change_in_words
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.profile import PlanEntry
from silicon_playbook.inputs.terms import RESERVED
from silicon_playbook.planning.plan import Pool
from silicon_playbook.planning.shares import main_workload
from silicon_playbook.result.confidence import TargetPrice
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.proposal import Outcome, Proposed
from silicon_playbook.scenario.limits import BUDGET
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import speed_key
from silicon_playbook.supply.holdings import in_hand

_VERBS = {"purchase": "buy", "on-demand": "rent", "spot": "rent", "hosted": "have the vendor host"}
_MOST_NAMED = 3


def proposed_of(
    decision: Decision, plans: dict[str, Plan], targets: dict[str, TargetPrice], scenario: Scenario
) -> Proposed | None:
    if (forms := decision.proposal) is None:
        return None
    best, asked = decision.best, forms.as_asked
    outcome, shown = outcome_of(forms, best, decision.field), asked or forms.on_its_hardware
    because = _because(outcome, forms, decision, scenario)
    loses = outcome in ("amend", "reject")
    return Proposed(
        outcome=outcome,
        plan=asked and plans[asked.id],
        expected_cost_over_best=asked.expected_cost - best.expected_cost if asked and best else None,
        reasons=(formats.sentence(because), *_other_reasons(outcome, forms, decision, plans, scenario)),
        request=formats.listing(_request(entry, scenario) for entry in scenario.profile.proposal.plan),
        because=because,
        advised=advised_choice(decision).id if best else None,
        on_its_hardware=forms.on_its_hardware and forms.on_its_hardware.id,
        gap=tuple(gap_between(shown, best, scenario)) if shown and best else (),
        reversals=tuple(_reversals(outcome, forms, decision, targets, scenario)) if loses else (),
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
    terms = {"on-demand": " on demand", "spot": " as spot capacity"}.get(way, "")
    terms += f" on a {formats.term(entry.term_months)} term" if entry.term_months else ""
    where = f" {'at' if way in RESERVED else 'from'} {seller}" if seller and way != "hosted" else ""
    return f"{_VERBS.get(way, 'reserve')} {what}{where}{terms}{work}"


def _because(outcome: Outcome, forms: Forms, decision: Decision, scenario: Scenario) -> str:
    best, asked = decision.best, forms.as_asked
    if asked is None:
        assert forms.rejection
        return forms.rejection.reason
    if outcome in ("amend", "reject"):
        return why_it_loses(asked, best, decision.field)
    assert best
    if asked is best:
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
        yield f"{right} is right. Its best form is {plans[hardware.id].label}."
    elif hardware and hardware is not asked and outcome == "reject":
        why = why_it_loses(hardware, decision.best, decision.field)
        yield f"Another size, term or seller would not save it. At its best, as {plans[hardware.id].label}, {why}."
    for name, rejection in forms.left_out:
        reason = rejection.reason.removeprefix(f"for {formats.quoted(name)}, ")
        yield f"It does not take {formats.quoted(name)}, which goes wherever is best: {reason}."
    for share in forms.shares if asked else ():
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


def _reversals(
    outcome: Outcome, forms: Forms, decision: Decision, targets: dict[str, TargetPrice], scenario: Scenario
) -> Iterator[str]:
    currency, asked, field = scenario.profile.finance.currency, forms.as_asked, decision.field
    if forms.rejection and forms.rejection.lifted_by:
        key, value = forms.rejection.lifted_by
        figure = round_figure(value, 3, not key.endswith("frames_per_second")) if isinstance(value, float) else value
        yield f"To pass that limit, you would have to {change_in_words(key, figure, currency)}."
    elif forms.rejection and forms.rejection.gate == "price":
        yield "Add a quote for it to the profile, and it will be costed."
    is_cheaper = asked and (decision.best is None or asked.expected_cost < decision.best.expected_cost)
    if asked and is_cheaper and field.terms.exceeded(asked.candidates):
        needed = round_figure(field.terms.use(asked.candidates, BUDGET), 3, up=True)
        yield f"To pass that limit, you would have to {change_in_words(BUDGET, needed, currency)}."
    loser = asked if outcome == "amend" else forms.on_its_hardware
    if loser and loser.id in targets:
        yield from _price_reversal(
            targets[loser.id], loser is asked and not any(c.option.chips for c in loser.candidates), scenario
        )
    if loser and outcome == "reject" and decision.best:
        yield from _speed_reversal(loser, decision, scenario)


def _price_reversal(target: TargetPrice, is_as_asked: bool, scenario: Scenario) -> Iterator[str]:
    currency = scenario.profile.finance.currency
    if not target.prices:
        yield "No discount would reverse it, since the best plan would get the same one."
    elif target.cut is None:
        yield "No cut in its price would reverse it."
    else:
        prices = formats.listing(
            f"{price.label} at {formats.money(round_figure(price.target or 0, 3, up=False), currency)} "
            f"{scenario.met[price.key].unit} (now {formats.money(price.now, currency)})"
            for price in target.prices
        )
        form = "" if is_as_asked and not target.wins_as else ", at the size and on the terms that are then best"
        cut = f"A cut of {formats.percent(target.cut)}" if target.cut else "A firm quote at the middle of its range"
        yield f"{cut} would reverse it{form}: {prices}."


def _speed_reversal(loser: Choice, decision: Decision, scenario: Scenario) -> Iterator[str]:
    assert decision.best
    pools = [part for part in own_parts(loser, decision.best) if isinstance(part, Pool)]
    if len(pools) != 1 or any(part.accelerator is pools[0].accelerator for part in own_parts(decision.best, loser)):
        return
    workload, name = main_workload(pools[0], scenario), pools[0].accelerator.name
    speed = speed_to_win(loser, speed_key(workload.name, pools[0].accelerator.id), decision, scenario)
    running = f"{formats.quoted(workload.name)} on {name}"
    if speed is None:
        yield f"Speed alone would not reverse it, even with {running} {FASTEST:g} times as fast as expected."
    elif speed == 1:
        yield f"A pilot that confirms the expected speed of {running} would reverse it, by letting its fleet shrink."
    else:
        times = formats.number(round_figure(speed, 2, up=True))
        yield f"A pilot that shows {running} to be {times} times as fast as expected would reverse it."
