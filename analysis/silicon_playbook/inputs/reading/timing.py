"""When a workload runs: its span, the dates of its runs and the shape of its day."""

from statistics import fmean

from silicon_playbook.inputs.horizon import Horizon, workload_faults
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.context import Section
from silicon_playbook.inputs.reading.keys import WORKLOAD_TYPES, keys_of

_HOURS_A_DAY = 24


def settle_timing(workload: Section, proposal: Section, horizon: Horizon | None, horizon_years: float) -> None:
    """Checks the dates, and works out `runs_per_year` and `peak_to_average` from the lists that replace them."""
    values = workload.values
    if "kind" not in values:
        return
    faults = workload_faults(values, horizon, horizon_years)
    workload.refuse_all(faults)
    if "load_by_hour" in values:
        _settle_day(workload)
    if "run_dates" not in values:
        return
    values["run_dates"] = tuple(sorted(values["run_dates"]))
    if not proposal.given("start"):
        workload.refuse("run_dates", "needs proposal.start, since the start would otherwise move with the prices")
    elif horizon and not faults:
        _derive(workload, "runs_per_year", len(values["run_dates"]) / horizon.years_of(values))


def _settle_day(workload: Section) -> None:
    loads = workload.values["load_by_hour"]
    if len(loads) != _HOURS_A_DAY:
        workload.refuse("load_by_hour", f"expected 24 numbers, one for each hour from midnight, not {len(loads):,}")
    elif not any(loads):
        workload.refuse("load_by_hour", "every hour is zero; make at least one positive")
    else:
        _derive(workload, "peak_to_average", 1 / fmean(load / max(loads) for load in loads))


def _derive(workload: Section, name: str, value: float) -> None:
    """With the bounds that the key would have had if it were written."""
    form = keys_of(WORKLOAD_TYPES[workload.values["kind"]])[name].number
    bounds = {"minimum": form.minimum, "maximum": form.maximum} if form else {}
    value = round(value, 12)
    workload.values[name] = Range(low=value, high=value, **bounds)
