"""The sizes of a config's attention layers."""

from typing import Any

from silicon_playbook.inputs.models.config_keys import ConfigKeys
from silicon_playbook.inputs.models.config_layers import ATTENTION_KINDS, window_of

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


def attention_sizes(keys: ConfigKeys, hidden: int, kinds: list[str]) -> dict[str, Any]:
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
