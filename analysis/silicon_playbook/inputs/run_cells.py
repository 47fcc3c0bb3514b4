"""The cells of one row of a runs table. What the predictor can do without is a warning, not an error."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.accelerators import find_accelerator
from silicon_playbook.inputs.calibration import Metric
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.of_run import model_of_run
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.tables import SheetRow
from silicon_playbook.inputs.terms import Precision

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


class NotKnownError(InputError):
    """A row is well written, but too little is known of its accelerator or its model."""


@dataclass(frozen=True)
class RunCells:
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
        chips, degrees = self.count("chips"), {name: self.count(name) for name in ("tp", "pp", "cp", "ep")}
        needed = (degrees["tp"] or 1) * (degrees["pp"] or 1) * (degrees["cp"] or 1)
        if chips and needed > chips:
            self._warn(f"the layout needs {needed:,} chips but the run has {chips:,}, so it is left out", "chips")
            degrees = dict.fromkeys(degrees)
        return {"chips": chips, **degrees}

    def pools(self, chips: int | None) -> dict[str, int | bool | None]:
        """Any two of the three counts of chips give the third, and a count for either pool implies two pools."""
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
        """A mean, so it need not be whole. No prompt, or no answer, is still one token."""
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
