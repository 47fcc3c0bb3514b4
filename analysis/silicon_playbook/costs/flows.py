"""Cash flows: the one form that every cost takes, and how they add up."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.result.costs import TAX_ON, CostLine
from silicon_playbook.scenario.calendar import PriceMonth
from silicon_playbook.scenario.draws import central, central_and_mean
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.scenario.variables import Variable

Line: TypeAlias = CostLine | Literal["days_saved", "late_start"]
"""The last two count in the ranking, but are not cash."""

RECEIPTS: frozenset[Line] = frozenset({"resale", "tax", "value_lost"})
"""Lines that a budget does not cover."""
NOT_CASH: frozenset[Line] = frozenset({"days_saved", "late_start"})
_NOT_SPENT = RECEIPTS | NOT_CASH


class Flow(NamedTuple):
    """Each month of a span: a quantity, times its factors, times the price path."""

    line: Line
    what: str
    quantity: Values
    """The same in every month, or with two dimensions, by month and draw. It is independent of the factors."""
    unit: str
    factors: tuple[Variable, ...]
    first_month: int
    months: int = 1
    price_month: PriceMonth = None
    capital: bool = False

    @property
    def varies(self) -> bool:
        return isinstance(self.quantity, np.ndarray) and self.quantity.ndim == 2


class CostTerm(NamedTuple):
    """What some flows come to for one unit of each of their factors."""

    line: Line
    factors: tuple[Variable, ...]
    expected_npv: float
    central_total: float


def by_month(
    line: Line, what: str, quantities: Floats, unit: str, factors: tuple[Variable, ...], price_month: PriceMonth = None
) -> Iterator[Flow]:
    """Yields one flow from month 0, with a row of `quantities` for each month, unless they are all zero."""
    if quantities.any():
        yield Flow(line, what, quantities, unit, factors, 0, len(quantities), price_month)


def _price(factors: tuple[Variable, ...], scenario: Scenario) -> Values:
    price: Values = 1.0
    for factor in factors:
        price = price * scenario[factor]
    return price


@remembered
def _weights(first: int, months: int, price_month: PriceMonth, discounted: bool, scenario: Scenario) -> Floats:
    return scenario.rates.weights(first, months, price_month, discounted)


@remembered
def _summed_weights(first: int, months: int, price_month: PriceMonth, discounted: bool, scenario: Scenario) -> Floats:
    return np.asarray(scenario.rates.weights(first, months, price_month, discounted).sum(axis=0))


def total(flows: Iterable[Flow], scenario: Scenario, discounted: bool = False) -> Values:
    """What the flows add up to in each draw, in the profile's currency."""
    amount: Values = 0.0
    for flow in flows:
        span = (flow.first_month, flow.months, flow.price_month, discounted)
        if flow.varies:
            quantity = np.einsum("md,md->d", *np.broadcast_arrays(flow.quantity, _weights(*span, scenario)))
        else:
            quantity = flow.quantity * _summed_weights(*span, scenario)
        amount = amount + quantity * _price(flow.factors, scenario)
    return amount


def present_value(flows: Iterable[Flow], scenario: Scenario) -> Values:
    """The flows' discounted total in each draw, in the profile's currency."""
    return total(flows, scenario, discounted=True)


def spend(flows: Iterable[Flow], scenario: Scenario) -> Values:
    """The cash paid out in each draw, which a budget must cover: resale and tax relief come later, if at all."""
    return total((flow for flow in flows if flow.line not in _NOT_SPENT), scenario)


class CostTotals(NamedTuple):
    """In each draw."""

    tco: Values
    spend: Values
    npv: Values
    net_cost: Values
    """The NPV with what is not cash: the measure whose mean ranks the plans."""


def totals_of(flows: list[Flow], scenario: Scenario) -> CostTotals:
    """The flows' TCO, spend, NPV and net cost, in each draw."""
    paid_out, receipts = spend(flows, scenario), total((flow for flow in flows if flow.line in RECEIPTS), scenario)
    npv = present_value((flow for flow in flows if flow.line not in NOT_CASH), scenario)
    others = present_value((flow for flow in flows if flow.line in NOT_CASH), scenario)
    return CostTotals(paid_out + receipts, paid_out, npv, npv + others)


@remembered
def mean_weights(first: int, months: int, price_month: PriceMonth, scenario: Scenario) -> tuple[Floats, Floats]:
    """For each month of a span: the mean discounted weight of its cash, and the central undiscounted one."""
    rates = scenario.mean_rates
    return rates.weights(first, months, price_month, True)[:, 1], rates.weights(first, months, price_month, False)[:, 0]


@remembered
def _mean_sums(first: int, months: int, price_month: PriceMonth, scenario: Scenario) -> tuple[float, float]:
    discounted, plain = mean_weights(first, months, price_month, scenario)
    return float(discounted.sum()), float(plain.sum())


def terms_of(flows: Iterable[Flow], scenario: Scenario) -> list[CostTerm]:
    """One term for each flow. Inputs are independent, so the mean of each product is the product of the means."""
    terms, full = [], scenario.full
    for line, _, quantity, _, factors, first, months, price_month, _ in map(averaged, flows):
        if not isinstance(quantity, np.ndarray) or quantity.ndim < 2:
            of_npv, of_total = _mean_sums(first, months, price_month, full)
            typical, expected = (
                (quantity.flat[0], quantity.flat[-1]) if isinstance(quantity, np.ndarray) else (quantity, quantity)
            )
            terms.append(CostTerm(line, factors, float(expected * of_npv), float(typical * of_total)))
        else:
            discounted, plain = mean_weights(first, months, price_month, full)
            terms.append(CostTerm(line, factors, float(discounted @ quantity[:, -1]), float(plain @ quantity[:, 0])))
    return terms


@remembered
def _mean_and_central(factors: tuple[Variable, ...], scenario: Scenario) -> tuple[float, float]:
    expected = typical = 1.0
    for factor in factors:
        expected, typical = expected * scenario.mean(factor), typical * central(scenario[factor])
    return expected, typical


def appraise(terms: Iterable[CostTerm], scenario: Scenario) -> tuple[float, float]:
    """The expected present value, and the cash paid out in the central case."""
    expected_npv = paid_out = 0.0
    for line, factors, of_npv, of_total in terms:
        expected, typical = _mean_and_central(factors, scenario.full)
        expected_npv += of_npv * expected
        paid_out += 0.0 if line in _NOT_SPENT else of_total * typical
    return expected_npv, paid_out


def central_total(terms: Iterable[CostTerm], scenario: Scenario) -> float:
    """The undiscounted total of the terms that are cash, in the central case."""
    cash = (term for term in terms if term.line not in NOT_CASH)
    return sum(term.central_total * _mean_and_central(term.factors, scenario.full)[1] for term in cash)


def expected_npv(flows: Iterable[Flow], scenario: Scenario) -> float:
    """The mean present value of the flows, in the profile's currency."""
    return appraise(terms_of(flows, scenario), scenario)[0]


def cash_by_month(flows: Iterable[Flow], scenario: Scenario) -> Floats:
    """The flows' undiscounted cash, by month from 0 to the end of the horizon, and by draw."""
    cash = np.zeros((scenario.horizon_months + 1, 1))
    for flow in flows:
        path = scenario.rates.weights(flow.first_month, flow.months, flow.price_month, discounted=False)
        amounts = flow.quantity * _price(flow.factors, scenario) * path
        cash = cash if amounts.shape[1] <= cash.shape[1] else np.repeat(cash, amounts.shape[1], axis=1)
        cash[flow.first_month : flow.first_month + flow.months] += amounts
    return cash


def averaged(flow: Flow) -> Flow:
    """The same flow with two draws in place of all: the central case, and their mean."""
    quantity = flow.quantity
    if not isinstance(quantity, np.ndarray) or quantity.shape[-1:] in ((), (1,), (2,)):
        return flow
    return Flow(flow.line, flow.what, central_and_mean(quantity), *flow[3:])


def within_horizon(flow: Flow, scenario: Scenario) -> Iterator[Flow]:
    """Yields the flow with any months beyond the horizon settled at its end, since they are still owed."""
    horizon = scenario.horizon_months
    inside = min(max(horizon - flow.first_month, 0), flow.months)
    if inside == flow.months or (flow.first_month, flow.months) == (horizon, 1):
        yield flow
        return
    quantities = np.asarray(flow.quantity)
    if inside:
        yield flow._replace(months=inside, quantity=quantities[:inside] if flow.varies else flow.quantity)
    beyond = quantities[inside:].sum(axis=0) if flow.varies else flow.quantity * (flow.months - inside)
    what = flow.what if flow.months == 1 else f"{flow.what}, for the months beyond the horizon"
    yield flow._replace(what=what, quantity=beyond, first_month=horizon, months=1)


def postponed(flows: Iterable[Flow], months: int, scenario: Scenario) -> list[Flow]:
    """The same flows, that much later. None is dropped, so work that starts late is still all paid for."""
    later = (flow._replace(first_month=flow.first_month + months) for flow in flows)
    return [part for flow in later for part in within_horizon(flow, scenario)]


def after_tax(flows: list[Flow], scenario: Scenario) -> list[Flow]:
    """The flows with the tax that each saves or, for resale, costs. It assumes profit to set the costs against."""
    if not scenario.profile.finance.tax_rate:
        return flows
    return flows + [relief for flow in flows for relief in _tax_on(flow, scenario)]


def _tax_on(flow: Flow, scenario: Scenario) -> Iterator[Flow]:
    finance = scenario.profile.finance
    relief = flow._replace(
        line="tax", what=TAX_ON + flow.what, quantity=-finance.tax_rate * flow.quantity, capital=False
    )
    if not flow.capital:
        yield relief
        return
    life_months = max(1, round(finance.depreciation_years * MONTHS_PER_YEAR))
    months = min(life_months, scenario.horizon_months - flow.first_month)
    yield relief._replace(what=f"Depreciation of: {flow.what}", quantity=relief.quantity / life_months, months=months)
    if months < life_months:
        yield relief._replace(
            what=f"Write-off at the end of: {flow.what}",
            quantity=relief.quantity * (1 - months / life_months),
            first_month=scenario.horizon_months,
        )
