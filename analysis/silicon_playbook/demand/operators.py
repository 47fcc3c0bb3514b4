"""Operators that a platform lacks, and what falling back on slower ones costs."""

from silicon_playbook.arrays import Values
from silicon_playbook.demand.pilots.standings import on_hardware, on_platform
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.workloads import BaseWorkload
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.scenario.variables import SIGMA_DIGITS, speed_variable


def unmet_needs(workload: BaseWorkload, accelerator: Accelerator, scenario: Scenario) -> list[str]:
    """Needs that neither the platform's record, the team's own use of it, nor a pilot vouches for."""
    catalogue = scenario.inputs.catalogue
    known = on_platform(workload, accelerator, scenario)
    if (known and known.shows_operators) or accelerator.platform in scenario.profile.team.platforms:
        return []
    return [need for need in workload.needs if need not in catalogue.platforms[accelerator.platform].supports]


def lacks_operators(workload: BaseWorkload, accelerator: Accelerator, scenario: Scenario) -> bool:
    """Returns whether the workload's own `fallback_share` applies there."""
    if workload.needs:
        return bool(unmet_needs(workload, accelerator, scenario))
    piloted = on_hardware(workload, accelerator, scenario)
    is_known = accelerator.platform in (*scenario.profile.team.platforms, "cuda")
    return not (is_known or (piloted and piloted.shows_operators))


def slowdown(fallback_share: Values, times_slower: Values) -> Values:
    """The whole time as a multiple, when only `fallback_share` of it is that many times slower."""
    return 1 + fallback_share * (times_slower - 1)


def fallback_slowdown(workload: BaseWorkload, accelerator: Accelerator, scenario: Scenario) -> Values:
    """How many times longer the work takes for operators that fall back, in each draw."""
    piloted = on_hardware(workload, accelerator, scenario)
    if piloted and piloted.timing("tokens_per_second", "tpot_ms"):
        return 1.0  # A measured speed already holds whatever fell back.
    share: Values = (piloted and piloted.fallback_share) or 0.0
    if workload.fallback_share is not None and lacks_operators(workload, accelerator, scenario):
        share = scenario[scenario.variables.of(workload, "fallback_share")]
    elif not share:
        return 1.0
    return slowdown(share, scenario.assumed("fallback_slowdown"))


def time_over_predicted(
    workload: BaseWorkload, accelerator: Accelerator, log_sigma: float, scenario: Scenario
) -> Values:
    """Real time as a multiple of the predicted time, in each draw: the model's error, and operators that fall back."""
    return _time_over_predicted(workload, accelerator, round(log_sigma, SIGMA_DIGITS), scenario)


@remembered
def _time_over_predicted(
    workload: BaseWorkload, accelerator: Accelerator, log_sigma: float, scenario: Scenario
) -> Values:
    speed = scenario[speed_variable(workload, accelerator, log_sigma)]
    return fallback_slowdown(workload, accelerator, scenario) / speed
