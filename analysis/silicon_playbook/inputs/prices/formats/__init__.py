"""One reader a format. A new format is a module with the three names of `PriceFormat`, listed here."""

from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from silicon_playbook.inputs.prices.formats import sheet
from silicon_playbook.inputs.prices.reading import Context, PriceCollector, PricesRead
from silicon_playbook.inputs.prices.source import PriceFile

# Tried in this order, and imported only when tried: most analyses read nothing but sheets.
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


class PriceFormat(Protocol):
    NAME: str

    def recognises(self, file: PriceFile) -> bool: ...

    def read(self, file: PriceFile, context: Context, findings: PriceCollector) -> None:
        """May raise `ValueError` for a fault of the file as a whole."""


def read_price_file(path: Path, context: Context) -> PricesRead:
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
    if not file.opening.strip():
        raise file.error("is empty")
    tried = []
    for name in _MODULES:
        reader = cast(PriceFormat, import_module(f"{__name__}.{name}"))
        if reader.recognises(file):
            return reader
        tried.append(reader.NAME)
    if not file.is_json and sheet.resembles(file):
        return sheet
    raise file.error(
        f"is in no known format. A price sheet needs the columns {', '.join(sheet.COLUMNS.required)}; "
        f"the other formats are: {', '.join(dict.fromkeys(tried[2:]))}"
    )
