"""The tornado, the flip points, the target prices, the pilot's worth and the what-if coefficients."""

import math
from collections.abc import Iterator
from functools import partial

from silicon_playbook.costs.flows import CostTerm, appraise, central_total
from silicon_playbook.costs.porting import pilot_engineers, pilot_span
from silicon_playbook.decision.choice import Choice, final_parts, prices_of
from silicon_playbook.decision.flips import Change, Flip, MainDecision, flip_of, worth_searching
from silicon_playbook.decision.rerun import InputScan, rounded
from silicon_playbook.decision.sensitivity import (
    Sensitivity,
    learning_from_pilot,
    pilot_chips,
    pilot_cost,
    unproven_sources,
)
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.decision.strategies import is_near_twin
from silicon_playbook.decision.target_prices import PriceCut, price_at, target_for
from silicon_playbook.narrative.labels import label_beside
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.readiness import porting_of
from silicon_playbook.result.confidence import (
    Confidence,
    FlipPoint,
    PilotValue,
    PriceTarget,
    Slider,
    Swing,
    TargetPrice,
    Threshold,
)
from silicon_playbook.scenario.draws import DRAWS, drawn
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable

_MOST_PRICE_SLIDERS = 8
_SMALL_MOVE = 0.1
"""A move so small that a reader will ask why it changes the answer."""


def confidence_of(
    decision: Decision,
    tied: list[Choice],
    known: list[PriceCut],
    sensitivity: Sensitivity,
    labels: dict[str, str],
    scenario: Scenario,
) -> Confidence:
    """Returns how far each input moves the cost, where the answer changes, and what a pilot is worth."""
    best = decision.best
    searched = worth_searching(best, sensitivity, scenario) if best else []
    found, thresholds = _flips_and_thresholds(searched, decision, tied, labels, scenario)
    flips = {_flip_point(flip, labels, scenario): _changes_little(flip, decision, scenario) for flip in found}
    losers = (*decision.shortlist[1:], *decision.over_budget)
    terms = {
        choice.id: evaluate(choice.plan, scenario).terms for choice in (*decision.shortlist, *decision.over_budget)
    }
    return Confidence(
        draws=DRAWS,
        tornado=tuple(sorted(_swings(decision, sensitivity), key=_width, reverse=True)),
        flip_points=tuple(sorted(flips, key=lambda flip: (flips[flip], _unlikeliness(flip, sensitivity, scenario)))),
        searched=tuple(variable.key for variable in searched),
        target_prices=tuple(
            _target_price(loser, target_for(loser, decision, scenario, known), labels, scenario) for loser in losers
        ),
        pilot=_pilot(decision, scenario),
        sliders=tuple(_slider(variable, terms, scenario) for variable in _adjustable(decision, sensitivity, scenario)),
        thresholds=tuple(sorted(thresholds, key=lambda one: _unlikeliness(one, sensitivity, scenario))),
    )


def _flips_and_thresholds(
    searched: list[Variable], decision: Decision, tied: list[Choice], labels: dict[str, str], scenario: Scenario
) -> tuple[list[Flip], list[Threshold]]:
    flips: list[Flip] = []
    thresholds: list[Threshold] = []
    main = MainDecision(decision, tied, scenario) if searched else None
    for variable in searched:
        with InputScan(partial(_pin, variable.key), scenario) as scan:
            if not (main and (flip := flip_of(variable, scan, decision, scenario))):
                continue
            flips.append(flip)
            if change := main.change_beyond(flip, scan):
                is_small = math.isclose(change.value, scenario.range_of(variable).median, rel_tol=_SMALL_MOVE)
                has_budget = scenario.profile.finance.budget is not None
                over = main.spend_over_budget(scan.at(change.value)) if is_small and has_budget else None
                thresholds.append(_threshold(change, over, labels, scenario))
    return flips, thresholds


def _pin(key: str, value: float) -> dict[str, float]:
    return {key: value}


def _chance_beyond(variable: Variable, value: float, is_above: bool, scenario: Scenario) -> float | None:
    stated = scenario.range_of(variable)
    draws = drawn(stated.at(scenario.sample(variable)))
    return None if stated.certain else float((draws > value if is_above else draws < value).mean())


def _threshold(
    change: Change, spend_over_budget: float | None, labels: dict[str, str], scenario: Scenario
) -> Threshold:
    variable, value, is_above, winner, settles_a_tie = change
    return Threshold(
        key=variable.key,
        value=value,
        direction="above" if is_above else "below",
        probability=_chance_beyond(variable, value, is_above, scenario),
        plan_label=winner and label_beside(winner, labels, scenario),
        settles_a_tie=settles_a_tie,
        spend_over_budget=spend_over_budget,
    )


def _width(swing: Swing) -> tuple[float, float]:
    return abs(swing.npv_at_high - swing.npv_at_low), abs((swing.margin_at_high or 0) - (swing.margin_at_low or 0))


def _swings(decision: Decision, sensitivity: Sensitivity) -> Iterator[Swing]:
    if not decision.shortlist:
        return
    npv = sensitivity.npv(decision.shortlist[0])
    lead = sensitivity.lead(decision.shortlist[1])[1] if len(decision.shortlist) > 1 else None
    for at, key in enumerate(sensitivity.uncertain):
        swing = Swing(
            key=key,
            label=sensitivity.variables[key].label,
            npv_at_low=npv[at, 0],
            npv_at_high=npv[at, 1],
            margin_at_low=None if lead is None else lead[at, 0],
            margin_at_high=None if lead is None else lead[at, 1],
        )
        if any(_width(swing)):
            yield swing


def _flip_point(flip: Flip, labels: dict[str, str], scenario: Scenario) -> FlipPoint:
    variable, (holds_at, flips_at, _, winner) = flip
    value, is_above = rounded((holds_at + flips_at) / 2), flips_at > holds_at
    return FlipPoint(
        key=variable.key,
        label=variable.label,
        direction="above" if is_above else "below",
        value=value,
        holds_at=holds_at,
        flips_at=flips_at,
        probability=_chance_beyond(variable, value, is_above, scenario),
        plan=winner and winner.id,
        plan_label=winner and label_beside(winner, labels, scenario),
    )


def _changes_little(flip: Flip, decision: Decision, scenario: Scenario) -> bool:
    winner = flip.boundary.failed_by
    return winner is not None and is_near_twin(winner, decision.shortlist[0], scenario)


def _unlikeliness(flip: FlipPoint | Threshold, sensitivity: Sensitivity, scenario: Scenario) -> float:
    """An input that was given as certain has no chance to go by, so the smaller move counts as the likelier."""
    now = scenario.range_of(sensitivity.variables[flip.key]).median
    if (now > flip.value) == (flip.direction == "above"):
        return 1.0  # It flips by being known at all, which lets a rival's fleet be sized without a margin.
    if flip.probability is not None:
        return 1 - flip.probability
    return 0.5 + min(abs(flip.value / now - 1), 0.499)


def _target_price(loser: Choice, target: PriceCut, labels: dict[str, str], scenario: Scenario) -> TargetPrice:
    prices, share, winner = target
    return TargetPrice(
        plan=loser.id,
        cut=None if share is None else 1 - share,
        prices=tuple(
            PriceTarget(
                key=p.key,
                label=p.label,
                now=scenario.range_of(p).median,
                target=share and price_at(share, p, scenario),
            )
            for p in prices
        ),
        wins_as=label_beside(winner, labels, scenario) if winner and winner.id != loser.id else None,
    )


def _pilot(decision: Decision, scenario: Scenario) -> PilotValue | None:
    choice = next((choice for choice in decision.shortlist if unproven_sources(choice, scenario)), None)
    if choice is None:
        return None
    proven, unproven = decision.best_proven, unproven_sources(choice, scenario)
    ports = {porting for part in unproven if (porting := porting_of(part, scenario))}
    learning = proven and learning_from_pilot(choice, proven, scenario)
    return PilotValue(
        plan=choice.id,
        against=proven and proven.id,
        value=learning and learning.value,
        gain_over_proven=learning and learning.gain_over_proven,
        probability_switch=learning and learning.probability_switch,
        cost=pilot_cost(choice, scenario),
        months=max(pilot_span(porting, scenario).months for porting in ports),
        engineers=sum(pilot_engineers(porting, scenario) for porting in ports),
        chips=pilot_chips(unproven[0], scenario),
    )


def _adjustable(decision: Decision, sensitivity: Sensitivity, scenario: Scenario) -> list[Variable]:
    parts = [part for choice in (*decision.shortlist, *decision.over_budget) for part in final_parts(choice.plan)]
    prices = {price.key: price for part in parts for price in prices_of(part)}
    others = (scenario.variables.power_price, scenario.variables.assumed("porting_effort"))
    return [
        *list(prices.values())[:_MOST_PRICE_SLIDERS],
        *(v for v in others if v.key in sensitivity.variables),
    ]


def _slider(variable: Variable, terms: dict[str, list[CostTerm]], scenario: Scenario) -> Slider:
    """These inputs enter a flow only as a factor, so the flows that hold one add up to its coefficient."""
    priced = {plan: [t for t in own if any(f.key == variable.key for f in t.factors)] for plan, own in terms.items()}
    return Slider(
        key=variable.key,
        label=variable.label,
        expected_cost={plan: appraise(own, scenario)[0] for plan, own in priced.items()},
        tco={plan: central_total(own, scenario) for plan, own in priced.items()},
        spend={plan: appraise(own, scenario)[1] for plan, own in priced.items()},
    )
