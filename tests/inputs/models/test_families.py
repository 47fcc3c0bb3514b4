import json
from pathlib import Path

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.models.config import from_config
from silicon_playbook.inputs.models.config_keys import ConfigKeys, _table

# Sizes that are no real model's, with what transformers 5.27.1 builds and caches for them.
COUNTED = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "fixtures" / "model-families.jsonl").read_text("utf-8").splitlines()
]
PLAIN = {
    "num_hidden_layers": 4,
    "hidden_size": 64,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "intermediate_size": 100,
    "vocab_size": 1000,
}


def plain(**changes):
    return from_config(PLAIN | changes, "plain")


@pytest.mark.parametrize("row", COUNTED, ids=lambda row: row["config"]["model_type"])
def test_a_family_has_the_size_that_its_code_builds(row):
    model = from_config(row["config"], "altered")
    assert model.total_params == pytest.approx(row["total_params"], rel=0.008)
    if row["kv_bytes"] is not None:
        cached = sum(group.layers * group.cached_values for group in model.attention if not group.is_index)
        assert 2 * cached == row["kv_bytes"]
    parts = model.attention_params + model.shared_expert_params + model.expert_params + model.lookup_params
    assert model.attention_params > 0
    assert parts < model.total_params


def test_no_family_is_sized_without_having_been_counted():
    assert sorted(ConfigKeys(row["config"]).family for row in COUNTED) == sorted(_table()["sized"])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model_type": "zebra"}, "'zebra' is not a family whose layers are known"),
        ({"model_type": "gpt5"}, "'gpt5' is not a family"),
        ({"model_type": "llama5", "architectures": ["LlamaForCausalLM"]}, "'llama5' is not a family"),
        ({"architectures": ["ZebraForCausalLM"]}, "architectures: 'ZebraForCausalLM' is not a family"),
        ({"model_type": "llava", "text_config": PLAIN | {"model_type": "zebra"}}, "'zebra' is not a family"),
        ({"model_type": "longcat_flash"}, "'longcat_flash' has a choice of experts that do nothing"),
        ({"num_loops": 3}, "model_type: is missing, so the meaning of num_loops is unknown"),
        ({"hidden_act": "relu2"}, "the meaning of hidden_act"),
        ({"model_type": "mixtral"}, "experts: is missing"),
    ],
)
def test_an_unknown_family_is_not_taken_for_a_llama(changes, words):
    with pytest.raises(InputError, match=words):
        plain(**changes)


@pytest.mark.parametrize(
    ("config", "kind"),
    [
        (PLAIN | {"model_type": "wav2vec2"}, "an encoder,"),
        (PLAIN | {"model_type": "camembert"}, "an encoder,"),
        ({"model_type": "vit", "hidden_size": 768}, "an encoder,"),
        ({"model_type": "clip", "text_config": PLAIN | {"model_type": "clip_text_model"}}, "an encoder,"),
        (PLAIN | {"model_type": "zebra", "architectures": ["ZebraForMaskedLM"]}, "an encoder,"),
        (PLAIN | {"model_type": "gemma3_text", "head_dim": 8, "use_bidirectional_attention": True}, "an encoder,"),
        ({"model_type": "whisper", "d_model": 384}, "an encoder-decoder"),
        ({"is_encoder_decoder": True, "text_config": PLAIN | {"model_type": "llama"}}, "an encoder-decoder"),
        ({"_class_name": "UNet2DConditionModel", "in_channels": 4}, "a diffusion model"),
        (PLAIN | {"model_type": "llada"}, "a diffusion model"),
    ],
)
def test_a_network_of_another_kind_is_told_what_to_give(config, kind):
    with pytest.raises(InputError) as caught:
        from_config(config, "other")
    (problem,) = caught.value.problems
    assert f"is {kind}" in problem.message
    assert "flops_per_sample" in problem.message


def test_its_class_names_the_family_of_a_config_without_a_type():
    assert plain().total_params - plain(architectures=["ArceeForCausalLM"]).total_params == 4 * 64 * 100
    assert "names no model_type" in plain().note


def test_a_family_default_stands_for_a_key_left_out_and_is_noted():
    model = plain(model_type="qwen3")
    assert (model.kv_bytes_per_token, "head_dim 128" in model.note) == (4 * 2 * 4 * 128 * 2, True)
    assert plain(model_type="mistral", sliding_window=None).attention[0].window is None
