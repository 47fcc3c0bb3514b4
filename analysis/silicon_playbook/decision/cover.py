"""The plan search as a set-cover problem: cover every workload once, at least cost, within limits.

Small problems are enumerated, and the rest go to the HiGHS solver.
"""

import ctypes
import itertools
import math
import os
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.errors import PlaybookError

MOST_TO_ENUMERATE = 20_000
"""Below this many combinations, trying them takes less time than importing the solver."""
_TOLERANCE = 1e-6
"""The solver's own."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Charge:
    """Paid once, however many of the chosen columns incur it."""

    cost: float
    uses: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Column(Charge):
    id: str
    covers: frozenset[str]
    charges: frozenset[Hashable] = frozenset()


C = TypeVar("C", bound=Column)


@dataclass(frozen=True)
class Terms:
    workloads: tuple[str, ...]
    charges: Mapping[Hashable, Charge]
    limits: Mapping[str, float]

    def bill(self, chosen: Iterable[Column]) -> list[Charge]:
        columns = list(chosen)
        return [*columns, *(self.charges[key] for key in frozenset().union(*(c.charges for c in columns)))]

    def cost(self, chosen: Iterable[Column]) -> float:
        """Returns the cost of the chosen items, with what they share counted once."""
        return math.fsum(item.cost for item in self.bill(chosen))

    def use(self, chosen: Iterable[Column], resource: str) -> float:
        """Returns how much of a limited resource the chosen items take, in its own unit."""
        return math.fsum(item.uses.get(resource, 0.0) for item in self.bill(chosen))

    def exceeded(self, chosen: Sequence[Column]) -> set[str]:
        used = {resource for item in self.bill(chosen) for resource in item.uses if resource in self.limits}
        return {name for name in used if self.use(chosen, name) > self.limits[name] * (1 + _TOLERANCE)}


def cheapest_cover(
    columns_under: Callable[[Sequence[str]], Sequence[C]],
    terms: Terms,
    ignored: Collection[str] = (),
    binding: list[str] | None = None,
) -> list[C] | None:
    """The cheapest columns that cover every workload once within the limits, or None if none do.

    A limit joins the problem only once a solution breaks it, which keeps most columns dominated. `columns_under` gives
    the columns, and may leave out those that cannot be chosen while only those limits bind. `binding` is those to
    begin with, and gains the rest.
    """
    binding = [] if binding is None else binding
    while True:
        kept = _undominated(columns_under(binding), binding)
        relaxed = Terms(
            terms.workloads, terms.charges, {name: terms.limits[name] for name in binding if name in terms.limits}
        )
        choices = Counter(min(column.covers) for column in kept)
        solve = by_enumeration if math.prod(choices.values()) <= MOST_TO_ENUMERATE else by_solver
        chosen = solve(kept, relaxed)
        if chosen is None or not (broken := terms.exceeded(chosen).difference(binding, ignored)):
            return chosen and sorted(chosen, key=lambda column: min(column.covers))
        binding += sorted(broken)


def least_shares(columns: Iterable[Column]) -> dict[str, float]:
    """A cost for each workload, such that no column costs less than its workloads' add up to (a dual solution)."""
    least: dict[frozenset[str], float] = {}
    for column in columns:
        least[column.covers] = min(least.get(column.covers, math.inf), column.cost)
    shares: dict[str, float] = {}
    for covers in sorted(least, key=lambda covers: (len(covers), sorted(covers))):
        for name in covers:
            shares.setdefault(name, least[covers])
        if (excess := math.fsum(shares[name] for name in covers) - least[covers]) > 0:
            size = math.fsum(abs(shares[name]) for name in covers)
            shares |= {name: shares[name] - excess * (abs(shares[name]) / size if size else 1) for name in covers}
    return shares


def _undominated(columns: Sequence[C], resources: Sequence[str]) -> list[C]:
    kept: dict[frozenset[str], list[C]] = defaultdict(list)
    for column in sorted(columns, key=lambda column: (column.cost, column.id)):
        rivals = kept[column.covers]
        if not any(
            rival.charges <= column.charges and all(rival.uses.get(r, 0) <= column.uses.get(r, 0) for r in resources)
            for rival in rivals
        ):
            rivals.append(column)
    return [column for rivals in kept.values() for column in rivals]


def by_enumeration(columns: Sequence[C], terms: Terms) -> list[C] | None:
    """The cheapest cover, found depth first. A branch is left once it breaks a limit or cannot beat the best so far."""
    least = {
        name: min((c.cost / len(c.covers) for c in columns if name in c.covers), default=math.inf)
        for name in terms.workloads
    }
    best: list[C] | None = None
    best_cost = math.inf

    def extend(chosen: list[C], left: frozenset[str]) -> None:
        nonlocal best, best_cost
        cost = terms.cost(chosen)
        if cost + math.fsum(least[name] for name in left) >= best_cost or (terms.limits and terms.exceeded(chosen)):
            return
        if not left:
            best, best_cost = chosen, cost
        first = min(left, default=None)
        for column in columns:
            if first in column.covers and column.covers <= left:
                extend([*chosen, column], left - column.covers)

    extend([], frozenset(terms.workloads))
    return best


def by_solver(columns: Sequence[C], terms: Terms) -> list[C] | None:
    """The cheapest cover, found by HiGHS as set partitioning with fixed charges."""
    keys = sorted({key for column in columns for key in column.charges}, key=repr)
    items: list[Charge] = [*columns, *(terms.charges[key] for key in keys)]
    padding = [0.0] * len(keys)
    covered = [[float(name in column.covers) for column in columns] + padding for name in terms.workloads]
    # A workload that is placed by a column with a charge switches that charge on.
    charged = [
        [float(name in column.covers and key in column.charges) for column in columns]
        + [-float(key == k) for k in keys]
        for name in terms.workloads
        for key in keys
    ]
    limited = [[item.uses.get(name, 0.0) / (limit or 1) for item in items] for name, limit in terms.limits.items()]
    least = [1.0] * len(covered) + [-math.inf] * (len(charged) + len(limited))
    most = [1.0] * len(covered) + [0.0] * len(charged) + [float(limit > 0) for limit in terms.limits.values()]
    costs, rows = np.array([item.cost for item in items]), np.array(covered + charged + limited)
    taken = cheapest_selection(costs, rows, np.array(least), np.array(most))
    return None if taken is None else list(itertools.compress(columns, taken))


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
