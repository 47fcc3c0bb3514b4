"""What moved between two versions of a proposal, and why: a record's `changes.json`."""

from datetime import date
from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.terms import Procurement
from silicon_playbook.result.capacity import HoldingKind
from silicon_playbook.result.proposal import Outcome

CHANGES_FILE = "changes.json"

Cause: TypeAlias = Literal["prices", "profile", "catalogue", "engine", "approval"]
"""`approval` is the months that have passed since one, and what was signed under it."""


class ChosenPlacement(Frozen):
    """Where the recommended plan runs one workload."""

    workload: str
    accelerator: str
    procurement: Procurement
    label: str
    chips: int | None
    """The largest fleet, with what is rented by the hour for peaks. It is not the size of a contract or an order."""
    most_chips: dict[HoldingKind, int] = {}
    """The most chips of each kind that it may run on in any month. Empty for a version that kept no holdings."""
    shared_with: tuple[str, ...] = ()


class VersionDecision(Frozen):
    """One version's decision."""

    version: int
    as_of: date
    currency: str
    verdict: Literal["proceed", "pilot", "none"]
    plan: str | None
    plan_label: str | None
    tco: float | None
    probability_best: float | None
    choices: tuple[ChosenPlacement, ...]
    expected_cost: float | None = None
    outcome: Outcome | None = None
    """Of `proposal.plan`."""
    request: str | None = None
    """What that plan asks."""
    approved_holds: bool | None = None
    """None unless the version was made after an approval. Its costs are then those from its own, later start."""
    from_here: str | None = None
    """What to do about the approved plan, as in "Keep the approved plan"."""


class DecisionChange(Frozen):
    """A change that a reader should know of: more than a swap of tied plans."""

    version: int
    was: str
    became: str


class Move(Frozen):
    """An input that differs. A side is None where that version did not have it."""

    cause: Cause
    key: str
    label: str
    old: str | None
    new: str | None
    relevant: bool
    """False for a price or a catalogue figure that neither version's shortlist uses."""


class WaterfallStep(Frozen):
    """One bar of the waterfall."""

    cause: Cause
    amount: float


class PlanMove(Frozen):
    """A plan on either shortlist. Ranks count from 1; None is not on that version's shortlist."""

    id: str
    label: str
    old_rank: int | None
    new_rank: int | None
    old_tco: float | None
    new_tco: float | None
    old_expected_cost: float | None = None
    new_expected_cost: float | None = None


class Changes(Frozen):
    proposal: str
    old: VersionDecision
    new: VersionDecision
    decision_changed: bool
    decided_by: tuple[Cause, ...]
    """The steps of the waterfall at which the decision changed."""
    deciding_prices: tuple[Move, ...]
    """The prices that change the decision on their own, or else those that do so together."""
    currency: str
    """The new version's. The old version's costs below are converted at the two profiles' rates."""
    old_tco: float | None
    new_tco: float | None
    change: float | None
    """In the recommended plan's TCO. None where either version has no plan."""
    waterfall: tuple[WaterfallStep, ...]
    """Adds up to `change`. Empty where that is None."""
    plans: tuple[PlanMove, ...]
    moves: tuple[Move, ...]
    """The relevant ones first."""
    notes: tuple[str, ...]
    history: tuple[VersionDecision, ...]
    """Every version up to the new one."""
    edge: str | None = None
    """Where the total cost rose and the expected cost fell: why, as a clause that can follow "because"."""
    swaps_a_tie: bool = False
    """Whether the best plan changed only for one that is tied with it."""
    latest_change: DecisionChange | None = None
    """In this version or an earlier one."""
    engine_changed: bool = False
    """Whether the two versions were analysed by different releases of the code or its rules."""
