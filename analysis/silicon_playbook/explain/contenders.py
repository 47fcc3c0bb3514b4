"""The speed, fleet and cost of each platform on each workload alone, whether or not it is ruled out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from silicon_playbook.costs.flows import central_total
from silicon_playbook.decision.candidates import Candidate
from silicon_playbook.decision.exclusions import (
    NOT_A_CANDIDATE,
    asked_about,
    in_colocation,
    on_any_terms,
    smallest_fleet,
)
from silicon_playbook.decision.survey import Survey
from silicon_playbook.demand.replicas import Replica, actual_over_predicted_time, capacity
from silicon_playbook.demand.runs import SizedRun, arrangements, run_days
from silicon_playbook.demand.work import Job
from silicon_playbook.explain.options import is_in_blocks, is_in_hand, option_name, procurement_of
from silicon_playbook.explain.placements import job_of, most_chips
from silicon_playbook.formulas.units import SECONDS_PER_DAY
from silicon_playbook.inputs.workloads import EdgeWorkload, RequestWorkload, Workload, reading_order
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Pool
from silicon_playbook.result.contenders import Contender
from silicon_playbook.result.plans import SITE_GATES, Exclusion
from silicon_playbook.scenario.draws import central
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.services import UNDISCLOSED, Service, service_speed_variable, services_for

Figures = dict[str, Any]

_MUCH_DEARER = 2.0
"""Times the cheapest contender's cost. Nearer than this, fleets differ too little for a time at equal cost to tell."""


def contenders_of(found: Survey, excluded: Sequence[Exclusion], scenario: Scenario) -> Iterator[Contender]:
    """Yields, for each workload, the best of each platform in scope and every accelerator that the profile names."""
    for workload in sorted(scenario.profile.workloads, key=reading_order):
        out = [one for one in excluded if one.workload == workload.name]
        sized = sorted(
            ((candidate, cost) for own, candidate, cost in found.alone if own.name == workload.name),
            key=lambda one: (one[1], one[0].id),
        )
        yield from _for_workload(workload, sized, out, scenario)


def _for_workload(
    workload: Workload, sized: list[tuple[Candidate, float]], excluded: list[Exclusion], scenario: Scenario
) -> Iterator[Contender]:
    named = asked_about(workload, scenario)
    too_dear = {one.accelerator: one for one in excluded if one.gate == "budget"}
    sized = sorted(sized, key=lambda one: one[0].option.accelerator.id in too_dear)
    cheapest = next((one for one in sized if one[0].option.accelerator.id not in too_dear), None)
    shown: set[str] = set()  # Platforms, accelerators and services.
    for candidate, cost in sized:
        accelerator, source = candidate.option.accelerator, candidate.option.source
        name = option_name(accelerator, source)
        key = source.id if isinstance(source, Service) else name
        is_named = _is_named(source, scenario) if isinstance(source, Service) else accelerator.id in named
        if accelerator.platform not in shown or (is_named and key not in shown):
            shown |= {accelerator.platform, key}
            reasons = too_dear[accelerator.id].reasons if accelerator.id in too_dear else ()
            figures = _costed(workload, candidate, cost, cheapest, scenario)
            yield Contender(**figures, accelerator_name=name, ruled_out=reasons)
    by_platform: dict[str, list[Exclusion]] = defaultdict(list)
    for one in excluded:
        if one.gate != "budget" and (one.accelerator in named or _is_worth_weighing(workload, one, scenario)):
            by_platform[_platform_of(one, scenario)].append(one)
    for platform, own in sorted(by_platform.items()):
        nearest = None if platform in shown else min(own, key=lambda one: _remoteness(workload, one, scenario))
        for one in own:
            if one is nearest or one.accelerator in named:
                yield _ruled_out(workload, one, cheapest, scenario)


def _is_named(service: Service, scenario: Scenario) -> bool:
    profile = scenario.profile
    asked = (*profile.proposal.plan, *profile.quotes)
    return any(one.provider == service.provider and one.procurement in (None, "per-token") for one in asked)


def _platform_of(exclusion: Exclusion, scenario: Scenario) -> str:
    return scenario.inputs.catalogue.accelerators.get(exclusion.accelerator, UNDISCLOSED).platform


def _is_worth_weighing(workload: Workload, exclusion: Exclusion, scenario: Scenario) -> bool:
    """Nobody asks about a chip that is out of scope or not sold, or weighs an edge device against a server."""
    if exclusion.gate == "scope":
        return False
    accelerator = scenario.inputs.catalogue.accelerators.get(exclusion.accelerator)
    reasons = on_any_terms(workload, accelerator, scenario) if accelerator else []
    return not any(why.ground in NOT_A_CANDIDATE for why in reasons)


def _remoteness(workload: Workload, exclusion: Exclusion, scenario: Scenario) -> tuple[float, ...]:
    """A sort key: those that can be sized and have a price come first, then the smallest or fastest fleet."""
    accelerator = scenario.inputs.catalogue.accelerators.get(exclusion.accelerator)
    fleet = accelerator and smallest_fleet(workload, accelerator, scenario)
    if not (accelerator and fleet):
        return 1, len(exclusion.reasons), exclusion.gate == "capability"
    figures = _speed(fleet.job, fleet.meets_limits, scenario)
    size = fleet.chips if fleet.meets_limits else figures.get("days") or figures["tpot_ms"]
    return 0, "price" in exclusion.gates, not fleet.meets_limits, size or 0, accelerator.node_power_kw or 0


def _ruled_out(
    workload: Workload, exclusion: Exclusion, cheapest: tuple[Candidate, float] | None, scenario: Scenario
) -> Contender:
    figures: Figures = {
        "workload": workload.name,
        "accelerator": exclusion.accelerator,
        "platform": _platform_of(exclusion, scenario),
    }
    if accelerator := scenario.inputs.catalogue.accelerators.get(exclusion.accelerator):
        is_barred = not set(exclusion.gates).isdisjoint(SITE_GATES)
        if is_barred and (candidate := in_colocation(workload, accelerator, scenario)):
            cost = evaluate(candidate.plan, scenario).expected_cost
            figures = _costed(workload, candidate, cost, cheapest, scenario) | {"in_colocation": True}
        elif fleet := smallest_fleet(workload, accelerator, scenario):
            figures |= _speed(fleet.job, fleet.meets_limits, scenario) | {"chips": fleet.chips}
    elif isinstance(workload, RequestWorkload):
        services = services_for(workload, scenario)
        service = next((s for s in services if option_name(s.accelerator, s) == exclusion.accelerator_name), None)
        figures |= {"procurement": "per-token", **(_service_speed(service, scenario) if service else {})}
    return Contender(**figures, accelerator_name=exclusion.accelerator_name, ruled_out=exclusion.reasons)


def _costed(
    workload: Workload, candidate: Candidate, cost: float, cheapest: tuple[Candidate, float] | None, scenario: Scenario
) -> Figures:
    part = candidate.plan[-1]
    figures: Figures = {
        "workload": workload.name,
        "accelerator": part.accelerator.id,
        "platform": part.accelerator.platform,
        "procurement": procurement_of(candidate),
        "in_blocks": is_in_blocks(part, scenario),
        "in_hand": is_in_hand(part),
        "expected_cost": cost,
        "expected_cost_over_cheapest": cost - cheapest[1] if cheapest else None,
    }
    if not isinstance(part, Pool):
        return figures | _service_speed(part.service, scenario)
    job = job_of(workload, part, scenario)
    figures |= _speed(job, True, scenario) | {"chips": most_chips(part, scenario)}
    if isinstance(job, SizedRun) and cheapest and not cheapest[0].option.in_hand and part.acquired:
        figures |= _for_same_cost(job, _cost_without_ports(candidate, scenario), cheapest[0], scenario)
    return figures


def _cost_without_ports(candidate: Candidate, scenario: Scenario) -> float:
    return central_total(evaluate(candidate.plan, scenario).terms_without_ports, scenario)


def _for_same_cost(run: SizedRun, cost: float, cheapest: Candidate, scenario: Scenario) -> Figures:
    """The fleet is scaled down in proportion to the money, which flatters it, since some of its costs are fixed."""
    affordable = _cost_without_ports(cheapest, scenario)
    if cost < _MUCH_DEARER * affordable:
        return {}
    every = arrangements(run.workload, run.accelerator, False, None, scenario)
    within = (
        [] if isinstance(every, Rejection) else [one for one in every if one.chips * cost <= run.chips * affordable]
    )
    if not within:
        return {}
    return {
        "chips_for_same_cost": within[-1].chips,
        "days_for_same_cost": central(run_days(within[-1], scenario.central)),
    }


def _speed(job: Job, meets_limits: bool, scenario: Scenario) -> Figures:
    centre = scenario.central
    if isinstance(job, SizedRun):
        days, workload = central(run_days(job, centre)), job.workload
        tokens = workload.tokens.median * workload.epochs * workload.trials
        rate = tokens / (days * SECONDS_PER_DAY * job.chips)
        return {"days": days, "tokens_per_second_per_chip": rate, "grade": job.curve.grades[job.size]}
    curve = job.curve
    tpot_ms = float(curve.tpot_ms[0]) * central(actual_over_predicted_time(job, curve.tpot_log_sigma, centre))
    has_a_load = meets_limits and not isinstance(job.workload, EdgeWorkload)
    return {
        "tpot_ms": tpot_ms,
        "tokens_per_second_per_chip": _output_rate(job, centre) if has_a_load else None,
        "grade": curve.grade,
    }


def _output_rate(replica: Replica, scenario: Scenario) -> float:
    requests_per_second = central(capacity(replica, scenario).requests_per_second)
    return requests_per_second * replica.workload.output_tokens.median / replica.curve.chips


def _service_speed(service: Service, scenario: Scenario) -> Figures:
    speed, faster = service.speed, scenario.range_of(service_speed_variable(service)).median
    return {"tpot_ms": speed.tpot_ms and speed.tpot_ms / faster, "grade": speed.grade}
