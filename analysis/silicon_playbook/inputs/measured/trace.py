"""A trace of requests: any table or JSON Lines with a time and token counts, read in bounded memory."""

import json
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import compress
from typing import Any

import numpy as np

from silicon_playbook.arrays import Ints
from silicon_playbook.formats import count
from silicon_playbook.inputs.measured.arrivals import Arrivals
from silicon_playbook.inputs.measured.clock import MICROSECONDS, TIME, Clock
from silicon_playbook.inputs.measured.figures import Note, Percentiles, Trace
from silicon_playbook.inputs.measured.prefixes import Prefixes
from silicon_playbook.inputs.measured.source import MeasuredFile
from silicon_playbook.inputs.measured.trace_rows import CACHED, GROUPS, IDS, INPUT, OUTPUT, batches, header_of
from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.tables import Row
from silicon_playbook.inputs.tables.header import Header
from silicon_playbook.inputs.tables.row import cell_text

NAME = "request trace"
MAX_TOKENS = 10_000_000

_BLANK = -1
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
    """How many requests had each length."""

    def __init__(self) -> None:
        self.counts: Ints = np.zeros(1, np.int64)

    def add(self, tokens: Ints) -> None:
        if (longer := int(tokens.max()) + 1 - len(self.counts)) > 0:
            self.counts = np.pad(self.counts, (0, longer))
        np.add.at(self.counts, tokens, 1)

    @property
    def total(self) -> int:
        lengths = np.flatnonzero(self.counts)
        return int(lengths @ self.counts[lengths])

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
        self.lengths = {column: _Lengths() for column in (INPUT, OUTPUT, CACHED) if column in header.positions}
        self.groups: dict[str, set[str]] = {column: set() for column in GROUPS if column in header.positions}
        self.prefixes = Prefixes() if IDS in header.positions and CACHED not in header.positions else None
        self.known_cells: dict[object, int] = {}
        self.failed = 0

    def add(self, rows: Sequence[Row]) -> None:
        tokens = {column: self._tokens(rows, column) for column in self.lengths}
        kept = tokens[INPUT] != _BLANK
        if OUTPUT in tokens:
            kept &= tokens[OUTPUT] > (0 if self.is_burstgpt else _BLANK)
        self.failed += len(rows) - int(kept.sum())
        if not (rows := list(compress(rows, kept.tolist()))):
            return
        self.arrivals.add(self.clock.read(rows, _cells(rows, TIME)))
        for column, lengths in self.lengths.items():
            lengths.add(np.maximum(tokens[column][kept], 0))
        for column, names in self.groups.items():
            if len(names) < _MAX_GROUPS:
                spellings = {str(cell) for cell in _cells(rows, column) if cell}
                names.update(filter(None, (normalise(cell_text(name)[:200]) for name in spellings)))
        if self.prefixes:
            ids = [c if isinstance(c, list) else _ids(r) for r, c in zip(rows, _cells(rows, IDS), strict=True)]
            self.prefixes.add(ids, tokens[INPUT][kept])

    def _tokens(self, rows: Sequence[Row], column: str) -> Ints:
        """Lengths repeat, so each way of writing one is read once."""
        cells, known = _cells(rows, column), self.known_cells
        if len(known) > _MAX_REMEMBERED_CELLS:
            known.clear()
        keys = cells if set(map(type, cells)) <= {str, int} else list(map(repr, zip(cells)))
        for at in [at for at, key in enumerate(keys) if key not in known]:
            if keys[at] not in known:
                known[keys[at]] = _token_count(rows[at], column)
        return np.fromiter(map(known.__getitem__, keys), np.int64, len(keys))

    def trace(self) -> Trace:
        requests = self.arrivals.requests
        if not requests:
            failed = f": {count(self.failed, 'row')} had an empty count or no response" if self.failed else ""
            raise ValueError(f"has no request with a time and its token counts{failed}")
        timing, notes = self.arrivals.figures(self.clock.offset_seconds)
        hit_rate, of_hits = self._hit_rate()
        outputs = self.lengths[OUTPUT] if OUTPUT in self.lengths and self.lengths[OUTPUT].total else None
        last = timedelta(seconds=self.arrivals.last // MICROSECONDS + self.clock.offset_seconds)
        return Trace(
            format=NAME,
            date=date(1970, 1, 1) + last if self.clock.has_dates else None,
            requests=requests,
            failed=self.failed,
            input_tokens=self.lengths[INPUT].total / requests,
            input_percentiles=self.lengths[INPUT].percentiles(),
            output_tokens=outputs.total / requests if outputs else None,
            output_percentiles=outputs.percentiles() if outputs else None,
            cache_hit_rate=hit_rate,
            block_tokens=self.prefixes.block_tokens if self.prefixes else None,
            notes=(*notes, *self.clock.notes("load_by_hour" in timing), *of_hits, *self._notes(outputs)),
            **timing,
        )

    def _hit_rate(self) -> tuple[float | None, list[Note]]:
        if self.prefixes:
            return self.prefixes.hit_rate()
        if CACHED not in self.lengths or not (prompts := self.lengths[INPUT].total):
            return None, []
        if self.lengths[CACHED].total > prompts:
            text = "There are more cached tokens than prompt tokens, so the prompts' lengths must leave them out."
            return None, [Note(f"{text} Add them in.", ("cache_hit_rate", "input_tokens"))]
        return self.lengths[CACHED].total / prompts, []

    def _notes(self, outputs: _Lengths | None) -> list[Note]:
        notes = []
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


def _cells(rows: Sequence[Row], column: str) -> list[Any]:
    at = rows[0].layout.header.positions.get(column)
    return [""] * len(rows) if at is None else [row.cells[at] for row in rows]


def _token_count(row: Row, column: str) -> int:
    quantity = None if row.text(column).lower() == "nan" else row.quantity(column)
    if quantity is None:
        return _BLANK
    # Tokens are whole, so `1.234` is thousands. So is `1.000`, where semicolons show that a point is no decimal mark.
    value, other = quantity.value, quantity.other_reading
    if other and (not value.is_integer() or row.layout.header.delimiter == ";"):
        value = max(value, other)
    if not (value.is_integer() and 0 <= value <= MAX_TOKENS) or quantity.currency or quantity.percent:
        raise row.error(f"expected a whole number of tokens, up to {MAX_TOKENS:,}, not {row.text(column)!r}", column)
    return int(value)


def _ids(row: Row) -> list[Any]:
    """In a table, a cell such as `[1, 2, 3]`."""
    if row.is_blank(IDS):
        return []
    with suppress(ValueError, RecursionError):
        if isinstance(ids := json.loads(row.text(IDS)), list):
            return ids
    raise row.error(f"expected a list of ids such as [1, 2, 3], not {row.text(IDS)[:40]!r}", IDS)
