"""The result of `sglang.bench_serving`: vLLM's layout, with a line appended for each run."""

from dataclasses import replace

from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.measured import vllm
from silicon_playbook.inputs.measured.benchmarks import Amount, BenchmarkTotals, benchmarks
from silicon_playbook.inputs.measured.figures import ServingBenchmark
from silicon_playbook.inputs.measured.source import MeasuredFile

NAME = "SGLang"

_OWN_KEYS = {"total_output_tokens_retokenized", "mean_e2e_latency_ms", "server_info"}


class _Server(ForeignDocument):
    """Its other settings, which may hold an API key, are never read."""

    model_path: ForeignText | None = None


class _Result(vllm.VllmResult):
    mean_e2e_latency_ms: Amount | None = None
    server_info: _Server | None = None
    errors: list[object] = []


def recognises(file: MeasuredFile) -> bool:
    return vllm.recognises(file) and not _OWN_KEYS.isdisjoint(file.first)


def read(file: MeasuredFile) -> list[ServingBenchmark]:
    return benchmarks(NAME, file.objects, _totals)


def _totals(run: object, place: str) -> BenchmarkTotals:
    result = parse_record(_Result, run, place)
    totals = result.totals
    return replace(
        totals,
        failed=totals.failed or sum(map(bool, result.errors)),
        latency_ms=result.mean_e2e_latency_ms or totals.latency_ms,
        model=result.server_info.model_path if result.server_info else totals.model,
    )
