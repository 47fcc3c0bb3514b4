"""HiGHS, kept quiet and within a time limit."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.errors import PlaybookError

TIME_LIMIT_SECONDS = 60.0
_SOLVED, _INFEASIBLE = 0, 2
_STANDARD_OUTPUT = 1
_redirecting = threading.Lock()


@contextmanager
def _without_standard_output() -> Iterator[None]:
    """HiGHS prints a debugging line on some problems, whatever its options, and that would corrupt `--json`."""
    with _redirecting, Path(os.devnull).open("w") as nowhere:
        sys.stdout.flush()
        saved = os.dup(_STANDARD_OUTPUT)
        os.dup2(nowhere.fileno(), _STANDARD_OUTPUT)
        try:
            yield
        finally:
            if os.name == "posix":
                ctypes.CDLL(None).fflush(None)
            os.dup2(saved, _STANDARD_OUTPUT)
            os.close(saved)


def cheapest_selection(costs: Floats, rows: Floats, least: Floats, most: Floats) -> Bools | None:
    """The cheapest choice of items for which each row's sum is within its bounds. None only if there is none."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    with _without_standard_output():
        solution = milp(
            costs,
            integrality=np.ones(len(costs), dtype=np.uint8),
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(rows, least, most),
            # The columns are already undominated, and presolving them doubles the time.
            options={"presolve": False, "mip_rel_gap": 0, "time_limit": TIME_LIMIT_SECONDS},
        )
    if solution.status not in (_SOLVED, _INFEASIBLE):
        raise PlaybookError(
            f"The search for the best plan did not finish ({solution.message.rstrip('.')}). This does not mean that no "
            "plan fits. Narrow the field under `consider`, or divide the workloads among several proposals."
        )
    return np.asarray(solution.x) > 0.5 if solution.status == _SOLVED else None
