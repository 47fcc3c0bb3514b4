"""`_build/site/`: brought up to date from the records, remaking only what is out of date."""

from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path

from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish import indexes, pages
from silicon_playbook.publish.approvals import without_versions
from silicon_playbook.publish.digests import theme_digest
from silicon_playbook.publish.disk import digest, read_or_empty, remove, replace_folder, write_whole
from silicon_playbook.publish.indexes import MARKET_PAGE, ProposalListing, market_page
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.pages import STATIC
from silicon_playbook.publish.processes import Worker, Workers
from silicon_playbook.publish.records import Record, histories
from silicon_playbook.publish.source import Book
from silicon_playbook.publish.workspace import Workspace

# In each folder of the site, a digest of what it was made from.
_STAMP = ".made-from"


class SiteBuilder:
    def __init__(self, workspace: Workspace, book: Book, workers: Workers, listener: Listener) -> None:
        self.listed: dict[str, ProposalListing] = {}
        """After `refresh`, the versions that have pages."""
        self.damaged: list[PlaybookError] = []
        """Records and approvals that cannot be trusted."""
        self.unbuilt: list[PlaybookError] = []
        """Sound records whose pages could not be made."""
        self.withheld: set[str] = set()
        """Proposals that are confidential in any version, or of which that cannot be told."""
        self._workspace, self._book, self._workers, self._listener = workspace, book, workers, listener
        self._theme = theme_digest(book)
        self._warming: list[Future[None]] = []

    @property
    def failures(self) -> list[PlaybookError]:
        return self.damaged + self.unbuilt

    def folder_of(self, record: Record) -> Path:
        return self._workspace.site / record.proposal / record.folder.name

    def warm_up(self) -> None:
        if not self._warming:
            self._warming.append(self._workers.start(pages.preload, self._static_is_stale()))

    def refresh(self, check_all: bool = False) -> None:
        """Makes the pages that are out of date. A record with current pages is taken on trust, unless `check_all`."""
        recorded = histories(self._workspace)
        records = [record for history in recorded.values() for record in history]
        readable = [record for record in records if self._is_readable(record)]
        if check_all:
            readable = list(filter(self._is_sound, readable))
        stale = [record for record in readable if not self._is_current(record)]
        if self._static_is_stale() and not stale:
            stale = readable[-1:]
        self._write_books([record for record in stale if self._is_sound(record)])
        shown: dict[str, list[Record]] = {}
        for record in readable:
            if read_or_empty(self.folder_of(record) / _STAMP).startswith(record.manifest.seal):
                shown.setdefault(record.proposal, []).append(record)
        self.listed = {proposal: ProposalListing.of(recorded[proposal], own) for proposal, own in shown.items()}
        self.damaged += [listing.fault for listing in self.listed.values() if listing.fault]
        self.damaged += without_versions(self._workspace, recorded).values()
        if records or self._workspace.site.is_dir():
            self._write_indexes()
            self._remove_strays()

    def _is_readable(self, record: Record) -> bool:
        try:
            if record.manifest.summary.confidential:
                self.withheld.add(record.proposal)
        except PlaybookError as error:
            self.damaged.append(error)
            self.withheld.add(record.proposal)
            return False
        return True

    def _is_sound(self, record: Record) -> bool:
        try:
            record.check()
        except PlaybookError as error:
            self.damaged.append(error)
            return False
        return True

    def _is_current(self, record: Record) -> bool:
        return read_or_empty(self.folder_of(record) / _STAMP) == record.manifest.seal + self._theme

    def _static_is_stale(self) -> bool:
        return read_or_empty(self._workspace.site / STATIC / _STAMP) != self._theme

    def _write_books(self, records: list[Record]) -> None:
        """The first brings the shared static files, if those are out of date. If it fails, another does."""

        def start(record: Record, with_static: bool) -> Future[None]:
            return self._workers.submit(partial(self._write_book, record, with_static))

        if records:
            wait(self._warming)
        stale = self._static_is_stale()
        for book in [start(record, stale and record is records[0]) for record in records]:
            book.result()
        for record in records[1:]:
            if self._static_is_stale() and self._is_current(record):
                start(record, with_static=True).result()

    def _write_book(self, record: Record, with_static: bool, worker: Worker) -> None:
        self._listener.step(f"{record}: making the pages")
        try:
            with self._workspace.staging() as staged:
                for warning in worker.call(pages.write_pages, (record, self._book, staged, with_static)):
                    self._listener.warning(f"{record}: {warning}")
                if with_static:
                    write_whole(staged / STATIC / _STAMP, self._theme)
                    replace_folder(staged / STATIC, self._workspace.site / STATIC)
                write_whole(staged / "pages" / _STAMP, record.manifest.seal + self._theme)
                replace_folder(staged / "pages", self.folder_of(record))
        except (PlaybookError, OSError) as error:
            self.unbuilt.append(PlaybookError(f"{record}: is recorded, but its pages failed: {error}"))

    def _write_indexes(self) -> None:
        site, charted = self._workspace.site, {}
        for proposal, listing in self.listed.items():
            stamp = digest(self._theme, listing.stamp)
            if read_or_empty(site / proposal / _STAMP) != stamp:
                charted[proposal] = stamp, self._workers.start(indexes.proposal_files, self._book, listing)
        for proposal, (stamp, files) in charted.items():
            for name, text in {**files.result(), _STAMP: stamp}.items():
                write_whole(site / proposal / name, text)
        if market := market_page(self._book, (listing.records[-1] for listing in self.listed.values())):
            write_whole(site / MARKET_PAGE, market)
        else:
            (site / MARKET_PAGE).unlink(missing_ok=True)
        self._write_front_page(bool(market))

    def _write_front_page(self, has_market: bool) -> None:
        """Its totals read every proposal's results, so it is kept for as long as nothing that it shows has changed."""
        site, stamps = self._workspace.site, (listing.stamp for listing in self.listed.values())
        stamp = digest(self._theme, *stamps, *sorted(self.withheld), str(has_market))
        if read_or_empty(site / _STAMP) == stamp and (site / "index.html").is_file():
            return
        from silicon_playbook.publish.front_page import front_page

        html, failures = front_page(self._book, self.listed, self.withheld, has_market)
        (site / _STAMP).unlink(missing_ok=True)
        write_whole(site / "index.html", html)
        self.damaged += failures
        if not failures:
            write_whole(site / _STAMP, stamp)

    def _remove_strays(self) -> None:
        """The pages of records that are gone."""
        for folder in self._workspace.site.iterdir():
            if folder.name in self.listed:
                versions = {record.folder.name for record in self.listed[folder.name].records}
                strays = [version for version in folder.glob("v*") if version.name not in versions]
            else:
                strays = [folder] if folder.name != STATIC else []
            for stray in filter(Path.is_dir, strays):
                remove(stray)
