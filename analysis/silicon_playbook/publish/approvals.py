"""`reports/<proposal>/approvals.json`: which version's plan was signed, when and by whom. No record is touched."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from silicon_playbook.errors import PlaybookError
from silicon_playbook.frozen import Frozen
from silicon_playbook.publish.disk import write_whole
from silicon_playbook.publish.records import RESULTS_FILE, Record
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
        return self.result.plan(self.signature.plan)


def approvals_file(records: Sequence[Record]) -> Path:
    return records[0].folder.parent / APPROVALS_FILE


def signatures_of(records: Sequence[Record]) -> tuple[Signature, ...]:
    """All that were recorded for the proposal with this history, the one in force last."""
    if not records or not (path := approvals_file(records)).is_file():
        return ()
    try:
        approvals = _Approvals.model_validate_json(path.read_bytes())
    except ValidationError:
        raise PlaybookError(
            f"{records[0].proposal}: reports/{records[0].proposal}/{APPROVALS_FILE} cannot be read. "
            "Restore it from version control, or delete it and run `playbook approve` again"
        ) from None
    if approvals.format > FORMAT:
        raise PlaybookError(f"{records[0].proposal}: its approval was recorded by a newer release; upgrade")
    return approvals.signatures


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


def keep_signatures(records: Sequence[Record], signatures: Sequence[Signature]) -> None:
    if signatures:
        write_whole(approvals_file(records), _Approvals(signatures=tuple(signatures)).model_dump_json(indent=2) + "\n")
    else:
        approvals_file(records).unlink(missing_ok=True)
