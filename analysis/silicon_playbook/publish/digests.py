"""Digests that say whether work done before still holds."""

import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.publish.disk import digest, digest_files, files_in
from silicon_playbook.publish.source import Book, with_value
from silicon_playbook.resources import PACKAGE_DIR, PARAMS_DIR

_NUMERICS = ("numpy", "scipy")
_CALLED_BY_CELLS = ("present", "narrative", "formats", "formulas", "result/tables")
_DRAWS_THE_SITE = ("publish", "present", "narrative", "totals", "formats")
_JUPYTER_NOTES = ("kernelspec", "language_info", "widgets", "collapsed", "scrolled", "execution", "jupyter", "trusted")
_SITE_TOOLS = ("jupyter-book", "sphinx", "sphinx-book-theme", "pydata-sphinx-theme", "vl-convert-python")


@cache
def packages() -> dict[str, str]:
    names = ("silicon-playbook", *_NUMERICS, "pandas", "altair", "papermill", "typst", "xlsxwriter", *_SITE_TOOLS)
    return {name: version(name) for name in names}


@cache
def engine_digest() -> str:
    """A digest of all that a result depends on besides its inputs, which hold the catalogue and the fit."""
    code = files_in(PACKAGE_DIR, skip=["bundled", "cli", "present", "publish", "totals"])
    rules = files_in(PARAMS_DIR, skip=["catalogue", "measurements", "profiles"])
    return digest(digest_files(code), digest_files(rules), *(packages()[name] for name in _NUMERICS))


def chapters_digest(book: Book) -> str:
    """A digest of the notebooks, their order, and the library code that their cells call."""
    toc = json.dumps(book.toc, sort_keys=True, default=str)
    chapters = (part for name, path in book.chapters.items() for part in (name, _chapter_digest(path)))
    return digest(toc, *chapters, *(digest_files(files_in(PACKAGE_DIR / folder)) for folder in _CALLED_BY_CELLS))


def _chapter_digest(path: Path) -> str:
    """Without what a build replaces, so that to run a notebook by hand and save it makes no version."""

    def kept(metadata: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in metadata.items() if key not in _JUPYTER_NOTES and value not in ([], {})}

    try:
        notebook = json.loads(path.read_bytes())
        cells = [with_value(with_value(cell, "profile", "None"), "settings", "None") for cell in notebook["cells"]]
        written = [
            (cell["cell_type"], "".join(cell["source"]), kept(cell["metadata"]), cell.get("attachments") or None)
            for cell in cells
        ]
        return digest(json.dumps([written, kept(notebook["metadata"])], sort_keys=True))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return digest_files({path.suffix: path})  # Markdown, or a damaged notebook, which the build reports.


def theme_digest(book: Book) -> str:
    """A digest of all that a version's pages depend on besides its record."""
    code = (digest_files(files_in(PACKAGE_DIR / folder)) for folder in _DRAWS_THE_SITE)
    return digest(digest_files(book.theme), *code, *(packages()[name] for name in _SITE_TOOLS))


def fingerprint(inputs: Inputs, chapters: str) -> str:
    """A digest of the inputs, the chapters and the engine. While it stays the same, no version is needed."""
    return digest(inputs.model_dump_json(), chapters, engine_digest())
