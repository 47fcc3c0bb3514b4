"""The coefficients for one setting: the shared ones, times a factor for each of its traits."""

import math
import re
from collections.abc import Mapping
from typing import TypeAlias

from silicon_playbook.arrays import Values
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration, Fit
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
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
    factors = dict.fromkeys(fit.coefficients, 1.0)
    for trait, power in traits.items():
        for name, factor in fit.factors.get(trait, {}).items():
            factors[name] *= math.pow(factor, power)
    return {
        name: shared.value * factors[name] / (1 + shared.is_share * shared.value * (factors[name] - 1))
        for name, shared in fit.coefficients.items()
    }
