"""What the commands say when a plan is approved, and each time that an approved plan is weighed again."""

from collections.abc import Iterator
from datetime import date

from silicon_playbook import formats
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.result import Result
from silicon_playbook.result.plans import Plan

NOTHING_LEFT = "Nothing is left to decide: the approved work is over, under way or booked"
NOTHING_MOVED = "Keep the approved plan: nothing has moved since it was approved"
EDIT_IGNORED = (
    "its approved work is over, under way or booked, so no version is made. "
    "Give new work a proposal.id of its own, or run `playbook approve --withdraw`"
)


def warnings_on_signing(plan: Plan, result: Result, version: int, latest_version: int, on: date) -> Iterator[str]:
    """What someone who approves that plan of that version may not have meant. They have no full stops."""
    if version != latest_version:
        yield f"v{version} is not the latest version, which is v{latest_version}"
    if (proposed := result.proposed) and proposed.outcome in ("amend", "reject") and plan is result.advised:
        other = "; if that was signed all the same, approve it with --plan proposed" if proposed.plan else ""
        yield f"This approves the plan that was advised, and not the proposal to {proposed.request}{other}"
    if not plan.proven:
        yield "The plan needs a pilot first, so its orders count as signed only once the pilot's time is over"
    if on > date.today():
        yield f"{formats.day(on)} is in the future, and `reprice` will answer as of that day"


def expired_quotes(inputs: Inputs) -> list[str]:
    """A warning for each quote that was signed and has expired since, but from which later orders are costed."""
    return [
        f"The {inputs.catalogue.accelerators[accelerator].name} quote from {provider_name(provider)} was "
        f"signed, and expired on {formats.day(day)}. Later orders are still costed from it: get a new quote first."
        for accelerator, provider, day in (inputs.approved.lapsed if inputs.approved else ())
    ]
