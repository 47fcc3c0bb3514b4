"""Real figures against a forecast. The contract is for 8 chips at $2: 5,840 chip-hours and $11,680 a month."""

import random
from datetime import date

import pytest
from pytest import approx

from cases import case, serving
from examples import example_report
from releases import RELEASES, unpack
from signed_plans import approved, from_here
from silicon_playbook import open_report
from silicon_playbook.publish.actuals import forecast_of
from silicon_playbook.publish.approvals import keep_signatures
from silicon_playbook.study import analyze_inputs
from silicon_playbook.tracking.compare import compare
from silicon_playbook.tracking.forecast import Forecast
from tracked import bill, charge, forecast, kept, sheet, tracked

RENT, HOURS = 11_680, 5_840
PURCHASE = 288_000


def monthly(plan):
    return forecast(plan).cash.sum(axis=0)


def effects(found):
    return approx((found.price_effect, found.volume_effect, found.timing_effect, found.unsplit), abs=0.01)


def of_example(name):
    report = example_report(name)
    return Forecast(report.inputs, report.result, report.result.advised)


@pytest.mark.parametrize("plan", ["hourly", "overheads", "contract", "prepaid", "bought", "runs"])
def test_spend_as_forecast_leaves_the_approved_total(plan):
    found = tracked(forecast(plan), sheet("spend", *monthly(plan)[:7]))
    assert (found.difference, found.estimate) == approx((0, forecast(plan).plan.spend), abs=0.01)
    assert (effects(found), found.notes, found.until) == ((0, 0, 0, 0), (), date(2027, 8, 1))


def test_the_difference_splits_into_price_and_volume():
    found = tracked(forecast("contract"), sheet("spend,gpu_hours", *[(7_000 * 2.5, 7_000)] * 2))
    assert (found.actual, found.forecast) == (35_000, 2 * RENT)
    assert effects(found) == (2 * 7_000 * 0.5, 2 * (7_000 - HOURS) * 2, 0, 0)
    assert found.estimate == approx(36 * 17_500)


def test_without_quantities_nothing_is_called_price_or_volume():
    found = tracked(forecast("contract"), sheet("spend", RENT + 1_000))
    assert (effects(found), found.estimate) == ((0, 0, 0, 1_000), approx(36 * (RENT + 1_000)))


def test_the_trend_is_that_of_the_last_three_months():
    found = tracked(forecast("contract"), sheet("spend", 2 * RENT, *[RENT + 100] * 3))
    assert found.estimate == approx(2 * RENT + 35 * (RENT + 100))


def test_less_use_lowers_an_hourly_bill_but_not_a_contract():
    usual, hours = monthly("hourly")[0], forecast("hourly").hours.sum(axis=0)[0]
    assert tracked(forecast("hourly"), sheet("spend,hours", (usual * 0.6, hours * 0.6))).estimate == approx(
        21.6 * usual
    )
    found = tracked(forecast("contract"), sheet("spend,hours", (RENT * 0.6, HOURS * 0.6)))
    assert found.estimate == approx(35.6 * RENT)


def test_idle_hours_of_a_contract_are_no_rise_in_its_price():
    found = tracked(forecast("contract"), sheet("spend,hours", (RENT, HOURS / 2)))
    assert (effects(found), found.estimate) == ((0, 0, 0, 0), approx(36 * RENT))
    assert "fewer chip-hours were used than a contract pays for" in found.notes[0]


@pytest.mark.parametrize(("plan", "growth"), [("hourly", 1.5), ("contract", 1)])
def test_load_alone_scales_only_what_is_paid_by_use(plan, growth):
    found = tracked(forecast(plan), sheet("requests_per_second", 60))
    assert found.load_ratios == approx({"serve": 1.5})
    assert found.estimate == approx(monthly(plan)[0] * (1 + 35 * growth))


def test_load_with_spend_is_not_counted_twice():
    usual = monthly("hourly")[0]
    found = tracked(forecast("hourly"), sheet("spend,requests", (usual * 1.5, 60 * 31 * 86_400)))
    assert (effects(found), found.estimate) == ((0, usual / 2, 0, 0), approx(36 * 1.5 * usual))


def test_tokens_are_those_of_prompts_and_answers():
    (workload,) = forecast("hourly").inputs.profile.workloads
    tokens = 20 * 31 * 86_400 * (workload.input_tokens.median + workload.output_tokens.median)
    assert tracked(forecast("hourly"), sheet("tokens", tokens)).load_ratios == approx({"serve": 0.5})


@pytest.mark.parametrize(
    ("paid", "timing", "beyond"),
    [
        ((0,), -PURCHASE, 0),
        ((0, PURCHASE), 0, 0),
        ((0, 0, PURCHASE + 20_000), 0, 20_000),
        ((PURCHASE - 20_000, 0), 0, -20_000),
        ((0.3 * PURCHASE, 0), -0.7 * PURCHASE, 0),
        ((0.3 * PURCHASE, 0, 0.7 * PURCHASE), 0, 0),
    ],
)
def test_a_purchase_that_slips_is_timing_and_sets_no_trend(paid, timing, beyond):
    found = tracked(forecast("bought"), sheet("spend", *(monthly("bought")[1] + amount for amount in paid)))
    assert effects(found) == (0, 0, timing, beyond)
    assert found.estimate == approx(forecast("bought").plan.spend + beyond)


@pytest.mark.slow
def test_a_deposit_paid_ahead_comes_off_what_is_to_come():
    frontier = of_example("frontier-70b")
    usual = frontier.cash.sum(axis=0)
    found = tracked(frontier, sheet("spend", *usual[:5], usual[5] + 9e6))
    assert (found.timing_effect, found.estimate) == approx((9e6, frontier.plan.spend))


def test_rent_while_a_purchase_is_late_is_no_trend():
    found = tracked(forecast("bought"), sheet("spend", 20_000, 20_000))
    assert (found.trend_effect, found.still_due) == approx((0, PURCHASE))


def test_a_purchase_paid_after_a_month_with_no_figures_counts_once():
    found = tracked(forecast("bought"), f"month,line,spend\n2027-02,hardware,{PURCHASE + 500}\n")
    assert (found.forecast, found.difference) == approx((PURCHASE, 500))
    assert found.estimate == approx(forecast("bought").plan.spend + 500)


@pytest.mark.parametrize("shares", [(0, 1), (0, 0), (0.4,)])
def test_a_training_run_that_slips_saves_nothing(shares):
    run = monthly("runs")[0]
    found = tracked(forecast("runs"), sheet("spend", *(run * share for share in shares)))
    assert found.estimate == approx(forecast("runs").plan.spend)


@pytest.mark.parametrize(("spends", "total"), [((0, RENT, RENT), 35), ((0, 2 * RENT, RENT), 36)])
def test_a_late_start_or_a_late_invoice_is_no_trend(spends, total):
    assert tracked(forecast("contract"), sheet("spend", *spends)).estimate == approx(total * RENT)


def test_a_bill_is_held_against_rent_alone():
    against = forecast("overheads")
    rent = against.plan.costs["rent"] / 36
    found = tracked(against, bill(charge(rent * 1.1, rent / 2 / 8)))
    assert found.forecast == approx(rent) and rent < monthly("overheads")[0]
    assert (found.comparisons[0].lines, effects(found)) == (("rent",), (rent / 10, 0, 0, 0))
    assert found.estimate == approx(against.plan.spend + 3.6 * rent)


def test_a_bill_spreads_a_prepayment_and_a_sheet_does_not():
    amortized = tracked(forecast("prepaid"), bill(charge(RENT / 2, 730, EffectiveCost=RENT)))
    in_cash = tracked(forecast("prepaid"), sheet("spend", 18.5 * RENT))
    assert (amortized.forecast, in_cash.forecast) == approx((RENT, 18.5 * RENT))
    assert (amortized.estimate, in_cash.estimate) == approx((36 * RENT, 36 * RENT))


def test_a_bill_and_a_sheet_of_other_lines_add_up():
    found = tracked(forecast("overheads"), bill(charge(6_000, 370)), sheet("storage,staff", (100, 50)))
    assert (found.actual, found.forecast) == approx((6_150, monthly("overheads")[0]))


def test_two_sellers_bills_share_one_forecast():
    azure = charge(5_000, 300, ProviderName="Microsoft", ChargeDescription="Virtual Machines ND96isr H100 v5")
    found = tracked(forecast("contract"), bill(charge(7_000, 430)), bill(azure))
    assert (found.actual, found.forecast, effects(found)) == (12_000, RENT, (320, 0, 0, 0))


def test_spend_beside_named_lines_is_held_against_the_rest():
    found = tracked(forecast("bought"), "month,line,spend\n2027-02,power,400\n2027-02,,2000\n")
    assert [one.lines for one in found.comparisons] == [("power", "cooling"), ("hardware", "space")]
    assert found.forecast == approx(monthly("bought")[1])


def test_a_plan_s_months_run_from_its_start_day():
    against = forecast("contract", "2026-12-25")
    found = tracked(against, "month,spend\n2026-12,1\n2027-01,1\n2027-02,1\n")
    assert [month.forecast for month in found.months] == approx([RENT * 7 / 31, RENT, RENT * (24 / 31 + 4 / 28)])
    own_months = tracked(against, f"month,spend\n2026-12-25,{RENT}\n2027-01-25,{RENT}\n")
    assert (own_months.difference, own_months.until) == (approx(0), date(2027, 2, 25))


def test_a_month_with_no_figures_is_named_and_taken_as_forecast():
    found = tracked(forecast("contract"), f"month,spend\n2027-01,{RENT}\n2027-04,{RENT}\n")
    assert found.estimate == approx(36 * RENT)
    assert found.notes == ("No spend was given for Feb 2027 to Mar 2027, so the estimate takes the forecast there.",)


def test_dollars_are_converted_at_the_approved_rate():
    against = forecast("contract", currency="EUR", usd_per_unit=1.25)
    assert tracked(against, bill(charge(1_000, 50))).actual == approx(800)


def test_a_later_approval_leaves_out_the_months_before_it():
    entries, _ = kept(forecast("contract"), sheet("spend", 1, 2, RENT))
    found = compare(entries, forecast("contract", "2027-03-01"), 4, date(2027, 2, 20))
    assert (found.actual, found.difference) == (RENT, 0)
    assert "Jan 2027 to Feb 2027 are left out" in found.notes[0]
    assert compare(entries, forecast("contract", "2027-04-01"), 4, date(2027, 3, 20)) is None


@pytest.mark.slow
def test_a_bill_still_holds_what_was_prepaid_under_an_earlier_approval(tmp_path):
    first = approved(tmp_path, forecast("prepaid").inputs)
    second = approved(tmp_path, from_here(first, forecast("prepaid").inputs, "2027-07-10"))
    records = [first.record, second.record]
    keep_signatures(records, [first.signature, second.signature])
    against = forecast_of(second, records)
    found = tracked(against, bill(charge(RENT / 2, 730, "2027-07-01", "2027-08-01", EffectiveCost=RENT)))
    assert (found.forecast, found.estimate) == approx((RENT, 30 * RENT / 2))


@pytest.mark.slow
def test_a_per_token_plan_s_bill_and_its_pilot():
    service = serving(model="llama-3.3-70b", own_weights=False, max_tpot_ms=500)
    inputs = case(service, consider={"procurement": ["per-token"]})
    result = analyze_inputs(inputs)
    against = Forecast(inputs, result, result.advised)
    fees = charge(500, 9, "2027-06-01", "2027-07-01", ChargeDescription="Input tokens", ProviderName="")
    assert tracked(against, bill(fees)).forecast == approx(against.cash[against.where("line", "per_token"), 5].sum())
    in_the_pilot = tracked(against, sheet("spend,rps", (against.cash[:, 0].sum() + 900, 40)))
    assert (in_the_pilot.price_effect, in_the_pilot.unsplit + in_the_pilot.volume_effect) == approx((0, 900))


def test_the_range_comes_from_the_draws():
    against = forecast("hourly")
    found = tracked(against, sheet("spend", 1, 1, 1))
    whole, interval = against.plan.tco_interval, found.forecast_interval
    assert (found.ranges_from, found.approved_interval.high) == ("draws", approx(whole.high))
    assert (interval.low, interval.high) == approx((whole.low / 12, whole.high / 12)) and whole.low < whole.high


def test_a_record_of_the_first_release_is_tracked_with_a_scaled_range(tmp_path):
    report = open_report(unpack(RELEASES[0], "workspace", tmp_path) / "reports/lab/v2/inputs.json")
    against, plan = Forecast(report.inputs, report.result, report.result.advised), report.result.advised
    rows = (f"{day},{cash}" for day, cash in zip(against.opens[:8], against.cash.sum(axis=0), strict=False))
    found = tracked(against, "\n".join(("month,spend", *rows)))
    assert (found.ranges_from, found.estimate) == ("total", approx(plan.spend))
    assert found.approved_interval.high - plan.spend == approx(plan.tco_interval.high - plan.tco)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["frontier-70b", "owned-cluster", "three-bids", "coding-agents", "edge-kiosks"])
def test_any_figures_add_up(name):
    against, generator = of_example(name), random.Random(17)
    assert against.cash.sum() == approx(against.plan.spend)
    usual = against.cash.sum(axis=0)
    as_forecast = tracked(against, "\n".join(("month,spend", *map("{},{:.4f}".format, against.opens[:9], usual))))
    assert (as_forecast.timing_effect, as_forecast.estimate) == approx((0, against.plan.spend), abs=1)
    for _ in range(10):
        pick = generator.choice
        rows = (
            f"{day},{usual[at] * generator.uniform(0, 2.5):.2f},{pick(['', 0, 9_000])},{pick(['', 30])}"
            for at, day in enumerate(against.opens[:9])
        )
        found = tracked(against, "\n".join(("month,spend,gpu_hours,rps", *rows)))
        for month in found.months:
            assert month.price + month.volume + month.timing + month.unsplit == approx(month.actual - month.forecast)
        assert found.estimate >= found.actual
