import pytest
from typer.testing import CliRunner

from silicon_playbook.cli.app import app
from silicon_playbook.errors import InputError
from silicon_playbook.inputs.examples import example_names
from silicon_playbook.load import load_inputs


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, ["init", *arguments], catch_exceptions=False)


def test_the_starter_reads_cleanly_as_it_stands(init, tmp_path):
    assert "Wrote profile.yaml" in init().stdout
    inputs = load_inputs(tmp_path / "profile.yaml")
    assert (inputs.profile.proposal.id, inputs.warnings) == ("my-proposal", ())


def test_its_commented_keys_are_valid_too(init, tmp_path):
    init()
    head, _, body = (tmp_path / "profile.yaml").read_text(encoding="utf-8").partition("schema: 1\n")
    lines = (line.replace("# ", "", 1) if line.lstrip().startswith("#") else line for line in body.split("\n"))
    (tmp_path / "profile.yaml").write_text(head + "\n".join(lines), encoding="utf-8")
    profile = load_inputs(tmp_path / "profile.yaml").profile
    assert (len(profile.workloads), len(profile.quotes), profile.finance.budget) == (2, 1, 2e6)


def test_starters_in_different_files_have_different_ids(init, tmp_path):
    init("plans/chat-2027.yaml")
    assert load_inputs(tmp_path / "plans/chat-2027.yaml").profile.proposal.id == "chat-2027"


@pytest.mark.parametrize("name", example_names())
def test_any_example_comes_with_what_it_extends(init, tmp_path, name):
    init("é {x}/mine.yaml", "--from", name)
    assert load_inputs(tmp_path / "é {x}/mine.yaml").profile.workloads


def test_nothing_is_overwritten(init, tmp_path):
    (tmp_path / "shared").mkdir()
    for name in ("profile.yaml", "shared/organization.yaml"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        init()
    init("new.yaml", "--from", "owned-cluster")
    assert (tmp_path / "profile.yaml").read_text() == (tmp_path / "shared/organization.yaml").read_text() == "mine"


def test_an_unknown_example_gives_the_nearest(init):
    with pytest.raises(InputError, match="did you mean 'frontier-70b'"):
        init("--from", "frontier")


def test_the_book_can_be_added_to_a_workspace_that_has_its_profile(init, tmp_path):
    init("--workspace", "team")
    assert init("--workspace", "team", "--book").exit_code == 0
    assert list((tmp_path / "team/book").glob("*.ipynb"))
