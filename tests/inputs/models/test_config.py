import csv
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.models.config import from_config
from silicon_playbook.inputs.models.lookup import load_models, read_model
from silicon_playbook.performance.model_facts import facts_of

# Each layer has 64 x 192 in attention, 3 x 64 x 100 in its feed-forward block and two norms: 31,616.
TINY = {
    "model_type": "llama",
    "num_hidden_layers": 4,
    "hidden_size": 64,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "intermediate_size": 100,
    "vocab_size": 1000,
}
MAMBA = {"mamba_n_heads": 8, "mamba_d_head": 16, "mamba_d_state": 10, "mamba_n_groups": 1, "mamba_d_conv": 4}


def tiny(**changes):
    return from_config(TINY | changes, "tiny")


def counts(model):
    return model.total_params, model.active_params, model.kv_bytes_per_token


def test_real_configs_and_their_presets_give_the_right_answers(shared):
    folder, presets = shared / "model-configs", load_models()
    rows = list(csv.DictReader((folder / "expected.csv").read_text(encoding="utf-8").splitlines()))
    assert len(rows) == 16
    for row in rows:
        right = tuple(int(row[key]) for key in ("total_params", "active_params", "kv_bytes_per_token_16bit"))
        assert counts(read_model(folder / row["file"])) == right, row["file"]
        assert counts(presets[row["file"].removesuffix(".json")]) == right, row["file"]


@pytest.mark.parametrize(
    ("name", "billions", "kv_bytes"),
    [
        ("gemma-4-26b-a4b", 26, 2 * 2 * (25 * 8 * 256 + 5 * 2 * 512)),
        ("nemotron-3-nano-30b-a3b", 31.6, 2 * 2 * 6 * 2 * 128),
        ("qwen3.5-27b", 27, 2 * 2 * 16 * 4 * 256),
        ("qwen3.5-397b-a17b", 397, 2 * 2 * 15 * 2 * 256),
        ("glm-5", 744, 2 * 78 * (512 + 64 + 128)),
        ("minimax-m2.5", 229, 2 * 2 * 62 * 8 * 128),
    ],
)
def test_recent_hybrids_charge_a_cache_only_to_layers_that_keep_one(shared, name, billions, kv_bytes):
    model = read_model(shared / "model-configs" / "recent" / f"{name}.json")
    assert model.total_params == pytest.approx(billions * 1e9, rel=0.05)
    assert model.kv_bytes_per_token == kv_bytes
    assert counts(load_models()[name]) == counts(model)


def test_counts_a_plain_model():
    assert counts(tiny()) == (4 * 31_616 + 64 + 128_000, 254_528, 4 * 2 * 4 * 8 * 2)
    assert tiny().matmul_params == 4 * 31_488 + 64_000


def test_tied_embeddings_count_once_with_or_without_the_flag():
    assert tiny(tie_word_embeddings=True).total_params == 190_528
    assert tiny(model_type="gemma", head_dim=8).total_params == 190_528


def test_a_stated_head_size_wins():
    assert tiny(head_dim=32).kv_bytes_per_token == 4 * 2 * 4 * 32 * 2


@pytest.mark.parametrize(
    ("changes", "windowed"),
    [
        ({"model_type": "mistral", "sliding_window": 16}, 4),
        ({"model_type": "qwen2", "sliding_window": 16, "use_sliding_window": False}, 0),
        (
            {"model_type": "qwen2", "sliding_window": 16, "use_sliding_window": True, "max_window_layers": 3},
            1,
        ),
        ({"model_type": "gemma2", "head_dim": 8, "sliding_window": 16}, 2),
        ({"sliding_window": 16, "layer_types": ["sliding_attention"] * 3 + ["full_attention"]}, 3),
    ],
)
def test_windows(changes, windowed):
    assert sum(group.layers for group in tiny(**changes).attention if group.window == 16) == windowed


def test_experts_with_a_shared_one_and_a_dense_first_layer():
    model = tiny(
        n_routed_experts=10,
        num_experts_per_tok=2,
        moe_intermediate_size=20,
        n_shared_experts=1,
        first_k_dense_replace=1,
    )
    expert = 3 * 64 * 20
    assert model.total_params == 254_528 + 3 * (11 * expert + 640 - 19_200)
    assert model.total_params - model.active_params == 3 * 8 * expert


def test_latent_attention_caches_its_compressed_form():
    model = tiny(kv_lora_rank=16, qk_rope_head_dim=4, qk_nope_head_dim=8, v_head_dim=8)
    assert (model.kv_bytes_per_token, model.attention[0].kv_heads) == (4 * 20 * 2, 1)


def test_state_space_layers_keep_a_state_and_no_cache():
    model = tiny(layer_types=["mamba", "mamba", "mamba", "attention"], **MAMBA)
    assert (model.kv_bytes_per_token, model.state_bytes) == (2 * 4 * 8 * 2, 3 * 128 * 10 * 4)


def test_a_nested_config_is_read_and_the_encoder_beside_it_is_not():
    model = from_config({"hidden_size": 9, "vision_config": {"hidden_size": 7}, "text_config": TINY}, "nested")
    assert counts(model) == counts(tiny())
    assert "leaves out" in model.note


def test_every_missing_size_is_named():
    with pytest.raises(InputError) as caught:
        from_config({"text_config": TINY | {"vocab_size": None, "intermediate_size": None}}, "tiny")
    assert {problem.key for problem in caught.value.problems} == {"vocab_size", "intermediate_size"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"layer_types": ["conv"] * 4}, "layers of the type 'conv'"),
        ({"layer_types": ["full_attention"]}, "lists 1 layers, but the model has 4"),
        ({"layer_types": ["linear_attention"] * 4}, "linear or state-space layer which is not modelled"),
        ({"mamba_d_state": 16}, "state-space layers"),
        ({"is_encoder_decoder": True}, "encoder-decoder"),
        ({"model_type": "bert"}, "is an encoder"),
        ({"model_type": "gemma3"}, "head_dim: is missing"),
        ({"hidden_size": -64}, "hidden_size: expected a whole number"),
        ({"num_key_value_heads": 16}, "more KV heads"),
        ({"num_local_experts": 8}, "num_experts_per_tok: is missing"),
    ],
)
def test_what_cannot_be_counted_is_refused_by_name(changes, words):
    with pytest.raises(InputError, match=words):
        tiny(**changes)


KEYS = [
    *TINY,
    *MAMBA,
    "head_dim",
    "sliding_window",
    "layer_types",
    "hybrid_override_pattern",
    "num_experts",
    "num_experts_per_tok",
    "kv_lora_rank",
    "qk_rope_head_dim",
    "qk_nope_head_dim",
    "text_config",
    "rope_scaling",
    "tie_word_embeddings",
    "moe_layer_freq",
    "sliding_window_pattern",
    "attn_layer_indices",
    "max_position_embeddings",
    "first_k_dense_replace",
    "v_head_dim",
]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 9)
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "8", "M*E-", "mamba", "gpt2", "nemotron_h"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4))
def test_any_config_gives_a_model_or_a_clean_error(changes):
    with suppress(InputError):
        facts = facts_of(tiny(**changes))
        assert 0 < facts.matmul_params <= facts.active_params <= facts.total_params
        json.dumps(facts.model_dump(), allow_nan=False)
