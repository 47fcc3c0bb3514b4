import numpy as np
import pytest

from silicon_playbook.inputs.model import OtherNetwork
from silicon_playbook.inputs.models.networks import network_of
from silicon_playbook.performance.other_networks import other_replica_curves, predict_other_training

DETECTOR = OtherNetwork(name="detector", flops_per_sample=26e9, memory_gb=0.05)


def test_a_hailo_runs_a_small_network_in_8_bit_integers_only(accelerators, calibration):
    (curve,) = other_replica_curves(accelerators["hailo-8l"], DETECTOR, ["fp16", "int8"], calibration)
    # 26 GOP at a fifth of 13 TOPS, and 1 ms for the pass.
    assert curve.tpot_ms == pytest.approx([11.0])
    assert (curve.precision, curve.chips, curve.grade) == ("int8", 1, "extrapolated")


@pytest.mark.parametrize("chip", ["hailo-8l", "jetson-orin-nano"])
def test_a_network_too_large_for_a_device_has_no_curve(accelerators, calibration, chip):
    large = DETECTOR.model_copy(update={"memory_gb": 20})
    assert other_replica_curves(accelerators[chip], large, ["int8"], calibration) == []


def test_batching_trades_latency_for_throughput(accelerators, calibration):
    (curve,) = other_replica_curves(accelerators["l4"], DETECTOR, ["fp16"], calibration)
    assert (np.diff(curve.tpot_ms) > 0).all()
    assert (np.diff(curve.output_tokens_per_second) > 0).all()


def test_training_needs_room_for_its_state_and_stops_scaling_at_the_batch(accelerators, calibration):
    network = OtherNetwork(name="large", flops_per_sample=1e12, memory_gb=20)
    chips = np.array([1, 8, 64, 128])
    curve = predict_other_training(accelerators["h100-sxm"], network, chips, "bf16", calibration, global_batch=64)
    assert curve.fits.tolist() == [False, True, True, True]
    assert curve.tokens_per_second[3] == curve.tokens_per_second[2]
    assert (curve.mfu < 0.3).all()
    assert set(curve.grades) == {"extrapolated"}
    assert not predict_other_training(accelerators["hailo-8l"], network, chips, "int8", calibration).fits.any()


def test_a_transcript_is_decoded_token_by_token_and_its_cache_limits_the_batch(accelerators, calibration):
    (curve,) = other_replica_curves(accelerators["l4"], network_of("whisper-large-v3"), ["bf16"], calibration)
    # 100 steps, each of 1 ms and of 1.813 + 0.246 GB at 70% of 300 GB/s; then 2.775 TFLOP at 30% of 121 TFLOPS.
    assert curve.tpot_ms[0] == pytest.approx(100 * (1 + 9.80) + 76.4, rel=0.01)
    assert curve.weights_gb + curve.concurrency[-1] * curve.kv_gb_per_request < 24
