"""Turns one proposal's inputs into its next record."""

import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.publish import digests
from silicon_playbook.publish.disk import file_hash, files_in
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.processes import ProcessPool, Workers, cores
from silicon_playbook.publish.records import (
    FORMAT,
    INPUTS_FILE,
    MANIFEST_FILE,
    NOTEBOOKS,
    RESULTS_FILE,
    Manifest,
    Record,
    commit,
)
from silicon_playbook.publish.source import Book, Toc, pruned
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.report import Edition
from silicon_playbook.result.changes import CHANGES_FILE
from silicon_playbook.result.tracking import TRACKING_FILE

if TYPE_CHECKING:
    from silicon_playbook.publish.drafts import Draft
    from silicon_playbook.publish.notebooks import Kernel

Value = TypeVar("Value")

# A third kernel for one book would save less time than it takes to start.
KERNELS_FOR_ONE_BOOK = 2
_GUARDED = (INPUTS_FILE, RESULTS_FILE, CHANGES_FILE, TRACKING_FILE, MANIFEST_FILE)


class RecordGuard:
    """Lets a chapter change its own page, but not the analysis or the downloads that are recorded beside it.

    It is made once the analysis is staged, and before any chapter runs.
    """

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


class Recorder:
    """Makes records. Papermill and the engine are imported only when needed, so that an idle build is quick."""

    def __init__(self, workspace: Workspace, book: Book, workers: Workers, listener: Listener, proposals: int) -> None:
        self.chapters_digest = digests.chapters_digest(book)
        self._workspace, self._book, self._workers, self._listener = workspace, book, workers, listener
        self.alone = proposals == 1
        size = min(cores(), KERNELS_FOR_ONE_BOOK * proposals, len(book.chapters) * proposals)
        self._kernels: ProcessPool[Kernel] = ProcessPool(max(size, 1), self._start_kernel)
        self._importing = threading.Lock()

    def close(self) -> None:
        self._kernels.close()

    def compute(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """The function's result: from this process for one proposal, and from a worker for several."""
        return function(*arguments) if self.alone else self._workers.start(function, *arguments).result()

    def warm_up(self) -> None:
        """Starts the kernels, for a version that is likely to be made."""
        self._read_notebooks()
        for _ in range(self._kernels.size):
            self._kernels.submit(lambda kernel: kernel.preload())

    def record(self, inputs: Inputs, records: list[Record], source: str | None, regardless: bool) -> Record | None:
        """The new record. None where the shortlist has not moved, unless a version is wanted `regardless`."""
        needs, proposal = set(self._needs().values()), inputs.profile.proposal.id
        from silicon_playbook.publish.drafts import draft_version

        with self._workspace.staging() as staged:
            self._listener.step(f"{proposal}: analysing")
            draft = self.compute(draft_version, inputs, records, staged, needs, regardless)
            if draft is None:
                return None
            edition = Edition(proposal, draft.summary.standing.version, date.today())
            manifest = Manifest(
                format=FORMAT,
                proposal=proposal,
                version=edition.version,
                date=edition.recorded_on,
                source=source,
                packages=digests.packages(),
                engine=digests.engine_digest(),
                chapters=self.chapters_digest,
                toc=self._write(draft, edition, staged),
                summary=draft.summary,
            )
            return commit(self._workspace, staged, manifest)

    def renumber(self, original: Record, records: list[Record]) -> Record:
        """The original's analysis and date, after `records`. What states the version's number is drawn again."""
        needs = set(self._needs().values())
        from silicon_playbook.publish.drafts import draft_again

        with self._workspace.staging() as staged:
            draft = self.compute(draft_again, original, records, staged, needs)
            edition = Edition(original.proposal, draft.summary.standing.version, original.manifest.date)
            drawn = {"chapters": self.chapters_digest, "toc": self._write(draft, edition, staged)}
            update = {"format": FORMAT, "version": edition.version, "summary": draft.summary, **drawn}
            return commit(self._workspace, staged, original.manifest.model_copy(update=update))

    def _write(self, draft: "Draft", edition: Edition, staged: Path) -> Toc:
        """Runs the chapters that apply, and writes the downloads."""
        from silicon_playbook.publish.drafts import write_downloads

        needs, (root, *others) = self._needs(), self._book.chapters
        chapters = [root, *(name for name in others if needs.get(name) in draft.needs_met | {None})]
        guard = RecordGuard(staged)
        with self._workspace.staging() as downloads:
            runs = [self._start_chapter(edition.proposal, name, staged, guard) for name in chapters]
            try:
                warnings = [*draft.warnings, *self.compute(write_downloads, staged, edition, downloads)]
                warnings += [warning for run in runs for warning in run.result()]
            except Exception:
                # No chapter may still be writing when the staging folder goes.
                wait([run for run in runs if not run.cancel()])
                guard.check()  # A changed file is the cause of whatever then failed to read it.
                raise
            guard.check()
            guard.admit(downloads)
        for warning in warnings:
            self._listener.warning(f"{edition.proposal}: {warning}")
        return pruned(self._book.toc, chapters)

    def _needs(self) -> dict[str, str | None]:
        notebooks = self._read_notebooks()
        from silicon_playbook.publish.notebooks import need_of

        return {name: need_of(notebook) for name, notebook in notebooks.items()}

    def _start_chapter(self, proposal: str, name: str, staged: Path, guard: RecordGuard) -> Future[list[str]]:
        return self._kernels.submit(partial(self._run_chapter, proposal, name, staged, guard))

    def _run_chapter(self, proposal: str, name: str, staged: Path, guard: RecordGuard, kernel: "Kernel") -> list[str]:
        from silicon_playbook.publish.notebooks import run_chapter

        self._listener.step(f"{proposal}: chapter {name}")
        if name in self._notebooks:
            with guard.watching(name):
                return run_chapter(kernel, name, self._notebooks[name], staged, self._workspace.root)
        target = staged / NOTEBOOKS / f"{name}.md"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._book.chapters[name], target)
        return []

    def _read_notebooks(self) -> dict[str, Any]:
        with self._importing:
            return self._notebooks

    @cached_property
    def _notebooks(self) -> dict[str, Any]:
        from silicon_playbook.publish.notebooks import read_chapter

        return {name: read_chapter(path) for name, path in self._book.chapters.items() if path.suffix == ".ipynb"}

    def _start_kernel(self) -> "Kernel":
        from silicon_playbook.publish.notebooks import Kernel

        return Kernel(self._workspace.book if self._workspace.book.is_dir() else None)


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
