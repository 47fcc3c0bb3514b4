"""`reports/<proposal>/actuals.json`: the monthly figures that `track` has kept, and what they show."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from silicon_playbook.errors import PlaybookError
from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.actuals.entries import ActualEntry
from silicon_playbook.publish.approvals import Approval, approval_of, record_signed, signatures_of
from silicon_playbook.publish.disk import write_whole
from silicon_playbook.publish.records import Record
from silicon_playbook.result.tracking import Tracking
from silicon_playbook.tracking.compare import compare
from silicon_playbook.tracking.forecast import Forecast

ACTUALS_FILE = "actuals.json"
FORMAT = 1


class _Kept(Frozen):
    format: int = FORMAT
    entries: tuple[ActualEntry, ...]


@dataclass(frozen=True)
class TrackedSoFar:
    """What tracking adds to the question of what to do from here."""

    until: date
    """The day after the last that is tracked."""
    load_ratios: dict[str, float]
    """By workload: recent load over the approved forecast's, where load was given."""
    overspend: float
    """Actual less forecast so far, in the approved currency. A payment that is only late or early does not count."""


def actuals_file(records: Sequence[Record]) -> Path:
    return records[0].folder.parent / ACTUALS_FILE


def entries_of(records: Sequence[Record]) -> tuple[ActualEntry, ...]:
    """All that is kept for the proposal with this history."""
    if not records or not (path := actuals_file(records)).is_file():
        return ()
    try:
        kept = _Kept.model_validate_json(path.read_bytes())
    except ValidationError:
        raise PlaybookError(
            f"{records[0].proposal}: reports/{records[0].proposal}/{ACTUALS_FILE} cannot be read. "
            "Restore it from version control, or delete it and run `playbook track` on your files again"
        ) from None
    if kept.format > FORMAT:
        raise PlaybookError(f"{records[0].proposal}: its actuals were kept by a newer release; upgrade")
    return kept.entries


def keep_entries(records: Sequence[Record], entries: Sequence[ActualEntry]) -> None:
    if entries:
        text = _Kept(entries=tuple(entries)).model_dump_json(indent=1, exclude_none=True)
        write_whole(actuals_file(records), text + "\n")
    else:
        actuals_file(records).unlink(missing_ok=True)


def forecast_of(approval: Approval, records: Sequence[Record]) -> Forecast:
    """The approved plan's forecast. One that starts from an earlier approval has that plan's prepayments too."""
    inputs, signatures, earlier = approval.record.inputs(), signatures_of(records), None
    if inputs.approved and approval.signature in signatures[1:]:
        before = signatures[signatures.index(approval.signature) - 1]
        if (record := record_signed(before, records)) and record.version < approval.record.version:
            earlier = forecast_of(Approval(before, record), records)
    return Forecast(inputs, approval.result, approval.plan, earlier)


def tracking_of(records: Sequence[Record]) -> Tracking | None:
    """The kept figures against the approval in force. None without either, or with none in its horizon."""
    if not (entries := entries_of(records)) or not (approval := approval_of(records)):
        return None
    return compare(entries, forecast_of(approval, records), approval.record.version, approval.signature.on)


def tracked_so_far(records: Sequence[Record]) -> TrackedSoFar | None:
    """The overspend and the load so far. None where nothing is tracked against the approval in force."""
    if (tracking := tracking_of(records)) is None:
        return None
    return TrackedSoFar(tracking.until, dict(tracking.load_ratios), tracking.difference + tracking.still_due)
