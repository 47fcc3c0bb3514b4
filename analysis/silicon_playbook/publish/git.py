"""The two sides of a git merge, rebase or cherry-pick that has stopped. Paths are from the workspace."""

import os
import subprocess
from collections import defaultdict
from pathlib import Path

from silicon_playbook.errors import PlaybookError

BASE = 1
"""The stage of a conflicted file that both sides started from."""
SIDES = (2, 3)
"""Its other two stages. A side that deleted the file has none."""

_MERGE_HEAD = "MERGE_HEAD"


class Git:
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
