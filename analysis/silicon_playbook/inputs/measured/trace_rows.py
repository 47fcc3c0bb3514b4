"""The rows of a request trace, from a table or from JSON, a batch at a time."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.dates import day_comes_first
from silicon_playbook.inputs.measured.arrivals import DATE, TIME, UNITS, day_column
from silicon_playbook.inputs.measured.source import MeasuredFile
from silicon_playbook.inputs.tables import (
    TOTAL,
    Columns,
    Header,
    SheetLayout,
    SheetRow,
    best_header,
    checked_width,
    is_data,
    learn_conventions,
)

INPUT, OUTPUT, IDS, REQUESTS = "input_tokens", "output_tokens", "hash_ids", "requests"
CACHE = CACHED, CACHE_READ, CACHE_WRITE = "cached_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
GROUPS = {"model": "models", "log_type": "kinds of log"}
"""Columns that tell of a mixed trace, and what they count."""

_FIRST_ROWS = 5000
"""These show how the file is written. Later batches are smaller, which spares the garbage collector."""
_BATCH_ROWS = 300
_YEAR_LAST = re.compile(r" *[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2,4}")
_BATCH_CHARACTERS = 4_000_000
_OBJECTS_FOR_NAMES = 1000
_MAX_DEPTH = 4
_MAX_USAGE_KEYS = 1000
_TIMES = (
    "timestamp", "time", "ts", "t", "datetime", "arrival", "arrival_time", "arrival_timestamp", "arrived_at",
    "created", "created_at", "start", "start_time", "started_at", "request_time", "request_timestamp", "received_at",
    "event_time", "time_generated", "epoch", "unix_time", "offset",
)  # fmt: skip


def _lengths(*sides: str) -> list[str]:
    forms = ("{}_tokens", "{}_token", "{}_length", "{}_len", "num_{}_tokens", "n_{}_tokens", "{}_token_count")
    return [form.format(side) for side in sides for form in (*forms, "tokens_{}", "usage_{}_tokens")]


_SPELLINGS = {
    TIME: [f"{name} {unit}" for name in _TIMES for unit in ("", "utc", "iso", "unix", *UNITS)],
    INPUT: [*_lengths("input", "prompt", "context", "request", "prefill", "in"), "isl", "input_sequence_length"],
    OUTPUT: [
        *_lengths("output", "completion", "generated", "generation", "response", "decode", "out"),
        *("osl", "output_sequence_length"),
    ],
    DATE: ["day", "date_utc", "request_date", "start_date", "event_date", "created_date", "log_date", "usage_date"],
    REQUESTS: [
        *("num_model_requests", "num_requests", "n_requests", "number_of_requests", "request_count", "total_requests"),
        *("requests_total", "api_requests", "invocations", "calls", "count"),
    ],
    CACHED: [
        *("cached_input_tokens", "cached_prompt_tokens", "prompt_cache_hit_tokens", "input_cached_tokens"),
        "cached_content_token_count",
    ],
    CACHE_READ: ["cache_read_tokens", "cache_read_input_token_count"],
    CACHE_WRITE: [
        *("cache_write_input_tokens", "cache_write_input_token_count", "cache_creation_tokens", "cache_write_tokens")
    ],
    IDS: ["block_hashes", "prefix_ids"],
    "model": ["model_name", "model_id"],
}
COLUMNS = Columns((TIME, INPUT), (DATE, OUTPUT, REQUESTS, *CACHE, IDS, *GROUPS), _SPELLINGS)


def header_of(file: MeasuredFile) -> Header | None:
    """The names of a trace's columns or keys, if it has a time and a prompt's length."""
    headers = [_json_header(file)[0]] if file.is_json else file.headers(COLUMNS).values()
    return next((header for header in headers if header and not header.missing), None)


def batches(file: MeasuredFile) -> Iterator[Sequence[SheetRow]]:
    """Rows of one layout, without blank lines, comments, totals and repeated headers."""
    return _json_batches(file) if file.is_json else _table_batches(file)


def _table_batches(file: MeasuredFile) -> Iterator[Sequence[SheetRow]]:
    for _, sheet in groupby(file.stream(COLUMNS), lambda row: id(row.layout)):
        rows = list(islice(sheet, _FIRST_ROWS))
        _learn(file, rows)
        while rows:
            yield _data(rows)
            rows = list(islice(sheet, _BATCH_ROWS))  # noqa: B031 (each takes the next rows)


def _learn(file: MeasuredFile, rows: list[SheetRow]) -> None:
    """Notes how the sheet writes its numbers and dates. A row of units below the header is then left blank."""
    top, layout = rows[0], rows[0].layout
    if not re.search("[0-9]", top.text(TIME) + top.text(INPUT)) and is_data(top, COLUMNS):
        layout.header.units[TIME] += f" {top.text(TIME)}"
        top.cells = [""] * len(top.cells)
    learn_conventions(layout, rows)
    column = DATE if any(day_column(row) == DATE for row in rows) else TIME
    if layout.day_first is None and any(_YEAR_LAST.match(row.text(column)) for row in rows):
        # Only a day after the twelfth tells 03/04 from 04/03, and it may come much later.
        dates = (_YEAR_LAST.match(str(row.cell(column))) for row in MeasuredFile(file.path).stream(COLUMNS))
        layout.day_first = day_comes_first({date[0] for date in dates if date})


def _data(rows: list[SheetRow]) -> list[SheetRow]:
    layout = rows[0].layout
    at, width = layout.header.positions[TIME], len(layout.header.names)
    # A time that begins with a digit spares nearly every row the full test.
    return [
        row if len(row.cells) == width else checked_width(row)
        for row in rows
        if (str(row.cells[at])[:1].isdigit() and (not at or str(row.cells[0])[:1] != "#")) or _is_request(row)
    ]


def _is_request(row: SheetRow) -> bool:
    return is_data(row, COLUMNS) and not TOTAL.fullmatch(row.text(TIME))


def _json_header(file: MeasuredFile) -> tuple[Header | None, list[tuple[str, ...]]]:
    """The keys of the first objects, at any depth, and the path to each. The shallowest of one name is taken."""
    paths: dict[str, tuple[str, ...]] = {}
    for _, _, item in islice(_objects(file), _OBJECTS_FOR_NAMES):
        for path in _paths(item, ()):
            if len(path) < len(paths.setdefault(path[-1], path)):
                paths[path[-1]] = path
    header, found = best_header([(1, "", list(paths))], COLUMNS), list(paths.values())
    if header and REQUESTS in header.positions and INPUT in header.positions:
        count, tokens = (found[header.positions[column]][:-1] for column in (REQUESTS, INPUT))
        if tokens[: len(count)] != count:
            del header.positions[REQUESTS]  # It counts something else, such as retries or a rate limit.
    return header, found


def _paths(item: Any, above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for key, value in item.items() if isinstance(item, dict) and len(above) < _MAX_DEPTH else ():
        yield from _paths(value, (*above, key)) if isinstance(value, dict) else [(*above, key)]


def _json_batches(file: MeasuredFile) -> Iterator[Sequence[SheetRow]]:
    header, paths = _json_header(file)
    assert header
    # Bedrock and the gateways give one count of the cache under two names.
    header.repeated = [column for column in header.repeated if column not in CACHE]
    if header.fault:
        raise file.error(header.fault.replace("the header has the column", "the objects have the key"))
    wanted = {column: paths[at] for column, at in header.positions.items()}
    layout, names = _json_layout(file, wanted)
    usage_path, usage_keys = wanted[INPUT][:-1], set[str]()
    batch: list[SheetRow] = []
    characters, most = 0, _FIRST_ROWS
    for line, size, item in _objects(file):
        if not isinstance(item, dict):
            raise InputError(Problem("expected a JSON object for each request", str(file.path), line))
        usage = _at(item, usage_path) if usage_path else item
        if isinstance(usage, dict) and not usage_keys.issuperset(usage) and len(usage_keys) < _MAX_USAGE_KEYS:
            # A service may leave out the cache's keys until it is first used.
            usage_keys.update(usage)
            if late := {column: path for column, path in _cache_paths(usage, usage_path) if column not in wanted}:
                yield batch
                wanted |= late
                batch, (layout, names) = [], _json_layout(file, wanted)
        cells = list(map(item.get, names)) if names else [_at(item, path) for path in wanted.values()]
        batch.append(SheetRow(layout, line, cells))
        characters += size
        if len(batch) == most or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters, most = [], 0, _BATCH_ROWS
    yield batch


def _json_layout(file: MeasuredFile, wanted: Mapping[str, tuple[str, ...]]) -> tuple[SheetLayout, list[str]]:
    """With the keys to read, if none is nested."""
    names = [path[-1] for path in wanted.values()]
    layout = SheetLayout(str(file.path), Header(1, "", names, {name: at for at, name in enumerate(wanted)}), ".")
    return layout, names if all(len(path) == 1 for path in wanted.values()) else []


def _cache_paths(usage: dict[str, Any], above: tuple[str, ...]) -> list[tuple[str, tuple[str, ...]]]:
    paths = list(_paths(usage, above))
    header = best_header([(1, "", [path[-1] for path in paths])], COLUMNS)
    return [(column, paths[at]) for column, at in header.positions.items() if column in CACHE] if header else []


def _at(item: Any, path: tuple[str, ...]) -> object:
    for key in path:
        item = item.get(key) if isinstance(item, dict) else None
    return item


def _objects(file: MeasuredFile) -> Iterator[tuple[int, int, Any]]:
    """Each with its line and its length. Those of a list, which is read whole, have neither."""
    if not file.is_json_lines:
        yield from ((0, 0, item) for item in file.objects)
        return
    for at, line in enumerate(file.lines(), 1):
        try:
            yield at, len(line), json.loads(line)
        except (ValueError, RecursionError):
            if line.strip():
                message = "is not one whole JSON object; was the file cut short?"
                raise InputError(Problem(message, str(file.path), at)) from None
