"""How a checkpoint's weights are stored, and what the catalogue knows of formats."""

import re
import tomllib
from functools import cache
from typing import Any, Literal, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.resources import PARAMS_DIR

Part: TypeAlias = Literal["attention", "feed_forward", "shared_experts", "experts", "head", "embedding"]
PLAIN_BITS = 16.0


class Bits(Frozen):
    """The average bits of a weight in each part of a model, with its scales and any layers left at 16 bits."""

    attention: float = PLAIN_BITS
    feed_forward: float = PLAIN_BITS
    """In the layers without experts."""
    shared_experts: float = PLAIN_BITS
    experts: float = PLAIN_BITS
    head: float = PLAIN_BITS
    embedding: float = PLAIN_BITS


class Quantization(Frozen):
    precision: Precision
    """That of most of the quantized weights."""
    name: str
    """The format as its makers call it, such as MXFP4."""
    bits: Bits
    source: str = "its Hugging Face config"


@cache
def weight_formats() -> dict[str, Any]:
    return tomllib.loads((PARAMS_DIR / "catalogue" / "weight-formats.toml").read_text(encoding="utf-8"))


def shipped_presets() -> dict[str, Quantization]:
    """By a preset's id, for the models whose makers publish them only quantized."""
    return {
        model_id: Quantization(**{key: value for key, value in entry.items() if key != "models"})
        for entry in weight_formats()["shipped"]
        for model_id in entry["models"]
    }


def precision_in_name(spelling: str) -> Precision | None:
    """What the last word of a hub's name says of its checkpoint, as in `Qwen3-32B-FP8`."""
    words: dict[str, Precision] = weight_formats()["in_names"]
    return next((words[word] for word in reversed(re.split(r"[-_ :/]+", spelling.lower())) if word in words), None)
