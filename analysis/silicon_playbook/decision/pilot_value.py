"""What a pilot is worth: the expected value of learning a plan's speed and porting time before choosing."""

from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.costs.flows import appraise
from silicon_playbook.costs.porting import piloted_successfully, porting_months
from silicon_playbook.decision.choice import Choice
from silicon_playbook.demand.runs import SizedRun
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Part, Subscription
from silicon_playbook.planning.readiness import porting_of
from silicon_playbook.scenario.draws import drawn
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import speed_variable
from silicon_playbook.supply.offers import standard_chips


class Learning(NamedTuple):
    value: float
    gain_over_proven: float
    probability_switch: float


def value_of_learning(saving: Floats, learned: list[Floats]) -> Learning:
    """Regresses the saving on what would be learned, which gives its expectation once that is known."""
    terms = np.column_stack([np.ones_like(saving), *(z**power for z in learned for power in (1, 2, 3))])
    expected = terms @ np.linalg.lstsq(terms, saving, rcond=None)[0]
    gain = float(np.maximum(expected, 0.0).mean())
    return Learning(max(gain - max(float(saving.mean()), 0.0), 0.0), gain, float((expected > 0).mean()))


def unproven(choice: Choice, scenario: Scenario) -> list[Part]:
    ports = ((part, porting_of(part, scenario)) for part in choice.plan)
    return [part for part, porting in ports if porting and not piloted_successfully(porting, scenario)]


def learning_from_pilot(choice: Choice, proven: Choice, scenario: Scenario) -> Learning:
    learned = {}
    for part in unproven(choice, scenario):
        speeds = [speed_variable(workload, part.accelerator, 0.0) for workload in part.workloads]
        porting = porting_of(part, scenario)
        for variable in (*speeds, *([porting_months(porting, scenario)] if porting else [])):
            learned[variable.errors or variable.key] = drawn(scenario.sample(variable))
    saving = evaluate(proven.plan, scenario).net_cost - evaluate(choice.plan, scenario).net_cost
    return value_of_learning(drawn(saving), list(learned.values()))


def pilot_size(run: SizedRun, scenario: Scenario) -> int:
    """The place in the run's curve of the largest fleet that a pilot would take, or else the smallest that fits."""
    most_chips = scenario.assumption_median("pilot_chips") / standard_chips(run.accelerator, scenario)
    sizes = np.flatnonzero(run.curve.fits[: run.size + 1])
    return int(max((size for size in sizes if run.curve.chips[size] <= most_chips), default=sizes[0]))


def pilot_chips(part: Part, scenario: Scenario) -> int | None:
    if isinstance(part, Subscription):
        return None
    job = part.work.jobs[0][0]
    if isinstance(job, SizedRun):
        return int(job.curve.chips[pilot_size(job, scenario)])
    devices = getattr(job.workload, "devices", 0)
    return max(int(job.curve.chips), round(devices * scenario.assumption_median("pilot_traffic_share")))


def pilot_cost(choice: Choice, scenario: Scenario) -> float:
    """The plan's `pilot` line: its engineers and its hardware or tokens."""
    return appraise((term for term in evaluate(choice.plan, scenario).terms if term.line == "pilot"), scenario)[1]
