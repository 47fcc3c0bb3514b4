"""How much of a pool each of its workloads takes."""

from collections import defaultdict

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.demand.load import step_shares
from silicon_playbook.demand.serving import busy_chips, chips_needed
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.planning.allotment import ROUNDING, takes_turns
from silicon_playbook.planning.dispatch import batch_chips, runs_in_pool
from silicon_playbook.planning.plan import Part, Pool
from silicon_playbook.scenario.scenario import Scenario, remembered


@remembered
def chips_by_workload(pool: Pool, scenario: Scenario) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """On average in each month of the central case: the chips that each occupies, and those that it keeps busy."""
    centre, work = scenario.central, pool.work
    occupied: dict[str, Floats] = defaultdict(lambda: np.zeros(scenario.horizon_months))
    busy: dict[str, Floats] = defaultdict(lambda: np.zeros(scenario.horizon_months))
    for demand, waits in zip(work.runs, takes_turns(work.runs, bool(pool.holdings)), strict=True):
        busy[demand.run.workload.name] = runs_in_pool(demand, waits, centre)[:, 0] * demand.run.chips
    for waiting, chips in zip(work.batch, batch_chips(pool, centre), strict=True):
        busy[waiting.replica.workload.name] = chips[:, 0].copy()
    occupied.update(busy)
    for deployment, span in work.serving:
        inside = span.mask(scenario.horizon_months)
        running = chips_needed(deployment, centre)[:, :, 0] @ step_shares(scenario) * inside
        each = np.array([busy_chips(replica, centre)[:, 0] * inside for replica in deployment.replicas])
        weights = each + np.array(deployment.chip_shares or [ROUNDING])[:, None]
        for replica, own, share in zip(deployment.replicas, each, weights / weights.sum(axis=0), strict=True):
            occupied[replica.workload.name] += running * share
            busy[replica.workload.name] += own
    return dict(occupied), dict(busy)


def cost_shares(part: Part, scenario: Scenario) -> dict[str, float]:
    """By the chip-hours that each workload occupies."""
    if not isinstance(part, Pool) or len(part.workloads) < 2:
        return {workload.name: 1.0 for workload in part.workloads}
    hours = {name: float(chips.sum()) + ROUNDING for name, chips in chips_by_workload(part, scenario.full)[0].items()}
    return {name: own / sum(hours.values()) for name, own in hours.items()}


def main_workload(part: Part, scenario: Scenario) -> Workload:
    shares = cost_shares(part, scenario)
    return max(part.workloads, key=lambda workload: shares[workload.name])
