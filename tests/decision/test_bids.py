"""Every quote gets a row or a reason, and every price to win is confirmed by re-running."""

import pytest

from cases import quote, quoted, serving, training
from examples import PROFILES, example_report
from silicon_playbook.decision.search import winner
from silicon_playbook.load import load_inputs
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs

BUSY = training(runs_per_year=15)
ACME = quote("h100-sxm", "reserved-3y", 2.0, provider="acme")


def sellers(inputs):
    scenario = Scenario(inputs)
    return {placed.source.provider for placed in winner(scenario).placed(scenario) if placed.source}


@pytest.mark.slow
def test_bids_on_different_terms_show_what_each_commits_and_takes_up_front():
    crusoe, coreweave, nebius = example_report("three-bids").result.bids
    assert (crusoe.chips, coreweave.chips, nebius.chips) == (320, 320, 320)
    assert crusoe.committed == pytest.approx(320 * 5 * 8760 * 2.95)
    assert crusoe.up_front == pytest.approx(0.1 * crusoe.committed)
    assert coreweave.committed == pytest.approx(320 * 3 * 8760 * 3.70 * 0.92)
    assert (nebius.committed, nebius.up_front) == (pytest.approx(320 * 8760 * 4.10 - 500_000), 0)
    assert "runs on after the 3 years" in crusoe.reason


@pytest.mark.slow
@pytest.mark.parametrize("name", ["three-bids", "trainium-migration", "lab-refresh"])
def test_a_bid_wins_at_its_price_to_win_and_not_a_little_above(name):
    losers = [(at, bid) for at, bid in enumerate(example_report(name).result.bids) if bid.price_to_win]
    assert losers
    for at, bid in losers:
        for times, wins in ((1, True), (1.02, False)):
            scenario = Scenario(
                load_inputs(PROFILES[name], None, [f"quotes.{at}.price={bid.price_to_win * times:.4f}"])
            )
            placed = [one for one in winner(scenario).placed(scenario) if one.source]
            taken = {(one.source.provider, one.accelerator.id, one.procurement) for one in placed}
            assert ((bid.provider, bid.accelerator, bid.procurement) in taken) == wins


def test_a_price_to_win_is_in_the_quotes_own_currency_and_unit_before_its_discount():
    terms = {"provider": "rival", "per": "instance-hour", "chips": 8, "currency": "EUR", "usd_per_unit": 1.25}
    rival = quote("h100-sxm", "reserved-3y", 20, discount="20%", **terms)
    to_win = analyze_inputs(
        quoted(BUSY, quotes=[{**ACME, "per": "instance-hour", "chips": 8, "price": 16}, rival])
    ).bids[1]
    assert to_win.price_to_win == pytest.approx(16 / 1.25 / 0.8, rel=0.01)
    assert sellers(
        quoted(
            BUSY,
            quotes=[{**ACME, "per": "instance-hour", "chips": 8, "price": 16}, {**rival, "price": to_win.price_to_win}],
        )
    ) == {"rival"}


def test_a_service_wins_once_all_its_prices_are_cut_alike():
    def offers(share):
        prices = {"input_price": 0.4 * share, "output_price": 0.8 * share}
        token = {"procurement": "per-token", "model": "llama-3.1-8b"}
        return [
            {**token, "provider": "cheap", "input_price": 0.2, "output_price": 0.4},
            {**token, "provider": "dear", **prices},
        ]

    work = serving(own_weights=False, max_tpot_ms=None)
    bid = analyze_inputs(quoted(work, quotes=offers(1), team={"platforms": ["api"]})).bids[1]
    assert bid.price_to_win == pytest.approx(0.2, rel=0.01)
    assert sellers(quoted(work, quotes=offers(bid.price_to_win / bid.price), team={"platforms": ["api"]})) == {"dear"}


@pytest.mark.parametrize(
    ("offer", "reason"),
    [
        (quote("h200", "on-demand", 3, valid_until="2026-06-30"), "the quote expired on 30 Jun 2026"),
        (quote("h200", "reserved-1y", 3, max_chips=2), "offers at most 2"),
        (quote("h200", "spot", 1), "spot capacity"),
        (quote("h200", "reserved-1y", 3, available_from="2031-01-01"), "the whole horizon"),
        (quote("jetson-agx-orin", "purchase", 2000), "an edge device"),
        (quote("l40s", "on-demand", 1), "not among the accelerators to consider"),
        ({**ACME, "price": 2.5, "valid_until": "2027-06-30"}, "other quote on these terms is cheaper"),
        (
            {"procurement": "per-token", "provider": "p", "model": "m", "input_price": 1, "output_price": 1},
            "no workload",
        ),
    ],
)
def test_a_quote_that_cannot_be_used_says_why(offer, reason):
    consider = {"accelerators": ["h100-sxm", "h200", "jetson-agx-orin"]}
    taken, other = analyze_inputs(quoted(BUSY, quotes=[ACME, offer], consider=consider)).bids
    assert (taken.reason, taken.price_to_win) == ("The recommended plan takes it up.", None)
    assert (other.plan, other.tco, other.expected_cost, other.price_to_win) == (None,) * 4
    assert reason in other.reason


def test_a_bid_that_is_far_behind_has_its_figures_but_no_place_on_the_shortlist():
    result = analyze_inputs(quoted(BUSY, quotes=[ACME, {**ACME, "provider": "greedy", "price": 40}]))
    assert len(result.plans) == 1
    assert (result.bids[1].plan, result.bids[1].price_to_win) == (None, 1.99)
    assert result.bids[1].tco > 10 * result.best.tco


def test_a_sellers_second_quote_of_one_kind_has_its_own_plan_and_figures():
    tier = {**ACME, "price": 1.5, "min_chips": 64}
    small, large = analyze_inputs(quoted(BUSY, quotes=[ACME, tier])).bids
    assert small.plan != large.plan
    assert (large.chips, large.committed) == (64, pytest.approx(64 * 3 * 8760 * 1.5))
    assert large.price_to_win == pytest.approx(small.committed / large.committed * 1.5, rel=0.02)


def test_identical_bids_are_tied_and_share_the_chance_of_being_best():
    result = analyze_inputs(quoted(BUSY, quotes=[ACME, {**ACME, "provider": "twin"}]))
    assert [plan.probability_best for plan in result.plans] == [0.5, 0.5]
    assert any(bid.reason.endswith("it is expected to cost the same as the best plan.") for bid in result.bids)


def test_a_sponsor_s_size_that_wins_is_the_plan_of_the_bids_that_it_takes_up(tmp_path):
    (tmp_path / "sized.yaml").write_text("""
proposal: {title: Sized, start: 2027-01-01, plan: [{accelerator: h200, procurement: reserved-1y, chips: 32}]}
finance: {horizon_years: 3}
consider: {accelerators: [h200], providers: [aws], procurement: [reserved-1y, on-demand]}
workloads:
  - {name: chat, kind: serving, model: llama-3.3-70b, average_requests_per_second: 60, input_tokens: 1500,
     output_tokens: 300, peak_to_average: 1.3, max_tpot_ms: 50, precisions: [fp8], disaggregation: false}
quotes:
  - {accelerator: h200, provider: aws, procurement: reserved-1y, price: 3, per: chip-hour, chips: 8, prepayment: 50%}
  - {accelerator: h200, provider: aws, procurement: on-demand, price: 6, per: chip-hour, chips: 8}
""")
    result = analyze_inputs(load_inputs(tmp_path / "sized.yaml", None, ()))
    bid = result.bids[0]
    assert (bid.plan, bid.chips, bid.price_to_win) == (result.best.id, 32, None)
    assert bid.reason == "The recommended plan takes it up."
