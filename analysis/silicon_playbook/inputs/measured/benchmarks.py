"""A serving benchmark's figures, worked out from its totals in one way for every tool."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, TypeAlias

from pydantic import Field

from silicon_playbook.formats import count, number
from silicon_playbook.inputs.dates import YEARS_OF_DATES, parse_date
from silicon_playbook.inputs.measured.figures import Note, ServingBenchmark

Amount: TypeAlias = Annotated[float, Field(ge=0, le=1e15)]

_KEPT_UP_SHARE = 0.9
_LONG_RUN_SECONDS = 120
_QUEUE_MS = 2000
_AT_THE_CAP = 0.8
_SPEED = ("tokens_per_second", "ttft_ms", "tpot_ms")


@dataclass(frozen=True)
class BenchmarkTotals:
    """Of one run, over its completed requests. Latencies are means, and a zero is a figure not taken."""

    completed: float
    seconds: float
    input_tokens: float | None
    output_tokens: float | None
    failed: float = 0
    ttft_ms: float | None = None
    tpot_ms: float | None = None
    latency_ms: float | None = None
    p99_ttft_ms: float | None = None
    max_concurrency: float | None = None
    offered_per_second: float | None = None
    """Infinite where the client sent as fast as it could."""
    model: str | None = None
    day: date | None = None
    notes: tuple[Note, ...] = ()


def benchmarks(
    tool: str, runs: Sequence[object], read: Callable[[object, str], BenchmarkTotals]
) -> list[ServingBenchmark]:
    """The runs that completed a request. `read` is given each run, and its place for an error."""
    totals = [read(run, f"run {at}" if len(runs) > 1 else "") for at, run in enumerate(runs, 1)]
    done = [run for run in totals if run.completed >= 1 and run.seconds]
    if not done:
        raise ValueError("has no run that completed a request, so it measured nothing; run the benchmark again")
    empty = len(totals) - len(done)
    notes = [Note(f"Left out, and not numbered: {count(empty, 'run')} that completed no request.")] if empty else []
    return [_figures(tool, run, notes) for run in done]


def day_of(stamp: str | None) -> date | None:
    """The day of `20250917-065841` or of an ISO time. A user's own `date` may be anything, and gives none."""
    try:
        day = parse_date((stamp or "")[: 8 if (stamp or "")[:8].isdecimal() else 10])
    except ValueError:
        return None
    return day if day.year in YEARS_OF_DATES else None


def _figures(tool: str, run: BenchmarkTotals, of_file: list[Note]) -> ServingBenchmark:
    rate = run.completed / run.seconds
    output = run.output_tokens / run.completed if run.output_tokens else None
    latency = run.latency_ms or None
    if not latency and run.ttft_ms and output and (run.tpot_ms or output <= 1):
        latency = run.ttft_ms + (run.tpot_ms or 0) * (output - 1)
    concurrency = latency and rate * latency / 1000
    overloaded = _is_overloaded(run, concurrency)
    model = run.model
    return ServingBenchmark(
        format=tool,
        date=run.day,
        # A local path may hold a user's name.
        model=model.rstrip("/").rpartition("/")[2] if model and model.startswith(("/", "~", ".")) else model,
        requests=round(run.completed),
        failed=round(run.failed),
        seconds=run.seconds,
        requests_per_second=rate,
        input_tokens=run.input_tokens / run.completed if run.input_tokens else None,
        output_tokens=output,
        tokens_per_second=run.output_tokens / run.seconds if run.output_tokens else None,
        concurrency=concurrency,
        ttft_ms=run.ttft_ms or None,
        tpot_ms=run.tpot_ms or None,
        latency_ms=latency,
        p99_ttft_ms=run.p99_ttft_ms or None,
        max_concurrency=run.max_concurrency or None,
        offered_requests_per_second=_paced_rate(run),
        overloaded=overloaded,
        notes=(*_notes(run, overloaded), *run.notes, *of_file),
    )


def _paced_rate(run: BenchmarkTotals) -> float | None:
    return run.offered_per_second if 0 < (run.offered_per_second or 0) < math.inf else None


def _is_overloaded(run: BenchmarkTotals, concurrency: float | None) -> bool | None:
    """None without a set rate, or where waiting for the last answers of a short run may explain the shortfall."""
    offered = _paced_rate(run)
    if not offered:
        return None
    sending_seconds = (run.completed + run.failed) / offered
    if sending_seconds >= _KEPT_UP_SHARE * run.seconds or (concurrency and concurrency < 1):
        return False
    is_capped = run.max_concurrency and (concurrency or 0) >= _AT_THE_CAP * run.max_concurrency
    if is_capped:
        return None
    return True if sending_seconds >= _LONG_RUN_SECONDS or (run.ttft_ms or 0) >= _QUEUE_MS else None


def _notes(run: BenchmarkTotals, overloaded: bool | None) -> list[Note]:
    notes = []
    if offered := _paced_rate(run):
        rates = f"{number(offered)} requests a second were offered, and {number(run.completed / run.seconds)} served"
        if overloaded:
            text = f"The server was overloaded: {rates}. Its latencies and concurrency include a growing queue."
            notes.append(Note(text, _SPEED))
        elif overloaded is None:
            cap = "the client's cap or " if run.max_concurrency else ""
            text = f"{rates}. The cause may be {cap}the wait for the last answers, and not the server's limit."
            notes.append(Note(text, _SPEED[:1]))
    elif run.offered_per_second == math.inf and not run.max_concurrency:
        notes.append(Note("Every request was sent at once, so the TTFT is mostly a wait in the queue.", ("ttft_ms",)))
    if run.failed:
        share = f"{run.failed:,.0f} of {run.failed + run.completed:,.0f} requests failed"
        notes.append(Note(f"{share}. Their time counts and their tokens do not, which lowers the rates.", _SPEED[:1]))
    if not run.output_tokens:
        notes.append(Note("It made no output tokens, as in a run of embeddings, so its speed is in requests."))
    elif not (run.ttft_ms and run.tpot_ms):
        missing = " or ".join(name for name, mean in (("TTFT", run.ttft_ms), ("TPOT", run.tpot_ms)) if not mean)
        notes.append(Note(f"The file gives no mean {missing}. A median, or the gap between chunks, is no substitute."))
    return notes
