"""The keys of a profile that a measurement fills in, whether they are pasted or read from the file."""

from datetime import date
from typing import TypeAlias

from silicon_playbook.inputs.measured.figures import ServingBenchmark, Trace, TrainingLog

Figures: TypeAlias = dict[str, float | date | list[float]]

_DIGITS = 5


def workload_keys(trace: Trace) -> Figures:
    """Those of a serving workload. `load_by_hour` stands in for `peak_to_average`."""
    figures = _rounded(
        average_requests_per_second=trace.whole_day_requests_per_second or trace.requests_per_second,
        input_tokens=max(trace.input_tokens, 1),
        output_tokens=trace.output_tokens and max(trace.output_tokens, 1),
        cache_hit_rate=trace.cache_hit_rate,
    )
    return figures | ({"load_by_hour": [round(load, 4) for load in trace.load_by_hour]} if trace.load_by_hour else {})


def pilot_keys(
    run: ServingBenchmark | TrainingLog, chips: int | None = None, sequence_length: int | None = None
) -> Figures:
    """Those of a pilot. A log may need the pilot's own `chips` or `sequence_length` to give a speed."""
    day: Figures = {"date": run.date} if run.date else {}
    if isinstance(run, TrainingLog):
        chips, length = chips or run.chips, sequence_length or run.sequence_length
        if run.sequences_per_second:
            rate = length and run.sequences_per_second * length
        else:
            rate = chips and run.tokens_per_second_per_chip and run.tokens_per_second_per_chip * chips
        figures = _rounded(chips=run.chips, sequence_length=run.sequence_length, tokens_per_second=rate)
        return day | figures | {"whole_run": False}  # Steady steps show none of a real run's stalls.
    if not run.output_tokens:
        # The speed of a network that writes no text is in samples.
        return day | _rounded(concurrency=run.concurrency, tokens_per_second=run.requests_per_second)
    return day | _rounded(
        input_tokens=run.input_tokens and max(run.input_tokens, 1),
        output_tokens=max(run.output_tokens, 1),
        concurrency=run.concurrency,
        tokens_per_second=run.tokens_per_second,
        ttft_ms=run.ttft_ms,
        tpot_ms=run.tpot_ms,
    )


def _rounded(**figures: float | None) -> Figures:
    def rounded(value: float) -> float:
        short = round(value) if value >= 10 ** (_DIGITS - 1) else float(f"{value:.{_DIGITS}g}")
        return int(short) if short == int(short) else short

    return {name: rounded(value) for name, value in figures.items() if value is not None}
