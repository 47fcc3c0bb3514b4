"""Runs as arrays, with a candidate for each way of filling in what a row leaves blank."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Floats, Ints, Values
from silicon_playbook.inputs.calibration import Calibration, Fit, FitName, Metric
from silicon_playbook.inputs.runs import PublishedRun
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance.coefficients import (
    Traits,
    coefficients_for,
    software_family,
    traits_of,
)
from silicon_playbook.performance.columns import best_of_each, join, take

Inputs: TypeAlias = tuple[tuple[Any, ...], ...]
Predictor: TypeAlias = Callable[..., dict[Metric, Values]]
"""Takes the inputs and then the coefficients. The last metric is the one that a blank is chosen to raise."""


@dataclass(frozen=True)
class FitCase:
    run: PublishedRun
    fit_name: FitName
    predictor: Predictor
    traits: Traits
    inputs: Inputs
    candidates: int
    precision: Precision
    chips: int
    tokens: float
    """The length of a sequence."""
    log_sigmas: Callable[[Calibration], Mapping[Metric, float]]
    limits: Mapping[Metric, float]
    """What physics allows: the bandwidth floor of a time, and the dense peak of a rate."""


class Cases:
    """Cases of one fit. Those with the same predictor are predicted together."""

    def __init__(self, cases: Sequence[FitCase]) -> None:
        self.cases = cases
        places: dict[Predictor, list[int]] = defaultdict(list)
        for place, case in enumerate(cases):
            places[case.predictor].append(place)
        self._batches = [_batch(cases, np.array(own)) for own in places.values()]
        self._order = np.argsort(np.concatenate([batch.places for batch in self._batches]))

    def choose(self, fitted: Mapping[str, Floats]) -> list[Inputs]:
        """The best candidate of each case, given each case's coefficients."""
        chosen = []
        for predictor, _, owners, inputs in self._batches:
            *_, merit = predictor(*inputs, {name: row[owners] for name, row in fitted.items()}).values()
            best = best_of_each(owners, np.asarray(merit))
            chosen.append(tuple(take(part, best) for part in inputs))
        return chosen

    def predict(self, chosen: Sequence[Inputs], fitted: Mapping[str, Floats]) -> dict[Metric, Floats]:
        each = [
            batch.predictor(*inputs, {name: row[..., batch.places] for name, row in fitted.items()})
            for batch, inputs in zip(self._batches, chosen, strict=True)
        ]
        return {metric: np.concatenate([one[metric] for one in each], axis=-1)[..., self._order] for metric in each[0]}

    def predict_with(self, fit: Fit) -> dict[Metric, Floats]:
        each = [coefficients_for(fit, case.traits) for case in self.cases]
        fitted = {name: np.array([one[name] for one in each]) for name in fit.coefficients}
        return self.predict(self.choose(fitted), fitted)


class _Batch(NamedTuple):
    predictor: Predictor
    places: Ints
    owners: Ints
    """The place of each candidate's case."""
    inputs: Inputs


def _batch(cases: Sequence[FitCase], places: Ints) -> _Batch:
    own = [cases[place] for place in places]
    counts = [case.candidates for case in own]
    inputs = tuple(join(parts, counts) for parts in zip(*(case.inputs for case in own), strict=True))
    return _Batch(own[0].predictor, places, np.repeat(places, counts), inputs)


def traits_of_run(run: PublishedRun, precision: Precision, calibration: Calibration) -> Traits:
    """Older software is slower, up to a point. A run with no year is taken to be of today."""
    today = calibration.assume("software_year")
    age = min(max(today - (run.year or today), 0), calibration.assume("most_software_age"))
    return traits_of(run.accelerator, precision, calibration, software_family(run.software)) | {
        f"age:{run.accelerator.design}": age
    }
