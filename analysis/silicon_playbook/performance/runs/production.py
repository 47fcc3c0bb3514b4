"""Whole training runs with published chip-hours, set beside what a tuned benchmark's rate would give."""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from silicon_playbook.formulas import days_to_train
from silicon_playbook.formulas.units import GIGA, SECONDS_PER_DAY, SECONDS_PER_HOUR
from silicon_playbook.inputs.accelerator import Accelerator, load_accelerators
from silicon_playbook.inputs.calibration import MEASUREMENTS_DIR, Calibration
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.models.sizes import model_of_run
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance.runs.training_cases import usual_batch_tokens
from silicon_playbook.performance.training import predict_training
from silicon_playbook.performance.training_load import TrainingJob

_STAND_INS = {"h800": "h100-sxm"}
"""The H800 is an H100 with slower links, and is not in the catalogue."""
_FLEETS = [2**power for power in range(3, 16)]
_HOURS_PER_DAY = SECONDS_PER_DAY / SECONDS_PER_HOUR


@dataclass(frozen=True)
class ProductionRun:
    model: str
    accelerator: Accelerator
    tokens: float
    chips: int
    states_chips: bool
    published_chip_hours: float
    benchmark_chip_hours: float
    """At the predicted rate, with failures and checkpoints."""
    log_sigma: float
    """Of that prediction."""

    @property
    def slowdown(self) -> float:
        """The published chip-hours over a tuned benchmark's."""
        return self.published_chip_hours / self.benchmark_chip_hours


def production_runs(calibration: Calibration) -> list[ProductionRun]:
    with (MEASUREMENTS_DIR / "production.csv").open(encoding="utf-8", newline="") as file:
        return [_predicted(row, calibration) for row in csv.DictReader(file)]


def slowdown_range(runs: Sequence[ProductionRun]) -> Range:
    """The 80% range of a real run's time over a benchmark's.

    It is centred on the median, and is only as wide as the middle half of the runs. The rest of their scatter is the
    model's own error, which a proposal draws apart from this, and other work that some publishers counted in.
    """
    first, middle, third = map(float, np.quantile([run.slowdown for run in runs], [0.25, 0.5, 0.75]))
    spread = math.sqrt(third / first)
    return Range(low=middle / spread, high=middle * spread)


def _predicted(row: Mapping[str, str], calibration: Calibration) -> ProductionRun:
    """With no published fleet, on the smallest power of two that ends in the usual time."""
    sizes = {"params": row["params_b"], "active_params": row["active_params_b"]}
    model = model_of_run(row["model"], {key: round(float(size) * GIGA) for key, size in sizes.items()}, load_models())
    accelerator = load_accelerators()[_STAND_INS.get(row["accelerator"], row["accelerator"])]
    tokens, sequence = float(row["tokens"]), int(row["seq_len"] or calibration.assume("blank_sequence_length"))
    for chips in [int(row["chips"])] if row["chips"] else _FLEETS:
        job = TrainingJob(
            model, sequence, usual_batch_tokens(chips, calibration), cast(Precision, row["precision"] or "bf16")
        )
        curve = predict_training(accelerator, job, np.array([chips]), calibration)
        rate, goodput = float(curve.tokens_per_second[0]), float(curve.goodput[0])
        days = float(days_to_train(tokens, rate, goodput)) if rate else math.inf
        if days <= calibration.assume("blank_run_days"):
            break
    return ProductionRun(
        model=model.name,
        accelerator=accelerator,
        tokens=tokens,
        chips=chips,
        states_chips=bool(row["chips"]),
        published_chip_hours=float(row["chip_hours"] or chips * float(row["days"]) * _HOURS_PER_DAY),
        benchmark_chip_hours=chips * days * _HOURS_PER_DAY,
        log_sigma=float(curve.log_sigma[0]),
    )
