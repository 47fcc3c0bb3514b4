"""Calls a function in another process.

`multiprocessing` would run the caller's script again in each one, and its workers outlive a killed parent.
"""

import pickle
import subprocess
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish.pool import ProcessPool, child_command, child_environment, cores

Value = TypeVar("Value")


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
