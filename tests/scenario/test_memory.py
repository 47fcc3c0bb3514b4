"""What re-runs keep for each other is bounded, and dropping it changes no answer."""

from pathlib import Path

import pytest

from cases import quote, quoted, serving, training
from silicon_playbook.decision.remedies import changed
from silicon_playbook.decision.search import winner
from silicon_playbook.load import load_inputs
from silicon_playbook.scenario import scenario as scenarios
from silicon_playbook.scenario.scenario import Scenario, remembered

PROFILE = Path(__file__).parents[1] / "fixtures" / "decisions" / "one-run.yaml"


@pytest.mark.parametrize(("most", "worked_out"), [(3, [0, 1, 2, 3]), (2, [0, 1, 2, 3, 1, 2, 3])])
def test_what_a_rerun_leaves_is_dropped_past_a_limit_and_the_first_runs_answers_stay(monkeypatch, most, worked_out):
    monkeypatch.setattr(scenarios, "_MOST_LEFT_BY_RERUNS", most)
    calls = []
    ask = remembered(lambda number, _: calls.append(number))
    scenario = Scenario(load_inputs(PROFILE, None, ()))
    ask(0, scenario)
    for value in (0.1, 0.2):
        pinned = scenario.pinned({scenario.variables.discount_rate.key: value})
        for number in range(4):
            ask(number, pinned)
        pinned.forget()
    assert calls == worked_out


def test_reruns_that_keep_nothing_for_each_other_find_the_same_plans(monkeypatch):
    def reruns():
        scenario = Scenario(load_inputs(PROFILE, None, ()))
        price = winner(scenario).plan[0].offers[0].price
        for times in (3, 0.5, 3):
            pinned = scenario.pinned({price.key: times * price.range.median})
            yield winner(pinned).id, winner(pinned).expected_cost
            pinned.forget()

    kept = list(reruns())
    monkeypatch.setattr(scenarios, "_MOST_LEFT_BY_RERUNS", 0)
    assert list(reruns()) == kept
    assert kept[0] == kept[2] != kept[1]


@pytest.mark.parametrize(
    ("key", "tight", "loose"),
    [
        ("workloads.train.deadline_days", 10, 40),
        ("workloads.serve.max_tpot_ms", 10, 80),
        ("facility.power_limit_kw", 12, 500),
        ("facility.rack_limit_kw", 5, 50),
        ("finance.budget", 100_000, 100_000_000),
    ],
)
def test_a_scenario_under_other_limits_finds_the_plan_that_a_fresh_one_does(key, tight, loose):
    quotes = [quote("h100-sxm", "purchase", 15_000), quote("h100-sxm", "on-demand", 6)]
    room = {"site": "own", "power_limit_kw": 500}
    usual = Scenario(quoted(serving(), training(runs_per_year=8), quotes=quotes, facility=room))
    first = usual.with_profile(changed(usual.profile, {key: tight}))
    profile = changed(usual.profile, {key: loose})

    def cost(scenario):
        return (best := winner(scenario)) and best.expected_cost

    before = cost(first)
    assert cost(first.with_limits(profile)) == pytest.approx(cost(usual.with_profile(profile)), rel=1e-12)
    assert cost(first.with_limits(profile)) != before == cost(first)
