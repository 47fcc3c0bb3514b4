"""How far behind each platform is, and where hosting breaks even with a per-token service."""

from collections.abc import Iterator, Sequence

from silicon_playbook import formats
from silicon_playbook.costs.flows import central_total
from silicon_playbook.decision.break_even import Crossing, crossings
from silicon_playbook.decision.obstacles import MOST_TELLING_FIRST
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.decision.survey import RuledOut, Survey
from silicon_playbook.explain.losses import why_it_loses
from silicon_playbook.inputs.workloads import EdgeWorkload
from silicon_playbook.narrative import reasons
from silicon_playbook.narrative.labels import plan_label
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.result.proposal import BreakEven, PlatformStanding
from silicon_playbook.scenario.scenario import Scenario


def platform_standings(decision: Decision, found: Survey, scenario: Scenario) -> Iterator[PlatformStanding]:
    """The nearest first, and then those that no plan can use. A platform that is wholly out of scope is left out."""
    best = decision.best
    for platform, choice in sorted(decision.by_platform.items(), key=lambda item: item[1].expected_cost):
        is_best = best is not None and choice.id == best.id
        yield PlatformStanding(
            platform=platform,
            label=plan_label(choice, scenario),
            tco=central_total(evaluate(choice.plan, scenario).terms, scenario),
            expected_cost_over_best=choice.expected_cost - best.expected_cost if best else None,
            reason="It is in the best plan."
            if is_best
            else formats.sentence(why_it_loses(choice, best, decision.field)),
        )
    able = {one.option.accelerator.platform for _, one, _ in found.alone}
    for platform in sorted(scenario.inputs.catalogue.platforms.keys() - decision.by_platform.keys()):
        stopped = [o for o in found.ruled_out if o.accelerator.platform == platform and _is_rival(o, scenario)]
        if platform in able or stopped:
            reason = "No whole plan with it meets every limit." if platform in able else _nearest(stopped, scenario)
            yield PlatformStanding(platform=platform, label=None, tco=None, expected_cost_over_best=None, reason=reason)


def _is_rival(out: RuledOut, scenario: Scenario) -> bool:
    """Nobody weighs a chip that is not sold, or an edge device against a data centre's hardware."""
    at_edge = any(w.name == out.workload and isinstance(w, EdgeWorkload) for w in scenario.profile.workloads)
    market = out.accelerator.market
    return out.rejection.gate != "scope" and market != "captive" and (market == "edge") == at_edge


def _nearest(stopped: Sequence[RuledOut], scenario: Scenario) -> str:
    """The most telling reason, for the platform's most powerful chip that has it."""
    out = min(stopped, key=lambda o: (MOST_TELLING_FIRST.index(o.rejection.gate), -(o.accelerator.bf16_tflops or 0)))
    work = f" for {formats.quoted(out.workload)}" if len(scenario.profile.workloads) > 1 else ""
    subject = "Its services are" if out.service else f"{out.accelerator.name} is"
    return f"{subject} ruled out{work}: {reasons.reason(out.rejection, scenario.profile.finance.currency)}."


def break_evens_of(decision: Decision, found: Survey, scenario: Scenario) -> Iterator[BreakEven]:
    return (_break_even(crossing, scenario) for crossing in crossings(decision, found, scenario))


def _break_even(crossing: Crossing, scenario: Scenario) -> BreakEven:
    task, variable, curve, multiple, hosting_wins_above, (service, hosting) = crossing
    field = variable.key.rpartition(".")[2]
    now = sum(scenario.range_of(scenario.variables.of(workload, field)).median for workload in task)
    return BreakEven(
        workload=task[0].name,
        key=variable.key,
        unit=variable.unit,
        load_now=now,
        service=plan_label(service, scenario) if service else "",
        hosting=hosting and plan_label(hosting, scenario),
        load=multiple and multiple * now,
        hosting_wins_above=hosting_wins_above,
        loads=tuple(times * now for times in curve),
        service_costs=tuple(sides.service and sides.service.expected_cost for sides in curve.values()),
        hosting_costs=tuple(sides.hosting and sides.hosting.expected_cost for sides in curve.values()),
    )
