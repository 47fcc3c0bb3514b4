"""The figures on Workloads, Facility and Latency agree with each other, and say what is only assumed."""

import re

import pytest

from cases import case, quote, quoted, serving
from chapters import run_chapter, words
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.study import analyze_inputs

RENTAL = quote("h100-sxm", "on-demand", 3)


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    monkeypatch.setattr(Figure, "svg", lambda *_: "")


def page_of(chapter, inputs):
    return run_chapter(chapter, Report(inputs, analyze_inputs(inputs))).page


def text_of(chapter, inputs):
    return " ".join(words(page_of(chapter, inputs)).split())


def test_a_growing_loads_peak_is_the_stated_multiple_of_a_figure_beside_it():
    work = serving(average_requests_per_second=40, peak_to_average=2.5, growth_per_year="100%")
    page = text_of("workloads", quoted(work, quotes=[RENTAL]))
    assert "40 on average at the start, and 2.5 times that" in page
    assert "Year 1 57.7 80 200" in page


def test_memory_is_at_a_precision_that_some_plan_hosts_even_if_a_service_wins():
    work = serving(model="gpt-oss-120b", precisions=["bf16", "fp4"], own_weights=False, average_requests_per_second=5)
    inputs = case(
        work,
        consider={"accelerators": ["b200"]},
        proposal={"title": "A case", "start": "2027-01-01", "plan": [{"provider": "deepinfra"}]},
    )
    assert analyze_inputs(inputs).best.placements[0].chips is None
    assert "at FP4" in text_of("workloads", inputs)


@pytest.mark.parametrize(("chip", "is_assumed"), [("gaudi3", True), ("h100-sxm", False)])
def test_facility_says_where_no_document_confirms_the_power(chip, is_assumed):
    page = text_of("facility", quoted(serving(), quotes=[quote(chip, "purchase", 20_000)]))
    assert ("That rests on an assumed draw" in page) == ("is assumed to draw" in page) == is_assumed


def test_no_latency_table_repeats_a_row_where_the_proposal_is_the_winner_at_another_size():
    plan = [{"accelerator": "h100-sxm", "procurement": "purchase", "chips": 64}]
    inputs = quoted(
        serving(max_ttft_ms=2000),
        quotes=[quote("h100-sxm", "purchase", 25_000)],
        proposal={"title": "A case", "start": "2027-01-01", "plan": plan},
    )
    page = page_of("latency", inputs)
    assert "as proposed" in page
    assert re.search(r"ms per output token \(TPOT\), against a limit of 50 ms.*\(TTFT\)", words(page))
    for table in re.findall(r"<tbody>.*?</tbody>", page, flags=re.DOTALL):
        rows = [words(row) for row in re.findall(r"<tr\b.*?</tr>", table, flags=re.DOTALL)]
        assert len(set(rows)) == len(rows) > 0
