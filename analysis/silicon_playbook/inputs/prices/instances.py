"""Which accelerator, and how many, each cloud instance holds."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from silicon_playbook.inputs.prices.providers import provider_id
from silicon_playbook.inputs.tables import Columns, SheetRow, parse_rows, read_table
from silicon_playbook.resources import PARAMS_DIR

FILE = Path("catalogue", "instances.csv")

_COLUMNS = Columns(
    ("provider", "instance", "accelerator", "chips"),
    ("gpu", "series", "vcpus", "memory_gib", "gpu_covers_host", "on_demand"),
)


@dataclass(frozen=True)
class Instance:
    provider: str
    name: str
    accelerator: str
    chips: int
    gpu: str = ""
    """Google Cloud prices the GPU, the cores and the memory apart: this is its name for the GPU."""
    series: str = ""
    vcpus: float = 0
    memory_gib: float = 0
    gpu_covers_host: bool = False
    """Whether Google's price for the GPU or TPU pays for the cores and the memory too."""
    on_demand: bool = True
    """False for a machine that must be reserved, booked or taken as spot, whatever a price list files it under."""


def load_instances(workspace: Path | None) -> dict[str, Instance]:
    """By lower-case name, with the workspace's own table laid over the bundled one."""
    own = workspace / FILE if workspace else None
    return _bundled() | (_read(own) if own and own.exists() else {})


@cache
def _bundled() -> dict[str, Instance]:
    return _read(PARAMS_DIR / FILE)


def _read(path: Path) -> dict[str, Instance]:
    return {found.name.lower(): found for found in parse_rows(read_table(path, _COLUMNS).rows, _instance)}


def _instance(row: SheetRow) -> Instance:
    return Instance(
        provider=provider_id(row.need("provider", row.text)),
        name=row.need("instance", row.text),
        accelerator=row.need("accelerator", row.text).lower(),
        chips=row.need("chips", row.count),
        gpu=row.text("gpu"),
        series=row.text("series"),
        vcpus=row.number("vcpus") or 0,
        memory_gib=row.number("memory_gib") or 0,
        gpu_covers_host=bool(row.flag("gpu_covers_host")),
        on_demand=row.flag("on_demand") is not False,
    )
