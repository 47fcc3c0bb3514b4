"""A team's own measurements: benchmarks, training logs, request traces and cluster usage.

One reader a format. A new format is a module with the three names of `MeasuredFormat`, listed here.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, cast

from pydantic import ValidationError

from silicon_playbook.inputs.documents import FileFormat, find_format
from silicon_playbook.inputs.files import Progress
from silicon_playbook.inputs.measured.figures import Measurement
from silicon_playbook.inputs.measured.source import MeasuredFile

# Tried in this order. Logs come last, since only a search of their lines tells them.
_MODULES = ("sglang", "vllm", "aiperf", "guidellm", "sacct", "trace", "megatron", "torchtitan", "maxtext")


class MeasuredFormat(FileFormat, Protocol):
    def read(self, file: MeasuredFile) -> Sequence[Measurement]:
        """May raise `ValueError` for a fault of the file as a whole."""


def read_measured(path: Path, progress: Progress | None = None) -> Sequence[Measurement]:
    """What a file of any known format measured: one item for each run in it, and at least one."""
    file = MeasuredFile(path, progress)
    try:
        return _format_of(file).read(file)
    except (ValidationError, ArithmeticError):
        raise file.error("holds figures too large or too small to be a measurement") from None
    except ValueError as error:
        raise file.error(str(error)) from None


def _format_of(file: MeasuredFile) -> MeasuredFormat:
    reader, tried = find_format(file, __name__, _MODULES)
    if reader:
        return cast(MeasuredFormat, reader)
    raise file.error(
        f"is in no known format: {', '.join(tried)}. A trace is CSV or JSON Lines with a time and token counts, "
        "named for example timestamp, input_tokens and output_tokens. A log needs its lines of steps, "
        "and sacct's output its header"
    )
