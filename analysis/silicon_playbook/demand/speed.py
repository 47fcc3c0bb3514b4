"""Operators that a platform lacks, and what falling back on slower ones costs."""

from silicon_playbook.arrays import Values
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.profile import Pilot
from silicon_playbook.inputs.workloads import BaseWorkload
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import speed_variable


def pilots_of(workload: BaseWorkload, accelerator: Accelerator, scenario: Scenario) -> list[Pilot]:
    """Those run on the hardware itself, not on a service."""
    return [
        pilot
        for pilot in scenario.profile.pilots
        if (pilot.workload, pilot.accelerator, pilot.provider) == (workload.name, accelerator.id, None)
    ]


def unmet_needs(workload: BaseWorkload, accelerator: Accelerator, scenario: Scenario) -> list[str]:
    """Needs that neither the platform's record, the team's own use of it, nor a pilot vouches for."""
    catalogue = scenario.inputs.catalogue
    shown = any(
        pilot.workload == workload.name
        and pilot.accelerator
        and catalogue.accelerators[pilot.accelerator].platform == accelerator.platform
        and (pilot.checks.get("operators") == "pass" or pilot.fallback_share is not None)
        for pilot in scenario.profile.pilots
    )
    if shown or accelerator.platform in scenario.profile.team.platforms:
        return []
    return [need for need in workload.needs if need not in catalogue.platforms[accelerator.platform].supports]


def slowdown(fallback_share: Values, times_slower: Values) -> Values:
    """Only the share of the time that falls back is slowed."""
    return 1 + fallback_share * (times_slower - 1)


def fallback_slowdown(workload: BaseWorkload, accelerator: Accelerator, scenario: Scenario) -> Values:
    pilots = pilots_of(workload, accelerator, scenario)
    if any(pilot.tokens_per_second or pilot.tpot_ms for pilot in pilots):
        return 1.0  # A measured speed already holds whatever fell back.
    share: Values = max((pilot.fallback_share or 0.0 for pilot in pilots), default=0.0)
    lacks_operators = unmet_needs(workload, accelerator, scenario) or (
        not workload.needs and not pilots and accelerator.platform not in (*scenario.profile.team.platforms, "cuda")
    )
    if workload.fallback_share is not None and lacks_operators:
        share = scenario[scenario.variables.of(workload, "fallback_share")]
    elif not share:
        return 1.0
    return slowdown(share, scenario.assumed("fallback_slowdown"))


def time_over_predicted(
    workload: BaseWorkload, accelerator: Accelerator, log_sigma: float, scenario: Scenario
) -> Values:
    """In each draw: the model's error, and operators that fall back."""
    speed = scenario[speed_variable(workload, accelerator, log_sigma)]
    return fallback_slowdown(workload, accelerator, scenario) / speed
