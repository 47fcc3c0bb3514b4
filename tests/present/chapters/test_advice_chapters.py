from html import unescape

import pytest

from examples import example_report
from guidance_cases import pilot_report
from silicon_playbook.present.chapters import adoption, checklists
from silicon_playbook.present.charts.decision_tree import decision_tree
from silicon_playbook.present.charts.timeline import timeline

pytestmark = pytest.mark.slow


def test_every_check_of_every_plan_is_shown_with_its_figure():
    report = pilot_report()
    page = unescape(checklists.dimensions(report))
    reviews = report.result.checklists.plans
    assert page.count("Every check of this plan") == len(reviews)
    assert all(check.figure in page for review in reviews for d in review.dimensions for check in d.checks)


def test_the_tree_lights_this_proposals_path():
    figure = decision_tree(pilot_report().result.checklists)
    assert figure.title == "This proposal’s path leads to NVIDIA GPUs"
    bold = [
        line.partition("</text>")[0].rpartition(">")[2]
        for line in figure.svg().split("<text")
        if 'font-weight="bold"' in line
    ]
    assert bold == [
        "What is the work?",
        "Pre-training or sweeps: Does the team write JAX?",
        "No: NVIDIA GPUs",
    ]


def test_the_timeline_gives_its_dates_in_words():
    figure = timeline(pilot_report().result.adoption)
    assert figure.title == "It takes 21 weeks to reach routine running, on 29 May 2027"
    assert "Pilot: 1 Jan to 1 Mar 2027." in figure.alt_text


def test_without_a_plan_nothing_is_scored_and_only_the_steps_remain():
    report = example_report("sovereign-bank", "finance.budget=100k")
    empty = (
        checklists.dimensions,
        checklists.risks,
        adoption.success,
        adoption.pass_marks,
        adoption.results,
        adoption.running,
    )
    assert [section(report) for section in empty] == [""] * len(empty)
    assert "Raise the budget" in adoption.steps(report)
