"""The workspace's `prices/` folder: which of its files count, in what order, and which are confidential."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.prices.checked import origin_of
from silicon_playbook.inputs.prices.formats import extract
from silicon_playbook.inputs.prices.source import PriceFile
from silicon_playbook.inputs.tables.table import MAX_TABLE_BYTES

FOLDER = "prices"
CONFIDENTIAL = "confidential"
"""A folder in it. Unlike a list of marks, it cannot be lost while its files stay, and the first release skips it."""
ORDER = "order.txt"
LARGE_BYTES = 1_000_000
"""Of a provider's file larger than this, only what was read is kept."""
NOT_PRICES = re.compile(r"[.~].*|.*~|readme.*|.*\.md|thumbs\.db|desktop\.ini|order\.txt|confidential", re.I | re.S)

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".gz")
_ORDER_HEADING = "# Price files in the order added: later ones win. Files not listed come last.\n"


def workspace_files(workspace: Path) -> tuple[list[Path], list[str]]:
    """The files that count, earliest first, and warnings of those that do not."""
    folder = workspace / FOLDER
    present = files_by_name(folder)
    order = names_in_order(read_text(folder / ORDER, MAX_TABLE_BYTES)) if (folder / ORDER).exists() else []
    files = [present.pop(name) for name in order if name in present]
    files += [present.pop(name) for name in list(present) if name.lower().endswith(_SUFFIXES)]
    files = [path for path in files if not extracts_of(path)]
    slow = (path for path in files if not path.name.endswith(extract.SUFFIX) and size_of(path) > 20 * LARGE_BYTES)
    return files, [
        *(f"{_shown(path)} is not read; `playbook prices add` takes any name" for path in present.values()),
        *(f"{_shown(path)} is read at every run; `playbook prices add` reads it once" for path in slow),
    ]


def files_by_name(folder: Path) -> dict[str, Path]:
    present: dict[str, Path] = {}
    for parent in filter(Path.exists, (folder, folder / CONFIDENTIAL)):
        if not parent.is_dir():
            raise InputError(Problem("must be a folder of price files", file=str(parent)))
        for path in sorted(parent.iterdir()):
            if not NOT_PRICES.fullmatch(path.name) and present.setdefault(path.name, path) != path:
                message = f"is also in {FOLDER}/; delete or rename one of the two or, in git, run `playbook merge`"
                raise InputError(Problem(message, file=str(path)))
    return present


def is_confidential(path: Path) -> bool:
    return path.absolute().parts[-3:-1] == (FOLDER, CONFIDENTIAL)


def place_of(path: Path) -> str:
    """A kept file's path from the workspace."""
    return "/".join(path.parts[-3:] if is_confidential(path) else path.parts[-2:])


def names_in_order(listing: str) -> list[str]:
    return [line.strip() for line in listing.splitlines() if line.strip() and not line.startswith("#")]


def order_listing(names: Iterable[str]) -> bytes:
    return (_ORDER_HEADING + "".join(f"{name}\n" for name in names)).encode("utf-8", "replace")


def free_name(wanted: str, taken: Iterable[str]) -> str:
    folded = {name.casefold() for name in taken}
    names = (wanted if number == 1 else f"{number}-{wanted}" for number in count(1))
    return next(name for name in names if name.casefold() not in folded)


def size_of(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def extracts_of(path: Path) -> list[Path]:
    """What stands for a large file that lies in `prices/`, if it has been read once and has kept its size since."""
    if size_of(path) <= LARGE_BYTES:
        return []
    extracts = (other for other in path.parent.iterdir() if other.name.endswith(path.name + extract.SUFFIX))
    try:
        return [other for other in extracts if extract.load(PriceFile(other)).original_bytes == size_of(path)]
    except ValueError:
        return []  # Reading the extract as a price file will name its fault.


def _shown(path: Path) -> str:
    return place_of(path.with_name(origin_of(path) or path.name))
