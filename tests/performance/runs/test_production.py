import pytest

import production_table
from silicon_playbook.inputs.catalogue import load_assumptions
from silicon_playbook.performance.runs.production import production_runs, slowdown_range


@pytest.fixture
def runs(calibration):
    return production_runs(calibration)


def test_the_stated_slowdown_is_what_the_published_runs_give(runs):
    stated, derived = load_assumptions()["pretraining_slowdown"], slowdown_range(runs)
    assert (stated.value.low, stated.value.high) == pytest.approx((derived.low, derived.high), rel=0.06)
    assert f"{len(runs)} whole runs" in stated.source


def test_published_days_become_chip_hours(runs):
    bloom = next(run for run in runs if run.model == "bloom-176b")
    assert (bloom.chips, bloom.published_chip_hours) == (384, 384 * 117 * 24)


def test_the_manual_has_todays_table():
    written = production_table.GENERATED.search(production_table.page().read_text(encoding="utf-8"))[0]
    assert written == production_table.table(), "run python tests/production_table.py"
