"""One plan, as the candidates that the search chose, and whether its lead over another is too small to tell."""

from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from silicon_playbook.costs.flows import NOT_CASH, appraise
from silicon_playbook.decision.candidates import Candidate
from silicon_playbook.decision.options import Placed
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Part, Plan, Pool, source_ids, span_of
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.scenario.draws import drawn
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable


@dataclass(frozen=True, eq=False)
class Choice:
    candidates: tuple[Candidate, ...]
    expected_cost: float

    @cached_property
    def id(self) -> str:
        return "+".join(sorted(part for candidate in self.candidates for part in candidate.id.splitlines()))

    @cached_property
    def plan(self) -> Plan:
        return tuple(part for candidate in self.candidates for part in candidate.plan)

    def placed(self, scenario: Scenario) -> list[Placed]:
        return [
            one for candidate in self.candidates if candidate.option.tasks for one in candidate.option.placed(scenario)
        ]

    def strategy(self, scenario: Scenario) -> frozenset[tuple[str, str, str | None]]:
        """Each task's hardware and way of paying, so that plans which differ only in their providers have the same."""
        placed = self.placed(scenario)
        return frozenset((one.task, one.stand_in or one.accelerator.id, one.procurement) for one in placed)

    def takes_up(self, source_id: str) -> bool:
        """Whether it has any use for that offer or service, if only for peaks or for a wait."""
        return any(source_id in source_ids(part) for part in self.plan)


def final_part(workload: Workload, plan: Plan) -> Part:
    """The part of the plan in which the workload ends up."""
    return max((part for part in plan if workload in part.workloads), key=lambda part: span_of(workload, part))


def final_parts(plan: Plan) -> list[Part]:
    return [part for part in plan if part.workloads and not part.interim]


def put_off(choice: Choice, scenario: Scenario) -> tuple[int, int] | None:
    """Returns the month in which the plan's last move could be made, and the later one in which it is. None if none."""
    options = (candidate.option for candidate in choice.candidates if candidate.option.tasks)
    months = ((readiness(option.source, scenario).month, option.month) for option in options if option.source)
    return max(((ready, made) for ready, made in months if ready < made), key=itemgetter(1), default=None)


def prices_of(part: Part) -> list[Variable]:
    """The prices that the part mainly pays. What is in hand has no price to negotiate."""
    if not isinstance(part, Pool):
        service = part.service
        cached = [service.cached_price] if service.workload.cache_hit_rate else []
        return list(dict.fromkeys([service.input_price, service.output_price, *cached]))
    return [offer.price for offer in part.offers[:1]]


def mean_npv(choice: Choice, scenario: Scenario) -> float:
    """The size of the plan's mean NPV in cash, against which a lead is judged. Days saved can take its cost to zero."""
    cash = (term for term in evaluate(choice.plan, scenario).terms if term.line not in NOT_CASH)
    return abs(appraise(cash, scenario)[0])


def tie_margin(best: Choice, scenario: Scenario, margin: str = "tie_widest_margin") -> float:
    """That assumption's share of the best plan's size, in the profile's currency."""
    return scenario.assumption_median(margin) * mean_npv(best, scenario)


def is_near(rival: Choice, best: Choice, scenario: Scenario, margin: str = "tie_widest_margin") -> bool:
    """Whether the lead is within that assumption's share of the best plan's size."""
    return rival.expected_cost - best.expected_cost <= tie_margin(best, scenario, margin)


def chance_of_beating(rival: Choice, best: Choice, scenario: Scenario) -> float:
    """The share of the draws in which the rival costs less."""
    theirs, ours = (drawn(evaluate(choice.plan, scenario).net_cost) for choice in (rival, best))
    return float(np.mean(theirs < ours))


def is_tied(rival: Choice, best: Choice, scenario: Scenario) -> bool:
    """True for a lead too small to count, and for a modest one that the rival overturns in many of the draws."""
    if is_near(rival, best, scenario, "tie_margin"):
        return True
    return is_near(rival, best, scenario) and chance_of_beating(rival, best, scenario) >= scenario.assumption_median(
        "tie_chance"
    )
