"""Why an option cannot do the work, and the limits that a plan breaks."""

from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from silicon_playbook.inputs.terms import Precision
from silicon_playbook.result.plans import Gate

Setting: TypeAlias = float | bool | tuple[Precision, ...] | None


Ground: TypeAlias = Literal[
    # The profile's scope
    "not_considered", "not_quoted", "procurement_not_considered", "provider_not_considered", "region_not_considered",
    "data_leaves_premises",
    # What the hardware and its software are for
    "not_sold", "edge_device", "not_an_edge_device", "consumer_card", "discontinued", "does_not_train",
    "no_language_models", "no_arithmetic", "no_arithmetic_or_kernels", "no_framework", "no_operators", "failed_pilot",
    "device_not_rented",
    # Memory and speed
    "model_does_not_fit", "model_exceeds_instance", "run_does_not_fit", "run_exceeds_instance", "too_slow",
    "limits_conflict", "no_shared_replica", "run_too_slow", "runs_too_large",
    # Dates
    "ready_too_late", "ready_after_horizon", "ready_after_work", "wait_not_covered",
    # The site
    "power_unknown", "liquid_cooling", "rack_power", "device_power", "fleet_power", "plan_power",
    # Supply
    "spot_not_interruptible", "spot_beyond_a_node", "spot_cannot_serve", "queue_not_interruptible",
    "booking_cannot_serve", "booking_too_short", "marketplace_cannot_serve", "seller_short", "fleet_short",
    "short_in_a_month", "plan_short", "no_whole_plan",
    # A size or an entry that the proposal gives
    "size_too_small", "below_minimum_order", "size_fixed_by_ramp", "above_supply", "not_whole_units", "entry_unused",
    # Per-token services
    "service_too_slow", "service_unmeasured", "model_retired", "model_retires", "prompt_too_long", "public_weights",
    "service_cannot_train", "model_not_accepted", "model_not_served",
    # Prices and the budget
    "no_price", "no_price_on_terms", "no_token_price", "survey_price", "price_without_host", "quote_expired",
    "quote_superseded", "no_offer_to_buy", "no_offer_to_rent", "over_budget", "over_budget_in_colocation",
    "plan_over_budget",
]  # fmt: skip
Unit: TypeAlias = Literal["chips", "tokens", "ms", "days", "months", "kW", "money"]
Way: TypeAlias = Literal["bought", "rented", "per token"]


class Rejection(NamedTuple):
    """Why an option is ruled out, as figures. `narrative/reasons.py` has the words for each ground."""

    gate: Gate
    ground: Ground
    needed: float = 0.0
    allowed: float = 0.0
    unit: Unit = "chips"
    """Of `needed`, `allowed` and `expected`. Money is in the profile's currency."""
    lifted_by: tuple[str, Setting] | None = None
    """A profile key, and the nearest value at which this gate would let the option through."""
    expected: float | None = None
    """The central figure, where `needed` is the one that is met with the profile's confidence."""
    chips: int | None = None
    """The size of the fleet that the figures are for."""
    instance_chips: int | None = None
    """The size of an instance that cannot be joined to others, where that held the figures back."""
    assumed: bool = False
    """Whether no document confirms `needed`."""
    subject: str = ""
    """The name of the seller, platform or model that is concerned."""
    details: tuple[str, ...] = ()
    """The precisions, frameworks, operators, checks or latency limit that are concerned."""
    day: date | None = None
    workload: str | None = None
    """Set where the reader must be told which of several workloads is meant."""


class Obstacle(NamedTuple):
    """One of the reasons that rule an accelerator out, with the way of getting it that it bars."""

    rejection: Rejection
    way: Way | None = None
    """None where it holds on any terms."""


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
