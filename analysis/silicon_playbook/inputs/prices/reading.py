"""What the reader of a price format is given, and how it collects the prices of one file."""

import io
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.documents import DataFile
from silicon_playbook.inputs.files import Progress, StreamedFile
from silicon_playbook.inputs.prices.price import Price, Row, TokenPrice
from silicon_playbook.inputs.prices.providers import INSTANCES_FILE, Instance, load_instances, usual_class
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.tables import cell_text
from silicon_playbook.inputs.terms import Procurement

LEAST_USD, MOST_USD = 1e-9, 1e12
"""Beyond these, a number is no price."""

NO_ACCELERATOR = "no accelerator"
NOT_ON_DEMAND = "a rate for a machine that is not sold on demand, but only reserved, booked or as spot"

MAX_JSON_DEPTH = 1_000


@dataclass(frozen=True)
class PriceContext:
    accelerators: Mapping[str, Accelerator]
    workspace: Path | None = None
    progress: Progress | None = None
    today: date = field(default_factory=date.today)
    """A list price that starts after this day is not yet in force."""

    @cached_property
    def instances(self) -> dict[str, Instance]:
        return load_instances(self.workspace)


class SkippedRows(Frozen):
    reason: str
    count: int
    example: str


class PricesRead(Frozen):
    format: str
    prices: tuple[Price, ...] = ()
    alternatives: tuple[Price, ...] = ()
    """Listed, but never put in force: another way to pay for an offer in `prices`, or a part of one."""
    token_prices: tuple[TokenPrice, ...] = ()
    skipped: tuple[SkippedRows, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def rows(self) -> tuple[Row, ...]:
        return (*self.prices, *self.token_prices)

    def stamped(self, **values: Any) -> Self:
        """With these values in every price. One that has no source but its file takes a new `origin` as its source."""

        def stamp(row: Row) -> Row:
            follows = "origin" in values and row.source in ("", row.origin)
            return row.model_copy(update={"source": values["origin"], **values} if follows else values)

        parts = ("prices", "alternatives", "token_prices")
        return self.model_copy(update={name: tuple(map(stamp, getattr(self, name))) for name in parts})


@dataclass
class PriceCollector:
    """Gathers a `PricesRead`."""

    format: str
    prices: list[Price] = field(default_factory=list)
    alternatives: list[Price] = field(default_factory=list)
    token_prices: list[TokenPrice] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    foreign_currency: str | None = None
    _counts: Counter[str] = field(default_factory=Counter)
    _examples: dict[str, str] = field(default_factory=dict)

    def skip(self, reason: str, example: str | Callable[[], str], *, warn: bool = False) -> None:
        self._counts[reason] += 1
        if reason not in self._examples:
            self._examples[reason] = example if isinstance(example, str) else example()
            if warn:
                self.warnings.append(f"left out {self._examples[reason]}, and any like it: {reason}")

    def skip_unknown(self, instance: str) -> None:
        self.skip(f"an instance that is not known; add it to {INSTANCES_FILE.as_posix()}", instance, warn=True)

    def skip_foreign(self, currency: str, example: str, *, needed: bool = True) -> None:
        self.skip(f"priced in {currency[:10]}, not USD", example, warn=needed)
        self.foreign_currency = currency[:10] if needed else self.foreign_currency

    def one_page(self, marker: str) -> None:
        self.warnings.append(f"this is one page of several ({marker} is set), so prices are missing")

    def rental(
        self, instance: Instance, procurement: Procurement, usd_an_hour: float, *, listed: bool = True, **more: Any
    ) -> Price | None:
        """The price of a whole instance, unless it is a placeholder of zero. Raises `ValueError`."""
        if usd_an_hour == 0:
            self.skip("a price of 0 is a placeholder", instance.name or instance.accelerator, warn=True)
            return None
        if not LEAST_USD <= usd_an_hour <= MOST_USD:
            raise ValueError(f"{usd_an_hour:g} cannot be the price of {instance.name or instance.accelerator}")
        return Price(
            accelerator=instance.accelerator,
            provider=instance.provider,
            procurement=procurement,
            instance=instance.name,
            usd=Range.exactly(usd_an_hour / instance.chips),
            offer_class=usual_class(instance.provider, procurement),
            listed=listed,
            source=self.format,
            **more,
            **({"chips": instance.chips} if instance.name else {}),
        )

    def add(self, price: Price | None, *, alternative: bool = False) -> None:
        if price:
            (self.alternatives if alternative else self.prices).append(price)

    def reading(self) -> PricesRead:
        """Raises `ValueError` for a file whose only prices are in another currency."""
        if self.foreign_currency and not self.prices:
            raise ValueError(
                f"its prices are in {self.foreign_currency}, and there is no rate; download it in USD, "
                "or enter the prices in a price sheet with a usd_per_unit column"
            )
        hosted = {_offer(price) for price in self.prices if price.includes_host}
        prices: list[Price] = []
        parts: list[Price] = []
        for price in dict.fromkeys(self.prices):
            is_part = not price.includes_host and price.procurement != "purchase" and _offer(price) in hosted
            (parts if is_part else prices).append(price)
        return PricesRead(
            format=self.format,
            prices=tuple(prices),
            alternatives=tuple(dict.fromkeys((*self.alternatives, *parts))),
            token_prices=tuple(dict.fromkeys(self.token_prices)),
            skipped=tuple(
                SkippedRows(reason=reason, count=count, example=self._examples[reason])
                for reason, count in self._counts.items()
            ),
            warnings=tuple(dict.fromkeys(self.warnings)),
        )


def _offer(price: Price) -> tuple[str, ...]:
    return price.accelerator, price.provider, price.procurement, price.region


class PriceFile(DataFile):
    def listed(self, key: str) -> Iterator[Any]:
        """The items under that key of each page, in any letter case, or those of a bare list."""
        for document in self.documents:
            if isinstance(document, dict):
                lists = (value for name, value in document.items() if name.lower() == key.lower())
                document = next(lists, [document])
            if not isinstance(document, list):
                raise self.error(f"expected a list of {key}")
            yield from document

    def continues(self, key: str) -> bool:
        """Whether the last page points to another."""
        last = self.documents[-1]
        return isinstance(last, dict) and any(value for name, value in last.items() if name.lower() == key.lower())

    def members(self, *paths: str) -> Iterator[tuple[str, str, Any]]:
        """Path, key and value of each member of the objects at those paths, in bounded memory."""
        import ijson

        for done, path in enumerate(paths):

            def report(_: object, share: float, done: int = done) -> None:
                if self.progress:
                    self.progress(self.path, (done + share) / len(paths))

            try:
                with StreamedFile(self.path, report).text() as file:
                    for key, value in ijson.kvitems(_Utf8(file), path, buf_size=16_384):
                        yield path, key, value
            except ijson.JSONError as error:
                cause = cell_text(str(error).splitlines()[0])[:100]
                raise self.error(f"is not valid JSON ({cause}); was the download cut short?") from None


class _Utf8:
    """Feeds the streaming parser, whose memory grows with the square of the depth."""

    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file, self._depth = file, 0

    def read(self, size: int) -> bytes:
        piece = self._file.read(size).encode("utf-8")
        self._depth += piece.count(b"{") + piece.count(b"[") - piece.count(b"}") - piece.count(b"]")
        if self._depth > MAX_JSON_DEPTH:
            raise ValueError("is nested too deeply to be a price file")
        return piece


def today_and_later(by_start: Mapping[date, Price | None], today: date) -> list[Price]:
    """Today's price, then each announced change. Each holds until the next begins."""
    prices = {start: price for start, price in sorted(by_start.items()) if price}
    current = max((start for start in prices if start <= today), default=date.min)
    # The newest `as_of` in force decides which offers have expired, so none may lie ahead.
    dated = max((price.as_of for price in prices.values() if price.as_of and price.as_of <= today), default=None)
    kept: list[Price] = []
    for start, price in prices.items():
        if start < current or (kept and kept[-1].usd == price.usd):
            continue
        if kept:
            kept[-1] = kept[-1].model_copy(update={"valid_until": start - timedelta(days=1)})
        update = {"as_of": dated} if price.as_of and price.as_of > today else {}
        kept.append(price.model_copy(update=update | ({"available_from": start} if start > today else {})))
    return kept
