"""What must hold of the best plan of any small proposal."""

import math
import random
from functools import cache

import numpy as np
import pytest

from cases import quote, serving, training
from silicon_playbook.decision.search import winner
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.draws import mean
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import recommend
from small_profiles import inputs_for, random_quote, random_serving, seeds, small_profile

pytestmark = pytest.mark.slow

every_seed = pytest.mark.parametrize("seed", seeds(20))
A_CENT = 0.01


def cost(profile, **changes):
    best = winner(Scenario(inputs_for(profile, **changes)))
    return best.expected_cost if best else math.inf


@cache
def solved(seed):
    profile = small_profile(seed, most_workloads=3)
    scenario = Scenario(inputs_for(profile))
    return profile, scenario, winner(scenario)


def replaced(items, at, **changes):
    return [item | changes if place == at else item for place, item in enumerate(items)]


def looser_limits(profile):
    for at, work in enumerate(profile["workloads"]):
        for key in {"deadline_days", "deadline_hours", "max_tpot_ms"} & work.keys():
            yield key, {"workloads": replaced(profile["workloads"], at, **{key: work[key] * 1.3})}
    for at, offer in enumerate(profile["quotes"]):
        if "max_chips" in offer:
            yield "max_chips", {"quotes": replaced(profile["quotes"], at, max_chips=2 * offer["max_chips"])}
    if limit_kw := profile["facility"].get("power_limit_kw"):
        yield "power_limit_kw", {"facility": profile["facility"] | {"power_limit_kw": 2 * limit_kw}}


@every_seed
def test_a_looser_limit_never_raises_the_cost(seed):
    profile, _, best = solved(seed)
    for key, changes in looser_limits(profile):
        assert cost(profile, **changes) <= best.expected_cost + A_CENT, key


@every_seed
def test_a_lower_price_never_raises_the_cost(seed):
    profile, _, best = solved(seed)
    at = seed % len(profile["quotes"])
    quotes = replaced(profile["quotes"], at, price=0.9 * profile["quotes"][at]["price"])
    assert cost(profile, quotes=quotes) <= best.expected_cost + A_CENT


@every_seed
def test_one_more_quote_never_raises_the_cost(seed):
    profile, _, best = solved(seed)
    quotes = [*profile["quotes"], random_quote(random.Random(-seed - 1), "newcomer")]
    assert cost(profile, quotes=quotes) <= best.expected_cost + A_CENT


@every_seed
def test_quotes_that_the_winner_does_not_use_change_nothing(seed):
    profile, _, best = solved(seed)
    used = {offer.provider for part in best.plan if isinstance(part, Pool) for offer in part.offers}
    quotes = [offer for offer in profile["quotes"] if offer["provider"] in {"cloud", *used}]
    assert cost(profile, quotes=quotes) == pytest.approx(best.expected_cost, abs=A_CENT)


@every_seed
def test_dividing_a_workload_changes_the_cost_by_little(seed):
    rng, profile = random.Random(seed), small_profile(seed)
    batch = {"name": "a", "kind": "batch", "model": "llama-3.1-8b"}
    work, key, load = (
        (random_serving(rng, "a"), "average_requests_per_second", 150)
        if seed % 3
        else (batch, "requests_per_month", 9e8)
    )
    # Growth that is a range would be drawn apart for each part, which is another load.
    work |= {"growth_per_year": rng.choice([0, "30%"])}
    parts = [work | {key: 0.4 * load}, work | {key: 0.6 * load, "name": "b"}]
    assert cost(profile, workloads=parts) == pytest.approx(cost(profile, workloads=[work | {key: load}]), rel=0.05)


@every_seed
def test_a_small_rise_in_load_costs_at_most_about_one_more_server(seed):
    rng, profile = random.Random(seed), small_profile(seed)
    work, load = random_serving(rng, "a"), rng.uniform(1, 200)
    before, after = (cost(profile, workloads=[work | {"average_requests_per_second": load * x}]) for x in (1, 1.01))
    two_chips_on_demand = 2 * profile["quotes"][0]["price"] * 8760 * profile["finance"]["horizon_years"]
    assert 0.995 * before <= after <= 1.015 * before + two_chips_on_demand


@every_seed
def test_the_expected_cost_is_near_the_mean_of_the_draws(seed):
    _, scenario, best = solved(seed)
    assert best.expected_cost == pytest.approx(mean(evaluate(best.plan, scenario).net_cost), rel=0.015)


@every_seed
def test_every_plan_does_all_its_work_and_uses_what_it_acquires(seed):
    profile, scenario, _ = solved(seed)
    for plan in recommend(scenario.inputs).plans:
        assert sorted(p.workload for p in plan.placements) == [work["name"] for work in profile["workloads"]]
        needed = {c.accelerator: np.sum(list(c.needed.values()), axis=0) for c in plan.capacity}
        for work in scenario.profile.workloads:
            chips = np.sum([c.needed[work.name] for c in plan.capacity if work.name in c.needed], axis=0)
            if work.kind in ("serving", "batch"):
                first, end = work.starts.month - 1 if work.starts else 0, len(chips)
                end = 12 * (work.ends.year - 2027) + work.ends.month - 1 if work.ends else end
                assert np.flatnonzero(chips).tolist() == list(range(first, end)), plan.id
            assert chips.any(), plan.id
        for holding in (holding for holding in plan.holdings if holding.kind in ("bought", "contract")):
            assert (needed[holding.accelerator] * holding.chips_by_month).any(), plan.id
        for c in plan.capacity:
            assert min(*c.idle, *c.overflow) >= -1e-6, plan.id
            worked = np.array(c.held) - c.idle + c.overflow
            assert worked == pytest.approx(needed[c.accelerator] + 0 * worked, abs=0.01), plan.id
        assert not any(0 < abs(amount) < 1e-4 for amount in plan.costs.values()), plan.id
        assert 0 <= plan.tco_interval.low <= plan.tco_interval.high, plan.id
        assert 0 <= plan.npv_percentiles[0] <= plan.npv_interval.low <= plan.npv_interval.high, plan.id


def on_two_years(*workloads, quotes, **sections):
    return cost({"workloads": workloads, "quotes": quotes, "finance": {"horizon_years": 2}, **sections})


def test_a_looser_limit_on_one_of_two_like_services_does_not_part_them():
    large, small = serving(average_requests_per_second=150), serving(name="small", average_requests_per_second=1)
    quotes = [quote("h100-sxm", "on-demand", 3)]
    looser = on_two_years(large, small | {"max_tpot_ms": 65}, quotes=quotes)
    assert looser <= on_two_years(large, small, quotes=quotes) + A_CENT


@pytest.mark.parametrize("procurement", ["on-demand", "reserved-1y"])
def test_credits_do_not_keep_a_second_pool_from_an_offer(procurement):
    work = serving(dedicated=True), training()
    offer = quote("h100-sxm", procurement, 3)
    assert on_two_years(*work, quotes=[offer | {"credits": 1000}]) <= on_two_years(*work, quotes=[offer])


def test_a_sellers_minimum_is_met_by_the_whole_plan():
    work = [serving(name=name, average_requests_per_second=1, dedicated=True) for name in "ab"]
    quotes = [quote("h100-sxm", "reserved-1y", 3, min_chips=16)]
    assert on_two_years(*work, quotes=quotes) == pytest.approx(on_two_years(work[0], quotes=quotes), rel=0.01)


def test_a_service_too_large_for_one_seller_is_placed_with_two():
    quotes = [quote("h100-sxm", "reserved-1y", 2, provider=name, max_chips=16) for name in ("one", "two")]
    whole = serving(average_requests_per_second=400, peak_to_average=1.1, spare_replicas=0)
    half = whole | {"average_requests_per_second": 200}
    halves = on_two_years(half, half | {"name": "other", "input_tokens": 1001}, quotes=quotes)
    assert halves < math.inf
    assert on_two_years(whole, quotes=quotes) == pytest.approx(halves, rel=0.05)


def test_batch_work_beyond_the_owned_chips_may_go_to_a_cheaper_accelerator():
    quotes = [quote("h100-sxm", "on-demand", 3.5), quote("h200", "reserved-3y", 1.33)]
    sections = {"quotes": quotes, "owned": [{"accelerator": "h100-sxm", "chips": 8}]}

    def batch(name, requests):
        return {"name": name, "kind": "batch", "model": "llama-3.1-8b", "requests_per_month": requests}

    parts = on_two_years(batch("a", "360M"), batch("b", "540M"), **sections)
    assert on_two_years(batch("a", "900M"), **sections) == pytest.approx(parts, rel=0.05)


def test_a_looser_deadline_does_not_slow_a_run_that_shares_owned_chips_at_a_cost():
    small = training(name="small", tokens="10B", deadline_days=30, run_dates=["2027-01-01", "2027-03-10"])
    del small["runs_per_year"]
    owned = [{"accelerator": "h100-sxm", "chips": 16, "bought": "2022-09-01"}]
    sections = {"quotes": [quote("h100-sxm", "on-demand", 7)], "owned": owned}
    tight, loose = (on_two_years(small, training(deadline_days=d, runs_per_year=12), **sections) for d in (30, 39))
    assert loose <= tight + A_CENT


@pytest.mark.parametrize("seed", [41, 71])
def test_a_looser_deadline_does_not_force_a_run_onto_part_of_a_node_in_hand(seed):
    test_a_looser_limit_never_raises_the_cost(seed)


def test_a_run_that_may_last_for_years_is_not_passed_over_by_its_floor():
    model = {"flops_per_sample": "2T", "memory_gb": 30}
    work = {"name": "a", "kind": "pretraining", "samples": "100k to 1B", "model": model, "global_batch": 1}
    hourly, contract = quote("b300", "on-demand", 7), quote("b300", "reserved-3y", 5.5)
    alone = cost({"workloads": [work], "quotes": [hourly]})
    assert cost({"workloads": [work], "quotes": [hourly, contract]}) <= alone + A_CENT
