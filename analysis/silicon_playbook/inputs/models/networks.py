"""Presets of embedding, reranking, speech and image networks: `params/catalogue/networks.toml`."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any

from silicon_playbook import formats, formulas
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.model import BYTES_AT_16_BITS, Decoding, OtherNetwork, Preset
from silicon_playbook.inputs.names import find
from silicon_playbook.resources import PARAMS_DIR

_MOST_SUGGESTED = 3


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads((PARAMS_DIR / "catalogue" / "networks.toml").read_text(encoding="utf-8"))


@cache
def _entries() -> dict[str, dict[str, Any]]:
    """Each model, with what its family has in common."""
    return {key: family | own for family in _catalogue()["family"] for key, own in family["models"].items()}


def network_ids() -> list[str]:
    return list(_entries())


def match_network(spelling: str) -> str | None:
    """The id of the preset that is spelt so, with or without its maker's name on a hub."""
    whole = spelling[-200:].rstrip("/")
    for name in (whole, whole.partition("/")[2]):
        for key, one in _entries().items():
            if find(name, (key, one["name"], *one.get("aliases", ()))):
                return key
    return None


def presets_like(config: Mapping[str, Any]) -> list[str]:
    """Those of a Hugging Face config's family, the nearest in width first."""
    family = config.get("model_type") or config.get("_class_name")
    widths = (config.get(key) for key in ("hidden_size", "d_model"))
    width = next((size for size in widths if type(size) is int), 0)
    alike = [key for key, one in _entries().items() if family in one.get("config_types", ())]
    return sorted(alike, key=lambda key: abs(_entries()[key].get("hidden", width) - width))[:_MOST_SUGGESTED]


def network_of(preset_id: str, tokens: int | None = None, trains: bool = False) -> OtherNetwork:
    """The preset's network for texts of `tokens`. One that `trains` learns from one pass, with no generating."""
    entry, assumed = _entries()[preset_id], _catalogue()["assumed"]
    sample, params = entry["sample"], entry.get("params", 0)
    if "max_tokens" in entry:
        tokens = tokens or min(assumed["text_tokens"]["value"], entry["max_tokens"])
        sample = sample.format(tokens=formats.count(tokens, "token"))
        flops, working = _of_text(entry, tokens)
    elif "stages" in entry:
        tokens, stages = None, entry["stages"]
        if trains:
            sample, stages = entry["training_sample"], [stages[0] | {"times": 1}]
        flops, working = _of_stages(stages)
        params = sum(stage["params"] for stage in stages)
    else:
        tokens, flops, working = None, entry["gflops"] * GIGA, entry["working"]
    weights_gb = float(formulas.weights_gb(params, BYTES_AT_16_BITS))
    return OtherNetwork(
        name=entry["name"],
        flops_per_sample=flops,
        memory_gb=weights_gb * (1 + assumed["working_memory_share"]["value"]),
        decoding=_decoding(entry) if "decoded_tokens" in entry and not trains else None,
        preset=Preset(
            id=preset_id,
            task=entry["task"],
            params=params,
            sample=sample,
            working=working,
            source=entry["source"],
            tokens=tokens,
            max_tokens=entry.get("max_tokens"),
            audio_seconds=entry.get("audio_seconds"),
            reads_images=entry.get("reads_images", False),
            most_batch=entry.get("most_batch"),
        ),
    )


def _of_text(entry: Mapping[str, Any], tokens: int) -> tuple[float, str]:
    in_layers = entry["params"] - entry["embedding_params"]
    causal = float(formulas.attention_flops(entry["layers"], 4 * entry.get("attention_width", entry["hidden"]), tokens))
    # An encoder's token attends to the later tokens too.
    attention = causal if entry.get("causal") else 2 * causal
    working = (
        f"{formats.count(tokens, 'token')} × (2 × {formats.compact(in_layers)} parameters outside the embeddings "
        f"+ {formats.compact(attention)} FLOPs of attention)"
    )
    return tokens * (2 * in_layers + attention), working


def _of_stages(stages: list[dict[str, Any]]) -> tuple[float, str]:
    flops, terms = 0.0, []
    for stage in stages:
        times, once = stage.get("times", 1), stage["gflops"] * GIGA
        flops += times * once
        terms.append(f"{f'{times} × ' if times > 1 else ''}{formats.compact(once)} FLOPs in {stage['what']}")
    return flops, " + ".join(terms)


def _decoding(entry: Mapping[str, Any]) -> Decoding:
    cache = formulas.kv_cache_bytes(
        entry["decoder_layers"], 2 * entry["hidden"], entry["encoded_tokens"], BYTES_AT_16_BITS
    )
    return Decoding(
        steps=entry["decoded_tokens"],
        weights_gb=float(formulas.weights_gb(entry["decoder_params"], BYTES_AT_16_BITS)),
        cache_gb=float(cache) / GIGA,
    )
