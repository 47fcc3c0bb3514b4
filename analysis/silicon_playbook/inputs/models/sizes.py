"""A model from a few of its sizes, as a profile or a benchmark run gives them.

Those left out are taken from the usual shape, and the model says so.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import ValidationError

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.inputs.models.shape import MAX_PARAMS, Shape, build_model
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.names import find, unknown
from silicon_playbook.inputs.quantities import parse_quantity
from silicon_playbook.resources import PARAMS_DIR

MIN_PARAMS = 10**6
AGREEMENT = 0.1
"""How far the count from a full set of sizes may be from a stated `params`."""

_TEXT = ("name", "source", "note")
_FLAGS = tuple(key for key, field in Shape.model_fields.items() if field.annotation is bool)
_MODEL_KEYS = ("params", "active_params", *Shape.model_fields, *_TEXT, "aliases")
_NETWORK_KEYS = ("flops_per_sample", "operations_per_frame", "memory_gb", "name")
_OTHER_SPELLINGS = {
    "parameters": "params",
    "total_params": "params",
    "num_layers": "layers",
    "num_hidden_layers": "layers",
    "hidden_size": "hidden",
    "num_attention_heads": "heads",
    "num_key_value_heads": "kv_heads",
    "intermediate_size": "ffn",
    "vocab_size": "vocab",
    "num_experts": "experts",
    "num_experts_per_tok": "experts_per_token",
}
_OPERATIONS = {
    prefix + unit: size
    for prefix, size in (("", 1.0), ("m", 1e6), ("g", 1e9), ("t", 1e12))
    for unit in ("flop", "flops", "op", "ops")
}
_UNITS = {
    "memory_gb": {"gb": 1.0, "mb": 1e-3, "tb": 1e3, "gib": 2**30 / 1e9, "mib": 2**20 / 1e9},
    "flops_per_sample": _OPERATIONS,
    "operations_per_frame": _OPERATIONS,
}

SAME_SIZE = 0.04
PARAMS_PER_SQUARE = 12
"""A plain transformer layer holds this many times the square of its width."""
MANY_HEADS = 64
_COUNT_IN_NAME = re.compile(r"(?<![0-9.x])(a?)([0-9]+(?:\.[0-9]+)?)([mbt])(?![a-z])")
_POWERS = {"m": 1e6, "b": 1e9, "t": 1e12}


def from_sizes(sizes: Mapping[str, object], model_id: str | None = None) -> Model | OtherNetwork:
    """The model or other network that a mapping of sizes describes. Raises `InputError`, which names no file."""
    is_network = any(find(str(key), _NETWORK_KEYS[:-1]) for key in sizes)
    values = _read(sizes, _NETWORK_KEYS if is_network else _MODEL_KEYS)
    return _network(values) if is_network else language_model(values, model_id)


def language_model(sizes: Mapping[str, Any], model_id: str | None = None) -> Model:
    """The model with these sizes: plain values under the keys of `Shape`, with `params` and `active_params`."""
    given = {key: value for key, value in sizes.items() if key in Shape.model_fields}
    params, active = sizes.get("params"), sizes.get("active_params")
    _check_totals(params, active, given)
    usual = _usual_sizes(params, active, given) if params else {}
    if "hidden" in given and "heads" in given:
        usual["head_dim"] = max(1, given["hidden"] // max(1, given["heads"]))
    shape = checked_shape(usual | given)
    if params and not given.keys() & {"ffn", "expert_ffn"}:
        shape = _widen_to(shape, params)
    model = build_model(shape, "", "")
    if params and abs(model.total_params / params - 1) > AGREEMENT:
        message = f"is {params:,}, but the other sizes make {model.total_params:,}; mend one, or leave it out"
        raise InputError(Problem(message, key="params"))
    inferred = [key for key in usual if key not in (*given, "head_dim", "tied") and getattr(shape, key)]
    total = params or model.total_params
    name = sizes.get("name") or model_id or f"{_rounded(total)} model"
    note = f"A usual shape was assumed: {', '.join(f'{key} {getattr(shape, key):,}' for key in inferred)}."
    return model.model_copy(
        update={
            "id": model_id or name.lower().replace(" ", "-"),
            "name": name,
            "aliases": tuple(sizes.get("aliases", ())),
            "source": sizes.get("source", "the sizes given"),
            "note": f"{sizes.get('note', '')} {note if inferred else ''}".strip(),
            "inferred": bool(inferred),
            "total_params": total,
            "active_params": min(active or model.active_params, total) if model.is_moe else total,
        }
    )


def checked_shape(sizes: Mapping[str, Any]) -> Shape:
    try:
        return Shape(**sizes)
    except ValidationError as error:
        raise InputError(
            Problem(
                "is missing; give it, or give params"
                if fault["type"] == "missing"
                else fault["msg"].removeprefix("Value error, ").removeprefix("Input "),
                key=str(fault["loc"][0]) if fault["loc"] else None,
            )
            for fault in error.errors()
        ) from None


def _read(sizes: Mapping[str, object], keys: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    problems = []
    for written, value in sizes.items():
        key = find(_OTHER_SPELLINGS.get(written, str(written)), keys)
        try:
            if key is None:
                raise ValueError(unknown("key", str(written), keys))
            if key in values:
                raise ValueError(f"gives {key} a second time")
            if value is not None:
                values[key] = _value(key, value)
        except ValueError as error:
            problems.append(Problem(str(error), key=str(written)))
    if problems:
        raise InputError(problems)
    return values


def _value(key: str, value: object) -> object:
    if key == "aliases":
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    if key in _TEXT:
        return str(value)
    if key in _FLAGS:
        if str(value).lower() not in ("true", "false", "yes", "no"):
            raise ValueError("expected true or false")
        return str(value).lower() in ("true", "yes")
    number = value if type(value) is int else parse_quantity(str(value), units=_UNITS.get(key)).value
    if number < 0 or (key in _UNITS and not 0 < number < 1e30):
        raise ValueError("must be above zero" if number <= 0 else "is too large")
    if key in _UNITS:
        return float(number)
    if number > MAX_PARAMS:
        raise ValueError("is too large")
    if number != round(number):
        raise ValueError(f"expected a whole number such as 8192 or 70B, not {value}")
    return round(number)


def _network(values: Mapping[str, Any]) -> OtherNetwork:
    costs = [values[key] for key in ("flops_per_sample", "operations_per_frame") if key in values]
    problems = []
    if len(costs) != 1:
        problems.append(Problem("give one of flops_per_sample and operations_per_frame"))
    if "memory_gb" not in values:
        problems.append(Problem("is missing; give the memory that the network needs", key="memory_gb"))
    if problems:
        raise InputError(problems)
    name = values.get("name") or f"{costs[0] / 1e9:,.4g} GFLOP network"
    return OtherNetwork(name=name, flops_per_sample=costs[0], memory_gb=values["memory_gb"])


def _check_totals(params: int | None, active: int | None, given: Mapping[str, Any]) -> None:
    if params is None and not given.keys() >= {"layers", "hidden"}:
        raise InputError(Problem("is missing; write, for example, params: 70B", key="params"))
    for key, count in (("params", params), ("active_params", active)):
        if count is not None and not MIN_PARAMS <= count <= MAX_PARAMS:
            raise InputError(Problem(f"must be from 1M to 1000T, not {count:,}; write it as in 70B", key=key))
    if params and active and active > params:
        raise InputError(Problem("cannot be more than params", key="active_params"))
    if given.get("experts") and not active and "experts_per_token" not in given:
        raise InputError(Problem("needs experts_per_token or active_params beside it", key="experts"))
    if given.get("experts_per_token") and not given.get("experts") and not active:
        raise InputError(Problem("needs experts or active_params beside it", key="experts_per_token"))


@cache
def usual_shape() -> dict[str, float]:
    return tomllib.loads((PARAMS_DIR / "catalogue" / "models-usual-shape.toml").read_text(encoding="utf-8"))


def _usual_sizes(params: int, active: int | None, given: Mapping[str, Any]) -> dict[str, Any]:
    usual = usual_shape()
    if not active and given.get("experts"):
        share = given["experts_per_token"] / given["experts"]
        active = round(params * min(1.0, usual["moe_active_over_routed"] * share))
    is_moe = bool(given.get("experts")) or (active or params) < params * (1 - AGREEMENT)
    used = active if active and is_moe else params
    scale = used / usual["params"]
    wide = usual["hidden"] * scale ** usual["hidden_exponent"] * (usual["moe_narrowing"] if is_moe else 1)
    deep = usual["layers"] * scale ** usual["layers_exponent"]
    if given.get("layers"):
        wide *= (deep / given["layers"]) ** 0.5
    step = 1024 if wide > 3072 else 256 if wide > 768 else 64
    hidden = given.get("hidden") or max(step, round(wide / step) * step)
    heads = given.get("heads") or max(given.get("kv_heads", 1), hidden // int(usual["head_dim"]), 1)
    vocab = min(usual["vocab"], usual["most_in_embedding"] * used / hidden)
    sizes: dict[str, Any] = {
        "layers": max(1, round(deep * min(1.0, wide / hidden) ** 2)),
        "hidden": hidden,
        "heads": heads,
        "kv_heads": min(heads, int(usual["kv_heads"])),
        "head_dim": max(1, hidden // heads),
        "ffn": 0,
        "vocab": max(1, int(vocab)),
        "tied": used < usual["tied_below_params"],
    }
    if is_moe:
        sizes |= _usual_experts(checked_shape(sizes | _without_experts(given)), params, used, given)
    return sizes


def _without_experts(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if key not in ("experts", "experts_per_token")}


def _usual_experts(trunk: Shape, params: int, active: int, given: Mapping[str, Any]) -> dict[str, Any]:
    usual = usual_shape()
    in_trunk = min(build_model(trunk, "", "").total_params, 0.9 * active)
    sparsity = (params - in_trunk) / (active - in_trunk)
    fine = sparsity >= usual["fine_grained_from_sparsity"]
    per_token = int(usual["fine_experts_per_token" if fine else "coarse_experts_per_token"])
    if given.get("experts"):
        per_token = max(1, round(given["experts"] / sparsity))
    per_token = given.get("experts_per_token") or per_token
    return {"experts": round(per_token * sparsity), "experts_per_token": per_token}


def _widen_to(shape: Shape, params: int) -> Shape:
    """Sets the feed-forward width that gives the stated count."""
    key = "expert_ffn" if shape.experts else "ffn"
    bare, unit = (build_model(shape.model_copy(update={key: width}), "", "").total_params for width in (0, 1))
    return shape.model_copy(update={key: max(0, round((params - bare) / max(1, unit - bare)))})


def _rounded(params: int) -> str:
    size, suffix = next(
        (size, suffix) for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1, "")) if params >= size
    )
    return f"{params / size:.4g}{suffix}"


def model_of_run(name: str, sizes: Mapping[str, int], models: Mapping[str, Model]) -> Model:
    """The catalogue's model of that name or else that shape, as it knows more; failing that, the sizes."""
    named = models.get(match_model(name, models) or "")
    if named and _agrees(named, sizes):
        return named
    if sizes.keys() >= {"params", "layers", "hidden"}:
        alike = [model for model in models.values() if _agrees(model, sizes)]
        if alike:
            return min(alike, key=lambda model: abs(model.total_params - sizes["params"]))
    known: dict[str, Any] = dict(sizes) if "params" in sizes else _counts_in(name) | dict(sizes)
    if "params" not in known and known.keys() >= {"layers", "hidden"}:
        known["params"] = PARAMS_PER_SQUARE * known["layers"] * known["hidden"] ** 2
    if "params" not in known:
        raise InputError(Problem(f"unknown model {name[:80]!r}; give its params_b", key="model"))
    known["active_params"] = min(known.get("active_params", known["params"]), known["params"])
    totals = {"name": name, "params": known["params"], "active_params": known["active_params"]}
    for attempt in (known | _unstated(known), known | {"vocab": 1}):
        with suppress(InputError):
            return language_model(attempt | totals)
    # The parameter count sets most of the speed, so it wins over sizes that cannot add up to it.
    return language_model(totals)


def _agrees(model: Model, sizes: Mapping[str, int]) -> bool:
    kv_heads = max((group.kv_heads for group in model.attention), default=1)
    # Tables give a cache that all heads share as one head or as all of them.
    is_shared = model.has_latent_attention or (model.has_sparse_attention and kv_heads == 1)
    return (
        abs(sizes.get("params", model.total_params) / model.total_params - 1) <= SAME_SIZE
        and all(sizes.get(key, getattr(model, key)) == getattr(model, key) for key in ("layers", "hidden"))
        and (is_shared or sizes.get("kv_heads", kv_heads) == kv_heads)
    )


def _counts_in(name: str) -> dict[str, int]:
    return {
        "active_params" if active else "params": round(float(digits) * _POWERS[power])
        for active, digits, power in _COUNT_IN_NAME.findall(name.lower()[:200])
    }


def _unstated(sizes: Mapping[str, int]) -> dict[str, int]:
    """What a row's other sizes suggest of those that the tables have no column for."""
    usual = usual_shape()
    if "heads" not in sizes or "hidden" not in sizes:
        return {}
    is_ungrouped = sizes.get("kv_heads", sizes["heads"]) == sizes["heads"] >= MANY_HEADS
    if sizes["active_params"] < sizes["params"] / 2 and is_ungrouped and "head_dim" not in sizes:
        # A large mixture of experts without grouped queries has latent attention.
        return {key: int(usual[f"latent_{key}"]) for key in ("kv_rank", "rope_dim", "head_dim", "value_dim")}
    if sizes.get("kv_heads") == sizes["heads"]:
        return {"vocab": int(min(usual["multi_head_vocab"], sizes["params"] / sizes["hidden"] / 3)) or 1}
    return {}
