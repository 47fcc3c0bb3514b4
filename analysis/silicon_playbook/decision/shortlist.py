"""The best plan, and a shortlist of different strategies to set beside it."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from silicon_playbook.costs.porting import piloted_successfully
from silicon_playbook.decision.candidates import Candidate
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.gates import incumbents
from silicon_playbook.decision.options import Placed, name_of
from silicon_playbook.decision.search import Field, Test, best_of, leanest
from silicon_playbook.inputs.terms import RESERVED
from silicon_playbook.inputs.workloads import RunWorkload
from silicon_playbook.scenario.limits import BUDGET
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import in_hand

_WAYS_TO_PAY = (("purchase",), RESERVED, ("on-demand",), ("hosted",), ("per-token",))
_RUNNERS_UP = 2
_MOST_MAIN_PLACEMENTS = 3
_DETAIL_SHARE = 0.2
_FAR_OVER_BUDGET = 1.2
"""Where a strategy's cheapest plan is expected to cost this many budgets, its dearer ones are not searched."""


@dataclass(frozen=True)
class Decision:
    field: Field
    shortlist: list[Choice]
    """Best first."""
    over_budget: list[Choice]
    status_quo: Choice | None
    best_proven: Choice | None

    @property
    def best(self) -> Choice | None:
        return self.shortlist[0] if self.shortlist else None


def decide(scenario: Scenario) -> Decision:
    field = Field(scenario)
    best = best_of(field)
    leader = best or best_of(field, within_budget=False)
    if leader is None:
        return Decision(field, [], [], None, None)
    status_quo = _status_quo(field)
    best_proven = best_of(field, lambda one: one.porting is None or piloted_successfully(one.porting, scenario))
    distinct: dict[str, Choice] = {}
    for choice in filter(None, (leader, best_proven, status_quo, None if best else leanest(field, BUDGET))):
        distinct.setdefault(choice.id, choice)  # An id holds no size, so the same plan can come at several.
    for choice in (*_best_on_each_platform(field, leader), *_best_with_each_later_offer(field, leader)):
        if all(choice.strategy(scenario) != other.strategy(scenario) for other in distinct.values()):
            distinct[choice.id] = choice
    runners_up = _runners_up(field, best) if best else []
    for choice in sorted((*runners_up, *_best_of_each(field, _by_way_to_pay(field))), key=_rank):
        if not any(_adds_nothing_to(other, choice, scenario) for other in distinct.values()):
            distinct[choice.id] = choice
    ranked = sorted(distinct.values(), key=lambda choice: (choice is not best, *_rank(choice)))
    return Decision(
        field=field,
        shortlist=[choice for choice in ranked if not field.terms.exceeded(choice.candidates)],
        over_budget=[choice for choice in ranked if field.terms.exceeded(choice.candidates)],
        status_quo=status_quo and distinct[status_quo.id],
        best_proven=best_proven and distinct[best_proven.id],
    )


def _best_if_over_budget(field: Field, test: Test, may_sell: bool = True) -> Choice | None:
    """Within the budget where it can be, so that a strategy that fails on budget alone stays in view."""
    regardless = best_of(field, test, False, may_sell)
    if regardless is None or not field.terms.exceeded(regardless.candidates):
        return regardless
    if regardless.expected_cost > _FAR_OVER_BUDGET * field.terms.limits[BUDGET]:
        return regardless
    return best_of(field, test, True, may_sell) or regardless


def _best_of_each(field: Field, tests: Iterable[Test]) -> list[Choice]:
    return sorted(filter(None, (_best_if_over_budget(field, test) for test in tests)), key=_rank)


def main_placements(choice: Choice) -> list[Candidate]:
    working = [candidate for candidate in choice.candidates if candidate.option.tasks]
    by_cost = sorted(working, key=lambda candidate: -candidate.uses[BUDGET])[:_MOST_MAIN_PLACEMENTS]
    least = _DETAIL_SHARE * sum(candidate.uses[BUDGET] for candidate in working)
    return [candidate for candidate in by_cost if candidate is by_cost[0] or candidate.uses[BUDGET] >= least]


def _main_tasks(choice: Choice) -> frozenset[str]:
    return frozenset(name_of(task) for candidate in main_placements(choice) for task in candidate.option.tasks)


def is_near_twin(other: Choice, choice: Choice, scenario: Scenario) -> bool:
    """Whether it differs from `choice` only in its sellers, or in minor workloads."""
    return _main_tasks(choice).isdisjoint(name for name, _, _ in choice.strategy(scenario) - other.strategy(scenario))


def _adds_nothing_to(other: Choice, choice: Choice, scenario: Scenario) -> bool:
    """Near twins would crowd the shortlist, and split between them the chance of being best."""
    is_same = choice.strategy(scenario) == other.strategy(scenario)
    return is_same or (other.expected_cost <= choice.expected_cost and is_near_twin(other, choice, scenario))


def _rank(choice: Choice) -> tuple[float, str]:
    return choice.expected_cost, choice.id


def _status_quo(field: Field) -> Choice | None:
    """All that is in hand, none of it sold, topped up on the incumbent at its best terms, bought or rented.

    Work that no incumbent can do is rented on demand, on the team's platforms.
    """
    usual, tasks = incumbents(field.scenario), set(map(name_of, field.tasks))

    def on_incumbent(placed: Placed) -> bool:
        return placed.accelerator.id in usual and placed.porting is None and placed.procurement != "per-token"

    able = _tasks_with(field, on_incumbent) if usual else frozenset()

    def as_today(placed: Placed) -> bool:
        if placed.task in able:
            return on_incumbent(placed)
        return placed.task not in tasks or (placed.procurement == "on-demand" and not placed.month)

    if usual and not able:
        return None
    found = _best_if_over_budget(field, as_today, may_sell=False)
    if found is None or not in_hand(field.scenario) or any(map(_works_in_hand, found.candidates)):
        return found
    return _best_if_over_budget(field, lambda one: one.task in tasks and as_today(one), may_sell=False) or found


def _works_in_hand(candidate: Candidate) -> bool:
    return bool(candidate.option.tasks and (candidate.option.in_hand or candidate.option.leaves))


def _tasks_with(field: Field, wanted: Test, most: int | None = None) -> frozenset[str]:
    able = (name for name in map(name_of, field.tasks) if field.can_place(name, wanted))
    return frozenset(itertools.islice(able, most))


def _holding(tasks: frozenset[str], wanted: Test) -> Test:
    """Holds those tasks to such placements, and leaves the others free."""
    return lambda placed: placed.task not in tasks or wanted(placed)


def _best_with(field: Field, wanted: Test, leader: Choice) -> list[Choice]:
    """With one of the main tasks so placed. The rest follow only if that pays, so hybrids are weighed too."""
    main = itertools.islice(
        (name for name in sorted(_main_tasks(leader)) if field.can_place(name, wanted)), _MOST_MAIN_PLACEMENTS
    )
    names = list(main) or sorted(_tasks_with(field, wanted, _MOST_MAIN_PLACEMENTS))
    return _best_of_each(field, (_holding(frozenset({name}), wanted) for name in names))[:1]


def _best_on_each_platform(field: Field, leader: Choice) -> Iterator[Choice]:
    runs = {name_of(task) for task in field.tasks if isinstance(task[0], RunWorkload)}

    def on_platform(platform: str) -> Test:
        return lambda placed: placed.accelerator.platform == platform

    def trains_on_wafers(placed: Placed) -> bool:
        return placed.task in runs and placed.accelerator.design == "wafer"

    for wanted in (*map(on_platform, sorted(field.scenario.inputs.catalogue.platforms)), trains_on_wafers):
        yield from _best_with(field, wanted, leader)


def _best_with_each_later_offer(field: Field, leader: Choice) -> Iterator[Choice]:
    """So that waiting for an offer with a date is always set beside acting now."""
    scenario = field.scenario
    dated = (
        price for price in scenario.inputs.prices.prices if (price.available_from or scenario.start) > scenario.start
    )

    def waits_for(way: tuple[str, str]) -> Test:
        return lambda placed: (placed.accelerator.id, placed.procurement) == way and placed.month > 0

    for wanted in map(waits_for, sorted({(price.accelerator, price.procurement) for price in dated})):
        yield from _best_with(field, wanted, leader)


def _by_way_to_pay(field: Field) -> Iterator[Test]:
    def paid_by(procurements: tuple[str, ...]) -> Test:
        return lambda placed: placed.procurement in procurements

    for procurements in _WAYS_TO_PAY:
        if able := _tasks_with(field, paid_by(procurements)):
            yield _holding(able, paid_by(procurements))


def _runners_up(field: Field, best: Choice) -> list[Choice]:
    """The next best with one placement got another way, or put on another accelerator."""

    def avoiding(chosen: Candidate, same: Callable[[Placed], object]) -> Choice | None:
        now = {placed.task: same(placed) for placed in chosen.option.placed(field.scenario)[: len(chosen.option.tasks)]}
        return best_of(field, lambda placed: now.get(placed.task) != same(placed))

    likenesses: list[Callable[[Placed], object]] = [
        lambda placed: (placed.accelerator.id, placed.procurement),
        lambda placed: placed.accelerator.id,
    ]
    choices = (avoiding(chosen, same) for chosen in main_placements(best) for same in likenesses)
    return sorted({choice.id: choice for choice in choices if choice}.values(), key=_rank)[:_RUNNERS_UP]
