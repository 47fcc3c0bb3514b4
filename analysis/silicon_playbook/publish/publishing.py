"""Shows the site: `publish` copies what is not confidential to a web root, and `serve` shows all on this machine."""

import webbrowser
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from silicon_playbook.errors import InputError, PlaybookError, Problem
from silicon_playbook.publish.building import build
from silicon_playbook.publish.disk import files_in, write_whole
from silicon_playbook.publish.front_page import front_page
from silicon_playbook.publish.indexes import MARKET_PAGE, ProposalListing, market_page, proposal_files
from silicon_playbook.publish.listener import Listener, raise_together
from silicon_playbook.publish.pages import STATIC
from silicon_playbook.publish.processes import Workers
from silicon_playbook.publish.records import Record, histories, none_yet
from silicon_playbook.publish.screening import Screening, first_leak, pages_of
from silicon_playbook.publish.site import SiteBuilder
from silicon_playbook.publish.source import Book
from silicon_playbook.publish.web_root import install
from silicon_playbook.publish.workspace import Workspace

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Publication:
    folder: Path
    published: tuple[str, ...]
    withheld: tuple[str, ...]


def publish_site(
    folder: str | Path, *, workspace: str | Path | None = None, listener: Listener | None = None
) -> Publication:
    """Brings the site up to date and switches `folder` to it.

    If a record is damaged or its pages fail, `folder` is left as it was.
    """
    home, target, listener = Workspace.at(workspace), Path(folder).resolve(), listener or Listener()
    _check_target(home, target)
    if not histories(home):
        raise InputError(none_yet(home))
    book, unchanged = Book.of(home), PlaybookError(f"Nothing was published: {target} is left as it was")
    with home.locked(listener), closing(Workers()) as workers, home.staging() as staged:
        recorded, site = histories(home), SiteBuilder(home, book, workers, listener)
        site.refresh(check_all=True)
        if site.failures:
            raise_together([*site.failures, unchanged])
        screening = Screening(home, recorded, listener)
        public = screening.cleared()
        lists = _lists(home, book, recorded, public, staged)
        static = {f"{STATIC}/{name}": path for name, path in files_in(home.site / STATIC).items()}
        own = {path.name for path in files_in(home.book).values()}
        shared = {**lists, **{name: path for name, path in static.items() if path.name in own}}
        if leak := first_leak(shared, screening.sought(*public)):
            raise_together([PlaybookError(f"{leak}; take it out of the workspace's book/"), unchanged])
        pages = {name: path for records in public.values() for r in records for name, path in pages_of(home, r).items()}
        if not install({**static, **pages, **lists}, target):
            listener.warning(
                f"{target} could not be swapped whole, so its files were replaced one at a time, the front "
                "page last. One step needs a folder of your own, inside one that you can write to"
            )
    return Publication(target, tuple(public), tuple(name for name in recorded if name not in public))


def _lists(
    workspace: Workspace,
    book: Book,
    recorded: Mapping[str, list[Record]],
    public: Mapping[str, list[Record]],
    staged: Path,
) -> dict[str, Path]:
    """The front page, the market and each proposal's lists of versions, without what is left out."""
    listed = {proposal: ProposalListing.of(recorded[proposal], records) for proposal, records in public.items()}
    if market := market_page(book, (records[-1] for records in public.values())):
        write_whole(staged / MARKET_PAGE, market)
    write_whole(staged / "index.html", front_page(book, listed, has_market=bool(market)).html)
    kept: dict[str, Path] = {}
    for proposal, records in public.items():
        if records == recorded[proposal]:
            paths = (path for path in (workspace.site / proposal).glob("[!.]*") if path.is_file())
            kept |= {f"{proposal}/{path.name}": path for path in paths}
        else:
            for name, text in proposal_files(book, listed[proposal]).items():
                write_whole(staged / proposal / name, text)
    return kept | files_in(staged)


def _check_target(workspace: Workspace, target: Path) -> None:
    if target.exists() and not target.is_dir():
        raise InputError(Problem("is a file; `publish` takes a folder", file=str(target)))
    own = (workspace.build, workspace.reports, workspace.book, workspace.root / "prices")
    if workspace.root.is_relative_to(target) or any(target.is_relative_to(path.resolve()) for path in own):
        message = "overlaps the workspace's own files, which must not be served; name another folder"
        raise InputError(Problem(message, file=str(target)))


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self) -> BinaryIO | None:
        # It shows confidential proposals, so an outside page that points its own name here is refused.
        name = urlsplit(f"//{self.headers.get('Host', HOST)}").hostname
        if name not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, f"Open this preview as {HOST} or localhost")
            return None
        return super().send_head()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Quiet."""


def serve(
    port: int = 8000,
    *,
    workspace: str | Path | None = None,
    open_page: bool = False,
    listener: Listener | None = None,
) -> None:
    """Brings the site up to date, and shows it on this machine until interrupted. Port 0 is any free one."""
    folder, listener = Workspace.at(workspace), listener or Listener()
    try:
        build(workspace=folder.root, listener=listener)
    except InputError:
        raise
    except PlaybookError as error:
        listener.warning(str(error))
    try:
        server = ThreadingHTTPServer((HOST, port), partial(_Handler, directory=str(folder.site)))
    except OSError as error:
        raise PlaybookError(f"port {port}: {error.strerror}; choose another with --port") from None
    with server, suppress(KeyboardInterrupt):
        address = f"http://{HOST}:{server.server_port}/"
        listener.serving(address)
        if open_page:
            webbrowser.open(address)
        server.serve_forever()
