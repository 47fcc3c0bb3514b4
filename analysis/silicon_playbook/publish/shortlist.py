"""A result's decision, and whether its shortlist has moved."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from silicon_playbook import study
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.narrative.holdings import prices_paid
from silicon_playbook.narrative.summary import advice
from silicon_playbook.result import Result
from silicon_playbook.result.capacity import HoldingKind
from silicon_playbook.result.changes import ChosenPlacement, VersionDecision
from silicon_playbook.result.findings import Outline
from silicon_playbook.result.plans import Placement, Plan

DecisionKey = tuple[str, frozenset[tuple[object, ...]]]
KEEP: DecisionKey = ("keep", frozenset())
"""The approved plan, however much of it has been bought or signed by now."""

# Sums differ in their last digits from one processor to another.
_TOLERANCE = 1e-9
_NAMES = {"id", "workload", "accelerator", "provider", "procurement", "precision", "site", "grade"}


def standing(result: Result, version: int) -> VersionDecision:
    """The version's decision, with the figures of the plan that it advises."""
    best = result.advised
    return VersionDecision(
        version=version,
        as_of=result.as_of,
        currency=result.currency,
        verdict=result.recommendation.verdict,
        plan=best.id if best else None,
        plan_label=best.label if best else None,
        tco=best.tco if best else None,
        probability_best=best.probability_best if best else None,
        expected_cost=best.expected_cost if best else None,
        outcome=result.proposed.outcome if result.proposed else None,
        request=result.proposed.request if result.proposed else None,
        approved_holds=result.approved_holds,
        from_here=advice(result),
        choices=tuple(_choice(best, placement) for placement in best.placements) if best else (),
    )


def _choice(plan: Plan, placement: Placement) -> ChosenPlacement:
    by_kind: dict[HoldingKind, list[tuple[int, ...]]] = defaultdict(list)
    for holding in plan.holdings:
        if holding.accelerator == placement.accelerator and placement.workload in holding.workloads:
            by_kind[holding.kind].append(holding.chips_by_month)
    most = {kind: max(map(sum, zip(*months, strict=True))) for kind, months in by_kind.items()}
    chosen = ChosenPlacement.model_validate(placement, from_attributes=True)
    return chosen.model_copy(update={"most_chips": {kind: chips for kind, chips in most.items() if chips}})


def decision(verdict: str, plans: Sequence[Plan]) -> DecisionKey:
    """What must differ for a decision to have changed. A provider, a date or a fleet's size does not count."""
    if not plans:
        return verdict, frozenset()
    best = plans[0]
    # Other ways of reserving have the term in their name.
    placed = (
        (p.workload, p.stand_in or p.accelerator, p.procurement, p.term_months if p.procurement == "reserved" else None)
        for p in best.placements
    )
    sold = (("sells", holding.accelerator) for holding in best.holdings if holding.sold_by_month)
    return verdict, frozenset((*placed, *sold, *(("buys", accelerator) for accelerator in _bought(best))))


def _bought(plan: Plan) -> set[str]:
    """A record made before plans had holdings tells it by its placements."""
    if plan.holdings:
        return {holding.accelerator for holding in plan.holdings if holding.kind == "bought"}
    purchases = (p for p in plan.placements if p.procurement == "purchase")
    return {p.accelerator for p in purchases if p.chips_in_hand < max(p.committed_chips_by_year, default=1)}


def decision_in(plan: Plan | None) -> DecisionKey:
    """The decision as it would be if that plan were the best."""
    return decision("proceed" if plan.proven else "pilot", [plan]) if plan else decision("none", [])


def decision_of(result: Result) -> DecisionKey:
    """The decision that the result makes: `KEEP` while an approved plan holds."""
    return KEEP if result.approved_holds else decision(result.recommendation.verdict, result.plans)


def decision_before(old: Result, new: Result) -> DecisionKey:
    """The decision of `old`, as `new` sees it. An approval that came between them made it the plan to keep."""
    was, now = (result.from_here.approved_version if result.from_here else None for result in (old, new))
    return KEEP if now not in (None, was) else decision_of(old)


def oldest_price(result: Result) -> date | None:
    """The date of the oldest price that the advised plan pays. None if none has a date."""
    prices = prices_paid(result.advised) if result.advised else []
    return min((price.as_of for price in prices if price.as_of), default=None)


def shortlist(result: Result | Outline) -> tuple[Plan, ...]:
    """The plans that the book shows: with no feasible plan, those that fail on the budget alone."""
    return result.plans or result.over_budget


def shortlist_moved(old: Result, new: Result | Outline) -> bool:
    """Whether the plans or their figures differ. Dates and wording do not count."""
    before, after = _figures(old), _figures(new)
    return before.keys() != after.keys() or not all(_same(before[key], after[key]) for key in before)


def needs_a_version(recorded: Result, inputs: Inputs) -> bool:
    """Whether the recorded profile, with these inputs, says anything new. Runs the decision, not its explanation."""
    now = study.recommend(inputs)
    if recorded.confidential != now.confidential or _judged_otherwise(recorded, now):
        return True
    if not shortlist_moved(recorded, now):
        return False
    if recorded.as_of == inputs.as_of or _ranking(recorded) != _ranking(now):
        return True
    # An old price's range widens a little each day. If that is all, the same plans need no new version.
    return shortlist_moved(recorded, study.recommend(inputs.model_copy(update={"as_of": recorded.as_of})))


def _judged_otherwise(recorded: Result, now: Outline) -> bool:
    """A proposal or a bid can change its standing while it is not on the shortlist."""
    outcome = recorded.proposed.outcome if recorded.proposed else None
    if recorded.approved_holds != now.approved_holds:
        return True
    return outcome != now.outcome or tuple(bid.tco is not None for bid in recorded.bids) != now.usable_bids


def _verdict(result: Result | Outline) -> str:
    return result.verdict if isinstance(result, Outline) else result.recommendation.verdict


def _ranking(result: Result | Outline) -> tuple[str, list[str]]:
    return _verdict(result), [plan.id for plan in shortlist(result)]


def _figures(result: Result | Outline) -> dict[str, Any]:
    # Older records have no ranges by month, and they move only with the ranges of the totals.
    leaves = _leaves([plan.model_dump(exclude={"spend_ranges"}) for plan in shortlist(result)])
    # A market that moves counts only through the costs that it changes.
    plans = (leaf for leaf in leaves if not leaf[0].rpartition(".")[2].startswith("market_"))
    return {
        "verdict": _verdict(result),
        **{key: value for key, value in plans if isinstance(value, int | float) or key.rpartition(".")[2] in _NAMES},
    }


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value in a nest of mappings and lists, by its dotted key."""
    if isinstance(value, dict | list | tuple):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{key}.{name}")
    else:
        yield key, value


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    return bool(old == new)
