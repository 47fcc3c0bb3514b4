"""Facts about how a plan's work runs: its speed, its supply and its site."""

from silicon_playbook import formats
from silicon_playbook.guidance.facts.reading import FactTable, FactValue, PlanFact, Readings
from silicon_playbook.guidance.orders import holdings_under, orders_of, runs_on
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Placement, Plan

facts: FactTable[PlanFact] = FactTable()

_EVIDENCE = {
    "measured": "was measured by you",
    "calibrated": "is calibrated on published runs like it",
    "extrapolated": "is extrapolated, since no run like it is published",
}


def _work(placement: Placement) -> str:
    where = placement.label if placement.is_service else placement.accelerator_name
    return f"{formats.quoted(placement.workload)} on {where}"


@facts.add
def committed_utilization(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        if placement.committed_chips_by_year and placement.utilization is not None and placement.kind != "edge":
            others = formats.count(len(placement.shared_with), "other workload")
            fleet = f"The fleet for {_work(placement)}" + (f", shared with {others}," if placement.shared_with else "")
            words = f"{fleet} is busy for {formats.percent(placement.utilization)} of its hours."
            yield FactValue(placement.utilization, words, formats.percent)


@facts.add
def chance_of_missing_limit(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        chance = placement.probability_missing_limit
        yield FactValue(
            chance,
            f"The chance that {_work(placement)} misses a limit is {formats.chance(chance)}.",
            formats.percent,
        )


@facts.add
def mfu(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        if placement.mfu is not None:
            # The real-run gap is the same on every chip, so says nothing of this one.
            steady = placement.mfu * (placement.training.real_run_slowdown if placement.training else 1)
            where = " in a tuned benchmark" if steady > placement.mfu else ""
            yield FactValue(steady, f"MFU is {formats.percent(steady)}{where} for {_work(placement)}.", formats.percent)


@facts.add
def evidence(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        known = _EVIDENCE[placement.grade] if placement.has_speed else "has not been measured"
        yield FactValue(placement.grade, f"The speed of {_work(placement)} {known}.")


@facts.add
def speed_shortfall(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        if (speed := report.speed(placement)) and speed.low < speed.value:
            short = 1 - speed.low / speed.value
            words = (
                f"One time in ten, {_work(placement)} runs {formats.percent(short)} or more below its predicted speed."
            )
            yield FactValue(short, words, formats.percent)


@facts.add
def start_slip(report: Report, plan: Plan) -> Readings:
    latest = max(plan.placements, key=lambda placement: placement.late_months)
    if slip := latest.late_months:
        work = formats.quoted(latest.workload)
        words = f"The start of {work} slips by {formats.months(slip)}, to {formats.day(latest.starts_on)}."
    else:
        words = f"The work starts on time, from {formats.day(min(p.starts_on for p in plan.placements))}."
    yield FactValue(slip, words, formats.months)


@facts.add
def supply(report: Report, plan: Plan) -> Readings:
    return (FactValue(*_supply(report, plan, placement)) for placement in plan.placements)


def _supply(report: Report, plan: Plan, placement: Placement) -> tuple[str, str]:
    """Of what its pool needs beyond the chips in hand."""
    if placement.is_service:
        return "per token", "The provider holds the capacity, within its rate limits."
    name = placement.accelerator_name
    order = next((order for order in orders_of(report, plan) if runs_on(placement, order.holding)), None)
    chips = order.chips if order else placement.chips or 0
    if placement.chips_in_hand and not order:
        rented = holdings_under(plan, placement, "on-demand", "spot", "block", "flex-start")
        if not (chips := max((max(holding.chips_by_month) for holding in rented), default=0)):
            return "in hand", f"The {formats.whole(placement.chips_in_hand)} {name} that it runs on are in hand."
    fleet = f"{formats.whole(chips)} {'more ' if placement.chips_in_hand else ''}{name}"
    price = placement.price
    is_unlisted = (
        price.offer_class == "estimate" and "unlisted-term" not in price.doubts and price.provider != "reseller"
    )
    if is_unlisted and (order or not placement.chips_in_hand):
        return "no listed seller", f"No seller's own offer backs the {fleet}."
    if order and order.holding.kind == "bought":
        return "on order", f"The first order, of {fleet}, arrives on {formats.day(report.day(order.first_month))}."
    if placement.procurement == "spot":
        return "spot", f"Spot capacity for {fleet} can be taken back at any time."
    if placement.procurement == "flex-start":
        return "queued", f"Each run waits in a queue for {fleet}, with no promised start."
    if placement.block_weeks:
        return (
            "booked blocks",
            (f"Each run needs a block of {fleet} booked ahead for {formats.count(placement.block_weeks, 'week')}."),
        )
    if order:
        return "reserved", f"A contract holds the capacity for {_work(placement)}."
    if chips <= report.inputs.catalogue.accelerators[placement.accelerator].chips_per_node:
        return "small on demand", f"It takes only {fleet}, rented on demand."
    return "large on demand", f"Nothing guarantees that {fleet} can be had on demand when needed."


@facts.add
def site(report: Report, plan: Plan) -> Readings:
    if not plan.housed:
        yield FactValue("none needed", "No machine room is needed.")
    for placement, footprint in plan.housed:
        load = f"{formats.kilowatts(footprint.it_load_kw)} of {placement.accelerator_name}"
        if footprint.retrofit:
            yield FactValue("retrofit", f"Liquid cooling must first be fitted for {load}.")
        elif footprint.site == "own":
            yield FactValue("own room", f"Your own room houses {load}.")
        elif holdings_under(plan, placement, "bought"):
            yield FactValue("colocation", f"Colocation space must be found for {load}.")
        else:
            yield FactValue("none needed", f"Colocation already houses {load}.")


@facts.add
def site_power_share(report: Report, plan: Plan) -> Readings:
    load_kw = sum(footprint.it_load_kw for _, footprint in plan.housed if footprint.site == "own")
    limit_kw = report.profile.facility.power_limit_kw
    if load_kw and limit_kw:
        words = f"The fleet draws up to {formats.kilowatts(load_kw)} of the room's {formats.kilowatts(limit_kw)}."
        yield FactValue(load_kw / limit_kw, words, formats.percent)
    elif load_kw:
        words = f"The fleet draws up to {formats.kilowatts(load_kw)}, and the profile gives no limit for the room."
        yield FactValue(None, words, formats.percent)
