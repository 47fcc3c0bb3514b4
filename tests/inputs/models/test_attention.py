import csv
import json

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.models.config import from_config
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.models.sizes import from_sizes, model_of_run
from silicon_playbook.performance.roofline import decode_attention_flops, kv_kept_bytes, kv_read_bytes
from silicon_playbook.resources import PARAMS_DIR

MODELS = load_models()
SIZES = {"layers": 4, "hidden": 64, "heads": 8, "kv_heads": 2, "head_dim": 8, "ffn": 100, "vocab": 1000}
CONFIG = {
    "num_hidden_layers": 8,
    "hidden_size": 64,
    "num_attention_heads": 8,
    "intermediate_size": 100,
    "vocab_size": 1000,
    "n_routed_experts": 4,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 10,
}
INDEXED = CONFIG | {
    "model_type": "glm_moe_dsa",
    "kv_lora_rank": 16,
    "qk_rope_head_dim": 4,
    "qk_nope_head_dim": 8,
    "v_head_dim": 8,
    "index_topk": 32,
    "index_n_heads": 2,
    "index_head_dim": 6,
}
STEP = CONFIG | {"model_type": "step3p5", "head_dim": 8, "sliding_window": 16}
STEP_LAYERS = ["full_attention", "sliding_attention"] * 4


@pytest.mark.parametrize(
    ("file", "preset", "field", "right"),
    [
        ("step-flash-kv-groups", "step-3.5-flash", "kv_bytes_per_token", 184_320),
        ("step-flash-kv-groups", "step-3.5-flash", "total_params", 196_956_118_272),
        ("step-flash-mtp-padded", "step-3.5-flash", "kv_bytes_per_token", 184_320),
        ("step-flash-mtp-padded", "step-3.5-flash", "draft_layers", 3),
        ("glm-5.2-shared-index", "glm-5.2", "kv_bytes_per_token", 95_232),
        ("glm-5-saved-again", "glm-5", "kv_bytes_per_token", 109_824),
        ("minimax-m3-block-sparse", "minimax-m3", "kv_bytes_per_token", 137_472),
        ("nemotron-3-ultra-no-layer-count", "nemotron-3-ultra-550b-a55b", "total_params", 549_308_968_960),
        ("kimi-k3-linear", "kimi-k3", "kv_bytes_per_token", 27_648),
        ("deepseek-v4-flash-compressed", "deepseek-v4-flash", "total_params", 284_332_230_231),
    ],
)
def test_current_models_and_their_presets(shared, file, preset, field, right):
    model = from_config(json.loads((shared / "cases" / "models" / f"{file}.json").read_text("utf-8")), file)
    assert getattr(model, field) == right
    assert getattr(MODELS[preset], field) == pytest.approx(right, rel=1e-6)
    assert MODELS[preset].attention == model.attention


def test_block_sparse_layers_keep_every_token_and_read_a_few():
    model = MODELS["minimax-m3"]
    assert model.attention[-1].attended == 2048
    assert kv_kept_bytes(model, 100_000) == 100_000 * 137_472
    assert kv_read_bytes(model, 100_000, "bf16") == 2 * (100_000 * (3 * 1024 + 57 * 128) + 2048 * 57 * 1024)


def test_compressed_layers_keep_one_entry_for_several_tokens():
    model, tokens = MODELS["deepseek-v4-flash"], 128_000
    windows, heavy, index = 43 * 128 * 512, 20 * (tokens // 128) * 512, 21 * (tokens // 4) * 128
    assert kv_kept_bytes(model, tokens) == 2 * (windows + heavy + index + 21 * (tokens // 4) * 512)
    assert kv_read_bytes(model, tokens, "bf16", tp=8) == 2 * (windows + heavy + index + 21 * 512 * 512)
    assert decode_attention_flops(model, tokens) == 4 * 64 * (windows + heavy + 21 * 512 * 512) + 2 * 64 * index


def test_kimi_k3_has_its_published_size_and_a_state_for_each_linear_layer():
    model = MODELS["kimi-k3"]
    assert model.total_params == pytest.approx(2.8e12, rel=0.01)
    assert model.active_params - model.lookup_params == pytest.approx(104e9, rel=0.01)
    assert model.state_bytes == 69 * 96 * 128 * 128 * 4


@pytest.mark.parametrize(
    ("changes", "with_index"),
    [
        ({}, 8),
        ({"layer_types": ["indexed_attention"] * 8}, 8),
        ({"indexer_types": ["full", "shared"] * 4}, 4),
        ({"index_topk_pattern": "FFSSFSSS"}, 3),
        ({"index_topk_freq": 4, "index_skip_topk_offset": 3}, 4),
    ],
)
def test_only_layers_that_own_an_index_cache_its_keys(changes, with_index):
    model = from_config(INDEXED | changes, "indexed")
    assert [(group.layers, group.is_index) for group in model.attention] == [(8, False), (with_index, True)]
    assert (model.has_sparse_attention, model.kv_bytes_per_token) == (True, 2 * (8 * 20 + with_index * 6))


@pytest.mark.parametrize(
    "changes",
    [
        {"attention_other_setting": {"num_attention_heads": 12}},
        {"num_attention_heads_per_layer": [8, 12] * 4},
        {"per_layer_config": {f"0{layer}": {"num_attention_heads": 12} for layer in (1, 3, 5, 7)}},
    ],
)
def test_windowed_layers_may_have_more_heads(changes):
    model = from_config(STEP | {"layer_types": STEP_LAYERS} | changes, "step")
    assert [group.flops_per_key for group in model.attention] == [4 * 8 * 8, 4 * 12 * 8]


def test_layers_of_one_kind_must_be_alike():
    with pytest.raises(InputError, match="per_layer_config: the model has a size of its own for each layer"):
        from_config(STEP | {"per_layer_config": {"3": {"head_dim": 16}}}, "step")


def test_a_list_of_layers_may_run_on_only_to_the_draft_layers():
    padded = STEP | {"layer_types": STEP_LAYERS + ["full_attention"] * 2}
    model = from_config(padded | {"num_nextn_predict_layers": 2}, "step")
    assert ([group.layers for group in model.attention], model.draft_layers) == ([4, 4], 2)
    with pytest.raises(InputError, match="lists 10 layers, but the model has 8"):
        from_config(padded | {"num_nextn_predict_layers": 1}, "step")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"compression": 128}, "needs a window"),
        ({"compressed_layers": 2}, "need compression"),
        ({"sparse_layers": 2}, "needs attended"),
        ({"attended": 8, "sparse_layers": 3, "window": 4, "window_layers": 2}, "more than those with attention"),
    ],
)
def test_sizes_that_contradict_each_other_are_refused(changes, words):
    with pytest.raises(InputError, match=words):
        from_sizes(SIZES | changes)


@pytest.mark.parametrize("table", ["serving", "training"])
def test_every_measured_mixture_of_experts_has_a_preset(table):
    rows = csv.DictReader((PARAMS_DIR / "measurements" / f"{table}.csv").read_text("utf-8").splitlines())
    mixtures = {row["model"]: row for row in rows if float(row["active_params_b"]) < float(row["params_b"])}
    assert "deepseek-v3" in mixtures
    for name, row in mixtures.items():
        sizes = {key: int(row[key]) for key in ("layers", "hidden", "kv_heads") if row[key]}
        assert model_of_run(name, sizes | {"params": round(float(row["params_b"]) * 1e9)}, MODELS).id in MODELS


def test_every_preset_states_its_context():
    assert [model.id for model in MODELS.values() if not model.max_context] == []
