"""One reader a format. A new format is a module with the three names of `PriceFormat`, listed here."""

from pathlib import Path
from typing import Protocol, cast

from silicon_playbook.inputs.documents import FileFormat, find_format
from silicon_playbook.inputs.prices.formats import sheet
from silicon_playbook.inputs.prices.reading import PriceCollector, PriceContext, PriceFile, PricesRead

# Tried in this order.
_MODULES = (
    "extract",
    "sheet",
    "token_sheet",
    "skypilot",
    "aws_csv",
    "focus",
    "aws_json",
    "azure",
    "gcp",
    "litellm",
)


class PriceFormat(FileFormat, Protocol):
    def read(self, file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
        """May raise `ValueError` for a fault of the file as a whole."""


def read_price_file(path: Path, context: PriceContext) -> PricesRead:
    """The prices in a file of any known format, which its content tells."""
    file = PriceFile(path, context.progress)
    reader = _format_of(file)
    findings = PriceCollector(reader.NAME)
    try:
        reader.read(file, context, findings)
        return findings.reading()
    except ValueError as error:
        raise file.error(str(error)) from None


def _format_of(file: PriceFile) -> PriceFormat:
    reader, tried = find_format(file, __name__, _MODULES)
    if reader:
        return cast(PriceFormat, reader)
    if not file.is_json and sheet.resembles(file):
        return sheet
    raise file.error(
        f"is in no known format. A price sheet needs the columns {', '.join(sheet.COLUMNS.required)}; "
        f"the other formats are: {', '.join(dict.fromkeys(tried[2:]))}"
    )
