"""What the site shows as a changed decision, and for how long."""

import json
import shutil

import pytest

from chapters import run_chapter
from silicon_playbook.present.report import open_report
from workspaces import playbook, read_json, small_workspace, write_profile, write_sheet

pytestmark = pytest.mark.build


def reprice(folder, number, *rows):
    sheet = write_sheet(folder / f"cut{number}.csv", *rows)
    return json.loads(playbook(folder, "reprice", "--prices", sheet, "--json").stdout)[0]


def front_page(folder):
    return (folder / "_build/site/index.html").read_text(encoding="utf-8")


def page_of(chapter, folder, version):
    return run_chapter(chapter, open_report(folder / f"reports/tuning/v{version}/inputs.json")).page


@pytest.fixture(scope="module")
def first_version(tmp_path_factory):
    folder = small_workspace(tmp_path_factory.mktemp("announcements"))
    playbook(folder, "build", write_profile(folder / "tuning.yaml"))
    return folder


@pytest.fixture
def built(first_version, tmp_path):
    return shutil.copytree(first_version, tmp_path / "workspace", ignore=shutil.ignore_patterns("last-build"))


def test_a_later_trivial_version_does_not_hide_a_changed_decision(built):
    assert reprice(built, 2, ("h200", "rival", 1.25))["decision_changed"]
    assert "The decision changed in this version" in page_of("decision", built, 2)
    assert reprice(built, 3, ("h200", "rival", 1.24)) == {
        "proposal": "tuning",
        "version": 3,
        "changed": True,
        "decision_changed": False,
        "approved_holds": None,
    }
    assert 'href="tuning/v2/changes.html">Decision changed in v2' in front_page(built)
    page = page_of("decision", built, 3)
    assert "The decision changed in version 2" in page
    assert "Rent H100 SXM from acme" in page


def test_a_swap_of_tied_plans_is_shown_only_once_the_new_one_is_clearly_ahead(built):
    (target,) = read_json(built / "reports/tuning/v1/results.json")["confidence"]["target_prices"]
    just_enough = target["prices"][0]["target"]
    assert reprice(built, 2, ("h200", "rival", just_enough))["decision_changed"]
    assert "Decision changed" not in front_page(built)
    assert '"decisionChanged": true' not in (built / "_build/site/tuning/versions.js").read_text(encoding="utf-8")
    assert "Two tied plans have swapped places" in page_of("changes", built, 2)
    assert not reprice(built, 3, ("h200", "rival", just_enough / 2))["decision_changed"]
    assert "Decision changed in v3" in front_page(built)
    assert "is now clearly ahead" in page_of("changes", built, 3)


def test_the_front_page_leads_with_the_outcome_and_a_new_outcome_is_a_change(built):
    assert 'pb-accent">Recommendation<' in front_page(built)
    playbook(built, "build", write_profile(built / "tuning.yaml", plan=[{"accelerator": "h200"}]))
    page = front_page(built)
    assert ('pb-bad">Reject<' in page, "Do not use H200s: " in page, "Decision changed in v2" in page) == (True,) * 3
