"""Judges `proposal.plan`: its strongest form as it was asked, against the best plan."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook import formats
from silicon_playbook.decision import gates
from silicon_playbook.decision.candidates import Candidate, candidates_for
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.market import market_for
from silicon_playbook.decision.obstacles import NO_WHOLE_PLAN, most_telling, why_not
from silicon_playbook.decision.options import Group, Option, Placed, change_months, leaving_options, name_of
from silicon_playbook.decision.search import Field, Test, best_if_over_budget
from silicon_playbook.decision.strategies import rank
from silicon_playbook.decision.ties import is_tied
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.profile import PlanEntry
from silicon_playbook.inputs.terms import RESERVED
from silicon_playbook.inputs.workloads import RequestWorkload
from silicon_playbook.planning.evaluate import evaluate, rented_at_peak
from silicon_playbook.planning.plan import Pool
from silicon_playbook.result.proposal import Outcome
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import InHand, chips_by_month, in_hand
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.services import UNDISCLOSED, Service, is_model, services_for

_MOST_DIVISIONS = 16


class Share(NamedTuple):
    """One entry, with the work that it takes."""

    entry: PlanEntry
    tasks: Group


class Forms(NamedTuple):
    """The proposal's best plans. Either may break the budget, and no other limit."""

    as_asked: Choice | None
    on_its_hardware: Choice | None
    """At any size, on any terms, from any seller."""
    shares: list[Share]
    rejection: Rejection | None
    """Why there is no plan as it was asked."""
    left_out: list[tuple[str, Rejection]]
    """Tasks that no entry names and none can run, which go wherever is best."""


def outcome_of(forms: Forms, best: Choice | None, field: Field) -> Outcome:
    def is_as_good(choice: Choice | None) -> bool:
        if choice is None or best is None or field.terms.exceeded(choice.candidates):
            return False
        return is_tied(choice, best, field.scenario)

    if forms.as_asked and is_as_good(forms.as_asked):
        return "approve" if evaluate(forms.as_asked.plan, field.scenario).is_proven else "pilot"
    return "amend" if is_as_good(forms.on_its_hardware) else "reject"


def forms_of(field: Field) -> Forms:
    """Of the ways to divide the work among the entries, the one that does the proposal most justice."""
    takers = _takers(field)
    left_out = [
        (name_of(task), most_telling([_obstacle(Share(e, (task,)), False, field) for e in _open(field.scenario)]))
        for task in field.tasks
        if not takers[name_of(task)] and _open(field.scenario)
    ]
    each = [_forms(shares, left_out, field) for shares in itertools.islice(_divisions(takers, field), _MOST_DIVISIONS)]

    def merit(choice: Choice | None) -> tuple[int, float, str]:
        return (2, 0.0, "") if choice is None else (bool(field.terms.exceeded(choice.candidates)), *rank(choice))

    strongest = min(each, key=lambda forms: (merit(forms.as_asked), merit(forms.on_its_hardware)))
    return strongest._replace(on_its_hardware=min((forms.on_its_hardware for forms in each), key=merit))


def _entries(scenario: Scenario) -> list[PlanEntry]:
    """Hourly rent beside a purchase or a contract for the same chips is its overflow, and so is what is in hand.

    Every pool has both at their best anyway, so such an entry takes no work of its own.
    """
    entries = list(dict.fromkeys(scenario.profile.proposal.plan))

    def is_part_of(entry: PlanEntry, other: PlanEntry) -> bool:
        held = _held(entry, scenario)
        joins = entry.procurement == "on-demand" or (held is not None and other.procurement not in (None, "on-demand"))
        same = (entry.accelerator, entry.workloads) == (other.accelerator, other.workloads)
        return same and joins and other.procurement != entry.procurement

    return [entry for entry in entries if not any(is_part_of(entry, other) for other in entries)]


def _open(scenario: Scenario) -> list[PlanEntry]:
    return [entry for entry in _entries(scenario) if not entry.workloads]


def _takers(field: Field) -> dict[str, list[PlanEntry]]:
    """By task: the entries that name it, or else those without workloads whose hardware can run it."""
    found = {}
    for task in field.tasks:
        named = [e for e in _entries(field.scenario) if any(workload.name in e.workloads for workload in task)]
        able = (e for e in _open(field.scenario) if field.can_place(name_of(task), _on_its_hardware(e)))
        found[name_of(task)] = named or list(able)
    return found


def _divisions(takers: dict[str, list[PlanEntry]], field: Field) -> Iterator[list[Share]]:
    """Those that give most entries some work come first, and no others are tried."""
    tasks, entries = [task for task in field.tasks if takers[name_of(task)]], _entries(field.scenario)
    every = list(itertools.islice(itertools.product(*(takers[name_of(task)] for task in tasks)), _MOST_DIVISIONS**2))
    most = max(len(set(picks)) for picks in every)
    for picks in (picks for picks in every if len(set(picks)) == most):
        yield [Share(e, tuple(t for t, pick in zip(tasks, picks, strict=True) if pick == e)) for e in entries]


def _forms(shares: list[Share], left_out: list[tuple[str, Rejection]], field: Field) -> Forms:
    scenario = field.scenario
    if unable := next((s for s in shares if not s.tasks and not _could_run_any(s.entry, field)), None):
        return Forms(None, None, shares, _obstacle(Share(unable.entry, field.tasks), False, field), [])
    working = [share for share in shares if share.tasks]
    sized = [share for share in working if share.entry.chips and not _held(share.entry, scenario)]
    given = {share: _at_its_size(share, field) for share in sized}
    hardware = _all_of({share: _on_its_hardware(share.entry) for share in working})
    asked = _all_of({share: _never if share in given else _as_asked(share.entry, scenario) for share in working})
    dearer = frozenset(share.entry.accelerator for share in working if share.entry.accelerator and share.entry.provider)
    on_its_hardware = best_if_over_budget(field, hardware)
    if idle := next((share.entry for share in shares if not share.tasks), None):
        name = _accelerator(idle, scenario).name if idle.accelerator else provider_name(idle.provider or "")
        reason = f"the entry for {name} would get no work, since each workload runs under one entry"
        return Forms(None, on_its_hardware, shares, Rejection("capability", reason), left_out)
    candidates = [candidate for found, _ in given.values() for candidate in found]
    as_asked = best_if_over_budget(field, asked, dearer=dearer, given=candidates)
    if as_asked is not None:
        return Forms(_plainly(as_asked, shares, field), on_its_hardware or as_asked, shares, None, left_out)
    found = [
        (given[share][1] if share in given else None) or _obstacle(share, on_its_hardware is not None, field)
        for share in working
    ]
    return Forms(None, on_its_hardware, shares, most_telling([w for w in found if w is not NO_WHOLE_PLAN]), left_out)


def _plainly(as_asked: Choice, shares: list[Share], field: Field) -> Choice:
    """Where the size that was asked for is the one that the search would choose, the plan keeps its usual id."""
    if not any(candidate.option.chips for candidate in as_asked.candidates):
        return as_asked
    usual = []
    for one in as_asked.candidates:
        free = field.candidates(one.option._replace(chips=None)) if one.option.chips else []
        usual.append(next((other for other in free if abs(other.cost - one.cost) <= 1e-9 * abs(one.cost)), one))
    return Choice(tuple(usual), field.terms.cost(usual))


def _could_run_any(entry: PlanEntry, field: Field) -> bool:
    return bool(entry.workloads) or any(field.can_place(name_of(t), _on_its_hardware(entry)) for t in field.tasks)


def _never(_: Placed) -> bool:
    return False


def _all_of(tests: dict[Share, Test]) -> Test:
    by_task = {name_of(task): test for share, test in tests.items() for task in share.tasks}
    return lambda placed: placed.task not in by_task or by_task[placed.task](placed)


def _on_its_hardware(entry: PlanEntry) -> Test:
    """For a per-token service, any such service."""
    if entry.accelerator is None:
        return lambda placed: placed.procurement == "per-token"
    return lambda placed: placed.accelerator.id == entry.accelerator


def _as_asked(entry: PlanEntry, scenario: Scenario) -> Test:
    def is_as_asked(placed: Placed) -> bool:
        held = _held(entry, scenario)
        if placed.source is None:
            return held is not None and placed.accelerator is held.accelerator
        return not (held and entry.chips) and _matches(entry, placed.source)

    return is_as_asked


def _held(entry: PlanEntry, scenario: Scenario) -> InHand | None:
    """The chips in hand that the entry may mean. One that names a way to pay asks for new ones."""
    held = next((one for one in in_hand(scenario) if one.accelerator.id == entry.accelerator), None)
    if held is None or ((entry.procurement or entry.term_months) and entry.provider != "owned"):
        return None
    own = [holding for holding in held.holdings if entry.provider in (None, holding.offer.provider)]
    sizes = {None, sum(holding.chips for holding in own), *(holding.chips for holding in own)}
    return held if own and entry.chips in sizes else None


def _matches(entry: PlanEntry, source: Offer | Service) -> bool:
    if entry.accelerator not in (None, source.accelerator.id):
        return False
    if isinstance(source, Offer):
        return _is_on_its_terms(entry, source.listing)
    is_service = entry.procurement in (None, "per-token") and not (entry.chips or entry.term_months)
    has_model = entry.model is None or is_model(source.listing, entry.model)
    return is_service and has_model and entry.provider in (None, source.provider)


def _is_on_its_terms(entry: PlanEntry, price: Price) -> bool:
    ways = RESERVED if entry.procurement in RESERVED else (entry.procurement or price.procurement,)
    is_term = entry.term_months in (None, price.contract_months)
    return price.procurement in ways and is_term and entry.provider in (None, price.provider)


def _accelerator(entry: PlanEntry, scenario: Scenario) -> Accelerator:
    return scenario.inputs.catalogue.accelerators[entry.accelerator] if entry.accelerator else UNDISCLOSED


def _sources(share: Share, scenario: Scenario) -> list[Offer | Service]:
    entry, requests = share.entry, (task[0] for task in share.tasks if isinstance(task[0], RequestWorkload))
    services = [service for workload in requests for service in services_for(workload, scenario)]
    offers = market_for(_accelerator(entry, scenario), scenario).offers if entry.accelerator else []
    every: list[Offer | Service] = [*offers, *services]
    return [source for source in every if _matches(entry, source)]


def _obstacle(share: Share, hardware_can: bool, field: Field) -> Rejection:
    scenario, entry = field.scenario, share.entry
    accelerator = _accelerator(entry, scenario)
    if sources := _sources(share, scenario):
        return why_not(field, share.tasks, accelerator, sources)
    if entry.procurement == "per-token":
        seller = f" from {provider_name(entry.provider)}" if entry.provider else ""
        return Rejection("price", f"no per-token price{seller} is known for a model that this work accepts")
    refused = [why for price, why in market_for(accelerator, scenario).refused if _is_on_its_terms(entry, price)]
    unfit = [] if hardware_can else [why_not(field, share.tasks, accelerator, [])]
    unpriced = Rejection("price", "no price is known for it on those terms")
    return most_telling([*refused, *(why for why in unfit if why is not NO_WHOLE_PLAN), unpriced])


def _at_its_size(share: Share, field: Field) -> tuple[list[Candidate], Rejection | None]:
    """All of the entry's work in one pool of the size that it gives, or why that cannot be."""
    scenario, found, refusals = field.scenario, [], []
    scope = field.scope._replace(thorough=True)
    for option in _sized_options(share, field):
        if why := _against_its_terms(option):
            refusals.append(why)
            continue
        candidates = field.candidates(option, scope)
        found += [candidate for candidate in candidates if _most_rented(candidate, scenario) <= _whole(option)]
        if not option.leaves:
            refusals.append(
                _too_few(option, candidates, field) or candidates_for(option, scope, scenario)[1] or NO_WHOLE_PLAN
            )
    return found, None if found or not refusals else most_telling(refusals)


def _sized_options(share: Share, field: Field) -> Iterator[Option]:
    scenario, accelerator = field.scenario, _accelerator(share.entry, field.scenario)
    if any(gates.accelerator_rejection(accelerator, task[0], scenario) for task in share.tasks):
        return
    held = next((one for one in in_hand(scenario) if one.accelerator is accelerator), None)
    for offer in (source for source in _sources(share, scenario) if isinstance(source, Offer)):
        months = change_months(offer, None, scenario)
        options = [Option(accelerator, share.tasks, offer, month, chips=share.entry.chips) for month in months[:1]]
        if held and offer.committed:
            options += [option._replace(in_hand=held, month=month) for option in options for month in {0, option.month}]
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


def _too_few(option: Option, sized: Sequence[Candidate], field: Field) -> Rejection | None:
    """Where the same offer would do at the size that the search chooses, and that is larger."""
    scenario = field.scenario
    free = field.candidates(option._replace(chips=None), field.scope._replace(thorough=True))
    pools = [(one, pool) for one in (*free, *sized) if isinstance(pool := one.plan[-1], Pool)]
    sizes = (
        max(_most_rented(one, scenario), chips_by_month(pool.acquired, scenario.horizon_months).max())
        for one, pool in pools
    )
    if (least := min(sizes, default=0)) <= _whole(option):
        return None
    needs = f"the work needs {formats.count(round(least), 'chip')}, and {formats.whole(_whole(option))} cannot do it"
    return Rejection("supply", f"{needs} within its limits")
