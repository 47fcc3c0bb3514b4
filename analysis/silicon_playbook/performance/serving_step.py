"""The time of one decoding step and of one prefill on GPUs and their like, over arrays of configurations."""

from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas import (
    compute_time_ms,
    memory_time_ms,
    overlapped,
    ring_all_reduce,
    share_of_experts_read,
    tokens_per_step,
)
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND, TERA
from silicon_playbook.performance.chip import Chip
from silicon_playbook.performance.coefficients import Coefficients
from silicon_playbook.performance.roofline import ACTIVATION_BYTES
from silicon_playbook.performance.serving_load import ReplicaLayout, ServingLoad

ROUTED_BYTES = 3
"""A value goes to its expert at 8 bits, and comes back at 16."""


class Step(NamedTuple):
    """A decoding step of one tensor-parallel group. Times are in seconds."""

    parts: dict[str, Values]
    """Of the time for one token of each request."""
    tokens: Values
    """With any that are drafted."""
    gained: Values
    """Tokens that each request gets from it."""
    weights_read_bytes: Values
    reading: Values
    matmul: Values
    attention: Values
    intensity: Values
    """FLOPs for each byte read."""


class Prefill(NamedTuple):
    """In seconds, for one prompt."""

    work: Values
    """What it takes of one group's time, where every group is busy."""
    attending: Values
    """The part of `work` that other groups cannot help with."""
    alone: Values
    """From its start to its end, on an idle replica."""
    fixed: Values
    """The part of `alone` that a longer batch of prompts would not repeat."""


def decode_step(
    chip: Chip, load: ServingLoad, replica: ReplicaLayout, requests: Values, drafted: Values, fitted: Coefficients
) -> Step:
    """With that many requests decoding on the replica, each with that many drafted tokens to check."""
    # A pipeline's stages each work on their own share of the requests, and a token visits them in turn.
    batch = np.maximum(requests / (replica.groups * replica.pp), 1)
    tokens = batch * (1 + drafted)
    trunk, experts = _computing_seconds(chip, load, replica, fitted)
    matmul = tokens * (trunk + experts + _head_seconds(chip, load, replica, fitted))
    attention = _at_peak(load.decode_attention_flops, chip.attention_peak_flops, replica.tp, fitted["decode_attention"])
    attention = tokens * (attention + _index_seconds(chip, load.decode_index_flops, fitted))
    read, reading = _reading_weights(chip, load, replica, tokens * replica.groups, fitted)
    reading = np.maximum(reading, _from_memory(load.floor_bytes, chip, replica.chips, 1))
    in_layers = (
        load.layers * (fitted["layer_us"] + fitted["batched_layer_us"] * np.log2(tokens))
        + load.moe_layers * fitted["moe_layer_us"]
        + load.latent_layers * fitted["latent_layer_us"]
        + load.index_layers * fitted["index_layer_us"]
    )
    parts = {
        "weights": reading,
        "kv": overlapped(_from_memory(batch * load.kv_read_bytes, chip, 1, fitted["kv_bandwidth"]), attention),
        "compute": overlapped(reading, matmul) - reading,
        "layer overhead": (in_layers + batch * fitted["sequence_us"]) * 1e-6,
    }
    reducing, sending = _exchange_seconds(chip, load, replica, load.experts_per_token, fitted)
    sending = _dispatch_latency(chip, load, replica, fitted) + tokens * sending
    hidden = _hidden(sending, sum(parts.values()), fitted) * (1 - 1 / tokens)
    parts["collectives"] = _reduction_latency(chip, load, replica, fitted) + tokens * reducing + sending - hidden
    # A draft takes one more layer and the sampling of a token, for each token drafted.
    parts["drafting"] = drafted * (sum(parts.values()) / load.layers + fitted["draft_us"] * 1e-6)
    gained = tokens_per_step(drafted, fitted["draft_acceptance"])
    flops = tokens * (load.trunk_flops + load.expert_flops + load.head_flops + load.decode_attention_flops)
    return Step(
        parts={name: seconds / gained for name, seconds in parts.items()},
        tokens=tokens,
        gained=gained,
        weights_read_bytes=read,
        reading=reading,
        matmul=matmul,
        attention=attention,
        intensity=flops / (read + batch * load.kv_read_bytes * replica.tp),
    )


def prefill(chip: Chip, load: ServingLoad, replica: ReplicaLayout, fitted: Coefficients) -> Prefill:
    trunk, experts = _computing_seconds(chip, load, replica, fitted)
    attention = _at_peak(load.prefill_attention_flops, chip.attention_peak_flops, replica.tp, fitted["attention"])
    attention = attention + _index_seconds(chip, load.prefill_index_flops, fitted)
    # With many tokens at once, each is sent to a distant node once, however many of its experts are there.
    nodes = np.maximum(replica.tp * replica.groups / chip.domain, 1)
    copies = nodes * share_of_experts_read(1 / nodes, np.maximum(load.experts_per_token, 1))
    reducing, sending = _exchange_seconds(chip, load, replica, copies, fitted)
    exchanging = reducing + sending - _hidden(sending, trunk + attention, fitted)
    attending = load.prefill_tokens * (trunk + attention + exchanging) + _head_seconds(chip, load, replica, fitted)
    in_experts = load.prefill_tokens * experts
    lone_work = attending + in_experts / replica.groups
    reading = _reading_weights(chip, load, replica, load.prefill_tokens, fitted)[1]
    launching = load.layers * fitted["prefill_layer_us"] * 1e-6
    alone = overlapped(overlapped(lone_work, reading), launching)
    alone = alone + _reduction_latency(chip, load, replica, fitted) + _dispatch_latency(chip, load, replica, fitted)
    return Prefill(attending + in_experts, attending, alone, alone - lone_work)


def _reading_weights(
    chip: Chip, load: ServingLoad, replica: ReplicaLayout, tokens: Values, fitted: Coefficients
) -> tuple[Values, Values]:
    """The bytes that one tensor-parallel group needs, and the seconds that it takes over them."""
    # Real tokens favour the same experts, so count as fewer. Kernels compiled for fixed shapes read idle experts too.
    touched = share_of_experts_read(load.routed_share, tokens, fitted["routing_evenness"])
    padded = touched + fitted["padded_experts"] * (1 - touched)
    held = load.expert_bytes / replica.groups
    trunk = _from_memory(load.trunk_bytes, chip, replica.tp, fitted["bandwidth"])
    experts = _from_memory(held * padded, chip, replica.tp, fitted["expert_bandwidth"])
    return load.trunk_bytes + held * touched, trunk + experts * _slicing(replica, fitted)


def _from_memory(size_bytes: Values, chip: Chip, chips: Values, efficiency: Values) -> Values:
    return memory_time_ms(size_bytes / GIGA, chip.bandwidth_bytes_s / GIGA, chips, efficiency) / MS_PER_SECOND


def _at_peak(flops: Values, peak: Values, chips: Values, efficiency: Values) -> Values:
    return compute_time_ms(flops, peak / TERA, chips, efficiency) / MS_PER_SECOND


def _computing_seconds(
    chip: Chip, load: ServingLoad, replica: ReplicaLayout, fitted: Coefficients
) -> tuple[Values, Values]:
    """For one more token in a pass: outside the routed experts, and in them."""
    # Norms and residuals are repeated on every tensor-parallel chip; the rest is divided.
    a_byte = (1 + 1 / replica.tp) / (2 * chip.bandwidth_bytes_s)
    trunk = _at_peak(load.trunk_flops, chip.peak_flops, replica.tp, fitted["matmul"])
    flops = load.expert_flops * (1 + fitted["narrow_expert_width"] / load.expert_width)
    experts = _at_peak(flops, chip.peak_flops, replica.tp, fitted["expert_matmul"])
    experts = experts + fitted["routing_bytes"] * load.routed_values * a_byte
    # Every group waits for the one whose experts were picked most. Copies of the favourites keep that bounded.
    busiest = _slicing(replica, fitted) + fitted["expert_imbalance"] * (1 - 1 / replica.groups)
    return trunk + fitted["elementwise_bytes"] * load.layers * load.hidden * a_byte, experts * busiest


def _index_seconds(chip: Chip, flops: Values, fitted: Coefficients) -> Values:
    """Sparse attention scores every earlier token and picks the best, on each tensor-parallel chip anew."""
    return _at_peak(flops, chip.attention_peak_flops, 1, fitted["index"])


def _exchange_seconds(
    chip: Chip, load: ServingLoad, replica: ReplicaLayout, copies: Values, fitted: Coefficients
) -> tuple[Values, Values]:
    """For one more token: summing within a group, and sending to experts. Beyond the domain, they get `copies`."""
    residual = 2 * ACTIVATION_BYTES * load.hidden * load.layers
    # A group that spans nodes reduces within each, and then between them over all their links at once.
    joined = np.maximum(chip.node, chip.domain)
    near = np.minimum(replica.tp, joined)
    scale_out = chip.scale_out * fitted["scale_out_link"]
    reduced = ring_all_reduce(residual, near) / (chip.link(near) * fitted["link"])
    reduced = reduced + ring_all_reduce(residual / near, replica.tp / near) / scale_out
    span = replica.tp * replica.groups
    routed = ROUTED_BYTES * load.routed_values * (1 - 1 / replica.groups) / replica.tp
    far = np.maximum(1 - joined / span, 0) * copies / np.maximum(load.experts_per_token, 1)
    return reduced, routed * (1 / (chip.link(np.minimum(span, joined)) * fitted["link"]) + far / scale_out)


def _hidden(sending: Values, computing: Values, fitted: Coefficients) -> Values:
    """One half of a batch computes while the other half's tokens travel to their experts."""
    hidden: Values = fitted["exchange_overlap"] * (sending + computing - overlapped(sending, computing, 4))
    return hidden


def _head_seconds(chip: Chip, load: ServingLoad, replica: ReplicaLayout, fitted: Coefficients) -> Values:
    """The output layer runs at 16 bits, and only for a token that is sampled."""
    return _at_peak(load.head_flops, chip.attention_peak_flops, replica.tp, fitted["matmul"])


def _reduction_latency(chip: Chip, load: ServingLoad, replica: ReplicaLayout, fitted: Coefficients) -> Values:
    hops = load.layers * np.log2(replica.tp) + 4 * (replica.pp - 1)
    crossings = load.layers * (replica.tp > np.maximum(chip.node, chip.domain))
    latency: Values = (hops * fitted["collective_us"] + crossings * fitted["scale_out_us"]) * 1e-6
    return latency


def _dispatch_latency(chip: Chip, load: ServingLoad, replica: ReplicaLayout, fitted: Coefficients) -> Values:
    is_far = replica.tp * replica.groups > np.maximum(chip.node, chip.domain)
    each_us = fitted["dispatch_us"] + is_far * fitted["far_dispatch_us"]
    latency: Values = load.moe_layers * (replica.groups > 1) * each_us * 1e-6
    return latency


def _slicing(replica: ReplicaLayout, fitted: Coefficients) -> Values:
    """Tensor parallelism cuts each expert into narrow matrices. Groups share out whole experts instead."""
    slower: Values = 1 + fitted["expert_slicing"] * np.log2(replica.tp) * (replica.groups == 1)
    return slower
