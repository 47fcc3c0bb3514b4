"""The verdict, and what to do when there is no plan."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.decision.near_misses import eased_deadlines
from silicon_playbook.decision.remedies import Cure, cures
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.result.plans import NearMiss, Plan, Recommendation, Remedy, Verdict
from silicon_playbook.scenario.limits import Setting
from silicon_playbook.scenario.scenario import Scenario

_BY_DEGREE = ("deadline", "latency", "power", "rack", "supply", "cooling", "memory")
_CHANGES = {
    "budget": "raise the budget to {money}",
    "power_limit_kw": "raise the room's power limit to {value} kW",
    "rack_limit_kw": "raise the rack limit to {value} kW",
    "liquid_retrofit": "allow liquid cooling to be fitted",
    "deadline_days": "allow {value} days for {workload}",
    "max_tpot_ms": "allow {value} ms a token for {workload}",
    "max_ttft_ms": "allow {value} ms to the first token for {workload}",
    "max_watts": "allow {value} W a device for {workload}",
    "frames_per_second": "accept {value} frames a second for {workload}",
    "own_weights": "accept a service that runs the public weights for {workload}",
    "accelerators": "consider every accelerator",
    "providers": "consider every provider",
    "regions": "consider every region",
    "procurement": "consider every way of buying or renting",
    "quotes_only": "consider list prices as well as quotes",
    "data_must_stay_on_premises": "let the data leave the premises",
}


def _in_words(key: str, value: Setting, currency: str) -> str:
    path, _, field = key.rpartition(".")
    figure = float(value or 0)
    workload = path.removeprefix("workloads.")
    return _CHANGES[field].format(
        money=formats.money(figure, currency), value=formats.number(figure), workload=workload
    )


def _as_setting(key: str, value: Setting) -> str:
    return f"{key}={'null' if value is None else str(value).lower() if isinstance(value, bool) else f'{value:.12g}'}"


def _remedy(cure: Cure, currency: str) -> Remedy:
    workload, accelerator, (gate, reason, _) = cure.blocker
    return Remedy(
        gate=gate,
        workload=workload,
        reason=f"{accelerator} comes nearest, but {reason}" if accelerator and gate in _BY_DEGREE else reason,
        change=formats.listing(_in_words(key, value, currency) for key, value in cure.changes.items()) or None,
        settings=tuple(_as_setting(key, value) for key, value in cure.changes.items()),
    )


def _quotes_to_get(plan: Plan) -> Iterator[str]:
    for placement in plan.placements:
        if doubt := placement.price.needs_quote:
            seller = "" if placement.procurement == "purchase" else f" from {provider_name(placement.provider)}"
            subject = "the per-token service" if placement.chips is None else placement.accelerator_name
            is_self_service = placement.procurement in ("on-demand", "spot", "per-token") and not placement.block_weeks
            asked = "a quote, or today's list price," if is_self_service else "a quote"
            yield f"Get {asked}{seller} for {subject}: {doubt}."


def verdict_of(decision: Decision, scenario: Scenario) -> Verdict:
    """Returns `pilot` where the best plan has a platform that is not yet proven, since speeds on paper can be wrong."""
    if not decision.shortlist:
        return "none"
    return "proceed" if evaluate(decision.shortlist[0].plan, scenario).is_proven else "pilot"


def recommendation_of(decision: Decision, best: Plan | None, scenario: Scenario) -> Recommendation:
    verdict, currency = verdict_of(decision, scenario), scenario.profile.finance.currency
    return Recommendation(
        verdict=verdict,
        plan=best and best.id,
        fallback=decision.best_proven.id if verdict == "pilot" and decision.best_proven else None,
        probability_best=best and best.probability_best,
        status_quo=decision.status_quo and decision.status_quo.id,
        get_a_quote=tuple(dict.fromkeys(_quotes_to_get(best))) if best else (),
        remedies=() if best else tuple(_remedy(cure, currency) for cure in cures(decision.field, scenario)),
    )


def near_misses_of(decision: Decision, scenario: Scenario) -> Iterator[NearMiss]:
    for eased in eased_deadlines(decision.best, scenario) if decision.best else ():
        chips = f"the {formats.whole(eased.chips)} {eased.held.accelerator.name} that you have"
        fits = f"needs no new chips: it fits on {chips}" if eased.needs_no_new_chips else f"can run on {chips}"
        saving = formats.money(eased.saving, scenario.profile.finance.currency)
        yield NearMiss(
            key=f"workloads.{eased.workload}.deadline_days",
            value=eased.days,
            saving=eased.saving,
            reason=f"With a deadline of {formats.days(eased.days)}, {formats.quoted(eased.workload)} {fits}. "
            f"That saves {saving} in expected cost.",
        )
