"""What changed between two versions and why, found by re-running the analysis with one cause swapped at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import Self, get_args

from silicon_playbook import study
from silicon_playbook.decision.relevance import weighed
from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.narrative import changes as words
from silicon_playbook.narrative import summary
from silicon_playbook.publish.digests import engine_digest
from silicon_playbook.publish.moves import (
    PriceMove,
    catalogue_moves,
    market_moves,
    price_moves,
    prices_after_signing,
    profile_moves,
)
from silicon_playbook.publish.records import Record, named_history
from silicon_playbook.publish.shortlist import (
    KEEP,
    DecisionKey,
    decision,
    decision_before,
    decision_in,
    decision_of,
    shortlist,
    standing,
)
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.report import Report
from silicon_playbook.result import Result
from silicon_playbook.result.changes import Cause, Changes, PlanMove, VersionDecision, WaterfallStep
from silicon_playbook.result.plans import Plan

# Each costs one quick analysis.
MAX_PRICES_TRIED = 6


@dataclass(frozen=True)
class Version:
    """One analysis with its version's number, and the digest of the engine that made it."""

    number: int
    inputs: Inputs
    result: Result
    engine: str

    @classmethod
    def recorded(cls, record: Record) -> Self:
        inputs, result = record.inputs(), record.result()
        if inputs.confidential and not result.confidential:
            # The first release stored every confidential price. A re-run must not come upon one that it never read.
            read = weighed(inputs.prices.rows, inputs)
            kept = inputs.prices.with_rows([row for row in inputs.prices.rows if not row.confidential or row in read])
            inputs = inputs.model_copy(update={"prices": kept})
        return cls(record.version, inputs, result, record.manifest.engine)

    def rate_from(self, other: Inputs) -> float:
        """Turns an amount of the other inputs' currency into this version's."""
        return self.inputs.profile.finance.rate_from(other.profile.finance)


@dataclass(frozen=True)
class _Step:
    """The recommendation after one more cause has been swapped. The last is the new version."""

    cause: Cause
    inputs: Inputs
    decision: DecisionKey | None
    """None where the mixed inputs cannot be analysed."""
    tco: float | None


class Attribution:
    """Shares a change out among its causes: the software, the catalogue, an approval, the prices and the profile.

    They are swapped in that order, and what two causes do together goes to the later.
    """

    def __init__(self, old: Version, new: Version) -> None:
        self._old, self._new = old, new
        self._steps = [self._recorded("engine", old)]
        if old.engine != engine_digest():
            self._steps.append(self._rerun("engine", old.inputs))
        for cause, inputs in _mixtures(old.inputs, new.inputs):
            if _same(inputs, self._steps[-1].inputs):
                continue
            is_recorded = _same(inputs, new.inputs) and new.engine == engine_digest()
            self._steps.append(self._recorded(cause, new) if is_recorded else self._rerun(cause, inputs))
        self._steps.append(self._recorded("engine", new))

    def waterfall(self) -> tuple[WaterfallStep, ...]:
        """What each cause added to the advised plan's total cost, in the new version's currency."""
        causes = {step.cause for step in self._steps}
        amounts = {cause: 0.0 for cause in get_args(Cause) if cause != "approval" or cause in causes}
        costed = [(step.cause, step.tco) for step in self._steps if step.tco is not None]
        for (_, before), (cause, after) in pairwise(costed):
            amounts[cause] += after - before
        return tuple(WaterfallStep(cause=cause, amount=amount) for cause, amount in amounts.items())

    def notes(self) -> list[str]:
        """Which causes could not be told apart."""
        old, new = self._old.inputs, self._new.inputs
        was, now = (side.stated_profile.model_copy(update={"quotes": ()}) for side in (old, new))
        edited = [words.EDIT_COUNTED_WITH_APPROVAL] if _has_moved_on(old, new) and was != now else []
        return edited + [words.not_costed_alone(step.cause) for step in self._steps if step.tco is None]

    def decided_by(self) -> tuple[Cause, ...]:
        """The causes at which the decision changed. One that cannot be analysed alone shares the blame of the next."""
        decided = [at for at, step in enumerate(self._steps) if step.decision]
        changed = (
            self._steps[before + 1 : after + 1]
            for before, after in pairwise(decided)
            if self._steps[before].decision != self._steps[after].decision
        )
        return tuple(dict.fromkeys(step.cause for steps in changed for step in steps))

    def deciding(self, moves: list[PriceMove]) -> list[PriceMove]:
        """The prices that change the decision alone or, failing any, those that do so together."""
        if len(moves) <= 1:
            return moves
        start = next(before for before, after in pairwise(self._steps) if after.cause == "prices")
        results, inputs = (self._old.result, self._new.result), self._new.inputs
        winners = [result.best for result in results if result.best]
        shortlisted = [plan for result in results for plan in shortlist(result)]
        for plans in (winners, shortlisted):
            suspects = [move for move in moves if move.paid_by(plans, inputs)]
            if alone := [move for move in suspects[:MAX_PRICES_TRIED] if self._flips(start, [move])]:
                return alone
            if len(suspects) > 1 and self._flips(start, suspects):
                return suspects
        return []

    def _flips(self, start: _Step, moves: list[PriceMove]) -> bool:
        prices = reduce(lambda book, move: move.applied_to(book), moves, start.inputs.prices)
        step = self._rerun("prices", start.inputs.model_copy(update={"prices": prices}))
        return step.decision not in (None, start.decision)

    def _recorded(self, cause: Cause, version: Version) -> _Step:
        best = version.result.advised
        tco = best.tco * self._new.rate_from(version.inputs) if best else None
        return _Step(cause, version.inputs, decision_before(version.result, self._new.result), tco)

    def _rerun(self, cause: Cause, inputs: Inputs) -> _Step:
        try:
            outline = study.recommend(inputs)
        except (InputError, KeyError):  # One version's profile may name what the other's catalogue lacks.
            return _Step(cause, inputs, None, None)
        tco = outline.advised.tco * self._new.rate_from(inputs) if outline.advised else None
        was, now = (side.approved and side.approved.version for side in (inputs, self._new.inputs))
        is_kept = outline.approved_holds or now not in (None, was)
        return _Step(cause, inputs, KEEP if is_kept else decision(outline.verdict, outline.plans), tco)


def _mixtures(old: Inputs, new: Inputs) -> list[tuple[Cause, Inputs]]:
    """Quotes count as prices. So does `as_of`, unless the profile moved it."""
    catalogue = old.model_copy(update={"catalogue": new.catalogue})
    if _has_moved_on(old, new):
        profile = new.profile.model_copy(update={"quotes": old.profile.quotes})
        moved_on = new.model_copy(update={"profile": profile, "prices": prices_after_signing(old, new)})
        return [("catalogue", catalogue), ("approval", moved_on), ("prices", new)]
    same_start = old.profile.proposal.start == new.profile.proposal.start
    prices = catalogue.model_copy(
        update={
            "prices": new.prices,
            "as_of": new.as_of if same_start else old.as_of,
            "profile": old.profile.model_copy(update={"quotes": new.profile.quotes}),
        }
    )
    return [("catalogue", catalogue), ("prices", prices), ("profile", new)]


def _has_moved_on(old: Inputs, new: Inputs) -> bool:
    """Whether an approval, or the months since one, lie between them. Any edit of the profile is counted with that."""
    was, now = (side.approved and (side.approved.version, side.profile.proposal.start) for side in (old, new))
    return was != now


def _same(one: Inputs, other: Inputs) -> bool:
    """In all that the analysis reads."""
    return all(getattr(one, part) == getattr(other, part) for part in ("as_of", "profile", "catalogue")) and (
        (one.prices.rows, one.prices.listings) == (other.prices.rows, other.prices.listings)
    )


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
    """What changed from one version to another, and why. `earlier` is every decision before the new one."""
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
        notes=(*_signed_another(old, new), *_instructions(old, new), *attribution.notes()) if costed else (),
        history=(*earlier, after),
        engine_changed=old.engine != new.engine,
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
    return [words.another_was_signed(old.number, approved.plan_label, approved.tco, new.result.currency)]


def _instructions(old: Version, new: Version) -> list[str]:
    said = {
        version.number: summary.instruction(Report(version.inputs, version.result), best)
        for version in (old, new)
        if (best := version.result.advised) and best.holdings
    }
    return words.instructions(said)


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
