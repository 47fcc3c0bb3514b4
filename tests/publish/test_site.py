import re
import shutil
from urllib.parse import unquote, urlsplit

import pytest

from silicon_playbook.resources import PACKAGE_DIR
from workspaces import contents, playbook, read_json, write_profile, write_toc

pytestmark = pytest.mark.build


def page(folder, name):
    return (folder / "_build/site" / name).read_text(encoding="utf-8")


def test_the_front_page_lists_each_latest_version_with_text_as_text(story):
    front = page(story.folder, "index.html")
    assert re.findall(r'href="(\w+/v\d)/index.html"', front) == ["odd/v1", "bluebird/v1", "tuning/v2"]
    assert "&lt;script&gt;alert(1)&lt;/script&gt; $5M and $6M {{ 7*7 }} | Žofia 東京" in front
    assert front.count("Decision changed") == 1
    assert "31 days old on 1 Jan 2027" in front
    assert not any("<script>alert" in path.read_text("utf-8") for path in story.folder.glob("_build/**/*.html"))


def test_a_proposal_leads_to_its_latest_version_and_charts_them_all(story):
    assert 'content="0; url=v2/index.html"' in page(story.folder, "tuning/index.html")
    assert "Line chart of total cost. v1: $" in page(story.folder, "tuning/history.html")


def test_a_new_version_does_not_rebuild_the_old(story):
    assert (story.folder / "_build/site/tuning/v1/index.html").stat().st_mtime_ns == story.first_page_written


def test_a_chapter_that_does_not_apply_is_left_out(story):
    assert not (story.folder / "reports/tuning/v1/notebooks/changes.ipynb").exists()
    assert "changes.html" not in page(story.folder, "tuning/v1/index.html")
    assert "The decision changed" in page(story.folder, "tuning/v2/changes.html")


def test_there_is_one_copy_of_the_static_files_and_every_link_leads_somewhere(story):
    site = story.folder / "_build/site"
    assert list(site.rglob("_static")) == [site / "_static"]
    for path in site.rglob("*.html"):
        for address in map(urlsplit, re.findall(r'(?:href|src)="([^"]+)"', path.read_text("utf-8"))):
            assert address.scheme in ("", "data"), (path, address)
            assert address.scheme or (path.parent / unquote(address.path)).exists(), (path, address)


def test_no_local_path_or_raw_input_reaches_a_record_or_the_site(story):
    files = contents(story.folder / "reports") | contents(story.folder / "_build/site")
    for local in (story.folder.parent.name, "_build/staging", str(PACKAGE_DIR)):
        assert [name for name, data in files.items() if local.encode() in data] == []
    assert not [name for name in contents(story.folder / "_build/site") if name.endswith((".ipynb", ".json"))]


def test_the_site_comes_back_from_the_records_alone_with_its_original_numbers(workspace):
    for gone in ("_build", "prices", "book"):
        shutil.rmtree(workspace / gone)
    playbook(workspace, "build")
    costs = [read_json(workspace / f"reports/tuning/v{n}/results.json")["plans"][0]["tco"] for n in (1, 2)]
    assert costs[0] > costs[1]
    for version, cost in enumerate(costs, 1):
        assert f"costs {cost:.0f} exactly" in page(workspace, f"tuning/v{version}/index.html")
    assert (workspace / "_build/site/tuning/v1/memo.pdf").read_bytes().startswith(b"%PDF")


def test_a_download_is_saved_under_its_proposal_version_and_date(tmp_path):
    (tmp_path / "book").mkdir()
    write_toc(tmp_path, "changes")
    playbook(tmp_path, "build", write_profile(tmp_path / "tuning.yaml", ["aws"]))
    day = read_json(tmp_path / "reports/tuning/v1/manifest.json")["date"]
    names = dict(re.findall(r'href="([^"]+)" download="([^"]+)"', page(tmp_path, "tuning/v1/index.html")))
    assert {"memo.pdf", "model.xlsx", "data/inputs.csv"} <= names.keys()
    assert all(name == f"tuning-v1-{day}-{address.removeprefix('data/')}" for address, name in names.items())


def test_an_edited_record_gets_no_pages_and_a_deleted_one_loses_them(workspace):
    shutil.rmtree(workspace / "reports/odd")
    shutil.rmtree(workspace / "_build/site/tuning")
    with (workspace / "reports/tuning/v1/notebooks/decision.ipynb").open("a") as notebook:
        notebook.write(" ")
    assert "tuning v1: notebooks/decision.ipynb was changed" in playbook(workspace, "build", status=1).stderr
    site = workspace / "_build/site"
    assert sorted(path.relative_to(site).as_posix() for path in site.glob("*/v[0-9]")) == [
        "bluebird/v1",
        "tuning/v2",
    ]
