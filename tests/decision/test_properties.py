import math
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cases import accelerators_used, best_plan, case, every_candidate, quote, quoted, serving, training
from profile_strategies import inputs_of, profiles
from silicon_playbook.decision.search import winner
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.result import Result
from silicon_playbook.scenario.draws import mean
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs, recommend

pytestmark = pytest.mark.slow

ACCELERATORS = ["a100-80gb", "b200", "h100-sxm", "h200", "mi300x", "tpu-v6e"]
trainings = st.builds(
    training,
    tokens=st.sampled_from(["2B", "100B", "1T to 2T"]),
    deadline_days=st.sampled_from([5, 30]),
    runs_per_year=st.sampled_from([1, 10, 30]),
)
servings = st.builds(
    serving,
    model=st.sampled_from(["llama-3.1-8b", "qwen3-32b", "mixtral-8x7b"]),
    average_requests_per_second=st.sampled_from([1, "20 to 60", 900]),
    peak_to_average=st.sampled_from([1.1, 3]),
    growth_per_year=st.sampled_from(["-20%", "10% to 50%"]),
)
offers = st.one_of(
    st.builds(
        quote,
        st.sampled_from(ACCELERATORS),
        st.sampled_from(["on-demand", "reserved-1y", "reserved-3y"]),
        st.sampled_from([1, 2.5, 6]),
    ),
    st.builds(quote, st.sampled_from(ACCELERATORS[:5]), st.just("purchase"), st.sampled_from([9000, 30_000])),
)
markets = st.lists(offers, min_size=2, max_size=5, unique_by=lambda offer: (offer["accelerator"], offer["procurement"]))


@settings(max_examples=25, phases=[Phase.generate])  # Shrinking would take hours.
@given(profiles())
def test_any_valid_profile_analyses_and_its_sums_add_up(profile):
    with tempfile.TemporaryDirectory() as folder:
        inputs = inputs_of(profile, Path(folder))
    result = analyze_inputs(inputs)
    assert Result.model_validate_json(result.model_dump_json()) == result
    assert (result.recommendation.verdict == "none") == (not result.plans) == bool(result.recommendation.remedies)
    assert [plan.expected_cost for plan in result.plans] == sorted(plan.expected_cost for plan in result.plans)
    assert not result.plans or sum(plan.probability_best for plan in result.plans) == pytest.approx(1)
    assert len(result.bids) == len(inputs.profile.quotes)
    assert (result.proposed is None) == (not inputs.profile.proposal.plan)
    if result.proposed and result.proposed.expected_cost_over_best is not None:
        gap = sum(part.amount for part in result.proposed.gap)
        assert gap == pytest.approx(result.proposed.expected_cost_over_best, abs=1e-6 * abs(result.best.npv) + 0.01)
    for plan in (*result.plans, *result.over_budget):
        assert sum(plan.costs.values()) == pytest.approx(plan.tco) == sum(plan.monthly_cash)
        assert (plan.spend <= (inputs.profile.finance.budget or math.inf) * 1.000001) == (plan in result.plans)


@settings(max_examples=15)
@given(trainings, servings, markets, st.floats(1.01, 3))
def test_a_dearer_price_never_lowers_the_cost_of_a_given_fleet(train, serve, quotes, factor):
    scenario = Scenario(quoted(train, serve, quotes=quotes, finance={"tax_rate": "30%"}))
    for candidate in every_candidate(scenario, thorough=False):
        price = candidate.option.source.price
        dearer = scenario.pinned({price.key: price.range.median * factor})
        assert mean(evaluate(candidate.plan, dearer).npv) > mean(evaluate(candidate.plan, scenario).npv)


@settings(max_examples=10)
@given(trainings, servings, st.sampled_from(ACCELERATORS), st.sampled_from([["gcp", "aws", "crusoe"], None]))
def test_removing_an_unused_option_never_changes_the_winner(train, serve, removed, providers):
    def best(accelerators):
        consider = {"accelerators": accelerators} | ({"providers": providers} if providers else {})
        return winner(Scenario(case(train, serve, consider=consider)))

    first = best(ACCELERATORS)
    unused = set(ACCELERATORS) - accelerators_used(first)
    second = best(sorted(set(ACCELERATORS) - ({removed} & unused or {min(unused)})))
    assert (second.id, second.expected_cost) == (first.id, first.expected_cost)


@settings(max_examples=4)
@given(trainings, servings)
def test_the_same_inputs_in_any_order_give_the_same_json(train, serve):
    workloads, consider = [train, serve, training(name="other")], {"accelerators": ACCELERATORS[2:]}
    forwards, backwards = (analyze_inputs(case(*order, consider=consider)) for order in (workloads, workloads[::-1]))
    assert forwards.model_dump_json() == backwards.model_dump_json()


@settings(max_examples=15)
@given(st.sampled_from(ACCELERATORS), trainings, servings, st.floats(1.05, 4), st.floats(6, 60))
def test_on_one_accelerator_a_looser_limit_never_needs_more_chips(accelerator, train, serve, looser, limit):
    def chips(workload):
        plans = recommend(quoted(workload, quotes=[quote(accelerator, "reserved-1y", 2)])).plans
        return plans[0].placements[0].chips if plans else math.inf

    assert chips(train | {"deadline_days": limit * looser}) <= chips(train | {"deadline_days": limit})
    assert chips(serve | {"max_tpot_ms": limit * looser}) <= chips(serve | {"max_tpot_ms": limit})


def test_a_higher_confidence_takes_more_chips_and_misses_less():
    def placed(confidence):
        inputs = quoted(
            training(tokens="2T"),
            quotes=[quote("h100-sxm", "reserved-1y", 2)],
            finance={"confidence": confidence},
        )
        return best_plan(inputs).placements[0]

    usual, careful = placed("80%"), placed("95%")
    assert usual.chips < careful.chips
    assert careful.probability_missing_limit <= 0.05 < usual.probability_missing_limit <= 0.2
