"""Flip points and target prices, checked by a fresh run from the profile's file with `--set`."""

import pytest

from cases import FLAT_PRICES, NO_OVERHEADS, best_id, quote, quoted, serving, training
from examples import PROFILES, example_report
from silicon_playbook.decision import rerun
from silicon_playbook.load import load_inputs
from silicon_playbook.study import analyze_inputs, recommend


def best_with(example, *settings):
    return best_id(load_inputs(PROFILES[example], None, settings))


@pytest.mark.slow
@pytest.mark.parametrize("example", ["frontier-70b", "trainium-migration", "sovereign-bank", "realtime-assistant"])
def test_a_flip_point_is_real(example):
    result = example_report(example).result
    assert result.confidence.flip_points
    for flip in result.confidence.flip_points:
        is_rate = result.variable(flip.key).style == "percent"
        short, beyond = (
            f"{flip.key}={100 * v:.10g}%" if is_rate else f"{flip.key}={v}" for v in (flip.holds_at, flip.flips_at)
        )
        assert best_with(example, short) == result.recommendation.plan
        assert best_with(example, beyond) == flip.plan != result.recommendation.plan


@pytest.mark.slow
@pytest.mark.parametrize("example", ["frontier-70b", "research-sweeps-150b"])
def test_a_target_price_is_real(example):
    targets = [t for t in example_report(example).result.confidence.target_prices if t.cut and not t.wins_as]
    assert targets
    for target in targets:
        assert best_with(example, *(f"{price.key}={price.target}" for price in target.prices)) == target.plan
        dearer = [f"{price.key}={price.target * 1.02 + 0.002 * price.now}" for price in target.prices]
        assert best_with(example, *dearer) != target.plan


@pytest.mark.parametrize("quick_runs_agree", [True, False])
def test_the_flip_and_the_target_are_where_the_two_bills_meet(quick_runs_agree, monkeypatch):
    if not quick_runs_agree:
        monkeypatch.setattr(rerun, "_MOST_CORRECTIONS", 0)
    one_chip = serving(average_requests_per_second=0.1, spare_replicas=0)
    quotes = [
        quote("h100-sxm", "on-demand", 2),
        quote("h200", "on-demand", 3),
        quote("mi300x", "on-demand", 1),
    ]
    result = analyze_inputs(quoted(one_chip, quotes=quotes, finance=FLAT_PRICES, assumptions=NO_OVERHEADS))
    flip = next(flip for flip in result.confidence.flip_points if "price:" in flip.key)
    assert (flip.direction, flip.value) == ("above", pytest.approx(3, rel=0.01))
    assert result.confidence.target_prices[0].prices[0].target == pytest.approx(2, rel=0.01)
    assert result.bids[2].reason.endswith("No price would make it win."), "its port costs more than the whole rent"


def test_a_plan_that_fails_on_budget_alone_stays_in_view_with_its_price():
    quotes = [quote("h100-sxm", "reserved-1y", 2)]
    finance = FLAT_PRICES | {"horizon_years": 1, "budget": 8760}
    one_chip = serving(average_requests_per_second=0.1, spare_replicas=0)
    result = analyze_inputs(quoted(one_chip, quotes=quotes, finance=finance, assumptions=NO_OVERHEADS))
    assert (result.plans, len(result.over_budget)) == ((), 1)
    assert result.confidence.target_prices[0].prices[0].target == pytest.approx(1, rel=0.01)


def test_the_leanest_plan_does_not_displace_a_better_size_of_itself():
    def outline(**budget):
        finance = {"value_of_a_day": "500k", **budget}
        return recommend(quoted(training(), quotes=[quote("h100-sxm", "reserved-1y", 2)], finance=finance))

    assert outline(budget=1000).over_budget[0].expected_cost == outline().plans[0].expected_cost


@pytest.mark.slow
def test_with_no_plan_a_hybrids_target_is_for_the_prices_that_set_it_apart():
    result = example_report("frontier-70b", "finance.budget=24M").result
    hybrids = [plan for plan in result.over_budget if "rocm" in plan.platforms or "xla" in plan.platforms]
    targets = {target.plan: target for target in result.confidence.target_prices}
    assert len(hybrids) == 3
    for plan in hybrids:
        prices = targets[plan.id].prices
        assert len(prices) == sum(placement.provider != "reseller" for placement in plan.placements)
        there = example_report("frontier-70b", "finance.budget=24M", *(f"{p.key}={p.target}" for p in prices))
        assert there.result.best.label == (targets[plan.id].wins_as or plan.label)
