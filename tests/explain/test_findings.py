import math

import pytest

from cases import FLAT_PRICES, NO_OVERHEADS, case, quote, quoted, serving, training
from examples import PROFILES, example_report
from silicon_playbook.study import analyze_inputs
from snapshots import SNAPSHOTS, snapshot

pytestmark = pytest.mark.slow

every_example = pytest.mark.parametrize("name", PROFILES)


@every_example
def test_the_decision_is_the_one_that_was_reviewed(name):
    assert snapshot(name) in SNAPSHOTS.read_text(encoding="utf-8"), "if this is meant, run `make snapshots`"


@every_example
def test_every_item_multiplies_out(name):
    result = example_report(name).result
    rate, change = (result.variable(f"finance.{key}").value for key in ("discount_rate", "price_change_per_year"))
    for plan in result.plans:
        npv = 0
        for item in plan.items:
            amount = item.quantity * math.prod(factor.value for factor in item.factors)
            for month in range(item.first_month, item.first_month + item.months):
                priced_in = month if item.price_month == "current" else item.price_month or 0
                npv += amount * (1 + change) ** (priced_in / 12) / (1 + rate) ** (month / 12)
            assert all(result.variable(factor.key) for factor in item.factors)
        assert npv == pytest.approx(plan.npv, abs=0.005)


@every_example
def test_every_placement_meets_its_limits_and_physics(name):
    report = example_report(name)
    workloads = {workload.name: workload for workload in report.inputs.profile.workloads}
    for placement in (placement for plan in report.result.plans for placement in plan.placements):
        workload = workloads[placement.workload]
        if placement.training:
            detail = placement.training
            tokens = workload.tokens.median * workload.epochs * detail.rounds
            assert placement.days - (detail.generating.days if detail.generating else 0) == pytest.approx(
                tokens / (detail.tokens_per_second_per_trial * detail.goodput * 86_400)
            )
            assert placement.days <= workload.deadline_days
            assert 0 < placement.mfu < 0.8
        elif placement.tpot_ms:
            assert (placement.bandwidth_floor_ms or 0) <= placement.tpot_ms
            assert placement.tpot_ms <= (workload.max_tpot_ms or math.inf) * 1.000001
            assert placement.ttft_ms <= (workload.max_ttft_ms or math.inf) * 1.000001


@every_example
def test_the_shortlist_has_no_strategy_twice_unasked_and_each_platform_has_its_distance(name):
    report = example_report(name)
    result, asked = report.result, {report.result.proposed_plan and report.result.proposed_plan.id}
    asked |= {result.recommendation.status_quo, *(bid.plan for bid in result.bids)}
    unasked = [plan for plan in (*result.plans, *result.over_budget) if plan.id not in asked]
    strategies = [tuple((p.stand_in or p.accelerator, p.procurement) for p in plan.placements) for plan in unasked]
    assert len(set(strategies)) == len(strategies)
    assert all(plan.expected_cost < 3.5 * result.best.npv for plan in unasked if plan is not report.fallback)
    assert {option.platform for option in result.options} == {one.platform for one in result.platforms if one.label}


@every_example
def test_every_accelerator_is_an_option_or_has_a_reason(name):
    report = example_report(name)
    accounted = {(row.workload, row.accelerator) for row in (*report.result.options, *report.result.excluded)}
    assert accounted >= {
        (w.name, a) for w in report.inputs.profile.workloads for a in report.inputs.catalogue.accelerators
    }


def test_owning_breaks_even_where_the_two_bills_meet():
    assumptions = NO_OVERHEADS | {"value_lost_per_year": "100%"}
    quotes = [quote("h100-sxm", "purchase", 26_280, includes_host=True), quote("h100-sxm", "on-demand", 4)]
    room = {"site": "own", "power_price_per_kwh": 0}
    (found,) = analyze_inputs(
        quoted(serving(), quotes=quotes, finance=FLAT_PRICES, facility=room, assumptions=assumptions)
    ).own_or_rent
    assert found.owned_cost_per_chip_hour == pytest.approx({"hardware": 1})
    assert found.break_even_utilization == pytest.approx(0.25)


def test_an_owned_h100_kept_for_five_years_costs_what_outsiders_estimate():
    work = training(model="llama-3.1-70b", tokens="4T", deadline_days=90)
    (found,) = analyze_inputs(
        case(work, finance={"horizon_years": 5}, consider={"accelerators": ["h100-sxm"]})
    ).own_or_rent
    assert 1.30 <= sum(found.owned_cost_per_chip_hour.values()) <= 1.69


def test_a_slider_gives_the_engines_figure_for_that_price():
    result = example_report("trainium-migration", "assumptions.listing_doubts=0").result
    price = result.best.placements[0].price
    slider = next(slider for slider in result.confidence.sliders if slider.key == price.key)
    rerun = example_report(
        "trainium-migration", "assumptions.listing_doubts=0", f"{price.key}={price.amount * 0.9}"
    ).result
    assert rerun.best.expected_cost == pytest.approx(
        result.best.expected_cost - 0.1 * slider.expected_cost[result.best.id]
    )


def test_claims_get_each_of_the_three_verdicts():
    claims = example_report("vendor-claims").result.claims
    assert [claim.verdict for claim in claims] == ["plausible", "above-published", "impossible"]


def test_a_win_on_an_old_price_says_get_a_quote():
    assert "Get a quote" in example_report("sovereign-bank").result.recommendation.get_a_quote[0]
    assert example_report("trainium-migration").result.recommendation.get_a_quote == ()


def test_a_pin_that_nothing_reads_is_warned_of():
    warnings = example_report("startup-finetune", "assumptions.speed:finetune:h20=0.9").result.warnings
    assert any("speed:finetune:h200" in warning for warning in warnings)


def test_a_flip_of_the_main_workload_comes_before_a_likelier_one_of_a_minor_workload():
    result = example_report("research-sweeps-150b").result
    (main,) = (part for part in result.best.id.split("+") if part.startswith("sweeps="))
    keeps_main = [main in flip.plan for flip in result.confidence.flip_points]
    assert keeps_main == sorted(keeps_main)
    assert set(keeps_main) == {False, True}


def test_a_chip_that_residency_rules_out_is_said_to_lack_an_offer_to_buy():
    result = example_report("sovereign-bank").result
    assert "No offer to buy it" in next(out.reason for out in result.excluded if out.accelerator == "l4")
    of_rentals = [out.reason for out in result.excluded_offers if out.gate == "residency"]
    assert set(of_rentals) == {"the data would leave the premises"}
