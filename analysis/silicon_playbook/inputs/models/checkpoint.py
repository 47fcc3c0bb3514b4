"""How a Hugging Face config says that its checkpoint is stored, matrix by matrix."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.model import Bits, Model, Part, Quantization
from silicon_playbook.inputs.models.quantization_methods import PLAIN, Recipe, WeightFormat, recipe_of
from silicon_playbook.inputs.terms import Precision

_ROOTS = ("", "model.", "model.language_model.", "language_model.model.", "language_model.", "backbone.")
_ROOT = re.compile(r"^(?:(?:model|language_model|backbone|transformer|thinker)\.)+")
_NESTED_REPEAT = re.compile(r"[*+}]\)+[*+{]")

_ATTENTION = ("self_attn", "attn", "attention", "mixer")
_RECURRENT = ("linear_attn", "mixer", "mamba")
_BLOCKS = ("mlp", "feed_forward", "ffn", "block_sparse_moe", "moe", "mixer")
_QUERY = ("q_proj", "q_b_proj", "qkv_proj", "wq_b")
_KEY, _VALUE = ("k_proj", "kv_a_proj_with_mqa", "qkv_proj", "wkv"), ("v_proj", "kv_b_proj", "qkv_proj", "wkv")
_INPUT, _OUTPUT = ("in_proj", "in_proj_qkv", "in_proj_qkvz", "q_proj"), ("o_proj", "out_proj", "wo_b")
_GATE, _UP, _DOWN = ("gate_proj", "gate_up_proj", "w1"), ("up_proj", "gate_up_proj", "w3"), ("down_proj", "w2")

_RECURRENT_SHARES: dict[tuple[str, ...], float] = {_INPUT: 2 / 3, _OUTPUT: 1 / 3}

_KEYS = ("quantization_config", "compression_config", "quantization")
_NESTED = ("text_config", "llm_config", "language_config")


class Matrix(NamedTuple):
    part: Part
    share: float
    """Its size, relative to the others of its part."""
    names: tuple[str, ...]
    """What the families call it."""


def params_by_part(model: Model) -> dict[Part, int]:
    """The parameters in each part, without the routers, which stay at 16 bits. Norms count as feed-forward."""
    head = min(model.vocab * model.hidden, model.matmul_params)
    left = max(model.total_params - model.expert_params - model.lookup_params - head, 0)
    parts: dict[Part, int] = {"experts": model.expert_params, "head": head, "embedding": model.lookup_params}
    parts["attention"] = min(model.attention_params, left)
    parts["shared_experts"] = min(model.shared_expert_params, left - parts["attention"])
    routers = model.moe_layers * model.hidden * model.experts
    parts["feed_forward"] = max(left - parts["attention"] - parts["shared_experts"] - routers, 0)
    return parts


class Patterns:
    """Module names, globs and `re:` expressions. A module's name stands for all that is in it."""

    def __init__(self, patterns: list[str]) -> None:
        # MLX's name for the experts, which as a name of ours would match patterns meant for a dense `mlp`.
        patterns = [text.replace("switch_mlp", "experts") for text in patterns]
        plain = [_ROOT.sub("", text).removesuffix(".weight").strip(".") for text in patterns if text[:3] != "re:"]
        self._names = {text for text in plain if "*" not in text}
        globs = (fnmatch.translate(text + end) for text in plain if "*" in text for end in ("", ".*"))
        self._globs = re.compile("|".join(globs) or "(?!)")
        self._expressions = [_compiled(text[3:]) for text in patterns if text[:3] == "re:"]

    def match(self, name: str) -> bool:
        words = name.split(".")
        runs = (".".join(words[first:end]) for end in range(1, len(words) + 1) for first in range(end))
        return bool(
            not self._names.isdisjoint(runs)
            or self._globs.match(name)
            or self._globs.match(f"model.{name}")
            or any(expression.match(root + name) for expression in self._expressions for root in _ROOTS)
        )


def _compiled(expression: str) -> re.Pattern[str]:
    if _NESTED_REPEAT.search(expression):
        raise ValueError(f"the pattern {expression[:80]!r} repeats a repetition, so could take hours to match")
    try:
        return re.compile(expression)
    except (re.error, OverflowError) as error:
        raise ValueError(f"the pattern {expression[:80]!r} is not a regular expression ({error})") from None


def matrices_of(model: Model, config: Mapping[str, Any]) -> Iterator[Matrix]:
    """The model's matrices under a checkpoint's names, with the first expert of a layer standing for them all."""
    family = str(config.get("model_type"))
    yield Matrix("embedding", 1, ("embed_tokens", "embeddings"))
    yield Matrix("head", 1, ("lm_head", "head") if model.lookup_params else ("embed_tokens",))
    leaves = (_UP, _DOWN) if family.startswith("nemotron") else (_GATE, _UP, _DOWN)
    blocks: dict[Part, list[str]] = {
        "feed_forward": list(_BLOCKS),
        "shared_experts": [f"{b}.{s}" for b in _BLOCKS for s in ("shared_experts", "shared_expert")] + ["share_expert"],
        "experts": [f"{block}.{experts}" for block in _BLOCKS for experts in ("experts.0", "experts")],
    }
    if family.startswith("gemma4"):
        # Its `mlp` is the shared expert, and does not hold the routed ones.
        blocks |= {"shared_experts": ["mlp"], "experts": ["experts.0", "experts", "moe.experts.0", "moe.experts"]}
    recurrent = _ATTENTION if family.startswith("kimi") else _RECURRENT
    mixers = {"attention": (_ATTENTION, _projections(model, config)), "recurrent": (recurrent, _RECURRENT_SHARES)}
    for layer, kinds in enumerate(_layer_kinds(model, config)):
        for kind in kinds & mixers.keys():
            holders, shares = mixers[kind]
            yield from (Matrix("attention", share, _named(layer, holders, leaf)) for leaf, share in shares.items())
        for part, names in blocks.items():
            if ("dense" if part == "feed_forward" else "moe") in kinds:
                yield from (Matrix(part, 1, _named(layer, tuple(names), leaf)) for leaf in leaves)


def _named(layer: int, holders: tuple[str, ...], leaves: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"layers.{layer}.{holder}.{leaf}" for holder in holders for leaf in leaves)


def _projections(model: Model, config: Mapping[str, Any]) -> dict[tuple[str, ...], float]:
    """The share of an attention layer's weights in each of its projections."""
    widths = (config.get(key) for key in ("v_head_dim", "head_dim"))
    output = model.heads * next((size for size in widths if type(size) is int and size > 0), model.hidden / model.heads)
    cached = max((group.cached_values for group in model.attention), default=0)
    query = max(model.attention_params / (model.layers * model.hidden) - output - cached, output / 4)
    sizes: dict[tuple[str, ...], float] = {_QUERY: query, _KEY: cached / 2, _VALUE: cached / 2, _OUTPUT: output}
    return {leaf: size / sum(sizes.values()) for leaf, size in sizes.items()}


def _layer_kinds(model: Model, config: Mapping[str, Any]) -> list[set[str]]:
    def listed(*keys: str) -> list[str]:
        found = (config[key] for key in keys if isinstance(config.get(key), list | str))
        return next(([str(mark) for mark in marks] for marks in found if len(marks) >= model.layers), [])

    if config.get("model_type") == "nemotron_h" and (marks := listed("hybrid_override_pattern", "layers_block_type")):
        kinds = {"*": "attention", "attention": "attention", "full_attention": "attention", "E": "moe", "moe": "moe"}
        return [{(kinds | {"-": "dense", "mlp": "dense"}).get(mark, "recurrent")} for mark in marks[: model.layers]]
    mixers = listed("layer_types", "layers_block_type") or [""] * model.layers
    if marks := listed("moe_layer_freq", "mlp_layer_types"):
        routed = {layer for layer, mark in enumerate(marks) if mark in ("1", "sparse")}
    else:
        steps = (config.get(key) for key in ("interleave_moe_layer_step", "decoder_sparse_step"))
        step = next((step for step in steps if type(step) is int and step > 0), 1)
        routed = set(range(model.layers - 1, -1, -step)[: model.moe_layers])
    return [
        {"recurrent" if re.search("linear|mamba", mixers[at]) else "attention", "moe" if at in routed else "dense"}
        for at in range(model.layers)
    ]


def quantization_of(config: Mapping[str, Any], model: Model) -> Quantization | None:
    """How the config's weights are stored, or None at 16 bits. Raises `InputError`, which names the key but no file."""
    own = next((config[key] for key in _NESTED if isinstance(config.get(key), dict)), config)
    key, settings = next(((key, at[key]) for at in (config, own) for key in _KEYS if at.get(key)), ("", None))
    if settings is None:
        return None
    try:
        if not isinstance(settings, dict):
            raise ValueError("it is not a mapping")
        return _applied(recipe_of(settings, own.get("expert_dtype")), model, own)
    except ValueError as error:
        fix = "To size it by a usual recipe, remove this and give the workload its precisions"
        raise InputError(Problem(f"cannot be sized, since {error}. {fix}", key=key)) from None


def _applied(recipe: Recipe, model: Model, config: Mapping[str, Any]) -> Quantization | None:
    rules = [(Patterns(patterns), stored) for patterns, stored in recipe.rules if patterns]
    shares: dict[Part, dict[WeightFormat, float]] = defaultdict(lambda: defaultdict(float))
    for part, share, names in matrices_of(model, config):
        usual = PLAIN if part in ("head", "embedding") else recipe.usual
        shares[part][next((one for patterns, one in rules if any(map(patterns.match, names))), usual)] += share
    params, bits = params_by_part(model), {}
    weights: dict[tuple[str, str, int], float] = defaultdict(float)
    for part, found in shares.items():
        whole = sum(found.values())
        bits[part] = round(sum((one.width + one.scale_bits) * share for one, share in found.items()) / whole, 5)
        for one, share in found.items():
            if one != PLAIN and params[part]:
                weights[one.name, one.kind, one.width] += params[part] * share / whole
    if not weights:
        if recipe.usual != PLAIN or any(stored != PLAIN for _, stored in rules):
            raise ValueError("none of the modules that it quantizes has a name that is known")
        return None
    commonest = sorted(weights, key=lambda one: -weights[one])
    name, kind, width = commonest[0]
    if width not in (4, 8):
        raise ValueError(f"most of its weights are in {name}, and only 4 and 8 bits are modelled")
    in_words = " and ".join(name for name, _, _ in commonest)
    return Quantization(precision=cast(Precision, f"{kind}{width}"), name=in_words, bits=Bits(**bits))
