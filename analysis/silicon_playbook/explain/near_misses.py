"""Each near miss, in words."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.costs.flows import central_total
from silicon_playbook.decision.choice import Choice, final_parts, mean_npv
from silicon_playbook.decision.near_misses import Eased, near_misses
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.decision.survey import Survey
from silicon_playbook.explain.placements import grade_of
from silicon_playbook.narrative.labels import plan_label
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Part, Pool, Subscription
from silicon_playbook.planning.run_sizes import value_of_a_day
from silicon_playbook.result.plans import NearMiss
from silicon_playbook.scenario.limits import BUDGET
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.site import has_assumed_power

_LIMITS = {
    "deadline_days": ("a deadline of", " days"),
    "deadline_hours": ("a deadline of", " hours"),
    "max_tpot_ms": ("a limit of", " ms per output token"),
    "max_ttft_ms": ("a limit of", " ms to the first token"),
    "max_watts": ("a limit of", " W a device"),
    "frames_per_second": ("a rate of", " frames a second"),
    "power_limit_kw": ("a limit of", " kW for the room"),
    "rack_limit_kw": ("a limit of", " kW a rack"),
    "budget": ("a budget of", ""),
}
_POWER = ("max_watts", "power_limit_kw", "rack_limit_kw")


def near_misses_of(decision: Decision, found: Survey, scenario: Scenario) -> Iterator[NearMiss]:
    for eased in near_misses(decision, found, scenario) if decision.best else ():
        if eased.easing.key == BUDGET:  # As the profile states it, so that `--set` repeats it.
            spent, easing = scenario.inputs.budget_spent, eased.easing
            eased = eased._replace(easing=easing._replace(now=easing.now + spent, value=easing.value + spent))
        sentences = (*_gain(eased, decision.shortlist[0], scenario), *_doubts(eased, decision.shortlist[0], found))
        yield NearMiss(key=eased.easing.key, value=eased.easing.value, saving=eased.saving, reason=" ".join(sentences))


def _workload(eased: Eased) -> str | None:
    section, _, rest = eased.easing.key.partition(".")
    return rest.rpartition(".")[0] if section == "workloads" else None


def _parts(eased: Eased) -> list[Part]:
    """Those of the cheaper plan that the limit bears on."""
    name = _workload(eased)
    return [part for part in eased.choice.plan if any(name in (None, w.name) for w in part.workloads)]


def _gain(eased: Eased, best: Choice, scenario: Scenario) -> Iterator[str]:
    (key, now, value, _, fits_on), saving, choice, looser = eased
    field, name, currency = key.rpartition(".")[2], _workload(eased), scenario.profile.finance.currency

    def money(amount: float) -> str:
        return formats.money(amount, currency)

    noun, unit = _LIMITS[field]
    new, old = map(money if field == "budget" else formats.number, (value, now))
    work = f" for {formats.quoted(name)}" if name and len(scenario.profile.workloads) > 1 and not fits_on else ""
    limit = f"With {noun} {new}{unit}{work} instead of {old}"
    if fits_on and name:
        chips = f"the {formats.whole(fits_on[1])} {fits_on[0].accelerator.name} that you have"
        as_it_is = all(isinstance(part, Pool) and part.holdings and not part.acquired for part in _parts(eased))
        fits = f"needs no new chips: it fits on {chips}" if as_it_is else f"can run on {chips}"
        yield f"{limit}, {formats.quoted(name)} {fits}."
    else:
        total, was = (central_total(evaluate(c.plan, s).terms, s) for c, s in ((choice, looser), (best, scenario)))
        is_less = total < was and money(total) != money(was)
        same = "the same plan needs less" if is_less else "the same plan runs less risk of falling short"
        today = "today" if choice.id == best.id else f"today for {plan_label(best, scenario)}"
        costs = f": its total cost is {money(total)}, against {money(was)} {today}" if is_less else ""
        yield f"{limit}, {same if choice.id == best.id else f'{plan_label(choice, looser)} wins'}{costs}."
    if field == "deadline_days" and value_of_a_day(scenario):
        real = mean_npv(best, scenario) - mean_npv(choice, looser)
        yield f"That saves {money(real)} in present value, and the runs take longer."
    else:
        yield f"That saves {money(saving)} in expected cost."


def _is_assumed(part: Subscription, field: str) -> bool:
    speed = part.service.speed
    return {"max_tpot_ms": speed.tpot_ms, "max_ttft_ms": speed.ttft_ms}.get(field, 0.0) is None


def _doubts(eased: Eased, best: Choice, found: Survey) -> Iterator[str]:
    """Where the figure that breaks today's limit is itself only assumed."""
    field, today = eased.easing.key.rpartition(".")[2], {part.accelerator.id for part in final_parts(best.plan)}
    let_through = {out.service.id for out in found.ruled_out if out.service and out.rejection.gate == "latency"}
    for part in (part for part in _parts(eased) if not part.interim):
        name = part.accelerator.name
        if (
            field in _POWER
            and isinstance(part, Pool)
            and part.main_offer.bought
            and has_assumed_power(part.accelerator)
        ):
            yield f"The limit binds only on an assumed figure, the power that {name} draws, so measure that first."
            return
        if isinstance(part, Subscription) and part.service.id in let_through and _is_assumed(part, field):
            yield "The limit binds only on an assumed figure, the speed of such services, so measure that first."
            return
        workload = next((w for w in part.workloads if w.name == _workload(eased)), None)
        is_new = workload and isinstance(part, Pool) and field not in _POWER and part.accelerator.id not in today
        if workload and is_new and grade_of(workload, part, eased.scenario) == "extrapolated":
            yield f"The limit binds only on an extrapolated speed for {name}, so measure that first."
            return
