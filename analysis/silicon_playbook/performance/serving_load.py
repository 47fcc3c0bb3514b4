"""What one request costs to serve, and the memory that it takes on a replica."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance import roofline
from silicon_playbook.performance.chip import Chip
from silicon_playbook.performance.weights import stored_weights


@dataclass(frozen=True)
class ServingJob:
    model: Model
    input_tokens: Values
    output_tokens: Values
    cache_hit_rate: float = 0.0
    speculative: bool = False


class Replica(NamedTuple):
    tp: Values
    pp: Values = 1
    groups: Values = 1
    """Groups of `tp` chips that each attend for their own requests, and share the experts among them all."""

    @property
    def chips(self) -> Values:
        return self.tp * self.pp * self.groups


class ServingLoad(NamedTuple):
    """Weights are those of the whole model; KV bytes are for one request, on each tensor-parallel chip."""

    trunk_bytes: Values
    """Read in every step."""
    lookup_bytes: Values
    expert_bytes: Values
    floor_bytes: Values
    routed_share: Values
    routed_values: Values
    expert_width: Values
    trunk_flops: Values
    expert_flops: Values
    head_flops: Values
    prefill_attention_flops: Values
    decode_attention_flops: Values
    kv_kept_bytes: Values
    kv_read_bytes: Values
    layers: Values
    moe_layers: Values
    latent_layers: Values
    hidden: Values
    prefill_tokens: Values
    output_tokens: Values


def usual_kv_precision(weights: Precision) -> Precision:
    """Engines that compute in 8 or 4-bit floats keep their cache in FP8."""
    return "fp8" if weights in ("fp8", "fp4") else "bf16"


def load_of(
    job: ServingJob,
    precision: Precision,
    tp: Values,
    calibration: Calibration,
    kv_precision: Precision | None = None,
) -> ServingLoad:
    model, kv_precision = job.model, kv_precision or usual_kv_precision(precision)
    stored = stored_weights(model, precision, calibration)
    head = min(model.vocab * model.hidden, model.matmul_params)
    routed_share = model.experts_per_token / max(model.experts, 1)
    routed = min(routed_share * model.expert_params, model.matmul_params - head)
    prefill_tokens = np.maximum(job.input_tokens * (1 - job.cache_hit_rate), 1)
    prompt = np.maximum(job.input_tokens, 1)
    context = prompt + job.output_tokens / 2
    return ServingLoad(
        trunk_bytes=stored.trunk,
        lookup_bytes=stored.lookup,
        expert_bytes=stored.experts,
        floor_bytes=roofline.weights_gb(model.active_params, precision) * GIGA,
        routed_share=routed_share,
        routed_values=model.routed_values,
        expert_width=model.expert_width,
        trunk_flops=2.0 * (model.matmul_params - head - routed),
        expert_flops=2.0 * routed,
        head_flops=2.0 * head,
        prefill_attention_flops=roofline.causal_attention_flops(model, prompt, prompt - prefill_tokens),
        decode_attention_flops=roofline.decode_attention_flops(model, context),
        kv_kept_bytes=roofline.kv_kept_bytes(model, prompt + job.output_tokens, kv_precision, tp),
        kv_read_bytes=roofline.kv_read_bytes(model, context, kv_precision, tp),
        layers=model.layers,
        moe_layers=model.moe_layers,
        latent_layers=model.layers * model.has_latent_attention,
        hidden=model.hidden,
        prefill_tokens=prefill_tokens,
        output_tokens=np.maximum(job.output_tokens, 1),
    )


def weight_bytes(load: ServingLoad, replica: Replica) -> Values:
    """On the whole replica."""
    return (load.trunk_bytes + load.lookup_bytes) * replica.groups + load.expert_bytes


def kv_capacity(chip: Chip, load: ServingLoad, replica: Replica, calibration: Calibration) -> Values:
    """Requests at their full length that fit beside the weights. Below 1, the replica is too small."""
    room = chip.memory * calibration.assume("usable_memory") - weight_bytes(load, replica) / replica.chips
    return np.floor(room * replica.pp / np.maximum(load.kv_kept_bytes, 1)) * replica.groups
