"""When a trace's requests came: its rate, its busiest minute and, if it is long enough, its day."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from silicon_playbook.arrays import Ints
from silicon_playbook.formats import days, number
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
_PEAK = ("peak_to_average",)
_RATE = ("average_requests_per_second",)


class Arrivals:
    """Times wait in a scratch file, since minutes count from the earliest, which may come last."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self.requests = self.first = self.last = self._tick = 0

    def add(self, times: Ints) -> None:
        """In microseconds, in any order."""
        if not self.requests:
            self.first = self.last = int(times[0])
        self._tick = int(np.gcd.reduce(times - self.first, initial=self._tick))
        self.first, self.last = min(self.first, int(times.min())), max(self.last, int(times.max()))
        self.requests += len(times)
        self._scratch.write(times.tobytes())

    def figures(self, offset_seconds: int) -> tuple[dict[str, Any], list[Note]]:
        """The fields of `Trace` that its times give, and notes on them. Hours are that far ahead of the times."""
        span = self.last - self.first
        rate = self.requests * MICROSECONDS / span if span else None
        figures: dict[str, Any] = {"seconds": span / MICROSECONDS, "requests_per_second": rate}
        if not rate:
            return figures, [Note("Every request has the same time, so the trace gives no rate or peak.", _PEAK)]
        notes = []
        minutes = self._counts(self.first, _MINUTE)
        if span >= _MINUTE >= self._tick:
            whole = minutes[:-1]
            figures |= {
                "busiest_minute_requests": int(whole.max()),
                "busiest_minute_to_average": whole.max() / 60 / rate,
                "empty_minutes": int((whole == 0).sum()),
            }
        silence = int(np.diff(np.flatnonzero(minutes)).max(initial=0)) * _MINUTE
        if silence > max(_HOUR, min(span / 2, 20 * _HOUR)):
            text = f"No request comes for {days(silence / _DAY)}. If that is a gap in the log, the rate is too low."
            notes.append(Note(text, _RATE))
        # The last request stands for the time until the next would have come.
        end = self.last + min(max(self._tick, span // self.requests), _HOUR)
        if self._tick > _HOUR and span >= _LEAST_DAY:
            notes.append(Note("The times are more than an hour apart, so the trace gives no daily peak.", _PEAK))
        elif end - self.first < _LEAST_DAY or self._tick > _HOUR:
            length = f"{number(span / MICROSECONDS)} seconds" if span < 2 * _MINUTE else days(span / _DAY)
            text = f"The trace covers {length}, which is too short to give a daily peak: that takes a whole day."
            notes.append(Note(f"{text} Its rate may not be the day's average either.", (*_PEAK, *_RATE)))
        else:
            figures |= self._day(end, offset_seconds * MICROSECONDS, rate, notes)
        return figures, notes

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

    def _counts(self, start: int, width: int) -> Ints:
        counts = np.zeros((self.last - start) // width + 1, np.int64)
        for times in self._pieces():
            counts += np.bincount((times - start) // width, minlength=len(counts))
        return counts

    def _pieces(self) -> Iterator[Ints]:
        self._scratch.seek(0)
        while piece := self._scratch.read(_PIECE_BYTES):
            yield np.frombuffer(piece, np.int64)
