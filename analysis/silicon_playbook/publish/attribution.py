"""Finds what caused a change, by re-running the analysis with one cause swapped at a time."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Self, get_args

from silicon_playbook import study
from silicon_playbook.decision.relevance import weighed
from silicon_playbook.errors import InputError
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.publish.digests import engine_digest
from silicon_playbook.publish.moves import PriceMove, prices_after_signing
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.shortlist import KEEP, Decision, decision, decision_before, shortlist
from silicon_playbook.result import Result
from silicon_playbook.result.changes import Cause, WaterfallStep

# Each costs one quick analysis.
MAX_PRICES_TRIED = 6


@dataclass(frozen=True)
class Version:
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
class _Stop:
    """The recommendation after one more cause has been swapped. The last is the new version."""

    cause: Cause
    inputs: Inputs
    decision: Decision | None
    """None where the mixed inputs cannot be analysed."""
    tco: float | None


class Attribution:
    """The order is engine, catalogue, approval, prices, profile. What two causes do together goes to the later."""

    def __init__(self, old: Version, new: Version) -> None:
        self._old, self._new = old, new
        self._stops = [self._recorded("engine", old)]
        if old.engine != engine_digest():
            self._stops.append(self._rerun("engine", old.inputs))
        for cause, inputs in _mixtures(old.inputs, new.inputs):
            if _same(inputs, self._stops[-1].inputs):
                continue
            is_recorded = _same(inputs, new.inputs) and new.engine == engine_digest()
            self._stops.append(self._recorded(cause, new) if is_recorded else self._rerun(cause, inputs))
        self._stops.append(self._recorded("engine", new))

    def waterfall(self) -> tuple[WaterfallStep, ...]:
        causes = {stop.cause for stop in self._stops}
        amounts = {cause: 0.0 for cause in get_args(Cause) if cause != "approval" or cause in causes}
        costed = [(stop.cause, stop.tco) for stop in self._stops if stop.tco is not None]
        for (_, before), (cause, after) in pairwise(costed):
            amounts[cause] += after - before
        return tuple(WaterfallStep(cause=cause, amount=amount) for cause, amount in amounts.items())

    def notes(self) -> tuple[str, ...]:
        old, new = self._old.inputs, self._new.inputs
        was, now = (side.stated_profile.model_copy(update={"quotes": ()}) for side in (old, new))
        edited = ("The change in the profile is counted with what has been spent and signed.",)
        return edited * (_has_moved_on(old, new) and was != now) + tuple(
            f"No plan can be costed after the change of {stop.cause} alone, so its effect is counted "
            "with the next cause."
            for stop in self._stops
            if stop.tco is None
        )

    def decided_by(self) -> tuple[Cause, ...]:
        decided = [stop for stop in self._stops if stop.decision]
        return tuple(dict.fromkeys(b.cause for a, b in pairwise(decided) if a.decision != b.decision))

    def deciding(self, moves: list[PriceMove]) -> list[PriceMove]:
        """The prices that change the decision alone or, failing any, those that do so together."""
        if len(moves) <= 1:
            return moves
        start = next(before for before, after in pairwise(self._stops) if after.cause == "prices")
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

    def _flips(self, start: _Stop, moves: list[PriceMove]) -> bool:
        prices = reduce(lambda book, move: move.applied_to(book), moves, start.inputs.prices)
        stop = self._rerun("prices", start.inputs.model_copy(update={"prices": prices}))
        return stop.decision not in (None, start.decision)

    def _recorded(self, cause: Cause, version: Version) -> _Stop:
        best = version.result.advised
        tco = best.tco * self._new.rate_from(version.inputs) if best else None
        return _Stop(cause, version.inputs, decision_before(version.result, self._new.result), tco)

    def _rerun(self, cause: Cause, inputs: Inputs) -> _Stop:
        try:
            outline = study.recommend(inputs)
        except (InputError, KeyError):  # One version's profile may name what the other's catalogue lacks.
            return _Stop(cause, inputs, None, None)
        tco = outline.advised.tco * self._new.rate_from(inputs) if outline.advised else None
        was, now = (side.approved and side.approved.version for side in (inputs, self._new.inputs))
        is_kept = outline.approved_holds or now not in (None, was)
        return _Stop(cause, inputs, KEEP if is_kept else decision(outline.verdict, outline.plans), tco)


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
