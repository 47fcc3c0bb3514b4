"""What a team's own file measured, in words, and the lines of a profile that it gives."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from silicon_playbook import formats
from silicon_playbook.formats import count, number, percent
from silicon_playbook.formulas.units import SECONDS_PER_DAY
from silicon_playbook.inputs.measured.figures import (
    ClusterUsage,
    Figures,
    Measurement,
    Percentiles,
    ServingBenchmark,
    Trace,
    TrainingLog,
    pilot_keys,
    workload_keys,
)
from silicon_playbook.inputs.reading.nodes import written
from silicon_playbook.inputs.tables import cell_text

_WIDTH = 100
_ASKS = {
    "workload": "the name of the workload that it ran",
    "accelerator": "the chip that it ran on",
    "chips": "how many chips it ran on",
    "sequence_length": "the tokens in a sequence",
}
_ONE_REPLICA = (
    "A pilot describes one replica. If the server had several, give the chips of one, and divide tokens_per_second "
    "and concurrency by their number. Add `disaggregated: true` if prefill and decoding had separate workers."
)


def measured_text(path: Path, runs: Sequence[Measurement]) -> str:
    """Each run's figures and notes, then the profile's lines for it."""
    parts = []
    for at, run in enumerate(runs, 1):
        which = f", run {at} of {len(runs)}" if len(runs) > 1 else ""
        title, rows, lines = _described(run, path, at if which else None)
        parts.append(f"{cell_text(path.name)}{which}: {title}")
        parts += [f"  {label:<16}{text}" for label, text in rows if text]
        parts += [_wrapped(note.text, "  Note: ") for note in run.notes]
        parts += ["", *lines, ""] if lines else [""]
    if any(isinstance(run, ServingBenchmark) for run in runs):
        parts += [_wrapped(_ONE_REPLICA, ""), ""]
    return "\n".join(parts)


def _described(run: Measurement, path: Path, at: int | None) -> tuple[str, list[tuple[str, str]], list[str]]:
    if isinstance(run, Trace):
        return "a request trace", list(_trace(run)), _workload_lines(run)
    if isinstance(run, ClusterUsage):
        return f"cluster usage, from {run.format}", list(_usage(run)), _owned_lines(run)
    day = f", on {formats.day(run.date)}" if run.date else ""
    if isinstance(run, TrainingLog):
        return f"a training log, from {run.format}{day}", list(_training(run)), _pilot_lines(run, path, at)
    return f"a serving benchmark, from {run.format}{day}", list(_serving(run)), _pilot_lines(run, path, at)


def _serving(run: ServingBenchmark) -> Iterator[tuple[str, str]]:
    yield "Model", run.model or ""
    yield "Requests", f"{run.requests:,} in {_time(run.seconds)}, or {number(run.requests_per_second, 4)} a second"
    yield "Mean lengths", _listed((run.input_tokens, "{} tokens in"), (run.output_tokens, "{} out"))
    yield "Throughput", _listed((run.tokens_per_second, "{} output tokens a second, for the whole server"))
    yield "Concurrency", _listed((run.concurrency, "{} on average"), (run.max_concurrency, "capped at {}"))
    latencies = (run.ttft_ms, "TTFT {} ms"), (run.tpot_ms, "TPOT {} ms"), (run.latency_ms, "{} ms in all")
    yield "Mean latency", _listed(*latencies)


def _training(run: TrainingLog) -> Iterator[tuple[str, str]]:
    counted = formats.between(f"{run.first_step:,}", f"{run.last_step:,}")
    yield "Steps counted", f"{counted} ({count(run.steps, 'step')} in the log)"
    yield "Step time", _listed((run.step_seconds, "{} seconds"))
    yield "Tokens/s", _listed((run.tokens_per_second, "{} in all"), (run.tokens_per_second_per_chip, "{} a chip"))
    yield "Sequences", _listed((run.sequences_per_second, "{} a second"), (run.sequence_length, "{} tokens each"))
    yield "Chips", _listed((run.chips, "{}"), (run.tflops_per_chip, "{} TFLOP/s each by the log's own count"))


def _trace(trace: Trace) -> Iterator[tuple[str, str]]:
    rate = f", or {number(trace.requests_per_second, 4)} a second" if trace.requests_per_second else ""
    yield "Requests", f"{trace.requests:,} in {_time(trace.seconds)}{rate}"
    yield "Input tokens", _spread(trace.input_tokens, trace.input_percentiles)
    yield "Output tokens", _spread(trace.output_tokens, trace.output_percentiles)
    if trace.cache_hit_rate is not None:
        share = f"{percent(trace.cache_hit_rate, 3)} of prompt tokens"
        yield "Prefix hits", f"at most {share}, in blocks of {trace.block_tokens:,}" if trace.block_tokens else share
    if trace.load_by_hour and trace.peak_to_average:
        hour = trace.load_by_hour.index(max(trace.load_by_hour))
        yield "Daily peak", f"{number(trace.peak_to_average)} times the average, in the hour from {hour:02}:00"
    if trace.busiest_minute_requests and trace.busiest_minute_to_average:
        burst = f"{count(trace.busiest_minute_requests, 'request')}, {number(trace.busiest_minute_to_average)} times"
        yield "Busiest minute", f"{burst} the average; a burst, and not the daily peak"
    yield "Empty minutes", _listed((trace.empty_minutes, "{}"))


def _usage(usage: ClusterUsage) -> Iterator[tuple[str, str]]:
    yield "Jobs", f"{usage.jobs:,}, of which {usage.jobs_run:,} ran, {usage.jobs_with_chips:,} with GPUs"
    period = f" in {formats.days(usage.days)}" if usage.days else ""
    yield "GPU-hours", f"{_figure(usage.chip_hours)}{period}"
    for label, hours in (("By state", usage.chip_hours_by_state), ("By type", usage.chip_hours_by_type)):
        yield label, ", ".join(f"{name} {_figure(amount)}" for name, amount in hours.items())
    yield "GPUs in use", _listed((usage.peak_chips, "{} at the peak"), (usage.average_chips, "{} on average"))
    if usage.mean_wait_seconds is not None:
        longest = _time(usage.longest_wait_seconds or 0)
        yield "Wait to start", f"{_time(usage.mean_wait_seconds)} on average, and {longest} at the longest"


def _pilot_lines(run: ServingBenchmark | TrainingLog, path: Path, at: int | None) -> list[str]:
    figures = pilot_keys(run)
    asks = [key for key in ("workload", "accelerator", "chips") if key not in figures]
    lines = _lines(figures)
    if isinstance(run, TrainingLog) and "tokens_per_second" not in figures:
        if not (run.sequences_per_second or run.tokens_per_second_per_chip):
            return []
        # The speed follows from an answer, so the profile must do the sum.
        asks += ["sequence_length"] if run.sequences_per_second else []
        lines += [f"results: {json.dumps(str(path.absolute()))}", *([f"run: {at}"] if at else [])]
    elif isinstance(run, ServingBenchmark) and not run.output_tokens:
        lines[-1] += "  # samples, for a network that writes no text"
    return _item("pilots", {key: _ASKS[key] for key in asks}, lines)


def _workload_lines(trace: Trace) -> list[str]:
    figures = workload_keys(trace)
    asks = {"model": "the model that serves these requests"}
    if "average_requests_per_second" not in figures:
        asks["average_requests_per_second"] = "the load over a whole day"
    if "load_by_hour" not in figures:
        asks["peak_to_average"] = "the busiest hour over the average, or leave it to the default"
    return _item("workloads", asks, ["kind: serving", *_lines(figures)])


def _owned_lines(usage: ClusterUsage) -> list[str]:
    used = f", which is at least {usage.peak_chips:,}" if usage.peak_chips and not usage.mig_slice_hours else ""
    asks = {"accelerator": "the cluster's chip", "chips": f"how many you own{used}", "bought": "when they were bought"}
    return _item("owned", asks, []) if usage.chip_hours else []


def _item(section: str, asks: dict[str, str], lines: list[str]) -> list[str]:
    first, *rest = (*(f"{key}:  # fill in: {ask}" for key, ask in asks.items()), *lines)
    return [f"{section}:", f"  - {first}", *(f"    {line}" for line in rest)]


def _lines(figures: Figures) -> list[str]:
    return [
        f"{key}: [{', '.join(map(written, value))}]" if isinstance(value, list) else f"{key}: {written(value)}"
        for key, value in figures.items()
    ]


def _spread(mean: float | None, lengths: Percentiles | None) -> str:
    if mean is None:
        return ""
    return ", ".join([f"mean {_figure(mean)}", *(f"{name} {formats.whole(length)}" for name, length in lengths or ())])


def _listed(*figures: tuple[float | None, str]) -> str:
    return ", ".join(words.format(_figure(value)) for value, words in figures if value)


def _figure(value: float) -> str:
    return formats.whole(value) if value >= 1000 or value == int(value) else number(value, 4)


def _time(seconds: float) -> str:
    return formats.with_unit(number(seconds), "seconds") if seconds < 600 else formats.days(seconds / SECONDS_PER_DAY)


def _wrapped(text: str, lead: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))
