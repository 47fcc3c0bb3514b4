"""The AWS Price List's bulk CSV for EC2, which runs to several gigabytes."""

import re
from datetime import date

from silicon_playbook.inputs.dates import parse_date
from silicon_playbook.inputs.prices.formats.aws import (
    CAPACITY_BLOCK,
    MARKET,
    NAME,
    PLAIN,
    Charges,
    ReservedTerm,
    plain_instance,
)
from silicon_playbook.inputs.prices.reading import PriceCollector, PriceContext, PriceFile
from silicon_playbook.inputs.tables import Columns, SheetRow

__all__ = ["NAME", "read", "recognises"]

_COLUMNS = Columns(
    ("TermType", "Unit", "PricePerUnit", "instancetype"),
    (
        *PLAIN,
        *(MARKET, "gpu", "Currency", "Region Code", "Location", "EffectiveDate"),
        *("LeaseContractLength", "PurchaseOption", "OfferingClass"),
    ),
)
_PUBLISHED = re.compile(r"^\W*Publication Date\W+([0-9]{4}-[0-9]{2}-[0-9]{2})", re.M)


def recognises(file: PriceFile) -> bool:
    return file.has(_COLUMNS)


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    title = _PUBLISHED.search(file.opening)
    published = parse_date(title[1]) if title else None
    charges = Charges(findings, context.today)
    for row in file.stream(_COLUMNS):
        _read_row(row, published, charges, context)
    charges.finish()


def _read_row(row: SheetRow, published: date | None, charges: Charges, context: PriceContext) -> None:
    def hourly() -> float | None:
        return row.number("PricePerUnit") if row.text("Unit") == "Hrs" else None

    instance = plain_instance(row.text, context.instances, charges.findings, hourly)
    if instance is None:
        return
    reserved = row.text("TermType").lower() == "reserved"
    term = ReservedTerm(
        instance,
        region=row.text("Region Code") or row.text("Location"),
        length=row.need("LeaseContractLength", row.text) if reserved else "",
        payment=row.text("PurchaseOption"),
        offering=row.text("OfferingClass"),
        as_of=published or row.day("EffectiveDate"),
        starts=row.day("EffectiveDate"),
        is_block=row.text(MARKET) == CAPACITY_BLOCK,
    )
    try:
        charges.add(term, row.text("Unit"), row.need("PricePerUnit", row.number), row.text("Currency") or "USD")
    except ValueError as error:
        raise row.error(str(error), "PricePerUnit") from None
