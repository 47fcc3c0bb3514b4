"""A model that would fill many screens if it were printed in full."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from silicon_playbook.frozen import Frozen

_LONGEST_PART = 60


class ShortRepr(Frozen):
    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Its own figures, with each long part only named."""
        return ((name, _shortened(value)) for name, value in super().__repr_args__() if value is not None)


class _Unquoted(str):
    __repr__ = str.__str__


def _shortened(value: object) -> object:
    if not isinstance(value, BaseModel | tuple | dict) or len(repr(value)) <= _LONGEST_PART:
        return value
    kind = type(value).__name__
    return _Unquoted(f"<{kind}>" if isinstance(value, BaseModel) else f"<{kind} of {len(value)}>")
