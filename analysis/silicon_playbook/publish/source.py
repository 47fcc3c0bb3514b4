"""The book before it runs: the bundled files with a team's own laid over them, and each notebook's parameters."""

import ast
import json
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.names import unknown
from silicon_playbook.publish.disk import copy_files, files_in, write_whole
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.resources import BOOK_DIR

CONFIG_FILE = "_config.yml"
TOC_FILE = "_toc.yml"
CHAPTER_SUFFIXES = (".ipynb", ".md")
MAX_FILE_BYTES = 50_000_000

Toc = dict[str, Any]

_TOC_LISTS = ("parts", "chapters", "sections")
_SITE_PAGES = ("index", "search", "genindex")


@dataclass(frozen=True)
class Book:
    files: dict[str, Path]
    toc: Toc
    chapters: dict[str, Path]
    """In reading order, by name without a suffix."""
    config: dict[str, Any]

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        files = book_files(BOOK_DIR) | book_files(workspace.book)
        toc = _read_mapping(files[TOC_FILE])
        config = _read_mapping(BOOK_DIR / CONFIG_FILE)
        if files[CONFIG_FILE].parent != BOOK_DIR:
            config = merged(config, _read_mapping(files[CONFIG_FILE]))
        book = cls(files, toc, _find_chapters(toc, files), config)
        book._check_logo()
        return book

    @property
    def theme(self) -> dict[str, Path]:
        """Everything that is not a chapter. It dresses every version, old and new."""
        return {
            name: path for name, path in self.files.items() if name != TOC_FILE and not name.endswith(CHAPTER_SUFFIXES)
        }

    @property
    def unlisted(self) -> list[str]:
        """The team's own notebooks that the table of contents leaves out."""
        return [
            name
            for name, path in self.files.items()
            if name.endswith(".ipynb") and path not in self.chapters.values() and not (BOOK_DIR / name).exists()
        ]

    def _check_logo(self) -> None:
        logo = str(self.config.get("logo") or "").removeprefix("./")
        if logo and logo not in self.files:
            message = f"there is no file {logo!r} in the book's folder"
            raise InputError(Problem(message, file=str(self.files[CONFIG_FILE]), key="logo"))


def book_files(folder: Path) -> dict[str, Path]:
    return files_in(folder, skip=["_build"])


def merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """`over` wins, key by key at every depth. A key left blank keeps the base's value."""
    result = dict(base)
    for key, value in over.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = merged(base[key], value)
        elif value is not None:
            result[key] = value
    return result


def chapter_name(entry: object) -> str:
    return str(entry).removeprefix("./").removesuffix(".ipynb").removesuffix(".md")


def pruned(toc: Toc, keep: Collection[str]) -> Toc:
    """The table of contents with only those chapters. The sections of one that goes move up."""
    result = {key: value for key, value in toc.items() if key not in _TOC_LISTS}
    for key in _TOC_LISTS:
        entries = []
        for entry in (pruned(entry, keep) for entry in toc.get(key) or ()):
            if "file" in entry and chapter_name(entry["file"]) not in keep:
                entries += entry.get("sections", [])
            elif entry.keys() & {"file", "url", *_TOC_LISTS}:
                entries.append(entry)
        if entries:
            result[key] = entries
    return result


def _find_chapters(toc: Toc, files: dict[str, Path]) -> dict[str, Path]:
    available = {chapter_name(name): path for name, path in files.items() if name.endswith(CHAPTER_SUFFIXES)}
    try:
        if not toc.get("root"):
            raise ValueError("name the first chapter, as in `root: decision`")
        names = [chapter_name(toc["root"]), *_listed(toc)]
    except ValueError as error:
        raise InputError(Problem(str(error), file=str(files[TOC_FILE]))) from None
    faults = [unknown("chapter", name, available) for name in names if name not in available]
    faults += [f"{name!r} is listed twice" for name in dict.fromkeys(names) if names.count(name) > 1]
    faults += [f"{name!r} is a page of the site; rename it" for name in names[1:] if name in _SITE_PAGES]
    if faults:
        raise InputError(Problem(fault, file=str(files[TOC_FILE])) for fault in faults)
    return {name: available[name] for name in names}


def _listed(toc: Toc) -> Iterator[str]:
    for key in _TOC_LISTS:
        entries = toc.get(key) or []
        for entry in entries if isinstance(entries, list) else [None]:
            if not isinstance(entry, dict) or not entry.keys() & {"file", "url", *_TOC_LISTS}:
                raise ValueError(f"write each entry of `{key}` as `- file: NAME`")
            if "file" in entry:
                yield chapter_name(entry["file"])
            yield from _listed(entry)


def _read_mapping(path: Path) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        document = YAML(typ="safe", pure=True).load(read_text(path, MAX_FILE_BYTES)) or {}
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        message = f"is not valid YAML: {getattr(error, 'problem', error)}"
        raise InputError(Problem(message, file=str(path), line=mark and mark.line + 1)) from None
    if not isinstance(document, dict):
        raise InputError(Problem("must hold `key: value` lines", file=str(path)))
    return document


def is_parameters(cell: Mapping[str, Any]) -> bool:
    return cell["cell_type"] == "code" and "parameters" in cell["metadata"].get("tags", ())


def assignments(cell: Mapping[str, Any]) -> dict[str, range]:
    """The lines, from 0, that set each name. Papermill's own reading skips `settings = ["a=b"]`, for its two signs."""
    # IPython's `%magic` and `!command` are not Python.
    lines = ("" if line.startswith(("%", "!")) else line for line in lines_of(cell))
    try:
        statements = ast.parse("\n".join(lines)).body
    except (SyntaxError, ValueError):
        return {}  # Running the cell reports it.
    return {
        target.id: range(statement.lineno - 1, statement.end_lineno or statement.lineno)
        for statement in statements
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        for target in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
        if isinstance(target, ast.Name)
    }


def lines_of(cell: Mapping[str, Any]) -> list[str]:
    return "".join(cell["source"]).split("\n")


def with_value(cell: Mapping[str, Any], name: str, literal: str) -> dict[str, Any]:
    """A parameters cell in which `name` has that value. Any other cell is as it was."""
    span = assignments(cell).get(name) if is_parameters(cell) else None
    if span is None:
        return {**cell}
    lines = lines_of(cell)
    lines[span.start : span.stop] = [f"{name} = {literal}"]
    return {**cell, "source": "\n".join(lines).splitlines(keepends=True)}


def copy_book(workspace: Path, profile: Path) -> list[Path]:
    """Copies the bundled book into the workspace, keeping any file that is there. Returns what it wrote.

    Its notebooks open `profile` when they are run by hand.
    """
    folder = Workspace(workspace).book
    missing = {name: path for name, path in book_files(BOOK_DIR).items() if not (folder / name).exists()}
    notebooks = [name for name in missing if name.endswith(".ipynb")]
    copy_files({name: path for name, path in missing.items() if name not in notebooks}, folder)
    relative = Path(os.path.relpath(profile.parent.resolve() / profile.name, workspace.resolve())).as_posix()
    for name in notebooks:
        notebook = json.loads(missing[name].read_bytes())
        cells = [with_value(cell, "profile", json.dumps(relative, ensure_ascii=False)) for cell in notebook["cells"]]
        write_whole(folder / name, json.dumps({**notebook, "cells": cells}, indent=1, ensure_ascii=False) + "\n")
    return [folder / name for name in missing]
