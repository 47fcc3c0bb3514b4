"""What was paid at the quoted price has no price effect. The topped-up plan has 24 chips at $3, and more at $6."""

from functools import cache

import pytest
from pytest import approx

from cases import FLAT_PRICES, case, serving
from silicon_playbook.study import analyze_inputs
from silicon_playbook.tracking.forecast import Forecast
from tracked import FLAT, bill, charge, forecast, sheet, tracked

PREPAYMENT, PREPAID, CONTRACT_HOURS = 315_360, 26_280, 17_520
DAYS = (31, 28, 31, 30, 31, 30)


def planned_top_up():
    return forecast("topped up").hours[:, 0].sum() - CONTRACT_HOURS


def topped_up(contract_hours, top_up_hours, price=1.0):
    rows = [(price * (3 * own + 6 * top_up_hours) - PREPAID, own + top_up_hours) for own in contract_hours]
    return tracked(forecast("topped up"), sheet("rent,hours", (rows[0][0] + PREPAYMENT, rows[0][1]), *rows[1:]))


@pytest.mark.parametrize("hours", [0, 1_000, 8_000])
def test_hours_beyond_a_contract_are_at_the_top_up_s_price(hours):
    found, extra = topped_up([CONTRACT_HOURS] * 4, hours), 6 * (hours - planned_top_up())
    assert (found.price_effect, found.unsplit, found.volume_effect) == approx((0, 0, 4 * extra), abs=0.01)
    assert found.estimate == approx(found.approved_spend + 36 * extra)
    assert [(one.actual, one.unit_cost) for one in found.quantities[:2]] == [
        approx((CONTRACT_HOURS, 3)),
        approx((hours, 6)),
    ]


@pytest.mark.parametrize("contract_hours", [[CONTRACT_HOURS] * 4, [24 * 24 * days for days in DAYS[:4]]])
@pytest.mark.parametrize("price", [1, 1.05])
def test_a_real_rise_shows_whether_months_are_even_or_not(contract_hours, price):
    found = topped_up(contract_hours, 8_000, price)
    rises = [(price - 1) * (3 * hours + 48_000) for hours in contract_hours[1:]]
    assert [month.price for month in found.months[1:]] == approx(rises, abs=0.01)


def test_idle_hours_of_a_topped_up_contract_save_only_the_top_up():
    found = tracked(forecast("topped up"), f"month,rent,hours\n2027-02,{PREPAID},9000\n")
    assert (found.price_effect, found.volume_effect) == approx((0, -6 * planned_top_up()), abs=0.01)


def test_a_bill_s_contract_covers_the_month_s_own_hours():
    machine = {"ChargeDescription": "p5en.48xlarge Instance Hour", "first": "2027-02-01", "end": "2027-03-01"}
    found = tracked(forecast("topped up"), bill(charge(24 * 2_016, 2_016, **machine), charge(48 * 672, 672, **machine)))
    assert (found.price_effect, found.volume_effect) == approx((0, found.difference), abs=0.01)


@pytest.mark.parametrize(("plan", "rent", "load"), [("topped up", 65_000, 70), ("contract", 23_360, 80)])
def test_requests_give_no_price_for_hours_beyond_a_contract(plan, rent, load):
    found = tracked(forecast(plan), f"month,rent,rps\n2027-02,{rent},{load}\n")
    assert found.price_effect == 0 and found.unsplit > 0
    assert found.unsplit + found.volume_effect == approx(found.difference)


@cache
def per_token():
    service = serving(model="llama-3.3-70b", own_weights=False, max_tpot_ms=500, **FLAT)
    inputs = case(service, consider={"procurement": ["per-token"]}, finance=FLAT_PRICES)
    result = analyze_inputs(inputs)
    return Forecast(inputs, result, result.advised)


@pytest.mark.parametrize("months", [2, 3, 6])
def test_tokens_at_the_quoted_price_have_no_price_effect_in_a_pilot_or_after(months):
    against = per_token()
    fees = against.cash[against.where("line", "per_token"), 6].sum()
    in_the_pilot = against.cash[against.where("line", "pilot") & against.rented, :months].any(axis=0)
    found = tracked(against, sheet("per_token,rps", *((3 * fees * days * 24 / 730, 120) for days in DAYS[:months])))
    assert in_the_pilot.any() and found.price_effect == approx(0, abs=0.01)
    assert [not month.priced for month in found.months] == list(in_the_pilot)
    assert all(month.estimate == approx(3 * month.forecast) for month in found.ahead)
