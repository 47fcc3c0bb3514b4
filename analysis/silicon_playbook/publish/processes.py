"""Helper processes that start on demand and all end together, and the workers that call a function in one.

`multiprocessing` would run the caller's script again in each one, and its workers outlive a killed parent.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, Generic, Protocol, TypeVar, cast

from silicon_playbook.errors import PlaybookError

Value = TypeVar("Value")


class PooledProcess(Protocol):
    @property
    def alive(self) -> bool: ...

    def kill(self) -> None:
        """Ends the process. It may be called from any thread, and twice."""

    def release(self) -> None:
        """Frees what is left, once no thread uses it."""


Process = TypeVar("Process", bound=PooledProcess)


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


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            child_command("worker"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=child_environment()
        )
        self._calls = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[..., Value], arguments: tuple[Any, ...]) -> Value:
        try:
            self._calls.write(pickle.dumps((function, arguments)))
            self._calls.flush()
            value, error = pickle.load(self._answers)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self.kill()
            raise PlaybookError("a worker process ended early; the machine may be out of memory") from None
        if error:
            raise error
        return cast(Value, value)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def release(self) -> None:
        self._answers.close()
        with suppress(BrokenPipeError):
            self._calls.close()


class Workers(ProcessPool[Worker]):
    def __init__(self) -> None:
        super().__init__(cores(), Worker)

    def start(self, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
        return self.submit(lambda worker: worker.call(function, arguments))
