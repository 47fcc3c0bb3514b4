"""Where the main decision changes: beyond the flips that change only a seller or a minor workload, or swap a tie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.flips import Flip, likely_ways, stops_of
from silicon_playbook.decision.options import Placed
from silicon_playbook.decision.rerun import InputScan, round_figure, rounded, ways_in
from silicon_playbook.decision.search import Field, best_of
from silicon_playbook.decision.shortlist import Decision, advised_choice
from silicon_playbook.decision.strategies import main_tasks
from silicon_playbook.decision.ties import is_near
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import PRICE, Variable

_HALVINGS = 7
_NEAR_ENOUGH = 0.15
"""Of the distance from today's value, since the answer is rounded anyway."""
_MOST_CORRECTIONS = 2


class Change(NamedTuple):
    variable: Variable
    value: float
    is_above: bool
    winner: Choice | None
    settles_a_tie: bool


class MainDecision:
    """The hardware and the way of paying for the advised plan's main work."""

    def __init__(self, decision: Decision, tied: Sequence[Choice], scenario: Scenario) -> None:
        self._best, self._scenario = advised_choice(decision), scenario
        self._tasks = set(main_tasks(self._best, scenario))
        self._today, self._tied = (
            self._main(self._best),
            {self._main(choice) for choice in (decision.shortlist[0], *tied)},
        )
        self._likely = likely_ways(decision, scenario) | ways_in([self._best], scenario)

    def _main(self, choice: Choice) -> frozenset[tuple[str, str, str | None]]:
        return frozenset(way for way in choice.strategy(self._scenario) if way[0] in self._tasks)

    def _is_as_today(self, placed: Placed) -> bool:
        way = (placed.task, placed.stand_in or placed.accelerator.id, placed.procurement)
        return placed.task not in self._tasks or way in self._today

    def _swaps_a_tie(self, winner: Choice | None) -> bool:
        return winner is not None and self._main(winner) in self._tied

    def _has_changed(self, winner: Choice | None, pinned: Scenario, among: frozenset[str]) -> bool:
        """A plan that is tied with the best today must by then lead by more than any tie does."""
        if winner is None or not (self._main(winner) == self._today or self._swaps_a_tie(winner)):
            return True
        if self._main(winner) == self._today:
            return False
        # Near the budget, today's plan may fit only in a way that the narrow search leaves out.
        as_today = best_of(Field(pinned, among), self._is_as_today) or best_of(Field(pinned), self._is_as_today)
        return as_today is None or not is_near(as_today, winner, pinned)

    def change_beyond(self, flip: Flip, dial: InputScan) -> Change | None:
        """On the flip's own side or, failing that, the other."""
        variable, (holds_at, flips_at, _, winner) = flip
        stops, now = stops_of(variable, self._best, self._scenario), self._scenario.range_of(variable).median
        among = self._likely | ways_in([winner], dial.at(flips_at))
        near, far = (stops[-1], stops[0]) if flips_at > holds_at else (stops[0], stops[-1])
        if self._has_changed(winner, dial.at(flips_at), among):
            value = _round(variable, now, flips_at, flips_at > holds_at)
            # For a price the answer changes only once, so the flip's own runs vouch for the round figure.
            if variable.key.startswith(PRICE):
                return Change(variable, value, flips_at > holds_at, winner, self._swaps_a_tie(winner))
            if found := self._confirmed(variable, value, flips_at > holds_at, dial, among):
                return found
        return self._between(variable, flips_at, near, dial, among) or self._between(variable, now, far, dial, among)

    def _between(
        self, variable: Variable, inside: float, end: float, dial: InputScan, among: frozenset[str]
    ) -> Change | None:
        now, is_above = self._scenario.range_of(variable).median, end > inside

        def has_changed(value: float) -> bool:
            return self._has_changed(dial.winner_at(value, among), dial.at(value), among)

        for _ in range(_MOST_CORRECTIONS):
            if math.isclose(inside, end, rel_tol=1e-5) or not has_changed(outside := end):
                return None
            for _ in range(_HALVINGS):
                if abs(outside - inside) <= _NEAR_ENOUGH * abs(outside - now):
                    break
                middle = rounded((inside + outside) / 2)
                inside, outside = (inside, middle) if has_changed(middle) else (middle, outside)
            value = _round(variable, now, outside, is_above)
            if found := self._confirmed(variable, value, is_above, dial, among):
                return found
            inside, among = outside, among | ways_in([dial.winner_at(value)], dial.at(value))
        return None

    def _confirmed(
        self, variable: Variable, value: float, is_above: bool, dial: InputScan, among: frozenset[str]
    ) -> Change | None:
        winner = dial.winner_at(value)
        if not self._has_changed(winner, dial.at(value), among | ways_in([winner], dial.at(value))):
            return None
        return Change(variable, value, is_above, winner, self._swaps_a_tie(winner))


def _round(variable: Variable, now: float, value: float, up: bool) -> float:
    """Away from today's value, to a figure that a person would say. Runs are whole where today's number is."""
    if variable.key.endswith(".runs_per_year") and now.is_integer() and value > 1:
        figure = float(math.ceil(value) if up else math.floor(value))
    else:
        figure = round_figure(value, 2, up)
        if abs(figure - value) > abs(value - now) / 4:
            figure = round_figure(value, 3, up)
    bounds = variable.range
    least, most = (-math.inf if bounds.minimum is None else bounds.minimum), bounds.maximum or math.inf
    return min(max(figure, least), most)
