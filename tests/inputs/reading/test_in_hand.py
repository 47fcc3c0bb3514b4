from datetime import date

import pytest

START = "proposal.start=2027-01-01"
OWNED = "owned: [{accelerator: h100-sxm, chips: 256, bought: 2024-03-01, resale_value: $18k to $24k}]"
SIGNED = (
    "commitments: [{accelerator: mi300x, provider: Azure, chips: 64, price: 4.33, per: gpu-hour, ends: 2027-09-30}]"
)


def test_owned_hardware(read):
    found = read(OWNED, START, "owned.0.support_per_year=4%")
    (owned,) = found.profile.owned
    assert (owned.bought, owned.resale_value.high, owned.support_per_year.low) == (date(2024, 3, 1), 24_000, 0.04)
    assert found.warnings == ()


def test_hardware_that_comes_after_the_start_is_not_owned(read, problem):
    assert read(OWNED, START, "owned.0.bought=2027-01-01").profile.owned[0].chips == 256
    assert "commitments" in problem(OWNED, START, "owned.0.bought=2027-01-02").message


def test_the_value_of_a_server_is_a_warning(read):
    (warning,) = read(OWNED, "owned.0.resale_value=160k").warnings
    assert "whole server" in warning.message


def test_a_commitment_brings_its_platform_but_no_room(read):
    found = read(SIGNED, START, "commitments.0.chips=32", "consider.quotes_only=true")
    (signed,) = found.profile.commitments
    assert (signed.provider, signed.chips, signed.per, signed.ends) == ("azure", 32, "chip-hour", date(2027, 9, 30))
    assert found.profile.team.platforms == ("cuda", "rocm")
    assert found.profile.facility.site == "colocation"
    assert found.warnings == ()


@pytest.mark.parametrize(
    ("setting", "key", "cause"),
    [
        ("per=node", "per", "priced by time"),
        ("starts=2027-10-01", "ends", "before starts"),
        ("ends=null", "ends", "is missing"),
        ("price=4,330", "price", "ambiguous"),
    ],
)
def test_an_unclear_commitment_is_refused(problem, setting, key, cause):
    found = problem(SIGNED, f"commitments.0.{setting}")
    assert found.key == f"commitments.0.{key}"
    assert cause in found.message


@pytest.mark.parametrize("settings", [["price=35", "per=instance-hour"], ["price=0"], ["ends=2027-01-01"]])
def test_commitments_that_draw_no_warning(read, settings):
    assert read(SIGNED, START, *(f"commitments.0.{setting}" for setting in settings)).warnings == ()


@pytest.mark.parametrize(("setting", "cause"), [("price=35", "price of 8 chips"), ("ends=2026-12-31", "left out")])
def test_a_doubtful_commitment_is_a_warning(read, setting, cause):
    (warning,) = read(SIGNED, START, f"commitments.0.{setting}").warnings
    assert cause in warning.message


def test_the_warning_does_not_give_a_confidential_price(read):
    (warning,) = read(SIGNED, "commitments.0.price=35", "commitments.0.confidential=true").warnings
    assert "35" not in warning.message
