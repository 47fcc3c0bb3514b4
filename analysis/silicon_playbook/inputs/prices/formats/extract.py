"""What was read from a large file, kept in its place so that it is read only once."""

from typing import Literal

from pydantic import ValidationError

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.documents import MAX_JSON_CHARACTERS
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.inputs.prices.reading import MOST_USD, PriceCollector, PriceContext, PriceFile, PricesRead

NAME = "extract of a large price file"
SUFFIX = ".extract.json"


class Extract(Frozen):
    silicon_playbook_extract: Literal[1]
    original_bytes: int
    reading: PricesRead


def recognises(file: PriceFile) -> bool:
    return file.mentions("silicon_playbook_extract")


def load(file: PriceFile) -> Extract:
    """The extract that the file holds. Raises `ValueError` if it is damaged."""
    try:
        extract = Extract.model_validate_json(read_text(file.path, MAX_JSON_CHARACTERS))
    except ValidationError:
        extract = None
    if extract is None or not all(map(_is_sound, extract.reading.prices + extract.reading.alternatives)):
        raise ValueError("is a damaged extract, or one from a later release; delete it and add its original again")
    return extract


def _is_sound(price: Price) -> bool:
    return 0 < price.usd.low <= price.usd.high <= MOST_USD and price.chips >= 1


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    reading = load(file).reading
    findings.prices += map(_with_listed, reading.prices)
    findings.alternatives += map(_with_listed, reading.alternatives)
    findings.token_prices += reading.token_prices
    findings.warnings += reading.warnings


def _with_listed(price: Price) -> Price:
    """An earlier release's extract does not say. It is of a provider's list unless it is of a bill."""
    is_told = "listed" in price.model_fields_set
    return price if is_told else price.model_copy(update={"listed": price.billed_chip_hours is None})


def dump(reading: PricesRead, original_bytes: int) -> bytes:
    extract = Extract(silicon_playbook_extract=1, original_bytes=original_bytes, reading=reading)
    return extract.model_dump_json(exclude_unset=True).encode("utf-8")
