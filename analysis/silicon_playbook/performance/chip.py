"""An accelerator as the models see it: plain numbers, or arrays of them for many runs at once."""

from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.formulas.units import GIGA, TERA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration


class Chip(NamedTuple):
    """One chip's limits, in FLOPs, bytes and seconds."""

    peak_flops: Values
    attention_peak_flops: Values
    memory_bytes: Values
    bandwidth_bytes_s: Values
    node: Values
    """The chips in a node; `domain`, those that share its fastest links."""
    domain: Values
    scale_up: Values
    """In bytes a second for each chip, as are the other links."""
    scale_up_pair: Values
    pcie: Values
    scale_out: Values

    def link(self, span: Values) -> Floats:
        """The bytes a second of each chip in a group of neighbours. In a mesh, a small group has fewer links."""
        in_domain = np.minimum(self.scale_up, self.scale_up_pair * np.maximum(span - 1, 1))
        return np.where(span <= self.domain, in_domain, np.where(span <= self.node, self.pcie, self.scale_out))


def chip_of(accelerator: Accelerator, tflops: float, calibration: Calibration) -> Chip:
    """The accelerator's figures. A link with no figure is taken to be PCIe in a node and plain Ethernet beyond it."""
    pcie = calibration.assume("pcie_gb_s")
    scale_up = accelerator.scale_up_gb_s or pcie
    return Chip(
        peak_flops=tflops * TERA,
        attention_peak_flops=(accelerator.bf16_tflops or tflops) * TERA,
        memory_bytes=(accelerator.memory_gb or 0) * GIGA,
        bandwidth_bytes_s=(accelerator.memory_bandwidth_gb_s or 0) * GIGA,
        node=accelerator.chips_per_node,
        domain=accelerator.scale_up_domain,
        scale_up=scale_up * GIGA,
        scale_up_pair=(accelerator.scale_up_pair_gb_s or scale_up) * GIGA,
        pcie=min(pcie, scale_up) * GIGA,
        scale_out=(accelerator.scale_out_gb_s or calibration.assume("ethernet_gb_s")) * GIGA,
    )


def most_joined_chips(accelerator: Accelerator) -> float:
    """The most chips that one job can span. With no figure for a scale-out link, it stays within a node."""
    if accelerator.market == "edge":
        return 1
    return np.inf if accelerator.scale_out_gb_s else max(accelerator.chips_per_node, accelerator.scale_up_domain)


def holds_weights_in_sram(accelerator: Accelerator) -> bool:
    return accelerator.design in ("wafer", "lpu")
