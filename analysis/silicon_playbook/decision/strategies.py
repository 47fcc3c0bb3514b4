"""What is main and what is minor in a plan, and the best plan that does its main work in a given way."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

from silicon_playbook.decision.candidates import Candidate
from silicon_playbook.decision.choice import Choice, final_parts
from silicon_playbook.decision.options import name_of
from silicon_playbook.decision.search import Field, Test, best_if_over_budget, holding
from silicon_playbook.planning.shares import cost_shares
from silicon_playbook.scenario.limits import BUDGET
from silicon_playbook.scenario.scenario import Scenario

_MOST_MAIN = 3
_DETAIL_SHARE = 0.2


def rank(choice: Choice) -> tuple[float, str]:
    return choice.expected_cost, choice.id


def main_placements(choice: Choice) -> list[Candidate]:
    working = [candidate for candidate in choice.candidates if candidate.option.tasks]
    by_cost = sorted(working, key=lambda candidate: -candidate.uses[BUDGET])[:_MOST_MAIN]
    least = _DETAIL_SHARE * sum(candidate.uses[BUDGET] for candidate in working)
    return [candidate for candidate in by_cost if candidate is by_cost[0] or candidate.uses[BUDGET] >= least]


def _tasks_in_main_pools(choice: Choice) -> frozenset[str]:
    return frozenset(name_of(task) for candidate in main_placements(choice) for task in candidate.option.tasks)


def spend_by_task(choice: Choice, scenario: Scenario) -> dict[str, float]:
    """The largest first. Tasks that share a pool share its cost by the chip-hours that they occupy."""
    spend: dict[str, float] = defaultdict(float)
    for candidate in choice.candidates:
        task_of = {w.name: name_of(task) for task in (*candidate.option.tasks, *candidate.option.staying) for w in task}
        parts = final_parts(candidate.plan)
        for part in parts:
            for name, share in cost_shares(part, scenario).items():
                spend[task_of[name]] += candidate.uses[BUDGET] * share / len(parts)
    return dict(sorted(spend.items(), key=lambda item: -item[1]))


def main_tasks(choice: Choice, scenario: Scenario) -> list[str]:
    """The costliest, and any other with a fifth of the cost."""
    first, *others = (spend := spend_by_task(choice, scenario))
    return [first, *(name for name in others if spend[name] >= _DETAIL_SHARE * sum(spend.values()))]


def is_near_twin(other: Choice, choice: Choice, scenario: Scenario) -> bool:
    """Whether it differs from `choice` only in its sellers, or in minor pools."""
    moved = (name for name, _, _ in choice.strategy(scenario) - other.strategy(scenario))
    return _tasks_in_main_pools(choice).isdisjoint(moved)


def best_of_each(field: Field, tests: Iterable[Test], dearer: frozenset[str] = frozenset()) -> list[Choice]:
    return sorted(filter(None, (best_if_over_budget(field, test, dearer=dearer) for test in tests)), key=rank)


def tasks_with(
    field: Field, wanted: Test, most: int | None = None, dearer: frozenset[str] = frozenset()
) -> frozenset[str]:
    able = (name for name in map(name_of, field.tasks) if field.can_place(name, wanted, dearer))
    return frozenset(itertools.islice(able, most))


def best_with(field: Field, wanted: Test, leader: Choice, dearer: frozenset[str] = frozenset()) -> Choice | None:
    """With one of the main tasks so placed. The rest follow only if that pays, so hybrids are weighed too."""
    main = (name for name in main_tasks(leader, field.scenario) if field.can_place(name, wanted, dearer))
    names = list(itertools.islice(main, _MOST_MAIN)) or sorted(tasks_with(field, wanted, _MOST_MAIN, dearer))
    return next(iter(best_of_each(field, (holding({name}, wanted) for name in names), dearer)), None)
