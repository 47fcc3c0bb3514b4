"""The time of one training step on GPUs and their like, over arrays of layouts."""

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Values
from silicon_playbook.formulas import overlapped, ring_all_reduce
from silicon_playbook.performance.chip import Chip
from silicon_playbook.performance.coefficients import Coefficients
from silicon_playbook.performance.roofline import ACTIVATION_BYTES
from silicon_playbook.performance.training_layouts import TrainingLayout, params_on_chip
from silicon_playbook.performance.training_load import TrainingLoad

PREFETCH_SHARPNESS = 4
MICRO = 1e-6


def step_tokens(load: TrainingLoad, layout: TrainingLayout) -> Values:
    """The tokens in one step of the whole fleet."""
    return formulas.step_tokens(load.batch_sequences * load.sequence, load.sequence, layout.dp)


def step_seconds(chip: Chip, load: TrainingLoad, layout: TrainingLayout, fitted: Coefficients) -> dict[str, Values]:
    """The seconds of each part of a step, which add up to it."""
    tokens_on_chip = step_tokens(load, layout) / layout.chips
    microbatches = np.maximum(load.batch_sequences / layout.dp, 1) / layout.micro_sequences
    compute = tokens_on_chip * _seconds_per_token(chip, load, layout, fitted)
    compute = compute + microbatches * _seconds_per_microbatch(chip, load, layout, fitted)
    again = load.forward_share * (
        layout.recomputed * fitted["full_recompute"] + layout.selective * fitted["selective_recompute"]
    )
    in_layers = tokens_on_chip * _exchange_seconds_per_token(chip, load, layout, fitted) * (1 + layout.recomputed / 2)
    adapters = tokens_on_chip * load.has_adapters * fitted["adapter_bytes"] * load.columns / chip.bandwidth_bytes_s
    unpacking = microbatches * load.is_packed * fitted["unpack_bytes"] * sum(params_on_chip(load, layout))
    unpacking = unpacking / chip.bandwidth_bytes_s
    work = compute + adapters + unpacking
    busy = work * (1 + again) + in_layers
    gradients = _data_parallel_seconds(chip, load, layout, microbatches) / fitted["link"]
    # Gradients are complete only in the last microbatch, so only that one can hide their exchange.
    cover = np.where(layout.sharded, busy, busy / np.maximum(microbatches / layout.pp, 1))
    exposed = overlapped(cover, gradients, PREFETCH_SHARPNESS) - cover + gradients * fitted["gradients_exposed"]
    exposed = exposed + _latency_seconds(load, layout, fitted)
    # Interleaving shortens the bubble, but needs several layers in each stage.
    interleaved = fitted["bubble"] + (1 - fitted["bubble"]) * layout.pp / load.layers
    filling = interleaved * (layout.pp - 1) / microbatches + fitted["stage_imbalance"] * (1 - 1 / layout.pp)
    return {
        "compute": compute,
        "adapters": adapters,
        "unpacking weights": unpacking,
        "recomputation": work * again,
        "communication": in_layers + exposed,
        "bubble": busy * filling,
        "stragglers": busy * fitted["stragglers"] * np.log2(np.maximum(layout.chips / 8, 1)) ** 2 / 10,
    }


def tokens_per_second(chip: Chip, load: TrainingLoad, layout: TrainingLayout, fitted: Coefficients) -> Values:
    """The whole fleet's training rate, before failures and checkpoints."""
    return step_tokens(load, layout) / sum(step_seconds(chip, load, layout, fitted).values())


def _seconds_per_token(chip: Chip, load: TrainingLoad, layout: TrainingLayout, fitted: Coefficients) -> Values:
    """Matrix products, attention, and the norms and activations that only move memory."""
    trunk = load.trunk_flops * (1 + fitted["narrow_width"] * layout.tp / load.hidden)
    experts = load.expert_flops * (1 + fitted["narrow_expert_width"] / load.expert_width)
    moved = fitted["elementwise_bytes"] * load.layers * load.hidden + fitted["routing_bytes"] * load.routed_values
    moved = moved + fitted["logit_bytes"] * load.vocab
    moved = moved + load.is_cast * fitted["cast_bytes"] * load.columns
    seconds_per_flop = (1 - fitted["kept_at_16_bits"]) / chip.peak_flops + fitted[
        "kept_at_16_bits"
    ] / chip.attention_peak_flops
    return (
        (trunk + experts) * seconds_per_flop / fitted["matmul"]
        + load.attention_flops / (chip.attention_peak_flops * fitted["attention"])
        + moved / chip.bandwidth_bytes_s
    )


def _seconds_per_microbatch(chip: Chip, load: TrainingLoad, layout: TrainingLayout, fitted: Coefficients) -> Values:
    """However few its tokens, a microbatch reads the weights, adds to the gradients and launches kernels."""
    moved = fitted["weight_passes"] * (load.weight_bytes + load.gradient_bytes) * sum(params_on_chip(load, layout))
    launches = fitted["layer_us"] * load.layers + fitted["expert_us"] * load.expert_layers * load.experts / layout.ep
    return moved / chip.bandwidth_bytes_s + launches * MICRO / layout.pp


def _latency_seconds(load: TrainingLoad, layout: TrainingLayout, fitted: Coefficients) -> Values:
    """Summing a layer's gradients takes rounds of a fixed time, however small the batch. Adapters' go as one."""
    exchanges = np.where(load.has_adapters, 1, load.layers / layout.pp)
    seconds: Values = fitted["reduce_us"] * MICRO * exchanges * np.log2(layout.dp * layout.cp)
    return seconds


def _exchange_seconds_per_token(chip: Chip, load: TrainingLoad, layout: TrainingLayout, fitted: Coefficients) -> Values:
    """Tensor, context and expert parallelism, in the forward and backward passes."""
    residual = ACTIVATION_BYTES * load.hidden * load.layers
    tensor = 4 * layout.tp * ring_all_reduce(residual, layout.tp) / chip.link(layout.tp)
    context = 3 * (layout.cp - 1) * load.kv_bytes / chip.link(layout.tp * layout.cp)
    routed = 4 * ACTIVATION_BYTES * load.routed_values
    near = np.minimum(layout.ep, chip.domain)
    experts = routed * ((near - 1) / chip.link(near) + (layout.ep - near) / chip.link(layout.ep)) / layout.ep
    exposed: Values = (
        tensor * fitted["tensor_exposed"] + context * fitted["context_exposed"] + experts * fitted["experts_exposed"]
    )
    return exposed / fitted["link"]


def _data_parallel_seconds(chip: Chip, load: TrainingLoad, layout: TrainingLayout, microbatches: Values) -> Values:
    """Gradients are reduced once a step; sharded weights are also gathered twice a microbatch."""
    in_stage = layout.chips / layout.pp
    once = load.gradient_bytes
    sent = np.where(layout.sharded, microbatches * (load.weight_bytes + once / 2), once)
    seconds: Values = 0.0
    for params, split in zip(params_on_chip(load, layout), (layout.tp, np.maximum(layout.ep, layout.tp)), strict=True):
        # Copies that share a scale-up domain pool their scale-out links.
        pooled = np.minimum(chip.link(in_stage) * np.maximum(chip.domain / split, 1), chip.scale_up)
        bandwidth = np.where(in_stage > np.maximum(chip.node, chip.domain), pooled, chip.link(in_stage))
        seconds = seconds + ring_all_reduce(params * sent, np.maximum(in_stage / split, 1)) / bandwidth
    return seconds
