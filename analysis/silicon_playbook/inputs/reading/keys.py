"""The keys that a profile may hold, taken from the types that it becomes."""

import types
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel

from silicon_playbook.frozen import Frozen, field_docstring
from silicon_playbook.inputs.forms import GIGABYTES, Derived, Named, Number, Spellings
from silicon_playbook.inputs.profile import Pilot, Profile
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.workloads import (
    EdgeWorkload,
    RequestWorkload,
    RlWorkload,
    RunWorkload,
    ServingWorkload,
    TrainingWorkload,
)

Form = TypeVar("Form")

PROFILE_FORMAT = 1
SCHEMA_MEANING = f"The version of this format, which is {PROFILE_FORMAT}."
EXTENDS_MEANING = "A file of shared `finance`, `team` and `facility`, relative to this one."
TOP_KEYS = ("schema", "extends", *Profile.model_fields)
WORKLOAD_TYPES: dict[str, type[Frozen]] = {
    kind: model
    for model in (*get_args(RunWorkload), *get_args(RequestWorkload), EdgeWorkload)
    for kind in get_args(model.model_fields["kind"].annotation)
}
RUN_KINDS = tuple(kind for kind, model in WORKLOAD_TYPES.items() if model in get_args(RunWorkload))


class _TrainingShorthand(Frozen):
    samples: Annotated[Range | None, Number(1, 1e17, usual=(10, 1e14))] = None
    """In place of `tokens`, for a network that is not a language model."""
    global_batch: Annotated[int | None, Number(1, 1e8, usual=(1, 250_000))] = None
    """In place of `global_batch_tokens`: the sequences or samples in one optimizer step."""


class _RlShorthand(Frozen):
    global_batch: Annotated[int | None, Number(1, 1e8, usual=(1, 250_000))] = None
    """In place of `global_batch_tokens`: the rollouts in one optimizer step."""


class _ServingShorthand(Frozen):
    traffic: str | None = None
    """A file of requests, which gives the load, lengths and cache hits that you leave out."""


class _PilotShorthand(Frozen):
    results: str | None = None
    """A serving benchmark's file or a training log, which gives the measurements that you leave out."""
    run: Annotated[int | None, Number(1, 1_000_000)] = None
    """Which run of `results` to take, counted from 1, if it has several."""


class _EdgeShorthand(Frozen):
    operations_per_frame: Annotated[float | None, Number(1, 1e18, usual=(1e6, 1e14))] = None
    """In place of `model`, for vision: the operations on one frame, a multiply-add counting as two."""
    memory_gb: Annotated[float | None, Number(1e-6, 1e5, usual=(1e-4, 200), units=GIGABYTES)] = None
    """With `operations_per_frame`: the memory that the model takes."""


_SHORTHANDS: dict[type[BaseModel], type[BaseModel]] = {
    TrainingWorkload: _TrainingShorthand,
    RlWorkload: _RlShorthand,
    ServingWorkload: _ServingShorthand,
    EdgeWorkload: _EdgeShorthand,
    Pilot: _PilotShorthand,
}
STAND_INS = {
    "tokens": "samples",
    "global_batch_tokens": "global_batch",
    "model": "operations_per_frame",
    "runs_per_year": "run_dates",
    "peak_to_average": "load_by_hour",
}
"""Keys that another may replace."""


@dataclass(frozen=True)
class Key:
    name: str
    type: Any
    """Without its `| None`."""
    description: str = ""
    needs_value: bool = False
    """From the profile or from the defaults."""
    default: Any = None
    number: Number | None = None
    named: Named | None = None
    spellings: Spellings | None = None


@cache
def keys_of(model: type[BaseModel]) -> dict[str, Key]:
    keys = {
        field.alias or name: Key(
            field.alias or name,
            _without_none(field.annotation),
            field_docstring(model, name),
            needs_value=field.is_required() and not _form(field.metadata, Derived),
            default=None if field.is_required() else field.default,
            number=_form(field.metadata, Number),
            named=_form(field.metadata, Named),
            spellings=_form(field.metadata, Spellings),
        )
        for name, field in model.model_fields.items()
    }
    return keys | keys_of(_SHORTHANDS[model]) if model in _SHORTHANDS else keys


def _form(metadata: list[Any], kind: type[Form]) -> Form | None:
    return next((form for form in metadata if isinstance(form, kind)), None)


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, types.UnionType) and type(None) in get_args(annotation):
        return get_args(annotation)[0]
    return annotation


def section_types(name: str) -> tuple[type[BaseModel], ...]:
    """The types that a top-level section, or each item of it, may be."""
    return _types_in(Profile.model_fields[name].annotation)


def _types_in(annotation: Any) -> tuple[type[BaseModel], ...]:
    if get_origin(annotation) is None:
        return (annotation,) if isinstance(annotation, type) and annotation not in (str, Range) else ()
    return tuple(found for part in get_args(annotation) for found in _types_in(part))
