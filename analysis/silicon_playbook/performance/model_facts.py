"""What `playbook model` says of a model."""

from silicon_playbook.formulas.units import GIGA
from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.calibration import load_calibration
from silicon_playbook.inputs.model import Attention, Model, Quantization
from silicon_playbook.inputs.terms import Precision, TuningMethod
from silicon_playbook.performance.roofline import kv_kept_bytes, stored_weights
from silicon_playbook.performance.training_load import TrainingJob, training_state_gb

USUAL_TOKENS = 8192
_PRECISIONS: tuple[Precision, ...] = ("bf16", "fp8", "fp4", "int4")
_METHODS: tuple[TuningMethod, ...] = ("full", "lora", "qlora")


class ModelFacts(Frozen):
    """Fields that a `Model` has mean the same here. Caches are at 16 bits."""

    id: str
    name: str
    total_params: int
    active_params: int
    matmul_params: int
    kv_bytes_per_token: int
    state_bytes: int
    layers: int
    hidden: int
    max_context: int | None
    experts: int
    experts_per_token: int
    attention: tuple[Attention, ...]
    inferred: bool
    note: str
    source: str
    quantization: Quantization | None
    weights_gb: dict[Precision, float]
    """As stored: with scales, and with the layers that stay at 16 bits."""
    weights_gib: dict[Precision, float]
    training_state_gb: dict[TuningMethod, float]
    tokens: int
    tp: int
    kv_bytes_per_request: int
    """For `tokens`, on each of `tp` chips, with windows applied and any recurrent state."""


def facts_of(model: Model, tokens: int | None = None, tp: int = 1) -> ModelFacts:
    tokens = tokens or min(USUAL_TOKENS, model.max_context or USUAL_TOKENS)
    precisions = (*_PRECISIONS, model.quantization.precision) if model.quantization else _PRECISIONS
    weights = {precision: stored_weights(model, precision, load_calibration()).total_gb for precision in precisions}
    return ModelFacts(
        **{field: getattr(model, field) for field in ModelFacts.model_fields if hasattr(model, field)},
        weights_gb=weights,
        weights_gib={precision: size * GIGA / 2**30 for precision, size in weights.items()},
        training_state_gb={
            method: training_state_gb(TrainingJob(model, tokens, tokens, method=method)) for method in _METHODS
        },
        tokens=tokens,
        tp=tp,
        kv_bytes_per_request=round(float(kv_kept_bytes(model, tokens, tp=tp))),
    )
