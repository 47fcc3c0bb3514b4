"""The money that each risk puts at stake in a plan, with what that money is."""

from collections.abc import Callable
from math import prod
from typing import TypeAlias

from silicon_playbook import formats
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.guidance.facts.reading import FactTable
from silicon_playbook.guidance.orders import share_not_in_hand
from silicon_playbook.report import Report
from silicon_playbook.result.costs import CostItem, CostLine
from silicon_playbook.result.plans import Plan
from silicon_playbook.scenario.variables import PRICE

Stake: TypeAlias = tuple[float, str]

STAKES: FactTable[Callable[[Report, Plan], Stake]] = FactTable()


def _lines(plan: Plan, *lines: CostLine) -> float:
    return sum(plan.costs.get(line, 0.0) for line in lines)


@STAKES.add
def work_on_new_platforms(report: Report, plan: Plan) -> Stake:
    return sum(p.tco for p in filter(report.is_new, plan.placements)), "the cost of the work on new platforms"


@STAKES.add
def porting(report: Report, plan: Plan) -> Stake:
    return _lines(plan, "porting"), "the cost of porting and its upkeep"


@STAKES.add
def people(report: Report, plan: Plan) -> Stake:
    return _lines(plan, "staff", "porting"), "the cost of operations and porting"


@STAKES.add
def housing(report: Report, plan: Plan) -> Stake:
    return _lines(plan, "power", "cooling", "space"), "the cost of power, cooling and space"


@STAKES.add
def committed(report: Report, plan: Plan) -> Stake:
    bought = _lines(plan, "hardware", "network")
    owed = sum(holding.committed for holding in plan.holdings if holding.kind == "contract")
    return bought + owed, "what is bought, or owed on a first contract"


@STAKES.add
def supply_gap(report: Report, plan: Plan) -> Stake:
    gap = min(report.rules.risk_matrix.supply_gap_months, report.result.horizon_months)
    monthly = sum(p.tco * share_not_in_hand(plan, p) for p in plan.placements) / report.result.horizon_months
    extra = monthly * gap * (report.scenario.assumption_median("shortfall_premium") - 1)
    return extra, f"the extra cost of {formats.months(gap)} of capacity found at short notice"


@STAKES.add
def price_rise(report: Report, plan: Plan) -> Stake:
    least = {
        price.key: 1 + report.rules.risk_matrix.unconfirmed_price_rise for price in plan.prices if price.needs_quote
    }
    bills = (item for item in plan.items if item.line not in ("tax", "value_lost"))
    rise = sum(item.total * (_dearer_by(report, item, least) - 1) for item in bills)
    return rise, "the extra cost if prices turn out high"


def _dearer_by(report: Report, item: CostItem, least: dict[str, float]) -> float:
    """With its prices, and their path, at the top of their ranges."""
    prices = (report.variables.get(factor.key) for factor in item.factors if factor.key.startswith(PRICE))
    level = prod(max(price.high / price.value, least.get(price.key, 1)) for price in prices if price and price.value)
    if item.price_month is None:
        return level
    change = report.profile.finance.price_change_per_year
    month = item.first_month + (item.months - 1) / 2 if item.price_month == "current" else item.price_month
    return float(level * ((1 + change.high) / (1 + change.median)) ** (month / MONTHS_PER_YEAR))


@STAKES.add
def slow_hardware(report: Report, plan: Plan) -> Stake:
    """Larger than the same input's swing in the tornado, where slack in the fleet is used up first."""
    speeds = ((placement.tco, report.speed(placement)) for placement in plan.placements)
    extra = sum(tco * (speed.value / speed.low - 1) for tco, speed in speeds if speed and speed.low > 0)
    return extra, "the cost of keeping pace if speeds turn out low, ignoring any slack in the plan"
