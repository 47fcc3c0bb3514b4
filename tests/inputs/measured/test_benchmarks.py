"""Synthetic results of serving benchmarks."""

import json

import pytest
from pytest import approx

VLLM = {
    "date": "20270203-101500",
    "model_id": "/home/someone/models/ours",
    "num_prompts": 200,
    "request_rate": "inf",
    "max_concurrency": 16,
    "duration": 50.0,
    "completed": 200,
    "total_input_tokens": 200_000,
    "total_output_tokens": 20_200,
    "mean_ttft_ms": 500,
    "mean_tpot_ms": 30,
}


def test_arrays_for_each_request_may_come_first_and_are_not_kept(one):
    arrays = {"generated_texts": ["a private answer " * 50] * 200, "itls": [[0.03] * 100] * 200}
    run = one(json.dumps(arrays | VLLM, indent=2))
    assert (run.requests_per_second, run.input_tokens, run.output_tokens, run.tokens_per_second) == (4, 1000, 101, 404)
    assert run.concurrency == approx(4 * 3.5)
    assert run.model == "ours"


def test_a_stated_latency_wins(one):
    assert one([VLLM | {"mean_e2el_ms": 3000}]).concurrency == 12


def test_a_run_of_embeddings_has_no_output(one):
    run = one([{"duration": 10, "completed": 500, "total_input_tokens": 64_000, "mean_e2el_ms": 160}])
    assert (run.requests_per_second, run.input_tokens, run.concurrency) == (50, 128, 8)
    assert (run.output_tokens, run.tokens_per_second, run.tpot_ms) == (None, None, None)


def test_failures_are_told(one):
    run = one([VLLM | {"num_prompts": 250}])
    assert (run.failed, run.requests_per_second) == (50, 4)
    assert "50 of 250 requests failed" in run.notes[0].text


@pytest.mark.parametrize(
    ("changes", "overloaded"),
    [
        ({"request_rate": 4.2}, False),
        ({"request_rate": 10, "max_concurrency": None, "mean_ttft_ms": 14_000}, True),
        ({"request_rate": 10}, None),
    ],
)
def test_a_server_is_overloaded_only_where_the_client_did_not_hold_back(one, changes, overloaded):
    assert one([VLLM | changes]).overloaded is overloaded


def test_a_run_that_completed_nothing_is_left_out_with_a_word(runs, refusal):
    dead = VLLM | {"completed": 0}
    (run,) = runs(json.dumps([dead, VLLM]))
    assert "1 run that completed no request" in run.notes[-1].text
    assert "no run that completed a request" in refusal([dead])


def test_sglangs_settings_are_not_read(one):
    run = one([VLLM | {"server_info": {"api_key": "sk-synthetic", "tp_size": 4, "model_path": "org/model"}}])
    assert (run.format, run.model) == ("SGLang", "org/model")
    assert "sk-synthetic" not in run.model_dump_json()


def test_aiperf_times_follow_their_units(one, refusal):
    export = {
        "request_throughput": {"unit": "requests/sec", "avg": 2},
        "request_count": {"avg": 100},
        "request_latency": {"unit": "sec", "avg": 3},
        "inter_token_latency": {"unit": "us", "avg": 9000},
        "output_sequence_length": {"avg": 300},
    }
    run = one([export])
    assert (run.seconds, run.concurrency, run.tpot_ms, run.tokens_per_second) == (50, 6, 9, 600)
    assert "has a time in 'ticks'" in refusal([export | {"request_latency": {"unit": "ticks", "avg": 3}}])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([VLLM, VLLM | {"duration": -1}], "run 2: duration: Input should be greater"),
        ([VLLM | {"duration": float("nan")}], "duration: Input should be a finite"),
        (json.dumps(VLLM)[:-20], "is not valid JSON"),
        ("", "is empty"),
        ("accelerator,price\nh100,2\n", "is in no known format"),
    ],
)
def test_bad_files_are_refused(refusal, content, message):
    assert message in refusal(content)
