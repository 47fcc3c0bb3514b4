"""Our own sheet of per-token prices."""

from silicon_playbook.inputs.contracts import CONTRACT_KEYS
from silicon_playbook.inputs.prices.formats.sheet_cells import CURRENCY_COLUMNS, refuse_misplaced, usd_amount
from silicon_playbook.inputs.prices.price import TokenPrice
from silicon_playbook.inputs.prices.providers import provider_id
from silicon_playbook.inputs.prices.reading import PriceCollector, PriceContext, PriceFile
from silicon_playbook.inputs.tables import Columns, SheetRow, parse_rows

NAME = "per-token price sheet"
TOKEN_COLUMNS = (
    "model",
    "input_usd_per_mtok",
    "output_usd_per_mtok",
    "cached_input_usd_per_mtok",
    "max_input_tokens",
    "deprecation_date",
)

_COLUMNS = Columns(
    ("provider", *TOKEN_COLUMNS[:3]),
    (*TOKEN_COLUMNS[3:], *CURRENCY_COLUMNS, "as_of", "source", "valid_until", "confidential", *CONTRACT_KEYS),
    {"source": ("source_url",), "as_of": ("date",), "deprecation_date": ("retired_on",)},
)


def recognises(file: PriceFile) -> bool:
    return file.has(_COLUMNS)


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    shown_in = file.currency_sign
    findings.token_prices += parse_rows(file.read(_COLUMNS).rows, lambda row: token_price(row, shown_in))


def stated_source(row: SheetRow) -> str:
    """Not the name of an earlier file, which `prices show --csv` wrote for want of a source. It may be a secret."""
    return "" if row.label("source") == row.label("origin") else row.label("source")


def token_price(row: SheetRow, shown_in: str | None) -> TokenPrice:
    def usd(column: str) -> float:
        amount = usd_amount(row, column, hourly=False, small=True, shown_in=shown_in)
        if not amount.certain:
            raise row.error("a per-token price is one number, not a range", column)
        return amount.low

    def direction(column: str) -> float:
        return usd("price" if row.is_blank(column) and not row.is_blank("price") else column)

    refuse_misplaced(row, "per-token")
    cached = "cached_input_usd_per_mtok"
    return TokenPrice(
        provider=provider_id(row.need("provider", row.label)),
        model=row.need("model", row.label),
        listed_as=row.label("model"),
        input_usd_per_mtok=direction("input_usd_per_mtok"),
        output_usd_per_mtok=direction("output_usd_per_mtok"),
        cached_input_usd_per_mtok=row.number(cached) and usd(cached),
        max_input_tokens=row.count("max_input_tokens"),
        retired_on=row.day("deprecation_date"),
        as_of=row.day("as_of"),
        source=stated_source(row),
        valid_until=row.day("valid_until"),
        confidential=bool(row.flag("confidential")),
    )
