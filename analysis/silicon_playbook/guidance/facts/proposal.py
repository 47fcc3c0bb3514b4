"""Facts about the proposal as a whole, whichever plan is chosen."""

from collections.abc import Callable

from silicon_playbook import formats
from silicon_playbook.guidance.facts.platform import operator_coverage
from silicon_playbook.guidance.facts.reading import FactTable, FactValue, Readings
from silicon_playbook.guidance.wording import needs_in_words
from silicon_playbook.inputs.workloads import RunWorkload, ServingWorkload
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Placement

facts: FactTable[Callable[[Report], Readings]] = FactTable()

_IRREGULAR = ("custom-attention", "custom-router", "custom-kernels", "dynamic-shapes")


def _training(report: Report) -> list[RunWorkload]:
    return [workload for workload in report.profile.workloads if isinstance(workload, RunWorkload)]


def _serving(report: Report) -> list[ServingWorkload]:
    return [workload for workload in report.profile.workloads if isinstance(workload, ServingWorkload)]


def _placements(report: Report) -> list[Placement]:
    """Those of every plan in view, the best plan's first."""
    return [p for plan in (*report.result.plans, *report.result.over_budget) for p in plan.placements]


@facts.add
def largest_model(report: Report) -> Readings:
    largest = max((workload.total_params or 0 for workload in report.result.workloads), default=0)
    if largest:
        yield FactValue(largest, f"The largest model has {formats.compact(largest)} parameters.", formats.compact)
    else:
        yield FactValue(None, "No model is given by its count of parameters.", formats.compact)


@facts.add
def communication_share(report: Report) -> Readings:
    on_gpus = (p for p in _placements(report) if p.training and p.platform in report.gpu_platforms)
    if (placement := next(on_gpus, None)) and placement.training:
        step = placement.training.step_seconds
        steady = sum(step.values()) / placement.training.real_run_slowdown
        share = sum(seconds for part, seconds in step.items() if "communication" in part) / steady
        words = (
            f"Exposed communication takes {formats.percent(share)} of a steady step "
            f"for {formats.quoted(placement.workload)} on {placement.accelerator_name}."
        )
        yield FactValue(share, words, formats.percent)
    elif _training(report):
        yield FactValue(None, "No plan in view trains on GPUs.", formats.percent)


@facts.add
def value_of_speed(report: Report) -> Readings:
    runs, plan, day = _training(report), report.leading_plan, report.profile.finance.value_of_a_day.median
    if runs and not day:
        yield FactValue(0.0, "The profile puts no value on a day saved.", formats.percent)
    elif runs and plan and plan.spend > 0:
        counts = {p.workload: cost.quantity for p in plan.placements for cost in p.unit_costs if cost.id == "run"}
        worth = day * sum(run.deadline_days / 2 * counts[run.name] for run in runs) / report.years
        share = worth * report.years / plan.spend
        words = (
            f"Ending every run in half its deadline is worth {report.money(worth)} a year,"
            f" {formats.percent(share)} of the bill."
        )
        yield FactValue(share, words, formats.percent)
    elif runs:
        yield FactValue(
            None,
            f"A day is worth {report.money(day)}, but there is no bill to compare it with.",
            formats.percent,
        )


@facts.add
def tightest_token_time(report: Report) -> Readings:
    limits = [(work.max_tpot_ms, work.name) for work in _serving(report) if work.max_tpot_ms is not None]
    if limits:
        limit_ms, name = min(limits)
        yield FactValue(
            limit_ms,
            f"A token of {formats.quoted(name)} may take {formats.milliseconds(limit_ms)}.",
            formats.milliseconds,
        )
    elif _serving(report):
        yield FactValue("no limit", "The profile sets no limit on the time for a token.", formats.milliseconds)


@facts.add
def steady_latency(report: Report) -> Readings:
    if serving := _serving(report):
        steady = any(workload.steady_latency for workload in serving)
        yield FactValue(steady, f"The profile {'asks' if steady else 'does not ask'} for steady latency.")


@facts.add
def multi_turn(report: Report) -> Readings:
    if serving := _serving(report):
        turns = any(workload.multi_turn for workload in serving)
        yield FactValue(turns, f"The profile marks {'some' if turns else 'no'} serving as multi-turn.")


@facts.add
def serving_batch(report: Report) -> Readings:
    replicas = (p for p in _placements(report) if p.kind == "serving" and p.serving and not p.is_service)
    if (placement := next(replicas, None)) and placement.serving:
        batch = placement.serving.concurrency
        words = (
            f"A replica of {formats.quoted(placement.workload)} on {placement.accelerator_name} serves"
            f" {formats.count(batch, 'request')} at once."
        )
        yield FactValue(batch, words)
    elif _serving(report):
        yield FactValue(None, "No plan in view has replicas of its own, so the batch is not known.")


@facts.add
def gpu_habits(report: Report) -> Readings:
    wafers = {chip.platform for chip in report.inputs.catalogue.accelerators.values() if chip.design == "wafer"}
    supported = {need for platform in wafers for need in report.inputs.catalogue.platforms[platform].supports}
    needs = sorted({need for workload in report.profile.workloads for need in workload.needs} - supported)
    habits = [needs_in_words([need]) for need in needs]
    if report.leading_plan and any(p.procurement == "spot" for p in report.leading_plan.placements):
        habits.append("spot prices")
    words = (
        f"The work leans on {formats.listing(habits)}." if habits else "The profile names no tool that a wafer lacks."
    )
    yield FactValue(len(habits), words)


@facts.add
def liquid_cooling(report: Report) -> Readings:
    facility = report.profile.facility
    if facility.liquid_cooling:
        yield FactValue("in place", "Your room has liquid cooling.")
    elif facility.liquid_retrofit:
        yield FactValue("can be had", "Your room has no liquid cooling, but it may be fitted.")
    elif facility.site != "own" and not report.profile.consider.data_must_stay_on_premises:
        yield FactValue("can be had", "Colocation is allowed, and liquid cooling can be rented there.")
    else:
        yield FactValue("none", "Your room has no liquid cooling, and none may be fitted.")


@facts.add
def operators_off_gpus(report: Report) -> Readings:
    """For the highest-ranked plan that takes work off GPUs."""
    for plan in (*report.result.plans, *report.result.over_budget):
        if moved := [p for p in plan.placements if not p.is_service and p.platform not in report.gpu_platforms]:
            yield from (operator_coverage(report, p) for p in moved)
            return
    yield FactValue(None, "No plan in view has you run this work off GPUs.", formats.percent)


@facts.add
def irregular_needs(report: Report) -> Readings:
    needs = [need for need in _IRREGULAR if any(need in workload.needs for workload in report.profile.workloads)]
    words = (
        f"The work needs {needs_in_words(needs)}."
        if needs
        else "The profile names no custom operator or dynamic shape."
    )
    yield FactValue(len(needs), words)


@facts.add
def design_changes(report: Report) -> Readings:
    for workload in report.profile.workloads:
        yield FactValue(
            workload.architecture_changes,
            f"The design of {formats.quoted(workload.name)} {workload.architecture_changes} changes.",
        )


@facts.add
def horizon(report: Report) -> Readings:
    yield FactValue(
        report.result.horizon_months,
        f"The horizon is {formats.months(report.result.horizon_months)}.",
        formats.months,
    )


@facts.add
def yearly_spend_usd(report: Report) -> Readings:
    rate = report.profile.finance.usd_per_unit

    def show(usd: float) -> str:
        return f"{report.money(usd / rate)} a year"

    if plan := report.leading_plan:
        usd = plan.spend * rate / report.years
        yield FactValue(
            usd,
            f"The {'best plan' if report.result.best else 'best plan over the budget'} pays out {show(usd)}.",
            show,
        )
    else:
        yield FactValue(None, "No plan could be costed.", show)


@facts.add
def owned_utilization(report: Report) -> Readings:
    if not report.result.own_or_rent:
        yield FactValue(None, "No accelerator could be costed both bought and rented.", formats.percent)
        return
    fleet = max(report.result.own_or_rent, key=lambda fleet: fleet.chips)
    words = (
        f"Bought for {formats.quoted(fleet.workload)}, {fleet.accelerator_name} would be busy for"
        f" {formats.percent(fleet.utilization, 3)} of its hours."
    )
    yield FactValue(fleet.utilization, words, formats.percent)


@facts.add
def residency(report: Report) -> Readings:
    if report.profile.consider.data_must_stay_on_premises:
        yield FactValue(True, "The data must stay on your premises.")
