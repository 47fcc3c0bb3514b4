"""The profile's reference tables. As a script, it rewrites them and the JSON Schema in a docs folder."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.forms import MAX_TEXT_LENGTH, JsonSchema, takes
from silicon_playbook.inputs.profile import MAX_HORIZON_YEARS, PlanEntry, Profile, TokenQuote
from silicon_playbook.inputs.reading import nodes, overrides, proposal, reader, workloads
from silicon_playbook.inputs.reading.keys import SECTION_TYPES, TOP_KEYS, WORKLOAD_TYPES, is_required, rules_for
from silicon_playbook.inputs.reading.schema import profile_schema
from silicon_playbook.inputs.workloads import BaseWorkload

MARKER = "<!-- What follows is generated: python -m silicon_playbook.inputs.reading.reference docs -->\n"

_CONDITIONS = {
    "has-room": "if you describe a room, own hardware or keep data on premises",
    "language": "for a language model",
    "not-sweep": "unless it is a sweep",
    "other-network": "for other networks",
    "stand-ins": "with `acceptable_models`",
    "over-200B": "above 200B parameters",
    "over-5T": "above 5T tokens",
}


_NESTED = {"plan": "List: [entries](#proposalplan)", "ramp": "List: `{from: date, chips: number}`"}


def generated_files(docs: Path) -> dict[Path, str]:
    """The text of the reference page, with its own prose kept, and of the JSON Schema, by their paths."""
    page, schema = docs / "profile.md", profile_schema()
    prose = page.read_text(encoding="utf-8").partition(MARKER)[0]
    return {
        page: prose + MARKER + "\n" + "\n\n".join(_blocks(schema)) + "\n",
        docs / "profile.schema.json": json.dumps(schema, indent=2) + "\n",
    }


def _blocks(schema: JsonSchema) -> Iterator[str]:
    def keys(model: type[Frozen]) -> JsonSchema:
        return dict(schema["$defs"][model.__name__]["properties"])

    yield "## Keys"
    yield "A key in **bold** is required. *Range* means that `a to b` is allowed as well as one number."
    top = [(_name(Profile, key), schema["properties"][key]["description"]) for key in TOP_KEYS]
    yield _table(("Key", "Meaning"), top)
    for section, models in SECTION_TYPES.items():
        common = {name: keys(models[0])[name] for name in BaseWorkload.model_fields if section == "workloads"}
        if common:
            yield "### `workloads`: every kind"
            yield _key_table(section, models[0], common, tuple(WORKLOAD_TYPES))
        for model in models:
            yield f"### `{section}`{_variety(model)}"
            yield _key_table(section, model, {k: v for k, v in keys(model).items() if k not in common}, _kinds(model))
        if section == "proposal":
            yield "### `proposal.plan`"
            yield _key_table("plan", PlanEntry, keys(PlanEntry), ())
    yield "## Limits"
    yield _table(("What", "At most"), _limits())


def _kinds(model: type[Frozen]) -> tuple[str, ...]:
    return tuple(kind for kind, its_model in WORKLOAD_TYPES.items() if its_model is model)


def _variety(model: type[Frozen]) -> str:
    if kinds := _kinds(model):
        return f": {', '.join(kinds)}"
    return ": per token" if model is TokenQuote else ""


def _key_table(section: str, model: type[Frozen], keys: JsonSchema, kinds: Sequence[str]) -> str:
    rows = [
        (
            _name(model, name),
            key["description"],
            _NESTED.get(name) or takes(key),
            json.dumps(key["default"]) if "default" in key else _default(section, name, kinds),
        )
        for name, key in keys.items()
    ]
    return _table(("Key", "Meaning", "Takes", "Default"), rows)


def _name(model: type[Frozen], key: str) -> str:
    return f"**`{key}`**" if is_required(model, key) else f"`{key}`"


def _default(section: str, name: str, kinds: Sequence[str]) -> str:
    rules = [rule for rule in rules_for(section, name) if rule.when in kinds or rule.when not in WORKLOAD_TYPES]
    if rules and (rules[0].when,) == tuple(kinds):
        return rules[0].value
    conditions = {"": "otherwise" if len(rules) > 1 else "", **_CONDITIONS}
    return "; ".join(f"{rule.value} {conditions.get(rule.when, f'for {rule.when}')}".strip() for rule in rules)


def _limits() -> list[tuple[str, str]]:
    limits = {
        "Bytes in a file": nodes.MAX_FILE_BYTES,
        "Levels of nesting": nodes.MAX_DEPTH,
        "YAML aliases": nodes.MAX_ALIASES,
        "Keys and values, with aliases written out": nodes.MAX_VALUES,
        "Characters in a text": MAX_TEXT_LENGTH,
        "Files in a chain of `extends`": overrides.MAX_EXTENDS,
        "Workloads": workloads.MAX_WORKLOADS,
        "Items in each of `quotes`, `owned`, `commitments`, `pilots` and `claims`": reader.MAX_ITEMS,
        "Entries in `proposal.plan`": proposal.MAX_PLAN_ENTRIES,
        "Years in the horizon": MAX_HORIZON_YEARS,
    }
    return [(what, f"{limit:,}") for what, limit in limits.items()]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    for path, text in generated_files(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8")
