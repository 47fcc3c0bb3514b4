"""Adds files to the workspace's `prices/` folder, and takes them back."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.accelerators import load_accelerators
from silicon_playbook.inputs.files import read_bytes
from silicon_playbook.inputs.names import unknown
from silicon_playbook.inputs.prices.checked import origin_of, read_checked
from silicon_playbook.inputs.prices.folder import (
    CONFIDENTIAL,
    FOLDER,
    LARGE_BYTES,
    NOT_PRICES,
    ORDER,
    extracts_of,
    files_by_name,
    free_name,
    is_confidential,
    order_listing,
    place_of,
    size_of,
    workspace_files,
)
from silicon_playbook.inputs.prices.formats import extract, sheet, token_sheet
from silicon_playbook.inputs.prices.reading import Context, PricesRead
from silicon_playbook.inputs.streams import Progress
from silicon_playbook.inputs.tables.table import MAX_TABLE_BYTES


@dataclass(frozen=True)
class Added:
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
) -> list[Added]:
    """Keeps all the files, after those kept before, or none. A file kept already only moves to the end.

    A confidential file stays so, and so is the next file of its name, such as next month's bill.
    """
    if not files:
        return []
    readings = read_checked(files, Context(load_accelerators(workspace), workspace, progress))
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
            added.append(Added(path, name, reading, is_new=known is None, confidential=name in marked))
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
