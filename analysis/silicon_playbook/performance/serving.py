"""The replica layouts that are worth trying for a model, and how each slows as it takes more requests."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Bools, Floats, Ints, Values
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.terms import Grade, Precision
from silicon_playbook.performance import sram
from silicon_playbook.performance.batching import prompts_per_second
from silicon_playbook.performance.chip import holds_weights_in_sram, most_joined_chips
from silicon_playbook.performance.roofline import precisions_to_serve
from silicon_playbook.performance.server import Server, server_of
from silicon_playbook.performance.serving_load import (
    ONE_POOL,
    Pools,
    ReplicaLayout,
    ServingJob,
    ServingLoad,
    kv_capacity,
    load_of,
    weight_bytes,
)
from silicon_playbook.performance.serving_step import prefill

__all__ = [
    "HostedSpeed",
    "Pools",
    "ReplicaCurve",
    "ReplicaLayout",
    "ServingJob",
    "ServingSpeed",
    "hosted_speed",
    "predict_serving",
    "replica_curves",
]

POINTS = 24
TPOT_LIMITS_MS = np.append(np.geomspace(3, 150, 18), np.inf)
TTFT_LIMITS_MS = np.array([500, 2000, 10_000, np.inf])
WORTH_TRYING = 1.04
"""What a disaggregated layout must serve on each chip, at some pair of those limits, over every smaller layout."""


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
    """Of each decoding worker, where there are `pools`; as are `pp`, `ep` and the floor."""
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
    least_tpot_ms: float = 0.0
    """Below which no pilot's ratio is carried."""
    pools: Pools = ONE_POOL
    speculates: bool = False
    shared_kv_gb: float = 0.0
    """The prefix that its requests have in common, which is kept beside each request's own cache."""

    def correction(self, predicted_tpot_ms: Values) -> Values:
        """Returns `pilot_ratio`, or as much of it as keeps that time above the floor."""
        return np.maximum(self.pilot_ratio, np.minimum(self.least_tpot_ms / predicted_tpot_ms, 1.0))

    @property
    def replica(self) -> ReplicaLayout:
        return ReplicaLayout(self.tp, self.pp, max(self.ep // self.tp, 1))

    @property
    def is_disaggregated(self) -> bool:
        return bool(self.pools.prefill_workers)

    @property
    def is_wide(self) -> bool:
        """Whether either kind of worker spreads the experts wide."""
        return bool(max(self.ep, self.pools.prefill_groups) > WIDEST_PLAIN_SPAN)

    @property
    def is_plain(self) -> bool:
        """Whether a team that declines the complex layouts could still run it."""
        return not (self.is_disaggregated or self.is_wide)

    @property
    def layout(self) -> tuple[Precision, ReplicaLayout, Pools, bool]:
        return self.precision, self.replica, self.pools, self.speculates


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
    return [curve for name in supported for curve in _curves(server_of(accelerator, job.model, name, calibration), job)]


def predict_serving(
    accelerator: Accelerator,
    job: ServingJob,
    precision: Precision,
    replica: ReplicaLayout,
    concurrency: Values,
    calibration: Calibration,
    pools: Pools = ONE_POOL,
) -> ServingSpeed:
    """The latency and throughput of one replica. The lengths, degrees, pools and concurrency may all be arrays."""
    server = server_of(accelerator, job.model, precision, calibration)
    return _speed(server, job, load_of(job, precision, replica.tp, calibration), replica, pools, concurrency)


def hosted_speed(accelerator: Accelerator, job: ServingJob, calibration: Calibration) -> HostedSpeed | None:
    """The speed of a vendor's own service, for SRAM machines.

    None for others, whose services have no measured speed.
    """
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


def _speed(
    server: Server, job: ServingJob, load: ServingLoad, replica: ReplicaLayout, pools: Pools, concurrency: Values
) -> ServingSpeed:
    timing, capacity = server.timing(job, load, replica, pools, concurrency), _capacity(server, load, replica, pools)
    return ServingSpeed(
        fits=np.broadcast_to(concurrency <= capacity, np.shape(timing.cycle)),
        ttft_ms=np.asarray(1e3 * timing.ttft),
        tpot_ms=np.asarray(1e3 * timing.tpot),
        output_tokens_per_second=np.asarray(concurrency * load.output_tokens / timing.cycle),
        intensity_flops_per_byte=np.asarray(timing.intensity),
        prefill_share=np.asarray(timing.prefill_share),
    )


def _capacity(server: Server, load: ServingLoad, replica: ReplicaLayout, pools: Pools) -> Values:
    return kv_capacity(server.chip, load, replica, server.calibration) * pools.decode_workers


class _Sweep:
    """Layouts that all have one pool, or all two, from one request to as many as fit. Each has a row."""

    def __init__(self, server: Server, job: ServingJob, layouts: Sequence[tuple[ReplicaLayout, Pools]]) -> None:
        self.server, self.job, self.layouts = server, job, layouts
        calibration, columns = server.calibration, np.array([(*a, *b) for a, b in layouts], float).T[..., None]
        replicas, pools = ReplicaLayout(*columns[:3]), Pools(*columns[3:])
        self.load = load_of(job, server.precision, replicas.tp, calibration)
        most = calibration.assume("most_concurrency") * replicas.groups * pools.decode_workers
        most = np.minimum(_capacity(server, self.load, replicas, pools), most)
        if np.any(pools.prefill_workers):
            most = self._before_prompts_queue(replicas, pools, most)
        self.concurrency = rising_to(most)
        self.speed = _speed(server, job, self.load, replicas, pools, self.concurrency)
        self.ttft_ms, self.tpot_ms = np.maximum.accumulate([self.speed.ttft_ms, self.speed.tpot_ms], axis=-1)
        self.chips = np.ravel(pools.chips(replicas))

    def _before_prompts_queue(self, replicas: ReplicaLayout, pools: Pools, most: Values) -> Floats:
        """The concurrency at which the prefill pool is as busy as it may be. More would only wait before it."""
        server, load, concurrency = self.server, self.load, rising_to(most)[:, 1::2]
        timing = server.timing(self.job, load, replicas, pools, concurrency)
        asked = concurrency / (timing.cycle - timing.ttft_parts["queue"])
        prompt = prefill(server.chip, load, pools.prefill_worker, server.fitted)
        allowed = prompts_per_second(load, pools, prompt, server.fitted) * server.calibration.assume(
            "prefill_pool_load"
        )
        return np.array([np.interp(*row) for row in zip(np.ravel(allowed), asked, concurrency, strict=True)])

    def rates_within_limits(self) -> Floats:
        """Tokens a second from each chip, by layout and pair of limits."""
        rates = np.maximum.accumulate(self.speed.output_tokens_per_second, axis=1) / self.chips[:, None]
        within = [
            np.minimum.outer(np.interp(TPOT_LIMITS_MS, tpot, own, left=0), np.interp(TTFT_LIMITS_MS, ttft, own, left=0))
            for tpot, ttft, own in zip(self.tpot_ms, self.ttft_ms, rates, strict=True)
        ]
        return np.array(within)

    def curve(self, row: int) -> ReplicaCurve:
        server, load, (size, pools) = self.server, self.load, self.layouts[row]
        at = row, np.unique(self.concurrency[row], return_index=True)[1]
        error = server.prediction_error(self.job, self.chips[row], bool(pools.prefill_workers))
        ridge = float(formulas.ridge_flops_per_byte(server.tflops, server.accelerator.memory_bandwidth_gb_s or 1))
        read_gb = (load.trunk_bytes + load.expert_bytes) / GIGA
        weights = weight_bytes(load, size) * pools.decode_workers
        weights += weight_bytes(load, pools.prefill_worker) * pools.prefill_workers
        own_kv, shared_kv = (np.ravel(kv)[row] * size.tp / GIGA for kv in (load.kv_kept_bytes, load.kv_shared_bytes))
        return ReplicaCurve(
            precision=server.precision,
            chips=int(self.chips[row]),
            tp=int(size.tp),
            pp=int(size.pp),
            ep=int(size.tp * size.groups if size.groups > 1 else 1),
            pools=pools,
            speculates=self.job.speculative,
            bandwidth_floor_ms=float(server.floor_ms(load, size.chips)),
            weights_gb=float(weights) / GIGA,
            kv_gb_per_request=float(own_kv),
            shared_kv_gb=float(shared_kv * size.groups * pools.decode_workers),
            ridge_flops_per_byte=ridge,
            compute_bound_batch=float(formulas.compute_bound_batch(ridge, read_gb, 2 * self.job.model.matmul_params)),
            grade=error.grade,
            tpot_log_sigma=error.log_sigmas["tpot_ms"],
            ttft_log_sigma=error.log_sigmas["ttft_ms"],
            throughput_log_sigma=error.log_sigmas["output_tokens_per_s_total"],
            concurrency=self.concurrency[at].astype(np.int64),
            ttft_ms=self.ttft_ms[at],
            tpot_ms=self.tpot_ms[at],
            output_tokens_per_second=self.speed.output_tokens_per_second[at],
            intensity_flops_per_byte=self.speed.intensity_flops_per_byte[at],
            prefill_share=self.speed.prefill_share[at],
        )


def _curves(server: Server, job: ServingJob) -> list[ReplicaCurve]:
    """No limit of the workload plays a part in which are kept, so a looser one never takes a layout away."""
    if not (sizes := usual_replicas(server, job)):
        return []
    plain = _Sweep(server, job, [(size, ONE_POOL) for size in sizes])
    curves = [plain.curve(row) for row in range(len(sizes))]
    if layouts := disaggregated_layouts(server, job, sizes):
        split, of_plain = _Sweep(server, job, layouts), plain.rates_within_limits()
        best = np.zeros_like(of_plain[0])
        for row, rates in enumerate(split.rates_within_limits()):
            if (rates > WORTH_TRYING * np.maximum(best, of_plain[plain.chips <= split.chips[row]].max(axis=0))).any():
                curves.append(split.curve(row))
                best = np.maximum(best, rates)
    return sorted(curves, key=lambda curve: curve.chips)


SRAM_MULTIPLES = (1, 1.25, 1.5, 2, 3)
"""More chips than the least buy room for more requests' KV caches."""
MOST_TP = 64
MOST_PP = 16
MOST_SIZES = 5
EXPERT_SPANS = (2, 4, 8, 16, 32, 64, 128)
WIDEST_PLAIN_SPAN = 8
"""Experts that are shared among more chips than this are spread wide."""
ATTENDING_TOGETHER = ((8, 2), (8, 4), (16, 4), (32, 4), (64, 4))
"""Chips that share the experts, and how many of them split each request's attention."""
WORKERS = (*((1, count) for count in (1, 2, 3, 4, 6, 9)), *((count, 1) for count in (2, 3, 4, 5, 6, 8, 12, 16)))
"""Prefill workers and decoding workers."""
MOST_CHIPS_IN_POOLS = 256


def usual_replicas(server: Server, job: ServingJob) -> list[ReplicaLayout]:
    """The layouts worth trying that hold the weights and a request, by rising size."""
    if server.fit_name == "sram":
        return _sram_replicas(server, job)
    accelerator, most = server.accelerator, most_joined_chips(server.accelerator)
    joined = int(min(max(accelerator.chips_per_node, accelerator.scale_up_domain), most, MOST_TP))
    widths = sorted({2**power for power in range(joined.bit_length())} | ({joined} if joined <= 16 else set()))
    widths = [tp for tp in widths if tp <= job.model.heads or not job.model.attention]
    found = that_fit(server, job, [ReplicaLayout(tp) for tp in widths])[:MOST_SIZES]
    if len(found) < 2:
        stages = range(2, min(MOST_PP, job.model.layers) + 1)
        pipelines = [ReplicaLayout(widths[-1], pp) for pp in stages if widths[-1] * pp <= most]
        found += that_fit(server, job, pipelines)[:2]
    widest = min(most, job.model.experts, math.inf if job.wide_expert_parallelism else WIDEST_PLAIN_SPAN)
    found += that_fit(server, job, [ReplicaLayout(1, 1, span) for span in EXPERT_SPANS if span <= widest])[:MOST_SIZES]
    # A few chips that attend together each read less of the shared weights, which is worth most at tight limits.
    hybrids = [ReplicaLayout(tp, 1, span // tp) for span, tp in ATTENDING_TOGETHER if span <= widest and tp <= joined]
    found += that_fit(server, job, hybrids)
    return sorted(found, key=lambda replica: float(replica.chips))


def disaggregated_layouts(
    server: Server, job: ServingJob, sizes: list[ReplicaLayout]
) -> list[tuple[ReplicaLayout, Pools]]:
    """Each of those sizes as a decoding worker, beside the smallest prefill workers, by rising size."""
    is_large = job.model.total_params >= server.calibration.assume("least_disaggregated_params")
    if not (job.disaggregation and is_large and server.disaggregated_runs):
        return []
    split_layers, split_experts = ([size for size in sizes if (size.groups > 1) == apart] for apart in (False, True))
    split_experts = [size for size in split_experts if size.tp == 1]
    # A pipeline decodes no sooner than one of its stages would, so is only for a model that needs one.
    decoders = [size for size in sizes if size.pp == 1 or split_layers[0].pp > 1]
    layouts = [
        (decoder, Pools(decode_workers, prefill_workers, *worker))
        for decoder, worker, (prefill_workers, decode_workers) in product(
            decoders, split_layers[:2] + split_experts[:1], WORKERS
        )
    ]
    most = min(most_joined_chips(server.accelerator), MOST_CHIPS_IN_POOLS)
    chips = {layout: float(layout[1].chips(layout[0])) for layout in layouts}
    return sorted((layout for layout in layouts if chips[layout] <= most), key=chips.__getitem__)


def that_fit(
    server: Server,
    job: ServingJob,
    sizes: list[ReplicaLayout],
    requests: int = 1,
    kv_precision: Precision | None = None,
) -> list[ReplicaLayout]:
    """Those of the layouts that hold the weights and that many requests."""
    if not sizes:
        return []
    replicas = ReplicaLayout(*np.array(sizes, float).T)
    load = load_of(job, server.precision, replicas.tp, server.calibration, kv_precision)
    capacities = np.asarray(kv_capacity(server.chip, load, replicas, server.calibration))
    return [size for size, capacity in zip(sizes, capacities, strict=True) if capacity >= requests]


def _sram_replicas(server: Server, job: ServingJob) -> list[ReplicaLayout]:
    node = server.accelerator.chips_per_node
    load = load_of(job, server.precision, 1, server.calibration)
    nodes = sram.smallest_replica(server.accelerator, load, server.calibration) / node
    sizes = sorted({math.ceil(nodes * multiple) * node for multiple in SRAM_MULTIPLES})
    return that_fit(server, job, [ReplicaLayout(1, chips) for chips in sizes])
