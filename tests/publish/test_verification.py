import shutil

import pytest

from silicon_playbook import study
from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish.building import build
from silicon_playbook.publish.comparison import diff
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.verification import verify
from workspaces import FORMAT_1, playbook

pytestmark = pytest.mark.build


def replace_in(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_verify_finds_an_edited_record_and_passes_the_rest(workspace):
    replace_in(workspace / "reports/tuning/v1/results.json", b'"tco":', b'"tco":1')
    first, second = playbook(workspace, "verify", "tuning", status=1).stdout.splitlines()
    assert first.startswith("tuning v1: FAILED: results.json was changed")
    assert second == "tuning v2: intact, and today's engine agrees"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda record: (record / "memo.pdf").unlink(), "memo.pdf is missing"),
        (lambda record: (record / "notebooks/more.md").touch(), "notebooks/more.md was added"),
        (lambda record: (record / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda record: (record / "manifest.json").write_text("[]"), "manifest.json cannot be read"),
        (
            lambda record: replace_in(record / "manifest.json", b'tial": true', b'tial": false'),
            "json was changed",
        ),
        (
            lambda record: replace_in(record / "manifest.json", b'"format": 1', b'"format": 2'),
            "newer release",
        ),
    ],
)
def test_every_kind_of_edit_is_found(workspace, edit, message):
    edit(workspace / "reports/bluebird/v1")
    with pytest.raises(PlaybookError, match=message):
        Record(workspace / "reports/bluebird/v1").check()


def test_a_record_copied_to_another_version_is_found(workspace):
    with pytest.raises(PlaybookError, match="it was recorded as odd v1"):
        Record(shutil.copytree(workspace / "reports/odd/v1", workspace / "reports/odd/v2")).check()


def test_a_file_manager_s_litter_is_no_edit(workspace):
    (workspace / "reports/odd/v1/.DS_Store").touch()
    assert verify("odd", workspace=workspace)[0].damage is None


def test_drift_is_reported_and_is_no_damage(story, monkeypatch):
    other = Record(story.folder / "reports/tuning/v2").result()
    monkeypatch.setattr(study, "analyze_inputs", lambda _: other)
    (check,) = verify("odd", workspace=story.folder)
    assert check.damage is None
    assert "H200" in check.drift.partition("where the record says")[0]


def test_records_of_format_1_still_open_verify_compare_and_rebuild(tmp_path):
    """Users keep such records for ever. When this fails, mend the reader, not the fixture."""
    shutil.copytree(FORMAT_1, tmp_path / "reports")
    record = Record(tmp_path / "reports/tuning/v2")
    assert (record.manifest.format, record.inputs().profile.proposal.id) == (1, "tuning")
    assert record.result().best.placements[0].accelerator == "h200"
    checks = verify(workspace=tmp_path)
    assert [check.damage for check in checks] == [None, None]
    assert not any("cannot recompute" in (check.drift or "") for check in checks)
    assert diff("tuning", 2, 1, workspace=tmp_path).decision_changed
    build(workspace=tmp_path)
    page = (tmp_path / "_build/site/tuning/v2/index.html").read_text(encoding="utf-8")
    assert f"costs {record.result().best.tco:.0f} exactly" in page
