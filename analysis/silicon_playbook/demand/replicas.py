"""One copy of a served model, and how many requests it can take within the latency limits."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Bools, Floats, Values
from silicon_playbook.demand.jobs import InferenceWorkload, predicted_replicas
from silicon_playbook.demand.operators import time_over_predicted
from silicon_playbook.demand.pilots.corrections import corrected_replica
from silicon_playbook.demand.pilots.standings import on_hardware
from silicon_playbook.formulas.units import TERA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import EdgeWorkload, RequestWorkload, Workload
from silicon_playbook.performance.roofline import computing_tflops
from silicon_playbook.performance.serving import ReplicaCurve
from silicon_playbook.scenario.draws import at_least, central, quantile
from silicon_playbook.scenario.limits import Rejection, Violation
from silicon_playbook.scenario.scenario import Scenario, remembered


@dataclass(frozen=True, eq=False)
class Replica:
    workload: InferenceWorkload
    accelerator: Accelerator
    curve: ReplicaCurve
    held_to: InferenceWorkload | None = None
    """Where it also serves a workload with tighter limits, that one."""

    @cached_property
    def least_time_over_predicted(self) -> float:
        """The share of its predicted times at which it meets the bandwidth floor or the dense peak."""
        curve = self.curve
        peak = computing_tflops(self.accelerator, curve.precision)
        # Speculation gets several tokens from one read of the weights, so the floor does not bind it.
        of_bandwidth = 0.0 if curve.speculates else curve.bandwidth_floor_ms / float(curve.tpot_ms[0])
        tflops = float(curve.output_tokens_per_second[-1]) * flops_per_output_token(self) / TERA
        return min(max(of_bandwidth, tflops / (peak * curve.chips)), 1.0)


class Limit(NamedTuple):
    field: str
    stated: float
    limit_ms: float
    predicted_ms: Floats
    """At each concurrency of the curve."""
    actual_over_predicted: Values


class ReplicaCapacity(NamedTuple):
    concurrency: Floats
    requests_per_second: Floats
    too_slow: Bools
    """Whether even one user alone misses a limit."""
    misses_limit: Bools
    """Whether a limit is missed at this concurrency."""


def forward_flops_per_token(workload: Workload) -> float:
    """The FLOPs of a forward pass for one token or, for other networks, one sample."""
    model = workload.model
    return 2.0 * model.matmul_params if isinstance(model, Model) else model.flops_per_sample


def flops_per_output_token(replica: Replica) -> float:
    """The FLOPs for one output token, with its share of the prompt."""
    workload = replica.workload
    prompt = workload.input_tokens.median if isinstance(workload.model, Model) else 0.0
    prompt *= 1 - workload.cache_hit_rate if isinstance(workload, RequestWorkload) else 1
    return forward_flops_per_token(workload) * (1 + prompt / workload.output_tokens.median)


@remembered
def replicas_of(workload: InferenceWorkload, accelerator: Accelerator, scenario: Scenario) -> list[Replica]:
    """Every precision and size that holds the model, corrected by any pilots."""
    curves = predicted_replicas(workload, accelerator, scenario)
    if standing := on_hardware(workload, accelerator, scenario):
        curves = [corrected_replica(curve, workload, standing, scenario) for curve in curves]
    return [Replica(workload, accelerator, curve) for curve in curves]


def actual_over_predicted_time(replica: Replica, log_sigma: float, scenario: Scenario) -> Values:
    """The replica's real time over its predicted time in each draw, never below what the hardware allows."""
    slower = time_over_predicted(replica.workload, replica.accelerator, log_sigma, scenario)
    return at_least(slower, replica.least_time_over_predicted)


def _length_ratio(replica: Replica, field: str, scenario: Scenario) -> Values:
    """Speeds are predicted at the median lengths; other lengths scale the work in proportion."""
    variable = scenario.variables.of(replica.workload, field)
    return 1.0 if variable.range.certain else scenario[variable] / variable.range.median


def limits_of(replica: Replica, scenario: Scenario) -> list[Limit]:
    workload, curve = replica.held_to or replica.workload, replica.curve
    limits = []
    step = actual_over_predicted_time(replica, curve.tpot_log_sigma, scenario)
    if workload.max_tpot_ms is not None:
        limits.append(Limit("max_tpot_ms", workload.max_tpot_ms, workload.max_tpot_ms, curve.tpot_ms, step))
    if workload.max_ttft_ms is not None:
        wait = actual_over_predicted_time(replica, curve.ttft_log_sigma, scenario) * _length_ratio(
            replica, "input_tokens", scenario
        )
        limits.append(
            Limit(
                "max_ttft_ms",
                workload.max_ttft_ms,
                workload.max_ttft_ms,
                curve.ttft_ms,
                wait,
            )
        )
    if isinstance(workload, EdgeWorkload) and workload.frames_per_second:
        rate = workload.frames_per_second
        limits.append(Limit("frames_per_second", rate, 1000 / rate, curve.tpot_ms, step))
    return limits


def _share_of_limit(limit: Limit, scenario: Scenario) -> float:
    return float(limit.predicted_ms[0]) * scenario.at_confidence(limit.actual_over_predicted) / limit.limit_ms


@remembered
def worst_latency(replica: Replica, scenario: Scenario) -> tuple[float, Limit | None]:
    """One user's time over its limit, at the speed that can be counted on, for the limit that it comes nearest."""
    shares = ((_share_of_limit(limit, scenario), limit) for limit in limits_of(replica, scenario))
    share, limit = max(shares, key=lambda found: found[0], default=(0.0, None))
    return share, limit and limit._replace(actual_over_predicted=central(limit.actual_over_predicted))


def latency_violation(replica: Replica, scenario: Scenario) -> Violation | None:
    share, limit = worst_latency(replica, scenario.full)
    if limit is None or share <= 1:
        return None
    key = f"workloads.{replica.workload.name}.{limit.field}"
    return Violation("latency", key, share * limit.limit_ms, limit.limit_ms, "ms")


@remembered
def fast_enough(
    workload: InferenceWorkload, accelerator: Accelerator, most_chips: int | None, scenario: Scenario
) -> list[Replica] | Rejection:
    """The replicas that meet the limits for one user, with the profile's confidence."""
    every = replicas_of(workload, accelerator, scenario)
    if not every:
        return Rejection("memory", "model_does_not_fit", details=workload.precisions)
    if not (replicas := [replica for replica in every if replica.curve.chips <= (most_chips or np.inf)]):
        least = min(replica.curve.chips for replica in every)
        return Rejection("memory", "model_exceeds_instance", least, instance_chips=most_chips)
    if fast := [replica for replica in replicas if worst_latency(replica, scenario)[0] <= 1]:
        return fast
    share, limit = min((worst_latency(replica, scenario) for replica in replicas), key=lambda found: found[0])
    assert limit
    return _too_slow(workload, limit, share)._replace(instance_chips=most_chips if len(replicas) < len(every) else None)


def missed_latency_limits(workload: InferenceWorkload, accelerator: Accelerator, scenario: Scenario) -> list[Rejection]:
    """Returns a rejection for each latency limit that every replica misses, with the figures of the fastest at it."""
    by_replica = (limits_of(replica, scenario) for replica in replicas_of(workload, accelerator, scenario))
    found = []
    for alike in zip(*by_replica, strict=True):
        fastest = min(alike, key=lambda limit: _share_of_limit(limit, scenario))
        if (share := _share_of_limit(fastest, scenario)) > 1:
            found.append(_too_slow(workload, fastest, share))
    return found


def _too_slow(workload: InferenceWorkload, limit: Limit, share: float) -> Rejection:
    safe_ms = share * limit.limit_ms
    needed = limit.stated / share if limit.field == "frames_per_second" else safe_ms
    is_per_sample = limit.field == "max_tpot_ms" and not isinstance(workload.model, Model)
    return Rejection(
        "latency",
        "too_slow",
        safe_ms,
        limit.limit_ms,
        "ms",
        (f"workloads.{workload.name}.{limit.field}", needed),
        expected=float(limit.predicted_ms[0]) * central(limit.actual_over_predicted),
        details=("per_sample" if is_per_sample else limit.field,),
    )


@remembered
def _within_limits(replica: Replica, scenario: Scenario) -> tuple[Floats, Bools]:
    """In each draw: the most users at once that the limits allow, and whether they allow none."""
    curve = replica.curve
    concurrency, too_slow = np.array([float(curve.concurrency[-1])]), np.array([False])
    for limit in limits_of(replica, scenario):
        allowed_ms = limit.limit_ms / limit.actual_over_predicted
        concurrency = np.minimum(concurrency, np.interp(allowed_ms, limit.predicted_ms, curve.concurrency))
        too_slow = too_slow | (allowed_ms < limit.predicted_ms[0])
    return concurrency, too_slow


@remembered
def _least_concurrency(replica: Replica, scenario: Scenario) -> float:
    allowed = _within_limits(replica, scenario)[0]
    counted_on = quantile(allowed, 1 - scenario.profile.finance.confidence)
    return min(counted_on, central(allowed) * scenario.assumption_median("least_batch_share"))


@remembered
def capacity(replica: Replica, scenario: Scenario) -> ReplicaCapacity:
    """The users at once and the requests a second that one replica takes, in each draw.

    A replica that proves slower than predicted takes fewer users at once, but only down to a floor. Below the floor a
    team would run at the speed that it can and miss the limit, so no draw costs without bound.
    """
    curve, (allowed, too_slow) = replica.curve, _within_limits(replica, scenario)
    concurrency = np.maximum(allowed, _least_concurrency(replica, scenario.full))
    work = actual_over_predicted_time(replica, curve.throughput_log_sigma, scenario)
    tokens_per_second = np.interp(concurrency, curve.concurrency, np.maximum.accumulate(curve.output_tokens_per_second))
    prompt, answer = (_length_ratio(replica, field, scenario) for field in ("input_tokens", "output_tokens"))
    if isinstance(prompt, np.ndarray) or isinstance(answer, np.ndarray):
        work = work * (answer + (prompt - answer) * np.interp(concurrency, curve.concurrency, curve.prefill_share))
    requests_per_second = tokens_per_second / (work * replica.workload.output_tokens.median)
    return ReplicaCapacity(concurrency, requests_per_second, too_slow, too_slow | (allowed < concurrency))
