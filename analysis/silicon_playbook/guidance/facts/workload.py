"""Facts about one workload, which choose its path through the usual answers."""

from collections.abc import Callable

from silicon_playbook import formats
from silicon_playbook.guidance.case import Case
from silicon_playbook.guidance.facts.reading import FactTable, FactValue
from silicon_playbook.inputs.workloads import Workload

facts: FactTable[Callable[[Case, Workload], FactValue]] = FactTable()

_KINDS = {
    "pretraining": "It is pre-training.",
    "finetuning": "It is fine-tuning.",
    "sweep": "It is a sweep of training runs.",
    "rl": "It is reinforcement learning.",
    "serving": "It is serving.",
    "batch": "It is batch inference.",
    "edge": "It runs on devices.",
}


@facts.add
def kind(case: Case, workload: Workload) -> FactValue:
    return FactValue(workload.kind, _KINDS[workload.kind])


@facts.add
def writes_jax(case: Case, workload: Workload) -> FactValue:
    writes = "jax" in case.profile.team.frameworks
    return FactValue(writes, "The team writes JAX." if writes else "The team does not write JAX.")


@facts.add
def yearly_budget_usd(case: Case, workload: Workload) -> FactValue:
    finance = case.profile.finance
    if finance.budget is None:
        return FactValue(None, "The profile sets no budget.")
    yearly = finance.budget / case.years
    return FactValue(yearly * finance.usd_per_unit, f"The budget comes to {case.money(yearly)} a year.")


@facts.add
def token_time(case: Case, workload: Workload) -> FactValue:
    limit_ms: float | None = getattr(workload, "max_tpot_ms", None)
    if limit_ms is None:
        return FactValue(None, "It has no limit on the time for a token.")
    return FactValue(limit_ms, f"A token may take {formats.milliseconds(limit_ms)}.", formats.milliseconds)
