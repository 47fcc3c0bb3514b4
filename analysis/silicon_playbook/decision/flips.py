"""Flip points: the value at which one input, once pinned, changes the best plan."""

import itertools
from typing import NamedTuple

import numpy as np

from silicon_playbook.costs.porting import porting_months
from silicon_playbook.decision.choice import Choice, final_parts, prices_of
from silicon_playbook.decision.rerun import Boundary, InputScan, rounded, ways_in, ways_of
from silicon_playbook.decision.sensitivity import Sensitivity
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.decision.strategies import main_placements
from silicon_playbook.planning.readiness import porting_of
from silicon_playbook.planning.shares import main_workload
from silicon_playbook.scenario.limits import BUDGET
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import PRICE, SPEED, Variable, speed_key

_FARTHEST_Z = 2.5
_FARTHEST_FACTOR = 3.0
"""How far an input that was given as certain is moved, each way."""
_LEADING_PLANS = 4
_NEAR_RIVALS = 4
_WIDE_STEPS = 3
_COSTLIEST_PLACEMENTS = 3
_MOST_OTHER_INPUTS = 3
_DEMAND = ("runs_per_year", "average_requests_per_second", "requests_per_month")
_SETS_THE_PREDICTION = ("input_tokens", "output_tokens")


class Flip(NamedTuple):
    variable: Variable
    boundary: Boundary


def _own_keys(best: Choice, scenario: Scenario) -> list[str]:
    keys = []
    for candidate in sorted(best.candidates, key=lambda candidate: -candidate.uses[BUDGET])[:_COSTLIEST_PLACEMENTS]:
        for part in final_parts(candidate.plan):
            workload, porting = main_workload(part, scenario), porting_of(part, scenario)
            keys += [*(price.key for price in prices_of(part)), speed_key(workload.name, part.accelerator.id)]
            keys += [porting_months(porting, scenario).key] if porting else []
            keys += (
                [f"workloads.{workload.name}.{field}" for field in _DEMAND]
                if candidate in main_placements(best)
                else []
            )
    return keys


def worth_searching(best: Choice, sensitivity: Sensitivity, scenario: Scenario) -> list[Variable]:
    """The best plan's own prices, speeds, ports and demand, then the inputs that come nearest to closing its lead."""
    keys = _own_keys(best, scenario)
    threats = [
        key for key in sensitivity.threats(_FARTHEST_Z) if key not in keys and not key.endswith(_SETS_THE_PREDICTION)
    ]
    wanted = dict.fromkeys(keys + threats[:_MOST_OTHER_INPUTS])
    return [sensitivity.variables[key] for key in wanted if key in sensitivity.variables]


def stops_of(variable: Variable, best: Choice, scenario: Scenario) -> list[float]:
    """Its median, and the farthest values on each side at which it could change the best plan."""
    own = _own_keys(best, scenario)
    stated = scenario.range_of(variable)
    low, middle, high = stated.at(np.array([-_FARTHEST_Z, 0.0, _FARTHEST_Z]))
    if stated.certain:
        low, high = np.clip([middle / _FARTHEST_FACTOR, middle * _FARTHEST_FACTOR], stated.minimum, stated.maximum)
    # A better price or speed for the best plan only changes how much more of it is used.
    if variable.key in own and variable.key.startswith(SPEED):
        low, high = min(low, middle / _FARTHEST_FACTOR), middle
    elif variable.key in own and variable.key.startswith(PRICE):
        low = middle
    return sorted({rounded(value) for value in (low, middle, high)})


def likely_ways(decision: Decision, scenario: Scenario) -> frozenset[str]:
    """Those of the leading plans, and the next cheapest ways to get each of the best plan's placements."""
    likely = ways_in((*decision.shortlist[:_LEADING_PLANS], decision.status_quo, decision.best_proven), scenario)
    for placed in decision.shortlist[0].candidates:
        rivals = [c for c in decision.field.sized if c.covers == placed.covers and c.charges <= placed.charges]
        cheapest = {rival.id: rival for rival in sorted(rivals, key=lambda c: (c.cost, c.id), reverse=True)}
        likely |= ways_of(sorted(cheapest.values(), key=lambda c: (c.cost, c.id))[:_NEAR_RIVALS], scenario)
    return likely


def flip_of(variable: Variable, dial: InputScan, decision: Decision, scenario: Scenario) -> Flip | None:
    """Where it flips on both sides, the nearer."""
    best, likely = decision.shortlist[0], likely_ways(decision, scenario)

    def holds(choice: Choice | None) -> bool:
        return choice is not None and choice.id == best.id

    stops = [(value, dial.winner_at(value, likely)) for value in stops_of(variable, best, scenario)]
    sides = [sorted(pair, key=lambda stop: holds(stop[1])) for pair in itertools.pairwise(stops)]
    brackets = [
        (inside, outside, rival) for (outside, rival), (inside, held_by) in sides if holds(held_by) and not holds(rival)
    ]
    # Where it flips on both sides, a few halvings show which is the nearer.
    for _ in range(_WIDE_STEPS if len(brackets) > 1 else 0):
        middles = [rounded((inside + outside) / 2) for inside, outside, _ in brackets]
        halves = list(zip(brackets, middles, (dial.winner_at(middle, likely) for middle in middles), strict=True))
        nearer = [(inside, middle, found) for (inside, _, _), middle, found in halves if not holds(found)]
        brackets = nearer or [(middle, outside, rival) for (_, outside, rival), middle, _ in halves]
    boundaries = (dial.boundary(holds, inside, outside, likely) for inside, outside, _ in brackets)
    return next((Flip(variable, boundary) for boundary in boundaries if boundary), None)
