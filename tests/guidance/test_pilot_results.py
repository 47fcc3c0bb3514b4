"""The latest result counts, it is held against marks that do not move, and a failure leads to the fallback."""

from functools import cache

import pytest

from cases import PASSED, case, quote, quoted, serving, training
from silicon_playbook import formats
from silicon_playbook.demand.operators import unmet_needs
from silicon_playbook.demand.pilots.standings import standings
from silicon_playbook.narrative import summary
from silicon_playbook.present.chapters import adoption, decision
from silicon_playbook.present.memo.content import compose
from silicon_playbook.report import Report
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs, recommend

RUN = training(tokens="1T", runs_per_year=12, deadline_days=30)
BIDS = [quote("h100-sxm", "reserved-3y", 4), quote("mi300x", "reserved-3y", 0.5), quote("h100-sxm", "on-demand", 5)]
AMD = {"accelerator": "mi300x", "workload": "train"}
FAILED = {"checks": {"numerics": "fail"}}
SERVICE = {
    "procurement": "per-token",
    "provider": "acme",
    "model": "llama-3.1-8b",
    "input_price": 0.001,
    "output_price": 0.001,
}
JAN, FEB = {"date": "2027-01-10"}, {"date": "2027-02-10"}


def inputs_with(*pilots, quotes=BIDS, **sections):
    return quoted(RUN, quotes=quotes, pilots=[AMD | pilot for pilot in pilots], **sections)


def report_with(*pilots, **sections):
    inputs = inputs_with(*pilots, **sections)
    return Report(inputs, analyze_inputs(inputs))


@cache
def before():
    return report_with().result


def standing_of(*pilots):
    usual = {"accelerator": "h100-sxm", "workload": "serve", "chips": 1}
    (standing,) = standings(Scenario(case(serving(), pilots=[usual | pilot for pilot in pilots])))
    return standing


@pytest.mark.parametrize(
    ("first", "second", "counted"),
    [
        ({}, {}, [30]),
        (JAN, JAN, [30]),
        (JAN, FEB, [30]),
        (FEB, JAN, [20]),
        (FEB, {}, [30]),
        ({}, JAN, [30]),
        ({"precision": "bf16", "input_tokens": 1000}, {"input_tokens": 1024}, [30]),
        ({}, {"chips": 2}, [30, 20]),
        ({"input_tokens": 500}, {"input_tokens": 8000}, [30, 20]),
        ({}, {"tpot_ms": 1}, [20]),
    ],
)
def test_a_retest_on_the_same_hardware_replaces_the_earlier_speed(first, second, counted):
    standing = standing_of({"tpot_ms": 20} | first, {"tpot_ms": 30} | second)
    assert [one.measured["tpot_ms"] for one in standing.measurements] == counted


def test_a_retest_replaces_the_rate_with_the_time_but_not_a_first_token_that_it_did_not_time():
    standing = standing_of({"tpot_ms": 20, "tokens_per_second": 900, "ttft_ms": 80}, {"tpot_ms": 30})
    assert [dict(one.measured) for one in standing.measurements] == [{"tpot_ms": 30}, {"ttft_ms": 80}]


@pytest.mark.parametrize(
    ("pilots", "verdict", "accelerator"),
    [
        (({"checks": PASSED}, FAILED), "proceed", "h100-sxm"),
        ((FAILED | FEB, {"checks": PASSED} | JAN), "proceed", "h100-sxm"),
        ((FAILED, {"checks": PASSED}), "proceed", "mi300x"),
        (({"checks": PASSED | FAILED["checks"]}, {"checks": {"numerics": "pass"}}), "proceed", "mi300x"),
        (({"checks": PASSED}, {"checks": {"numerics": "unknown"}}), "proceed", "mi300x"),
        ((FAILED, {"checks": {"numerics": "pass"}}), "pilot", "mi300x"),
        (({"checks": PASSED, "chips": 8, "tokens_per_second": "9M"},), "pilot", "mi300x"),
    ],
)
def test_the_latest_outcome_of_each_check_decides(pilots, verdict, accelerator):
    outline = recommend(inputs_with(*pilots))
    assert (outline.verdict, outline.plans[0].placements[0].accelerator) == (verdict, accelerator)


def test_a_later_failure_takes_back_the_operators_that_a_pass_showed():
    def unmet(*outcomes):
        pilots = [{"accelerator": "tpu-v6e", "workload": "train", "checks": {"operators": one}} for one in outcomes]
        inputs = case(training(needs=["custom-router"]), pilots=pilots)
        return unmet_needs(inputs.profile.workloads[0], inputs.catalogue.accelerators["tpu-v6e"], Scenario(inputs))

    assert (unmet("fail", "pass"), unmet("pass", "fail")) == ([], ["custom-router"])


def test_a_failure_rules_out_a_new_platform_but_only_one_chip_of_the_teams_own():
    def best(failed):
        quotes = [*BIDS, quote("mi325x", "reserved-3y", 0.6), quote("h200", "reserved-3y", 7)]
        pilots = [FAILED | {"accelerator": accelerator} for accelerator in failed]
        return recommend(inputs_with(*pilots, quotes=quotes)).plans[0].placements[0].accelerator

    assert (best(["mi300x"]), best(["mi300x", "h100-sxm"])) == ("h100-sxm", "h200")


def test_a_service_that_fails_after_passing_gives_way_to_hosting():
    passed = {"provider": "acme", "workload": "serve", "tpot_ms": 20, "checks": PASSED}
    failed = {"provider": "acme", "model": "llama-3.1-8b", "workload": "serve", **FAILED}

    def provider(*pilots):
        quotes = [SERVICE, quote("h100-sxm", "on-demand", 3)]
        outline = recommend(quoted(serving(own_weights=False), quotes=quotes, pilots=list(pilots)))
        return outline.verdict, outline.plans[0].placements[0].provider

    assert (provider(passed, failed), provider(failed, passed)) == (("proceed", "vendor"), ("proceed", "acme"))


@pytest.mark.slow
@pytest.mark.parametrize(("of_the_mark", "outcome"), [(1, "pass"), (0.9, "miss")])
def test_the_mark_stays_where_it_was_and_a_miss_is_a_notice(of_the_mark, outcome):
    mark, chips = before().adoption.pass_marks[0], before().best.placements[0].training.pilot.chips
    first = {"chips": chips, "tokens_per_second": mark.predicted}
    report = report_with(first, first | {"tokens_per_second": of_the_mark * mark.mark, "checks": PASSED})
    result = report.result
    assert result.recommendation.verdict == "proceed"
    assert result.adoption.pass_marks[0] == mark.model_copy(
        update={"result": of_the_mark * mark.mark, "outcome": outcome}
    )
    assert f">{outcome.capitalize()}<" in adoption.pass_marks(report)
    is_miss = outcome == "miss"
    assert any("missed a pass mark" in warning for warning in result.warnings) == is_miss
    assert ("A pilot missed its pass mark" in decision.answer(report)) == is_miss
    assert ("missed a pass mark" in result.adoption.next_step) == is_miss
    assert any("pilots.0 is superseded by pilots.1: its tokens_per_second" in text for text in result.warnings)


@cache
def chat_with(**figures):
    work = serving(
        model="llama-3.3-70b",
        average_requests_per_second=60,
        input_tokens=1500,
        output_tokens=300,
        max_tpot_ms=50,
        precisions=["fp8"],
        disaggregation=False,
    )
    pilots = [{"workload": "serve", "accelerator": "h200", "chips": 2, "precision": "fp8"} | figures] if figures else []
    inputs = quoted(work, quotes=[quote("h200", "reserved-1y", 3)], pilots=pilots)
    return Report(inputs, analyze_inputs(inputs))


@pytest.mark.slow
def test_a_pilot_with_no_concurrency_is_held_to_the_load_that_its_figures_imply():
    assert chat_with().result.best.placements[0].chips_per_replica == 2
    implied, given = (chat_with(tokens_per_second=600, tpot_ms=18, **own).result for own in ({}, {"concurrency": 10.8}))
    mark = implied.adoption.pass_marks[0]
    assert (mark.measure, mark.outcome) == ("Output with 10.8 requests at once", "pass")
    assert (mark.mark, implied.adoption.pilot_notices) == (given.adoption.pass_marks[0].mark, [])


def test_a_miss_says_what_it_did_to_the_fleet_and_the_cost():
    was, result = chat_with().result.best, chat_with(tokens_per_second=600).result
    (notice,), now = result.adoption.pilot_notices, result.best
    assert now.tco > 2 * was.tco
    assert f"goes from {was.placements[0].chips} to {now.placements[0].chips} chips" in notice
    assert f"cost goes from {formats.money(was.tco, 'USD')} to {formats.money(now.tco, 'USD')}" in notice
    assert "It gives no concurrency, so that load is inferred" in notice


def test_one_users_speed_given_as_the_rate_is_set_aside_with_the_factor_and_the_fix():
    report = chat_with(concurrency=64, tokens_per_second=35, tpot_ms=28, ttft_ms=600)
    (notice,) = report.result.adoption.pilot_notices
    assert report.result.best.tco == chat_with().result.best.tco
    # 64 requests, over 28 ms a token and 600 ms spread over 300 tokens.
    assert "concurrency of 64 at a tpot_ms of 28 comes to about 2,130 tokens a second" in notice
    assert "is 35, which is lower by a factor of 61. That looks like one user's speed" in notice
    assert notice in summary.cautions(report)
    assert "A pilot is set aside" in decision.answer(report)


def test_a_smaller_gap_counts_with_a_notice():
    notices = chat_with(concurrency=64, tokens_per_second=1000, tpot_ms=28, ttft_ms=600).result.adoption.pilot_notices
    assert "is counted as it is written, but its figures disagree" in notices[0]


@pytest.mark.slow
def test_a_model_that_shares_a_chip_is_held_to_its_own_mark_and_not_to_the_limit():
    small = {"average_requests_per_second": 0.2, "max_tpot_ms": 200}
    work = (serving(**small), serving(name="other", model="llama-3.2-1b", **small))

    def marks(*pilots):
        result = analyze_inputs(quoted(*work, quotes=[quote("h100-sxm", "on-demand", 3)], pilots=list(pilots)))
        return [mark for mark in result.adoption.pass_marks if mark.figure == "tpot_ms" and "serve" in mark.subject]

    (was,) = marks()
    assert was.mark < 195
    (now,) = marks({"accelerator": "h100-sxm", "workload": "serve", "chips": 1, "concurrency": 3, "tpot_ms": 195})
    assert (now.mark, now.result, now.outcome) == (was.mark, 195, "miss")


@pytest.mark.slow
def test_passed_checks_with_no_measurement_are_a_notice_and_leave_a_trial_to_run():
    report = report_with({"checks": PASSED})
    (notice,) = report.result.adoption.pilot_notices
    assert "passed its checks with no measured speed" in notice
    assert notice in summary.cautions(report)
    assert report.result.adoption.pass_marks[0].outcome == "not measured"
    assert "trial" in [phase.id for phase in report.result.adoption.phases]


@pytest.mark.slow
def test_after_a_failure_everything_moves_to_the_fallback():
    proposal = {"title": "Move to AMD", "start": "2027-01-01", "plan": [{"accelerator": "mi300x"}]}
    report = report_with({"checks": PASSED} | JAN, FAILED | FEB, proposal=proposal)
    result, plan = report.result, report.result.adoption
    assert before().recommendation.verdict == "pilot"
    assert (result.recommendation.verdict, result.advised.id) == ("proceed", before().recommendation.fallback)
    assert result.proposed.outcome == "reject"
    assert "your pilot of “train” on AMD MI300X failed on numerics" in summary.headline(report)
    assert plan.next_step.startswith(
        "The pilot of “train” on AMD MI300X failed on numerics. Move to the fallback: Rent H100"
    )
    assert {"pilot", "port"}.isdisjoint(phase.id for phase in plan.phases)
    assert "MI300X" not in " ".join(step for phase in plan.phases for step in phase.steps)
    assert "mi300x" not in plan.pilots_yaml
    assert "ran on 10 Feb 2027, so give the profile a later start" in plan.next_step
    assert plan.pilots[0].superseded == (
        "For “train” on AMD MI300X, pilots.0 of 10 Jan 2027 is superseded by pilots.1 of 10 Feb 2027:"
        " its pass on numerics no longer counts.",
    )
    assert "A pilot failed" in decision.answer(report)
    assert "Move to the fallback" in str(compose(report))


def test_a_failure_with_nothing_to_fall_back_on_says_so():
    report = report_with(FAILED, quotes=BIDS[1:2], consider={"accelerators": ["mi300x"]})
    assert report.result.recommendation.verdict == "none"
    assert "No plan is left to fall back on." in report.result.adoption.next_step
    assert "A pilot failed" in decision.answer(report)
