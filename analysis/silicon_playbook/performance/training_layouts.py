"""The ways to spread a training job over a fleet, and the memory that each takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Bools, Floats, Ints, Values
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import Model
from silicon_playbook.performance.chip import Chip
from silicon_playbook.performance.columns import take
from silicon_playbook.performance.training_load import TrainingLoad

MOST_TP = 16
MOST_PP = 64
LEAST_CONTEXT_SLICE = 4096
LOGIT_CHUNK_TOKENS = 2048
MICROBATCHES_PER_STAGE = 4
"""A pipeline keeps its microbatches small until it has this many for each stage."""


class TrainingLayout(NamedTuple):
    dp: Values
    tp: Values
    pp: Values
    cp: Values
    ep: Values
    sharded: Values
    """1 where weights and gradients are spread over the data-parallel chips, as the optimizer always is."""
    recomputed: Values = 0.0
    """The share of layers whose activations are dropped and computed again."""
    selective: Values = 0.0
    """1 where the cheap activations of every layer are."""
    micro_sequences: Values = 1.0

    @property
    def chips(self) -> Values:
        return self.dp * self.tp * self.pp * self.cp


class Degrees(NamedTuple):
    """The degrees of parallelism to try."""

    tp: Sequence[int]
    pp: Sequence[int]
    cp: Sequence[int]
    ep: Sequence[int]
    sharded: Sequence[int] = (0, 1)


def usual_degrees(model: Model, sequence_length: int, chip: Chip) -> Degrees:
    def doublings(most: float) -> list[int]:
        return [2**power for power in range(int(np.log2(max(most, 1))) + 1)]

    experts = {1, *(min(size, model.experts) for size in (8, 32, 64) if model.is_moe)}
    return Degrees(
        tp=doublings(min(MOST_TP, model.heads, max(float(chip.domain), float(chip.node)))),
        pp=doublings(min(MOST_PP, model.layers / 2)),
        cp=doublings(sequence_length / LEAST_CONTEXT_SLICE),
        ep=sorted(experts),
    )


def layouts_for(chips: Ints, degrees: Degrees, load: TrainingLoad) -> tuple[Ints, TrainingLayout]:
    """The place of a fleet, and a layout within it. Chips that the batch cannot feed stay idle."""
    grid = np.stack(np.meshgrid(*degrees, indexing="ij")).reshape(len(degrees), -1).astype(float)
    tp, pp, cp, ep, sharded = grid[:, (grid[4] == 0) | (grid[1] == min(degrees.pp))]
    dp = np.minimum(chips[:, None] // (tp * pp * cp), np.ceil(load.batch_sequences))
    fleet, which = np.nonzero((dp >= 1) & (ep <= dp * tp * cp))
    return fleet, take(TrainingLayout(0.0, tp, pp, cp, ep, sharded), which)._replace(dp=dp[fleet, which])


def params_on_chip(load: TrainingLoad, layout: TrainingLayout) -> tuple[Values, Values]:
    """How many parameters of the trunk, and of the experts, each chip computes with."""
    in_experts = load.expert_params / (layout.pp * np.maximum(layout.ep, layout.tp))
    return load.trunk_params / (layout.tp * layout.pp), in_experts


def state_bytes(load: TrainingLoad, layout: TrainingLayout) -> dict[str, Values]:
    """The bytes of weights, gradients and optimizer state on each chip."""
    used = sum(params_on_chip(load, layout))
    spread = (load.trunk_params + load.expert_params) / layout.chips
    # A sharded model is gathered a layer at a time, with the next one on its way.
    gathered = np.minimum(spread + 2 * used * layout.pp / load.layers, used)
    held = np.where(layout.sharded, gathered, used)
    return {
        "weights": held * load.weight_bytes,
        "gradients": held * load.gradient_bytes,
        "optimizer": spread * load.optimizer_bytes,
    }


def activation_bytes(load: TrainingLoad, layout: TrainingLayout, recomputed: Values) -> Values:
    """The bytes of activations on each chip. Stages save none, as the first holds a microbatch for every stage."""
    tokens = layout.micro_sequences * load.sequence / layout.cp
    checkpoints = 2 * load.hidden * load.layers + load.activation_bytes / load.layers
    kept = load.activation_bytes + recomputed * np.minimum(checkpoints - load.activation_bytes, 0)
    logits = 4 * load.vocab * np.minimum(tokens, LOGIT_CHUNK_TOKENS)
    total: Floats = (tokens * kept + logits) / layout.tp
    return total


def fill_memory(
    chip: Chip, load: TrainingLoad, layout: TrainingLayout, calibration: Calibration, recomputed: float | None = None
) -> tuple[TrainingLayout, Bools]:
    """Recomputes no more than it must, then takes the largest useful microbatch; and says what fits."""
    room = chip.memory_bytes * calibration.assume("usable_memory") - sum(state_bytes(load, layout).values())
    most, least = activation_bytes(load, layout, 0), activation_bytes(load, layout, 1)
    needed = np.clip((most - room) / np.maximum(most - least, 1), 0, 1)
    share = needed if recomputed is None else np.full_like(needed, recomputed)
    in_replica = load.batch_sequences / layout.dp
    micro_sequences = np.minimum(
        np.minimum(
            room / (most - share * (most - least)),
            calibration.assume("microbatch_tokens") * layout.cp / load.sequence,
        ),
        np.where(layout.pp > 1, in_replica / (MICROBATCHES_PER_STAGE * layout.pp), in_replica),
    )
    filled = layout._replace(recomputed=share, micro_sequences=np.maximum(micro_sequences, 1))
    return filled, np.asarray(least <= room)
