"""A serving run, made ready for the model that suits its hardware."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.inputs.calibration import Calibration, Metric
from silicon_playbook.inputs.runs import ServingRun
from silicon_playbook.performance import sram
from silicon_playbook.performance.batching import Traffic
from silicon_playbook.performance.chip import Chip, holds_weights_in_sram
from silicon_playbook.performance.coefficients import (
    Coefficients,
    Traits,
    software_family,
    traits_of_experts,
    traits_of_model,
)
from silicon_playbook.performance.runs.cases import FitCase, Predictor, traits_of_run
from silicon_playbook.performance.server import Server, TimingModel, server_of
from silicon_playbook.performance.serving import that_fit, usual_replicas
from silicon_playbook.performance.serving_load import (
    ONE_POOL,
    Pools,
    ReplicaLayout,
    ServingJob,
    ServingLoad,
    kv_capacity,
    load_of,
)

ROUND_LENGTHS = (50, 64)
MOST_SHARES = 16


class Clients(NamedTuple):
    copies: Values
    """Of the replica, which share the requests."""
    queued: Values
    """Requests that wait for memory, for each one being served."""
    network_seconds: Values


def serving_case(run: ServingRun, calibration: Calibration) -> FitCase:
    is_sram = holds_weights_in_sram(run.accelerator)
    precision = run.precision or (sram.hosted_precision(run.accelerator) if is_sram else "bf16")
    job = job_of(run, calibration)
    server = server_of(run.accelerator, run.model, precision, calibration)
    is_split = run.disaggregated and not is_sram
    layouts = _split(run, server, job) if is_split else [(size, ONE_POOL) for size in _replicas(run, server, job)]
    candidates = np.array([(*a, *b, drafted) for (a, b), drafted in product(layouts, server.draft_lengths(job))], float)
    replicas, pools, drafted = ReplicaLayout(*candidates.T[:3]), Pools(*candidates.T[3:-1]), candidates.T[-1]
    sizes = np.asarray(pools.chips(replicas))
    chips = run.chips or int(sizes[0])
    load = load_of(job, precision, replicas.tp, calibration, run.kv_precision)
    copies = np.maximum(chips // sizes, 1)
    capacity = _benchmark_capacity(run, server, job, load, replicas)
    if run.concurrency is None:
        most = np.minimum(capacity, calibration.assume("most_concurrency") * replicas.groups)
        asked = served = most * pools.decode_workers
    else:
        copies = np.minimum(copies, run.concurrency)
        asked = run.concurrency / copies
        all_ran = run.static_batch or run.ttft_includes_queue is False or is_sram
        served = asked if all_ran else np.minimum(asked, capacity * pools.decode_workers)
    is_hosted = is_sram and (run.quality == "hosted" or "api" in run.software.lower())
    clients = Clients(copies, asked / served - 1, is_hosted * calibration.assume("hosted_request_ms") / 1e3)
    traits = traits_of_run(run, precision, calibration) | traits_of_model(run.model, run.accelerator, calibration)

    def log_sigmas(fitted: Calibration) -> Mapping[Metric, float]:
        return replace(server, calibration=fitted).prediction_error(job, sizes[0], is_split).log_sigmas

    return FitCase(
        run=run,
        fit_name=server.fit_name,
        predictor=_predictor(server.timing_model(pools)),
        traits=traits | traits_of_experts(run.model) | _traits_of_harness(run, job),
        inputs=(server.chip, load, replicas, pools, Traffic(served, float(run.static_batch), drafted), clients),
        candidates=len(candidates),
        precision=precision,
        chips=chips,
        tokens=float(job.input_tokens + job.output_tokens),
        log_sigmas=log_sigmas,
        limits={} if job.speculative else {"tpot_ms": float(server.floor_ms(load, np.max(replicas.chips)))},
    )


def _traits_of_harness(run: ServingRun, job: ServingJob) -> Traits:
    """Answers of one set length end together, so the next requests come in a burst."""
    if run.concurrency is None or run.static_batch:
        return {"harness:static" if run.static_batch else "harness:offline": 1.0}
    # Where the row does not say, a round number is a set length: a mean seldom is one.
    is_round = any(job.output_tokens % step == 0 for step in ROUND_LENGTHS)
    if not (is_round if run.equal_lengths is None else run.equal_lengths):
        return {}
    return {"lengths:equal": 1.0, f"waves:{run.accelerator.platform} {software_family(run.software)}": 1.0}


def job_of(run: ServingRun, calibration: Calibration) -> ServingJob:
    """A row that gives a prompt but no answer timed decode steps at that context."""
    usual_output = calibration.assume("blank_output_tokens")
    return ServingJob(
        run.model,
        run.input_tokens or calibration.assume("blank_input_tokens"),
        run.output_tokens or usual_output,
        speculative=bool(run.speculative),
    )


def _benchmark_capacity(
    run: ServingRun, server: Server, job: ServingJob, load: ServingLoad, replicas: ReplicaLayout
) -> Values:
    """Benchmarks fill the memory. Most engines also hand it out as requests grow, not all at the start."""
    calibration = server.calibration
    chip = server.chip._replace(memory_bytes=server.chip.memory_bytes * calibration.assume("benchmark_memory_multiple"))
    reserves = software_family(run.software) == "tensorrt-llm"
    in_use = 1 if reserves else 1 - job.output_tokens / 2 / (job.input_tokens + job.output_tokens)
    return np.maximum(kv_capacity(chip, load, replicas, calibration) / in_use, 1)


@cache
def _predictor(model: TimingModel) -> Predictor:
    return partial(_metrics, model)


def _metrics(
    model: TimingModel,
    chip: Chip,
    load: ServingLoad,
    replica: ReplicaLayout,
    pools: Pools,
    traffic: Traffic,
    clients: Clients,
    fitted: Coefficients,
) -> dict[Metric, Values]:
    timing = model(chip, load, replica, pools, traffic, fitted)
    # A benchmark ends with fewer and fewer requests running, and its rate is taken over all its time.
    running = 1 + (traffic.concurrency - 1) * np.where(traffic.static, 1, fitted.get("occupancy", 1))
    served = clients.copies * running * load.output_tokens
    return {
        "ttft_ms": 1e3 * (timing.ttft + clients.queued * timing.cycle + clients.network_seconds),
        "tpot_ms": 1e3 * timing.tpot,
        "output_tokens_per_s_total": served / (timing.cycle + clients.network_seconds),
    }


def _replicas(run: ServingRun, server: Server, job: ServingJob) -> list[ReplicaLayout]:
    """Those that agree with the row and fit. The run took place, so if none seems to fit, the plainest."""
    if server.fit_name == "sram":
        least = usual_replicas(server, job)[0]
        return [ReplicaLayout(1, max(run.chips or 0, float(least.pp)))]
    if not (run.chips or run.tp):
        usual = usual_replicas(server, job) or [ReplicaLayout(server.chip.node, run.pp or 1)]
        return (that_fit(server, job, usual, run.concurrency or 1, run.kv_precision) or usual[-1:])[:1]
    pp = run.pp or 1
    in_stage = run.chips // pp if run.chips else max(run.tp or 1, run.ep or 1)
    plain = ReplicaLayout(run.tp or in_stage, pp)
    sizes = [plain]
    if run.tp is None and run.concurrency is None:
        sizes += [ReplicaLayout(tp, pp) for tp in (1, 2, 4, 8) if tp < in_stage and in_stage % tp == 0]
    if run.model.is_moe and in_stage > plain.tp:
        sizes.append(ReplicaLayout(plain.tp, pp, in_stage // plain.tp))
    elif run.model.is_moe and in_stage > 1 and (run.concurrency is None or in_stage > server.chip.node):
        # Tables count the chips that share the experts under `tp`, however attention is split.
        sizes += [ReplicaLayout(tp, pp, in_stage // tp) for tp in (1, 8) if tp < in_stage and in_stage % tp == 0]
        if run.tp is None:
            sizes += [ReplicaLayout(1, pp, span) for span in (4, 8) if span < in_stage and in_stage % span == 0]
    return that_fit(server, job, sizes, 1, run.kv_precision) or [plain]


def _split(run: ServingRun, server: Server, job: ServingJob) -> list[tuple[ReplicaLayout, Pools]]:
    """The row's `tp` is that of decoding. Where it does not divide its chips between the pools, each share is tried."""
    least = int(_replicas(replace(run, chips=None, tp=None, concurrency=1), server, job)[0].chips)
    if run.prefill_chips or run.decode_chips or not run.chips:
        shares = [(run.prefill_chips or least, run.decode_chips or max(least, run.tp or 1))]
    else:
        counts = range(least, run.chips - least + 1, least * max(run.chips // least // MOST_SHARES, 1))
        shares = [(count, run.chips - count) for count in counts or [run.chips // 2]]
    found = []
    for prefill_chips, decode_chips in shares:
        for decoder in _decode_workers(run, server, job, decode_chips):
            sizes = [size for size in (1, 2, 4, 8, 16, 32) if size < prefill_chips] + [prefill_chips]
            ways = [ReplicaLayout(1, 1, size) if decoder.groups > 1 else ReplicaLayout(size) for size in sizes]
            worker = (that_fit(server, job, ways, 1, run.kv_precision) or ways[-1:])[0]
            found.append((decoder, Pools(decode_chips / decoder.chips, prefill_chips / worker.chips, *worker)))
    return found


def _decode_workers(run: ServingRun, server: Server, job: ServingJob, chips: int) -> list[ReplicaLayout]:
    """Experts are shared within the scale-up domain, and beyond it only where the model needs that."""
    tp, joined = min(run.tp or 1, chips), int(max(server.chip.node, server.chip.domain))
    plain = [ReplicaLayout(size) for size in ((tp,) if run.tp else (1, 2, 4, 8, 16)) if size <= chips]
    if not run.model.is_moe or tp > 1:
        return that_fit(server, job, plain, 1, run.kv_precision) or plain[-1:]
    spans = [ReplicaLayout(1, 1, min(chips, joined * multiple)) for multiple in (1, 2, 4)]
    ways = (that_fit(server, job, spans, 1, run.kv_precision) or spans[-1:])[:1]
    # Attention cannot be kept apart on more chips than there are requests.
    if (run.concurrency or math.inf) <= chips:
        plain += [ReplicaLayout(size) for size in (4, 8) if size <= chips]
    return ways + that_fit(server, job, plain, 1, run.kv_precision)
