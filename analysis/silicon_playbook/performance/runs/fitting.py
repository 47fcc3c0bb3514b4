"""The priors of the coefficients, and their most probable values given the runs.

Each coefficient is a shared value times a factor for each trait of a run. Every factor is pulled toward 1,
so one with little evidence stays near it. A source family has factors too: they soak up what its runs have
in common, and are then dropped, since a new run comes from a new source.
"""

import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from silicon_playbook.arrays import Floats
from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.calibration import MEASUREMENTS_DIR, Assumed, Coefficient, FitName, Metric
from silicon_playbook.performance.runs.cases import Cases, FitCase, Inputs


class Prior(Frozen):
    meaning: str
    value: float
    is_share: bool = False
    spread: float
    """The standard deviation of its logarithm, or of its log odds. At 0 it is held as an assumption."""
    varies: dict[str, float] = Field(default_factory=dict)
    """The same for its factors, by the kind of trait."""
    expected: dict[str, float] = Field(default_factory=dict)
    """The factor expected for a trait, where that is not 1."""


class Priors(Frozen):
    noise: dict[Metric, float]
    """The scatter of one run's logarithm about the model."""
    family_discounts: dict[FitName, float]
    """Runs of one source are alike, so each of a family's n runs counts as 1 over n to this power."""
    fits: dict[FitName, dict[str, Prior]]
    generations: dict[str, tuple[str, ...]]
    """The accelerators that run the same kernels."""


def load_priors() -> Priors:
    training, serving = _read("priors/training.toml"), _read("priors/serving.toml")
    both = {key: training[key] | serving[key] for key in ("noise", "family_discounts", "fits")}
    return Priors(**both, generations=_read("priors/generations.toml"))


def load_assumed() -> dict[str, Assumed]:
    files = sorted((MEASUREMENTS_DIR / "assumptions").glob("*.toml"))
    return {name: Assumed(**entry) for file in files for name, entry in _read(f"assumptions/{file.name}").items()}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((MEASUREMENTS_DIR / name).read_text(encoding="utf-8"))


ROUNDS = 2
"""Of choosing the layouts that rows leave blank, and fitting to them."""
STEPS = 8
TAIL_DEGREES = 4
"""Errors follow Student's t, so that a stray run pulls little."""
NUDGE = 1e-5
SHARED = "shared"


class Fitter:
    """Gauss-Newton on the logarithms. Slopes are taken for each coefficient, and chained to its factors."""

    def __init__(
        self,
        cases: Sequence[FitCase],
        measured: Sequence[Mapping[Metric, float]],
        priors: Mapping[str, Prior],
        noise: Mapping[Metric, float],
        family_discount: float,
    ) -> None:
        self._cases, self._priors = Cases(cases), priors
        self._metrics = [metric for metric in noise if any(metric in row for row in measured)]
        logs = np.log([[row.get(metric, np.nan) for row in measured] for metric in self._metrics])
        self._seen = np.nonzero(np.isfinite(logs))
        self._observed = logs[self._seen]
        self._noise = np.array([noise[metric] for metric in self._metrics])[self._seen[0]]
        family_sizes = Counter(case.run.family for case in cases)
        self._weights = np.array([family_sizes[case.run.family] for case in cases])[self._seen[1]] ** -family_discount
        traits = [{SHARED: 1.0, f"family:{case.run.family}": 1.0, **case.traits} for case in cases]
        self.unknowns = unknowns_of(priors, {trait for row in traits for trait in row})
        self._powers = np.array([[row.get(trait, 0.0) for trait, _ in self.unknowns] for row in traits])
        self._owner = np.array([list(priors).index(name) for _, name in self.unknowns])
        self._spread = np.array([_spread(priors[name], trait) for trait, name in self.unknowns])
        self._expected = expected_logs(priors, self.unknowns)
        self._start = np.array([_free(prior) for prior in priors.values()])

    def solve(self) -> Floats:
        """The logarithm of each unknown factor."""
        logs = self._expected.copy()
        for _ in range(ROUNDS):
            inputs = self._cases.choose(self._bound(self._free_values(logs)))
            for _ in range(STEPS):
                logs = self._step(inputs, logs)
        return logs

    def _step(self, inputs: Sequence[Inputs], logs: Floats) -> Floats:
        count = len(self._priors)
        nudges = NUDGE * np.eye(count, count + 1, k=1)[:, :, None]
        predicted = self._log_predicted(inputs, self._free_values(logs)[:, None, :] + nudges)
        errors = (predicted[0] - self._observed) / self._noise
        slopes = (predicted[1:] - predicted[0]) / NUDGE / self._noise
        jacobian = slopes[self._owner].T * self._powers[self._seen[1]] * self._spread
        roots = np.sqrt(self._weights * (TAIL_DEGREES + 1) / (TAIL_DEGREES + errors**2))
        weighted = jacobian * roots[:, None]
        gradient = (roots * errors) @ weighted + (logs - self._expected) / self._spread
        # There are more unknowns than measurements, so the Woodbury identity gives the smaller system.
        inner = np.linalg.solve(weighted @ weighted.T + np.eye(len(errors)), weighted @ gradient)
        step = self._spread * (gradient - inner @ weighted)
        trials: list[Floats] = [logs - length * step for length in (0, 0.1, 0.3, 1, 1.6)]
        return min(trials, key=lambda trial: self._cost(inputs, trial))

    def _cost(self, inputs: Sequence[Inputs], logs: Floats) -> float:
        errors = (self._log_predicted(inputs, self._free_values(logs)) - self._observed) / self._noise
        misfit = (TAIL_DEGREES + 1) * np.log1p(errors**2 / TAIL_DEGREES) @ self._weights
        return float(misfit + np.sum(((logs - self._expected) / self._spread) ** 2))

    def _free_values(self, logs: Floats) -> Floats:
        """Each coefficient's logarithm or log odds, for each case."""
        by_owner = (self._owner == np.arange(len(self._priors))[:, None]) * logs
        values: Floats = self._start[:, None] + by_owner @ self._powers.T
        return values

    def _bound(self, free: Floats) -> dict[str, Floats]:
        return {
            name: 1 / (1 + np.exp(-row)) if prior.is_share else np.exp(row)
            for (name, prior), row in zip(self._priors.items(), free, strict=True)
        }

    def _log_predicted(self, inputs: Sequence[Inputs], free: Floats) -> Floats:
        predicted = self._cases.predict(inputs, self._bound(free))
        logs: Floats = np.log(np.stack([predicted[metric] for metric in self._metrics], axis=-2))
        return logs[..., self._seen[0], self._seen[1]]


def fit_coefficients(
    cases: Sequence[FitCase],
    measured: Sequence[Mapping[Metric, float]],
    priors: Mapping[str, Prior],
    noise: Mapping[Metric, float],
    family_discount: float,
) -> tuple[dict[str, Coefficient], dict[str, dict[str, float]]]:
    """The shared coefficients, and the factors by trait. With no cases, the priors."""
    if cases:
        fitter = Fitter(cases, measured, priors, noise, family_discount)
        unknowns, logs = fitter.unknowns, fitter.solve()
    else:
        unknowns = unknowns_of(priors, set())
        logs = expected_logs(priors, unknowns)
    factors: dict[str, dict[str, float]] = {SHARED: {}}
    for (trait, name), log in zip(unknowns, logs, strict=True):
        if not trait.startswith("family:") and abs(log) > 0.002:
            factors.setdefault(trait, {})[name] = round(float(np.exp(log)), 3)
    shared = factors.pop(SHARED)
    coefficients = {}
    for name, prior in priors.items():
        value = np.exp(_free(prior)) * shared.get(name, 1.0)
        value = float(f"{value / (1 + prior.is_share * value):.4g}")
        coefficients[name] = Coefficient(value=value, meaning=prior.meaning, is_share=prior.is_share)
    return coefficients, factors


def unknowns_of(priors: Mapping[str, Prior], traits: set[str]) -> list[tuple[str, str]]:
    """Each pair of a trait and a coefficient that may vary with it."""
    expected = {trait for prior in priors.values() for trait in prior.expected}
    return [
        (trait, name) for trait in sorted(traits | expected) for name, prior in priors.items() if _spread(prior, trait)
    ]


def expected_logs(priors: Mapping[str, Prior], unknowns: Sequence[tuple[str, str]]) -> Floats:
    """Returns the log of each unknown factor's prior value."""
    return np.log([priors[name].expected.get(trait, 1.0) for trait, name in unknowns])


def _spread(prior: Prior, trait: str) -> float:
    return prior.spread if trait == SHARED else prior.varies.get(trait.partition(":")[0], 0.0)


def _free(prior: Prior) -> float:
    return float(np.log(prior.value / (1 - prior.is_share * prior.value)))
