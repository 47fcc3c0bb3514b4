"""Reads the workloads, whose keys and defaults depend on their kind and their model, and checks their dates."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from silicon_playbook import formats
from silicon_playbook.errors import InputError
from silicon_playbook.inputs.forms import Number, plain_text
from silicon_playbook.inputs.horizon import Horizon, workload_faults
from silicon_playbook.inputs.model import Model, OtherNetwork, precision_in_name
from silicon_playbook.inputs.models.lookup import resolve_model
from silicon_playbook.inputs.models.networks import network_of
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.names import choose, find
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.evidence import take_traffic
from silicon_playbook.inputs.reading.keys import (
    RUN_KINDS,
    SECTION_TYPES,
    STAND_INS,
    WORKLOAD_TYPES,
    keys_of,
    length_key,
)
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.sections import ProfileContext, Section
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
_EVERY_KEY = keys_of(*SECTION_TYPES["workloads"])
_LANGUAGE_ONLY = ("input_tokens", "output_tokens", "sequence_length", "acceptable_models")
_NETWORK_ONLY = {"samples": "tokens", "frames_per_second": "max_tpot_ms"}

_SAMPLE_KEYS = {"tokens": "samples", "global_batch_tokens": "global_batch"}

_HOURS_A_DAY = 24


def read_workloads(items: list[Node], models: Mapping[str, Model], context: ProfileContext) -> list[Section]:
    """One section for each workload. Each has its `name`, even where the rest could not be read."""
    if len(items) > MAX_WORKLOADS:
        message = f"has {len(items):,} workloads, more than the limit of {MAX_WORKLOADS}"
        raise InputError(items[MAX_WORKLOADS].problem(message, "workloads"))
    sections: list[Section] = []
    for index, node in enumerate(items):
        section = _workload(node, index, models, context)
        name = section.values["name"]
        if name.casefold() in (earlier.values["name"].casefold() for earlier in sections):
            section.refuse("name", f"the name {name!r} is duplicated; give each workload its own")
        sections.append(section)
    return sections


def _workload(node: Node, index: int, models: Mapping[str, Model], context: ProfileContext) -> Section:
    written_name, written_kind = (getattr(node.entries.get(key), "value", None) for key in ("name", "kind"))
    label = next(text for text in (written_name, written_kind, str(index)) if text and isinstance(text, str))
    node, kind = replace(node, key=f"workloads.{label}"), None
    if written_kind is not None:
        with context.at(node.child("kind")):
            text = written_kind if isinstance(written_kind, str) else node.child("kind").shape
            kind = choose("kind", text, WORKLOAD_TYPES, _KIND_SPELLINGS)
    types = (WORKLOAD_TYPES[kind],) if kind else SECTION_TYPES["workloads"]
    foreign = [name for name in _EVERY_KEY if name not in keys_of(*types)]
    section = Section(node, context, *types, apart=("kind", "model", *foreign)).read()
    section.lacks("kind", f"give one of: {', '.join(WORKLOAD_TYPES)}")
    for name in filter(foreign.__contains__, node.entries):
        owners = ", ".join(other for other, model in WORKLOAD_TYPES.items() if name in keys_of(model))
        section.refuse(name, f"is not a key of a {kind} workload, only of: {owners}")
    section.values.setdefault("name", label if section.given("name") else kind or label)
    named = _read_model(section, models) if section.given("model") else None
    if stand_ins := section.values.get("acceptable_models"):
        section.values["acceptable_models"] = tuple(dict.fromkeys(match_model(m, models) or m for m in stand_ins))
    if kind:
        section.values["kind"] = kind
        if kind == "serving":
            take_traffic(section)
        if kind not in RUN_KINDS:
            _settle_shipped_format(section, named)
        _complete(section, kind)
    return section


def _read_model(section: Section, models: Mapping[str, Model]) -> Precision | None:
    """Returns the precision that a hub's name for a catalogue model gives, as `Qwen3-32B-FP8` does."""
    node = section.child("model")
    with section.context.at(node):
        if isinstance(node.value, list):
            raise ValueError("expected a model's name, the path of a config.json or sizes, not a list")
        spec = plain_text(node.value) if isinstance(node.value, str) else _sizes(node)
        try:
            model = section.values["model"] = resolve_model(spec, models, section.context.folder)
        except InputError as error:
            for problem in error.problems:
                if problem.key and problem.key in node.entries:
                    section.context.refuse(node.child(problem.key), problem.message)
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


def _complete(section: Section, kind: str) -> None:
    values, keys = section.values, section.keys
    for name, stand_in in STAND_INS.items():
        if stand_in in keys and section.given(name) and section.given(stand_in):
            section.refuse(stand_in, f"stands in for {name}; keep one of the two")
    if kind == "edge":
        _vision_model(section)
    _check_model_keys(section, kind)
    _settle_sample(section, kind)
    if "samples" in values:
        values["tokens"] = values.pop("samples")
    replaced = [name for name, stand_in in STAND_INS.items() if stand_in in keys and section.given(stand_in)]
    section.complete(_facts(section, kind), but=replaced)
    if kind in RUN_KINDS:
        _settle_batch(section, kind)
        _settle_precisions(section)
    elif kind == "edge" and isinstance(values.get("model"), OtherNetwork) and not section.given("max_tpot_ms"):
        _settle_frame_rate(section, values["model"])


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


def _settle_shipped_format(section: Section, named: Precision | None) -> None:
    """For inference. `named` is the precision in the name by which the profile calls a catalogue model."""
    model = section.values.get("model")
    if not isinstance(model, Model):
        return
    shipped = model.quantization
    if section.given("precisions"):
        accepted = set(section.values.get("precisions", ()))
        if shipped and accepted and accepted <= {"bf16", "fp16"}:
            message = f"{model.name} ships in {shipped.name}, so 16 bits take more memory for no more quality"
            section.warn("precisions", f"{message}; add {shipped.precision} to run it as it ships")
    elif named and not (shipped and shipped.precision == named):
        _take_precisions(section, (named,), "The model's name gives its format")
    elif shipped:
        basis = f"It runs as it ships, in {shipped.name}, and at 16 bits only on a chip that cannot run that"
        _take_precisions(section, (shipped.precision, "bf16"), basis)


def _take_precisions(section: Section, precisions: tuple[Precision, ...], basis: str) -> None:
    section.values["precisions"] = precisions
    section.note_default("precisions", ", ".join(precisions), basis)


def _settle_sample(section: Section, kind: str) -> None:
    """Fits a preset to the work. The length of a text goes into its FLOPs, and the work then counts samples."""
    values, model = section.values, section.values.get("model")
    if not (isinstance(model, OtherNetwork) and model.preset):
        return
    for name in filter(section.given, _SAMPLE_KEYS if kind in RUN_KINDS else ()):
        section.refuse(name, f"{model.name} counts samples, each {model.preset.sample}; write {_SAMPLE_KEYS[name]}")
    tokens, key = None, length_key(kind, model)
    if key and isinstance(stated := values.get(key), Range):
        tokens, values[key] = round(stated.median), Range.exactly(1)
        if not stated.certain:
            section.warn(key, f"a sample has one length, so the middle of this range is used: {formats.whole(tokens)}")
    elif key and stated:
        tokens, values[key] = stated, 1
    elif key:
        section.note_default(key, f"{model.preset.tokens:,}", "Assumption: a usual passage, or the most that it reads")
    values["model"] = network_of(model.preset.id, tokens, trains=kind in RUN_KINDS)


def _settle_frame_rate(section: Section, network: OtherNetwork) -> None:
    """For an edge device with no latency limit. A camera's rate suits only a network that reads images."""
    preset = network.preset
    if preset is None or preset.reads_images:
        section.take_default("frames_per_second")
    elif preset.audio_seconds and not section.given("frames_per_second"):
        rate = section.values["frames_per_second"] = 1 / preset.audio_seconds
        section.note_default("frames_per_second", f"{rate:.3g}", "Assumption: it keeps up with one stream of audio")


def settle_timing(workload: Section, proposal: Section, horizon: Horizon | None, horizon_years: float) -> None:
    """Checks the dates, and works out `runs_per_year` and `peak_to_average` from the lists that replace them."""
    values = workload.values
    if "kind" not in values:
        return
    faults = workload_faults(values, horizon, horizon_years)
    workload.refuse_all(faults)
    if "load_by_hour" in values:
        _settle_day(workload)
    if "run_dates" not in values:
        return
    values["run_dates"] = tuple(sorted(values["run_dates"]))
    if not proposal.given("start"):
        workload.refuse("run_dates", "needs proposal.start, since the start would otherwise move with the prices")
    elif horizon and not faults:
        _derive(workload, "runs_per_year", len(values["run_dates"]) / horizon.years_of(values))


def _settle_day(workload: Section) -> None:
    loads = workload.values["load_by_hour"]
    if len(loads) != _HOURS_A_DAY:
        workload.refuse("load_by_hour", f"expected 24 numbers, one for each hour from midnight, not {len(loads):,}")
    elif not any(loads):
        workload.refuse("load_by_hour", "every hour is zero; make at least one positive")
    else:
        _derive(workload, "peak_to_average", 1 / fmean(load / max(loads) for load in loads))


def _derive(workload: Section, name: str, value: float) -> None:
    """With the bounds that the key would have had if it were written."""
    form = next(form for form in workload.keys[name].metadata if isinstance(form, Number))
    value = round(value, 12)
    workload.values[name] = Range(low=value, high=value, minimum=form.minimum, maximum=form.maximum)
