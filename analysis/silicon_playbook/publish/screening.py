"""Which versions may be published. The last check looks for confidential references and sellers in their files."""

import calendar
import html
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from silicon_playbook.errors import PlaybookError
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.publish.disk import files_in
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.secrets import Disclosure, Secrets, Vetoes
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.resources import BOOK_DIR, PACKAGE_DIR, PARAMS_DIR

_WORD = re.compile(r"[^\W_]+(?:(?<=\d)\.\d+)*")
_CODE = re.compile(r"[^\W\d_][\w/#-]*\d\d[\w/#-]*")
_PERIOD = re.compile(r"\d{1,4}|(fy|cy|q[1-4]|h[12])([-/]?(fy|q[1-4]|h[12]|(20)?\d\d))*", re.I)
_NO_TEXT = re.compile(r"base64,[\w+/=]+|\\[nrt]")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".woff", ".woff2", ".ttf", ".otf")
_SHORTEST_SELLER, _SHORTEST_REFERENCE = 3, 5


class WordSequence:
    """A text as its words alone, so that case, punctuation and line breaks hide nothing."""

    def __init__(self, text: str) -> None:
        self.each = _WORD.findall(text.casefold())
        self.known = frozenset(self.each)
        self.line = f" {' '.join(self.each)} "

    def __contains__(self, phrase: "WordSequence") -> bool:
        return phrase.known <= self.known and phrase.line in self.line


def telltales(references: Iterable[str], sellers: Iterable[str]) -> dict[str, WordSequence]:
    """The phrases to look for, by their text. Any report may say `quote`, a date or a large cloud's name."""
    references = set(filter(None, references))
    codes = {code for reference in references for code in _CODE.findall(reference) if not _PERIOD.fullmatch(code)}
    unusual = {reference for reference in references if not all(map(_is_everyday, WordSequence(reference).each))}
    shortest = dict.fromkeys(codes | unusual, _SHORTEST_REFERENCE) | dict.fromkeys(sellers, _SHORTEST_SELLER)
    phrases = ((text, WordSequence(text)) for text in sorted(shortest))
    return {
        text: words
        for text, words in phrases
        if sum(map(len, words.each)) >= shortest[text] and words not in _own_words()
    }


def first_leak(files: Mapping[str, Path], sought: Mapping[str, WordSequence]) -> str | None:
    """Says which file holds which phrase, in its name or inside. None if none does."""
    for name, path in files.items() if sought else ():
        words = WordSequence(f"{name}\n{_text_of(path)}")
        if found := next((text for text, phrase in sought.items() if phrase in words), None):
            return f"{name} holds {found!r}, from a confidential price"
    return None


def _is_everyday(word: str) -> bool:
    return word in _own_words().known or bool(_PERIOD.fullmatch(word))


@cache
def _own_words() -> WordSequence:
    """All that the product says by itself."""
    folders = (PACKAGE_DIR, PARAMS_DIR, BOOK_DIR)
    paths = (path for folder in folders for path in files_in(folder, skip=["bundled", "profiles"]).values())
    return WordSequence("\n".join((*calendar.month_name, *calendar.month_abbr, *map(_text_of, paths))))


def _text_of(path: Path) -> str:
    if path.suffix.lower() in _MEDIA:
        return ""
    if path.suffix.lower() == ".pdf":
        return _pdf_text(path)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = b"\n".join(map(archive.read, archive.namelist()))
    else:
        content = path.read_bytes()
    text = _NO_TEXT.sub(" ", content.decode("utf-8", "replace"))
    return html.unescape(_JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text))


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader
    from pypdf.errors import PyPdfError

    try:
        return "\n".join(page.extract_text() for page in PdfReader(path).pages)
    except PyPdfError as error:
        raise PlaybookError(f"{path}: cannot be checked for confidential references: {error}") from None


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
            disclosures = self._secrets.note(records)
            read = (
                f"v{r.version} is marked as public, but {f.reason}" for r, f in disclosures.items() if f.kind == "read"
            )
            if reason := next(read, None) or vetoes.against(records):
                self._listener.warning(f"{proposal} is left out: {reason}")
            elif versions := self._without_mentions(records, disclosures):
                cleared[proposal] = versions
        return cleared

    def sought(self, *proposals: str) -> dict[str, WordSequence]:
        """What the files of these proposals must not hold."""
        known = {row.provider for row in self._secrets.public}.union(*map(self._open_sellers.__getitem__, proposals))
        spellings = {WordSequence(seller).line for seller in known}
        return telltales(self._references, (name for name in self._sellers if WordSequence(name).line not in spellings))

    def _without_mentions(self, records: list[Record], disclosures: Mapping[Record, Disclosure]) -> list[Record]:
        """Without its latest version a proposal would mislead, so it then has none."""
        proposal, sought, clean = records[0].proposal, self.sought(records[0].proposal), []
        for record in reversed(records):
            found = disclosures.get(record)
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
