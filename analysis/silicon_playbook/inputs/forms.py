"""How a profile's keys may be written. The reader, the JSON Schema and the reference all follow these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Listing: TypeAlias = Literal["accelerator", "platform", "provider", "offer class", "currency"]


@dataclass(frozen=True, eq=False)
class Number:
    """Outside `minimum` to `maximum` a value is an error; outside `usual`, a warning."""

    minimum: float
    maximum: float
    usual: tuple[float, float] | None = None
    """In US dollars, for money."""
    style: Literal["plain", "money", "rate", "percentile", "ratio"] = "plain"
    """A rate is written `10%` or `0.1`, never `10`. A percentile may be `95` too, and a ratio any of them."""
    units: Mapping[str, float] = field(default_factory=dict)
    """The units that may follow the number, and their size in the key's own unit."""


@dataclass(frozen=True)
class Named:
    """The value, or each key of a mapping, is a name from a list that the catalogue or the prices keep."""

    listing: Listing


@dataclass(frozen=True, eq=False)
class Spellings:
    """Other ways to write each of a key's choices."""

    of: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Derived:
    """The key may be left out, since the reader works it out from other keys."""


def _units(sizes: Mapping[str, float]) -> dict[str, float]:
    return {spelling: size for spellings, size in sizes.items() for spelling in spellings.split()}


DAYS = _units({"d day days": 1, "w week weeks": 7, "h hour hours": 1 / 24})
HOURS = _units({"h hour hours": 1, "d day days": 24, "w week weeks": 168})
MONTHS = _units({"mo month months": 1, "y yr yrs year years": 12, "w week weeks": 12 / 52})
YEARS = _units({"y yr yrs year years": 1, "mo month months": 1 / 12})
MILLISECONDS = _units({"ms": 1, "s sec second seconds": 1000})
KILOWATTS = _units({"kw": 1, "mw": 1000, "w": 0.001})
WATTS = _units({"w watts": 1, "kw": 1000})
GIGABYTES = _units({"gb g": 1, "mb": 0.001, "tb": 1000, "gib": 2**30 / 1e9, "mib": 2**20 / 1e9})
TOKENS = _units({"tokens": 1})

MOST_MONEY = 1e15
ANSWER_TOKENS = Number(1, 10_000_000, usual=(1, 200_000), units=TOKENS)
CHIPS = Number(1, 10_000_000, usual=(1, 200_000))
CONCURRENCY = Number(1, 1_000_000)
DISCOUNT = Number(0, 0.99, usual=(0, 0.7), style="rate")
DURATION_MONTHS = Number(0, 120, usual=(0, 24), units=MONTHS)
LATENCY = Number(0.0001, 1e9, usual=(1, 600_000), units=MILLISECONDS)
FIRST_TOKEN_LATENCY = Number(0.0001, 1e9, usual=(10, 3_600_000), units=MILLISECONDS)
PROMPT_TOKENS = Number(1, 100_000_000, usual=(4, 2_000_000), units=TOKENS)
REQUESTS_PER_MONTH = Number(1, 1e14, usual=(1000, 1e11))
REQUESTS_PER_SECOND = Number(1e-6, 1e8, usual=(0.0001, 100_000))
SEQUENCE_TOKENS = Number(1, 100_000_000, usual=(32, 2_100_000), units=TOKENS)
SHARE = Number(0, 1, style="rate")
TERM_MONTHS = Number(1, 360, usual=(1, 84), units=MONTHS)
TOKEN_RATE = Number(0.001, 1e13, usual=(1, 1e10))
