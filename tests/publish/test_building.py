import hashlib
import shutil
import tempfile
from datetime import date

import pytest

from silicon_playbook import formats, study
from silicon_playbook.cli.app import app
from silicon_playbook.errors import InputError, PlaybookError
from silicon_playbook.publish.building import build, reprice
from silicon_playbook.publish.recorder import Recorder
from workspaces import contents, playbook, read_json, readable_text, versions, write_chapter, write_profile, write_sheet

pytestmark = pytest.mark.build

RECORDED = ["bluebird/v1", "odd/v1", "tuning/v1", "tuning/v2"]


def test_a_record_holds_everything_with_its_hash(story):
    record = story.folder / "reports/tuning/v1"
    files, manifest = contents(record), read_json(record / "manifest.json")
    assert {
        "inputs.json",
        "results.json",
        "memo.pdf",
        "model.xlsx",
        "notebooks/decision.ipynb",
    } < files.keys()
    del files["manifest.json"]
    assert manifest["hashes"] == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert (manifest["format"], manifest["source"]) == (1, "tuning.yaml")
    assert "papermill" in manifest["packages"]


def test_the_results_are_those_that_analyze_prints(story):
    printed = playbook(story.folder, "analyze", "tuning.yaml", "--json").stdout
    assert printed == (story.folder / "reports/tuning/v2/results.json").read_text(encoding="utf-8")


def test_reprice_makes_a_version_only_where_the_shortlist_moved(story):
    assert story.repriced == [
        {"proposal": "bluebird", "version": 1, "changed": False, "decision_changed": False, "approved_holds": None},
        {"proposal": "odd", "version": 1, "changed": False, "decision_changed": False, "approved_holds": None},
        {"proposal": "tuning", "version": 2, "changed": True, "decision_changed": True, "approved_holds": None},
    ]
    assert versions(story.folder) == RECORDED
    assert story.first_records.items() <= contents(story.folder / "reports").items()


def test_a_second_build_skips_the_analysis(workspace, monkeypatch):
    (first,) = build(workspace / "tuning.yaml", workspace=workspace)
    monkeypatch.setattr(study, "analyze_inputs", lambda _: pytest.fail("it was analysed again"))
    (second,) = build(workspace / "tuning.yaml", workspace=workspace)
    assert (first.version, first.changed, second.version, second.changed) == (2, False, 2, False)


def test_a_price_that_only_moves_the_date_makes_no_version(workspace):
    later = write_sheet(workspace / "later.csv", ("h100-sxm", "acme", 2), as_of="2027-02-01")
    assert [outcome.changed for outcome in reprice(later, workspace=workspace)] == [False] * 3
    assert not build(workspace / "tuning.yaml", workspace=workspace)[0].changed


def test_reprice_needs_no_profile_and_goes_on_past_a_damaged_record(workspace):
    for profile in workspace.glob("*.yaml"):
        profile.unlink()
    shutil.rmtree(workspace / "reports/bluebird")
    (workspace / "reports/odd/v1/inputs.json").write_text("{}")
    sheet = write_sheet(workspace / "more.csv", ("h200", "rival", 1.1))
    done = playbook(workspace, "reprice", "--prices", sheet, status=1)
    assert "odd v1: inputs.json was changed" in done.stderr
    assert "tuning v3: recorded\n  The decision holds" in done.stdout


def test_a_bad_price_file_is_not_kept(workspace):
    before = contents(workspace / "prices")
    with pytest.raises(InputError, match=r"bad\.csv"):
        reprice(write_sheet(workspace / "bad.csv", ("h200", "rival", -1)), workspace=workspace)
    assert contents(workspace / "prices") == before


def test_an_edit_that_moves_no_figure_is_a_version_and_a_bad_profile_stops_no_other(workspace):
    write_profile(workspace / "tuning.yaml", id="tuning", title="Tuning, retitled")
    (workspace / "bad.yaml").write_text("proposal: {title: Bad}\nworkloads: []\nfinanse: {}\n")
    done = playbook(workspace, "build", "bad.yaml", "tuning.yaml", status=2)
    assert "bad.yaml, line 3" in done.stderr
    assert done.stdout.startswith("tuning v3: recorded.")
    assert (workspace / "_build/site/tuning/v3/index.html").is_file()


def test_an_edited_chapter_is_a_version_for_build_but_not_for_reprice(workspace):
    write_chapter(workspace, "decision", "print('reworded')")
    assert not any(outcome.changed for outcome in reprice(workspace=workspace))
    (outcome,) = build(workspace / "odd.yaml", workspace=workspace)
    assert (outcome.version, outcome.decision_changed) == (2, False)
    assert "reworded" in outcome.page.read_text(encoding="utf-8")


def test_with_no_profile_and_no_record_there_is_nothing_to_build(tmp_path):
    assert "holds no records yet" in playbook(tmp_path, "build", status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", [["build", "tuning.yaml", "--set", "finance.budget=1M"], ["reprice"]])
def test_a_reports_folder_that_cannot_be_written_is_named_before_the_work(workspace, monkeypatch, command):
    def refuse(dir):
        raise PermissionError(13, "Permission denied", str(dir / "scratch"))

    monkeypatch.chdir(workspace)
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.setattr(Recorder, "record", lambda *_, **__: pytest.fail("the work began"))
    with pytest.raises(PlaybookError, match=r"reports(/tuning)?: no record can be written there \(Permission denied\)"):
        app(command, standalone_mode=False)


def test_a_file_named_reports_is_named_before_the_work(tmp_path):
    (tmp_path / "reports").write_text("")
    said = playbook(tmp_path, "build", write_profile(tmp_path / "tuning.yaml"), status=1).stderr
    assert f"{tmp_path / 'reports'}: no record can be written there" in said
    assert "analysing" not in said


def test_the_memo_and_the_workbook_say_which_version_they_are(story):
    day = date.fromisoformat(read_json(story.folder / "reports/tuning/v2/manifest.json")["date"])
    said = readable_text(story.folder / "reports/tuning/v2")
    for name in ("memo.pdf", "model.xlsx"):
        assert f"tuning, version 2, recorded on {formats.day(day)}".lower() in said[name]
