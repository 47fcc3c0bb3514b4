"""Demand that can wait: requests that are run at full batch whenever chips are free."""

from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.demand.replicas import Replica, capacity, fast_enough
from silicon_playbook.demand.serving import busy_chips
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.workloads import BatchWorkload
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.draws import mean, quantile_by_row
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario, remembered


class BatchDemand(NamedTuple):
    replica: Replica
    span: Span
    deadline_hours: float


@remembered
def planned_batch_chips(replica: Replica, scenario: Scenario) -> Floats:
    """By month, on average over its hours, enough with the profile's confidence."""
    return quantile_by_row(busy_chips(replica, scenario.full), scenario.profile.finance.confidence)


@remembered
def batch_demand(
    workload: BatchWorkload,
    accelerator: Accelerator,
    most_chips: int | None,
    held: bool,
    span: Span,
    scenario: Scenario,
) -> BatchDemand | Rejection:
    """On the replica that takes the fewest chip-hours or, if chips are `held` for it, the fewest chips."""
    if isinstance(replicas := fast_enough(workload, accelerator, most_chips, scenario), Rejection):
        return replicas

    def cost(replica: Replica) -> tuple[float, float]:
        size = replica.curve.chips
        whole = np.ceil(planned_batch_chips(replica, scenario)[slice(*span)].max() / size) * size if held else 0.0
        return whole, mean(size / capacity(replica, scenario.few).requests_per_second)

    return BatchDemand(min(replicas, key=cost), span, workload.deadline_hours)
