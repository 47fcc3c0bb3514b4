"""The shape that a Hugging Face `config.json` describes."""

import re
from collections.abc import Mapping
from typing import Any

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.config_keys import AS_SIZES, ENCODER, ConfigKeys
from silicon_playbook.inputs.models.config_layers import (
    attention_sizes,
    feed_forward_sizes,
    layer_kinds,
    recurrent_layer,
)
from silicon_playbook.inputs.models.shape import Shape, build_model
from silicon_playbook.inputs.models.sizes import checked_shape

_CONTEXT = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "model_max_length")
# Defaults that a family's configs seldom state, so are not worth a note.
_FIXED = ("sliding_window_pattern", "compress_rate_csa", "compress_rate_hca")
_SETS_NO_SIZE = re.compile(
    r"token_id|^rope_|dropout|label|^use_cache|^pretraining_tp|_bias$|quantization|^vision_|_limit$"
)


def from_config(config: Mapping[str, Any], model_id: str) -> Model:
    """The model that a Hugging Face config describes. Raises `InputError`, which names the keys but no file."""
    keys = ConfigKeys(config)
    shape = shape_of(keys)
    model = build_model(shape, model_id, model_id)
    left_out = [
        what
        for what, present in (
            ("image and audio encoders", keys.is_nested or "vision_config" in config),
            ("multi-token prediction layers", model.draft_layers),
        )
        if present
    ]
    defaults = ", ".join(f"{key} {value:,}" for key, value in keys.defaulted.items() if key not in _FIXED)
    notes = (
        (left_out, f"The count leaves out any {' and '.join(left_out)}."),
        (shape.compression, "Most layers keep a compressed cache of the whole context beside their window."),
        (defaults, f"Its family's defaults stand for what it does not state: {defaults}."),
        (not keys.family, "It names no model_type, so its feed-forward blocks are taken to have three matrices."),
    )
    note = " ".join(sentence for applies, sentence in notes if applies)
    return model.model_copy(update={"source": "its Hugging Face config", "note": note})


def shape_of(keys: ConfigKeys) -> Shape:
    key, both_ways = keys.find("use_bidirectional_attention")
    if both_ways in (True, "all"):
        keys.refuse(key, f"the model {ENCODER}")
    kinds = layer_kinds(keys)
    hidden = keys.optional("d_model") or keys.size("hidden_size", "n_embd", "n_embed")
    sizes: dict[str, Any] = {
        "layers": len(kinds),
        "hidden": hidden,
        "vocab": keys.size("vocab_size", "padded_vocab_size"),
        "max_context": _max_context(keys),
        "draft_layers": keys.draft_layers,
        "tied": keys.flag("tie_word_embeddings") and "never_tied" not in keys.traits,
        "gated": "two_matrices" not in keys.traits,
        **attention_sizes(keys, hidden, kinds),
        **feed_forward_sizes(keys, hidden, kinds),
    }
    if "recurrent" in kinds:
        sizes |= {"recurrent_layers": kinds.count("recurrent"), **recurrent_layer(keys, hidden)}
    sizes["other_params"] = _norms_and_biases(keys, sizes) + _hyper_connections(keys, len(kinds), hidden)
    if keys.optional("word_embed_proj_dim") not in (None, hidden):
        keys.refuse_design("word_embed_proj_dim", "an embedding of another width than its layers")
    if not keys.family:
        _refuse_what_was_not_read(keys)
    if keys.problems:
        raise InputError(keys.problems)
    return checked_shape(sizes)


def _refuse_what_was_not_read(keys: ConfigKeys) -> None:
    """With no family to go by, any other count, list or switch may change the size."""
    unread = [
        str(key)[:40]
        for key, value in keys.values.items()
        if value
        and isinstance(value, int | list | dict)
        and key not in keys.read
        and not _SETS_NO_SIZE.search(str(key))
    ]
    if keys.values.get("hidden_act", "silu") != "silu":
        unread.append("hidden_act")
    if unread:
        keys.refuse(
            "model_type", f"is missing, so the meaning of {', '.join(unread[:5])} is unknown; add it, or {AS_SIZES}"
        )


def _max_context(keys: ConfigKeys) -> int | None:
    trained = keys.optional(*_CONTEXT)
    scaling = keys.find("rope_scaling", "rope_parameters")[1]
    if trained and isinstance(scaling, dict) and "yarn" in (scaling.get("rope_type"), scaling.get("type")):
        factor, original = scaling.get("factor"), scaling.get("original_max_position_embeddings")
        if isinstance(factor, int | float) and isinstance(original, int) and 0 < factor < 1e3 and 0 < original < 1e6:
            return max(trained, int(factor * original))
    return trained or None


def _norms_and_biases(keys: ConfigKeys, sizes: Mapping[str, Any]) -> int:
    traits, hidden, layers = keys.traits, sizes["hidden"], sizes["layers"]
    biased, norms_per_layer = "biases" in traits, 4 if "four_norms" in traits else 2
    if traits & {"one_block_a_layer", "no_attention"}:
        norms_per_layer = 1
    norms = (norms_per_layer * layers + 1) * hidden * (2 if biased else 1)
    qkv = (sizes["heads"] + 2 * sizes["kv_heads"]) * sizes["head_dim"]
    has_biases = keys.flag("attention_bias", default=biased) and not sizes.get("kv_rank")
    in_attention = (
        (qkv if "qkv_biases" in traits else (qkv + hidden) * has_biases)
        + 2 * sizes["head_dim"] * ("qk_norms" in traits)
        + (sizes.get("kv_rank") or 0)
        + (sizes.get("q_rank") or 0)
        + sizes["head_dim"] * ("compressed_attention" in traits)
        + sizes["heads"] * ("attention_sinks" in traits)
    )
    router_biased = keys.family == "gpt_oss" or keys.values.get("topk_method") == "noaux_tc"
    return int(
        norms
        + sizes["attention_layers"] * in_attention
        + sizes["dense_layers"] * (sizes["ffn"] + hidden) * biased
        + sizes["moe_layers"] * sizes.get("experts", 0) * router_biased
        + (keys.size(*_CONTEXT) * hidden if "learned_positions" in traits else 0)
    )


def _hyper_connections(keys: ConfigKeys, layers: int, hidden: int) -> int:
    """Several residual streams are mixed before and after each block, and merged at the end."""
    streams = keys.optional("hc_mult") or 0
    if not streams:
        return 0
    mixes = 2 * layers * (2 + streams) * streams + streams
    return mixes * (streams * hidden + 1) + 6 * layers + 1
