"""The Tracking chapter's own cells, on figures for a contract of $11,680 a month and for other plans."""

import re

import pytest

from chapters import run_chapter, words
from silicon_playbook.present.chapters import applies
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.result.tracking import TRACKING_FILE
from tracked import bill, charge, forecast, sheet, tracked

DEARER = sheet("spend,gpu_hours", (17_500, 7_000), (17_500, 7_000))


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    monkeypatch.setattr(Figure, "svg", lambda *_: "")


def page(folder, against, text, changes=()):
    if text:
        (folder / TRACKING_FILE).write_text(tracked(against, text).model_dump_json())
    report = Report(against.inputs, against.result, folder)
    assert applies("tracking", report) == bool(text)
    return " ".join(words(run_chapter("tracking", report, changes).page).split())


def test_it_states_its_findings(tmp_path):
    said = page(tmp_path, forecast("contract", budget=500_000), DEARER)
    assert "heading for $630k, which is $210k (50%) over what was approved, and beyond the budget" in said
    assert "Spend was above the forecast in every month" in said
    assert "Price added $7,000 and volume added $4,640" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plan", "text"),
    [
        ("overheads", bill(charge(7_000, 400))),
        ("overheads", sheet("rent,staff,other,tokens", (5_000, 40, 9, "90B"), (7_000, 0, 0, "95B"))),
        ("bought", sheet("spend,rps", (2_000, 50), (300_000, 55))),
        ("bought", bill(charge(7_000, 400))),
        ("runs", sheet("spend,hours", (0, 0), (9_000, 4_000))),
        ("both", sheet("rent,hours", (11_680, 5_840), (12_000, 5_840))),
        ("topped up", sheet("rent,hours", (389_640, 25_520), (74_280, 25_520))),
        ("long run", sheet("rent,hours", *[(0, 0)] * 4, (50_000, 24_000), (90_000, 44_000))),
    ],
)
def test_its_cells_give_the_record_s_figures(tmp_path, plan, text):
    said = page(tmp_path, forecast(plan), text)
    assert "same price and volume effects as the record" in said and "same estimate as the record" in said
    assert not re.search(r"\b(nan|NaT|None)\b|<NA>", said)


def test_cents_are_no_cause_where_nothing_was_forecast(tmp_path):
    said = page(tmp_path, forecast("long run"), "month,rent,hours\n2027-05,93440.25,46720\n")
    assert "Of the difference, +$93.4k is timing." in said and "price added" not in said.lower()


def test_a_changed_cell_is_owned_up_to(tmp_path):
    said = page(tmp_path, forecast("contract"), DEARER, [("ahead.price,", "1.0,")])
    assert "do not give the record’s estimate" in said


def test_with_load_alone_and_with_nothing(tmp_path):
    assert "Nothing is tracked yet" in page(tmp_path, forecast("hourly"), None)
    said = page(tmp_path, forecast("hourly"), sheet("rps", 60))
    assert "No spend has been given yet" in said and "Serve had 150% of the forecast’s requests a second" in said
