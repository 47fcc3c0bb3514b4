"""The shape that a Hugging Face `config.json` describes."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.models.config_keys import ConfigKeys
from silicon_playbook.inputs.models.config_layers import count_layers, recurrent_layer, window_of
from silicon_playbook.inputs.models.model import Model
from silicon_playbook.inputs.models.shape import MAX_LAYERS, Shape, build_model
from silicon_playbook.inputs.models.sizes import checked_shape

# What a family's code does, though no key of its config says so.
_BIASED = {"gpt2", "gptj", "gpt_neox", "gpt_bigcode", "opt", "bloom", "phi", "starcoder2", "codegen"}
_TWO_MATRICES = _BIASED | {"falcon", "mpt", "nemotron", "nemotron_h", "arcee", "apertus"}
_FOUR_TIMES_WIDE = {"gpt2", "gptj", "gpt_bigcode", "bloom", "codegen", "falcon", "mpt"}
_LEARNED_POSITIONS = {"gpt2", "gpt_bigcode", "opt"}
_TIED = _LEARNED_POSITIONS | {"bloom", "falcon", "mpt", "starcoder2", "cohere", "cohere2", "mamba"}
_QKV_BIASES = {"qwen2", "qwen2_moe", "qwen2_vl", "qwen2_5_vl"}
_FOUR_NORMS = {"gemma2", "gemma3", "gemma4", "glm4"}
_ENCODERS = {"bert", "roberta", "xlm-roberta", "distilbert", "deberta-v2", "modernbert", "mpnet"}

_EXPERTS = ("n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts")
_PER_TOKEN = ("num_experts_per_tok", "experts_per_token", "top_k_experts", "moe_top_k", "moe_topk", "moe_k")
_DRAFT_LAYERS = ("num_nextn_predict_layers", "mtp_num_hidden_layers", "num_mtp_layers", "num_mtp_modules")
_FFN = ("intermediate_size", "ffn_hidden_size", "ffn_dim", "n_inner")
_SHARED_FFN = (
    "shared_expert_intermediate_size",
    "moe_shared_expert_intermediate_size",
    "shared_intermediate_size",
)


def from_config(config: Mapping[str, Any], model_id: str) -> Model:
    """Raises `InputError`, whose problems name the keys but no file."""
    keys = ConfigKeys(config)
    left_out = [
        what
        for what, present in (
            ("image and audio encoders", keys.is_nested or "vision_config" in config),
            ("multi-token prediction layers", keys.optional(*_DRAFT_LAYERS)),
        )
        if present
    ]
    note = f"The count leaves out any {' and '.join(left_out)}." if left_out else ""
    model = build_model(shape_of(keys), model_id, model_id)
    return model.model_copy(update={"source": "its Hugging Face config", "note": note})


def shape_of(keys: ConfigKeys) -> Shape:
    if keys.family in _ENCODERS:
        keys.refuse("model_type", f"{keys.family!r} is an encoder; give its flops_per_sample and memory_gb")
    layers = min(keys.size("num_hidden_layers", "n_layer", "n_layers", "num_layers"), MAX_LAYERS + 1)
    hidden = keys.size("hidden_size", "n_embd", "d_model", "n_embed")
    kinds = count_layers(keys, layers)
    is_tied = keys.family in _TIED or keys.family.startswith("gemma")
    sizes: dict[str, Any] = {
        "layers": layers,
        "hidden": hidden,
        "vocab": keys.size("vocab_size", "padded_vocab_size"),
        "max_context": _max_context(keys),
        "draft_layers": keys.optional(*_DRAFT_LAYERS) or 0,
        "tied": keys.flag("tie_word_embeddings", default=is_tied),
        "gated": keys.family not in _TWO_MATRICES,
        **_attention(keys, hidden, kinds),
        **_feed_forward(keys, layers, hidden, kinds),
    }
    if kinds["recurrent"]:
        sizes |= {"recurrent_layers": kinds["recurrent"], **recurrent_layer(keys, hidden)}
    sizes["other_params"] = _norms_and_biases(keys, sizes)
    if keys.problems:
        raise InputError(keys.problems)
    return checked_shape(sizes)


def _max_context(keys: ConfigKeys) -> int | None:
    trained = keys.optional("max_position_embeddings", "n_positions", "max_seq_len", "seq_length")
    scaling = keys.values.get("rope_scaling")
    if trained and isinstance(scaling, dict) and "yarn" in (scaling.get("rope_type"), scaling.get("type")):
        factor, original = scaling.get("factor"), scaling.get("original_max_position_embeddings")
        if isinstance(factor, int | float) and isinstance(original, int) and 0 < factor < 1e3 and original < 1e6:
            return max(trained, int(factor * original))
    return trained or None


def _attention(keys: ConfigKeys, hidden: int, kinds: Counter[str]) -> dict[str, Any]:
    layers = kinds["full"] + kinds["window"]
    if not layers:
        return {"attention_layers": 0, "heads": 1, "kv_heads": 1, "head_dim": 1}
    heads = keys.size("num_attention_heads", "n_head", "n_heads")
    sizes = {"attention_layers": layers, "heads": heads, "value_dim": keys.optional("v_head_dim")}
    if keys.optional("kv_lora_rank"):
        return sizes | _latent_attention(keys)
    # These families set the size of a head apart from the hidden size, so it cannot be worked out.
    must_state = keys.family.startswith("gemma") or keys.family == "gpt_oss"
    head_dim = (keys.size if must_state else keys.optional)("head_dim", "attention_head_dim", "kv_channels")
    one_kv_head = keys.flag("multi_query") and not keys.flag("new_decoder_architecture")
    kv_heads = keys.optional("num_key_value_heads", "num_kv_heads", "kv_n_heads", "multi_query_group_num")
    if kinds["window"] and not window_of(keys):
        keys.refuse("sliding_window", "is missing or switched off, though some layers are listed as windowed")
    return sizes | {
        "kv_heads": 1 if one_kv_head else kv_heads or heads,
        "head_dim": head_dim or max(1, hidden // heads),
        "output_gate": keys.flag("attn_output_gate", default=keys.family == "qwen3_next"),
        "window": window_of(keys) if kinds["window"] else None,
        "window_layers": kinds["window"],
        "global_kv_heads": keys.optional("num_global_key_value_heads"),
        "global_head_dim": keys.optional("global_head_dim"),
        "global_keys_are_values": keys.flag("attention_k_eq_v"),
    }


def _latent_attention(keys: ConfigKeys) -> dict[str, Any]:
    rope_dim = keys.size("qk_rope_head_dim")
    sizes = {
        "kv_heads": 1,
        "head_dim": keys.size("qk_nope_head_dim") + rope_dim,
        "rope_dim": rope_dim,
        "kv_rank": keys.size("kv_lora_rank"),
        "q_rank": keys.optional("q_lora_rank") or None,
    }
    if attended := keys.optional("index_topk"):
        index = {"index_heads": keys.size("index_n_heads"), "index_dim": keys.size("index_head_dim")}
        return (
            sizes | index | {"attended": attended, "index_layers": keys.listed("indexer_types").count("full") or None}
        )
    return sizes


def _feed_forward(keys: ConfigKeys, layers: int, hidden: int, kinds: Counter[str]) -> dict[str, Any]:
    experts = keys.optional(*_EXPERTS) or 0
    if experts <= 1 or not keys.flag("enable_moe_block", default=True):
        experts = 0
    if keys.family == "nemotron_h":
        moe_layers, dense_layers = kinds["moe"], kinds["dense"]
    else:
        moe_layers = _layers_with_experts(keys, layers) if experts else 0
        dense_layers = layers - moe_layers if kinds["recurrent"] < layers else 0
    sizes = {"moe_layers": moe_layers, "dense_layers": dense_layers, "ffn": 0}
    if dense_layers and keys.family in _FOUR_TIMES_WIDE:
        sizes["ffn"] = keys.optional(*_FFN) or hidden * (keys.optional("expansion_ratio") or 4)
    elif dense_layers:
        sizes["ffn"] = keys.optional("intermediate_size_mlp") or keys.size(*_FFN)
    return sizes | (_experts(keys) if moe_layers else {})


def _layers_with_experts(keys: ConfigKeys, layers: int) -> int:
    if listed := keys.listed("moe_layers"):
        return len(listed)
    if marks := keys.listed("moe_layer_freq", "mlp_layer_types"):
        return sum(mark in (1, "sparse") for mark in marks)
    first = keys.optional("first_k_dense_replace", "num_dense_layers", "moe_layer_start_index") or 0
    step = keys.optional("moe_layer_freq", "decoder_sparse_step", "interleave_moe_layer_step", "expert_layer_period")
    return max(0, (layers - first) // (step or 1) - len(keys.listed("mlp_only_layers")))


def _experts(keys: ConfigKeys) -> dict[str, Any]:
    expert_ffn = keys.optional("moe_intermediate_size", "expert_intermediate_size") or keys.size(*_FFN)
    shared = keys.optional("n_shared_experts", "num_shared_experts", "moe_num_shared_experts") or 0
    shared_ffn = keys.optional(*_SHARED_FFN) or shared * expert_ffn
    if keys.family in ("llama4", "gemma4"):
        # Each runs one ordinary feed-forward block beside its routed experts.
        shared_ffn = keys.size(*_FFN)
    return {
        "experts": keys.size(*_EXPERTS),
        "experts_per_token": keys.size(*_PER_TOKEN),
        "expert_ffn": expert_ffn,
        "expert_hidden": keys.optional("moe_latent_size") or None,
        "shared_ffn": shared_ffn,
        "expert_biases": keys.family == "gpt_oss",
    }


def _norms_and_biases(keys: ConfigKeys, sizes: Mapping[str, Any]) -> int:
    family, hidden, layers = keys.family, sizes["hidden"], sizes["layers"]
    biased, norms_per_layer = family in _BIASED, 4 if family in _FOUR_NORMS else 2
    if family == "nemotron_h" or not sizes["attention_layers"]:
        norms_per_layer = 1
    norms = (norms_per_layer * layers + 1) * hidden * (2 if biased else 1)
    qkv = (sizes["heads"] + 2 * sizes["kv_heads"]) * sizes["head_dim"]
    in_attention = (
        (qkv if family in _QKV_BIASES else (qkv + hidden) * keys.flag("attention_bias", default=biased))
        + 2 * sizes["head_dim"] * family.startswith(("qwen3", "gemma3", "gemma4"))
        + (sizes.get("kv_rank") or 0)
        + (sizes.get("q_rank") or 0)
        + sizes["heads"] * (family == "gpt_oss")
    )
    router_biased = family == "gpt_oss" or keys.values.get("topk_method") == "noaux_tc"
    return int(
        norms
        + sizes["attention_layers"] * in_attention
        + sizes["dense_layers"] * (sizes["ffn"] + hidden) * biased
        + sizes["moe_layers"] * sizes.get("experts", 0) * router_biased
        + (sizes["max_context"] or 0) * hidden * (family in _LEARNED_POSITIONS)
    )
