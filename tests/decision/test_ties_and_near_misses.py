"""Ties, the thresholds beyond them, and limits that are worth easing."""

import pytest

from cases import quote, quoted, training
from examples import PROFILES, example_report
from silicon_playbook.decision.search import winner
from silicon_playbook.load import load_inputs
from silicon_playbook.narrative import summary
from silicon_playbook.narrative.summary.outlook import threshold
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs

pytestmark = pytest.mark.slow

BUSY = training(runs_per_year=15)


def two_bids(price, **terms):
    ours = quote("h100-sxm", "reserved-3y", 2.0, provider="acme")
    return analyze_inputs(quoted(BUSY, quotes=[ours, {**ours, "provider": "rival", "price": price, **terms}]))


@pytest.mark.parametrize(
    ("price", "is_tied"), [(2.01, True), (2.06, False), ("1.7 to 2.45", True), ("1.5 to 3.2", False)]
)
def test_a_tie_is_a_tiny_lead_or_a_modest_one_that_the_draws_often_overturn(price, is_tied):
    result = two_bids(price)
    assert result.recommendation.tied_with == ((result.plans[1].id,) if is_tied else ())


def test_a_tie_says_which_plan_commits_least_and_what_would_settle_it():
    result = two_bids("1.8 to 2.4", procurement="reserved-1y")
    yearly = next(plan for plan in result.plans if plan.placements[0].provider == "rival")
    assert result.recommendation.commits_least == yearly.id
    assert result.recommendation.settled_by[0] == yearly.placements[0].price.key


def test_a_tied_plan_gives_no_threshold_until_it_wins_clearly():
    result = example_report("frontier-70b").result
    price = next(point for point in result.confidence.thresholds if "price:b200:reseller" in point.key)
    assert price.settles_a_tie
    assert price.value > 1.05 * result.variable(price.key).value
    there = example_report("frontier-70b", f"{price.key}={price.value}").result
    assert there.best.label == price.plan_label
    assert result.best.id not in there.recommendation.tied_with


def test_a_threshold_at_the_middle_of_an_estimate_is_told_as_its_confirmation_and_not_as_a_rise():
    report = example_report("frontier-70b")
    speed = next(point for point in report.result.confidence.thresholds if "speed" in point.key)
    assert "is confirmed to be 101% of the prediction" in threshold(
        report, speed.model_copy(update={"value": 1.01, "probability": 0.46})
    )
    assert "proves 20% higher than predicted" in threshold(
        report, speed.model_copy(update={"value": 1.2, "direction": "above", "probability": 0.1})
    )


@pytest.mark.parametrize("name", ["research-sweeps-150b", "trainium-migration"])
def test_each_threshold_moves_the_main_work(name):
    result = example_report(name).result
    main = max(result.advised.placements, key=lambda placement: placement.tco)
    assert result.confidence.thresholds
    for point in result.confidence.thresholds:
        scenario = Scenario(load_inputs(PROFILES[name], None, [f"{point.key}={point.value}"]))
        assert (main.workload, main.accelerator, main.procurement) not in winner(scenario).strategy(scenario)


@pytest.mark.parametrize("name", PROFILES)
def test_every_near_miss_of_the_examples_gives_its_saving_when_it_is_set(name):
    result = example_report(name).result
    for miss in result.near_misses:
        eased = winner(Scenario(load_inputs(PROFILES[name], None, [f"{miss.key}={miss.value}"])))
        assert result.best.expected_cost - eased.expected_cost == pytest.approx(miss.saving)


def test_a_limit_that_binds_on_an_assumed_figure_is_said_to():
    report = example_report("vision-inspection", "workloads.inspection.max_watts=13")
    (miss,) = report.result.near_misses
    assert (miss.key, miss.value) == ("workloads.inspection.max_watts", 15.4)
    assert miss.saving > report.result.best.expected_cost / 5
    assert "binds only on an assumed figure" in summary.near_misses(report)[0][0]
    assert any("is assumed to draw up to 15.4 W" in exclusion.reason for exclusion in report.result.excluded)


def test_a_limit_that_needs_more_than_a_quarter_is_no_near_miss():
    assert example_report("vision-inspection", "workloads.inspection.max_watts=27").result.near_misses == ()


def test_a_rack_limit_that_just_bars_a_cheaper_server_is_a_near_miss():
    quotes = [quote("h100-sxm", "purchase", 100_000, per="node", chips=8), quote("h100-sxm", "on-demand", 6)]
    misses = analyze_inputs(quoted(BUSY, quotes=quotes, facility={"rack_limit_kw": 9})).near_misses
    assert (misses[0].key, misses[0].value) == ("facility.rack_limit_kw", 10.2)


def test_a_budget_that_just_bars_a_better_plan_is_a_near_miss():
    work, hourly = training(tokens="1T", deadline_days=60), [quote("h100-sxm", "reserved-3y", 2)]
    free = analyze_inputs(quoted(work, quotes=hourly, finance={"value_of_a_day": 20_000})).best
    finance = {"value_of_a_day": 20_000, "budget": round(0.5 * free.spend)}
    result = analyze_inputs(quoted(work, quotes=hourly, finance=finance))
    (miss,) = result.near_misses
    assert miss.key == "finance.budget"
    eased = winner(Scenario(quoted(work, quotes=hourly, finance=finance | {"budget": miss.value})))
    assert result.best.expected_cost - eased.expected_cost == pytest.approx(miss.saving)


def test_a_later_deadline_is_no_saving_merely_because_days_are_counted_against_it():
    assert [m.key for m in example_report("research-sweeps-150b").result.near_misses if "deadline" in m.key] == []


def test_the_shortlist_drops_what_nobody_would_weigh_and_its_platform_keeps_its_distance():
    result = example_report("groq-contract").result
    wafers = next(one for one in result.platforms if one.platform == "cerebras")
    assert [plan.platforms for plan in result.plans] == [("groq",)]
    assert wafers.expected_cost_over_best > 50 * result.best.expected_cost
    assert "the limit is 5 ms" in next(one for one in result.platforms if one.platform == "cuda").reason
