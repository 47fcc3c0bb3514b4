"""After an approval: whether to keep the approved plan, and what a change would save."""

from datetime import date
from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen

Action: TypeAlias = Literal["keep", "renegotiate", "switch"]
"""To renegotiate leaves every workload on its hardware, on other terms or from another seller."""


class Resized(Frozen):
    """The next orders with one seller, where the kept plan would place them at another size than was approved."""

    accelerator_name: str
    approved_chips: int
    chips: int
    """Zero where it would do without that order."""


class MovedPeaks(Frozen):
    """Where the kept plan would top up by the hour from another seller than was approved. No contract binds that."""

    accelerator_name: str
    approved_provider: str
    provider: str


class FromHere(Frozen):
    approved_version: int
    approved_on: date
    approved_by: str | None
    action: Action
    kept: str | None
    """The id of the approved plan, carried on from here. None if its hardware can no longer do the work."""
    saving: float | None = None
    """The kept plan's expected cost less the best plan's. None without both."""
    changes_on: date | None = None
    """When the best plan first departs from the kept one. None for `keep`."""
    off_the_market: tuple[str, ...] = ()
    """Workloads whose approved terms can no longer be had, so that the kept plan takes the nearest that can."""
    resized: tuple[Resized, ...] = ()
    moved_peaks: tuple[MovedPeaks, ...] = ()

    @property
    def holds(self) -> bool:
        return self.action == "keep"
