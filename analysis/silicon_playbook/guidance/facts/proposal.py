"""Facts about the proposal as a whole, whichever plan is chosen, and about each of its workloads."""

from collections.abc import Callable

from silicon_playbook import formats
from silicon_playbook.guidance.facts.platform import operator_coverage
from silicon_playbook.guidance.facts.table import FactTable, FactValue, FactValues
from silicon_playbook.inputs.workloads import RunWorkload, ServingWorkload, Workload
from silicon_playbook.narrative.checklists import proposal as words
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Placement

facts: FactTable[Callable[[Report], FactValues]] = FactTable()
workload_facts: FactTable[Callable[[Report, Workload], FactValue]] = FactTable()
"""These choose a workload's path through the usual answers."""

_IRREGULAR = ("custom-attention", "custom-router", "custom-kernels", "dynamic-shapes")


def _training(report: Report) -> list[RunWorkload]:
    return [workload for workload in report.profile.workloads if isinstance(workload, RunWorkload)]


def _serving(report: Report) -> list[ServingWorkload]:
    return [workload for workload in report.profile.workloads if isinstance(workload, ServingWorkload)]


def _placements(report: Report) -> list[Placement]:
    """Those of every plan that the result holds, the best plan's first."""
    return [p for plan in (*report.result.plans, *report.result.over_budget) for p in plan.placements]


@facts.add
def largest_model(report: Report) -> FactValues:
    """In parameters."""
    largest = max((workload.total_params or 0 for workload in report.result.workloads), default=0)
    yield FactValue(largest or None, words.largest_model(largest), formats.compact)


@facts.add
def communication_share(report: Report) -> FactValues:
    """Of a steady training step on GPUs, in the highest-ranked plan that has one."""
    on_gpus = (p for p in _placements(report) if p.training and p.platform in report.gpu_platforms)
    if (placement := next(on_gpus, None)) and placement.training:
        step = placement.training.step_seconds
        steady = sum(step.values()) / placement.training.real_run_slowdown
        share = sum(seconds for part, seconds in step.items() if "communication" in part) / steady
        yield FactValue(share, words.communication_share(placement, share), formats.percent)
    elif _training(report):
        yield FactValue(None, words.NO_TRAINING_ON_GPUS, formats.percent)


@facts.add
def value_of_speed(report: Report) -> FactValues:
    """What ending every run in half its deadline is worth, as a share of what the plan pays out."""
    runs, plan, day = _training(report), report.leading_plan, report.profile.finance.value_of_a_day.median
    if runs and not day:
        yield FactValue(0.0, words.NO_VALUE_OF_A_DAY, formats.percent)
    elif runs and plan and plan.spend > 0:
        counts = {p.workload: cost.quantity for p in plan.placements for cost in p.unit_costs if cost.id == "run"}
        worth = day * sum(run.deadline_days / 2 * counts[run.name] for run in runs)
        share = worth / plan.spend
        yield FactValue(share, words.value_of_speed(report, worth / report.years, share), formats.percent)
    elif runs:
        yield FactValue(None, words.value_of_speed_without_a_plan(report, day), formats.percent)


@facts.add
def tightest_token_time(report: Report) -> FactValues:
    """In ms."""
    limits = [(work.max_tpot_ms, work.name) for work in _serving(report) if work.max_tpot_ms is not None]
    if limits:
        limit_ms, name = min(limits)
        yield FactValue(limit_ms, words.token_time(limit_ms, name), formats.milliseconds)
    elif _serving(report):
        yield FactValue("no limit", words.token_time(None), formats.milliseconds)


@facts.add
def steady_latency(report: Report) -> FactValues:
    if serving := _serving(report):
        is_asked = any(workload.steady_latency for workload in serving)
        yield FactValue(is_asked, words.steady_latency(is_asked))


@facts.add
def multi_turn(report: Report) -> FactValues:
    if serving := _serving(report):
        has_turns = any(workload.multi_turn for workload in serving)
        yield FactValue(has_turns, words.multi_turn(has_turns))


@facts.add
def serving_batch(report: Report) -> FactValues:
    """The requests that a replica serves at once, in the highest-ranked plan that has replicas."""
    replicas = (p for p in _placements(report) if p.kind == "serving" and p.serving and not p.is_service)
    if (placement := next(replicas, None)) and placement.serving:
        batch = placement.serving.concurrency
        yield FactValue(batch, words.serving_batch(placement, batch))
    elif _serving(report):
        yield FactValue(None, words.NO_REPLICAS)


@facts.add
def gpu_habits(report: Report) -> FactValues:
    """How many things the work relies on that wafer-scale systems lack: libraries, kernels and spot prices."""
    catalogue, plan = report.inputs.catalogue, report.leading_plan
    wafers = {chip.platform for chip in catalogue.accelerators.values() if chip.design == "wafer"}
    supported = {need for platform in wafers for need in catalogue.platforms[platform].supports}
    needs = sorted({need for workload in report.profile.workloads for need in workload.needs} - supported)
    uses_spot = plan is not None and any(p.procurement == "spot" for p in plan.placements)
    yield FactValue(len(needs) + uses_spot, words.gpu_habits(needs, uses_spot))


@facts.add
def liquid_cooling(report: Report) -> FactValues:
    facility = report.profile.facility
    may_colocate = facility.site != "own" and not report.profile.consider.data_must_stay_on_premises
    value = (
        "in place" if facility.liquid_cooling else "can be had" if facility.liquid_retrofit or may_colocate else "none"
    )
    yield FactValue(value, words.liquid_cooling(facility, may_colocate))


@facts.add
def operators_off_gpus(report: Report) -> FactValues:
    """For the highest-ranked plan that takes work off GPUs."""
    for plan in (*report.result.plans, *report.result.over_budget):
        if moved := [p for p in plan.placements if not p.is_service and p.platform not in report.gpu_platforms]:
            yield from (operator_coverage(report, p) for p in moved)
            return
    yield FactValue(None, words.NOTHING_OFF_GPUS, formats.percent)


@facts.add
def irregular_needs(report: Report) -> FactValues:
    needs = [need for need in _IRREGULAR if any(need in workload.needs for workload in report.profile.workloads)]
    yield FactValue(len(needs), words.irregular_needs(needs))


@facts.add
def design_changes(report: Report) -> FactValues:
    return (FactValue(work.architecture_changes, words.design_changes(work)) for work in report.profile.workloads)


@facts.add
def horizon(report: Report) -> FactValues:
    """In months."""
    yield FactValue(report.result.horizon_months, words.horizon(report.result.horizon_months), formats.months)


@facts.add
def yearly_spend_usd(report: Report) -> FactValues:
    rate, plan = report.profile.finance.usd_per_unit, report.leading_plan
    yearly = None if plan is None else plan.spend / report.years
    usd = None if yearly is None else yearly * rate
    yield FactValue(usd, words.yearly_spend(report, yearly), lambda usd: words.a_year(report, usd / rate))


@facts.add
def owned_utilization(report: Report) -> FactValues:
    """Of the largest fleet that was costed both bought and rented."""
    fleet = max(report.result.own_or_rent, key=lambda fleet: fleet.chips, default=None)
    yield FactValue(fleet.utilization if fleet else None, words.owned_utilization(fleet), formats.percent)


@facts.add
def residency(report: Report) -> FactValues:
    if report.profile.consider.data_must_stay_on_premises:
        yield FactValue(True, words.RESIDENCY)


@workload_facts.add
def kind(report: Report, workload: Workload) -> FactValue:
    return FactValue(workload.kind, words.KINDS[workload.kind])


@workload_facts.add
def writes_jax(report: Report, workload: Workload) -> FactValue:
    writes = "jax" in report.profile.team.frameworks
    return FactValue(writes, words.writes_jax(writes))


@workload_facts.add
def yearly_budget_usd(report: Report, workload: Workload) -> FactValue:
    finance = report.profile.finance
    yearly = None if finance.budget is None else finance.budget / report.years
    return FactValue(None if yearly is None else yearly * finance.usd_per_unit, words.yearly_budget(report, yearly))


@workload_facts.add
def token_time(report: Report, workload: Workload) -> FactValue:
    """In ms."""
    limit_ms: float | None = getattr(workload, "max_tpot_ms", None)
    return FactValue(limit_ms, words.token_time(limit_ms), formats.milliseconds)
