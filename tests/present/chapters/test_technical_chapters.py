"""The figures on Workloads, Facility and Latency agree with each other, and say what is only assumed."""

import re

import pytest

from cases import case, quote, quoted, serving, training
from chapters import run_chapter, words
from silicon_playbook.guidance.adoption.marks import least_speed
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_no_latency_table_repeats_a_row_where_the_proposal_is_the_winner_at_another_size():
    plan = [{"accelerator": "h100-sxm", "procurement": "purchase", "chips": 64}]
    inputs = quoted(
        serving(max_ttft_ms=2000),
        quotes=[quote("h100-sxm", "purchase", 25_000)],
        proposal={"title": "A case", "start": "2027-01-01", "plan": plan},
    )
    page = page_of("latency", inputs)
    assert page.count("as proposed") == 2  # In the two tables of costs.
    assert re.search(r"ms per output token \(TPOT\), against a limit of 50 ms.*\(TTFT\)", words(page))
    for table in re.findall(r"<tbody>.*?</tbody>", page, flags=re.DOTALL):
        rows = [words(row) for row in re.findall(r"<tr\b.*?</tr>", table, flags=re.DOTALL)]
        assert len(set(rows)) == len(rows) > 0


def test_training_works_a_fleet_out_once_and_costs_it_on_each_of_its_terms():
    quotes = [quote("h100-sxm", "reserved-3y", 2, provider="acme"), quote("h100-sxm", "reserved-3y", 3)]
    proposal = {"title": "A case", "start": "2027-01-01", "plan": [{"accelerator": "h100-sxm", "provider": "vendor"}]}
    inputs = quoted(training(runs_per_year=15), quotes=quotes, proposal=proposal)
    ran = run_chapter("training", Report(inputs, analyze_inputs(inputs)))
    assert list(ran.names["runs"].repeats) == [False, True]
    assert "as proposed" not in ran.page
    assert words(ran.page).count("reserved for 3 years") == 2


def test_options_does_not_call_chips_in_hand_bought():
    page = text_of("options", quoted(serving(), quotes=[RENTAL], owned=[{"accelerator": "h200", "chips": 16}]))
    assert "NVIDIA H200 Already owned" in page
    assert "NVIDIA H200, already owned" in page


def test_a_run_of_one_epoch_has_one_unit_cost_and_its_trial_is_not_a_whole_run():
    inputs = quoted(training(), quotes=[RENTAL])
    assert "An epoch" not in text_of("cost", inputs)
    assert "An epoch" in text_of("cost", quoted(training(epochs=2), quotes=[RENTAL]))
    contract = quoted(training(), quotes=[quote("h100-sxm", "reserved-3y", 2)])
    assert "Do not train to the end" in text_of("adoption", contract)


def test_a_service_whose_speed_is_not_measured_has_no_grade_and_no_unconditional_odds():
    work = serving(model="qwen3-32b", own_weights=False, average_requests_per_second=5)
    inputs = case(
        work,
        consider={"accelerators": ["b200"]},
        proposal={"title": "A case", "start": "2027-01-01", "plan": [{"provider": "deepinfra"}]},
    )
    report = Report(inputs, analyze_inputs(inputs))
    assert report.result.best.placements[0].unmeasured
    assert "not measured" in run_chapter("options", report).page
    page = words(run_chapter("confidence", report).page)
    assert "simulated outcomes, if it proves fast enough." in page
    assert "Chance it is taken up" not in page and "$0.0000" not in page


def test_a_pass_mark_that_only_a_tied_plan_sets_says_so():
    work = training(runs_per_year=15)
    quotes = [quote("h100-sxm", "on-demand", 3), quote("h200", "on-demand", 3.15)]
    inputs = quoted(work, quotes=quotes)
    report = Report(inputs, analyze_inputs(inputs))
    assert report.tied_plans
    assert "The two are tied today" in least_speed(report, report.result.best.placements[0]).why
