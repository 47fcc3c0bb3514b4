"""A profile's values as they were written, each with its place, whether they came from a file or from Python."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.reading.arguments import kind_of

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_ALIASES = 1000
MAX_VALUES = 50_000
"""Counted with every alias written out."""
MAPPING_SOURCE = "profile mapping"

_MOST_BITS = 1000
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


@dataclass(frozen=True)
class Node:
    """A scalar keeps its text, so that its key decides what `no`, `1e9` or `2027` means."""

    value: "str | list[Node] | dict[str, Node] | None"
    file: str
    line: int | None = None
    key: str = field(default="", compare=False)
    """Its dotted path, such as `finance.budget`, once it has been reached through `child` or `items`."""
    size: int = field(default=1, compare=False)
    depth: int = field(default=0, compare=False)

    @property
    def entries(self) -> "dict[str, Node]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> "list[Node]":
        listed = self.value if isinstance(self.value, list) else []
        return [replace(item, key=f"{self.key}.{index}") for index, item in enumerate(listed)]

    def child(self, name: str) -> "Node":
        """The value of that key, or an empty value on this node's line if the key is left out."""
        key = f"{self.key}.{name}" if self.key else name
        return replace(self.entries[name], key=key) if name in self.entries else Node(None, self.file, self.line, key)

    @property
    def shape(self) -> str:
        """What the value is, for a message."""
        if isinstance(self.value, str):
            return repr(self.value[:80])
        if self.value is None:
            return "an empty value"
        return "a mapping" if isinstance(self.value, dict) else "a list"

    def problem(self, message: str, key: str | None = None) -> Problem:
        key = key or self.key
        return Problem(message, self.file, self.line, (key if key.isprintable() else repr(key))[:200] or None)


def node_of(value: object, source: str = MAPPING_SOURCE, path: tuple[str, ...] = ()) -> Node:
    """The nodes that a file with these Python values would give. `path` is the key at which they stand."""
    return _Converter(source).node(value, path, ())


def is_list(value: object) -> bool:
    """A sequence, an array, or a pandas Series or Index, which is told without importing pandas."""
    if isinstance(value, str | bytes | bytearray | memoryview):
        return False
    return isinstance(value, Sequence) or (hasattr(value, "__array__") and getattr(value, "ndim", None) == 1)


class _Converter:
    def __init__(self, source: str) -> None:
        self.source = source
        self.values = self.characters = 0

    def refusal(self, message: str, path: tuple[str, ...]) -> InputError:
        return InputError(Node(None, self.source).problem(message, ".".join(path)))

    def node(self, value: Any, path: tuple[str, ...], within: tuple[int, ...]) -> Node:
        self.values += 1
        if self.values > MAX_VALUES:
            raise self.refusal(f"has more than the limit of {MAX_VALUES:,} values", path[:1])
        if not isinstance(value, Mapping) and not is_list(value):
            return Node(None if value is None else self.text(value, path), self.source)
        if id(value) in within:
            raise self.refusal("holds itself, in a cycle", path)
        if len(within) >= MAX_DEPTH:
            raise self.refusal(f"is nested deeper than the limit of {MAX_DEPTH} levels", path)
        within = (*within, id(value))
        if isinstance(value, Mapping):
            return Node(self.entries(value.items(), path, within), self.source)
        return Node([self.node(item, (*path, str(index)), within) for index, item in enumerate(value)], self.source)

    def entries(
        self, items: Iterable[tuple[object, object]], path: tuple[str, ...], within: tuple[int, ...]
    ) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for key, value in items:
            if not isinstance(key, str) or not key:
                found = "empty text" if isinstance(key, str) else kind_of(key)
                raise self.refusal(f"a key must be a name, not {found}", path)
            name = self.text(key, path)
            entries[name] = self.node(value, (*path, name), within)
        return entries

    def text(self, value: object, path: tuple[str, ...]) -> str:
        try:
            text = written(value)
        except ValueError as error:
            raise self.refusal(str(error), path) from None
        self.characters += len(text)
        if self.characters > MAX_FILE_BYTES:
            raise self.refusal(f"has more than the limit of {MAX_FILE_BYTES:,} characters of text", path[:1])
        return text


def written(value: object) -> str:
    """The value as a profile would write it. Raises `ValueError`."""
    if isinstance(value, str):
        return str.__str__(value)  # An enum's value, and not its name.
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        if int(value).bit_length() > _MOST_BITS:
            raise ValueError("is too large")
        return str(int(value))
    if isinstance(value, float | np.floating | Decimal):
        # In a file, 1.125 could mean 1,125. A number cannot.
        return f"{value!s}0" if _LIKE_THOUSANDS.fullmatch(str(value)) else str(value)
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[D]"))
    if isinstance(value, date):
        return value.isoformat().partition("T")[0]
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise ValueError(f"expected text, a number, true or false, a date, a list or a mapping, not {kind_of(value)}")
