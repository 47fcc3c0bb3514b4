"""Contracts, dates and shared pools, each worked out here month by month, apart from the engine."""

import numpy as np
import pytest

from cases import FLAT_PRICES, NO_OVERHEADS, PASSED, best_plan, quote, quoted, serving, training
from silicon_playbook.study import recommend

ONE_CHIP = serving(average_requests_per_second=0.1, spare_replicas=0)
HOURS = 730
PILOT = {"accelerator": "h100-sxm", "workload": "train", "chips": 8, "tokens_per_second": 60_000, "checks": PASSED}
"""At this speed 51.84B tokens take ten days, before failures."""


def cents(amount):
    return pytest.approx(amount, abs=0.005)


def inputs_for(*workloads, years, finance=None, assumptions=None, **sections):
    finance = FLAT_PRICES | {"horizon_years": years} | (finance or {})
    return quoted(*workloads, finance=finance, assumptions=NO_OVERHEADS | (assumptions or {}), **sections)


def plan_for(*workloads, **sections):
    return best_plan(inputs_for(*workloads, **sections))


def held(plan):
    return {(holding.kind, holding.provider): list(holding.chips_by_month) for holding in plan.holdings}


def contract(price, months, **terms):
    return quote("h100-sxm", "reserved", price, term_months=months, **terms)


def hourly(price, **terms):
    return quote("h100-sxm", "on-demand", price, provider="cloud", **terms)


def dated(*dates, **changes):
    work = training(tokens="51.84B", deadline_days=11, run_dates=list(dates), **changes)
    del work["runs_per_year"]
    return work


def test_a_prepaid_ramped_contract_with_a_discount_and_credits():
    ramp = [{"from": "2027-01-01", "chips": 8}, {"from": "2027-05-01", "chips": 16}]
    offer = contract(2.50, 12, discount="20%", prepayment="15%", credits=20_000, ramp=ramp)
    plan = plan_for(ONE_CHIP, quotes=[offer], years=1, finance={"discount_rate": "10%"})
    # At $2 the bills are 4 x 11,680 and 8 x 23,360, or 233,600. Of that 35,040 is prepaid, and 2,920 comes off each.
    # Credits pay the first two bills of 8,760, and 2,480 of the third.
    cash = [35_040, 0, 6280, 8760, *[20_440] * 8, 0]
    assert plan.monthly_cash == cents(cash)
    assert {line: cost for line, cost in plan.costs.items() if cost} == {"rent": cents(213_600)}
    assert plan.npv == cents(sum(paid / 1.1 ** (month / 12) for month, paid in enumerate(cash)))
    (holding,) = plan.holdings
    assert holding.chips_by_month == (8,) * 4 + (16,) * 8
    assert (holding.prepaid, holding.credits) == (cents(35_040), cents(20_000))


def test_a_renewal_is_prepaid_again_but_credits_come_once():
    plan = plan_for(ONE_CHIP, quotes=[contract(2, 12, prepayment="50%", credits=1000)], years=2)
    assert plan.monthly_cash == cents([8760, 460, *[730] * 10, 8760 + 730, *[730] * 11, 0])


def test_credits_beyond_the_bills_are_never_paid_out():
    plan = plan_for(ONE_CHIP, quotes=[contract(2, 12, prepayment="25%", credits="1M")], years=1)
    assert plan.monthly_cash == cents([4380, *[0] * 12])


def test_a_prepaid_term_that_overhangs_the_horizon_owes_only_the_rest():
    plan = plan_for(ONE_CHIP, quotes=[contract(2, 36, prepayment="25%")], years=1)
    assert plan.monthly_cash == cents([13_140 + 1095, *[1095] * 11, 24 * 1095])


def signed(ends, chips=8):
    return [
        {"accelerator": "h100-sxm", "provider": "old", "chips": chips, "price": 4, "per": "chip-hour", "ends": ends}
    ]


@pytest.mark.parametrize(("ends", "months"), [("2027-09-30", 9), ("2027-10-01", 9), ("2027-08-31", 8)])
def test_a_commitment_is_paid_to_its_end_and_then_the_work_is_rented(ends, months):
    plan = plan_for(ONE_CHIP, quotes=[hourly(3)], commitments=signed(ends), years=2)
    assert plan.monthly_cash == cents([23_360] * months + [2190] * (24 - months) + [0])
    assert held(plan) == {
        ("commitment", "old"): [8] * months + [0] * (24 - months),
        ("on-demand", "cloud"): [0] * months + [1] * (24 - months),
    }


@pytest.mark.parametrize(("ends", "days"), [("2027-01-02", 2), ("2027-01-14", 14), ("2027-09-20", 263)])
def test_a_part_month_of_a_commitment_is_paid_by_the_day(ends, days):
    plan = plan_for(ONE_CHIP, quotes=[hourly(3)], commitments=signed(ends), years=2)
    paid = sum(item.total for item in plan.items if item.what.startswith("Already signed"))
    assert paid == pytest.approx(days * 24 * 8 * 4, rel=0.04 if days < 30 else 0.002)
    assert sum(held(plan)["commitment", "old"]) == 8 * (days // 30)


def test_a_run_is_not_put_on_a_commitment_outside_its_dates():
    commitments = [signed("2027-06-18")[0] | {"starts": "2027-04-14"}]
    sections = {"quotes": [hourly(2, max_chips=8)], "pilots": [PILOT], "commitments": commitments, "years": 1}
    plan = plan_for(dated("2027-04-02", "2027-05-10", "2027-06-15"), **sections)
    assert held(plan)["on-demand", "cloud"] == [0, 0, 0, 8, 0, 8, *[0] * 6]


def test_work_passes_from_one_commitment_to_the_next():
    later = signed("2028-12-31", 4)[0] | {"accelerator": "h200", "provider": "new", "starts": "2027-07-01"}
    quotes = [hourly(3), quote("h200", "on-demand", 3)]
    plan = plan_for(ONE_CHIP, quotes=quotes, commitments=[*signed("2027-06-30"), later], years=2)
    assert plan.monthly_cash == cents([23_360] * 6 + [11_680] * 18 + [0])
    assert plan.status_quo


def test_a_divided_load_uses_two_fleets_in_hand():
    fleets = [*signed("2027-12-31", 1), signed("2027-12-31", 1)[0] | {"accelerator": "h200"}]
    halves = [serving(name=name, average_requests_per_second=6, peak_to_average=1, spare_replicas=0) for name in "ab"]
    plan = plan_for(*halves, quotes=[hourly(3)], commitments=fleets, years=1, finance={"confidence": 0.5})
    assert {placement.accelerator for placement in plan.placements} == {"h100-sxm", "h200"}


def test_like_services_that_follow_each_other_each_run_where_their_months_do():
    first, second = ONE_CHIP | {"ends": "2027-07-01"}, ONE_CHIP | {"name": "next", "starts": "2027-07-01"}
    quotes = [hourly(3), quote("h200", "on-demand", 1)]
    plan = plan_for(first, second, quotes=quotes, commitments=signed("2027-06-30"), years=1)
    assert {p.workload: (p.accelerator, p.bridge) for p in plan.placements} == {
        "serve": ("h100-sxm", None),
        "next": ("h200", None),
    }
    assert plan.monthly_cash == cents([23_360] * 6 + [730] * 6 + [0])


@pytest.mark.parametrize(("second", "rented"), [("2027-08-15", False), ("2027-08-08", True)])
def test_dated_runs_in_one_month_share_chips_unless_they_overlap(second, rented):
    pilots = [PILOT, PILOT | {"workload": "other"}]
    work = dated("2027-08-02"), dated(second, name="other")
    plan = plan_for(*work, quotes=[hourly(2, max_chips=8)], pilots=pilots, commitments=signed("2027-12-31"), years=1)
    assert (("on-demand", "cloud") in held(plan)) == rented


def test_only_the_load_that_credits_do_not_cover_is_reserved():
    steady = ONE_CHIP | {"spare_replicas": 3}
    plan = plan_for(steady, quotes=[hourly(3, credits=3 * 8760 * 3), contract(2, 12)], years=1)
    assert (held(plan)["contract", "vendor"], plan.tco) == ([1] * 12, cents(8760 * 2))


def test_a_contract_is_renewed_while_its_credits_last():
    plan = plan_for(ONE_CHIP, quotes=[hourly(2.5), contract(2, 24, credits="1M")], years=3)
    assert plan.tco == cents(0)


def test_a_contract_on_other_chips_begins_when_the_commitment_ends():
    quotes = [hourly(3), quote("h200", "reserved", 1, term_months=15)]
    plan = plan_for(ONE_CHIP, quotes=quotes, commitments=signed("2027-09-30"), years=2)
    assert plan.monthly_cash == cents([23_360] * 9 + [730] * 15 + [0])


def test_a_commitment_is_in_every_plan_and_is_owed_beyond_the_horizon():
    quotes = [hourly(3), quote("h200", "on-demand", 1)]
    for plan in recommend(inputs_for(ONE_CHIP, quotes=quotes, commitments=signed("2028-06-30"), years=1)).plans:
        assert min(plan.monthly_cash) >= 23_360 - 0.005
        assert plan.monthly_cash[12] == cents(6 * 23_360)


def test_dated_runs_are_paid_for_in_the_months_in_which_they_run():
    plan = plan_for(dated("2027-03-01", "2027-10-27"), quotes=[hourly(2, max_chips=8)], pilots=[PILOT], years=1)
    (run,) = plan.placements
    whole = 10 / run.training.goodput * 24 * 8 * 2
    assert plan.monthly_cash[:9] == cents([0, 0, whole, *[0] * 6])
    assert (sum(plan.monthly_cash[9:11]), *plan.monthly_cash[11:]) == cents((whole, 0, 0))
    # Five of the second run's days are in October, give or take the length of a month.
    assert plan.monthly_cash[9] == pytest.approx(5 * 24 * 8 * 2, abs=0.5 * 24 * 8 * 2)
    assert (run.chips, run.starts_on.isoformat()) == (8, "2027-03-01")


def test_a_run_that_outlasts_the_horizon_is_paid_for_whole():
    plan = plan_for(dated("2027-12-28"), quotes=[hourly(2, max_chips=8)], pilots=[PILOT], years=1)
    assert plan.tco == cents(10 / plan.placements[0].training.goodput * 24 * 8 * 2)


ROOM = {"site": "own", "power_price_per_kwh": 0.10, "pue": 1.5}
KEEPING = {
    "busy_power_share": "50%",
    "idle_power_share": "50%",
    "value_lost_per_year": "50%",
    "own_room_usd_per_kw_month": 100,
}
RUNNING = 372.30 + 186.15
"""Power and cooling of a 10.2 kW node at half draw. Its space is $1,020."""


def owned(chips, **changes):
    return [{"accelerator": "h100-sxm", "chips": chips, "resale_value": 20_000, "support_per_year": "6%", **changes}]


def test_a_refresh_sells_the_old_server_when_the_new_one_arrives():
    new = quote("h200", "purchase", 40_000, per="node", chips=8, available_from="2028-01-01", support_per_year="3%")
    plan = plan_for(ONE_CHIP, quotes=[new], owned=owned(8), facility=ROOM, assumptions=KEEPING, years=2)
    # The old server is worth 160,000, costs 800 a month to support, and fetches half a year later. So does the new.
    cash = [RUNNING + 1020 + 800] * 12 + [RUNNING + 1020 + 100] * 12 + [-20_000]
    cash[0] += 160_000
    cash[12] += 40_000 - 80_000
    assert plan.monthly_cash == cents(cash)
    assert [plan.costs[line] for line in ("value_lost", "hardware", "resale")] == cents([80_000, 40_000, -20_000])
    assert held(plan) == {("owned", "owned"): [8] * 12 + [0] * 12, ("bought", "vendor"): [0] * 12 + [8] * 12}


def test_chips_that_are_sold_at_once_cost_nothing():
    plan = plan_for(ONE_CHIP, quotes=[hourly(50)], owned=owned(24), facility=ROOM, assumptions=KEEPING, years=1)
    running = RUNNING + 1020 + 800
    assert plan.monthly_cash == cents([160_000 + running, *[running] * 11, -80_000])
    assert (plan.holdings[0].sold_by_month, plan.holdings[0].sold_for) == ({0: 16}, cents(320_000))


def test_chips_that_cannot_be_sold_pay_for_space_but_not_for_power_while_off():
    lot = [{"accelerator": "h100-sxm", "chips": 24}]
    plan = plan_for(ONE_CHIP, quotes=[hourly(50)], owned=lot, facility=ROOM, assumptions=KEEPING, years=1)
    assert plan.monthly_cash == cents([RUNNING + 3 * 1020] * 12 + [0])
    assert [(surplus.chips, surplus.sold) for surplus in plan.surplus] == [(23, False)]


@pytest.mark.parametrize("chip", ["h100-sxm", "h200"])
def test_a_server_that_is_sold_frees_its_power_for_the_one_that_replaces_it(chip):
    new = quote(chip, "purchase", 40_000, per="node", chips=8)
    room = ROOM | {"power_limit_kw": 11}
    plan = plan_for(ONE_CHIP, quotes=[new], owned=owned(8), facility=room, assumptions=KEEPING, years=1)
    assert plan.tco == cents(20_000 + 12 * (RUNNING + 1020))


def test_a_server_that_wears_out_frees_its_power_for_the_one_that_replaces_it():
    quotes = [quote("h100-sxm", "purchase", 40_000, per="node", chips=8), hourly(50)]
    lot, life = [{"accelerator": "h100-sxm", "chips": 8, "bought": "2023-01-01"}], {"hardware_life_years": 5}
    room = ROOM | {"power_limit_kw": 11}
    plan = plan_for(ONE_CHIP, quotes=quotes, owned=lot, facility=room, assumptions=KEEPING | life, years=2)
    assert plan.tco == cents(20_000 + 24 * (RUNNING + 1020))


def batch(**changes):
    usual = {"model": "llama-3.1-8b", "requests_per_month": "20M", "deadline_hours": 400}
    return {"name": "batch", "kind": "batch", **usual, **changes}


def test_runs_serving_and_batch_work_share_one_contract():
    work = training(tokens="51.84B", deadline_days=11, runs_per_year=12), ONE_CHIP, batch()
    plan = plan_for(*work, quotes=[contract(2, 12)], pilots=[PILOT], years=1)
    # Eight chips for the runs and one for serving. The batch work fits between the runs.
    assert held(plan) == {("contract", "vendor"): [9] * 12}
    assert plan.monthly_cash == cents([13_140] * 12 + [0])
    assert sum(placement.tco for placement in plan.placements) == cents(157_680)
    assert all(len(placement.shared_with) == 2 for placement in plan.placements)
    run = next(placement for placement in plan.placements if placement.training)
    (capacity,) = plan.capacity
    assert capacity.needed["train"] == pytest.approx([8 * 240 / run.training.goodput / HOURS] * 12, abs=1e-4)
    assert (capacity.needed["serve"], capacity.overflow) == ((1,) * 12, (0,) * 12)


def test_batch_work_that_cannot_wait_for_a_run_to_end_gets_a_chip_of_its_own():
    work = (
        training(tokens="51.84B", deadline_days=11, runs_per_year=12),
        batch(requests_per_month="1M", deadline_hours=24),
    )
    assert plan_for(*work, quotes=[contract(2, 12)], pilots=[PILOT], years=1).tco == cents(9 * 8760 * 2)


def test_min_chips_are_paid_for_and_can_make_a_dearer_rate_win():
    assert plan_for(ONE_CHIP, quotes=[contract(2, 12, min_chips=16)], years=1).monthly_cash == cents(
        [23_360] * 12 + [0]
    )
    assert plan_for(ONE_CHIP, quotes=[contract(2, 12, min_chips=16), hourly(9)], years=1).tco == cents(8760 * 9)


def test_an_offer_that_is_not_yet_available_is_waited_for_by_the_hour():
    plan = plan_for(ONE_CHIP, quotes=[contract(2, 9, available_from="2027-04-01"), hourly(5)], years=1)
    assert plan.monthly_cash == cents([3650] * 3 + [1460] * 9 + [0])
    assert (plan.costs["waiting"], plan.placements[0].ready_month) == (cents(10_950), 3)


@pytest.mark.parametrize(("last", "bill"), [(contract(3, 6, provider="short"), 2190), (hourly(3.5), 2555)])
def test_a_term_is_finished_on_a_shorter_one_or_on_demand(last, bill):
    plan = plan_for(ONE_CHIP, quotes=[contract(2, 24), last], years=2.5)
    assert plan.monthly_cash == cents([1460] * 24 + [bill] * 6 + [0])


def test_a_workload_is_paid_for_only_between_its_dates():
    work = ONE_CHIP | {"starts": "2027-04-01", "ends": "2027-10-01"}
    assert plan_for(work, quotes=[hourly(3)], years=1).monthly_cash == cents([0] * 3 + [2190] * 6 + [0] * 4)
    plan = plan_for(work, quotes=[hourly(3), contract(2, 6)], years=1)
    assert plan.monthly_cash == cents([0] * 3 + [1460] * 6 + [0] * 4)


def test_work_that_nothing_can_do_on_time_is_postponed_whole():
    plan = plan_for(ONE_CHIP, quotes=[contract(2, 12, available_from="2027-04-01")], years=1)
    assert plan.monthly_cash == cents([0] * 3 + [1460] * 9 + [3 * 1460])
    assert (plan.placements[0].late_months, plan.cost_of_late_start) == (3, cents(plan.npv * 3 / 12))


def test_loads_that_peak_at_different_hours_share_their_chips():
    def chips(*days):
        work = [
            serving(name=f"load{at}", average_requests_per_second=200, load_by_hour=day, spare_replicas=0)
            for at, day in enumerate(days)
        ]
        return round(plan_for(*work, quotes=[contract(2, 12)], years=1).tco / 17_520, 6)

    day, night, flat = [1] * 12 + [0] * 12, [0] * 12 + [1] * 12, [1] * 24
    assert chips(day, night) == chips(day) == chips(flat, flat)
    assert chips(day, day) == pytest.approx(2 * chips(day), abs=2)


def test_by_the_hour_a_quiet_night_keeps_one_replica():
    work = serving(average_requests_per_second=200, load_by_hour=[1] * 6 + [0] * 18, spare_replicas=0)
    plan = plan_for(work, quotes=[hourly(2)], years=1)
    assert plan.tco == cents((6 * plan.capacity[0].peak[0] + 18 * 1) * 365 * 2)


@pytest.mark.parametrize(("dedicated", "chips"), [(False, 1), (True, 2)])
def test_dedicated_work_shares_no_chip(dedicated, chips):
    other = ONE_CHIP | {"name": "other", "model": "llama-3.2-1b", "dedicated": dedicated}
    assert plan_for(ONE_CHIP, other, quotes=[contract(2, 12)], years=1).tco == cents(chips * 17_520)


@pytest.mark.parametrize(("dedicated", "chips"), [(False, 8), (True, 16)])
def test_dedicated_runs_do_not_take_turns(dedicated, chips):
    work = [training(name=name, tokens="51.84B", deadline_days=11, dedicated=dedicated) for name in ("train", "other")]
    pilots = [PILOT, PILOT | {"workload": "other"}]
    assert plan_for(*work, quotes=[contract(2, 12)], pilots=pilots, years=1).tco == cents(chips * 17_520)


@pytest.mark.parametrize(("second", "chips"), [("2027-03-05", 16), ("2027-04-01", 8)])
def test_dated_runs_that_overlap_need_chips_for_both(second, chips):
    plan = plan_for(dated("2027-03-01", second), quotes=[contract(2, 12)], pilots=[PILOT], years=1)
    assert np.max(list(held(plan).values())) == chips


def test_an_rl_run_takes_the_days_of_generating_and_of_updating():
    size = {"rollouts": "2M", "input_tokens": 1000, "output_tokens": 3000, "deadline_days": 14, "runs_per_year": 2}
    plan = plan_for({"name": "rl", "kind": "rl", "model": "llama-3.1-8b", **size}, quotes=[hourly(2)], years=1)
    (run,) = plan.placements
    updating = 8e9 / (run.training.tokens_per_second_per_trial * run.training.goodput * 86_400)
    stage = run.training.generating
    generating = 6e9 / (stage.replicas * stage.output_tokens_per_second * 86_400)
    assert stage.replicas * stage.chips_per_replica == run.chips
    assert run.days == pytest.approx(updating + generating)
    assert run.days <= 14
    assert plan.tco == cents(2 * run.days * 24 * run.chips * 2)
