"""The vocabulary that profiles, prices and results share."""

from typing import Literal, TypeAlias

Procurement: TypeAlias = Literal[
    "purchase",
    "on-demand",
    "spot",
    "reserved-1y",
    "reserved-3y",
    "reserved",
    "hosted",
    "per-token",
    "block",
    "flex-start",
]
OfferClass: TypeAlias = Literal["hyperscaler", "gpu-cloud", "marketplace", "list", "quote", "estimate", "cross-check"]
Precision: TypeAlias = Literal["bf16", "fp16", "fp8", "int8", "fp4", "int4"]
TuningMethod: TypeAlias = Literal["full", "lora", "qlora"]
WorkloadKind: TypeAlias = Literal["pretraining", "finetuning", "sweep", "rl", "serving", "batch", "edge"]
Basis: TypeAlias = Literal["profile", "vendor", "third-party", "estimate", "assumption"]
Grade: TypeAlias = Literal["measured", "calibrated", "extrapolated"]
"""How a speed is known: measured by you, like runs are published, or neither."""

RESERVED: tuple[Procurement, ...] = ("reserved-1y", "reserved-3y", "reserved")
CONTRACTS: tuple[Procurement, ...] = (*RESERVED, "hosted")
BOOKED: tuple[Procurement, ...] = ("block", "flex-start")
"""Had for a run at a time: booked for set dates, or queued for."""
MAX_TERM_MONTHS = 360
USUAL_TERM_MONTHS: dict[Procurement, int] = {"reserved-1y": 12, "reserved-3y": 36, "hosted": 12}
"""For a contract that gives no `term_months`."""


def standard_term(procurement: Procurement, term_months: int | None) -> tuple[Procurement, int | None]:
    """The procurement and months in one form, for comparing terms. The months are None where the name gives them."""
    names = RESERVED if procurement in RESERVED else (procurement,)
    usual = next((name for name in names if term_months and USUAL_TERM_MONTHS.get(name) == term_months), None)
    return (usual, None) if usual else (procurement, term_months)
