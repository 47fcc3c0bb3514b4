"""A trace of requests: any table or JSON Lines with a time and token counts, read in bounded memory."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import compress
from typing import Any

import numpy as np

from silicon_playbook.arrays import Ints
from silicon_playbook.formats import count
from silicon_playbook.inputs.measured.arrivals import MICROSECONDS, TIME, Arrivals, Clock
from silicon_playbook.inputs.measured.figures import Note, Percentiles, Trace
from silicon_playbook.inputs.measured.prefix_cache import CacheHits, PrefixCache
from silicon_playbook.inputs.measured.source import MeasuredFile
from silicon_playbook.inputs.measured.trace_rows import CACHE, GROUPS, IDS, INPUT, OUTPUT, REQUESTS, batches, header_of
from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.tables import Header, SheetRow, cell_text

NAME = "request trace"
MAX_TOKENS = 10_000_000

_BLANK = -1
_MAX_TOTAL = 10**13
"""In a row that stands for many requests."""
_MAX_REMEMBERED_CELLS = 300_000
_MAX_GROUPS = 100
_RATE = ("average_requests_per_second",)
_LENGTHS = ("input_tokens", "output_tokens")


def recognises(file: MeasuredFile) -> bool:
    return header_of(file) is not None


def read(file: MeasuredFile) -> list[Trace]:
    header = header_of(file)
    assert header
    with tempfile.TemporaryFile() as scratch:
        tally = _Tally(header, Arrivals(scratch))
        for rows in filter(None, batches(file)):
            tally.add(rows)
        return [tally.trace()]


class _Lengths:
    """All the tokens, and how many of the requests with a row of their own had each length."""

    def __init__(self) -> None:
        self.counts: Ints = np.zeros(1, np.int64)
        self.total = 0

    def add(self, tokens: Ints, requests: Ints | None) -> None:
        self.total += int(tokens.sum())
        if requests is not None:
            tokens = tokens[requests == 1]
        if (longer := int(tokens.max(initial=0)) + 1 - len(self.counts)) > 0:
            self.counts = np.pad(self.counts, (0, longer))
        np.add.at(self.counts, tokens, 1)

    def percentiles(self) -> Percentiles:
        """Interpolated at rank (n − 1)p."""
        below = np.cumsum(self.counts)
        ranks = (below[-1] - 1) * np.array([0.5, 0.95, 0.99])
        low, high = (np.searchsorted(below, rank, side="right") for rank in (np.floor(ranks), np.ceil(ranks)))
        p50, p95, p99 = low + (high - low) * (ranks % 1)
        return Percentiles(p50=p50, p95=p95, p99=p99)


class _Tally:
    def __init__(self, header: Header, arrivals: Arrivals) -> None:
        names = {normalise(str(name)) for name in header.names}
        self.is_burstgpt = names >= {"timestamp", "requesttokens", "responsetokens"}
        self.is_azure = names >= {"timestamp", "contexttokens", "generatedtokens"}
        # Traces with a `chat_id` borrow Mooncake's names, but not its unit.
        is_mooncake = names >= {"timestamp", "inputlength"} and "chatid" not in names
        unit = "seconds" if self.is_burstgpt else "milliseconds" if is_mooncake else None
        self.clock, self.arrivals = Clock(unit, starts_at_midnight=self.is_burstgpt), arrivals
        self.lengths = {column: _Lengths() for column in (INPUT, OUTPUT) if column in header.positions}
        self.cache = CacheHits(str(header.names[header.positions[INPUT]]))
        self.groups: dict[str, set[str]] = {column: set() for column in GROUPS if column in header.positions}
        self.prefixes = PrefixCache() if IDS in header.positions and header.positions.keys().isdisjoint(CACHE) else None
        self.known_cells: dict[object, int] = {}
        self.failed = 0

    def add(self, rows: Sequence[SheetRow]) -> None:
        present = rows[0].layout.header.positions
        tokens = {column: self._counts(rows, column) for column in (*self.lengths, *CACHE) if column in present}
        kept = tokens[INPUT] != _BLANK
        if OUTPUT in tokens:
            kept &= tokens[OUTPUT] > (0 if self.is_burstgpt else _BLANK)
        if REQUESTS in present:
            requests = _checked_requests(rows, self._counts(rows, REQUESTS), tokens)
            kept |= requests == 0  # A period with no requests is still part of the trace.
            self.failed += int(requests[~kept].sum())
            requests = requests[kept]
        else:
            requests = None
            self.failed += len(rows) - int(kept.sum())
        if not (rows := list(compress(rows, kept.tolist()))):
            return
        self.arrivals.add(self.clock.read(rows, _cells(rows, TIME)), requests)
        tokens = {column: np.maximum(counts[kept], 0) for column, counts in tokens.items()}
        tokens[INPUT] = self.cache.whole_prompts(tokens)
        for column, lengths in self.lengths.items():
            lengths.add(tokens[column], requests)
        for column, names in self.groups.items():
            if len(names) < _MAX_GROUPS:
                spellings = {str(cell) for cell in _cells(rows, column) if cell}
                names.update(filter(None, (normalise(cell_text(name)[:200]) for name in spellings)))
        if self.prefixes:
            ids = [c if isinstance(c, list) else _ids(r) for r, c in zip(rows, _cells(rows, IDS), strict=True)]
            self.prefixes.add(ids, tokens[INPUT])

    def _counts(self, rows: Sequence[SheetRow], column: str) -> Ints:
        """Lengths repeat, so each way of writing one is read once."""
        cells, known = _cells(rows, column), self.known_cells
        if len(known) > _MAX_REMEMBERED_CELLS:
            known.clear()
        keys = cells if set(map(type, cells)) <= {str, int} else list(map(repr, zip(cells)))
        for at in [at for at, key in enumerate(keys) if key not in known]:
            if keys[at] not in known:
                known[keys[at]] = _whole_number(rows[at], column)
        return np.fromiter(map(known.__getitem__, keys), np.int64, len(keys))

    def trace(self) -> Trace:
        requests = self.arrivals.requests
        if not requests:
            failed = f": {count(self.failed, 'row')} had an empty count or no response" if self.failed else ""
            raise ValueError(f"has no request with a time and its token counts{failed}")
        timing, notes = self.arrivals.figures(self.clock.offset_seconds)
        prompts, are_totals = self.lengths[INPUT], self.arrivals.are_totals
        hit_rate, of_hits = self.prefixes.hit_rate() if self.prefixes else self.cache.hit_rate(prompts.total)
        outputs = self.lengths[OUTPUT] if OUTPUT in self.lengths and self.lengths[OUTPUT].total else None
        last = timedelta(seconds=self.arrivals.last // MICROSECONDS + self.clock.offset_seconds)
        return Trace(
            format=NAME,
            date=date(1970, 1, 1) + last if self.clock.has_dates else None,
            requests=requests,
            failed=self.failed,
            input_tokens=prompts.total / requests,
            input_percentiles=None if are_totals else prompts.percentiles(),
            output_tokens=outputs.total / requests if outputs else None,
            output_percentiles=outputs.percentiles() if outputs and not are_totals else None,
            cache_hit_rate=hit_rate,
            block_tokens=self.prefixes.block_tokens if self.prefixes else None,
            notes=(*notes, *self.clock.notes("load_by_hour" in timing), *of_hits, *self._notes(outputs)),
            **timing,
        )

    def _notes(self, outputs: _Lengths | None) -> list[Note]:
        notes = []
        if self.arrivals.are_totals:
            text = "A row counts several requests, so its tokens are taken as their total, and not as their mean."
            notes.append(Note(text, _LENGTHS))
        if self.failed:
            why = "with no response, which marks a failure" if self.is_burstgpt else "without token counts"
            notes.append(Note(f"Left out: {count(self.failed, 'request')} {why}.", _RATE))
        if not outputs:
            text = "It gives no output tokens. If it has a column of them, name that output_tokens."
            notes.append(Note(text, _LENGTHS[1:]))
        elif silent := int(outputs.counts[0]):
            text = f"Counted, though they may be failures: {count(silent, 'request')} with no output tokens."
            notes.append(Note(text, _LENGTHS[1:]))
        for column, names in self.groups.items():
            if len(names) > 1:
                how_many = f"{len(names)}" if len(names) < _MAX_GROUPS else "many"
                text = f"It mixes {how_many} {GROUPS[column]}, all counted together. For one, keep only its rows."
                notes.append(Note(text, (*_RATE, *_LENGTHS)))
        if self.is_azure:
            notes.append(Note("Azure's published traces are samples, whose rate is not that of the service.", _RATE))
        return notes


def _cells(rows: Sequence[SheetRow], column: str) -> list[Any]:
    at = rows[0].layout.header.positions.get(column)
    return [""] * len(rows) if at is None else [row.cells[at] for row in rows]


def _checked_requests(rows: Sequence[SheetRow], requests: Ints, tokens: Mapping[str, Ints]) -> Ints:
    """Returns the requests of each row, which must be able to hold its tokens."""
    requests, most = np.maximum(requests, 0), np.maximum.reduce(list(tokens.values()))
    if (unfit := (most / MAX_TOKENS > requests) | ((most > 0) & (most < requests))).any():
        at = int(unfit.argmax())
        message = f"{count(int(requests[at]), 'request')} cannot have {count(int(most[at]), 'token')} in all"
        raise rows[at].error(f"{message}; give each row's number of requests and their total tokens", REQUESTS)
    return requests


def _whole_number(row: SheetRow, column: str) -> int:
    quantity = None if row.text(column).lower() == "nan" else row.quantity(column)
    if quantity is None:
        return _BLANK
    # Tokens are whole, so `1.234` is thousands. So is `1.000`, where semicolons show that a point is no decimal mark.
    value, other = quantity.value, quantity.other_reading
    if other and (not value.is_integer() or row.layout.header.delimiter == ";"):
        value = max(value, other)
    most = _MAX_TOTAL if REQUESTS in row.layout.header.positions else MAX_TOKENS
    if not (value.is_integer() and 0 <= value <= most) or quantity.currency or quantity.percent:
        what = "requests" if column == REQUESTS else "tokens"
        fix = f"; if a row is a total, add a column named {REQUESTS}" if most < value <= _MAX_TOTAL else ""
        raise row.error(f"expected a whole number of {what}, up to {most:,}, not {row.text(column)!r}{fix}", column)
    return int(value)


def _ids(row: SheetRow) -> list[Any]:
    """In a table, a cell such as `[1, 2, 3]`."""
    if row.is_blank(IDS):
        return []
    with suppress(ValueError, RecursionError):
        if isinstance(ids := json.loads(row.text(IDS)), list):
            return ids
    raise row.error(f"expected a list of ids such as [1, 2, 3], not {row.text(IDS)[:40]!r}", IDS)
