"""Options gives the reason that binds, all that do, and the speed and fleet of what loses."""

from functools import cache
from typing import get_args

import pytest

from cases import case, every_candidate, quote, quoted, reason_for, serving, training
from chapters import run_chapter, words
from silicon_playbook.costs.flows import appraise
from silicon_playbook.narrative import options
from silicon_playbook.narrative.reasons import reason
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.report import Report
from silicon_playbook.scenario.limits import Ground, Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs

WAFER = quote("cs-3", "purchase", 2_500_000)
RENTAL = quote("h100-sxm", "on-demand", 3, provider="cloud")


def report_of(inputs):
    return Report(inputs, analyze_inputs(inputs))


def page_of(report):
    return " ".join(words(run_chapter("options", report).page).split())


def contender(report, accelerator):
    return next(one for one in report.result.contenders if one.accelerator == accelerator)


@cache
def wafer_in_a_small_room():
    return report_of(
        quoted(
            training(model="llama-3.1-70b", tokens="4T", deadline_days=90, runs_per_year=1),
            quotes=[WAFER, RENTAL],
            facility={"site": "own", "power_limit_kw": 1500, "rack_limit_kw": 20},
            proposal={"title": "A case", "start": "2027-01-01", "plan": [{"accelerator": "cs-3"}]},
        )
    )


@cache
def wafer_over_the_budget():
    return report_of(
        quoted(
            training(model="llama-3.1-70b", tokens="100B", deadline_days=20, runs_per_year=12),
            quotes=[WAFER, RENTAL],
            facility={"site": "colocation"},
            finance={"budget": 20_000_000},
            proposal={"title": "A case", "start": "2027-01-01", "plan": [{"accelerator": "cs-3"}]},
        )
    )


@pytest.mark.parametrize("ground", get_args(Ground))
def test_every_ground_has_words(ground):
    said = reason(Rejection("supply", ground, 8, 4, subject="Acme", details=("max_tpot_ms",)), "USD")
    assert len(said.split()) > 3
    assert "{" not in said


def test_every_limit_that_binds_is_given():
    report = wafer_in_a_small_room()
    wafer = next(one for one in report.result.excluded if one.accelerator == "cs-3")
    assert wafer.gates == ("deadline", "cooling", "rack", "power")
    for said in ("the deadline is 90 days", "liquid cooling", "over the limit of 20 kW", "limit of 1,500 kW"):
        assert said in page_of(report)
        assert said in report.result.bids[0].reason
        assert said in " ".join([report.result.proposed.because, *report.result.proposed.reasons])


def test_what_is_ruled_out_still_has_its_speed_and_fleet():
    report = wafer_in_a_small_room()
    wafer, winner = contender(report, "cs-3"), contender(report, "h100-sxm")
    assert (wafer.chips, wafer.expected_cost) == (192, None)
    assert wafer.days > 90 > winner.days == pytest.approx(report.result.best.placements[0].days)
    assert f"{round(wafer.days)} days a run" in page_of(report)


def test_both_latency_limits_are_given_where_both_are_missed():
    inputs = case(serving(max_tpot_ms=1, max_ttft_ms=2), consider={"accelerators": ["a10g"]})
    said = reason_for("a10g", inputs).reason
    assert "per output token, and the limit is 1 ms" in said
    assert "to the first token, and the limit is 2 ms" in said


@pytest.mark.slow
def test_a_small_instance_does_not_hide_what_stops_a_large_one():
    work = serving(model="llama-3.1-70b", average_requests_per_second=5000, max_tpot_ms=100)
    out = reason_for("trainium1", case(work, consider={"accelerators": ["trainium1"]}))
    assert out.gate == "supply"
    assert "cannot hold" not in out.reason


@pytest.mark.slow
def test_a_listed_accelerator_is_never_said_to_be_unlisted():
    def result_on(chip):
        return analyze_inputs(case(serving(precisions=["fp4"]), consider={"accelerators": [chip]}))

    assert result_on("h100-sxm").best.placements[0].precision == "fp4", "it widens the weights"
    lacking = result_on("trainium2")
    assert "no FP4 arithmetic" in lacking.recommendation.remedies[0].reason
    assert not any("not among" in remedy.reason for remedy in lacking.recommendation.remedies)


def test_missing_operators_neither_hide_the_room_nor_are_hidden_by_it():
    plan = [{"accelerator": "mi355x", "procurement": "purchase"}]
    report = report_of(
        quoted(
            serving(needs=["custom-attention"]),
            quotes=[quote("mi355x", "purchase", 30_000), RENTAL],
            facility={"site": "own"},
            proposal={"title": "A case", "start": "2027-01-01", "plan": plan},
        )
    )
    assert next(one for one in report.result.excluded if one.accelerator == "mi355x").gates == ("operators", "cooling")
    assert "custom attention" in report.result.proposed.because
    assert "liquid cooling" in report.result.proposed.reasons[1]


def test_a_price_that_is_no_offer_is_not_blamed_where_offers_exist():
    out = reason_for("h100-sxm", case(training(deadline_days=0.01), consider={"accelerators": ["h100-sxm"]}))
    assert (out.gate, len(out.reasons)) == ("deadline", 1)


def test_hardware_that_the_room_bars_is_costed_in_colocation():
    quotes = [quote("mi355x", "purchase", 30_000), RENTAL]
    barred = contender(report_of(quoted(serving(), quotes=quotes, facility={"site": "own"})), "mi355x")
    housed = contender(report_of(quoted(serving(), quotes=quotes, facility={"site": "colocation"})), "mi355x")
    assert (barred.in_colocation, barred.chips) == (True, housed.chips)
    assert barred.expected_cost == pytest.approx(housed.expected_cost, rel=0.02)


def test_a_chip_over_the_budget_is_not_also_listed_as_able():
    report = wafer_over_the_budget()
    assert {one.accelerator for one in options.offers_in_the_running(report)} == {"h100-sxm"}
    page = page_of(report)
    assert "Of 2 accelerators and services in scope, 1 can" in page
    assert "Cerebras CS-3, bought" not in page


def test_a_dear_chip_is_said_to_be_slower_for_the_money():
    report = wafer_over_the_budget()
    wafer, winner = contender(report, "cs-3"), contender(report, "h100-sxm")
    assert wafer.days_for_same_cost > 3 * winner.days
    assert "Cerebras CS-3 is slower for the money" in page_of(report)


def test_at_least_is_the_least_that_any_offer_pays_out():
    inputs = case(
        training(tokens="2T", runs_per_year=2), consider={"accelerators": ["mi355x"]}, finance={"budget": 1000}
    )
    scenario = Scenario(inputs)
    least = min(appraise(evaluate(one.plan, scenario).terms, scenario)[1] for one in every_candidate(scenario))
    assert (
        reason(Rejection("budget", "over_budget", least, 1000, "money"), "USD") in reason_for("mi355x", inputs).reason
    )


def test_runs_that_must_be_booked_are_not_called_on_demand():
    work = training(model="llama-3.1-70b", tokens="4T", deadline_days=90, runs_per_year=1)
    report = report_of(case(work, consider={"accelerators": ["tpu-v6e"], "procurement": ["on-demand"]}))
    assert report.result.best.placements[0].block_weeks
    assert "Google TPU v6e, in booked blocks, priced from the on-demand rate" in page_of(report)
    assert "Google TPU v6e, on demand" not in page_of(report)


def test_a_quotes_price_to_win_is_told_from_its_whole_plans():
    report = report_of(quoted(serving(), quotes=[RENTAL, quote("h200", "on-demand", 5)]))
    (target,) = (one for one in report.result.confidence.target_prices if "h200" in one.plan)
    assert "That is for this whole plan" not in options.what_it_would_take(report, target)
    deeper = target.model_copy(update={"cut": 1 - (1 - target.cut) / 5})
    assert "That is for this whole plan" in options.what_it_would_take(report, deeper)
    confidence = report.result.confidence.model_copy(update={"target_prices": (deeper,)})
    edited = Report(report.inputs, report.result.model_copy(update={"confidence": confidence}))
    assert "That is for this whole plan" in run_chapter("confidence", edited).page


def test_an_accelerator_that_only_a_claim_names_is_sized_and_judged_too():
    claim = {"accelerator": "l4", "workload": "serve", "chips": 1, "tpot_ms": 3}
    report = report_of(case(serving(max_tpot_ms=10), consider={"accelerators": ["h100-sxm"]}, claims=[claim]))
    claimed = contender(report, "l4")
    assert claimed.tpot_ms > contender(report, "h100-sxm").tpot_ms
    assert "not among the accelerators to consider; and at best it takes" in claimed.ruled_out[0]
