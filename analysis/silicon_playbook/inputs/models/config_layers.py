"""The kind of each layer of a config."""

from silicon_playbook.inputs.models.config_keys import ConfigKeys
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
