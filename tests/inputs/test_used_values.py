from datetime import date
from pathlib import Path
from statistics import mean

import pytest

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.catalogue import (
    Catalogue,
    load_assumptions,
    load_catalogue,
    load_used_price_reports,
    load_used_values,
)
from silicon_playbook.inputs.prices.plausibility import bundled_reading

AGES = {"h100-sxm": 2.5, "h200": 1.5, "a100-80gb": 4.5, "l40s": 2}
H200_SHARES = (0.74, 0.68)


def liquidation_share(measure):
    of_servers = [one for one in load_used_price_reports() if one.per == "node" and one.as_of == date(2026, 8, 1)]
    usd = {one.measure: one.usd.median for one in of_servers}
    return round(usd[measure] / usd["market value"], 2)


def price_new(chip):
    per_chip = (one for one in bundled_reading().prices if (one.accelerator, one.procurement) == (chip, "purchase"))
    return max(one.usd.median for one in per_chip)


def yearly_losses(chip):
    used = load_used_values()[chip].usd
    most, least = H200_SHARES if chip == "h200" else (used.high / price_new(chip), used.low / price_new(chip))
    left = most * liquidation_share("orderly liquidation"), least * liquidation_share("forced liquidation")
    return [1 - share ** (1 / AGES[chip]) for share in left]


def test_every_report_is_sourced_and_of_a_known_accelerator():
    assert all(one.source and one.accelerator in load_accelerators() for one in load_used_price_reports())


def test_whole_servers_on_the_open_market_set_the_value_where_there_are_any():
    h100, a100 = (load_used_values()[chip] for chip in ("h100-sxm", "a100-80gb"))
    assert (h100.usd.low * 8, h100.usd.high * 8, h100.as_of) == (150_000, 195_000, date(2026, 10, 22))
    assert (a100.usd.low, a100.usd.high) == (8300, 12_200)
    assert "without a server" in a100.note


def test_the_yearly_loss_follows_from_the_used_values():
    best, worst = zip(*map(yearly_losses, AGES), strict=True)
    loss = load_assumptions()["value_lost_per_year"].value
    assert loss.low == pytest.approx(mean(best), abs=0.01)
    assert max(worst) == pytest.approx(0.42, abs=0.005)
    assert max(worst) < loss.high


@pytest.mark.parametrize("chip", AGES)
def test_the_docs_show_that_derivation(chip):
    page = (Path(__file__).parents[2] / "docs" / "catalogue.md").read_text(encoding="utf-8")
    best, worst = yearly_losses(chip)
    assert f"| {AGES[chip]} | {best:.0%} | {worst:.0%} |" in page


def test_a_catalogue_that_was_stored_without_used_values_still_opens():
    stored = load_catalogue().model_dump(mode="json", exclude={"used_values"})
    assert Catalogue.model_validate(stored).used_values == {}
