"""What changes a profile's document before it is read: the file that it `extends`, and each `--set KEY=VALUE`.

`extends` takes an organization's shared finance, team and facility. A setting is checked like any other line.
"""

import os
from dataclasses import replace
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.names import normalise, unknown
from silicon_playbook.inputs.reading.keys import TOP_KEYS
from silicon_playbook.inputs.reading.nodes import MAX_DEPTH, Node
from silicon_playbook.inputs.reading.sections import ProfileContext
from silicon_playbook.inputs.reading.yaml_nodes import parse_document, read_document

SHARED_SECTIONS = ("finance", "team", "facility")
MAX_EXTENDS = 10

_SOURCE = "--set"

_LISTS = ("workloads", "quotes", "owned", "commitments", "pilots", "claims")
_PLAN = "proposal.plan"
_FREE_TEXT = ("title", "name", "note", "source")
_NO_VALUE = Node(None, _SOURCE)


def extended(document: Node, chain: tuple[Path, ...], context: ProfileContext) -> Node:
    """`document`, which was read from the last file of `chain`, over the sections that it extends."""
    link = document.entries.get("extends")
    if link is None or link.value is None:
        return document
    try:
        path = _target(link, chain)
        base = read_document(path, context.problems)
    except InputError as error:
        context.problems += [
            problem if problem.line or problem.key else link.problem(str(problem), "extends")
            for problem in error.problems
        ]
        return document
    shared = _shared_sections(extended(base, (*chain, path), context), context)
    return _merged(_in_other_currency(shared, document, context), document)


def _target(link: Node, chain: tuple[Path, ...]) -> Path:
    if not isinstance(link.value, str) or not link.value.isprintable():
        raise InputError(link.problem(f"expected the path of one file, not {link.shape}", "extends"))
    path = chain[-1].parent / os.path.expanduser(link.value.replace("\\", "/"))  # noqa: PTH111 (never raises)
    if os.path.realpath(path) in map(os.path.realpath, chain):
        raise InputError(link.problem(f"{link.shape} leads back here, in a cycle", "extends"))
    if len(chain) > MAX_EXTENDS:
        raise InputError(link.problem(f"the chain is longer than the limit of {MAX_EXTENDS} files", "extends"))
    return path


def _shared_sections(base: Node, context: ProfileContext) -> Node:
    if not isinstance(base.value, dict):
        context.refuse(base, f"expected the sections {', '.join(SHARED_SECTIONS)}, not {base.shape}")
    for name in base.entries:
        if name not in TOP_KEYS:
            context.refuse(base.child(name), unknown("key", name, SHARED_SECTIONS))
        elif name not in (*SHARED_SECTIONS, "schema", "extends"):
            context.warn(base.child(name), "not taken from the extended file: only finance, team and facility are")
    return replace(base, value={name: node for name, node in base.entries.items() if name in SHARED_SECTIONS})


def _in_other_currency(shared: Node, document: Node, context: ProfileContext) -> Node:
    """Where the profile changes the currency, the shared amounts keep theirs, and the shared rate lapses."""
    theirs, ours = (_stated_currency(node) for node in (shared, document))
    if not theirs or not ours or normalise(theirs) == normalise(ours):
        return shared
    for section in shared.entries.values():
        for node in section.entries.values():
            context.currency_of_file.setdefault(node.file, theirs.upper())
    finance = shared.entries["finance"]
    kept = {name: node for name, node in finance.entries.items() if name != "usd_per_unit"}
    return replace(shared, value=shared.entries | {"finance": replace(finance, value=kept)})


def _stated_currency(document: Node) -> str | None:
    finance = document.entries.get("finance")
    currency = finance.entries.get("currency") if finance else None
    return currency.value if currency and isinstance(currency.value, str) else None


def _merged(base: Node, over: Node) -> Node:
    """Mappings merge key by key. Anything else is replaced, and `null` takes a shared value away."""
    if not isinstance(base.value, dict):
        return over
    if not isinstance(over.value, dict):
        return base if over.value is None else over
    own = {name: _merged(base.value[name], node) if name in base.value else node for name, node in over.value.items()}
    return replace(over, value=base.value | own)


def with_setting(document: Node, setting: str, problems: list[Problem]) -> Node:
    """The document with the setting made, or as it was, with a problem noted, if that cannot be."""
    key, _, text = (part.strip() for part in setting.partition("="))
    try:
        if not text or not all(key.split(".")):
            raise ValueError("expected KEY=VALUE, as in finance.budget=5M; the value null removes a key")
        return _changed(document, _steps(key, document), _value(key, text, problems))
    except ValueError as error:
        problems.append(_NO_VALUE.problem(str(error), key))
        return document


def _value(key: str, text: str, problems: list[Problem]) -> Node:
    opens_yaml = "\"'" if key.rpartition(".")[2] in _FREE_TEXT else "\"'[{"
    if text[0] not in opens_yaml:
        return _NO_VALUE if text in ("null", "~") else Node(text, _SOURCE)
    try:
        return _without_lines(parse_document(text, _SOURCE, problems))
    except InputError as error:
        raise ValueError(f"the value {error.problems[-1].message}") from None


def _without_lines(node: Node) -> Node:
    if isinstance(node.value, dict):
        return Node({name: _without_lines(child) for name, child in node.value.items()}, _SOURCE)
    if isinstance(node.value, list):
        return Node([_without_lines(child) for child in node.value], _SOURCE)
    return Node(node.value, _SOURCE)


def _steps(key: str, document: Node) -> list[str | int]:
    section, _, rest = key.partition(".")
    if not rest:
        return [section]
    if section == "assumptions":
        return [section, rest]
    if key.count(".") > MAX_DEPTH:
        raise ValueError(f"is nested deeper than the limit of {MAX_DEPTH} levels")
    if key.startswith(f"{_PLAN}."):
        entries = document.entries.get(section, _NO_VALUE).entries.get("plan", _NO_VALUE).value
        if not isinstance(entries, dict):
            index, rest = _item(_PLAN, key.removeprefix(f"{_PLAN}."), entries if isinstance(entries, list) else [])
            return [section, "plan", index, *filter(None, rest.split("."))]
        key = key.replace(f"{_PLAN}.0.", f"{_PLAN}.")
    if section not in _LISTS:
        return [*key.split(".")]
    items = document.entries.get(section, _NO_VALUE).value
    index, rest = _item(section, rest, items if isinstance(items, list) else [])
    return [section, index, *filter(None, rest.split("."))]


def _item(section: str, rest: str, items: list[Node]) -> tuple[int, str]:
    """The item that `rest` begins with, by its name (which may hold dots) or its number, and what follows."""
    names = {}
    for index, item in enumerate(items if section == "workloads" else []):
        name = (item.entries.get("name") or item.entries.get("kind") or _NO_VALUE).value
        if isinstance(name, str):
            names[name] = index
    for name in sorted(names, key=len, reverse=True):
        if f"{rest}.".startswith(f"{name}."):
            return names[name], rest[len(name) :]
    first, _, rest = rest.partition(".")
    if first in map(str, range(len(items) + 1)):
        return int(first), rest
    if section == "workloads":
        raise ValueError(unknown("workload", first, names))
    raise ValueError(f"expected an item's number, counted from 0, not {first!r}; {len(items)} adds an item")


def _changed(node: Node, steps: list[str | int], value: Node) -> Node:
    """A copy, since aliases share their nodes."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(step, int):
        items = node.value if isinstance(node.value, list) else []
        item = _changed(items[step] if step < len(items) else _NO_VALUE, rest, value)
        return replace(node, value=[*items[:step], item, *items[step + 1 :]])
    if isinstance(node.value, str | list):
        raise ValueError(f"{step!r} cannot be set inside {node.shape}; set the whole value")
    return replace(node, value=node.entries | {step: _changed(node.entries.get(step, _NO_VALUE), rest, value)})
