import json

import pytest

from silicon_playbook.inputs.workloads import unit_of_work

NETWORK = "{flops_per_sample: 8G, memory_gb: 0.1}"


@pytest.fixture
def workload(read):
    return lambda text: read("", f"workloads=[{{{text}}}]").profile.workloads[0]


def test_a_vision_model_is_given_on_the_workload(workload):
    found = workload("kind: edge, devices: 9, operations_per_frame: 30G, memory_gb: 50 MB")
    assert (found.name, found.model.flops_per_sample, found.model.memory_gb) == ("edge", 30e9, 0.05)
    assert (found.frames_per_second, found.input_tokens.low, found.precisions) == (30, 1, ("int8", "int4"))


def test_other_networks_count_samples(workload):
    found = workload(f"kind: pre-training, model: {NETWORK}, samples: 1.2M, global_batch: 256")
    assert (found.tokens.low, found.sequence_length, found.global_batch_tokens) == (1.2e6, 1, 256)


def test_a_batch_in_sequences(workload):
    found = workload("kind: finetuning, model: qwen3-8b, tokens: 1B, global_batch: 64, sequence_length: 2048")
    assert found.global_batch_tokens == 131_072


def test_a_config_is_found_beside_the_profile(workload, tmp_path):
    config = {"model_type": "llama", "hidden_size": 256, "num_hidden_layers": 3, "num_attention_heads": 4}
    (tmp_path / "config.json").write_text(json.dumps(config | {"intermediate_size": 512, "vocab_size": 1000}))
    assert workload("kind: finetuning, model: ./config.json, tokens: 1B").model.layers == 3


@pytest.mark.parametrize("written", ["p99", "99", "99%", "0.99"])
def test_a_percentile_has_one_reading(read, written):
    assert read("", f"workloads.chat.latency_percentile={written}").profile.workloads[0].latency_percentile == 0.99


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ("kind: sweep, model: qwen3-8b, tokens: 1B", "trials", "missing"),
        ("kind: finetuning, model: qwen3-8b, samples: 50k", "samples", "give tokens"),
        (
            "kind: finetuning, model: qwen3-8b, tokens: 1B, global_batch_tokens: 512",
            "global_batch_tokens",
            "sequences",
        ),
        ("kind: finetuning, model: {parms: 8B}, tokens: 1B", "model.parms", "did you mean 'params'"),
        ("kind: finetuning, model: absent.json, tokens: 1B", "model", "no such file"),
        (f"kind: finetuning, model: {NETWORK}, tokens: 1B, samples: 1B", "samples", "keep one"),
        (f"kind: edge, model: {NETWORK}, devices: 5, input_tokens: 90", "input_tokens", "language model"),
        ("kind: edge, devices: 5, operations_per_frame: 9G", "memory_gb", "missing"),
        ("kind: edge, model: qwen3-8b, devices: 1.000", "devices", "ambiguous"),
        ("model: qwen3-8b", "kind", "missing"),
    ],
)
def test_problems(problem, text, key, cause):
    found = problem("", f"workloads=[{{name: w, {text}}}]")
    assert found.key == f"workloads.w.{key}"
    assert cause in found.message


def test_names_must_differ(problem):
    assert "duplicated" in problem("", "workloads.tune.name=Chat").message


def test_the_number_of_workloads_is_limited(problem):
    assert "limit of 100" in problem("", f"workloads=[{'{kind: serving},' * 101}]").message


RL = "workloads.2={kind: reinforcement learning, name: rl, model: qwen3-32b, rollouts: 2M}"
BATCH = "workloads.2={kind: offline, name: batch, model: llama-3.3-70b, requests_per_month: 40M}"


def test_an_rl_workload_has_defaults_of_its_own(read):
    rl = read("", RL).profile.workloads[2]
    assert (rl.kind, rl.deadline_days, rl.sequence_length, rl.global_batch_tokens) == ("rl", 14, 5000, 5_120_000)
    assert rl.tokens.median == 1e10


def test_an_rl_batch_holds_whole_rollouts(read, problem):
    assert read("", RL, "workloads.rl.global_batch=64").profile.workloads[2].global_batch_tokens == 320_000
    assert "one sequence of 5,000 tokens" in problem("", RL, "workloads.rl.global_batch_tokens=4096").message


def test_rl_trains_a_language_model_in_a_format_that_can_train(read, problem):
    assert read("", RL, "workloads.rl.precisions=int4").profile.workloads[2].precisions == ("bf16", "int4")
    assert "needs a language model" in problem("", RL, f"workloads.rl.model={NETWORK}").message


def test_a_batch_workload(read):
    batch = read("", BATCH).profile.workloads[2]
    assert (batch.kind, batch.deadline_hours, batch.own_weights, batch.output_tokens.low) == ("batch", 24, True, 250)
    assert read("", BATCH, "workloads.batch.deadline_hours=2 days").profile.workloads[2].deadline_hours == 48
    assert unit_of_work(read("", BATCH, f"workloads.batch.model={NETWORK}").profile.workloads[2]) == "sample"


def test_a_per_token_quote_applies_to_batch_work(read):
    quote = "quotes: [{procurement: per-token, model: Llama-3.3-70B-Instruct, input_price: 1, output_price: 2}]"
    assert read(quote, BATCH, "workloads.batch.own_weights=false").profile.quotes[0].model == "llama-3.3-70b"


def test_a_pilot_takes_rl_as_training_and_batch_as_serving(read, problem):
    pilot = "pilots: [{accelerator: h200, workload: %s, chips: 8, concurrency: 64, tokens_per_second: 2000}]"
    assert read(pilot % "batch", BATCH).profile.pilots[0].concurrency == 64
    assert "is a training workload" in problem(pilot % "rl", RL).message
