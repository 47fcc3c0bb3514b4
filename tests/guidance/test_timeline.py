"""The adoption timeline has the dates of the cash flows and the holdings."""

from datetime import date, timedelta

import pytest

from guidance_cases import chat, reserved, small_report
from silicon_playbook.scenario.calendar import months_after

PURCHASE = {"procurement": "purchase", "price": 30_000, "per": "chip", "lead_time_months": 3}
ON_DEMAND = {"procurement": "on-demand", "price": 8}
SIGNED = {"accelerator": "h100-sxm", "provider": "aws", "chips": 64, "price": 3, "per": "chip-hour"}


def day(month):
    return months_after(date(2027, 1, 1), month)


def spans(result):
    assert result.adoption.caveat is None
    return {phase.id: (phase.starts_on, phase.ends_on) for phase in result.adoption.phases}


def marked(result, words):
    return [milestone.on for milestone in result.adoption.milestones if words in milestone.name]


def paid(result, line, words=""):
    """The first day of those cash items, and the day after their last."""
    items = [item for item in result.best.items if item.line == line and words in item.what]
    return day(min(i.first_month for i in items)), day(max(i.first_month + i.months for i in items))


def held(result, kind):
    (chips,) = (holding.chips_by_month for holding in result.best.holdings if holding.kind == kind)
    months = [month for month, count in enumerate(chips) if count]
    return day(months[0]), day(months[-1] + 1)


def test_a_purchase_is_signed_on_the_first_day_and_rolled_out_as_it_is_paid_for():
    result = small_report(chat(), quotes=[PURCHASE, ON_DEMAND], months=36).result
    arrives = day(3)
    assert paid(result, "hardware")[0] == held(result, "bought")[0] == paid(result, "waiting")[1] == arrives
    assert spans(result) == {
        "terms": (day(0), day(0)),
        "trial": (day(0), day(0)),
        "interim": (day(0), arrives),
        "delivery": (day(0), arrives),
        "rollout": (arrives, arrives + timedelta(days=28)),
    }
    assert [(one.name, one.on) for one in result.adoption.milestones] == [("Sign", day(0)), ("In service", arrives)]


@pytest.mark.parametrize("pilot_months", [1, 5])
def test_a_pilot_and_its_port_last_as_long_as_they_are_paid_for(pilot_months):
    result = small_report(
        chat(),
        quotes=[reserved(24, accelerator="mi300x")],
        team={"hiring_months": 2, "porting_months": {"rocm": 3}},
        assumptions={"pilot_months": pilot_months},
    ).result
    found, signs = spans(result), day(2 + max(pilot_months, 3))
    assert found["hire"] == (day(0), day(2))
    assert found["trial"] == (day(2), date(2027, 3, 15))
    assert found["pilot"] == paid(result, "pilot") == (day(2), day(2 + pilot_months))
    assert found["port"] == paid(result, "porting", "Porting to") == (day(2), day(5))
    assert found["terms"][1] == found["rollout"][0] == paid(result, "rent")[0] == held(result, "contract")[0] == signs
    assert marked(result, "Decide") == [day(2 + pilot_months)]
    assert marked(result, "Sign") == marked(result, "In service") == [signs]
    assert f"for {pilot_months} month" in result.adoption.next_step


def test_a_refresh_is_ordered_so_that_it_arrives_as_the_commitment_ends():
    commitments = [{**SIGNED, "ends": "2027-09-30"}]
    result = small_report(chat(), quotes=[{**PURCHASE, "accelerator": "h200"}], commitments=commitments).result
    found, ends = spans(result), day(9)
    assert paid(result, "rent")[1] == held(result, "commitment")[1] == ends
    assert paid(result, "hardware")[0] == held(result, "bought")[0] == found["rollout"][0] == ends
    assert found["trial"][1] == found["terms"][1] == day(6)
    assert found["delivery"] == (day(6), ends)
    assert marked(result, "The reservation of 64 H100 SXM chips at AWS ends") == [ends]
    assert result.adoption.next_step == (
        "By 10 Jun 2027, ask acme for terms. By 17 Jun 2027, start a 14-day"
        " trial of “chat” on H200s. The costs assume that you then sign on 1 Jul 2027."
    )


def test_an_extension_is_signed_when_the_commitment_ends():
    result = small_report(chat(), quotes=[reserved(15)], commitments=[{**SIGNED, "ends": "2027-09-30"}]).result
    assert spans(result)["terms"][1] == paid(result, "rent", "Contract for")[0] == day(9)
    assert result.adoption.next_step.startswith("Carry on with the chips in hand")


@pytest.mark.parametrize(("months", "renewals"), [(36, [day(12), day(24)]), (60, [day(12)])])
def test_renewals_are_marked_though_the_count_of_chips_stays_the_same(months, renewals):
    result = small_report(chat(), quotes=[reserved(12)], months=months).result
    assert marked(result, "Renew") == renewals
    assert bool(marked(result, "(the first of 4)")) == (months == 60)


def test_a_step_of_a_ramp_is_no_new_signature():
    ramp = [{"from": "2027-01-01", "chips": 64}, {"from": "2027-07-01", "chips": 128}]
    result = small_report(chat(), quotes=[reserved(24, ramp=ramp)]).result
    assert marked(result, "Sign") == [day(0)]
    assert marked(result, "rises to 128") == [day(6)]


def test_hardware_that_wears_out_is_replaced_when_it_is_paid_for_again():
    result = small_report(chat(), quotes=[PURCHASE], months=48, assumptions={"hardware_life_years": 3}).result
    assert marked(result, "worn out") == [months_after(paid(result, "hardware")[1], -1)] == [day(39)]


def test_a_sale_is_marked_and_named_in_the_next_step():
    owned = [{"accelerator": "h100-sxm", "chips": 512, "resale_value": 20_000}]
    result = small_report(chat(), quotes=[ON_DEMAND], owned=owned).result
    assert marked(result, "Sell") == [day(0)]
    assert f"selling {result.best.holdings[0].sold_by_month[0]} H100 SXM chips on 1 Jan" in result.adoption.next_step


def test_a_plan_that_signs_nothing_has_no_terms():
    result = small_report(chat(), quotes=[ON_DEMAND]).result
    assert (result.adoption.route, list(spans(result))) == ("commit", ["trial", "rollout"])
    assert (result.adoption.vendor_terms, marked(result, "Sign")) == ((), [])


def test_a_platform_that_the_team_runs_does_not_wait_for_the_pilot_of_another():
    tuning = {"name": "tune", "kind": "pretraining", "model": "llama-3.1-8b", "tokens": "5T", "runs_per_year": 12}
    result = small_report(
        {**tuning, "deadline_days": 28},
        chat(starts="2027-07-01"),
        quotes=[reserved(24, price=12), reserved(18, accelerator="mi300x", price=0.1, max_chips=96)],
    ).result
    found = spans(result)
    assert result.adoption.route == "pilot"
    assert found["advance-trial"][1] == found["terms"][1] == day(0)
    assert found["pilot"] == paid(result, "pilot")
    assert found["rollout"][0] >= found["pilot"][1]
    assert result.adoption.pilots_yaml.count("checks:") == 1
    assert marked(result, "H100 SXM chips at acme")[0] == day(0) < marked(result, "Decide")[0]
    assert "Sign" not in [milestone.name for milestone in result.adoption.milestones]
