"""Blocks and queues on their own terms, hardware that is yet to ship, and chips with no price."""

from datetime import date

import pytest

from cases import FLAT_PRICES, PASSED, best_plan, case, quote, reason_for, serving, training
from listings import among, listing
from silicon_playbook.load import load_inputs
from silicon_playbook.narrative import summary
from silicon_playbook.present.chapters import options
from silicon_playbook.report import Report
from silicon_playbook.study import analyze_inputs

DEAR = listing("dear", 20.0, max_chips=9999)
BLOCK = listing("aws", 2.0, "block", offer_class="hyperscaler", chips=8)
QUEUE = listing("gcp", 2.0, "flex-start", offer_class="hyperscaler")
ONCE = {"runs_per_year": 1}


def way(offer, work):
    return best_plan(among([DEAR, offer], work)).placements[0].procurement


def test_a_block_is_paid_in_whole_weeks_at_its_own_price_and_in_advance():
    plan = best_plan(among([DEAR, BLOCK], training(**ONCE), finance=FLAT_PRICES | {"horizon_years": 1}))
    (held,) = plan.holdings
    whole = max(held.chips_by_month) * held.block_weeks * 168 * 2.0
    assert (held.kind, held.provider) == ("block", "aws")
    assert (plan.costs["rent"], held.committed, held.up_front) == pytest.approx((whole,) * 3)
    assert held.booking == "through Capacity Blocks, booked at most 56 days ahead, and paid for on booking"


@pytest.mark.parametrize("offer", [BLOCK, QUEUE])
def test_neither_serves(offer):
    assert way(offer, serving()) == "on-demand"


def test_a_block_has_a_largest_size_and_a_longest_term():
    big = {"model": "llama-3.1-70b", **ONCE}
    assert way(BLOCK, training(tokens="1T", deadline_days=60, **big)) == "block"
    assert way(BLOCK, training(tokens="1T", deadline_days=10, **big)) == "on-demand"
    assert way(BLOCK, training(tokens="10T", deadline_days=360, **big)) == "on-demand"


def test_a_queue_takes_only_short_runs_that_can_wait():
    assert way(QUEUE, training(tokens="20B")) == "on-demand"
    plan = best_plan(among([DEAR, QUEUE], training(tokens="20B", deadline_days=60, interruptible=True)))
    assert (plan.placements[0].procurement, plan.holdings[0].kind) == ("flex-start", "flex-start")
    assert plan.placements[0].days <= 7


def released(inputs, day, announced=False):
    chip = inputs.catalogue.accelerators["h200"].model_copy(update={"available_from": day, "announced": announced})
    catalogue = inputs.catalogue.model_copy(update={"accelerators": inputs.catalogue.accelerators | {"h200": chip}})
    return inputs.model_copy(update={"catalogue": catalogue})


@pytest.mark.parametrize(("announced", "month"), [(False, 6), (True, 9)])
def test_hardware_is_waited_for_until_it_ships(announced, month):
    inputs = among([DEAR, listing("new", 2.0, accelerator="h200")], serving())
    placed = best_plan(released(inputs, date(2027, 7, 1), announced)).placements[0]
    assert (placed.accelerator, placed.ready_month, placed.late_months) == ("h200", month, 0)
    assert placed.bridge


def test_a_quotes_own_date_replaces_the_makers():
    inputs = among([DEAR], serving(), quotes=[quote("h200", "on-demand", 2.0, available_from="2027-03-01")])
    assert best_plan(released(inputs, date(2027, 7, 1), True)).placements[0].ready_month == 2


def test_waiting_is_on_the_shortlist_even_where_it_loses():
    inputs = among([listing("now", 2.0), listing("new", 4.0, accelerator="h200")], serving())
    result = analyze_inputs(released(inputs, date(2027, 7, 1)))
    assert [plan.placements[0].ready_month for plan in result.plans] == [0, 6]


@pytest.mark.parametrize("procurement", ["on-demand", "purchase"])
def test_a_quote_at_the_price_to_win_wins_and_a_dearer_one_does_not(procurement):
    proposal = {"title": "A case", "start": "2027-01-01", "plan": [{"accelerator": "h200", "procurement": procurement}]}
    work, market = serving(average_requests_per_second=300), [listing("now", 3.0)]
    sections = {"proposal": proposal, "consider": {"accelerators": ["h100-sxm", "h200"]}}
    inputs = among(market, work, **sections)
    result = analyze_inputs(inputs)
    (entry,) = result.unpriced
    assert (entry.accelerator, entry.procurement, entry.workloads) == ("h200", procurement, ("serve",))
    assert any("would enter the best plan at" in text for text in result.proposed.reversals)
    assert "All of the work" in options.unpriced(Report(inputs, result))
    for times, winner in ((1, "h200"), (1.05, "h100-sxm")):
        offered = quote("h200", procurement, entry.price_to_win * times, includes_host=True)
        assert best_plan(among(market, work, quotes=[offered], **sections)).placements[0].accelerator == winner


@pytest.mark.slow
def test_the_bundled_unpriced_chips_get_a_price_to_win_that_a_setting_repeats():
    work = training(model="llama-3.1-70b", tokens="2T", deadline_days=60)
    sections = {
        "consider": {"accelerators": ["h100-sxm", "trainium3"]},
        "pilots": [{"workload": "train", "accelerator": "trainium3", "checks": PASSED}],
    }
    inputs = case(work, **sections)
    report = Report(inputs, analyze_inputs(inputs))
    (entry,) = report.result.unpriced
    assert summary.what_would_change(report)[-1].startswith("AWS Trainium 3 has no price to rent. A quote of $")
    assert (entry.accelerator, entry.procurement) == ("trainium3", "on-demand")
    pinned = case(work, assumptions={entry.key.removeprefix("assumptions."): entry.price_to_win}, **sections)
    assert analyze_inputs(pinned).best.placements[0].accelerator == "trainium3"


def test_the_decision_says_that_hardware_is_only_announced():
    inputs = released(among([DEAR, listing("new", 2.0, accelerator="h200")], serving()), date(2027, 7, 1), True)
    first = summary.cautions(Report(inputs, analyze_inputs(inputs)))[0]
    assert first.startswith("NVIDIA H200 is only announced")
    assert "from 1 Oct 2027" in first


@pytest.mark.parametrize(("last_day", "is_used"), [("2027-02-01", False), ("2027-09-01", True)])
def test_an_endpoint_that_retires_is_ruled_out_before_the_move_and_flagged_after(tmp_path, last_day, is_used):
    sheet = tmp_path / "tokens.csv"
    header = "provider,model,input_usd_per_mtok,output_usd_per_mtok,deprecation_date"
    sheet.write_text(f"{header}\nacme,llama-3.1-8b,0.1,0.1,{last_day}\n")
    profile = {"proposal": {"title": "A case", "start": "2027-01-01"}, "workloads": [serving(own_weights=False)]}
    inputs = load_inputs(profile | {"consider": {"providers": ["acme"]}}, price_files=[sheet])
    report = Report(inputs, analyze_inputs(inputs))
    assert bool(report.result.best) == is_used
    assert any("retires the model for “serve” on 1 Sep 2027" in text for text in summary.cautions(report)) == is_used


def test_with_only_an_unpriced_chip_to_consider_the_missing_price_is_the_first_obstacle():
    remedies = analyze_inputs(case(training(), consider={"accelerators": ["trainium3"]})).recommendation.remedies
    assert remedies[0].reason == "AWS Trainium 3 needs a quote, since no price is known for it"
    assert not any("not among" in remedy.reason for remedy in remedies)


def test_a_device_that_draws_too_much_is_said_to_have_slower_modes():
    kiosk = {"name": "kiosk", "kind": "edge", "model": "llama-3.2-1b", "devices": 10, "max_watts": 15}
    assert "slower modes down to 7 W" in reason_for("jetson-orin-nano", case(kiosk)).reason
