"""Helper processes, each driven by a thread of its own, that start on demand and all end together."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Protocol, TypeVar

from silicon_playbook.errors import PlaybookError


class Member(Protocol):
    @property
    def alive(self) -> bool: ...

    def kill(self) -> None:
        """Ends the process. It may be called from any thread, and twice."""

    def release(self) -> None:
        """Frees what is left, once no thread uses it."""


Process = TypeVar("Process", bound=Member)
Value = TypeVar("Value")


class ProcessPool(Generic[Process]):
    def __init__(self, size: int, start: Callable[[], Process]) -> None:
        self.size = size
        self._start = start
        self._threads = ThreadPoolExecutor(size)
        self._local = threading.local()
        self._members: list[Process] = []
        self._closed = False

    def submit(self, job: Callable[[Process], Value]) -> Future[Value]:
        return self._threads.submit(lambda: job(self._member()))

    def close(self) -> None:
        self._closed = True
        for member in list(self._members):
            member.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._members:
            self._members.pop().release()

    def _member(self) -> Process:
        member: Process | None = getattr(self._local, "member", None)
        if not self._closed and (member is None or not member.alive):
            member = self._local.member = self._start()
            self._members.append(member)
        if member is None or self._closed:
            if member:
                member.kill()
            raise PlaybookError("stopped")
        return member


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def child_command(role: str) -> list[str]:
    """Runs `child.py` on this interpreter. `-P` keeps a user's files from shadowing a module."""
    return [sys.executable, "-P", "-m", "silicon_playbook.publish.child", role, str(os.getpid())]


def child_environment() -> dict[str, str]:
    # The processes already fill the cores.
    return {**os.environ, "PYTHONUTF8": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
