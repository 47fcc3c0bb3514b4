"""Describes each plan: its bill, its cash flows, and how it fares over the draws."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, cast, get_args

import numpy as np

from silicon_playbook import formats, formulas
from silicon_playbook.arrays import Floats
from silicon_playbook.costs import porting as ports
from silicon_playbook.costs.flows import NOT_CASH, RECEIPTS, Flow, appraise, cash_by_month, spend, total
from silicon_playbook.decision.choice import Choice, final_parts
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.demand.replicas import Replica, capacity
from silicon_playbook.explain.holdings import capacity_of, holdings_of, surplus_of
from silicon_playbook.explain.placements import missed_limits, placement_of
from silicon_playbook.inputs.workloads import reading_order
from silicon_playbook.narrative.prices import quotes_to_get
from silicon_playbook.planning.evaluate import Evaluation, evaluate, is_cash
from silicon_playbook.planning.plan import Part, Pool
from silicon_playbook.planning.usage import cost_shares
from silicon_playbook.result.costs import CostItem, CostLine, Factor, is_forgone
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.plans import Plan, Port, SpendRanges
from silicon_playbook.scenario.draws import central, drawn
from silicon_playbook.scenario.limits import SITE_POWER
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.services import service_too_slow

ALWAYS_LISTED: tuple[CostLine, ...] = ("hardware", "rent", "power", "cooling", "porting")
_MOST_NAMED = 3
_SAME_QUANTITY_DIGITS = 13
_TRACE = 1e-6
_SAME_COST = 1e-12
"""Plans that cost the same in every draw share their chance of being best."""


class _Described(NamedTuple):
    plan: Plan
    net_cost: Floats
    too_slow: Floats
    """The draws in which it is too slow even for one user."""


def _items(flow: Flow, workload: str | None, pool: int, centre: Scenario) -> Iterator[CostItem]:
    """One for each stretch of months with the same quantity. What costs nothing in the central case has none."""
    factors = tuple(Factor(key=f.key, label=f.label, value=central(centre[f]), unit=f.unit) for f in flow.factors)
    path = centre.rates.weights(flow.first_month, flow.months, flow.price_month, discounted=False)[:, 0].tolist()
    quantities = np.asarray(flow.quantity)[:, 0].tolist() if flow.varies else [central(flow.quantity)] * flow.months
    price, first = math.prod(factor.value for factor in factors), 0
    for quantity, same in itertools.groupby(quantities, key=lambda q: float(f"{q:.{_SAME_QUANTITY_DIGITS}g}")):
        months = len(list(same))
        if amount := quantity * price * math.fsum(path[first : first + months]):
            yield CostItem(
                line=cast(CostLine, flow.line),
                what=flow.what,
                workload=workload,
                quantity=quantity,
                unit=flow.unit,
                factors=factors,
                first_month=flow.first_month + first,
                months=months,
                price_month=flow.price_month,
                total=amount,
                pool=pool,
            )
        first += months


def _whose(part: Part | None) -> str | None:
    names = [workload.name for workload in sorted(part.workloads, key=reading_order)] if part else []
    return formats.count(len(names), "workload") if len(names) > _MOST_NAMED else formats.listing(names) or None


def _bill(typical: Evaluation) -> tuple[list[CostItem], list[dict[str, float]], dict[str, float]]:
    """The items, each workload's share of each part, and what those shares come to."""

    def order(found: tuple[Part | None, list[Flow]]) -> tuple[bool, tuple[bool, str], int]:
        part = found[0]
        return (
            not (part and part.workloads),
            min(map(reading_order, part.workloads if part else ()), default=(True, "")),
            part.first_month if part else 0,
        )

    items: list[CostItem] = []
    by_workload: dict[str, float] = defaultdict(float)
    shares: list[dict[str, float]] = []
    for pool, (part, flows) in enumerate(sorted(typical.flows_by_part, key=order)):
        own = [item for flow in filter(is_cash, flows) for item in _items(flow, _whose(part), pool, typical.scenario)]
        shares.append(cost_shares(part, typical.scenario) if part else {})
        for name, share in shares[pool].items():
            by_workload[name] += share * math.fsum(item.total for item in own)
        items += own
    return items, shares, by_workload


def _costs(items: list[CostItem]) -> dict[CostLine, float]:
    amounts: dict[CostLine, list[float]] = defaultdict(list, {line: [] for line in ALWAYS_LISTED})
    for item in items:
        amounts[item.line].append(item.total)
    sums = {line: math.fsum(amounts[line]) for line in get_args(CostLine) if line in amounts}
    # Credits that pay a whole bill leave a trace of rounding, of either sign.
    return {line: amount if abs(amount) > _TRACE else 0.0 for line, amount in sums.items()}


def _port(porting: ports.Porting, scenario: Scenario) -> Port:
    months = ports.porting_months(porting, scenario)
    return Port(
        key=months.key,
        platform=porting.platform,
        name=ports.porting_name(porting, scenario),
        months=central(scenario[months]),
        engineers=ports.porting_engineers(porting, scenario),
        cost=central(total([ports.port_flow(porting, scenario)], scenario)),
        piloted=ports.piloted_successfully(porting, scenario),
        first_month=ports.hiring_months(porting, scenario),
        pilot_months=ports.pilot_span(porting, scenario).months,
    )


def _too_slow_for_one_user(choice: Choice, scenario: Scenario) -> Floats:
    slow = [drawn(0.0)]
    for part in final_parts(choice.plan):
        if isinstance(part, Pool):
            slow += [drawn(capacity(job, scenario).too_slow) for job, _ in part.work.jobs if isinstance(job, Replica)]
        else:
            slow.append(drawn(service_too_slow(part.service, scenario)))
    return np.asarray(np.max(slow, axis=0))


def _interval(draws: Floats) -> Interval:
    low, high = np.quantile(draws, (0.1, 0.9))
    return Interval(low=low, high=high)


def _spend_ranges(drawn_out: Evaluation) -> SpendRanges:
    paid_out = cash_by_month((f for f in drawn_out.flows if f.line not in RECEIPTS | NOT_CASH), drawn_out.scenario)
    draws = paid_out[:, 1:] if paid_out.shape[1] > 1 else paid_out
    low, high = np.quantile(draws, (0.1, 0.9), axis=1).tolist()
    low_to_date, high_to_date = np.quantile(draws.cumsum(axis=0), (0.1, 0.9), axis=1).tolist()
    return SpendRanges(low=low, high=high, low_to_date=low_to_date, high_to_date=high_to_date)


def _described(choice: Choice, label: str, is_status_quo: bool, scenario: Scenario) -> _Described:
    """All that does not depend on the other plans."""
    centre, budget = scenario.central, scenario.profile.finance.budget
    typical, drawn_out = evaluate(choice.plan, centre), evaluate(choice.plan, scenario)
    items, shares, by_workload = _bill(typical)
    costs, flows, npv = _costs(items), typical.flows, drawn(drawn_out.npv)
    workloads = sorted(scenario.profile.workloads, key=reading_order)
    placements = [placement_of(workload, choice.plan, by_workload[workload.name], scenario) for workload in workloads]
    missed = [drawn(missed_limits(workload, choice.plan, scenario)) for workload in workloads]
    monthly_cash = cash_by_month(flows, centre)[:, 0]
    paid = cash_by_month((flow for flow in flows if not is_forgone(flow.what)), centre)[:, 0]

    def expected(line: str) -> float:
        return appraise((term for term in drawn_out.terms if term.line == line), scenario)[0]

    holdings = tuple(holdings_of(choice.plan, flows, centre))
    plan = Plan(
        id=choice.id,
        label=label,
        tco=formulas.tco(list(costs.values())),
        npv=formulas.npv(monthly_cash, central(centre[centre.variables.discount_rate])),
        expected_cost=choice.expected_cost,
        costs=costs,
        placements=tuple(placements),
        platforms=tuple(sorted({placement.platform for placement in placements})),
        proven=typical.is_proven,
        ports=tuple(_port(porting, scenario) for porting in typical.ports),
        status_quo=is_status_quo,
        spend=central(spend(flows, centre)),
        peak_cash=formulas.peak_cash(paid),
        it_load_kw=typical.uses[SITE_POWER].amount if SITE_POWER in typical.uses else 0.0,
        value_of_days_saved=0.0 - expected("days_saved"),
        cost_of_late_start=expected("late_start"),
        tco_interval=_interval(drawn(drawn_out.totals.tco)),
        npv_interval=_interval(npv),
        npv_percentiles=tuple(np.percentile(npv, range(1, 100))),
        probability_best=0.0,
        probability_over_budget=None if budget is None else float((drawn(drawn_out.totals.spend) > budget).mean()),
        probability_missing_limit=float(np.max(missed, axis=0).mean()),
        expected_regret=0.0,
        saving=None,
        npv_saving=None,
        payback_month=None,
        monthly_cash=tuple(monthly_cash.tolist()),
        items=tuple(items),
        cost_shares=tuple(shares),
        spend_ranges=_spend_ranges(drawn_out),
        holdings=holdings,
        surplus=tuple(surplus_of(choice.plan, scenario)),
        capacity=tuple(capacity_of(choice.plan, scenario)),
        expected_cost_interval=_interval(drawn(drawn_out.net_cost)),
        quotes_to_get=tuple(dict.fromkeys(quotes_to_get(placements, holdings))),
    )
    return _Described(plan, drawn(drawn_out.net_cost), _too_slow_for_one_user(choice, scenario))


def plans_of(decision: Decision, labels: dict[str, str], scenario: Scenario) -> tuple[list[Plan], list[Plan]]:
    """Returns the shortlist, and the plans that fail on the budget alone."""
    choices, count = (*decision.shortlist, *decision.over_budget), len(decision.shortlist)
    every = [_described(choice, labels[choice.id], choice is decision.status_quo, scenario) for choice in choices]
    today = next((one.plan for one in every if one.plan.status_quo), None)
    net_costs = [one.net_cost for one in every[:count]]
    # No top-up mends a service that is too slow even for one user, so it is best only if all are.
    best_in_draw = np.lexsort((net_costs, [one.too_slow for one in every[:count]]), axis=0)[0] if count else []
    plans = []
    for at, (plan, net_cost, _) in enumerate(every):
        compared: dict[str, float | None] = {}
        if count:
            twins = [k for k in range(count) if np.allclose(net_costs[k], net_cost, rtol=_SAME_COST, atol=0)]
            compared["probability_best"] = (
                float(np.mean(np.isin(best_in_draw, twins))) / max(len(twins), 1) if at < count else 0.0
            )
            compared["expected_regret"] = float(np.maximum(net_cost - np.min(net_costs, axis=0), 0.0).mean())
        if today is not None:
            payback = None if plan is today else formulas.payback_month(plan.monthly_cash, today.monthly_cash)
            compared |= {"saving": today.tco - plan.tco, "npv_saving": today.npv - plan.npv, "payback_month": payback}
        plans.append(plan.model_copy(update=compared))
    return plans[:count], plans[count:]
