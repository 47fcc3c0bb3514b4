"""What a plan leaves to the reader is said, and nothing more."""

import pytest

from cases import quote, quoted, serving
from silicon_playbook.present.terminal import print_decision
from silicon_playbook.report import Report
from silicon_playbook.study import analyze_inputs

HOURLY = quote("h100-sxm", "on-demand", 8)


def signed(**changes):
    usual = {"accelerator": "h100-sxm", "provider": "old", "chips": 4, "price": 4, "per": "chip-hour"}
    return usual | {"ends": "2027-10-31"} | changes


def warnings(work=None, quotes=(HOURLY,), **sections):
    return " ".join(analyze_inputs(quoted(work or serving(), quotes=list(quotes), **sections)).warnings)


@pytest.mark.parametrize(("valid_until", "lapses"), [("2027-01-31", True), ("2027-11-01", False)])
def test_a_quote_that_lapses_before_the_plan_takes_it_up(valid_until, lapses):
    later = quote("h200", "reserved", 3, term_months=26, valid_until=valid_until)
    assert ("lapses on 31 Jan 2027" in warnings(quotes=[HOURLY, later], commitments=[signed(chips=16)])) == lapses


@pytest.mark.parametrize(("prepayment", "lost"), [("100%", True), ("10%", False)])
def test_credits_that_no_bill_is_left_for(prepayment, lost):
    offer = quote("h100-sxm", "reserved-3y", 2, prepayment=prepayment, credits="20k")
    assert ("$20k of the credits" in warnings(quotes=[offer])) == lost


@pytest.mark.parametrize(("ends", "rounded"), [("2027-03-06", True), ("2027-09-06", False)])
def test_a_service_that_whole_months_make_much_longer(ends, rounded):
    assert ("is costed for" in warnings(serving(starts="2027-03-03", ends=ends))) == rounded


def test_a_fleet_that_is_idle_only_because_a_load_is_not_divided():
    fleets = [signed(ends="2029-12-31"), signed(ends="2029-12-31", accelerator="a100-80gb")]
    assert "divide its load" in warnings(serving(average_requests_per_second=200), commitments=fleets)


@pytest.mark.parametrize("bought", ["2020-01-01", "2021-02-01"])
def test_old_chips_are_taken_to_last_a_year(bought):
    owned = [{"accelerator": "h100-sxm", "chips": 8, "bought": bought}]
    result = analyze_inputs(quoted(serving(), quotes=[HOURLY], owned=owned))
    assert result.best.holdings[0].chips_by_month == (8,) * 12 + (0,) * 24
    assert "one more year" in " ".join(result.warnings)


@pytest.mark.parametrize("dates", [{"ends": "2027-01-10"}, {"starts": "2030-01-01", "ends": "2030-12-31"}])
def test_a_commitment_with_no_month_in_the_horizon_is_still_named(dates, capsys):
    inputs = quoted(serving(), quotes=[HOURLY], commitments=[signed(**dates)])
    print_decision(Report(inputs, analyze_inputs(inputs)))
    assert "Pay for the reservation at old" in capsys.readouterr().out
