from datetime import date
from functools import reduce

import pytest


def value_at(profile, key):
    return reduce(getattr, key.split("."), profile)


def test_all_problems_come_together_in_the_order_of_the_file(problems, tmp_path):
    found = problems(
        """\
        proposal:
          titel: A plan
        finance:
          discount_rate: 10
        facility:
          pue: 0.9
        team: {incumbent: h10O}
        workloads:
          - name: chat
            kind: serving
            model: lama-3.1-70b
            tokens: 4T
        """,
        whole=True,
    )
    assert [(problem.line, problem.key) for problem in found] == [
        (2, "proposal.titel"),
        (4, "finance.discount_rate"),
        (6, "facility.pue"),
        (7, "team.incumbent"),
        (9, "workloads.chat.average_requests_per_second"),
        (11, "workloads.chat.model"),
        (12, "workloads.chat.tokens"),
    ]
    assert {problem.file for problem in found} == {str(tmp_path / "profile.yaml")}
    assert "did you mean 'title'" in found[0].message
    assert "did you mean 'h100" in found[3].message
    assert "did you mean 'llama-3.1-70b'" in found[5].message


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("finance.budget=$50M", 50e6),
        ("finance.horizon_years=18 months", 1.5),
        ("finance.tax_rate=0.25", 0.25),
        ("facility.power_limit_kw=1.5 MW", 1500),
        ("facility.power_limit_kw=1,500", 1500),
        ("facility.liquid_cooling=Yes", True),
        ("facility.site=colo", "colocation"),
        ("proposal.start=1 April 2027", date(2027, 4, 1)),
        ("team.incumbent=NVIDIA H100 SXM5", "h100-sxm"),
        ("team.frameworks=[PyTorch, JAX]", ("pytorch", "jax")),
        ("team.platforms=CUDA", ("cuda",)),
        ("consider.procurement=[On Demand, 3yr]", ("on-demand", "reserved-3y")),
        ("consider.providers=[AWS]", ("aws",)),
    ],
)
def test_usual_spellings(read, setting, value):
    assert value_at(read("", setting).profile, setting.partition("=")[0]) == value


def test_says_which_variant_was_taken(read):
    found = read("team: {incumbent: H100}", "workloads.chat.model=meta-llama/Llama-3.1-70B-Instruct")
    said = {warning.key: warning.message for warning in found.warnings}
    assert "(h100-sxm)" in said["team.incumbent"]
    assert "(llama-3.1-70b)" in said["workloads.chat.model"]
    assert read("", "workloads.chat.model=Llama-3.1-70B").warnings == ()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("finance.discount_rate=10", "write 10%"),
        ("finance.discount_rate=1", "ambiguous"),
        ("finance.budget=-5M", "above zero"),
        ("finance.budget=.nan", "expected a number"),
        ("finance.budget=1M to 2M", "one number"),
        ("finance.budget=€6M", "no rate for EUR"),
        ("finance.horizon_years=31", "at most 30"),
        ("finance.usd_per_unit=1.1", "must be 1"),
        ("facility.pue=0.9", "at least 1"),
        ("facility.pue=1,450", "ambiguous"),
        ("facility.pue=145%", "percentage"),
        ("facility.power_price_per_kwh=0.15 to 0.08", "reversed"),
        ("facility.liquid_cooling=maybe", "true or false"),
        ("team.monthly_cost=14.000", "ambiguous"),
        ("facility.power_limit_kw=2.000", "ambiguous"),
        ("finance.budget=" + "1," * 200, "expected a number"),
        ("team.engineers=$3", "money"),
        ("team.frameworks=[]", "empty"),
        ("team.porting_months.nueron=3", "did you mean 'neuron'"),
        ("team=5", "expected a mapping"),
        ("proposal.start=03/04/2027", "day or the month"),
        ("proposal.start=0227-01-01", "from 2000"),
        ('proposal.title="a\\e[31m"', "control character"),
        ("workloads=[]", "at least one"),
        ("workloads=null", "at least one"),
        ("schema=2", "schema 1"),
        ("workloads.chat.spare_replicas=1.5", "whole number"),
        ("workloads.chat.kind=servng", "did you mean 'serving'"),
        ("workloads.chat.max_tpot_ms=[1]", "not a list"),
        ("assumptions.spare_share=1%", "did you mean 'spares_share'"),
        ("assumptions.spares_share=150%", "at most 100%"),
        ("assumptions.price:x=-1", "above zero"),
    ],
)
def test_impossible_and_ambiguous_values_are_refused_with_their_cause(problem, setting, cause):
    found = problem("", setting)
    assert found.key == setting.partition("=")[0]
    assert cause in found.message


@pytest.mark.parametrize("setting", ["facility.power_price_per_kwh=12", "team.monthly_cost=216k", "facility.pue=4"])
def test_unlikely_values_are_warnings(read, setting):
    (warning,) = read("", setting).warnings
    assert warning.key == setting.partition("=")[0]
    assert "unlikely" in warning.message


def test_a_per_token_quote_that_no_workload_can_use_is_a_warning(read):
    quote = "quotes: [{procurement: per-token, model: llama-3.1-8b, input_price: 1, output_price: 2}]"
    assert "not used" in read(quote).warnings[0].message
    assert read(quote, "workloads.chat.own_weights=false").warnings == ()


def test_a_range_carries_its_valid_bounds(read):
    pue = read("facility: {pue: 1.05 to 1.6}").profile.facility.pue
    assert (pue.low, pue.high, pue.minimum, pue.maximum) == (1.05, 1.6, 1, 10)


@pytest.mark.parametrize("title", ["<script>x</script>", "$5M and $6M", "{{ 7*7 }}", "a | b: c # d", "=SUM(A1)", "no"])
def test_text_stays_text(read, title):
    assert read("", f"proposal.title={title}").profile.proposal.title == title


def test_a_comma_in_a_flow_mapping_is_never_misread(problem):
    assert "in quotes" in problem("team: {monthly_cost: 18,000}").message


def test_a_comma_in_a_mapping_of_names_is_never_misread(problem):
    assert problem("team: {porting_months: {neuron: 1,5}}").key == "team.porting_months.5"


def test_a_name_with_no_value_is_left_out(read):
    assert read("team: {porting_months: {neuron: null, xla: 2}}").profile.team.porting_months.keys() == {"xla"}


def test_one_name_in_two_spellings_is_refused(problem):
    found = problem("team:\n  porting_months:\n    xla: 2\n    TPU: 3")
    assert (found.line, found.message) == (12, "the key xla is duplicated in another spelling; keep one")


def test_a_wrong_key_hides_no_rule_between_the_others(problems):
    found = problems("commitments: [{accelerator: h200, provider: aws, chips: x, price: 3, per: node, ends: 2030-01}]")
    assert [problem.key for problem in found] == ["commitments.0.chips", "commitments.0.per"]


def test_half_a_character_in_a_key_is_an_unknown_key(problem):
    assert "unknown key" in problem('team: {"\\ud800": 1}').message


class TestMoney:
    EUROS = "finance: {currency: EUR, usd_per_unit: 1.25}"

    def test_defaults_are_converted_from_dollars(self, read):
        found = read(self.EUROS)
        assert found.profile.team.monthly_cost.low == pytest.approx(14_400)
        assert found.warnings == ()

    def test_a_dollar_amount_is_converted_and_says_so(self, read):
        found = read(self.EUROS, "finance.budget=$5M")
        assert found.profile.finance.budget == pytest.approx(4e6)
        assert "converted to EUR" in found.warnings[0].message

    def test_assumptions_stay_in_dollars(self, read):
        profile = read(self.EUROS, "assumptions.edge_host_usd=$200").profile
        assert profile.assumptions["edge_host_usd"].low == 200

    def test_another_currency_needs_its_rate(self, problem):
        assert problem("finance: {currency: EUR}").key == "finance.usd_per_unit"

    def test_a_dollar_sign_is_ambiguous_beside_another_dollar(self, problem):
        assert "write US$" in problem("finance: {currency: CAD, usd_per_unit: 0.7, budget: $5M}").message


class TestWeights:
    def test_those_left_out_share_the_rest_of_a_whole(self, read):
        weights = read("weights: {cost: 40%}").profile.weights
        assert (weights.cost, weights.team) == (0.4, 0.15)

    def test_those_left_out_count_once_beside_a_multiple(self, read):
        weights = read("weights: {cost: 3}").profile.weights
        assert (weights.cost, weights.team) == (3, 1)

    def test_all_zero(self, problem):
        text = "weights: {workload_fit: 0, performance: 0, cost: 0, ecosystem: 0, team: 0}"
        assert "every weight is zero" in problem(text).message


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ("pilots: [{accelerator: h200, workload: chta}]", "pilots.0.workload", "did you mean 'chat'"),
        ("pilots: [{accelerator: h200, workload: tune, tokens_per_second: 9k}]", "pilots.0.chips", "missing"),
        (
            "pilots: [{accelerator: h200, workload: tune, checks: {scael: pass}}]",
            "pilots.0.checks.scael",
            "'scale'",
        ),
        ("claims: [{accelerator: h200, workload: tune, chips: 8}]", "claims.0.tokens_per_second", "missing"),
        (
            "claims: [{accelerator: h200, workload: tune, chips: 8, tpot_ms: 5}]",
            "claims.0.tpot_ms",
            "serving",
        ),
        ("owned: [{accelerator: h200}]", "owned.0.chips", "missing"),
        ("owned: {accelerator: h200, chips: 8}", "owned", "expected a list"),
        (
            "facility: {site: colocation}\nconsider: {data_must_stay_on_premises: true}",
            "facility.site",
            "own",
        ),
    ],
)
def test_sections_must_agree(problem, text, key, cause):
    found = problem(text)
    assert found.key == key
    assert cause in found.message
