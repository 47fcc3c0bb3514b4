"""Facts about a plan's software platforms, and the team that must work on them."""

from typing import get_args

from silicon_playbook import formats
from silicon_playbook.demand.operators import lacks_operators, unmet_needs
from silicon_playbook.demand.pilots.standings import on_platform
from silicon_playbook.guidance.facts.table import FactTable, FactValue, FactValues, PlanFact
from silicon_playbook.inputs.catalogue import Support
from silicon_playbook.inputs.model import Model
from silicon_playbook.narrative.checklists import plan as words
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Experience
from silicon_playbook.result.plans import Placement, Plan

facts: FactTable[PlanFact] = FactTable()


@facts.add
def operators(report: Report, plan: Plan) -> FactValues:
    return (operator_coverage(report, placement) for placement in plan.placements)


def operator_coverage(report: Report, placement: Placement) -> FactValue:
    """Returns the share of the work's time that runs natively: by a pilot, by experience, or else as is expected."""
    if placement.is_service:
        return FactValue(1.0, words.operators_at_a_service(placement), formats.percent)
    workload, platform = report.workload(placement.workload), report.platform(placement)
    accelerator = report.inputs.catalogue.accelerators[placement.accelerator]
    if pilot := on_platform(workload, accelerator, report.scenario):
        value = 1 - (pilot.fallback_share or 0.0) if pilot.shows_operators else "failed"
        return FactValue(value, words.operators_in_a_pilot(pilot, platform), formats.percent)
    if not report.is_new(placement):
        return FactValue(1.0, words.experience(platform, "runs it"), formats.percent)
    if workload.fallback_share is not None and lacks_operators(workload, accelerator, report.scenario):
        share = workload.fallback_share.median
        return FactValue(1 - share, words.operators_as_stated(placement, platform, share), formats.percent)
    return FactValue(platform.operator_coverage, words.operators_by_catalogue(placement, platform), formats.percent)


@facts.add
def unsupported_needs(report: Report, plan: Plan) -> FactValues:
    """How many of a workload's `needs` the engine counts as unmet. A per-token service runs its provider's software."""
    for placement in plan.placements:
        workload = report.workload(placement.workload)
        if workload.needs and not placement.is_service:
            unmet = unmet_needs(workload, report.inputs.catalogue.accelerators[placement.accelerator], report.scenario)
            yield FactValue(len(unmet), words.unsupported_needs(report, placement, unmet))


@facts.add
def ported_design_changes(report: Report, plan: Plan) -> FactValues:
    for placement in filter(report.is_new, plan.placements):
        how_often = report.workload(placement.workload).architecture_changes
        yield FactValue(how_often, words.ported_design_changes(placement, report.platform(placement), how_often))


@facts.add
def framework_support(report: Report, plan: Plan) -> FactValues:
    """Of the team's best-supported framework."""
    for placement in plan.placements:
        if placement.is_service:
            yield FactValue("not needed", words.NO_FRAMEWORK)
            continue
        platform = report.platform(placement)
        levels = {name: platform.frameworks.get(name, "no") for name in report.profile.team.frameworks}
        best = min(levels, key=lambda name: get_args(Support).index(levels[name]), default=None)
        # As in the engine, a team that runs the platform has a way to use it that the catalogue does not know.
        if best and (levels[best] != "no" or report.is_new(placement)):
            yield FactValue(levels[best], words.framework_support(best, platform, levels[best]))


@facts.add
def community(report: Report, plan: Plan) -> FactValues:
    for placement in plan.placements:
        platform = report.platform(placement)
        yield FactValue(platform.community, words.community(placement, platform))


@facts.add
def sellers(report: Report, plan: Plan) -> FactValues:
    """How many sell the platform's hardware or, for a per-token service, the same model."""
    for placement in plan.placements:
        count = len(_sellers(report, placement))
        yield FactValue(count or None, words.sellers(placement, report.platform(placement), count))


def _sellers(report: Report, placement: Placement) -> set[str]:
    prices, chips = report.inputs.prices, report.inputs.catalogue.accelerators
    model = report.workload(placement.workload).model
    if placement.is_service and isinstance(model, Model):
        return {price.provider for price in prices.token_prices if price.model == (placement.stand_in or model.id)}
    return {
        price.provider
        for price in prices.prices
        if price.offer_class not in ("estimate", "cross-check")
        and price.accelerator in chips
        and chips[price.accelerator].platform == placement.platform
    }


@facts.add
def experience(report: Report, plan: Plan) -> FactValues:
    piloted = {port.platform for port in plan.ports if port.piloted}
    for placement in plan.placements:
        state: Experience = "a service" if placement.is_service else "runs it"
        if report.is_new(placement):
            state = "piloted it" if placement.platform in piloted else "new to it"
        yield FactValue(state, words.experience(report.platform(placement), state))


@facts.add
def porting_load(report: Report, plan: Plan) -> FactValues:
    """The share of the team's engineer-months over the horizon that goes on ports."""
    effort = sum(port.months * port.engineers for port in plan.ports)
    available = report.profile.team.engineers * report.result.horizon_months
    share = effort / available if available else None if plan.ports else 0.0
    yield FactValue(share, words.porting_load(report, effort, share), formats.percent)


@facts.add
def operating_load(report: Report, plan: Plan) -> FactValues:
    """The cost of operations staff, as a share of the team's own cost over the horizon."""
    team, staff = report.profile.team, plan.costs.get("staff", 0.0)
    payroll = team.engineers * team.monthly_cost.median * report.result.horizon_months
    share = staff / payroll if payroll else None if staff else 0.0
    yield FactValue(share, words.operating_load(report, staff, share), formats.percent)
