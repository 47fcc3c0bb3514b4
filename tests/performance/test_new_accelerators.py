"""An accelerator with no published run is predicted from its kin, and says so."""

import numpy as np
import pytest

from silicon_playbook.performance.serving import replica_curves
from silicon_playbook.performance.serving_load import ServingJob
from silicon_playbook.performance.training import predict_training
from silicon_playbook.performance.training_load import TrainingJob

TRAINERS = ["rubin", "mi350x", "mi455x", "trainium3"]
CARDS = ["rtx-pro-6000", "rtx-pro-6000-ws", "rtx-5090"]
DEVICES = ["dgx-spark", "m5-ultra", "ryzen-ai-max-395", "mac-mini-m6", "mac-mini-m5-pro", "jetson-agx-thor"]


@pytest.mark.parametrize("chip", TRAINERS)
def test_it_trains_at_about_its_kins_share_of_the_peak(chip, accelerators, models, calibration):
    job, new = TrainingJob(models["llama-3.1-8b"], 4096, 2**22), accelerators[chip]
    own, kin = (predict_training(one, job, np.array([64]), calibration) for one in (new, accelerators[new.kin]))
    assert own.mfu == pytest.approx(kin.mfu, rel=0.15)
    assert own.grades == ("extrapolated",)


@pytest.mark.parametrize("chip", [*TRAINERS, *CARDS, *DEVICES])
def test_one_users_speed_is_near_what_its_memory_allows(chip, accelerators, models, calibration):
    precision = "int4" if chip in DEVICES else "bf16"
    job = ServingJob(models["llama-3.1-8b"], 400, 120)
    curve = replica_curves(accelerators[chip], job, [precision], calibration)[0]
    assert 1 < curve.tpot_ms[0] / curve.bandwidth_floor_ms < 4
    assert curve.grade == ("calibrated" if chip in calibration.fits["serving"].evidence else "extrapolated")
