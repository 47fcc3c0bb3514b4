"""The last guard: looks for confidential references and sellers in the files that are about to be published."""

import calendar
import html
import re
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish.disk import files_in
from silicon_playbook.resources import BOOK_DIR, PACKAGE_DIR, PARAMS_DIR

_WORD = re.compile(r"[^\W_]+(?:(?<=\d)\.\d+)*")
_CODE = re.compile(r"[^\W\d_][\w/#-]*\d\d[\w/#-]*")
_PERIOD = re.compile(r"\d{1,4}|(fy|cy|q[1-4]|h[12])([-/]?(fy|q[1-4]|h[12]|(20)?\d\d))*", re.I)
_NO_TEXT = re.compile(r"base64,[\w+/=]+|\\[nrt]")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".woff", ".woff2", ".ttf", ".otf")
_SHORTEST_SELLER, _SHORTEST_REFERENCE = 3, 5


class Words:
    """A text as its words alone, so that case, punctuation and line breaks hide nothing."""

    def __init__(self, text: str) -> None:
        self.each = _WORD.findall(text.casefold())
        self.known = frozenset(self.each)
        self.line = f" {' '.join(self.each)} "

    def __contains__(self, phrase: "Words") -> bool:
        return phrase.known <= self.known and phrase.line in self.line


def telltales(references: Iterable[str], sellers: Iterable[str]) -> dict[str, Words]:
    """What to look for. What any report may say, such as `quote`, a date or a large cloud's name, tells nothing."""
    references = set(filter(None, references))
    codes = {code for reference in references for code in _CODE.findall(reference) if not _PERIOD.fullmatch(code)}
    unusual = {reference for reference in references if not all(map(_is_everyday, Words(reference).each))}
    shortest = dict.fromkeys(codes | unusual, _SHORTEST_REFERENCE) | dict.fromkeys(sellers, _SHORTEST_SELLER)
    phrases = ((text, Words(text)) for text in sorted(shortest))
    return {
        text: words
        for text, words in phrases
        if sum(map(len, words.each)) >= shortest[text] and words not in _own_words()
    }


def first_leak(files: Mapping[str, Path], sought: Mapping[str, Words]) -> str | None:
    """Says which file holds what, if any does, in its name or inside."""
    for name, path in files.items() if sought else ():
        words = Words(f"{name}\n{_text_of(path)}")
        if found := next((text for text, phrase in sought.items() if phrase in words), None):
            return f"{name} holds {found!r}, from a confidential price"
    return None


def _is_everyday(word: str) -> bool:
    return word in _own_words().known or bool(_PERIOD.fullmatch(word))


@cache
def _own_words() -> Words:
    """All that the product says by itself."""
    folders = (PACKAGE_DIR, PARAMS_DIR, BOOK_DIR)
    paths = (path for folder in folders for path in files_in(folder, skip=["bundled", "profiles"]).values())
    return Words("\n".join((*calendar.month_name, *calendar.month_abbr, *map(_text_of, paths))))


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
