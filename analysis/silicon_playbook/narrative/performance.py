"""What the Training and Latency chapters find. A run or a replica is a row of `tables.runs` or `tables.replicas`."""

from collections.abc import Sequence
from typing import Any

from silicon_playbook import formats
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import VariableRow

_NEARLY_ALL = 0.99
_MOST_IN_THE_ANSWER = 3
_OVER_THE_BUDGET = "These figures are for the best plan over the budget."
_SUPERLINEAR = 1.02


def training_findings(report: Report, runs: Sequence[Any]) -> list[str]:
    """Returns the sentences that open the Training chapter, from the leading plan's runs."""
    if not runs:
        return ["No plan in view has a training run."]
    said = []
    if len(runs) > _MOST_IN_THE_ANSWER:
        said = [f"The plan trains {len(runs)} workloads, and this one is nearest its deadline."]
        runs = [max(runs, key=lambda run: run.days / run.deadline_days)]
    return [*said, *map(_run_finding, runs), *([] if report.result.best else [_OVER_THE_BUDGET])]


def run_noun(run: Any) -> str:
    return "sweep" if run.kind == "sweep" else "run"


def _fleet(run: Any, trials: int) -> str:
    return formats.chips(round(run.chips * trials), run.accelerator_name)


def _run_finding(run: Any) -> str:
    said = (
        f"A {run_noun(run)} of {formats.quoted(run.workload)} takes {formats.days(run.days)} on "
        f"{_fleet(run, run.side_by_side)}, against a deadline of {formats.days(run.deadline_days)}."
    )
    if run.side_by_side > 1:
        said += f" It runs {run.side_by_side:.0f} trials at a time, on {formats.count(run.chips, 'chip')} each."
    if run.generating_days:
        said += f" Generating the rollouts takes {formats.days(run.generating_days)} of that."
    mfu, tuned = formats.percent(run.mfu), formats.percent(run.benchmark_mfu)
    said += f" {'While updating, it' if run.generating_days else 'It'} uses {mfu} of the chips’ peak (MFU)"
    return said + ("." if mfu == tuned else f", where a tuned benchmark would reach {tuned}.")


def time_against_deadline(run: Any) -> str:
    share = formats.percent(run.days / run.deadline_days)
    return (
        f"A {run_noun(run)} takes {formats.days(run.days)} on {_fleet(run, run.side_by_side)}, "
        f"which is {share} of the time allowed"
    )


def largest_part_of_a_step(run: Any, part: str, share: float) -> str:
    return f"{part} takes {formats.percent(share)} of a step on {_fleet(run, 1)}"


def real_and_benchmark_mfu(real: Sequence[float], tuned: Sequence[float]) -> str:
    """Returns a chart's finding from each fleet's MFU in a real run, and in a tuned benchmark."""
    ours, theirs = (formats.between(formats.percent(min(mfus)), formats.percent(max(mfus))) for mfus in (real, tuned))
    opening = "Across these fleets, a" if len(real) > 1 else "A"
    return f"{opening} real run reaches {ours} of the dense peak" + f", and a tuned benchmark {theirs}" * (
        ours != theirs
    )


def scaling(times_the_chips: float, times_as_fast: float) -> tuple[str, str]:
    """Returns the finding of a scaling chart, and a remark where the speed grows faster than the fleet."""
    chips, speed = formats.number(times_the_chips, 2), formats.number(times_as_fast, 2)
    remark = " The speed grows faster than the fleet, since more memory in all allows a more efficient layout."
    return (
        f"With the same batch, {chips} times the chips train {speed} times as fast",
        remark if times_as_fast > _SUPERLINEAR * times_the_chips else "",
    )


def slowdown_source(slowdown: VariableRow, workloads: Sequence[str]) -> str:
    """Returns how much longer than a benchmark a real run is taken to last, on what basis, and how to change that."""
    size = f"{formats.number(slowdown.value)} times as long as a benchmark"
    if slowdown.low != slowdown.high:
        size += f", with an 80% range of {formats.number(slowdown.low)} to {formats.number(slowdown.high)}"
    said = f"A real run of {formats.listing(map(formats.quoted, workloads))} is taken to last {size}."
    if slowdown.basis == "profile":
        return f"{said} Your profile sets that, as {slowdown.key}."
    basis = f"Source: {slowdown.source}." if slowdown.source else "That is an assumption."
    return f"{said} {basis} Set {slowdown.key} from your own past runs, or give a pilot of a whole run."


def pilot_against_prediction(run: Any) -> str:
    """Returns what a pilot measured, and whether a real run's slowdown still applies to it."""
    said = (
        f"Your pilot of {formats.quoted(run.workload)} on {run.accelerator_name} reached "
        f"{formats.percent(run.pilot_ratio)} of the rate that is predicted for a benchmark."
    )
    if run.slowdown_key:
        return f"{said} It timed steady steps, so the slowdown still applies."
    if run.flops_per_sample is None:
        return (
            f"{said} It counts as a whole run, so no slowdown is added on that accelerator. "
            "If it timed only a few steps, give it whole_run: false."
        )
    return said


def latency_findings(report: Report, replicas: Sequence[Any]) -> list[str]:
    """Returns the sentences that open the Latency chapter, from the leading plan's replicas."""
    if not replicas:
        return ["No plan in view serves a model."]
    said = []
    if len(replicas) > _MOST_IN_THE_ANSWER:
        said = [f"The plan serves {len(replicas)} workloads, and none has a tighter limit than this one."]
        replicas = [min(replicas, key=lambda replica: replica.limit_ms or float("inf"))]
    said += (_replica_finding(report, replica, with_cost=len(replicas) == 1) for replica in replicas)
    return said if report.result.best else [*said, _OVER_THE_BUDGET]


def per_output(unit: str) -> str:
    """Returns what follows a time: "per output token", "per frame"."""
    return "per output token" if unit == "token" else f"per {unit}"


def _replica_finding(report: Report, replica: Any, with_cost: bool) -> str:
    name = formats.quoted(replica.workload)
    if replica.tpot_ms is None:
        return f"{name} runs on {replica.fleet}. No measurement of its speed is on record, so a pilot must time it."
    each = per_output(replica.unit) + (" (TPOT)" if replica.unit == "token" else "")
    said = f"On {replica.fleet}, {name} takes {formats.milliseconds(replica.tpot_ms)} {each}"
    if replica.kind == "batch":
        said += ", with no limit but its deadline"
    if replica.limit_ms:
        said += f", against a limit of {formats.milliseconds(replica.limit_ms)}"
    if replica.ttft_ms and replica.ttft_limit_ms:
        first, limit = formats.milliseconds(replica.ttft_ms), formats.milliseconds(replica.ttft_limit_ms)
        said += f". The first token comes in {first} (TTFT), against a limit of {limit}"
    if replica.unit_cost is None or not with_cost:
        return f"{said}."
    aside = ", with the cost of their prompts" if replica.cost_id == "million_output_tokens" else ""
    return f"{said}. It costs {report.money(replica.unit_cost)} for {replica.cost_of}{aside}."


def largest_part_of_a_token(name: str, part: str, share: float) -> str:
    part = part if part[:2].isupper() else part.lower()
    if share >= _NEARLY_ALL:
        return f"For {name}, {'all' if share >= 1 else 'nearly all'} of the time is {part}"
    return f"For {name}, the largest part of the time is {part}, at {formats.percent(share)}"


def expected_time(replica: Any) -> str:
    """Returns the time to expect, with its range for a service and against the bandwidth floor for hardware."""
    said = f"Expect {formats.milliseconds(replica.tpot_ms)} {per_output(replica.unit)}"
    if replica.is_service:
        ends = map(formats.milliseconds, (replica.tpot_p10_ms, replica.tpot_p90_ms))
        return f"{said}, with an 80% range of {formats.between(*ends)}"
    if replica.floor_ms:
        times = formats.number(replica.tpot_ms / replica.floor_ms, 2)
        return f"{said}, {times} times the bandwidth floor of {formats.milliseconds(replica.floor_ms)}"
    return said


def speculation(replica: Any) -> str:
    """Returns what speculative decoding does, and the time without it."""
    return (
        "Several tokens are drafted for each read of the weights, by a small model or by this one’s own layers. "
        f"That can beat the floor. Without it, a token takes "
        f"{formats.milliseconds(replica.tpot_without_speculation_ms)} on {replica.fleet}."
    )


def ceiling(replica: Any) -> str:
    """Returns the roofline's finding. For a language model it is of decoding alone."""
    bound = "memory bandwidth" if replica.intensity_flops_per_byte < replica.ridge else "compute"
    stage = " for decoding" if replica.unit == "token" else ""
    intensity = formats.number(replica.intensity_flops_per_byte)
    return f"At {intensity} FLOPs a byte, {bound} sets the ceiling{stage} on {replica.accelerator_name}"


def roofline_remark(replica: Any) -> str | None:
    """Returns the batch at which compute would take over from memory, or why the roofline says little."""
    if replica.in_sram:
        return "Machines that serve from on-chip memory run far below this ceiling, so measurements set their speed."
    if replica.kind == "edge":
        return None
    if replica.compute_bound_batch is None:
        return "No batch is large enough for compute to take over."
    if replica.compute_bound_batch <= 1:
        return "Compute is the limit even for one request."
    return (
        "Counting the weights alone, compute takes over from memory at a batch of about "
        f"{formats.number(round(replica.compute_bound_batch), 2)}; "
        f"this replica runs {formats.count(replica.concurrency, 'request')} at once."
    )


def price_of_speed(fleet: str, unit: str, times_as_fast: float, times_the_cost: float) -> str:
    """Returns the fastest batch size against the cheapest."""
    faster, dearer = formats.number(times_as_fast, 2), formats.number(times_the_cost, 2)
    return (
        f"On {fleet}, the fastest batch is {faster} times as fast as the cheapest, at {dearer} times the cost a {unit}"
    )
