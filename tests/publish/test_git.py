"""Records survive a team's git."""

import os
import shutil
import subprocess

import pytest

from workspaces import contents, playbook, read_json, readable_text, versions, write_profile, write_sheet

pytestmark = pytest.mark.build

KEPT = ("inputs.json", "results.json")


@pytest.fixture(autouse=True)
def plain_git(monkeypatch, require):
    require(shutil.which("git"), "git")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_EDITOR", "true")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


def git(folder, *arguments, status=0):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done.stdout


def commit(folder, *settings):
    git(folder, *settings, "add", "--all")
    git(folder, "commit", "--message", "Record")


def repository(workspace, folder, *settings, inside="."):
    shutil.copytree(workspace, folder / inside, ignore=shutil.ignore_patterns("_build"))
    (folder / ".gitignore").write_text("_build/\n")
    git(folder, "init", "--initial-branch=main")
    commit(folder, *settings)
    return folder


def test_a_clone_with_autocrlf_has_the_records_byte_for_byte(workspace, tmp_path):
    origin = repository(workspace, tmp_path / "origin", "-c", "core.autocrlf=true")
    git(tmp_path, "clone", "--config", "core.autocrlf=true", origin, "clone")
    assert b"\r\n" in (tmp_path / "clone/prices/list.csv").read_bytes()
    assert contents(tmp_path / "clone/reports") == contents(workspace / "reports")
    assert "tuning v2: unchanged" in playbook(tmp_path / "clone", "build", "tuning.yaml").stdout
    assert git(tmp_path / "clone", "status", "--porcelain") == ""


def test_the_team_s_own_attributes_are_kept(workspace):
    (workspace / ".gitattributes").write_bytes(b"* text=auto")
    for _ in range(2):
        playbook(workspace, "build")
    first, _, last = (workspace / ".gitattributes").read_text().splitlines()
    assert (first, last) == ("* text=auto", "reports/** -text")


@pytest.mark.parametrize(("committed", "cloned"), [("false", "true"), ("true", "false")])
def test_line_endings_that_git_has_changed_are_named_and_restored(workspace, tmp_path, committed, cloned):
    (workspace / ".gitattributes").unlink()
    origin = repository(workspace, tmp_path / "origin", "-c", f"core.autocrlf={committed}")
    git(tmp_path, "clone", "--config", f"core.autocrlf={cloned}", origin, "clone")
    clone = tmp_path / "clone"
    for command in (["verify"], ["publish", tmp_path / "www"], *([["diff", "tuning"]] if cloned == "true" else [])):
        done = playbook(clone, *command, status=1)
        assert "line endings were changed, as git does with core.autocrlf" in done.stdout + done.stderr
    playbook(clone, "verify", "--restore-line-endings")
    assert contents(clone / "reports") == contents(workspace / "reports")
    assert "-text" in (clone / ".gitattributes").read_text()


def test_restoring_line_endings_does_not_hide_an_edit(workspace):
    results = workspace / "reports/odd/v1/results.json"
    results.write_bytes(edited := results.read_bytes().replace(b"acme", b"ACME").replace(b"\n", b"\r\n"))
    assert "results.json was changed" in playbook(workspace, "verify", "odd", "--restore-line-endings", status=1).stdout
    assert results.read_bytes() == edited


@pytest.fixture
def colleagues(workspace, tmp_path):
    """Two clones of a repository that holds the workspace in a folder, with one version of `odd`."""
    for proposal in ("tuning", "bluebird"):
        shutil.rmtree(workspace / "reports" / proposal)
    git(tmp_path, "clone", "--bare", repository(workspace, tmp_path / "seed", inside="our plans"), "origin")
    for name in ("first", "second"):
        git(tmp_path, "clone", "origin", name)
        # Each has the pages of that version already, which saves making them again in every test.
        shutil.copytree(workspace / "_build/site", tmp_path / name / "our plans/_build/site")
    return tmp_path / "first/our plans", tmp_path / "second/our plans"


def reprice_to(folder, usd):
    playbook(folder, "reprice", "--prices", write_sheet(folder.parents[1] / "feed.csv", ("h100-sxm", "acme", usd)))
    commit(folder)
    return contents(folder / "reports" / versions(folder)[-1])


def approve(folder, *arguments):
    playbook(folder, "approve", "odd", *arguments)
    commit(folder)


def test_two_colleagues_approvals_are_both_kept_and_follow_their_versions(colleagues):
    first, second = colleagues
    for folder, usd, day, name in ((second, 1.7, "2026-12-20", "Bo"), (first, 1.5, "2026-12-10", "Al")):
        reprice_to(folder, usd)
        approve(folder, "--on", day, "--by", name)
    git(first, "push")
    git(second, "pull", "--no-rebase", status=1)
    said = playbook(second, "merge").stdout
    assert "the approval of v3 on 20 Dec 2026 is in force, and replaces that of v2 on 10 Dec 2026" in said
    git(second, "commit", "--no-edit")
    assert git(second, "status", "--porcelain") == ""
    signatures = read_json(second / "reports/odd/approvals.json")["signatures"]
    assert [(one["version"], one["by"]) for one in signatures] == [(2, "Al"), (3, "Bo")]
    assert "v3</a> was approved on 20 Dec 2026 by Bo" in (second / "_build/site/odd/history.html").read_text("utf-8")


def test_two_colleagues_versions_are_both_kept_in_order(colleagues):
    first, second = colleagues
    local = reprice_to(second, 1.7)
    pushed = reprice_to(first, 1.5)
    git(first, "push")
    git(second, "pull", "--no-rebase", status=1)
    assert "run `playbook merge`" in playbook(second, "verify", status=1).stdout

    assert "odd: the other v2" in playbook(second, "merge").stdout
    git(second, "commit", "--no-edit")
    assert git(second, "status", "--porcelain") == ""
    assert versions(second) == ["odd/v1", "odd/v2", "odd/v3"]
    assert contents(second / "reports/odd/v2") == pushed
    assert all((second / "reports/odd/v3" / name).read_bytes() == local[name] for name in KEPT)
    (move,) = read_json(second / "reports/odd/v3/changes.json")["moves"]
    assert (move["old"], move["new"]) == ("$1.50 a chip-hour", "$1.70 a chip-hour")
    assert "odd, version 3" in readable_text(second / "reports/odd/v3")["memo.pdf"]
    assert (second / "prices/order.txt").read_text().split()[-2:] == ["feed.csv", "2-feed.csv"]

    git(second, "push")
    git(first, "pull", "--ff-only")
    assert playbook(first, "verify").stdout.count("intact") == 3
    assert "odd v3: unchanged" in playbook(first, "reprice").stdout


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_several_versions_on_each_side_are_kept(colleagues, how):
    first, second = colleagues
    built = [reprice_to(folder, usd) for folder, usd in ((first, 1.1), (first, 1.2), (second, 1.3), (second, 1.4))]
    git(first, "push")
    git(second, "pull", how, status=1)
    playbook(second, "merge")
    if how == "--rebase":
        git(second, "rebase", "--continue", status=1)
        playbook(second, "merge")
    git(second, *(("rebase", "--continue") if how == "--rebase" else ("commit", "--no-edit")))
    assert git(second, "status", "--porcelain") == ""
    kept = [contents(second / "reports" / version)["results.json"] for version in versions(second)[1:]]
    assert kept == [record["results.json"] for record in built]
    assert "odd v5: unchanged" in playbook(second, "reprice").stdout


def test_a_version_that_is_not_committed_is_not_lost_and_a_profile_is_left_to_its_authors(colleagues):
    first, second = colleagues
    for folder, tokens in ((first, "30B"), (second, "40B")):
        playbook(folder, "build", write_profile(folder / "odd.yaml", ["acme"], id="odd", tokens=tokens))
        commit(folder)
    git(first, "push")
    playbook(second, "build", "odd.yaml", "--set", "workloads.tune.tokens=50B")
    git(second, "pull", "--no-rebase", status=1)
    before = contents(second / "reports")
    assert "odd v3: is in neither commit" in playbook(second, "merge", status=1).stderr
    assert contents(second / "reports") == before
    shutil.rmtree(second / "reports/odd/v3")
    assert "for you to settle: odd.yaml" in playbook(second, "merge").stdout


def test_files_of_one_name_are_both_kept_when_only_one_is_marked(colleagues):
    first, second = colleagues
    for folder, usd, flags in ((first, 1.5, ()), (second, 1.7, ["--confidential"])):
        playbook(folder, "prices", "add", *flags, write_sheet(folder.parents[1] / "bill.csv", ("h200", "acme", usd)))
        commit(folder)
    git(first, "push")
    git(second, "pull", "--no-rebase")
    assert "playbook merge" in playbook(second, "prices", "show", status=2).stderr
    playbook(second, "merge")
    assert (second / "prices/order.txt").read_text().split()[-2:] == ["bill.csv", "2-bill.csv"]
    assert "1.7" in (second / "prices/confidential/2-bill.csv").read_text()


def test_merge_stages_no_confidential_file_that_git_ignores(colleagues):
    first, second = colleagues
    playbook(first, "prices", "add", write_sheet(first.parents[1] / "bill.csv", ("h200", "acme", 1.5)))
    commit(first)
    git(first, "push")
    (second / ".gitignore").write_text("prices/confidential/\n")
    for name in ("bill.csv", "other.csv"):
        write_sheet(second / "prices/confidential" / name, ("h200", "acme", 1.7))
    git(second, "pull", "--ff-only")
    playbook(second, "merge")
    assert (second / "prices/confidential/2-bill.csv").is_file()
    assert git(second, "ls-files", "prices/confidential") == ""


def test_merge_with_nothing_to_do_says_when_to_run_it(colleagues):
    assert "git reports no conflict" in playbook(colleagues[0], "merge", status=1).stderr
