"""Nothing of a confidential price is published, and a proposal that has no use for one is."""

import shutil
import zipfile
from random import Random

import pytest
import typst

from releases import CONFIDENTIAL, CONFIDENTIAL_CASES, FIXTURES, unpack
from secret_cases import invent_profile, invent_secrets, write_rows
from silicon_playbook import PlaybookError, build, publish_site, reprice
from silicon_playbook.inputs.prices.store import add_price_files
from silicon_playbook.publish.comparison import Version
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.screening import telltales
from workspaces import (
    playbook,
    read_json,
    readable_text,
    write_chapter,
    write_sheet,
    write_toc,
)

pytestmark = pytest.mark.build

SECRET = "accelerator,provider,procurement,price,per,confidential,source\nb200,{},on-demand,3.217,chip-hour,yes,{}\n"
OF_THE_CASES = ("Zebracorp", "Yakcloud", "Emucloud", "NDA-77", "nda.csv", "undercut.csv", "1.2345", "9.2345", "123450")


def leaks(folder, *words):
    return [(name, word) for name, text in readable_text(folder).items() for word in words if word.lower() in text]


def first_release_cases(tmp_path):
    return unpack(FIXTURES / "released/fd5eeb8", "confidential", tmp_path / "workspace")


def keep_secret(workspace, seller="Zebracorp", reference="Offer NDA-7741 of May"):
    (workspace / "prices/nda.csv").write_text(SECRET.format(seller, reference), encoding="utf-8")


def test_no_confidential_seller_reference_or_amount_is_published(tmp_path):
    """With the whole book, and with a second version, so that there is a Changes chapter."""
    random, folder = Random(0), tmp_path / "workspace"
    secrets = invent_secrets(random, 6)
    add_price_files(folder, [write_rows(tmp_path / "project-heron.csv", secrets[:3])])
    build([invent_profile(random, folder / f"p{number}.json") for number in range(5)], workspace=folder)
    add_price_files(folder, [write_rows(tmp_path / "project-egret.csv", secrets[3:], "")], confidential=True)
    cuts = [(chip, "crusoe", 0.9) for chip in ("h100-sxm", "h200", "mi300x", "b200", "trainium2")]
    reprice(write_sheet(tmp_path / "cut.csv", *cuts), workspace=folder)
    done = playbook(folder, "publish", tmp_path / "www")

    words = ["project-heron", "project-egret", *(word for secret in secrets for word in secret.telltales)]
    assert leaks(tmp_path / "www", *words) == []
    assert leaks(folder / "_build/site", *words)
    assert list((tmp_path / "www").glob("*/v2/changes.html"))
    assert "left out" not in done.stderr, "the last guard should have had nothing to do"


@pytest.mark.parametrize("case", ["move", "owned-out", "undercut", "expired-quote"])
def test_the_cases_that_leaked(tmp_path, case):
    (profile, sheet), folder = CONFIDENTIAL_CASES[case], tmp_path / "workspace"
    (folder / "book").mkdir(parents=True)
    write_toc(folder, "evidence")
    add_price_files(folder, [CONFIDENTIAL / sheet] if sheet else [])
    build(CONFIDENTIAL / profile, workspace=folder)
    assert bool(publish_site(tmp_path / "www", workspace=folder).published) == (case == "undercut")
    assert leaks(tmp_path / "www", *OF_THE_CASES) == []


def test_changes_does_not_list_a_negotiated_price_that_was_not_weighed(tmp_path):
    folder = tmp_path / "workspace"
    (folder / "book").mkdir(parents=True)
    write_toc(folder, "changes", "evidence")
    build(CONFIDENTIAL / "bystander.yaml", workspace=folder)
    (outcome,) = reprice(CONFIDENTIAL / "negotiated.csv", workspace=folder)
    assert [move.key for move in outcome.changes.moves] == ["price:h100-sxm:lambda:on-demand"]
    assert publish_site(tmp_path / "www", workspace=folder).published == ("p",)
    assert leaks(tmp_path / "www", "Gnucloud", "Emucloud", "negotiated.csv") == []


def test_records_that_the_first_release_wrongly_marked_as_public_are_withheld(tmp_path):
    folder = first_release_cases(tmp_path)
    assert not any(read_json(path)["summary"]["confidential"] for path in folder.glob("reports/*/*/manifest.json"))
    done = playbook(folder, "publish", tmp_path / "www")
    assert "Left out as confidential: expired-quote, move, owned-out and undercut" in done.stdout
    assert "move is left out: v1 is marked as public, but it read a confidential price" in done.stderr
    assert leaks(tmp_path / "www", *OF_THE_CASES) == []

    # One that only told of a price is published again from its next version. One that read a price never is.
    reprice(workspace=folder)
    shutil.rmtree(folder / "reports/move/v1")
    assert publish_site(tmp_path / "www", workspace=folder).published == ("bystander", "unaware", "undercut")
    assert [path.name for path in (tmp_path / "www/undercut").glob("v?")] == ["v2"]
    assert "v1/" not in (tmp_path / "www/undercut/history.html").read_text(encoding="utf-8")
    assert leaks(tmp_path / "www", *OF_THE_CASES) == []


def test_a_comparison_does_not_come_upon_a_price_that_an_old_record_only_stored(tmp_path):
    folder = first_release_cases(tmp_path)
    stored, read = (Record(folder / "reports" / name / "v1") for name in ("unaware", "owned-out"))
    assert stored.inputs().confidential
    assert not Version.recorded(stored).inputs.confidential
    assert Version.recorded(read).inputs.confidential


def test_a_file_that_is_marked_after_a_build_withholds_what_weighed_it(workspace, tmp_path):
    add_price_files(workspace, [workspace / "cut.csv"], confidential=True)
    assert publish_site(tmp_path / "www", workspace=workspace).published == ("odd",)


@pytest.mark.parametrize("then", ["removed", "edited"])
@pytest.mark.parametrize("how", ["flag", "column"])
def test_a_later_mark_outlasts_its_file(workspace, tmp_path, how, then):
    sheet = workspace / "cut.csv"
    if how == "column":
        header, *rows = sheet.read_text().splitlines()
        sheet.write_text("\n".join((f"{header},confidential", *(f"{row},yes" for row in rows))))
    place = playbook(workspace, "prices", "add", sheet, *["--confidential"] * (how == "flag")).stdout.split()[-1]
    if then == "removed":
        playbook(workspace, "prices", "remove", place)
    else:
        (workspace / place).write_text((workspace / place).read_text().replace("1.25", "1.3"))
    done = playbook(workspace, "publish", tmp_path / "www")
    assert "tuning is left out: v2 is marked as public, but it read a confidential price" in done.stderr
    assert not (tmp_path / "www/tuning").exists()
    assert (tmp_path / "www/odd").is_dir()


def test_a_line_of_changes_that_the_first_release_recorded_is_withheld_once_its_price_is_marked(tmp_path):
    folder = first_release_cases(tmp_path)
    for other in CONFIDENTIAL_CASES.keys() - {"bystander"}:
        shutil.rmtree(folder / "reports" / other)
    (tmp_path / "deal.csv").write_text(
        "accelerator,provider,procurement,price,per\nb200,Gnucloud,reserved-1y,2.77,chip-hour"
    )
    playbook(folder, "prices", "add", "--confidential", tmp_path / "deal.csv")
    playbook(folder, "prices", "remove", "deal.csv")
    assert "its Changes give a price that has since been marked" in playbook(folder, "publish", tmp_path / "www").stderr
    assert leaks(tmp_path / "www", "Gnucloud") == []


def test_a_quote_that_is_marked_in_the_profile_holds_without_a_build(workspace, tmp_path):
    (workspace / "tuning.yaml").write_text("proposal: {id: tuning}\nquotes: [{provider: Rival, confidential: yes}]")
    assert publish_site(tmp_path / "www", workspace=workspace).published == ("odd",)


def test_a_commitment_that_is_marked_in_the_profile_holds_without_a_build(workspace, tmp_path):
    (workspace / "tuning.yaml").write_text("proposal: {id: tuning}\ncommitments: [{confidential: yes}]")
    assert publish_site(tmp_path / "www", workspace=workspace).published == ("odd",)


def test_a_confidential_commitment_withholds_its_proposal_and_any_that_names_its_seller(workspace, tmp_path):
    signed = "{accelerator: h200, provider: Zebracorp, chips: 8, price: 3, per: chip-hour, ends: 2027-09-30}"
    settings = [f"commitments.0={signed}", "commitments.0.confidential=true"]
    build([workspace / "tuning.yaml"], workspace=workspace, settings=settings)
    assert publish_site(tmp_path / "www", workspace=workspace).published == ("odd",)
    plant(workspace / "_build/site/odd/v1/data/inputs.csv")
    assert "holds 'Zebracorp'" in playbook(workspace, "publish", tmp_path / "again").stderr


def plant(path):
    if path.suffix == ".pdf":
        path.write_bytes(typst.compile(b"Agreed under NDA-7741."))
    elif path.suffix == ".xlsx":
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as workbook:
            workbook.writestr("xl/comments1.xml", "<t>Agreed under NDA-7741</t>")
    else:
        said = {".html": "<p>nda&#8209;7741</p>", ".js": r'"Terms\nNDA\u20117741"', ".csv": "ZEBRACORP,1"}[path.suffix]
        path.write_text(path.read_text(encoding="utf-8") + said, encoding="utf-8")


@pytest.mark.parametrize("name", ["index.html", "searchindex.js", "memo.pdf", "model.xlsx", "data/inputs.csv"])
def test_the_last_guard_reads_every_kind_of_file(workspace, tmp_path, name):
    keep_secret(workspace)
    plant(workspace / "_build/site/odd/v1" / name)
    done = playbook(workspace, "publish", tmp_path / "www")
    assert f"odd/v1/{name} holds" in done.stderr
    assert sorted(path.name for path in (tmp_path / "www").glob("[!._]*")) == ["index.html", "market.html", "tuning"]


def test_the_last_guard_knows_the_references_in_other_proposals_profiles(workspace, tmp_path):
    write_chapter(workspace, "decision", "# As agreed in NDA-77")
    build([CONFIDENTIAL / "expired-quote.yaml", workspace / "odd.yaml"], workspace=workspace)
    assert publish_site(tmp_path / "www", workspace=workspace).published == ("tuning",)


def test_a_reference_in_what_every_page_shares_stops_the_switch(workspace, tmp_path):
    keep_secret(workspace)
    (workspace / "book/_static").mkdir()
    (workspace / "book/_static/terms.txt").write_text("See NDA-7741")
    with pytest.raises(PlaybookError, match=r"_static/terms\.txt holds 'NDA-7741'(.|\n)*is left as it was"):
        publish_site(tmp_path / "www", workspace=workspace)
    assert not (tmp_path / "www").exists()


@pytest.mark.parametrize(("seller", "reference"), [("aws", "quote"), ("Acme", "2026-12-01"), ("Scale", "Dec 2026")])
def test_what_a_public_report_says_anyway_is_no_leak(workspace, tmp_path, seller, reference):
    keep_secret(workspace, seller, reference)
    assert publish_site(tmp_path / "www", workspace=workspace).published == ("odd", "tuning")


def test_what_the_last_guard_looks_for():
    references = [
        "H100 quote, 3-year",
        "PO 4500123456",
        "Call with Wendeline",
        "p5.48xlarge",
        "Prices FY2027",
        "Q4-2026",
        "Ref Q-2291 (draft)",
        "",
    ]
    found = telltales(references, ["lambda", "Okapi Compute"])
    assert found.keys() - {"Ref Q-2291 (draft)"} == {"PO 4500123456", "Call with Wendeline", "Q-2291", "Okapi Compute"}
