import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "inputs" / "prices" / "fixtures"
HEADER = "accelerator,provider,procurement,price,per,as_of,note\n"


@pytest.fixture
def prices(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "silicon_playbook", "prices", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)

    return run


def test_show_prints_prices_and_tells_what_it_skipped_on_standard_error(prices, tmp_path):
    shown = prices("show", FIXTURES / "aws.csv", FIXTURES / "litellm.json", "--json")
    first, *_, last = json.loads(shown.stdout)
    keys = "accelerator", "provider", "instance", "region", "procurement", "usd_per_chip_hour"
    assert [first[key] for key in keys] == ["h100-sxm", "aws", "p5.48xlarge", "us-east-1", "on-demand", 7]
    assert (last["model"], last["usd_per_chip_hour"], last["output_usd_per_mtok"]) == (
        "llama-3.1-8b",
        None,
        0.08,
    )
    assert "skipped 3: not plain Linux" in shown.stderr
    assert not list(tmp_path.iterdir())


def test_add_puts_a_price_in_force_and_warns_that_it_is_older(prices, tmp_path):
    (tmp_path / "old.csv").write_text(HEADER + "h200,crusoe,on-demand,3.21,chip-hour,2025-01-01,\n")
    added = prices("add", "old.csv", "--workspace", "team")
    assert (added.returncode, added.stdout) == (0, "Added prices/old.csv\n")
    assert added.stderr.count("older than the price of 2026-11-28") == 1
    (line,) = (line for line in prices("--workspace", "team", "show").stdout.splitlines() if "old.csv" in line)
    assert "$3.21 a chip-hour" in line


def test_bad_input_has_status_2_and_no_traceback(prices, tmp_path):
    (tmp_path / "bad.csv").write_text(HEADER + "h200,x,spot,-1,chip-hour,,\n")
    failed = prices("add", "bad.csv", "absent.csv")
    assert failed.returncode == 2
    assert failed.stderr.splitlines() == [
        "bad.csv, line 2: price: expected a price above zero, not '-1'",
        "absent.csv: there is no such file",
    ]


def test_csv_holds_no_formula_and_reads_back_the_same(prices, tmp_path):
    (tmp_path / "own.csv").write_text(HEADER + "h200,=SUM(A1),spot,2,chip-hour,,@Zoë\n", encoding="utf-8")
    prices("add", "own.csv", FIXTURES / "sheet.csv")
    text = prices("show", "--csv").stdout
    assert not [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.startswith(("=", "@"))]
    (tmp_path / "again.csv").write_text(text, encoding="utf-8")

    def listed(*files):
        keys = "accelerator", "provider", "chips", "includes_host", "valid_until", "model", "note"
        records = json.loads(prices("show", *files, "--json").stdout)
        return [[*map(one.get, keys), round(one.get("high", 0), 3), one.get("input_usd_per_mtok")] for one in records]

    assert listed("again.csv") == listed()


def test_contract_terms_survive_the_store_and_every_listing(prices, tmp_path):
    columns = "term_months,discount,prepayment,credits,min_chips,available_from"
    row = "b200,acme,reserved,3.40,chip-hour,60,8.125%,20%,249.125k,128,2027-03-01"
    (tmp_path / "offer.csv").write_text(f"accelerator,provider,procurement,price,per,{columns}\n{row}\n")
    prices("add", "offer.csv")
    (tmp_path / "again.csv").write_text(prices("show", "--csv").stdout, encoding="utf-8")
    keys = "usd_per_chip_hour", "term_months", "discount", "prepayment", "credits_usd", "min_chips", "available_from"
    for files in ((), ("again.csv",)):
        (offer,) = (one for one in json.loads(prices("show", *files, "--json").stdout) if one["provider"] == "acme")
        assert [offer[key] for key in keys] == [3.4, 60, 0.08125, 0.2, 249_125, 128, "2027-03-01"]
    (line,) = (line for line in prices("show").stdout.splitlines() if "acme" in line)
    assert "reserved for 60 months" in line
    assert line.endswith("8.125% off, 20% prepaid, $249,125 of credits, at least 128 chips, available from 2027-03-01")
