"""Where things are in a workspace, and the lock that lets one job at a time write there."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish.disk import read_or_empty, remove
from silicon_playbook.publish.listener import Listener

ATTRIBUTES_FILE = ".gitattributes"

_ATTRIBUTE = "reports/** -text"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: str | Path | None) -> Self:
        return cls(Path(folder or ".").resolve())

    @property
    def book(self) -> Path:
        return self.root / "book"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def build(self) -> Path:
        return self.root / "_build"

    @property
    def site(self) -> Path:
        return self.build / "site"

    def check_writable(self, proposal: str = "") -> None:
        """Tries it, since permission bits do not tell of read-only disks or access lists."""
        wanted = self.reports / proposal
        folder = next(path for path in (wanted, *wanted.parents) if os.path.lexists(path))
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            named = folder if folder.is_relative_to(self.reports) else self.reports
            mend = "make it writable" if folder.is_dir() else "make it a folder"
            raise PlaybookError(f"{named}: no record can be written there ({error.strerror}); {mend}") from None

    def keep_line_endings(self, listener: Listener) -> None:
        """Tells git to store and check out the records byte for byte. The file's other lines stay."""
        path = self.root / ATTRIBUTES_FILE
        try:
            text = read_or_empty(path)
            if _ATTRIBUTE.split() not in (line.lstrip("/").split() for line in text.splitlines()):
                with path.open("a", encoding="utf-8", newline="\n") as file:
                    file.write(("\n" if text else "") + f"# Records are hashed byte for byte.\n{_ATTRIBUTE}\n")
        except OSError as error:
            listener.warning(f"{path}: {error.strerror}. Add `{_ATTRIBUTE}` to it, or git may damage the records")

    @contextmanager
    def locked(self, listener: Listener) -> Iterator[None]:
        """The system frees the lock of a killed job, whose unfinished files the next one clears away."""
        from filelock import FileLock, Timeout

        self.build.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.build / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            listener.step("Waiting for another job in this workspace to finish")
            lock.acquire()
        try:
            remove(self.build / "staging")
            yield
        finally:
            remove(self.build / "staging")
            lock.release()

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder, on the site's disk. Unlike a temporary one, a web server may read it."""
        folder = self.build / "staging" / uuid.uuid4().hex[:12]
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            remove(folder)
