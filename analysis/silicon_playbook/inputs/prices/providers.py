"""The providers that are known by name, and the accelerators that their instances hold."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import cast

from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.tables import Columns, SheetRow, parse_rows, read_table
from silicon_playbook.inputs.terms import OfferClass, Procurement
from silicon_playbook.resources import PARAMS_DIR

_PROVIDER_COLUMNS = Columns(("provider", "name", "aliases", "offer_class", "serves_on"))

INSTANCES_FILE = Path("catalogue", "instances.csv")

_INSTANCE_COLUMNS = Columns(
    ("provider", "instance", "accelerator", "chips"),
    ("gpu", "series", "vcpus", "memory_gib", "gpu_covers_host", "on_demand"),
)


@dataclass(frozen=True)
class Provider:
    id: str
    name: str
    offer_class: OfferClass | None = None
    serves_on: str | None = None


@cache
def known_providers() -> dict[str, Provider]:
    """The providers of the catalogue, by each of their normalised spellings."""
    providers = {}
    for row in read_table(PARAMS_DIR / "catalogue" / "providers.csv", _PROVIDER_COLUMNS).rows:
        offer_class = cast(OfferClass | None, row.text("offer_class") or None)
        provider = Provider(row.text("provider"), row.text("name"), offer_class, row.text("serves_on") or None)
        for spelling in filter(None, (provider.id, provider.name, *row.text("aliases").split("|"))):
            providers[normalise(spelling)] = provider
    return providers


@lru_cache(maxsize=4096)
def find_provider(spelling: str) -> Provider:
    """The provider that is spelt so. One that is not known keeps the user's spelling."""
    return known_providers().get(normalise(spelling)) or Provider(spelling, spelling)


def provider_id(spelling: str) -> str:
    return find_provider(spelling).id


def provider_name(spelling: str) -> str:
    return find_provider(spelling).name


def usual_class(provider: str, procurement: Procurement) -> OfferClass:
    """The class of that provider's offers, for a price that does not state one."""
    known = find_provider(provider).offer_class
    if procurement == "purchase":
        return known if known in ("estimate", "cross-check") else "list"
    return known or "gpu-cloud"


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
    """The cloud instances by lower-case name, with the workspace's own table laid over the bundled one."""
    own = workspace / INSTANCES_FILE if workspace else None
    return _bundled_instances() | (_read_instances(own) if own and own.exists() else {})


@cache
def _bundled_instances() -> dict[str, Instance]:
    return _read_instances(PARAMS_DIR / INSTANCES_FILE)


def _read_instances(path: Path) -> dict[str, Instance]:
    return {found.name.lower(): found for found in parse_rows(read_table(path, _INSTANCE_COLUMNS).rows, _instance)}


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
