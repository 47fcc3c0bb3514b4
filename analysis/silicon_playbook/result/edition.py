"""Which version of which proposal a document is, so that a copy passed on by mail can be told from the next."""

from dataclasses import dataclass
from datetime import date

from silicon_playbook import formats


@dataclass(frozen=True)
class Edition:
    proposal: str
    version: int
    recorded_on: date

    def __str__(self) -> str:
        return f"{self.proposal}, {self.issue}"

    @property
    def issue(self) -> str:
        return f"version {self.version}, recorded on {formats.day(self.recorded_on)}"

    def file_name(self, name: str) -> str:
        return f"{self.proposal}-v{self.version}-{self.recorded_on.isoformat()}-{name}"
