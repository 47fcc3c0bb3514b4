"""The model of a benchmark run, of which a table gives a name and a few sizes."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.models.model import Model
from silicon_playbook.inputs.models.sizes import language_model, usual_shape
from silicon_playbook.inputs.models.spellings import match_model

SAME_SIZE = 0.04
PARAMS_PER_SQUARE = 12
"""A plain transformer layer holds this many times the square of its width."""
MANY_HEADS = 64
_COUNT_IN_NAME = re.compile(r"(?<![0-9.x])(a?)([0-9]+(?:\.[0-9]+)?)([mbt])(?![a-z])")
_POWERS = {"m": 1e6, "b": 1e9, "t": 1e12}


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
