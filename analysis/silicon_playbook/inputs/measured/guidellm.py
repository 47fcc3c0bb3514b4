"""GuideLLM's `benchmarks.json`, in the layout of 2025 and in today's."""

import math
from datetime import UTC, datetime
from typing import Annotated

import numpy as np
from pydantic import AliasChoices, AliasPath, Field

from silicon_playbook.formats import count
from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.measured.benchmarks import Amount, BenchmarkTotals, benchmarks, day_of
from silicon_playbook.inputs.measured.figures import Note, ServingBenchmark
from silicon_playbook.inputs.measured.source import MeasuredFile

NAME = "GuideLLM"


def _at(*paths: str) -> object:
    """A field that stands at one of these dotted paths."""
    return Field(validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


def _successful(metric: str, figure: str = "mean") -> object:
    """Incomplete requests claim tokens that they never made."""
    return _at(f"metrics.{metric}.successful.{figure}")


class _Counts(ForeignDocument):
    successful: Amount
    errored: Amount = 0
    incomplete: Amount = 0


class _Strategy(ForeignDocument):
    type_: str = ""
    rate: Amount | None = None
    streams: Amount | None = None


class _Request(ForeignDocument):
    time_to_first_token_ms: Amount | None = None
    start_time: Amount | None = None
    first_token_time: Amount | None = None

    @property
    def ttft_ms(self) -> float | None:
        if self.start_time and self.first_token_time:
            return (self.first_token_time - self.start_time) * 1000
        return self.time_to_first_token_ms


class _Benchmark(ForeignDocument):
    duration: Amount
    start_time: Annotated[float, Field(ge=0, le=1e10)] = 0
    counts: Annotated[_Counts, _at("request_totals", "metrics.request_totals")]
    strategy: Annotated[_Strategy, _at("config.strategy", "args.strategy", "scheduler.strategy")] = _Strategy()
    model: Annotated[ForeignText | None, _at("config.backend.model", "worker.backend_model")] = None
    requests: Annotated[list[_Request] | None, _at("requests.successful")] = None
    input_tokens: Annotated[Amount, _successful("prompt_token_count")]
    output_tokens: Annotated[Amount, _successful("output_token_count")] = 0
    latency_seconds: Annotated[Amount, _successful("request_latency")] = 0
    ttft_ms: Annotated[Amount | None, _successful("time_to_first_token_ms")] = None
    p99_ttft_ms: Annotated[Amount | None, _successful("time_to_first_token_ms", "percentiles.p99")] = None
    tpot_ms: Annotated[Amount | None, _successful("inter_token_latency_ms")] = None
    """Not `time_per_output_token_ms`, which today includes the wait for the first token."""


class _Report(ForeignDocument):
    benchmarks: list[object]


def recognises(file: MeasuredFile) -> bool:
    return "benchmarks" in file.first


def read(file: MeasuredFile) -> list[ServingBenchmark]:
    runs = [run for report in file.objects for run in parse_record(_Report, report, "").benchmarks]
    return benchmarks(NAME, runs, _totals)


def _totals(run: object, place: str) -> BenchmarkTotals:
    found = parse_record(_Benchmark, run, place)
    counts, strategy = found.counts, found.strategy
    waits = [request.ttft_ms for request in found.requests or () if request.ttft_ms]
    unfinished = Note(f"Left out: {count(counts.incomplete, 'request')} still under way when the run ended.")
    return BenchmarkTotals(
        completed=counts.successful,
        failed=counts.errored,
        seconds=found.duration,
        input_tokens=found.input_tokens * counts.successful,
        output_tokens=found.output_tokens * counts.successful,
        ttft_ms=found.ttft_ms,
        tpot_ms=found.tpot_ms,
        latency_ms=found.latency_seconds * 1000,
        p99_ttft_ms=float(np.percentile(waits, 99)) if waits and len(waits) == counts.successful else found.p99_ttft_ms,
        max_concurrency=1 if strategy.type_ == "synchronous" else strategy.streams,
        offered_per_second=math.inf if strategy.type_ == "throughput" else strategy.rate,
        model=found.model,
        day=day_of(datetime.fromtimestamp(found.start_time, UTC).isoformat()),
        notes=(unfinished,) if counts.incomplete else (),
    )
