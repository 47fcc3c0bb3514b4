"""Approvals and totals on the pages around the books."""

import json
import re
import shutil
from datetime import date
from html import unescape

import pytest

from cases import NO_OVERHEADS, quote, quoted, serving
from signed_plans import approved, from_here
from silicon_playbook import formats
from silicon_playbook.publish.approvals import Signature, keep_signatures, merged
from silicon_playbook.publish.building import build
from silicon_playbook.publish.front_page import front_page
from silicon_playbook.publish.indexes import ProposalListing, proposal_files
from silicon_playbook.publish.records import Record, history
from silicon_playbook.publish.source import Book
from silicon_playbook.publish.verification import approval_faults
from silicon_playbook.publish.workspace import Workspace
from workspaces import FORMAT_1, playbook

pytestmark = pytest.mark.build

NAME = "Ana </script><b>Ruiz</b> {{ 7*7 }}"


def words(html):
    return " ".join(unescape(re.sub("<[^>]+>", " ", html.partition("<main>")[2])).split())


def page(folder, name):
    return (folder / "_build/site" / name).read_text(encoding="utf-8")


def signature(record, on="2027-01-05", by=None):
    standing, results = record.manifest.summary.standing, record.manifest.hashes["results.json"]
    about = {"plan": standing.plan, "plan_label": standing.plan_label, "results": results}
    return Signature(version=record.version, on=date.fromisoformat(on), by=by, **about)


def sign(folder, proposal, *versions, **about):
    records = history(Workspace(folder), proposal)
    keep_signatures(records, [signature(records[version - 1], **about) for version in versions])
    return records


def spent(*records):
    return formats.money(sum(record.result().advised.spend for record in records), "USD") + " in cash"


def test_the_site_follows_an_approval_and_its_withdrawal_and_rebuilds_no_book(workspace):
    book = (workspace / "_build/site/tuning/v1/index.html").stat().st_mtime_ns
    records = sign(workspace, "tuning", 2, 1, by=NAME)
    build(workspace=workspace)
    front, versions = page(workspace, "index.html"), page(workspace, "tuning/history.html")
    label = records[0].result().advised.label
    assert f"Signed {label} v1 was approved on 5 Jan 2027 by {NAME}." in words(front)
    assert f"{formats.chance(records[0].result().advised.probability_best)} when it was signed" in words(front)
    assert "v2 , which takes no account of this approval, advises: Rent H200" in words(front)
    assert f"Approved {spent(records[0])}" in words(front)
    assert re.search("Signed v1 was approved on 5 Jan 2027 .* Replaced v2 was approved", words(versions))
    assert "<b>" not in front + versions
    script = page(workspace, "tuning/versions.js").partition("playbookApprovals = ")[2].rstrip(";\n")
    assert json.loads(script)[-1] == {
        "version": 1,
        "on": "5 Jan 2027",
        "when": f"on 5 Jan 2027 by {NAME}",
        "plan": label,
    }

    sign(workspace, "tuning")
    build(workspace=workspace)
    assert "pb-signed" not in page(workspace, "index.html") + page(workspace, "tuning/history.html")
    assert (workspace / "_build/site/tuning/v1/index.html").stat().st_mtime_ns == book


def test_a_build_with_nothing_to_do_reads_no_results(workspace, monkeypatch):
    build(workspace=workspace)
    monkeypatch.setattr(Record, "result", lambda record: pytest.fail(f"{record} was read"))
    build(workspace=workspace)


def test_a_confidential_proposal_counts_locally_and_leaves_no_trace_when_published(workspace, tmp_path):
    secret, public = sign(workspace, "bluebird", 1, by="Zelda")[0], sign(workspace, "tuning", 2, by="Ana")[1]
    playbook(workspace, "publish", tmp_path / "www")
    assert f"Approved {spent(secret, public)}" in words(page(workspace, "index.html"))
    published = (tmp_path / "www/index.html").read_text(encoding="utf-8")
    assert f"Approved {spent(public)}" in words(published)
    assert "by Ana" in (tmp_path / "www/tuning/history.html").read_text(encoding="utf-8")
    shutil.rmtree(workspace / "reports/bluebird")
    build(workspace=workspace)
    assert published == page(workspace, "index.html")


def test_nothing_is_told_of_an_approved_version_that_is_kept_off_the_site(workspace):
    records, book = sign(workspace, "tuning", 1), Book.of(Workspace(workspace))
    listing = ProposalListing.of(records, records[1:])
    front = front_page(book, {"tuning": listing}).html
    assert "is not counted, since v1, which was approved, is not on this site" in words(front)
    pages = front + "".join(proposal_files(book, listing).values())
    assert records[0].result().advised.label not in pages
    assert "v1/" not in pages


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_text("{"), "reports/tuning/approvals.json cannot be read"),
        (lambda path: path.write_text("<<<<<<< HEAD\n"), "is in a git conflict; run `playbook merge`"),
        (lambda path: path.write_text(path.read_text().replace('"plan": "', '"plan": "x')), "names a plan that v1"),
        (lambda path: shutil.rmtree(path.parent / "v1"), "v1 was approved, and is no longer in reports/tuning"),
        (lambda path: [shutil.rmtree(path.parent / v) for v in ("v1", "v2")], "none of its versions is left"),
    ],
)
def test_a_damaged_approval_fails_its_own_proposal_alone(workspace, damage, message):
    sign(workspace, "odd", 1)
    sign(workspace, "tuning", 1)
    damage(workspace / "reports/tuning/approvals.json")
    for _ in range(2):
        assert message in playbook(workspace, "build", status=1).stderr
    front = words(page(workspace, "index.html"))
    assert "in cash for 2 proposals" in front
    assert "“Tuning” is not counted" in front or "Tuning" not in front
    assert message in approval_faults(None, Workspace(workspace))["tuning"]
    assert approval_faults("odd", Workspace(workspace)) == {}


def test_verify_reports_a_damaged_approval(workspace):
    (workspace / "reports/odd/approvals.json").write_text("[]")
    assert "odd's approval: FAILED: reports/odd/" in playbook(workspace, "verify", "odd", status=1).stdout


OLDER = {
    "front-page.html": '{% extends "site-page.html" %}{% block main %}<h1>Our own</h1>{% endblock %}',
    "history.html": '{% extends "site-page.html" %}{% block main %}<h1>Our own</h1>{% endblock %}',
    "site-cells.html": "{% macro cell(label, numeric=false) %}<td>{{ caller() }}</td>{% endmacro %}"
    "{% macro headings() %}{% endmacro %}{% macro cells(summary) %}<td>Our own</td>{% endmacro %}",
}


@pytest.mark.parametrize("name", OLDER)
def test_a_team_s_older_template_still_works_and_shows_the_approval_and_totals(tmp_path, name):
    shutil.copytree(FORMAT_1, tmp_path / "reports")
    (tmp_path / "book/_templates").mkdir(parents=True)
    (tmp_path / "book/_templates" / name).write_text(OLDER[name])
    records, book = sign(tmp_path, "tuning", 1), Book.of(Workspace(tmp_path))
    listing = ProposalListing.of(records, records)
    front = words(front_page(book, {"tuning": listing}).html)
    versions = words(proposal_files(book, listing)["history.html"])
    assert "Our own" in front + versions
    assert (front.count("Cash paid out"), versions.count("v1 was approved on 5 Jan 2027")) == (1, 1)
    assert "v1, approved on 5 Jan 2027" in front


def test_after_a_second_approval_the_earlier_months_are_the_first_plan_s(tmp_path):
    sections = {"finance": {"horizon_years": 2, "budget": "5M"}, "facility": {"site": "own"}}
    inputs = quoted(serving(), quotes=[quote("h100-sxm", "purchase", 25_000)], assumptions=NO_OVERHEADS, **sections)
    first = approved(tmp_path, inputs)
    second = approved(tmp_path, from_here(first, inputs, "2028-01-10"))
    records, book = [first.record, second.record], Book.of(Workspace(tmp_path))

    def pages(*approvals):
        keep_signatures(records, [approval.signature for approval in approvals])
        listing = ProposalListing.of(records, records)
        return words(front_page(book, {"a-case": listing}).html), proposal_files(book, listing)["history.html"]

    once, versions = pages(first)
    assert re.search(r"The plan holds v2 , as of \d+ \w+ 20\d\d: Keep the approved plan", once)
    assert "for the months left" in words(versions)
    assert "Line chart" not in versions
    twice, _ = pages(first, second)
    assert "Keep the approved plan" not in twice
    in_2027 = f"${round(sum(first.plan.monthly_cash[:12]) / 1000)}k"
    assert re.search(rf"Approved \$\S+ {re.escape(in_2027)} \$", twice)
    assert "Approved 10.2 kW 10.2 kW 10.2 kW" in twice
    assert "rests on an approval that was withdrawn" in pages()[0]


def test_a_merge_keeps_both_sides_signatures_by_date_but_not_one_that_was_withdrawn():
    first, second = records = [Record(FORMAT_1 / "tuning" / name) for name in ("v1", "v2")]
    base, early, late = signature(first), signature(second, "2027-02-01"), signature(first, "2027-03-01")
    assert merged([base], [[base, late], [base, early]], records) == [base, early, late]
    assert merged([base], [[], [base, early]], records) == [early]
    assert merged([], [[early], [early.model_copy(update={"version": 7})]], records) == [early]
    assert merged([], [[late, early], [base]], records) == [base, late, early]
