import json

import pytest

from cases import case
from chapters import run_chapter, words
from silicon_playbook.errors import InputError
from silicon_playbook.inputs.models.lookup import load_models, resolve_model
from silicon_playbook.inputs.models.networks import network_ids, network_of
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.narrative import summary
from silicon_playbook.report import Report
from silicon_playbook.study import analyze_inputs
from workspaces import playbook


@pytest.mark.parametrize(
    ("preset", "tokens", "gigaflops"),
    [
        ("bge-large-en-v1.5", 512, 335.0),
        ("all-minilm-l6-v2", 256, 6.04),
        # The counter gave 511.1 and 7,267, with the masked half of attention.
        ("qwen3-embedding-0.6b", 512, 511.1 - 30.06),
        ("qwen3-embedding-8b", 512, 7267 - 77.3),
    ],
)
def test_a_texts_flops_agree_with_pytorchs_counter(preset, tokens, gigaflops):
    assert network_of(preset, tokens).flops_per_sample == pytest.approx(gigaflops * 1e9, rel=0.035)


def test_an_image_takes_every_step_and_training_takes_one():
    assert network_of("sdxl").flops_per_sample == pytest.approx(100 * 6.761e12 + 10.58e12, rel=1e-3)
    assert network_of("sdxl", trains=True).flops_per_sample == pytest.approx(6.761e12)


def test_every_preset_is_found_by_its_names_and_says_what_it_rests_on(tmp_path):
    models = load_models()
    for name in network_ids():
        network = network_of(name)
        assert match_model(name, models) is None
        assert resolve_model(f"maker/{name.upper()}", models, tmp_path) == network
        assert resolve_model(network.name, models, tmp_path) == network
        assert all((network.preset.sample, network.preset.working, network.preset.source))
        assert network.memory_gb > 2e-9 * network.preset.params > 0


def test_a_misspelt_preset_is_suggested(tmp_path):
    with pytest.raises(InputError, match="did you mean 'whisper-large-v3'"):
        resolve_model("wisper-large-v3", load_models(), tmp_path)


def test_an_encoders_config_points_to_the_presets_of_its_family(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "wav2vec2", "hidden_size": 1024}', encoding="utf-8")
    with pytest.raises(InputError, match="such as wav2vec2-large or wav2vec2-base"):
        resolve_model("config.json", {}, tmp_path)


def test_a_workloads_length_sets_the_flops_of_a_text():
    index = {"kind": "batch", "model": "bge-m3", "requests_per_month": "1M", "input_tokens": 64}
    tune = {"kind": "finetuning", "model": "bge-m3", "samples": "1M", "sequence_length": 64, "global_batch": 32}
    index, tune = case(index, tune).profile.workloads
    assert index.model == tune.model == network_of("bge-m3", 64)
    assert (index.input_tokens.median, tune.sequence_length, tune.global_batch_tokens) == (1, 1, 32)


def test_a_text_beyond_what_the_model_reads_is_warned_of():
    (warning,) = case({"kind": "batch", "model": "gte-base", "requests_per_month": "1M", "input_tokens": 2000}).warnings
    assert "texts of 2,000 tokens, but the context of GTE base is 512 tokens" in warning


@pytest.mark.parametrize(
    ("workload", "said"),
    [
        ({"kind": "finetuning", "model": "bge-m3", "tokens": "1B"}, "write samples"),
        ({"kind": "edge", "model": "yolo11n", "devices": 1, "input_tokens": 9}, "applies only to a language model"),
    ],
)
def test_tokens_are_not_taken_for_samples(workload, said):
    with pytest.raises(InputError, match=said):
        case(workload)


@pytest.mark.slow
def test_a_preset_is_planned_as_extrapolated_and_its_sample_is_stated():
    calls = {"name": "calls", "kind": "batch", "model": "whisper-large-v3", "requests_per_month": "20M"}
    inputs = case(calls, consider={"accelerators": ["l4"], "procurement": ["on-demand"]})
    report = Report(inputs, analyze_inputs(inputs))
    (placement,) = report.result.plans[0].placements
    assert placement.grade == "extrapolated"
    assert "samples a second" in summary.outcome(report, placement)
    for chapter in ("decision", "workloads"):
        assert "window of up to 30 seconds of audio" in words(run_chapter(chapter, report).page)


@pytest.mark.slow
def test_the_command_shows_and_lists_presets(tmp_path):
    facts = json.loads(playbook(tmp_path, "model", "bge-m3", "--tokens", 128, "--json").stdout)
    assert (facts["sample"], facts["flops_per_sample"]) == ("one text of 128 tokens", pytest.approx(81.5e9, rel=1e-3))
    assert "2.77T" in playbook(tmp_path, "model", "whisper-large-v3").stdout
    assert "flux.1-dev" in playbook(tmp_path, "model").stdout
    assert "takes no --tokens" in playbook(tmp_path, "model", "sdxl", "--tokens", 5, status=2).stderr


@pytest.mark.parametrize(("model", "rate"), [("yolo11n", 30), ("whisper-small", 1 / 30), ("all-minilm-l6-v2", None)])
def test_a_device_keeps_up_with_what_its_network_reads(model, rate):
    (workload,) = case({"kind": "edge", "model": model, "devices": 3}).profile.workloads
    assert workload.frames_per_second == rate
