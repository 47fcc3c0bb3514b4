"""The approved plan, carried on from here, and whether a change is clearly better."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from silicon_playbook.decision.candidates import Candidate
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.entries import Share
from silicon_playbook.decision.given_sizes import at_its_size, with_usual_id
from silicon_playbook.decision.options import Group, Placed, name_of
from silicon_playbook.decision.search import Field, Test, best_if_over_budget
from silicon_playbook.decision.ties import is_tied
from silicon_playbook.inputs.approved import Approved, ApprovedPlacement
from silicon_playbook.inputs.profile import PlanEntry
from silicon_playbook.inputs.terms import standard_term
from silicon_playbook.planning.plan import Pool
from silicon_playbook.result.from_here import Action
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.offers import Offer

NOTABLE_RESIZE = 0.1
"""The share by which an order must differ from the approved one to be told of."""


class Kept(NamedTuple):
    choice: Choice | None
    """It may break the budget, and no other limit."""
    off_the_market: tuple[str, ...]
    """Tasks whose approved terms can no longer be had."""


def kept_plan(approved: Approved, field: Field) -> Kept:
    """Each workload stays on its approved terms, or the nearest that can be had. Sizes may follow today's load."""
    placements = _by_task(approved, field)
    sellers = frozenset(placement.accelerator for placement in placements.values())

    def best(tests: dict[str, Test], given: Sequence[Candidate] = ()) -> Choice | None:
        return best_if_over_budget(
            field, lambda p: p.task not in tests or tests[p.task](p), dearer=sellers, given=given
        )

    likenesses = {task: _likenesses(placement) for task, placement in placements.items()}
    same, as_sized = {task: tests[0] for task, tests in likenesses.items()}, _as_sized(placements, field)
    if choice := best(same, as_sized):
        if early := [one for one in choice.candidates if _adds_before_a_renewal(one, approved, field.scenario)]:
            # That order was never approved, so it is a change, to be set against waiting for the renewal.
            waiting = [one for one in as_sized if not _adds_before_a_renewal(one, approved, field.scenario)]
            barred = {name_of(task): lambda _: False for one in early for task in one.option.tasks}
            choice = best(same | barred, waiting)
        return Kept(choice and with_usual_id(choice, field), ())
    nearest = {
        task: next((test for test in tests if field.can_place(task, test, sellers)), tests[-1])
        for task, tests in likenesses.items()
    }
    choice = best(nearest) or best({task: tests[-1] for task, tests in likenesses.items()})
    placed = choice.placed(field.scenario) if choice else []
    moved = [one.task for one in placed if one.task in placements and not likenesses[one.task][0](one)]
    if any(placements[task].procurement is None for task in moved):
        return Kept(None, ())  # It was to sign nothing more, and what is in hand no longer does.
    return Kept(choice, tuple(moved))


def _adds_before_a_renewal(candidate: Candidate, approved: Approved, scenario: Scenario) -> bool:
    """Whether it signs for notably more chips at once, where the approved plan's next order was a renewal."""
    accelerator = candidate.option.accelerator.id
    first = min((order.on for order in approved.planned if order.accelerator == accelerator), default=None)
    ending = [
        lot for lot in approved.signed if lot.accelerator == accelerator and lot.ends + timedelta(days=1) == first
    ]
    if first is None or not ending:
        return False
    acquired = (holding for part in candidate.plan if isinstance(part, Pool) for holding in part.acquired)
    early = sum(holding.chips for holding in acquired if holding.span.first < round(scenario.month_of(first)))
    return early > NOTABLE_RESIZE * sum(lot.chips for lot in ending)


def _as_sized(placements: dict[str, ApprovedPlacement], field: Field) -> list[Candidate]:
    """The next orders at their approved sizes. Of an offer that no longer pays, the search takes all or none."""
    shares: dict[PlanEntry, Group] = {}
    for task in field.tasks:
        if (placement := placements.get(name_of(task))) and placement.chips:
            entry = PlanEntry(**placement.model_dump(exclude={"workload", "stand_in", "peak_provider"}))
            shares[entry] = (*shares.get(entry, ()), task)
    return [one for entry, tasks in shares.items() for one in at_its_size(Share(entry, tasks), field)[0]]


def action_of(kept: Kept, leader: Choice | None, field: Field) -> Action:
    """Keep the plan, unless a change is clearly better, meets a limit that it no longer does, or is forced on it."""
    scenario, choice = field.scenario, kept.choice
    if leader is None or scenario.inputs.approved is None:
        return "renegotiate"  # Nothing can do the work, so new terms or limits are needed.
    is_as_able = choice and (not field.terms.exceeded(choice.candidates) or field.terms.exceeded(leader.candidates))
    if choice and is_as_able and not kept.off_the_market and is_tied(choice, leader, scenario):
        return "keep"
    placements = _by_task(scenario.inputs.approved, field)
    stays = (_likenesses(placements[one.task])[-1](one) for one in leader.placed(scenario) if one.task in placements)
    sells = _sells(leader) and not (choice and _sells(choice))
    return "renegotiate" if all(stays) and not sells else "switch"


def _sells(choice: Choice) -> bool:
    return any(candidate.sells for candidate in choice.candidates)


def _by_task(approved: Approved, field: Field) -> dict[str, ApprovedPlacement]:
    """Work that was added after the approval has none, and goes wherever is best."""
    placements = {placement.workload: placement for placement in approved.placements}
    return {name_of(task): placements[w.name] for task in field.tasks for w in task if w.name in placements}


def _likenesses(approved: ApprovedPlacement) -> list[Test]:
    """From the closest: the same seller and terms, the same terms, the same hardware or model."""

    def same_hardware(placed: Placed) -> bool:
        if approved.procurement == "per-token":
            return placed.procurement == "per-token" and placed.stand_in == approved.stand_in
        return placed.procurement != "per-token" and placed.accelerator.id == approved.accelerator

    def same_terms(placed: Placed) -> bool:
        if approved.procurement is None or placed.procurement is None:
            return same_hardware(placed) and approved.procurement == placed.procurement
        term = placed.source.term_months if isinstance(placed.source, Offer) else None
        theirs = standard_term(placed.procurement, term if approved.term_months else None)
        return same_hardware(placed) and theirs == standard_term(approved.procurement, approved.term_months)

    def same_seller(placed: Placed) -> bool:
        return same_terms(placed) and (placed.source is None or placed.source.provider == approved.provider)

    return [same_seller, same_terms, same_hardware]
