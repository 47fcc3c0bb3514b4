"""The performance models' coefficients and their measured error, as `playbook calibrate` writes them."""

import json
from functools import cache
from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.resources import PARAMS_DIR

MEASUREMENTS_DIR = PARAMS_DIR / "measurements"
CALIBRATION_FILE = MEASUREMENTS_DIR / "calibration.json"

Metric: TypeAlias = Literal["tokens_per_s_per_chip", "ttft_ms", "tpot_ms", "output_tokens_per_s_total"]
FitName: TypeAlias = Literal["training", "serving", "streaming", "sram"]
RunKind: TypeAlias = Literal["dense", "MoE", "disaggregated"]

METRIC_NAMES: dict[Metric, str] = {
    "tokens_per_s_per_chip": "Training rate",
    "tpot_ms": "TPOT",
    "ttft_ms": "TTFT",
    "output_tokens_per_s_total": "Serving throughput",
}


class Coefficient(Frozen):
    value: float
    meaning: str
    is_share: bool = False
    """A share stays below 1, because its factors multiply its odds."""


class Evidence(Frozen):
    """How far the published runs of one accelerator or platform reach."""

    runs: int
    sources: int
    most_chips: int
    least_params: float
    most_params: float
    longest_tokens: float
    has_moe: bool
    has_dense: bool
    has_recurrent: bool = False
    disaggregated: int = 0
    """Runs with separate pools for prefill and decoding."""
    adapters: int = 0
    """Runs of LoRA or QLoRA."""
    shapes: tuple[str, ...] = ()
    """Layers by width, kept only for SRAM machines."""


class Fit(Frozen):
    coefficients: dict[str, Coefficient]
    factors: dict[str, dict[str, float]]
    """For a trait such as `platform:xla` or `software:vllm`, what multiplies each coefficient."""
    evidence: dict[str, Evidence]
    """By accelerator, and by platform and design."""


class Assumed(Frozen):
    """A figure that no published run could set."""

    value: float
    basis: str


class ValidationPoint(Frozen):
    """A published run, predicted by a fit that had none of its source family."""

    metric: Metric
    accelerator: str
    platform: str
    measured: float
    predicted: float


class Errors(Frozen):
    runs: int
    median_error: float
    """The median of |predicted / measured - 1|."""
    bias: float
    """The median of predicted / measured - 1."""
    coverage: float
    """The share of measurements inside their 80% interval."""


class Score(Errors):
    metric: Metric
    platform: str | None = None
    """None for all platforms together."""
    by_kind: dict[RunKind, Errors] = {}
    """Given for all platforms together."""


class Calibration(Frozen):
    fits: dict[FitName, Fit]
    lineages: dict[str, tuple[str, ...]]
    """For each bundled accelerator, the traits whose factors it takes: its design, platform, kin and self."""
    log_sigmas: dict[Metric, tuple[float, ...]]
    """With runs published on the accelerator, widely on its platform, thinly on it, and on neither."""
    widenings: dict[str, dict[Metric, float]] = {}
    """What multiplies them for a kind of model, as in `experts`, and then on a platform, as in `experts on xla tpu`."""
    assumed: dict[str, Assumed]
    points: tuple[ValidationPoint, ...] = ()
    scores: tuple[Score, ...] = ()
    """Leaving out whole source families."""
    group_scores: tuple[Score, ...] = ()
    """Leaving out whole groups: one source's runs of one model on one accelerator."""
    best_shares: dict[str, float]
    """The highest published share of a limit, under names such as `training, dense peak, cuda`."""

    @property
    def terms(self) -> set[str]:
        """The names of all that it fits or assumes."""
        return {*self.assumed, *(f"{name}: {term}" for name, fit in self.fits.items() for term in fit.coefficients)}

    def assume(self, name: str) -> float:
        """Returns a figure of the performance model that is assumed, not fitted, in the unit that its name gives."""
        return self.assumed[name].value


@cache
def load_calibration() -> Calibration:
    """The bundled fit of the performance models."""
    return Calibration.model_validate_json(CALIBRATION_FILE.read_bytes())


def calibration_text(calibration: Calibration) -> str:
    """JSON with one coefficient, trait or point to a line, so that a new fit can be reviewed."""

    def lines(value: object, indent: str) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            items, ends = [json.dumps(item) for item in value], "[]"
        elif isinstance(value, dict) and (any(isinstance(item, dict) for item in value.values()) or len(indent) == 1):
            items, ends = (
                [f"{json.dumps(key)}: {lines(item, indent + ' ')}" for key, item in value.items()],
                "{}",
            )
        else:
            return json.dumps(value)
        return ends[0] + ",".join(f"\n{indent} {item}" for item in items) + f"\n{indent}{ends[1]}"

    return lines(calibration.model_dump(mode="json"), "") + "\n"
