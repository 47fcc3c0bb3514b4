import pytest

from cases import quote, quoted, serving, training
from listings import among, listing
from silicon_playbook.inputs.prices.price import PriceBook
from silicon_playbook.load import load_inputs
from silicon_playbook.publish.comparison import Version, compare
from silicon_playbook.publish.digests import engine_digest
from silicon_playbook.publish.moves import market_moves
from silicon_playbook.publish.shortlist import needs_a_version, shortlist_moved
from silicon_playbook.study import analyze_inputs
from workspaces import small_workspace, write_profile, write_sheet


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """A server's price is two years old, and the sheet's rows are newer than the proposal's start."""
    folder = small_workspace(tmp_path_factory.mktemp("ageing"))
    (folder / "prices/old.csv").write_text(
        "accelerator,provider,procurement,price,per,chips,offer_class,as_of\n"
        "h100-sxm,acme,purchase,60000,node,8,list,2025-01-01\n"
    )
    profile = write_profile(folder / "tuning.yaml", tokens="200B")

    def with_prices(*rows):
        sheets = [write_sheet(folder / "new.csv", *rows, as_of="2027-02-01")] if rows else []
        inputs = load_inputs(profile, folder, ["consider.procurement=[on-demand, purchase]"], sheets)
        # Only a public listing is doubted for its age.
        rows = [p.model_copy(update={"listed": p.listed or p.origin == "old.csv"}) for p in inputs.prices.prices]
        inputs = inputs.model_copy(update={"prices": PriceBook.of(rows)})
        return inputs, analyze_inputs(inputs)

    return with_prices


@pytest.mark.slow
def test_an_old_price_that_has_only_grown_older_needs_no_version(analysed):
    (_, recorded), (inputs, result) = analysed(), analysed(("l4", "elsewhere", 0.5))
    assert shortlist_moved(recorded, result)
    assert not needs_a_version(recorded, inputs)


@pytest.mark.slow
def test_a_cent_on_the_runner_up_does(analysed):
    assert needs_a_version(analysed()[1], analysed(("h200", "rival", 6.01))[0])


def test_so_does_a_price_that_has_become_confidential(analysed):
    """No plan uses the price, so the shortlist cannot tell."""
    inputs, result = analysed()
    unused = inputs.prices.prices[0].model_copy(update={"accelerator": "l4", "confidential": True})
    prices = inputs.prices.model_copy(update={"prices": (*inputs.prices.prices, unused)})
    assert not needs_a_version(result, inputs)
    assert needs_a_version(result, inputs.model_copy(update={"prices": prices}))


def test_so_does_one_that_is_confidential_no_longer(analysed):
    inputs, result = analysed()
    assert needs_a_version(result.model_copy(update={"confidential": True}), inputs)


@pytest.fixture(scope="module")
def judged():
    """Workloads out of reading order, a rejected proposal, and a bid that cannot be used."""
    quotes = [quote("h100-sxm", "on-demand", 2), quote("h200", "on-demand", 9), quote("b200", "on-demand", 3)]
    inputs = quoted(
        serving(name="web"),
        training(),
        serving(name="chat"),
        quotes=quotes,
        consider={"accelerators": ["h100-sxm", "h200"]},
        proposal={"title": "Rent H200s", "start": "2027-01-01", "plan": [{"accelerator": "h200"}]},
    )
    return inputs, analyze_inputs(inputs)


def test_the_same_inputs_need_no_version(judged):
    inputs, result = judged
    assert result.proposed.outcome == "reject"
    assert [bid.tco is None for bid in result.bids] == [False, False, True]
    assert not needs_a_version(result, inputs)


def test_another_outcome_needs_a_version_though_the_shortlist_is_the_same(judged):
    inputs, result = judged
    amended = result.proposed.model_copy(update={"outcome": "amend"})
    assert needs_a_version(result.model_copy(update={"proposed": amended}), inputs)


def test_so_does_a_bid_that_can_no_longer_be_used(judged):
    inputs, result = judged
    usable = result.bids[2].model_copy(update={"tco": 1e9})
    assert needs_a_version(result.model_copy(update={"bids": (*result.bids[:2], usable)}), inputs)


@pytest.mark.parametrize(("own_usd", "moves"), [(3.9, False), (2.0, True)])
def test_a_market_that_moves_needs_a_version_only_if_a_cost_does(own_usd, moves):
    def inputs(rivals_usd):
        prices = [listing("a", own_usd), listing("b", rivals_usd), listing("c", rivals_usd)]
        return among(prices, serving(average_requests_per_second=5), consider={"providers": ["a"]})

    before, after = analyze_inputs(inputs(4.0)), analyze_inputs(inputs(4.4))
    assert needs_a_version(before, inputs(4.4)) == moves
    assert [move.new for move in market_moves(before, after)] == (["$2.65"] if moves else [])


@pytest.mark.slow
def test_the_same_terms_from_another_seller_are_not_the_old_plan_still_tied():
    def version(number, first_usd, new_usd):
        prices = (("h100-sxm", "first", first_usd), ("h100-sxm", "second", 2.5), ("h200", "new", new_usd))
        inputs = quoted(training(), quotes=[quote(chip, "on-demand", usd, provider=name) for chip, name, usd in prices])
        return Version(number, inputs, analyze_inputs(inputs), engine_digest())

    old = version(1, 2.0, 9.0)
    to_tie = next(bid.price_to_win for bid in version(1, 9.0, 9.0).result.bids if bid.provider == "new")
    new = version(2, 9.0, to_tie)
    assert new.result.recommendation.tied_with
    changes = compare(old, new, [])
    assert changes.decision_changed
    assert not changes.swaps_a_tie
