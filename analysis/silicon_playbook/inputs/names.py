"""Names as people spell them, and the nearest valid one."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TypeVar, get_args

from silicon_playbook.inputs.terms import MAX_TERM_MONTHS, Procurement, standard_term

Name = TypeVar("Name", bound=str)

MAX_LISTED = 12

_PROCUREMENT_SPELLINGS: dict[Procurement, tuple[str, ...]] = {
    "purchase": ("buy", "bought", "purchased", "own", "owned", "capex", "outright"),
    "on-demand": ("od", "payg", "pay as you go", "hourly"),
    "block": ("capacity block", "capacity blocks", "calendar", "calendar mode", "dws calendar"),
    "flex-start": ("dws flex-start",),
    "spot": ("preemptible", "interruptible", "low priority"),
    "hosted": ("vendor hosted", "managed"),
    "per-token": ("token", "tokens", "api", "pay per token", "serverless"),
}
_TERM = re.compile(r"(?:reserved|reservation|committed|commitment|commit|contract|term|ri|cud)")
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LENGTH = re.compile(rf"([0-9]+(?:[.,][0-9]+)?|{'|'.join(_NUMBER_WORDS)})(y|yrs?|years?|m|mos?|months?)")


def normalise(text: str) -> str:
    """Only the letters and digits, in lower case: `On Demand` and `on-demand` are the same."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def find(text: str, names: Iterable[Name]) -> Name | None:
    """The name that `text` spells, apart from case, spaces and punctuation."""
    candidates = list(names)
    spelling = normalise(text)
    exact = next((name for name in candidates if name == text), None)
    return exact or next((name for name in candidates if spelling and normalise(name) == spelling), None)


def nearest(text: str, names: Iterable[str]) -> str | None:
    """The name that `text` most resembles, if any does."""
    spelling = normalise(text[:200])

    def likeness(name: str) -> float:
        other = normalise(name)
        contained = min(len(spelling), len(other)) >= 3 and (spelling in other or other in spelling)
        first_word = normalise(re.split("[-_ ]", name)[0])
        whole, start = (difflib.SequenceMatcher(None, spelling, part).ratio() for part in (other, first_word))
        return max(whole + 0.3 * contained, 0.85 * start + 0.01 * whole)

    best = max(names, key=likeness, default=None)
    return best if best is not None and likeness(best) >= 0.6 else None


def misspelt(text: str, products: Iterable[str]) -> str | None:
    """The product that `text` is a slip of the keys for. Another number or model letter makes another product."""
    marks, words = _marks_and_words(text[:200])
    known = {product: _marks_and_words(product) for product in products}
    real_words = {word for _, own_words in known.values() for word in own_words}

    def is_slip(word: str, meant: str) -> bool:
        alike = sum(block.size for block in difflib.SequenceMatcher(None, word, meant).get_matching_blocks())
        return word == meant or (word not in real_words and max(len(word), len(meant)) - alike <= 1)

    for product, (own_marks, own_words) in known.items():
        if marks == own_marks and len(words) == len(own_words) and all(map(is_slip, words, own_words)):
            return product
    return None


def _marks_and_words(name: str) -> tuple[list[str], list[str]]:
    """What tells models apart, as `mi`, `300` and `x` do, and the words around it."""
    name = re.sub(r"(?<=[0-9])o+(?![a-z]{2})", lambda letters: "0" * len(letters[0]), name.casefold())
    # Makers give parts round numbers, so `h201` and `h1000` are slips where `h800` is not.
    name = re.sub(r"(?<![0-9])([1-9]0)[1-46-9](?![0-9])|(?<=\b[hb])([1-9]0)00\b", r"\g<1>\g<2>0", name)
    runs = re.findall(r"[0-9]+|[^\W\d_]+", name)
    words = [run for run in runs if run.isalpha() and len(run) > 2]
    return [run for run in runs if run not in words], words


def unknown(what: str, text: str, names: Iterable[str]) -> str:
    """The message for a name that is not valid: the nearest, and all of them where they are few."""
    valid = list(names)
    message = f"unknown {what} {text[:80]!r}"
    suggestion = nearest(text, valid)
    listed = f"xpected one of: {', '.join(valid)}" if 0 < len(valid) <= MAX_LISTED else ""
    if suggestion:
        return f"{message}; did you mean {suggestion!r}?" + (listed and f" E{listed}")
    return message + (listed and f"; e{listed}")


def choose(what: str, text: str, names: Iterable[Name], spellings: Mapping[Name, Iterable[str]] | None = None) -> Name:
    """The name meant, given its other `spellings`. Raises `ValueError` with the nearest."""
    valid = list(names)
    others = (name for name in valid if find(text, (spellings or {}).get(name, ())))
    if found := find(text, valid) or next(others, None):
        return found
    raise ValueError(unknown(what, text, valid))


def parse_procurement(text: str) -> Procurement:
    """The procurement that `On Demand`, `3yr` or `18 months` means, whose term is `months_in`. Raises `ValueError`."""
    if months := months_in(text):
        return standard_term("reserved", months)[0]
    if normalise(text) and not _TERM.sub("", normalise(text)):
        return "reserved"
    return choose("procurement", text, get_args(Procurement), _PROCUREMENT_SPELLINGS)


def months_in(procurement: str) -> int | None:
    """The term in a spelling such as `reserved-5y` or `18 months`, if it has one. Raises `ValueError`."""
    # A separator between digits is kept, so that `1.5 years` and `1-3 years` are not taken as 15 and 13.
    words = re.findall(r"[0-9]+(?:[\W_]+[0-9]+)*|[^\W_]", unicodedata.normalize("NFKC", procurement).casefold())
    if not (match := _LENGTH.fullmatch(_TERM.sub("", "".join(words)))):
        return None
    number = _NUMBER_WORDS.index(match[1]) + 1 if match[1] in _NUMBER_WORDS else float(match[1].replace(",", "."))
    months = float(number * (12 if match[2].startswith("y") else 1))
    if not (months.is_integer() and 1 <= months <= MAX_TERM_MONTHS):
        raise ValueError(f"expected a term of whole months, from 1 to {MAX_TERM_MONTHS}, not {procurement[:80]!r}")
    return int(months)
