"""The inputs that costs depend on, each named by the key that `--set` pins it with."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.catalogue import Assumption, load_assumptions
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.ranges import Z_90, Range
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.inputs.terms import Basis
from silicon_playbook.inputs.workloads import BaseWorkload, RunWorkload

Style = Literal["money", "percent", "number"]
ASSUMED = "assumptions."
PRICE = f"{ASSUMED}price:"
SPEED = f"{ASSUMED}speed:"
PORTING = f"{ASSUMED}porting:"
SIGMA_DIGITS = 2
"""A prediction's width is rounded, so that layouts of nearly the same width share their draws."""


@dataclass(frozen=True, eq=False)
class Variable:
    key: str
    label: str
    range: Range
    unit: str = ""
    style: Style = "number"
    basis: Basis = "profile"
    source: str = ""
    as_of: str = ""
    note: str = ""
    in_usd: bool = False
    """Whether it is stated in US dollars, whatever the profile's currency."""
    errors: tuple[str, str] | None = None
    """In place of its key, the names that seed its draws: its own error, and one that it has in common with others."""


_WORKLOAD_FIELDS: dict[str, tuple[str, str, Style]] = {
    "tokens": ("Size of a run of", "tokens", "number"),
    "rollouts": ("Size of a run of", "rollouts", "number"),
    "requests_per_month": ("Load of", "requests a month", "number"),
    "runs_per_year": ("Frequency of", "runs a year", "number"),
    "fallback_share": ("Time in operators that fall back for", "of a step", "percent"),
    "input_tokens": ("Prompt length of", "tokens", "number"),
    "output_tokens": ("Answer length of", "tokens", "number"),
    "average_requests_per_second": ("Average load of", "requests a second", "number"),
    "peak_to_average": ("Peak load of", "times the average", "number"),
    "growth_per_year": ("Growth in the load of", "a year", "percent"),
    "duty_cycle": ("Time that a device is busy with", "of the day", "percent"),
}


class Variables:
    """The variables that the profile and the catalogue state. Prices belong to offers."""

    def __init__(self, inputs: Inputs) -> None:
        finance, facility, team = inputs.profile.finance, inputs.profile.facility, inputs.profile.team
        self.discount_rate = Variable(
            "finance.discount_rate", "Discount rate", finance.discount_rate, "a year", "percent"
        )
        self.price_change = Variable(
            "finance.price_change_per_year",
            "Change in rental prices",
            finance.price_change_per_year,
            "a year",
            "percent",
        )
        self.value_of_a_day = Variable(
            "finance.value_of_a_day", "Value of a day saved", finance.value_of_a_day, "a day", "money"
        )
        self.power_price = Variable(
            "facility.power_price_per_kwh", "Electricity", facility.power_price_per_kwh, "a kWh", "money"
        )
        self.pue = Variable("facility.pue", "PUE", facility.pue, "times the IT load")
        self.engineer = Variable("team.monthly_cost", "An engineer", team.monthly_cost, "a month", "money")
        # A record's catalogue lacks the assumptions that came after it.
        assumptions = load_assumptions() | inputs.catalogue.assumptions
        self._assumed = {name: _assumed(found) for name, found in assumptions.items()}
        self._of_workloads = {
            (workload.name, field): _of_workload(workload, field, stated)
            for workload in inputs.profile.workloads
            for field in _WORKLOAD_FIELDS
            if field in type(workload).model_fields and (stated := getattr(workload, field)) is not None
        }

    def assumed(self, name: str) -> Variable:
        return self._assumed[name]

    def of(self, workload: BaseWorkload, field: str) -> Variable:
        return self._of_workloads[workload.name, field]


def _of_workload(workload: BaseWorkload, field: str, stated: Range) -> Variable:
    label, unit, style = _WORKLOAD_FIELDS[field]
    unit = unit if isinstance(workload.model, Model) else unit.replace("tokens", "samples")
    return Variable(f"workloads.{workload.name}.{field}", f"{label} {workload.name}", stated, unit, style)


def _assumed(assumption: Assumption) -> Variable:
    in_usd = assumption.unit.startswith("USD ")
    is_share = assumption.unit.startswith(("of ", "a year"))
    return Variable(
        key=ASSUMED + assumption.id,
        label=assumption.label,
        range=assumption.value,
        unit=assumption.unit.removeprefix("USD "),
        style="money" if in_usd else "percent" if is_share else "number",
        basis=assumption.basis,
        source=assumption.source,
        as_of=assumption.as_of,
        note=assumption.note,
        in_usd=in_usd,
    )


def speed_key(workload: str, accelerator: str) -> str:
    return f"{SPEED}{workload}:{accelerator}"


def speed_variable(workload: BaseWorkload, accelerator: Accelerator, log_sigma: float) -> Variable:
    """Real speed over predicted speed. One key serves every fleet size and metric; only the width differs."""
    # The prediction errs alike for like work, so dividing a workload in two does not hedge it.
    work = f"{workload.model.name}:{'training' if isinstance(workload, RunWorkload) else 'inference'}"
    return _speed(
        workload.name, work, accelerator.id, accelerator.name, accelerator.platform, round(log_sigma, SIGMA_DIGITS)
    )


@lru_cache(maxsize=4096)
def _speed(workload: str, work: str, accelerator: str, name: str, platform: str, log_sigma: float) -> Variable:
    spread = math.exp(Z_90 * log_sigma)
    return Variable(
        key=speed_key(workload, accelerator),
        label=f"Speed of {workload} on {name}",
        range=Range(low=1 / spread, high=spread, minimum=0),
        unit="of the prediction",
        style="percent",
        basis="estimate",
        note="The performance model's 80% interval",
        errors=(f"{work}:{accelerator}", f"{work}:platform:{platform}"),
    )
