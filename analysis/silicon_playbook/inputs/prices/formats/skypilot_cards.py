"""Which card a row of SkyPilot's catalogue means. Its `H100` and `A100` are other cards on other clouds."""

import re
from collections.abc import Collection, Mapping

from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.accelerators import Match, find_accelerator
from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.tables import SheetRow

# These sellers write SXM wherever they mean it.
_PLAIN_H100_IS_PCIE = ("runpod", "shadeform", "hyperstack")
_PLAIN_A100_GB = 40
_SAME_MEMORY = 0.1
_LEAST_OF_A_WHOLE_CARD = 0.6

# NVLink bridges join PCIe cards too, and NVL72 is a rack.
_BOARD = re.compile(r"sxm|pcie|nvl(?!ink|72|36)", re.I)
_WORKSTATION = re.compile(r"6000[-_ ]?(blackwell[-_ ]?)?(ws|wk|workstation)", re.I)
_STATED_GB = re.compile(
    r"[a-z][0-9]{2,3}(?:[-_. ]?(?:sxm[0-9]?|pcie|nvlink|nvl))?[-_. ]([0-9]{2,3}) ?gb?(?![a-z])", re.I
)
_INFO_NAME = re.compile(r"""['"]Name['"]: *['"]([^'"]*)""")
_INFO_SIZE, _INFO_TOTAL = (
    re.compile(rf"""['"]{key}['"]: *['"]?([0-9]{{1,9}})""") for key in ("SizeInMiB", "TotalGpuMemoryInMiB")
)


def card_of(row: SheetRow, provider: str, names: Collection[str], accelerators: Mapping[str, Accelerator]) -> Match:
    """`names` are all the file's accelerators, normalised. A card that the catalogue lacks gets an id of its own."""
    listed, instance = row.text("AcceleratorName"), row.text("InstanceType")
    described = _INFO_NAME.search(row.text("GpuInfo"))
    evidence = " | ".join((listed, described[1] if described else "", instance))
    stated = _STATED_GB.search(evidence)
    sizes = [float(stated[1])] if stated else _sizes_gb(row)
    board = found[0].lower() if (found := _BOARD.search(evidence)) else ""
    if normalise(listed) == "h100" and not board:
        seller = normalise(provider), normalise(instance)
        board = "pcie" if "h100sxm" in names or any(name.startswith(_PLAIN_H100_IS_PCIE) for name in seller) else ""
    if normalise(listed) == "rtxpro6000" and _WORKSTATION.search(evidence):
        board = "ws"
    spelling = listed if board in listed.lower() else f"{listed} {board}"
    try:
        match = find_accelerator(spelling, accelerators)
    except ValueError:
        return Match((spelling if board in ("nvl", "ws") else listed).lower().replace(" ", "-"))
    if normalise(listed).startswith("a100") and not sizes:
        sizes = [_PLAIN_A100_GB]
    return _by_memory(match, listed, sizes, accelerators)


def _sizes_gb(row: SheetRow) -> list[float]:
    """One card's memory, the likelier reading first. Some clouds write GiB for MiB, or the machine's for the card's."""
    info, cards = row.text("GpuInfo"), row.number("AcceleratorCount") or 1
    size, total = (int(found[1]) if (found := key.search(info)) else 0 for key in (_INFO_SIZE, _INFO_TOTAL))
    if not size:
        return []
    gb = size / 1024 if size > 4096 else size
    return [gb / cards, gb] if size == total else [gb, gb / cards]


def _by_memory(match: Match, listed: str, sizes: list[float], accelerators: Mapping[str, Accelerator]) -> Match:
    named = accelerators[match.id]
    family = named.id.partition("-")[0]
    variants = [chip for chip in accelerators.values() if chip.id.partition("-")[0] == family and not family.isalpha()]
    for gb in sizes:
        for chip in (named, *variants):
            if chip.memory_gb and abs(gb / chip.memory_gb - 1) <= _SAME_MEMORY:
                # Where memory alone tells the variants apart, no choice is left to warn of.
                alike = [other for other in variants if other.memory_gb == chip.memory_gb]
                return match if chip is named and len(alike) != 1 else Match(chip.id)
    if sizes and max(sizes) < _LEAST_OF_A_WHOLE_CARD * (named.memory_gb or 0):
        return Match(f"{listed.lower().replace(' ', '-')}-{max(sizes):.0f}gb")
    return match
