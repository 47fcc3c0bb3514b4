"""The chips that a plan holds, month by month, and the work that they do."""

from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.result.costs import PriceUsed

HoldingKind: TypeAlias = Literal[
    "owned", "commitment", "bought", "contract", "block", "on-demand", "spot", "flex-start"
]
"""`owned` and `commitment` are in hand at the start. The last three are paid for only around the work."""
Site: TypeAlias = Literal["own", "colocation", "cloud", "edge"]


class HoldingByMonth(Frozen):
    kind: HoldingKind
    accelerator: str
    accelerator_name: str
    provider: str
    site: Site
    chips_by_month: tuple[int, ...]
    """One for each month of the horizon. Of chips rented by the hour, the most at once in the central case."""
    workloads: tuple[str, ...]
    """Those that may run on it. Empty for what is in hand and left idle."""
    price: PriceUsed | None
    """After any discount. None for owned chips."""
    term_months: int | None = None
    booking: str | None = None
    """The seller's terms for its blocks, as a clause. None where they are booked at a premium on an hourly price."""
    block_weeks: int | None = None
    prepaid: float = 0.0
    """What a contract's first term takes in advance."""
    credits: float = 0.0
    """The credits that the plan uses up."""
    sold_by_month: dict[int, int] = {}
    """Owned chips sold before the end of the horizon."""
    sold_for: float = 0.0
    """What those sales bring in."""
    committed: float = 0.0
    """What its first order, term or block binds you to pay. Nothing, for what is in hand or is rented by the hour."""
    up_front: float = 0.0
    """The part of that which is paid on signing or on delivery."""


class Surplus(Frozen):
    """Chips in hand that the plan never uses."""

    accelerator: str
    accelerator_name: str
    chips: int
    sold: bool
    """Whether it sells them at the start, but for any that share a server with chips in use."""


class Capacity(Frozen):
    """One accelerator's chips in each month of the horizon, averaged over its hours, in the central case."""

    accelerator: str
    accelerator_name: str
    platform: str
    held: tuple[float, ...]
    """Owned, bought or under contract."""
    needed: dict[str, tuple[float, ...]]
    """By workload, with spares and headroom. Together they are `held` - `idle` + `overflow`."""
    idle: tuple[float, ...]
    overflow: tuple[float, ...]
    """The work that runs on chips rented by the hour."""
    peak: tuple[float, ...]
    """The most chips at work at once."""
