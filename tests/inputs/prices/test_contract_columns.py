from datetime import date

import openpyxl
import pytest

from silicon_playbook.errors import InputError


def test_a_workbook_gives_every_term(read, tmp_path):
    cells = {"accelerator": "b200", "provider": "x", "procurement": "reserved", "price": 3.4, "per": "chip-hour"}
    cells |= {"Term (months)": 60, "Discount (%)": 0.08, "Prepayment": "20%", "Credits": 250_000, "Min chips": 128}
    cells |= {"Available from": date(2027, 3, 1)}
    workbook = openpyxl.Workbook()
    workbook.active.append(list(cells))
    workbook.active.append(list(cells.values()))
    workbook.save(tmp_path / "s.xlsx")
    (price,) = read(tmp_path / "s.xlsx").prices
    assert (price.usd.median, price.term_months, price.discount, price.prepayment) == (3.4, 60, 0.08, 0.2)
    assert (price.credits_usd, price.min_chips, price.available_from) == (250_000, 128, date(2027, 3, 1))


@pytest.mark.parametrize(("procurement", "cell", "months"), [("5-year", "", 60), ("reserved", "1.5 years", 18)])
def test_the_term_may_stand_in_either_column(read, sheet, procurement, cell, months):
    (price,) = read(sheet(f"b200,x,{procurement},3,chip-hour,{cell}", more="term_months")).prices
    assert (price.procurement, price.term_months) == ("reserved", months)


@pytest.mark.parametrize(("credits", "usd"), [("200k", 250_000), ("€200k", 250_000), ("$200k", 200_000)])
def test_credits_are_in_the_currency_of_the_price(read, sheet, credits, usd):
    (price,) = read(sheet(f"b200,x,on-demand,€4/hr,chip-hour,{credits},1.25", more="credits,usd_per_unit")).prices
    assert price.credits_usd == usd


def test_zero_is_an_empty_cell(read, sheet):
    (price,) = read(sheet("b200,x,spot,3,chip-hour,0,0%,$0", more="term_months,prepayment,credits")).prices
    assert (price.term_months, price.prepayment, price.credits_usd) == (None, None, None)


@pytest.mark.parametrize(
    ("procurement", "columns", "cells", "message"),
    [
        ("reserved-3y", "term_months", "60", "term_months: is 60, but the procurement says 36"),
        ("reserved", "term_months", "600", "term_months: expected whole months"),
        ("on-demand", "prepayment", "20%", "prepayment: goes only with a contract"),
        ("hosted", "discount", "8", "discount: expected a share up to 99%"),
        ("hosted", "discount", "-8%", "discount: expected a share up to 99%"),
        ("hosted", "Discount %", "0.5", "discount: '0.5' may be a fraction or a percentage"),
        ("hosted", "credits", "5%", "credits: expected an amount of money"),
        ("hosted", "credits", "£5k", "credits: is in GBP, but the price is in USD"),
        ("hosted", "credits", "250.000", "credits: '250.000' is ambiguous"),
        ("hosted", "min_chips,max_chips", "64,8", "min_chips: is above max_chips"),
        ("hosted", "available_from", "9999-12-31", "available_from: expected a date from 2000"),
        ("hosted", "ramp", "64 then 128", "ramp: a price sheet takes no ramp"),
    ],
)
def test_terms_that_do_not_fit_are_refused(read, sheet, procurement, columns, cells, message):
    with pytest.raises(InputError, match=f"line 2: {message}"):
        read(sheet(f"b200,x,{procurement},3,chip-hour,{cells}", more=columns))


def test_a_sheet_of_token_prices_takes_no_discount(read, tmp_path):
    (tmp_path / "t.csv").write_text("provider,model,input_usd_per_mtok,output_usd_per_mtok,discount\nx,m,1,2,8%\n")
    with pytest.raises(InputError, match="not with per-token"):
        read(tmp_path / "t.csv")


def test_a_column_of_ram_is_no_ramp(read, sheet):
    assert read(sheet("b200,x,spot,3,chip-hour,2 TB", more="RAM")).warnings == ("these columns were not read: 'RAM'",)


def test_an_unlikely_price_is_judged_after_its_discount(read, sheet):
    (warning,) = read(sheet("h100-sxm,x,5-year,3,chip-hour,99%", more="discount")).warnings
    assert warning.startswith("h100-sxm reserved for 60 months from x at $0.03 a chip-hour after its discount")
