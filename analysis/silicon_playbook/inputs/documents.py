"""Another program's file, of a format not yet known: a table, or JSON."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from silicon_playbook.inputs.tables import TableFile, cell_text

MAX_JSON_CHARACTERS = 200_000_000

ForeignText: TypeAlias = Annotated[str, AfterValidator(cell_text)]

_SPACE = re.compile(r"\s*")


class ForeignDocument(BaseModel):
    """The part of somebody else's JSON that is needed."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, defer_build=True)


Shape = TypeVar("Shape", bound=BaseModel)


def parse_record(shape: type[Shape], data: object, where: str) -> Shape:
    """The data as that type. Raises `ValueError`, whose message names the place."""
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(map(str, first["loc"]))
        raise ValueError(cell_text(": ".join(filter(None, (where, path, first["msg"]))))[:300]) from None


class DataFile(TableFile):
    """Another program's file, which may hold a table or JSON."""

    @property
    def is_json(self) -> bool:
        return re.match(r'\s*(\{\s*["}]|\[\s*[]["{])', self.opening) is not None

    def mentions(self, *keys: str) -> bool:
        """Whether it is JSON with one of these keys near its start, even in JSON within a string."""
        return self.is_json and any(re.search(rf'"{key}\\?"\s*:', self.opening) for key in keys)

    @cached_property
    def documents(self) -> list[Any]:
        """The file's JSON documents: one, or several where pages were appended to one file."""
        with self.text() as file:
            text = file.read(MAX_JSON_CHARACTERS + 1).lstrip("\ufeff")
        if len(text) > MAX_JSON_CHARACTERS:
            raise self.error(f"is larger than the limit of {MAX_JSON_CHARACTERS / 1e6:g} MB for this format")
        documents, position, decoder = [], 0, json.JSONDecoder()
        try:
            while (space := _SPACE.match(text, position)) and space.end() < len(text):
                document, position = decoder.raw_decode(text, space.end())
                documents.append(document)
        except RecursionError:
            raise self.error("is nested too deeply to be read") from None
        except ValueError as error:
            raise self.error(f"is not valid JSON ({error}); was the download cut short?") from None
        return documents


class FileFormat(Protocol):
    """A module that reads one format."""

    NAME: str

    def recognises(self, file: Any) -> bool: ...


def find_format(file: DataFile, package: str, modules: Iterable[str]) -> tuple[FileFormat | None, list[str]]:
    """The first of the package's modules that recognises the file, and the names of the formats that did not.

    A module is imported only when it is tried, since most analyses read nothing but price sheets.
    """
    if not file.opening.strip():
        raise file.error("is empty")
    tried: list[str] = []
    for name in modules:
        reader = cast(FileFormat, import_module(f"{package}.{name}"))
        if reader.recognises(file):
            return reader, tried
        tried.append(reader.NAME)
    return None, tried
