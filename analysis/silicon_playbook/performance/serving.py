"""The replicas on which a model can be served, and how each slows as it takes more requests."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Bools, Floats, Ints, Values
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.terms import Grade, Precision
from silicon_playbook.performance import sram
from silicon_playbook.performance.chip import holds_weights_in_sram
from silicon_playbook.performance.server import Server, server_of
from silicon_playbook.performance.serving_load import Replica, ServingJob, kv_capacity, load_of, weight_bytes
from silicon_playbook.performance.serving_replicas import usual_replicas
from silicon_playbook.performance.weights import precisions_to_serve

__all__ = [
    "HostedSpeed",
    "Replica",
    "ReplicaCurve",
    "ServingJob",
    "ServingSpeed",
    "hosted_speed",
    "predict_serving",
    "replica_curves",
]

POINTS = 24


@dataclass(frozen=True)
class _Speeds:
    ttft_ms: Floats
    tpot_ms: Floats
    output_tokens_per_second: Floats
    intensity_flops_per_byte: Floats
    prefill_share: Floats


@dataclass(frozen=True)
class ReplicaCurve(_Speeds):
    """One replica. The arrays run over rising concurrency, from one request to as many as fit."""

    precision: Precision
    chips: int
    tp: int
    pp: int
    ep: int
    """Chips that share the experts while attending apart in groups of `tp`; otherwise 1."""
    bandwidth_floor_ms: float
    weights_gb: float
    kv_gb_per_request: float
    """On the whole replica, with any copies, as is `weights_gb`."""
    ridge_flops_per_byte: float | None
    compute_bound_batch: float | None
    """The batch at which multiplying by the weights takes as long as reading them."""
    grade: Grade
    tpot_log_sigma: float
    ttft_log_sigma: float
    throughput_log_sigma: float
    concurrency: Ints
    pilot_ratio: float = 1.0
    """What a pilot has multiplied the predicted time for a token by."""

    @property
    def replica(self) -> Replica:
        return Replica(self.tp, self.pp, self.chips // (self.tp * self.pp))


@dataclass(frozen=True)
class ServingSpeed(_Speeds):
    """One element for each configuration."""

    fits: Bools
    """Whether the weights and every request's cache fit."""


@dataclass(frozen=True)
class HostedSpeed:
    """What one user gets from a vendor's per-token service, under its usual load."""

    curve: ReplicaCurve
    """The vendor's replica is not published, so this is the smallest that holds the model."""
    ttft_ms: float
    tpot_ms: float
    bandwidth_floor_ms: float
    ttft_log_sigma: float
    tpot_log_sigma: float
    grade: Grade


def replica_curves(
    accelerator: Accelerator, job: ServingJob, precisions: Iterable[Precision], calibration: Calibration
) -> list[ReplicaCurve]:
    """One for each supported precision and each sensible replica that holds the weights and a request."""
    if not (accelerator.runs_language_models and accelerator.memory_gb and accelerator.memory_bandwidth_gb_s):
        return []
    supported = precisions_to_serve(accelerator, job.model, precisions)
    return [curve for name in supported for curve in _curves(server_of(accelerator, name, calibration), job)]


def predict_serving(
    accelerator: Accelerator,
    job: ServingJob,
    precision: Precision,
    replica: Replica,
    concurrency: Values,
    calibration: Calibration,
) -> ServingSpeed:
    """The job's lengths, the replica's degrees and the concurrency may all be arrays."""
    server = server_of(accelerator, precision, calibration)
    load = load_of(job, precision, replica.tp, calibration)
    timing = server.timing(job, load, replica, concurrency)
    if job.speculative:
        timing = timing.or_faster(server.timing(replace(job, speculative=False), load, replica, concurrency))
    shape = np.shape(timing.cycle)
    return ServingSpeed(
        fits=np.broadcast_to(concurrency <= kv_capacity(server.chip, load, replica, calibration), shape),
        ttft_ms=np.asarray(1e3 * timing.ttft),
        tpot_ms=np.asarray(1e3 * timing.tpot),
        output_tokens_per_second=np.asarray(concurrency * load.output_tokens / timing.cycle),
        intensity_flops_per_byte=np.asarray(timing.intensity),
        prefill_share=np.asarray(timing.prefill_share),
    )


def hosted_speed(accelerator: Accelerator, job: ServingJob, calibration: Calibration) -> HostedSpeed | None:
    """None but for SRAM machines: no speed is measured for other providers' services."""
    if not holds_weights_in_sram(accelerator):
        return None
    precision = sram.hosted_precision(accelerator)
    curves = replica_curves(accelerator, job, [precision], calibration)
    if not curves:
        return None
    return HostedSpeed(
        curve=curves[0],
        ttft_ms=float(curves[0].ttft_ms[0]) + calibration.assume("hosted_request_ms"),
        tpot_ms=float(curves[0].tpot_ms[0]),
        bandwidth_floor_ms=curves[0].bandwidth_floor_ms,
        ttft_log_sigma=curves[0].ttft_log_sigma,
        tpot_log_sigma=curves[0].tpot_log_sigma,
        grade="calibrated" if sram.was_measured(accelerator, job, calibration) else "extrapolated",
    )


def rising_to(most: Values) -> Floats:
    """A row for each limit: `POINTS` whole numbers from 1, evenly spaced in ratio, some of them repeated."""
    points: Floats = np.reshape(most, (-1, 1)) ** np.linspace(0, 1, POINTS)
    return np.round(points)


def _curves(server: Server, job: ServingJob) -> Iterator[ReplicaCurve]:
    accelerator, calibration = server.accelerator, server.calibration
    sizes = usual_replicas(server, job)
    if not sizes:
        return
    replicas = Replica(*np.array(sizes, float).T[..., None])
    load = load_of(job, server.precision, replicas.tp, calibration)
    capacity = kv_capacity(server.chip, load, replicas, calibration)
    concurrency = rising_to(np.minimum(capacity, calibration.assume("most_concurrency") * replicas.groups))
    speed = predict_serving(accelerator, job, server.precision, replicas, concurrency, calibration)
    ridge = float(formulas.ridge_flops_per_byte(server.tflops, accelerator.memory_bandwidth_gb_s or 1))
    read_gb = (load.trunk_bytes + load.expert_bytes) / GIGA
    weights = np.asarray(weight_bytes(load, replicas))
    for row, size in enumerate(sizes):
        at = row, np.unique(concurrency[row], return_index=True)[1]
        doubt = server.doubt(job, size.chips)
        yield ReplicaCurve(
            precision=server.precision,
            chips=int(size.chips),
            tp=int(size.tp),
            pp=int(size.pp),
            ep=int(size.tp * size.groups if size.groups > 1 else 1),
            bandwidth_floor_ms=float(server.floor_ms(load, size.chips)),
            weights_gb=float(weights[row, 0]) / GIGA,
            kv_gb_per_request=float(np.ravel(load.kv_kept_bytes)[row] * size.tp) / GIGA,
            ridge_flops_per_byte=ridge,
            compute_bound_batch=float(formulas.compute_bound_batch(ridge, read_gb, 2 * job.model.matmul_params)),
            grade=doubt.grade,
            tpot_log_sigma=doubt.log_sigmas["tpot_ms"],
            ttft_log_sigma=doubt.log_sigmas["ttft_ms"],
            throughput_log_sigma=doubt.log_sigmas["output_tokens_per_s_total"],
            concurrency=concurrency[at].astype(np.int64),
            ttft_ms=np.maximum.accumulate(speed.ttft_ms[at]),
            tpot_ms=np.maximum.accumulate(speed.tpot_ms[at]),
            output_tokens_per_second=speed.output_tokens_per_second[at],
            intensity_flops_per_byte=speed.intensity_flops_per_byte[at],
            prefill_share=speed.prefill_share[at],
        )
