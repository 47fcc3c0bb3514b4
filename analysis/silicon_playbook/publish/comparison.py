"""What changed between two versions of a proposal."""

from collections.abc import Sequence
from pathlib import Path

from silicon_playbook import formats
from silicon_playbook.errors import InputError, Problem
from silicon_playbook.narrative import summary
from silicon_playbook.publish.attribution import Attribution, Version
from silicon_playbook.publish.moves import catalogue_moves, market_moves, price_moves, profile_moves
from silicon_playbook.publish.records import named_history
from silicon_playbook.publish.shortlist import decision_before, decision_in, decision_of, shortlist, standing
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.report import Report
from silicon_playbook.result import Result
from silicon_playbook.result.changes import Changes, PlanMove, VersionDecision
from silicon_playbook.result.plans import Plan


def diff(
    proposal: str, old: int | None = None, new: int | None = None, *, workspace: str | Path | None = None
) -> Changes:
    """What changed between two versions. `new` defaults to the latest, `old` to the one before `new`."""
    records = {record.version: record for record in named_history(Workspace.at(workspace), proposal)}
    new = max(records) if new is None else new
    old = max((version for version in records if version < new), default=None) if old is None else old
    known = ", ".join(f"v{version}" for version in records)
    if missing := [version for version in (old, new) if version is not None and version not in records]:
        raise InputError(Problem(f"{proposal} has no v{version}; it has {known}") for version in missing)
    if old is None:
        raise InputError(Problem(f"{proposal} has no version before v{new} to compare it with"))
    recorded = records[new].changes()
    if recorded and recorded.old.version == old:
        return recorded
    earlier = [record.manifest.summary.standing for version, record in records.items() if version < new]
    return compare(Version.recorded(records[old]), Version.recorded(records[new]), earlier)


def compare(old: Version, new: Version, earlier: Sequence[VersionDecision]) -> Changes:
    before, after = standing(old.result, old.number), standing(new.result, new.number)
    rate = new.rate_from(old.inputs)
    old_tco = None if before.tco is None else before.tco * rate
    attribution = Attribution(old, new)
    decision_changed = decision_before(old.result, new.result) != decision_of(new.result)
    decided_by = attribution.decided_by() if decision_changed else ()
    prices = price_moves(old.inputs, new.inputs)
    deciding = attribution.deciding(prices) if "prices" in decided_by else []
    plans = (*shortlist(old.result), *shortlist(new.result))
    moves = [
        *(move.described(old.inputs, new.inputs, move.paid_by(plans, new.inputs)) for move in prices),
        *market_moves(old.result, new.result),
        *profile_moves(old.inputs, new.inputs),
        *catalogue_moves(old.inputs, new.inputs, plans),
    ]
    costed = old_tco is not None and after.tco is not None
    return Changes(
        proposal=new.result.proposal.id,
        old=before,
        new=after,
        decision_changed=decision_changed,
        decided_by=decided_by,
        deciding_prices=tuple(move.described(old.inputs, new.inputs, True) for move in deciding),
        currency=after.currency,
        old_tco=old_tco,
        new_tco=after.tco,
        change=None if old_tco is None or after.tco is None else after.tco - old_tco,
        waterfall=attribution.waterfall() if costed else (),
        plans=_plan_moves(old.result, new.result, rate),
        moves=tuple(sorted(moves, key=lambda move: not move.relevant)),
        notes=(*_signed_another(old, new), *_holdings_moved(old, new), *attribution.notes()) if costed else (),
        history=(*earlier, after),
        edge=_edge(old, new, rate),
        swaps_a_tie=decision_changed and not new.result.from_here and _is_still_tied(old.result, new.result),
    )


def _is_still_tied(old: Result, new: Result) -> bool:
    """With its own sellers: the same hardware and term from another seller is no reason to sign as was advised."""

    def sellers(plan: Plan | None) -> set[tuple[str, str]]:
        return {(placed.workload, placed.provider) for placed in plan.placements} if plan else set()

    tied = map(new.plan, new.recommendation.tied_with)
    return any(decision_in(plan) == decision_of(old) and sellers(plan) == sellers(old.best) for plan in tied)


def _edge(old: Version, new: Version, rate: float) -> str | None:
    was, now = old.result.advised, new.result.advised
    if not (
        was
        and now
        and rate == 1
        and not new.result.from_here
        and now.tco > was.tco
        and now.expected_cost < was.expected_cost
    ):
        return None
    return summary.edge_over(Report(new.inputs, new.result), now, was)


def _signed_another(old: Version, new: Version) -> list[str]:
    approved, advised = new.inputs.approved, old.result.advised
    if not (approved and advised and approved.version == old.number and approved.plan_label != advised.label):
        return []
    return [
        f"Version {old.number}’s figures here are for the plan that it advised. Another was signed: "
        f"{approved.plan_label}, at {formats.money(approved.tco, new.result.currency)}."
    ]


def _holdings_moved(old: Version, new: Version) -> list[str]:
    """Both versions' instructions, where they differ: a plan's label tells neither its sizes nor its dates."""
    said = [
        (version.number, summary.instruction(Report(version.inputs, version.result), best))
        for version in (old, new)
        if (best := version.result.advised) and best.holdings
    ]
    differ = len({instruction for _, instruction in said}) > 1
    return [f"Version {number}: {instruction}." for number, instruction in said] if differ else []


def _plan_moves(old: Result, new: Result, rate: float) -> tuple[PlanMove, ...]:
    before, after = ({plan.id: (rank, plan) for rank, plan in enumerate(r.plans, 1)} for r in (old, new))
    return tuple(
        PlanMove(
            id=plan_id,
            label=(after.get(plan_id) or before[plan_id])[1].label,
            old_rank=before[plan_id][0] if plan_id in before else None,
            new_rank=after[plan_id][0] if plan_id in after else None,
            old_tco=before[plan_id][1].tco * rate if plan_id in before else None,
            new_tco=after[plan_id][1].tco if plan_id in after else None,
            old_expected_cost=before[plan_id][1].expected_cost * rate if plan_id in before else None,
            new_expected_cost=after[plan_id][1].expected_cost if plan_id in after else None,
        )
        for plan_id in after | before
    )
