from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.calibration import load_calibration
from silicon_playbook.inputs.models.lookup import load_models, resolve_model
from silicon_playbook.performance.roofline import peak_tflops
from silicon_playbook.performance.serving import hosted_speed, predict_serving, replica_curves
from silicon_playbook.performance.serving_load import ReplicaLayout, ServingJob

PRECISIONS = ["bf16", "fp8", "int8", "fp4", "int4"]
CALIBRATION = load_calibration()
ACCELERATORS = st.sampled_from(list(load_accelerators())).map(load_accelerators().get)
JOBS = st.builds(
    ServingJob,
    model=st.sampled_from(list(load_models())).map(load_models().get),
    input_tokens=st.sampled_from([0, 1, 200, 4000, 100_000]),
    output_tokens=st.sampled_from([1, 30, 1000, 20_000]),
    cache_hit_rate=st.sampled_from([0, 0.5, 1]),
)


@pytest.fixture
def job(models):
    return ServingJob(models["llama-3.1-70b"], 1000, 300)


@pytest.fixture
def curves(accelerators, calibration):
    def in_one_pool(chip, job, precision="bf16"):
        return replica_curves(accelerators[chip], replace(job, disaggregation=False), [precision], calibration)

    return in_one_pool


def test_a_70b_model_does_not_fit_one_h100_and_has_a_floor_of_5_ms_on_eight(curves):
    found = curves("h100-sxm", ServingJob(resolve_model({"params": "70B"}, {}, Path()), 1000, 300))
    assert [curve.chips for curve in found] == [2, 4, 8]
    assert found[-1].bandwidth_floor_ms == pytest.approx(5.2, abs=0.05)
    assert found[-1].ridge_flops_per_byte == pytest.approx(295, abs=0.5)
    assert found[-1].grade == "calibrated"


def test_intensity_at_16_bits_is_about_the_batch(curves, job):
    curve = curves("h100-sxm", replace(job, input_tokens=10, output_tokens=10))[-1]
    small = curve.concurrency <= 300
    assert curve.intensity_flops_per_byte[small] == pytest.approx(curve.concurrency[small], rel=0.03)
    assert curve.compute_bound_batch == pytest.approx(295, rel=0.01)


def test_mixtral_needs_memory_for_all_experts_and_time_for_two(curves, models):
    smallest = curves("h100-sxm", ServingJob(models["mixtral-8x7b"], 1000, 300))[0]
    assert smallest.chips == 2
    assert smallest.weights_gb == pytest.approx(93.4, abs=0.05)
    assert 2 * smallest.bandwidth_floor_ms == pytest.approx(7.7, abs=0.05)


def test_concurrency_stops_where_the_kv_cache_is_full(curves, job):
    # 92% of 160 GB, less 141.1 GB of weights, over 1,300 tokens of 327,680 bytes.
    assert curves("h100-sxm", job)[0].concurrency[-1] == 14


def test_a_model_too_large_for_a_node_is_pipelined_or_has_its_experts_spread(curves, models):
    assert [(c.tp, c.pp) for c in curves("h100-sxm", ServingJob(models["llama-3.1-405b"], 1000, 300))] == [
        (8, 2),
        (8, 3),
    ]
    found = curves("b200", ServingJob(models["deepseek-v3"], 4000, 1000), "fp8")
    kv_gb = {(c.tp, c.ep): c.kv_gb_per_request for c in found if c.chips == 8}
    # Tensor parallelism keeps a copy of a latent cache on every chip.
    assert (kv_gb[8, 1], kv_gb[4, 8]) == pytest.approx((8 * kv_gb[1, 8], 4 * kv_gb[1, 8]))


def test_a_prefix_cache_shortens_prefill_and_saves_memory_but_not_reading(curves, job):
    plain, cached = (curves("h200", replace(job, input_tokens=8000, cache_hit_rate=rate))[0] for rate in (0, 0.75))
    assert cached.ttft_ms[0] < 0.35 * plain.ttft_ms[0]
    assert cached.tpot_ms[0] == plain.tpot_ms[0]
    # Of 6,000 cached tokens, 5,400 are kept once, which leaves each request 2,900 of its 8,300.
    assert cached.kv_gb_per_request == pytest.approx(plain.kv_gb_per_request * 2900 / 8300)
    assert cached.shared_kv_gb == pytest.approx(plain.kv_gb_per_request * 5400 / 8300)
    turns = curves("h200", replace(job, input_tokens=8000, cache_hit_rate=0.75, multi_turn=True))[0]
    assert plain.concurrency[-1] < turns.concurrency[-1] < cached.concurrency[-1]


def test_speculation_may_pass_the_floor_and_is_never_slower(curves, job):
    plain, drafted = (curves("h200", replace(job, speculative=flag))[0] for flag in (False, True))
    assert drafted.tpot_ms[0] < drafted.bandwidth_floor_ms == plain.bandwidth_floor_ms < plain.tpot_ms[0]
    assert (drafted.tpot_ms <= plain.tpot_ms).all()
    assert drafted.grade == "extrapolated"


def test_a_models_own_drafting_layers_are_calibrated(curves, models):
    plain, drafted = (
        curves("b200", ServingJob(models["deepseek-r1"], 1000, 1000, speculative=flag), "fp4")[0]
        for flag in (False, True)
    )
    assert 1.4 < plain.tpot_ms[0] / drafted.tpot_ms[0] < 3
    assert drafted.grade == "calibrated"


def test_sparse_attention_pays_for_its_index_and_gains_only_at_length(accelerators, calibration, models):
    def tpot_ms(name, tokens):
        job = ServingJob(models[name], tokens, 1000, cache_hit_rate=1)
        return float(predict_serving(accelerators["h200"], job, "fp8", ReplicaLayout(1, 1, 8), 64, calibration).tpot_ms)

    assert tpot_ms("deepseek-v3.2", 1000) > tpot_ms("deepseek-v3.1", 1000)
    assert tpot_ms("deepseek-v3.2", 1000) < tpot_ms("deepseek-v3.2", 100_000) < tpot_ms("deepseek-v3.1", 100_000)


def test_sram_machines_take_many_devices_and_have_a_wide_throughput(curves, job):
    wafers, lpus = curves("cs-3", job)[0], curves("groq-lpu", job)[0]
    assert wafers.chips == 4
    assert 609 <= lpus.chips <= 700
    for curve in (wafers, lpus):
        assert curve.bandwidth_floor_ms < 0.01 * curve.tpot_ms[0]
        assert curve.throughput_log_sigma > 0.8
        assert curve.grade == "extrapolated"


def test_hosted_speed_is_calibrated_only_for_a_measured_shape(accelerators, calibration, models, job):
    same_shape, other = (replace(job, model=models[name]) for name in ("llama-3.3-70b", "gpt-oss-120b"))
    known, unknown = (hosted_speed(accelerators["cs-3"], one, calibration) for one in (same_shape, other))
    assert known.tpot_ms == pytest.approx(1000 / 450, rel=0.1)
    assert (known.grade, unknown.grade) == ("calibrated", "extrapolated")
    assert unknown.tpot_log_sigma > known.tpot_log_sigma
    assert hosted_speed(accelerators["h100-sxm"], job, calibration) is None


def test_an_edge_device_serves_alone_or_not_at_all(curves, models, job):
    assert [curve.chips for curve in curves("mac-mini-m4", replace(job, model=models["llama-3.1-8b"]), "int4")] == [1]
    assert curves("mac-mini-m4", job, "int4") == curves("hailo-8l", job, "int8") == []


def test_a_batch_of_configurations_agrees_with_one_at_a_time(accelerators, calibration, job):
    grid = np.array([(1, 1, 100), (4, 16, 2000), (8, 200, 500)], float)

    def predict(tp, concurrency, tokens):
        return predict_serving(
            accelerators["h100-sxm"],
            replace(job, input_tokens=tokens),
            "bf16",
            ReplicaLayout(tp),
            concurrency,
            calibration,
        )

    together = predict(*grid.T)
    assert together.fits.tolist() == [False, True, True]
    assert together.tpot_ms == pytest.approx([float(predict(*row).tpot_ms) for row in grid])


@given(ACCELERATORS, JOBS)
@example(load_accelerators()["groq-lpu"], ServingJob(load_models()["gpt2"], 0, 1))
@example(load_accelerators()["h100-sxm"], ServingJob(load_models()["llama-3.1-8b"], 4000, 1))
def test_nothing_beats_the_floor_or_the_peak_or_overfills_memory(accelerator, job):
    for curve in replica_curves(accelerator, job, PRECISIONS, CALIBRATION):
        assert (curve.tpot_ms > curve.bandwidth_floor_ms).all()
        peak = curve.chips * (peak_tflops(accelerator, curve.precision) or accelerator.bf16_tflops) * 1e12
        in_layers = job.model.matmul_params - job.model.vocab * job.model.hidden
        prompt = job.input_tokens * (1 - job.cache_hit_rate) * in_layers / job.output_tokens
        assert (curve.output_tokens_per_second * 2 * max(job.model.matmul_params, prompt) < peak).all()
        kv_gb = curve.shared_kv_gb + curve.concurrency[-1] * curve.kv_gb_per_request
        assert curve.weights_gb + kv_gb <= curve.chips * accelerator.memory_gb
        assert curve.concurrency[0] == 1
        assert (np.diff(curve.concurrency) > 0).all()
        assert ((curve.prefill_share > 0) & (curve.prefill_share <= 1)).all()


@given(
    ACCELERATORS,
    JOBS,
    st.sampled_from(["bf16_tflops", "fp8_tflops", "memory_bandwidth_gb_s", "scale_up_gb_s"]),
    st.floats(1, 4),
)
def test_more_bandwidth_or_flops_is_never_slower(accelerator, job, figure, times):
    value = getattr(accelerator, figure)
    better = accelerator.model_copy(update={figure: value and value * times})
    for curve in replica_curves(accelerator, job, PRECISIONS, CALIBRATION):
        before, after = (
            predict_serving(chip, job, curve.precision, curve.replica, curve.concurrency, CALIBRATION, curve.pools)
            for chip in (accelerator, better)
        )
        # Between two pools, speeding one sends more requests to the other.
        assert curve.is_disaggregated or (after.tpot_ms <= before.tpot_ms * (1 + 1e-9)).all()
        assert curve.is_disaggregated or (after.ttft_ms <= before.ttft_ms * (1 + 1e-9)).all()
        assert (after.output_tokens_per_second >= before.output_tokens_per_second * (1 - 1e-4)).all()
