"""A confidential price either makes a result confidential or leaves no trace in it."""

import json
from random import Random

import pytest

from releases import CONFIDENTIAL
from secret_cases import invent_profile, invent_secrets, write_rows
from silicon_playbook import analyze, check
from silicon_playbook.inputs.prices.book import UNNAMED_ORIGIN
from silicon_playbook.load import load_inputs
from silicon_playbook.study import recommend
from workspaces import playbook

pytestmark = pytest.mark.slow

HEADER = "accelerator,provider,procurement,price,per,offer_class,confidential,valid_until\n"


def analysed(tmp_path, profile, *sheets, settings=()):
    return analyze(CONFIDENTIAL / profile, workspace=tmp_path, price_files=sheets, settings=settings)


def sheet_of(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEADER + "\n".join(rows), encoding="utf-8")
    return path


def test_a_price_for_the_wait_makes_the_result_confidential(tmp_path):
    result = analysed(tmp_path, "move.yaml", CONFIDENTIAL / "nda.csv")
    assert result.confidential
    assert result.plans != analysed(tmp_path, "move.yaml").plans


@pytest.mark.parametrize(("offer_class", "sets_support"), [("quote", False), ("list", True)])
def test_a_price_for_chips_that_are_owned_makes_the_result_confidential(tmp_path, offer_class, sets_support):
    sheet = tmp_path / "nda.csv"
    # A chip with no reported used value, so that its list price sets one.
    row = (CONFIDENTIAL / "owned-out.csv").read_text().replace("h100-sxm", "b200")
    sheet.write_text(row.replace(",quote,", f",{offer_class},"))
    profile = tmp_path / "owned.yaml"
    profile.write_text((CONFIDENTIAL / "owned-out.yaml").read_text().replace("h100-sxm", "b200"))
    result = analysed(tmp_path, profile, sheet)
    assert result.confidential
    assert (result.plans != analysed(tmp_path, profile).plans) == sets_support


def test_a_confidential_result_knows_only_the_prices_that_it_weighed(tmp_path):
    said = analysed(tmp_path, "move.yaml", CONFIDENTIAL / "nda.csv").model_dump_json()
    assert "NDA-7741" in said
    assert not any(word in said for word in ("Yakcloud", "NDA-7742", "nda.csv"))


def test_a_price_that_is_never_considered_changes_nothing(tmp_path):
    result = analysed(tmp_path, "undercut.yaml", CONFIDENTIAL / "undercut.csv")
    assert result == analysed(tmp_path, "undercut.yaml")
    assert not result.confidential


def test_an_expired_quote_in_the_profile_is_warned_of_and_makes_it_confidential(tmp_path):
    result = analysed(tmp_path, "expired-quote.yaml")
    assert result.confidential
    assert any("Zebracorp expired" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("row", "setting"),
    [
        ("h200,Zebracorp,purchase,25000,chip,quote,yes,", "consider.procurement=[on-demand]"),
        ("h200,Zebracorp,on-demand,2.1,chip-hour,quote,yes,", "consider.data_must_stay_on_premises=true"),
        ("h200,lambda,on-demand,2.1,chip-hour,,yes,", "consider.providers=[aws]"),
        ("h200,Zebracorp,on-demand,2.1,chip-hour,quote,yes,2026-12-31", "proposal.title=Expired"),
        ("jetson-agx-orin,Zebracorp,purchase,1500,chip,quote,yes,", "consider.accelerators=null"),
    ],
)
def test_a_price_that_the_proposal_cannot_use_is_not_among_its_inputs(tmp_path, row, setting):
    profile, sheet = CONFIDENTIAL / "undercut.yaml", sheet_of(tmp_path / "nda.csv", row)
    assert load_inputs(profile, tmp_path, [setting], [sheet]) == load_inputs(profile, tmp_path, [setting])


def test_a_confidential_price_that_a_public_one_replaced_is_not_read(tmp_path):
    rows = ("h200,crusoe,on-demand,2.1,chip-hour,,yes,", "h200,crusoe,on-demand,2.4,chip-hour,,,")
    old, new = (sheet_of(tmp_path / name, row) for name, row in zip(("old.csv", "new.csv"), rows, strict=True))
    assert not load_inputs(CONFIDENTIAL / "undercut.yaml", tmp_path, (), [old, new]).confidential
    assert load_inputs(CONFIDENTIAL / "undercut.yaml", tmp_path, (), [new, old]).confidential


def test_what_a_result_may_not_say_is_said_in_the_terminal(tmp_path):
    sheet_of(tmp_path / "prices/nda.csv", "h200,Zebracorp,on-demand,2.1,chip-hour,quote,yes,2026-12-31")
    (tmp_path / "prices/Yakcloud terms.pdf").write_text("not prices")
    done = playbook(tmp_path, "analyze", CONFIDENTIAL / "undercut.yaml", "--json")
    checked = " ".join(check(CONFIDENTIAL / "undercut.yaml", workspace=tmp_path))
    for warning in ("Zebracorp expired on 2026-12-31", "Yakcloud terms.pdf is not read"):
        assert warning in done.stderr
        assert warning in checked
        assert warning.split()[0] not in done.stdout


def test_a_marked_file_is_confidential_in_every_row(tmp_path):
    sheet_of(tmp_path / "bill.csv", "h200,aws,on-demand,2.1,chip-hour,,,", "b200,aws,on-demand,4.1,chip-hour,,no,")
    assert "prices/confidential/bill.csv" in playbook(tmp_path, "prices", "add", "--confidential", "bill.csv").stdout
    shown = json.loads(playbook(tmp_path, "prices", "show", "--json").stdout)
    assert [price["confidential"] for price in shown if price["origin"] == "bill.csv"] == [True, True]
    assert load_inputs(CONFIDENTIAL / "undercut.yaml", tmp_path).confidential
    assert "Removed prices/confidential/bill.csv" in playbook(tmp_path, "prices", "remove", "bill.csv").stdout
    assert not load_inputs(CONFIDENTIAL / "undercut.yaml", tmp_path).confidential


def test_a_marked_file_that_gives_no_price_is_named_only_in_the_terminal(tmp_path):
    sheet_of(tmp_path / "prices/confidential/okapi-bill.csv")
    assert "okapi" not in load_inputs(CONFIDENTIAL / "undercut.yaml", tmp_path).model_dump_json()
    assert "okapi-bill.csv: it holds no usable price" in check(CONFIDENTIAL / "undercut.yaml", workspace=tmp_path)[0]


def test_public_inputs_are_those_of_a_workspace_without_the_confidential_rows(tmp_path):
    public = 0
    for seed in range(80):
        random = Random(seed)
        profile = invent_profile(random, tmp_path / "p.json")
        inputs = load_inputs(profile, None, (), [write_rows(tmp_path / "nda.csv", invent_secrets(random, 3))])
        if not inputs.confidential:
            public += 1
            assert inputs == load_inputs(profile, None, (), [write_rows(tmp_path / UNNAMED_ORIGIN, [])]), seed
    assert 20 < public < 60


def test_marking_prices_as_confidential_changes_no_plan(tmp_path):
    """So no price that the engine would use is kept from it."""

    def plans(profile, sheet):
        # An unread price's date would move the day on which prices are judged.
        found = recommend(load_inputs(profile, None, ["proposal.start=2027-06-01"], [sheet]))
        return found.verdict, [(plan.id, plan.tco) for plan in found.plans]

    for seed in range(25):
        random = Random(seed)
        profile, secrets = invent_profile(random, tmp_path / "p.json"), invent_secrets(random, 8)
        # Its rent is an estimate, which any public price displaces, even one that is out of scope.
        secrets = [secret for secret in secrets if secret.row.get("accelerator") != "trainium2"]
        marked = plans(profile, write_rows(tmp_path / "nda.csv", secrets))
        assert marked == plans(profile, write_rows(tmp_path / "nda.csv", secrets, confidential="")), seed
