"""Limits that, eased a little, save money."""

from collections.abc import Iterator
from typing import NamedTuple

from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.options import can_run
from silicon_playbook.decision.remedies import changed, with_margin
from silicon_playbook.decision.search import winner
from silicon_playbook.demand.runs import arrangements
from silicon_playbook.inputs.workloads import RunWorkload
from silicon_playbook.planning.allotment import clusters_of
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import InHand, in_hand

_MOST_EASED = 1.25
_LEAST_SAVING = 0.01
_MOST_TRIED = 3


class EasedDeadline(NamedTuple):
    workload: str
    days: float
    held: InHand
    chips: int
    saving: float
    needs_no_new_chips: bool
    """Whether the best plan then runs that workload on what is in hand alone."""


def _deadlines_that_fit_in_hand(scenario: Scenario) -> Iterator[tuple[RunWorkload, InHand, int, float]]:
    for held in in_hand(scenario):
        chips = int(max(cluster.max() for cluster in clusters_of(held.holdings, 0, scenario).values()))
        for workload in scenario.profile.workloads:
            if isinstance(workload, RunWorkload) and can_run((workload,), held.accelerator, scenario):
                every = arrangements(workload, held.accelerator, False, None, scenario)
                days = (
                    min((run.planned_days for run in every if run.chips <= chips), default=0)
                    if not isinstance(every, Rejection)
                    else 0
                )
                if workload.deadline_days < days <= _MOST_EASED * workload.deadline_days:
                    yield workload, held, chips, days


def eased_deadlines(best: Choice, scenario: Scenario) -> Iterator[EasedDeadline]:
    """Deadlines at which a run would fit on the chips in hand. Each was re-run in full."""
    for workload, held, chips, needed in list(_deadlines_that_fit_in_hand(scenario))[:_MOST_TRIED]:
        key = f"workloads.{workload.name}.deadline_days"
        days = min(with_margin(key, needed) or needed, _MOST_EASED * workload.deadline_days)
        eased = winner(scenario.with_profile(changed(scenario.profile, {key: days})))
        if eased and (saving := best.expected_cost - eased.expected_cost) > _LEAST_SAVING * abs(best.expected_cost):
            parts = [part for part in eased.plan if any(w.name == workload.name for w in part.workloads)]
            as_it_is = all(isinstance(part, Pool) and part.holdings and not part.acquired for part in parts)
            yield EasedDeadline(workload.name, days, held, chips, saving, as_it_is)
