"""Dates as people write them. One that could be read two ways is refused."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
YEARS_OF_DATES = range(2000, 2101)

_TIME = re.compile(
    r"[T ,]+(?P<hour>\d{1,2})(?P<rest>:\d{2}(:\d{2}([.,]\d+)?)?)\s*(?P<half>[AP]M)?"
    r"\s*(?P<zone>Z|UTC|GMT|[-+]\d{2}:?(\d{2})?)?$",
    re.I,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d{1,2})(?:[-/.月] ?(\d{1,2})日?)?|(\d{4})(\d{2})(\d{2})")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})")


def parse_date(text: str | date, *, day_first: bool | None = None) -> date:
    """The date that the text means, or a month's first day. `day_first` settles `03/04/2027`. Raises `ValueError`."""
    if isinstance(text, date):
        return text.date() if isinstance(text, datetime) else text
    written = _TIME.sub("", " ".join(text.split())[:80])
    parts = _numeric(written, day_first) or _with_month_name(written)
    if not parts:
        raise ValueError(f"expected a date such as 2027-03-31, not {text[:80]!r}")
    try:
        return date(*parts)
    except (ValueError, OverflowError):
        raise ValueError(f"there is no such date as {written!r}; write it as year-month-day") from None


def parse_moment(text: str, *, day_first: bool | None = None) -> datetime:
    """A date with its time of day, and its offset from UTC if it gives one. Raises `ValueError`."""
    written = " ".join(text.split())[:80]
    with suppress(ValueError):
        return datetime.fromisoformat(written.replace(" UTC", "Z"))
    day, clock = parse_date(written, day_first=day_first), _TIME.search(written)
    if not clock:
        return datetime(day.year, day.month, day.day)
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    zone = re.sub("(?i)UTC|GMT|Z", "Z", clock["zone"] or "")
    try:
        return datetime.fromisoformat(f"{day}T{hour:02}{clock['rest']}{zone}")
    except ValueError:
        raise ValueError(f"there is no such time as {written!r}; write it as in 2027-03-31 14:05:00") from None


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """The order that a column of dates shows, if any of them shows one and none disagrees."""
    matches = (_YEAR_LAST.fullmatch(_TIME.sub("", text.strip()[:80])) for text in texts)
    pairs = [(int(match[1]), int(match[3])) for match in matches if match]
    orders = {first > second for first, second in pairs if max(first, second) > len(MONTHS)}
    return orders.pop() if len(orders) == 1 else None


def _numeric(written: str, day_first: bool | None) -> tuple[int, int, int] | None:
    if match := _YEAR_FIRST.fullmatch(written):
        year, month, day = match.groups()[:3] if match[1] else match.groups()[3:]
        return int(year), int(month), int(day or 1)
    if not (match := _YEAR_LAST.fullmatch(written)):
        return None
    first, second = int(match[1]), int(match[3])
    if max(first, second) > len(MONTHS) or first == second:
        day_first = first > second
    elif match[2] == ".":
        day_first = True
    elif day_first is None:
        raise ValueError(f"{written!r} could have the day or the month first; write it as year-month-day")
    return (_year(match[4]), second, first) if day_first else (_year(match[4]), first, second)


def _with_month_name(written: str) -> tuple[int, int, int] | None:
    words = re.findall(r"[^\W\d]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b", "", written.lower()))
    names = [word for word in words if not word.isdecimal()]
    numbers = [word for word in words if word.isdecimal()]
    if len(names) != 1 or len(names[0]) < 3 or not 1 <= len(numbers) <= 2:
        return None
    month = next((number for number, name in enumerate(MONTHS, 1) if name.startswith(names[0])), None)
    if len(numbers[0]) == 4:
        numbers.reverse()
    if month is None or len(numbers[-1]) not in ((2, 4) if len(numbers) == 2 else (4,)):
        return None
    return _year(numbers[-1]), month, int(numbers[0]) if len(numbers) == 2 else 1


def _year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) == 2 else 0)
