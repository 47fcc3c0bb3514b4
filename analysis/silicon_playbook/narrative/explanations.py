"""The prose that is the same in every book: terms, and how the designs differ."""

import tomllib

from silicon_playbook.frozen import Frozen
from silicon_playbook.resources import PARAMS_DIR


class Design(Frozen):
    name: str
    examples: str
    how: str
    suits: str
    costs: str


class Explanations(Frozen):
    designs: tuple[Design, ...]
    rules: dict[str, str]
    terms: dict[str, str]


def load_explanations() -> Explanations:
    text = (PARAMS_DIR / "catalogue" / "glossary.toml").read_text(encoding="utf-8")
    return Explanations.model_validate(tomllib.loads(text))
