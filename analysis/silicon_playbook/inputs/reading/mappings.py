"""Python values as the tree that a profile's file would give, so that one reader checks both."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.reading.arguments import kind_of
from silicon_playbook.inputs.reading.nodes import MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES, Node

SOURCE = "profile mapping"

_MOST_BITS = 1000
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def node_of(value: object, source: str = SOURCE, path: tuple[str, ...] = ()) -> Node:
    """`path` is the key at which the value stands. Raises `InputError`."""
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
        return InputError(Node(None, self.source).problem(message, ".".join(path) or None))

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
