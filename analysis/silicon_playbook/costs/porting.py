"""What it costs, and how long it takes, to pilot and take on a new platform or service."""

import math
from typing import NamedTuple

from silicon_playbook.costs.flows import Flow
from silicon_playbook.demand.pilots.standings import standings
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.scenario.calendar import Span, whole_months
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.scenario.variables import PORTING, Variable

CHANGE_RATES = ("rarely", "sometimes", "often")


class Porting(NamedTuple):
    """Paid once, however many workloads move."""

    platform: str
    service: str | None = None
    """The provider, where the work goes to a per-token service and needs only an integration."""
    unmeasured: bool = False
    """Whether the team knows the service, and must still measure its speed for this work."""

    @property
    def id(self) -> str:
        return self.platform if self.service is None else f"{self.platform}:{self.service}"


def porting_for(platform: str, scenario: Scenario, service: str | None = None) -> Porting | None:
    return None if platform in scenario.profile.team.platforms else Porting(platform, service)


def porting_name(porting: Porting, scenario: Scenario) -> str:
    if porting.service is not None:
        return f"{provider_name(porting.service)}'s service"
    return scenario.inputs.catalogue.platforms[porting.platform].name


def porting_months(porting: Porting, scenario: Scenario) -> Variable:
    if porting.service is not None:
        return scenario.variables.assumed("integration_months")
    return _months_variable(porting, scenario)


@remembered
def _months_variable(porting: Porting, scenario: Scenario) -> Variable:
    team, platform = scenario.profile.team, scenario.inputs.catalogue.platforms[porting.platform]
    label = f"Time to port to {platform.name}"
    if platform.id in team.porting_months:
        return Variable(f"team.porting_months.{platform.id}", label, team.porting_months[platform.id], "months")
    known = [platform.porting_months_from.get(framework, platform.porting_months) for framework in team.frameworks]
    months = min(known, key=lambda months: months.median, default=platform.porting_months)
    return Variable(PORTING + platform.id, label, months, "months", basis="assumption", note="An undated rule of thumb")


def porting_engineers(porting: Porting, scenario: Scenario) -> float:
    """How many engineers work on the port."""
    return (
        scenario.profile.team.engineers
        if porting.service is None
        else scenario.assumption_median("integration_engineers")
    )


def hiring_months(porting: Porting, scenario: Scenario) -> int:
    """The whole months of hiring before a pilot or a port can begin. A per-token service needs none."""
    return whole_months(scenario.profile.team.hiring_months) if porting.service is None else 0


@remembered
def pilot_span(porting: Porting | None, scenario: Scenario) -> Span:
    """The months of the pilot, before whose end nothing is signed. Empty where no pilot is needed."""
    if porting is None or piloted_successfully(porting, scenario):
        return Span(0, 0)
    first, approved = hiring_months(porting, scenario), scenario.inputs.approved
    left = approved.pilot_months_left.get(porting.id) if approved else None
    return Span(first, first + (left or whole_months(scenario.assumption_median("pilot_months"))))


def pilot_engineers(porting: Porting, scenario: Scenario) -> float:
    """How many engineers run the pilot. Trying a per-token service takes no more people than integrating it."""
    most = scenario.assumption_median("pilot_engineers")
    return most if porting.service is None else min(most, scenario.assumption_median("integration_engineers"))


def months_until_ported(porting: Porting | None, scenario: Scenario) -> float:
    """The median months from the start until the port is done, with any hiring."""
    if porting is None:
        return 0.0
    return hiring_months(porting, scenario) + scenario.range_of(porting_months(porting, scenario)).median


def port_flow(porting: Porting, scenario: Scenario) -> Flow:
    """Months x engineers x monthly cost, spread over the months that it is planned to take."""
    variables, months = scenario.variables, porting_months(porting, scenario)
    first = min(hiring_months(porting, scenario), scenario.horizon_months - 1)
    span = min(max(1, math.ceil(scenario.range_of(months).median)), scenario.horizon_months - first)
    return Flow(
        "porting",
        f"{'Integrating' if porting.service else 'Porting to'} {porting_name(porting, scenario)}",
        porting_engineers(porting, scenario) / span,
        "engineers" if span == 1 else f"engineers, spread over {span} months",
        (months, variables.engineer, variables.assumed("porting_effort")),
        first,
        span,
    )


def porting_flows(porting: Porting, architecture_changes: str, scenario: Scenario) -> list[Flow]:
    """The pilot's engineers, the port and its upkeep."""
    port, variables = port_flow(porting, scenario), scenario.variables
    flows, pilot = [port], pilot_span(porting, scenario).within(scenario.horizon)
    if pilot.months:
        what, people = f"Piloting {porting_name(porting, scenario)}", pilot_engineers(porting, scenario)
        flows.append(Flow("pilot", what, people, "engineers", (variables.engineer,), pilot.first, pilot.months))
    ported = port.first_month + (port.months if scenario.range_of(porting_months(porting, scenario)).high else 0)
    if porting.service is not None or ported >= scenario.horizon_months:
        return flows
    engineers = variables.assumed(f"upkeep_engineers_{architecture_changes}")
    factors = (engineers, variables.engineer, variables.assumed("porting_effort"))
    what = f"Upkeep of the port to {porting_name(porting, scenario)}"
    return [*flows, Flow("porting", what, 1.0, "platform", factors, ported, scenario.horizon_months - ported)]


def is_past_its_pilot(porting: Porting, scenario: Scenario) -> bool:
    """Whether an approved plan took it on, and the time for its pilot is over with no failure on record."""
    return scenario.inputs.approved is not None and porting.id in scenario.inputs.approved.piloted


@remembered
def piloted_successfully(porting: Porting, scenario: Scenario) -> bool:
    """Whether a pilot has proved it. Trying a vendor's service proves that service, not its hardware in your hands."""
    if porting.unmeasured:
        return False
    if is_past_its_pilot(porting, scenario):
        return True
    there = (
        one
        for one in standings(scenario)
        if (one.provider == porting.service if one.provider else one.is_on(porting.platform))
    )
    return any(one.passed for one in there)
