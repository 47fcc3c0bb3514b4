"""The Google Cloud Billing Catalog, where a machine's GPUs, cores and memory are priced apart."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from silicon_playbook.inputs.dates import parse_date
from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.prices.formats.gcp_skus import (
    SPECIAL,
    GoogleMachines,
    MachinePart,
    parts_of,
    procurement_in,
    usd_an_hour,
)
from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.inputs.prices.providers import Instance
from silicon_playbook.inputs.prices.reading import (
    NO_ACCELERATOR,
    NOT_ON_DEMAND,
    PriceCollector,
    PriceContext,
    PriceFile,
    today_and_later,
)
from silicon_playbook.inputs.terms import Procurement

NAME = "Google Cloud Billing Catalog"

_USAGE: dict[str, Procurement] = {
    "OnDemand": "on-demand",
    "Preemptible": "spot",
    "Commit1Yr": "reserved-1y",
    "Commit3Yr": "reserved-3y",
}
_UNITS = {"gpu": "h", "core": "h", "ram": "GiBy.h"}


class _Camel(ForeignDocument):
    model_config = ConfigDict(alias_generator=to_camel)


class _Money(_Camel):
    currency_code: ForeignText = "USD"
    units: float = 0
    nanos: float = 0


class _Rate(_Camel):
    unit_price: _Money


class _Expression(_Camel):
    usage_unit: ForeignText = ""
    tiered_rates: tuple[_Rate, ...] = ()


class _Pricing(_Camel):
    pricing_expression: _Expression
    effective_time: str = ""


class _Category(_Camel):
    resource_group: ForeignText = ""
    usage_type: ForeignText = ""


class _Sku(_Camel):
    description: ForeignText
    category: _Category = _Category.model_construct()
    service_regions: tuple[ForeignText, ...] = ()
    pricing_info: tuple[_Pricing, ...] = ()


_Rates = dict[tuple[MachinePart, str, Procurement], dict[date, float]]
"""By part, region and procurement, and then by the day from which each holds."""


def recognises(file: PriceFile) -> bool:
    return file.mentions("skus", "pricingInfo")


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    machines = GoogleMachines(context.instances.values())
    rates: _Rates = {}
    for number, item in enumerate(file.listed("skus"), 1):
        for key, by_start in _rates_of(parse_record(_Sku, item, f"SKU {number}"), machines, findings).items():
            rates[key] = rates.get(key, {}) | by_start
    for (part, region, procurement), by_start in rates.items():
        if part.kind != "gpu":
            continue
        fitting, alone = machines.holding(part.name), machines.alone(part.name)
        if not any(by_start.values()):
            findings.rental(alone, procurement, 0)
        elif procurement == "on-demand" and fitting and not any(machine.on_demand for machine in fitting):
            findings.skip(NOT_ON_DEMAND, f"{fitting[0].name} in {region}", warn=True)
        else:
            for machine in fitting if any(machine.gpu_covers_host for machine in fitting) else (*fitting, alone):
                for price in today_and_later(_prices(machine, region, procurement, rates, findings), context.today):
                    # The Mega part is sold only in its own machine, so by itself it must not stand for the plain H100.
                    findings.add(price, alternative=machine is alone and part.name.endswith("mega"))
    if file.continues("nextPageToken"):
        findings.one_page("nextPageToken")


def _prices(
    machine: Instance, region: str, procurement: Procurement, rates: _Rates, findings: PriceCollector
) -> dict[date, Price | None]:
    """A new price from each day on which that of one of its parts changes."""
    own = {part: rates.get((part, region, procurement), {}) for part in parts_of(machine)}
    about: dict[str, Any] = {} if machine.name else {"includes_host": False, "note": f"{machine.gpu.upper()}, GPU only"}
    prices = {}
    for day in {start for by_start in own.values() for start in by_start}:
        in_force = {part: by_start[max(begun)] for part, by_start in own.items() if (begun := _begun(by_start, day))}
        if usd := usd_an_hour(machine, in_force.get):
            as_of = day if day > date.min else None
            prices[day] = findings.rental(machine, procurement, usd, region=region, as_of=as_of, **about)
    return prices


def _begun(starts: Iterable[date], day: date) -> list[date]:
    return [start for start in starts if start <= day]


def _rates_of(sku: _Sku, machines: GoogleMachines, findings: PriceCollector) -> _Rates:
    part = machines.part_in(sku.description)
    procurement = procurement_in(sku.description) or _USAGE.get(sku.category.usage_type)
    priced = [pricing for pricing in sku.pricing_info if pricing.pricing_expression.tiered_rates]
    if not priced:
        findings.skip("no price", sku.description)
    by_start = {}
    for pricing in sorted(priced, key=lambda pricing: pricing.effective_time):
        money = pricing.pricing_expression.tiered_rates[-1].unit_price
        if money.currency_code != "USD":
            findings.skip_foreign(money.currency_code, sku.description, needed=part is not None)
        elif part is None:
            findings.skip(_why_not(sku), sku.description)
        elif procurement is None or pricing.pricing_expression.usage_unit not in (_UNITS[part.kind], ""):
            findings.skip("a term or unit that is not modelled", sku.description)
        elif min(money.units, money.nanos) < 0:
            raise ValueError(f"the price of {sku.description!r} cannot be negative")
        else:
            start = parse_date(pricing.effective_time) if pricing.effective_time else date.min
            by_start[start] = money.units + money.nanos / 1e9
            continue
        return {}
    if not (part and procurement and by_start):
        return {}
    return {(part, region, procurement): by_start for region in sku.service_regions}


def _why_not(sku: _Sku) -> str:
    if sku.category.resource_group not in ("GPU", "TPU"):
        return NO_ACCELERATOR
    if SPECIAL.search(sku.description):
        return "a reservation's own line or a share of a GPU"
    return "an accelerator whose description is not understood"
