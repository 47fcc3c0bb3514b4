"""Sizing chooses among one pool or two and narrow or wide experts, and says what it counts on."""

from functools import cache
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from cases import quote, quoted, serving
from chapters import run_chapter, words
from silicon_playbook import analyze
from silicon_playbook.demand.replicas import replicas_of
from silicon_playbook.narrative import summary
from silicon_playbook.report import Report
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[1] / "fixtures" / "decisions"
KIMI = {"model": "kimi-k2", "input_tokens": 4000, "output_tokens": 1000, "average_requests_per_second": 150}


@cache
def report(chip="gb200", pilots=(), **changes):
    work = serving(**KIMI | {"max_tpot_ms": 25} | changes)
    inputs = quoted(work, quotes=[quote(chip, "reserved-3y", 4)], pilots=[dict(pilot) for pilot in pilots])
    return Report(inputs, analyze_inputs(inputs))


def placed(**changes):
    return report(**changes).result.plans[0].placements[0]


def test_a_rack_serves_experts_at_a_tight_limit_on_far_fewer_chips():
    chips = {plan.placements[0].accelerator: plan.placements[0].chips for plan in analyze(CASES / "nvl72.yaml").plans}
    # InferenceX measured up to 4.4 times.
    assert 1.8 <= chips["b200"] / chips["gb200"] <= 4.4


def test_deepseeks_day_takes_more_than_its_own_fleet_and_at_most_twice():
    assert 2224 < analyze(CASES / "deepseek-day.yaml").plans[0].placements[0].chips <= 2 * 2224


def test_the_pools_add_up_to_the_replica_and_the_parts_to_the_first_token():
    placement = placed()
    split = placement.serving.disaggregation
    assert sum(pool.workers * pool.chips_per_worker for pool in (split.prefill, split.decode)) == (
        placement.chips_per_replica
    )
    # 61 layers keep 576 values of a byte for each of 4,000 tokens.
    assert split.transfer_gb == pytest.approx(61 * 576 * 4000 / 1e9)
    assert sum(placement.serving.ttft_parts_ms.values()) == pytest.approx(placement.ttft_ms)
    assert "others' prefill" not in placement.serving.tpot_parts_ms


def test_a_team_may_decline_either_layout_and_pays_what_it_was_told():
    free, narrow = placed(), placed(wide_expert_parallelism=False)
    one_pool, plain = placed(disaggregation=False), placed(disaggregation=False, wide_expert_parallelism=False)
    assert free.serving.complex_layout.declined_by == ("disaggregation", "wide_expert_parallelism")
    assert narrow.serving.layout["expert"] <= 8 < free.serving.layout["expert"]
    assert (one_pool.serving.disaggregation, plain.serving.complex_layout) == (None, None)
    assert free.chips < min(narrow.chips, one_pool.chips) <= max(narrow.chips, one_pool.chips) <= plain.chips
    assert plain.chips / free.chips == pytest.approx(free.serving.complex_layout.plain_over_chosen, rel=0.05)


def test_a_small_load_gets_a_plain_replica():
    assert placed(chip="b200", average_requests_per_second=0.2).serving.complex_layout is None


def test_a_looser_limit_never_takes_more_chips():
    chips = [placed(max_tpot_ms=limit).chips for limit in (18, 25, 40, 100)]
    assert chips == sorted(chips, reverse=True)


def test_prompts_do_not_pile_up_before_the_prefill_pool_where_nothing_limits_their_wait():
    placement = placed(max_tpot_ms=100)
    assert placement.ttft_ms < 0.15 * placement.tpot_ms * KIMI["output_tokens"]


def test_the_pages_show_the_layout_and_how_to_decline_it():
    page, split = " ".join(words(run_chapter("latency", report()).page).split()), placed().serving.disaggregation
    assert f"Decoding {split.decode.workers} {split.decode.chips_per_worker} Experts spread over" in page
    assert "within the 72 chips that the fast links join" in page
    assert "Cache transfer" in page
    assert any(
        "set disaggregation: false and wide_expert_parallelism: false" in one for one in summary.cautions(report())
    )


def test_only_a_pilot_of_two_pools_measures_two_pools():
    placement = placed()
    pilot = {
        "accelerator": "gb200",
        "workload": "serve",
        "chips": placement.chips_per_replica,
        "concurrency": placement.serving.concurrency,
        "tpot_ms": placement.tpot_ms,
    }
    for has_two in (False, True):
        inputs = report(pilots=(tuple((pilot | {"disaggregated": has_two}).items()),)).inputs
        replicas = replicas_of(inputs.profile.workloads[0], inputs.catalogue.accelerators["gb200"], Scenario(inputs))
        measured = [replica.curve for replica in replicas if replica.curve.grade == "measured"]
        assert all(curve.is_disaggregated == has_two for curve in measured)
    assert measured[0].pilot_ratio == pytest.approx(1, abs=0.1)


def test_a_fast_pilot_of_two_pools_does_not_speed_one():
    fast = {
        "accelerator": "gb200",
        "workload": "serve",
        "chips": 40,
        "tokens_per_second": 90_000,
        "disaggregated": True,
    }
    piloted = report(pilots=(tuple(fast.items()),), disaggregation=False).result
    assert piloted.plans[0].placements[0].chips == placed(disaggregation=False).chips
    assert any("sets no speed: it had separate pools" in warning for warning in piloted.warnings)


def test_a_pilot_of_one_pool_can_slow_two_but_not_speed_them():
    def ratios(tpot_ms):
        pilot = {"accelerator": "gb200", "workload": "serve", "chips": 8, "tpot_ms": tpot_ms}
        inputs = report(pilots=(tuple(pilot.items()),)).inputs
        replicas = replicas_of(inputs.profile.workloads[0], inputs.catalogue.accelerators["gb200"], Scenario(inputs))
        return {replica.curve.pilot_ratio for replica in replicas if replica.curve.is_disaggregated}

    assert ratios(4) == {1}
    assert min(ratios(40)) > 2


def test_allowing_speculation_never_takes_more_chips():
    dense = {"chip": "h200", "model": "llama-3.1-70b", "max_tpot_ms": 500}
    assert placed(**dense, speculative_decoding=True).chips <= placed(**dense).chips


def test_the_block_for_a_pilots_results_says_that_it_has_two_pools():
    inputs = quoted(serving(**KIMI | {"max_tpot_ms": 40}), quotes=[quote("mi355x", "reserved-3y", 3)])
    (pilot,) = YAML(typ="safe").load(analyze_inputs(inputs).adoption.pilots_yaml)["pilots"]
    assert pilot["disaggregated"] is True
