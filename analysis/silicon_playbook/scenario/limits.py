"""Why an option cannot do the work, and the limits that a plan breaks."""

from typing import NamedTuple, TypeAlias

from silicon_playbook.inputs.terms import Precision
from silicon_playbook.result.plans import Gate

Setting: TypeAlias = float | bool | tuple[Precision, ...] | None


class Rejection(NamedTuple):
    gate: Gate
    reason: str
    lifted_by: tuple[str, Setting] | None = None
    """A profile key, and the nearest value at which this gate would let the option through."""


class Violation(NamedTuple):
    gate: Gate
    limit: str
    """The profile's key, a seller's supply, or `HELD_CHIPS` for work that the plan's chips cannot take."""
    needed: float
    allowed: float
    unit: str


BUDGET = "finance.budget"
SITE_POWER = "facility.power_limit_kw"
HELD_CHIPS = "holdings"
