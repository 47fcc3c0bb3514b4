"""Per-token services as rivals: stand-ins, unmeasured speeds, and where hosting breaks even."""

import pytest

from cases import PASSED, best_plan, case, quote, quoted, serving
from examples import example_report
from silicon_playbook.inputs.models.spellings import service_model_key
from silicon_playbook.load import load_inputs
from silicon_playbook.narrative import summary
from silicon_playbook.narrative.summary.bids import break_even
from silicon_playbook.study import analyze_inputs, recommend

HOSTING = quote("h100-sxm", "on-demand", 3)
CLOSED = {
    "procurement": "per-token",
    "provider": "acme",
    "model": "Oracle 2.5",
    "input_price": 0.01,
    "output_price": 0.02,
}


def agents(**changes):
    return serving(**{"model": "llama-3.1-70b", "acceptable_models": ["oracle-2-5"], "max_tpot_ms": 40, **changes})


def result_of(work=None, **sections):
    return analyze_inputs(quoted(work or agents(), quotes=[HOSTING, CLOSED], **sections))


@pytest.mark.slow
def test_a_closed_model_stands_in_only_where_it_is_acceptable():
    (placement,) = result_of().best.placements
    assert (placement.provider, placement.stand_in, placement.unmeasured) == ("acme", "oracle-2-5", True)
    assert result_of(agents(acceptable_models=[], own_weights=False)).best.placements[0].chips


@pytest.mark.slow
def test_a_stand_in_does_not_let_in_the_public_weights_of_a_model_that_is_your_own():
    work = serving(own_weights=True, acceptable_models=["claude-haiku-5-5"], max_tpot_ms=None)
    names = {o.accelerator_name for o in analyze_inputs(case(work)).options if o.procurement == "per-token"}
    assert names == {"claude-haiku-5-5 at Anthropic"}


def test_an_acceptable_model_with_no_price_draws_a_warning_with_the_nearest_name():
    (warning,) = case(serving(acceptable_models=["claude-sonet-5-5"])).prices.warnings
    assert "add a per-token quote" in warning
    assert "did you mean 'claude-sonnet-5-5'" in warning


@pytest.mark.parametrize("platforms", [["cuda"], ["cuda", "api"]])
def test_an_unmeasured_service_is_piloted_against_the_limit_with_no_accelerator(platforms):
    result = result_of(team={"platforms": platforms})
    assert result.recommendation.verdict == "pilot"
    assert result.plan(result.recommendation.fallback).placements[0].accelerator == "h100-sxm"
    assert [mark.mark for mark in result.adoption.pass_marks if mark.unit == "ms"] == [40]
    assert "accelerator" not in result.adoption.pilots_yaml


@pytest.mark.parametrize(
    ("measured", "verdict", "provider"),
    [
        ({"tpot_ms": 25}, "proceed", "acme"),
        ({"tpot_ms": 60}, "proceed", "vendor"),
        ({}, "pilot", "acme"),
        ({"tpot_ms": 25, "model": "other"}, "pilot", "acme"),
    ],
)
def test_its_pilot_settles_it_only_with_a_measurement_of_that_model(measured, verdict, provider):
    pilots = [{"provider": "acme", "workload": "serve", "checks": PASSED, **measured}]
    outline = recommend(quoted(agents(), quotes=[HOSTING, CLOSED], pilots=pilots))
    assert (outline.verdict, outline.plans[0].placements[0].provider) == (verdict, provider)


@pytest.mark.parametrize("limit", [{"max_tpot_ms": 2}, {"max_ttft_ms": 40}])
def test_a_limit_beyond_any_such_service_rules_it_out_with_that_reason(limit):
    result = result_of(agents(**limit))
    assert "beyond any such service" in result.bids[1].reason
    assert any("beyond any such service" in exclusion.reason for exclusion in result.excluded)


@pytest.mark.slow
def test_the_report_leaves_quality_to_the_reader():
    report = example_report("coding-agents", "workloads.agents.average_requests_per_second=0.1")
    assert any("your judgement" in caution for caution in summary.cautions(report))


@pytest.mark.slow
def test_hosting_wins_a_little_above_the_break_even_load_and_the_service_a_little_below():
    (crossing,) = example_report("coding-agents").result.break_evens
    assert crossing.hosting_wins_above
    for times, is_hosted in ((0.93, False), (1.07, True)):
        best = example_report("coding-agents", f"{crossing.key}={crossing.load * times}").result.best
        assert bool(best.placements[0].chips) == is_hosted


@pytest.mark.slow
@pytest.mark.parametrize("hosted_at_most", [5000.0, None])
def test_the_break_even_sentence_says_where_the_service_wins_again(hosted_at_most):
    (crossing,) = example_report("coding-agents").result.break_evens
    curve = {"load": 3.0, "loads": (1.0, 10.0, 100.0), "service_costs": (10.0, 100.0, 1000.0)}
    again = crossing.model_copy(update={**curve, "hosting_costs": (30.0, 50.0, hosted_at_most)})
    assert break_even(again).endswith("above that. At 100 requests a second, the service is the cheaper again.")
    assert break_even(again.model_copy(update={"hosting_costs": (30.0, 50.0, 400.0)})).endswith("above that.")


def test_a_prompt_pays_the_tier_that_takes_it(tmp_path):
    sheet = tmp_path / "tiers.csv"
    rows = "acme,llama-3.1-8b,1,2,4000\nacme,llama-3.1-8b,3,6,100000\n"
    sheet.write_text(f"provider,model,input_usd_per_mtok,output_usd_per_mtok,max_input_tokens\n{rows}")
    for tokens, usd in ((1000, 1), (20_000, 3)):
        work = serving(input_tokens=tokens, own_weights=False)
        profile = {"proposal": {"title": "Tiers"}, "workloads": [work], "consider": {"providers": ["acme"]}}
        assert best_plan(load_inputs(profile, price_files=[sheet])).placements[0].price.amount == usd


def test_a_hosts_p_for_a_decimal_point_names_the_same_model():
    assert service_model_key("accounts/fireworks/models/glm-5p3") == service_model_key("zai-org/GLM-5.3")
