"""What one token of training costs, whatever the hardware."""

from dataclasses import dataclass
from typing import NamedTuple

from silicon_playbook.arrays import Values
from silicon_playbook.formulas import training_flops
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.calibration import Calibration, load_calibration
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision, TuningMethod
from silicon_playbook.performance.roofline import BYTES_PER_VALUE, causal_attention_flops

# Mixed-precision AdamW: 16-bit weights and gradients, and a master copy and two moments at 32 bits.
WEIGHT_BYTES, GRADIENT_BYTES, OPTIMIZER_BYTES = 2, 2, 12


@dataclass(frozen=True)
class TrainingJob:
    model: Model
    sequence_length: int
    global_batch_tokens: int
    precision: Precision = "bf16"
    method: TuningMethod = "full"


class TrainingLoad(NamedTuple):
    """FLOPs and activation bytes are for one token; state bytes are for one parameter."""

    trunk_flops: Values
    expert_flops: Values
    attention_flops: Values
    forward_share: Values
    trunk_params: Values
    expert_params: Values
    weight_bytes: Values
    gradient_bytes: Values
    optimizer_bytes: Values
    activation_bytes: Values
    kv_bytes: Values
    routed_values: Values
    layers: Values
    hidden: Values
    expert_width: Values
    vocab: Values
    sequence: Values
    batch_sequences: Values
    columns: Values
    """Numbers that a token's matrix products put out, in all the layers."""
    expert_layers: Values
    experts: Values
    is_cast: Values
    """1 where the products are done at fewer than 16 bits, so that their inputs must be scaled and cast."""
    has_adapters: Values
    is_packed: Values
    """1 where the weights are kept at 4 bits, and unpacked for each product."""


def training_flops_per_token(job: TrainingJob) -> float:
    """The model FLOPs of one token: 6 for each parameter that multiplies (4 if it is frozen), and causal attention."""
    attention = causal_attention_flops(job.model, job.sequence_length)
    return float(training_flops(job.model.matmul_params, attention=attention, frozen=job.method != "full"))


def training_state_gb(job: TrainingJob, calibration: Calibration | None = None) -> float:
    """The GB of weights, gradients and optimizer state, before activations."""
    return sum(training_state_parts_gb(job, calibration).values())


def training_state_parts_gb(job: TrainingJob, calibration: Calibration | None = None) -> dict[str, float]:
    """The GB of each part of `training_state_gb`."""
    state_bytes = _state_bytes(job, calibration or load_calibration())
    names = ("weights", "gradients", "optimizer")
    return {name: job.model.total_params * size / GIGA for name, size in zip(names, state_bytes, strict=True)}


def load_of(job: TrainingJob, calibration: Calibration) -> TrainingLoad:
    model = job.model
    routed = min(model.expert_params * model.experts_per_token / max(model.experts, 1), model.matmul_params)
    in_layers = max(model.matmul_params - model.vocab * model.hidden, model.layers * model.hidden)
    weight_bytes, gradient_bytes, optimizer_bytes = _state_bytes(job, calibration)
    return TrainingLoad(
        trunk_flops=_flops_per_param(job) * (model.matmul_params - routed),
        expert_flops=_flops_per_param(job) * routed,
        attention_flops=_attention_flops(job),
        forward_share=2 / _flops_per_param(job),
        trunk_params=max(model.total_params - model.expert_params, 0),
        expert_params=model.expert_params,
        weight_bytes=weight_bytes,
        gradient_bytes=gradient_bytes,
        optimizer_bytes=optimizer_bytes,
        activation_bytes=calibration.assume("activation_bytes_per_column") * in_layers / model.hidden,
        kv_bytes=model.kv_bytes_per_token,
        routed_values=model.routed_values,
        layers=model.layers,
        hidden=model.hidden,
        expert_width=model.expert_width,
        vocab=model.vocab,
        sequence=job.sequence_length,
        batch_sequences=max(job.global_batch_tokens / job.sequence_length, 1),
        columns=in_layers / model.hidden,
        expert_layers=model.moe_layers,
        experts=model.experts,
        is_cast=float(BYTES_PER_VALUE[job.precision] < WEIGHT_BYTES),
        has_adapters=float(job.method != "full"),
        is_packed=float(job.method == "qlora"),
    )


def _flops_per_param(job: TrainingJob) -> float:
    return float(training_flops(1, frozen=job.method != "full"))


def _attention_flops(job: TrainingJob) -> float:
    return float(training_flops(0, attention=causal_attention_flops(job.model, job.sequence_length)))


def _state_bytes(job: TrainingJob, calibration: Calibration) -> tuple[float, float, float]:
    if job.method == "full":
        return WEIGHT_BYTES, GRADIENT_BYTES, OPTIMIZER_BYTES
    adapters = calibration.assume("adapter_share")
    # Frozen weights need no 16-bit copy. FP4 keeps one for each direction of the pass, so takes as much as FP8.
    frozen = calibration.assume("qlora_bits") / 8 if job.method == "qlora" else max(BYTES_PER_VALUE[job.precision], 1)
    return frozen + adapters * WEIGHT_BYTES, adapters * GRADIENT_BYTES, adapters * OPTIMIZER_BYTES
