"""The profiles that `playbook init` writes: a starter, or a bundled example with the file that it extends."""

import json
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import read_yaml
from silicon_playbook.inputs.names import find, unknown
from silicon_playbook.resources import PARAMS_DIR

EXAMPLES_DIR = PARAMS_DIR / "profiles"

_STARTER = EXAMPLES_DIR / "templates" / "starter.yaml"
_STARTER_TITLE = "title: My proposal"


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES_DIR.glob("*.yaml"))


def profile_files(target: Path, example: str | None = None) -> dict[Path, str]:
    """The text of `target`, then that of any file which it needs beside it."""
    if example is None:
        # The title makes the id, so that starters in differently named files keep separate histories.
        title = json.dumps(target.stem.replace("_", " ").capitalize(), ensure_ascii=False)
        starter = _STARTER.read_text(encoding="utf-8")
        return {target: starter if target.stem == "profile" else starter.replace(_STARTER_TITLE, f"title: {title}")}
    name = find(Path(example).name.removesuffix(".yaml"), example_names())
    if name is None:
        raise InputError(Problem(unknown("example", example, example_names()), key="--from"))
    source = EXAMPLES_DIR / f"{name}.yaml"
    files = {target: source.read_text(encoding="utf-8")}
    if shared := read_yaml(source).get("extends"):
        files[target.parent / shared] = (EXAMPLES_DIR / shared).read_text(encoding="utf-8")
    return files


def write_new(path: Path, text: str) -> None:
    """Writes a file that must not exist yet. Raises `InputError` if it does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(Problem("already exists, and is left as it is; name another file", str(path))) from None
