"""What a plan buys, signs for and already has, read from its holdings."""

from typing import NamedTuple

from silicon_playbook.result.capacity import HoldingByMonth, HoldingKind
from silicon_playbook.result.plans import Footprint, Placement, Plan

IN_HAND: tuple[HoldingKind, ...] = ("owned", "commitment")
ORDERED: tuple[HoldingKind, ...] = ("bought", "contract")


class Order(NamedTuple):
    """One purchase, or one contract with all the steps of its ramp. Months count from the proposal's start."""

    holding: HoldingByMonth
    chips: int
    """The most that it comes to."""
    order_month: int
    first_month: int
    """When the chips arrive or the contract begins."""
    chip_months: int
    """What a contract binds you to, within the horizon or beyond it."""
    is_first: bool
    """Of its holding."""
    renews: bool
    """Whether it begins as an earlier contract for the same offer ends."""


def first_month(holding: HoldingByMonth) -> int | None:
    """Returns the first month in which it has any chips."""
    return next((month for month, chips in enumerate(holding.chips_by_month) if chips), None)


def runs_on(placement: Placement, holding: HoldingByMonth) -> bool:
    return holding.accelerator == placement.accelerator and placement.workload in holding.workloads


def holdings_under(plan: Plan, placement: Placement, *kinds: HoldingKind) -> list[HoldingByMonth]:
    """Returns the plan's holdings of those kinds that the placement runs on."""
    return [holding for holding in plan.holdings if holding.kind in kinds and runs_on(placement, holding)]


def stays_in_hand(plan: Plan, placement: Placement) -> bool:
    """Returns whether it runs on chips in hand and adds none, beyond those that it rents by the hour."""
    return bool(placement.chips_in_hand) and not holdings_under(plan, placement, *ORDERED)


def is_booked(plan: Plan, placement: Placement) -> bool:
    """Returns whether it signs for something that is not held over a term: a service, or blocks for its runs."""
    return placement.is_service or bool(placement.block_weeks and holdings_under(plan, placement, "block"))


def share_not_in_hand(plan: Plan, placement: Placement) -> float:
    """Returns the share of its pool's chip-months that is yet to be bought or signed for; 1 if it holds none."""
    in_hand, new = (
        sum(sum(holding.chips_by_month) for holding in holdings_under(plan, placement, *kinds))
        for kinds in (IN_HAND, ORDERED)
    )
    return new / (new + in_hand) if placement.chips_in_hand and in_hand else 1.0


def site_loads(plan: Plan) -> list[tuple[Placement, Footprint]]:
    """Returns each accelerator in each machine room once: a placement on it, and its fleets' power and racks in all."""
    found: dict[tuple[str, str | None], tuple[Placement, Footprint]] = {}
    for placement, footprint in plan.housed:
        key = placement.accelerator, footprint.site
        if key in found:
            placement, earlier = found[key]
            total = {
                "it_load_kw": earlier.it_load_kw + footprint.it_load_kw,
                "racks": earlier.racks and footprint.racks and earlier.racks + footprint.racks,
                "retrofit": earlier.retrofit or footprint.retrofit,
            }
            footprint = earlier.model_copy(update=total)
        found[key] = placement, footprint
    return list(found.values())
