"""When a trace's requests came: its times in any form, and from them its rate, its busiest minute and its day."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import IO, Any

import numpy as np

from silicon_playbook.arrays import Floats, Ints
from silicon_playbook.formats import count, days, number
from silicon_playbook.formulas.units import SECONDS_PER_DAY, SECONDS_PER_HOUR
from silicon_playbook.inputs.dates import parse_moment
from silicon_playbook.inputs.measured.figures import Note
from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.tables import SheetRow

TIME, DATE = "timestamp", "date"
MICROSECONDS = 1_000_000
MAX_DAYS = 1100
UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
    **dict.fromkeys(("h", "hours"), SECONDS_PER_HOUR),
    "days": SECONDS_PER_DAY,
}
"""In seconds."""

_EPOCH_SECONDS = (946_684_800, 4_133_980_800)
"""The years 2000 to 2100."""
_SPREADSHEET_DAYS = (36_526, 73_416)
_EPOCHS = {False: datetime(1970, 1, 1), True: datetime(1970, 1, 1, tzinfo=UTC)}
_TIME_OF_DAY = re.compile(r"([0-9]{1,4}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)")
_STARTS_WITH_HOUR = re.compile(r"[0-9]{1,2}:[0-9]{2}")
_RATE = ("average_requests_per_second",)

_MINUTE = 60 * MICROSECONDS
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_LEAST_DAY = 23.5 * _HOUR
_PIECE_BYTES = 8_000_000
_BUSIER = 1.1
_UNEVEN_DAYS = 0.02
_LEAST_PER_HOUR = 10
_LEAST_EVEN_ROWS = 10
_STRAY_SHARE = 0.001
_PEAK = ("peak_to_average",)


def day_column(row: SheetRow) -> str:
    """Returns the column that holds the row's day: the date's, where the time is only a time of day."""
    return DATE if DATE in row.layout.header.positions and _STARTS_WITH_HOUR.match(row.text(TIME)) else TIME


class Clock:
    """Learns from the first rows how the times are written, and holds the rest to that."""

    def __init__(self, usual_unit: str | None, starts_at_midnight: bool) -> None:
        """`usual_unit` is that of offsets in the file's layout, if it is a known one."""
        self._usual_unit, self._starts_at_midnight = usual_unit, starts_at_midnight
        self._unit_seconds = 0.0
        self._are_numbers: bool | None = None
        self._offsets: set[timedelta | None] = set()
        self._notes: list[Note] = []
        self._are_times_of_day = False
        self._direction, self._previous = 0, math.nan
        self.has_dates = True
        self.first, self.last = math.inf, -math.inf

    def read(self, rows: Sequence[SheetRow], cells: Sequence[Any]) -> Ints:
        """Raises `InputError` for a time that is missing, unreadable or far from the others."""
        if self._are_numbers is None:
            self._are_numbers = bool(re.fullmatch(r"[-+]?[0-9.,' ]+([eE][-+]?[0-9]+)?", rows[0].text(TIME)))
        seconds = self._numbers(rows, cells) if self._are_numbers else self._moments(rows, cells)
        self.first, self.last = min(self.first, seconds.min()), max(self.last, seconds.max())
        if not (self.last - self.first <= MAX_DAYS * SECONDS_PER_DAY and max(-self.first, self.last) < 1e11):
            row = rows[int(np.abs(seconds - np.median(seconds)).argmax())]
            message = f"{row.text(TIME)[:40]!r} makes the trace longer than the limit of {MAX_DAYS:,} days"
            raise row.error(f"{message}; check it, and the unit of the times", TIME)
        if self._is_one_day:
            self._check_order(rows, seconds)
        return np.rint(seconds * MICROSECONDS).astype(np.int64)

    @property
    def offset_seconds(self) -> int:
        """From UTC, where every time gives the same one."""
        offset = next(iter(self._offsets)) if len(self._offsets) == 1 else None
        return round(offset.total_seconds()) if offset else 0

    @property
    def _is_one_day(self) -> bool:
        """Hours past 24 show that the times run on from a start."""
        return self._are_times_of_day and self.last < SECONDS_PER_DAY

    def _check_order(self, rows: Sequence[SheetRow], seconds: Floats) -> None:
        """With no date, a clock that turns back could be another day or a row out of order."""
        steps = np.nan_to_num(np.diff(seconds, prepend=self._previous))
        self._direction, self._previous = self._direction or int(np.sign(np.sign(steps).sum())), seconds[-1]
        if (turns := steps * (self._direction or 1) < -SECONDS_PER_HOUR).any():
            row = rows[int(turns.argmax())]
            message = f"{row.text(TIME)!r} has no date and is out of order, so it may be of another day"
            raise row.error(f"{message}; add a column named date, or sort the rows if they are all of one day", TIME)

    def notes(self, gives_hours: bool) -> list[Note]:
        """What was taken for the unit and, if the load is given by the hour, for midnight."""
        if self._is_one_day:
            text = (
                "The times have no date, so all are taken to be of one day. If they are not, add a column named date."
            )
            return [Note(text, (*_RATE, "peak_to_average"))]
        if not gives_hours:
            return self._notes
        if not self.has_dates and not self._starts_at_midnight:
            return [*self._notes, Note("The times have no date, so time 0 is taken as midnight.", ("peak_to_average",))]
        is_utc = not self.offset_seconds and None not in self._offsets and self.has_dates
        return [*self._notes, Note(f"The hours are {'in UTC' if is_utc else 'on the clock of the file'}.")]

    def _numbers(self, rows: Sequence[SheetRow], cells: Sequence[Any]) -> Floats:
        numbers = None
        if rows[0].layout.decimal_mark != ",":
            with suppress(ValueError, TypeError, OverflowError):
                numbers = np.fromiter(map(float, cells), float, len(cells))
        if numbers is None or not np.isfinite(numbers).all():
            numbers = np.array([row.need(TIME, row.number) for row in rows])
        self._unit_seconds = self._unit_seconds or self._unit(rows[0], numbers)
        return np.asarray(np.clip(numbers, -1e30, 1e30) * self._unit_seconds)

    def _unit(self, row: SheetRow, numbers: Floats) -> float:
        header, (low, high) = row.layout.header, _EPOCH_SECONDS
        name = f"{header.names[header.positions[TIME]]} {header.units.get(TIME, '')}"
        words = re.findall(r"[A-Z]?[a-zμµ]+|[A-Z]+", name)
        stated = UNITS.get(normalise(words[-1])) if len(words) > 1 else None
        middle = float(np.median(numbers))
        units = (stated,) if stated else (1.0, 1e-3, 1e-6, 1e-9)
        if since_1970 := next((unit for unit in units if low <= middle * unit < high), None):
            return since_1970
        if not row.is_blank(DATE):
            message = f"{row.text(TIME)!r} cannot be read with the date beside it; write it as in 14:05:00"
            raise row.error(f"{message}, or remove the dates if the times count from the trace's start", TIME)
        self.has_dates = False
        if stated or self._usual_unit:
            if not stated and self._usual_unit != "seconds":
                is_plain = "hash_ids" in header.positions and not (numbers % 1).any()
                text = f"The times are taken as {self._usual_unit}, as in Mooncake's traces."
                fix = "If they are seconds, name the column timestamp_s."
                self._notes.append(Note(text) if is_plain else Note(f"{text} {fix}", _RATE))
            return stated or UNITS[self._usual_unit or ""]
        if _SPREADSHEET_DAYS[0] <= numbers.min() <= numbers.max() < min(_SPREADSHEET_DAYS[1], numbers.min() + 400):
            message = "could be seconds or a spreadsheet's days; name the column timestamp_s or timestamp_days"
            raise row.error(f"{row.text(TIME)!r} {message}", TIME)
        text = "The times have no unit, and are taken as seconds. Name the column timestamp_s or timestamp_ms to say."
        self._notes.append(Note(text, _RATE))
        return 1.0

    def _moments(self, rows: Sequence[SheetRow], cells: Sequence[Any]) -> Floats:
        if is_split := day_column(rows[0]) == DATE:
            at = rows[0].layout.header.positions[DATE]
            cells = [f"{row.cells[at]} {cell}" for row, cell in zip(rows, cells, strict=True)]
        try:
            moments = list(map(datetime.fromisoformat, cells))
        except (ValueError, TypeError):
            moments = list(map(_joined if is_split else self._moment, rows))
        self._offsets.update(map(datetime.utcoffset, moments))
        if None in self._offsets and len(self._offsets) > 1:
            row = next((r for r, m in zip(rows, moments, strict=True) if not m.tzinfo), rows[0])
            raise row.error("some times have a time zone and some have none; write them all in one way", TIME)
        epoch = _EPOCHS[None not in self._offsets]
        return np.array([(moment - epoch).total_seconds() for moment in moments])

    def _moment(self, row: SheetRow) -> datetime:
        def read(text: str) -> datetime:
            if clock := _TIME_OF_DAY.fullmatch(text):
                self.has_dates, self._starts_at_midnight, self._are_times_of_day = False, True, True
                return _EPOCHS[False] + timedelta(hours=int(clock[1]), minutes=int(clock[2]), seconds=float(clock[3]))
            return parse_moment(text, day_first=row.layout.day_first)

        return row.need(TIME, lambda column: row.parse(column, read))


def _joined(row: SheetRow) -> datetime:
    day = row.need(DATE, row.day)

    def read(text: str) -> datetime:
        with suppress(ValueError):
            if _STARTS_WITH_HOUR.match(text):
                return parse_moment(f"{day} {text}")
        raise ValueError(f"expected a time of day such as 14:05:00, not {text[:40]!r}")

    return row.need(TIME, lambda column: row.parse(column, read))


class Arrivals:
    """Times wait in a scratch file, since minutes count from the earliest, which may come last."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self.requests = self.first = self.last = self._tick = self._strays = 0
        self._columns = 0
        """In the scratch file: the time, and the requests where the trace counts them."""
        self.are_totals = False

    def add(self, times: Ints, requests: Ints | None) -> None:
        """In microseconds, in any order. Without `requests`, each is the time of one."""
        if not self._columns:
            self.first = self.last = int(times[0])
            self._columns = 1 if requests is None else 2
        self._tick = int(np.gcd.reduce(times - self.first, initial=self._tick))
        self.first, self.last = min(self.first, int(times.min())), max(self.last, int(times.max()))
        self.requests += len(times) if requests is None else int(requests.sum())
        self.are_totals |= requests is not None and bool(requests.max() > 1)
        self._scratch.write((times if requests is None else np.column_stack((times, requests))).tobytes())

    def figures(self, offset_seconds: int) -> tuple[dict[str, Any], list[Note]]:
        """The fields of `Trace` that its times give, and notes on them. Hours are that far ahead of the times."""
        if self.last == self.first:
            text = "Every request has the same time, so the trace gives no rate or peak."
            return {"seconds": 0, "requests_per_second": None}, [Note(text, _PEAK)]
        period = self._period(offset_seconds * MICROSECONDS)
        notes, tick = self._leave_out_strays(period), period or self._tick
        requests, span = self.requests - self._strays, self.last - self.first + period
        rate = requests * MICROSECONDS / span
        figures: dict[str, Any] = {"seconds": span / MICROSECONDS, "requests_per_second": rate}
        minutes = self._counts(self.first, _MINUTE)
        if span >= _MINUTE >= tick:
            whole = minutes[: span // _MINUTE]
            figures |= {
                "busiest_minute_requests": int(whole.max()),
                "busiest_minute_to_average": whole.max() / 60 / rate,
                "empty_minutes": int((whole == 0).sum()),
            }
        silence = int(np.diff(np.flatnonzero(minutes)).max(initial=0)) * _MINUTE - period
        if silence > _longest_lull(span):
            text = f"No request comes for {days(silence / _DAY)}. If that is a gap in the log, the rate is too low."
            notes.append(Note(text, _RATE))
        is_even = tick >= _MINUTE and requests == (self.last - self.first) // tick + 1 >= _LEAST_EVEN_ROWS
        if is_even and self._columns == 1:
            text = "The rows are evenly spaced, and each is taken as one request."
            notes.append(Note(f"{text} If they are totals, add a column named requests.", (*_RATE, "input_tokens")))
        # The last request stands for the time until the next would have come.
        end = self.last + min(max(tick, span // requests), _HOUR)
        if tick > _HOUR and span >= _LEAST_DAY:
            notes.append(Note("The times are more than an hour apart, so the trace gives no daily peak.", _PEAK))
        elif end - self.first < _LEAST_DAY or tick > _HOUR:
            length = f"{number(span / MICROSECONDS)} seconds" if span < 2 * _MINUTE else days(span / _DAY)
            text = f"The trace covers {length}, which is too short to give a daily peak: that takes a whole day."
            notes.append(Note(f"{text} Its rate may not be the day's average either.", (*_PEAK, *_RATE)))
        else:
            figures |= self._day(end, offset_seconds * MICROSECONDS, rate, notes)
        return figures, notes

    def _period(self, offset: int) -> int:
        """The time that a row of totals covers, or a date with no time of day. Zero for a trace of moments."""
        if not self.are_totals:
            return _DAY if self._tick == _DAY and (self.first + offset) % _DAY == 0 else 0
        steps = np.diff(np.flatnonzero(self._counts(self.first - _MINUTE // 2, _MINUTE, of_rows=True)))
        usual = int(np.quantile(steps, 0.5, method="lower")) if len(steps) else 1
        return usual * _MINUTE if usual > 1 else self._tick

    def _leave_out_strays(self, period: int) -> list[Note]:
        """Moves the ends in, past any long silence that only a few requests lie beyond."""
        minutes = self._counts(self.first, _MINUTE)
        busy, few = np.flatnonzero(minutes), _STRAY_SHARE * self.requests
        so_far = np.cumsum(minutes[busy])
        low, high = np.searchsorted(so_far, few, "right"), np.searchsorted(so_far, self.requests - few)
        lull = _longest_lull(int(busy[high] - busy[low]) * _MINUTE)
        gaps = np.flatnonzero(np.diff(busy) * _MINUTE - period > lull)
        before, after = gaps[gaps < low], gaps[gaps >= high]
        start = self.first + int(busy[before[-1] + 1]) * _MINUTE if len(before) else self.first
        stop = self.first + int(busy[after[0]] + 1) * _MINUTE if len(after) else self.last + 1
        if not (len(before) or len(after)):
            return []
        kept = (times[(start <= times) & (times < stop)] for times, _ in self._pieces())
        ends = [int(end) for times in kept if len(times) for end in (times.min(), times.max())]
        if min(ends) == max(ends):
            return []
        self.first, self.last = min(ends), max(ends)
        self._strays = self.requests - int(self._counts(self.first, _MINUTE).sum())
        text = f"Left out of the rate and the peak: {count(self._strays, 'request')} long before or after the rest."
        return [Note(text, _RATE)]

    def _day(self, end: int, offset: int, rate: float, notes: list[Note]) -> dict[str, Any]:
        """Each hour of the clock is its requests over the time for which the trace covers it."""
        midnight = (self.first + offset) // _DAY * _DAY - offset
        counts = self._counts(midnight, _HOUR)
        counts = np.pad(counts, (0, 48 - len(counts) % 24))
        covered = np.diff(np.clip(midnight + _HOUR * np.arange(len(counts) + 1), self.first, end)) / MICROSECONDS
        hourly = counts.reshape(-1, 24).sum(axis=0) / covered.reshape(-1, 24).sum(axis=0)
        mean, peak = hourly.mean(), hourly.max()
        busiest = int(counts.max())
        figures = {
            "peak_to_average": max(peak / mean, 1.0),
            "load_by_hour": tuple(hourly / mean),
            "busiest_hour_to_average": max(busiest / 3600, peak) / mean,
        }
        # Chance alone lifts the busiest of many hours by about three standard deviations.
        if busiest - 3 * busiest**0.5 > _BUSIER * peak * 3600:
            ratio = number(figures["busiest_hour_to_average"])
            text = (
                f"The days differ. An average day peaks at {number(peak / mean)} times the average load, but the "
                f"busiest hour of all reached {ratio}. To size for that hour, write `peak_to_average: {ratio}`."
            )
            notes.append(Note(text, _PEAK))
        if self.requests < 24 * _LEAST_PER_HOUR:
            notes.append(Note("With so few requests, the load by the hour is mostly chance.", _PEAK))
        if abs(mean / rate - 1) > _UNEVEN_DAYS:
            figures["whole_day_requests_per_second"] = mean
            notes.append(Note(f"It covers some hours more than others. Over a whole day, the rate is {number(mean)}."))
        return figures

    def _counts(self, start: int, width: int, of_rows: bool = False) -> Ints:
        counts = np.zeros((self.last - start) // width + 1, np.int64)
        for times, requests in self._pieces():
            np.add.at(counts, (times - start) // width, 1 if of_rows or requests is None else requests)
        return counts

    def _pieces(self) -> Iterator[tuple[Ints, Ints | None]]:
        self._scratch.seek(0)
        while piece := self._scratch.read(_PIECE_BYTES):
            rows = np.frombuffer(piece, np.int64).reshape(-1, self._columns)
            if rows[:, 0].min() < self.first or rows[:, 0].max() > self.last:
                rows = rows[(self.first <= rows[:, 0]) & (rows[:, 0] <= self.last)]
            yield rows[:, 0], rows[:, 1] if self._columns > 1 else None


def _longest_lull(span: int) -> float:
    """A longer silence is more than a quiet night."""
    return max(_HOUR, min(span / 2, 20 * _HOUR))
