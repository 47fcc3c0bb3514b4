"""What the figures leave open, so that the estimate can be worked out on the other reading too."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

Otherwise: TypeAlias = Literal[
    "other basis",
    "credits used up",
    "credits left",
    "no early payment",
    "no early run",
    "steady is early",
    "all sets a trend",
]
"""A reading to take in place of the usual one."""


def is_repeated(excesses: Sequence[float], at: int, *steps: int) -> bool:
    """Whether a month so many `steps` from this one has half to twice its excess, as an overrun would."""
    others = (excesses[at + step] for step in steps if 0 <= at + step < len(excesses))
    return any(0 < excesses[at] / 2 <= other <= 2 * excesses[at] for other in others)
