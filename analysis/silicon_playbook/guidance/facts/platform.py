"""Facts about a plan's software platforms, and the team that must work on them."""

from typing import get_args

from silicon_playbook import formats
from silicon_playbook.demand.pilots.standings import PilotStanding, on_platform, standings
from silicon_playbook.guidance.facts.reading import FactTable, FactValue, PlanFact, Readings
from silicon_playbook.guidance.wording import needs_in_words
from silicon_playbook.inputs.catalogue import Support
from silicon_playbook.inputs.model import Model
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Placement, Plan

facts: FactTable[PlanFact] = FactTable()


@facts.add
def operators(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        if placement.is_service:
            yield FactValue(
                1.0,
                f"The provider already serves the model for {formats.quoted(placement.workload)}.",
                formats.percent,
            )
        else:
            yield operator_coverage(report, placement)


def operator_coverage(report: Report, placement: Placement) -> FactValue:
    """The share of the work that runs natively: by a pilot, by experience, or else by the rule of thumb."""
    workload, platform = report.workload(placement.workload), report.platform(placement)
    value: float | str | None = platform.operator_coverage
    words = f"{platform.name} runs {platform.operators}"
    if platform.id in report.profile.team.platforms:
        value, words = 1.0, f"The team already runs {platform.name}"
    elif value != 1:
        words += f", and no pilot has shown that this covers {formats.quoted(workload.name)}"
    if piloted := _operators_shown(report, placement):
        share = piloted.fallback_share
        where = f"your pilot of {formats.quoted(workload.name)} on {platform.name}"
        if not piloted.shows_operators:
            value, words = "failed", f"The operator check failed in {where}"
        elif share:
            value, words = (
                1 - share,
                f"Operators fell back for {formats.percent(share)} of the time in {where}",
            )
        else:
            value, words = 1.0, f"The operators ran natively in {where}"
    return FactValue(value, f"{words}.", formats.percent)


@facts.add
def unsupported_needs(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        workload, platform = report.workload(placement.workload), report.platform(placement)
        missing = [need for need in workload.needs if need not in platform.supports]
        piloted = _operators_shown(report, placement)
        if missing and not (piloted and piloted.checks.get("operators")):
            words = (
                f"Until a pilot shows otherwise, {platform.name} lacks {needs_in_words(missing)} for"
                f" {formats.quoted(workload.name)}."
            )
            yield FactValue(len(missing), words)
        elif workload.needs:
            yield FactValue(
                0,
                f"{platform.name} supports {needs_in_words(workload.needs)} for {formats.quoted(workload.name)}.",
            )


@facts.add
def ported_design_changes(report: Report, plan: Plan) -> Readings:
    for placement in filter(report.is_new, plan.placements):
        changes = report.workload(placement.workload).architecture_changes
        name = report.platform(placement).name
        yield FactValue(
            changes,
            f"The design of {formats.quoted(placement.workload)} {changes} changes, and its port to {name}"
            " must follow.",
        )


@facts.add
def framework_support(report: Report, plan: Plan) -> Readings:
    best_first = get_args(Support)
    for placement in plan.placements:
        platform = report.platform(placement)
        if placement.is_service:
            yield FactValue("not needed", "A per-token service needs no framework.")
            continue
        levels = {name: platform.frameworks.get(name, "no") for name in report.profile.team.frameworks}
        for name in sorted(levels, key=lambda name: best_first.index(levels[name]))[:1]:
            level = {"no": "none", "bridge": "through a bridge"}.get(levels[name], levels[name])
            yield FactValue(levels[name], f"Support for {formats.FRAMEWORKS[name]} on {platform.name}: {level}.")


@facts.add
def community(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        platform = report.platform(placement)
        name = "a per-token service" if placement.is_service else platform.name
        yield FactValue(platform.community, f"Tools and community for {name}: {platform.community}.")


@facts.add
def sellers(report: Report, plan: Plan) -> Readings:
    for placement in plan.placements:
        found = _sellers(report, placement)
        what = (
            f"the model for {formats.quoted(placement.workload)}"
            if placement.is_service
            else report.platform(placement).name
        )
        if found:
            yield FactValue(len(found), f"The prices in force name {formats.count(len(found), 'seller')} of {what}.")
        else:
            yield FactValue(None, f"The prices in force name no seller of {what}.")


def _sellers(report: Report, placement: Placement) -> set[str]:
    prices, chips = report.inputs.prices, report.inputs.catalogue.accelerators
    model = report.workload(placement.workload).model
    if placement.is_service and isinstance(model, Model):
        return {price.provider for price in prices.token_prices if price.model == model.id}
    return {
        price.provider
        for price in prices.prices
        if price.offer_class not in ("estimate", "cross-check")
        and price.accelerator in chips
        and chips[price.accelerator].platform == placement.platform
    }


@facts.add
def experience(report: Report, plan: Plan) -> Readings:
    ports = {port.platform: port for port in plan.ports}
    for placement in plan.placements:
        name, port = report.platform(placement).name, ports.get(placement.platform)
        if placement.is_service:
            yield FactValue("a service", "A per-token service needs only a short integration.")
        elif not report.is_new(placement):
            yield FactValue("runs it", f"The team already runs {name}.")
        elif port and port.piloted:
            yield FactValue("piloted it", f"The team has piloted {name}, but does not yet run it.")
        else:
            yield FactValue("new to it", f"The team has neither run {name} nor passed a pilot on it.")


@facts.add
def porting_load(report: Report, plan: Plan) -> Readings:
    effort = sum(port.months * port.engineers for port in plan.ports)
    available = report.profile.team.engineers * report.result.horizon_months
    if not plan.ports:
        yield FactValue(0.0, "There is nothing to port.", formats.percent)
    elif not available:
        yield FactValue(None, "The profile names no engineers to do the port.", formats.percent)
    else:
        words = (
            f"Porting takes {formats.count(round(effort, 1), 'engineer-month')},"
            f" {formats.percent(effort / available)} of the team's time over"
            f" {formats.months(report.result.horizon_months)}."
        )
        yield FactValue(effort / available, words, formats.percent)


@facts.add
def operating_load(report: Report, plan: Plan) -> Readings:
    team = report.profile.team
    payroll = team.engineers * team.monthly_cost.median * report.result.horizon_months
    staff = plan.costs.get("staff", 0.0)
    if not staff:
        yield FactValue(0.0, "It needs no operators.", formats.percent)
    elif not payroll:
        yield FactValue(None, "The profile gives the team no cost to compare with.", formats.percent)
    else:
        words = f"Operations cost {report.money(staff)}, as much as {formats.percent(staff / payroll)} of the team."
        yield FactValue(staff / payroll, words, formats.percent)


def _operators_shown(report: Report, placement: Placement) -> PilotStanding | None:
    """The pilots that say how its operators run there."""
    accelerator = report.inputs.catalogue.accelerators.get(placement.accelerator)
    if accelerator and not placement.is_service:
        return on_platform(report.workload(placement.workload), accelerator, report.scenario)
    own = (one for one in standings(report.scenario) if one.provider == placement.provider)
    return next((one for one in own if one.workload == placement.workload and "operators" in one.checks), None)
