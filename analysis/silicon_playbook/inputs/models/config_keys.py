"""The keys of a Hugging Face `config.json`, and the families of model whose configs can be sized."""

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

_NESTS = ("text_config", "language_config", "llm_config", "thinker_config")
_INHERITED = ("model_type", "tie_word_embeddings", "vocab_size")
# Mappings whose keys are read as if they stood beside the others, with a prefix where they would clash.
_SECTIONS = {
    "attn_config": "",
    "ffn_config": "",
    "sparse_attention_config": "",
    "linear_attn_config": "linear_attn_config.",
    "attention_other_setting": "attention_other_setting.",
}


class Family(NamedTuple):
    name: str
    """Empty for a config that names none."""
    defaults: Mapping[str, Any]
    """What its code takes for a key that a config leaves out."""
    traits: frozenset[str]
    """What its code does, though no key says so."""


def family_of(config: Mapping[str, Any], own: Mapping[str, Any]) -> Family:
    """The family of `own`, the language model's part of `config`. Raises `InputError` if it cannot be sized."""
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


class ConfigKeys:
    """Reads sizes from the language model's part of a config, and gathers what is missing or wrong."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.values = dict(config)
        self.is_nested = False
        self.problems: list[Problem] = []
        self.read: set[str] = set()
        self.defaulted: dict[str, int] = {}
        while nest := next((key for key in _NESTS if isinstance(self.values.get(key), dict)), None):
            inner = self.values[nest]
            self.values = inner | {key: self.values[key] for key in _INHERITED if _is_only_in(self.values, inner, key)}
            self.is_nested = True
        for section, prefix in _SECTIONS.items():
            if isinstance(inner := self.values.get(section), dict):
                self.values = {f"{prefix}{key}": value for key, value in inner.items()} | self.values
        self.family, self._defaults, self.traits = family_of(config, self.values)

    def find(self, *names: str) -> tuple[str, Any]:
        """The first of these keys that has a value. Where none is written, not even as null, the family's default."""
        self.read.update(names)
        is_written = any(name in self.values for name in names)
        values = self.values if is_written else self._defaults
        name = next((name for name in names if values.get(name) is not None), names[0])
        if not is_written and type(values.get(name)) is int:
            self.defaulted[name] = values[name]
        return name, values.get(name)

    def optional(self, *names: str) -> int | None:
        """A whole number, or 0 for "none"."""
        name, value = self.find(*names)
        return None if value is None else self.whole(name, value)

    def whole(self, name: str, value: Any) -> int:
        """The value as a whole number, or 1, with a problem noted, if it is not one."""
        if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) < 12:
            value = int(value)
        if type(value) not in (int, float) or not 0 <= value <= 1e9 or value != int(value):
            self.refuse(name, f"expected a whole number from 0 to a billion, not {str(value)[:40]}")
            return 1
        return int(value)

    def size(self, *names: str) -> int:
        """The first of these keys as a number above zero, or 1, with a problem noted, if there is none."""
        value = self.optional(*names)
        if not value:
            self.refuse(names[0], "is missing; add it, as no size is guessed" if value is None else "cannot be 0")
        return value or 1

    def flag(self, *names: str, default: bool = False) -> bool:
        name, value = self.find(*names)
        if value not in (True, False, None):
            self.refuse(name, "expected true or false")
        return default if value is None else bool(value)

    def listed(self, *names: str) -> list[Any]:
        self.read.update(names)
        return next((value for name in names if isinstance(value := self.values.get(name), list)), [])

    def for_each_layer(self, layers: int, *names: str) -> list[Any]:
        """One item a layer from the first such list, or none. Items for multi-token prediction layers are cut."""
        marks = self.listed(*names)
        if marks and not layers <= len(marks) <= layers + self.draft_layers:
            name = next(name for name in names if self.values.get(name) is marks)
            self.refuse(name, f"lists {len(marks)} layers, but the model has {layers}")
        return (marks + marks[-1:] * (layers - len(marks)))[:layers]

    @property
    def draft_layers(self) -> int:
        """The multi-token prediction layers. MiniMax-M2's `num_mtp_modules` is not read: its checkpoints hold none."""
        return self.optional("num_nextn_predict_layers", "mtp_num_hidden_layers", "num_mtp_layers") or 0

    def refuse(self, key: str, message: str) -> None:
        if (problem := Problem(message, key=key)) not in self.problems:
            self.problems.append(problem)

    def refuse_design(self, key: str, design: str) -> None:
        self.refuse(key, f"the model has {design}, which is not modelled; {AS_SIZES}")


def _is_only_in(outer: Mapping[str, Any], inner: Mapping[str, Any], key: str) -> bool:
    return outer.get(key) is not None and inner.get(key) is None
