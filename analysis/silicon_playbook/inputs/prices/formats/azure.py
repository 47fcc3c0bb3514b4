"""The answer of Azure's Retail Prices API."""

import re
from collections import defaultdict
from datetime import date

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from silicon_playbook.inputs.dates import parse_date
from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.prices.price import HOURS_A_YEAR, TERM_YEARS, Price
from silicon_playbook.inputs.prices.providers import Instance
from silicon_playbook.inputs.prices.reading import (
    NO_ACCELERATOR,
    PriceCollector,
    PriceContext,
    PriceFile,
    today_and_later,
)
from silicon_playbook.inputs.terms import Procurement

NAME = "Azure Retail Prices"

_TERMS: dict[str, Procurement] = {"1 Year": "reserved-1y", "3 Years": "reserved-3y"}
_HOURS = re.compile(r"([1-9][0-9]{0,3})[ /]Hours?")
_GPU_SERIES = re.compile(r"Standard_N[CDGV]", re.I)


class _Item(ForeignDocument):
    model_config = ConfigDict(alias_generator=to_camel)

    retail_price: float = Field(strict=True)
    arm_sku_name: ForeignText | None = None
    arm_region_name: ForeignText = ""
    type: ForeignText = "Consumption"
    currency_code: ForeignText = ""
    unit_of_measure: ForeignText = "1 Hour"
    meter_name: ForeignText = ""
    sku_name: ForeignText = ""
    product_name: ForeignText = ""
    reservation_term: ForeignText | None = None
    effective_start_date: str = ""
    tier_minimum_units: float | None = None

    @property
    def start(self) -> date:
        return parse_date(self.effective_start_date) if self.effective_start_date else date.min


def recognises(file: PriceFile) -> bool:
    return file.mentions("armSkuName", "retailPrice", "NextPageLink")


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    items = [parse_record(_Item, item, f"item {number}") for number, item in enumerate(file.listed("Items"), 1)]
    envelope = file.documents[0] if isinstance(file.documents[0], dict) else {}
    # An item is dated by its last change. The newest that has begun is the nearest to the day of the download.
    as_of = max((item.start for item in items if date.min < item.start <= context.today), default=None)
    offers: dict[tuple[Instance, str, Procurement], dict[date, Price | None]] = defaultdict(dict)
    for item in items:
        instance = _instance(item, context, findings)
        procurement = instance and _procurement(item, findings)
        currency = item.currency_code or str(envelope.get("BillingCurrency") or "USD")
        if instance and procurement and currency != "USD":
            findings.skip_foreign(currency, instance.name)
        elif instance and procurement:
            usd, region = item.retail_price / _hours(item, procurement), item.arm_region_name
            price = findings.rental(instance, procurement, usd, region=region, as_of=as_of)
            offers[instance, region, procurement][item.start] = price
    for by_start in offers.values():
        findings.prices += today_and_later(by_start, context.today)
    if file.continues("NextPageLink"):
        findings.one_page("NextPageLink")


def _hours(item: _Item, procurement: Procurement) -> int:
    """A reservation's price is for its whole term, although its unit says "1 Hour"."""
    if procurement in TERM_YEARS:
        return HOURS_A_YEAR * TERM_YEARS[procurement]
    block = _HOURS.fullmatch(item.unit_of_measure)
    return int(block[1]) if block else 1


def _instance(item: _Item, context: PriceContext, findings: PriceCollector) -> Instance | None:
    name = item.arm_sku_name or ""
    instance = context.instances.get(name.lower()) or context.instances.get(f"standard_{name.lower()}")
    if instance is None and _GPU_SERIES.match(name):
        findings.skip_unknown(name)
    elif instance is None:
        findings.skip(NO_ACCELERATOR, name or item.meter_name)
    return instance


def _procurement(item: _Item, findings: PriceCollector) -> Procurement | None:
    meter = f"{item.meter_name} {item.sku_name}"
    reserved = item.type == "Reservation"
    reasons = {
        "a price for Windows": "Windows" in item.product_name,
        "a Dev/Test price": item.type == "DevTestConsumption",
        "a Low Priority price, which is for Batch only": "Low Priority" in meter,
        "a price for Cloud Services": "cloudservices" in item.product_name.lower().replace(" ", ""),
        "a price that begins only above some volume": bool(item.tier_minimum_units),
        "a term or unit that is not modelled": (item.reservation_term or "") not in _TERMS
        if reserved
        else item.type != "Consumption" or not _HOURS.fullmatch(item.unit_of_measure),
    }
    if reason := next((reason for reason, applies in reasons.items() if applies), None):
        findings.skip(reason, f"{item.arm_sku_name} in {item.arm_region_name} at {item.retail_price:g}")
        return None
    if reserved:
        return _TERMS[item.reservation_term or ""]
    return "spot" if re.search(r"\bSpot\b", meter) else "on-demand"
