"""Short, ordinary profiles that are easy to get wrong."""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from cases import best_plan, quote, quoted, training
from profile_strategies import inputs_of
from silicon_playbook.decision.search import winner
from silicon_playbook.errors import InputError
from silicon_playbook.load import load_inputs
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.scenario.draws import mean
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs, recommend

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[1] / "fixtures" / "decisions"


def inputs(name, *settings):
    return load_inputs(FOLDER / f"{name}.yaml", None, settings)


def cost(inputs):
    return winner(Scenario(inputs)).expected_cost


def test_no_plan_for_one_run_names_hardware_that_does_no_work_or_has_a_negative_range():
    for plan in recommend(inputs("one-run")).plans:
        working = {capacity.accelerator for capacity in plan.capacity if any(map(any, capacity.needed.values()))}
        assert {part.accelerator for part in (*plan.placements, *plan.holdings)} == working
        assert min(plan.tco_interval.low, plan.npv_percentiles[0]) > 0


def test_a_higher_price_never_lowers_the_cost_of_one_run():
    scenario = Scenario(inputs("one-run"))
    best = winner(scenario)
    for price in {offer.price for part in best.plan for offer in part.offers}:
        dearer = scenario.pinned({price.key: 1.2 * price.range.median})
        assert mean(evaluate(best.plan, dearer).npv) > mean(evaluate(best.plan, scenario).npv)
        assert winner(dearer).expected_cost >= best.expected_cost


def test_a_few_extreme_draws_do_not_decide():
    plans = recommend(inputs("speculation")).plans
    assert plans[0].probability_best >= 0.5 * max(plan.probability_best for plan in plans)
    for plan in plans:
        assert plan.npv_interval.low < plan.expected_cost < plan.npv_interval.high


def test_the_status_quo_uses_what_is_owned_and_a_near_miss_needs_no_new_chips():
    # At a real run's usual rate, five runs a year are too many for the owned chips, whatever the deadline.
    tuned = "assumptions.pretraining_slowdown=1"
    result = analyze_inputs(inputs("phantom-saving", tuned))
    today = result.plan(result.recommendation.status_quo)
    assert (today.placements[0].chips_in_hand, today.surplus) == (256, ())
    (miss,) = (miss for miss in result.near_misses if miss.key == "workloads.train.deadline_days")
    eased = best_plan(inputs("phantom-saving", tuned, f"{miss.key}={miss.value}"))
    assert 60 < miss.value <= 75
    assert [holding.kind for holding in eased.holdings] == ["owned"]
    assert result.best.expected_cost - eased.expected_cost == pytest.approx(miss.saving, abs=0.01)


def test_four_workloads_share_the_owned_chips_and_the_rest_are_named():
    plan = best_plan(inputs("owned-idle"))
    assert [holding.kind for holding in plan.holdings] == ["owned"]
    assert [len(placement.shared_with) for placement in plan.placements] == [3] * 4
    assert plan.placements[0].chips_in_hand + sum(surplus.chips for surplus in plan.surplus) == 256


def test_eight_small_models_share_two_to_four_chips():
    plan = best_plan(inputs("small-models"))
    assert 2 <= max(map(sum, zip(*(holding.chips_by_month for holding in plan.holdings), strict=True))) <= 4


def test_a_five_year_term_bills_five_years():
    plan = best_plan(inputs("five-year-term"))
    assert plan.costs["rent"] == pytest.approx(plan.placements[0].chips * 43_800 * 3.10, abs=0.005)


def test_a_looser_deadline_never_costs_more():
    costs = [cost(inputs("looser-deadline", f"workloads.a.deadline_days={days}")) for days in (6, 7, 8, 9, 10, 14)]
    assert [round(one, 2) for one in costs] == sorted((round(one, 2) for one in costs), reverse=True)


def test_a_percent_more_load_costs_about_a_percent_more():
    more = inputs("load-cliff", "workloads.a.average_requests_per_second=1.82")
    assert 1 <= cost(more) / cost(inputs("load-cliff")) <= 1.02


def test_a_service_costs_the_same_whole_as_in_halves(tmp_path):
    profile = YAML().load(FOLDER / "split.yaml")
    profile["proposal"]["start"] = "2027-02-01"
    whole = dict(profile["workloads"][0], input_tokens=1000)
    half = whole | {"average_requests_per_second": 178.6}
    one, two = (
        cost(inputs_of(dict(profile, workloads=work), tmp_path)) for work in ([whole], [half, half | {"name": "other"}])
    )
    assert two == pytest.approx(one, rel=0.03)


def test_endless_growth_is_refused_by_its_key():
    with pytest.raises(InputError, match="growth_per_year"):
        recommend(inputs("endless-growth"))


@pytest.mark.parametrize(("tokens", "chips"), [("150B", 8), ("330B", 16)])
def test_an_unused_rental_does_not_change_how_many_servers_are_bought(tokens, chips):
    def bought(*rentals):
        quotes = [quote("h100-sxm", "purchase", 200_000, per="node", chips=8, lead_time_months=0), *rentals]
        work = training(tokens=tokens, runs_per_year=15)
        owned = [{"accelerator": "h100-sxm", "chips": 13}]
        plan = best_plan(quoted(work, quotes=quotes, owned=owned, assumptions={"pretraining_slowdown": 1}))
        return [max(holding.chips_by_month) for holding in plan.holdings if holding.kind == "bought"], plan.tco

    assert bought() == bought(quote("h100-sxm", "on-demand", 50, provider="cloud"))
    assert bought()[0] == [chips]


def test_three_quotes_are_three_bids_side_by_side():
    result = analyze_inputs(inputs("three-quotes"))
    assert [bid.provider for bid in result.bids] == ["coreweave", "nebius", "aws"]
    assert [bid.plan for bid in result.bids] == [plan.id for plan in result.plans]
    assert [bid.tco for bid in result.bids] == pytest.approx([plan.tco for plan in result.plans])
    assert [bid.price_to_win for bid in result.bids] == [None, 3.39, 3.39]
    assert [plan.label.partition(" at ")[2].split()[0] for plan in result.plans] == ["CoreWeave", "Nebius", "AWS"]


def test_a_per_token_quote_with_no_measured_speed_is_piloted_first():
    result = analyze_inputs(inputs("api-quote"))
    assert (result.recommendation.verdict, result.bids[0].plan) == ("pilot", result.best.id)
    assert result.plan(result.recommendation.fallback).placements[0].accelerator == "b300"
    assert ("ms", 30) in [(mark.unit, mark.mark) for mark in result.adoption.pass_marks]


def test_the_sponsors_64_chips_are_costed_and_rejected_with_the_causes_of_the_gap():
    plan = "proposal.plan=[{accelerator: mi355x, procurement: purchase, chips: 64}]"
    proposed = analyze_inputs(inputs("sponsor", plan)).proposed
    (bought,) = (holding for holding in proposed.plan.holdings if holding.kind == "bought")
    assert (proposed.outcome, max(bought.chips_by_month), bought.price.amount) == ("reject", 64, 290_000 / 8)
    assert sum(part.amount for part in proposed.gap) == pytest.approx(proposed.expected_cost_over_best)
    assert {"chips", "porting", "running"} <= {part.cause for part in proposed.gap if part.amount > 0}
