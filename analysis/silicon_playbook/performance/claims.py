"""A claimed rate as a share of the hardware's limit, and the speeds that no software can beat.

Each limit takes the kindest case: an 8-bit cache, every request routed to the same experts, and every draft accepted.
"""

import math
from typing import Literal, NamedTuple, TypeAlias

from silicon_playbook import formulas
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import OtherNetwork
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance import roofline
from silicon_playbook.performance.chip import holds_weights_in_sram
from silicon_playbook.performance.serving_load import ServingJob, usual_kv_precision
from silicon_playbook.performance.training_load import TrainingJob, training_flops_per_token

Measure: TypeAlias = Literal["dense peak", "memory bandwidth"]
Work: TypeAlias = Literal["training", "serving"]


class ClaimVerdict(NamedTuple):
    implied_share: float
    best_published_share: float | None
    """On that platform at that width of number, or else on any hardware of its kind."""
    verdict: Literal["impossible", "above-published", "plausible"]
    measure: Measure
    """What the shares are of."""


def check_training_claim(
    accelerator: Accelerator, job: TrainingJob, chips: int, tokens_per_second: float, calibration: Calibration
) -> ClaimVerdict:
    share = training_share(accelerator, job, chips, tokens_per_second)
    best = _best_published("training", "dense peak", accelerator, job.precision, calibration)
    return _judge(share, best, "dense peak", is_possible=accelerator.trains)


def check_serving_claim(
    accelerator: Accelerator,
    job: ServingJob,
    precision: Precision,
    chips: int,
    tokens_per_second: float,
    concurrency: int,
    calibration: Calibration,
) -> ClaimVerdict:
    """`tokens_per_second` is the output of the whole replica: `concurrency` x 1,000 / TPOT in ms."""
    # Speculation can gain several tokens from one reading of the weights and the cache.
    per_read = 1 + calibration.assume("drafted_tokens") * job.speculative
    shares = serving_shares(accelerator, job, precision, chips, tokens_per_second, concurrency, per_read)
    fits = roofline.weights_gb(job.model.total_params, precision) <= chips * (accelerator.memory_gb or 0)
    verdicts = [
        _judge(share, _best_published("serving", measure, accelerator, precision, calibration), measure, fits)
        for measure, share in shares.items()
    ]
    # The limit that binds is the one that the claim passes, or else the one of which it uses the most.
    return max(
        verdicts,
        key=lambda found: (found.implied_share > 1, found.verdict != "plausible", found.implied_share),
    )


def training_share(accelerator: Accelerator, job: TrainingJob, chips: int, tokens_per_second: float) -> float:
    """The share of the chips' dense peak (MFU) that training at that rate would take."""
    flops = training_flops_per_token(job)
    return float(formulas.mfu(tokens_per_second, flops, chips, roofline.computing_tflops(accelerator, job.precision)))


def serving_shares(
    accelerator: Accelerator,
    job: ServingJob,
    precision: Precision,
    chips: int,
    tokens_per_second: float,
    concurrency: int,
    tokens_per_read: float = 1,
) -> dict[Measure, float]:
    """The least shares of the hardware's limits that the rate takes: with no prefill, and the same experts for all."""
    model, context = job.model, job.input_tokens + job.output_tokens / 2
    flops = 2 * model.matmul_params + float(roofline.decode_attention_flops(model, context))
    kv_gb = roofline.kv_read_bytes(model, context, usual_kv_precision(precision)) / GIGA
    read_gb = (roofline.weights_gb(model.active_params, precision) / concurrency + kv_gb) / tokens_per_read
    shares: dict[Measure, float] = {
        "dense peak": float(
            formulas.mfu(tokens_per_second, flops, chips, roofline.computing_tflops(accelerator, precision))
        )
    }
    if bandwidth := accelerator.memory_bandwidth_gb_s:
        shares["memory bandwidth"] = (
            float(formulas.bandwidth_floor_ms(read_gb, bandwidth, chips)) * tokens_per_second / 1e3
        )
    return shares


def share_keys(work: Work, measure: Measure, accelerator: Accelerator, precision: Precision) -> list[str]:
    """The names in `Calibration.best_shares` that bear on a claim, from the nearest to the widest."""
    kind = "SRAM" if holds_weights_in_sram(accelerator) else "any"
    if work == "serving":
        return [f"serving, {measure}, {accelerator.platform if kind == 'SRAM' else kind}"]
    bits = f"{8 * roofline.BYTES_PER_VALUE[precision]:.0f}-bit"
    return [
        f"training, {measure}, {scope}" for scope in (f"{accelerator.platform}, {bits}", accelerator.platform, kind)
    ]


def _best_published(
    work: Work, measure: Measure, accelerator: Accelerator, precision: Precision, calibration: Calibration
) -> float | None:
    keys = share_keys(work, measure, accelerator, precision)
    return next((calibration.best_shares[key] for key in keys if key in calibration.best_shares), None)


def _judge(share: float, best: float | None, measure: Measure, is_possible: bool) -> ClaimVerdict:
    if share > 1 or not is_possible:
        return ClaimVerdict(share, best, "impossible", measure)
    return ClaimVerdict(share, best, "above-published" if best is not None and share > best else "plausible", measure)


class SpeedLimits(NamedTuple):
    peak_tokens_per_second: float
    """At the dense peak. An output token bears its share of the prompt's work."""
    weights_ms: float = 0.0
    """To read the weights once, for a token of every request in the batch."""
    cache_ms: float = 0.0
    """To read one request's own cache."""
    least_tpot_ms: float = 0.0
    least_ttft_ms: float = 0.0

    def read_tokens_per_second(self, concurrency: float = math.inf) -> float:
        """Returns the most that the memory bandwidth allows, with that many requests at once."""
        return _per_second(self.weights_ms / concurrency + self.cache_ms)


def training_limits(accelerator: Accelerator, flops_per_token: float, precision: Precision, chips: int) -> SpeedLimits:
    """Returns the rate at an MFU of 100%."""
    return SpeedLimits(_per_second(_compute_ms(accelerator, flops_per_token, precision, chips)))


def serving_limits(
    accelerator: Accelerator, job: ServingJob, precision: Precision, chips: int, calibration: Calibration
) -> SpeedLimits:
    """Returns the limits of a replica. The cached part of a prompt costs neither work nor reading."""
    model, prompt, answer = job.model, float(job.input_tokens), float(job.output_tokens)
    cached = prompt * job.cache_hit_rate
    layers_flops = 2 * max(model.matmul_params - model.vocab * model.hidden, 0)
    prefill = (prompt - cached) * (layers_flops + float(roofline.causal_attention_flops(model, prompt, cached)))
    decode = 2 * model.matmul_params + float(roofline.decode_attention_flops(model, prompt + answer / 2))
    per_read = 1 + calibration.assume("drafted_tokens") * job.speculative
    cache_gb = float(roofline.kv_read_bytes(model, prompt - cached + answer / 2, "fp8")) / GIGA
    weights_ms = _read_ms(accelerator, roofline.weights_gb(model.active_params, precision), chips) / per_read
    cache_ms = _read_ms(accelerator, cache_gb, chips) / per_read
    return SpeedLimits(
        peak_tokens_per_second=_per_second(_compute_ms(accelerator, decode + prefill / answer, precision, chips)),
        weights_ms=weights_ms,
        cache_ms=cache_ms,
        least_tpot_ms=weights_ms + cache_ms,
        least_ttft_ms=_compute_ms(accelerator, prefill, precision, chips),
    )


def other_limits(accelerator: Accelerator, network: OtherNetwork, precision: Precision, chips: int) -> SpeedLimits:
    """Returns the limits of a network that answers a sample in one pass."""
    compute_ms = _compute_ms(accelerator, network.flops_per_sample, precision, chips)
    weights_ms = _read_ms(accelerator, network.memory_gb, chips)
    return SpeedLimits(_per_second(compute_ms), weights_ms, 0.0, max(compute_ms, weights_ms), compute_ms)


def _compute_ms(accelerator: Accelerator, flops: float, precision: Precision, chips: int) -> float:
    return float(formulas.compute_time_ms(flops, roofline.computing_tflops(accelerator, precision), chips))


def _per_second(each_ms: float) -> float:
    return MS_PER_SECOND / each_ms if each_ms else math.inf


def _read_ms(accelerator: Accelerator, read_gb: float, chips: int) -> float:
    return float(formulas.bandwidth_floor_ms(read_gb, accelerator.memory_bandwidth_gb_s or math.inf, chips))
