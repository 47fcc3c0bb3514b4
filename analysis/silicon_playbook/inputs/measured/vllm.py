"""The result of `vllm bench serve`: one JSON object a run."""

from typing import Annotated

from pydantic import Field

from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.measured.benchmarks import Amount, BenchmarkTotals, benchmarks, day_of
from silicon_playbook.inputs.measured.figures import ServingBenchmark
from silicon_playbook.inputs.measured.source import MeasuredFile

NAME = "vLLM"


class VllmResult(ForeignDocument):
    """The stated throughputs, and the lengths that were asked for, are not read: the totals give the real ones."""

    completed: Amount
    duration: Amount
    total_input_tokens: Amount
    total_output_tokens: Amount | None = None
    num_prompts: Amount | None = None
    failed: Amount | None = None
    request_rate: Annotated[float, Field(allow_inf_nan=True)] | None = None
    max_concurrency: Amount | None = None
    mean_ttft_ms: Amount | None = None
    p99_ttft_ms: Amount | None = None
    mean_tpot_ms: Amount | None = None
    mean_e2el_ms: Amount | None = None
    model_id: ForeignText | None = None
    date: object = None

    @property
    def totals(self) -> BenchmarkTotals:
        return BenchmarkTotals(
            completed=self.completed,
            failed=self.failed or max((self.num_prompts or 0) - self.completed, 0),
            seconds=self.duration,
            input_tokens=self.total_input_tokens,
            output_tokens=self.total_output_tokens,
            ttft_ms=self.mean_ttft_ms,
            tpot_ms=self.mean_tpot_ms,
            latency_ms=self.mean_e2el_ms,
            p99_ttft_ms=self.p99_ttft_ms,
            max_concurrency=self.max_concurrency,
            offered_per_second=self.request_rate,
            model=self.model_id,
            day=day_of(str(self.date)),
        )


def recognises(file: MeasuredFile) -> bool:
    return len(file.first.keys() & {"completed", "total_input_tokens", "request_throughput", "num_prompts"}) > 1


def read(file: MeasuredFile) -> list[ServingBenchmark]:
    return benchmarks(NAME, file.objects, lambda run, place: parse_record(VllmResult, run, place).totals)
