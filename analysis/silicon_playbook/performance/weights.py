"""The size of a model's weights as they are stored, and the chips that run them."""

from collections.abc import Iterable
from typing import NamedTuple

from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import PLAIN_BITS, Bits, Model, weight_formats
from silicon_playbook.inputs.models.checkpoint import params_by_part
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance.roofline import BYTES_PER_VALUE, peak_tflops


class StoredWeights(NamedTuple):
    """In bytes."""

    trunk: float
    """Read in every step."""
    lookup: float
    """An input embedding, of which a token reads one row."""
    experts: float

    @property
    def total_gb(self) -> float:
        return sum(self) / GIGA


def runs_weights(accelerator: Accelerator, precision: Precision) -> bool:
    """Whether it serves a language model stored in that format: in its own arithmetic, or widened to 16 bits."""
    if peak_tflops(accelerator, precision):
        return True
    rule, platform = weight_formats()["weight_only"].get(precision), accelerator.platform
    if not (rule and accelerator.bf16_tflops):
        return False
    return platform in rule.get("only_platforms", [platform]) and platform not in rule.get("except_platforms", [])


def precisions_to_serve(accelerator: Accelerator, model: Model, accepted: Iterable[Precision]) -> list[Precision]:
    """Those that it runs. A quantized checkpoint gains no quality at 16 bits, so is widened only where it must be."""
    runs = [name for name in dict.fromkeys(accepted) if runs_weights(accelerator, name)]
    is_as_shipped = model.quantization is not None and model.quantization.precision in runs
    return [name for name in runs if not (is_as_shipped and BYTES_PER_VALUE[name] > 1)]


def stored_bytes_per_param(precision: Precision, calibration: Calibration) -> float:
    """4-bit weights carry a scale for each small block."""
    if precision == "int4":
        return float(weight_formats()["usual"]["int4_bits"]) / 8
    return calibration.assume("stored_4_bit_bits") / 8 if precision == "fp4" else BYTES_PER_VALUE[precision]


def stored_bits(model: Model, precision: Precision, calibration: Calibration) -> Bits:
    """Those of its checkpoint at the precision in which it ships, and the usual recipe at any other."""
    if model.quantization and model.quantization.precision == precision:
        return model.quantization.bits
    bits = 8 * stored_bytes_per_param(precision, calibration)
    # Quantizers spare the embeddings, and FP4 checkpoints of a mixture of experts spare all but the experts.
    trunk = PLAIN_BITS if precision == "fp4" and model.is_moe else bits
    return Bits(attention=trunk, feed_forward=trunk, shared_experts=trunk, experts=bits)


def stored_weights(model: Model, precision: Precision, calibration: Calibration) -> StoredWeights:
    params, bits = params_by_part(model), stored_bits(model, precision, calibration)
    sizes = {part: count * getattr(bits, part) / 8 for part, count in params.items()}
    lookup, experts = sizes.pop("embedding"), sizes.pop("experts")
    routers = max(model.total_params - sum(params.values()), 0) * PLAIN_BITS / 8
    return StoredWeights(sum(sizes.values()) + routers, lookup, experts)
