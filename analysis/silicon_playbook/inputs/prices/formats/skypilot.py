"""A cloud's `vms.csv` from SkyPilot's catalogue, whose `H100` and `A100` are other cards on other clouds."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from silicon_playbook.inputs.accelerator import Accelerator, AcceleratorMatch, find_accelerator
from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.prices.formats.gcp_skus import GoogleMachines
from silicon_playbook.inputs.prices.price import first_few
from silicon_playbook.inputs.prices.providers import Instance, known_providers, provider_id
from silicon_playbook.inputs.prices.reading import (
    NO_ACCELERATOR,
    NOT_ON_DEMAND,
    PriceCollector,
    PriceContext,
    PriceFile,
)
from silicon_playbook.inputs.tables import Columns, SheetRow, parse_rows
from silicon_playbook.inputs.terms import Procurement

NAME = "SkyPilot catalogue"

_COLUMNS = Columns(
    ("InstanceType", "AcceleratorName", "AcceleratorCount", "Price", "Region"),
    ("SpotPrice", "AvailabilityZone", "GpuInfo", "Generation"),
    loose_end="Generation",
)
_PRICES: dict[Procurement, str] = {"on-demand": "Price", "spot": "SpotPrice"}
_TPU_PLACEHOLDER_USD = 700
_TPU = re.compile(r"tpu-(v?[0-9][a-z0-9]*)-([0-9]{1,5})")
_TPU_SIZED_IN_CORES = ("v2", "v3", "v4", "v5p", "v7x", "7x")
_AUCTIONS = ("mithril",)
"""Clouds that sell by bidding. SkyPilot writes the least bid in both columns of prices."""
_INSTANCE_STYLES = {
    "aws": re.compile(r"[a-z][a-z0-9-]*\.([0-9]*x?large|metal.*|medium|small|micro|nano)"),
    "azure": re.compile(r"Standard_.+"),
    "gcp": re.compile(r"[a-z][0-9][a-z]?-(standard|high[a-z]+|[a-z]+gpu)-.+"),
    "lambda": re.compile(r"[cg]pu_[0-9]+x_.+"),
    "mithril": re.compile(r"[a-z0-9-]+\.(sxm|pcie)[0-9]?\.[0-9]+x"),
}

_Hosts = dict[tuple[str, str, str], SheetRow]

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


def recognises(file: PriceFile) -> bool:
    return file.has(_COLUMNS)


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    rows = file.read(_COLUMNS).rows
    if not rows:
        return
    provider = _provider(file, rows)
    hosts = {(row.text("InstanceType"), *_place(row)): row for row in rows if not row.text("AcceleratorName")}
    names = {normalise(row.text("AcceleratorName")) for row in rows}

    def read_row(row: SheetRow) -> None:
        for instance, host in _offers(row, provider, hosts, names, context, findings):
            for procurement in _PRICES:
                _add(row, host, instance, procurement, findings)

    parse_rows(rows, read_row)
    doubtful = [
        f"{row.text('AcceleratorName')} in {row.text('Region')} has a spot price above its on-demand price"
        for row in rows
        if not row.text("InstanceType") and (row.number("SpotPrice") or 0) > (row.number("Price") or math.inf)
    ]
    # Adding the host can hide this, so the check of whole instances does not find it.
    findings.warnings += first_few(doubtful, "have a spot price above on-demand")


def _provider(file: PriceFile, rows: Sequence[SheetRow]) -> str:
    """The file does not name its cloud, so its name, its folder or its style of instance names must."""
    path = file.path.resolve()
    named = re.fullmatch(r"(?:[0-9]+-)?(?:skypilot[-_])?(.+)[-_]vms\..*", path.name)
    names = {row.text("InstanceType") for row in rows} - {""}
    styles = Counter(cloud for name in names for cloud, style in _INSTANCE_STYLES.items() if style.fullmatch(name))
    known = named[1] if named and normalise(named[1]) in known_providers() else None
    if known or not names:
        return provider_id(known or "gcp")
    if styles and styles.most_common(1)[0][1] * 2 >= len(names):
        return styles.most_common(1)[0][0]
    if named or normalise(path.parent.name) in known_providers():
        return provider_id(named[1] if named else path.parent.name)
    raise file.error("does not show which cloud it is for; name it after the cloud, as in nebius-vms.csv")


def _place(row: SheetRow) -> tuple[str, str]:
    return row.text("Region"), row.text("AvailabilityZone")


def _offers(
    row: SheetRow, provider: str, hosts: _Hosts, names: Collection[str], context: PriceContext, findings: PriceCollector
) -> Iterator[tuple[Instance, SheetRow | None]]:
    """The instances that a row prices, each with the row of its host where that is priced apart."""
    name, listed = row.text("InstanceType"), row.text("AcceleratorName")
    known = context.instances.get(name.lower())
    if known and known.gpu and not listed:
        return
    if known:
        yield replace(known, provider=provider), None
    elif not listed:
        findings.skip(NO_ACCELERATOR, name)
    elif tpu := _TPU.fullmatch(listed):
        chips = max(1, int(tpu[2]) // (2 if tpu[1] in _TPU_SIZED_IN_CORES else 1))
        yield Instance(provider, listed, _tpu_id(tpu[1], context), chips), None
    elif (row.number("AcceleratorCount") or 0) % 1:
        findings.skip("a share of one GPU", name or listed)
    else:
        chips = row.need("AcceleratorCount", row.count)
        fitting = [] if name or provider != "gcp" else GoogleMachines(context.instances.values()).holding(listed)
        if paired := _with_hosts(row, [machine for machine in fitting if machine.chips == chips], hosts):
            yield from paired
            return
        card = card_of(row, provider, names, context.accelerators)
        findings.warnings += [card.note] if card.note else []
        on_demand = not fitting or any(machine.on_demand for machine in fitting)
        yield Instance(provider, name, card.id, chips, on_demand=on_demand), None


def _with_hosts(row: SheetRow, fitting: Sequence[Instance], hosts: _Hosts) -> list[tuple[Instance, SheetRow | None]]:
    paired = ((machine, hosts.get((machine.name, *_place(row)))) for machine in fitting)
    return [
        (machine, None if machine.gpu_covers_host else host)
        for machine, host in paired
        if host or machine.gpu_covers_host
    ]


def _tpu_id(version: str, context: PriceContext) -> str:
    try:
        return find_accelerator(f"tpu-{version}", context.accelerators).id
    except ValueError:
        return f"tpu-{version}"


def _add(
    row: SheetRow, host: SheetRow | None, instance: Instance, procurement: Procurement, findings: PriceCollector
) -> None:
    column, (region, zone) = _PRICES[procurement], _place(row)
    usd, host_usd = row.number(column), host.number(column) if host else 0
    if usd is None or host_usd is None:
        if procurement == "on-demand":
            findings.skip("no on-demand price", f"{instance.name} in {region}")
        return
    is_bid = normalise(instance.provider).startswith(_AUCTIONS)
    if procurement == "on-demand" and (is_bid or not instance.on_demand):
        reason = "a minimum bid, which is no on-demand price; as a spot price it is the least that you may pay"
        findings.skip(
            reason if is_bid else NOT_ON_DEMAND, f"{instance.name or instance.accelerator} in {region}", warn=True
        )
        return
    if usd == _TPU_PLACEHOLDER_USD and instance.accelerator.startswith("tpu"):
        findings.skip("a price of 700 is a placeholder", f"{instance.name} in {zone or region}", warn=True)
        return
    if min(usd, host_usd) < 0:
        raise (host if host and host_usd < 0 else row).error("a price cannot be negative", column)
    try:
        price = findings.rental(
            instance,
            procurement,
            usd and usd + host_usd,
            region=region,
            zone=zone if procurement == "spot" else "",
            includes_host=bool(instance.name),
            note="The minimum bid" if is_bid else "",
        )
    except ValueError as error:
        raise row.error(str(error), column) from None
    findings.add(price)


_INFO_SIZE, _INFO_TOTAL = (
    re.compile(rf"""['"]{key}['"]: *['"]?([0-9]{{1,9}})""") for key in ("SizeInMiB", "TotalGpuMemoryInMiB")
)


def card_of(
    row: SheetRow, provider: str, names: Collection[str], accelerators: Mapping[str, Accelerator]
) -> AcceleratorMatch:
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
        return AcceleratorMatch((spelling if board in ("nvl", "ws") else listed).lower().replace(" ", "-"))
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


def _by_memory(
    match: AcceleratorMatch, listed: str, sizes: list[float], accelerators: Mapping[str, Accelerator]
) -> AcceleratorMatch:
    named = accelerators[match.id]
    family = named.id.partition("-")[0]
    variants = [chip for chip in accelerators.values() if chip.id.partition("-")[0] == family and not family.isalpha()]
    for gb in sizes:
        for chip in (named, *variants):
            if chip.memory_gb and abs(gb / chip.memory_gb - 1) <= _SAME_MEMORY:
                # Where memory alone tells the variants apart, no choice is left to warn of.
                alike = [other for other in variants if other.memory_gb == chip.memory_gb]
                return match if chip is named and len(alike) != 1 else AcceleratorMatch(chip.id)
    if sizes and max(sizes) < _LEAST_OF_A_WHOLE_CARD * (named.memory_gb or 0):
        return AcceleratorMatch(f"{listed.lower().replace(' ', '-')}-{max(sizes):.0f}gb")
    return match
