from datetime import date

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.load import load_checked

START = "proposal.start=2027-01-01"
OFFICE_HOURS = str([0] * 8 + [3] * 8 + [1] * 8)


def on_workloads(*settings):
    return [f"workloads.{setting}" for setting in settings]


def test_run_dates_are_sorted_keep_their_repeats_and_set_the_rate(read):
    found = read("", START, "workloads.tune.run_dates=[2027-10-01, 2027-01-01, 2027-10-01]")
    tune = found.profile.workloads[1]
    assert tune.run_dates == (date(2027, 1, 1), date(2027, 10, 1), date(2027, 10, 1))
    assert tune.runs_per_year.median == 1
    assert "workloads.tune.runs_per_year" not in [default.key for default in found.defaults]


def test_the_rate_of_dated_runs_is_over_the_workloads_own_span(read):
    settings = on_workloads("tune.starts=2029-07-01", "tune.ends=2035-01-01", "tune.run_dates=2029-12-31")
    assert read("", START, *settings).profile.workloads[1].runs_per_year.median == 2


@pytest.mark.parametrize(("loads", "peak"), [(OFFICE_HOURS, 2.25), (str([0.1] * 24), 1), (str([0] * 23 + [7]), 24)])
def test_the_load_by_hour_sets_the_peak(read, loads, peak):
    found = read("", f"workloads.chat.load_by_hour={loads}")
    assert len(found.profile.workloads[0].load_by_hour) == 24
    assert found.profile.workloads[0].peak_to_average.median == peak
    assert "workloads.chat.peak_to_average" not in [default.key for default in found.defaults]


@pytest.mark.parametrize(
    ("settings", "key", "cause"),
    [
        (["chat.starts=2027-06-01", "chat.ends=2027-06-01"], "chat.ends", "not after starts"),
        (["chat.ends=2027-01-01"], "chat.ends", "not after proposal.start"),
        (["chat.starts=2030-01-01"], "chat.starts", "finance.horizon_years"),
        (["tune.run_dates=[2027-03-01]", "tune.runs_per_year=2"], "tune.run_dates", "keep one of the two"),
        (["tune.run_dates=[2026-12-31]"], "tune.run_dates", "before proposal.start"),
        (["tune.run_dates=[2027-03-01]", "tune.starts=2027-04-01"], "tune.run_dates", "before starts"),
        (["tune.run_dates=[2030-01-01]"], "tune.run_dates", "when the horizon ends"),
        (["tune.run_dates=[2028-01-01]", "tune.ends=2028-01-01"], "tune.run_dates", "when the workload ends"),
        (["tune.run_dates=[2027-03-01]", "tune.ends=2027-01-01"], "tune.ends", "not after proposal.start"),
        (["tune.run_dates=[]"], "tune.run_dates", "is empty"),
        (["chat.run_dates=[2027-03-01]"], "chat.run_dates", "only of: pretraining, finetuning, sweep, rl"),
        (["chat.load_by_hour=[1, 2]"], "chat.load_by_hour", "expected 24 numbers"),
        ([f"chat.load_by_hour={[0] * 24}"], "chat.load_by_hour", "every hour is zero"),
        ([f"chat.load_by_hour={OFFICE_HOURS}", "chat.peak_to_average=2"], "chat.load_by_hour", "keep one of the two"),
    ],
)
def test_times_that_do_not_fit_are_refused(problem, settings, key, cause):
    found = problem("", START, *on_workloads(*settings))
    assert found.key == f"workloads.{key}"
    assert cause in found.message


def test_run_dates_need_a_start(problem):
    assert "needs proposal.start" in problem("", "workloads.tune.run_dates=[2027-03-01]").message


@pytest.mark.parametrize("start", [START, "proposal.start=null"])
@pytest.mark.parametrize(
    "load", ["kind: serving, average_requests_per_second: 40", "kind: batch, requests_per_month: 40M"]
)
def test_a_load_may_not_grow_past_its_limit(problem, start, load):
    workload = f"workloads.0={{name: w, model: qwen3-32b, growth_per_year: 300%, {load}}}"
    assert problem("finance: {horizon_years: 30}", start, workload).key == "workloads.w.growth_per_year"


def test_growth_counts_only_while_the_workload_runs(read):
    settings = on_workloads("chat.growth_per_year=300%", "chat.ends=2030-01-01")
    assert read("finance: {horizon_years: 30}", START, *settings).profile.workloads[0].ends == date(2030, 1, 1)


@pytest.fixture
def unstarted(tmp_path):
    """Loads a profile that leaves its start to the newest price."""

    def load(keys="", more=""):
        workload = f"{{kind: serve, model: qwen3-32b, average_requests_per_second: 40, {keys}}}"
        text = f"proposal: {{title: A}}\nfinance: {{horizon_years: 30}}\nworkloads: [{workload}]\n{more}"
        (tmp_path / "profile.yaml").write_text(text, encoding="utf-8")
        return load_checked(tmp_path / "profile.yaml")

    return load


@pytest.mark.parametrize(
    ("keys", "more", "place"),
    [
        ("ends: 2020-01-01", "", ("workloads.serving.ends", 3)),
        ("starts: 2099-01-01", "", ("workloads.serving.starts", 3)),
        ("growth_per_year: 300%, ends: 2099-01-01", "", ("workloads.serving.growth_per_year", 3)),
        ("", "owned: [{accelerator: h200, chips: 8, bought: 2099-01-01}]", ("owned.0.bought", 4)),
    ],
)
def test_the_dates_are_checked_against_the_newest_price_where_there_is_no_start(unstarted, keys, more, place):
    with pytest.raises(InputError) as caught:
        unstarted(keys, more)
    assert [(problem.key, problem.line) for problem in caught.value.problems] == [place]


def test_a_commitment_that_ended_before_the_newest_price_is_a_warning(unstarted):
    signed = "{accelerator: h200, provider: aws, chips: 8, price: 4, per: chip-hour, ends: 2020-01-01}"
    (warning,) = unstarted(more=f"commitments: [{signed}]").inputs.prices.warnings
    assert warning.startswith("profile: commitments.0.ends: is before the start")
