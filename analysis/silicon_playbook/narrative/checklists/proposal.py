"""The sentence for each fact about the proposal or a workload. `guidance/facts/` works out the figures."""

from collections.abc import Sequence

from silicon_playbook import formats
from silicon_playbook.inputs.profile import Facility
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.narrative.checklists.plan import needs_in_words
from silicon_playbook.report import Report
from silicon_playbook.result.costs import OwnOrRent
from silicon_playbook.result.plans import Placement

NO_TRAINING_ON_GPUS = "No plan in this report trains on GPUs."
NO_VALUE_OF_A_DAY = "The profile puts no value on a day saved."
NO_REPLICAS = "No plan in this report runs replicas of its own, so the batch size is not known."
NOTHING_OFF_GPUS = "No shortlisted plan has you run this work off GPUs, so this was not checked."
RESIDENCY = "The data must stay on your premises."
KINDS = {
    "pretraining": "It is pre-training.",
    "finetuning": "It is fine-tuning.",
    "sweep": "It is a sweep of training runs.",
    "rl": "It is reinforcement learning.",
    "serving": "It is serving.",
    "batch": "It is batch inference.",
    "edge": "It runs on devices.",
}


def largest_model(parameters: float) -> str:
    if not parameters:
        return "No model is given by its count of parameters."
    return f"The largest model has {formats.compact(parameters)} parameters."


def communication_share(placement: Placement, share: float) -> str:
    return (
        f"Waiting on communication takes {formats.percent(share)} of a steady step of"
        f" {formats.quoted(placement.workload)} on {placement.accelerator_name}."
    )


def value_of_speed(report: Report, yearly_worth: float, share: float) -> str:
    return (
        f"Ending every run in half its deadline is worth {a_year(report, yearly_worth)}, which is"
        f" {formats.percent(share)} of the bill."
    )


def value_of_speed_without_a_plan(report: Report, value_of_a_day: float) -> str:
    return f"A day is worth {report.money(value_of_a_day)}, but there is no bill to compare it with."


def token_time(limit_ms: float | None, workload: str | None = None) -> str:
    if limit_ms is None:
        return "The profile sets no limit on the time per output token."
    whose = f" of {formats.quoted(workload)}" if workload else ""
    return f"The limit on the time per output token{whose} is {formats.milliseconds(limit_ms)}."


def steady_latency(is_asked: bool) -> str:
    return f"The profile {'asks' if is_asked else 'does not ask'} for steady latency."


def multi_turn(has_turns: bool) -> str:
    return f"The profile marks {'some' if has_turns else 'no'} serving as multi-turn."


def serving_batch(placement: Placement, batch: float) -> str:
    return (
        f"A replica of {formats.quoted(placement.workload)} on {placement.accelerator_name} serves"
        f" {formats.count(batch, 'request')} at once."
    )


def gpu_habits(needs: Sequence[str], uses_spot: bool) -> str:
    relied_on = [*(needs_in_words([need]) for need in needs), *(["spot prices"] if uses_spot else [])]
    if not relied_on:
        return "The profile names no tool that wafer-scale systems lack."
    return f"The work relies on {formats.listing(relied_on)}."


def liquid_cooling(facility: Facility, may_colocate: bool) -> str:
    if facility.liquid_cooling:
        return "Your room has liquid cooling."
    if facility.liquid_retrofit:
        return "Your room has no liquid cooling, but it may be fitted."
    if may_colocate:
        return "Colocation is allowed, and liquid cooling can be rented there."
    return "Your room has no liquid cooling, and the profile does not allow fitting it."


def irregular_needs(needs: list[str]) -> str:
    if not needs:
        return "The profile names no custom operator or dynamic shape."
    return f"The work needs {needs_in_words(needs)}."


def design_changes(workload: Workload) -> str:
    return f"The design of {formats.quoted(workload.name)} {workload.architecture_changes} changes."


def horizon(months: int) -> str:
    return f"The horizon is {formats.months(months)}."


def a_year(report: Report, amount: float) -> str:
    return f"{report.money(amount)} a year"


def yearly_spend(report: Report, amount: float | None) -> str:
    if amount is None:
        return "No plan could be costed."
    plan = "advised plan" if report.result.best else "best plan over the budget"
    return f"The {plan} pays out {a_year(report, amount)}."


def owned_utilization(fleet: OwnOrRent | None) -> str:
    if fleet is None:
        return "No accelerator could be costed both bought and rented."
    return (
        f"Bought for {formats.quoted(fleet.workload)} alone, {formats.chips(fleet.chips, fleet.accelerator_name)} would"
        f" do {formats.percent(fleet.utilization, 3)} of the work that they could do at full load."
    )


def writes_jax(writes: bool) -> str:
    return "The team writes JAX." if writes else "The team does not write JAX."


def yearly_budget(report: Report, amount: float | None) -> str:
    return "The profile sets no budget." if amount is None else f"The budget comes to {a_year(report, amount)}."
