"""The many spellings of one model's name."""

import re
from collections.abc import Mapping
from functools import lru_cache

from silicon_playbook.inputs.model import Model

# Words for the maker's own chat tuning, a number format or a tier of service. Any other word, such as
# `distill`, `guard`, `vision` or a fine-tune's name, makes it another model.
_SAME_MODEL = frozenset(
    "instruct instruction chat it hf base versatile specdec maas fp8 fp16 bf16 fp4 "  # noqa: SIM905
    "nvfp4 mxfp4 int8 int4 awq gptq gguf".split()
)
# Beside a size these name a host's tier or a tuning. Without one they name a model, as in `glm-5-turbo`.
_SAME_AT_ONE_SIZE = frozenset(("turbo", "instant", "thinking", "latest"))
_SIZE = re.compile(r"[0-9]b(?![a-z])")
_P_FOR_A_POINT = re.compile(r"(?<=[0-9])p(?=[0-9])")
_MAKERS = frozenset("meta openai google mistralai nvidia alibaba".split())  # noqa: SIM905


def match_model(spelling: str, models: Mapping[str, Model]) -> str | None:
    """The id of the model that a hub or a provider spells so; never that of one that is only like it."""
    if spelling in models:
        return spelling
    wanted = _canonical(spelling[-200:])
    # A workspace's models come last, and win.
    for model_id, model in reversed(list(models.items())):
        if wanted and wanted in map(_canonical, (model_id, model.name, *model.aliases)):
            return model_id
    return None


@lru_cache(maxsize=4096)
def service_model_key(spelling: str) -> tuple[str, ...]:
    """The same for two spellings of a model that may have no preset: `Claude Sonnet 5.5` and `claude-sonnet-5-5`."""
    name = _P_FOR_A_POINT.sub(".", spelling.casefold().rpartition("/")[2])
    return tuple(re.findall(r"[0-9]+|[^\W\d_]+", name))


@lru_cache(maxsize=4096)
def _canonical(spelling: str) -> tuple[str, ...]:
    """Words and numbers in order, so that `llama-v3p1-8b`, `Llama3.1 8B` and `llama3-1-8b` agree."""
    name = spelling.strip().lower().rstrip("/").rpartition("/")[2].rpartition("--")[2]
    name = re.sub(r"^(?:(?:us|eu|apac|global)\.)?(?:meta|openai|mistral|qwen|google)\.", "", name)
    name = re.sub(r"(?:(?:-v1|-1)?:0)$", "", name)
    name = _P_FOR_A_POINT.sub(".", name)
    name = re.sub(r"(?<=[a-z])([-_ ]?v?[0-9])[-_]([0-9])(?=[-_ ][0-9])", r"\1.\2", name)
    same = _SAME_MODEL | _SAME_AT_ONE_SIZE if _SIZE.search(name) else _SAME_MODEL
    words = [word for word in re.split(r"[-_ :]+", name) if word not in same]
    if len(words) > 1 and words[0] in _MAKERS:
        words = words[1:]
    # A `v` before a number marks a version. After one it marks a model that sees, as in `glm-5v`.
    unmarked = re.sub(r"(?<![a-z0-9])v(?=[0-9])", "", " ".join(words))
    return tuple(re.findall(r"[0-9]+(?:\.[0-9]+)?|[^\W\d_]+", unmarked))
