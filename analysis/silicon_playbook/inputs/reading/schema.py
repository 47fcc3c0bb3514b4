"""The JSON Schema of a profile as it is written, for editors. `playbook check` is the last word."""

from collections.abc import Iterable
from datetime import date
from typing import Any, Literal, TypeAlias, get_args, get_origin

from pydantic import BaseModel

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.catalogue import load_assumptions, load_platforms
from silicon_playbook.inputs.contracts import RampStep
from silicon_playbook.inputs.forms import Listing
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.profile import PlanEntry, Profile
from silicon_playbook.inputs.reading.assumptions import FREE_KEYS
from silicon_playbook.inputs.reading.defaults import is_required
from silicon_playbook.inputs.reading.ids import ID_PATTERN, MAX_ID_LENGTH
from silicon_playbook.inputs.reading.keys import (
    EXTENDS_MEANING,
    PROFILE_FORMAT,
    SCHEMA_MEANING,
    STAND_INS,
    Key,
    keys_of,
    section_types,
)
from silicon_playbook.inputs.reading.workloads import MAX_WORKLOADS
from silicon_playbook.inputs.terms import OfferClass

Schema: TypeAlias = dict[str, Any]

_NUMBER: Schema = {"type": ["number", "string"], "pattern": "[0-9]"}


def profile_schema() -> Schema:
    sections = keys_of(Profile)
    properties = {name: {"description": key.description, **_section(name, key)} for name, key in sections.items()}
    properties["proposal"]["properties"]["id"] |= {"pattern": ID_PATTERN, "maxLength": MAX_ID_LENGTH}
    properties["workloads"] |= {"minItems": 1, "maxItems": MAX_WORKLOADS}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Silicon Playbook profile",
        "type": "object",
        "properties": {
            "schema": {"description": SCHEMA_MEANING, "const": PROFILE_FORMAT},
            "extends": {"description": EXTENDS_MEANING, "type": "string"},
            **properties,
        },
        "required": [name for name, key in sections.items() if key.needs_value],
        "additionalProperties": False,
        "definitions": {
            "accelerator": _suggested(load_accelerators()),
            "platform": _suggested(load_platforms()),
            "model": _suggested(load_models()),
        },
    }


def _section(name: str, key: Key) -> Schema:
    if name == "assumptions":
        return {
            "type": "object",
            "properties": dict.fromkeys(load_assumptions(), _NUMBER),
            "patternProperties": {f"^({'|'.join(FREE_KEYS)})": _NUMBER},
            "additionalProperties": False,
        }
    choices = [_mapping(name, model) for model in section_types(name)]
    item = choices[0] if len(choices) == 1 else {"anyOf": choices}
    return {"type": "array", "items": item} if get_origin(key.type) is tuple else item


def _mapping(section: str, model: type[BaseModel]) -> Schema:
    keys = keys_of(model)
    properties = {name: {"description": key.description, **_value(key.type, key)} for name, key in keys.items()}
    required = [name for name, key in keys.items() if is_required(section, key)]
    schema: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
    for name in [name for name in required if STAND_INS.get(name) in keys]:
        required.remove(name)
        schema["oneOf"] = [{"required": [name]}, {"required": [STAND_INS[name]]}]
    if "traffic" in keys:
        required.remove("average_requests_per_second")
        schema["anyOf"] = [{"required": ["average_requests_per_second"]}, {"required": ["traffic"]}]
    return schema | {"required": required} if required else schema


def _value(kind: Any, key: Key) -> Schema:
    if kind == tuple[RampStep, ...]:
        return {"type": "array", "items": _mapping(key.name, RampStep)}
    if kind is PlanEntry:
        return _mapping(key.name, PlanEntry)
    if get_origin(kind) is tuple:
        item = _value(get_args(kind)[0], key)
        return {"anyOf": [{"type": "array", "items": item}, item]}
    if get_origin(kind) is dict:
        names, values = (_text(get_args(kind)[0], key), _value(get_args(kind)[1], key))
        return {"type": "object", "propertyNames": names, "additionalProperties": values}
    if key.number:
        most = key.number.maximum * (100 if key.number.style == "percentile" else 1)
        number_type = "integer" if kind is int else "number"
        return _NUMBER | {"type": [number_type, "string"], "minimum": key.number.minimum, "maximum": most}
    if kind is bool:
        return {"type": "boolean"}
    if key.name == "model" and kind is not str:
        return {"anyOf": [{"$ref": "#/definitions/model"}, {"type": "object"}]}
    return _text(kind, key)


def _text(kind: Any, key: Key) -> Schema:
    if get_origin(kind) is Literal:
        return {"enum": list(get_args(kind))}
    if key.named:
        return _listed(key.named.listing)
    return {"type": "string", "examples": ["2027-01-01"]} if kind is date else {"type": "string"}


def _listed(listing: Listing) -> Schema:
    if listing in ("accelerator", "platform"):
        return {"allOf": [{"$ref": f"#/definitions/{listing}"}]}
    return {"enum": list(get_args(OfferClass))} if listing == "offer class" else {"type": "string"}


def _suggested(names: Iterable[str]) -> Schema:
    """Other spellings and a workspace's own additions are valid too."""
    return {"type": "string", "examples": list(names)}
