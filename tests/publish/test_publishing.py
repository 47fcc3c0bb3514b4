import shutil

import pytest

from silicon_playbook.errors import InputError, PlaybookError
from silicon_playbook.publish.building import build
from silicon_playbook.publish.publishing import publish_site
from workspaces import contents, playbook, write_profile

pytestmark = pytest.mark.build


def traces(folder, *words):
    files = contents(folder).items()
    return [name for name, data in files if any(word in name or word.encode() in data.lower() for word in words)]


def test_a_confidential_proposal_leaves_no_trace(workspace, tmp_path):
    assert "Left out as confidential: bluebird" in playbook(workspace, "publish", tmp_path / "www").stdout
    assert traces(workspace / "_build/site", "bluebird")
    assert traces(tmp_path / "www", "bluebird") == []
    assert "2 proposals" in (tmp_path / "www/index.html").read_text(encoding="utf-8")
    assert (tmp_path / "www/tuning/v1/memo.pdf").is_file()


def test_one_confidential_version_withdraws_the_whole_proposal_for_good(workspace, tmp_path):
    assert "tuning" in publish_site(tmp_path / "www", workspace=workspace).published
    build(workspace / "tuning.yaml", workspace=workspace, settings=["proposal.publish=false"])
    build(workspace / "tuning.yaml", workspace=workspace)
    shutil.rmtree(workspace / "reports/tuning/v3")
    assert publish_site(tmp_path / "www", workspace=workspace).withheld == ("bluebird", "tuning")
    assert traces(tmp_path / "www", "tuning/") == []
    assert not (tmp_path / "www/tuning").exists()


@pytest.mark.parametrize("lost", ["v1/manifest.json", "v1/results.json", "v2/memo.pdf"])
def test_a_damaged_record_leaves_the_site_as_it_was(workspace, tmp_path, lost):
    publish_site(tmp_path / "www", workspace=workspace)
    before = contents(tmp_path / "www")
    (workspace / "reports/tuning" / lost).unlink()
    with pytest.raises(PlaybookError, match=rf"tuning {lost.replace('/', ': ')} is missing(.|\n)*is left as it was"):
        publish_site(tmp_path / "www", workspace=workspace)
    assert contents(tmp_path / "www") == before


@pytest.mark.parametrize("edit", ["in place", "renamed", "renamed, by its title", "half edited", "wrongly indented"])
def test_publish_false_holds_without_a_build(workspace, tmp_path, edit):
    assert "tuning" in publish_site(tmp_path / "www", workspace=workspace).published
    (workspace / "tuning.yaml").unlink()
    path = workspace / ("drafts/new.yml" if "renamed" in edit else "tuning.yaml")
    write_profile(path, publish=False, **({} if "title" in edit else {"id": "tuning"}))
    if edit == "half edited":
        path.write_text("proposal:\n  title: Another title\n  publish: no\nworkloads:\n")
    if edit == "wrongly indented":
        path.write_text("proposal:\n  id: tuning\npublish: false\n")
    done = playbook(workspace, "publish", tmp_path / "www")
    assert f"tuning is left out: {path} says `publish: false`" in done.stderr
    assert traces(tmp_path / "www", "tuning/") == []
    assert (tmp_path / "www/odd").is_dir()


def test_publish_false_holds_in_a_profile_kept_elsewhere(workspace, tmp_path):
    build(write_profile(tmp_path / "far.yaml", id="far"), workspace=workspace)
    write_profile(tmp_path / "far.yaml", id="far", publish=False)
    assert "far" in publish_site(tmp_path / "www", workspace=workspace).withheld


@pytest.mark.parametrize("text", ["proposal: {publish: false", "proposal: {publish: flase}"])
def test_a_profile_that_may_forbid_it_and_cannot_be_read_stops_the_switch(workspace, tmp_path, text):
    (workspace / "tuning.yaml").write_text(text)
    with pytest.raises(InputError, match=r"tuning\.yaml"):
        publish_site(tmp_path / "www", workspace=workspace)
    assert not (tmp_path / "www").exists()


def test_nothing_is_published_when_pages_cannot_be_made(workspace, tmp_path):
    shutil.rmtree(workspace / "reports/tuning")
    (workspace / "book/_templates").mkdir()
    (workspace / "book/_templates/record.html").write_text("{% if %}")
    with pytest.raises(PlaybookError, match="is left as it was"):
        publish_site(tmp_path / "www", workspace=workspace)
    assert not (tmp_path / "www").exists()


@pytest.mark.parametrize("target", [".", "..", "reports", "_build/site", "prices/www", "tuning.yaml"])
def test_the_workspace_is_no_web_root(story, target):
    with pytest.raises(InputError, match=r"overlaps|is a file"):
        publish_site(story.folder / target, workspace=story.folder)
