"""Killed builds, a full disk and two builds at once."""

import os
import resource
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

from silicon_playbook.publish.records import histories
from silicon_playbook.publish.workspace import Workspace
from workspaces import ANSWER, COMMAND, contents, playbook, versions, write_chapter

pytestmark = pytest.mark.build

EDIT = ("build", "tuning.yaml", "--set", "workloads.tune.tokens=30B")


def start(folder, *arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return psutil.Popen([*COMMAND, *arguments], cwd=folder, **streams, **options)


def survivors(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + 20
    while any(map(running, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return list(filter(running, processes))


def assert_whole(folder, before):
    assert before.items() <= contents(folder / "reports").items()
    for records in histories(Workspace(folder)).values():
        for record in records:
            record.check()
    assert (folder / "_build/site/index.html").read_text(encoding="utf-8").rstrip().endswith("</html>")


def test_a_build_killed_at_each_stage_leaves_whole_records_and_no_process(workspace):
    hang = "import os, time\nif os.environ.get('HANG'):\n    open('.hanging', 'w').close()\n    time.sleep(600)"
    write_chapter(workspace, "decision", ANSWER, hang)
    before = contents(workspace / "reports")
    for stage, hangs in (("analysing", "1"), ("chapter decision", "1"), ("making the pages", "")):
        with start(workspace, *EDIT, env={**os.environ, "HANG": hangs}) as build:
            assert any(stage in line for line in build.stderr)
            while stage.startswith("chapter") and not (workspace / "book/.hanging").exists():
                assert build.poll() is None
                time.sleep(0.05)
            while not (helpers := build.children(recursive=True)):
                time.sleep(0.01)
            build.kill()
        assert not survivors(helpers)
        assert_whole(workspace, before)
        assert ("tuning/v3" in versions(workspace)) == (not hangs)
    assert playbook(workspace, *EDIT).stdout.startswith("tuning v3: unchanged")
    assert (workspace / "_build/site/tuning/v3/index.html").is_file()
    assert not (workspace / "_build/staging").exists()


def test_ctrl_c_ends_the_kernels_and_leaves_nothing_staged(workspace):
    write_chapter(workspace, "decision", "import time; time.sleep(120)")
    # A suite that runs in the background ignores Ctrl-C, and its children would inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with start(workspace, "build", "tuning.yaml", "odd.yaml", preexec_fn=listen) as build:
        assert any("chapter decision" in line for line in build.stderr)
        helpers = build.children(recursive=True)
        build.send_signal(signal.SIGINT)
        assert "Traceback" not in build.communicate(timeout=60)[1]
    assert build.returncode != 0
    assert not survivors(helpers)
    assert "tuning/v3" not in versions(workspace)
    assert not (workspace / "_build/staging").exists()


def no_file_over(limit):
    """Writes fail part of the way through, as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))


def test_a_full_disk_leaves_the_records_and_the_published_site_whole(workspace, tmp_path):
    playbook(workspace, "publish", tmp_path / "www")
    before, published = contents(workspace / "reports"), contents(tmp_path / "www")
    # The first stops the record, and the second only the site.
    for limit in (20_000, max(path.stat().st_size for path in (workspace / "reports").rglob("*")) + 10_000):
        assert "too large" in playbook(workspace, *EDIT, status=1, preexec_fn=no_file_over(limit)).stderr
        playbook(workspace, "publish", tmp_path / "www", status=1, preexec_fn=no_file_over(limit))
        assert_whole(workspace, before)
        assert contents(tmp_path / "www") == published
    playbook(workspace, "publish", tmp_path / "www")
    assert (tmp_path / "www/tuning/v3/index.html").is_file()


def test_two_builds_at_once_make_one_version(workspace):
    builds = [start(workspace, *EDIT) for _ in range(2)]
    said = sorted(build.communicate()[0].split(".")[0] for build in builds)
    assert said == ["tuning v3: recorded", "tuning v3: unchanged"]
    assert_whole(workspace, {})


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("import sys; sys.exit(0)", "a cell called sys.exit()"),
        ("import os; os._exit(1)", "its kernel died"),
    ],
)
def test_a_failing_cell_names_its_chapter_and_leaves_no_record_and_no_kernel(workspace, cell, message):
    write_chapter(workspace, "decision", "import os; open('.pid', 'w').write(str(os.getpid()))", cell, ANSWER)
    before = contents(workspace / "reports")
    assert f"tuning: chapter decision failed: {message}" in playbook(workspace, *EDIT, status=1).stderr
    assert contents(workspace / "reports") == before
    assert not psutil.pid_exists(int((workspace / "book/.pid").read_text()))
