"""Credits, prepayments and early runs move spend in time. The contract is 5,840 chip-hours and $11,680 a month."""

import pytest
from pytest import approx

from cases import FLAT_PRICES, NO_OVERHEADS, quote, quoted, serving
from silicon_playbook.study import analyze_inputs
from silicon_playbook.tracking.forecast import Forecast
from tracked import bill, charge, forecast, sheet, tracked

RENT, HOURS = 11_680, 5_840
WHOLE = 36 * RENT


def monthly(plan):
    return forecast(plan).cash.sum(axis=0)


def beyond(found):
    return approx(found.estimate - found.approved_spend, abs=1)


@pytest.mark.parametrize("plan", ["credited", "both", "hourly credits", "long run"])
@pytest.mark.parametrize("months", [1, 2, 3, 9])
def test_figures_as_forecast_give_no_difference(plan, months):
    hours = forecast(plan).hours.sum(axis=0)
    found = tracked(forecast(plan), sheet("spend,hours", *zip(monthly(plan)[:months], hours, strict=False)))
    assert (found.difference, found.price_effect, found.timing_effect) == approx((0, 0, 0), abs=0.01)
    assert (beyond(found), found.notes) == (0, ())


@pytest.mark.parametrize(("header", "row"), [("rent,hours", (RENT, HOURS)), ("spend", RENT)])
def test_credits_that_are_not_in_the_figures_are_still_to_come(header, row):
    found = tracked(forecast("credited"), sheet(header, *[row] * 3))
    assert (found.timing_effect, found.price_effect, found.estimate) == approx((30_000, 0, WHOLE - 30_000), abs=0.01)
    assert found.notes[0].endswith("If it never comes, the estimate is $420k.")


@pytest.mark.parametrize("later", [(0, 0, 3 * RENT - 30_000, RENT), (RENT - 30_000,), (RENT - 1_000,) * 3])
def test_credits_that_come_late_count_once(later):
    assert beyond(tracked(forecast("credited"), sheet("rent", *[RENT] * 3, *later))) == 0


def test_credits_booked_apart_count_once():
    found = tracked(forecast("credited"), sheet("rent,other", (RENT, -RENT), (RENT, -RENT)))
    assert beyond(found) == 0


def test_a_short_february_is_not_taken_for_credits():
    found = tracked(forecast("credited"), sheet("rent", *(16 * 24 * days for days in (31, 28, 31))))
    assert found.timing_effect == approx(30_000)


def test_credits_that_never_came_are_lost_at_the_end():
    found = tracked(forecast("credited"), sheet("rent", *[RENT] * 36))
    assert found.estimate == approx(WHOLE) and "no rent is left" in found.notes[0]


@pytest.mark.parametrize("rents", [(1.1 * RENT,) * 3, (0, 0, 3.3 * RENT - 30_000), (0, 0, 3.3 * RENT - 30_000, 12_848)])
def test_a_real_rise_is_taken_against_the_rent_before_credits(rents):
    found = tracked(forecast("credited"), sheet("rent,hours", *((rent, HOURS) for rent in rents)))
    assert found.estimate == approx(1.1 * WHOLE - 30_000)


@pytest.mark.parametrize("use", [0.5, 2])
def test_use_that_credits_pay_for_is_no_change_in_price(use):
    against = forecast("hourly credits")
    found = tracked(against, sheet("rent,hours", (0, use * against.hours[:, 0].sum())))
    assert (found.price_effect, found.estimate) == approx((0, use * against.running.sum() - 30_000), abs=0.01)


def test_credits_do_not_stretch_a_bill_s_range():
    month = bill(charge(6_000, 370))
    plain, credited = (tracked(forecast(plan), month) for plan in ("hourly", "hourly credits"))
    assert credited.forecast - 1 <= credited.months[0].high <= plain.months[0].high + 1
    assert credited.forecast - 1 <= credited.forecast_interval.high <= plain.forecast_interval.high + 1


@pytest.mark.parametrize("plan", ["prepaid", "both"])
@pytest.mark.parametrize("months", [1, 4])
@pytest.mark.parametrize("hours", ["", HOURS, HOURS / 2])
def test_a_sheet_on_an_accrual_basis_is_no_rise_in_price(plan, months, hours):
    found = tracked(forecast(plan), sheet("rent,hours", *[(RENT, hours)] * months))
    assert (beyond(found), found.price_effect) == (0, approx(0, abs=0.01))
    assert any("accrual" in note for note in found.notes) and not any("still owed" in note for note in found.notes)


def test_a_rise_still_shows_on_an_accrual_basis():
    found = tracked(forecast("prepaid"), sheet("rent,hours", *[(1.1 * RENT, HOURS)] * 2))
    assert (found.forecast, found.price_effect, found.estimate) == approx((2 * RENT, 0.2 * RENT, 1.1 * WHOLE))


@pytest.mark.parametrize(
    ("plan", "rents", "timing"),
    [
        ("prepaid", (0.5, 0.5), -18),
        ("prepaid", (0.5, 18.5, 0.5), 0),
        ("prepaid", (19, 1, 1), 1.5),
        ("both", (0, 2 - 18_000 / RENT, 1), 0),
        ("both", (9.75, 0.75, 0.75), 18_000 / RENT),
    ],
)
def test_a_prepayment_counts_once_however_it_is_shown(plan, rents, timing):
    found = tracked(forecast(plan), sheet("rent", *(RENT * share for share in rents)))
    assert (beyond(found), found.timing_effect) == (0, approx(timing * RENT, abs=0.01))


def test_a_whole_invoice_for_the_plan_s_first_days_is_no_trend():
    found = tracked(forecast("contract", "2027-01-16"), sheet("spend", RENT))
    assert found.trend_effect == 0


def test_a_few_hours_set_no_price_for_a_contract():
    found = tracked(forecast("contract"), sheet("spend,hours", (0.4 * RENT, 60)))
    assert found.estimate == approx(35.4 * RENT)


def test_a_small_start_sets_no_trend_for_a_large_plan():
    offer = quote("h100-sxm", "on-demand", 2)
    inputs = quoted(serving(growth_per_year="300%"), quotes=[offer], assumptions=NO_OVERHEADS, finance=FLAT_PRICES)
    result = analyze_inputs(inputs)
    against = Forecast(inputs, result, result.advised)
    found = tracked(against, sheet("spend", 3 * against.cash[:, 0].sum()))
    assert found.trend_effect == 0 and "too small" in found.notes[0]


def run_at(*shares, price=1.0, with_hours=True):
    """Each month from January has this share of the long run, which is forecast for June and July."""
    against = forecast("long run")
    rent, hours = against.running[against.where("line", "rent")].sum(), against.hours.sum()
    # A sheet's last months are left out if they are still to come and hold nothing at all.
    rows = ((share * rent * price or 0.001, share * hours if with_hours else "") for share in shares)
    return tracked(against, sheet("rent,hours", *rows)), rent


@pytest.mark.parametrize("with_hours", [True, False])
@pytest.mark.parametrize(
    ("shares", "early"),
    [((0, 0.55), 0.55), ((0, 0.2), 0.2), ((0.55, 0.45), 1), ((0, 0.55, 0.45, 0), 0), ((0.55, 0.45, 0, 0, 0), 0)],
)
def test_a_run_that_starts_early_is_timing(shares, early, with_hours):
    found, rent = run_at(0, 0, 0, *shares, with_hours=with_hours)
    assert (found.timing_effect, found.volume_effect) == approx((early * rent, 0), abs=0.01)
    assert (beyond(found), any("started early" in note for note in found.notes)) == (0, early > 0)


def test_an_early_run_s_price_applies_to_each_hour_once():
    found, rent = run_at(0, 0, 0, 0, 0.55, 0.45, price=1.1)
    assert beyond(found) == 0.1 * rent


@pytest.mark.parametrize(("shares", "extra"), [((0.5,), 0.5), ((0, 0, 0, 0, 0.02), 0.02), ((0, 0, 0, 0, 1.5), 0.5)])
def test_spend_that_is_not_like_a_run_due_soon_is_volume(shares, extra):
    found, rent = run_at(*shares)
    assert found.volume_effect == approx(extra * rent)


def test_early_spend_was_extra_if_the_run_then_costs_what_was_forecast():
    usual = monthly("long run")
    found = tracked(forecast("long run"), sheet("spend", *usual[:4], usual[5], *usual[5:9]))
    assert (found.timing_effect, beyond(found)) == (approx(0, abs=0.01), usual[5])


def test_a_late_run_is_not_the_next_one_come_early():
    found = tracked(forecast("runs"), sheet("spend", 0, 0, monthly("runs")[0]))
    assert (found.timing_effect, beyond(found)) == (0, 0)
