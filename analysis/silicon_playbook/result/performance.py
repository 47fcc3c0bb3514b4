"""How the work runs on the hardware that a plan gives it."""

from typing import Literal

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.terms import Precision, WorkloadKind

REAL_RUN_GAP = "real-run gap"
"""The part of an average step that a tuned benchmark does not have."""


class Interval(Frozen):
    """An 80% interval."""

    low: float
    high: float


class ScalingPoint(Frozen):
    chips: int
    tokens_per_second: float
    mfu: float


class Generating(Frozen):
    """The stage of an RL run that makes its rollouts, on the same chips that then train on them.

    `days` is rollouts x output tokens / (`replicas` x `output_tokens_per_second` x 86,400).
    """

    days: float
    replicas: int
    chips_per_replica: int
    precision: Precision
    output_tokens_per_second: float
    """Of one replica, allowing for the wait on the longest answers."""


class StepCompute(Frozen):
    """The terms of a step's `compute`, after any pilot or stated speed."""

    matmul_share: float
    """Of the dense peak, at which the FLOPs of the weights are done. The next is for those of attention."""
    attention_share: float
    other_seconds: float
    """For narrow matrices, norms, activations and launching kernels."""


class TrainingDetail(Frozen):
    """`days` is tokens x rounds / (`tokens_per_second_per_trial` x `goodput` x 86,400), plus any `generating`."""

    chips_per_trial: int
    side_by_side: int
    rounds: int
    concurrent_runs: int
    tokens_per_second_per_trial: float
    goodput: float
    peak_tflops: float
    layout: dict[str, int]
    """Degrees of data, tensor, pipeline, context and expert parallelism."""
    recompute: str
    step_seconds: dict[str, float]
    memory_gb: dict[str, float]
    """On each chip."""
    chip_memory_gb: float | None
    days_interval: Interval
    strong_scaling: tuple[ScalingPoint, ...]
    """The same batch on more chips."""
    weak_scaling: tuple[ScalingPoint, ...]
    """The batch grows with the fleet."""
    pilot: ScalingPoint
    """The size that a pilot would run at."""
    generating: Generating | None = None
    compute: StepCompute | None = None
    """None in records made before it was kept."""
    real_run_slowdown: float = 1.0
    """A real run's time over a tuned benchmark's. The rates, the MFUs and the step above already hold it."""
    slowdown_key: str | None = None
    """The input that sets it. None where a pilot timed a whole run, or the rate is not fitted to benchmarks."""
    pilot_ratio: float | None = None
    """A pilot's rate over the predicted one."""


class SpeedPoint(Frozen):
    concurrency: int
    tpot_ms: float
    ttft_ms: float
    output_tokens_per_second: float
    intensity_flops_per_byte: float
    achieved_tflops_per_chip: float
    """In decoding alone, as is the intensity."""
    cost_per_million_output_tokens: float | None
    """With the replica always busy, at this placement's cost of a chip-hour. None for an edge device."""


class DecodeStep(Frozen):
    """One step on a group of chips that read their weights from off-chip memory, and share each layer."""

    drafted_tokens: float
    """Checked beside each request's own token."""
    trunk_gb: float
    """Weights that every step reads, as they are stored."""
    experts_gb: float
    """All the routed experts, which the groups of a replica divide among them."""
    routed_share: float
    routing_evenness: float
    weights_efficiency: float
    """The share of memory bandwidth that is reached, over shared weights and experts together."""
    kv_efficiency: float
    layer_flops: float
    """Of a token's matrix products, but for the output layer's."""
    matmul_efficiency: float
    """The share of the dense peak that they reach."""
    other_ms_per_token: float
    """For narrow experts, norms and the output layer."""
    attention_ms_per_token: float
    requests: float | None = None
    """Those that one worker is decoding, where prefill has a pool of its own."""


class LayerCrossing(Frozen):
    """A token's way through layers that are held in on-chip memory."""

    layers: int
    layer_us: float
    flops_per_layer: float
    width_exponent: float


class TokenTime(Frozen):
    """The terms of a placement's `tpot_ms`, which the Latency chapter puts together.

    It is (the `step` or `crossing` / `tokens_per_step` + `overheads_ms`) x `pilot_ratio` x `actual_over_predicted`,
    over the share of the chip. For a service, `measured_ms` takes the place of all within the brackets.
    """

    chips: int | None = None
    """In a replica, or in one of its decoding workers. For a service, the fewest that hold the model, if known."""
    precision: Precision | None = None
    step: DecodeStep | None = None
    crossing: LayerCrossing | None = None
    tokens_per_step: float = 1.0
    """More than 1 with speculative decoding."""
    overheads_ms: dict[str, float] = {}
    measured_ms: float | None = None
    pilot_ratio: float = 1.0
    actual_over_predicted: float = 1.0
    """For a stated speed, and operators that fall back."""


class WorkerPool(Frozen):
    """The copies of the model that do one stage of each request, in a disaggregated replica."""

    workers: int
    chips_per_worker: int
    layout: dict[str, int]


class Disaggregation(Frozen):
    prefill: WorkerPool
    decode: WorkerPool
    transfer_gb: float
    """The KV cache of one prompt, which goes from the first pool to the second."""


class ComplexLayout(Frozen):
    """Separate pools or wide expert parallelism, which a team must be able to run."""

    declined_by: tuple[str, ...]
    """The workload's keys that rule out what it uses."""
    plain_over_chosen: float | None
    """The peak chips with neither, on the same accelerator. None if no such layout meets the limits."""


class ServingDetail(Frozen):
    """One replica, or one edge device. Latencies are at `concurrency`; the floor is for one user."""

    concurrency: int
    layout: dict[str, int]
    """Of each decoding worker, where there is `disaggregation`."""
    output_tokens_per_second: float
    tpot_parts_ms: dict[str, float]
    single_user_tpot_ms: float
    tpot_interval_ms: Interval
    ttft_interval_ms: Interval
    weights_gb: float
    kv_cache_gb: float
    memory_gb: float | None
    memory_bandwidth_gb_s: float | None
    """For one chip, as is `peak_tflops`."""
    peak_tflops: float | None
    ridge_flops_per_byte: float | None
    intensity_flops_per_byte: float
    compute_bound_batch: float | None
    curve: tuple[SpeedPoint, ...]
    replicas_by_year: tuple[int, ...]
    """At each year's peak, with spares."""
    tpot_without_speculation_ms: float | None
    """Set only where every other figure counts on speculative decoding, which the profile must allow."""
    share_of_chip: float = 1.0
    """Of its time, where several models share one chip. Every speed but the floor is then at that share."""
    disaggregation: Disaggregation | None = None
    complex_layout: ComplexLayout | None = None
    ttft_parts_ms: dict[str, float] = {}
    """Empty for a network that is not a language model, and in records made before it was kept."""
    scale_up_domain: int | None = None
    """The chips that the accelerator's fastest link joins."""
    shared_kv_cache_gb: float = 0.0
    """The part of `kv_cache_gb` that is a prefix common to the requests, and so kept once."""


class MemoryFit(Frozen):
    accelerator: str
    accelerator_name: str
    platform: str
    chip_memory_gb: float
    least_chips: int
    """To hold `WorkloadSummary.memory_gb` alone."""


class WorkloadSummary(Frozen):
    """For another network, a token is a sample or a frame."""

    name: str
    kind: WorkloadKind
    model: str
    language_model: bool
    total_params: float | None
    active_params: float | None
    precision: Precision
    """The one that `memory_gb` is counted at."""
    memory_gb: dict[str, float]
    """Training: the state before activations. Serving and edge: weights, and one request's KV cache."""
    flops_per_token: float
    flops_per_run: float | None
    average_requests_per_second: tuple[float, ...]
    """Serving, central case, for each year; as is the peak."""
    peak_requests_per_second: tuple[float, ...]
    fits: tuple[MemoryFit, ...]
    ships_in: str | None = None
    """The format of the model's checkpoint, where that is quantized."""


class ClaimCheck(Frozen):
    accelerator: str
    accelerator_name: str
    workload: str
    source: str
    claim: str
    """The claim in words, as in "270,000 tokens a second on 64 chips"."""
    measure: Literal["dense peak", "memory bandwidth"]
    implied_share: float
    best_published_share: float | None
    verdict: Literal["impossible", "above-published", "plausible"]
