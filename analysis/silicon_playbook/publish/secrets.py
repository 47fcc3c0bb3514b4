"""What a workspace holds in confidence, and whether a record read it or tells of it."""

from collections.abc import Hashable, Iterable, Sequence

from silicon_playbook.decision.relevance import weighed
from silicon_playbook.inputs.prices.book import PriceSources
from silicon_playbook.inputs.prices.precedence import offer_key, overlay
from silicon_playbook.inputs.prices.price import Price, PriceBook, Row
from silicon_playbook.inputs.prices.wording import UNSTATED_AMOUNT
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.result.changes import Standing


class Secrets:
    """A record's own mark is not enough: the first release missed some uses, and a price may be marked later."""

    def __init__(self, sources: PriceSources) -> None:
        # One file at a time, since a price that has been replaced is no less confidential.
        books = (overlay(PriceBook(prices=()), file.prices, file.token_prices) for _, file in sources.files)
        rows = [row for book in books for row in book.rows]
        self.confidential = [row for row in sources.own_rows if row.confidential]
        self.public = [row for row in sources.own_rows if not row.confidential]
        public_figures = {_figure(row) for row in rows if not row.confidential}
        self._figures = {_figure(row) for row in rows if row.confidential} - public_figures

    def holds(self, row: Row) -> bool:
        """Whether a recorded price was confidential, or has been marked so since."""
        return row.confidential or (row.origin not in ("bundled", QUOTE_ORIGIN) and _figure(row) in self._figures)

    def among(self, inputs: Inputs) -> list[Row]:
        return list(filter(self.holds, inputs.prices.rows))

    def were_read(self, inputs: Inputs, standing: Standing) -> bool:
        if any(quote.confidential for quote in inputs.profile.quotes):
            return True
        rows = self.among(inputs)
        # The search for a remedy goes beyond the profile's scope.
        return bool(rows) and (standing.plan is None or bool(weighed(rows, inputs)))

    def file_warned_of(self, inputs: Inputs) -> str | None:
        """The file of a confidential price that a recorded warning tells of."""
        files = {row.origin for row in (*self.confidential, *self.among(inputs))} - {QUOTE_ORIGIN}
        telling = (text for text in inputs.prices.warnings if _file_of(text) in files or UNSTATED_AMOUNT in text)
        return next(map(_file_of, telling), None)


def warns_of_a_lost_file(recorded: Inputs, inputs: Inputs) -> bool:
    """Whether a record warns of a price file that the proposal no longer sees: removed, or now confidential."""
    seen = {*_files_of(inputs.prices.warnings), *(row.origin for row in inputs.prices.rows), QUOTE_ORIGIN}
    unstated = (text for text in recorded.prices.warnings if UNSTATED_AMOUNT in text)
    return not _files_of(recorded.prices.warnings) <= seen or not set(unstated) <= set(inputs.prices.warnings)


def _files_of(warnings: Iterable[str]) -> set[str]:
    return set(map(_file_of, warnings))


def _file_of(warning: str) -> str:
    return warning.partition(": ")[0]


def _figure(row: Row) -> tuple[Hashable, Sequence[float]]:
    if isinstance(row, Price):
        return offer_key(row), (row.usd.low, row.usd.high)
    return offer_key(row), (row.input_usd_per_mtok, row.output_usd_per_mtok)
