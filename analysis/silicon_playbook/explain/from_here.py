"""After an approval: the kept plan against the best one."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from silicon_playbook.decision.approved import NOTABLE_RESIZE, action_of
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.inputs.approved import Approved, ApprovedPlacement, PlannedOrder
from silicon_playbook.result.from_here import FromHere, MovedPeaks, Resized
from silicon_playbook.result.plans import Plan
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.scenario.scenario import Scenario

_HOURLY = ("on-demand", "spot", "flex-start")


def from_here_of(decision: Decision, plans: Mapping[str, Plan], scenario: Scenario) -> FromHere | None:
    """None where nothing is approved."""
    approved, kept, leader = scenario.inputs.approved, decision.kept, decision.leader
    if approved is None or kept is None:
        return None
    action = action_of(kept, leader, decision.field)
    ours, best = (plans[choice.id] if choice else None for choice in (kept.choice, leader))
    changes = [*_needed_next(approved, kept.off_the_market, scenario)]
    changes += [_departure(best, ours)] if best and best is not ours else []
    return FromHere(
        approved_version=approved.version,
        approved_on=approved.on,
        approved_by=approved.by,
        action=action,
        kept=ours and ours.id,
        saving=ours.expected_cost - best.expected_cost if ours and best else None,
        changes_on=months_after(scenario.start, min(changes, default=0)) if best and action != "keep" else None,
        off_the_market=kept.off_the_market,
        resized=tuple(_resized(approved.planned, ours)) if ours else (),
        moved_peaks=tuple(dict.fromkeys(_moved_peaks(approved.placements, ours))) if ours else (),
    )


def _needed_next(approved: Approved, workloads: Collection[str], scenario: Scenario) -> Iterator[int]:
    """The month in which each of these would next take up its approved terms. Hourly rent does so at once."""
    for one in (placement for placement in approved.placements if placement.workload in workloads):
        days = (o.on for o in approved.planned if (o.accelerator, o.provider) == (one.accelerator, one.provider))
        yield max(round(scenario.month_of(min(days, default=scenario.start))), 0)


def _resized(planned: Sequence[PlannedOrder], kept: Plan) -> Iterator[Resized]:
    for holding in (holding for holding in kept.holdings if holding.kind in ("bought", "contract")):
        same = [one for one in planned if (one.accelerator, one.provider) == (holding.accelerator, holding.provider)]
        was = sum(one.chips for one in same if one.on == same[0].on)
        if was and abs((chips := next(filter(None, holding.chips_by_month), 0)) - was) > NOTABLE_RESIZE * was:
            yield Resized(accelerator_name=holding.accelerator_name, approved_chips=was, chips=chips)


def _moved_peaks(approved: Sequence[ApprovedPlacement], kept: Plan) -> Iterator[MovedPeaks]:
    sellers = {placement.workload: placement.peak_provider for placement in approved}
    for placement in kept.placements:
        was, now = sellers.get(placement.workload), placement.peak_price
        if was and now and now.provider != was:
            yield MovedPeaks(accelerator_name=placement.accelerator_name, approved_provider=was, provider=now.provider)


def _departure(best: Plan, kept: Plan | None) -> int:
    """The first month in which they hold other chips or use another service. Hourly rent counts last."""
    if kept is None:
        return 0
    theirs, ours = (
        {(h.kind, h.accelerator, h.provider, h.term_months): h.chips_by_month for h in plan.holdings}
        for plan in (best, kept)
    )
    firsts = {}
    for key in theirs.keys() | ours.keys():
        held = theirs.get(key) or ours[key]
        pairs = zip(theirs.get(key, [0] * len(held)), ours.get(key, [0] * len(held)), strict=True)
        if months := [month for month, (one, other) in enumerate(pairs) if one != other]:
            firsts[key] = months[0]
    labels = {placement.workload: placement.label for placement in kept.placements}
    moves = [p.ready_month for p in best.placements if p.chips is None and p.label != labels[p.workload]]
    return min([*moves, *(month for key, month in firsts.items() if key[0] not in _HOURLY)] or firsts.values() or [0])
