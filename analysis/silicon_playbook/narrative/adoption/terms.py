"""What to ask of the vendor, with this proposal's figures, and the way back if the plan goes wrong."""

from collections.abc import Iterable, Iterator, Sequence

from silicon_playbook import formats
from silicon_playbook.narrative.adoption.marks import beyond, trial_subject
from silicon_playbook.narrative.adoption.steps import chips_of, hardware_of
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Duty
from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.confidence import TargetPrice
from silicon_playbook.result.costs import PriceUsed
from silicon_playbook.result.orders import ORDERED, holdings_under
from silicon_playbook.result.performance import Generating, ServingDetail, TrainingDetail
from silicon_playbook.result.plans import Placement, Plan
from silicon_playbook.result.schedule import Schedule


def vendor_terms(
    report: Report,
    schedule: Schedule,
    negotiated: Sequence[Placement],
    bids: Sequence[TargetPrice],
    guarantees: Sequence[str],
) -> tuple[Duty, ...]:
    """Returns the terms by heading. `negotiated` are the placements for which something new is paid."""
    plan = schedule.plan
    trials = formats.listing(trial_subject(trial) for trial in schedule.trials if not trial.on_own_chips)
    prices = [order.holding.price for order in schedule.orders if order.is_first]
    prices += [price for placement in negotiated for price in (placement.price, placement.output_price)]
    terms = {
        "Target price": list(_prices(report, filter(None, prices))),
        "Rival bids": [_bid(report, bid) for bid in bids],
        "Trial on real data": [f"Access to run {trials}, before you commit."] if trials else [],
        "Porting help": [
            f"Named engineers for the move to {port.name}, or credit towards its cost of {report.money(port.cost)}."
            for port in plan.ports
        ],
        "Sustained performance": [*guarantees, "Ask for credit for any shortfall."] if guarantees else [],
        "Exit": [
            *(_exit(report, order.holding) for order in schedule.orders),
            *(_exit_without_a_term(p) for p in negotiated if not holdings_under(plan, p, *ORDERED)),
        ],
    }
    return tuple(Duty(name=name, text=" ".join(dict.fromkeys(texts))) for name, texts in terms.items() if texts)


def target_prices(report: Report, bids: Sequence[TargetPrice]) -> tuple[Duty, ...]:
    """Returns the one term to ask for where no plan fits the budget, if any discount is within reach."""
    return (Duty(name="Target price", text=" ".join(_bid(report, bid) for bid in bids)),) if bids else ()


def _prices(report: Report, prices: Iterable[PriceUsed]) -> Iterator[str]:
    for price in prices:
        if variable := report.variables.get(price.key):
            flip = report.flip(price.key, "above")
            above = f" Above {formats.variable_figure(variable, flip.value)}, {beyond(flip)}." if flip else ""
            yield f"{formats.capitalised(variable.label)}: {formats.variable_value(variable)} or less.{above}"


def _bid(report: Report, target: TargetPrice) -> str:
    prices = "; ".join(
        f"{price.label}, {formats.variable_value(report.variables[price.key], price.target)}" for price in target.prices
    )
    outcome = "another plan wins" if report.result.best else "this plan fits the budget"
    label = target.wins_as or report.result.plan(target.plan).label
    return f"With {formats.percent(target.cut or 0)} off ({prices}), {outcome}: {label}."


def training_guarantee(report: Report, placement: Placement, training: TrainingDetail, rate: float) -> str:
    unit, chips = report.unit_of_work(placement.workload), formats.count(training.chips_per_trial, "chip")
    stage = " while updating" if training.generating else ""
    return f"For {formats.quoted(placement.workload)}, {formats.number(rate)} {unit}s a second on {chips}{stage}."


def generating_guarantee(placement: Placement, generating: Generating, rate: float) -> str:
    return (
        f"For {formats.quoted(placement.workload)}, {formats.number(rate)} tokens a second from each replica of"
        f" {formats.count(generating.chips_per_replica, 'chip')} while generating."
    )


def serving_guarantee(report: Report, placement: Placement, serving: ServingDetail, rate: float) -> str:
    shared = " on its shared chip" if serving.share_of_chip < 1 else ""
    limits = ", within the latency limits" if placement.kind == "serving" else ""
    return (
        f"For {formats.quoted(placement.workload)}, {formats.number(rate)} {report.unit_of_work(placement.workload)}s a"
        f" second from each replica{shared}{limits}."
    )


def guarantee_without_a_rate(placement: Placement) -> str:
    work = formats.quoted(placement.workload)
    if placement.kind == "batch":
        return f"For {work}, rate limits that let every request end within its deadline."
    return f"For {work}, the speed of the pass marks under sustained load."


def _exit(report: Report, holding: HoldingByMonth) -> str:
    chips = chips_of(holding, None)
    if holding.term_months is None:
        return (
            f"For the {chips} that you buy, a delivery date with penalties, a refund if they fail acceptance, and a"
            " buy-back price."
        )
    refund = f" A refund of the {report.money(holding.prepaid)} prepaid, if the chips are not delivered."
    return (
        f"For the {chips}, the right to sublet, swap or end the contract during its"
        f" {formats.term(holding.term_months)} term, and no fee to take your data out.{refund * bool(holding.prepaid)}"
    )


def _exit_without_a_term(placement: Placement) -> str:
    if placement.is_service:
        return "Notice before the model is retired or repriced, and no minimum spend."
    return (
        f"For the {hardware_of(placement)} that you rent by the hour, capacity confirmed in writing, and no fee to take"
        " your data out."
    )


def way_back(report: Report, plan: Plan, back: Plan | None) -> str:
    if back is None:
        return "No other plan passes every limit, so the way back is to relax one. Agree which, before you sign."
    cost = (
        f"Taken from the start, it would cost {report.money(back.tco)}, against this plan's {report.money(plan.tco)}."
    )
    sunk = " Going back later does not cancel what you have signed." if plan.committed else ""
    if back.ports:
        names = formats.listing(port.name for port in back.ports)
        return f"There is no quick way back, since the nearest plan means taking on {names}: {back.label}. {cost}{sunk}"
    which = "the status quo" if back.status_quo and report.has_incumbent else "another plan"
    return f"Keep the code, the weights and the reference outputs ready for {which}: {back.label}. {cost}{sunk}"
