"""No guess hides an overrun. The topped-up plan has 24 chips at $3, half prepaid each year, and more at $6."""

import pytest
from pytest import approx

from silicon_playbook import formats
from silicon_playbook.tracking import compare
from tracked import forecast, sheet, tracked

PREPAYMENT, PREPAID = 315_360, 26_280
RENT = 11_680


def usual_rent(plan):
    against = forecast(plan)
    return against.cash[against.where("line", "rent"), 1].sum()


def beyond(found):
    return approx(found.estimate - found.approved_spend, abs=1)


def gives(found, condition, estimate):
    said = f"If {condition}, the estimate is {formats.money(estimate, 'USD')}."
    return any(said in note for note in found.notes)


@pytest.mark.parametrize("excess", [0.93 * PREPAID, PREPAID])
@pytest.mark.parametrize("first", [PREPAYMENT, 0])
def test_hourly_rent_that_looks_like_the_full_rate_is_an_overrun(excess, first):
    rent = usual_rent("topped up") + excess
    found = tracked(forecast("topped up"), sheet("rent", rent + first, *[rent] * 5))
    assert (beyond(found), found.timing_effect) == (36 * excess, approx(first - PREPAYMENT))
    assert gives(found, "that is so", found.approved_spend + 36 * (excess - PREPAID))
    assert found.notes[0].endswith("To settle it, add a column of chip-hours.")


@pytest.mark.parametrize("first", [PREPAYMENT, 0])
def test_hours_settle_it_either_way(first):
    against, rent = forecast("topped up"), usual_rent("topped up") + PREPAID
    planned = against.hours[:, 0].sum()
    as_planned, more = (
        tracked(against, sheet("rent,hours", (rent + first, hours), *[(rent, hours)] * 3))
        for hours in (planned, planned + PREPAID / 6)
    )
    assert (beyond(as_planned), beyond(more)) == (0, 36 * PREPAID)
    assert "look like" in as_planned.notes[0]
    assert gives(as_planned, "the higher rent is an overrun", more.estimate)


@pytest.mark.parametrize("first", [18 * RENT, 0])
def test_a_rise_that_only_nears_the_full_rate_is_no_saving(first):
    found = tracked(forecast("prepaid"), sheet("rent", first + 0.92 * RENT, *[0.92 * RENT] * 3))
    assert beyond(found) == 36 * 0.42 * RENT


def test_the_full_rate_may_follow_the_calendar():
    january, *later = (16 * 24 * days for days in (31, 28, 31))
    found = tracked(forecast("prepaid"), sheet("rent", 18 * RENT + january, *later))
    assert found.timing_effect == approx(1.5 * RENT)


@pytest.mark.parametrize("first", [PREPAYMENT, 0])
def test_a_steady_excess_is_no_part_of_a_prepayment(first):
    rent = usual_rent("topped up") + 100_000
    found = tracked(forecast("topped up"), sheet("rent", rent + first, *[rent] * 10))
    assert beyond(found) == 36 * 100_000
    assert any(note.startswith("An excess that repeats") for note in found.notes)


def test_a_single_excess_before_a_prepayment_gives_both_estimates():
    rent = usual_rent("topped up")
    found = tracked(forecast("topped up"), sheet("rent", rent + PREPAYMENT, *[rent] * 9, rent + 90_000))
    assert (beyond(found), found.timing_effect) == (0, approx(90_000))
    assert gives(found, "it was an overrun", found.approved_spend + 90_000 + 25 * 30_000)


def test_rent_while_a_purchase_is_late_gives_both_estimates():
    found = tracked(forecast("bought"), sheet("spend", 20_000, 20_000))
    assert gives(found, "it goes on", 288_000 + 36 * 20_000)


def test_rent_that_falls_due_early_has_used_up_the_credits():
    against = forecast("hourly credits")
    rent = against.running[:, 0].sum()
    found = tracked(against, sheet("rent", 0, 0, 3 * 2 * rent - 30_000))
    assert (found.forecast, found.estimate) == (0, approx(36 * 2 * rent - 30_000))
    assert gives(found, "some are still to come", found.approved_spend)


def test_credits_that_were_never_seen_may_have_been_used_up():
    against = forecast("hourly credits")
    rent = against.running[:, 0].sum()
    found = tracked(against, sheet("rent", rent))
    assert beyond(found) == 0
    assert gives(found, "more use has already spent it", 36 * (rent + 30_000) - 30_000)


@pytest.mark.parametrize(("before", "excess"), [(0, 15_000), (2, 15_000), (0, 90_000)])
def test_a_steady_excess_is_no_early_run(before, excess):
    rent = usual_rent("run beside serving")
    found = tracked(forecast("run beside serving"), sheet("rent", *[rent] * before, *[rent + excess] * (5 - before)))
    assert (found.timing_effect, beyond(found)) == (0, (36 - before) * excess)


def test_an_early_run_beside_serving_gives_both_estimates():
    rent = usual_rent("run beside serving")
    found = tracked(forecast("run beside serving"), sheet("rent", *[rent] * 4, rent + 90_000))
    assert (found.timing_effect, beyond(found)) == (approx(90_000), 0)
    assert gives(found, "it was extra work", found.approved_spend + 90_000 + 31 * 30_000)


def test_the_estimate_is_worked_out_again_only_for_a_guess_that_was_made(monkeypatch):
    estimates, real = [], compare.estimate
    monkeypatch.setattr(compare, "estimate", lambda *given: estimates.append(given) or real(*given))
    tracked(forecast("hourly"), sheet("rent", *[1.1 * usual_rent("hourly")] * 3))
    assert len(estimates) == 1
    tracked(forecast("topped up"), sheet("rent", *[usual_rent("topped up") + PREPAID] * 3))
    assert len(estimates) > 2
