"""Our own price sheet, as CSV, TSV or XLSX."""

import difflib
import re
from typing import Any, get_args

from silicon_playbook.inputs.accelerator import find_accelerator, id_for_unknown, slip_for
from silicon_playbook.inputs.contracts import CONTRACT_KEYS
from silicon_playbook.inputs.names import choose, normalise, parse_procurement
from silicon_playbook.inputs.prices.formats.sheet_cells import CURRENCY_COLUMNS, chip_count, contract_terms, usd_amount
from silicon_playbook.inputs.prices.formats.token_sheet import TOKEN_COLUMNS, stated_source, token_price
from silicon_playbook.inputs.prices.price import Price, includes_host, parse_per, per_chip
from silicon_playbook.inputs.prices.providers import known_providers, provider_id
from silicon_playbook.inputs.prices.reading import PriceCollector, PriceContext, PriceFile
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.tables import Columns, SheetRow, Table, parse_rows
from silicon_playbook.inputs.terms import OfferClass, Procurement

NAME = "price sheet"
MAX_LEAD_TIME_MONTHS = 120

COLUMNS = Columns(
    ("accelerator", "provider", "procurement", "price", "per"),
    (
        *("instance", "chips", "region", "zone", *CURRENCY_COLUMNS, "includes_host", "offer_class", "as_of"),
        *(
            "valid_until",
            "confidential",
            "support_per_year",
            "lead_time_months",
            "max_chips",
            "source",
            "note",
        ),
        *CONTRACT_KEYS,
        *TOKEN_COLUMNS,
        # What `prices show --csv` adds for the reader's eye.
        *("usd_per_chip_hour", "origin"),
    ),
    {
        "accelerator": ("gpu", "chip", "gpu model", "gpu type"),
        "provider": ("vendor", "cloud", "supplier", "seller"),
        "procurement": ("term",),
        "per": ("unit",),
        "instance": ("instance type",),
        "chips": ("gpus", "gpu count", "chip count"),
        "as_of": ("date",),
        "valid_until": ("expires", "expiry"),
        "source": ("source_url",),
        "note": ("notes", "comment", "comments"),
    },
)

_MILLION_TOKENS = re.compile(r"(per)?(1?m|(1|a)?million)(tok|tokens?)")
_NO_HOST = re.compile(r"baseboard|\bbare (chip|card|board|gpu)|not a server|\bubb\b", re.I)
_CLOSE = 0.84


def recognises(file: PriceFile) -> bool:
    return file.has(COLUMNS)


def resembles(file: PriceFile) -> bool:
    """Enough like a sheet that the user should hear which column it lacks."""
    return any(len(header.missing) <= 3 for header in file.headers(COLUMNS).values())


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    table = file.read(COLUMNS)
    _check_other_columns(file, table, findings)
    shown_in = file.currency_sign

    def read_row(row: SheetRow) -> None:
        procurement = row.need("procurement", lambda column: row.parse(column, parse_procurement))
        if procurement != "per-token":
            findings.prices.append(_price(row, procurement, shown_in, context, findings))
        elif row.is_blank("price") or _MILLION_TOKENS.fullmatch(normalise(row.text("per"))):
            findings.token_prices.append(token_price(row, shown_in))
        else:
            raise row.error(f"a per-token price is per million-tokens, not per {row.text('per')!r}", "per")

    parse_rows(table.rows, read_row)
    for provider in dict.fromkeys(price.provider for price in findings.prices):
        if meant := _close_to(provider, known_providers()):
            hint = f"did you mean {provider_id(meant)!r}?"
            findings.warnings.append(f"{provider!r} is taken as a new provider; {hint}")


def _check_other_columns(file: PriceFile, table: Table, findings: PriceCollector) -> None:
    # `ramp` is known only to be refused, and a column of RAM is no misspelling of it.
    absent = {normalise(name): name for name in COLUMNS.optional if name not in (*table.columns, "ramp")}
    for name in table.ignored:
        if meant := _close_to(name, absent):
            raise file.error(f"unknown column {name!r}; did you mean {absent[meant]!r}?")
    if table.ignored:
        findings.warnings.append(f"these columns were not read: {', '.join(map(repr, table.ignored[:20]))}")


def _close_to(text: str, spellings: dict[str, Any]) -> str | None:
    if normalise(text) in spellings:
        return None
    return next(iter(difflib.get_close_matches(normalise(text[:100]), spellings, 1, _CLOSE)), None)


def _price(
    row: SheetRow, procurement: Procurement, shown_in: str | None, context: PriceContext, findings: PriceCollector
) -> Price:
    chip_id = row.need("accelerator", lambda column: row.parse(column, lambda t: _chip_id(t, context, findings)))
    accelerator = context.accelerators.get(chip_id)
    per = row.need("per", lambda column: row.parse(column, parse_per))
    hourly, chips = per.endswith("hour"), chip_count(row, "chips")
    amount = usd_amount(row, "price", hourly=hourly, small=hourly, shown_in=shown_in)
    try:
        usd = per_chip(amount, per, chips, procurement, accelerator)
    except ValueError as error:
        raise row.error(str(error), "per") from None
    has_host = row.flag("includes_host")
    if has_host is None:
        described = " ".join(map(row.text, ("instance", "note", "source")))
        has_host = includes_host(per, accelerator) and not (procurement == "purchase" and _NO_HOST.search(described))
    stated = {
        "chips": chips,
        "offer_class": row.parse("offer_class", lambda t: choose("offer class", t, get_args(OfferClass))),
        "as_of": row.day("as_of"),
        "valid_until": row.day("valid_until"),
        "confidential": row.flag("confidential"),
        "support_per_year": _span(row, "support_per_year", 1, "a share of the price, such as 10%"),
        "lead_time_months": _span(row, "lead_time_months", MAX_LEAD_TIME_MONTHS, "months, at most 120"),
        **contract_terms(row, procurement, shown_in),
        "source": stated_source(row),
        **{name: row.label(name) for name in ("instance", "region", "zone", "note")},
    }
    return Price.model_validate(
        {
            "accelerator": chip_id,
            "provider": provider_id(row.need("provider", row.label)),
            "procurement": procurement,
            "usd": usd,
            "includes_host": has_host,
            **{name: value for name, value in stated.items() if value},
        }
    )


def _chip_id(spelling: str, context: PriceContext, findings: PriceCollector) -> str:
    try:
        match = find_accelerator(spelling, context.accelerators)
    except ValueError:
        # A part that the catalogue lacks is listed and not used. Only a slip of the keys is a fault of the sheet.
        stranger = id_for_unknown(spelling)
        real = {normalise(known.accelerator): known.accelerator for known in context.instances.values()}
        if normalise(stranger) not in real and (not stranger or slip_for(spelling, context.accelerators)):
            raise
        return real.get(normalise(stranger), stranger)
    if match.note:
        findings.warnings.append(match.note)
    return match.id


def _span(row: SheetRow, column: str, most: float, expected: str) -> Range | None:
    if (ends := row.ends(column)) is None:
        return None
    if ends[0].value < 0 or ends[1].value > most:
        raise row.error(f"expected {expected}, not {row.text(column)!r}", column)
    return Range(low=ends[0].value, high=ends[1].value, minimum=0, maximum=most)
