"""Which versions may be published."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from silicon_playbook.inputs.accelerators import load_accelerators
from silicon_playbook.inputs.model import load_models
from silicon_playbook.inputs.prices.book import price_sources
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.publish.disk import files_in
from silicon_playbook.publish.leaks import Words, first_leak, telltales
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.secrets import Secrets
from silicon_playbook.publish.veto import Vetoes
from silicon_playbook.publish.workspace import Workspace


@dataclass
class _Reading:
    """What one proposal's records hold."""

    reason: str | None = None
    """Why none of it may be published, where no record is marked so."""
    warned_of: dict[Record, str] = field(default_factory=dict)
    open_sellers: set[str] = field(default_factory=set)
    """Those that it knows from public prices or from its own profile."""


class Screening:
    """A figure that was read taints every later version, through Changes. A mere mention taints only its own."""

    def __init__(self, workspace: Workspace, recorded: Mapping[str, list[Record]], listener: Listener) -> None:
        self._workspace, self._recorded, self._listener = workspace, recorded, listener
        root = workspace.root
        self._secrets = Secrets(price_sources(load_accelerators(root), load_models(root), root))
        self._references = {row.source for row in self._secrets.confidential}
        self._sellers = {row.provider for row in self._secrets.confidential}
        self._readings = {proposal: self._read(records) for proposal, records in recorded.items()}

    def cleared(self) -> dict[str, list[Record]]:
        """The versions whose records and pages pass, by proposal. It warns of those that no mark explains."""
        vetoes, cleared = Vetoes(self._workspace), {}
        for proposal, records in self._recorded.items():
            if any(record.manifest.summary.confidential for record in records):
                continue
            if reason := self._readings[proposal].reason or vetoes.against(records):
                self._listener.warning(f"{proposal} is left out: {reason}")
            elif versions := self._without_mentions(records):
                cleared[proposal] = versions
        return cleared

    def sought(self, *proposals: str) -> dict[str, Words]:
        """What the files of these proposals must not hold."""
        known = {row.provider for row in self._secrets.public}.union(
            *(self._readings[p].open_sellers for p in proposals)
        )
        spellings = {Words(seller).line for seller in known}
        return telltales(self._references, (name for name in self._sellers if Words(name).line not in spellings))

    def _read(self, records: list[Record]) -> _Reading:
        reading = _Reading()
        for record in records:
            inputs = record.inputs()
            quotes = [quote for quote in inputs.profile.quotes if quote.confidential]
            self._references |= {row.source for row in self._secrets.among(inputs)} | {q.source for q in quotes}
            self._sellers |= {row.provider for row in self._secrets.among(inputs)} | {q.provider for q in quotes}
            reading.open_sellers |= {row.provider for row in inputs.prices.rows if not self._secrets.holds(row)}
            reading.open_sellers |= set(_sellers_named(inputs.profile))
            if self._secrets.were_read(inputs, record.manifest.summary.standing):
                reading.reason = f"v{record.version} is marked as public, but it read a confidential price"
            if file := self._secrets.file_warned_of(inputs):
                reading.warned_of[record] = f"a warning about {file} tells of a confidential price"
        return reading

    def _without_mentions(self, records: list[Record]) -> list[Record]:
        """Without its latest version a proposal would mislead, so it then has none."""
        proposal, sought, clean = records[0].proposal, self.sought(records[0].proposal), []
        for record in reversed(records):
            leak = self._readings[proposal].warned_of.get(record) or first_leak(
                pages_of(self._workspace, record), sought
            )
            if not leak:
                clean.append(record)
            elif clean:
                self._listener.warning(f"{record} is left out: {leak}")
            else:
                self._listener.warning(f"{proposal} is left out until it has a version without this: {leak}")
                break
        return clean[::-1]


def pages_of(workspace: Workspace, record: Record) -> dict[str, Path]:
    """A version's pages and downloads, by their places on the site."""
    place = f"{record.proposal}/{record.folder.name}"
    return {f"{place}/{name}": path for name, path in files_in(workspace.site / place).items()}


def _sellers_named(profile: Profile) -> Iterator[str]:
    yield from profile.consider.providers or ()
    yield from (quote.provider for quote in profile.quotes if not quote.confidential)
    yield from (pilot.provider for pilot in profile.pilots if pilot.provider)
