"""One accelerator of the catalogue, in common units, with the source of every figure."""

from datetime import date
from operator import attrgetter
from typing import Literal

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.terms import Basis


class SourcedFigure(Frozen):
    """A figure as its source gives it."""

    field: str
    value: str
    unit: str = ""
    basis: Basis
    source: str = ""
    as_of: str = ""
    note: str = ""


class Accelerator(Frozen):
    """Peaks are dense, bandwidths one-way, GB decimal. `None` is unknown or unsupported, never zero."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    default_for: tuple[str, ...] = ()
    """Family names, such as H100, that are taken to mean this variant."""
    platform: str
    design: Literal["gpu", "systolic", "wafer", "lpu", "soc", "npu"]
    market: Literal["datacentre", "consumer", "edge", "captive"]
    kin: str | None = None
    """The accelerator whose calibration it borrows where it has little evidence of its own."""
    trains: bool = True
    runs_language_models: bool = True
    bf16_tflops: float | None = None
    fp8_tflops: float | None = None
    fp4_tflops: float | None = None
    int8_tops: float | None = None
    npu_tops: float | None = None
    """The peak of a neural engine that stands beside the GPU."""
    memory_gb: float | None = None
    memory_bandwidth_gb_s: float | None = None
    tdp_w: float | None = None
    chips_per_node: int = 1
    scale_up_domain: int = 1
    scale_up_gb_s: float | None = None
    scale_up_pair_gb_s: float | None = None
    scale_out_gb_s: float | None = None
    node_power_kw: float | None = None
    """The most that a whole node or edge device draws."""
    rack_power_kw: float | None = None
    """Set only where the unit of sale is a whole rack."""
    rack_units: float | None = None
    cooling: Literal["air", "liquid"] | None = None
    available_from: date | None = None
    """The first day on which it can be had. For a date given as a quarter or a half, the day after that ends."""
    announced: bool = False
    """Whether no source confirms that it ships."""
    discontinued: bool = False
    figures: tuple[SourcedFigure, ...] = ()

    # By id, and without a Python call: the analysis keys its memory by accelerator millions of times.
    __hash__ = property(attrgetter("id.__hash__"))
