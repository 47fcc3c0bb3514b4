"""The inputs with a value for every variable in every draw, and the memory that makes a re-run quick."""

import copy
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from datetime import date
from functools import wraps
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.scenario.calendar import Rates, Span, months_between
from silicon_playbook.scenario.draws import (
    FEW_DRAWS,
    Sampler,
    central_and_mean,
    mean,
    mean_by_row,
    monte_carlo,
    quantile,
)
from silicon_playbook.scenario.variables import ASSUMED, Variable, Variables

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
Memory: TypeAlias = dict[Hashable, tuple[Any, int]]
"""Answers, each with a bit set for every variable that it read."""

_MOST_ARRAY_BYTES = 150e6
_SMALL_BYTES = 1024
_MAY_HOLD_ARRAYS = (np.ndarray, tuple)
_LIMITS = ("workloads", "budget", "power_limit_kw", "rack_limit_kw")
_MOST_LEFT_BY_RERUNS = 100_000


def remembered(function: Function) -> Function:
    """Keeps the answers of a function whose last argument is the scenario, by its other arguments."""

    @wraps(function)
    def recall(*arguments: Any) -> Any:
        scenario, key = arguments[-1], (function, arguments[:-1])
        known = scenario._shared.get(key)
        if known is None or known[1] & scenario._pinned:
            known = scenario._work_out(key, arguments)
        scenario._reading[-1] |= known[1]
        return known[0]

    return cast(Function, recall)


class _Arrays:
    """Forgets the oldest arrays once there are too many, so that memory does not grow with the options."""

    def __init__(self) -> None:
        self._kept: deque[tuple[Memory, Hashable, int]] = deque()
        self._bytes = 0

    def note(self, memory: Memory, key: Hashable, answer: object) -> None:
        size = 0
        for part in answer if isinstance(answer, tuple) else (answer,):
            size += part.nbytes if type(part) is np.ndarray else 0
        if size > _SMALL_BYTES:
            self._kept.append((memory, key, size))
            self._bytes += size
            while self._bytes > _MOST_ARRAY_BYTES and len(self._kept) > 1:
                oldest, forgotten, freed = self._kept.popleft()
                oldest.pop(forgotten, None)
                self._bytes -= freed


class Scenario:
    """`scenario[variable]` is a number, or an array over the draws, with money in the profile's currency.

    Flip points re-run the whole decision many times with one variable pinned. So each `remembered` function notes
    which variables it read, and a pinned scenario redoes only those that read that one.
    """

    def __init__(self, inputs: Inputs, predictions: dict[Hashable, Any] | None = None) -> None:
        self.inputs = inputs
        self.profile = inputs.profile
        self.variables = Variables(inputs)
        self.start = inputs.profile.proposal.start or inputs.as_of
        self.horizon_months = max(1, round(inputs.profile.finance.horizon_years * MONTHS_PER_YEAR))
        self.horizon = Span(0, self.horizon_months)
        self.met: dict[str, Variable] = {}
        """Every variable that has been read so far."""
        self._predictions = {} if predictions is None else predictions
        self._stated = {ASSUMED + name: stated for name, stated in inputs.profile.assumptions.items()}
        self._bits: dict[str, int] = {}
        self._reading = [0]
        self._reads: dict[int, int] = {}
        """One copy of each set of bits, which with thousands of prices outweighs most answers."""
        self._pinned = 0
        self._memory: Memory = {}
        self._shared = self._memory
        """For answers that read nothing pinned: the memory of the scenario that this one was pinned from."""
        self._shares_answers = True
        self._left: list[tuple[Memory, Hashable]] = []
        """What re-runs have added to that memory."""
        self._arrays = _Arrays()
        self.sample: Sampler = monte_carlo(self.assumption_median("platform_error_share"))
        self.full = self
        """With all the Monte Carlo draws, from which fleets are sized."""
        self.few = self
        """With the first few of them."""
        self.central = self
        """With none: the central case alone."""
        self.means = self
        """With one, in which every variable is at its mean. Right only for sums of products of different variables."""
        self._add_views(None)

    def _add_views(self, parent: "Scenario | None") -> None:
        sample, (few, central, means) = self.sample, (copy.copy(self) for _ in range(3))
        few.sample = lambda variable: sample(variable)[: 1 + FEW_DRAWS]
        central.sample = lambda variable: np.zeros(1)
        for view, inherited in zip(
            (few, central, means), (parent.few, parent.central, parent.means) if parent else [None] * 3, strict=True
        ):
            view._memory = {}
            view._shared = (inherited or view)._memory
        for view in (self, few, central, means):
            view.few, view.central, view.means = few, central, means

    def forget(self) -> None:
        """Frees what a re-run worked out, which its cycles of references would otherwise hold.

        What it left for later re-runs to use is freed too, once there is too much of that.
        """
        for view in (self, self.few, self.central, self.means):
            view._memory.clear()
        if len(self._left) > _MOST_LEFT_BY_RERUNS:
            for memory, key in self._left:
                memory.pop(key, None)
            self._left.clear()

    @property
    def is_pinned(self) -> bool:
        return bool(self._pinned)

    @property
    def workloads(self) -> tuple[Workload, ...]:
        """A `remembered` function reads these and the three limits below from here, so that `with_limits` redoes it."""
        self._reading[-1] |= self._bit("workloads")
        return self.profile.workloads

    @property
    def budget(self) -> float | None:
        """The budget in the proposal's currency, or None if there is none."""
        self._reading[-1] |= self._bit("budget")
        return self.profile.finance.budget

    @property
    def power_limit_kw(self) -> float | None:
        self._reading[-1] |= self._bit("power_limit_kw")
        return self.profile.facility.power_limit_kw

    @property
    def rack_limit_kw(self) -> float | None:
        self._reading[-1] |= self._bit("rack_limit_kw")
        return self.profile.facility.rack_limit_kw

    def month_of(self, day: date) -> float:
        """The months from the proposal's start to that day."""
        return months_between(self.start, day)

    def _bit(self, key: str) -> int:
        return 1 << self._bits.setdefault(key, len(self._bits))

    def range_of(self, variable: Variable) -> Range:
        """The variable's range, after any value that the profile states or a re-run pins."""
        self._reading[-1] |= self._bit(variable.key)
        self.met.setdefault(variable.key, variable)
        return self._stated.get(variable.key, variable.range)

    def __getitem__(self, variable: Variable) -> Values:
        return _values(variable, self)

    def mean(self, variable: Variable) -> float:
        """The mean of the variable's draws."""
        return _mean(variable, self.full)

    def assumed(self, name: str) -> Values:
        """That assumption of the catalogue, or the profile's own value for it, in each draw."""
        return self[self.variables.assumed(name)]

    def assumption_median(self, name: str) -> float:
        """That assumption's median, for a choice that is made once and not in each draw."""
        return self.range_of(self.variables.assumed(name)).median

    def at_confidence(self, needed: Values) -> float:
        """How much to provide so that it is enough with the profile's confidence."""
        return quantile(needed, self.profile.finance.confidence)

    @property
    def rates(self) -> Rates:
        return _rates(self)

    @property
    def mean_rates(self) -> Rates:
        """With two columns: the central case, and the mean of the draws."""
        return _mean_rates(self.full)

    def predicted(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """An answer of the performance model, which no variable or limit changes. It is given the calibration too."""
        key = (function, *arguments)
        if key not in self._predictions:
            self._predictions[key] = function(*arguments, self.inputs.catalogue.calibration)
        answer: T = self._predictions[key]
        return answer

    def _work_out(self, key: tuple[Callable[..., Any], Hashable], arguments: tuple[Any, ...]) -> tuple[Any, int]:
        if self._pinned and (known := self._memory.get(key)):
            return known
        self._reading.append(0)
        try:
            answer = key[0](*arguments)
        finally:
            reads = self._reading.pop()
        memory = self._shared if self._shares_answers and not reads & self._pinned else self._memory
        known = memory[key] = (answer, self._reads.setdefault(reads, reads))
        if self._pinned and memory is self._shared:
            self._left.append((memory, key))
        if isinstance(answer, _MAY_HOLD_ARRAYS):
            self._arrays.note(memory, key, answer)
        return known

    def _blank(self) -> "Scenario":
        other = copy.copy(self)
        other._memory = other._shared = {}
        other._reading, other.met = [0], {}
        return other

    def pinned(self, values: Mapping[str, float]) -> "Scenario":
        """The same scenario, as if the profile had stated exactly these values."""
        other = self._blank()
        other._stated = {**self._stated, **{key: Range.exactly(value) for key, value in values.items()}}
        other._shared, other._pinned, other.full = self._memory, sum(map(self._bit, values)), other
        other._add_views(self)
        return other

    def resampled(self, sample: Sampler) -> "Scenario":
        """With other draws, for plans that stay as they were sized."""
        other = self._blank()
        other.sample = sample
        return other

    def with_limits(self, profile: Profile) -> "Scenario":
        """For a profile that differs only in its budget, its power limits or its workloads' deadlines and latencies.

        It redoes only what read a limit that differs.
        """
        other = self._blank()
        other.inputs, other.profile = self.inputs.model_copy(update={"profile": profile}), profile
        changed = [name for name in _LIMITS if getattr(other, name) != getattr(self, name)]
        other._shared, other._pinned, other.full = self._memory, sum(map(self._bit, changed)), other
        other._shares_answers = False  # No other re-run would ask about its workloads.
        other._add_views(self)
        return other

    def with_profile(self, profile: Profile) -> "Scenario":
        """For any other profile of the same work. It keeps only the performance model's predictions."""
        return Scenario(self.inputs.model_copy(update={"profile": profile}), self._predictions)

    def is_stated(self, key: str) -> bool:
        """Whether the profile's `assumptions` set this variable."""
        return key in self._stated


@remembered
def _values(variable: Variable, scenario: Scenario) -> Values:
    stated = scenario.range_of(variable)
    if scenario is scenario.means and not stated.certain:
        return central_and_mean(np.asarray(scenario.full[variable]))
    scale = 1 / scenario.profile.finance.usd_per_unit if variable.in_usd else 1.0
    return scale * (stated.low if stated.certain else stated.at(scenario.sample(variable)))


@remembered
def _mean(variable: Variable, scenario: Scenario) -> float:
    return mean(scenario[variable])


@remembered
def _rates(scenario: Scenario) -> Rates:
    variables = scenario.variables
    return Rates.of(scenario.horizon_months, scenario[variables.discount_rate], scenario[variables.price_change])


@remembered
def _mean_rates(scenario: Scenario) -> Rates:
    return Rates(*(np.column_stack([rate[:, 0], mean_by_row(rate)]) for rate in scenario.rates))
