"""Cost: the whole bill, when it is paid, and whether to own, reserve or rent."""

from silicon_playbook.present.chapters.cost.bill import answer, arithmetic, bill, bridge, cash, measures
from silicon_playbook.present.chapters.cost.ownership import (
    break_even,
    capacity,
    outside_estimates,
    own_or_rent,
    unit_costs,
)

__all__ = [
    "answer",
    "arithmetic",
    "bill",
    "break_even",
    "bridge",
    "capacity",
    "cash",
    "measures",
    "outside_estimates",
    "own_or_rent",
    "unit_costs",
]
