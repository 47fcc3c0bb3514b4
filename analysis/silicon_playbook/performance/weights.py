"""The size of a model's weights as they are stored."""

from typing import NamedTuple

from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance.roofline import BYTES_PER_VALUE


class StoredWeights(NamedTuple):
    """In bytes."""

    trunk: float
    """Read in every step."""
    lookup: float
    """An input embedding, of which a token reads one row."""
    experts: float


def stored_bytes_per_param(precision: Precision, calibration: Calibration) -> float:
    """4-bit weights carry a scale for each small block."""
    size = BYTES_PER_VALUE[precision]
    return calibration.assume("stored_4_bit_bits") / 8 if size < 1 else size


def stored_weights(model: Model, precision: Precision, calibration: Calibration) -> StoredWeights:
    size = stored_bytes_per_param(precision, calibration)
    head = min(model.vocab * model.hidden, model.matmul_params)
    in_layers = max(model.total_params - model.expert_params - model.lookup_params - head, 0)
    # Quantizers spare the embeddings, and FP4 checkpoints of a mixture of experts spare all but the experts.
    embedding_size = 1 if precision == "int4" else 2
    trunk_size = 2 if precision == "fp4" and model.is_moe else size
    return StoredWeights(
        in_layers * trunk_size + head * embedding_size, model.lookup_params * embedding_size, model.expert_params * size
    )
