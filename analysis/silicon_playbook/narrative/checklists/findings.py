"""What the checklists come to: the chapter's answer, what each rule asks, and why the ranking differs from custom."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.inputs.checklist_rules import Condition, Rule
from silicon_playbook.narrative.checklists.plan import SUPPORT
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Check, PlanReview, RuleOfThumb
from silicon_playbook.result.plans import BestOffer, Exclusion, Placement, Plan

_MOST_RULED_OUT_NAMED = 3
_VALUES: dict[object, str] = {
    **SUPPORT,
    "no": "no",
    True: "yes",
    False: "no",
    "runs it": "the team runs it",
    "piloted it": "the team has piloted it",
    "a service": "it is a service",
}
_ZERO = {
    "start_slip": "no delay",
    "commitment": "no commitment",
    "unsupported_needs": "nothing missing",
    "gpu_habits": "no such reliance",
    "irregular_needs": "no such need",
}
"""What it means for a fact to be at most zero."""


class _Course(NamedTuple):
    taken: str
    not_taken: str
    of_services: str = ""
    """Said of a plan with a per-token service, where the reader would count that as taking the course."""

    def does(self, is_taken: bool) -> str:
        return self.taken if is_taken else self.not_taken


_COURSES = {
    "wafer_scale": _Course("uses wafer-scale", "uses no wafer-scale"),
    "leave_gpus": _Course(
        "runs on accelerators other than GPUs",
        "runs on no accelerators other than GPUs",
        "A per-token service does not count, since its provider runs the chips.",
    ),
    "own": _Course("owns hardware", "runs only on what it rents"),
}


def answer(report: Report) -> list[str]:
    """Returns the sentences that open the chapter."""
    checklists = report.result.checklists
    if not checklists.plans:
        return ["No plan passes every limit, so none is scored. Here is what is usual for work like this."]
    advised = checklists.plans[0]
    weakest = min(advised.dimensions, key=lambda dimension: dimension.score)
    sentences = [f"The advised plan scores {advised.score:.0f} out of 100."]
    if weakest.score < 100:
        sentences.append(f"It is weakest on {weakest.name.lower()}, at {weakest.score:.0f}.")
    if advised.risks:
        sentences.append(f"Its largest risk is {advised.risks[0].name.lower()}.")
    rules = [formats.quoted(rule.name) for rule in checklists.rules_of_thumb if rule.agrees is False]
    departures = [f"the {'rules' if len(rules) > 1 else 'rule'} of thumb {formats.listing(rules)}"] if rules else []
    if any(usual.agrees is False for usual in checklists.usual_answers):
        departures.append("the usual choice of hardware")
    if not departures:
        return [*sentences, "No rule of thumb speaks against the ranking."]
    return [*sentences, f"The ranking departs from {', and from '.join(departures)}."]


def checks_passed(passed: int, checks: int) -> str:
    return f"The advised plan passes {passed} of its {formats.count(checks, 'check')}."


def signals_passed(report: Report, rule: RuleOfThumb, passed: int, signals: int) -> str:
    """Returns how many of a rule's signals pass, and how many it would take."""
    needed = report.rules.rules_of_thumb[rule.id].passes_needed
    short = "" if rule.leans == "for" else f", where the rule asks for {needed}"
    return f"Signals that pass: {passed} of {signals}{short}"


def standard(rule: Rule, show: Callable[[float], str]) -> str:
    """Returns what a rule asks, as in "Pass: at least 60%. Caution: at least 35%." `show` writes a threshold."""
    levels = (("Pass", rule.passes), ("Caution", rule.caution))
    zero = _ZERO.get(rule.fact, "none")
    return " ".join(f"{name}: {condition(level, show, zero)}." for name, level in levels if level)


def narrow_miss(rule: Rule, value: float, show: Callable[[float], str]) -> str:
    """Returns a sentence to follow a figure that does not pass though it rounds to the threshold, or else ""."""
    thresholds = (rule.passes.at_least, rule.passes.at_most)
    is_narrow = any(threshold is not None and show(threshold) == show(value) for threshold in thresholds)
    return " Before rounding, it just misses a pass." if is_narrow else ""


def condition(level: Condition, show: Callable[[float], str], zero: str = "none") -> str:
    """Returns the values that meet it, as in "at least 60%"."""
    parts = []
    if level.one_of is not None:
        parts.append(formats.listing((_VALUES.get(value, str(value)) for value in level.one_of), "or"))
    if level.at_least is not None:
        parts.append(f"at least {show(level.at_least)}".replace("at least 100%", "100%"))
    if level.at_most is not None:
        most = show(level.at_most)
        parts.append(zero if not level.at_most else "up to 100%" if most == "100%" else f"at most {most}")
    if level.under is not None:
        parts.append(f"under {show(level.under)}")
    return formats.listing(parts) if parts else "any known value"


def stake(name: str, supply_gap_months: float) -> str:
    """Returns what the money is that a risk puts at stake, by the stake's name in `risk-matrix.toml`."""
    return {
        "work_on_new_platforms": "the cost of the work on new platforms",
        "porting": "the cost of porting and its upkeep",
        "people": "the cost of operations and porting",
        "housing": "the cost of power, cooling and space",
        "committed": "what its first orders, contracts and blocks bind you to pay",
        "supply_gap": f"the extra cost of {formats.months(supply_gap_months)} of capacity found at short notice",
        "price_rise": "the extra cost if prices turn out at the top of their ranges",
        "slow_hardware": "the cost of keeping pace if speeds turn out low, ignoring any slack in the plan",
    }[name]


def score_disagreement(report: Report, reviews: Sequence[PlanReview]) -> str | None:
    """Returns why the highest score does not win. Scores are shown whole, so only a lead that shows is explained."""
    top = max(reviews, key=lambda review: round(review.score), default=None)
    if top is None or top is reviews[0]:
        return None
    rival, advised = report.result.plan(top.plan), report.result.plan(reviews[0].plan)
    ahead, behind = max(
        zip(top.dimensions, reviews[0].dimensions, strict=True),
        key=lambda pair: pair[0].weight * (pair[0].score - pair[1].score),
    )
    gap = rival.expected_cost - advised.expected_cost
    if rival in report.result.over_budget:
        why = "But it breaks the budget."
    elif gap < 0:
        kept = "approved plan" if report.result.approved_holds else "one nearer to the proposal"
        why = f"Its lead in expected cost is too small to act on, so the {kept} stands."
    else:
        why = f"Plans are ranked by expected cost, and its own is {report.money(gap)} higher."
    return (
        f"Another plan scores higher than the advised plan: {rival.label}. It has {top.score:.0f} against"
        f" {reviews[0].score:.0f}, chiefly for {ahead.name.lower()} ({ahead.score:.0f} against {behind.score:.0f})."
        f" {why}"
    )


def advice(usual: str, settled_by: Check | None) -> str:
    return f"{usual} One signal settles it. {settled_by.figure}" if settled_by else usual


def course_compared(report: Report, course: str, is_taken: bool, other: Plan | BestOffer | Exclusion | None) -> str:
    """Returns whether the best plan follows a rule of thumb's course, and how the best on the other side fared."""
    best, wording = report.result.plans[0], _COURSES[course]
    aside = wording.of_services if not is_taken and any(p.is_service for p in best.placements) else ""
    does = wording.does(not is_taken)
    if other is None:
        rest = f"No plan that {does} could be costed within this proposal's scope."
    elif isinstance(other, Exclusion):
        rest = f"No plan that {does} passes every limit. For {formats.quoted(other.workload)}, {_ruled_out(other)}"
    elif isinstance(other, BestOffer):
        rest = (
            f"No shortlisted plan {does}. Costed alone, {formats.quoted(other.workload)} on {_offer(other)} has an"
            f" expected cost of {report.money(other.expected_cost)}; the least for that work is"
            f" {report.money(report.least_cost_alone(other.workload))}."
        )
    elif other in report.result.over_budget:
        rest = course_over_budget(report, course, not is_taken, other)
    else:
        gap = report.money(other.expected_cost - best.expected_cost)
        rest = (
            f"The best shortlisted plan that {does} has an expected cost {gap} higher: {other.label}."
            f" {_difference(report, best, other)}"
        )
    return " ".join(filter(None, (f"The best plan {wording.does(is_taken)}.", aside, rest)))


def course_over_budget(report: Report, course: str, is_taken: bool, plan: Plan) -> str:
    does = _COURSES[course].does(is_taken)
    return f"One plan {does}, but it pays out {report.money(plan.spend)} and breaks the budget: {plan.label}."


def _difference(report: Report, best: Plan, rival: Plan) -> str:
    days_gap = best.value_of_days_saved - rival.value_of_days_saved
    if days_gap > max(rival.npv - best.npv, 0):
        return f"Its runs end later, and those days are worth {report.money(days_gap)}."
    late_gap = rival.cost_of_late_start - best.cost_of_late_start
    if late_gap > abs(rival.npv - best.npv):
        return f"It starts later, and that wait is charged at {report.money(late_gap)}."
    if rival.npv < best.npv:
        return "Its NPV is lower in the central case, but higher on average over the uncertain inputs."
    lines = [line for line in (*best.costs, *rival.costs) if line != "tax"]
    gaps = {line: rival.costs.get(line, 0) - best.costs.get(line, 0) for line in lines}
    # Resale is a part of what hardware costs, not a saving of its own.
    gaps["hardware"] = gaps.get("hardware", 0) + gaps.pop("resale", 0)
    names = {line: formats.COST_LINES[line].lower() for line in gaps}
    if "resale" in lines:
        names["hardware"] = "hardware after resale"
    dearest, cheapest = max(gaps, key=gaps.__getitem__), min(gaps, key=gaps.__getitem__)
    less = f", and {report.money(-gaps[cheapest])} less for {names[cheapest]}" if gaps[cheapest] < 0 else ""
    return f"Where the two bills differ most, it pays {report.money(gaps[dearest])} more for {names[dearest]}{less}."


def usual_answer_costed(report: Report, chosen: Placement, own: BestOffer | None, usual: BestOffer) -> str:
    """Returns the best usual answer's cost beside that of what the plan takes, which is `own` when costed alone."""
    opening = (
        f"The best plan takes {chosen.label}. Costed alone, the best usual answer, {_offer(usual)}, has an expected"
        f" cost of {_cost(report, usual)}"
    )
    if own is None:
        return f"{opening}."
    whole = " It still loses once the other work, porting, power and the budget are counted."
    return f"{opening}, against {_cost(report, own)}.{whole if usual.expected_cost < own.expected_cost else ''}"


def usual_answer_ruled_out(chosen: Placement, exclusions: Sequence[Exclusion]) -> str:
    opening = f"The best plan takes {chosen.label}."
    if not exclusions:
        return f"{opening} None of the usual answers could be costed within this proposal's scope."
    return " ".join([opening, "The usual answers are ruled out.", *map(_ruled_out, exclusions[:_MOST_RULED_OUT_NAMED])])


def _ruled_out(exclusion: Exclusion) -> str:
    return f"{exclusion.accelerator_name}: {exclusion.reason}."


def _offer(option: BestOffer) -> str:
    return f"{option.accelerator_name} {formats.PROCUREMENTS[option.procurement]}"


def _cost(report: Report, option: BestOffer) -> str:
    fleet = f" on {formats.count(option.chips, 'chip')}" if option.chips else ""
    port = " with its port" if option.chips and option.platform not in report.profile.team.platforms else ""
    return report.money(option.expected_cost) + fleet + port
