"""The AWS Price List as JSON: the bulk file, streamed, or the answer of `aws pricing get-products`."""

import json
import re
from dataclasses import replace
from datetime import date

from pydantic import Field

from silicon_playbook.inputs.dates import parse_date
from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.prices.formats.aws import (
    CAPACITY_BLOCK,
    MARKET,
    NAME,
    Charges,
    ReservedTerm,
    plain_instance,
)
from silicon_playbook.inputs.prices.reading import PriceCollector, PriceContext, PriceFile
from silicon_playbook.inputs.tables import cell_text

__all__ = ["NAME", "read", "recognises"]

_PUBLISHED = re.compile(r'"publicationDate"\s*:\s*"([0-9]{4}-[0-9]{2}-[0-9]{2})')


class _Product(ForeignDocument):
    attributes: dict[str, object] = Field(default_factory=dict)


class _Dimension(ForeignDocument):
    unit: ForeignText
    price: dict[ForeignText, float] = Field(alias="pricePerUnit")


class _Term(ForeignDocument):
    dimensions: dict[str, _Dimension] = Field(alias="priceDimensions")
    about: dict[str, ForeignText] = Field({}, alias="termAttributes")
    effective: str = Field("", alias="effectiveDate")


class _Terms(ForeignDocument):
    terms: dict[str, _Term]


class _Listed(ForeignDocument):
    product: _Product
    terms: dict[str, object] = Field(default_factory=dict)
    published: str = Field("", alias="publicationDate")


def recognises(file: PriceFile) -> bool:
    return file.mentions("PriceList", "offerCode", "priceDimensions", "productFamily")


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    charges = Charges(findings, context.today)
    if file.mentions("PriceList") or not file.mentions("offerCode", "products"):
        _read_answer(file, context, charges)
    else:
        _read_bulk(file, context, charges)
    charges.finish()


def _read_bulk(file: PriceFile, context: PriceContext, charges: Charges) -> None:
    title = _PUBLISHED.search(file.opening)
    published = parse_date(title[1]) if title else None
    wanted = {}
    for path, sku, value in file.members("products", "terms.OnDemand", "terms.Reserved"):
        if path == "products":
            if found := _located(parse_record(_Product, value, f"product {sku}"), context, charges.findings):
                wanted[sku] = found
        elif sku in wanted:
            _add_terms(value, path, wanted[sku], published, charges)


def _read_answer(file: PriceFile, context: PriceContext, charges: Charges) -> None:
    for number, item in enumerate(file.listed("PriceList"), 1):
        try:
            data = json.loads(item) if isinstance(item, str) else item
        except (ValueError, RecursionError):
            raise file.error(f"item {number} of PriceList is not valid JSON") from None
        listed = parse_record(_Listed, data, f"item {number}")
        if found := _located(listed.product, context, charges.findings):
            for kind, terms in listed.terms.items():
                _add_terms(terms, kind, found, _day(listed.published), charges)
    if file.continues("NextToken"):
        charges.findings.one_page("NextToken")


def _located(product: _Product, context: PriceContext, findings: PriceCollector) -> ReservedTerm | None:
    """What the product's terms share."""
    attributes = {name.lower(): value for name, value in product.attributes.items()}

    def attribute(name: str) -> str:
        return cell_text(attributes.get(name) or "")

    instance = plain_instance(attribute, context.instances, findings)
    region = attribute("regioncode") or attribute("location")
    return ReservedTerm(instance, region, is_block=attribute(MARKET) == CAPACITY_BLOCK) if instance else None


def _add_terms(data: object, kind: str, product: ReservedTerm, published: date | None, charges: Charges) -> None:
    for found in parse_record(_Terms, {"terms": data}, product.instance.name).terms.values():
        term = replace(
            product,
            length=found.about.get("LeaseContractLength") or ("" if kind.endswith("OnDemand") else "unstated"),
            payment=found.about.get("PurchaseOption", ""),
            offering=found.about.get("OfferingClass", ""),
            as_of=published or _day(found.effective),
            starts=_day(found.effective),
        )
        for dimension in found.dimensions.values():
            for currency, amount in dimension.price.items():
                charges.add(term, dimension.unit, amount, currency)


def _day(text: str) -> date | None:
    return parse_date(text) if text else None
