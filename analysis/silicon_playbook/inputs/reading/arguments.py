"""What a Python caller or Papermill gives as a profile, settings and a workspace."""

import json
import os
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from silicon_playbook.errors import InputError, Problem

GivenProfile: TypeAlias = str | Path | Mapping[str, Any]
GivenSettings: TypeAlias = str | Iterable[str]

MAX_SETTINGS = 10_000

_SETTINGS_EXPECTED = 'expected a list of KEY=VALUE texts, as in ["finance.budget=5M"]'
_WORKSPACE_FOLDERS = ("prices", "catalogue", "reports", "book")


def settings_from(given: object) -> tuple[str, ...]:
    """The settings as KEY=VALUE texts. Papermill's `-p` gives text, which is one setting or a JSON list of them."""
    if isinstance(given, str):
        given = _listed(given.strip())
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise _bad_settings(f"not {kind_of(given)}")
    settings = tuple(islice(given, MAX_SETTINGS + 1))
    if len(settings) > MAX_SETTINGS:
        raise _bad_settings(f"and no more than {MAX_SETTINGS:,} of them")
    for number, setting in enumerate(settings):
        if not isinstance(setting, str):
            raise _bad_settings(f"but item {number} is {kind_of(setting)}")
    return tuple(map(str, settings))


def _listed(text: str) -> object:
    if not text.startswith(("[", "{")):
        return [text] if text else []
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise _bad_settings(f"but {text[:80]!r} is not JSON; put each setting in double quotes") from None


def _bad_settings(why: str) -> InputError:
    return InputError(Problem(f"{_SETTINGS_EXPECTED}, {why}", key="settings"))


def workspace_from(given: str | Path | None) -> Path:
    """The workspace's folder: the one given, the one above the `book/` that a notebook runs in, or the current one."""
    if given:
        return _path(given, "workspace", "a folder's path")
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder.name == "book" and (folder / "_toc.yml").is_file():
            return folder.parent
        # A workspace may itself be called book, or lie under a folder that is.
        if any((folder / name).is_dir() for name in _WORKSPACE_FOLDERS):
            break
        if folder.name == "book":
            return folder.parent
    return here


def profile_from(given: object, workspace: Path) -> Path | Mapping[str, Any]:
    """The profile's mapping, or its path, which is looked for in the workspace too."""
    if isinstance(given, Mapping):
        return given
    return _located(_path(given, "profile", "a file's path or a mapping"), workspace)


def price_files_from(given: object, workspace: Path) -> list[Path]:
    files = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [_located(_path(file, "price_files", "a list of paths"), workspace) for file in files]


def _path(given: object, argument: str, expected: str) -> Path:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(text, str):
        raise InputError(Problem(f"expected {expected}, not {kind_of(given)}", key=argument))
    return Path(text)


def _located(path: Path, workspace: Path) -> Path:
    """A relative path that is not in the current folder is looked for in the workspace."""
    return workspace / path if not os.path.lexists(path) and os.path.lexists(workspace / path) else path


def kind_of(value: object) -> str:
    """The value's type in words, for a message. The object's own text may be huge, or may fail."""
    return "None" if value is None else f"a value of type {type(value).__name__}"
