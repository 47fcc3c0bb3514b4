"""A file of measurements whose format is not yet known."""

import json
import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from silicon_playbook.inputs.documents import DataFile
from silicon_playbook.inputs.files import MAX_LINE_CHARACTERS, StreamedFile

MAX_LINES_BEFORE_STEPS = 500_000


class MeasuredFile(DataFile):
    @cached_property
    def is_json_lines(self) -> bool:
        """Whether its first line is a whole JSON object."""
        return self._first_line is not None

    @cached_property
    def first(self) -> dict[str, Any]:
        """Its first JSON object, which is empty if it has none."""
        first = self._first_line or (self.objects[0] if self.is_json and self.objects else None)
        return first if isinstance(first, dict) else {}

    @cached_property
    def objects(self) -> list[Any]:
        """Its JSON documents, with the items of any list in place of the list."""
        return [item for one in self.documents for item in (one if isinstance(one, list) else [one])]

    def has_line(self, pattern: re.Pattern[str]) -> bool:
        """Whether one of its first lines holds the pattern."""
        return any(map(pattern.search, islice(StreamedFile(self.path).lines(), MAX_LINES_BEFORE_STEPS)))

    @cached_property
    def _first_line(self) -> dict[str, Any] | None:
        if self.is_json:
            with self.text() as file, suppress(ValueError, RecursionError):
                found = json.loads(file.read(MAX_LINE_CHARACTERS).lstrip().partition("\n")[0])
                return found if isinstance(found, dict) else None
        return None
