"""The coefficients for one setting, and how much published evidence stands behind them.

Each is the shared value times a factor for each of the setting's traits. The evidence sets the grade of a prediction
and the width of its interval.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration, Fit, FitName, Metric
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Grade, Precision
from silicon_playbook.performance.roofline import BYTES_PER_VALUE, peak_tflops

Coefficients: TypeAlias = Mapping[str, Values]
Traits: TypeAlias = dict[str, float]
"""Each with the power to which its factors are raised: 1, or the years for `age`."""

SEARCHED_LAYOUT: Traits = {"layout:searched": 1.0}
"""The best of many modelled layouts is partly the luckiest, so is a little slower than it looks."""

# The first match wins. Software that matches none takes its platform's and its accelerator's factors alone.
_SOFTWARE = {
    "neuron": r"neuron|nxd",
    "habana": r"synapse|habana",
    "deepspeed": r"deepspeed|trainer|accelerate|neox",
    "nemo": r"nemo|bridge|primus",
    "megatron": r"megatron|nanotron",
    "fsdp": r"fsdp|titan|olmo|foundry|composer|lingua|torchtune|pytorch",
    "jax": r"jax|maxtext|pax|axlearn|levanter|t5x|jetstream",
    "llama.cpp": r"llama.?cpp|ollama|mlx|ggml",
    "tensorrt-llm": r"tensorrt|trt|\bnim\b",
    "vllm": r"vllm",
    "sglang": r"sglang",
    "atom": r"\batom\b",
    "gpt-fast": r"gpt.?fast",
}


def software_family(name: str) -> str | None:
    return next((family for family, pattern in _SOFTWARE.items() if re.search(pattern, name.lower())), None)


def lineage(accelerator: Accelerator, known: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """An accelerator that the fit never saw borrows from its kin, or else its platform and its design."""
    own = (f"design:{accelerator.design}", f"platform:{accelerator.platform}")
    return known.get(accelerator.id) or known.get(accelerator.kin or "") or own


def traits_of(
    accelerator: Accelerator, precision: Precision, calibration: Calibration, software: str | None = None
) -> Traits:
    traits = dict.fromkeys(lineage(accelerator, calibration.lineages), 1.0)
    if (bits := 8 * BYTES_PER_VALUE[precision]) < 16:
        is_native = precision.startswith("fp") and peak_tflops(accelerator, precision)
        traits[f"weights:{bits:.0f}-bit"] = 1.0
        traits[f"arithmetic:{precision if is_native else 'other'}"] = 1.0
        traits[f"format:{precision} on {generation_of(accelerator, calibration)}"] = 1.0
    if software:
        traits |= {f"software:{software}": 1.0, f"pairing:{software} on {accelerator.id}": 1.0}
        traits[f"port:{software} on {generation_of(accelerator, calibration)}"] = 1.0
    return traits


def generation_of(accelerator: Accelerator, calibration: Calibration) -> str:
    """Chips of one generation run the same kernels. A platform with none named counts as one."""
    named = (trait.partition(":") for trait in lineage(accelerator, calibration.lineages))
    return next((name for kind, _, name in named if kind == "generation"), accelerator.platform)


def traits_of_model(model: Model, accelerator: Accelerator, calibration: Calibration) -> Traits:
    """Software matures for one kind of model at a time, and on one platform and generation of chip at a time."""
    kinds = {
        "dense layers": not model.is_moe,
        "experts": model.is_moe,
        "latent attention": model.has_latent_attention,
        "sparse attention": model.has_sparse_attention,
        "recurrent layers": model.state_bytes > 0,
    }
    traits = {}
    for kind in filter(kinds.__getitem__, kinds):
        traits[f"kind:{kind}"] = 1.0
        for place in (accelerator.platform, generation_of(accelerator, calibration)):
            traits[f"maturity:{kind} on {place}"] = 1.0
    return traits


def traits_of_experts(model: Model) -> Traits:
    """Each design of experts runs on kernels of its own, some far better tuned than others."""
    return {f"experts:{model.experts_per_token} at a time, in width {model.hidden}": 1.0} if model.is_moe else {}


def coefficients_for(fit: Fit, traits: Traits) -> dict[str, float]:
    """Each coefficient's value for a setting with those traits, by name."""
    factors = dict.fromkeys(fit.coefficients, 1.0)
    for trait, power in traits.items():
        for name, factor in fit.factors.get(trait, {}).items():
            factors[name] *= math.pow(factor, power)
    return {
        name: shared.value * factors[name] / (1 + shared.is_share * shared.value * (factors[name] - 1))
        for name, shared in fit.coefficients.items()
    }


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
        """Returns the standard deviation of the log of a prediction's error, with `more` added in quadrature."""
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
