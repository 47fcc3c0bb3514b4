"""The kind and the sizes of a config's layers: attention, recurrent state, feed-forward blocks and experts."""

from typing import Any

from silicon_playbook.inputs.models.config_keys import AS_SIZES, ConfigKeys
from silicon_playbook.inputs.models.shape import MAX_LAYERS

ATTENTION_KINDS = ("full", "window", "sparse", "compressed")

_KINDS = {
    "full_attention": "full",
    "attention": "full",
    "global": "full",
    "indexed_attention": "sparse",
    "deepseek_sparse_attention": "sparse",
    "minimax_m3_sparse": "sparse",
    "compressed_sparse_attention": "sparse",
    "heavily_compressed_attention": "compressed",
    "sliding_attention": "window",
    "chunked_attention": "window",
    "local": "window",
    "linear_attention": "recurrent",
    "mamba": "recurrent",
    "moe": "moe",
    "mlp": "dense",
    # Nemotron-H's pattern.
    "*": "full",
    "M": "recurrent",
    "E": "moe",
    "-": "dense",
}
_COMPRESSED_KINDS = {"0": "window", "4": "sparse", "128": "compressed"}
_NOT_MODELLED = {
    "block_configs": "a size of its own for each layer",
    "cross_attention_layers": "cross-attention",
    "add_cross_attention": "cross-attention",
    "num_kv_shared_layers": "a KV cache that layers share",
    "hidden_size_per_layer_input": "an embedding for each layer",
}
_LISTS = ("layer_types", "layers_block_type")

_HEADS = ("num_attention_heads", "n_head", "n_heads")
_KV_HEADS = ("num_kv_heads", "kv_n_heads", "num_key_value_heads", "multi_query_group_num", "num_attention_groups")
_HEAD_DIM = ("head_dim", "attention_head_dim", "kv_channels")
# Keys that give the layers with a window, or those without, a size of their own.
_OWN_SIZES: dict[str, dict[str, tuple[str, ...]]] = {
    "window": {
        "heads": (
            "num_sliding_attention_heads",
            "swa_num_attention_heads",
            "attention_other_setting.num_attention_heads",
        ),
        "kv_heads": ("swa_num_key_value_heads", "attention_other_setting.num_attention_groups"),
        "head_dim": ("swa_head_dim", "attention_other_setting.head_dim"),
    },
    "global": {"kv_heads": ("num_global_key_value_heads",), "head_dim": ("global_head_dim",)},
}
_BY_LAYER = {"num_attention_heads": "heads", "num_key_value_heads": "kv_heads", "head_dim": "head_dim"}

STATE_BYTES_PER_VALUE = 4
"""Engines keep a recurrent state in 32 bits, as its errors add up from token to token."""

_EXPERTS = ("n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts")
_PER_TOKEN = (
    "num_experts_per_tok",
    "num_experts_per_token",
    "experts_per_token",
    "top_k_experts",
    "moe_top_k",
    "moe_topk",
    "moe_k",
)
_FFN = ("intermediate_size", "ffn_hidden_size", "ffn_dim", "n_inner")
_DENSE_FFN = ("intermediate_size_mlp", "dense_intermediate_size", "prefix_dense_intermediate_size")
_SHARED = ("n_shared_experts", "num_shared_experts", "moe_num_shared_experts", "num_shared_expert")
_SHARED_FFN = (
    "shared_expert_intermediate_size",
    "moe_shared_expert_intermediate_size",
    "shared_intermediate_size",
    "share_expert_dim",
    "share_expert_dims",
)


def layer_kinds(keys: ConfigKeys) -> list[str]:
    """One of `ATTENTION_KINDS` or `recurrent` for each layer; also `moe` or `dense` where those stand alone."""
    for key, design in _NOT_MODELLED.items():
        if keys.find(key)[1]:
            keys.refuse_design(key, design)
    if keys.find("vocab_size_per_layer_input")[1] and "hidden_size_per_layer_input" not in keys.values:
        keys.refuse_design("vocab_size_per_layer_input", _NOT_MODELLED["hidden_size_per_layer_input"])
    if 0 in keys.listed("attn_type_list"):
        keys.refuse_design("attn_type_list", "lightning attention")
    if isinstance(pattern := keys.find("hybrid_override_pattern")[1], str):
        keys.values["hybrid_override_pattern"] = list(pattern)
    lists = ("hybrid_override_pattern", *_LISTS)
    counts = ("num_hidden_layers", "n_layer", "n_layers", "num_layers")
    stand_alone = "one_block_a_layer" in keys.traits
    layers = (stand_alone and (keys.optional(*counts) or len(keys.listed(*lists)))) or keys.size(*counts)
    layers = min(layers, MAX_LAYERS + 1)
    if key := next((key for key in lists if keys.listed(key)), ""):
        known = {name: kind for name, kind in _KINDS.items() if stand_alone or kind not in ("moe", "dense")}
        return _named(keys, key, keys.for_each_layer(layers, key), known)
    if "compressed_attention" in keys.traits and (ratios := keys.listed("compress_ratios")):
        # The list goes on to the multi-token prediction layer, even in a config that does not mention one.
        ratios = ratios[:layers] if len(ratios) == layers + 1 else keys.for_each_layer(layers, "compress_ratios")
        return _named(keys, "compress_ratios", ratios, _COMPRESSED_KINDS)
    if marks := keys.for_each_layer(layers, "hybrid_layer_pattern"):
        return _named(keys, "hybrid_layer_pattern", marks, {"0": "full", "1": "window"})
    if marks := keys.for_each_layer(layers, "sparse_attention_freq"):
        sparse = "sparse" if keys.flag("use_sparse_attention", default=True) else "full"
        return _named(keys, "sparse_attention_freq", marks, {"0": "full", "1": sparse})
    if "lists_its_layers" in keys.traits or ("lists_its_windows" in keys.traits and window_of(keys)):
        keys.refuse("layer_types", "is missing; add it, as no size is guessed")
        return ["full"] * layers
    with_attention, windowed = _layers_with_attention(keys, layers), _layers_with_window(keys, layers)
    unlimited = "sparse" if keys.optional("index_topk") else "full"
    return [
        "recurrent" if layer not in with_attention else "window" if layer in windowed else unlimited
        for layer in range(layers)
    ]


def window_of(keys: ConfigKeys) -> int | None:
    """The tokens that a sliding window keeps, or None if there is no window."""
    if not keys.flag("use_sliding_window", default=True):
        return None
    return keys.optional("sliding_window", "sliding_window_size", "attention_chunk_size") or None


def _named(keys: ConfigKeys, key: str, marks: list[object], kinds: dict[str, str]) -> list[str]:
    names = list(map(str, marks))
    for name in sorted(set(names) - kinds.keys()):
        keys.refuse_design(key, f"layers of the type {name[:40]!r}")
    return [kinds.get(name, "full") for name in names]


def _layers_with_attention(keys: ConfigKeys, layers: int) -> set[int]:
    if "no_attention" in keys.traits:
        return set()
    if numbers := keys.listed("linear_attn_config.full_attn_layers"):
        return {keys.whole("linear_attn_config.full_attn_layers", number) - 1 for number in numbers}
    if period := keys.optional("full_attention_interval", "attn_layer_period"):
        offset = keys.optional("attn_layer_offset")
        return set(range(period - 1 if offset is None else offset, layers, period))
    if indices := keys.listed("attn_layer_indices"):
        return {keys.whole("attn_layer_indices", index) for index in indices}
    if key := next((key for key in keys.values if str(key).startswith(("mamba_", "ssm_", "linear_"))), None):
        keys.refuse(key, "the model has linear or state-space layers, but does not say which; add layer_types")
    return set(range(layers))


def _layers_with_window(keys: ConfigKeys, layers: int) -> set[int]:
    if "windows_only_where_listed" in keys.traits or not window_of(keys):
        return set()
    if marks := keys.for_each_layer(layers, "no_rope_layers"):
        # Llama 4 marks with 1 the layers that have positions, which are the chunked ones.
        return {layer for layer, mark in enumerate(marks) if mark}
    names = ("sliding_window_pattern", "global_attn_every_n_layers", "no_rope_layer_interval")
    if isinstance(pattern := keys.find(*names)[1], str) and pattern.isalpha():
        return {layer for layer in range(layers) if pattern[layer % len(pattern)] == "L"}
    if every := keys.optional(*names):
        windowed = {layer for layer in range(layers) if (layer + 1) % every}
        return windowed - {layers - 1} if "last_layer_is_global" in keys.traits else windowed
    return set(range(keys.optional("max_window_layers") or 0, layers))


def attention_sizes(keys: ConfigKeys, hidden: int, kinds: list[str]) -> dict[str, Any]:
    """The fields of `Shape` that describe attention."""
    layers = sum(kind in ATTENTION_KINDS for kind in kinds)
    if not layers:
        return {"attention_layers": 0, "heads": 1, "kv_heads": 1, "head_dim": 1}
    sizes = {"attention_layers": layers, "heads": keys.size(*_HEADS), "value_dim": keys.optional("v_head_dim")}
    if "compressed_attention" in keys.traits:
        return sizes | _compressed(keys, kinds)
    if "compressed" in kinds or keys.listed("compress_ratios"):
        keys.refuse_design(
            "layer_types" if "compressed" in kinds else "compress_ratios", "its own compressed attention"
        )
    sizes |= _gate(keys)
    if keys.optional("kv_lora_rank"):
        return sizes | _latent(keys, kinds)
    return sizes | _grouped(keys, hidden, kinds) | (_block_sparse(keys, kinds) if "sparse" in kinds else {})


def _gate(keys: ConfigKeys) -> dict[str, bool]:
    gating = keys.find("gating")[1]
    by_head = gating is True or gating in ("per-head", "per_head")
    by_value = keys.flag("attn_output_gate", "attention_output_gate", "mla_use_output_gate")
    return {"head_gate": by_head, "output_gate": by_value or (gating is not None and not by_head)}


def _grouped(keys: ConfigKeys, hidden: int, kinds: list[str]) -> dict[str, Any]:
    heads = keys.size(*_HEADS)
    kv_heads = keys.optional(*_KV_HEADS) or heads
    if keys.find("multi_query")[1] is not None and not keys.flag("new_decoder_architecture"):
        kv_heads = 1 if keys.flag("multi_query") else heads
    head_dim = (keys.size if "states_its_head_size" in keys.traits else keys.optional)(*_HEAD_DIM)
    usual = {
        "heads": heads,
        "kv_heads": kv_heads,
        "head_dim": head_dim or max(1, hidden // heads),
    }
    if "heads_fill_hidden" in keys.traits and heads * usual["head_dim"] != hidden:
        keys.refuse("head_dim", "times num_attention_heads must make hidden_size in this family")
    unlimited = _sizes_in(keys, "global", usual, kinds) | {"global_keys_are_values": keys.flag("attention_k_eq_v")}
    if "window" not in kinds:
        return unlimited
    if not window_of(keys):
        keys.refuse("sliding_window", "is missing or switched off, though some layers are listed as windowed")
    if "windows_double_kv_heads" in keys.traits:
        usual["kv_heads"] *= 2
    windowed = _sizes_in(keys, "window", usual, kinds)
    return unlimited | {
        "kv_heads": windowed["kv_heads"],
        "head_dim": windowed["head_dim"],
        "window": window_of(keys),
        "window_layers": kinds.count("window"),
        "window_heads": windowed["heads"],
        "global_kv_heads": unlimited["kv_heads"],
        "global_head_dim": unlimited["head_dim"],
    }


def _sizes_in(keys: ConfigKeys, scope: str, usual: dict[str, int], kinds: list[str]) -> dict[str, int]:
    """In the layers with a window, or in those without. Each of the two must be of one size."""
    key, by_layer = _sizes_by_layer(keys, len(kinds))
    sizes = dict(usual)
    if key != "per_layer_config":
        sizes |= {size: found for size, names in _OWN_SIZES[scope].items() if (found := keys.optional(*names))}
    alike = [
        sizes | by_layer.get(layer, {})
        for layer, kind in enumerate(kinds)
        if kind in ATTENTION_KINDS and (kind == "window") == (scope == "window")
    ]
    if any(one != alike[0] for one in alike):
        keys.refuse_design(key, "a size of its own for each layer")
    return alike[0] if alike else sizes


def _sizes_by_layer(keys: ConfigKeys, layers: int) -> tuple[str, dict[int, dict[str, int]]]:
    key = "num_attention_heads_per_layer"
    if heads := keys.for_each_layer(layers, key):
        return key, {layer: {"heads": keys.whole(key, count)} for layer, count in enumerate(heads)}
    key, changes = keys.find("per_layer_config")
    if not changes:
        return "", {}
    if not isinstance(changes, dict) or not all(map(_changes_only_heads, changes.values())):
        keys.refuse_design(key, "a size of its own for each layer")
        return key, {}
    return key, {
        keys.whole(key, layer): {_BY_LAYER[name]: keys.whole(key, value) for name, value in change.items()}
        for layer, change in changes.items()
    }


def _changes_only_heads(change: object) -> bool:
    return isinstance(change, dict) and change.keys() <= _BY_LAYER.keys()


def _block_sparse(keys: ConfigKeys, kinds: list[str]) -> dict[str, Any]:
    blocks = keys.size("sparse_topk_blocks", "index_topk_blocks")
    return {
        "sparse_layers": kinds.count("sparse"),
        "attended": blocks * keys.size("sparse_block_size", "index_block_size"),
        "index_heads": keys.size("sparse_num_index_heads", "index_n_heads"),
        "index_dim": keys.size("sparse_index_dim", "index_head_dim"),
    }


def _latent(keys: ConfigKeys, kinds: list[str]) -> dict[str, Any]:
    if "window" in kinds:
        keys.refuse_design("sliding_window", "latent attention with a window")
    rope_dim = keys.size("qk_rope_head_dim")
    sizes = {
        "kv_heads": 1,
        "head_dim": keys.size("qk_nope_head_dim") + rope_dim,
        "value_dim": keys.size("v_head_dim"),
        "rope_dim": rope_dim,
        "kv_rank": keys.size("kv_lora_rank"),
        "q_rank": keys.optional("q_lora_rank") or None,
    }
    # Older configs call a sparse layer's attention full.
    sparse = kinds.count("sparse") or (kinds.count("full") if keys.optional("index_topk") else 0)
    if not sparse:
        return sizes
    return sizes | _index(keys) | {"sparse_layers": sparse, "index_layers": _layers_with_index(keys, len(kinds))}


def _index(keys: ConfigKeys) -> dict[str, int]:
    return {
        "attended": keys.size("index_topk"),
        "index_heads": keys.size("index_n_heads"),
        "index_dim": keys.size("index_head_dim"),
    }


def _layers_with_index(keys: ConfigKeys, layers: int) -> int | None:
    """The others reuse the choice of the last layer that has one. None where every sparse layer has."""
    pattern = keys.find("index_topk_pattern")[1]
    marks = keys.for_each_layer(layers, "indexer_types", "index_topk_pattern")
    if marks := marks or (list(pattern) if isinstance(pattern, str) else []):
        return sum(mark in ("full", "F") for mark in marks)
    if every := keys.optional("index_topk_freq"):
        offset = keys.optional("index_skip_topk_offset") or 0
        return sum(max(layer - offset + 1, 0) % every == 0 for layer in range(layers))
    return None


def _compressed(keys: ConfigKeys, kinds: list[str]) -> dict[str, Any]:
    if isinstance(rates := keys.find("compress_rates")[1], dict):
        keys.values |= {f"compress_rates.{kind}": rate for kind, rate in rates.items()}
    if "full" in kinds:
        keys.refuse_design("layer_types", "full attention beside compressed attention")
    groups = keys.size("o_groups")
    sizes = {
        "kv_heads": 1,
        "head_dim": keys.size("head_dim"),
        "q_rank": keys.size("q_lora_rank"),
        "output_rank": keys.size("o_lora_rank"),
        "output_groups": groups,
        "window": keys.size("sliding_window"),
        "compressed_layers": kinds.count("compressed"),
        "compression": keys.size("compress_rate_hca", "compress_rates.heavily_compressed_attention"),
    }
    if "sparse" not in kinds:
        return sizes
    index, rate = _index(keys), keys.size("compress_rate_csa", "compress_rates.compressed_sparse_attention")
    sparse = {"sparse_layers": kinds.count("sparse"), "sparse_compression": rate, "attended": index["attended"] * rate}
    return sizes | index | sparse


def recurrent_layer(keys: ConfigKeys, hidden: int) -> dict[str, int]:
    """The fields of `Shape` that describe one layer which keeps a state in place of a KV cache."""
    if keys.family == "kimi_linear":
        params, state = _kimi_delta(keys, hidden)
    elif keys.optional("linear_num_value_heads"):
        params, state = _gated_delta_net(keys, hidden)
    elif keys.optional("mamba_num_heads", "mamba_n_heads") or keys.family == "mamba2":
        params, state = _mamba_2(keys, hidden)
    elif keys.family == "jamba" or "no_attention" in keys.traits:
        params, state = _mamba(keys, hidden)
    else:
        design = "a kind of linear or state-space layer which is not modelled"
        keys.refuse("model_type", f"{keys.family or 'the model'} has {design}; {AS_SIZES}")
        params, state = 0, 0
    return {"recurrent_params": params, "recurrent_state_bytes": STATE_BYTES_PER_VALUE * state}


def _kimi_delta(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    """Its gates pass through the width of one head, unless the output's is at full rank."""
    heads = keys.size("linear_attn_config.num_heads", "linear_num_heads")
    head_dim = keys.size("linear_attn_config.head_dim", "linear_head_dim")
    kernel = keys.size("linear_attn_config.short_conv_kernel_size", "linear_conv_kernel_dim")
    inner = heads * head_dim
    forget_gate = head_dim * (hidden + inner)
    output_gate = hidden * inner if keys.flag("linear_attn_config.use_full_rank_gate") else forget_gate
    vectors = (3 * kernel + 1) * inner + heads + head_dim
    return hidden * (4 * inner + heads) + forget_gate + output_gate + vectors, inner * head_dim


def _gated_delta_net(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    value_heads, key_dim = keys.size("linear_num_value_heads"), keys.size("linear_key_head_dim")
    all_keys = keys.size("linear_num_key_heads") * key_dim
    all_values = value_heads * keys.size("linear_value_head_dim")
    convolution = (2 * all_keys + all_values) * keys.size("linear_conv_kernel_dim")
    return hidden * (2 * all_keys + 3 * all_values + 2 * value_heads) + convolution, all_values * key_dim


def _mamba_2(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    if keys.family == "mamba2":
        heads, head_dim = keys.size("num_heads"), keys.size("head_dim")
    else:
        heads, head_dim = keys.size("mamba_num_heads", "mamba_n_heads"), keys.size("mamba_head_dim", "mamba_d_head")
    inner = heads * head_dim
    state = keys.size("ssm_state_size", "mamba_d_state", "state_size")
    convolved = inner + 2 * state * keys.size("n_groups", "mamba_n_groups")
    convolution = convolved * (keys.size("conv_kernel", "mamba_d_conv") + 1)
    return hidden * (2 * inner + convolved + heads) + convolution + inner + 3 * heads, inner * state


def _mamba(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    stated = "no_attention" in keys.traits and keys.optional("intermediate_size")
    inner = stated or hidden * keys.size("mamba_expand", "expand")
    state, rank = keys.size("mamba_d_state", "state_size"), keys.size("mamba_dt_rank", "time_step_rank")
    per_channel = 3 * hidden + keys.size("mamba_d_conv", "conv_kernel") + 2 * rank + 3 * state + 3
    return inner * per_channel, inner * state


def feed_forward_sizes(keys: ConfigKeys, hidden: int, kinds: list[str]) -> dict[str, Any]:
    """The fields of `Shape` that describe the feed-forward blocks and the experts."""
    has_experts = keys.flag("enable_moe_block", default=True) and (keys.optional(*_EXPERTS) or 0) > 1
    if "always_routed" in keys.traits:
        has_experts = bool(keys.size(*_EXPERTS))
    if "one_block_a_layer" in keys.traits:
        moe_layers, dense_layers = kinds.count("moe"), kinds.count("dense")
    else:
        moe_layers = _layers_with_experts(keys, len(kinds)) if has_experts else 0
        dense_layers = 0 if "no_attention" in keys.traits else len(kinds) - moe_layers
    sizes = {"moe_layers": moe_layers, "dense_layers": dense_layers, "ffn": _ffn(keys, hidden) if dense_layers else 0}
    return sizes | (_experts(keys) if moe_layers else {})


def _ffn(keys: ConfigKeys, hidden: int) -> int:
    if "four_times_wide" in keys.traits:
        if keys.optional("expansion_ratio") not in (None, 4):
            keys.refuse_design("expansion_ratio", "a width that only some of its family's code honours")
        return keys.optional(*_FFN) or 4 * hidden
    if keys.family == "granitemoehybrid":
        return keys.size("shared_intermediate_size")
    return keys.optional(*_DENSE_FFN) or keys.size(*_FFN)


def _layers_with_experts(keys: ConfigKeys, layers: int) -> int:
    if marks := keys.for_each_layer(layers, "mlp_layer_types", "moe_layer_freq"):
        return sum(mark not in (0, "dense") for mark in marks)
    key, numbers = keys.find("moe_layers", "moe_layers_enum")
    if isinstance(numbers, str):
        numbers = [number.strip() for number in numbers.split(",") if number.strip()]
    if isinstance(numbers, list):
        return len({keys.whole(key, number) for number in numbers}.intersection(range(layers)))
    first = keys.optional("first_k_dense_replace", "num_dense_layers", "moe_layer_start_index") or 0
    steps = ("decoder_sparse_step", "interleave_moe_layer_step", "expert_layer_period", "moe_layer_interval")
    step, offset = keys.optional(*steps) or 1, keys.optional("expert_layer_offset")
    every = keys.optional("moe_layer_freq") or 1
    last = None if keys.find("moe_layer_end_index")[1] == -1 else keys.optional("moe_layer_end_index")
    dense = keys.listed("mlp_only_layers")
    return sum(
        layer % step == (step - 1 if offset is None else offset) and layer % every == 0 and layer not in dense
        for layer in range(first, layers if last is None else min(layers, last + 1))
    )


def _experts(keys: ConfigKeys) -> dict[str, Any]:
    expert_ffn = _alike(keys, "moe_intermediate_size", "expert_intermediate_size") or keys.size(*_FFN)
    shared_ffn = keys.optional(*_SHARED_FFN)
    if "dense_block_beside_experts" in keys.traits:
        shared_ffn = keys.size(*_FFN)
    elif shared_ffn is None:
        shared_ffn = (_alike(keys, *_SHARED) or 0) * expert_ffn
    elif "shared_width_is_of_one" in keys.traits:
        shared_ffn *= keys.optional(*_SHARED) or 0
    return {
        "experts": keys.size(*_EXPERTS),
        "experts_per_token": _alike(keys, *_PER_TOKEN) or keys.size(*_PER_TOKEN),
        "expert_ffn": expert_ffn,
        "expert_hidden": keys.optional("moe_latent_size", "routed_expert_hidden_size") or None,
        "shared_ffn": shared_ffn,
        "expert_biases": keys.family == "gpt_oss",
    }


def _alike(keys: ConfigKeys, *names: str) -> int | None:
    """A size that may be written once for each layer."""
    name, sizes = keys.find(*names)
    if not isinstance(sizes, list) or not sizes:
        return keys.optional(*names)
    if any(size != sizes[0] for size in sizes):
        keys.refuse_design(name, "a size of its own for each layer")
    return keys.whole(name, sizes[0])
