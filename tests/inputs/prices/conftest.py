from pathlib import Path

import pytest

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.prices.book import price_sources
from silicon_playbook.inputs.prices.plausibility import read_checked
from silicon_playbook.inputs.prices.reading import PriceContext


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture(scope="session")
def read():
    return lambda path: read_checked([path], PriceContext(load_accelerators()))[0]


@pytest.fixture(scope="session")
def in_force():
    models = load_models(None)
    return lambda workspace=None, *files: price_sources(load_accelerators(), models, workspace, files).whole


@pytest.fixture
def sheet(tmp_path):
    """Writes a price sheet with the required columns, and any `more`."""

    def write(*rows, more="", name="sheet.csv"):
        header = "accelerator,provider,procurement,price,per" + (more and f",{more}")
        (tmp_path / name).write_text("\n".join((header, *rows)) + "\n", encoding="utf-8")
        return tmp_path / name

    return write
