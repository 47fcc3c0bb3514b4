"""Every cell of every chapter, for every example and for the awkward cases."""

import json
import re
import subprocess
import sys
from functools import cache

import pytest

from chapters import NOTEBOOKS, pages, words
from examples import PROFILES, example_report, report_of
from releases import RELEASES, unpack
from silicon_playbook import open_report
from silicon_playbook.errors import InputError
from silicon_playbook.present.chapters import applies, training
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.resources import BOOK_DIR

pytestmark = pytest.mark.slow

CASES = [
    *((name,) for name in PROFILES),
    ("frontier-70b", "finance.budget=$1M"),
    ("frontier-70b", "workloads.chat.max_tpot_ms=0.05"),
    ("startup-finetune", "finance.currency=CHF", "finance.usd_per_unit=1.25"),
    ("startup-finetune", "consider.accelerators=[h100-sxm]", "consider.procurement=[purchase]"),
]
UNREADABLE = r"\b(?:nan|inf|reserved-[13]y)\b|\bNone\b(?! of)|[{}]|(?<![\d.,])1 (?:chips|days|months)\b"
HOSTILE = "<script>é 聊 {{ 7*7 }} | $5M and $6M"


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    """Charts are still built and validated. Drawing them is slow, and the browser's tests do it."""
    monkeypatch.setattr(Figure, "svg", lambda *_: "")


@cache
def example_pages(case):
    return pages(example_report(*case))


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_no_page_shows_a_missing_value_or_a_raw_id(case):
    ids = "|".join(name for name in example_report(*case).inputs.catalogue.accelerators if "-" in name)
    unreadable = re.compile(rf"{UNREADABLE}|(?<![\w/-])(?:{ids})\b")
    shown = example_pages(case)
    assert {"decision", "workloads", "options", "evidence"} <= set(shown)
    assert all("pb-lead" in page for page in shown.values())
    found = [
        f"{name}: {match.string[max(0, match.start() - 40) : match.end() + 20]}"
        for name, page in shown.items()
        for match in unreadable.finditer(words(page))
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_every_traced_figure_leads_somewhere(case):
    shown = example_pages(case)
    links = re.findall(r'href="(\w+)\.html#([\w-]+-[0-9a-f]{6})"', "".join(shown.values()))
    assert links or not example_report(*case).plans_in_view
    assert [anchor for chapter, anchor in links if f'id="{anchor}"' not in shown[chapter]] == []


def test_a_users_text_stays_text(tmp_path):
    text = PROFILES["frontier-70b"].read_text(encoding="utf-8")
    for plain in ("title: Train and serve a 70B model", "name: chat"):
        text = text.replace(plain, f"{plain.partition(':')[0]}: '{HOSTILE}'")
    (tmp_path / "profile.yaml").write_text(text, encoding="utf-8")
    shown = pages(report_of(tmp_path / "profile.yaml"))
    assert not any("<script>" in page for page in shown.values())
    assert all(HOSTILE in words(shown[name]) for name in ("decision", "workloads", "options", "latency"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_record_is_drawn_by_todays_chapters(release, tmp_path):
    records = sorted(unpack(release, "workspace", tmp_path).glob("reports/*/v*/inputs.json"))
    assert records
    for report in map(open_report, records):
        shown = pages(report)
        assert report.money(report.result.best.tco) in words(shown["decision"])
        assert not [name for name, page in shown.items() if re.search(UNREADABLE, words(page)) or "pb-departs" in page]


def test_a_chapter_that_does_not_apply_is_left_out():
    assert not applies("training", example_report("realtime-assistant"))
    assert not applies("serving", example_report("startup-finetune"))
    assert not applies("plans", example_report("frontier-70b", "finance.budget=$1M"))
    assert applies("training", example_report("frontier-70b", "finance.budget=$1M"))


def test_an_unknown_need_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="expected training, serving"):
        applies("trainng", example_report("startup-finetune"))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_takes_a_profile_and_settings_and_keeps_no_outputs(name):
    cells = [cell for cell in NOTEBOOKS[name]["cells"] if cell["cell_type"] == "code"]
    assert "parameters" in cells[0]["metadata"]["tags"]
    assert re.fullmatch(r'profile = ".+"\nsettings = \[\]', "".join(cells[0]["source"]))
    assert not any(cell["outputs"] for cell in cells)


@pytest.mark.build
def test_a_chapter_runs_alone_under_plain_papermill(tmp_path):
    command = [BOOK_DIR / "decision.ipynb", "out.ipynb", "-p", "profile", PROFILES["startup-finetune"]]
    subprocess.run([sys.executable, "-m", "papermill", *command], cwd=tmp_path, check=True)
    executed = (tmp_path / "out.ipynb").read_text(encoding="utf-8")
    assert example_report("startup-finetune").result.best.label in json.dumps(json.loads(executed), ensure_ascii=False)
    assert "data:image/svg+xml" in executed


def test_mfu_is_set_beside_the_rule_of_thumb_of_each_platform_in_view():
    shown = str(training.time_to_train(example_report("trainium-migration")))
    assert "undated rules of thumb" in shown
    assert "AWS Neuron (30-50%)" in shown
    assert "Gaudi" not in shown
