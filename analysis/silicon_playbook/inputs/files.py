"""Text files as people really save them: read whole, or streamed if they are large or packed with gzip."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from silicon_playbook.errors import InputError, Problem

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SAMPLE_BYTES = 4096


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text, whatever its encoding, with `\\n` ending every line."""
    try:
        return decode(read_bytes(path, limit_bytes))
    except ValueError as error:
        raise InputError(Problem(str(error), file=str(path))) from None


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        if path.is_dir():
            raise InputError(Problem("is a folder; name a file", file=str(path)))
        with path.open("rb") as file:
            content = file.read(limit_bytes + 1)
    except FileNotFoundError:
        raise InputError(Problem("there is no such file", file=str(path))) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(Problem(f"cannot be read: {cause}", file=str(path))) from None
    if len(content) > limit_bytes:
        raise InputError(Problem(f"is larger than the limit of {limit_bytes / 1e6:g} MB", file=str(path)))
    return content


def encoding_of(start: bytes) -> str:
    """The encoding that a file's first bytes show. They may end in the middle of a character."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    sample = start[:_SAMPLE_BYTES]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def decode(content: bytes) -> str:
    # The newline completes no character, so a last byte such as Windows-1252's é is not taken for a cut one.
    encoding = encoding_of(content + b"\n")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise ValueError("is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8") from None
    if "\0" in text:
        raise ValueError("is not a text file")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_yaml(path: Path) -> Any:
    """A bundled YAML file as plain data. It costs about 10 ms for each hundred lines."""
    from ruamel.yaml import YAML

    return YAML(typ="safe", pure=True).load(path.read_text(encoding="utf-8"))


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
