"""Tables of benchmark runs, in the two layouts of `params/measurements/`.

A cell that the performance model can do without gives a warning, not an error.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.accelerator import Accelerator, find_accelerator
from silicon_playbook.inputs.calibration import Metric, RunKind
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.sizes import model_of_run
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.tables import MAX_PROBLEMS, Columns, SheetRow, TableFile, parse_rows
from silicon_playbook.inputs.terms import Precision, TuningMethod

Word = TypeVar("Word", bound=str)

MAX_COUNT = 10**8
MAX_MEASUREMENT = 1e15
SIZES = ("layers", "hidden", "heads", "kv_heads", "head_dim")

# The first match wins.
_PRECISIONS: dict[Precision, str] = {
    "fp4": r"fp4|float4",
    "int4": r"int4|w4|^q[45]|awq|gptq|nf4|^4.?bit",
    "fp8": r"fp8|float8|e4m3|e5m2",
    "int8": r"int8|w8|^q8|^8.?bit",
    "fp16": r"^fp16|^f16|^float16|half",
    "bf16": r"bf16|bfloat16|^16|auto|mixed|amp",
}
_NEAREST_PRECISIONS: dict[Precision, str] = {"bf16": r"[a-z]32", "int8": r"[a-z][67]", "int4": r"[a-z][235]"}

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


class NotKnownError(InputError):
    """A row is well written, but too little is known of its accelerator or its model."""


@dataclass(frozen=True)
class RunCells:
    """Reads the cells of one row of a table of runs."""

    row: SheetRow
    warn: Callable[[str], None]

    def accelerator(self, accelerators: Mapping[str, Accelerator]) -> Accelerator:
        try:
            found = find_accelerator(
                self.row.need("accelerator", lambda column: self.name(column) or None), accelerators
            )
        except ValueError as error:
            raise NotKnownError(self.row.problem(str(error), "accelerator")) from None
        chip = accelerators[found.id]
        if not ((chip.bf16_tflops or chip.int8_tops) and chip.memory_gb and chip.memory_bandwidth_gb_s):
            message = f"{chip.name} lacks a figure for its peak, memory or bandwidth, so cannot be predicted"
            raise NotKnownError(self.row.problem(message, "accelerator"))
        if found.note:
            self._warn(found.note, "accelerator")
        return chip

    def name(self, column: str) -> str:
        return "" if self.row.is_blank(column) else self.row.text(column)

    def model(self, models: Mapping[str, Model]) -> Model:
        sizes = {column: size for column in SIZES if (size := self.count(column))}
        for column in ("params_b", "active_params_b"):
            if number := self._positive(column, MAX_MEASUREMENT):
                # `70B` is written out, and a bare 70 is in billions.
                sizes[column.removesuffix("_b")] = round(number if number >= 1e6 else number * 1e9)
        try:
            return model_of_run(self.row.text("model"), sizes, models)
        except InputError as error:
            raise NotKnownError(
                replace(fault, file=self.row.layout.file, line=self.row.line) for fault in error.problems
            ) from None

    def layout(self) -> dict[str, int | None]:
        """The run's chips and its degrees of parallelism, which are left out if they need more chips than it had."""
        chips, degrees = self.count("chips"), {name: self.count(name) for name in ("tp", "pp", "cp", "ep")}
        needed = (degrees["tp"] or 1) * (degrees["pp"] or 1) * (degrees["cp"] or 1)
        if chips and needed > chips:
            self._warn(f"the layout needs {needed:,} chips but the run has {chips:,}, so it is left out", "chips")
            degrees = dict.fromkeys(degrees)
        return {"chips": chips, **degrees}

    def pools(self, chips: int | None) -> dict[str, int | bool | None]:
        """The chips of separate prefill and decoding pools, or nothing for one pool. Any two counts give the third."""
        prefill, decode = self.count("prefill_chips"), self.count("decode_chips")
        stated = self.row.flag("disaggregated")
        if not (bool(prefill or decode) if stated is None else stated):
            if prefill or decode:
                self._warn("is no, so prefill_chips and decode_chips are left out", "disaggregated")
            return {}
        if prefill and decode:
            if chips not in (None, prefill + decode):
                self._warn(f"is taken as {prefill + decode:,}, the sum of prefill_chips and decode_chips", "chips")
            chips = prefill + decode
        elif chips and chips <= (prefill or decode or 1):
            raise self.row.error("leaves no chip for one of the two pools; give the sum of both", "chips")
        elif chips and (prefill or decode):
            prefill, decode = prefill or chips - (decode or 0), decode or chips - (prefill or 0)
        return {"disaggregated": True, "chips": chips, "prefill_chips": prefill, "decode_chips": decode}

    def measured(self, metrics: Sequence[Metric]) -> dict[Metric, float]:
        return {metric: value for metric in metrics if (value := self._positive(metric, MAX_MEASUREMENT))}

    def count(self, column: str) -> int | None:
        value = self._positive(column, MAX_COUNT)
        whole = None if value is None else max(round(value), 1)
        if whole != value:
            self._warn(f"{value:g} is taken as {whole}", column)
        return whole

    def length(self, column: str) -> float | None:
        """A mean length in tokens, which need not be whole. No prompt, or no answer, is still one token."""
        return 1.0 if self.row.number(column) == 0 else self._positive(column, MAX_COUNT)

    def precision(self, column: str) -> Precision | None:
        def read(text: str) -> Precision:
            for patterns in (_PRECISIONS, _NEAREST_PRECISIONS):
                for name, pattern in patterns.items():
                    if re.search(pattern, text.lower()):
                        if patterns is _NEAREST_PRECISIONS:
                            self._warn(f"{text[:40]!r} is not modelled, and is taken as {name}", column)
                        return name
            return choose("precision", text, _PRECISIONS)

        return self.row.parse(column, read)

    def word(self, column: str, spellings: Mapping[Word, Sequence[str]]) -> Word | None:
        if self.row.is_blank(column):
            return None
        try:
            return choose("value", self.row.text(column), spellings, spellings)
        except ValueError as error:
            self._warn(f"taken as blank: {error}", column)
            return None

    def _positive(self, column: str, most: float) -> float | None:
        text = self.row.text(column)
        # Nearly every cell is plain digits, which need none of the parser's care.
        value = float(text) if text.isascii() and text.isdigit() else self.row.number(column)
        if value is not None and not 0 < value <= most:
            message = f"expected a number above zero and at most {most:,.0f}, not {text[:40]!r}"
            raise self.row.error(message, column)
        return value

    def _warn(self, message: str, column: str) -> None:
        self.warn(str(self.row.problem(message, column)))


@dataclass(frozen=True, kw_only=True)
class PublishedRun:
    """One benchmark run. `None` is unknown, and is left to the performance model."""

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
