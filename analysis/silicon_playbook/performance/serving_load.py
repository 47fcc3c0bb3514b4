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
from silicon_playbook.performance.roofline import stored_weights


@dataclass(frozen=True)
class ServingJob:
    model: Model
    input_tokens: Values
    output_tokens: Values
    cache_hit_rate: float = 0.0
    speculative: bool = False
    multi_turn: bool = False
    disaggregation: bool = True
    """Whether prefill and decoding may have pools of their own."""
    wide_expert_parallelism: bool = True
    """Whether the experts may be spread over more chips than one server has."""


class ReplicaLayout(NamedTuple):
    tp: Values
    pp: Values = 1
    groups: Values = 1
    """Groups of `tp` chips that each attend for their own requests, and share the experts among them all."""

    @property
    def chips(self) -> Values:
        return self.tp * self.pp * self.groups


class Pools(NamedTuple):
    """A disaggregated replica's workers; its `ReplicaLayout` is then one that decodes. By default there is one pool."""

    decode_workers: Values = 1
    prefill_workers: Values = 0
    prefill_tp: Values = 1
    prefill_pp: Values = 1
    prefill_groups: Values = 1

    @property
    def prefill_worker(self) -> ReplicaLayout:
        return ReplicaLayout(self.prefill_tp, self.prefill_pp, self.prefill_groups)

    @property
    def prefill_chips(self) -> Values:
        return self.prefill_workers * self.prefill_worker.chips

    def chips(self, decode_worker: ReplicaLayout) -> Values:
        return self.prefill_chips + self.decode_workers * decode_worker.chips


ONE_POOL = Pools()


class ServingLoad(NamedTuple):
    """Weights are those of the whole model; KV bytes are for one request, on each tensor-parallel chip."""

    trunk_bytes: Values
    """Read in every step."""
    lookup_bytes: Values
    expert_bytes: Values
    floor_bytes: Values
    routed_share: Values
    routed_values: Values
    experts_per_token: Values
    expert_width: Values
    trunk_flops: Values
    expert_flops: Values
    head_flops: Values
    prefill_attention_flops: Values
    decode_attention_flops: Values
    prefill_index_flops: Values
    """Of sparse attention's index, as is the next. The two above leave it out."""
    decode_index_flops: Values
    kv_kept_bytes: Values
    """Without the prefix that it shares with other requests."""
    kv_shared_bytes: Values
    prompt_kv_bytes: Values
    """What a prefill worker hands to a decoding one, over all its chips."""
    kv_read_bytes: Values
    layers: Values
    moe_layers: Values
    latent_layers: Values
    index_layers: Values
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
    attending, indexing = _attention_and_index(model)
    # In a conversation, most of what the cache finds is the request's own history, which no other request has.
    shared = (prompt - prefill_tokens) * calibration.assume("shared_history" if job.multi_turn else "shared_prefix")
    kept = roofline.kv_kept_bytes(model, prompt + job.output_tokens - shared, kv_precision, tp)
    return ServingLoad(
        trunk_bytes=stored.trunk,
        lookup_bytes=stored.lookup,
        expert_bytes=stored.experts,
        floor_bytes=roofline.weights_gb(model.active_params, precision) * GIGA,
        routed_share=routed_share,
        routed_values=model.routed_values,
        experts_per_token=model.experts_per_token,
        expert_width=model.expert_width,
        trunk_flops=2.0 * (model.matmul_params - head - routed),
        expert_flops=2.0 * routed,
        head_flops=2.0 * head,
        prefill_attention_flops=roofline.causal_attention_flops(attending, prompt, prompt - prefill_tokens),
        decode_attention_flops=roofline.decode_attention_flops(attending, context),
        prefill_index_flops=roofline.causal_attention_flops(indexing, prompt, prompt - prefill_tokens),
        decode_index_flops=roofline.decode_attention_flops(indexing, context),
        kv_kept_bytes=kept,
        kv_shared_bytes=roofline.kv_kept_bytes(model, prompt + job.output_tokens, kv_precision, tp) - kept,
        prompt_kv_bytes=roofline.kv_kept_bytes(model, prompt - shared, kv_precision),
        kv_read_bytes=roofline.kv_read_bytes(model, context, kv_precision, tp),
        layers=model.layers,
        moe_layers=model.moe_layers,
        latent_layers=sum(
            group.layers for group in model.attention if group.decode_flops_per_key > group.flops_per_key
        ),
        index_layers=sum(group.layers for group in indexing.attention),
        hidden=model.hidden,
        prefill_tokens=prefill_tokens,
        output_tokens=np.maximum(job.output_tokens, 1),
    )


def _attention_and_index(model: Model) -> tuple[Model, Model]:
    """Each query of sparse attention has keys of its own, so a prefill cannot expand a latent cache once for all."""
    if not model.has_sparse_attention:
        return model, model.model_copy(update={"attention": ()})
    attention = tuple(
        group.model_copy(update={"flops_per_key": group.decode_flops_per_key}) if group.attended else group
        for group in model.attention
        if not group.is_index
    )
    index = tuple(group for group in model.attention if group.is_index)
    return model.model_copy(update={"attention": attention}), model.model_copy(update={"attention": index})


def weight_bytes(load: ServingLoad, replica: ReplicaLayout) -> Values:
    """The bytes of weights on the whole replica."""
    return (load.trunk_bytes + load.lookup_bytes) * replica.groups + load.expert_bytes


def kv_capacity(chip: Chip, load: ServingLoad, replica: ReplicaLayout, calibration: Calibration) -> Values:
    """How many requests at their full length fit beside the weights. Below 1, the replica is too small."""
    room = chip.memory_bytes * calibration.assume("usable_memory") - weight_bytes(load, replica) / replica.chips
    return np.floor((room * replica.pp - load.kv_shared_bytes) / np.maximum(load.kv_kept_bytes, 1)) * replica.groups
