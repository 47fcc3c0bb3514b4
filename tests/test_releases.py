"""What was written against a release, or stored by it, keeps working."""

import json
import shutil

import pytest

from releases import RELEASES, interface, unpack
from silicon_playbook import open_report
from workspaces import contents, playbook, read_json, versions

pytestmark = pytest.mark.build


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def stored(release, tmp_path_factory):
    return unpack(release, "workspace", tmp_path_factory.mktemp("stored"))


@pytest.fixture(scope="module")
def upgraded(stored, tmp_path_factory):
    """The stored workspace, after its profiles were built with its own copy of the book, and a price fell."""
    folder = shutil.copytree(stored, tmp_path_factory.mktemp("upgraded") / "workspace")
    playbook(folder, "build", "lab.yaml", "kiosks.yaml", "--set", "finance.discount_rate=9%")
    sheet = "accelerator,provider,procurement,price,per,chips,offer_class\nmi300x,Third,purchase,40000,node,8,quote\n"
    (folder / "later.csv").write_text(sheet, encoding="utf-8")
    playbook(folder, "reprice", "--prices", "later.csv")
    return folder


def test_its_records_verify(stored):
    said = playbook(stored, "verify").stdout
    assert said.count("intact") == len(versions(stored)) == 3


def test_its_records_open_whole(stored):
    def within(old, new):
        if isinstance(old, dict):
            return all(key in new and within(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        return old == new

    for record in stored.glob("reports/*/v*"):
        report = open_report(record / "inputs.json")
        assert within(read_json(record / "inputs.json"), json.loads(report.inputs.model_dump_json()))
        assert within(read_json(record / "results.json"), json.loads(report.result.model_dump_json()))


def test_its_prices_are_in_force_in_their_order(stored):
    prices = json.loads(playbook(stored, "prices", "show", "--json").stdout)
    assert [price["origin"] for price in prices if price["provider"] == "Rival"] == ["cut.csv"]


@pytest.mark.build
def test_every_chapter_of_its_copied_book_still_runs(stored, upgraded):
    assert versions(upgraded) == ["edge-kiosks/v1", "edge-kiosks/v2", "lab/v1", "lab/v2", "lab/v3", "lab/v4"]
    copied = sorted(stored.glob("book/*.ipynb"))
    assert len(copied) == 12
    for notebook in copied:
        ran = read_json(upgraded / "reports/lab/v4/notebooks" / notebook.name)["cells"]
        written = {"".join(cell["source"]) for cell in read_json(notebook)["cells"]}
        assert written <= {"".join(cell["source"]) for cell in ran}
        assert any(cell.get("outputs") for cell in ran)


@pytest.mark.build
def test_its_versions_are_compared_with_new_ones(upgraded):
    changes = json.loads(playbook(upgraded, "diff", "lab", "1", "4", "--json").stdout)
    assert {"price:h100-sxm:Rival:purchase", "price:mi300x:Third:purchase", "finance.discount_rate"} <= {
        move["key"] for move in changes["moves"]
    }
    assert sum(step["amount"] for step in changes["waterfall"]) == pytest.approx(changes["change"])


@pytest.mark.build
def test_it_is_published_and_its_files_stay_byte_for_byte(stored, upgraded, tmp_path):
    assert "Published 2 proposals" in playbook(upgraded, "publish", tmp_path).stdout
    for version in versions(upgraded):
        assert (tmp_path / version / "index.html").is_file()
        for download in ("memo.pdf", "model.xlsx"):
            assert (tmp_path / version / download).read_bytes() == (
                upgraded / "reports" / version / download
            ).read_bytes()
    before, after = contents(stored), contents(upgraded)
    assert [name for name in before if after[name] != before[name]] == ["prices/order.txt"]


@pytest.mark.build
def test_its_commands_flags_keys_and_python_names_are_all_there(release, upgraded):
    offered = set((release / "interface.txt").read_text(encoding="utf-8").splitlines())
    assert len(offered) > 1000
    assert sorted(offered - interface(upgraded)) == []
