"""`--set KEY=VALUE` changes the document before it is read, so a setting is checked like any other line."""

from dataclasses import replace

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.names import unknown
from silicon_playbook.inputs.reading.nodes import MAX_DEPTH, Node, parse_document

SOURCE = "--set"

_LISTS = ("workloads", "quotes", "owned", "commitments", "pilots", "claims")
_PLAN = "proposal.plan"
_FREE_TEXT = ("title", "name", "note", "source")
_NO_VALUE = Node(None, SOURCE)


def with_setting(document: Node, setting: str, problems: list[Problem]) -> Node:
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
        return _NO_VALUE if text in ("null", "~") else Node(text, SOURCE)
    try:
        return _without_lines(parse_document(text, SOURCE, problems))
    except InputError as error:
        raise ValueError(f"the value {error.problems[-1].message}") from None


def _without_lines(node: Node) -> Node:
    if isinstance(node.value, dict):
        return Node({name: _without_lines(child) for name, child in node.value.items()}, SOURCE)
    if isinstance(node.value, list):
        return Node([_without_lines(child) for child in node.value], SOURCE)
    return Node(node.value, SOURCE)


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
