"""Slurm's `sacct`, delimited, in fixed columns or saved again as a sheet, and what its jobs add up to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate, islice
from statistics import fmean
from typing import NamedTuple

from silicon_playbook.errors import InputError
from silicon_playbook.formats import count, number
from silicon_playbook.formulas.units import SECONDS_PER_DAY, SECONDS_PER_HOUR
from silicon_playbook.inputs.dates import parse_moment
from silicon_playbook.inputs.measured.figures import ClusterUsage, Note
from silicon_playbook.inputs.measured.source import MeasuredFile
from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.tables import MAX_TITLE_ROWS, Columns, Header, SheetLayout, SheetRow, best_header, is_data

NAME = "sacct"
COMMAND = "sacct -a -X -D -P -T -S START -E END -o JobID,Submit,Start,End,Elapsed,State,AllocTRES"

_RESOURCES = ("AllocTRES", "AllocGRES", "ReqTRES")
_COLUMNS = Columns(
    ("JobID",),
    (*_RESOURCES, "Elapsed", "ElapsedRaw", "Submit", "Start", "End", "State", "Cluster"),
    {"JobID": ("JobIDRaw",)},
)
_OWN_COLUMNS = {"alloctres", "allocgres", "reqtres", "elapsed", "elapsedraw", "alloccpus", "exitcode", "partition"}
_FREE_TEXT = {"jobname", "submitline", "comment", "admincomment", "constraints", "workdir", "extra"}
_BAR = re.compile(r"[^\w\s\"]{0,3}\|[^\w\s\"]{0,3}|[^\w\s\",;]{1,4}")
_RULE = re.compile(r" *-+( +-+)+ *")
_JOB_ID = re.compile(r"[0-9]+(?:[_+][0-9]+|_\[.*)?(?P<step>\..*)?")
_DURATION = re.compile(r"(?:([0-9]{1,5})(?:-| days?,? ))?(?:([0-9]{1,6}):)?([0-9]{1,2}):([0-9]{2})(?:\.[0-9]+)?")
_GPUS = re.compile(r"(?:gres/)?gpu(?::(?P<type>[^=]+))?[=:](?P<count>[0-9]{1,7})")
_MAX_RECORD_LINES = 1000
_SPREADSHEET_1970 = 25_569
"""The number that a spreadsheet gives to the first day of 1970."""

_MIG_SLICE = re.compile(r"[0-9]g\.[0-9]+gb")


class ClusterJob(NamedTuple):
    """One run of a job. Times are in seconds, on any one clock."""

    id: str
    cluster: str
    submit: float | None
    start: float | None
    seconds: float
    chips: int
    chips_by_type: tuple[tuple[str, int], ...]
    state: str

    @property
    def hours(self) -> float:
        return self.seconds / SECONDS_PER_HOUR


def recognises(file: MeasuredFile) -> bool:
    headers = [] if file.is_json else filter(None, (_own_header(file), *file.headers(_COLUMNS).values()))
    return any(not one.missing and _OWN_COLUMNS & {normalise(str(name)) for name in one.names} for one in headers)


def read(file: MeasuredFile) -> list[ClusterUsage]:
    header = _own_header(file)
    rows = _own_rows(file, header) if header else iter(file.read(_COLUMNS).rows)
    header = header or next(one for one in file.headers(_COLUMNS).values() if not one.missing)
    has = header.positions.keys()
    resources = next((name for name in _RESOURCES if name in has), None)
    if not resources or not (has & {"Elapsed", "ElapsedRaw"} or has >= {"Start", "End"}):
        lacking = "Elapsed" if resources else "AllocTRES"
        raise ValueError(f"has no column {lacking}, so it gives no GPU-hours; run: {COMMAND}")
    jobs: list[ClusterJob] = []
    with_steps = set()
    for row in rows:
        if (job := _job(row, resources)) is None:
            with_steps.add(row.text("JobID").partition(".")[0])
        else:
            jobs.append(job)
    if not jobs:
        raise ValueError(f"has no row for a job (a JobID with a point is a step); run: {COMMAND}")
    notes = []
    if orphans := with_steps - {job.id for job in jobs}:
        notes.append(Note(f"Left out: the steps of jobs that have no row of their own ({len(orphans):,})."))
    if resources == "ReqTRES":
        notes.append(Note("These are the GPUs that were asked for. An exclusive job holds more: export AllocTRES."))
    return [usage_of(NAME, jobs, notes)]


def _own_header(file: MeasuredFile) -> Header | None:
    """That of output as sacct prints it, which quotes nothing. Fixed widths have no delimiter."""
    lines = [] if file.workbook else file.opening.split("\n")[: MAX_TITLE_ROWS + 1]
    for at, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
        mark = _BAR.search(line)
        header = None
        if _RULE.fullmatch(below):
            header = best_header([(at, "", [line[span].strip(" +") for span in _spans(below)])], _COLUMNS)
        elif mark and '"' not in line:
            header = best_header([(at, mark[0], line.split(mark[0]))], _COLUMNS)
        if header and not header.missing and len(header.positions) > 1:
            return header
    return None


def _spans(rule: str) -> list[slice]:
    return [slice(*dashes.span()) for dashes in re.finditer("-+", rule)]


def _own_rows(file: MeasuredFile, header: Header) -> Iterator[SheetRow]:
    layout = SheetLayout(str(file.path), header, ".")
    lines = islice(enumerate((line.rstrip("\n") for line in file.lines()), 1), header.line, None)
    if header.delimiter:
        rows = _delimited(layout, lines)
    else:
        spans = _spans(next(lines)[1])
        rows = (
            SheetRow(layout, at, [line[span].strip() for span in spans])
            for at, line in lines
            if not _RULE.fullmatch(line)
        )
    return (row for row in rows if is_data(row, _COLUMNS))


def _delimited(layout: SheetLayout, lines: Iterator[tuple[int, str]]) -> Iterator[SheetRow]:
    """A job's name or command may hold line breaks, or the delimiter itself."""
    mark, names = layout.header.delimiter, layout.header.names
    free = [at for at, name in enumerate(names) if normalise(str(name)) in _FREE_TEXT]
    for at, line in lines:
        cells = line.split(mark)
        if (
            len(cells) == 1
            and free
            and (free[-1] >= len(names) - 2 or not is_data(SheetRow(layout, at, cells), _COLUMNS))
        ):
            continue
        for _, more in islice(lines, _MAX_RECORD_LINES if len(cells) - 1 in free and len(cells) < len(names) else 0):
            cells += more.split(mark)[1:]
            if len(cells) >= len(names) or len(cells) - 1 not in free:
                break
        row = SheetRow(layout, at, cells)
        if len(cells) < len(names) and is_data(row, _COLUMNS):
            raise row.error("has fewer fields than the header; was the file cut short?")
        yield _rejoined(row, free) if len(cells) > len(names) else row


def _rejoined(row: SheetRow, free: Sequence[int]) -> SheetRow:
    """The row without the pieces of free text that its delimiter split off, if one reading of it makes sense."""
    header = row.layout.header
    extra = len(row.cells) - len(header.names)
    readings = {}
    for at in free:
        one = SheetRow(row.layout, row.line, [*row.cells[: at + 1], *row.cells[at + 1 + extra :]])
        resources = next(name for name in _RESOURCES if name in header.positions)
        try:
            readings[_job(one, resources)] = one
        except InputError:
            continue
    if len(readings) != 1:
        raise row.error(f"has more fields than the header, since one holds {header.delimiter!r}; run: {COMMAND}")
    return readings.popitem()[1]


def _job(row: SheetRow, resources: str) -> ClusterJob | None:
    """None for a step, whose time is within its job's."""
    name = _JOB_ID.fullmatch(row.text("JobID"))
    if name and name["step"]:
        return None
    for column in (resources, *(() if name else ("JobID",)), "Elapsed", "Start"):
        if row.text(column).endswith("+"):
            raise row.error(f"{row.text(column)[:80]!r} was cut to fit its column; run: {COMMAND}", column)
    if not name:
        raise row.error(f"expected a job's number, not {row.text('JobID')[:80]!r}", "JobID")
    submit, start, end = (_moment(row, column) for column in ("Submit", "Start", "End"))
    seconds = row.parse("Elapsed", _seconds)
    if seconds is None:
        seconds = row.number("ElapsedRaw")
    if seconds is None:
        seconds = end - start if start and end else 0
    if seconds < 0:
        raise row.error("the job ends before it starts")
    chips, types = row.parse(resources, _gpus) or (0, ())
    state = row.text("State").partition(" ")[0].rstrip("+").lower()
    start = start or (end - seconds if end and seconds else None)
    return ClusterJob(name[0], row.text("Cluster"), submit, start, seconds, chips, types, state)


def _moment(row: SheetRow, column: str) -> float | None:
    def seconds(text: str) -> float:
        if re.fullmatch("[0-9]{10}", text):
            return float(text)
        if re.fullmatch(r"[3-7][0-9]{4}(\.[0-9]+)?", text):
            return round((float(text) - _SPREADSHEET_1970) * SECONDS_PER_DAY)
        moment = parse_moment(text, day_first=row.layout.day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    return row.parse(column, seconds)


def _seconds(text: str) -> float:
    if not (match := _DURATION.fullmatch(text)):
        raise ValueError(f"expected a time such as 1-04:30:00, not {text[:80]!r}")
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _gpus(text: str) -> tuple[int, tuple[tuple[str, int], ...]]:
    """A job's GPUs, and those of each type. The typed entries repeat the plain one, where there is one."""
    entries = [entry.strip().lower() for entry in text.split(",")]
    found = [_GPUS.fullmatch(entry) for entry in entries if re.match("(gres/)?gpu[=:]", entry)]
    if not all(found) or not re.search("[=:]", text):
        raise ValueError(f"expected resources such as cpu=8,gres/gpu=2, not {text[:80]!r}")
    counts = {match["type"]: int(match["count"]) for match in found if match}
    total = counts.pop(None, None)
    return sum(counts.values()) if total is None else total, tuple(counts.items())


def usage_of(tool: str, records: Sequence[ClusterJob], notes: Sequence[Note]) -> ClusterUsage:
    """The totals, with each run counted once: at its longest, where two exports overlap."""
    by_length = sorted(records, key=lambda job: job.seconds)
    runs = list({(job.id, job.cluster, job.start or job.submit or job.seconds): job for job in by_length}.values())
    ran = [job for job in runs if job.seconds or (job.start and job.chips)]
    held = [job for job in ran if job.chips]
    by_type = _sums((name, chips * job.hours) for job in held for name, chips in job.chips_by_type)
    hours = sum(job.chips * job.hours for job in held)
    sliced = sum(hours for name, hours in by_type.items() if _MIG_SLICE.search(name))
    waits = [max(job.start - job.submit, 0) for job in ran if job.start and job.submit]
    spans = [(job.start, job.start + job.seconds, job.chips) for job in ran if job.start]
    is_timed = bool(spans) and all(job.start for job in held)
    end = max((end for _, end, _ in spans), default=0)
    seconds = end - min(start for start, _, _ in spans) if is_timed else 0
    notes = list(notes)
    if repeats := len(records) - len(runs):
        notes.append(Note(f"Left out: {count(repeats, 'row')} that another repeats."))
    if not held:
        notes.append(Note("No job shows a GPU. A cluster shows none unless its AccountingStorageTRES has gres/gpu."))
    elif not is_timed:
        notes.append(Note("Without each job's Start, the file does not say how many GPUs were in use at once."))
    if sliced:
        text = f"{number(sliced)} of the GPU-hours were on MIG slices, each of which Slurm counts as a whole GPU."
        notes.append(Note(f"{text} The hours and the peak therefore overstate the GPUs used."))
    return ClusterUsage(
        format=tool,
        date=datetime.fromtimestamp(end, UTC).date() if is_timed else None,
        jobs=_jobs(runs),
        jobs_run=_jobs(ran),
        jobs_with_chips=_jobs(held),
        chip_hours=hours,
        chip_hours_by_state=_sums((job.state, job.chips * job.hours) for job in held if job.state),
        chip_hours_by_type=by_type,
        mig_slice_hours=sliced,
        peak_chips=_peak(spans) if is_timed else None,
        average_chips=hours * SECONDS_PER_HOUR / seconds if seconds else None,
        days=seconds / SECONDS_PER_DAY or None,
        mean_wait_seconds=fmean(waits) if waits else None,
        longest_wait_seconds=max(waits, default=None),
        notes=tuple(notes),
    )


def _jobs(runs: Iterable[ClusterJob]) -> int:
    return len({(job.id, job.cluster) for job in runs})


def _sums(amounts: Iterable[tuple[str, float]]) -> dict[str, float]:
    """By name, the largest first."""
    sums: dict[str, float] = defaultdict(float)
    for name, amount in amounts:
        sums[name] += amount
    return dict(sorted(sums.items(), key=lambda item: -item[1]))


def _peak(spans: Iterable[tuple[float, float, int]]) -> int:
    """A job that ends in the second in which another starts does not overlap it."""
    changes = sorted(change for start, end, chips in spans for change in ((start, chips), (end, -chips)))
    return max(accumulate(chips for _, chips in changes))
