"""Which versions may be published."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from silicon_playbook.inputs.profile import Profile
from silicon_playbook.publish.disk import files_in
from silicon_playbook.publish.leaks import Words, first_leak, telltales
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.secrets import Finding, Secrets
from silicon_playbook.publish.veto import Vetoes
from silicon_playbook.publish.workspace import Workspace


class Screening:
    def __init__(self, workspace: Workspace, recorded: Mapping[str, list[Record]], listener: Listener) -> None:
        self._workspace, self._recorded, self._listener = workspace, recorded, listener
        self._secrets = secrets = Secrets.of(workspace)
        self._references = {row.source for row in secrets.confidential}
        self._sellers = {row.provider for row in secrets.confidential}
        self._open_sellers: dict[str, set[str]] = {proposal: set() for proposal in recorded}
        """Those that each proposal knows from public prices or from its own profile."""
        for record in (record for records in recorded.values() for record in records):
            inputs = record.inputs()
            rows, quotes = secrets.among(inputs), [quote for quote in inputs.profile.quotes if quote.confidential]
            self._references |= {row.source for row in rows} | {quote.source for quote in quotes}
            self._sellers |= {row.provider for row in rows} | {
                d.provider for d in inputs.profile.deals if d.confidential
            }
            public = (row.provider for row in inputs.prices.rows if not secrets.holds(row))
            self._open_sellers[record.proposal].update(public, _sellers_named(inputs.profile))

    def cleared(self) -> dict[str, list[Record]]:
        """The versions whose records and pages pass, by proposal. It warns of those that no mark explains."""
        vetoes, cleared = Vetoes(self._workspace), {}
        for proposal, records in self._recorded.items():
            if any(record.manifest.summary.confidential for record in records):
                continue
            findings = self._secrets.note(records)
            read = (
                f"v{r.version} is marked as public, but {f.reason}" for r, f in findings.items() if f.kind == "read"
            )
            if reason := next(read, None) or vetoes.against(records):
                self._listener.warning(f"{proposal} is left out: {reason}")
            elif versions := self._without_mentions(records, findings):
                cleared[proposal] = versions
        return cleared

    def sought(self, *proposals: str) -> dict[str, Words]:
        """What the files of these proposals must not hold."""
        known = {row.provider for row in self._secrets.public}.union(*map(self._open_sellers.__getitem__, proposals))
        spellings = {Words(seller).line for seller in known}
        return telltales(self._references, (name for name in self._sellers if Words(name).line not in spellings))

    def _without_mentions(self, records: list[Record], findings: Mapping[Record, Finding]) -> list[Record]:
        """Without its latest version a proposal would mislead, so it then has none."""
        proposal, sought, clean = records[0].proposal, self.sought(records[0].proposal), []
        for record in reversed(records):
            found = findings.get(record)
            leak = found.reason if found else first_leak(pages_of(self._workspace, record), sought)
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
    yield from (deal.provider for deal in profile.deals if not deal.confidential)
    yield from (pilot.provider for pilot in profile.pilots if pilot.provider)
    yield from (entry.provider for entry in profile.proposal.plan if entry.provider)
