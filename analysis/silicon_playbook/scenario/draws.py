"""Where each variable stands, in standard deviations. Element 0 is always the central case."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from silicon_playbook.arrays import Bools, Floats, Values
from silicon_playbook.inputs.ranges import Z_90
from silicon_playbook.scenario.variables import Variable

DRAWS = 2000
FEW_DRAWS = 200
"""The first draws, a Latin hypercube of their own, on which hours of use are averaged."""

Sampler: TypeAlias = Callable[[Variable], Floats]


@cache
def _strata() -> Floats:
    normal = NormalDist()
    return np.array([normal.inv_cdf((rank + 0.5) / DRAWS) for rank in range(DRAWS)])


@lru_cache(maxsize=2048)
def _deviates(name: str) -> Floats:
    """A Latin hypercube column, seeded by the name alone, so that no input's draws depend on another's presence."""
    seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4], "big")
    # NumPy keeps RandomState's stream the same in every release, so that records can be recomputed.
    random, stride = np.random.RandomState(seed), DRAWS // FEW_DRAWS
    blocks = np.arange(FEW_DRAWS)
    few = blocks * stride + stride // 2 - (blocks < FEW_DRAWS // 2)
    parts = _strata()[few], np.delete(_strata(), few)
    return np.concatenate([[0.0], *map(random.permutation, parts)])


@lru_cache(maxsize=256)
def _mixed(own: str, common: str, shared_variance: float) -> Floats:
    return np.asarray(shared_variance**0.5 * _deviates(common) + (1 - shared_variance) ** 0.5 * _deviates(own))


def monte_carlo(shared_variance: float) -> Sampler:
    """Returns the sampler of all the draws. `shared_variance` is the share of a speed's error that its platform has."""

    def sample(variable: Variable) -> Floats:
        return _deviates(variable.key) if variable.errors is None else _mixed(*variable.errors, shared_variance)

    return sample


def one_at_a_time(keys: Sequence[str]) -> Sampler:
    """After the central case, each key in turn at its 10th and then its 90th percentile."""

    def sample(variable: Variable) -> Floats:
        return np.array([0.0, *(z * (key == variable.key) for key in keys for z in (-Z_90, Z_90))])

    return sample


def central(values: Values) -> float:
    """The central case's value."""
    return float(values.flat[0]) if isinstance(values, np.ndarray) else float(values)


def at_least(values: Values, least: float) -> Values:
    return np.maximum(values, least) if isinstance(values, np.ndarray) else max(values, least)


def drawn(values: Values | Bools) -> Floats:
    """The draws alone. A figure that is certain is the same in each."""
    every = np.atleast_1d(np.asarray(values, dtype=float))
    return every[1:] if len(every) > 1 else np.full(DRAWS, every[0])


def mean(values: Values | Bools) -> float:
    """The mean of the draws, without the central case."""
    return float(mean_by_row(values)) if isinstance(values, np.ndarray) and values.ndim else float(values)


@cache
def _averaging(count: int) -> Floats:
    """Two columns: one picks the central case, and the other averages the draws."""
    weights = np.zeros((count, 2))
    weights[0, 0], weights[min(1, count - 1) :, 1] = 1.0, 1 / max(count - 1, 1)
    return weights


def central_and_mean(values: Floats) -> Floats:
    """The values with two elements in place of the draws: the central case, and the mean."""
    return values @ _averaging(values.shape[-1])


def mean_by_row(values: Floats | Bools) -> Floats:
    """The mean over the last axis, which is the draws."""
    count = values.shape[-1] - 1
    return np.asarray(np.add.reduce(values[..., 1:], axis=-1, dtype=float) / count if count else values[..., 0] * 1.0)


def quantile(values: Values, share: float) -> float:
    """The least value that `share` of the draws do not exceed."""
    return float(quantile_by_row(np.atleast_1d(values), share))


def quantile_by_row(values: Floats, share: float) -> Floats:
    """As `quantile`, over the last axis."""
    draws = values[..., 1:] if values.shape[-1] > 1 else values
    rank = min(max(round(share * draws.shape[-1]), 1), draws.shape[-1]) - 1
    return np.partition(draws, rank)[..., rank].copy()
