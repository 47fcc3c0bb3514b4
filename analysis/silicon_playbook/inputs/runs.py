"""Tables of benchmark runs, in the two layouts of `params/measurements/`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Metric, RunKind
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.run_cells import SIZES, NotKnownError, RunCells
from silicon_playbook.inputs.tables import Columns, SheetRow, TableFile, parse_rows
from silicon_playbook.inputs.tables.row import MAX_PROBLEMS
from silicon_playbook.inputs.terms import Precision, TuningMethod

TRAINING_METRICS: tuple[Metric, ...] = ("tokens_per_s_per_chip",)
SERVING_METRICS: tuple[Metric, ...] = ("ttft_ms", "tpot_ms", "output_tokens_per_s_total")

_SHARED = (
    "id",
    "source_family",
    "year",
    "chips",
    "model",
    "params_b",
    "active_params_b",
    "tp",
    "pp",
    "quality",
)
_TRAINING = ("framework", "seq_len", "global_batch_seqs", "cp", "recompute", "method", *TRAINING_METRICS)
_SERVING = (
    *("engine", "weight_precision", "kv_precision", "input_tokens", "output_tokens", "mode", "batching"),
    *("concurrency", "speculative", "ttft_includes_queue", "disaggregated", "prefill_chips", "decode_chips"),
    *("equal_lengths", *SERVING_METRICS),
)
_COLUMNS = Columns(
    ("accelerator",),
    (*_SHARED, *SIZES, "precision", "ep", *_TRAINING, *_SERVING),
    {"accelerator": ("gpu", "hardware", "device"), "chips": ("gpus",), "seq_len": ("sequence_length",)},
)
_RECOMPUTE = {"none": ("no", "off", "false"), "selective": ("partial",), "full": ("yes", "on", "true")}
_METHODS: dict[TuningMethod, tuple[str, ...]] = {
    "full": ("pretraining", "pre-training", "sft", "full fine-tuning", "full-finetuning"),
    "lora": ("peft",),
    "qlora": ("q-lora",),
}
_MODES = {"max_throughput": ("offline", "throughput"), "fixed_concurrency": ("online", "latency")}
_BATCHING = {"continuous": ("in-flight", "dynamic"), "static": ()}
_SPECULATIVE = {"yes": ("y", "true", "1", "mtp", "eagle", "draft"), "no": ("n", "false", "0")}


@dataclass(frozen=True, kw_only=True)
class PublishedRun:
    """`None` is unknown, and is left to the predictor."""

    id: str
    family: str
    quality: str
    year: int | None
    accelerator: Accelerator
    software: str
    model: Model
    precision: Precision | None
    chips: int | None
    tp: int | None
    pp: int | None
    cp: int | None
    ep: int | None
    measured: Mapping[Metric, float]

    @property
    def group(self) -> tuple[str, ...]:
        """Runs that share it differ only in their load and layout."""
        return self.family, self.model.name, self.accelerator.id

    @property
    def kind(self) -> RunKind:
        return "MoE" if self.model.is_moe else "dense"


@dataclass(frozen=True, kw_only=True)
class TrainingRun(PublishedRun):
    sequence_length: int | None
    batch_sequences: int | None
    recompute: str | None
    method: TuningMethod = "full"


@dataclass(frozen=True, kw_only=True)
class ServingRun(PublishedRun):
    kv_precision: Precision | None
    input_tokens: float | None
    output_tokens: float | None
    concurrency: int | None
    """None for a run at the most throughput."""
    static_batch: bool
    speculative: bool | None
    ttft_includes_queue: bool | None
    disaggregated: bool = False
    prefill_chips: int | None = None
    decode_chips: int | None = None
    equal_lengths: bool | None = None
    """Whether every answer had the same length."""

    @property
    def kind(self) -> RunKind:
        return "disaggregated" if self.disaggregated else super().kind


def read_runs(
    path: Path,
    accelerators: Mapping[str, Accelerator],
    models: Mapping[str, Model],
    warn: Callable[[str], None] = lambda _: None,
) -> list[TrainingRun | ServingRun]:
    """The columns show whether a row is a training or a serving run. Raises `InputError`.

    A row whose accelerator or model is not known is left out with a warning, unless no other row is left.
    """
    rows = TableFile(path).read(_COLUMNS).rows
    if not rows:
        raise InputError(Problem("has a header but no runs", file=str(path)))
    if not all(row.layout.header.positions.keys() & {*_TRAINING, *_SERVING} for row in rows):
        message = "needs the column seq_len for training runs, or input_tokens for serving runs"
        raise InputError(Problem(message, file=str(path), line=rows[0].layout.header.line))
    unknown: list[Problem] = []

    def read(row: SheetRow) -> TrainingRun | ServingRun | None:
        try:
            return _run(RunCells(row, warn), accelerators, models)
        except NotKnownError as error:
            unknown.extend(error.problems)
            return None

    runs = [run for run in parse_rows(rows, read) if run]
    if not runs:
        raise InputError(unknown[:MAX_PROBLEMS])
    for problem in unknown:
        warn(str(replace(problem, message=f"the run is left out: {problem.message}")))
    return runs


def _run(
    cells: RunCells, accelerators: Mapping[str, Accelerator], models: Mapping[str, Model]
) -> TrainingRun | ServingRun:
    row = cells.row
    year = re.search(r"(19|20)[0-9]{2}", row.text("year"))
    shared: dict[str, Any] = {
        "id": cells.name("id") or f"line {row.line}",
        "family": cells.name("source_family"),
        "quality": cells.name("quality").lower() or "good",
        "year": int(year[0]) if year else None,
        "accelerator": cells.accelerator(accelerators),
        "model": cells.model(models),
        "precision": cells.precision("weight_precision") or cells.precision("precision"),
        **cells.layout(),
    }
    return _training_run(cells, shared) if _is_training(row) else _serving_run(cells, shared)


def _is_training(row: SheetRow) -> bool:
    def filled_then_present(columns: tuple[str, ...]) -> tuple[int, int]:
        present = [column for column in columns if column in row.layout.header.positions]
        return sum(not row.is_blank(column) for column in present), len(present)

    return filled_then_present(_TRAINING) > filled_then_present(_SERVING)


def _training_run(cells: RunCells, shared: Mapping[str, Any]) -> TrainingRun:
    # To a table's reader "none" is a blank, but here it is an answer.
    is_none = cells.row.text("recompute").lower() == "none"
    return TrainingRun(
        **shared,
        software=cells.name("framework"),
        measured=cells.measured(TRAINING_METRICS),
        sequence_length=cells.count("seq_len"),
        batch_sequences=cells.count("global_batch_seqs"),
        recompute="none" if is_none else cells.word("recompute", _RECOMPUTE),
        method=cells.word("method", _METHODS) or "full",
    )


def _serving_run(cells: RunCells, shared: Mapping[str, Any]) -> ServingRun:
    speculative = cells.word("speculative", _SPECULATIVE)
    is_fixed = cells.word("mode", _MODES) == "fixed_concurrency"
    return ServingRun(
        **{**shared, **cells.pools(shared["chips"])},
        software=cells.name("engine"),
        measured=cells.measured(SERVING_METRICS),
        kv_precision=cells.precision("kv_precision"),
        input_tokens=cells.length("input_tokens"),
        output_tokens=cells.length("output_tokens"),
        concurrency=cells.count("concurrency") or (1 if is_fixed else None),
        static_batch=cells.word("batching", _BATCHING) == "static",
        speculative=None if speculative is None else speculative == "yes",
        ttft_includes_queue=cells.row.flag("ttft_includes_queue"),
        equal_lengths=cells.row.flag("equal_lengths"),
    )
