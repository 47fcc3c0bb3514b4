"""Reading bills and sheets of months. The files written here are synthetic."""

from dataclasses import replace
from datetime import date, timedelta

import pytest
import xlsxwriter
from pytest import approx

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.actuals.files import read_actuals
from silicon_playbook.inputs.actuals.sheet import read_sheet
from silicon_playbook.inputs.prices.providers import load_instances
from silicon_playbook.inputs.tables import TableFile
from tracked import bill, charge, forecast, kept, read, sheet

JAN, FEB, MAR = (date(2027, month, 1) for month in (1, 2, 3))


def figures(text):
    return [(entry.first, entry.measure, entry.value) for entry in read(text, forecast("contract")).entries]


def notes(text):
    return " | ".join(read(text, forecast("contract")).notes)


def daily(first, days):
    dates = [str(first + timedelta(days=at)) for at in range(days + 1)]
    return [charge(100, 24, dates[at], dates[at + 1]) for at in range(days)]


@pytest.mark.parametrize(
    "text",
    [
        "month,spend\n2027-01,1200\n2027-02,1500",
        'Month,Actual Cost\nJan 2027,"$1,200.00"\nFebruary 2027,1.5k\nTotal,2700',
        "Date;Amount (USD)\n31.01.2027;1.200,00\n28.02.2027;1.500,00",
        "GPU spend, by month\n\nperiod,cost_usd\nJan-27,1200\nFeb-27,1500\nQ1 total,2700",
        "month,Spend ($000s)\n01/2027,1.2\n02/2027,1.5",
        "month,spend\n01/01/2027,1200\n01/02/2027,1500",
        "month,spend\n1/1/2027,1200\n2/1/2027,1500",
        "month,spend,rps\n,-,(req/s)\n2027-01,1200,\n2027-02,1500,",
        "year,month,spend\n2027,1,1200\n2027,Feb,1500",
        "month,spend\n202701,1200\n202702,1500\n202703,",
        "month,spend\n2027-01-04,700\n2027-02-11,1600\n2027-01-19,500\n2027-02-20,(100)",
        "month,workload,spend\n2027-01,all,1200\n2027-02,serve,1500\n2027-02,Total,1500",
    ],
)
def test_a_sheet_reads_the_same_however_it_is_written(text):
    assert figures(text) == [(JAN, "spend", 1200), (FEB, "spend", 1500)]


def test_a_workbook_s_dates_and_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(1, 1, ["Month", "Spend", "Requests (millions)"])
        page.write_datetime(2, 1, date(2027, 1, 31), book.add_format({"num_format": "mmm-yy"}))
        page.write_row(2, 2, [1200.125, 3])
    entries = read_actuals(tmp_path / "a.xlsx", forecast("contract").baseline).entries
    assert [(entry.first, entry.value) for entry in entries] == [(JAN, 1200.125), (JAN, 3e6)]


def test_lines_may_be_rows_or_columns():
    long = "month,category,amount,rps\n2027-01,Cloud,900,40\n2027-01,Salaries,300,40\n2027-01,VAT,9,40"
    wide = "month,rent,staff,total,rps\n2027-01,900,300,1200,40"
    one, other = (sorted(read(text, forecast("contract")).entries, key=lambda e: e.value) for text in (long, wide))
    assert one == other
    assert [(entry.line, entry.value) for entry in one] == [(None, 40), ("staff", 300), ("rent", 900)]


def test_rates_within_a_month_are_averaged_and_counts_added():
    text = "month,rps,gpu hours\n2027-01-08,30,100\n2027-01-22,50,200"
    assert sorted(figures(text)) == [(JAN, "chip_hours", 300), (JAN, "requests_per_second", 40)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("month,spend,owner\n2027-01,5,Kim", "not read: the column 'owner'"),
        ("month,spend\n2026-11,5\n2026-12,5\n2027-01,5", "Nov 2026 to Dec 2026, outside the approved horizon"),
        ("month,line,spend\n2027-01,rent,5\n2027-01,tax,1", "left out: the rows for tax"),
        ("month,gpu,spend,hours\n2027-01,B200,5,9", "has no NVIDIA B200"),
    ],
)
def test_what_a_sheet_leaves_out_is_named(text, said):
    assert said in notes(text)
    assert figures(text) == [(JAN, "spend", 5)]


def test_a_template_s_zeros_for_months_to_come_are_not_spend(tmp_path):
    (path := tmp_path / "a.csv").write_text(sheet("spend", 5, 0, 0))
    actuals = read_sheet(TableFile(path), forecast("contract").baseline, today=date(2027, 2, 27))
    assert [entry.value for entry in actuals.entries] == [5, 0]
    assert actuals.notes == ("left out: Mar 2027, still to come, and all zero",)


def test_a_month_at_the_edge_is_shared_out_only_if_the_sheet_runs_past_it():
    against = forecast("contract", "2026-12-25")
    assert read("month,spend\n2026-12,310", against).entries[0].value == 310
    assert read("month,spend\n2026-11,300\n2026-12,310", against).entries[0].value == approx(70)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("month,spend\n2027-01,lots", "line 2: spend: expected a number"),
        ("month,spend\n2027-01,5%", "expected an amount"),
        ("month,spend\n2027-01,€5", "is in EUR, and the approved proposal has no rate"),
        ("month,spend (widgets)\n2027-01,5", "its title has the unit 'widgets'"),
        ("month,spend\n1,5", "does not give both a month and a year"),
        ("month,spend\n2027.1,5", "does not give both a month and a year"),
        ("month,spend\n03/04/2027,5", "could have the day or the month first"),
        ("month,spend\n2027-13,5", "line 2: month:"),
        ("month,requests\n2027-01,-5", "cannot be below zero"),
        ("month,workload,spend\n2027-01,serv,5", "did you mean 'serve'"),
        ("month,line,spend\n2027-01,coffee,5", "unknown line 'coffee'"),
        ("month,budget\n2027-01,5", "has no column of figures"),
        ("month,spend\n2024-01,5", "has nothing to track"),
        ("line,Jan 2027,Feb 2027\nrent,5,6", "a row for each month"),
        (bill(charge(5, 1e308)), "line 2: its hours are too many"),
        (bill(charge(5, 1, BillingCurrency="GBP")), "line 2: BillingCurrency: is in GBP"),
        (bill(charge(5, 1, ChargeDescription="g5.4xlarge Instance Hour")), "A10G, which is not the plan's hardware"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_its_fix(text, said):
    with pytest.raises(InputError, match=r"actuals\.csv") as refusal:
        figures(text)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ({"ChargeCategory": "Tax"}, "tax"),
        ({"ChargeCategory": "Credit"}, "credits"),
        ({"ChargeCategory": "Purchase", "EffectiveCost": 0}, "purchases"),
        ({"ChargeDescription": "EKS Auto Mode management of p5.48xlarge"}, "fees and licences"),
        ({"ChargeDescription": "Linux p5e.48xlarge Instance Hour"}, "NVIDIA H200, which is not the plan's"),
        ({"ChargeDescription": "S3 storage", "PricingUnit": "GB-Months"}, "storage, networks and other services"),
        ({"ChargeDescription": "Input tokens", "PricingUnit": "1K tokens"}, "per-token fees"),
        ({"first": "2026-12-01", "end": "2027-01-01"}, "days outside the approved horizon (Dec 2026)"),
    ],
)
def test_a_bill_s_other_lines_are_named_with_their_cost(other, said):
    text = bill(charge(1600, 100), charge(77, 100, **other))
    assert figures(text) == [(JAN, "spend", 1600), (JAN, "chip_hours", 800)]
    assert f"left out: $77 in 1 line of {said}" in notes(text)


@pytest.mark.parametrize("hours", [100, -100])
def test_a_reversal_takes_back_its_hours(hours):
    text = bill(charge(1600, 100), charge(-1600, hours), charge(1200, 100))
    assert figures(text) == [(JAN, "spend", 1200), (JAN, "chip_hours", 800)]


@pytest.mark.parametrize("billed_in", ["2027-02-01", ""])
def test_a_correction_counts_in_the_invoice_that_carries_it(billed_in):
    correction = charge(-50, 0, ChargeClass="Correction", BillingPeriodStart=billed_in)
    text = bill(charge(1600, 100, "2027-02-01", "2027-03-01"), correction)
    assert figures(text) == [(FEB, "spend", 1550), (FEB, "chip_hours", 800)]


def test_an_unused_commitment_is_shared_among_what_used_it():
    under = {"CommitmentDiscountId": "sp-1", "CommitmentDiscountStatus": "Used", "BilledCost": 0}
    unused = under | {"CommitmentDiscountStatus": "Unused", "ChargeDescription": "Savings Plan"}
    text = bill(
        charge(900, 100, **under), charge(300, 9, ChargeDescription="m5.large", **under), charge(400, 0, **unused)
    )
    assert figures(text) == [(JAN, "spend", 1200), (JAN, "chip_hours", 800)]


def test_google_s_cores_count_as_cost_and_not_as_hours():
    parts = (("Nvidia H100 80GB GPU running in Americas", 900, 100), ("A3 Instance Core running in Americas", 60, 2600))
    text = bill(
        *(charge(cost, hours, ChargeDescription=name, ProviderName="Google Cloud") for name, cost, hours in parts)
    )
    assert figures(text) == [(JAN, "spend", 960), (JAN, "chip_hours", 100)]


def test_a_bill_s_empty_rows_are_passed_over():
    assert figures(bill(charge(16, 1), "," * 14)) == [(JAN, "spend", 16), (JAN, "chip_hours", 8)]


def test_a_seller_that_bills_by_the_chip():
    text = bill(charge(200, 100, ChargeDescription="H100 SXM", PricingUnit="GPU-Hours", ProviderName="A small cloud"))
    assert figures(text) == [(JAN, "spend", 200), (JAN, "chip_hours", 100)]


def test_a_bill_to_date_covers_only_its_days():
    text = bill(*daily(JAN, 41))
    assert {(e.first, e.end) for e in read(text, forecast("contract")).entries} == {
        (JAN, FEB),
        (FEB, date(2027, 2, 11)),
    }
    assert "covers only 1 Feb 2027 to 10 Feb 2027" in notes(text)
    sparse = read(bill(*daily(JAN, 9)[::4]), forecast("contract"))
    assert {(entry.first, entry.end) for entry in sparse.entries} == {(JAN, FEB)}


@pytest.mark.parametrize(
    ("name", "accelerator", "spend", "hours"),
    [
        ("focus-eks-fee.csv", "h100-sxm", 5504, 800),
        ("focus-reversal.csv", "h100-sxm", 6400, 800),
        ("focus-azure-block.csv", "a100-80gb", 367.3, 100),
    ],
)
def test_bills_with_known_traps(shared, name, accelerator, spend, hours):
    usual = forecast("contract").baseline
    chips = {accelerator: usual.catalogue[accelerator]}
    baseline = replace(usual, start=date(2026, 12, 1), accelerators=chips, instances=load_instances(None))
    assert [e.value for e in read_actuals(shared / "cases/prices" / name, baseline).entries] == approx([spend, hours])


def test_a_dollar_sign_is_not_guessed_in_a_proposal_in_other_dollars():
    with pytest.raises(InputError, match="ambiguous in a CAD profile"):
        read("month,Spend ($)\n2027-01,5", forecast("contract", currency="CAD", usd_per_unit=0.7))


def values(*texts, before=()):
    entries, said = kept(forecast("contract"), *texts, before=before)
    return [entry.value for entry in entries if entry.measure != "chip_hours"], " | ".join(said)


def test_a_later_file_replaces_only_what_it_covers():
    before, _ = kept(forecast("contract"), sheet("spend,rps", (1, 30), (2, 40)))
    assert values("month,spend\n2027-02,5\n2027-03,6", before=before) == (
        [30, 1, 40, 5, 6],
        "0.csv: replaces the figures that were given before for Feb 2027",
    )
    assert kept(forecast("contract"), sheet("spend,rps", (1, 30), (2, 40)), before=before) == (before, [])


def test_a_whole_month_s_bill_replaces_its_part():
    before, _ = kept(forecast("contract"), bill(*daily(JAN, 10)))
    assert values(bill(*daily(JAN, 31)), before=before)[0] == [3100]


def test_the_parts_of_a_bill_add_up_and_a_copy_does_not():
    first, second = bill(*daily(JAN, 10)), bill(*daily(date(2027, 1, 11), 21))
    spends, said = values(first, second, first)
    assert spends == [3100] and "2.csv: has the same figures as 0.csv" in said


def test_a_total_is_never_added_to_a_bill_that_it_holds():
    spends, said = values(sheet("spend", 2000), bill(charge(1600, 100)))
    assert spends == [2000] and "give it a `line` column" in said
