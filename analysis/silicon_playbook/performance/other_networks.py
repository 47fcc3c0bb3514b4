"""Networks that are known only by their FLOPs and memory. No published run is fitted: all is extrapolated.

A token here is one sample or frame.
"""

import math
from collections.abc import Iterable

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Ints, Values
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import OtherNetwork
from silicon_playbook.inputs.terms import Grade, Precision
from silicon_playbook.performance import roofline
from silicon_playbook.performance.chip import chip_of, holds_weights_in_sram, most_joined_chips
from silicon_playbook.performance.serving import ReplicaCurve, rising_to
from silicon_playbook.performance.training import NO_STEPS, Kernels, Steps, TrainingCurve, curve_of
from silicon_playbook.performance.training_layouts import TrainingLayout

_GRADE: Grade = "extrapolated"
TRAINING_PASSES = 3
"""The backward pass costs twice the forward one."""


def other_training_state_gb(network: OtherNetwork, calibration: Calibration) -> float:
    """The GB that training the network takes, as an assumed multiple of its memory for inference."""
    return network.memory_gb * calibration.assume("other_training_memory_multiple")


def predict_other_training(
    accelerator: Accelerator,
    network: OtherNetwork,
    chips: Ints,
    precision: Precision,
    calibration: Calibration,
    global_batch: int | None = None,
) -> TrainingCurve:
    """Data-parallel, with the state sharded over the fleet."""
    chips = np.asarray(chips, np.int64)
    tflops = roofline.peak_tflops(accelerator, precision)
    batch = global_batch or calibration.assume("other_global_batch")
    steps = NO_STEPS
    if accelerator.trains and tflops and accelerator.memory_gb:
        steps = _training_steps(accelerator, network, np.minimum(chips, batch), batch, tflops, calibration)
    return curve_of(
        accelerator,
        chips,
        steps,
        flops_per_token=TRAINING_PASSES * network.flops_per_sample,
        tflops=tflops or 1.0,
        log_sigma=calibration.assume("other_log_sigma"),
        grades=(_GRADE,) * len(chips),
        calibration=calibration,
    )


def other_replica_curves(
    accelerator: Accelerator, network: OtherNetwork, precisions: Iterable[Precision], calibration: Calibration
) -> list[ReplicaCurve]:
    """The smallest replica at each supported precision. `tpot_ms` is one sample's latency in its batch."""
    chips = _least_chips(accelerator, network, calibration)
    if chips is None:
        return []
    peaks = {precision: roofline.peak_tflops(accelerator, precision) for precision in precisions}
    return [
        _replica_curve(accelerator, network, precision, chips, tflops, calibration)
        for precision, tflops in peaks.items()
        if tflops
    ]


def matmul_efficiency(accelerator: Accelerator, calibration: Calibration) -> float:
    """The assumed share of its peak that the accelerator reaches on such networks."""
    return calibration.assume("other_edge_matmul" if accelerator.market == "edge" else "other_matmul")


def pass_ms(
    accelerator: Accelerator,
    network: OtherNetwork,
    precision: Precision,
    chips: int,
    batch: Values,
    calibration: Calibration,
) -> dict[str, Values]:
    """The milliseconds of each part of a forward pass over a batch.

    With no figure for bandwidth, reading takes none.
    """
    bandwidth = accelerator.memory_bandwidth_gb_s or math.inf
    reading = formulas.memory_time_ms(network.memory_gb, bandwidth, chips, calibration.assume("other_bandwidth"))
    flops, tflops = batch * network.flops_per_sample, roofline.peak_tflops(accelerator, precision) or math.inf
    computing = formulas.compute_time_ms(flops, tflops, chips, matmul_efficiency(accelerator, calibration))
    parts = {
        "weights": reading,
        "compute": formulas.overlapped(reading, computing) - reading,
        "layer overhead": calibration.assume("other_pass_ms"),
    }
    if decoding := network.decoding:
        read_gb = decoding.weights_gb + batch * decoding.cache_gb
        step_ms = formulas.memory_time_ms(read_gb, bandwidth, chips, calibration.assume("other_bandwidth"))
        parts["decoding"] = decoding.steps * (step_ms + calibration.assume("other_pass_ms"))
    return parts


def _training_steps(
    accelerator: Accelerator,
    network: OtherNetwork,
    fleets: Values,
    batch: float,
    tflops: float,
    calibration: Calibration,
) -> Steps:
    chip = chip_of(accelerator, tflops, calibration)
    state = other_training_state_gb(network, calibration) * GIGA
    streamed = accelerator.design == "wafer"
    places = np.flatnonzero(streamed | (state <= fleets * chip.memory_bytes * calibration.assume("usable_memory")))
    used = np.asarray(fleets, float)[places]
    flops = TRAINING_PASSES * network.flops_per_sample * batch / used
    bandwidth = np.maximum(chip.link(used), np.minimum(chip.scale_out * chip.domain, chip.scale_up))
    gradients = formulas.ring_all_reduce(network.memory_gb * GIGA, used) / bandwidth
    seconds: dict[str, Values] = {
        "compute": flops / (chip.peak_flops * calibration.assume("other_matmul"))
        + calibration.assume("other_step_ms") / 1e3,
        "communication": gradients * calibration.assume("other_gradients_exposed"),
    }
    memory: dict[str, Values] = {} if streamed else {"state": state / used}
    share = calibration.assume("other_matmul")
    return Steps(places, TrainingLayout(used, 1, 1, 1, 1, 1), batch, seconds, memory, Kernels(share, share, 0.0))


def _least_chips(accelerator: Accelerator, network: OtherNetwork, calibration: Calibration) -> int | None:
    if accelerator.memory_gb is None:
        # Such a chip holds the network on the die, and swaps in parts of a larger one from its host.
        is_small = accelerator.design == "npu" and network.memory_gb <= calibration.assume("npu_most_network_gb")
        return 1 if is_small else None
    chips = int(formulas.least_chips(network.memory_gb, accelerator.memory_gb * calibration.assume("usable_memory")))
    most = math.inf if holds_weights_in_sram(accelerator) else most_joined_chips(accelerator)
    return chips if chips <= most else None


def _most_batch(accelerator: Accelerator, network: OtherNetwork, chips: int, calibration: Calibration) -> float:
    if accelerator.market == "edge":
        return 1
    most = (network.preset and network.preset.most_batch) or calibration.assume("other_most_batch")
    if network.decoding and accelerator.memory_gb:
        room_gb = chips * accelerator.memory_gb * calibration.assume("usable_memory") - network.memory_gb
        return max(min(most, room_gb // network.decoding.cache_gb), 1)
    return most


def _replica_curve(
    accelerator: Accelerator,
    network: OtherNetwork,
    precision: Precision,
    chips: int,
    tflops: float,
    calibration: Calibration,
) -> ReplicaCurve:
    bandwidth = accelerator.memory_bandwidth_gb_s
    batch = np.unique(rising_to(_most_batch(accelerator, network, chips, calibration)))
    floor_ms = float(formulas.bandwidth_floor_ms(network.memory_gb, bandwidth, chips)) if bandwidth else 0.0
    latency_ms = np.asarray(sum(pass_ms(accelerator, network, precision, chips, batch, calibration).values()))
    intensity = network.flops_per_sample / (network.memory_gb * GIGA)
    ridge = float(formulas.ridge_flops_per_byte(tflops, bandwidth)) if bandwidth else None
    log_sigma = calibration.assume("other_log_sigma")
    return ReplicaCurve(
        precision=precision,
        chips=chips,
        tp=chips,
        pp=1,
        ep=1,
        bandwidth_floor_ms=floor_ms,
        weights_gb=network.memory_gb,
        kv_gb_per_request=network.decoding.cache_gb if network.decoding else 0.0,
        ridge_flops_per_byte=ridge,
        compute_bound_batch=ridge
        and max(float(formulas.compute_bound_batch(ridge, network.memory_gb, network.flops_per_sample)), 1.0),
        grade=_GRADE,
        tpot_log_sigma=log_sigma,
        ttft_log_sigma=log_sigma,
        throughput_log_sigma=log_sigma,
        concurrency=batch.astype(np.int64),
        ttft_ms=latency_ms,
        tpot_ms=latency_ms,
        output_tokens_per_second=1e3 * batch / latency_ms,
        intensity_flops_per_byte=batch * intensity,
        prefill_share=np.zeros_like(batch),
    )
