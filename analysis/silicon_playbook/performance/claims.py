"""A claimed rate, turned into the share of the hardware's limit that it implies."""

from typing import Literal, NamedTuple, TypeAlias

from silicon_playbook import formulas
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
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
    """The least that decoding can take: no prefill, and every request routed to the same experts."""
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
