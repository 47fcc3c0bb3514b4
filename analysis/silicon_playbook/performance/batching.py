"""Latency and throughput under load: with prefill and decoding on the same chips, or in separate pools."""

from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas import overlapped
from silicon_playbook.performance.chip import Chip
from silicon_playbook.performance.coefficients import Coefficients
from silicon_playbook.performance.serving_load import Pools, ReplicaLayout, ServingLoad
from silicon_playbook.performance.serving_step import Prefill, decode_step, prefill

BALANCING_ROUNDS = 5
SATURATION_SHARPNESS = 16


class Traffic(NamedTuple):
    concurrency: Values
    """Requests being served, each followed at once by another."""
    static: Values = 0
    """1 where they start and end together, so that no prefill interrupts a decode."""
    drafted: Values = 0
    """Tokens that a draft proposes for each step."""


class TokenTiming(NamedTuple):
    """In seconds."""

    ttft_parts: dict[str, Values]
    tpot_parts: dict[str, Values]
    cycle: Values
    """From a request's arrival to its last token."""
    prefill_share: Values
    intensity: Values
    decoding: Values
    """The requests in the steps of one decoding worker."""
    drafted: Values

    @property
    def ttft(self) -> Values:
        """The time to the first token, in seconds."""
        return sum(self.ttft_parts.values())

    @property
    def tpot(self) -> Values:
        """The time per output token, in seconds."""
        return sum(self.tpot_parts.values())

    def or_faster(self, other: "TokenTiming") -> "TokenTiming":
        """Whichever has the shorter TPOT, in each configuration."""
        keep = self.tpot <= other.tpot
        return TokenTiming(
            {name: np.where(keep, part, other.ttft_parts[name]) for name, part in self.ttft_parts.items()},
            {name: np.where(keep, part, other.tpot_parts[name]) for name, part in self.tpot_parts.items()},
            *(np.where(keep, ours, theirs) for ours, theirs in zip(self[2:], other[2:], strict=True)),
        )


def aggregated(
    chip: Chip, load: ServingLoad, replica: ReplicaLayout, _: Pools, traffic: Traffic, fitted: Coefficients
) -> TokenTiming:
    """A request lasts for its own decode steps and for the prefill of every request in the replica."""
    decoding = decode_step(chip, load, replica, traffic.concurrency, traffic.drafted, fitted)
    prompt, step = prefill(chip, load, replica, fitted), sum(decoding.parts.values())
    others = np.maximum(traffic.concurrency / (replica.groups * replica.pp) - 1, 0)
    # Other prompts ride on decode steps, so pay only the rest of a lone prefill, and share even that.
    stall = prompt.work + fitted["interruption"] * prompt.fixed / (1 + others / load.output_tokens)
    ahead = np.where(traffic.static, others, _prompts_ahead(others, fitted))
    waiting = np.where(traffic.static, others * prompt.work, ahead * stall + step * others / (1 + others))
    # Groups that share experts step together, so all wait for one's prompt, unless each has a prompt of its own.
    elsewhere = np.maximum(traffic.concurrency / replica.pp - 1 - others, 0) * (1 - traffic.static)
    idle = fitted["lockstep"] * elsewhere * prompt.attending / (1 + elsewhere / load.output_tokens)
    # The prompts that a request does not wait for delay all its tokens alike, the first among them.
    interrupted = ((others - ahead) * stall + idle) / load.output_tokens
    ttft_parts = {"intake": fitted["request_ms"] / 1e3, "prefill": prompt.alone, "queue": waiting + interrupted}
    in_prefill = prompt.alone + others * np.where(traffic.static, prompt.work, stall) + idle
    return TokenTiming(
        ttft_parts=ttft_parts,
        tpot_parts=decoding.parts | {"others' prefill": interrupted},
        cycle=sum(ttft_parts.values()) + (load.output_tokens - 1) * (step + interrupted),
        prefill_share=in_prefill / (in_prefill + (load.output_tokens - 1) * step),
        intensity=decoding.intensity,
        decoding=traffic.concurrency,
        drafted=traffic.drafted,
    )


def disaggregated(
    chip: Chip, load: ServingLoad, replica: ReplicaLayout, pools: Pools, traffic: Traffic, fitted: Coefficients
) -> TokenTiming:
    """No prompt interrupts a decode. The requests that the prefill pool cannot keep up with wait before it."""
    worker, requests = pools.prefill_worker, traffic.concurrency
    prompt = prefill(chip, load, worker, fitted)
    lanes = pools.prefill_workers * worker.groups * worker.pp
    between_prompts = 1 / prompts_per_second(load, pools, prompt, fitted)
    span = pools.chips(replica)
    link = chip.link(span) * np.where(
        span <= np.maximum(chip.node, chip.domain), fitted["link"], fitted["scale_out_link"]
    )
    ttft_parts = {
        "intake": fitted["request_ms"] / 1e3,
        "prefill": prompt.alone,
        "transfer": fitted["handoff_ms"] / 1e3 + load.prompt_kv_bytes / (link * np.minimum(worker.tp, replica.tp)),
    }
    unqueued = sum(ttft_parts.values())
    burst = _prompts_ahead(np.maximum(requests / lanes - 1, 0), fitted) * between_prompts * lanes
    decoding = requests / pools.decode_workers
    for _ in range(BALANCING_ROUNDS):
        in_step = decoding
        step = decode_step(chip, load, replica, in_step, traffic.drafted, fitted)
        answering = (load.output_tokens - 1) * sum(step.parts.values())
        cycle = overlapped(unqueued + burst + answering, requests * between_prompts, SATURATION_SHARPNESS)
        decoding = requests / pools.decode_workers * answering / cycle
    return TokenTiming(
        ttft_parts=ttft_parts | {"queue": cycle - answering - unqueued},
        tpot_parts=step.parts,
        cycle=cycle,
        prefill_share=np.ones_like(cycle) * pools.prefill_chips / pools.chips(replica),
        intensity=step.intensity,
        decoding=in_step,
        drafted=traffic.drafted,
    )


def prompts_per_second(load: ServingLoad, pools: Pools, prompt: Prefill, fitted: Coefficients) -> Values:
    """The most prompts a second that the prefill pool can take. A busy worker batches short ones, to share a pass."""
    batched = np.maximum(fitted["prefill_batch_tokens"] / load.prefill_tokens, 1)
    lanes = pools.prefill_workers * pools.prefill_groups * pools.prefill_pp
    rate: Values = lanes / (prompt.work + prompt.fixed / batched)
    return rate


def _prompts_ahead(others: Values, fitted: Coefficients) -> Values:
    """Of a new request, on average: those that arrive in a burst with it, and a few of the rest."""
    nearby = fitted["prompts_ahead"] * (1 + others / fitted["arrival_burst"]) ** -fitted["arrival_spreading"]
    ahead: Values = others * (fitted["burst_share"] + (1 - fitted["burst_share"]) * nearby)
    return ahead
