"""How each plan's cost moves with each input, with fleets held as they were sized, and what a pilot is worth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.costs.flows import appraise
from silicon_playbook.costs.porting import piloted_successfully, porting_months
from silicon_playbook.decision.choice import Choice, prices_of
from silicon_playbook.demand.runs import SizedRun
from silicon_playbook.inputs.ranges import Z_90
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Part, Pool, Subscription
from silicon_playbook.planning.readiness import overrun_months, porting_of, source_of
from silicon_playbook.scenario.draws import drawn, one_at_a_time
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import speed_variable
from silicon_playbook.supply.offers import standard_chips

_TRACE = 0.01


def _read_inputs(choice: Choice, scenario: Scenario) -> None:
    """With those that a plan depends on only outside the central case."""
    _ = evaluate(choice.plan, scenario).totals
    for part in choice.plan:
        overrun_months(source_of(part), 0, scenario)
        if isinstance(part, Pool):
            prices = [offer.price for offer in (*(holding.offer for holding in part.holdings), *part.offers)]
        else:
            prices = prices_of(part)
        for variable in (*prices, scenario.variables.assumed("shortfall_premium")):
            scenario.range_of(variable)


class Sensitivity:
    def __init__(self, choices: Sequence[Choice], rivals: Sequence[Choice], scenario: Scenario) -> None:
        """`rivals` are the feasible plans, best first; `choices` are all whose inputs should be listed."""
        centre = scenario.resampled(one_at_a_time(()))
        for choice in choices:
            _read_inputs(choice, centre)
        for variable in (centre.variables.discount_rate, centre.variables.price_change):
            centre.range_of(variable)
        self.variables = dict(centre.met)
        if not scenario.range_of(centre.variables.value_of_a_day).high:
            self.variables.pop(centre.variables.value_of_a_day.key, None)
        self.uncertain = sorted(
            key for key, variable in self.variables.items() if not scenario.range_of(variable).certain
        )
        self._swung = scenario.resampled(one_at_a_time(self.uncertain))
        self._rivals = rivals
        self._net_costs: dict[Choice, Values] = {}

    def _net_cost(self, choice: Choice) -> Values:
        if choice not in self._net_costs:
            self._net_costs[choice] = evaluate(choice.plan, self._swung).net_cost
        return self._net_costs[choice]

    def _table(self, values: Values) -> tuple[float, Floats]:
        every = np.broadcast_to(values, 1 + 2 * len(self.uncertain))
        return float(every[0]), every[1:].reshape(-1, 2)

    def npv(self, choice: Choice) -> Floats:
        """The plan's NPV with each uncertain input at its 10th and then its 90th percentile, a row for each input."""
        return self._table(evaluate(choice.plan, self._swung).npv)[1]

    def lead(self, rival: Choice) -> tuple[float, Floats]:
        """The best plan's lead over a rival: in the central case, and at each input's two percentiles."""
        return self._table(self._net_cost(rival) - self._net_cost(self._rivals[0]))

    def threats(self, within_z: float) -> list[str]:
        """The inputs that would close the lead over some rival within that many standard deviations, nearest first."""
        distance = np.full(len(self.uncertain), np.inf)
        for rival in self._rivals[1:]:
            central_lead, leads = self.lead(rival)
            loss = np.maximum(central_lead - leads.min(axis=1), np.finfo(float).eps)
            distance = np.minimum(distance, Z_90 * max(rival.expected_cost - self._rivals[0].expected_cost, 0.0) / loss)
        return [self.uncertain[at] for at in np.argsort(distance, kind="stable") if distance[at] <= within_z]

    def deciding(self, rival: Choice) -> list[str]:
        """The inputs that, within their 80% ranges, move the lead over that rival by more than it is. Widest first."""
        widths, lead = np.ptp(self.lead(rival)[1], axis=1), rival.expected_cost - self._rivals[0].expected_cost
        return [self.uncertain[at] for at in np.argsort(-widths, kind="stable") if widths[at] > max(lead, _TRACE)]


class Learning(NamedTuple):
    value: float
    gain_over_proven: float
    probability_switch: float


def value_of_learning(saving: Floats, learned: list[Floats]) -> Learning:
    """What it is worth to know `learned` before choosing.

    A regression of the saving on it gives the saving to expect.
    """
    terms = np.column_stack([np.ones_like(saving), *(z**power for z in learned for power in (1, 2, 3))])
    expected = terms @ np.linalg.lstsq(terms, saving, rcond=None)[0]
    gain = float(np.maximum(expected, 0.0).mean())
    return Learning(max(gain - max(float(saving.mean()), 0.0), 0.0), gain, float((expected > 0).mean()))


def unproven_sources(choice: Choice, scenario: Scenario) -> list[Part]:
    """The plan's parts on a platform or service that no pilot has proved."""
    ports = ((part, porting_of(part, scenario)) for part in choice.plan)
    return [part for part, porting in ports if porting and not piloted_successfully(porting, scenario)]


def learning_from_pilot(choice: Choice, proven: Choice, scenario: Scenario) -> Learning:
    """What it is worth to learn the plan's speeds and porting times before choosing between it and the proven plan."""
    learned = {}
    for part in unproven_sources(choice, scenario):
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
    """The chips or devices that a pilot of the part takes. None for a service."""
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
