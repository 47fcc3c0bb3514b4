"""The formulas applied to a whole model or accelerator, with no fitted coefficient."""

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Values
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Attention, Model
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
    """For one request, on each of `tp` chips."""
    cache = sum(_cache_bytes(group, tokens, group.window, precision, tp) for group in model.attention)
    return cache + model.state_bytes / tp


def kv_read_bytes(model: Model, tokens: Values, precision: Precision, tp: Values = 1) -> Values:
    """Moved by each chip to decode one token. A recurrent state is read and written back."""
    cache = sum(_cache_bytes(group, tokens, group.reach, precision, tp) for group in model.attention)
    return cache + 2 * model.state_bytes / tp


def _cache_bytes(group: Attention, tokens: Values, window: int | None, precision: Precision, tp: Values) -> Values:
    """A cache splits no further than its heads."""
    size = BYTES_PER_VALUE[precision]
    ways: Values = np.minimum(tp, group.kv_heads)
    return formulas.kv_cache_bytes(group.layers, group.cached_values, tokens, size, window or np.inf) / ways


def causal_attention_flops(model: Model, tokens: Values, cached: Values = 0) -> Values:
    """In the forward pass, for the average token of a sequence whose first `cached` tokens are done."""
    return sum(
        formulas.attention_flops(group.layers, group.flops_per_key, tokens, group.reach or np.inf, cached)
        for group in model.attention
    )


def decode_attention_flops(model: Model, tokens: Values) -> Values:
    return sum(
        group.layers * group.decode_flops_per_key * np.minimum(tokens, group.reach or np.inf)
        for group in model.attention
    )
