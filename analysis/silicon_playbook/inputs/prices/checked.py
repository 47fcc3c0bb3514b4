"""The user's price files, read together and checked against the catalogue."""

from collections.abc import Sequence
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.prices.formats import extract, read_price_file
from silicon_playbook.inputs.prices.plausibility import doubts
from silicon_playbook.inputs.prices.reading import Context, PricesRead
from silicon_playbook.inputs.tables.row import cell_text


def read_checked(paths: Sequence[Path], context: Context) -> list[PricesRead]:
    """One reading a file, or one `InputError` with the problems of all."""
    readings: list[PricesRead] = []
    problems: list[Problem] = []
    for path in paths:
        try:
            readings.append(_checked(read_price_file(path, context), origin_of(path), context))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return readings


def origin_of(path: Path) -> str:
    return cell_text(path.name.removesuffix(extract.SUFFIX))


def _checked(reading: PricesRead, origin: str, context: Context) -> PricesRead:
    warnings = [*reading.warnings, *doubts(reading.prices, context.accelerators, reading.token_prices)]
    if strangers := sorted({price.accelerator for price in reading.prices} - set(context.accelerators)):
        warnings.append(f"prices for {', '.join(strangers)} are not used: the catalogue has no such accelerator")
    if not reading.rows:
        warnings.append("it holds no usable price")
    return reading.stamped(origin=origin).model_copy(update={"warnings": tuple(dict.fromkeys(warnings))})
