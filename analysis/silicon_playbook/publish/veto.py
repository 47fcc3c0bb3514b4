"""`publish: false` in a profile's file, which holds before any version records it."""

from functools import cached_property
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.reading.nodes import MAX_FILE_BYTES, Node, parse_document
from silicon_playbook.inputs.reading.values import parse_flag
from silicon_playbook.publish.disk import files_in
from silicon_playbook.publish.identity import LastBuild
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.workspace import Workspace

_NO_PROFILES = ("_build", "book", "catalogue", "node_modules", "prices", "reports", "site-packages")


class Vetoes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def against(self, records: list[Record]) -> str | None:
        """Asks the file that the proposal was last built from, and any in the workspace with its id or title."""
        latest = records[-1]
        sources = LastBuild.of(self._workspace, latest).source, latest.manifest.source
        paths = (self._workspace.root / source for source in sources if source)
        own = [path for path in paths if path.is_file() and _vetoing_section(path)]
        found = own or [path for path, section in self._in_workspace.items() if _names(section, latest)]
        return f"{found[0]} says `publish: false`" if found else None

    @cached_property
    def _in_workspace(self) -> dict[Path, Node]:
        """A profile may have been renamed since its last build."""
        vetoing = {}
        for name, path in files_in(self._workspace.root, skip=_NO_PROFILES).items():
            try:
                if name.lower().endswith((".yaml", ".yml", ".json")) and (section := _vetoing_section(path)):
                    vetoing[path] = section
            except InputError:
                continue  # Nothing says that it is a profile.
        return vetoing


def _names(section: Node, record: Record) -> bool:
    if "id" in section.entries:
        return section.entries["id"].value == record.proposal
    return "title" in section.entries and section.entries["title"].value == record.manifest.summary.title


def _vetoing_section(path: Path) -> Node | None:
    """Reads that key alone, so that a profile in the middle of an edit counts too. Raises where it cannot tell."""
    text = read_text(path, MAX_FILE_BYTES)
    if "publish" not in text:
        return None
    problems: list[Problem] = []
    section = parse_document(text, str(path), problems).entries.get("proposal")
    if problems:
        raise InputError(problems)
    flag = section.entries.get("publish") if section else None
    if flag is None or flag.value is None:
        return None
    try:
        return None if parse_flag(str(flag.value)) else section
    except ValueError as error:
        raise InputError(flag.problem(str(error), "proposal.publish")) from None
