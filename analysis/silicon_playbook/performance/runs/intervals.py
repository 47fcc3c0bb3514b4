"""The width of the 80% intervals, from the errors on runs that a fit had not seen."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook.inputs.calibration import METRIC_NAMES, Calibration, Metric
from silicon_playbook.inputs.ranges import Z_90
from silicon_playbook.performance.evidence import ELSEWHERE, Level, support_for
from silicon_playbook.performance.runs.cases import FitCase
from silicon_playbook.performance.runs.predict import predict_cases

LEAST_WIDENING = 1.2
"""Each step away from published runs widens an interval this much, however lucky the few such errors."""
GROUPS_TO_TRUST = 8
"""With this many groups of runs, a setting's own errors count as much as those of all settings."""


class HeldOut(NamedTuple):
    cases: Sequence[FitCase]
    calibration: Calibration
    """Fitted without them, and with no log sigmas but the assumed ones."""


class Intervals(NamedTuple):
    log_sigmas: dict[Metric, tuple[float, ...]]
    widenings: dict[str, dict[Metric, float]]


class _Miss(NamedTuple):
    metric: Metric
    level: Level
    log_sigma: float
    """The least that, added to what is assumed, puts the measurement inside its interval."""
    settings: tuple[str, ...]
    group: tuple[str, ...]


def fit_intervals(folds: Sequence[HeldOut]) -> Intervals:
    misses = [miss for fold in folds for miss in _misses(fold)]
    log_sigmas = _log_sigmas(misses)
    left = [one._replace(log_sigma=one.log_sigma / log_sigmas[one.metric][one.level]) for one in misses]
    widenings: dict[str, dict[Metric, float]] = defaultdict(dict)
    # By the kind of model, and then what is left by its platform.
    for depth in range(2):
        settings: dict[tuple[str, Metric], list[_Miss]] = defaultdict(list)
        for one in left:
            if depth < len(one.settings):
                settings[one.settings[depth], one.metric].append(one)
        left = []
        for (setting, metric), own in sorted(settings.items()):
            groups = len({one.group for one in own})
            found = max(_covering([one.log_sigma for one in own]), 0.5)
            widenings[setting][metric] = factor = round(found ** (groups / (groups + GROUPS_TO_TRUST)), 3)
            left += [one._replace(log_sigma=one.log_sigma / factor) for one in own]
    # A platform with no runs is taken to be as hard to predict as the hardest with some.
    for setting, factors in list(widenings.items()):
        kind, _, platform = setting.partition(" on ")
        for metric, factor in factors.items() if platform else ():
            elsewhere = widenings[f"{kind} on {ELSEWHERE}"]
            elsewhere[metric] = max(elsewhere.get(metric, 1.0), factor)
    return Intervals(log_sigmas, dict(widenings))


def _log_sigmas(misses: Sequence[_Miss]) -> dict[Metric, tuple[float, ...]]:
    """Errors far from published runs are few, so all metrics share the factor by which a level widens."""
    nearest = {
        metric: _covering([one.log_sigma for one in misses if one[:2] == (metric, Level.ON_ACCELERATOR)])
        for metric in METRIC_NAMES
    }
    widenings = [1.0]
    for level in list(Level)[1:]:
        found = _covering([one.log_sigma / nearest[one.metric] for one in misses if one.level == level])
        widenings.append(max(found, LEAST_WIDENING * widenings[-1]))
    scales = {
        metric: _covering([one.log_sigma / widenings[one.level] for one in misses if one.metric == metric])
        for metric in METRIC_NAMES
    }
    return {metric: tuple(round(scale * factor, 3) for factor in widenings) for metric, scale in scales.items()}


def _misses(fold: HeldOut) -> list[_Miss]:
    supports = {
        case.run.id: support_for(case.fit_name, case.run.accelerator, case.run.model, 1, 1, fold.calibration)
        for case in fold.cases
    }
    return [
        _Miss(
            one.metric,
            supports[one.run.id].level,
            math.sqrt(max((math.log(one.predicted / one.measured) / Z_90) ** 2 - one.log_sigma**2, 0)),
            supports[one.run.id].settings,
            one.run.group,
        )
        for one in predict_cases(*fold)
        if one.measured
    ]


def _covering(log_sigmas: Sequence[float]) -> float:
    return float(np.quantile(log_sigmas or [0.0], 0.8))
