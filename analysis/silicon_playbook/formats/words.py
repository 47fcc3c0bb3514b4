"""Pieces of sentences."""

from collections.abc import Iterable


def between(low: str, high: str) -> str:
    """A range of two written figures, or one if they read the same."""
    return low if low == high else f"{low} to {high}"


def listing(items: Iterable[str], conjunction: str = "and") -> str:
    """a, b and c."""
    words = list(items)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def capitalised(text: str) -> str:
    """Raises the first letter and, unlike `str.capitalize`, leaves the rest alone."""
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """A clause as a sentence, with its capital and its full stop."""
    return capitalised(text) + ("" if text.endswith((".", "?", "!")) else ".")


def per(unit: str) -> str:
    """A price's unit, as it follows the amount: a chip-hour, an instance-hour."""
    return f"{'an' if unit[0] in 'aeiou' else 'a'} {unit}"


def quoted(name: str) -> str:
    """A name that the user chose, set off from the sentence around it."""
    return f"“{name}”"
