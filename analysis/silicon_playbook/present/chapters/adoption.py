"""Adoption: what to do from the first day, who does it, and what counts as success."""

from collections.abc import Iterable

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative.adoption.marks import (
    how_to_enter_results,
    measured,
    predicted,
    required,
    source_of_targets,
)
from silicon_playbook.narrative.adoption.pilots import checks_run
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Tone
from silicon_playbook.present.charts.timeline import span, timeline
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Duty, PilotResult

_TONES: dict[str, Tone] = {"pass": "good", "passed": "good", "measured": "neutral", "miss": "bad", "failed": "bad"}


def answer(report: Report) -> Html:
    return blocks.lead(report.result.adoption.next_step)


def success(report: Report, targets: pd.DataFrame | None = None) -> Html:
    """Rows of `tables.targets`."""
    best, today = report.result.advised, report.status_quo
    several = len(report.result.workloads) > 1
    compared = today is not None and today is not best
    rows = (
        [
            blocks.detail(target.measure, target.workload if several else None),
            *([target.today] if compared else []),
            target.target,
        ]
        for target in show.rows(report.result.tables.targets if targets is None else targets)
    )
    header = ["Measure", *(["Today"] if compared else []), "Target"]
    table = blocks.table("Agree these before you begin", header, rows, numeric=range(1, len(header)))
    return table and blocks.join(table, blocks.note(*source_of_targets(report)))


def steps(report: Report, phases: pd.DataFrame | None = None, milestones: pd.DataFrame | None = None) -> Html:
    """Rows of `tables.phases` and `tables.milestones`."""
    adoption, tables = report.result.adoption, report.result.tables
    rows = show.rows(tables.phases if phases is None else phases)
    marks = show.rows(tables.milestones if milestones is None else milestones)
    return blocks.join(
        timeline(adoption, rows, marks).html() if len(rows) > 1 else None,
        adoption.caveat and blocks.callout("The dates", blocks.paragraph(adoption.caveat), tone="caution"),
        blocks.definitions(
            (blocks.detail(phase.name, f"{span(phase)}; {phase.owner}"), blocks.bullets(phase.steps)) for phase in rows
        ),
    )


def pass_marks(report: Report, marks: pd.DataFrame | None = None) -> Html:
    """Rows of `tables.pass_marks`."""
    adoption = report.result.adoption
    listed = show.rows(report.result.tables.pass_marks if marks is None else marks)
    is_piloted = any(mark.outcome for mark in listed)
    rows = (
        [
            blocks.detail(mark.measure, mark.subject),
            predicted(mark),
            blocks.strong(required(mark)),
            *(
                [mark.outcome and blocks.join(measured(mark), _badge(mark.outcome), separator=" ")]
                if is_piloted
                else []
            ),
            mark.why,
        ]
        for mark in listed
    )
    header = ["Measure", "Predicted", "Pass mark", *(["Result"] if is_piloted else []), "Why"]
    return blocks.join(
        blocks.table("Every mark must be met", header, rows),
        blocks.note("The predictions and marks are those from before each pilot’s own speed was counted.")
        if is_piloted
        else None,
        *map(_pilot, adoption.pilots),
        (
            adoption.porting_checks
            and blocks.join(blocks.heading("The six porting checks"), _duties(adoption.porting_checks))
        )
        or None,
    )


def _badge(outcome: str) -> Html:
    return blocks.badge(formats.capitalised(outcome), _TONES.get(outcome, "caution"))


def _pilot(pilot: PilotResult) -> Html:
    return blocks.join(
        blocks.heading(f"The pilot of {pilot.subject}"),
        blocks.paragraph(_badge(pilot.outcome), checks_run(pilot)),
        blocks.bullets([*pilot.notices, *pilot.superseded, *pilot.notes]),
    )


def results(report: Report) -> Html:
    block = report.result.adoption.pilots_yaml
    if block is None:
        return blocks.NOTHING
    return blocks.join(blocks.paragraph(how_to_enter_results(report)), blocks.to_copy(block))


def vendor_terms(report: Report) -> Html:
    return _duties(report.result.adoption.vendor_terms)


def running(report: Report) -> Html:
    adoption = report.result.adoption
    parts = {
        "Owners": _duties(adoption.owners),
        "Runbooks to write": _duties(adoption.runbooks),
        "The way back": blocks.paragraph(adoption.way_back),
    }
    return blocks.sections(parts)


def _duties(duties: Iterable[Duty]) -> Html:
    return blocks.definitions((duty.name, duty.text) for duty in duties)
