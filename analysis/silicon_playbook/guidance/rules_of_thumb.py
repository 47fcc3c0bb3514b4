"""Signals for and against a course, and what the ranking found for that course."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from silicon_playbook import formats
from silicon_playbook.guidance.facts import PROPOSAL_FACTS
from silicon_playbook.guidance.judge import judge, named
from silicon_playbook.guidance.wording import nearest_misses, offer_in_words
from silicon_playbook.inputs.checklist_rules import Signals
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Check, RuleOfThumb
from silicon_playbook.result.plans import BestOffer, Exclusion, Placement, Plan

Choice = Placement | BestOffer | Exclusion


@dataclass(frozen=True)
class Course:
    does: str
    does_not: str
    taken_by: Callable[[Report, Choice], bool]
    of_services: str = ""
    """Said of a plan with a per-token service, where the reader would count that as taking the course."""


def _is_wafer(report: Report, choice: Choice) -> bool:
    chip = report.inputs.catalogue.accelerators.get(choice.accelerator)
    return chip is not None and chip.design == "wafer"


def _is_off_gpus(report: Report, choice: Choice) -> bool:
    """What a per-token service runs on is its provider's affair."""
    chip = report.inputs.catalogue.accelerators.get(choice.accelerator)
    return chip is not None and choice.procurement != "per-token" and chip.platform not in report.gpu_platforms


def _owns(report: Report, choice: Choice) -> bool:
    """A pool that adds a contract to chips that are owned has the contract's procurement, and their footprint."""
    return choice.procurement == "purchase" or (isinstance(choice, Placement) and choice.footprint is not None)


COURSES = {
    "wafer_scale": Course("uses wafer-scale", "uses no wafer-scale", _is_wafer),
    "leave_gpus": Course(
        "takes on chips other than GPUs",
        "takes on no chips other than GPUs",
        _is_off_gpus,
        of_services="A per-token service does not count, since its provider runs the chips.",
    ),
    "own": Course("owns hardware", "only rents", _owns),
}


def weigh_rules_of_thumb(report: Report) -> tuple[RuleOfThumb, ...]:
    """They are about the data centre, so a proposal with only edge work has none."""
    if all(workload.kind == "edge" for workload in report.profile.workloads):
        return ()
    return tuple(_weigh(report, key, signals) for key, signals in report.rules.rules_of_thumb.items())


def _weigh(report: Report, key: str, signals: Signals) -> RuleOfThumb:
    judged = [(rule, judge(rule, named(PROPOSAL_FACTS, rule.fact)(report))) for rule in signals.rules]
    checks = tuple(check for _, check in judged if check)
    decisive = (check for rule, check in judged if check and rule.fact in signals.decisive)
    settled = next((check for check in decisive if check.outcome == "pass"), None)
    leans = "for" if settled else _leaning(signals, checks)
    agrees = comparison = None
    if signals.course and (best := report.result.best):
        course = named(COURSES, signals.course)
        agrees = None if leans == "neither" else _takes(report, course, best) == (leans == "for")
        comparison = _compare(report, course, best)
    elif signals.course:
        comparison = _over_budget(report, named(COURSES, signals.course))
    return RuleOfThumb(
        id=key,
        name=signals.name,
        checks=checks,
        leans=leans,
        advice=signals.advice[leans] + (f" One signal settles it. {settled.figure}" if settled else ""),
        agrees=agrees,
        comparison=comparison,
    )


def _leaning(signals: Signals, checks: tuple[Check, ...]) -> Literal["for", "against", "neither"]:
    outcomes = Counter(check.outcome for check in checks)
    if signals.passes_needed == "all":
        return "against" if outcomes["fail"] else "for" if outcomes["pass"] == len(checks) > 0 else "neither"
    if outcomes["pass"] >= signals.passes_needed:
        return "for"
    return "against" if outcomes["fail"] > outcomes["pass"] else "neither"


def _takes(report: Report, course: Course, plan: Plan) -> bool:
    return any(course.taken_by(report, placement) for placement in plan.placements if placement.kind != "edge")


def _over_budget(report: Report, course: Course) -> str | None:
    """With no plan to compare, what the course would pay out."""
    taking = (plan for plan in report.result.over_budget if _takes(report, course, plan))
    if (plan := min(taking, key=lambda plan: plan.spend, default=None)) is None:
        return None
    return f"{plan.label} {course.does}, and pays out {report.money(plan.spend)}, which breaks the budget."


def _compare(report: Report, course: Course, best: Plan) -> str:
    taken = _takes(report, course, best)
    does, other = (course.does, course.does_not) if taken else (course.does_not, course.does)
    aside = course.of_services if not taken and any(p.is_service for p in best.placements) else ""
    return " ".join(filter(None, (f"The best plan {does}.", aside, _other_way(report, course, best, taken, other))))


def _other_way(report: Report, course: Course, best: Plan, taken: bool, other: str) -> str:
    findings = report.result
    for rival in findings.plans:
        if _takes(report, course, rival) != taken:
            gap = report.money(rival.expected_cost - best.expected_cost)
            return (
                f"The best shortlisted plan that {other}, {rival.label}, has an expected cost {gap} higher."
                f" {_difference(report, best, rival)}"
            )
    for rival in findings.over_budget:
        if _takes(report, course, rival) != taken:
            return f"{rival.label} {other}, but pays out {report.money(rival.spend)} and breaks the budget."
    options = [option for option in findings.options if course.taken_by(report, option) != taken]
    if option := min(
        options, key=lambda option: option.expected_cost - _least_cost(report, option.workload), default=None
    ):
        return (
            f"No shortlisted plan {other}. Costed alone, {formats.quoted(option.workload)} on"
            f" {offer_in_words(option)} has an expected cost of {report.money(option.expected_cost)}; the least"
            f" for that work is {report.money(_least_cost(report, option.workload))}."
        )
    ruled_out = (*findings.excluded_offers, *findings.excluded)
    for miss in nearest_misses(report, (e for e in ruled_out if course.taken_by(report, e) != taken))[:1]:
        return (
            f"No plan that {other} passes every limit. For {formats.quoted(miss.workload)},"
            f" {miss.accelerator_name}: {miss.reason}."
        )
    return f"No plan that {other} was in this proposal's scope."


def _least_cost(report: Report, workload: str) -> float:
    return min(option.expected_cost for option in report.result.options if option.workload == workload)


def _difference(report: Report, best: Plan, rival: Plan) -> str:
    gaps = {
        line: rival.costs.get(line, 0) - best.costs.get(line, 0)
        for line in (*best.costs, *rival.costs)
        if line != "tax"
    }
    # Resale is a part of what hardware costs, not a saving of its own.
    gaps["hardware"] = gaps.get("hardware", 0) + gaps.pop("resale", 0)
    dearest, cheapest = max(gaps, key=gaps.__getitem__), min(gaps, key=gaps.__getitem__)
    days_gap = best.value_of_days_saved - rival.value_of_days_saved
    if days_gap > max(rival.npv - best.npv, 0):
        return f"Its runs end later, and those days are worth {report.money(days_gap)}."
    late_gap = rival.cost_of_late_start - best.cost_of_late_start
    if late_gap > abs(rival.npv - best.npv):
        return f"It starts later, and that wait is charged at {report.money(late_gap)}."
    if rival.npv < best.npv:
        return "Its NPV is lower in the central case, but higher on average over the uncertain inputs."
    names = {line: formats.COST_LINES[line].lower() for line in gaps}
    if "resale" in (*best.costs, *rival.costs):
        names["hardware"] = "hardware, net of resale"
    more = f"On the lines that differ most, it pays {report.money(gaps[dearest])} more for {names[dearest]}"
    if gaps[cheapest] >= 0:
        return f"{more}."
    return f"{more}, and {report.money(-gaps[cheapest])} less for {names[cheapest]}."
