import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Starts the long files first, so that no worker is left with one at the end."""
    long_files = {item.path for item in items if item.get_closest_marker("build") or item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in long_files)


@pytest.fixture(scope="session")
def shared():
    """Other people's sample files, which are kept beside the project and not in it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the sample files are not beside this checkout, in ../shared")
    return folder


@pytest.fixture(scope="session")
def require():
    """Skips a test whose outside program is missing, except in CI, which must install it."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
        return found

    return check
