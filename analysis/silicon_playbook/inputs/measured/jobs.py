"""What a cluster's jobs add up to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from silicon_playbook.formats import count, number
from silicon_playbook.formulas.units import SECONDS_PER_DAY, SECONDS_PER_HOUR
from silicon_playbook.inputs.measured.figures import ClusterUsage, Note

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
