"""Files and folders that appear whole or not at all."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

_LITTER = {"__pycache__", "Thumbs.db", "desktop.ini"}


def digest(*parts: str | bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hashed.hexdigest()


def content_hash(content: bytes) -> str:
    """As `sha256sum` prints it."""
    return hashlib.sha256(content).hexdigest()


def file_hash(path: Path) -> str:
    return content_hash(path.read_bytes())


def digest_files(files: Mapping[str, Path]) -> str:
    """The same for a checkout with either kind of line ending."""
    return digest(
        *(part for name in sorted(files) for part in (name, files[name].read_bytes().replace(b"\r\n", b"\n")))
    )


def files_in(folder: Path, skip: Iterable[str] = ()) -> dict[str, Path]:
    """Every file under the folder by its relative name, without what editors and file managers leave."""
    unwanted = _LITTER | set(skip)
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in unwanted and not name.startswith("."))
        for name in sorted(names):
            if name not in unwanted and not name.startswith("."):
                path = Path(parent, name)
                found[path.relative_to(folder).as_posix()] = path
    return found


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def read_or_empty(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def write_whole(path: Path, text: str | bytes) -> None:
    """Replaces the file in one step. A file that already says this is left alone."""
    content = text.encode() if isinstance(text, str) else text
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush(folder: Path) -> None:
    """Puts the folder's files on the disk, so that a power cut after a rename cannot leave them empty."""
    for path in files_in(folder).values():
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def move_whole(source: Path, target: Path) -> None:
    """Moves a folder to a name that is free, in one step even when the target is on another disk."""
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        partial = target.with_name(f".{target.name}.partial")
        remove(partial)
        try:
            shutil.copytree(source, partial)
            flush(partial)
            partial.rename(target)
        finally:
            remove(partial)


def replace_folder(source: Path, target: Path) -> None:
    """The target is the old folder, absent, or the new one: never a part of either."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        old = source.with_name(f"{source.name}.old")
        target.rename(old)
        source.rename(target)
        remove(old)
    else:
        source.rename(target)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
