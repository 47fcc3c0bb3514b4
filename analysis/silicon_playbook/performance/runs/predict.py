"""Predictions for a table of runs, and their score against what was measured."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.calibration import METRIC_NAMES, Calibration, Errors, FitName, Metric, RunKind, Score
from silicon_playbook.inputs.ranges import Z_90
from silicon_playbook.inputs.runs import PublishedRun, ServingRun, TrainingRun
from silicon_playbook.performance.chip import holds_weights_in_sram
from silicon_playbook.performance.roofline import weights_gb
from silicon_playbook.performance.runs.cases import Cases, FitCase
from silicon_playbook.performance.runs.serving_cases import serving_case
from silicon_playbook.performance.runs.training_cases import training_case

CASES_AT_ONCE = 500
LEAST_TRAINING_BYTES = 6
"""For each parameter: weights and gradients at 16 bits, and an optimizer at 8."""


@dataclass(frozen=True)
class Prediction:
    run: PublishedRun
    metric: Metric
    predicted: float
    log_sigma: float
    limit: float | None = None
    """What physics allows, at which the interval's fast end stops."""

    @property
    def low(self) -> float:
        """The low end of the 80% interval, in the metric's unit."""
        low = self.predicted / math.exp(Z_90 * self.log_sigma)
        return max(low, self.limit) if self.limit and self.limit <= self.predicted else low

    @property
    def high(self) -> float:
        """The high end of the 80% interval, in the metric's unit."""
        high = self.predicted * math.exp(Z_90 * self.log_sigma)
        return min(high, self.limit) if self.limit and self.limit > self.predicted else high

    @property
    def measured(self) -> float | None:
        return self.run.measured.get(self.metric)


def predict_runs(runs: Sequence[TrainingRun | ServingRun], calibration: Calibration) -> list[Prediction]:
    """Every metric of every run, in order. The measured columns play no part."""
    return predict_cases(cases_of(runs, calibration), calibration)


def beyond_memory(run: TrainingRun | ServingRun) -> str | None:
    """Why the run cannot have been as its row says, on the kindest count of its bytes."""
    needed_gb, chips = weights_gb(run.model.total_params, run.precision or "int4"), run.chips
    if isinstance(run, ServingRun):
        chips = min(filter(None, (chips, run.prefill_chips, run.decode_chips)), default=None)
    elif run.method == "full":
        needed_gb = run.model.total_params * LEAST_TRAINING_BYTES / GIGA
    else:
        needed_gb = weights_gb(run.model.total_params, "int4" if run.method == "qlora" else run.precision or "fp8")
    memory_gb = (chips or math.inf) * (run.accelerator.memory_gb or 0)
    if needed_gb <= memory_gb or holds_weights_in_sram(run.accelerator):
        return None
    return (
        f"{run.id}: the model needs at least {needed_gb:,.0f} GB where those chips have {memory_gb:,.0f} GB, "
        "and offloading is not modelled, so do not rely on its prediction"
    )


def cases_of(runs: Sequence[TrainingRun | ServingRun], calibration: Calibration) -> list[FitCase]:
    return [
        training_case(run, calibration) if isinstance(run, TrainingRun) else serving_case(run, calibration)
        for run in runs
    ]


def predict_cases(cases: Sequence[FitCase], calibration: Calibration) -> list[Prediction]:
    batches: dict[tuple[FitName, int], list[int]] = defaultdict(list)
    for place, case in enumerate(cases):
        batches[case.fit_name, place // CASES_AT_ONCE].append(place)
    found: dict[int, list[Prediction]] = {}
    for (name, _), places in batches.items():
        predicted = Cases([cases[place] for place in places]).predict_with(calibration.fits[name])
        for at, place in enumerate(places):
            values = {metric: float(column[at]) for metric, column in predicted.items()}
            found[place] = _with_intervals(cases[place], values, calibration)
    return [prediction for place in sorted(found) for prediction in found[place]]


def score(predictions: Iterable[Prediction]) -> list[Score]:
    """For each measured metric: all platforms together, then each."""
    groups: dict[tuple[Metric, str], list[Prediction]] = defaultdict(list)
    for one in predictions:
        if one.measured is not None:
            for platform in ("", one.run.accelerator.platform):
                groups[one.metric, platform].append(one)
    scores = []
    for metric, platform in sorted(groups, key=lambda key: (list(METRIC_NAMES).index(key[0]), key[1])):
        own = groups[metric, platform]
        kinds = {kind: [one for one in own if one.run.kind == kind] for kind in get_args(RunKind) if not platform}
        by_kind = {kind: _errors(alike) for kind, alike in kinds.items() if alike}
        scores.append(Score(metric=metric, platform=platform or None, by_kind=by_kind, **vars(_errors(own))))
    return scores


def _errors(predictions: Sequence[Prediction]) -> Errors:
    errors, inside = np.array(
        [(one.predicted / one.measured - 1, one.low <= one.measured <= one.high) for one in predictions if one.measured]
    ).T
    return Errors(
        runs=len(errors),
        median_error=round(float(np.median(np.abs(errors))), 4),
        bias=round(float(np.median(errors)), 4),
        coverage=round(float(inside.mean()), 4),
    )


def _with_intervals(case: FitCase, values: Mapping[Metric, float], calibration: Calibration) -> list[Prediction]:
    log_sigmas = case.log_sigmas(calibration)
    is_known = any(
        trait.startswith("software:") for trait in case.traits.keys() & calibration.fits[case.fit_name].factors
    )
    more = 0.0 if is_known else calibration.assume("new_software_log_sigma")
    return [
        Prediction(case.run, metric, value, math.hypot(log_sigmas[metric], more), case.limits.get(metric))
        for metric, value in values.items()
    ]
