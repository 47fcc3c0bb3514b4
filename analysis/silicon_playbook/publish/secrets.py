"""What a workspace holds in confidence, in its price files and its profiles, and which records disclose it.

A record's own mark is not enough: the first release missed some uses, and a price may be marked after a build.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

from silicon_playbook.decision.relevance import weighed
from silicon_playbook.errors import InputError, PlaybookError, Problem
from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.forms import parse_flag
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.prices.book import price_sources
from silicon_playbook.inputs.prices.precedence import offer_key, overlay
from silicon_playbook.inputs.prices.price import UNSTATED_AMOUNT, Price, PriceBook, Row
from silicon_playbook.inputs.prices.reading import PricesRead
from silicon_playbook.inputs.reading.nodes import MAX_FILE_BYTES, Node
from silicon_playbook.inputs.reading.yaml_nodes import parse_document
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.publish.disk import files_in, read_or_empty, write_whole
from silicon_playbook.publish.identity import LastBuild
from silicon_playbook.publish.moves import offer_of
from silicon_playbook.publish.records import INPUTS_FILE, Record, histories
from silicon_playbook.publish.workspace import Workspace

DisclosureKind = Literal["read", "tells"]
_NO_PROFILES = ("_build", "book", "catalogue", "node_modules", "prices", "reports", "site-packages")


class Disclosure(NamedTuple):
    """How a version that is marked as public gives away a confidential price."""

    kind: DisclosureKind
    """A figure that was read taints every later version, through Changes. Telling of one taints only its own."""
    reason: str


class Secrets:
    """The confidential rows of a workspace's price files."""

    def __init__(self, files: Sequence[tuple[str, PricesRead]] = ()) -> None:
        self.confidential = [row for _, file in files for row in file.rows if row.confidential]
        self._marked = {origin for origin, file in files if {row.confidential for row in file.rows} == {True}}
        # A file at a time, since a price that has been replaced is no less confidential. For one figure given
        # twice, the later file has the last word.
        books = (overlay(PriceBook(prices=()), file.prices, file.token_prices) for _, file in files)
        self._last_given = {_figure(row): row for book in books for row in book.rows}

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        root = workspace.root
        return cls(price_sources(load_accelerators(root), load_models(root), root).files)

    @property
    def public(self) -> list[Row]:
        return [row for row in self._last_given.values() if not row.confidential]

    def holds(self, row: Row) -> bool:
        """Whether a recorded price was confidential, or has been marked so since."""
        if row.confidential or row.origin in ("bundled", QUOTE_ORIGIN):
            return row.confidential
        given = self._last_given.get(_figure(row))
        return given.confidential if given else row.origin in self._marked

    def among(self, inputs: Inputs) -> list[Row]:
        return list(filter(self.holds, inputs.prices.rows))

    def disclosure(self, record: Record, records: Sequence[Record]) -> Disclosure | None:
        """What today's files show of one of these versions, or else what was noted while they showed it."""
        return _gravest(self._shown(record, records), record)

    def note(self, records: Sequence[Record]) -> dict[Record, Disclosure]:
        """Each version's disclosure. What the records alone would not show is kept, to outlast its price file."""
        disclosures = {}
        for record in (record for record in records if not record.manifest.summary.confidential):
            shown = self._shown(record, records)
            if shown and self.confidential and shown != Secrets()._shown(record, records):
                write_whole(_note_file(record, shown.kind), shown.reason + "\n")
            if found := _gravest(shown, record):
                disclosures[record] = found
        return disclosures

    def _shown(self, record: Record, records: Sequence[Record]) -> Disclosure | None:
        inputs = record.inputs()
        rows = self.among(inputs)
        read = weighed(rows, inputs) if record.manifest.summary.standing.plan else _within_any_scope(rows, inputs)
        if read or any(deal.confidential for deal in inputs.profile.deals):
            return Disclosure("read", "it read a confidential price")
        if any(map(self.holds, inputs.prices.listings)):
            return Disclosure("tells", "its market shows a listing that has since been marked confidential")
        files = {row.origin for row in (*self.confidential, *rows)} - {QUOTE_ORIGIN}
        for file, _, text in (warning.partition(": ") for warning in inputs.prices.warnings):
            if file in files or UNSTATED_AMOUNT in text:
                return Disclosure("tells", f"a warning about {file} tells of a confidential price")
        if self.confidential and (changes := record.changes()):
            before = (row for old in records if old.version == changes.old.version for row in self.among(old.inputs()))
            # The first release listed every price that moved, but for those that were confidential then.
            offers = {offer_of(row).key for row in (*rows, *before) if not row.confidential}
            if any(move.key in offers for move in changes.moves):
                return Disclosure("tells", "its Changes give a price that has since been marked confidential")
        return None


def note_secrets(workspace: Workspace) -> None:
    """For when price files change. What cannot be read now is reported by `publish`, which notes them too."""
    with suppress(PlaybookError):
        if recorded := histories(workspace):
            secrets = Secrets.of(workspace)
            for records in recorded.values() if secrets.confidential else ():
                with suppress(PlaybookError):
                    secrets.note(records)


def _gravest(shown: Disclosure | None, record: Record) -> Disclosure | None:
    """Of what is shown now and what was noted before."""
    found = [shown] if shown else []
    for kind in get_args(DisclosureKind):
        path = _note_file(record, kind)
        if reason := read_or_empty(path).strip():
            found.append(Disclosure(kind, f"{reason}, as reports/{'/'.join(path.parts[-3:])} notes"))
    return min(found, key=lambda one: one.kind != "read", default=None)


def _note_file(record: Record, kind: DisclosureKind) -> Path:
    """Named by the version's inputs, since a merge may change its number."""
    return record.folder.parent / "withheld" / f"{kind}-{record.manifest.hashes[INPUTS_FILE][:12]}.txt"


def _within_any_scope(rows: Iterable[Row], inputs: Inputs) -> list[Row]:
    """Where no plan fits, the search for a remedy lifts the profile's limits."""
    models = {workload.model.id for workload in inputs.profile.workloads if isinstance(workload.model, Model)}
    return [row for row in rows if isinstance(row, Price) or row.model in models]


def _figure(row: Row) -> tuple[Hashable, Sequence[float | None]]:
    if isinstance(row, Price):
        # A confidential discount may be off a public price.
        return offer_key(row), (row.usd.low, row.usd.high, row.discount, row.prepayment, row.credits_usd)
    return offer_key(row), (row.input_usd_per_mtok, row.output_usd_per_mtok)


class _Veto(NamedTuple):
    reason: str
    proposal: dict[str, Node]

    def names(self, record: Record) -> bool:
        if "id" in self.proposal:
            return self.proposal["id"].value == record.proposal
        return "title" in self.proposal and self.proposal["title"].value == record.manifest.summary.title


class Vetoes:
    """Finds `publish: false` or a confidential deal in a profile's file, which holds even before it is built."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def against(self, records: list[Record]) -> str | None:
        """Asks the file that the proposal was last built from, and any in the workspace with its id or title."""
        latest = records[-1]
        sources = LastBuild.of(self._workspace, latest).source, latest.manifest.source
        paths = (self._workspace.root / source for source in sources if source)
        own = [veto for path in paths if path.is_file() and (veto := _veto_in(path))]
        found = own or [veto for veto in self._in_workspace if veto.names(latest)]
        return found[0].reason if found else None

    @cached_property
    def _in_workspace(self) -> list[_Veto]:
        """A profile may have been renamed since its last build."""
        vetoes = []
        for name, path in files_in(self._workspace.root, skip=_NO_PROFILES).items():
            try:
                if name.lower().endswith((".yaml", ".yml", ".json")) and (veto := _veto_in(path)):
                    vetoes.append(veto)
            except InputError:
                continue  # Nothing says that it is a profile.
        return vetoes


def _veto_in(path: Path) -> _Veto | None:
    """Reads those keys alone, so that a profile in the middle of an edit counts too. Raises where it cannot tell."""
    text = read_text(path, MAX_FILE_BYTES)
    if "publish" not in text and "confidential" not in text:
        return None
    problems: list[Problem] = []
    document = parse_document(text, str(path), problems)
    if problems:
        raise InputError(problems)
    proposal = document.entries["proposal"].entries if "proposal" in document.entries else {}
    if False in _flags(document, "publish"):
        return _Veto(f"{path} says `publish: false`", proposal)
    if True in _flags(document, "confidential"):
        return _Veto(f"{path} holds a confidential quote or commitment", proposal)
    return None


def _flags(node: Node, key: str) -> Iterator[bool]:
    """Wherever the key stands: one that is wrongly indented was meant no less."""
    if (flag := node.entries.get(key)) and flag.value is not None:
        try:
            yield parse_flag(str(flag.value))
        except ValueError as error:
            raise InputError(flag.problem(str(error), key)) from None
    for child in node.value if isinstance(node.value, list) else node.entries.values():
        yield from _flags(child, key)
