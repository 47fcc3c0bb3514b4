"""The few layouts of a replica that are worth trying."""

import math
from itertools import product

import numpy as np

from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance import sram
from silicon_playbook.performance.chip import most_joined_chips
from silicon_playbook.performance.server import Server
from silicon_playbook.performance.serving_load import Pools, ReplicaLayout, ServingJob, kv_capacity, load_of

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
    """Those that hold the weights and a request, by rising size."""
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
