import pytest

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.calibration import load_calibration
from silicon_playbook.inputs.models.lookup import load_models


@pytest.fixture(scope="session")
def accelerators():
    return load_accelerators()


@pytest.fixture(scope="session")
def models():
    return load_models()


@pytest.fixture(scope="session")
def calibration():
    return load_calibration()
