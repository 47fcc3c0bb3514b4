from datetime import date

import pytest

from silicon_playbook.inputs.profile import Profile

QUOTE = """\
quotes:
  - accelerator: b200
    provider: acme
    price: 3.40
    per: chip-hour
    procurement: reserved-3y
"""
PURCHASE = ("procurement=purchase", "per=chip", "price=50k")
RAMP = "ramp=[{from: 2027-03-01, chips: 64}, {from: 2027-07-01, chips: 128}]"


def on_quote(*settings):
    return [f"quotes.0.{setting}" for setting in settings]


def test_every_term_is_read_and_survives_json(read):
    terms = ("procurement=reserved", "term_months=5 years", "discount=8%", "prepayment=20%", "credits=$250k")
    found = read(QUOTE, *on_quote(*terms, "min_chips=128", RAMP, "available_from=2027-03-01"))
    (quote,) = found.profile.quotes
    assert (quote.term_months, quote.discount, quote.prepayment, quote.credits) == (60, 0.08, 0.2, 250_000)
    assert [(step.starts, step.chips) for step in quote.ramp] == [(date(2027, 3, 1), 64), (date(2027, 7, 1), 128)]
    assert found.warnings == ()
    assert Profile.model_validate_json(found.profile.model_dump_json()) == found.profile


@pytest.mark.parametrize(
    ("settings", "term"),
    [
        (["procurement=5-year"], ("reserved", 60)),
        (["procurement=reserved-6m", "term_months=6"], ("reserved", 6)),
        (["procurement=reserved", "term_months=36"], ("reserved", 36)),
        (["term_months=36"], ("reserved-3y", 36)),
        (["procurement=36 months"], ("reserved-3y", None)),
        (["procurement=hosted", "term_months=24"], ("hosted", 24)),
    ],
)
def test_the_term(read, settings, term):
    (quote,) = read(QUOTE, *on_quote(*settings)).profile.quotes
    assert (quote.procurement, quote.term_months) == term


@pytest.mark.parametrize(
    ("settings", "key", "cause"),
    [
        (["procurement=reserved"], "term_months", "is missing"),
        (["procurement=reserved", "term_months=1.5"], "term_months", "whole number"),
        (["term_months=60"], "term_months", "write the procurement as `reserved`"),
        (["procurement=5-year", "term_months=48"], "term_months", "says 60 months"),
        (["procurement=on-demand", "term_months=12"], "term_months", "only with a contract"),
        (["procurement=spot", "prepayment=10%"], "prepayment", "only with a contract"),
        (["procurement=on-demand", "min_chips=8"], "min_chips", "a purchase or a contract"),
        (["procurement=on-demand", RAMP], "ramp", "only with a contract"),
        ([*PURCHASE, "credits=10k"], "credits", "take it off the price"),
        ([*PURCHASE, "prepayment=10%"], "prepayment", "not with purchase"),
        (["discount=8"], "discount", "ambiguous"),
        (["credits=€5k"], "credits", "no rate for EUR"),
        (["min_chips=128", "max_chips=64", RAMP], "min_chips", "above max_chips"),
        (["min_chips=256", RAMP], "ramp", "under min_chips"),
        (["max_chips=100", RAMP], "ramp", "over max_chips"),
        (["available_from=2027-03-02", RAMP], "ramp", "before available_from"),
        (["procurement=4 months", RAMP], "ramp", "beyond the 4-month term"),
        (["ramp=[{from: 2027-03-01, chips: 8}, {from: 2027-03-01, chips: 16}]"], "ramp", "in order"),
        (["ramp=[{from: 2027-03-01, chips: 16}, {from: 2027-04-01, chips: 8}]"], "ramp", "falls from 16"),
        (["ramp=[{chips: 8}]"], "ramp.0.from", "is missing"),
        (["ramp=[{from: soon, chips: 8}]"], "ramp.0.from", "expected a date"),
        (["ramp=[64]"], "ramp.0", "expected a mapping"),
        (["ramp={from: 2027-03-01, chips: 8}"], "ramp", "expected a list"),
    ],
)
def test_terms_that_do_not_fit_are_refused(problem, settings, key, cause):
    found = problem(QUOTE, *on_quote(*settings))
    assert found.key == f"quotes.0.{key}"
    assert cause in found.message


def test_a_refusal_gives_the_line(problem):
    assert problem(QUOTE + "    term_months: 60\n").line == 15


def test_a_purchase_takes_a_discount_a_least_size_and_a_date(read):
    settings = on_quote(*PURCHASE, "discount=5%", "min_chips=64", "available_from=2027-06-01")
    assert read(QUOTE, *settings).profile.quotes[0].min_chips == 64


@pytest.mark.parametrize("term", ["discount: 8%", "credits: 5k", "term_months: 12", "ramp: [{chips: 8}]"])
def test_a_per_token_quote_takes_no_contract_term(problem, term):
    found = problem(f"quotes: [{{procurement: per-token, model: x, input_price: 1, output_price: 2, {term}}}]")
    assert "not with per-token" in found.message


def test_consider_takes_the_bare_word_but_no_term_that_it_would_lose(read, problem):
    assert read("consider: {procurement: [reserved, 3yr]}").profile.consider.procurement == ("reserved", "reserved-3y")
    assert "write reserved" in problem("consider: {procurement: [5-year]}").message
