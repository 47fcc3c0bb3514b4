"""Serving from SRAM, with the layers laid out over many devices as one deep pipeline.

Bandwidth is no limit here: a token's time is that of crossing the layers, which is measured for one user.
What a whole replica delivers is not published, so it rests on assumptions and has a very wide interval.
"""

import math

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas import layer_crossing_ms, least_chips, overlapped
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance.batching import TokenTiming, Traffic
from silicon_playbook.performance.chip import Chip
from silicon_playbook.performance.coefficients import Coefficients, shape_key
from silicon_playbook.performance.serving_load import Pools, ReplicaLayout, ServingJob, ServingLoad, weight_bytes


def hosted_precision(accelerator: Accelerator) -> Precision:
    return "int8" if accelerator.int8_tops else "bf16"


def was_measured(accelerator: Accelerator, job: ServingJob, calibration: Calibration) -> bool:
    """Whether a model of this shape was measured there, decoding as this job does."""
    evidence = calibration.fits["sram"].evidence.get(accelerator.id)
    return evidence is not None and not job.speculative and shape_key(job.model) in evidence.shapes


def smallest_replica(accelerator: Accelerator, load: ServingLoad, calibration: Calibration) -> int:
    """Whole nodes that hold the weights and one request."""
    needed_gb = float(weight_bytes(load, ReplicaLayout(1)) + load.kv_kept_bytes + load.kv_shared_bytes) / GIGA
    chips = least_chips(needed_gb, (accelerator.memory_gb or math.inf) * calibration.assume("usable_memory"))
    return max(1, math.ceil(chips / accelerator.chips_per_node)) * accelerator.chips_per_node


def timing(
    chip: Chip, load: ServingLoad, replica: ReplicaLayout, _: Pools, traffic: Traffic, fitted: Coefficients
) -> TokenTiming:
    in_layers = load.trunk_flops + load.expert_flops
    crossing_ms = layer_crossing_ms(load.layers, fitted["layer_us"], in_layers / load.layers, fitted["width_exponent"])
    crossing = crossing_ms / MS_PER_SECOND
    achieved = replica.chips * chip.peak_flops * fitted["matmul"]
    flops = in_layers + load.head_flops + load.decode_attention_flops + load.decode_index_flops
    # Each layer works on one request at a time, and all together on no more than the chips can compute.
    busy = traffic.concurrency * np.maximum(crossing / load.layers, flops / achieved)
    step = overlapped(crossing, busy, 4)
    attention = load.prefill_attention_flops + load.prefill_index_flops
    work = (load.prefill_tokens * (in_layers + attention) + load.head_flops) / achieved
    others = traffic.concurrency - 1
    parts: dict[str, Values] = {
        "layer overhead": crossing / tokens_gained(traffic.drafted, fitted),
        "compute": step - crossing,
        "others' prefill": others * work / load.output_tokens,
    }
    ttft = {"prefill": step + work, "queue": work * others / traffic.concurrency + parts["others' prefill"]}
    cycle = sum(ttft.values()) + (load.output_tokens - 1) * sum(parts.values())
    prefill = traffic.concurrency * work
    intensity = np.ones_like(step) * flops / (load.floor_bytes + load.kv_read_bytes)
    share = prefill / (prefill + (load.output_tokens - 1) * step)
    return TokenTiming(ttft, parts, cycle, share, intensity, traffic.concurrency, traffic.drafted)


def tokens_gained(drafted: Values, fitted: Coefficients) -> Values:
    """The tokens that one pass yields: more than 1 where they are drafted."""
    return np.where(drafted, fitted["draft_speed_up"], 1.0)
