"""What to ask of the vendor, with this proposal's figures."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.guidance.adoption.marks import least_speed, rounded
from silicon_playbook.guidance.adoption.route import Journey, pilot_end_month
from silicon_playbook.guidance.orders import holdings_under, stays_in_hand
from silicon_playbook.guidance.wording import beyond
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Duty
from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.confidence import TargetPrice
from silicon_playbook.result.plans import Placement, Plan

_MOST_RIVALS = 2


def vendor_terms(report: Report, journey: Journey) -> tuple[Duty, ...]:
    plan = journey.plan
    signs = journey.sign_month is not None
    if journey.route == "start" or not (signs or plan.ports):
        return ()
    # Taking on a platform by the hour signs nothing, but its seller can still be asked for access and help.
    bought = [placement for placement in plan.placements if signs and not stays_in_hand(plan, placement)]
    hardware = formats.listing(dict.fromkeys(t.hardware for t in journey.trials if not t.placement.chips_in_hand))
    proven_on = report.day(max(map(pilot_end_month, journey.pilots), default=journey.proof_month))
    terms = {
        "Target price": [*(sentence for placement in bought for sentence in _price(report, placement))],
        "Rival bids": rival_bids(report, report.result.ordered_plans[1:]) if signs else [],
        "Trial on real data": (
            [f"Access to {hardware} until {formats.day(proven_on)}, before any commitment."] if hardware else []
        ),
        "Porting help": [
            f"Named engineers for the move to {port.name}, or credit towards its cost of {report.money(port.cost)}."
            for port in plan.ports
        ],
        "Sustained performance": [*(sentence for placement in bought for sentence in _guarantee(report, placement))],
        "Exit": [
            *(_exit(report, order.holding) for order in journey.orders),
            *(_exit_unbound(p) for p in bought if not holdings_under(plan, p, "bought", "contract")),
        ],
    }
    return tuple(Duty(name=name, text=" ".join(dict.fromkeys(texts))) for name, texts in terms.items() if texts)


def _price(report: Report, placement: Placement) -> Iterator[str]:
    for price in filter(None, (placement.price, placement.output_price)):
        if variable := report.variables.get(price.key):
            target = f"{formats.capitalised(variable.label)}: {formats.variable_value(variable)} or less"
            if flip := report.flip(price.key, "above"):
                target += f"; above {formats.variable_figure(variable, flip.value)}, {beyond(flip)}"
            yield f"{target}."


def rival_bids(report: Report, plans: tuple[Plan, ...]) -> list[str]:
    """The prices to ask for, for the plans that the smallest discounts would make the best."""
    ids, largest = {plan.id for plan in plans}, report.rules.adoption.largest_discount
    # Where one cut serves several plans, the last is kept: the one that asks the fewest sellers.
    targets = sorted(report.result.confidence.target_prices, key=lambda t: (-len(t.prices), t.wins_as is None))
    within_reach = {t.cut: t for t in targets if t.plan in ids and t.cut is not None and t.cut <= largest}
    return [_bid(report, within_reach[cut], cut) for cut in sorted(within_reach)[:_MOST_RIVALS]]


def _bid(report: Report, target: TargetPrice, cut: float) -> str:
    prices = "; ".join(
        f"{price.label}, {formats.variable_value(report.variables[price.key], price.target)}" for price in target.prices
    )
    label = target.wins_as or report.result.plan(target.plan).label
    return f"{label} {'wins' if report.result.best else 'fits the budget'} with {formats.percent(cut)} off ({prices})."


def _guarantee(report: Report, placement: Placement) -> Iterator[str]:
    share, _, _ = least_speed(report, placement)
    unit = report.unit_of_work(placement.workload)
    work, remedy = formats.quoted(placement.workload), "with credit for any shortfall"
    if placement.training and placement.days:
        chips = formats.count(placement.training.chips_per_trial, "chip")
        rate = formats.number(rounded(placement.training.tokens_per_second_per_trial * share, up=True))
        stage = "updating" if placement.training.generating else "running"
        yield f"For {work}, {rate} {unit}s a second on {chips} in steady {stage}, {remedy}."
        if generating := placement.training.generating:
            rate = formats.number(rounded(generating.output_tokens_per_second * share, up=True))
            replica = formats.count(generating.chips_per_replica, "chip")
            yield f"For {work}, {rate} tokens a second from each replica of {replica} in generating, {remedy}."
    elif placement.kind != "edge" and placement.serving and not placement.is_service:
        rate = formats.number(rounded(placement.serving.output_tokens_per_second * share, up=True))
        shared = " on its shared chip" if placement.serving.share_of_chip < 1 else ""
        limits = " within the latency limits" if placement.kind == "serving" else ""
        yield f"For {work}, {rate} {unit}s a second from each replica{shared}{limits}, {remedy}."
    elif placement.kind == "batch":
        yield f"For {work}, rate limits that let every request end within its deadline, {remedy}."
    elif placement.tpot_ms is not None:
        yield f"For {work}, the speed of the pass marks, sustained, {remedy}."


def _exit(report: Report, holding: HoldingByMonth) -> str:
    if holding.term_months is None:
        return (
            f"For {holding.accelerator_name}, a delivery date with penalties, a refund if it fails"
            " acceptance, and a buy-back price."
        )
    prepaid = f" A refund of the {report.money(holding.prepaid)} prepaid, if the chips are not delivered."
    return (
        f"For {holding.accelerator_name}, the right to sublet, swap or end the contract within its"
        f" {formats.months(holding.term_months)}, and no fee to take your data out.{prepaid if holding.prepaid else ''}"
    )


def _exit_unbound(placement: Placement) -> str:
    if placement.is_service:
        return "Notice before the model is retired or repriced, and no minimum spend."
    return f"For {placement.accelerator_name}, capacity confirmed in writing, and no fee to take your data out."
