"""AIPerf's `profile_export_aiperf.json`, in which each metric has its own unit."""

from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.measured.benchmarks import Amount, BenchmarkTotals, benchmarks, day_of
from silicon_playbook.inputs.measured.figures import Note, ServingBenchmark
from silicon_playbook.inputs.measured.source import MeasuredFile

NAME = "AIPerf"

_MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "sec": 1e3, "seconds": 1e3, "min": 6e4}


class _Metric(ForeignDocument):
    unit: ForeignText = ""
    avg: Amount | None = None
    p99: Amount | None = None

    def in_ms(self, value: float | None) -> float | None:
        if value and self.unit not in _MILLISECONDS:
            raise ValueError(f"has a time in {self.unit[:20]!r}; expected one of: {', '.join(_MILLISECONDS)}")
        return value and value * _MILLISECONDS[self.unit]

    @property
    def mean_ms(self) -> float | None:
        return self.in_ms(self.avg)


class _Named(ForeignDocument):
    name: ForeignText | None = None


class _Models(ForeignDocument):
    items: list[_Named] = []


class _Phase(_Named):
    exclude_from_results: bool = False
    concurrency: Amount | None = None
    rate: Amount | None = None


class _Config(ForeignDocument):
    phases: list[_Phase] = []
    tokenizer: _Named | None = None
    models: _Models = _Models()


class _Export(ForeignDocument):
    request_count: _Metric = _Metric()
    error_request_count: _Metric | None = None
    request_throughput: _Metric = _Metric()
    benchmark_duration: _Metric = _Metric()
    request_latency: _Metric = _Metric()
    time_to_first_token: _Metric | None = None
    inter_token_latency: _Metric | None = None
    """What vLLM calls TPOT."""
    input_sequence_length: _Metric | None = None
    output_sequence_length: _Metric | None = None
    """With reasoning, which `total_output_tokens` leaves out."""
    total_isl: _Metric | None = None
    total_osl: _Metric | None = None
    input_config: _Config = _Config()
    start_time: str | None = None
    was_cancelled: bool | None = None


def recognises(file: MeasuredFile) -> bool:
    return "aiperf_version" in file.first or isinstance(file.first.get("request_throughput"), dict)


def read(file: MeasuredFile) -> list[ServingBenchmark]:
    return benchmarks(NAME, file.objects, _totals)


def _totals(run: object, place: str) -> BenchmarkTotals:
    export = parse_record(_Export, run, place)
    config, completed, rate = export.input_config, export.request_count.avg or 0, export.request_throughput.avg
    measured = [phase for phase in config.phases if not phase.exclude_from_results and phase.name != "warmup"]
    phase = measured[0] if len(measured) == 1 else _Phase()
    first_token, later_tokens = export.time_to_first_token or _Metric(), export.inter_token_latency or _Metric()
    # The name that the server goes by may be an alias.
    names = (named.name for named in (config.tokenizer, *config.models.items) if named and named.name)

    def tokens(total: _Metric | None, each: _Metric | None) -> float | None:
        return total.avg if total and total.avg else each.avg * completed if each and each.avg else None

    return BenchmarkTotals(
        completed=completed,
        failed=(export.error_request_count or _Metric()).avg or 0,
        seconds=(export.benchmark_duration.mean_ms or 0) / 1000 or (completed / rate if rate else 0),
        input_tokens=tokens(export.total_isl, export.input_sequence_length),
        output_tokens=tokens(export.total_osl, export.output_sequence_length),
        ttft_ms=first_token.mean_ms,
        tpot_ms=later_tokens.mean_ms,
        latency_ms=export.request_latency.mean_ms,
        p99_ttft_ms=first_token.in_ms(first_token.p99),
        max_concurrency=phase.concurrency,
        offered_per_second=phase.rate,
        model=next(names, None),
        day=day_of(export.start_time),
        notes=(Note("The run was cancelled before its end.", ("tokens_per_second",)),) if export.was_cancelled else (),
    )
