"""Whose history an id is: one proposal keeps it through edits and moves, and another never joins it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.load import load_inputs
from silicon_playbook.publish.disk import read_or_empty, write_whole
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.workspace import Workspace


class LastBuild(Frozen):
    """Notes in `_build/` on a proposal's latest version. Losing them costs only an analysis."""

    seal: str = ""
    fingerprint: str = ""
    """Of inputs, chapters and engine that were found to need no new version."""
    source: str | None = None
    """The profile's full path, which a record never holds."""

    @classmethod
    def of(cls, workspace: Workspace, latest: Record) -> Self:
        try:
            notes = cls.model_validate_json(read_or_empty(_notes_file(workspace, latest)))
        except ValidationError:
            notes = cls()
        if notes.seal == latest.manifest.seal:
            return notes
        source = latest.manifest.source
        return cls(seal=latest.manifest.seal, source=source and str(workspace.root / source))

    def save(self, workspace: Workspace, latest: Record) -> None:
        write_whole(_notes_file(workspace, latest), self.model_dump_json())


def _notes_file(workspace: Workspace, record: Record) -> Path:
    return workspace.build / "last-build" / f"{record.proposal}.json"


@dataclass(frozen=True)
class Submission:
    """A profile that was given to `build`."""

    path: Path
    inputs: Inputs

    @property
    def proposal(self) -> str:
        return self.inputs.profile.proposal.id

    @property
    def names_its_id(self) -> bool:
        return all(default.key != "proposal.id" for default in self.inputs.defaults)

    def refusal(self, message: str) -> InputError:
        return InputError(Problem(message, file=str(self.path), key="proposal.id"))


def check_claim(workspace: Workspace, submission: Submission, latest: Record) -> str | None:
    """Refuses a profile that seems to be another proposal. Returns a warning where it may be one."""
    source = LastBuild.of(workspace, latest).source
    if source == str(submission.path.resolve()):
        return None
    old, new = latest.inputs().stated_profile, submission.inputs.profile
    if old == new:
        return None
    same_title = old.proposal.title == new.proposal.title
    same_work = bool({(w.name, w.kind) for w in old.workloads} & {(w.name, w.kind) for w in new.workloads})
    if source and _still_holds(workspace, Path(source), submission.proposal):
        if submission.names_its_id and same_title and same_work:
            return (
                f"{submission.path} continues the history of {source}, since both have the id "
                f"{submission.proposal!r}. To keep them apart, give one another proposal.id"
            )
        raise submission.refusal(
            f"{submission.proposal!r} already names the proposal {old.proposal.title!r}, from {source}. "
            "Give this one an id of its own or, if it replaces that file, delete that file"
        )
    if (same_title or same_work) if submission.names_its_id else (same_title and same_work):
        return None
    raise submission.refusal(
        f"{submission.proposal!r} already names the proposal {old.proposal.title!r}. Give this one an id "
        f"of its own or, if it is the same, set `id: {submission.proposal}` and keep that title for one build"
    )


def renamed_from(workspace: Workspace, submission: Submission) -> str | None:
    """The id that this file was last built under, if it had another."""
    for file in sorted((workspace.build / "last-build").glob("*.json")):
        try:
            source = LastBuild.model_validate_json(read_or_empty(file)).source
        except ValidationError:
            continue
        if source == str(submission.path.resolve()) and (workspace.reports / file.stem).is_dir():
            return file.stem
    return None


def _still_holds(workspace: Workspace, path: Path, proposal: str) -> bool:
    if not path.is_file():
        return False
    try:
        return load_inputs(path, workspace.root).profile.proposal.id == proposal
    except InputError:
        return True  # It is in the middle of an edit, and presumably still that proposal.
