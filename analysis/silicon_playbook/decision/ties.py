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


def is_tied(rival: Choice, best: Choice, scenario: Scenario) -> bool:
    """True for a lead too small to count, and for a modest one that the rival overturns in many of the draws."""
    lead, size = rival.expected_cost - best.expected_cost, mean_npv(best, scenario)
    if lead <= scenario.assumption_median("tie_margin") * size:
        return True
    if lead > scenario.assumption_median("tie_widest_margin") * size:
        return False
    theirs, ours = (drawn(evaluate(choice.plan, scenario).net_cost) for choice in (rival, best))
    return bool(np.mean(theirs < ours) >= scenario.assumption_median("tie_chance"))
