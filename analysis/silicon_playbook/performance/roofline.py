"""The formulas applied to a whole model or accelerator, with no fitted coefficient: FLOPs, bytes and stored weights."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Values
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import PLAIN_BITS, Attention, Bits, Model, weight_formats
from silicon_playbook.inputs.models.checkpoint import params_by_part
from silicon_playbook.inputs.terms import Precision

ACTIVATION_BYTES = 2
BYTES_PER_VALUE: dict[Precision, float] = {"bf16": 2, "fp16": 2, "fp8": 1, "int8": 1, "fp4": 0.5, "int4": 0.5}


def peak_tflops(accelerator: Accelerator, precision: Precision) -> float | None:
    """The dense peak in that format, or None where it is unsupported. 4-bit integers are widened to use."""
    return {
        "bf16": accelerator.bf16_tflops,
        "fp16": accelerator.bf16_tflops,
        "fp8": accelerator.fp8_tflops,
        "fp4": accelerator.fp4_tflops,
        "int8": max(accelerator.int8_tops or 0, accelerator.bf16_tflops or 0) or None,
        "int4": accelerator.bf16_tflops or accelerator.int8_tops,
    }[precision]


def computing_tflops(accelerator: Accelerator, precision: Precision) -> float:
    """Returns the peak that bounds work in that format. One that the hardware lacks runs no faster than its widest."""
    return peak_tflops(accelerator, precision) or peak_tflops(accelerator, "int4") or float("inf")


def weights_gb(params: float, precision: Precision) -> float:
    return float(formulas.weights_gb(params, BYTES_PER_VALUE[precision]))


def kv_kept_bytes(model: Model, tokens: Values, precision: Precision = "bf16", tp: Values = 1) -> Values:
    """The bytes of cache that one request keeps on each of `tp` chips."""
    cache = sum(_cache_bytes(group, tokens, group.window, precision, tp) for group in model.attention)
    return cache + model.state_bytes / tp


def kv_read_bytes(model: Model, tokens: Values, precision: Precision, tp: Values = 1) -> Values:
    """The bytes of cache that each chip moves to decode one token. A recurrent state is read and written back."""
    cache = sum(_cache_bytes(group, tokens, group.reach, precision, tp) for group in model.attention)
    return cache + 2 * model.state_bytes / tp


def _cache_bytes(group: Attention, tokens: Values, window: int | None, precision: Precision, tp: Values) -> Values:
    """A cache splits no further than its heads."""
    size = BYTES_PER_VALUE[precision]
    ways: Values = np.minimum(tp, group.kv_heads)
    return formulas.kv_cache_bytes(group.layers, group.cached_values, tokens, size, window or np.inf) / ways


def causal_attention_flops(model: Model, tokens: Values, cached: Values = 0) -> Values:
    """Attention's forward FLOPs for the average token of a sequence whose first `cached` tokens are done."""
    return sum(
        formulas.attention_flops(group.layers, group.flops_per_key, tokens, group.reach or np.inf, cached)
        for group in model.attention
    )


def decode_attention_flops(model: Model, tokens: Values) -> Values:
    """Attention's FLOPs to decode one token after that many."""
    return sum(
        group.layers * group.decode_flops_per_key * np.minimum(tokens, group.reach or np.inf)
        for group in model.attention
    )


class StoredWeights(NamedTuple):
    """In bytes."""

    trunk: float
    """Read in every step."""
    lookup: float
    """An input embedding, of which a token reads one row."""
    experts: float

    @property
    def total_gb(self) -> float:
        return sum(self) / GIGA


def runs_weights(accelerator: Accelerator, precision: Precision) -> bool:
    """Whether it serves a language model stored in that format: in its own arithmetic, or widened to 16 bits."""
    if peak_tflops(accelerator, precision):
        return True
    rule, platform = weight_formats()["weight_only"].get(precision), accelerator.platform
    if not (rule and accelerator.bf16_tflops):
        return False
    return platform in rule.get("only_platforms", [platform]) and platform not in rule.get("except_platforms", [])


def precisions_to_serve(accelerator: Accelerator, model: Model, accepted: Iterable[Precision]) -> list[Precision]:
    """Those that it runs. A quantized checkpoint gains no quality at 16 bits, so is widened only where it must be."""
    runs = [name for name in dict.fromkeys(accepted) if runs_weights(accelerator, name)]
    is_as_shipped = model.quantization is not None and model.quantization.precision in runs
    return [name for name in runs if not (is_as_shipped and BYTES_PER_VALUE[name] > 1)]


def stored_bytes_per_param(precision: Precision, calibration: Calibration) -> float:
    """The bytes that one weight takes in memory. 4-bit weights carry a scale for each small block."""
    if precision == "int4":
        return float(weight_formats()["usual"]["int4_bits"]) / 8
    return calibration.assume("stored_4_bit_bits") / 8 if precision == "fp4" else BYTES_PER_VALUE[precision]


def stored_bits(model: Model, precision: Precision, calibration: Calibration) -> Bits:
    """Those of its checkpoint at the precision in which it ships, and the usual recipe at any other."""
    if model.quantization and model.quantization.precision == precision:
        return model.quantization.bits
    bits = 8 * stored_bytes_per_param(precision, calibration)
    # Quantizers spare the embeddings, and FP4 checkpoints of a mixture of experts spare all but the experts.
    trunk = PLAIN_BITS if precision == "fp4" and model.is_moe else bits
    return Bits(attention=trunk, feed_forward=trunk, shared_experts=trunk, experts=bits)


def stored_weights(model: Model, precision: Precision, calibration: Calibration) -> StoredWeights:
    params, bits = params_by_part(model), stored_bits(model, precision, calibration)
    sizes = {part: count * getattr(bits, part) / 8 for part, count in params.items()}
    lookup, experts = sizes.pop("embedding"), sizes.pop("experts")
    routers = max(model.total_params - sum(params.values()), 0) * PLAIN_BITS / 8
    return StoredWeights(sum(sizes.values()) + routers, lookup, experts)
