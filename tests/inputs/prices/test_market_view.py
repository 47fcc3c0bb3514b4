from datetime import date

import pytest

from silicon_playbook.inputs.prices.listing import market_keys, market_tables, text_tables
from silicon_playbook.inputs.prices.market import Market, age, term_title
from silicon_playbook.inputs.prices.price import Price, TokenPrice
from silicon_playbook.inputs.ranges import Range


def price(provider, usd, procurement="on-demand", **more):
    given = {"listed": True, "offer_class": "gpu-cloud", "as_of": date(2026, 12, 1)} | more
    return Price(accelerator="x1", provider=provider, procurement=procurement, usd=Range.exactly(usd), **given)


LISTINGS = [
    price("Ant", 2, note="second-hand", as_of=date(2026, 9, 1)),
    price("Bee", 4),
    price("Bee", 6, instance="small"),
    price("Cat", 5, as_of=None),
    price("Bee", 3, "reserved", term_months=12),
    price("aws", 9, offer_class="hyperscaler"),
    price("Shop", 30_000, "purchase", offer_class="estimate", as_of=date(2024, 12, 1)),
]
OWN = price("Bee", 2, listed=False, discount=0.5)
MARKET = Market(LISTINGS, date(2026, 12, 31))


def test_a_price_is_placed_in_its_own_class_after_its_discount():
    assert [MARKET.position(one) for one in (*LISTINGS[:3], LISTINGS[5], OWN, price("Bee", 1, "spot"))] == [
        "50% under the median of 3",
        "at the median of 3",
        "50% over the median of 3",
        "the only listing",
        "75% under the median of 3",
        "",
    ]
    assert market_keys(OWN, MARKET) == {"age_days": 30, "market_median_usd": 4, "market_sellers": 3}


def test_a_files_row_with_no_class_stands_in_its_sellers():
    row = Price(accelerator="x1", provider="azure", procurement="on-demand", usd=Range.exactly(9.9))
    assert MARKET.position(row) == "10% over the only listing"


def test_the_market_has_a_row_for_each_seller_and_a_column_for_each_term():
    assert market_tables([*LISTINGS, OWN], MARKET, {}).splitlines()[:13] == [
        "x1 (x1), in US dollars a chip-hour",
        "                           On demand        1 year",
        "Specialist clouds: median  $4.00   of 3",
        "  Bee (yours)              $1.00   30d",
        "  Ant                      $2.00*  4mo",
        "  Bee                      $4.00   30d      $3.00   30d",
        "  Cat                      $5.00   undated",
        "Large clouds",
        "  AWS                      $9.00   30d",
        "",
        "x1 (x1), in US dollars a chip",
        "                  To buy",
        "Hardware sellers",
    ]
    assert "  Shop            $30k~   2y" in market_tables(LISTINGS, MARKET, {})


@pytest.mark.parametrize(("day", "said"), [(31, "RETIRED 2026-12-31"), (30, "retires 2026-12-31")])
def test_a_retired_endpoint_is_plain_to_see(day, said):
    rates = {"input_usd_per_mtok": 1, "output_usd_per_mtok": 2}
    endpoint = TokenPrice(provider="Ant", model="m", retired_on=date(2026, 12, 31), **rates)
    assert said in text_tables([endpoint], Market((), date(2026, 12, day)))


def test_ages_and_terms_are_in_words():
    assert [age(days) for days in (1, 60, 61, 700, 730)] == ["1 day", "60 days", "2 months", "23 months", "2 years"]
    assert [term_title("reserved", months) for months in (12, 18, 60)] == ["1 year", "18 months", "5 years"]
    assert term_title("purchase", includes_host=False) == "To buy, no host"
