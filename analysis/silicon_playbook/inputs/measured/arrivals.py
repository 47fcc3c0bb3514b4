"""When a trace's requests came: its rate, its busiest minute and, if it is long enough, its day."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from silicon_playbook.arrays import Ints
from silicon_playbook.formats import count, days, number
from silicon_playbook.inputs.measured.clock import MICROSECONDS
from silicon_playbook.inputs.measured.figures import Note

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
_RATE = ("average_requests_per_second",)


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
