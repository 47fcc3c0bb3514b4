"""Cash and power across proposals: first on figures that can be checked by eye, then on the engine's own plans."""

import re
from datetime import date
from html import unescape

import pytest

from cases import FLAT_PRICES, NO_OVERHEADS, quote, quoted, serving
from releases import RELEASES, unpack
from silicon_playbook.publish.front_page import totals_of
from silicon_playbook.publish.records import Record
from silicon_playbook.study import analyze_inputs
from silicon_playbook.totals.limits import ProposalOutlay, checks, overall, together
from silicon_playbook.totals.outlays import MonthlyUse, Outlay, month_number, outlay_of
from tracked import forecast, sheet, tracked

OWNED = {"accelerator": "h100-sxm", "chips": 8, "resale_value": 12_000}
SIGNED = {"accelerator": "h200", "provider": "vendor", "chips": 8, "price": 2, "per": "chip-hour", "ends": "2028-12-31"}


def claim(name, monthly=0, kw=0, months=12, start="2027-01-01", approved=False, budget=None, room=None, usd=None):
    """With a rate in `usd`, it is in euros."""
    day = date.fromisoformat(start)
    span = range(month_number(day), month_number(day) + months)
    uses = {
        "cash": MonthlyUse(dict.fromkeys(span, monthly), budget),
        "power": MonthlyUse(dict.fromkeys(span, kw), room),
    }
    return ProposalOutlay(name, approved, Outlay("EUR" if usd else "USD", usd or 1.0, day, uses))


def words(html):
    return " ".join(unescape(re.sub("<[^>]+>", " ", html)).split())


def page(*claims):
    names = {one.proposal: one.proposal for one in claims}
    return totals_of(claims, names, dict.fromkeys(names, ""), [])


def cash_rows(html):
    rows = re.findall(r"<tr.*?</tr>", html.partition("</table>")[0])[1:]
    cells = ([words(cell) for cell in re.findall(r"<t[hd].*?</t[hd]>", row)] for row in rows)
    return {name: [int(re.sub(r"[^\d-]", "", x.replace("−", "-")) or 0) for x in row] for name, *row in cells}


def test_proposals_that_each_fit_a_shared_budget_are_seen_to_pass_it_together():
    said = words(page(claim("a", 50_000, budget=1e6, approved=True), claim("b", 60_000, budget=1e6)).limits)
    assert said.startswith("Each fits the budget, but together they are $320k over")
    assert "first passed in Oct 2027. What is approved needs $600k, which leaves $400k." in said


def test_a_tracked_plan_counts_what_it_has_spent_and_is_heading_for():
    against = forecast("contract")
    tracking = tracked(against, sheet("spend,gpu_hours", *[(17_520, 5_840)] * 2))
    outlay = outlay_of(against.plan, against.result, against.inputs).as_tracked(tracking)
    by_year = [overall(outlay.uses["cash"].by_month, "cash", year) for year in (2027, 2028, 2029)]
    assert by_year == pytest.approx([12 * 17_520] * 3)
    said = words(page(ProposalOutlay("a", True, outlay), claim("b", 1000)).tables)
    assert "Approved $631k in cash for 1 proposal, as estimated from tracked spend Pending $12k" in said


def test_a_group_with_no_proposal_has_no_total():
    assert words(page(claim("a", 1000)).tables).startswith("Pending $12k in cash for 1 proposal Cash paid out")


def test_it_is_said_when_the_approved_alone_pass_a_limit():
    claims = [claim(name, kw=60, room=100, approved=name != "c") for name in "abc"]
    said = words(page(*claims).limits)
    assert "together they are 80 kW over" in said
    assert "What is approved already needs 120 kW, which is 20 kW over." in said


def test_a_plan_that_is_over_by_itself_is_not_said_to_fit():
    over = claim("a", 100_000, budget=1e6, approved=True)
    assert words(page(over).limits).startswith("A signed plan is $200k over its budget")
    said = words(page(over, claim("b", 1000, budget=1e6)).limits)
    assert "Each fits" not in said
    assert "too little even for “a” alone" in said


def test_a_limit_that_is_just_met_is_not_passed():
    limits, tables = page(claim("a", kw=0.1, room=0.3), claim("b", kw=0.2, room=0.3))
    assert limits == ""
    assert "share a power limit of 300 W" in words(tables)


@pytest.mark.parametrize(("start", "peak"), [("2027-07-01", 70), ("2027-06-01", 130)])
def test_loads_count_together_only_in_months_that_they_share(start, peak):
    (check,) = checks([claim("a", kw=60, months=6, room=100), claim("b", kw=70, start=start, room=100)], "power")
    assert (check.total, check.is_over) == (peak, peak > 100)


@pytest.mark.parametrize("other", [80, None])
def test_limits_that_differ_are_held_against_the_largest_conditionally(other):
    said = words(page(claim("a", kw=60, room=100), claim("b", kw=70, room=other)).limits)
    assert said.startswith("If these proposals share one room, together they are 30 kW over the largest power limit")
    assert page(claim("a", kw=60, room=150), claim("b", kw=70, room=other)).limits == ""


def test_the_same_number_in_another_currency_is_another_budget():
    (check,) = checks([claim("a", 50_000, budget=1e6), claim("b", 50_000, budget=1e6, usd=1.1)], "cash")
    assert (check.shared, check.currency) == (False, "USD")
    assert (check.total, check.limit) == pytest.approx((1_260_000, 1_100_000))


def test_a_budget_in_euros_is_held_in_euros_whatever_rates_the_profiles_give():
    (check,) = checks([claim("a", 50_000, budget=1e6, usd=1.1), claim("b", 50_000, budget=1e6, usd=1.2)], "cash")
    assert (check.shared, check.currency, check.total) == (True, "EUR", 1_200_000)


def test_cash_falls_in_calendar_years_and_the_table_adds_up_both_ways():
    signed = claim("a", 10_040, months=24, start="2027-07-01", approved=True)
    tables = page(signed, claim("b", 20_040, start="2028-01-01"), claim("c", 10_000, usd=1.1)).tables
    assert cash_rows(tables) == {
        "a": [241, 60, 121, 60],
        "Approved": [241, 60, 121, 60],
        "b": [240, 0, 240, 0],
        "c": [132, 132, 0, 0],
        "Pending": [372, 132, 240, 0],
        "Together": [613, 192, 361, 60],
    }
    assert "1.1 USD to the EUR" in words(tables)
    assert "even where one is an alternative to another" in words(tables)


def analysed(*quotes, start="2027-01-01", work=None, **sections):
    inputs = quoted(work or serving(), quotes=list(quotes), proposal={"title": "A case", "start": start}, **sections)
    result = analyze_inputs(inputs)
    return result.advised, outlay_of(result.advised, result, inputs)


def test_cash_is_the_plan_s_spend_and_follows_falling_rents():
    finance = {"horizon_years": 2, "tax_rate": "25%", "price_change_per_year": "-20%"}
    plan, outlay = analysed(quote("h100-sxm", "on-demand", 2), start="2027-04-15", finance=finance)
    cash = outlay.uses["cash"].by_month
    assert overall(cash, "cash") == pytest.approx(plan.spend)
    # Every cost of renting is relieved of tax in its own month.
    assert overall(cash, "cash", 2027) == pytest.approx(sum(plan.monthly_cash[:9]) / 0.75)
    assert cash[month_number(date(2028, 4, 1))] == pytest.approx(plan.monthly_cash[12] / 0.75)
    assert overall(outlay.uses["power"].by_month, "power") == 0


@pytest.mark.parametrize("site", ["own", "colocation"])
def test_power_is_the_plan_s_own_load_from_delivery_and_only_in_the_own_room(site):
    work = serving(average_requests_per_second=150, growth_per_year="100%")
    bought = quote("h100-sxm", "purchase", 25_000, lead_time_months=4)
    plan, outlay = analysed(bought, work=work, facility={"site": site}, finance={"horizon_years": 2.25})
    power = outlay.uses["power"].by_month
    assert overall(power, "power") == pytest.approx(plan.it_load_kw)
    assert (plan.it_load_kw > overall(power, "power", 2027) > 0) == (site == "own")
    assert not power.get(month_number(date(2027, 4, 1)))
    assert overall(outlay.uses["cash"].by_month, "cash") == pytest.approx(plan.spend)


def test_chips_that_two_profiles_list_count_once_whatever_their_horizons():
    def listing_them(name, years, approved):
        assumptions = {**NO_OVERHEADS, "own_room_usd_per_kw_month": 100}
        sections = {"owned": [{**OWNED, "resale_value": None}], "commitments": [SIGNED], "assumptions": assumptions}
        work = serving(average_requests_per_second=150)
        finance = {"horizon_years": years, **FLAT_PRICES}
        only = {"accelerators": ["h100-sxm"]}
        plan, outlay = analysed(
            quote("h100-sxm", "on-demand", 9), work=work, finance=finance, consider=only, **sections
        )
        assert overall(outlay.uses["cash"].by_month, "cash") == pytest.approx(plan.spend)
        return plan, ProposalOutlay(name, approved, outlay)

    (short, first), (long, second) = listing_them("a", 1, True), listing_them("b", 3, False)
    contract, a_year_of_space = 8 * 2 * 8760 * 2, 10.2 * 100 * 12
    both = overall(together([first, second], "cash"), "cash")
    assert short.spend + long.spend - both == pytest.approx(contract + a_year_of_space)
    assert short.it_load_kw == long.it_load_kw == pytest.approx(10.2)
    assert overall(together([first, second], "power"), "power") == pytest.approx(10.2)
    tables = page(first, second).tables
    assert "each list the 8 H100 SXM chips that you own" in words(tables)
    assert "add $12.2k and up to 10.2 kW" in words(tables)
    rows = cash_rows(tables)
    assert rows["Less chips that both list"] == [-293, -152, -141, 0]
    assert rows["Together"][0] == rows["a"][0] + rows["b"][0] - 293


def test_records_with_no_holdings_count_whole(tmp_path):
    unpack(RELEASES[0], "workspace", tmp_path)
    for name, kw in (("lab/v2", 30.6), ("edge-kiosks/v1", 0)):
        record = Record(tmp_path / "reports" / name)
        result = record.result()
        uses = outlay_of(result.advised, result, record.inputs()).uses
        assert overall(uses["cash"].by_month, "cash") == pytest.approx(result.advised.spend)
        assert overall(uses["power"].by_month, "power", result.start.year) == pytest.approx(kw)
