"""An approved proposal on a later day: the months that are left, and what `build` and `reprice` make of them."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, NamedTuple

from silicon_playbook import formulas
from silicon_playbook.errors import InputError
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.approved import Approved
from silicon_playbook.inputs.horizon import Horizon
from silicon_playbook.inputs.profile import Owned, Profile, Quote, Team, TokenQuote
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.inputs.workloads import BatchWorkload, RunWorkload, ServingWorkload, Workload
from silicon_playbook.narrative import approvals as words
from silicon_playbook.narrative.summary import dates_ahead
from silicon_playbook.publish.actuals import tracked_so_far
from silicon_playbook.publish.approvals import Approval
from silicon_playbook.publish.listener import BuildOutcome
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.signed import FollowedPlan
from silicon_playbook.scenario.calendar import months_after, months_between, whole_months


class Remainder(NamedTuple):
    profile: Profile
    approved: Approved


def months_passed(approval: Approval, day: date) -> int:
    """The whole months of the approved plan's calendar that are over by that day."""
    return max(math.floor(months_between(approval.result.start, max(day, approval.signature.on))), 0)


def remainder(
    approval: Approval,
    stated: Profile,
    day: date,
    overspend: float = 0.0,
    load_ratios: Mapping[str, float] | None = None,
) -> Remainder | None:
    """What is left to decide on that day. None once the horizon is over, or all the work is done or booked."""
    followed = FollowedPlan(approval, stated, months_passed(approval, max(day, stated.proposal.start or day)))
    approved = followed.approved(overspend, load_ratios or {})
    start = max(followed.report.day(followed.months), approved.stated_start)
    end = Horizon(approved.stated_start, stated.finance.horizon_years).end
    months = round(months_between(start, end))
    workloads = [left for w in stated.workloads if (left := _work_left(w, followed, approved, start, end))]
    if months < 1 or not workloads:
        return None
    names = {workload.name for workload in workloads}
    finance = {"horizon_years": months / MONTHS_PER_YEAR, "budget": _budget_left(approved)}
    update = {
        "proposal": stated.proposal.model_copy(update={"start": start, "plan": ()}),
        "finance": stated.finance.model_copy(update=finance),
        "team": _team(followed),
        "workloads": tuple(workloads),
        "quotes": tuple(_without_terms_taken(quote, approved) for quote in stated.quotes),
        "owned": (*_still_owned(followed, approved, start), *approved.bought),
        "commitments": tuple(lot for lot in (*stated.commitments, *approved.signed) if lot.ends >= start),
        "pilots": tuple(pilot for pilot in stated.pilots if pilot.workload in names),
        "claims": tuple(claim for claim in stated.claims if claim.workload in names),
    }
    return Remainder(stated.model_copy(update=update), approved)


def _budget_left(approved: Approved) -> float | None:
    """None where it is all spent, since a limit that no plan can meet would only hide which of them is best."""
    if (budget := approved.stated.finance.budget) is None:
        return None
    left = budget - sum(amount for day, amount in approved.paid + approved.unpaid if day >= approved.stated_start)
    return left if left > 0 else None


def _work_left(
    workload: Workload, followed: FollowedPlan, approved: Approved, start: date, end: date
) -> Workload | None:
    placement = next((p for p in followed.plan.placements if p.workload == workload.name), None)
    late = placement.late_months if placement else 0
    began = months_after(max(workload.starts or approved.stated_start, approved.stated_start), late)
    ends = workload.ends and months_after(workload.ends, late)
    update: dict[str, Any] = {"starts": began if began > start else None, "ends": ends}
    last = min(ends or end, end)
    if isinstance(workload, RunWorkload):
        # A run that has begun, or whose block is booked, is settled.
        is_booked = placement is not None and followed.is_booked(placement)
        opens = max(start, placement.starts_on + timedelta(days=1)) if placement and is_booked else start
        if workload.run_dates:
            days = (months_after(day, late) for day in workload.run_dates)
            update["run_dates"] = tuple(day for day in days if day >= opens)
            return workload.model_copy(update=update) if update["run_dates"] else None
        if began < opens:
            if (left := _runs_left(workload.runs_per_year, began, opens, last)) is None:
                return None
            following, update["runs_per_year"] = left
            update["starts"] = following if following > start else None
    elif isinstance(workload, ServingWorkload | BatchWorkload):
        key = "average_requests_per_second" if isinstance(workload, ServingWorkload) else "requests_per_month"
        grown = (1 + workload.growth_per_year.median) ** (max(months_between(began, start), 0) / MONTHS_PER_YEAR)
        update[key] = getattr(workload, key).scaled(grown * approved.load_ratios.get(workload.name, 1.0))
    return workload.model_copy(update=update) if (update["starts"] or start) < last else None


def _runs_left(runs_per_year: Range, began: date, opens: date, last: date) -> tuple[date, Range] | None:
    """The month of the first evenly spaced run from `opens`, and the rate from then. None if there is no such run."""
    spacing, months = MONTHS_PER_YEAR / runs_per_year.median, round(months_between(began, last))
    begun = whole_months(months_between(began, opens) / spacing)
    if (left := whole_months(months / spacing) - begun) < 1:
        return None
    # Work starts in a whole month. Where that would leave room for one run more, the runs are spaced a little wider.
    first = math.floor(round(begun * spacing, 6))
    room = (months - first) / spacing
    return months_after(began, first), runs_per_year.scaled(left / room) if whole_months(room) > left else runs_per_year


def _team(followed: FollowedPlan) -> Team:
    """What has been spent on a port is sunk, so only the rest of it counts. Its upkeep goes on."""
    team, porting_months = followed.stated.team, dict(followed.stated.team.porting_months)
    hardware = {placement.platform for placement in followed.plan.placements if not placement.is_service}
    for port in (port for port in followed.plan.ports if port.platform in hardware):
        whole, done = followed.report.result.variable(port.key), max(followed.months - port.first_month, 0)
        left = 1 - done / port.months if done < port.months else 0.0
        porting_months[port.platform] = Range(low=whole.low, high=whole.high, minimum=0).scaled(left)
    hiring = max(followed.report.profile.team.hiring_months - followed.months, 0.0)
    update = {"porting_months": porting_months, "hiring_months": hiring}
    return team.model_copy(update=update) if followed.plan.ports else team


def _without_terms_taken(quote: Quote | TokenQuote, approved: Approved) -> Quote | TokenQuote:
    """A ramp and credits are given once. The price stays on offer, for a renewal or for more chips."""
    if not isinstance(quote, Quote):
        return quote
    same = [one for one in approved.taken if (one.accelerator, one.provider) == (quote.accelerator, quote.provider)]
    used = {"ramp": (), "credits": None}
    return quote.model_copy(
        update={
            key: none for key, none in used.items() if any(getattr(one, key) == getattr(quote, key) for one in same)
        }
    )


def _still_owned(followed: FollowedPlan, approved: Approved, start: date) -> Iterator[Owned]:
    years = months_between(approved.stated_start, start) / MONTHS_PER_YEAR
    worth = float(formulas.value_left(followed.report.scenario.assumption_median("value_lost_per_year"), years))
    sold = Counter(approved.sold)
    for lot in followed.stated.owned:
        if lot.resale_value is None:
            yield lot
            continue
        gone = min(sold[lot.accelerator], lot.chips)
        sold[lot.accelerator] -= gone
        if gone < lot.chips:
            yield lot.model_copy(update={"chips": lot.chips - gone, "resale_value": lot.resale_value.scaled(worth)})


@dataclass(frozen=True)
class SinceApproval:
    approval: Approval
    day: date
    inputs: Inputs | None
    """From here. None where nothing is left to decide."""
    is_fresh: bool
    """Whether the approved version is still the latest, advised the signed plan, and is in its first month."""

    def watched(self, as_stated: Callable[[], Inputs]) -> Inputs:
        """The inputs whose change calls for a new version. To sign a plan is itself no reason for one."""
        assert self.inputs is not None
        with suppress(InputError):  # Where the profile gives no start, a newer price may have passed its dates.
            return as_stated() if self.is_fresh else self.inputs
        return self.inputs

    def is_news_to(self, latest: Record) -> bool:
        """Whether that version knows of no approval, or of another."""
        known, signature = latest.inputs().approved, self.approval.signature
        signed = (signature.version, signature.on, signature.by, signature.plan_label)
        return known is None or (known.version, known.on, known.by, known.plan_label) != signed

    def with_advice(self, outcome: BuildOutcome, latest: Record) -> BuildOutcome:
        """The outcome, with the advice from here, the signed quotes that have expired and the dates ahead."""
        if self.inputs is None:
            return replace(outcome, approved_holds=True, advice=words.NOTHING_LEFT)
        ahead, expired = dates_ahead(self.inputs, self.day), words.expired_quotes(self.inputs)
        outcome = replace(outcome, ahead=tuple(ahead), expired_quotes=tuple(expired))
        if latest == self.approval.record:
            return replace(outcome, approved_holds=True, advice=words.NOTHING_MOVED)
        standing, judged = outcome.standing, latest.result().from_here
        return replace(outcome, approved_holds=standing.approved_holds, from_here=judged, advice=standing.from_here)


def since_approval(
    approval: Approval,
    records: list[Record],
    stated: Profile,
    day: date,
    resolved: Callable[[Profile, Approved], Inputs],
) -> SinceApproval:
    """Where the proposal stands on that day, or on that of its approval or its last actuals if later."""
    tracked, result = tracked_so_far(records), approval.result
    day = max(day, approval.signature.on, tracked.until if tracked else day)
    left = remainder(
        approval, stated, day, tracked.overspend if tracked else 0.0, tracked.load_ratios if tracked else None
    )
    is_latest = approval.record == records[-1] and result.from_here is None and approval.plan is result.advised
    is_fresh = is_latest and not tracked and not months_passed(approval, day)
    return SinceApproval(approval, day, left and resolved(*left), is_fresh)
