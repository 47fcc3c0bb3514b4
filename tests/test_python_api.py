"""`analyze`, `check` and `sweep` as an analyst calls them, and what a result prints."""

import copy
import gc
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from examples import example_report
from silicon_playbook import InputError, analyze, check, sweep, sweeping
from silicon_playbook.load import load_inputs
from silicon_playbook.scenario.scenario import Scenario
from workspaces import read_json, small_workspace, write_profile, write_sheet

DEADLINE, HORIZON = "workloads.tune.deadline_days", "finance.horizon_years"


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.chdir(small_workspace(tmp_path))
    return read_json(write_profile(tmp_path / "tuning.yaml"))


@pytest.mark.slow
def test_a_mapping_gives_its_file_s_result_and_is_left_as_it_was(profile):
    before = copy.deepcopy(profile)
    settings = [f"{DEADLINE}=3"]
    assert analyze(profile, settings=settings) == analyze("tuning.yaml", settings=settings)
    assert profile == before


@pytest.mark.parametrize(
    ("section", "key", "value", "written"),
    [
        ("finance", "budget", np.int64(5_000_000), "5M"),
        ("finance", "budget", 1e7, "10M"),
        ("finance", "budget", Decimal("2500.50"), "2500.5"),
        ("finance", "budget", None, "null"),
        ("finance", "discount_rate", np.float32(0.07), "7%"),
        ("proposal", "publish", np.False_, "no"),
        ("proposal", "publish", False, "no"),
        ("proposal", "start", date(2027, 3, 1), "2027-03-01"),
        ("proposal", "start", datetime(2027, 3, 1, 9), "2027-03-01"),
        ("proposal", "start", pd.Timestamp("2027-03-01"), "2027-03-01"),
        ("proposal", "start", np.datetime64("2027-03-01T09:00"), "2027-03-01"),
        ("consider", "providers", ("rival",), "rival"),
        ("consider", "providers", np.array(["rival"]), "rival"),
        ("consider", "providers", pd.Series(["rival"], index=[4]), "rival"),
    ],
)
def test_python_s_values_mean_what_their_text_does(profile, section, key, value, written):
    expected = load_inputs(profile, Path(), [f"{section}.{key}={written}"]).profile
    profile.setdefault(section, {})[key] = value
    assert load_inputs(profile, Path()).profile == expected


def test_a_range_is_text_and_a_float_is_never_ambiguous(profile):
    profile["workloads"][0] |= {"tokens": "10B to 30B", "deadline_days": 0.125}
    profile["finance"] = {"budget": 270.125}
    read = load_inputs(profile, Path()).profile
    assert (read.workloads[0].tokens.high, read.workloads[0].deadline_days) == (30e9, 0.125)
    assert read.finance.budget == 270.125


def test_a_mapping_s_paths_start_at_the_workspace(profile, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/shared.yaml").write_text("finance: {horizon_years: 2}")
    assert (
        load_inputs({**profile, "extends": Path("shared.yaml")}, tmp_path / "team").profile.finance.horizon_years == 2
    )


def test_a_mapping_has_its_file_s_errors(profile):
    def problems(*given, **options):
        with pytest.raises(InputError) as raised:
            check(*given, **options)
        return {(problem.key, problem.message) for problem in raised.value.problems}

    settings = ["finance.budgt=1", f"{HORIZON}=nan"]
    profile["finance"] = {"budgt": 1, "horizon_years": float("nan")}
    assert problems(profile) == problems("tuning.yaml", settings=settings)
    assert len(problems(profile)) == 2


def cyclic():
    finance = {}
    finance["budget"] = [finance]
    return finance


def nested(depth, width):
    value = 1
    for _ in range(depth):
        value = [value] * width
    return value


@pytest.mark.parametrize(
    ("finance", "message"),
    [
        (cyclic, r"finance\.budget\.0: holds itself"),
        (lambda: nested(5000, 1), "nested deeper than the limit"),
        (lambda: nested(15, 10), "finance: has more than the limit of 50,000 values"),
        (lambda: range(10**30), "has more than the limit of 50,000 values"),
        (lambda: ["x" * 600_000] * 2, "characters of text"),
        (lambda: {"budget": 10**5000}, r"finance\.budget: is too large"),
        (lambda: {"budget": object()}, r"finance\.budget: expected text.*type object"),
        (lambda: {"budget": b"5M"}, "type bytes"),
        (lambda: {"budget": np.ones((2, 2))}, "type ndarray"),
        (lambda: {None: 1}, "finance: a key must be a name, not None"),
    ],
)
def test_an_odd_mapping_is_refused(profile, finance, message):
    with pytest.raises(InputError, match=f"^profile mapping: .*{message}"):
        check({**profile, "finance": finance()})


@pytest.mark.parametrize("call", [analyze, check, lambda given: sweep(given, {HORIZON: [2]})])
@pytest.mark.parametrize("given", [None, 7, ["tuning.yaml"], b"tuning.yaml"])
def test_a_profile_of_another_type_is_refused(call, given):
    with pytest.raises(InputError, match=r"^profile: expected a file's path or a mapping"):
        call(given)


def test_a_result_prints_a_summary_and_its_html_is_escaped(profile):
    profile["proposal"]["title"] = "<b>Tuning</b>"
    write_sheet(Path("prices/odd.csv"), ("h100-sxm", "<i>odd", 1))
    result = analyze(profile, settings=["consider.providers=<i>odd, acme"])
    title, verdict, plan, cost, *_, see = repr(result).splitlines()
    assert str(result) == repr(result)
    assert (title, verdict.split()) == ("<b>Tuning</b>", ["Verdict:", "Proceed"])
    assert plan.endswith(result.best.label)
    assert "<i>odd" in plan
    assert "over 3 years (80% range $" in cost
    assert ".tables" in see
    page = result._repr_html_()
    assert "&lt;b&gt;Tuning" in page
    assert "&lt;i&gt;odd" in page
    assert "<b>" not in page
    assert "<i>" not in page


@pytest.mark.slow
def test_a_summary_gives_a_proposal_s_outcome_or_says_that_no_plan_fits(profile):
    assert "Reject (the proposal is to move to AWS Trainium 2)" in repr(example_report("trainium-migration").result)
    assert "No plan fits" in repr(analyze(profile, settings=["finance.budget=1"]))


def test_a_plan_and_a_placement_print_their_own_figures_alone(profile):
    plan = analyze(profile).best
    for part in (plan, plan.placements[0]):
        assert f"tco={part.tco}" in repr(part)
        assert max(len(repr(part)), len(str(part))) < 1200


@pytest.mark.slow
def test_each_row_of_a_sweep_is_what_analyze_gives(profile):
    cut = [write_sheet(Path("cut.csv"), ("h200", "rival", 2.5))]
    values = {"consider.providers": [["acme", "rival"], "rival"], "finance.budget": [None, 1]}
    cases = sweep(profile, values, settings=f"{HORIZON}=2", price_files=cut)
    assert list(cases["consider.providers"]) == [["acme", "rival"], ["acme", "rival"], "rival", "rival"]
    assert list(cases["finance.budget"]) == [None, 1, None, 1]
    assert list(cases.verdict) == ["proceed", "none"] * 2
    assert cases.loc[[1, 3], ["plan", "tco", "margin"]].isna().all(axis=None)
    for row, providers in ((cases.loc[0], "acme, rival"), (cases.loc[2], "rival")):
        result = analyze(profile, settings=[f"{HORIZON}=2", f"consider.providers={providers}"], price_files=cut)
        best, *others = result.plans
        assert (row.plan, row.label, row.tco, row.npv) == (best.id, best.label, best.tco, best.npv)
        assert (row.expected_cost, row.tco_high) == (best.expected_cost, best.tco_interval.high)
        assert row[["runner_up", "margin"]].dropna().tolist() == [
            value for rival in others[:1] for value in (rival.id, rival.expected_cost - best.expected_cost)
        ]
    assert cases.margin.notna().tolist() == [True, False, False, False]


@pytest.mark.slow
def test_a_sweep_judges_the_proposal_in_each_case(profile):
    cases = sweep(profile, {"proposal.plan": [{"accelerator": "h100-sxm"}, {"accelerator": "h200"}]})
    assert list(cases.outcome) == ["approve", "reject"]


@pytest.mark.slow
@pytest.mark.parametrize("years", [np.array([1, 2]), range(1, 3), pd.Series([1.0, 2.0], index=[7, 3])])
def test_a_sweep_takes_arrays_ranges_and_series(profile, years):
    cases = sweep("tuning.yaml", {HORIZON: years})
    assert list(cases[HORIZON]) == [1, 2]
    assert cases.tco[1] > 1.5 * cases.tco[0]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({HORIZON: [2, 3, "soon"]}, r"finance\.horizon_years: .*in the case finance\.horizon_years=soon"),
        ({HORIZON: [2], "finance.budgt": [1]}, "did you mean 'budget'"),
        ({"workloads.chat.tokens": ["1B"]}, "unknown workload 'chat'"),
        ({HORIZON: [3, 1], "workloads.tune.starts": ["2029-01-01", "2027-02-01"]}, "years=1, .*starts=2029"),
        ({HORIZON: [object()]}, r"finance\.horizon_years: expected text"),
        ({HORIZON: "23"}, "expected a list of values"),
        ({HORIZON: 2}, "expected a list of values"),
        ({HORIZON: []}, "the list is empty"),
        ({f"{HORIZON}=2": [1]}, "expected a profile's key"),
        ({}, "expected a mapping of keys to lists"),
        ([HORIZON], "expected a mapping of keys to lists"),
        ({HORIZON: range(10**30)}, "limit of 1,000 cases"),
        ({HORIZON: [2] * 40, DEADLINE: [9] * 26}, "limit of 1,000 cases"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_case_is_decided(profile, values, message, monkeypatch):
    monkeypatch.setattr(sweeping, "recommend", lambda inputs: pytest.fail("a case was decided"))
    with pytest.raises(InputError, match=message):
        sweep(profile, values)


@pytest.mark.slow
def test_a_sweep_keeps_no_case_s_search(profile, monkeypatch):
    alive, recommend = [], sweeping.recommend

    def counting(inputs):
        alive.append(sum(type(thing) is Scenario for thing in gc.get_objects()))
        return recommend(inputs)

    monkeypatch.setattr(sweeping, "recommend", counting)
    gc.collect()
    sweep(profile, {HORIZON: [1, 2, 3, 4]})
    assert alive[-1] <= alive[1]
