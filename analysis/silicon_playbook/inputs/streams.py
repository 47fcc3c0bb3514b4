"""Files too large to hold: read in pieces, packed with gzip or not, with progress."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import encoding_of

Progress: TypeAlias = Callable[[Path, float], None]
"""Told, now and then, what share of a large file has been read."""

MAX_LINE_CHARACTERS = 1_000_000
PROGRESS_STEP_BYTES = 16_000_000

_START_BYTES = 65_536
_GZIP_MARK = b"\x1f\x8b"


class StreamedFile:
    def __init__(self, path: Path, progress: Progress | None = None) -> None:
        self.path = path
        self.progress = progress

    def error(self, message: str) -> InputError:
        return InputError(Problem(message, file=str(self.path)))

    @cached_property
    def start(self) -> bytes:
        with self._binary() as file:
            return file.read(_START_BYTES)

    @property
    def is_packed(self) -> bool:
        with self._binary() as file:
            return isinstance(file, gzip.GzipFile)

    @cached_property
    def opening(self) -> str:
        """The first lines, enough to tell what the file is."""
        text = self.start.decode(encoding_of(self.start), "replace")
        return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        with self._binary() as file:
            yield io.TextIOWrapper(file, encoding=encoding_of(self.start), errors="replace")

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            while line := file.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise self.error(f"has a line longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
                yield line

    @contextmanager
    def _binary(self) -> Iterator["io.BufferedReader[Any] | gzip.GzipFile"]:
        if not self.path.is_file():
            other = "is not an ordinary file; save it first" if self.path.exists() else "there is no such file"
            raise self.error("is a folder; name a file" if self.path.is_dir() else other)
        try:
            with io.BufferedReader(_Reporting(self.path, self.progress), 1 << 20) as file:
                yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MARK) else file
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            raise self.error(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


class _Reporting(io.FileIO):
    def __init__(self, path: Path, progress: Progress | None) -> None:
        super().__init__(path)
        self._path, self._progress, self._size = path, progress, path.stat().st_size
        self._reported = 0

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        done = self.tell()
        finished = done == self._size and 0 < self._reported < done
        if self._progress and (finished or done - self._reported >= PROGRESS_STEP_BYTES):
            self._reported = done
            self._progress(self._path, done / self._size)
        return count
