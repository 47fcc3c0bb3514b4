"""The speeds that no software can beat on some chips.

Each takes the kindest case: an 8-bit cache, every request routed to the same experts, and every draft accepted.
"""

import math
from typing import NamedTuple

from silicon_playbook import formulas
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import OtherNetwork
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance import roofline
from silicon_playbook.performance.serving_load import ServingJob


class SpeedLimits(NamedTuple):
    peak_tokens_per_second: float
    """At the dense peak. An output token bears its share of the prompt's work."""
    weights_ms: float = 0.0
    """To read the weights once, for a token of every request in the batch."""
    cache_ms: float = 0.0
    """To read one request's own cache."""
    least_tpot_ms: float = 0.0
    least_ttft_ms: float = 0.0

    def read_tokens_per_second(self, concurrency: float = math.inf) -> float:
        """Returns the most that the memory bandwidth allows, with that many requests at once."""
        return _per_second(self.weights_ms / concurrency + self.cache_ms)


def training_limits(accelerator: Accelerator, flops_per_token: float, precision: Precision, chips: int) -> SpeedLimits:
    """Returns the rate at an MFU of 100%."""
    return SpeedLimits(_per_second(_compute_ms(accelerator, flops_per_token, precision, chips)))


def serving_limits(
    accelerator: Accelerator, job: ServingJob, precision: Precision, chips: int, calibration: Calibration
) -> SpeedLimits:
    """Returns the limits of a replica. The cached part of a prompt costs neither work nor reading."""
    model, prompt, answer = job.model, float(job.input_tokens), float(job.output_tokens)
    cached = prompt * job.cache_hit_rate
    layers_flops = 2 * max(model.matmul_params - model.vocab * model.hidden, 0)
    prefill = (prompt - cached) * (layers_flops + float(roofline.causal_attention_flops(model, prompt, cached)))
    decode = 2 * model.matmul_params + float(roofline.decode_attention_flops(model, prompt + answer / 2))
    per_read = 1 + calibration.assume("drafted_tokens") * job.speculative
    cache_gb = float(roofline.kv_read_bytes(model, prompt - cached + answer / 2, "fp8")) / GIGA
    weights_ms = _read_ms(accelerator, roofline.weights_gb(model.active_params, precision), chips) / per_read
    cache_ms = _read_ms(accelerator, cache_gb, chips) / per_read
    return SpeedLimits(
        peak_tokens_per_second=_per_second(_compute_ms(accelerator, decode + prefill / answer, precision, chips)),
        weights_ms=weights_ms,
        cache_ms=cache_ms,
        least_tpot_ms=weights_ms + cache_ms,
        least_ttft_ms=_compute_ms(accelerator, prefill, precision, chips),
    )


def other_limits(accelerator: Accelerator, network: OtherNetwork, precision: Precision, chips: int) -> SpeedLimits:
    """Returns the limits of a network that answers a sample in one pass."""
    compute_ms = _compute_ms(accelerator, network.flops_per_sample, precision, chips)
    weights_ms = _read_ms(accelerator, network.memory_gb, chips)
    return SpeedLimits(_per_second(compute_ms), weights_ms, 0.0, max(compute_ms, weights_ms), compute_ms)


def _compute_ms(accelerator: Accelerator, flops: float, precision: Precision, chips: int) -> float:
    return float(formulas.compute_time_ms(flops, roofline.computing_tflops(accelerator, precision), chips))


def _per_second(each_ms: float) -> float:
    return MS_PER_SECOND / each_ms if each_ms else math.inf


def _read_ms(accelerator: Accelerator, read_gb: float, chips: int) -> float:
    return float(formulas.bandwidth_floor_ms(read_gb, accelerator.memory_bandwidth_gb_s or math.inf, chips))
