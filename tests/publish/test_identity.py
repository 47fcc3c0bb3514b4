import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.load import load_inputs
from silicon_playbook.publish.building import build
from silicon_playbook.publish.identity import Submission, check_claim
from silicon_playbook.publish.records import history
from silicon_playbook.publish.workspace import Workspace
from workspaces import playbook, versions, write_profile

pytestmark = pytest.mark.build


@pytest.fixture
def claim(workspace):
    """What is said when that file asks for the history of `tuning`, which tuning.yaml began."""

    def check(name, **profile):
        path, home = write_profile(workspace / name, **profile), Workspace(workspace)
        return check_claim(home, Submission(path, load_inputs(path, workspace)), history(home, "tuning")[-1])

    return check


def test_an_edited_profile_keeps_its_history(claim):
    assert claim("tuning.yaml", id="tuning", title="Quite another title", workload="other") is None


@pytest.mark.parametrize("edits", [{}, {"id": "tuning", "title": "Retitled"}, {"id": "tuning", "workload": "x"}])
def test_a_moved_profile_keeps_its_history(workspace, claim, edits):
    (workspace / "tuning.yaml").unlink()
    assert claim("moved/here.yaml", tokens="1B", **edits) is None


@pytest.mark.parametrize(
    "other",
    [
        {"tokens": "1B"},
        {"title": "TUNING"},
        {"id": "tuning", "title": "Theirs"},
        {"id": "tuning", "workload": "x"},
    ],
)
def test_another_proposal_is_refused_while_the_first_file_is_there(claim, other):
    with pytest.raises(InputError, match=r"'tuning' already names the proposal 'Tuning', from .*tuning\.yaml"):
        claim("theirs.yaml", **other)


@pytest.mark.parametrize("other", [{"title": "TUNING"}, {"id": "tuning", "title": "Theirs", "workload": "x"}])
def test_another_proposal_is_refused_after_the_first_file_is_gone(workspace, claim, other):
    (workspace / "tuning.yaml").unlink()
    with pytest.raises(InputError, match="already names"):
        claim("theirs.yaml", **other)


def test_an_edited_copy_with_the_same_id_and_title_goes_on_with_a_warning(claim):
    assert "continues the history of" in claim("copy.yaml", id="tuning", tokens="1B")


def test_two_profiles_with_one_id_in_one_command(workspace):
    write_profile(workspace / "theirs.yaml", id="tuning", tokens="1B")
    done = playbook(workspace, "build", "tuning.yaml", "theirs.yaml", status=2)
    assert "theirs.yaml: proposal.id: 'tuning' is also the id of tuning.yaml" in done.stderr
    assert "tuning/v3" not in versions(workspace)


def test_a_move_is_remembered_though_it_makes_no_version(workspace, claim):
    moved = (workspace / "tuning.yaml").rename(workspace / "moved.yaml")
    assert not build(moved, workspace=workspace)[0].changed
    assert claim("moved.yaml", id="tuning", title="Quite another title", workload="other") is None


@pytest.mark.parametrize("name", ["..", "../up", "/etc", "a/b", "a\\b", "_static", ".hidden", ""])
def test_an_id_never_leads_out_of_the_records(tmp_path, name):
    with pytest.raises(InputError, match="cannot name a folder"):
        history(Workspace(tmp_path), name)
