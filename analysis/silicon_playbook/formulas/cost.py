"""Cost: from cash flows to TCO and NPV. A cost is positive, and money that comes back is negative."""

import math

import numpy as np
from numpy.typing import ArrayLike

from silicon_playbook.arrays import Values
from silicon_playbook.formulas.arguments import floats, over_floats
from silicon_playbook.formulas.units import MONTHS_PER_YEAR

# Two bills that are the same can differ by the order in which they were added up.
_HALF_A_CENT = 0.005


@over_floats
def price_index(change_per_year: Values, month: Values) -> Values:
    """A rental price in that month, as a multiple of the price in month 0.

    Equation: (1 + change_per_year) ^ (month ÷ 12)

    Units: a multiple. A fall of 20% a year is a change of −0.2.

    >>> round(float(price_index(change_per_year=-0.2, month=24)), 4)
    0.64

    Empirical: A steady yearly change is an assumption, which the profile sets. Real rents have moved unevenly.
    """
    index: Values = np.exp(month / MONTHS_PER_YEAR * np.log1p(change_per_year))
    return index


@over_floats
def discount_factor(discount_rate: Values, month: Values) -> Values:
    """What money that is paid in that month is worth in month 0.

    Equation: (1 + discount_rate) ^ (−month ÷ 12)

    Units: a multiple. The rate is for a year.

    >>> round(float(discount_factor(discount_rate=0.25, month=12)), 4)
    0.8

    Reference: NumPy 1.16, `numpy.npv`, https://numpy.org/doc/1.16/reference/generated/numpy.npv.html.
    """
    return price_index(discount_rate, -month)


@over_floats
def tco(amounts: ArrayLike) -> float:
    """The total cost of ownership: every direct and indirect cost over the horizon, undiscounted, less what comes back.

    Equation: Σ amounts

    Units: money.

    >>> tco([300_000, 45_000, 45_000, -90_000])
    300000.0

    Reference: Micro Focus Service Manager glossary, "Total Cost of Ownership",
    https://docs.microfocus.com/SM/9.52/Codeless/Content/glossary/total_cost_of_ownership_tco.htm.
    """
    return math.fsum(np.ravel(amounts))


def npv(amounts: ArrayLike, discount_rate: float, months: ArrayLike | None = None) -> float:
    """The net present value of a cost. Without `months`, there is one amount a month, from month 0.

    Equation: Σ amounts × (1 + discount_rate) ^ (−months ÷ 12)

    Units: money. The rate is for a year.

    >>> round(npv([100, 125, 156.25], discount_rate=0.25, months=[0, 12, 24]), 6)
    300.0

    Reference: NumPy 1.16, `numpy.npv`, https://numpy.org/doc/1.16/reference/generated/numpy.npv.html.
    """
    when = range(np.size(amounts)) if months is None else months
    return tco(floats(amounts) * discount_factor(discount_rate, floats(when)))


@over_floats
def peak_cash(monthly_cash: ArrayLike) -> float:
    """The highest running total of cash paid: the most that a plan needs funding for.

    Equation: the largest, over the months m, of Σ monthly_cash up to m

    Units: money. The amounts are in the order of their months.

    >>> peak_cash([300_000, 45_000, 45_000, -90_000])
    390000.0

    Reference: It is the extreme of the cumulative cash flow, which Sokolov calls the project's balance in the abstract
    of "Defining the payback period for nonconventional cash flows", arXiv 2511.03568.
    """
    return float(np.cumsum(np.ravel(monthly_cash)).max())


def payback_month(monthly_cash: ArrayLike, instead_of: ArrayLike) -> int | None:
    """After how many months the cash paid stays at or below that of the alternative. None if it never does.

    Both have one amount a month from month 0, and a last one for what is settled at the end of the horizon.

    Equation: the least m from which Σ (monthly_cash − instead_of) over the first m months or more is at most 0

    Units: months.

    >>> payback_month([250, 0, 0, 0, 0], instead_of=[100, 100, 100, 100, 0])
    3

    Reference: It is the last break-even point, as the abstract of Sokolov, "Defining the payback period for
    nonconventional cash flows", arXiv 2511.03568, argues that it should be.
    """
    ahead = np.cumsum(np.ravel(floats(monthly_cash) - floats(instead_of)))
    behind, last = np.flatnonzero(ahead > _HALF_A_CENT), len(ahead) - 1
    if len(behind) == 0:
        return 0
    return None if behind[-1] == last else min(int(behind[-1]) + 2, last)


@over_floats
def unit_cost(cost: Values, quantity: Values) -> Values:
    """The cost of one run, token, request or hour.

    Equation: cost ÷ quantity

    Units: money for one unit of `quantity`.

    >>> unit_cost(cost=540_000, quantity=12)
    45000.0

    Empirical: It is an average over the horizon, idle hours included, and holds only at that load. It is not what one
    more unit would cost.
    """
    return cost / quantity


@over_floats
def volume_effect(actual_quantity: Values, forecast_quantity: Values, forecast_unit_cost: Values) -> Values:
    """The part of a difference in spend that comes from using more or less, at the forecast's price.

    Equation: (actual_quantity − forecast_quantity) × forecast_unit_cost

    Units: money. The two quantities share a unit, such as chip-hours.

    >>> volume_effect(actual_quantity=1200, forecast_quantity=1000, forecast_unit_cost=2.5)
    500.0

    Empirical: It is a convention. What price and volume do together is left to the price effect.
    """
    return (actual_quantity - forecast_quantity) * forecast_unit_cost


@over_floats
def cost_at_trend(forecast: Values, contracted: Values, price_ratio: Values, volume_ratio: Values) -> Values:
    """A month's running costs, if prices and volumes stay as far from the forecast as they have been.

    Equation: price_ratio × max(contracted, volume_ratio × forecast)

    Units: money. `contracted` is the part of `forecast` that is owed whatever the use.

    >>> float(cost_at_trend(forecast=1000, contracted=800, price_ratio=1.25, volume_ratio=0.5))
    1000.0

    Empirical: It assumes that the ratios hold, and both are ratios of money, not of hours.
    """
    cost: Values = price_ratio * np.maximum(contracted, volume_ratio * forecast)
    return cost


@over_floats
def value_left(value_lost_per_year: Values, years: Values) -> Values:
    """The share of its value that hardware keeps over that time.

    Equation: (1 − value_lost_per_year) ^ years

    Units: a share, from 0 to 1.

    >>> round(value_left(value_lost_per_year=0.3, years=3), 3)
    0.343

    Empirical: A steady share lost each year is an assumption, with a wide range in the catalogue.
    """
    left: Values = (1 - value_lost_per_year) ** years
    return left


@over_floats
def it_energy_kwh(
    chips_on: Values, busy_chips: Values, hours: Values, chip_kw: Values, idle_share: Values, busy_share: Values
) -> Values:
    """The energy that servers draw, before cooling.

    Equation: chip_kw × hours × (idle_share × chips_on + (busy_share − idle_share) × min(busy_chips, chips_on))

    Units: kWh. `chip_kw` is a chip's part of the most that its whole server draws, and the two shares are of that.

    >>> float(it_energy_kwh(chips_on=8, busy_chips=4, hours=100, chip_kw=1.25, idle_share=0.25, busy_share=0.75))
    500.0

    Reference: Cloud Carbon Footprint, "Methodology: Compute",
    https://github.com/cloud-carbon-footprint/cloud-carbon-footprint/blob/075dfaf/microsite/docs/Methodology.md.
    """
    busy: Values = np.minimum(busy_chips, chips_on)
    return chip_kw * hours * (idle_share * chips_on + (busy_share - idle_share) * busy)


@over_floats
def cooling_kwh(it_kwh: Values, pue: Values) -> Values:
    """What a site draws beyond its servers, at that power usage effectiveness.

    Equation: it_kwh × (pue − 1)

    Units: kWh.

    >>> cooling_kwh(it_kwh=1000, pue=1.25)
    250.0

    Reference: Cloud Carbon Footprint, "Methodology: Summary",
    https://github.com/cloud-carbon-footprint/cloud-carbon-footprint/blob/075dfaf/microsite/docs/Methodology.md.
    """
    return it_kwh * (pue - 1)
