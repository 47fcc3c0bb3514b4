"""The verdict, and what to do when there is no plan."""

from silicon_playbook import formats
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.remedies import LimitFix, cures
from silicon_playbook.decision.sensitivity import Sensitivity
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.narrative import reasons
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.result.plans import Plan, Recommendation, Remedy, Verdict
from silicon_playbook.scenario.limits import BUDGET, Setting
from silicon_playbook.scenario.scenario import Scenario

_MOST_TO_SETTLE = 2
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


def change_in_words(key: str, value: Setting, currency: str) -> str:
    path, _, field = key.rpartition(".")
    workload = path.removeprefix("workloads.")
    if isinstance(value, tuple):
        return f"accept {formats.precision(value[-1])} for {workload}"
    figure = float(value or 0)
    return _CHANGES[field].format(
        money=formats.money(figure, currency), value=formats.number(figure), workload=workload
    )


def _as_setting(key: str, value: Setting) -> str:
    if isinstance(value, tuple):
        return f"{key}=[{', '.join(value)}]"
    return f"{key}={'null' if value is None else str(value).lower() if isinstance(value, bool) else f'{value:.12g}'}"


def _remedy(cure: LimitFix, scenario: Scenario) -> Remedy:
    currency, changes = scenario.profile.finance.currency, dict(cure.changes)
    if isinstance(needed := changes.get(BUDGET), int | float):
        changes[BUDGET] = needed + scenario.inputs.budget_spent
    workload, accelerator, why = cure.blocker
    gate, lifted_by, reason = why.gate, why.lifted_by, reasons.reason(why, currency)
    if gate == "price" and accelerator:
        reason = f"{accelerator} needs a quote, since {reason}"
    elif lifted_by and lifted_by[0] == "consider.accelerators":
        reason = "none of the accelerators to consider can be used for it"
        if cure.cause:
            reason += f". {cure.cause.subject} is ruled out, since {reasons.reason(cure.cause.rejection, currency)}"
    elif gate == "capability" and accelerator:
        reason = f"{accelerator} is ruled out, since {reason}"
    return Remedy(
        gate=gate,
        workload=workload,
        reason=f"{accelerator} comes nearest, but {reason}" if accelerator and gate in _BY_DEGREE else reason,
        change=formats.listing(change_in_words(key, value, currency) for key, value in changes.items()) or None,
        settings=tuple(_as_setting(key, value) for key, value in changes.items()),
    )


def verdict_of(decision: Decision, scenario: Scenario) -> Verdict:
    """Returns `pilot` where the best plan has a platform that is not yet proven, since speeds on paper can be wrong."""
    if not decision.shortlist:
        return "none"
    return "proceed" if evaluate(decision.shortlist[0].plan, scenario).is_proven else "pilot"


def recommendation_of(
    decision: Decision, tied: list[Choice], plans: dict[str, Plan], sensitivity: Sensitivity, scenario: Scenario
) -> Recommendation:
    verdict = verdict_of(decision, scenario)
    best = decision.best and plans[decision.best.id]
    equals = [plans[choice.id] for choice in (*decision.shortlist[:1], *tied)]
    return Recommendation(
        verdict=verdict,
        plan=best and best.id,
        fallback=decision.best_proven.id if verdict == "pilot" and decision.best_proven else None,
        probability_best=best and best.probability_best,
        status_quo=decision.status_quo and decision.status_quo.id,
        get_a_quote=best.quotes_to_get if best else (),
        remedies=() if best else tuple(_remedy(cure, scenario) for cure in cures(decision.field, scenario)),
        tied_with=tuple(choice.id for choice in tied),
        commits_least=min(equals, key=lambda plan: plan.committed).id if tied else None,
        settled_by=tuple(sensitivity.deciding(tied[0])[:_MOST_TO_SETTLE]) if tied else (),
    )
