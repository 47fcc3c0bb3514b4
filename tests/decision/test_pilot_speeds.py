"""A pilot is held against physics, and calibrates the model from its own lengths, scale and precision."""

from pathlib import Path

import numpy as np
import pytest

from cases import PASSED, case, quote, quoted, serving, training
from silicon_playbook.demand.pilots.standings import standings
from silicon_playbook.demand.replicas import replicas_of
from silicon_playbook.demand.runs import training_curve
from silicon_playbook.errors import InputError
from silicon_playbook.inputs.measured import read_measured
from silicon_playbook.inputs.measured.figures import pilot_keys
from silicon_playbook.load import load_inputs
from silicon_playbook.narrative import summary
from silicon_playbook.present.chapters import decision
from silicon_playbook.report import Report
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs, recommend
from silicon_playbook.supply.services import services_for

LENGTHS = Path(__file__).parents[1] / "fixtures" / "pilot-lengths.yaml"
CHAT = serving(precisions=["fp8"], input_tokens=1000, output_tokens=500)
BATCH = {"name": "serve", "kind": "batch", "model": "llama-3.1-8b", "requests_per_month": "30M", "precisions": ["fp8"]}
RL = {"name": "train", "kind": "rl", "model": "llama-3.1-8b", "rollouts": "200k", "deadline_days": 10}
VISION = {"name": "serve", "kind": "serving", "model": "resnet-50", "average_requests_per_second": 500}
CLASSIFIER = {"name": "train", "kind": "pretraining", "model": "resnet-50", "samples": "1B", "deadline_days": 10}


def piloted(workload, *pilots):
    usual = {"accelerator": "h100-sxm", "workload": workload["name"], "chips": 1}
    return Scenario(case(workload, pilots=[usual | pilot for pilot in pilots]))


def curves(scenario):
    h100 = scenario.inputs.catalogue.accelerators["h100-sxm"]
    return {r.curve.chips: r.curve for r in replicas_of(scenario.profile.workloads[0], h100, scenario)}


def run_curve(scenario):
    h100 = scenario.inputs.catalogue.accelerators["h100-sxm"]
    return training_curve(scenario.profile.workloads[0], h100, "bf16", scenario)


def test_a_benchmark_of_short_prompts_does_not_size_long_ones():
    inputs = load_inputs(LENGTHS, None)
    report = Report(inputs, analyze_inputs(inputs))
    (placement,) = report.result.best.placements
    without = recommend(load_inputs(LENGTHS, None, ["pilots=[]"])).plans[0].placements[0]
    assert (placement.chips, placement.grade) == (without.chips, "calibrated")
    (notice,) = report.result.adoption.pilot_notices
    # 4 x 1,979 TFLOPS, over 30,000 x (137 + 39) GFLOPs of prompt and 512 x 218 GFLOPs of answer.
    assert "the dense peak allows at most 751 tokens a second, but tokens_per_second is 2,133" in notice
    assert "the compute floor is 668 ms, but ttft_ms is 410" in notice
    assert "give its input_tokens and output_tokens" in notice
    assert notice in report.result.warnings
    assert notice in summary.cautions(report)
    assert "A pilot is set aside" in decision.answer(report)


def test_a_trial_that_a_pilot_at_another_precision_leaves_to_run_keeps_its_mark():
    def to_meet(*pilots):
        result = analyze_inputs(quoted(BATCH, quotes=[quote("h100-sxm", "reserved-3y", 2)], pilots=list(pilots)))
        return [mark for mark in result.adoption.pass_marks if mark.result is None]

    pilot = {"accelerator": "h100-sxm", "workload": "serve", "chips": 2, "precision": "bf16", "tokens_per_second": 3000}
    assert to_meet(pilot) == to_meet() != []


def test_with_its_own_lengths_it_calibrates_and_the_trial_stays_as_it_was_agreed():
    result = analyze_inputs(load_inputs(LENGTHS, None, ["pilots.0.input_tokens=1000"]))
    before = analyze_inputs(load_inputs(LENGTHS, None, ["pilots=[]"]))
    (placement,), (was,) = result.best.placements, before.best.placements
    assert placement.grade == "calibrated"
    assert was.chips < placement.chips < 2 * was.chips
    assert not any("set aside" in warning for warning in result.warnings)
    assert result.adoption.pilots_yaml == before.adoption.pilots_yaml
    to_meet = [mark.mark for mark in result.adoption.pass_marks if mark.result is None]
    assert to_meet == [mark.mark for mark in before.adoption.pass_marks]


@pytest.mark.parametrize(
    ("workload", "pilot", "figure", "bound"),
    [
        (CHAT, {"tpot_ms": 2}, "tpot_ms", "memory bandwidth"),
        (CHAT, {"ttft_ms": 5}, "ttft_ms", "dense peak"),
        (CHAT, {"tokens_per_second": 600, "concurrency": 1}, "tokens_per_second", "memory bandwidth"),
        (CHAT, {"tpot_ms": 5, "ttft_ms": 50, "concurrency": 500}, "tokens_per_second", "memory bandwidth"),
        (CHAT, {"tpot_ms": 4, "precision": "bf16"}, "tpot_ms", "memory bandwidth"),
        (
            BATCH,
            {"tokens_per_second": 3000, "input_tokens": "20k", "output_tokens": 100},
            "tokens_per_second",
            "dense peak",
        ),
        (training(), {"chips": 8, "tokens_per_second": "2.7M"}, "tokens_per_second", "dense peak"),
        (
            training(),
            {"chips": 8, "tokens_per_second": "70k", "sequence_length": "128k"},
            "tokens_per_second",
            "dense peak",
        ),
        (RL, {"chips": 8, "tokens_per_second": "2.7M"}, "tokens_per_second", "dense peak"),
        (VISION, {"tokens_per_second": "5M"}, "tokens_per_second", "dense peak"),
        (CLASSIFIER, {"tokens_per_second": "1M"}, "tokens_per_second", "dense peak"),
    ],
)
def test_a_speed_beyond_physics_is_set_aside_and_its_checks_prove_nothing(workload, pilot, figure, bound):
    (standing,) = standings(piloted(workload, pilot | {"checks": PASSED}))
    assert [(breach.figure, breach.bound) for breach in standing.left_out[0].breaches] == [(figure, bound)]
    assert (standing.measurements, standing.checks) == ([], {})


@pytest.mark.parametrize(
    ("pilot", "is_gross"),
    [
        ({"tokens_per_second": 2200}, None),
        ({"tokens_per_second": 1700}, None),
        ({"tokens_per_second": 400, "ttft_ms": 60_000}, None),
        ({"tokens_per_second": 300, "concurrency": 500, "input_tokens": "30k", "tpot_ms": 60}, False),
        ({"tokens_per_second": 900}, False),
        ({"tokens_per_second": 8 * 2200, "chips": 64}, False),
        ({"tokens_per_second": 35}, True),
        ({"tokens_per_second": 35, "chips": 64}, True),
        ({"tokens_per_second": 1400, "concurrency": 8}, True),
    ],
)
def test_a_rate_far_from_the_concurrency_over_tpot_is_set_aside_but_an_honest_gap_is_not(pilot, is_gross):
    (standing,) = standings(piloted(CHAT, {"concurrency": 64, "tpot_ms": 28, "checks": PASSED} | pilot))
    (one,) = standing.left_out if is_gross else standing.measurements
    assert (one.disagreement and one.disagreement.is_gross, one.breaches) == (is_gross, ())
    assert standing.passed != bool(is_gross)


def test_no_real_benchmark_disagrees_with_itself_even_with_the_clients_cap_or_no_first_token(shared):
    files = [
        path
        for tool in ("vllm-bench", "sglang-bench", "aiperf", "guidellm")
        for path in (shared / "user-data" / tool).glob("*.json*")
    ]
    runs = [run for path in files for run in read_measured(path) if run.tpot_ms and run.concurrency]
    assert len(runs) > 10
    for run in runs:
        figures = pilot_keys(run) | {"date": None}
        loose = figures | {"ttft_ms": None, "concurrency": run.max_concurrency or run.concurrency}
        found = [standings(piloted(CHAT, {k: v for k, v in one.items() if v}))[0] for one in (figures, loose)]
        exact, rough = ((one.measurements or one.left_out)[0].disagreement for one in found)
        assert (exact, bool(rough and rough.is_gross)) == (None, False)


def test_drafts_can_beat_the_floor_of_one_token_a_read():
    (standing,) = standings(piloted(CHAT | {"speculative_decoding": True}, {"tpot_ms": 2}))
    assert (len(standing.measurements), standing.left_out) == (1, [])


def test_a_possible_time_is_kept_though_its_ratio_would_put_one_user_under_the_floor():
    plain = curves(piloted(CHAT))[1]
    users = int(plain.concurrency[-3])
    fast = curves(piloted(CHAT, {"concurrency": users, "tpot_ms": plain.tpot_ms[-3] / 2.5, "tokens_per_second": 9000}))
    assert fast[1].tpot_ms[-3] == pytest.approx(plain.tpot_ms[-3] / 2.5)
    assert plain.tpot_ms[0] / 2.5 < plain.bandwidth_floor_ms <= fast[1].tpot_ms[0]


@pytest.mark.parametrize(
    ("own", "as_run"),
    [
        ({"input_tokens": 8000}, {"input_tokens": 8000}),
        ({"output_tokens": 50}, {"output_tokens": 50}),
        ({"precision": "bf16"}, {"precisions": ["bf16"]}),
    ],
)
def test_a_pilot_that_ran_otherwise_carries_its_ratio_and_is_not_called_measured(own, as_run):
    twin, plain = curves(piloted(CHAT | as_run))[1], curves(piloted(CHAT))[1]
    figures = {"concurrency": int(twin.concurrency[8]), "tokens_per_second": 0.7 * twin.output_tokens_per_second[8]}
    far, near = (curves(piloted(CHAT, figures | pilot))[1] for pilot in (own, {}))
    assert far.output_tokens_per_second == pytest.approx(0.7 * plain.output_tokens_per_second)
    assert (far.grade, near.grade) == (plain.grade, "measured")
    assert near.throughput_log_sigma < far.throughput_log_sigma <= plain.throughput_log_sigma


def test_more_chips_than_any_replica_has_are_several_replicas():
    plain = curves(piloted(CHAT))
    largest = plain[max(plain)]
    users, rate = int(largest.concurrency[10]), largest.output_tokens_per_second[10]
    pilot = {"chips": 4 * largest.chips, "concurrency": 4 * users, "tokens_per_second": 4 * rate}
    assert curves(piloted(CHAT, pilot))[largest.chips].pilot_ratio == pytest.approx(1)


def test_chips_that_cannot_hold_the_model_set_no_speed():
    (standing,) = standings(piloted(serving(model="llama-3.1-405b"), {"tpot_ms": 400}))
    assert (standing.measurements, standing.left_out[0].unused) == ([], "layout")


@pytest.mark.parametrize(
    "workload", [training(sequence_length=32_768), RL | {"input_tokens": 768, "output_tokens": 32_000}]
)
def test_a_training_pilot_of_short_sequences_carries_its_ratio(workload):
    batch = {"global_batch_tokens": 2**22}
    short = {"sequence_length": 2048} if "sequence_length" in workload else {"output_tokens": 1280}
    twin, plain = (run_curve(piloted(one | batch)) for one in (workload | short, workload))
    at = int(np.flatnonzero(twin.chips == 16)[0])
    pilot = {"chips": 16, "sequence_length": 2048, "tokens_per_second": 0.9 * twin.tokens_per_second[at]}
    far = run_curve(piloted(workload | batch, pilot))
    assert far.tokens_per_second == pytest.approx(0.9 * plain.tokens_per_second)
    assert "measured" not in far.grades


@pytest.mark.parametrize(
    ("own", "ttft_ms", "carried_ms", "grade"),
    [
        ({}, 300, 300, "measured"),
        ({"input_tokens": 500}, 300, None, "extrapolated"),
        ({"input_tokens": 500}, 900, 900, "extrapolated"),
    ],
)
def test_short_prompts_at_a_service_can_show_only_that_it_is_too_slow(own, ttft_ms, carried_ms, grade):
    work = serving(own_weights=False, input_tokens="20k", max_ttft_ms=500)
    offer = {
        "procurement": "per-token",
        "provider": "acme",
        "model": "llama-3.1-8b",
        "input_price": 1,
        "output_price": 1,
    }
    pilot = {"provider": "acme", "workload": "serve", "tpot_ms": 20, "ttft_ms": ttft_ms, **own}
    scenario = Scenario(quoted(work, quotes=[offer, quote("h100-sxm", "on-demand", 2)], pilots=[pilot]))
    (speed,) = (one.speed for one in services_for(scenario.profile.workloads[0], scenario) if one.provider == "acme")
    assert (speed.tpot_ms, speed.ttft_ms, speed.grade) == (20, carried_ms, grade)


@pytest.mark.parametrize(
    ("workload", "key"), [(CHAT, "sequence_length"), (training(), "input_tokens"), (VISION, "input_tokens")]
)
def test_a_length_that_the_work_does_not_have_is_refused(workload, key):
    with pytest.raises(InputError, match=rf"pilots\.0\.{key}.*applies to"):
        piloted(workload, {key: 512})
