"""The spend to the end, on one reading of the figures."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from silicon_playbook.inputs.actuals.entries import UNPLANNED
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.guesses import Otherwise
from silicon_playbook.tracking.outlook import Outlook, outlook
from silicon_playbook.tracking.quantities import Measured
from silicon_playbook.tracking.scopes import Matched
from silicon_playbook.tracking.variance import Month, variances


class Estimate(NamedTuple):
    months: list[Month]
    to_come: Outlook
    credits_gone: float
    difference: float
    still_due: float
    trend_effect: float
    total: float


def estimate(
    rows: Sequence[Matched],
    measured: Sequence[Measured],
    load_ratios: Mapping[str, float],
    until: date,
    forecast: Forecast,
    otherwise: Otherwise | None = None,
) -> Estimate:
    months = variances(rows, measured, forecast, otherwise)
    to_come, gone = outlook(months, load_ratios, until, forecast, otherwise), _credits_gone(months, until, forecast)
    difference = float(sum(month.variance.actual - month.variance.forecast for month in months))
    still_due = to_come.late_runs - sum(month.variance.timing for month in months) + gone
    trend_effect = sum(month.estimate - month.forecast for month in to_come.ahead)
    total = forecast.plan.spend + difference + still_due + trend_effect
    return Estimate(months, to_come, gone, difference, still_due, trend_effect, total)


def _credits_gone(months: Sequence[Month], until: date, forecast: Forecast) -> float:
    """Those missing from the rent that will not come off it: booked as `other`, or with no rent left to take them."""
    missing = sum(month.timing.credits.timing for month in months)
    booked = -sum(min(month.variance.actual, 0.0) for month in months if month.row.entry.line == UNPLANNED)
    rent = forecast.cash[forecast.where("line", "rent") & ~forecast.prepayments].sum(axis=0)
    left = max(float(rent @ forecast.share_of_months(until, forecast.opens[-1])), 0.0)
    return max(missing - left, min(missing, booked), 0.0)
