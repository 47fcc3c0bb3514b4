"""`verify`: are the records as they were written, and does today's engine still agree with them?"""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from silicon_playbook import formats, study
from silicon_playbook.errors import InputError, PlaybookError
from silicon_playbook.narrative import changes as words
from silicon_playbook.publish.approvals import approval_of, without_versions
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.processes import Workers
from silicon_playbook.publish.records import Record, histories, named_history, none_yet
from silicon_playbook.publish.shortlist import decision_of, shortlist_moved
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.result import Result


@dataclass(frozen=True)
class Verification:
    proposal: str
    version: int
    damage: str | None
    """What no longer matches the record's hashes. None if it is intact."""
    drift: str | None
    """How today's engine differs on the recorded inputs. None if it agrees, or if the record is damaged."""


def verify(
    proposal: str | None = None, *, workspace: str | Path | None = None, listener: Listener | None = None
) -> list[Verification]:
    """Checks every version of the proposal, or of all proposals. It writes nothing."""
    folder, listener = Workspace.at(workspace), listener or Listener()
    chosen = _chosen(folder, proposal)
    for records in chosen:
        if gone := sorted(set(range(1, records[-1].version)) - {record.version for record in records}):
            listener.warning(f"{records[0].proposal} has no {formats.listing((f'v{n}' for n in gone), 'or')}")
    records = [record for history in chosen for record in history]
    listener.step(f"Checking and recomputing {formats.count(len(records), 'record')}")
    if len(records) == 1:
        return [_verified(records[0])]
    with closing(Workers()) as workers:
        return [check.result() for check in [workers.start(_verified, record) for record in records]]


def approval_faults(proposal: str | None, folder: Workspace) -> dict[str, str]:
    """What is wrong with each approval in force that cannot be read, or whose version or plan is gone."""
    recorded = histories(folder)
    faults = without_versions(folder, recorded)
    for name, records in recorded.items():
        try:
            if proposal in (None, name) and (approval := approval_of(records)):
                _ = approval.plan
        except PlaybookError as error:
            faults[name] = error
    return {name: str(error).removeprefix(f"{name}: ") for name, error in faults.items() if proposal in (None, name)}


def restore_line_endings(proposal: str | None, folder: Workspace, listener: Listener) -> int:
    """Undoes what git did to the records, and keeps it from doing so again. Returns how many files it mended."""
    records, restored = [record for history in _chosen(folder, proposal) for record in history], 0
    with folder.locked(listener):
        folder.keep_line_endings(listener)
        for record in records:
            with suppress(PlaybookError):  # Verifying will name the damage.
                restored += record.restore_line_endings()
    return restored


def _chosen(folder: Workspace, proposal: str | None) -> list[list[Record]]:
    chosen = list(histories(folder).values()) if proposal is None else [named_history(folder, proposal)]
    if not chosen:
        raise InputError(none_yet(folder))
    return chosen


def _verified(record: Record) -> Verification:
    try:
        record.check()
    except PlaybookError as error:
        return Verification(record.proposal, record.version, str(error).removeprefix(f"{record}: "), None)
    try:
        drift = _drift(record.result(), study.analyze_inputs(record.inputs()))
    except PlaybookError as error:
        drift = f"today's engine cannot recompute it: {error}"
    return Verification(record.proposal, record.version, None, drift)


def _drift(recorded: Result, today: Result) -> str | None:
    if not shortlist_moved(recorded, today):
        return None
    return words.drift(recorded, today, decision_of(recorded) == decision_of(today))
