"""`playbook track`, from an approval to a version and what may then be published."""

import json

import pytest

from silicon_playbook import InputError, formats, track
from silicon_playbook.publish.actuals import tracked_so_far
from silicon_playbook.publish.records import history
from silicon_playbook.publish.workspace import Workspace
from tracked import bill, charge
from workspaces import contents, playbook, read_json, readable_text, write_toc

pytestmark = pytest.mark.build


def test_it_needs_an_approval(workspace):
    with pytest.raises(InputError, match="run `playbook approve odd` first"):
        track("odd", "any.csv", workspace=workspace)


def test_a_sheet_is_published_and_a_bill_is_not(workspace, tmp_path):
    playbook(workspace, "approve", "odd", "--on", "2026-12-20")
    approved = contents(workspace / "reports/odd/v1")
    usual = read_json(workspace / "reports/odd/v1/results.json")["plans"][0]["monthly_cash"][0]
    (workspace / "months.csv").write_text(f"month,spend,owner\nJan 2027,{usual + 100},Kim\n")

    first = playbook(workspace, "track", "odd", "months.csv")
    assert "odd v2: recorded" in first.stdout and "cannot be split into price and volume" in first.stdout
    assert "the column 'owner'" in first.stderr and "Add the line `- file: tracking`" in first.stderr
    assert tracked_so_far(history(Workspace.at(workspace), "odd")).overspend == pytest.approx(100)
    estimate = read_json(workspace / "reports/odd/v2/tracking.json")["estimate"]
    front = (workspace / "_build/site/index.html").read_text(encoding="utf-8")
    assert "estimated from its spend to 31 Jan 2027" in front and formats.money(estimate, "USD") in front
    again = json.loads(playbook(workspace, "track", "odd", "months.csv", "--json").stdout)
    assert (again["version"], again["changed"], again["difference"]) == (2, False, pytest.approx(100))
    playbook(workspace, "publish", tmp_path / "www")
    assert (tmp_path / "www/odd/v2/index.html").is_file()

    write_toc(workspace, "tracking")
    (workspace / "bill.csv").write_text(bill(charge(4321, 100, "2027-02-01", "2027-03-01")))
    done = track("odd", workspace / "bill.csv", workspace=workspace)
    assert (done.version, done.tracking.actual) == (3, pytest.approx(usual + 100 + 4321))
    assert "$4,321" in done.page.read_text(encoding="utf-8") and "is now confidential" in done.warnings[-1]
    assert not any("account-7741" in text for text in readable_text(workspace / "reports").values())
    playbook(workspace, "publish", tmp_path / "www")
    assert not (tmp_path / "www/odd").exists()
    assert contents(workspace / "reports/odd/v1") == approved
    playbook(workspace, "verify", "odd")
