"""The money that each risk puts at stake in a plan, in the proposal's currency."""

from collections.abc import Callable
from math import prod

from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.guidance.facts.table import FactTable
from silicon_playbook.report import Report
from silicon_playbook.result.costs import CostItem, CostLine
from silicon_playbook.result.orders import share_not_in_hand
from silicon_playbook.result.plans import Plan
from silicon_playbook.scenario.variables import PRICE

STAKES: FactTable[Callable[[Report, Plan], float]] = FactTable()


def _lines(plan: Plan, *lines: CostLine) -> float:
    return sum(plan.costs.get(line, 0.0) for line in lines)


@STAKES.add
def work_on_new_platforms(report: Report, plan: Plan) -> float:
    """Returns the total cost of the work on platforms that the team does not run yet."""
    return sum(p.tco for p in filter(report.is_new, plan.placements))


@STAKES.add
def porting(report: Report, plan: Plan) -> float:
    """Returns the cost of the ports and their upkeep."""
    return _lines(plan, "porting")


@STAKES.add
def people(report: Report, plan: Plan) -> float:
    """Returns the cost of operators and of the ports."""
    return _lines(plan, "staff", "porting")


@STAKES.add
def housing(report: Report, plan: Plan) -> float:
    """Returns the cost of power, cooling and space."""
    return _lines(plan, "power", "cooling", "space")


@STAKES.add
def committed(report: Report, plan: Plan) -> float:
    """Returns what the plan's first orders and contracts commit."""
    return plan.committed


@STAKES.add
def supply_gap(report: Report, plan: Plan) -> float:
    """Returns the premium for finding the capacity elsewhere at short notice, while supply fails."""
    horizon = report.result.horizon_months
    monthly = sum(p.tco * share_not_in_hand(plan, p) for p in plan.placements) / horizon
    return monthly * supply_gap_months(report) * (report.scenario.assumption_median("shortfall_premium") - 1)


def supply_gap_months(report: Report) -> float:
    """Returns for how many months capacity is taken to be missing, if supply fails."""
    return min(report.rules.risk_matrix.supply_gap_months, report.result.horizon_months)


@STAKES.add
def price_rise(report: Report, plan: Plan) -> float:
    """Returns what the bill would grow by with every price at the top of its range."""
    bills = (item for item in plan.items if item.line not in ("tax", "value_lost"))
    return sum(item.total * (_dearer_by(report, item) - 1) for item in bills)


def _dearer_by(report: Report, item: CostItem) -> float:
    """The factor by which it grows with its prices, and their path, at the top of their ranges."""
    prices = (report.variables.get(factor.key) for factor in item.factors if factor.key.startswith(PRICE))
    level = prod(price.high / price.value for price in prices if price and price.value)
    if item.price_month is None:
        return level
    change = report.profile.finance.price_change_per_year
    month = item.first_month + (item.months - 1) / 2 if item.price_month == "current" else item.price_month
    return float(level * ((1 + change.high) / (1 + change.median)) ** (month / MONTHS_PER_YEAR))


@STAKES.add
def slow_hardware(report: Report, plan: Plan) -> float:
    """Larger than the same input's swing in the tornado, where slack in the fleet is used up first."""
    speeds = ((placement.tco, report.speed(placement)) for placement in plan.placements)
    return sum(tco * (speed.value / speed.low - 1) for tco, speed in speeds if speed and speed.low > 0)
