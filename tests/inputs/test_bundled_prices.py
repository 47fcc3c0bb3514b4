"""What the bundled price tables must hold to, as they are revised."""

from collections import Counter, defaultdict
from datetime import date

import pytest

from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.prices.plausibility import bundled_reading
from silicon_playbook.inputs.prices.precedence import combine
from silicon_playbook.inputs.prices.providers import known_providers

READING = bundled_reading()
PURCHASES = [one for one in READING.prices if one.procurement == "purchase"]


def test_every_seller_is_known_by_name():
    known = {provider.id for provider in known_providers().values()}
    assert {one.provider for one in (*READING.prices, *READING.token_prices)} <= known


@pytest.mark.parametrize("chip", ["h100-sxm", "h200", "b200", "b300"])
def test_the_reports_of_a_server_are_of_2026_and_make_one_range(chip):
    reports = [one for one in PURCHASES if one.accelerator == chip]
    (price,), _ = combine(reports)
    assert {one.as_of.year for one in reports} == {2026}
    assert price.includes_host
    assert not price.usd.certain


@pytest.mark.parametrize(("chip", "materials"), [("gb300", 3_994_551), ("rubin", 7_803_148)])
def test_a_bill_of_materials_is_the_low_end_of_an_estimate(chip, materials):
    (price,) = (one for one in PURCHASES if one.accelerator == chip)
    assert (price.offer_class, price.usd.low * 72) == ("estimate", pytest.approx(materials))
    assert price.usd.high > 1.5 * price.usd.low


def test_a_card_is_not_taken_for_a_server():
    assert not any(one.includes_host for one in PURCHASES if "card alone" in one.note)


def test_booked_prices_are_for_a_chip_of_a_named_machine():
    booked = {(one.instance, one.procurement): (one.chips, one.usd.median) for one in READING.prices}
    assert booked["trn2.48xlarge", "block"] == (16, 2.235)
    assert booked["a4-highgpu-8g", "block"] == (8, 11.2775)
    assert booked["a4-highgpu-8g", "flex-start"] == (8, 8.055)


def test_no_retired_endpoint_lives_on_under_another_spelling():
    models, retired = load_models(), defaultdict(set)
    for one in READING.token_prices:
        retired[one.provider, match_model(one.listed_as, models) or one.listed_as].add(one.retired_on is not None)
    assert [endpoint for endpoint, states in retired.items() if len(states) > 1] == []
    assert max(Counter((one.provider, one.listed_as) for one in READING.token_prices).values()) == 1


def test_groq_and_cerebras_have_retired_llama_and_serve_gpt_oss():
    models = load_models()
    retired_on = {(one.provider, match_model(one.listed_as, models)): one.retired_on for one in READING.token_prices}
    assert retired_on["groq", "llama-3.3-70b"] == date(2026, 8, 16)
    assert all(day for (seller, model), day in retired_on.items() if seller == "cerebras" and "llama" in (model or ""))
    assert retired_on["groq", "gpt-oss-120b"] is retired_on["cerebras", "gpt-oss-120b"] is None
