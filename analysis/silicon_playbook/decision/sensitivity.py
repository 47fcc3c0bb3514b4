"""How each plan's cost moves with each input, one at a time, with fleets held as they were sized."""

from collections.abc import Sequence

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.decision.choice import Choice, prices_of
from silicon_playbook.inputs.ranges import Z_90
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Pool
from silicon_playbook.planning.readiness import overrun_months, source_of
from silicon_playbook.scenario.draws import one_at_a_time
from silicon_playbook.scenario.scenario import Scenario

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
        """For each uncertain input, at its 10th and 90th percentile."""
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
