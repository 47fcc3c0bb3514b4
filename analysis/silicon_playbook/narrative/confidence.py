"""How sure the answer is, and whether a pilot is worth its cost."""

from silicon_playbook import formats
from silicon_playbook.narrative.summary.cautions import budget_warning, too_slow
from silicon_playbook.narrative.summary.figures import cost_range, if_fast_enough
from silicon_playbook.narrative.summary.outlook import is_out_of_reach
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import PilotValue
from silicon_playbook.result.plans import Plan

_NEGLIGIBLE = 0.01
"""Of a pilot's cost. A smaller gain comes from a stray draw or two."""


def how_sure(report: Report) -> list[str]:
    """Returns how often the best plan wins and by how much or, with no plan, the discount that would give one."""
    if (best := report.result.best) is None:
        none = "No plan meets this proposal’s limits, so there is no recommendation to be sure of."
        return list(filter(None, [none, _least_cut(report)]))
    return list(filter(None, [*_odds(report, best), budget_warning(report, best), too_slow(best)]))


def _least_cut(report: Report) -> str | None:
    cuts = [target.cut for target in report.result.confidence.target_prices if target.cut is not None]
    if not cuts:
        return "No cut in a plan’s prices brings it within the budget." if report.plans_in_view else None
    least = formats.percent(min(cuts))
    if is_out_of_reach(min(cuts)):
        return f"No realistic discount brings a plan within the budget: the least that does is {least}."
    return f"The least cut in a plan’s prices that brings one within the budget is {least}."


def _odds(report: Report, best: Plan) -> list[str]:
    draws, name = f"{formats.whole(report.result.confidence.draws)} simulated outcomes", formats.quoted(best.label)
    if report.runner_up is None:
        return [
            f"The plan {name} has no rival on the shortlist.",
            f"In 80% of {draws}, its total cost is {cost_range(report, best)}.",
        ]
    odds = (
        f"The plan {name} is the best of the shortlist in {formats.chance(best.probability_best)} of {draws}"
        f"{if_fast_enough(best)}."
    )
    likeliest = max(report.result.plans, key=lambda plan: plan.probability_best)
    if likeliest.probability_best > best.probability_best:
        rival, chance = formats.quoted(likeliest.label), formats.chance(likeliest.probability_best)
        return [odds, f"{rival} wins more often, in {chance}, but costs more on average."]
    lead = report.money(report.result.plans[1].expected_cost - best.expected_cost)
    tie = ", which is too little for the evidence to tell them apart" if report.tied_plans else ""
    return [odds, f"On average it leads the runner-up by {lead}{tie}."]


def inputs_searched(report: Report) -> str:
    """Returns how many of the inputs that were searched can change the best plan."""
    confidence = report.result.confidence
    searched, flipped = formats.count(len(confidence.searched), "input"), {flip.key for flip in confidence.flip_points}
    if not flipped:
        return f"Of {searched} searched one at a time, none changes the best plan."
    return (
        f"Of {searched} searched one at a time, {len(flipped)} can change the best plan. "
        "Each threshold was checked by running the analysis again on both sides of it."
    )


def two_values_for_one_input(report: Report) -> str | None:
    """Returns why the list of thresholds and the table of flip points differ on an input that is in both."""
    confidence = report.result.confidence
    flipped = {flip.key for flip in confidence.flip_points}
    both = [point for point in confidence.thresholds or () if point.key in flipped]
    if not both:
        return None
    why = "The list gives a round value at which the main decision has changed"
    if any(point.settles_a_tie for point in both):
        why += ", or at which a tied plan has a clear lead"
    return f"{why}. The table gives the exact value at which any other plan first edges ahead, which can be far nearer."


def learning_gains_anything(pilot: PilotValue) -> bool:
    """Returns whether some likely result of the pilot would change the choice that would be made without it."""
    return (pilot.value or 0.0) > _NEGLIGIBLE * pilot.cost


def pilot_gains_anything(pilot: PilotValue) -> bool:
    """Returns whether some likely result of the pilot would put its plan ahead of the proven one."""
    return (pilot.gain_over_proven or 0.0) > _NEGLIGIBLE * pilot.cost


def pilot_worth(report: Report, pilot: PilotValue) -> tuple[str, str]:
    """Returns whether a pilot is worth its cost, and why."""
    piloted = report.result.plan(pilot.plan)
    plan, cost = formats.quoted(piloted.label), report.money(pilot.cost)
    if pilot.against is None or pilot.gain_over_proven is None:
        return (
            f"No proven plan stands against {plan}, so a pilot informs no choice between plans.",
            "It shows whether the plan works before the money is committed.",
        )
    proven = formats.quoted(report.result.plan(pilot.against).label)
    if not pilot_gains_anything(pilot):
        return (
            f"A pilot of the plan {plan} is not worth its cost of {cost}.",
            f"A pilot measures only speed and porting time, and no likely result would put it ahead of {proven}.",
        )
    return (
        f"A pilot of the plan {plan} is {'' if pilot.gain_over_proven > pilot.cost else 'not '}worth its cost.",
        f"Learning its speed and porting time, and then choosing between it and {proven}, "
        f"is expected to gain {report.money(pilot.gain_over_proven)}, for {cost}{if_fast_enough(piloted)}.",
    )
