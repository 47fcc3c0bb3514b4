"""The prices in force: bundled, then the workspace's in the order added, then any other files."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.files import Progress
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.prices.market import is_public, public_listings
from silicon_playbook.inputs.prices.plausibility import (
    bundled_reading,
    origin_of,
    read_checked,
    unlikely_price_warnings,
)
from silicon_playbook.inputs.prices.precedence import newest_date, offer_key, offers_as_of, overlay
from silicon_playbook.inputs.prices.price import Price, PriceBook, Row, TokenPrice
from silicon_playbook.inputs.prices.reading import PriceContext, PricesRead
from silicon_playbook.inputs.prices.store import is_confidential, workspace_files

__all__ = ["PriceSources", "newest_date", "offers_as_of", "overlay", "price_sources", "with_model_ids"]

UNNAMED_ORIGIN = "your prices"
"""Stands for a file that also holds prices which the proposal may not see, since its name may tell of them."""


@dataclass(frozen=True)
class PriceSources:
    """Kept apart, so that a book can be made in which a confidential price never was."""

    accelerators: Mapping[str, Accelerator]
    bundled: PriceBook
    files: tuple[tuple[str, PricesRead], ...] = ()
    """Each under its origin, earliest first."""
    folder_warnings: tuple[str, ...] = ()
    """Of files in `prices/` that gave no price, or are slow to read. Their very names may be confidential."""

    @cached_property
    def confidential_offers(self) -> set[Hashable]:
        return {offer_key(row) for _, reading in self.files for row in reading.rows if row.confidential}

    @cached_property
    def whole(self) -> PriceBook:
        """The book with every price and every warning, which no proposal may be given."""
        offers = self.confidential_offers
        book = self.admitting(offers) if offers else self.public
        return book.model_copy(update={"warnings": (*self.folder_warnings, *book.warnings)})

    @cached_property
    def public(self) -> PriceBook:
        """The book without any confidential price."""
        return self.admitting(())

    @cached_property
    def _listings(self) -> tuple[Price, ...]:
        """A provider's newer list replaces a bundled one. Nobody's own figure does."""
        book = self.bundled
        for _, reading in self.files:
            if public := _known(filter(is_public, reading.prices), self.accelerators):
                book = overlay(book, public)
        return public_listings(book.prices)

    def admitting(self, offers: Collection[Hashable]) -> PriceBook:
        """The book as if no confidential price had been given but for these, named by `offer_key`."""
        book = self.bundled.model_copy(update={"listings": self._listings})
        for origin, reading in self.files:
            own, warnings = PriceBook.of(_admitted(reading, offers)), reading.warnings
            if len(own.rows) < len(reading.rows):
                origin = UNNAMED_ORIGIN
                own = PriceBook.of(_admitted(reading.stamped(origin=origin), offers))
                warnings = tuple(unlikely_price_warnings(own.prices, self.accelerators, own.token_prices))
            book = book.model_copy(update={"warnings": (*book.warnings, *(f"{origin}: {text}" for text in warnings))})
            book = overlay(book, _known(own.prices, self.accelerators), own.token_prices)
        return book

    def unshown_warnings(self, offers: Collection[Hashable]) -> list[str]:
        """What reading said of the files that `admitting` takes only in part."""
        partly = (file for file in self.files if 0 < len(_admitted(file[1], offers)) < len(file[1].rows))
        return [f"{origin}: {warning}" for origin, reading in partly for warning in reading.warnings]


def price_sources(
    accelerators: Mapping[str, Accelerator],
    models: Mapping[str, Model],
    workspace: Path | None = None,
    files: Sequence[Path] = (),
    progress: Progress | None = None,
) -> PriceSources:
    """The bundled prices, the workspace's and those of any other files, read and checked but not yet combined."""
    kept, warnings = workspace_files(workspace) if workspace else ([], [])
    paths = [*kept, *files]
    read = []
    for path, reading in zip(paths, read_checked(paths, PriceContext(accelerators, workspace, progress)), strict=True):
        named = reading.model_copy(update={"token_prices": tuple(with_model_ids(reading.token_prices, models))})
        if not is_confidential(path):
            read.append((origin_of(path), named))
        elif named.rows:
            read.append((origin_of(path), named.stamped(confidential=True)))
        else:
            warnings += [f"{origin_of(path)}: {warning}" for warning in named.warnings]
    machines = PriceBook(prices=_known(_bundled_prices(), accelerators))
    bundled = overlay(machines, (), with_model_ids(bundled_reading().token_prices, models))
    return PriceSources(accelerators, bundled, tuple(read), tuple(warnings))


def _admitted(reading: PricesRead, offers: Collection[Hashable]) -> list[Row]:
    return [row for row in reading.rows if not row.confidential or offer_key(row) in offers]


def with_model_ids(prices: Iterable[TokenPrice], models: Mapping[str, Model]) -> list[TokenPrice]:
    return [price.model_copy(update={"model": match_model(price.model, models) or price.model}) for price in prices]


@cache
def _bundled_prices() -> tuple[Price, ...]:
    return overlay(PriceBook(prices=()), bundled_reading().prices).prices


def _known(prices: Iterable[Price], accelerators: Mapping[str, Accelerator]) -> tuple[Price, ...]:
    return tuple(price for price in prices if price.accelerator in accelerators)
