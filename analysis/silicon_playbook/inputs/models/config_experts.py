"""The sizes of a config's feed-forward blocks and experts."""

from typing import Any

from silicon_playbook.inputs.models.config_keys import ConfigKeys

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


def feed_forward_sizes(keys: ConfigKeys, hidden: int, kinds: list[str]) -> dict[str, Any]:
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
