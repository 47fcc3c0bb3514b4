"""Training on a wafer, which streams the weights from external memory one layer at a time.

The model need not fit on the wafer, and a cluster scales by data parallelism alone.
"""

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas import overlapped
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.performance.chip import Chip
from silicon_playbook.performance.coefficients import Coefficients
from silicon_playbook.performance.training_layouts import TrainingLayout
from silicon_playbook.performance.training_load import TrainingLoad
from silicon_playbook.performance.training_step import step_tokens


def wafer_layout(chips: Values, load: TrainingLoad) -> TrainingLayout:
    return TrainingLayout(dp=np.minimum(chips, np.ceil(load.batch_sequences)), tp=1, pp=1, cp=1, ep=1, sharded=0)


def step_seconds(chip: Chip, load: TrainingLoad, layout: TrainingLayout, fitted: Coefficients) -> dict[str, Values]:
    """The seconds of each part of a training step, which add up to it."""
    flops = load.trunk_flops + load.expert_flops + load.attention_flops
    compute = step_tokens(load, layout) / layout.dp * flops / (chip.peak_flops * fitted["matmul"])
    # Every weight comes in for the forward and the backward pass, and its gradient leaves at 32 bits.
    streamed = (load.trunk_params + load.expert_params) * 2 * (load.weight_bytes + load.gradient_bytes)
    streaming = overlapped(compute, streamed / (chip.scale_out * fitted["link"])) - compute
    return {
        "compute": compute,
        "communication": streaming + load.layers * fitted["layer_ms"] / 1e3,
        "stragglers": compute * fitted["stragglers"] * np.log2(layout.dp),
    }


def activation_bytes(chip: Chip, load: TrainingLoad, calibration: Calibration) -> tuple[float, bool]:
    """One layer's activations for one sequence, and whether they fit. The rest can wait off the wafer."""
    held = float(load.sequence * load.activation_bytes / load.layers)
    return held, held <= float(chip.memory_bytes) * calibration.assume("usable_memory")
