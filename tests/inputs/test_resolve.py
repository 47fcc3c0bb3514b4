import json
from datetime import date

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.catalogue import load_catalogue
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.prices.price import Price, PriceBook
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.reader import read_profile
from silicon_playbook.inputs.resolve import resolve

OFFER = {"accelerator": "h100-sxm", "provider": "aws", "procurement": "on-demand"}
QUOTE = OFFER | {"price": 3, "per": "chip-hour"}
BOOK = PriceBook(prices=(Price(**OFFER, usd=Range.exactly(6), offer_class="hyperscaler", as_of=date(2026, 6, 1)),))
EUROS = {"currency": "EUR", "usd_per_unit": 1.25}


@pytest.fixture
def resolved(tmp_path):
    def resolved(*quotes, start=None, **sections):
        workload = {
            "kind": "serving",
            "model": "llama-3.3-70b",
            "average_requests_per_second": 1,
            "own_weights": False,
        }
        profile = {"proposal": {"title": "A", "start": start}, "workloads": [workload], "quotes": quotes}
        (tmp_path / "profile.json").write_text(json.dumps(profile | sections))
        read = read_profile(tmp_path / "profile.json", load_catalogue(), load_models())
        return resolve(read.profile, read.defaults, load_catalogue(), BOOK)

    return resolved


@pytest.mark.parametrize(
    ("start", "as_of"),
    [(None, date(2026, 6, 1)), ("2025-01-01", date(2026, 6, 1)), ("2027-01-01", date(2027, 1, 1))],
)
def test_as_of_is_the_later_of_the_start_and_the_newest_price(resolved, start, as_of):
    assert resolved(start=start).as_of == as_of


@pytest.mark.parametrize(
    ("quote", "finance", "usd"),
    [
        ({}, {}, 3),
        ({"price": 20, "per": "Node-Hour", "chips": 8}, {}, 2.5),
        ({}, EUROS, 3.75),
        ({"price": "$3"}, EUROS, 3),
        ({"currency": "USD"}, EUROS, 3),
        ({"price": "£3", "usd_per_unit": 1.5}, EUROS, 4.5),
        ({"price": "2.125"}, {}, 2.125),
    ],
)
def test_a_quote_replaces_the_listed_price_in_dollars_a_chip(resolved, quote, finance, usd):
    (price,) = resolved(QUOTE | quote, finance=finance).prices.prices
    assert (price.usd.median, price.offer_class, price.origin) == (usd, "quote", "profile")


@pytest.mark.parametrize(
    ("quote", "cause"),
    [
        ({"price": "1,234"}, "ambiguous"),
        ({"price": "30.000", "procurement": "purchase", "per": "chip"}, "ambiguous"),
        ({"price": "€3"}, "EUR needs a rate"),
        ({"per": "instance-hour"}, "chips"),
        ({"per": "chip"}, "chip-hour"),
        ({"price": 0}, "above zero"),
        ({"as_of": "2027-01-01", "valid_until": "2026-01-01"}, "before as_of"),
    ],
)
def test_an_unclear_quote_is_refused(resolved, quote, cause):
    with pytest.raises(InputError) as caught:
        resolved(QUOTE | quote)
    (problem,) = caught.value.problems
    assert cause in problem.message


def test_a_quote_holds_on_its_last_day_and_then_the_listed_price_returns(resolved):
    quote = QUOTE | {"valid_until": "2027-01-01"}
    assert resolved(quote, start="2027-01-01").prices.prices[0].usd.low == 3
    later = resolved(quote, start="2027-01-02")
    assert [price.usd.low for price in later.prices.prices] == [6]
    assert "expired on 2027-01-01" in later.prices.warnings[0]
    assert len(later.profile.quotes) == 1


def test_the_price_of_eight_for_one_is_a_warning(resolved):
    assert any("8 chips" in warning for warning in resolved(QUOTE | {"price": 55}).prices.warnings)


def test_a_per_token_quote(resolved):
    quote = {
        "procurement": "per token",
        "provider": "Groq",
        "model": "Llama-3.3-70B-Instruct",
        "confidential": True,
    }
    (price,) = resolved(quote | {"input_price": 0.4, "output_price": 0.8}, finance=EUROS).prices.token_prices
    assert (price.provider, price.model, price.confidential) == ("groq", "llama-3.3-70b", True)
    assert (price.input_usd_per_mtok, price.output_usd_per_mtok) == (0.5, 1)


def test_a_provider_with_no_price_is_a_warning(resolved):
    (warning,) = resolved(consider={"providers": ["awss"]}).prices.warnings
    assert "did you mean 'aws'" in warning


def test_a_stored_profile_runs_again_without_its_file(resolved):
    first = resolved(QUOTE | {"price": 55}, start="2027-01-01")
    assert resolve(first.profile, first.defaults, first.catalogue, BOOK) == first
    again = resolve(first.profile, first.defaults, first.catalogue, first.prices)
    assert [price.usd.low for price in again.prices.prices] == [55]


def test_an_accelerator_that_has_left_the_catalogue(resolved):
    first = resolved(QUOTE)
    with pytest.raises(InputError, match="unknown accelerator 'h100-sxm'"):
        resolve(first.profile, (), first.catalogue.model_copy(update={"accelerators": {}}), BOOK)


def test_a_contract_keeps_its_price_before_the_discount_and_its_credits_in_dollars(resolved):
    terms = {"procurement": "5-year", "discount": "10%", "credits": "200k", "prepayment": 0, "min_chips": 8}
    ramp = [{"from": "2027-03-01", "chips": 8}]
    _, price = resolved(QUOTE | terms | EUROS | {"ramp": ramp}).prices.prices
    assert (price.usd.median, price.net_usd.median, price.credits_usd) == (3.75, 3.375, 250_000)
    assert (price.contract_months, price.prepayment, price.ramp[0].starts) == (60, None, date(2027, 3, 1))


@pytest.mark.parametrize(("start", "usd"), [("2027-02-28", [6, 3]), ("2027-03-01", [3])])
def test_a_quote_replaces_the_listed_price_only_once_it_can_be_had(resolved, start, usd):
    inputs = resolved(QUOTE | {"available_from": "2027-03-01"}, start=start)
    assert [price.usd.low for price in inputs.prices.prices] == usd
    assert type(inputs).model_validate_json(inputs.model_dump_json()) == inputs


SIGNED = {"accelerator": "h200", "provider": "aws", "chips": 8, "price": 4, "per": "chip-hour", "ends": "2028-01-01"}


@pytest.mark.parametrize("confidential", [True, False])
def test_a_confidential_commitment_makes_the_inputs_confidential(resolved, confidential):
    assert resolved(commitments=[SIGNED | {"confidential": confidential}]).confidential is confidential


def test_a_commitment_on_an_accelerator_that_has_left_the_catalogue(resolved):
    first = resolved(commitments=[SIGNED])
    with pytest.raises(InputError, match="unknown accelerator 'h200'"):
        resolve(first.profile, (), first.catalogue.model_copy(update={"accelerators": {}}), BOOK)
