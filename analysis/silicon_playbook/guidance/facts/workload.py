"""Facts about one workload, which choose its path through the usual answers."""

from collections.abc import Callable

from silicon_playbook import formats
from silicon_playbook.guidance.facts.reading import FactTable, FactValue
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.report import Report

facts: FactTable[Callable[[Report, Workload], FactValue]] = FactTable()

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
def kind(report: Report, workload: Workload) -> FactValue:
    return FactValue(workload.kind, _KINDS[workload.kind])


@facts.add
def writes_jax(report: Report, workload: Workload) -> FactValue:
    writes = "jax" in report.profile.team.frameworks
    return FactValue(writes, "The team writes JAX." if writes else "The team does not write JAX.")


@facts.add
def yearly_budget_usd(report: Report, workload: Workload) -> FactValue:
    finance = report.profile.finance
    if finance.budget is None:
        return FactValue(None, "The profile sets no budget.")
    yearly = finance.budget / report.years
    return FactValue(yearly * finance.usd_per_unit, f"The budget comes to {report.money(yearly)} a year.")


@facts.add
def token_time(report: Report, workload: Workload) -> FactValue:
    limit_ms: float | None = getattr(workload, "max_tpot_ms", None)
    if limit_ms is None:
        return FactValue(None, "It has no limit on the time for a token.")
    return FactValue(limit_ms, f"A token may take {formats.milliseconds(limit_ms)}.", formats.milliseconds)
