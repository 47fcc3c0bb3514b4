"""Reads the workloads, whose keys and defaults depend on their kind and their model."""

from collections.abc import Mapping
from pathlib import Path

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.model import Model, OtherNetwork, precision_in_name
from silicon_playbook.inputs.models.lookup import resolve_model
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.names import choose, find
from silicon_playbook.inputs.reading.context import ProfileContext, Section
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.keys import RUN_KINDS, STAND_INS, WORKLOAD_TYPES, Key, keys_of
from silicon_playbook.inputs.reading.named_files import take_traffic
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.values import open_section, plain_text, read_keys
from silicon_playbook.inputs.reading.workload_models import (
    length_key,
    settle_frame_rate,
    settle_sample,
    settle_shipped_format,
)
from silicon_playbook.inputs.terms import Precision

MAX_WORKLOADS = 100

_LONG_RUN_TOKENS = 5e12
_LARGE_MODEL_PARAMS = 200e9
_KIND_SPELLINGS = {
    "pretraining": ("pretrain",),
    "finetuning": ("finetune",),
    "sweep": ("sweeps",),
    "rl": ("reinforcement learning", "rlhf", "rlvr", "grpo"),
    "serving": ("serve", "inference"),
    "batch": ("batch inference", "offline", "offline inference"),
    "edge": ("on-device",),
}
_EVERY_KEY = {name: key for model in WORKLOAD_TYPES.values() for name, key in keys_of(model).items()}
_LANGUAGE_ONLY = ("input_tokens", "output_tokens", "sequence_length", "acceptable_models")
_NETWORK_ONLY = {"samples": "tokens", "frames_per_second": "max_tpot_ms"}


def read_workloads(items: list[Node], models: Mapping[str, Model], reading: ProfileContext) -> list[Section]:
    """Each has its `name`, even where the rest could not be read."""
    if len(items) > MAX_WORKLOADS:
        message = f"has {len(items):,} workloads, more than the limit of {MAX_WORKLOADS}"
        raise InputError(items[MAX_WORKLOADS].problem(message, "workloads"))
    sections: list[Section] = []
    for index, node in enumerate(items):
        section = _workload(node, index, models, reading)
        name = section.values["name"]
        if name.casefold() in (earlier.values["name"].casefold() for earlier in sections):
            section.refuse("name", f"the name {name!r} is duplicated; give each workload its own")
        sections.append(section)
    return sections


def _workload(node: Node, index: int, models: Mapping[str, Model], reading: ProfileContext) -> Section:
    written_name, written_kind = (getattr(node.entries.get(key), "value", None) for key in ("name", "kind"))
    label = next(text for text in (written_name, written_kind, str(index)) if text and isinstance(text, str))
    section = open_section(node, f"workloads.{label}", _EVERY_KEY, reading)
    kind = _kind(section)
    keys = keys_of(WORKLOAD_TYPES[kind]) if kind else _EVERY_KEY
    for name in node.entries:
        if name in _EVERY_KEY and name not in keys:
            owners = ", ".join(other for other, model in WORKLOAD_TYPES.items() if name in keys_of(model))
            section.refuse(name, f"is not a key of a {kind} workload, only of: {owners}")
    read_keys(section, {name: key for name, key in keys.items() if name not in ("kind", "model")})
    section.values.setdefault("name", label if section.given("name") else kind or label)
    named = _read_model(section, models) if section.given("model") else None
    if stand_ins := section.values.get("acceptable_models"):
        section.values["acceptable_models"] = tuple(dict.fromkeys(match_model(m, models) or m for m in stand_ins))
    if kind:
        section.values["kind"] = kind
        if kind == "serving":
            take_traffic(section)
        if kind not in RUN_KINDS:
            settle_shipped_format(section, named)
        _complete(section, kind, keys)
    return section


def _kind(section: Section) -> str | None:
    section.lacks("kind", f"give one of: {', '.join(WORKLOAD_TYPES)}")
    node = section.child("kind")
    if node.value is not None:
        with section.reading.at(node, section.path("kind")):
            text = node.value if isinstance(node.value, str) else node.shape
            return choose("kind", text, WORKLOAD_TYPES, _KIND_SPELLINGS)
    return None


def _read_model(section: Section, models: Mapping[str, Model]) -> Precision | None:
    """Returns the precision that a hub's name for a catalogue model gives, as `Qwen3-32B-FP8` does."""
    node, key = section.child("model"), section.path("model")
    with section.reading.at(node, key):
        if isinstance(node.value, list):
            raise ValueError("expected a model's name, the path of a config.json or sizes, not a list")
        spec = plain_text(node.value) if isinstance(node.value, str) else _sizes(node)
        try:
            model = section.values["model"] = resolve_model(spec, models, section.reading.folder)
        except InputError as error:
            for problem in error.problems:
                inner = node.entries.get(problem.key or "")
                if inner:
                    section.reading.refuse(inner, f"{key}.{problem.key}", problem.message)
                else:
                    section.refuse("model", str(problem))
            return None
        if isinstance(spec, str) and isinstance(model, Model) and _is_variant(spec, model, models):
            section.warn("model", f"{spec!r} was taken as {model.name} ({model.id})")
            return precision_in_name(spec)
    return None


def _sizes(node: Node) -> dict[str, str | None]:
    sizes: dict[str, str | None] = {}
    for name, child in node.entries.items():
        if isinstance(child.value, dict | list):
            raise ValueError(f"expected one value for {name[:80]!r}, not {child.shape}")
        sizes[name] = child.value and plain_text(child.value)
    return sizes


def _is_variant(spelling: str, model: Model, models: Mapping[str, Model]) -> bool:
    is_path = spelling.startswith((".", "/", "~"))
    return models.get(model.id) is model and not is_path and not find(spelling, (model.id, model.name))


def _complete(section: Section, kind: str, keys: Mapping[str, Key]) -> None:
    values = section.values
    for name, stand_in in STAND_INS.items():
        if stand_in in keys and section.given(name) and section.given(stand_in):
            section.refuse(stand_in, f"stands in for {name}; keep one of the two")
    if kind == "edge":
        _vision_model(section)
    _check_model_keys(section, kind)
    settle_sample(section, kind)
    if "samples" in values:
        values["tokens"] = values.pop("samples")
    replaced = [name for name, stand_in in STAND_INS.items() if stand_in in keys and section.given(stand_in)]
    complete(section, {name: key for name, key in keys.items() if name not in replaced}, _facts(section, kind))
    if kind in RUN_KINDS:
        _settle_batch(section, kind)
        _settle_precisions(section)
    elif kind == "edge" and isinstance(values.get("model"), OtherNetwork) and not section.given("max_tpot_ms"):
        settle_frame_rate(section, values["model"])


def _vision_model(section: Section) -> None:
    sizes = {name: section.values.pop(name, None) for name in ("operations_per_frame", "memory_gb")}
    if section.given("operations_per_frame"):
        section.lacks("memory_gb", "give the memory that the vision model takes")
        if all(sizes.values()):
            section.values["model"] = resolve_model(sizes, {}, Path())
    elif section.given("memory_gb"):
        section.refuse("memory_gb", "goes with operations_per_frame, in place of model")


def _check_model_keys(section: Section, kind: str) -> None:
    model = section.values.get("model")
    if isinstance(model, OtherNetwork) and kind == "rl":
        section.refuse("model", "an rl workload needs a language model; name one, or write kind: finetuning")
    elif isinstance(model, OtherNetwork):
        for name in filter(section.given, _LANGUAGE_ONLY):
            if name != length_key(kind, model):
                section.refuse(name, "applies only to a language model; remove it")
    elif model:
        for name in _NETWORK_ONLY.keys() & section.values.keys():
            section.refuse(name, f"does not apply to a language model; give {_NETWORK_ONLY[name]}")


def _facts(section: Section, kind: str) -> set[str]:
    model = section.values.get("model")
    facts = {
        kind: True,
        "not-sweep": kind != "sweep",
        "other-network": isinstance(model, OtherNetwork),
        "language": not isinstance(model, OtherNetwork),
        "stand-ins": bool(section.values.get("acceptable_models")),
        "over-200B": isinstance(model, Model) and model.total_params > _LARGE_MODEL_PARAMS,
        "over-5T": "tokens" in section.values and section.values["tokens"].median > _LONG_RUN_TOKENS,
    }
    return {fact for fact, holds in facts.items() if holds}


def _settle_batch(section: Section, kind: str) -> None:
    values = section.values
    length = values.get("sequence_length", 1)
    if kind == "rl" and values.keys() >= {"input_tokens", "output_tokens"}:
        length = round(values["input_tokens"].median + values["output_tokens"].median)
    if "global_batch" in values:
        values["global_batch_tokens"] = values.pop("global_batch") * length
    elif values.get("global_batch_tokens", length) < length:
        if section.given("global_batch_tokens"):
            message = f"is less than one sequence of {length:,} tokens; to count sequences, write global_batch"
            section.refuse("global_batch_tokens", message)
        else:
            name = "output_tokens" if kind == "rl" else "sequence_length"
            section.warn(name, "makes a sequence longer than the usual batch, so a batch is one sequence")
            values["global_batch_tokens"] = length


def _settle_precisions(section: Section) -> None:
    precisions = section.values.get("precisions", ())
    if precisions and not {"bf16", "fp16", "fp8"} & set(precisions):
        section.warn("precisions", "training cannot compute in these formats alone, so bf16 is added")
        section.values["precisions"] = ("bf16", *precisions)
