import pytest

from silicon_playbook.inputs.names import find, months_in, nearest, parse_procurement, unknown


@pytest.mark.parametrize(
    ("text", "procurement"),
    [
        ("On Demand", "on-demand"),
        ("on_demand", "on-demand"),
        ("3yr", "reserved-3y"),
        ("1-year reserved", "reserved-1y"),
        ("Reserved 36 months", "reserved-3y"),
        ("reserved-1y", "reserved-1y"),
        ("reserved", "reserved"),
        ("5-year", "reserved"),
        ("18 months", "reserved"),
        ("Preemptible", "spot"),
        ("Buy", "purchase"),
        ("per token", "per-token"),
    ],
)
def test_procurement_spellings(text, procurement):
    assert parse_procurement(text) == procurement


@pytest.mark.parametrize(
    ("text", "months"),
    [
        ("5-year", 60),
        ("reserved-5y", 60),
        ("18 months", 18),
        ("reserved-6m", 6),
        ("Two-year commitment", 24),
        ("1.5 years", 18),
        ("reserved-3y", 36),
        ("reserved", None),
        ("hosted", None),
    ],
)
def test_the_term_in_a_spelling(text, months):
    assert months_in(text) == months


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1-3 years", "unknown"),
        ("3.6 months", "whole months"),
        ("0y", "from 1 to 360"),
        ("5", "unknown"),
        ("", "unknown"),
    ],
)
def test_an_unclear_term_is_never_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_procurement(text)


def test_an_exact_name_wins_over_one_spelt_like_it():
    assert find("a-b", ["a.b", "a-b"]) == "a-b"
    assert find("A B", ["ab"]) == "ab"
    assert find("??", ["!!"]) is None


def test_nearest():
    assert nearest("budgt", ["horizon_years", "budget"]) == "budget"
    assert nearest("horizon", ["horizon_years", "budget"]) == "horizon_years"
    assert nearest("h10O", ["a100-80gb", "h100-sxm"]) == "h100-sxm"
    assert nearest("zebra", ["horizon_years", "budget"]) is None


def test_the_message_gives_the_nearest_and_the_rest():
    assert unknown("key", "cst", ["cost", "team"]) == (
        "unknown key 'cst'; did you mean 'cost'? Expected one of: cost, team"
    )
