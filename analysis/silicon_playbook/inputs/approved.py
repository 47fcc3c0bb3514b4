"""What an approval adds to the inputs of a later version, which asks what to do from here."""

from datetime import date
from typing import Literal, NamedTuple

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.profile import Commitment, Owned, Profile, Quote
from silicon_playbook.inputs.terms import Procurement


class Payment(NamedTuple):
    day: date
    amount: float
    """In the profile's currency."""


class LapsedQuote(NamedTuple):
    accelerator: str
    provider: str
    on: date


class ApprovedPlacement(Frozen):
    """Where the approved plan leaves one workload."""

    workload: str
    accelerator: str
    provider: str
    procurement: Procurement | None
    """None where all that the plan buys or signs for this work is already in hand."""
    term_months: int | None = None
    stand_in: str | None = None
    chips: int | None = None
    """Of its next order or renewal."""
    peak_provider: str | None = None
    """Who tops it up by the hour."""


class PlannedOrder(Frozen):
    """One that the approved plan has yet to place."""

    on: date
    starts: date
    """When its chips arrive, or its term begins."""
    kind: Literal["purchase", "contract", "renewal"]
    accelerator: str
    provider: str
    chips: int
    term_months: int | None
    follows_another: bool
    """Whether an order with that seller has been placed before it."""


class Approved(Frozen):
    """The approved plan, taken to have been followed until the start of `Inputs.profile`."""

    version: int
    on: date
    by: str | None
    plan_label: str
    tco: float
    """As it was approved, over `horizon_months`."""
    spend: float
    """The same in cash paid out, before resale and tax relief."""
    horizon_months: int
    stated: Profile
    """As it was written. `Inputs.profile` is what is left of it, with what has been signed in hand."""
    stated_start: date
    placements: tuple[ApprovedPlacement, ...]
    bought: tuple[Owned, ...]
    """By this plan and by those approved before it, but for any that the stated profile now lists itself."""
    signed: tuple[Commitment, ...]
    taken: tuple[Quote, ...]
    """The quotes that those orders took up. Their ramps and credits cannot be had again."""
    sold: dict[str, int]
    """Of the stated profile's owned chips, by accelerator."""
    piloted: dict[str, str]
    """The names of the platforms and services whose pilots' time is over, by `platform` or `platform:provider`."""
    pilot_months_left: dict[str, int]
    """Of those that are under way, by the same keys."""
    planned: tuple[PlannedOrder, ...]
    paid: tuple[Payment, ...]
    """Cash paid out before the start, by month."""
    unpaid: tuple[Payment, ...]
    """For purchases and blocks that are ordered and not yet paid for. No plan's cost holds them."""
    load_ratios: dict[str, float]
    """By workload: the load that has been tracked, over the stated one."""
    confidential: bool
    lapsed: tuple[LapsedQuote, ...] = ()
    """Signed quotes that have expired, and on which the planned orders are still costed."""
