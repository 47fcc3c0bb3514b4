"""Whole plans whose every figure is worked out here, apart from the engine."""

import pytest

from cases import FLAT_PRICES, NO_OVERHEADS, PASSED, best_plan, quote, quoted, serving, training
from silicon_playbook.study import recommend

ONE_CHIP = serving(average_requests_per_second=0.1, spare_replicas=0)


def cents(amount):
    return pytest.approx(amount, abs=0.005)


def discounted(cash_by_month, rate):
    return sum(cash / (1 + rate) ** (month / 12) for month, cash in enumerate(cash_by_month))


def rented(procurement, years, **finance):
    quotes = [quote("h100-sxm", procurement, 2)]
    return best_plan(
        quoted(ONE_CHIP, quotes=quotes, finance={"horizon_years": years, **finance}, assumptions=NO_OVERHEADS)
    )


def test_a_reservation_renews_at_that_days_price():
    plan = rented("reserved-1y", 2, discount_rate="10%", price_change_per_year="-20%")
    cash = [1460] * 12 + [1168] * 12
    assert plan.monthly_cash == cents([*cash, 0])
    assert (plan.tco, plan.npv, plan.peak_cash) == (
        cents(31_536),
        cents(discounted(cash, 0.10)),
        cents(31_536),
    )


def test_on_demand_follows_the_price_each_month():
    plan = rented("on-demand", 1, price_change_per_year="21%")
    assert plan.monthly_cash[6] == cents(1460 * 1.1)


def test_a_term_longer_than_the_horizon_is_paid_in_full():
    plan = rented("reserved-3y", 2, **FLAT_PRICES)
    assert (plan.tco, plan.monthly_cash[24]) == (cents(36 * 1460), cents(12 * 1460))


def test_a_one_year_reservation_is_renewed_for_no_more_than_a_falling_load_needs():
    def plan(procurement):
        work = serving(average_requests_per_second=500, growth_per_year="-50%")
        return best_plan(quoted(work, quotes=[quote("h100-sxm", procurement, 2)], finance=FLAT_PRICES))

    yearly = plan("reserved-1y")
    first, second, third = yearly.placements[0].committed_chips_by_year
    assert first > 1.7 * second > 2.9 * third
    assert yearly.costs["rent"] == cents((first + second + third) * 8760 * 2)
    assert plan("reserved-3y").costs["rent"] == cents(3 * first * 8760 * 2)


def test_a_late_start_does_not_shorten_the_terms_that_growth_adds():
    work = serving(average_requests_per_second=100, growth_per_year="100%")
    late = quote("h200", "reserved-3y", 2, lead_time_months=6)
    plan = best_plan(quoted(work, quotes=[late, quote("h100-sxm", "on-demand", 50)], finance=FLAT_PRICES))
    first, *_, last = plan.placements[0].committed_chips_by_year
    assert last > first
    assert plan.costs["rent"] == cents(36 * last * 730 * 2)


def test_dollar_prices_and_assumptions_are_converted():
    quotes = [quote("h100-sxm", "reserved-1y", 2.5, currency="USD")]
    finance = {"horizon_years": 1, "currency": "EUR", "usd_per_unit": 1.25}
    assert best_plan(quoted(ONE_CHIP, quotes=quotes, finance=finance, assumptions=NO_OVERHEADS)).tco == cents(17_520)


def test_an_owned_server_with_tax_and_resale():
    assumptions = NO_OVERHEADS | {
        "busy_power_share": "50%",
        "idle_power_share": "50%",
        "value_lost_per_year": "50%",
        "support_per_year": "6%",
        "own_room_usd_per_kw_month": 100,
    }
    plan = best_plan(
        quoted(
            ONE_CHIP,
            quotes=[quote("h100-sxm", "purchase", 240_000, per="node", chips=8)],
            finance={"horizon_years": 2, "discount_rate": "8%", "tax_rate": "25%", "depreciation_years": 4},
            facility={"site": "own", "power_price_per_kwh": 0.10, "pue": 1.5},
            assumptions=assumptions,
        )
    )
    # 10.2 kW at half draw for 730 hours is 3,723 kWh: $372.30, with $186.15 of cooling.
    running = 372.30 + 186.15 + 1020 + 1200
    cash = [0.75 * running - 0.25 * 5000] * 24 + [-60_000 * 0.75 - 0.25 * 120_000]
    cash[0] += 240_000
    assert plan.monthly_cash == cents(cash)
    assert plan.npv == cents(discounted(cash, 0.08))
    assert (plan.costs["hardware"], plan.costs["resale"]) == (cents(240_000), cents(-60_000))
    assert plan.tco == cents(0.75 * (180_000 + 24 * running))
    assert plan.spend == cents(240_000 + 24 * running)


def test_colocation_is_paid_by_the_kilowatt_and_is_not_bound_by_your_own_room():
    room = {"site": "colocation", "power_limit_kw": 1}
    assumptions = NO_OVERHEADS | {"colocation_usd_per_kw_month": 190}
    plan = best_plan(
        quoted(ONE_CHIP, quotes=[quote("h100-sxm", "purchase", 30_000)], facility=room, assumptions=assumptions)
    )
    assert (plan.costs["space"], plan.it_load_kw) == (cents(10.2 * 190 * 36), 0)


def test_a_hosted_fleet_is_paid_when_idle_and_needs_no_operator():
    plan = best_plan(quoted(ONE_CHIP, quotes=[quote("h100-sxm", "hosted", 3)], finance=FLAT_PRICES))
    assert plan.costs["rent"] == cents(3 * 26_280)
    assert "staff" not in plan.costs


def test_spot_pays_for_the_work_that_it_loses():
    def rent(procurement):
        work, quotes = training(tokens="1B", interruptible=True), [quote("h100-sxm", procurement, 2, max_chips=8)]
        return best_plan(quoted(work, quotes=quotes, assumptions={"spot_work_lost": "20%"})).costs["rent"]

    assert rent("spot") == cents(1.2 * rent("on-demand"))


def test_a_bare_chip_is_given_a_host():
    assumptions = NO_OVERHEADS | {"host_usd_per_chip": 5000}
    plan = best_plan(quoted(ONE_CHIP, quotes=[quote("h100-sxm", "purchase", 25_000)], assumptions=assumptions))
    assert plan.costs["hardware"] == cents(8 * 30_000)


def test_per_token_fees_grow_with_the_load():
    service = {
        "provider": "vendor",
        "procurement": "per-token",
        "model": "llama-3.1-8b",
        "input_price": 0.2,
        "output_price": 1,
    }
    chat = serving(
        own_weights=False,
        average_requests_per_second=10,
        input_tokens=1000,
        output_tokens=100,
        growth_per_year="44%",
    )
    del chat["max_tpot_ms"]
    inputs = quoted(
        chat,
        quotes=[service],
        finance=FLAT_PRICES | {"horizon_years": 2},
        assumptions={"integration_months": 1},
    )
    plan = best_plan(inputs)
    requests = sum(10 * 730 * 3600 * 1.44 ** ((month + 0.5) / 12) for month in range(24))
    assert plan.costs["per_token"] == cents(requests * 0.0003)
    assert plan.costs["porting"] == cents(18_000)
    assert plan.placements[0].chips is None


def test_the_status_quo_bridges_a_port_and_the_saving_pays_it_back():
    inputs = quoted(
        ONE_CHIP,
        quotes=[quote("h100-sxm", "on-demand", 10), quote("mi300x", "on-demand", 2)],
        finance=FLAT_PRICES | {"horizon_years": 2},
        team={"engineers": 1, "monthly_cost": 10_000, "porting_months": {"rocm": 2}},
        assumptions=NO_OVERHEADS | {"upkeep_engineers_rarely": 0.1, "pilot_engineers": 1, "pilot_months": 2},
    )
    moved, today = recommend(inputs).plans
    assert (today.status_quo, today.tco) == (True, cents(24 * 7300))
    assert moved.costs["waiting"] == cents(2 * 7300)
    assert moved.costs["porting"] == cents(20_000 + 22 * 1000)
    assert moved.costs["rent"] == cents(22 * 1460)
    assert moved.costs["pilot"] == cents(2 * (10_000 + 1460))
    # It saves 7,300 - 2,460 a month from the third month, so 42,920 is back during the eleventh.
    assert (moved.saving, moved.payback_month) == (cents(22 * 4840 - 42_920), 11)


def test_a_slipped_start_saves_nothing():
    def plan(lead_time_months):
        offer = quote("h100-sxm", "purchase", 30_000, lead_time_months=lead_time_months)
        return best_plan(quoted(ONE_CHIP, quotes=[offer]))

    late, prompt = plan(5), plan(0)
    assert (late.placements[0].starts_on.isoformat(), late.placements[0].bridge) == ("2027-06-01", None)
    assert late.tco == cents(prompt.tco)
    assert late.cost_of_late_start == pytest.approx((late.expected_cost - late.cost_of_late_start) * 5 / 36, rel=0.01)
    assert late.expected_cost > prompt.expected_cost


def test_a_slightly_cheaper_offer_does_not_win_by_arriving_years_later():
    late = quote("h100-sxm", "purchase", 29_000, lead_time_months=18)
    first, *_ = recommend(quoted(ONE_CHIP, quotes=[late, quote("h200", "purchase", 30_000, lead_time_months=1)])).plans
    assert (first.placements[0].accelerator, first.placements[0].late_months) == ("h200", 1)


def test_the_incumbents_whole_reservation_covers_the_wait_for_a_purchase():
    quotes = [quote("h100-sxm", "reserved-1y", 20), quote("h200", "purchase", 20_000, lead_time_months=10)]
    plan = best_plan(quoted(ONE_CHIP, quotes=quotes, team={"incumbent": "h100-sxm"}, assumptions=NO_OVERHEADS))
    assert (plan.costs["rent"], plan.placements[0].ready_month) == (cents(12 * 730 * 20), 12)


def test_a_run_begun_on_the_bridge_is_paid_for_whole():
    quotes = [quote("h100-sxm", "on-demand", 20), quote("h200", "on-demand", 2, lead_time_months=4)]
    inputs = quoted(training(runs_per_year=2), quotes=quotes, finance=FLAT_PRICES, assumptions=NO_OVERHEADS)
    moved, today = recommend(inputs).plans
    (run,) = moved.placements
    assert moved.costs["waiting"] == cents(today.tco / 6)
    assert moved.costs["rent"] == cents(5 * run.days * 24 * run.chips * 2)


def test_a_fleet_that_arrives_after_the_only_run_makes_no_plan():
    quotes = [quote("h100-sxm", "on-demand", 3), quote("h200", "on-demand", 2, lead_time_months=3)]
    finance = {"horizon_years": 1, "price_change_per_year": "-30%"}
    plans = recommend(quoted(training(runs_per_year=1), quotes=quotes, finance=finance)).plans
    assert [plan.placements[0].accelerator for plan in plans] == ["h100-sxm"]


def test_a_short_horizon_still_pays_for_one_whole_run():
    work, quotes = training(runs_per_year=1, deadline_days=80), [quote("h100-sxm", "on-demand", 2)]
    plan = best_plan(quoted(work, quotes=quotes, finance=FLAT_PRICES | {"horizon_years": 0.25}))
    assert plan.costs["rent"] == cents(plan.placements[0].days * 24 * plan.placements[0].chips * 2)


def test_training_on_demand_pays_for_the_days_that_a_pilot_implies():
    pilot = {
        "accelerator": "h100-sxm",
        "workload": "train",
        "chips": 8,
        "tokens_per_second": 60_000,
        "checks": PASSED,
    }
    inputs = quoted(
        training(tokens="51.84B", deadline_days=11, runs_per_year=2),
        quotes=[quote("h100-sxm", "on-demand", 2, max_chips=8)],
        finance=FLAT_PRICES | {"horizon_years": 1},
        pilots=[pilot],
        assumptions=NO_OVERHEADS,
    )
    (placement,) = (plan := best_plan(inputs)).placements
    days = 10 / placement.training.goodput
    assert (placement.chips, placement.grade, placement.tokens_per_second) == (
        8,
        "measured",
        pytest.approx(60_000),
    )
    assert (placement.days, plan.tco) == (pytest.approx(days), cents(2 * days * 24 * 8 * 2))
