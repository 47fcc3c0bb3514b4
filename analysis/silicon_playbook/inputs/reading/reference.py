"""The profile's reference tables. As a script, it rewrites them and the JSON Schema in a docs folder."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from silicon_playbook.inputs.contracts import RampStep
from silicon_playbook.inputs.profile import MAX_HORIZON_YEARS, PlanEntry, Profile, TokenQuote
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading import extends, nodes, proposed, reader, values, workloads
from silicon_playbook.inputs.reading.defaults import is_required, rules_for
from silicon_playbook.inputs.reading.keys import (
    EXTENDS_MEANING,
    SCHEMA_MEANING,
    WORKLOAD_TYPES,
    Key,
    keys_of,
    section_types,
)
from silicon_playbook.inputs.reading.numbers import shown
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


def generated_files(docs: Path) -> dict[Path, str]:
    page = docs / "profile.md"
    prose = page.read_text(encoding="utf-8").partition(MARKER)[0]
    return {
        page: prose + MARKER + "\n" + "\n\n".join(_blocks()) + "\n",
        docs / "profile.schema.json": json.dumps(profile_schema(), indent=2) + "\n",
    }


def _blocks() -> Iterator[str]:
    yield "## Keys"
    yield "A key in **bold** is required. *Range* means that `a to b` is allowed as well as one number."
    top = [("`schema`", SCHEMA_MEANING), ("`extends`", EXTENDS_MEANING)]
    top += [(_name(key.name, key.needs_value), key.description) for key in keys_of(Profile).values()]
    yield _table(("Key", "Meaning"), top)
    for section in Profile.model_fields:
        common = keys_of(BaseWorkload) if section == "workloads" else {}
        if common:
            yield "### `workloads`: every kind"
            yield _key_table(section, common.values(), tuple(WORKLOAD_TYPES))
        for model in section_types(section):
            yield f"### `{section}`{_variety(model)}"
            own = (key for name, key in keys_of(model).items() if name not in common)
            yield _key_table(section, own, _kinds(model))
        if section == "proposal":
            yield "### `proposal.plan`"
            yield _key_table("plan", keys_of(PlanEntry).values(), ())
    yield "## Limits"
    yield _table(("What", "At most"), _limits())


def _kinds(model: type[BaseModel]) -> tuple[str, ...]:
    return tuple(kind for kind, its_model in WORKLOAD_TYPES.items() if its_model is model)


def _variety(model: type[BaseModel]) -> str:
    if kinds := _kinds(model):
        return f": {', '.join(kinds)}"
    return ": per token" if model is TokenQuote else ""


def _key_table(section: str, keys: Iterable[Key], kinds: Sequence[str]) -> str:
    rows = [
        (_name(key.name, is_required(section, key)), key.description, _takes(key), _default(section, key, kinds))
        for key in keys
    ]
    return _table(("Key", "Meaning", "Takes", "Default"), rows)


def _name(name: str, required: bool) -> str:
    return f"**`{name}`**" if required else f"`{name}`"


def _takes(key: Key) -> str:
    parts = get_args(key.type)
    if get_origin(key.type) is tuple:
        return f"List: {_takes(replace(key, type=parts[0]))}"
    if get_origin(key.type) is dict:
        names, each = replace(key, type=parts[0], number=None), replace(key, type=parts[1], named=None)
        return f"Mapping from {_takes(names)} to {_takes(each)}"
    if get_origin(key.type) is Literal:
        return ", ".join(f"`{choice}`" for choice in parts)
    if form := key.number:
        bounds = "money" if form.style == "money" else f"{shown(form.minimum, form)} to {shown(form.maximum, form)}"
        return bounds + {Range: ", range", int: ", whole"}.get(key.type, "")
    if key.type is RampStep:
        return "`{from: date, chips: number}`"
    if key.type is PlanEntry:
        return "[entries](#proposalplan)"
    if key.named:
        return f"{key.named.listing} name"
    return {bool: "`true`, `false`", date: "date", str: "text"}.get(key.type, "see [Models](#models)")


def _default(section: str, key: Key, kinds: Sequence[str]) -> str:
    if isinstance(key.default, bool | int):
        return str(key.default).lower()
    rules = [rule for rule in rules_for(section, key.name) if rule.when in kinds or rule.when not in WORKLOAD_TYPES]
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
        "Characters in a text": values.MAX_TEXT_LENGTH,
        "Files in a chain of `extends`": extends.MAX_EXTENDS,
        "Workloads": workloads.MAX_WORKLOADS,
        "Items in each of `quotes`, `owned`, `commitments`, `pilots` and `claims`": reader.MAX_ITEMS,
        "Entries in `proposal.plan`": proposed.MAX_PLAN_ENTRIES,
        "Years in the horizon": MAX_HORIZON_YEARS,
    }
    return [(what, f"{limit:,}") for what, limit in limits.items()]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    for path, text in generated_files(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8")
