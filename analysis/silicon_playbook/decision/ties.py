"""Leads that are within what the evidence can tell."""

import numpy as np

from silicon_playbook.costs.flows import NOT_CASH, appraise
from silicon_playbook.decision.choice import Choice
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.scenario.draws import drawn
from silicon_playbook.scenario.scenario import Scenario


def mean_npv(choice: Choice, scenario: Scenario) -> float:
    """The size against which a lead is judged. Days saved can take the expected cost itself to zero."""
    cash = (term for term in evaluate(choice.plan, scenario).terms if term.line not in NOT_CASH)
    return abs(appraise(cash, scenario)[0])


def is_near(rival: Choice, best: Choice, scenario: Scenario, margin: str = "tie_widest_margin") -> bool:
    """Whether the lead is within that assumption's share of the best plan's size."""
    return rival.expected_cost - best.expected_cost <= scenario.assumption_median(margin) * mean_npv(best, scenario)


def chance_of_beating(rival: Choice, best: Choice, scenario: Scenario) -> float:
    theirs, ours = (drawn(evaluate(choice.plan, scenario).net_cost) for choice in (rival, best))
    return float(np.mean(theirs < ours))


def is_tied(rival: Choice, best: Choice, scenario: Scenario) -> bool:
    """True for a lead too small to count, and for a modest one that the rival overturns in many of the draws."""
    if is_near(rival, best, scenario, "tie_margin"):
        return True
    return is_near(rival, best, scenario) and chance_of_beating(rival, best, scenario) >= scenario.assumption_median(
        "tie_chance"
    )
