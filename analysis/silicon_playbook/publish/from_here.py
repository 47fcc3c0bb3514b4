"""What `build` and `reprice` make of an approval: which inputs they analyse, and what they then say."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.approved import Approved
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.narrative.summary import dates_ahead
from silicon_playbook.publish.actuals import seen_so_far
from silicon_playbook.publish.approvals import Approval
from silicon_playbook.publish.listener import Outcome
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.remainder import months_passed, remainder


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

    def told(self, outcome: Outcome, latest: Record) -> Outcome:
        """The outcome, with the advice from here and the dates ahead."""
        if self.inputs is None:
            advice = "Nothing is left to decide: the approved work is over, under way or booked"
            return replace(outcome, approved_holds=True, advice=advice)
        ahead = tuple(dates_ahead(self.inputs, self.day))
        if latest == self.approval.record:
            advice = "Keep the approved plan: nothing has moved since it was approved"
            return replace(outcome, approved_holds=True, advice=advice, ahead=ahead)
        standing, judged = outcome.standing, latest.result().from_here
        return replace(
            outcome, approved_holds=standing.approved_holds, from_here=judged, advice=standing.from_here, ahead=ahead
        )


def since_approval(
    approval: Approval,
    records: list[Record],
    stated: Profile,
    day: date,
    resolved: Callable[[Profile, Approved], Inputs],
) -> SinceApproval:
    """Where the proposal stands on that day, or on that of its approval or its last actuals if later."""
    seen, result = seen_so_far(records), approval.result
    day = max(day, approval.signature.on, seen.until if seen else day)
    left = remainder(approval, stated, day, seen.overspend if seen else 0.0, seen.load_ratios if seen else None)
    is_latest = approval.record == records[-1] and result.from_here is None and approval.plan is result.advised
    is_fresh = is_latest and not seen and not months_passed(approval, day)
    return SinceApproval(approval, day, left and resolved(*left), is_fresh)
