"""What the pages around the books may say of one proposal: the versions that have pages, and its approvals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish.approvals import Signature, approval_of, record_signed, signatures_of
from silicon_playbook.publish.disk import digest
from silicon_playbook.publish.records import Manifest, Record


class Signed(NamedTuple):
    signature: Signature
    version: int
    """Its number today, which a merge may have changed."""
    record: Record | None
    """None if that version has no pages here. Nothing of it may then be told, since it may be confidential."""

    @property
    def plan_label(self) -> str | None:
        return self.signature.plan_label if self.record else None

    @property
    def when(self) -> str:
        """As in "on 5 Jan 2027 by the board"."""
        return f"on {formats.day(self.signature.on)}" + (f" by {self.signature.by}" if self.signature.by else "")


@dataclass(frozen=True)
class ProposalListing:
    records: tuple[Record, ...]
    """Those that have pages, oldest first."""
    signed: tuple[Signed, ...] = ()
    """The one in force last."""
    fault: PlaybookError | None = None
    """Why it cannot be told what is approved."""

    @classmethod
    def of(cls, history: Sequence[Record], shown: Sequence[Record]) -> "ProposalListing":
        """For a proposal with this history, of which only some versions may be `shown`."""
        try:
            approval_of(history)
            found = [(signature, record_signed(signature, history)) for signature in signatures_of(history)]
        except PlaybookError as error:
            return cls(tuple(shown), fault=error)
        signed = (Signed(s, (record or s).version, record if record in shown else None) for s, record in found)
        return cls(tuple(shown), tuple(signed))

    @property
    def latest(self) -> Manifest:
        return self.records[-1].manifest

    @property
    def in_force(self) -> Signed | None:
        return self.signed[-1] if self.signed else None

    @property
    def stamp(self) -> str:
        """A digest of all that its lists are made from."""
        signatures = (f"{one.version} {one.signature.model_dump_json()}" for one in self.signed)
        return digest(*(record.manifest.seal for record in self.records), *signatures, str(self.fault))
