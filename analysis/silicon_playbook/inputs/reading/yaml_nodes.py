"""Reads a YAML or JSON document into nodes, which remember where each value stands and how it was written."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.reading.nodes import MAX_ALIASES, MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES, Node

_NULLS = ("", "~", "null", "Null", "NULL")
_CORE_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|timestamp|merge)")
_SYNTAX_HINTS = {
    "'\\t'": "indent with spaces, not tabs",
    "mapping values are not allowed": "check the indentation, and put text that holds ': ' in quotes",
    "cannot start any token": "put text that starts with a sign in quotes",
    "expected <block end>": "check the indentation",
}


def read_document(path: Path, problems: list[Problem]) -> Node:
    return parse_document(read_text(path, MAX_FILE_BYTES), str(path), problems)


def parse_document(text: str, file: str, problems: list[Problem]) -> Node:
    """The document's top node. Raises `InputError` for what stops the reading, and adds lesser faults to `problems`."""
    try:
        return _Composer(YAML(typ="safe", pure=True).parse(_tidied(text)), file, problems).document()
    # The parser asserts on a %YAML version that it does not know, and overflows on some escapes.
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise InputError([*problems, _syntax_problem(error, text, file)]) from None


def _tidied(text: str) -> str:
    """Undoes what pasting from a page adds, and the tabs that lay out JSON. No line moves."""
    text = re.sub(r"(?m)^```[a-z]* *$", "", text.replace("\N{NO-BREAK SPACE}", " "))
    return text.replace("\t", " ") if text.lstrip().startswith("{") else text


def _syntax_problem(error: Exception, text: str, file: str) -> Problem:
    if hasattr(error, "position"):
        line = text.count("\n", 0, error.position) + 1
        return Problem("holds a control character; remove it", file=file, line=line)
    cause = str(getattr(error, "problem", None) or error).partition("\n")[0]
    is_json = text.lstrip().startswith(("{", "//"))
    hint = next((f"; {hint}" for sign, hint in _SYNTAX_HINTS.items() if sign in cause), "")
    if is_json and re.search(r"(?m)^ *//", text):
        hint = "; JSON has no comments, so remove the lines that begin with //"
    mark, start = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
    if mark and start and start.line != mark.line and not hint:
        hint = f" (in what begins on line {start.line + 1})"
    return Problem(
        f"is not valid {'JSON' if is_json else 'YAML'}: {cause}{hint}",
        file=file,
        line=mark.line + 1 if mark else None,
    )


class _Composer:
    """Builds the tree from the parser's events, so that a limit stops the reading as soon as it is passed."""

    def __init__(self, stream: Iterator[Any], file: str, problems: list[Problem]) -> None:
        self.stream, self.file, self.problems = stream, file, problems
        self.anchors: dict[str, Node] = {}
        self.aliases = self.values = 0

    def document(self) -> Node:
        found = Node(None, self.file, 1)
        for event in self.stream:
            if isinstance(event, events.NodeEvent):
                node = self.node(event, ())
                if node.value is not None and found.value is not None:
                    raise InputError(node.problem("a second document begins here; keep one to a file"))
                found = found if node.value is None else node
        return found

    def node(self, event: Any, path: tuple[str, ...]) -> Node:
        place = Node(None, self.file, event.start_mark.line + 1)
        if isinstance(event, events.AliasEvent):
            return self.alias(event.anchor, place, len(path))
        self.count(place, len(path))
        if event.tag and not _CORE_TAG.fullmatch(event.tag):
            message = f"the tag {event.tag!r} is not supported; put text that starts with ! in quotes"
            self.problems.append(place.problem(message, ".".join(path)))
        before = self.values
        if isinstance(event, events.ScalarEvent):
            node = replace(place, value=None if not event.style and event.value in _NULLS else event.value)
        else:
            is_list = isinstance(event, events.SequenceStartEvent)
            value = self.items(path) if is_list else self.entries(path)
            children = value.values() if isinstance(value, dict) else value
            depth = 1 + max((child.depth for child in children), default=0)
            node = replace(place, value=value, size=self.values - before + 1, depth=depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def alias(self, anchor: str, place: Node, depth: int) -> Node:
        if anchor not in self.anchors:
            message = f"no anchor {anchor[:80]!r} ends before this alias; put text that starts with * in quotes"
            raise InputError(place.problem(message))
        self.aliases += 1
        if self.aliases > MAX_ALIASES:
            raise InputError(place.problem(f"has more than the limit of {MAX_ALIASES:,} aliases"))
        node = self.anchors[anchor]
        self.count(replace(node, line=place.line), depth)
        return node

    def count(self, node: Node, depth: int) -> None:
        self.values += node.size
        if depth + node.depth > MAX_DEPTH:
            raise InputError(node.problem(f"is nested deeper than the limit of {MAX_DEPTH} levels"))
        if self.values > MAX_VALUES:
            message = f"has more than the limit of {MAX_VALUES:,} values, with any aliases written out"
            raise InputError(node.problem(message))

    def inside(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def items(self, path: tuple[str, ...]) -> list[Node]:
        return [self.node(event, (*path, str(index))) for index, event in enumerate(self.inside())]

    def entries(self, path: tuple[str, ...]) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for event in self.inside():
            key = self.node(event, (*path, "?"))
            name = key.value if isinstance(key.value, str) else ""
            value = self.node(next(self.stream), (*path, name))
            if not name:
                message = f"a key must be a name, not {key.shape}; put text that starts with {{ in quotes"
                self.problems.append(key.problem(message, ".".join(path)))
            elif name in entries:
                message = f"the key is duplicated (first on line {entries[name].line}); keep one"
                self.problems.append(key.problem(message, ".".join((*path, name))))
            else:
                entries[name] = replace(value, line=key.line)
        return self.merged(entries, path) if "<<" in entries else entries

    def merged(self, entries: dict[str, Node], path: tuple[str, ...]) -> dict[str, Node]:
        merge = entries.pop("<<")
        for source in merge.value if isinstance(merge.value, list) else [merge]:
            if not isinstance(source.value, dict):
                self.problems.append(merge.problem("<< takes an alias of a mapping", ".".join(path)))
            entries = source.entries | entries
        return entries
