import os
import re
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from pathlib import Path

import pytest

import silicon_playbook
from workspaces import COMMAND, contents, small_workspace, write_profile

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", silicon_playbook.__all__)
def test_every_public_name_is_there_and_documented(name):
    assert callable(getattr(silicon_playbook, name))
    assert f"`{name}" in (ROOT / "docs" / "python-api.md").read_text(encoding="utf-8")


def test_a_class_name_has_one_meaning():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "analysis").rglob("*.py"))
    names = Counter(re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert names["Result"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "pydantic", "scipy", "pandas", "altair", "papermill", "sphinx"})


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        [*COMMAND[1:], "analyze", "tuning.yaml"],
        ["-c", "from silicon_playbook import analyze; r = analyze('tuning.yaml'); print(r, r.best, r._repr_html_())"],
    ],
    ids=["command", "python"],
)
def test_an_analysis_does_not_import_pandas(arguments, tmp_path):
    write_profile(small_workspace(tmp_path) / "tuning.yaml")
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint({"pandas", "altair"})


def test_the_command_names_its_release():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    done = subprocess.run([*COMMAND, "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == f"Silicon Playbook {project['version']}\n"


@pytest.mark.build
def test_the_wheel_builds_a_book_in_an_empty_folder_and_is_left_unchanged(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    installed, work = tmp_path / "installed", tmp_path / "my {new} équipe"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(installed)
    work.mkdir()
    before = contents(installed)

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(
            arguments, cwd=work, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    where = run(sys.executable, "-c", "from silicon_playbook.resources import PARAMS_DIR; print(PARAMS_DIR)")
    assert where.startswith(str(installed))
    run(*COMMAND, "init", "first.yaml")
    run(*COMMAND, "build", "first.yaml")
    assert len(list(work.glob("_build/site/*/v1/*.html"))) >= 8
    assert list(work.glob("reports/*/v1/memo.pdf"))
    assert contents(installed) == before


def test_the_locks_hold_no_address():
    for lock in ("requirements.lock", "requirements-dev.lock"):
        assert "://" not in (ROOT / lock).read_text(encoding="utf-8")
