"""`track`: keeps a bill's or a sheet's monthly figures, and records a version that sets them against the forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.actuals.entries import ActualEntry, Actuals
from silicon_playbook.inputs.actuals.files import laid_over, read_actuals
from silicon_playbook.inputs.prices.providers import load_instances
from silicon_playbook.publish.actuals import entries_of, forecast_of, keep_entries
from silicon_playbook.publish.approvals import approval_of
from silicon_playbook.publish.building import Paths, open_job
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.records import NOTEBOOKS, Record, named_history
from silicon_playbook.publish.source import TOC_FILE, Book
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.result.tracking import Tracking
from silicon_playbook.tracking.compare import compare

CHAPTER = "tracking"


@dataclass(frozen=True)
class TrackingOutcome:
    """What `track` found, and where it is recorded."""

    tracking: Tracking
    version: int
    """The latest version: the new one, if one was made."""
    changed: bool
    """Whether a version was made."""
    warnings: tuple[str, ...]
    """What was left out of the files, or assumed. No record holds these."""
    record: Path
    page: Path


def track(
    proposal: str,
    files: Paths,
    *,
    confidential: bool | None = None,
    workspace: str | Path | None = None,
    listener: Listener | None = None,
) -> TrackingOutcome:
    """Sets FOCUS bills and sheets of months against the approved forecast, and returns what that shows.

    Unless `confidential` says otherwise, a bill keeps the proposal from being published, and a sheet does not.
    """
    folder, listener = Workspace.at(workspace), listener or Listener()
    paths = [Path(path) for path in ([files] if isinstance(files, str | Path) else files)]
    if not paths:
        raise InputError(Problem("name a FOCUS bill or a sheet of months to track"))
    records = named_history(folder, proposal)
    if (approval := approval_of(records)) is None:
        raise InputError(
            Problem(f"{proposal} has no approved forecast to track; run `playbook approve {proposal}` first")
        )
    folder.check_writable(proposal)
    forecast = forecast_of(approval, records)
    baseline = replace(forecast.baseline, instances=load_instances(folder.root))
    read = [(path, read_actuals(path, baseline, listener.reading)) for path in paths]
    has_chapter = CHAPTER in Book.of(folder).chapters
    with open_job(folder, listener, 1) as job:
        records = named_history(folder, proposal)
        kept = entries_of(records)
        entries, replaced = laid_over(kept, [(path, _marked(actuals, confidential, kept)) for path, actuals in read])
        tracking = compare(entries, forecast, approval.record.version, approval.signature.on)
        assert tracking is not None, "a file with nothing in the horizon is refused"
        warnings = [f"{path}: {note}" for path, actuals in read for note in actuals.notes]
        warnings = list(dict.fromkeys((*warnings, *replaced, *_warnings(tracking, records, has_chapter))))
        for warning in warnings:
            listener.warning(warning)
        keep_entries(records, entries)
        lacks_page = has_chapter and f"{NOTEBOOKS}/{CHAPTER}.ipynb" not in records[-1].manifest.hashes
        if changed := records[-1].tracking() != tracking or lacks_page:
            job.each(lambda history: job.rerun(history, regardless=True), [records], lambda _: proposal)
    latest = named_history(folder, proposal)[-1]
    page = folder.site / proposal / latest.folder.name / f"{CHAPTER if has_chapter else 'index'}.html"
    return TrackingOutcome(tracking, latest.version, changed, tuple(warnings), latest.folder, page)


def _marked(actuals: Actuals, confidential: bool | None, kept: Sequence[ActualEntry]) -> Actuals:
    """A bill's cost over its hours is a negotiated price. Once one file is marked, so are those that follow it."""
    first = actuals.entries[0]
    if confidential is None:
        confidential = first.source == "bill" or any(entry.confidential for entry in kept)
    marked = (
        entry.model_copy(update={"confidential": confidential or entry.confidential}) for entry in actuals.entries
    )
    return replace(actuals, entries=tuple(marked))


def _warnings(tracking: Tracking, records: Sequence[Record], has_chapter: bool) -> list[str]:
    warnings = []
    if tracking.confidential and not any(record.manifest.summary.confidential for record in records):
        warnings.append(
            f"{tracking.proposal} is now confidential, and `publish` will leave it out, since what you pay can be "
            "worked out from these figures. To undo that, delete "
            f"reports/{tracking.proposal}/v{records[-1].version + 1} and track the same files with --public"
        )
    if not has_chapter:
        warnings.append(
            f"book/{TOC_FILE} does not list the Tracking chapter, so the site will not show it. "
            f"Add the line `- file: {CHAPTER}` under `chapters`, and run this command again"
        )
    return warnings
