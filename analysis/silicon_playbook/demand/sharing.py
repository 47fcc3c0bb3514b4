"""Which serving workloads of a pool share replicas or chips, and how each is then deployed."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from silicon_playbook.demand.load import (
    apart_from_load,
)
from silicon_playbook.demand.replicas import Replica, capacity, fast_enough, limits_of
from silicon_playbook.demand.serving import (
    Deployment,
    Served,
    ServingDemand,
    best_each_year,
    chips_paid_for,
    deployments_of,
    peak_load,
)
from silicon_playbook.formulas import with_headroom
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.workloads import EdgeWorkload, ServingWorkload
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario, remembered


class _Tenant(NamedTuple):
    """A model on part of one chip."""

    replica: Replica
    share_of_time: float
    share_of_memory: float


@remembered
def _as_tenant(replica: Replica, scenario: Scenario) -> _Tenant:
    """At the batch that takes least of the chip, while it serves the planned peak within the limits."""
    curve, workload = replica.curve, replica.workload
    assert isinstance(workload, ServingWorkload)
    served, rates = capacity(replica, scenario), np.maximum.accumulate(curve.output_tokens_per_second)
    at_limits = np.interp(served.concurrency, curve.concurrency, rates) / served.requests_per_second
    busy = scenario.at_confidence(peak_load(replica, scenario) * at_limits) / rates
    shares = np.asarray(with_headroom(busy, curve.concurrency.astype(float), workload.latency_percentile))
    for limit in limits_of(replica, scenario):
        shares = np.maximum(
            shares, limit.predicted_ms * scenario.at_confidence(limit.actual_over_predicted) / limit.limit_ms
        )
    memory_gb = curve.weights_gb + curve.shared_kv_gb + curve.kv_gb_per_request * curve.concurrency
    of_memory = memory_gb / _usable_gb(replica.accelerator, scenario)
    best = int((shares + of_memory).argmin())
    return _Tenant(replica, float(shares[best]), float(of_memory[best]))


def _usable_gb(accelerator: Accelerator, scenario: Scenario) -> float:
    return (accelerator.memory_gb or math.ulp(1)) * scenario.inputs.catalogue.calibration.assume("usable_memory")


def _tenants(served: Served, accelerator: Accelerator, scenario: Scenario) -> list[_Tenant]:
    """Each workload at the precision that takes least of a chip. Empty if any cannot share one."""
    found = []
    for workload in served:
        if isinstance(workload, EdgeWorkload) or workload.dedicated:
            return []
        if isinstance(replicas := fast_enough(workload, accelerator, 1, scenario), Rejection):
            return []
        tenants = (_as_tenant(replica, scenario) for replica in replicas)
        found.append(min(tenants, key=lambda tenant: tenant.share_of_time + tenant.share_of_memory))
    return found


def _fullness(tenants: Sequence[_Tenant]) -> float:
    return max(sum(t.share_of_time for t in tenants), sum(t.share_of_memory for t in tenants))


@remembered
def _sharing_chips(everything: tuple[Served, ...], accelerator: Accelerator, scenario: Scenario) -> list[Deployment]:
    """Packs the models that need only part of a chip, largest first."""
    small = [tenants for served in everything if (tenants := _tenants(served, accelerator, scenario))]
    chips: list[list[_Tenant]] = []
    for tenants in sorted(small, key=_fullness, reverse=True):
        if (chip := next((chip for chip in chips if _fullness([*chip, *tenants]) <= 1), None)) is None:
            chips.append(chip := [])
        chip += tenants
    return [
        Deployment(tuple(tenant.replica for tenant in chip), tuple(tenant.share_of_time for tenant in chip))
        for chip in chips
        if chip not in small
    ]


def _tight_and_loose(everything: tuple[Served, ...]) -> list[tuple[Served, Served]]:
    """Pairs that one set of replicas could serve, since they differ only in their loads and their latency limits."""

    def limits(served: Served) -> tuple[float, float]:
        return served[0].max_tpot_ms or math.inf, served[0].max_ttft_ms or math.inf

    alike: dict[Hashable, list[Served]] = defaultdict(list)
    for served in sorted(everything, key=limits):
        if isinstance(served[0], ServingWorkload) and not served[0].dedicated:
            alike[apart_from_load(served[0], "max_tpot_ms", "max_ttft_ms", "spare_replicas")].append(served)
    pairs = (pair for group in alike.values() for pair in itertools.combinations(group, 2))
    return [(tight, loose) for tight, loose in pairs if limits(tight)[1] <= limits(loose)[1]]


@remembered
def _joined(deployments: tuple[Deployment, ...], loose: Served, scenario: Scenario) -> tuple[Deployment, ...]:
    """The same replicas, serving those workloads too."""
    return tuple(
        Deployment((*replicas, *(replace(replicas[0], workload=w, held_to=replicas[0].workload) for w in loose)))
        for replicas, _ in deployments
    )


def _chip_months(demands: list[ServingDemand], for_peak: bool, scenario: Scenario) -> float:
    return sum(
        float(chips_paid_for(deployment, 1, for_peak, scenario)[slice(*span)].sum()) for deployment, span in demands
    )


def serving_demands(
    spans: dict[Served, Span],
    accelerator: Accelerator,
    most_chips: int | None,
    unit_chips: int,
    for_peak: bool,
    scenario: Scenario,
) -> list[ServingDemand] | Rejection:
    """In each year, the replicas that take the fewest chips: at the peak if `for_peak`, else on average."""
    demands, left = [], dict(spans)
    for span in dict.fromkeys(spans.values()):
        together = tuple(served for served, own in spans.items() if own == span)
        for deployment in _sharing_chips(together, accelerator, scenario) if len(together) > 1 else ():
            demands.append(ServingDemand(deployment, span))
            placed = {replica.workload.name for replica in deployment.replicas}
            left = {served: own for served, own in left.items() if served[0].name not in placed}
    unit_chips = unit_chips if len(spans) == 1 else 1
    alone: dict[Served, list[ServingDemand]] = {}
    for served, span in left.items():
        if isinstance(choices := deployments_of(served, accelerator, most_chips, scenario), Rejection):
            return choices
        alone[served] = best_each_year(tuple(choices), unit_chips, for_peak, span, scenario)
    for tight, loose in _tight_and_loose(tuple(left)) if len(left) > 1 else ():
        if tight in alone and loose in alone and left[tight] == left[loose]:
            wider = _joined(tuple(dict.fromkeys(demand.deployment for demand in alone[tight])), loose, scenario)
            joined = best_each_year(wider, unit_chips, for_peak, left[tight], scenario)
            if _chip_months(joined, for_peak, scenario) < _chip_months(alone[tight] + alone[loose], for_peak, scenario):
                alone[tight] = joined
                del alone[loose]
    return demands + [demand for own in alone.values() for demand in own]
