"""The keys that a profile may hold, and what is taken for one that it leaves out."""

import csv
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal, get_args

from pydantic import Field
from pydantic.fields import FieldInfo

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.forms import GIGABYTES, Derived, Number, Text
from silicon_playbook.inputs.model import OtherNetwork
from silicon_playbook.inputs.profile import (
    Claim,
    Commitment,
    Consider,
    Facility,
    Finance,
    Owned,
    Pilot,
    Profile,
    Proposal,
    Quote,
    Team,
    TokenQuote,
    Weights,
)
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.workloads import (
    BatchWorkload,
    EdgeWorkload,
    RlWorkload,
    RunWorkload,
    ServingWorkload,
    TrainingWorkload,
)
from silicon_playbook.resources import PARAMS_DIR

PROFILE_FORMAT = 1
TOP_KEYS = ("schema", "extends", *Profile.model_fields)
SECTION_TYPES: dict[str, tuple[type[Frozen], ...]] = {
    "proposal": (Proposal,),
    "finance": (Finance,),
    "team": (Team,),
    "facility": (Facility,),
    "consider": (Consider,),
    "workloads": (TrainingWorkload, RlWorkload, ServingWorkload, BatchWorkload, EdgeWorkload),
    "quotes": (Quote, TokenQuote),
    "owned": (Owned,),
    "commitments": (Commitment,),
    "pilots": (Pilot,),
    "claims": (Claim,),
    "weights": (Weights,),
}
"""The types that each section, or each item of it, may be."""
WORKLOAD_TYPES: dict[str, type[Frozen]] = {
    kind: model for model in SECTION_TYPES["workloads"] for kind in get_args(model.model_fields["kind"].annotation)
}
RUN_KINDS = tuple(kind for kind, model in WORKLOAD_TYPES.items() if model in get_args(RunWorkload))


class _FileHeader(Frozen):
    format: Literal[1] = Field(1, alias="schema", description=f"The version of this format, which is {PROFILE_FORMAT}.")
    extends: Text | None = None
    """A file of shared `finance`, `team` and `facility`, relative to this one."""


class _TrainingShorthand(Frozen):
    samples: Annotated[Range, Number(1, 1e17, usual=(10, 1e14))] | None = None
    """In place of `tokens`, for a network that is not a language model."""
    global_batch: Annotated[int, Number(1, 1e8, usual=(1, 250_000))] | None = None
    """In place of `global_batch_tokens`: the sequences or samples in one optimizer step."""


class _RlShorthand(Frozen):
    global_batch: Annotated[int, Number(1, 1e8, usual=(1, 250_000))] | None = None
    """In place of `global_batch_tokens`: the rollouts in one optimizer step."""


class _ServingShorthand(Frozen):
    traffic: Text | None = None
    """A file of requests, which gives the load, lengths and cache hits that you leave out."""


class _PilotShorthand(Frozen):
    results: Text | None = None
    """A serving benchmark's file or a training log, which gives the measurements that you leave out."""
    run: Annotated[int, Number(1, 1_000_000)] | None = None
    """Which run of `results` to take, counted from 1, if it has several."""


class _EdgeShorthand(Frozen):
    operations_per_frame: Annotated[float, Number(1, 1e18, usual=(1e6, 1e14))] | None = None
    """In place of `model`, for vision: the operations on one frame, a multiply-add counting as two."""
    memory_gb: Annotated[float, Number(1e-6, 1e5, usual=(1e-4, 200), units=GIGABYTES)] | None = None
    """With `operations_per_frame`: the memory that the model takes."""


SHORTHANDS: dict[type[Frozen], type[Frozen]] = {
    Profile: _FileHeader,
    TrainingWorkload: _TrainingShorthand,
    RlWorkload: _RlShorthand,
    ServingWorkload: _ServingShorthand,
    EdgeWorkload: _EdgeShorthand,
    Pilot: _PilotShorthand,
}
"""The keys that may be written for a type, beyond the fields that it keeps."""
STAND_INS = {
    "tokens": "samples",
    "global_batch_tokens": "global_batch",
    "model": "operations_per_frame",
    "runs_per_year": "run_dates",
    "peak_to_average": "load_by_hour",
}
"""Keys that another may replace."""


@cache
def keys_of(*models: type[Frozen]) -> dict[str, FieldInfo]:
    """The keys that may be written for any of these types, by the names that a profile gives them."""
    owners = (owner for model in models for owner in (model, SHORTHANDS.get(model)) if owner)
    return {field.alias or name: field for owner in owners for name, field in owner.model_fields.items()}


def needs_value(key: FieldInfo) -> bool:
    """Whether the profile, or else a rule for defaults, must give the key."""
    return key.is_required() and Derived() not in key.metadata


def is_required(model: type[Frozen], name: str) -> bool:
    """Whether the profile must give that key of the type, or one that stands in for it."""
    section = next((section for section, models in SECTION_TYPES.items() if model in models), "")
    return needs_value(keys_of(model)[name]) and not rules_for(section, name)


def length_key(kind: str, model: object) -> str | None:
    """The key that gives the length of a sample, where the model is a preset that reads text."""
    if isinstance(model, OtherNetwork) and model.preset and model.preset.tokens:
        return "sequence_length" if kind in RUN_KINDS else "input_tokens"
    return None


@dataclass(frozen=True)
class DefaultRule:
    """A row of `params/catalogue/defaults.csv`."""

    key: str
    when: str
    """Facts that must hold of the profile or the workload. A key takes its first rule that applies."""
    value: str
    """As a profile would write it."""
    listed_when: str
    """The facts under which the value bears on the result, and so is listed in the report."""
    basis: str

    def applies(self, facts: Collection[str]) -> bool:
        return all(fact in facts for fact in self.when.split())

    def is_listed(self, facts: Collection[str]) -> bool:
        return all(fact in facts for fact in self.listed_when.split())


def rules_for(section_key: str, name: str) -> list[DefaultRule]:
    """The rules for one key of a section such as `finance` or `workloads.chat`, in the order that they are tried."""
    key = f"{section_key.partition('.')[0]}.{name}"
    return [rule for rule in _rules() if rule.key == key]


@cache
def _rules() -> list[DefaultRule]:
    with (PARAMS_DIR / "catalogue" / "defaults.csv").open(encoding="utf-8", newline="") as file:
        return [DefaultRule(**row) for row in csv.DictReader(file)]
