"""The headline figures, and the shortlist as a table."""

from dataclasses import dataclass
from typing import Literal

from silicon_playbook import formats
from silicon_playbook.present.holdings import first_day, prices_paid
from silicon_playbook.present.report import Report
from silicon_playbook.present.summary.plan import months_late
from silicon_playbook.result import Result
from silicon_playbook.result.plans import Plan


@dataclass(frozen=True)
class KeyFigure:
    id: Literal["cost", "delivery", "saving", "runner_up", "chance"]
    label: str
    value: str
    note: str


def key_figures(report: Report) -> list[KeyFigure]:
    """Those that this proposal has; none without a plan."""
    best = report.result.best
    if best is None:
        return []
    figures = (figure(report, best) for figure in (_cost, _delivery, _saving, _runner_up, _chance))
    return [figure for figure in figures if figure]


def cost_range(report: Report, plan: Plan) -> str:
    return formats.between(report.money(plan.tco_interval.low), report.money(plan.tco_interval.high))


def _cost(report: Report, best: Plan) -> KeyFigure:
    label = f"Cost over {formats.months(report.result.horizon_months)}"
    net = f", {after}" if (after := net_of(best)) else ""
    return KeyFigure("cost", label, report.money(best.tco), f"80% range {cost_range(report, best)}{net}")


def net_of(plan: Plan) -> str:
    """Why the total is not the cash paid out, as in "after resale". Empty if it is."""
    receipts = {"resale": plan.costs.get("resale", 0), "tax relief": plan.costs.get("tax", 0)}
    names = formats.listing(name for name, amount in receipts.items() if amount < 0)
    lost = "counting the value that owned chips lose" if plan.costs.get("value_lost") else ""
    return ", ".join(filter(None, [names and f"after {names}", lost]))


def edge_over(report: Report, plan: Plan, cheaper: Plan) -> str:
    """Why a plan ranks above one with a lower total cost: a clause that can follow "because"."""
    days = plan.value_of_days_saved - cheaper.value_of_days_saved
    start = cheaper.cost_of_late_start - plan.cost_of_late_start
    if max(days, start) <= max(plan.npv - cheaper.npv, 0):
        return "of the timing of its cash and its risks"
    if days >= start:
        return f"its runs end sooner: the days gained are worth {report.money(days)}"
    return f"it starts sooner: the wait avoided is worth {report.money(start)}"


def _delivery(report: Report, best: Plan) -> KeyFigure:
    last = max(best.placements, key=lambda placement: placement.first_result_on)
    label = "Goes live" if last.days is None else f"First {'sweep' if last.kind == 'sweep' else 'run'} ends"
    begins = min(placement.starts_on for placement in best.placements)
    if last.bridge:
        note = f"on interim hardware, used until {formats.month(first_day(report.result, last.ready_month))}"
    elif begins < last.starts_on:
        note = f"for {formats.quoted(last.workload)}; other work starts {formats.day(begins)}"
    elif begins < last.first_result_on:
        note = f"work starts {formats.day(begins)}"
    elif late := months_late(report, last):
        note = f"{formats.months(late)} later than planned"
    else:
        note = "on the planned date"
    return KeyFigure("delivery", label, formats.day(last.first_result_on), note)


def _saving(report: Report, best: Plan) -> KeyFigure | None:
    today = report.status_quo
    if today is None or best.saving is None:
        return None
    if best.status_quo:
        unchanged = KeyFigure("saving", "Saving", "No change", "this plan is the status quo")
        return unchanged if report.has_incumbent else None
    label = "Saving" if best.saving >= 0 else "Extra cost"
    yardstick = "status quo" if report.has_incumbent else "best on-demand plan"
    note = f"against {report.money(today.tco)} for the {yardstick}, {today.label}"
    return KeyFigure("saving", label, report.money(abs(best.saving)), note)


def _runner_up(report: Report, best: Plan) -> KeyFigure | None:
    second = report.runner_up
    if second is None:
        return None
    gap = formats.money_change(second.expected_cost - best.expected_cost, report.result.currency)
    return KeyFigure("runner_up", "Runner-up", gap, f"in expected cost, for {second.label}")


def _chance(report: Report, best: Plan) -> KeyFigure | None:
    if report.runner_up is None:
        return None
    note = f"among the {len(report.result.plans)} plans on the shortlist"
    return KeyFigure("chance", "Chance it is best", formats.chance(best.probability_best), note)


def roles(result: Result, plan: Plan) -> list[str]:
    recommendation = result.recommendation
    held = {
        "recommended": plan.id == recommendation.plan,
        "fallback": plan.id == recommendation.fallback,
        "status quo": plan.status_quo,
        "needs a pilot": not plan.proven,
        "over budget": any(plan.id == other.id for other in result.over_budget),
    }
    return [role for role, holds in held.items() if holds]


def shortlist_table(report: Report) -> list[list[str]]:
    """A header, then a row for each plan in view."""
    contested = report.runner_up is not None
    header = ["Plan", "Total cost", "80% range", "Expected cost", "Chance best" if contested else "Pays out"]
    rows = [
        [
            f"{plan.label} ({', '.join(held)})" if (held := roles(report.result, plan)) else plan.label,
            report.money(plan.tco),
            cost_range(report, plan),
            report.money(plan.expected_cost),
            formats.chance(plan.probability_best) if contested else report.money(plan.spend),
        ]
        for plan in report.plans_in_view
    ]
    return [header, *rows]


def ranking_note(report: Report) -> str:
    plans = report.plans_in_view
    earned = ", less the value of the days saved" if any(plan.value_of_days_saved for plan in plans) else ""
    late = ", plus a charge for starting late" if any(plan.cost_of_late_start for plan in plans) else ""
    stand_in = (
        " The profile names no hardware in use today, so the best on-demand plan stands in as the status quo."
        if report.status_quo and not report.has_incumbent
        else ""
    )
    return (
        "Total cost is undiscounted, with every input at its central value. "
        "Plans are ranked by expected cost, which allows for risk: "
        f"the present value averaged over the simulated outcomes{earned}{late}.{stand_in}"
    )


def basis(report: Report) -> str:
    """The period and the money that every figure is in, and the age of the leading plan's prices."""
    result = report.result
    period = f"{formats.months(result.horizon_months)} from {formats.day(result.start)}, in {result.currency}"
    prices = prices_paid(report.plans_in_view[0]) if report.plans_in_view else []
    sources = ["your quotes"] if any(price.offer_class == "quote" for price in prices) else []
    if dates := [price.as_of for price in prices if price.as_of and price.offer_class != "quote"]:
        sources.append(f"prices dated {formats.between(formats.month(min(dates)), formats.month(max(dates)))}")
    return f"{period}, with {formats.listing(sources)}" if sources else period
