from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.calibration import load_calibration
from silicon_playbook.inputs.models.lookup import load_models, resolve_model
from silicon_playbook.performance.training import goodput, predict_training
from silicon_playbook.performance.training_load import TrainingJob, training_flops_per_token, training_state_gb

FLEETS = np.array([1, 2, 8, 24, 64, 320, 512, 4096, 32768])
CALIBRATION = load_calibration()
ACCELERATORS = st.sampled_from(list(load_accelerators())).map(load_accelerators().get)
JOBS = st.builds(
    TrainingJob,
    model=st.sampled_from(list(load_models())).map(load_models().get),
    sequence_length=st.sampled_from([1, 512, 4096, 8192, 131_072]),
    global_batch_tokens=st.sampled_from([1, 2**17, 2**22, 2**24]),
    precision=st.sampled_from(["bf16", "fp8"]),
    method=st.sampled_from(["full", "lora", "qlora"]),
)


@pytest.fixture
def job(models):
    return TrainingJob(models["llama-3.1-70b"], 8192, 2**22)


@pytest.fixture
def curve(accelerators, calibration):
    return lambda chip, job, *chips: predict_training(accelerators[chip], job, np.array(chips), calibration)


def test_adamw_takes_16_bytes_a_parameter():
    model = resolve_model({"params": "70B"}, {}, Path())
    assert training_state_gb(TrainingJob(model, 4096, 2**22)) == 1120


def test_flops_leave_out_the_input_embedding_and_add_causal_attention(models):
    job = TrainingJob(models["llama-3.1-8b"], 8192, 2**22)
    attention = 6 * 32 * 4096 * 8192
    assert training_flops_per_token(job) == 6 * 7_504_658_432 + attention
    assert training_flops_per_token(replace(job, method="lora")) == 4 * 7_504_658_432 + attention


def test_a_70b_model_on_h100s_has_a_usual_mfu_and_a_step_that_adds_up(curve, job):
    found = curve("h100-sxm", job, 8, 512)
    assert found.fits.tolist() == [False, True]
    assert 0.38 < found.mfu[1] < 0.55
    assert found.grades[1] == "calibrated"
    assert found.dp[1] * found.tp[1] * found.pp[1] * found.cp[1] == 512
    assert found.tokens_per_second[1] * sum(part[1] for part in found.step_seconds.values()) == pytest.approx(2**22)


def test_adapters_fit_where_full_tuning_does_not(curve, job):
    short = replace(job, sequence_length=2048)
    fits = {
        method: curve("h100-sxm", replace(short, method=method), 1, 4).fits.tolist()
        for method in ("full", "lora", "qlora")
    }
    assert fits == {"full": [False, False], "lora": [False, True], "qlora": [True, True]}


def test_adapters_are_calibrated_only_on_a_platform_with_such_runs(curve, job):
    lora = replace(job, method="lora")
    assert curve("h100-sxm", lora, 8).grades == ("calibrated",)
    assert (curve("tpu-v5p", job, 256).grades, curve("tpu-v5p", lora, 256).grades) == (
        ("calibrated",),
        ("extrapolated",),
    )


def test_lora_is_faster_than_full_tuning_and_qlora_pays_to_unpack(curve, models):
    small = TrainingJob(models["llama-3.1-8b"], 4096, 2**19)
    full, lora, qlora = (curve("h100-sxm", replace(small, method=method), 8) for method in ("full", "lora", "qlora"))
    assert 1.1 < lora.tokens_per_second[0] / full.tokens_per_second[0] < 1.5
    assert qlora.tokens_per_second[0] < lora.tokens_per_second[0]
    assert qlora.step_seconds.keys() - full.step_seconds.keys() == {"adapters", "unpacking weights"}


def test_fp4_gains_far_less_than_its_peak(curve, job):
    fp8, fp4 = (curve("gb200", replace(job, precision=bits), 64).tokens_per_second[0] for bits in ("fp8", "fp4"))
    assert 1.1 < fp4 / fp8 < 1.5


def test_a_small_batch_on_many_chips_loses_much_of_each(curve, models):
    # MLPerf Training v5.1 has 11,352 tokens a second on each of 512 GB200s, and 24,169 on each of 72.
    few, many = curve("gb200", TrainingJob(models["llama-3.1-8b"], 8192, 64 * 8192, "fp8"), 64, 512).mfu
    assert 0.3 < many / few < 0.65


def test_a_gpu_with_less_power_holds_less_of_its_peak(accelerators, calibration, curve, job):
    capped = accelerators["h100-sxm"].model_copy(update={"tdp_w": 500})
    slower = predict_training(capped, job, np.array([512]), calibration).tokens_per_second[0]
    assert 0.8 < slower / curve("h100-sxm", job, 512).tokens_per_second[0] < 0.97


def test_the_batch_caps_useful_scale(curve, job):
    small_batch = curve("h100-sxm", replace(job, global_batch_tokens=2**17), 16_384, 32_768)
    assert small_batch.tokens_per_second[1] == small_batch.tokens_per_second[0]
    assert curve("h100-sxm", job, 16_384).tokens_per_second[0] > 4 * small_batch.tokens_per_second[0]


def test_fp8_is_faster_but_not_twice_and_needs_the_hardware(curve, job):
    fp8 = replace(job, precision="fp8")
    assert (
        1.2 < curve("h100-sxm", fp8, 512).tokens_per_second[0] / curve("h100-sxm", job, 512).tokens_per_second[0] < 1.7
    )
    assert not curve("a100-80gb", fp8, 512).fits[0]


def test_long_context_is_split(curve, job):
    assert curve("h100-sxm", replace(job, sequence_length=2**19), 1024).cp[0] > 1


def test_experts_are_spread_and_pay_for_real_routing(curve, models):
    found = curve("h100-sxm", TrainingJob(models["deepseek-v3"], 4096, 2**25), 2048)
    assert found.ep[0] > 1
    assert 0.08 < found.step_seconds["uneven routing"][0] / sum(found.step_seconds.values())[0] < 0.2


def test_a_wafer_streams_a_model_far_larger_than_itself(curve, job):
    found = curve("cs-3", job, 1, 16)
    assert found.fits.all()
    assert found.dp.tolist() == [1, 16]
    assert 11 < found.tokens_per_second[1] / found.tokens_per_second[0] < 15.4
    assert set(found.grades) == {"extrapolated"}


@pytest.mark.parametrize("chip", ["groq-lpu", "inferentia2", "hailo-8l", "l40s"])
def test_what_cannot_train_at_that_size_does_not_fit(curve, job, chip):
    found = curve(chip, job, 1024)
    assert (found.fits[0], found.tokens_per_second[0]) == (False, 0)


def test_less_evidence_widens_the_interval(curve, job):
    sigmas = [curve(chip, job, 256).log_sigma[0] for chip in ("h100-sxm", "rubin", "gaudi3", "maia-100")]
    assert sigmas == sorted(set(sigmas))
    near, beyond = curve("mi325x", job, 64, 4096).log_sigma
    assert beyond > near


def test_a_new_accelerator_borrows_from_its_kin(accelerators, calibration, curve, job):
    copy = accelerators["trainium1"].model_copy(update={"id": "mine", "platform": "new", "kin": "trainium1"})
    mine, kin = predict_training(copy, job, np.array([512]), calibration), curve("trainium1", job, 512)
    # It does not borrow how mature the other platform's software is for this kind of model.
    assert mine.tokens_per_second == pytest.approx(kin.tokens_per_second, rel=0.1)
    assert mine.log_sigma > kin.log_sigma
    assert (mine.grades, kin.grades) == (("extrapolated",), ("calibrated",))


def test_goodput_of_16384_chips(accelerators, calibration):
    # A stop every 11,140 s: checkpoints and lost work take sqrt(2 x 30 / 11,140), and restarts 600 / 11,140.
    assert goodput(accelerators["h100-sxm"], 16_384, calibration) == pytest.approx(1 / 1.12725, abs=1e-4)


@given(ACCELERATORS, JOBS)
def test_nothing_beats_the_peak_or_overfills_memory(accelerator, job):
    found = predict_training(accelerator, job, FLEETS, CALIBRATION)
    assert ((found.tokens_per_second > 0) == found.fits).all()
    assert (found.mfu < 1).all()
    assert (found.dp * found.tp * found.pp * found.cp <= FLEETS).all()
    if found.fits.any():
        assert (sum(found.memory_gb.values())[found.fits] <= accelerator.memory_gb).all()
    if found.fits.any() and accelerator.design != "wafer":
        assert (FLEETS[found.fits] * accelerator.memory_gb >= training_state_gb(job)).all()


@given(
    ACCELERATORS,
    JOBS,
    st.sampled_from(["bf16_tflops", "fp8_tflops", "memory_bandwidth_gb_s", "scale_up_gb_s", "scale_out_gb_s", "tdp_w"]),
    st.floats(1, 4),
)
def test_more_bandwidth_or_flops_is_never_slower(accelerator, job, figure, times):
    value = getattr(accelerator, figure)
    better = accelerator.model_copy(update={figure: value and value * times})
    before, after = (predict_training(chip, job, FLEETS, CALIBRATION) for chip in (accelerator, better))
    assert (after.tokens_per_second >= before.tokens_per_second * (1 - 1e-9)).all()
