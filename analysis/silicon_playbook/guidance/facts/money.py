"""Facts about a plan's bill."""

from silicon_playbook import formats
from silicon_playbook.guidance.facts.reading import FactTable, FactValue, PlanFact, Readings
from silicon_playbook.guidance.orders import orders_of, share_not_in_hand
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan

facts: FactTable[PlanFact] = FactTable()


@facts.add
def cost_above_best(report: Report, plan: Plan) -> Readings:
    best = report.result.plans[0]
    gap = plan.expected_cost - best.expected_cost
    if plan.id == best.id:
        yield FactValue(0.0, "It has the lowest expected cost.", formats.percent)
    elif best.npv > 0:
        # Over the NPV, since the value of days saved can take an expected cost below zero.
        share = formats.percent(gap / best.npv)
        words = f"Its expected cost is {report.money(gap)} higher, {share} of the best plan's NPV."
        yield FactValue(gap / best.npv, words, formats.percent)


@facts.add
def chance_over_budget(report: Report, plan: Plan) -> Readings:
    chance, budget = plan.probability_over_budget, report.profile.finance.budget
    if chance is not None and budget is not None:
        words = f"The chance of breaking the budget of {report.money(budget)} is {formats.chance(chance)}."
        yield FactValue(chance, words, formats.percent)


@facts.add
def cost_overrun(report: Report, plan: Plan) -> Readings:
    if plan.tco > 0:
        high = plan.tco_interval.high
        words = f"One time in ten it costs over {report.money(high)}, against a central {report.money(plan.tco)}."
        yield FactValue(high / plan.tco - 1, words, lambda share: f"{formats.percent(share)} over")


@facts.add
def unconfirmed_price_share(report: Report, plan: Plan) -> Readings:
    total = sum(placement.tco for placement in plan.placements)
    doubtful = sum(p.tco * share_not_in_hand(plan, p) for p in plan.placements if p.price.needs_quote)
    if total > 0:
        share = min(doubtful / total, 1.0)
        words = f"{formats.percent(share)} of the work's cost rests on a price that needs a quote."
        yield FactValue(share, words if doubtful else "No price in it needs a quote.", formats.percent)


@facts.add
def floating_price_share(report: Report, plan: Plan) -> Readings:
    floating = sum(item.total for item in plan.items if item.price_month and item.line != "tax")
    if plan.spend > 0:
        share = min(floating / plan.spend, 1.0)
        words = f"{formats.percent(share)} of the bill is paid at future market prices."
        yield FactValue(share, words if floating else "Nothing is paid at future market prices.", formats.percent)


@facts.add
def commitment(report: Report, plan: Plan) -> Readings:
    if not (orders := orders_of(report, plan)):
        yield FactValue(0, "Nothing new is bought or reserved for a term.", formats.months)
    for order in orders:
        name, horizon = order.holding.accelerator_name, report.result.horizon_months
        if term := order.holding.term_months:
            yield FactValue(term, f"{name} is paid for over {formats.months(term)}, used or not.", formats.months)
        else:
            words = f"{name} is bought outright, which counts as the whole horizon of {formats.months(horizon)}."
            yield FactValue(horizon, words, formats.months)
