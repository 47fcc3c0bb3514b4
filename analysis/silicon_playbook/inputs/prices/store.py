"""The workspace's `prices/` folder: which files count and which are confidential, and adding or removing them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.files import Progress, read_bytes, read_text
from silicon_playbook.inputs.names import unknown
from silicon_playbook.inputs.prices.formats import extract, sheet, token_sheet
from silicon_playbook.inputs.prices.plausibility import origin_of, read_checked
from silicon_playbook.inputs.prices.reading import PriceContext, PriceFile, PricesRead
from silicon_playbook.inputs.tables import MAX_TABLE_BYTES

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
    """The files in the prices folder and its confidential folder. Raises `InputError` if a name is in both."""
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
    """The file names in the text of `order.txt`."""
    return [line.strip() for line in listing.splitlines() if line.strip() and not line.startswith("#")]


def order_listing(names: Iterable[str]) -> bytes:
    """The content of an `order.txt` that lists these names."""
    return (_ORDER_HEADING + "".join(f"{name}\n" for name in names)).encode("utf-8", "replace")


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """The wanted file name, with a number in front if it is taken."""
    folded = {name.casefold() for name in taken}
    names = (wanted if number == 1 else f"{number}-{wanted}" for number in count(1))
    return next(name for name in names if name.casefold() not in folded)


def size_of(path: Path) -> int:
    """The file's size in bytes, or 0 if it is not a file."""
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


@dataclass(frozen=True)
class AddedPriceFile:
    given: Path
    name: str
    """Its name in `prices/`, or in `prices/confidential/`."""
    reading: PricesRead
    is_new: bool
    confidential: bool

    @property
    def place(self) -> str:
        return place_of(_kept_at(Path(FOLDER), self.name, self.confidential))


def add_price_files(
    workspace: Path, files: Sequence[Path], progress: Progress | None = None, *, confidential: bool = False
) -> list[AddedPriceFile]:
    """Keeps all the files, after those kept before, or none. A file kept already only moves to the end.

    A confidential file stays so, and so is the next file of its name, such as next month's bill.
    """
    if not files:
        return []
    readings = read_checked(files, PriceContext(load_accelerators(workspace), workspace, progress))
    _refuse_empty(files, readings)
    with _locked(workspace) as folder:
        kept = {path.name: path for path in workspace_files(workspace)[0]}
        present, order = files_by_name(folder), list(kept)
        marked = {name for name, path in kept.items() if is_confidential(path)}
        new: dict[str, bytes] = {}
        added = []
        for path, reading in zip(files, readings, strict=True):
            wanted, content = _to_keep(path, reading)
            known = _name_of(content, kept, new)
            name = known or free_name(wanted, [*present, *new])
            if known is None:
                new[name] = content
            if confidential or is_confidential(path) or (known is None and marked & _namesakes(wanted, kept)):
                marked.add(name)
            order = [*(other for other in order if other != name), name]
            added.append(AddedPriceFile(path, name, reading, is_new=known is None, confidential=name in marked))
        contents = {_kept_at(folder, name, name in marked): content for name, content in new.items()}
        _write_together(folder, {folder / ORDER: order_listing(order), **contents})
        for name in marked:
            _mark(folder, name)
    return added


def remove_price_files(workspace: Path, files: Sequence[Path]) -> list[str]:
    """Deletes the kept copies of all the files, or of none, and returns their places. Nothing need be readable."""
    kept = workspace_files(workspace)[0]
    chosen = list(dict.fromkeys(_meant(path, kept, workspace) for path in files))
    with _locked(workspace) as folder:
        rest = [path.name for path in workspace_files(workspace)[0] if path not in chosen]
        gone = [*chosen, *(path for path in files_by_name(folder).values() if set(extracts_of(path)) & set(chosen))]
        for path in gone:
            path.unlink()
        _write_together(folder, {folder / ORDER: order_listing(rest)})
    return [place_of(path) for path in gone]


@contextmanager
def _locked(workspace: Path) -> Iterator[Path]:
    from filelock import FileLock

    folder = workspace / FOLDER
    files_by_name(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield folder


def _kept_at(folder: Path, name: str, confidential: bool) -> Path:
    return folder / CONFIDENTIAL / name if confidential else folder / name


def _mark(folder: Path, name: str) -> None:
    """Moves a file that was kept as public, with the large original that it may be an extract of."""
    originals = (path for path in folder.iterdir() if path.name != name and name.endswith(path.name + extract.SUFFIX))
    for path in filter(Path.is_file, (*originals, folder / name)):
        (folder / CONFIDENTIAL).mkdir(exist_ok=True)
        path.rename(folder / CONFIDENTIAL / path.name)


def _namesakes(name: str, kept: Mapping[str, Path]) -> set[str]:
    """The kept files that were added under this name."""
    pattern = rf"([1-9][0-9]?[0-9]?-)?{re.escape(name.removesuffix(extract.SUFFIX))}({re.escape(extract.SUFFIX)})?"
    return {other for other in kept if re.fullmatch(pattern, other, re.I)}


def _meant(given: Path, files: Sequence[Path], workspace: Path) -> Path:
    """The kept file that has this path, or else this name or content."""
    if itself := [path for path in files if path.resolve() in (given.resolve(), (workspace / given).resolve())]:
        return itself[0]
    kept = {path.name: path for path in files}
    # A file that took a number in front may be the one meant, but only where this name made it do so.
    names = _namesakes(given.name, kept) if {given.name, given.name + extract.SUFFIX} & kept.keys() else set()
    if 0 < size_of(given) <= MAX_TABLE_BYTES:
        names |= set(filter(None, [_name_of(read_bytes(given, MAX_TABLE_BYTES), kept, {})]))
    if len(names) == 1:
        return kept[names.pop()]
    if names:
        places = " or ".join(place_of(path) for path in files if path.name in names)
        raise InputError(Problem(f"may be {places} (the later wins); give the path of the one to remove", str(given)))
    message = unknown("price file", given.name, kept) if kept else f"cannot be removed: {FOLDER}/ holds no price file"
    raise InputError(Problem(message, str(given)))


def _refuse_empty(files: Sequence[Path], readings: Sequence[PricesRead]) -> None:
    problems = []
    for path, reading in zip(files, readings, strict=True):
        if not reading.rows:
            reasons = "".join(f"; {skip.count:,} skipped: {skip.reason}" for skip in reading.skipped)
            problems.append(Problem(f"holds no usable price, so nothing was added{reasons}", file=str(path)))
    if problems:
        raise InputError(problems)


def _to_keep(path: Path, reading: PricesRead) -> tuple[str, bytes]:
    name = origin_of(path)[-100:].lstrip("# ")
    if name == "vms.csv" and reading.prices:
        # SkyPilot calls every cloud's file so, and only its folder tells them apart.
        name = f"{re.sub(r'[^a-z0-9-]', '', reading.prices[0].provider)}-{name}"
    if not name or NOT_PRICES.fullmatch(name):
        name = f"prices-{name}.csv"
    if reading.format == extract.NAME:
        return name + extract.SUFFIX, path.read_bytes()
    if size_of(path) > LARGE_BYTES and reading.format not in (sheet.NAME, token_sheet.NAME):
        return name + extract.SUFFIX, extract.dump(reading, size_of(path))
    return name, read_bytes(path, MAX_TABLE_BYTES)


def _name_of(content: bytes, kept: Mapping[str, Path], new: Mapping[str, bytes]) -> str | None:
    """Of a file that says the same, whatever git has done to its line endings."""

    def plain(data: bytes) -> bytes:
        return data.replace(b"\r\n", b"\n")

    wanted = plain(content)
    near = (name for name, path in kept.items() if len(wanted) <= size_of(path) <= 2 * len(wanted))
    same = (name for name in near if plain(kept[name].read_bytes()) == wanted)
    return next(same, None) or next((name for name in new if plain(new[name]) == wanted), None)


def _write_together(folder: Path, contents: Mapping[Path, bytes]) -> None:
    """Everything is on the disk before anything is renamed, so a full disk changes nothing."""
    drafts = {path: folder / f".draft-{number}" for number, path in enumerate(contents)}
    try:
        for path, draft in drafts.items():
            with draft.open("wb") as file:
                file.write(contents[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            path.parent.mkdir(exist_ok=True)
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
