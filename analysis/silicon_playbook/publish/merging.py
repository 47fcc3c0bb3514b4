"""`merge`: when two people have built the same version, keeps both, one after the other.

All is read from the two commits, and git is told last, so a merge that fails can be run again.
"""

import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.inputs.prices.store import (
    CONFIDENTIAL,
    FOLDER,
    NOT_PRICES,
    ORDER,
    files_by_name,
    free_name,
    names_in_order,
    order_listing,
    place_of,
)
from silicon_playbook.publish.approvals import APPROVALS_FILE, keep_signatures, merged, signatures_in, signatures_of
from silicon_playbook.publish.building import open_job
from silicon_playbook.publish.disk import move_whole, remove, write_whole
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.recorder import Recorder
from silicon_playbook.publish.records import INPUTS_FILE, RESULTS_FILE, Record, history
from silicon_playbook.publish.workspace import ATTRIBUTES_FILE, Workspace

BASE = 1
"""The stage of a conflicted file that both sides started from."""
SIDES = (2, 3)
"""Its other two stages. A side that deleted the file has none."""

_MERGE_HEAD = "MERGE_HEAD"
_IN_A_RECORD = re.compile(r"reports/([^/]+)/v([1-9][0-9]*)/.+")
_APPROVALS = re.compile(rf"reports/([^/]+)/{re.escape(APPROVALS_FILE)}")
_RESOLVED = ":0"
_ORDER_FILE = f"{FOLDER}/{ORDER}"


class Git:
    """The two sides of a git merge, rebase or cherry-pick that has stopped. Paths are from the workspace."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def conflicts(self) -> dict[str, set[int]]:
        """The stages that each conflicted file has."""
        stages = defaultdict(set)
        for details, _, path in (line.partition("\t") for line in self._lines("ls-files", "--unmerged", "-z")):
            stages[path].add(int(details.split()[2]))
        return dict(stages)

    def sides(self) -> tuple[str, str]:
        for head in (_MERGE_HEAD, "CHERRY_PICK_HEAD", "REBASE_HEAD"):
            if self._run("rev-parse", "--revs-only", head).strip():
                return "HEAD", head
        raise PlaybookError("git is not in a merge, a rebase or a cherry-pick, so the two sides cannot be told")

    def seniority(self, side: str, path: str) -> tuple[bool, int]:
        """Lower for the side whose work on the path has been pushed, and then for the earlier."""
        if _MERGE_HEAD not in self.sides():
            return side != "HEAD", 0  # Work that is replayed goes on top.
        commit, seconds = self._run("log", "-1", "--format=%H %at", side, "--", path).decode().split()
        return not self._run("branch", "--remotes", "--contains", commit).strip(), int(seconds)

    def names(self, side: str, folder: str) -> list[str]:
        return self._lines("ls-tree", "-r", "-z", "--name-only", side, "--", folder)

    def content(self, side: str, path: str) -> bytes:
        """As it is stored, whatever git would do to its line endings. A side may also be `:STAGE`."""
        return self._run("cat-file", "blob", f"{side}:./{path}")

    def tracks(self, path: str) -> bool:
        return bool(self._lines("ls-files", "-z", "--", path))

    def resolve(self, *paths: str) -> None:
        self._run("add", "--all", "--force", "--", *paths)

    def _lines(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._run(*arguments)).split("\0")[:-1]

    def _run(self, *arguments: str) -> bytes:
        command = ["git", "--literal-pathspecs", *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, check=False)
        if done.returncode:
            raise PlaybookError(f"git {arguments[0]} failed in {self._folder}: {os.fsdecode(done.stderr).strip()}")
        return done.stdout


@dataclass(frozen=True)
class MergeOutcome:
    done: list[str]
    """What was kept, and where."""
    unresolved: list[str]
    """Conflicts that only a person can settle, such as those in a profile."""


def merge(workspace: Workspace, listener: Listener) -> MergeOutcome:
    git = Git(workspace.root)
    conflicts = git.conflicts()
    added_twice = [path for path, stages in conflicts.items() if len(stages - {BASE}) == 2 and BASE not in stages]
    clashes: dict[str, int] = {}
    for found in filter(None, map(_IN_A_RECORD.fullmatch, added_twice)):
        clashes[found[1]] = min(int(found[2]), clashes.get(found[1], int(found[2])))
    renamed = _part_namesakes(workspace, git)
    done = _merge_prices(workspace, git, conflicts, added_twice, renamed)
    signed_twice = [found[1] for found in map(_APPROVALS.fullmatch, conflicts) if found]
    if clashes or signed_twice:
        with open_job(workspace, listener, len(clashes)) as job:
            workspace.keep_line_endings(listener)
            for proposal, first in clashes.items():
                workspace.check_writable(proposal)
                done += _merge_history(workspace, git, job.recorder, proposal, first)
            for proposal in dict.fromkeys((*clashes, *signed_twice)):
                done += _merge_approvals(workspace, git, proposal, conflicts)
        if ATTRIBUTES_FILE not in conflicts and (workspace.root / ATTRIBUTES_FILE).is_file():
            git.resolve(ATTRIBUTES_FILE)
    return MergeOutcome(done, sorted(git.conflicts()))


def _merge_history(workspace: Workspace, git: Git, recorder: Recorder, proposal: str, first: int) -> list[str]:
    """One side keeps its numbers and its bytes. The other's versions follow."""
    with workspace.staging() as staged:
        chains = {side: _checked_out(git, side, proposal, first, Workspace(staged / side)) for side in git.sides()}

        def rank(side: str) -> tuple[object, ...]:
            is_local, seconds = git.seniority(side, f"reports/{proposal}/v{first}")
            return is_local, chains[side][0].manifest.date, seconds

        senior, junior = (chains[side] for side in sorted(chains, key=rank))
        clashing = [record for record in history(workspace, proposal) if record.version >= first]
        _refuse_uncommitted(clashing, [*senior, *junior])
        for record in clashing:
            remove(record.folder)
        for record in senior:
            move_whole(record.folder, workspace.reports / proposal / record.folder.name)
        done = []
        for record in junior:
            kept = recorder.renumber(record, history(workspace, proposal))
            done.append(f"{proposal}: the other v{record.version}, of {record.manifest.date}, is now v{kept.version}")
    git.resolve(*(f"reports/{proposal}/{r.folder.name}" for r in history(workspace, proposal) if r.version >= first))
    return [*(f"{proposal}: v{record.version}, of {record.manifest.date}, stays as it is" for record in senior), *done]


def _merge_approvals(workspace: Workspace, git: Git, proposal: str, conflicts: dict[str, set[int]]) -> list[str]:
    """Keeps both sides' signatures but those that one withdrew, and gives each its version's new number."""
    path, records = f"reports/{proposal}/{APPROVALS_FILE}", history(workspace, proposal)
    if not records:
        return []
    if path in conflicts:
        stages = {stage: signatures_in(git.content(f":{stage}", path), proposal) for stage in conflicts[path]}
        signatures = merged(stages.get(BASE, ()), [stages.get(stage, ()) for stage in SIDES], records)
    elif (signatures := merged((), [signatures_of(records)], records)) == list(signatures_of(records)):
        return []
    keep_signatures(records, signatures)
    if git.tracks(path):
        git.resolve(path)
    if not signatures:
        return [f"{proposal}: nothing is approved any more"]
    *earlier, last = (f"v{signature.version} on {formats.day(signature.on)}" for signature in signatures)
    replaced = f", and replaces that of {formats.listing(earlier)}" if earlier else ""
    return [f"{proposal}: the approval of {last} is in force{replaced}"]


def _checked_out(git: Git, side: str, proposal: str, first: int, scratch: Workspace) -> list[Record]:
    for name in git.names(side, f"reports/{proposal}"):
        if (found := _IN_A_RECORD.fullmatch(name)) and int(found[2]) >= first:
            write_whole(scratch.root / name, git.content(side, name))
    records = history(scratch, proposal)
    if not records:
        raise PlaybookError(f"{proposal} v{first}: its conflict does not come from a merge, a rebase or a cherry-pick")
    for record in records:
        record.restore_line_endings()
        record.check()
    return records


def _refuse_uncommitted(present: list[Record], committed: list[Record]) -> None:
    """What an interrupted merge left is a committed analysis under a new number, and may go."""

    def analysis(record: Record) -> tuple[str, str]:
        return record.manifest.hashes[INPUTS_FILE], record.manifest.hashes[RESULTS_FILE]

    numbers, analyses = {record.version for record in committed}, set(map(analysis, committed))
    for record in present:
        if record.version not in numbers and analysis(record) not in analyses:
            raise PlaybookError(f"{record}: is in neither commit. Abort git's merge, commit it, and merge again")


def _part_namesakes(workspace: Workspace, git: Git) -> dict[str, str]:
    """Git sees no conflict where one side marked its file and the other did not. Returns the new names."""
    folder, renamed = workspace.root / FOLDER, {}
    for path in sorted((folder / CONFIDENTIAL).glob("[!.]*")):
        if (folder / path.name).is_file() and not NOT_PRICES.fullmatch(path.name):
            renamed[path.name] = free_name(path.name, (other.name for other in folder.rglob("*")))
            path.rename(path.with_name(renamed[path.name]))
            # A team may keep these files out of git.
            if git.tracks(place_of(path)):
                git.resolve(place_of(path), place_of(path.with_name(renamed[path.name])))
    return renamed


def _merge_prices(
    workspace: Workspace, git: Git, conflicts: dict[str, set[int]], added_twice: list[str], renamed: dict[str, str]
) -> list[str]:
    """Keeps the files that either side added. Those of the side that comes second win, as later files do."""
    clashing = [path for path in added_twice if path.startswith(f"{FOLDER}/") and path != _ORDER_FILE]
    folder, written = workspace.root / FOLDER, [_ORDER_FILE]
    done = [f"prices: the confidential {old} is now {new}" for old, new in renamed.items()]
    if clashing or len(conflicts.get(_ORDER_FILE, set()) - {BASE}) == 2:
        senior, junior = sorted(git.sides(), key=lambda side: git.seniority(side, FOLDER))
    elif renamed:
        senior = junior = _RESOLVED
    else:
        return []
    earlier, later = (_order(git, side) for side in (senior, junior))
    base = _order(git, f":{BASE}") if BASE in conflicts.get(_ORDER_FILE, ()) else []
    for path in map(Path, clashing):
        second = path.with_name(free_name(path.name, files_by_name(folder)))
        write_whole(workspace.root / second, git.content(junior, path.as_posix()))
        write_whole(workspace.root / path, git.content(senior, path.as_posix()))
        later = [second.name if name == path.name else name for name in dict.fromkeys((*later, path.name))]
        written += [path.as_posix(), second.as_posix()]
        done.append(f"prices: the other {path.name} is now {second.as_posix()}")
    last = [name for name in later if name not in (base or earlier)]
    present = files_by_name(folder)
    merged = (*(name for name in earlier if name not in last), *last)
    order = [name for listed in merged for name in (listed, renamed.get(listed)) if name and name in present]
    write_whole(folder / ORDER, order_listing(order))
    git.resolve(*written)
    return [*done, f"prices: both sides' files count, and {order[-1]} comes last"] if order else done


def _order(git: Git, side: str) -> list[str]:
    is_listed = side.startswith(":") or git.names(side, _ORDER_FILE)
    return names_in_order(git.content(side, _ORDER_FILE).decode("utf-8", "replace")) if is_listed else []
