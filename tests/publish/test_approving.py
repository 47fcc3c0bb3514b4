"""`approve`, and what `reprice` and `build` do after it."""

import json
import shutil
from datetime import date

import pytest

import silicon_playbook
from cases import quote
from silicon_playbook.errors import InputError
from silicon_playbook.publish.approvals import approval_of
from silicon_playbook.publish.records import history
from silicon_playbook.publish.workspace import Workspace
from workspaces import contents, playbook, read_json, small_workspace, write_profile, write_sheet

pytestmark = pytest.mark.build

# The plan must not have begun, whenever this runs.
YEAR = date.today().year + 2


def repriced(folder, *arguments):
    return json.loads(playbook(folder, "reprice", "--json", *arguments).stdout)[0]


def in_force(folder):
    return approval_of(history(Workspace.at(folder), "tuning"))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = small_workspace(tmp_path_factory.mktemp("approving"))
    playbook(folder, "build", write_profile(folder / "tuning.yaml", start=f"{YEAR}-01-01"))
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "workspace", ignore=shutil.ignore_patterns("last-build"))


def test_an_approval_leaves_the_record_alone_and_makes_no_version(folder):
    assert repriced(folder)["approved_holds"] is None
    record = contents(folder / "reports/tuning/v1")
    said = playbook(folder, "approve", "tuning", "v1", "--on", "3 Dec 2026", "--by", "The\nboard").stdout
    assert said.startswith("tuning v1: approved on 3 Dec 2026 by The board. Rent H100")
    assert contents(folder / "reports/tuning/v1") == record
    outcome = repriced(folder)
    assert (outcome["version"], outcome["changed"], outcome["approved_holds"]) == (1, False, True)


def test_the_advice_follows_prices_and_months_until_the_approval_is_withdrawn(folder):
    playbook(folder, "approve", "tuning")
    later = write_sheet(folder / "later.csv", ("h100-sxm", "acme", 2.1), as_of=f"{YEAR}-07-10")
    kept = repriced(folder, "--prices", later)
    assert (kept["version"], kept["approved_holds"], kept["decision_changed"]) == (2, True, False)
    assert read_json(folder / "reports/tuning/v2/results.json")["start"] == f"{YEAR}-07-01"
    changes = read_json(folder / "reports/tuning/v2/changes.json")
    steps = {step["cause"]: step["amount"] for step in changes["waterfall"]}
    assert (steps["approval"] < 0, steps["prices"] > 0, steps["profile"]) == (True, True, 0)
    assert [move["cause"] for move in changes["moves"]] == ["prices"]
    assert "tuning v2: unchanged. Keep the approved plan." in playbook(folder, "build", "tuning.yaml").stdout

    cut = repriced(folder, "--prices", write_sheet(folder / "cut.csv", ("h200", "rival", 0.5), as_of=f"{YEAR}-07-11"))
    assert (cut["approved_holds"], cut["decision_changed"], cut["from_here"]["action"]) == (False, True, "switch")
    assert "Switch, to save $" in playbook(folder, "reprice").stdout
    assert "drift" not in playbook(folder, "verify").stdout.lower()

    playbook(folder, "approve", "tuning", "--withdraw")
    again = repriced(folder)
    assert (again["version"], again["approved_holds"]) == (4, None)
    assert read_json(folder / "reports/tuning/v4/results.json")["horizon_months"] == 36


def test_another_plan_of_the_version_can_be_signed_and_a_second_signature_corrects_the_first(folder):
    second = silicon_playbook.approve("tuning", workspace=folder).result.plans[1]
    silicon_playbook.approve("tuning", plan=second.label, on=date(2026, 12, 1), workspace=folder)
    assert (in_force(folder).plan.id, in_force(folder).signature.on) == (second.id, date(2026, 12, 1))
    assert len(read_json(folder / "reports/tuning/approvals.json")["signatures"]) == 1
    assert repriced(folder)["approved_holds"] is False


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"proposal": "tunning"}, "tuning"),
        ({"version": 7}, "has no v7; it has v1"),
        ({"on": "01/02/2027"}, "--on"),
        ({"on": "soon"}, "--on"),
        ({"plan": "the cheap one"}, "has no plan 'the cheap one'; name “Rent H100"),
        ({"by": "x" * 201}, "limit of 200"),
    ],
)
def test_a_bad_approval_is_refused_with_its_fix(built, arguments, said):
    with pytest.raises(InputError, match=said):
        silicon_playbook.approve(**{"proposal": "tuning", **arguments}, workspace=built)
    assert in_force(built) is None


def test_the_terminal_says_that_a_signed_quote_has_expired(tmp_path):
    profile = write_profile(small_workspace(tmp_path) / "tuning.yaml", start=f"{YEAR}-01-01")
    offer = quote("h100-sxm", "reserved-1y", 0.1, provider="acme", valid_until=f"{YEAR}-03-01")
    profile.write_text(json.dumps(read_json(profile) | {"quotes": [offer], "consider": {"providers": ["acme"]}}))
    playbook(tmp_path, "build", profile)
    playbook(tmp_path, "approve", "tuning")
    later = write_sheet(tmp_path / "later.csv", ("h100-sxm", "acme", 2.1), as_of=f"{YEAR}-07-10")
    warning = f"The NVIDIA H100 SXM quote from acme was signed, and expired on 1 Mar {YEAR}."
    assert warning in playbook(tmp_path, "reprice", "--prices", later).stdout
    assert warning in playbook(tmp_path, "build", profile).stdout
    assert repriced(tmp_path)["expired_quotes"][0].startswith(warning)
