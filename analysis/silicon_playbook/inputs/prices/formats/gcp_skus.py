"""What the description of a Google Cloud SKU means, in the price list or on a bill."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.prices.providers import Instance
from silicon_playbook.inputs.terms import Procurement

SPECIAL = re.compile(r"\bReserved\b|\bDWS\b|Sole Tenancy|vGPU|Workstation", re.I)
"""A reservation's own line, a whole host or a share of a GPU, unless the description names a procurement."""

_PROCUREMENTS: dict[Procurement, re.Pattern[str]] = {
    "block": re.compile(r"\bCalendar\b", re.I),
    "flex-start": re.compile(r"Defined Duration|Flex[- ]?start|\bDWS Flex\b", re.I),
    "spot": re.compile(r"\bSpot\b|Preemptible", re.I),
    "reserved-1y": re.compile(r"^Commitment .* for 1 Year", re.I),
    "reserved-3y": re.compile(r"^Commitment .* for 3 Year", re.I),
}
_TERMS = re.compile(
    r"Commitment v[0-9]:|attached to .*?VMs|(\b(in|for) )?(DWS )?(Calendar|Flex([- ]?start)?)( Mode)?:?"
    r"|Defined Duration:?|\b(DWS|Spot|Preemptible|Reserved)\b:?",
    re.I,
)
_PLACE = re.compile(r" (running )?in .*", re.I)
_GPU = re.compile(
    r"(?:[AG][0-9]\w*(?: Max)? )?(?:Nvidia )?(?:Tesla )?(?P<model>[A-Z]{1,2}[0-9]{1,3})"
    r"(?P<variant>(?: [0-9]+ ?GB| Plus| Mega)*) (?:GPU|\(1 gpu slice\))",
    re.I,
)
_RTX_PRO = re.compile(r"(G4 )?(Nvidia )?RTX (PRO 6000( 96 ?GB)?|6000 96 ?GB)( GPU)?", re.I)
_HOST = re.compile(r"(?P<series>\w+) (?:Instance )?(?P<part>Core|Cpu|Ram)", re.I)


class MachinePart(NamedTuple):
    kind: Literal["gpu", "core", "ram"]
    name: str
    """The accelerator's name or the machine's series, normalised."""


def procurement_in(description: str) -> Procurement | None:
    """The procurement that a description names. It outranks `usageType`, which says OnDemand for some others too."""
    return next((name for name, words in _PROCUREMENTS.items() if words.search(description)), None)


class GoogleMachines:
    """The machine types that Google prices part by part."""

    def __init__(self, instances: Iterable[Instance]) -> None:
        self._machines = [instance for instance in instances if instance.gpu]
        self._gpus = {normalise(machine.gpu) for machine in self._machines}
        self._series = {normalise(machine.series) for machine in self._machines}

    def part_in(self, description: str) -> MachinePart | None:
        if SPECIAL.search(description) and procurement_in(description) not in ("block", "flex-start"):
            return None
        item = _PLACE.sub("", " ".join(_TERMS.sub(" ", description[:300]).split()))
        if gpu := _GPU.fullmatch(item):
            model, variant = gpu["model"].lower(), normalise(gpu["variant"])
            if "mega" in variant or "plus" in variant:
                return MachinePart("gpu", f"{model}mega")
            return MachinePart("gpu", model + variant if model + variant in self._gpus else model)
        if _RTX_PRO.fullmatch(item):
            return MachinePart("gpu", "rtxpro6000")
        if item.lower().startswith("tpu") and normalise(item) in self._gpus:
            return MachinePart("gpu", normalise(item))
        if (host := _HOST.fullmatch(item)) and normalise(host["series"]) in self._series:
            return MachinePart("ram" if host["part"].lower() == "ram" else "core", normalise(host["series"]))
        return None

    def holding(self, gpu: str) -> list[Instance]:
        return [machine for machine in self._machines if normalise(machine.gpu) == normalise(gpu)]

    def alone(self, gpu: str) -> Instance:
        """One GPU without its machine."""
        fitting = self.holding(gpu)
        return Instance("gcp", "", fitting[0].accelerator if fitting else gpu, 1, fitting[0].gpu if fitting else gpu)


def parts_of(machine: Instance) -> dict[MachinePart, float]:
    """How many of each part it is charged for."""
    gpus: dict[MachinePart, float] = {MachinePart("gpu", normalise(machine.gpu)): machine.chips}
    if machine.gpu_covers_host or not machine.name:
        return gpus
    series = normalise(machine.series)
    return gpus | {MachinePart("core", series): machine.vcpus, MachinePart("ram", series): machine.memory_gib}


def usd_an_hour(machine: Instance, rate: Callable[[MachinePart], float | None]) -> float | None:
    """The whole machine's price in US dollars an hour, or None unless every part has a price."""
    total = 0.0
    for part, count in parts_of(machine).items():
        usd = rate(part)
        if usd is None or (usd == 0 and part.kind == "gpu"):
            return None
        total += count * usd
    return total
