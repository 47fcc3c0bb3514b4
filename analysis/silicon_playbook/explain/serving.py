"""A serving or edge placement at its busiest: its layout, the parts of a token's time, and speed against cost."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.costs.unit_costs import MILLION
from silicon_playbook.demand.jobs import InferenceWorkload, serving_job
from silicon_playbook.demand.load import load_by_step
from silicon_playbook.demand.replicas import (
    Replica,
    actual_over_predicted_time,
    fast_enough,
    forward_flops_per_token,
    limits_of,
)
from silicon_playbook.demand.serving import Deployment, chips_needed, planned_batch_chips, planned_chips
from silicon_playbook.formulas import compute_time_ms, with_headroom
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND, SECONDS_PER_HOUR, TERA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.inputs.workloads import BatchWorkload, ServingWorkload
from silicon_playbook.performance import other_networks, serving_load
from silicon_playbook.performance.batching import TokenTiming
from silicon_playbook.performance.roofline import peak_tflops
from silicon_playbook.performance.server import Server, server_of
from silicon_playbook.performance.serving import ReplicaCurve, predict_serving
from silicon_playbook.performance.serving_load import ServingJob, ServingLoad, load_of
from silicon_playbook.performance.serving_step import decode_step
from silicon_playbook.performance.sram import tokens_gained
from silicon_playbook.planning.plan import Pool
from silicon_playbook.result.performance import (
    ComplexLayout,
    DecodeStep,
    Disaggregation,
    Interval,
    LayerCrossing,
    ServingDetail,
    SpeedPoint,
    TokenTime,
    WorkerPool,
)
from silicon_playbook.scenario.draws import central, quantile
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.services import Service

_OF_A_STEP = ("weights", "kv", "compute")


class Predicted(NamedTuple):
    parts_ms: dict[str, float]
    """With any pilot's correction."""
    terms: TokenTime
    ttft_shares: dict[str, float]
    """Of the time to the first token, by part."""

    @property
    def tpot_ms(self) -> float:
        return sum(self.parts_ms.values())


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
    """Returns a replica's speeds at its busiest. On a shared chip they are its share's, as if all peaked at once."""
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


def degrees(worker: serving_load.ReplicaLayout) -> dict[str, int]:
    """Returns the chips over which a worker splits each tensor, its layers and its experts."""
    shared_by = worker.tp * worker.groups if worker.groups > 1 else 1
    return {"tensor": int(worker.tp), "pipeline": int(worker.pp), "expert": int(shared_by)}


def disaggregation(replica: Replica, scenario: Scenario) -> Disaggregation | None:
    """Returns a replica's pools for prefill and for decoding, or None if one pool does both."""
    curve, model, pools = replica.curve, replica.workload.model, replica.curve.pools
    if not (curve.is_disaggregated and isinstance(model, Model)):
        return None
    prefill, decode = (
        WorkerPool(workers=int(workers), chips_per_worker=int(worker.chips), layout=degrees(worker))
        for workers, worker in ((pools.prefill_workers, pools.prefill_worker), (pools.decode_workers, curve.replica))
    )
    job, calibration = serving_job(replica.workload, model), scenario.inputs.catalogue.calibration
    sent = serving_load.load_of(job, curve.precision, 1, calibration).prompt_kv_bytes
    return Disaggregation(prefill=prefill, decode=decode, transfer_gb=float(sent) / GIGA)


def complex_layout(replica: Replica, scenario: Scenario) -> ComplexLayout | None:
    """Returns what makes a replica's layout hard to run and what a plain one would take, or None if it is plain."""
    curve = replica.curve
    if curve.is_plain:
        return None

    def chips(one: Replica) -> float:
        if isinstance(one.workload, BatchWorkload):
            return float(planned_batch_chips(one, scenario).max())
        return float(planned_chips(Deployment((one,)), scenario).max())

    others = fast_enough(replica.workload, replica.accelerator, None, scenario)
    plain = [] if isinstance(others, Rejection) else [one for one in others if one.curve.is_plain]
    keys = {"disaggregation": curve.is_disaggregated, "wide_expert_parallelism": curve.is_wide}
    return ComplexLayout(
        declined_by=tuple(key for key, is_used in keys.items() if is_used),
        plain_over_chosen=min(map(chips, plain)) / chips(replica) if plain else None,
    )


def predicted_at(
    workload: InferenceWorkload, accelerator: Accelerator, curve: ReplicaCurve, users: int, calibration: Calibration
) -> Predicted:
    """Returns the time for a token with so many users, from the model and not the curve, so that its parts add up."""
    model = workload.model
    if isinstance(model, Model):
        job = replace(serving_job(workload, model), speculative=curve.speculates)
        server = server_of(accelerator, model, curve.precision, calibration)
        parts_ms, terms, ttft_shares = _decoding(server, job, curve, users)
    else:
        parts_ms, terms, ttft_shares = _passing(accelerator, model, curve, users, calibration)
    ratio = float(curve.correction(sum(parts_ms.values())))
    own = {"chips": int(curve.replica.chips), "precision": curve.precision, "pilot_ratio": ratio}
    corrected = {part: ms * ratio for part, ms in parts_ms.items()}
    return Predicted(corrected, terms.model_copy(update=own), ttft_shares)


def service_token_time(service: Service, actual_over_predicted: float, calibration: Calibration) -> TokenTime | None:
    speed, workload = service.speed, service.workload
    if speed.tpot_ms is None:
        return None
    if speed.is_timed or speed.curve is None:
        chips, precision = (speed.curve.chips, speed.curve.precision) if speed.curve else (None, None)
        terms = TokenTime(chips=chips, precision=precision, measured_ms=speed.tpot_ms)
    else:
        terms = predicted_at(workload, service.accelerator, speed.curve, 1, calibration).terms
    return terms.model_copy(update={"actual_over_predicted": actual_over_predicted})


def _decoding(server: Server, job: ServingJob, curve: ReplicaCurve, users: int) -> Predicted:
    load = load_of(job, curve.precision, curve.tp, server.calibration)
    timing = server.timing(job, load, curve.replica, curve.pools, users)
    parts_ms = {part: MS_PER_SECOND * float(seconds) for part, seconds in timing.tpot_parts.items()}
    if not timing.drafted:
        parts_ms.pop("drafting", None)
    if server.fit_name == "sram":
        gained = float(tokens_gained(timing.drafted, server.fitted))
        terms, worked = TokenTime(crossing=_crossing(server, load), tokens_per_step=gained), {"layer overhead"}
    else:
        terms, worked = _step(server, load, curve, timing), set(_OF_A_STEP)
    overheads_ms = {part: ms for part, ms in parts_ms.items() if part not in worked}
    ttft_shares = {part: float(seconds / timing.ttft) for part, seconds in timing.ttft_parts.items()}
    return Predicted(parts_ms, terms.model_copy(update={"overheads_ms": overheads_ms}), ttft_shares)


def _step(server: Server, load: ServingLoad, curve: ReplicaCurve, timing: TokenTiming) -> TokenTime:
    replica, fitted = curve.replica, server.fitted
    work = decode_step(server.chip, load, replica, timing.decoding, timing.drafted, fitted)
    flops = load.trunk_flops + load.expert_flops
    # The experts have shares of their own, so those of all the weights are blends.
    slowed = load.trunk_flops / fitted["matmul"] + load.expert_flops / fitted["expert_matmul"]
    matmul = flops / slowed if slowed else fitted["matmul"]
    step = DecodeStep(
        drafted_tokens=float(timing.drafted),
        trunk_gb=load.trunk_bytes / GIGA,
        experts_gb=load.expert_bytes / GIGA,
        routed_share=load.routed_share,
        routing_evenness=fitted["routing_evenness"],
        weights_efficiency=work.weights_read_bytes / (work.reading * server.chip.bandwidth_bytes_s * replica.tp),
        kv_efficiency=fitted["kv_bandwidth"],
        layer_flops=flops,
        matmul_efficiency=matmul,
        other_ms_per_token=MS_PER_SECOND * work.matmul / work.tokens
        - compute_time_ms(flops, server.tflops, replica.tp, matmul),
        attention_ms_per_token=MS_PER_SECOND * work.attention / work.tokens,
        requests=float(timing.decoding) if curve.is_disaggregated else None,
    )
    return TokenTime(step=step, tokens_per_step=float(work.gained))


def _crossing(server: Server, load: ServingLoad) -> LayerCrossing:
    return LayerCrossing(
        layers=load.layers,
        layer_us=server.fitted["layer_us"],
        flops_per_layer=(load.trunk_flops + load.expert_flops) / load.layers,
        width_exponent=server.fitted["width_exponent"],
    )


def _passing(
    accelerator: Accelerator, network: OtherNetwork, curve: ReplicaCurve, users: int, calibration: Calibration
) -> Predicted:
    parts = other_networks.pass_ms(accelerator, network, curve.precision, curve.chips, users, calibration)
    parts_ms = {part: float(ms) for part, ms in parts.items()}
    step = DecodeStep(
        drafted_tokens=0,
        trunk_gb=network.memory_gb,
        experts_gb=0,
        routed_share=0,
        routing_evenness=1,
        weights_efficiency=calibration.assume("other_bandwidth"),
        kv_efficiency=1,
        layer_flops=network.flops_per_sample,
        matmul_efficiency=other_networks.matmul_efficiency(accelerator, calibration),
        other_ms_per_token=0,
        attention_ms_per_token=0,
    )
    overheads_ms = {part: ms for part, ms in parts_ms.items() if part not in _OF_A_STEP}
    return Predicted(parts_ms, TokenTime(step=step, overheads_ms=overheads_ms), {})
