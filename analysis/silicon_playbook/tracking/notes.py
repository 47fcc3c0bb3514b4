"""What to bear in mind about an estimate. A guess is worded as one, with the estimate on the other reading."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from silicon_playbook import formats
from silicon_playbook.inputs.actuals.entries import UNPLANNED
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.tracking.estimate import Estimate
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.guesses import Otherwise
from silicon_playbook.tracking.netting import Basis
from silicon_playbook.tracking.outlook import is_far_off
from silicon_playbook.tracking.variance import Month

_ROUNDING = 1.0
_MATERIAL = 0.005
"""Of the approved spend: another reading that moves the estimate by less is not given."""
_BASES: dict[Basis, str] = {
    "accrual": "a contract’s full rate with no prepayment, as accounts on an accrual basis have it",
    "full rate": "both the prepayment and the contract’s full rate",
}
_GIVE_HOURS = "To settle it, add a column of chip-hours."


@dataclass(frozen=True)
class Notes:
    taken: Estimate
    otherwise: Callable[[Otherwise], float]
    """Gives the estimate on another reading."""
    forecast: Forecast

    def __iter__(self) -> Iterator[str]:
        for notes in (self._coverage, self._prepayments, self._early_or_late, self._credits, self._trends):
            yield from notes()

    @property
    def _months(self) -> Sequence[Month]:
        return self.taken.months

    def _money(self, amount: float) -> str:
        return formats.money(abs(amount), self.forecast.result.currency)

    def _if(self, condition: str, reading: Otherwise, settle: str = "", beside: float = 0.0) -> str:
        """Sentences to append, or nothing if that reading gives about the estimate, with or without `beside`."""
        other = self.otherwise(reading)
        if min(abs(other - self.taken.total - more) for more in (0.0, beside)) <= _MATERIAL * self.forecast.plan.spend:
            return ""
        return f" If {condition}, the estimate is {self._money(other)}. {settle}".rstrip()

    def _coverage(self) -> Iterator[str]:
        months, sellers = self._months, {stream.provider for stream in self.forecast.streams}
        for row in (month.row for month in months):
            if not row.streams.any() or row.entry.line == UNPLANNED:
                yield f"{row.scope}: nothing was forecast. It counts as spent, and is not expected again."
            elif (seller := row.entry.provider) and seller not in sellers:
                yield f"A bill is from {provider_name(seller)}, and the plan was priced with another seller."
        if months:
            firsts = {month.variance.first.replace(day=1) for month in months}
            if gaps := {day for day in self.forecast.opens if day < max(firsts) and day.replace(day=1) not in firsts}:
                yield f"No spend was given for {formats.month_spans(gaps)}, so the estimate takes the forecast there."
        if idle := [month.variance.first for month in months if month.measured.has_idle_contract]:
            yield (
                f"In {formats.month_spans(idle)}, fewer chip-hours were used than a contract pays for. "
                "The split counts the hours that were paid for."
            )

    def _prepayments(self) -> Iterator[str]:
        for scope, month in {month.variance.scope: month for month in self._months}.items():
            taken, other = month.bases
            settle = "To settle it, track the seller’s FOCUS bill." if month.measured.hours else _GIVE_HOURS
            if taken != "cash":
                prepaid = sum(one.timing.prepaid for one in self._months if one.variance.scope == scope)
                effect = (
                    "The forecast’s prepayment is spread over its term to match."
                    if taken == "accrual"
                    else f"So {self._money(prepaid)} is taken as paid twice, and comes off what is to come."
                )
                doubt = self._if("the higher rent is an overrun", "other basis", settle)
                yield f"{scope}: the figures look like {_BASES[taken]}. {effect}{doubt}"
            elif other != "cash" and (doubt := self._if("that is so", "other basis", settle)):
                yield f"{scope}: the excess is taken as an overrun, but the figures may hold {_BASES[other]}.{doubt}"

    def _early_or_late(self) -> Iterator[str]:
        if (timing := sum(month.timing.one_offs.timing for month in self._months)) > 0.01:
            yield (
                f"{self._money(timing)} looks like an early payment of a purchase or prepayment, so it comes off what "
                f"is to come.{self._if('it was an overrun', 'no early payment')}"
            )
        elif timing < -0.01:
            yield (
                f"{self._money(timing)} of purchases or prepayments was due and is not in the figures, so it counts as "
                "still owed."
            )
        if (early := sum(month.timing.runs for month in self._months)) > 0.01:
            yield (
                f"{self._money(early)} looks like a training run that started early, so it comes off what is to come."
                + self._if("it was extra work", "no early run", "The run’s own months will settle it.")
            )
        settle = "To settle it, give the chip-hours, and name each amount’s line and workload."
        if doubt := self._if("it is a payment in parts or an early training run", "steady is early", settle):
            yield f"An excess that repeats from month to month is taken as an overrun.{doubt}"
        if late := self.taken.to_come.late_runs:
            yield (
                f"Training runs are {self._money(late)} behind the forecast. That is taken as late, and not as saved."
            )

    def _credits(self) -> Iterator[str]:
        gone = self.taken.credits_gone
        if (credits := sum(month.timing.credits.timing for month in self._months) - gone) > _ROUNDING:
            yield (
                f"{self._money(credits)} of credits was forecast and seems not to be in the figures, so it is taken as "
                f"still to come. If it never comes, the estimate is {self._money(self.taken.total + credits)}."
                + self._if("more use has already spent it", "credits used up", _GIVE_HOURS, beside=credits)
            )
        elif doubt := self._if("some are still to come", "credits left", _GIVE_HOURS):
            yield f"Rent fell due sooner than forecast, so more use looks to have spent the credits.{doubt}"
        elif credits < -_ROUNDING:
            yield f"{self._money(credits)} of credits looks to have been used early, so it is not expected again."
        if gone > _ROUNDING:
            yield (
                f"{self._money(gone)} of credits did not come off the rent, and is not expected to: it was booked as "
                "other spend, or no rent is left for it to pay."
            )

    def _trends(self) -> Iterator[str]:
        to_come, doubt = self.taken.to_come, self._if("it goes on", "all sets a trend")
        for scope in to_come.too_small:
            yield (
                f"{scope}: spend is far from the forecast, but the months tracked are too small a part of it to set a "
                f"trend. The rest stays as it was forecast.{doubt}"
            )
        if doubt and not to_come.too_small:
            yield f"Spend while a purchase is late looks to be for what stands in for it, so it sets no trend.{doubt}"
        for trend in to_come.trends:
            if is_far_off(ratio := trend.price * trend.volume):
                yield (
                    f"{trend.scope}: recent spend is {formats.percent(ratio)} of the forecast. Before you rely on the "
                    "estimate, check that it covers the same lines as the forecast does, and only this plan."
                )
