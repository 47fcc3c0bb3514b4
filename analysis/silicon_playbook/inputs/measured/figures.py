"""What a file measured, and the keys of a profile that it fills in. A figure that it cannot give is `None`."""

import datetime
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from pydantic import field_serializer

from silicon_playbook.frozen import Frozen

Figures: TypeAlias = dict[str, float | date | list[float]]

_DIGITS = 5


class Note(NamedTuple):
    """What a reader must know of the figures. It quotes nothing from the file, since a record may keep it."""

    text: str
    keys: tuple[str, ...] = ()
    """The profile's keys that it casts doubt on. A profile that leaves one of them to the file is warned."""


class _Measured(Frozen):
    kind: str
    format: str
    date: datetime.date | None = None
    notes: tuple[Note, ...] = ()

    @field_serializer("notes")
    def _texts(self, notes: tuple[Note, ...]) -> list[str]:
        return [note.text for note in notes]


class ServingBenchmark(_Measured):
    """Lengths and latencies are means over the completed requests. Rates are for the whole server."""

    kind: Literal["serving-benchmark"] = "serving-benchmark"
    model: str | None
    requests: int
    failed: int
    seconds: float
    requests_per_second: float
    input_tokens: float | None
    output_tokens: float | None
    tokens_per_second: float | None
    """Of output."""
    concurrency: float | None
    """Measured: the rate times the mean latency."""
    ttft_ms: float | None
    tpot_ms: float | None
    latency_ms: float | None
    p99_ttft_ms: float | None
    max_concurrency: float | None
    """The client's cap."""
    offered_requests_per_second: float | None
    overloaded: bool | None


class TrainingLog(_Measured):
    kind: Literal["training-log"] = "training-log"
    steps: int
    """Those logged. The figures are for `first_step` to `last_step`."""
    first_step: int
    last_step: int
    step_seconds: float | None = None
    tokens_per_second: float | None = None
    tokens_per_second_per_chip: float | None = None
    sequences_per_second: float | None = None
    """Where the log counts sequences, and not tokens."""
    tflops_per_chip: float | None = None
    """As the log states it."""
    chips: int | None = None
    sequence_length: int | None = None


class Percentiles(Frozen):
    p50: float
    p95: float
    p99: float


class Trace(_Measured):
    kind: Literal["trace"] = "trace"
    requests: int
    failed: int
    """Rows that count in no other figure."""
    seconds: float
    requests_per_second: float | None
    input_tokens: float
    output_tokens: float | None
    input_percentiles: Percentiles | None
    """None where a row is the total of several requests."""
    output_percentiles: Percentiles | None
    cache_hit_rate: float | None
    block_tokens: int | None
    """The prompt tokens that one prefix id stands for."""
    busiest_minute_requests: int | None = None
    busiest_minute_to_average: float | None = None
    empty_minutes: int | None = None
    peak_to_average: float | None = None
    """The busiest hour of the average day."""
    load_by_hour: tuple[float, ...] | None = None
    """The average day from midnight, as multiples of its mean."""
    busiest_hour_to_average: float | None = None
    """The busiest single hour of the whole trace."""
    whole_day_requests_per_second: float | None = None
    """With every hour of the day given the same weight."""


class ClusterUsage(_Measured):
    kind: Literal["cluster-usage"] = "cluster-usage"
    jobs: int
    jobs_run: int
    jobs_with_chips: int
    chip_hours: float
    chip_hours_by_state: dict[str, float]
    chip_hours_by_type: dict[str, float]
    mig_slice_hours: float
    """The part of `chip_hours` that was on slices of a GPU."""
    peak_chips: int | None
    average_chips: float | None
    days: float | None
    """From the first start to the last end."""
    mean_wait_seconds: float | None
    longest_wait_seconds: float | None


Measurement: TypeAlias = ServingBenchmark | TrainingLog | Trace | ClusterUsage


def workload_keys(trace: Trace) -> Figures:
    """The keys of a serving workload that the trace gives. `load_by_hour` stands in for `peak_to_average`."""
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
    """The keys of a pilot that the run gives.

    A log may need the pilot's own `chips` or `sequence_length` for a speed.
    """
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
