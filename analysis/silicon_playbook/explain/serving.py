"""A serving or edge placement at its busiest, and its curve of speed against cost."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.costs.unit_costs import MILLION
from silicon_playbook.demand.jobs import serving_job
from silicon_playbook.demand.load import load_by_step
from silicon_playbook.demand.replicas import (
    Replica,
    actual_over_predicted_time,
    forward_flops_per_token,
    limits_of,
)
from silicon_playbook.demand.serving import chips_needed, planned_batch_chips, planned_chips
from silicon_playbook.explain.layouts import complex_layout, degrees, disaggregation
from silicon_playbook.explain.token_time import Predicted, predicted_at
from silicon_playbook.formulas import with_headroom
from silicon_playbook.formulas.units import SECONDS_PER_HOUR, TERA
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import BatchWorkload, ServingWorkload
from silicon_playbook.performance.roofline import peak_tflops
from silicon_playbook.performance.server import server_of
from silicon_playbook.performance.serving import predict_serving
from silicon_playbook.planning.plan import Pool
from silicon_playbook.result.performance import (
    Interval,
    ServingDetail,
    SpeedPoint,
    TokenTime,
)
from silicon_playbook.scenario.draws import central, quantile
from silicon_playbook.scenario.scenario import Scenario


class Served(NamedTuple):
    ttft_ms: float
    tpot_ms: float
    detail: ServingDetail
    token_time: TokenTime


def _replicas_by_year(pool: Pool, replica: Replica, scenario: Scenario) -> tuple[int, ...]:
    replicas, name = np.zeros(scenario.horizon_months), replica.workload.name
    for deployment, span in pool.work.serving:
        if any(other.workload.name == name for other in deployment.replicas):
            replicas[slice(*span)] = planned_chips(deployment, scenario)[slice(*span)].max(axis=1) / deployment.chips
    if isinstance(replica.workload, BatchWorkload):
        replicas = np.ceil(planned_batch_chips(replica, scenario) / replica.curve.chips)
    return tuple(round(replicas[slice(*year)].max()) for year in scenario.horizon.years())


def _busiest_concurrency(pool: Pool, replica: Replica, scenario: Scenario) -> int:
    """What the highest peak puts on each replica, spares aside, but no more than the limits allow."""
    workload, curve, centre = replica.workload, replica.curve, scenario.central
    deployment = pool.work.deployment_of(replica)
    if not isinstance(workload, ServingWorkload) or deployment is None:
        return int(curve.concurrency[-1]) if isinstance(workload, BatchWorkload) else 1
    tenants = [replica] if deployment.chip_shares else deployment.replicas
    loads = [load_by_step(r.workload, centre) for r in tenants if isinstance(r.workload, ServingWorkload)]
    months = np.any(
        [span.mask(scenario.horizon_months) for own, span in pool.work.serving if own == deployment], axis=0
    )
    peaks = np.sum(loads, axis=0)[:, :, 0].max(axis=1) * months
    # On demand, only as many replicas run as the load needs, so each is fuller than in a fleet with a margin.
    chips = chips_needed(deployment, centre) if pool.overflow else planned_chips(deployment, scenario)
    working = max(chips[peaks.argmax()].max() / curve.chips - deployment.spares, 1)
    share = deployment.share_of(replica)
    slower = central(actual_over_predicted_time(replica, curve.throughput_log_sigma, scenario)) / share
    rates = np.maximum.accumulate(curve.output_tokens_per_second) / slower
    in_flight = working * np.interp([peaks.max() * workload.output_tokens.median / working], rates, curve.concurrency)
    wanted = math.ceil(with_headroom(float(in_flight[0]), 1.0, workload.latency_percentile) / working)
    allowed = [
        np.interp(share * limit.limit_ms / central(limit.actual_over_predicted), limit.predicted_ms, curve.concurrency)
        for limit in limits_of(replica, scenario)
    ]
    users = max(1, int(min(wanted, curve.concurrency[-1], *allowed)))
    # Between the points of the curve, the model can be a little slower than the line that joins them.
    for limit in limits_of(replica, scenario):
        most_ms = share * limit.limit_ms / central(limit.actual_over_predicted)
        while limit.field == "max_tpot_ms" and users > 1 and _predicted(replica, users, scenario).tpot_ms > most_ms:
            users -= 1
    return users


def _predicted(replica: Replica, users: int, scenario: Scenario) -> Predicted:
    return predicted_at(
        replica.workload, replica.accelerator, replica.curve, users, scenario.inputs.catalogue.calibration
    )


def _peak_tflops(replica: Replica, scenario: Scenario) -> float | None:
    """Of the format that it computes in, which for a language model's 8-bit integers may be a wider one."""
    if isinstance(replica.workload.model, Model):
        calibration = scenario.inputs.catalogue.calibration
        return server_of(replica.accelerator, replica.workload.model, replica.curve.precision, calibration).tflops
    return peak_tflops(replica.accelerator, replica.curve.precision)


def served(pool: Pool, replica: Replica, cost_per_chip_hour: float | None, scenario: Scenario) -> Served:
    """On a shared chip, the speeds are those of its share, as when every model is at its peak at once."""
    curve, accelerator = replica.curve, replica.accelerator
    replicas, concurrency = _replicas_by_year(pool, replica, scenario), _busiest_concurrency(pool, replica, scenario)
    share = deployment.share_of(replica) if (deployment := pool.work.deployment_of(replica)) else 1.0
    slower, ttft_slower, fewer = (
        actual_over_predicted_time(replica, log_sigma, scenario) / share
        for log_sigma in (curve.tpot_log_sigma, curve.ttft_log_sigma, curve.throughput_log_sigma)
    )
    rates, predicted = curve.output_tokens_per_second / central(fewer), _predicted(replica, concurrency, scenario)

    def at_load(along_curve: Floats, users: int = concurrency) -> float:
        return float(np.interp(users, curve.concurrency, along_curve))

    def interval(predicted_ms: float, factor: Values) -> Interval:
        low, high = (predicted_ms * quantile(factor, share) for share in (0.1, 0.9))
        return Interval(low=low, high=high)

    hourly_cost = cost_per_chip_hour and cost_per_chip_hour * curve.chips * share
    points = [
        SpeedPoint(
            concurrency=users,
            tpot_ms=(predicted.tpot_ms if users == concurrency else at_load(curve.tpot_ms, users)) * central(slower),
            ttft_ms=at_load(curve.ttft_ms, users) * central(ttft_slower),
            output_tokens_per_second=(rate := at_load(rates, users)),
            intensity_flops_per_byte=at_load(curve.intensity_flops_per_byte, users),
            achieved_tflops_per_chip=rate * forward_flops_per_token(replica.workload) / (curve.chips * TERA),
            cost_per_million_output_tokens=hourly_cost and hourly_cost * MILLION / (rate * SECONDS_PER_HOUR),
        )
        for users in sorted({concurrency, *map(int, curve.concurrency)})
    ]
    plain_ms = _tpot_without_speculation_ms(replica, concurrency, scenario)
    ttft_ms = at_load(curve.ttft_ms) * central(ttft_slower)
    detail = ServingDetail(
        concurrency=concurrency,
        layout=degrees(curve.replica),
        output_tokens_per_second=at_load(rates),
        tpot_parts_ms={part: time_ms * central(slower) for part, time_ms in predicted.parts_ms.items()},
        single_user_tpot_ms=points[0].tpot_ms,
        tpot_interval_ms=interval(predicted.tpot_ms, slower),
        ttft_interval_ms=interval(at_load(curve.ttft_ms), ttft_slower),
        weights_gb=curve.weights_gb,
        kv_cache_gb=curve.shared_kv_gb + curve.kv_gb_per_request * concurrency,
        memory_gb=accelerator.memory_gb and accelerator.memory_gb * curve.chips,
        memory_bandwidth_gb_s=accelerator.memory_bandwidth_gb_s,
        peak_tflops=_peak_tflops(replica, scenario),
        ridge_flops_per_byte=curve.ridge_flops_per_byte,
        intensity_flops_per_byte=at_load(curve.intensity_flops_per_byte),
        compute_bound_batch=curve.compute_bound_batch,
        curve=tuple(points),
        replicas_by_year=replicas,
        tpot_without_speculation_ms=plain_ms,
        share_of_chip=share,
        disaggregation=disaggregation(replica, scenario),
        complex_layout=complex_layout(replica, scenario),
        ttft_parts_ms={part: ttft_ms * of_all for part, of_all in predicted.ttft_shares.items()},
        scale_up_domain=accelerator.scale_up_domain,
        shared_kv_cache_gb=curve.shared_kv_gb,
    )
    terms = predicted.terms.model_copy(update={"actual_over_predicted": central(slower) * share})
    return Served(ttft_ms, predicted.tpot_ms * central(slower), detail, terms)


def _tpot_without_speculation_ms(replica: Replica, concurrency: int, scenario: Scenario) -> float | None:
    workload, curve = replica.workload, replica.curve
    if not (curve.speculates and isinstance(workload.model, Model)):
        return None
    plain = replace(serving_job(workload, workload.model), speculative=False)
    calibration = scenario.inputs.catalogue.calibration
    speed = predict_serving(
        replica.accelerator, plain, curve.precision, curve.replica, concurrency, calibration, curve.pools
    )
    return float(speed.tpot_ms * curve.correction(speed.tpot_ms))
