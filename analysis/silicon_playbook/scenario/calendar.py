"""The months of the horizon: dates as months, discounting, and the path of rental prices."""

import math
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from dateutil.relativedelta import relativedelta

from silicon_playbook import formulas
from silicon_playbook.arrays import Bools, Floats, Values
from silicon_playbook.formulas.units import MONTHS_PER_YEAR

DAYS_PER_YEAR = 365
DAYS_PER_WEEK = 7
HOURS_PER_DAY = 24
HOURS_PER_YEAR = DAYS_PER_YEAR * HOURS_PER_DAY
HOURS_PER_MONTH = HOURS_PER_YEAR / MONTHS_PER_YEAR
DAYS_PER_MONTH = DAYS_PER_YEAR / MONTHS_PER_YEAR

PriceMonth: TypeAlias = int | Literal["current"] | None
"""The month whose rental price is paid: a fixed one, the month of payment, or none for a price off the path."""


class Span(NamedTuple):
    """The months from `first` up to, but not including, `end`."""

    first: int
    end: int

    @property
    def months(self) -> int:
        return max(self.end - self.first, 0)

    def within(self, other: "Span") -> "Span":
        return Span(max(self.first, other.first), min(self.end, other.end))

    def mask(self, horizon_months: int) -> Bools:
        """For each month of the horizon, whether it is in the span."""
        inside = np.zeros(horizon_months, dtype=bool)
        inside[max(self.first, 0) : max(self.end, 0)] = True
        return inside

    def years(self) -> list["Span"]:
        """Its part in each year of the horizon."""
        opens = range(self.first - self.first % MONTHS_PER_YEAR, self.end, MONTHS_PER_YEAR)
        return [self.within(Span(first, first + MONTHS_PER_YEAR)) for first in opens] if self.months else []


def months_after(day: date, months: int) -> date:
    return day + relativedelta(months=months)


def months_between(start: date, day: date) -> float:
    """The calendar months from `start` to `day`, with the days left over as a share of one."""
    apart = relativedelta(day, start)
    return apart.years * MONTHS_PER_YEAR + apart.months + apart.days / (DAYS_PER_MONTH + 1)


def whole_months(months: float) -> int:
    """A wait, rounded up to the month in which what follows it can begin."""
    return math.ceil(round(months, 6))


class Rates(NamedTuple):
    """By month, from 0 to the end of the horizon, and by draw."""

    discount_factor: Floats
    price_index: Floats

    @classmethod
    def of(cls, horizon_months: int, discount_rate: Values, price_change_per_year: Values) -> "Rates":
        months = np.arange(horizon_months + 1.0)[:, None]
        discount, index = (
            formulas.discount_factor(discount_rate, months),
            formulas.price_index(price_change_per_year, months),
        )
        return cls(np.asarray(discount), np.asarray(index))

    def weights(self, first: int, months: int, price_month: PriceMonth, discounted: bool) -> Floats:
        """What one unit of cash, at the starting prices, counts for in each month of a span."""
        weights = self.discount_factor[first : first + months] if discounted else np.ones((months, 1))
        if price_month is None:
            return weights
        months_priced = slice(first, first + months) if price_month == "current" else price_month
        return np.asarray(weights * self.price_index[months_priced])
