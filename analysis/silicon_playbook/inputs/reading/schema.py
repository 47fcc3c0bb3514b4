"""The JSON Schema of a profile as it is written, for editors. `playbook check` is the last word."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.catalogue import load_assumptions, load_platforms
from silicon_playbook.inputs.forms import TAKES, JsonSchema
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.inputs.reading.keys import SHORTHANDS, STAND_INS, is_required
from silicon_playbook.inputs.reading.organization import INPUT_PREFIXES
from silicon_playbook.inputs.reading.proposal import ID_PATTERN, MAX_ID_LENGTH
from silicon_playbook.inputs.reading.workloads import MAX_WORKLOADS
from silicon_playbook.inputs.workloads import MODEL_TAKES

_NUMBER: JsonSchema = {"type": ["number", "string"], "pattern": "[0-9]"}
_SUGGESTIONS: dict[str, Callable[[], Iterable[str]]] = {
    "accelerator name": load_accelerators,
    "platform name": load_platforms,
    MODEL_TAKES: load_models,
}
_STAND_INS = {name: ("oneOf", other) for name, other in STAND_INS.items()}
_STAND_INS["average_requests_per_second"] = ("anyOf", "traffic")


def profile_schema() -> JsonSchema:
    """Pydantic's schema of `Profile`, with the catalogue's ids as suggestions and the limits that the reader sets."""
    schema = Profile.model_json_schema(schema_generator=_AsWritten)
    sections, types = schema["properties"], schema["$defs"]
    types["Proposal"]["properties"]["id"] |= {"pattern": ID_PATTERN, "maxLength": MAX_ID_LENGTH}
    sections["workloads"] |= {"minItems": 1, "maxItems": MAX_WORKLOADS}
    sections["assumptions"] |= {
        "properties": dict.fromkeys(load_assumptions(), _NUMBER),
        "patternProperties": {f"^({'|'.join(INPUT_PREFIXES)})": _NUMBER},
        "additionalProperties": False,
    }
    del types["Range"]
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "title": "Silicon Playbook profile"}


class _AsWritten(GenerateJsonSchema):
    """A profile has shorthands, and leaves out the keys that have defaults."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchema:
        found, model = super().model_schema(schema), schema["cls"]
        keys = found["properties"]
        if model in SHORTHANDS:
            keys |= SHORTHANDS[model].model_json_schema(schema_generator=_AsWritten)["properties"]
        found["required"] = [name for name in keys if is_required(model, name)]
        for name, (combinator, other) in _STAND_INS.items():
            if name in found["required"] and other in keys:
                found["required"].remove(name)
                found[combinator] = [{"required": [name]}, {"required": [other]}]
        return found

    def generate_inner(self, schema: Any) -> JsonSchema:
        found = super().generate_inner(schema)
        # Only suggestions, since other spellings and a workspace's own additions are valid too.
        if load := _SUGGESTIONS.get(found.get(TAKES, "")):
            found["examples"] = list(load())
        return found

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchema:
        found = self.generate_inner(schema["schema"])
        return found | {"default": schema["default"]} if isinstance(schema.get("default"), int) else found

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
