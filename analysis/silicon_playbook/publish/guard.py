"""A chapter may change its own page. It may not change the analysis or the downloads that are recorded beside it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish.disk import file_hash, files_in
from silicon_playbook.publish.records import INPUTS_FILE, MANIFEST_FILE, RESULTS_FILE
from silicon_playbook.result.changes import CHANGES_FILE
from silicon_playbook.result.tracking import TRACKING_FILE

_GUARDED = (INPUTS_FILE, RESULTS_FILE, CHANGES_FILE, TRACKING_FILE, MANIFEST_FILE)


class Guard:
    """Made once the analysis is staged, and before any chapter runs."""

    def __init__(self, staged: Path) -> None:
        self._staged = staged
        self._before = {name: _state(staged / name) for name in _GUARDED}
        self._running: list[str] = []
        self._failure: PlaybookError | None = None
        self._lock = threading.Lock()

    @contextmanager
    def watching(self, chapter: str) -> Iterator[None]:
        """Looks whenever a chapter starts or ends, so that a change is the work of one that was then running."""
        with self._lock:
            self._look()
            self._running.append(chapter)
        try:
            yield
        finally:
            with self._lock:
                self._look()
                self._running.remove(chapter)

    def check(self) -> None:
        with self._lock:
            self._look()
        if self._failure:
            raise self._failure from None

    def admit(self, downloads: Path) -> None:
        """Moves in the downloads, which were written out of the chapters' way."""
        files = files_in(downloads)
        if taken := [name for name in files if (self._staged / name).exists()]:
            raise _refusal([], taken)
        for name, path in files.items():
            (self._staged / name).parent.mkdir(parents=True, exist_ok=True)
            path.rename(self._staged / name)

    def _look(self) -> None:
        changed = [name for name, before in self._before.items() if _state(self._staged / name) != before]
        if changed and not self._failure:
            self._failure = _refusal(self._running, changed)


def _state(path: Path) -> tuple[str, int] | None:
    """With the time, since other chapters may have read a file that was changed and put back."""
    try:
        return file_hash(path), path.stat().st_mtime_ns
    except OSError:
        return None


def _refusal(chapters: list[str], files: list[str]) -> PlaybookError:
    who = f"chapter {' or '.join(sorted(chapters))}" if chapters else "a chapter"
    return PlaybookError(
        f"{who} wrote or deleted the record's {formats.listing(files)}, so nothing was recorded. A cell may change "
        "only its own page: remove the one that does this, and change the profile to change the decision"
    )
