"""How a checkpoint's weights are stored."""

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.terms import Precision


class Quantization(Frozen):
    precision: Precision
