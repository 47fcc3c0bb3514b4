"""`reports/<proposal>/approvals.json`: which version's plan was signed, when and by whom. No record is touched."""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from silicon_playbook.errors import PlaybookError
from silicon_playbook.frozen import Frozen
from silicon_playbook.publish.disk import write_whole
from silicon_playbook.publish.records import CONFLICT, RESULTS_FILE, Record
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.result import Result
from silicon_playbook.result.plans import Plan

APPROVALS_FILE = "approvals.json"
FORMAT = 1


class Signature(Frozen):
    version: int
    on: date
    by: str | None
    plan: str
    """The id of the plan that was signed."""
    plan_label: str
    results: str
    """The hash of that version's results, which finds it again after `merge` has given it another number."""


class _Approvals(Frozen):
    format: int = FORMAT
    signatures: tuple[Signature, ...]
    """In the order in which they were recorded. The last is in force."""


@dataclass(frozen=True)
class Approval:
    """A signature, with the record that it is for."""

    signature: Signature
    record: Record

    @cached_property
    def result(self) -> Result:
        return self.record.result()

    @property
    def plan(self) -> Plan:
        if all(plan.id != self.signature.plan for plan in (*self.result.plans, *self.result.over_budget)):
            raise _unreadable(self.record.proposal, f"names a plan that v{self.record.version} does not have")
        return self.result.plan(self.signature.plan)


def approvals_file(records: Sequence[Record]) -> Path:
    return records[0].folder.parent / APPROVALS_FILE


def signatures_of(records: Sequence[Record]) -> tuple[Signature, ...]:
    """All that were recorded for the proposal with this history, the one in force last."""
    if not records or not (path := approvals_file(records)).is_file():
        return ()
    return signatures_in(path.read_bytes(), records[0].proposal)


def signatures_in(content: bytes, proposal: str) -> tuple[Signature, ...]:
    """Those that the bytes of an approvals file hold."""
    if CONFLICT.search(content):
        raise PlaybookError(f"{proposal}: its {APPROVALS_FILE} is in a git conflict; run `playbook merge`")
    try:
        approvals = _Approvals.model_validate_json(content.decode("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        raise _unreadable(proposal, "cannot be read") from None
    if approvals.format > FORMAT:
        raise PlaybookError(f"{proposal}: its approval was recorded by a newer release; upgrade")
    return approvals.signatures


def _unreadable(proposal: str, fault: str) -> PlaybookError:
    return PlaybookError(
        f"{proposal}: reports/{proposal}/{APPROVALS_FILE} {fault}. "
        "Restore it from version control, or delete it and run `playbook approve` again"
    )


def without_versions(workspace: Workspace, recorded: Collection[str]) -> dict[str, PlaybookError]:
    """The failure of each proposal that has an approval, and is not among those `recorded`."""
    names = (path.parent.name for path in sorted(workspace.reports.glob(f"[!.]*/{APPROVALS_FILE}")))
    mend = "Restore them, or delete that folder"
    return {
        name: PlaybookError(f"{name}: was approved, and none of its versions is left in reports/{name}. {mend}")
        for name in names
        if name not in recorded
    }


def record_signed(signature: Signature, records: Sequence[Record]) -> Record | None:
    """The version that a signature is for. None if it is no longer among them."""
    nearest_first = sorted(records, key=lambda record: abs(record.version - signature.version))
    return next((r for r in nearest_first if r.manifest.hashes[RESULTS_FILE] == signature.results), None)


def approval_of(records: Sequence[Record]) -> Approval | None:
    """The approval in force for the proposal with this history. None if nothing is approved."""
    if not (signatures := signatures_of(records)):
        return None
    if (record := record_signed(signatures[-1], records)) is None:
        name = records[0].proposal
        raise PlaybookError(
            f"{name}: v{signatures[-1].version} was approved, and is no longer in reports/{name}. "
            f"Restore it, approve another version, or run `playbook approve {name} --withdraw`"
        )
    return Approval(signatures[-1], record)


def merged(
    base: Sequence[Signature], sides: Sequence[Sequence[Signature]], records: Sequence[Record]
) -> list[Signature]:
    """What both sides kept of the base, and then what either signed, by date, under today's version numbers."""

    def numbered(signatures: Sequence[Signature]) -> list[Signature]:
        return [s.model_copy(update={"version": (record_signed(s, records) or s).version}) for s in signatures]

    before, after = numbered(base), list(map(numbered, sides))
    kept = [signature for signature in before if all(signature in side for side in after)]
    # Within one side the order stays, since a signature that was backdated still replaced the one before it.
    new = ([signature for signature in side if signature not in before] for side in after)
    return list(dict.fromkeys([*kept, *heapq.merge(*new, key=lambda signature: (signature.on, signature.version))]))


def keep_signatures(records: Sequence[Record], signatures: Sequence[Signature]) -> None:
    if signatures:
        write_whole(approvals_file(records), _Approvals(signatures=tuple(signatures)).model_dump_json(indent=2) + "\n")
    else:
        approvals_file(records).unlink(missing_ok=True)
