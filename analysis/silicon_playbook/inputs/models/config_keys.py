"""The keys of a Hugging Face `config.json`, which name the same size in several ways."""

from collections.abc import Mapping
from typing import Any

from silicon_playbook.errors import Problem
from silicon_playbook.inputs.models.config_families import AS_SIZES, family_of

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
        if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) < 12:
            value = int(value)
        if type(value) not in (int, float) or not 0 <= value <= 1e9 or value != int(value):
            self.refuse(name, f"expected a whole number from 0 to a billion, not {str(value)[:40]}")
            return 1
        return int(value)

    def size(self, *names: str) -> int:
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
        """Empty where no such list is given. A list may go on to the multi-token prediction layers, which are cut."""
        marks = self.listed(*names)
        if marks and not layers <= len(marks) <= layers + self.draft_layers:
            name = next(name for name in names if self.values.get(name) is marks)
            self.refuse(name, f"lists {len(marks)} layers, but the model has {layers}")
        return (marks + marks[-1:] * (layers - len(marks)))[:layers]

    @property
    def draft_layers(self) -> int:
        """Not `num_mtp_modules`, which MiniMax-M2 states though its checkpoints hold none."""
        return self.optional("num_nextn_predict_layers", "mtp_num_hidden_layers", "num_mtp_layers") or 0

    def refuse(self, key: str, message: str) -> None:
        if (problem := Problem(message, key=key)) not in self.problems:
            self.problems.append(problem)

    def refuse_design(self, key: str, design: str) -> None:
        self.refuse(key, f"the model has {design}, which is not modelled; {AS_SIZES}")


def _is_only_in(outer: Mapping[str, Any], inner: Mapping[str, Any], key: str) -> bool:
    return outer.get(key) is not None and inner.get(key) is None
