"""The fit of every model to the published runs, and the 80% intervals that its errors on unseen runs give."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from silicon_playbook.inputs.accelerator import Accelerator, load_accelerators
from silicon_playbook.inputs.calibration import (
    MEASUREMENTS_DIR,
    METRIC_NAMES,
    Calibration,
    Evidence,
    Fit,
    FitName,
    Metric,
    ValidationPoint,
)
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.ranges import Z_90
from silicon_playbook.inputs.runs import PublishedRun, ServingRun, TrainingRun, read_runs
from silicon_playbook.performance.coefficients import ELSEWHERE, Level, evidence_keys, shape_key, support_for
from silicon_playbook.performance.runs.best_shares import best_shares
from silicon_playbook.performance.runs.cases import FitCase
from silicon_playbook.performance.runs.fitting import Priors, fit_coefficients, load_assumed, load_priors
from silicon_playbook.performance.runs.predict import Prediction, cases_of, predict_cases, score

FOLDS = 10


def published_runs() -> list[TrainingRun | ServingRun]:
    accelerators, models = load_accelerators(), load_models()
    return [
        run
        for name in ("training.csv", "serving.csv")
        for run in read_runs(MEASUREMENTS_DIR / name, accelerators, models)
    ]


def usable(run: PublishedRun) -> dict[Metric, float]:
    """The measurements of a run that are fitted and scored."""
    if run.quality not in ("good", "hosted"):
        return {}
    if not isinstance(run, ServingRun):
        return dict(run.measured)
    skip_ttft = run.ttft_includes_queue or run.quality == "hosted"
    kept = {metric: value for metric, value in run.measured.items() if not (metric == "ttft_ms" and skip_ttft)}
    # A hosted service that does not deny speculation may well use it.
    return {} if run.quality == "hosted" and run.speculative is not False else kept


def calibrate(progress: Callable[[Sequence[list[FitCase]]], Iterable[list[FitCase]]] = iter) -> Calibration:
    """`progress` wraps the folds, each of which is left out in turn."""
    priors = load_priors()
    blank = unfitted(priors)
    cases = cases_of([replace(run, measured=usable(run)) for run in published_runs() if usable(run)], blank)
    of_sources, of_groups = _folds(cases, lambda run: (run.family,)), _folds(cases, lambda run: run.group)
    whole, held_out = refit(blank, cases, priors, priors.fits), list[HeldOut]()
    for own in progress(of_sources + of_groups):
        ids = {case.run.id for case in own}
        others = [case for case in cases if case.run.id not in ids]
        fitted = refit(blank, others, priors, {case.fit_name for case in own})
        held_out.append(HeldOut(own, _with_sources_of(whole, fitted)))
    # A team's own stack is like a known source's in some ways and new in others, so both errors set the intervals.
    intervals = fit_intervals(held_out)._asdict()
    by_source, by_group = (
        [one for own, fitted in folds for one in predict_cases(own, fitted.model_copy(update=intervals))]
        for folds in (held_out[: len(of_sources)], held_out[len(of_sources) :])
    )
    return whole.model_copy(
        update={
            **intervals,
            "points": tuple(_point(one, one.measured) for one in by_source if one.measured),
            "scores": tuple(score(by_source)),
            "group_scores": tuple(score(by_group)),
            "best_shares": best_shares(cases, blank),
        }
    )


def _folds(cases: Sequence[FitCase], key: Callable[[PublishedRun], tuple[str, ...]]) -> list[list[FitCase]]:
    """Runs with one key stay together. Keys are dealt out platform by platform, so that no fold takes all of one."""
    together: dict[tuple[str, ...], list[FitCase]] = defaultdict(list)
    for case in cases:
        together[case.fit_name, *key(case.run)].append(case)
    in_turn = sorted(together, key=lambda name: (name[0], together[name][0].run.accelerator.platform, name))
    return [[case for name in in_turn[fold::FOLDS] for case in together[name]] for fold in range(FOLDS)]


def _with_sources_of(whole: Calibration, fold: Calibration) -> Calibration:
    """Else the doubt that is assumed for few sources would cover a fold's errors, and be missing from the whole fit."""
    fits = {}
    for name, fit in fold.fits.items():
        sources = {key: {"sources": one.sources} for key, one in whole.fits[name].evidence.items()}
        evidence = {key: one.model_copy(update=sources[key]) for key, one in fit.evidence.items()}
        fits[name] = fit.model_copy(update={"evidence": evidence})
    return fold.model_copy(update={"fits": fits})


def unfitted(priors: Priors) -> Calibration:
    accelerators = load_accelerators()
    return Calibration(
        fits={name: _fit(name, [], priors) for name in priors.fits},
        lineages={chip.id: _lineage(chip, accelerators, priors.generations) for chip in accelerators.values()},
        log_sigmas=dict.fromkeys(METRIC_NAMES, (0.0,) * len(Level)),
        assumed=load_assumed(),
        best_shares={},
    )


def refit(calibration: Calibration, cases: Sequence[FitCase], priors: Priors, names: Iterable[FitName]) -> Calibration:
    fits = {name: _fit(name, [case for case in cases if case.fit_name == name], priors) for name in names}
    return calibration.model_copy(update={"fits": calibration.fits | fits})


def _fit(name: FitName, cases: Sequence[FitCase], priors: Priors) -> Fit:
    coefficients, factors = fit_coefficients(
        cases, [case.run.measured for case in cases], priors.fits[name], priors.noise, priors.family_discounts[name]
    )
    by_key: dict[str, list[FitCase]] = defaultdict(list)
    for case in cases:
        for key in evidence_keys(case.run.accelerator):
            by_key[key].append(case)
    evidence = {key: _evidence(by_key[key]) for key in sorted(by_key)}
    return Fit(coefficients=coefficients, factors=factors, evidence=evidence)


def _evidence(cases: Sequence[FitCase]) -> Evidence:
    models = [case.run.model for case in cases]
    return Evidence(
        runs=len(cases),
        sources=len({case.run.family for case in cases}),
        most_chips=max(case.chips for case in cases),
        least_params=min(model.total_params for model in models),
        most_params=max(model.total_params for model in models),
        longest_tokens=max(case.tokens for case in cases),
        has_moe=any(model.is_moe for model in models),
        has_dense=not all(model.is_moe for model in models),
        has_recurrent=any(model.state_bytes for model in models),
        disaggregated=sum(isinstance(case.run, ServingRun) and case.run.disaggregated for case in cases),
        adapters=sum(isinstance(case.run, TrainingRun) and case.run.method != "full" for case in cases),
        shapes=tuple(sorted(set(map(shape_key, models)))) if cases[0].fit_name == "sram" else (),
    )


def _lineage(
    chip: Accelerator, accelerators: Mapping[str, Accelerator], generations: Mapping[str, tuple[str, ...]]
) -> tuple[str, ...]:
    """Its design, its platform, its generation, itself, its kin, and their kin in turn."""
    chain = [chip.id]
    while (kin := accelerators[chain[0]].kin) and kin not in chain:
        chain.insert(0, kin)
    return (
        f"design:{chip.design}",
        f"platform:{chip.platform}",
        *(f"generation:{name}" for name, chips in generations.items() if chip.id in chips),
        *(f"accelerator:{name}" for name in chain),
    )


def _point(prediction: Prediction, measured: float) -> ValidationPoint:
    chip = prediction.run.accelerator
    return ValidationPoint(
        metric=prediction.metric,
        accelerator=chip.id,
        platform=chip.platform,
        measured=measured,
        predicted=float(np.format_float_positional(prediction.predicted, 4, fractional=False)),
    )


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
