import pytest

from silicon_playbook.performance.claims import check_serving_claim, check_training_claim
from silicon_playbook.performance.serving_load import ServingJob
from silicon_playbook.performance.training_load import TrainingJob


@pytest.mark.parametrize(
    ("rate", "share", "verdict"),
    [(450_000, 0.399, "plausible"), (950_000, 0.842, "above-published"), (1_500_000, 1.330, "impossible")],
)
def test_training_claims_on_512_h100s(accelerators, models, calibration, rate, share, verdict):
    # 449.2 GFLOPs a token, against 512 x 989.5 TFLOPS.
    job = TrainingJob(models["llama-3.1-70b"], 8192, 2**22)
    found = check_training_claim(accelerators["h100-sxm"], job, 512, rate, calibration)
    assert found.implied_share == pytest.approx(share, abs=0.001)
    assert (found.verdict, found.measure) == (verdict, "dense peak")


def test_a_chip_that_cannot_train_can_claim_no_rate(accelerators, models, calibration):
    job = TrainingJob(models["llama-3.1-8b"], 8192, 2**22)
    assert check_training_claim(accelerators["groq-lpu"], job, 512, 1, calibration).verdict == "impossible"


@pytest.mark.parametrize(
    ("chips", "rate", "concurrency", "share", "verdict", "measure"),
    [
        (1, 80, 1, 3.371, "impossible", "memory bandwidth"),
        (1, 10, 1, 0.421, "impossible", "memory bandwidth"),  # It does not fit.
        (8, 80, 1, 0.421, "plausible", "memory bandwidth"),
        (8, 185, 1, 0.974, "above-published", "memory bandwidth"),
        (8, 80_000, 4000, 1.409, "impossible", "dense peak"),
    ],
)
def test_serving_claims_for_a_16_bit_70b_model(
    accelerators, models, calibration, chips, rate, concurrency, share, verdict, measure
):
    job = ServingJob(models["llama-3.1-70b"], 100, 100)
    found = check_serving_claim(accelerators["h100-sxm"], job, "bf16", chips, rate, concurrency, calibration)
    assert found.implied_share == pytest.approx(share, abs=0.002)
    assert (found.verdict, found.measure) == (verdict, measure)


def test_an_sram_machine_is_held_to_its_own_published_speed(accelerators, models, calibration):
    job = ServingJob(models["llama-3.1-70b"], 100, 100)
    verdicts = [
        check_serving_claim(accelerators["cs-3"], job, "bf16", 4, rate, 1, calibration).verdict for rate in (400, 5000)
    ]
    assert verdicts == ["plausible", "above-published"]


def test_no_published_run_passes_a_limit_of_physics(calibration):
    assert max(calibration.best_shares.values()) < 1
