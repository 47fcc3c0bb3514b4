"""The approved plan, carried on from here, and whether a change is clearly better."""

from collections.abc import Sequence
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
from silicon_playbook.result.from_here import Action
from silicon_playbook.supply.offers import Offer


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
    if choice := best({task: tests[0] for task, tests in likenesses.items()}, _as_sized(placements, field)):
        return Kept(with_usual_id(choice, field), ())
    nearest = {
        task: next((test for test in tests if field.can_place(task, test, sellers)), tests[-1])
        for task, tests in likenesses.items()
    }
    choice = best(nearest) or best({task: tests[-1] for task, tests in likenesses.items()})
    placed = choice.placed(field.scenario) if choice else []
    return Kept(
        choice, tuple(one.task for one in placed if one.task in placements and not likenesses[one.task][0](one))
    )


def _as_sized(placements: dict[str, ApprovedPlacement], field: Field) -> list[Candidate]:
    """The next orders at their approved sizes. Of an offer that no longer pays, the search takes all or none."""
    shares: dict[PlanEntry, Group] = {}
    for task in field.tasks:
        if (placement := placements.get(name_of(task))) and placement.chips:
            entry = PlanEntry(**placement.model_dump(exclude={"workload", "stand_in", "peak_provider"}))
            shares[entry] = (*shares.get(entry, ()), task)
    return [one for entry, tasks in shares.items() for one in at_its_size(Share(entry, tasks), field)[0]]


def action_of(kept: Kept, leader: Choice | None, field: Field) -> Action:
    """Keep the plan, unless a change is clearly better, or meets a limit that the plan no longer does."""
    scenario, choice = field.scenario, kept.choice
    if leader is None or scenario.inputs.approved is None:
        return "renegotiate"  # Nothing can do the work, so new terms or limits are needed.
    is_as_able = choice and (not field.terms.exceeded(choice.candidates) or field.terms.exceeded(leader.candidates))
    if choice and is_as_able and is_tied(choice, leader, scenario):
        return "keep"
    placements = _by_task(scenario.inputs.approved, field)
    stays = (_likenesses(placements[one.task])[-1](one) for one in leader.placed(scenario) if one.task in placements)
    return "renegotiate" if all(stays) else "switch"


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
