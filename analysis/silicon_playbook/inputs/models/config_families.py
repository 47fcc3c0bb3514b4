"""The families of model whose configs can be sized, and why any other is refused."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, NoReturn

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.resources import PARAMS_DIR

AS_SIZES = "give the model as a mapping of sizes, such as {params: 70B}"
AS_NETWORK = "give its flops_per_sample and memory_gb, or name a preset (`playbook model` lists them)"
ENCODER = f"is an encoder, which generates no tokens; {AS_NETWORK}"
_ENCODER_HEAD = re.compile(r"For(MaskedLM|CTC|(Image|Audio|Video)Classification|ObjectDetection|\w+Segmentation)$")


class Family(NamedTuple):
    name: str
    """Empty for a config that names none."""
    defaults: Mapping[str, Any]
    """What its code takes for a key that a config leaves out."""
    traits: frozenset[str]
    """What its code does, though no key says so."""


def family_of(config: Mapping[str, Any], own: Mapping[str, Any]) -> Family:
    """`own` is the language model's part of `config`. Raises `InputError` for a family that cannot be sized."""
    table = _table()
    classes = own.get("architectures") or config.get("architectures")
    architecture = str(classes[0]) if isinstance(classes, list) and classes else ""
    key = "model_type" if own.get("model_type") else "architectures"
    written = str(own.get("model_type") or architecture)[:60]
    if not own.get("model_type") and (pipeline := config.get("_class_name")):
        _refuse("_class_name", f"{str(pipeline)[:60]!r} is a diffusion model, or a part of one; {AS_NETWORK}")
    if config.get("is_encoder_decoder") or own.get("is_encoder_decoder"):
        what = repr(str(config["model_type"])[:60]) if config.get("model_type") else "the model"
        _refuse("is_encoder_decoder", f"{what} is an encoder-decoder, which is not modelled; {AS_NETWORK}")
    name = _names().get(_bare(written), "")
    if _ENCODER_HEAD.search(architecture) or (not name and _has_word(written, table["words"]["encoder"])):
        _refuse(key, f"{written!r} {ENCODER}")
    if written and not name:
        _refuse(key, f"{written!r} {_why_not(written)}")
    traits = frozenset(trait for trait, families in table["traits"].items() if name in families)
    return Family(name, table["sized"].get(name, {}), traits)


def sized_families() -> list[str]:
    return sorted(_table()["sized"])


def _why_not(written: str) -> str:
    table = _table()
    if _has_word(written, table["words"]["diffusion"]):
        return f"is a diffusion model; {AS_NETWORK}"
    if _has_word(written, table["words"]["encoder_decoder"]):
        return f"is an encoder-decoder, which is not modelled; {AS_NETWORK}"
    for design, families in table["not_modelled"].items():
        if _bare(written) in map(_bare, families):
            return f"has {design}, which is not modelled; {AS_SIZES}"
    return (
        f"is not a family whose layers are known, and its size is not guessed; {AS_SIZES}, or write the model_type "
        "of a family that is built the same way. If it generates no tokens, give its flops_per_sample and memory_gb"
    )


def _refuse(key: str, message: str) -> NoReturn:
    raise InputError(Problem(message, key=key))


def _has_word(written: str, words: list[str]) -> bool:
    return any(re.search(word, written.lower()) for word in words)


def _bare(written: str) -> str:
    """The same for `qwen3_moe`, `qwen3_moe_text` and `Qwen3MoeForCausalLM`."""
    name = re.sub(r"(ForCausalLM|LMHeadModel|ForConditionalGeneration|_text)$", "", written)
    return re.sub(r"[-_]", "", name.lower())


@cache
def _names() -> dict[str, str]:
    table = _table()
    return {_bare(name): family for name, family in ({name: name for name in table["sized"]} | table["same"]).items()}


@cache
def _table() -> dict[str, dict[str, Any]]:
    return tomllib.loads((PARAMS_DIR / "catalogue" / "models-families.toml").read_text(encoding="utf-8"))
