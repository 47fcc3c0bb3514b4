"""How much is published about a setting, and so its grade and the width of its interval."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration, FitName, Metric
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Grade

LEAST_RUNS = 3
LEAST_SOURCES = 4
NEAR = 2.0
"""A setting is like its platform's runs up to this multiple of their chips, parameters and length."""
ELSEWHERE = "a platform with no runs"


class Level(IntEnum):
    """Where runs are published."""

    ON_ACCELERATOR = 0
    WIDELY_ON_PLATFORM = 1
    THINLY_ON_PLATFORM = 2
    NOWHERE = 3


@dataclass(frozen=True)
class Support:
    level: Level
    doublings: Values
    """How far the setting lies beyond those runs."""
    few_sources: bool = False
    """Whether its platform has too few sources to check one against another."""
    settings: tuple[str, ...] = ()
    """Its names in `Calibration.widenings`."""

    def log_sigma(self, metric: Metric, calibration: Calibration, more: float = 0.0) -> Values:
        beyond = self.doublings * calibration.assume("log_sigma_per_doubling")
        more = np.hypot(more, calibration.assume("few_sources_log_sigma") * self.few_sources)
        widening = math.prod(calibration.widenings.get(name, {}).get(metric, 1.0) for name in self.settings)
        log_sigma: Values = np.sqrt((calibration.log_sigmas[metric][self.level] * widening) ** 2 + beyond**2 + more**2)
        return log_sigma

    def grades(self, is_like_published: bool = True) -> tuple[Grade, ...]:
        is_near = is_like_published and self.level == Level.ON_ACCELERATOR
        return tuple("calibrated" if is_near and not beyond else "extrapolated" for beyond in np.ravel(self.doublings))


def evidence_keys(accelerator: Accelerator) -> tuple[str, str]:
    """Its own, and its platform's. The design counts, as a Jetson shares little but CUDA with an H100."""
    return accelerator.id, f"{accelerator.platform} {accelerator.design}"


def shape_key(model: Model) -> str:
    return f"{model.layers} x {model.hidden}" + " with experts" * model.is_moe


def support_for(
    name: FitName,
    accelerator: Accelerator,
    model: Model,
    chips: Values,
    tokens: Values,
    calibration: Calibration,
) -> Support:
    """Evidence goes by size and kind, never by name, so models of one shape share it."""
    own, platform = map(calibration.fits[name].evidence.get, evidence_keys(accelerator))
    kind = "experts" if model.is_moe else "dense"
    if platform is None:
        return Support(Level.NOWHERE, np.zeros(np.shape(chips)), True, (kind, f"{kind} on {ELSEWHERE}"))
    is_thin = platform.sources < LEAST_SOURCES
    level = Level.THINLY_ON_PLATFORM if is_thin else Level.WIDELY_ON_PLATFORM
    most_chips: float = platform.most_chips
    if own and own.runs >= LEAST_RUNS:
        level, most_chips = Level.ON_ACCELERATOR, min(most_chips, NEAR * own.most_chips)
    ratios = (
        chips / most_chips,
        model.total_params / platform.most_params,
        platform.least_params / model.total_params,
        tokens / platform.longest_tokens,
    )
    is_new_kind = not (platform.has_moe if model.is_moe else platform.has_dense)
    is_new_kind |= model.state_bytes > 0 and not platform.has_recurrent
    doublings: Values = sum(np.log2(np.maximum(ratio / NEAR, 1)) for ratio in ratios)
    doublings += calibration.assume("doublings_for_a_new_kind") * is_new_kind
    settings = (kind, f"{kind} on {evidence_keys(accelerator)[1]}")
    return Support(level, doublings, is_thin, settings)
