"""`publish: false` or a confidential quote or commitment in a profile's file, which holds before it is built."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.reading.nodes import MAX_FILE_BYTES, Node, parse_document
from silicon_playbook.inputs.reading.values import parse_flag
from silicon_playbook.publish.disk import files_in
from silicon_playbook.publish.identity import LastBuild
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.workspace import Workspace

_NO_PROFILES = ("_build", "book", "catalogue", "node_modules", "prices", "reports", "site-packages")


class _Veto(NamedTuple):
    reason: str
    proposal: dict[str, Node]

    def names(self, record: Record) -> bool:
        if "id" in self.proposal:
            return self.proposal["id"].value == record.proposal
        return "title" in self.proposal and self.proposal["title"].value == record.manifest.summary.title


class Vetoes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def against(self, records: list[Record]) -> str | None:
        """Asks the file that the proposal was last built from, and any in the workspace with its id or title."""
        latest = records[-1]
        sources = LastBuild.of(self._workspace, latest).source, latest.manifest.source
        paths = (self._workspace.root / source for source in sources if source)
        own = [veto for path in paths if path.is_file() and (veto := _veto_in(path))]
        found = own or [veto for veto in self._in_workspace if veto.names(latest)]
        return found[0].reason if found else None

    @cached_property
    def _in_workspace(self) -> list[_Veto]:
        """A profile may have been renamed since its last build."""
        vetoes = []
        for name, path in files_in(self._workspace.root, skip=_NO_PROFILES).items():
            try:
                if name.lower().endswith((".yaml", ".yml", ".json")) and (veto := _veto_in(path)):
                    vetoes.append(veto)
            except InputError:
                continue  # Nothing says that it is a profile.
        return vetoes


def _veto_in(path: Path) -> _Veto | None:
    """Reads those keys alone, so that a profile in the middle of an edit counts too. Raises where it cannot tell."""
    text = read_text(path, MAX_FILE_BYTES)
    if "publish" not in text and "confidential" not in text:
        return None
    problems: list[Problem] = []
    document = parse_document(text, str(path), problems)
    if problems:
        raise InputError(problems)
    proposal = document.entries["proposal"].entries if "proposal" in document.entries else {}
    if False in _flags(document, "publish"):
        return _Veto(f"{path} says `publish: false`", proposal)
    if True in _flags(document, "confidential"):
        return _Veto(f"{path} holds a confidential quote or commitment", proposal)
    return None


def _flags(node: Node, key: str) -> Iterator[bool]:
    """Wherever the key stands: one that is wrongly indented was meant no less."""
    if (flag := node.entries.get(key)) and flag.value is not None:
        try:
            yield parse_flag(str(flag.value))
        except ValueError as error:
            raise InputError(flag.problem(str(error), key)) from None
    for child in node.value if isinstance(node.value, list) else node.entries.values():
        yield from _flags(child, key)
