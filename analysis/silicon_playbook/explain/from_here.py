"""After an approval: the kept plan against the best one."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from silicon_playbook.decision.approved import NOTABLE_RESIZE, action_of
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.approved import Approved, ApprovedPlacement, PlannedOrder
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.proposal import FromHere, MovedPeaks, Resized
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
        resized=tuple(_resized(approved.planned, ours, scenario)) if ours else (),
        moved_peaks=tuple(dict.fromkeys(_moved_peaks(approved.placements, ours))) if ours else (),
    )


def _needed_next(approved: Approved, workloads: Collection[str], scenario: Scenario) -> Iterator[int]:
    """The month in which each of these would next take up its approved terms. Hourly rent does so at once."""
    for one in (placement for placement in approved.placements if placement.workload in workloads):
        days = (o.on for o in approved.planned if (o.accelerator, o.provider) == (one.accelerator, one.provider))
        yield max(round(scenario.month_of(min(days, default=scenario.start))), 0)


def _resized(planned: Sequence[PlannedOrder], kept: Plan, scenario: Scenario) -> Iterator[Resized]:
    """Orders within a year or a term of the next count together, since the same chips may come in other steps."""
    new = [holding for holding in kept.holdings if holding.kind in ("bought", "contract")]
    for terms in dict.fromkeys((one.accelerator, one.provider, one.term_months) for one in planned):
        accelerator, _, term = terms
        same = [one for one in planned if (one.accelerator, one.provider, one.term_months) == terms]
        months = [max(round(scenario.month_of(one.starts)), 0) for one in same]
        end = min(months) + min(term or MONTHS_PER_YEAR, MONTHS_PER_YEAR)
        was = sum(one.chips for one, month in zip(same, months, strict=True) if month < end)
        held = (h.chips_by_month[:end] for h in new if (h.accelerator, h.provider, h.term_months) == terms)
        chips = max(map(sum, zip(*held, strict=True)), default=0)
        if abs(chips - was) > NOTABLE_RESIZE * was:
            name = scenario.inputs.catalogue.accelerators[accelerator].name
            yield Resized(accelerator_name=name, approved_chips=was, chips=chips)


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
