"""What advice is drawn from: the inputs and the findings, with the look-ups that several rules share."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from silicon_playbook import formats
from silicon_playbook.demand.pilots.standings import (
    PilotStanding,
    at_service,
    failure,
    on_hardware,
    on_platform,
    standings,
)
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.catalogue import SERVICE_PLATFORM, Platform
from silicon_playbook.inputs.checklist_rules import ChecklistRules
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.inputs.workloads import Workload, unit_of_work
from silicon_playbook.result.confidence import FlipPoint, VariableRow
from silicon_playbook.result.findings import Findings
from silicon_playbook.result.plans import Footprint, Placement, Plan
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import speed_key


@dataclass(frozen=True)
class Case:
    inputs: Inputs
    findings: Findings

    @property
    def profile(self) -> Profile:
        return self.inputs.profile

    @property
    def rules(self) -> ChecklistRules:
        return self.inputs.catalogue.checklists

    @property
    def years(self) -> float:
        return self.findings.horizon_months / MONTHS_PER_YEAR

    @property
    def leading_plan(self) -> Plan | None:
        """The advised plan, or failing that the best of those that only break the budget."""
        return next(iter((*self.findings.ordered_plans, *self.findings.over_budget)), None)

    @property
    def status_quo(self) -> Plan | None:
        plan_id = self.findings.recommendation.status_quo
        return self.findings.plan(plan_id) if plan_id else None

    def money(self, amount: float) -> str:
        return formats.money(amount, self.findings.currency)

    def assumed(self, name: str) -> float:
        return self.profile.assumptions.get(name, self.inputs.catalogue.assumptions[name].value).median

    def day(self, month: int) -> date:
        """The first day of that month of the cash flows."""
        return months_after(self.findings.start, month)

    def workload(self, placement: Placement) -> Workload:
        return next(workload for workload in self.profile.workloads if workload.name == placement.workload)

    def unit(self, placement: Placement) -> str:
        return unit_of_work(self.workload(placement))

    def platform(self, placement: Placement) -> Platform:
        """The software that the team works with: for a per-token service, only its API."""
        return self.inputs.catalogue.platforms[SERVICE_PLATFORM if is_service(placement) else placement.platform]

    def is_new(self, placement: Placement) -> bool:
        """Whether the team must take on this placement's hardware platform."""
        return not is_service(placement) and placement.platform not in self.profile.team.platforms

    @cached_property
    def gpu_platforms(self) -> set[str]:
        return {chip.platform for chip in self.inputs.catalogue.accelerators.values() if chip.design == "gpu"}

    @cached_property
    def scenario(self) -> Scenario:
        return Scenario(self.inputs)

    @cached_property
    def without_pilots(self) -> Scenario:
        return self.scenario.with_profile(self.profile.model_copy(update={"pilots": ()}))

    def has_failed(self, placement: Placement) -> bool:
        """Whether the latest pilots rule it out."""
        workload, scenario = self.workload(placement), self.scenario
        if is_service(placement):
            own = at_service(
                workload, placement.provider, placement.stand_in or getattr(workload.model, "id", ""), scenario
            )
            return failure(workload, own, placement.platform, placement.provider, scenario) is not None
        own = on_hardware(workload, self.inputs.catalogue.accelerators[placement.accelerator], scenario)
        return failure(workload, own, placement.platform, None, scenario) is not None

    def operators_shown(self, placement: Placement) -> PilotStanding | None:
        """The pilots that say how its operators run there."""
        accelerator = self.inputs.catalogue.accelerators.get(placement.accelerator)
        if accelerator and not is_service(placement):
            return on_platform(self.workload(placement), accelerator, self.scenario)
        own = (one for one in standings(self.scenario) if one.provider == placement.provider)
        return next((one for one in own if one.workload == placement.workload and "operators" in one.checks), None)

    @cached_property
    def variables(self) -> dict[str, VariableRow]:
        return {variable.key: variable for variable in self.findings.variables}

    def speed(self, placement: Placement) -> VariableRow | None:
        """Real speed over predicted speed."""
        return self.variables.get(speed_key(placement.workload, placement.accelerator))

    def flip(self, key: str, direction: str) -> FlipPoint | None:
        flips = self.findings.confidence.flip_points
        return next((flip for flip in flips if flip.key == key and flip.direction == direction), None)


def is_service(placement: Placement) -> bool:
    return placement.procurement == "per-token"


def housed(plan: Plan) -> list[tuple[Placement, Footprint]]:
    """Each fleet in a machine room, once, with the first placement that runs on it."""
    return [(p, p.footprint) for p in plan.placements if p.footprint and p.footprint.site in ("own", "colocation")]
