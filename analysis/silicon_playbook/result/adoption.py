"""What to do about the recommendation: dated, with owners and pass marks."""

from datetime import date
from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen

Route: TypeAlias = Literal["unblock", "start", "commit", "migrate", "pilot"]
"""No plan passes; just begin; try before signing; port to a piloted platform; prove a new platform first."""
Figure: TypeAlias = Literal["tokens_per_second", "tpot_ms", "ttft_ms"]
"""The keys under which a pilot gives a speed."""
CheckOutcome: TypeAlias = Literal["pass", "fail", "unknown"]
PilotOutcome: TypeAlias = Literal["passed", "measured", "not measured", "missed a mark", "set aside", "failed"]


class SuccessMeasure(Frozen):
    workload: str | None
    measure: str
    today: str | None
    """The status quo's predicted value. None where there is no status quo."""
    target: str


class Phase(Frozen):
    id: str
    name: str
    starts_on: date
    ends_on: date
    owner: str
    steps: tuple[str, ...]


class Milestone(Frozen):
    name: str
    on: date


class PassMark(Frozen):
    """A figure that the trial or pilot must reach."""

    subject: str
    """As in "chat on 4 AMD MI300X"."""
    measure: str
    unit: str
    bound: Literal["at least", "at most"]
    predicted: float | None
    mark: float
    flip: float | None
    """Where the recommendation changes, in the same unit. None if no such point was found."""
    why: str
    figure: Figure | None = None
    """The key of a pilot that measures it. None where a pilot has no key for it."""
    result: float | None = None
    """What the latest pilot measured."""
    outcome: Literal["pass", "miss", "not measured"] | None = None
    """None until it has been piloted."""


class PilotResult(Frozen):
    """What the pilots of one workload, on one accelerator or service, come to."""

    subject: str
    """As in "chat on AMD MI300X"."""
    outcome: PilotOutcome
    """Only `passed` has all six checks passed and every mark met. `measured` has a speed, and checks still to run."""
    checks: dict[str, CheckOutcome]
    """The latest outcome of each porting check."""
    notices: tuple[str, ...]
    """What a signer must know: a failure, a missed mark, a speed that is set aside or was never measured."""
    superseded: tuple[str, ...]
    notes: tuple[str, ...]
    """How each speed that counts compares with the model's."""


class Duty(Frozen):
    """A porting check, a runbook, an owner's charge or a term to ask of the vendor."""

    name: str
    text: str


class Adoption(Frozen):
    route: Route
    next_step: str
    """One or two sentences: what to do first."""
    targets: tuple[SuccessMeasure, ...] = ()
    phases: tuple[Phase, ...] = ()
    milestones: tuple[Milestone, ...] = ()
    caveat: str | None = None
    """Only in records whose costs and phases had different dates."""
    pass_marks: tuple[PassMark, ...] = ()
    porting_checks: tuple[Duty, ...] = ()
    runbooks: tuple[Duty, ...] = ()
    owners: tuple[Duty, ...] = ()
    way_back: str | None = None
    vendor_terms: tuple[Duty, ...] = ()
    pilots_yaml: str | None = None
    """A block for the profile's `pilots`, with nothing measured yet."""
    pilots: tuple[PilotResult, ...] = ()

    @property
    def pilot_notices(self) -> list[str]:
        return list(dict.fromkeys(notice for pilot in self.pilots for notice in pilot.notices))
