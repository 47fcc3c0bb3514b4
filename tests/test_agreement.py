"""Every way of reading one proposal gives the same headline figures."""

import csv
import html
import json
import re
import subprocess
import sys

import openpyxl
import pypdf
import pytest

from examples import PROFILES
from silicon_playbook import formats

pytestmark = pytest.mark.build

EXAMPLE = "sovereign-bank"
"""In euros and after tax, where a renderer that worked anything out for itself would most likely differ."""


def playbook(workspace, *arguments):
    command = [sys.executable, "-X", "utf8", "-m", "silicon_playbook", *arguments]
    return subprocess.run(command, cwd=workspace, check=True, capture_output=True, encoding="utf-8").stdout


def squeezed(text):
    """Without white space, which each medium breaks in its own way."""
    return "".join(text.split())


def page_text(path):
    page = re.sub(r"<(script|style)\b.*?</\1>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    return squeezed(html.unescape(re.sub(r"<[^>]*>", "", page)))


def test_terminal_json_book_memo_and_workbook_agree(tmp_path):
    result = json.loads(playbook(tmp_path, "analyze", PROFILES[EXAMPLE], "--json"))
    terminal = playbook(tmp_path, "analyze", PROFILES[EXAMPLE])
    playbook(tmp_path, "build", PROFILES[EXAMPLE])
    book = tmp_path / "_build" / "site" / EXAMPLE / "v1"
    assert json.loads((tmp_path / "reports" / EXAMPLE / "v1" / "results.json").read_bytes()) == result

    def money(amount):
        return formats.money(amount, "EUR")

    best, verdict = result["plans"][0], formats.OUTCOMES[result["proposed"]["outcome"]]
    cost = money(best["tco"])
    spread = f"80% range {money(best['tco_interval']['low'])} to {money(best['tco_interval']['high'])}"
    chance = formats.chance(best["probability_best"])
    memo = "".join(page.extract_text() for page in pypdf.PdfReader(book / "memo.pdf").pages)
    for name, text in {
        "terminal": squeezed(terminal),
        "decision": page_text(book / "index.html"),
        "memo": squeezed(memo),
    }.items():
        ranking = [money(plan[key]) for plan in result["plans"] for key in ("tco", "expected_cost")]
        for said in (verdict, best["label"], cost + spread, chance, *ranking):
            assert squeezed(said).lower() in text.lower(), (name, said)
    assert squeezed(f"Total cost {cost} {spread} Present value {money(best['npv'])}") in page_text(book / "cost.html")
    assert squeezed(f"Chance it is best {chance}") in page_text(book / "confidence.html")

    summary = list(openpyxl.load_workbook(book / "model.xlsx", data_only=True)["Summary"].values)
    assert summary[1][0] == f"Verdict: {verdict}. {best['label']}"
    with (book / "data" / "plans.csv").open(encoding="utf-8-sig", newline="") as file:
        table = {row["plan"]: row for row in csv.DictReader(file)}
    for plan in result["plans"]:
        figures = pytest.approx((plan["tco"], plan["npv"]), abs=0.005)
        assert next(row[2:4] for row in summary if row[0] == plan["label"]) == figures
        assert (float(table[plan["id"]]["tco"]), float(table[plan["id"]]["npv"])) == figures
