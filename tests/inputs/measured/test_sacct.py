"""Synthetic output of sacct."""

import csv
import io

import pytest

HEADER = "JobID|JobName|Start|Elapsed|State|AllocTRES"
ARRAY = [
    HEADER,
    "70_1|tune|2027-02-01T00:00:00|02:00:00|COMPLETED|cpu=8,gres/gpu:h100=4,gres/gpu=4,gres/gpumem=320G",
    "70_1.0|python|2027-02-01T00:00:00|02:00:00|COMPLETED|cpu=8,gres/gpu=4",
    "70_2|tune|2027-02-01T01:00:00|1-00:00:00|CANCELLED by 1234|cpu=8,gres/gpu:h100=2,gres/gpuutil=100",
    "70_[3-9%2]|tune|Unknown|00:00:00|PENDING|",
    "71+0|both|2027-02-01T02:00:00|30:00|RUNNING|gres/gpu=4",
]


def fixed(lines, widths=(12, 10, 19, 10, 20, 60)):
    rows = [line.split("|") for line in lines]
    rows.insert(1, ["-" * width for width in widths])
    cut = [[c if len(c) <= w else c[: w - 1] + "+" for c, w in zip(row, widths, strict=True)] for row in rows]
    return [" ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) + " " for row in cut]


def as_csv(lines):
    text = io.StringIO()
    csv.writer(text).writerows(line.split("|") for line in lines)
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        ARRAY,
        [f"{line}|" for line in ARRAY],
        ["$ sacct -P", *ARRAY, "", *ARRAY],
        [line.replace("|", "^") for line in ARRAY],
        [line.replace("tune", "a|b") for line in ARRAY],
        [line.replace("tune", "a\nb") for line in ARRAY],
        [line.replace("2027-02-01T00:00:00", "46419") for line in ARRAY],
        fixed(ARRAY),
        as_csv(ARRAY),
    ],
)
def test_arrays_steps_and_types_in_every_layout(one, content):
    usage = one(content)
    assert (usage.chip_hours, usage.peak_chips, usage.jobs, usage.jobs_run) == (8 + 48 + 2, 6, 4, 3)
    assert usage.chip_hours_by_type == {"h100": 56}
    assert "1234" not in usage.model_dump_json()


def test_each_run_of_a_requeued_job_counts(one):
    usage = one([HEADER, *(f"5|a|2027-02-0{day}T00:00:00|01:00:00|REQUEUED|gres/gpu=8" for day in (1, 2))])
    assert (usage.jobs, usage.chip_hours, usage.peak_chips) == (1, 16, 8)


def test_slices_are_told_apart(one):
    usage = one([*ARRAY[:2], "9|a|2027-02-01T00:00:00|03:00:00|COMPLETED|gres/gpu:a100_3g.20gb=1,gres/gpu=1"])
    assert (usage.chip_hours, usage.mig_slice_hours) == (11, 3)
    assert "MIG slices" in usage.notes[0].text


@pytest.mark.parametrize(
    ("lines", "hours", "note"),
    [
        (["JobID|ElapsedRaw|ReqTRES", "1|7200|gres/gpu=2"], 4, "An exclusive job holds more"),
        (["JobID|Elapsed|AllocGRES", "1|02:00:00|gpu:v100:2"], 4, "Without each job's Start"),
        (["JobID|Elapsed|AllocTRES", "1|02:00:00|cpu=8,node=1"], 0, "No job shows a GPU"),
    ],
)
def test_what_a_lesser_export_cannot_tell(one, lines, hours, note):
    usage = one(lines)
    assert (usage.chip_hours, usage.peak_chips) == (hours, None)
    assert note in usage.notes[0].text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (fixed(["JobID|JobName|AllocCPUS|State", "1|a|8|COMPLETED"], [12] * 4), "has no column AllocTRES"),
        (fixed(ARRAY, (12, 10, 19, 10, 10, 10)), "line 3: AllocTRES: 'cpu=8,gre+' was cut to fit"),
        ([*ARRAY, "72|a|2027-02-01T00:00:00|01:0"], "line 7: has fewer fields"),
        ([HEADER, "1|a|2027-02-01T00:00:00|long|FAILED|gres/gpu=1"], "line 2: Elapsed: expected a time"),
        ([HEADER], "has no row for a job"),
    ],
)
def test_what_would_give_a_wrong_sum_is_refused(refusal, content, message):
    assert message in refusal(content)
