"""What plans are called, and what is said of a proposal that loses or has no price."""

import pytest

from cases import best_plan, quote, quoted, serving, training
from silicon_playbook.narrative import summary
from silicon_playbook.narrative.performance import largest_part_of_a_token
from silicon_playbook.report import Report
from silicon_playbook.study import analyze_inputs, recommend

RENT = quote("h100-sxm", "on-demand", 4)


def proposing(**entry):
    return {"title": "A case", "start": "2027-01-01", "plan": [entry]}


@pytest.mark.parametrize(
    ("quotes", "sections", "label"),
    [
        ([RENT], {}, "Rent H100 SXM from vendor"),
        ([quote("h200", "purchase", 30_000)], {}, "Buy H200s from vendor"),
        ([quote("h200", "reserved-3y", 2)], {}, "Reserve H200s at vendor for 3 years"),
        ([RENT], {"owned": [{"accelerator": "h100-sxm", "chips": 64}]}, "Keep your H100 SXM"),
    ],
)
def test_a_label_is_what_to_do(quotes, sections, label):
    assert best_plan(quoted(serving(), quotes=quotes, **sections)).label == label


def test_a_label_names_the_work_of_each_part():
    quotes = [RENT, quote("h200", "reserved-3y", 2, provider="acme", max_chips=8)]
    inputs = quoted(serving(peak_to_average=1), training(runs_per_year=1), quotes=quotes)
    assert best_plan(inputs).label == "Rent H100 SXM from vendor for train; reserve H200s at acme (3 years) for serve"


def test_a_size_that_the_proposal_set_is_in_its_label():
    proposal = proposing(accelerator="h200", procurement="purchase", chips=64)
    outline = recommend(quoted(serving(), quotes=[quote("h200", "purchase", 30_000)], proposal=proposal))
    assert [plan.label for plan in outline.plans] == ["Buy H200s from vendor", "Buy 64 H200s from vendor"]


def test_a_purchase_with_no_price_is_refused_only_until_it_has_a_quote():
    inputs = quoted(serving(), quotes=[RENT], proposal=proposing(accelerator="h200", procurement="purchase"))
    verdict, action = summary.verdict_and_action(Report(inputs, analyze_inputs(inputs)))
    assert verdict.startswith("Do not buy H200s without a current quote: ")
    assert action.startswith("On the prices that are known, the best plan is to rent")


def test_two_fleets_are_not_compared_by_counts_that_leave_out_rented_chips():
    proposal = proposing(accelerator="h100-sxm", procurement="reserved-3y", chips=64)
    inputs = quoted(serving(peak_to_average=3), quotes=[RENT, quote("h100-sxm", "reserved-3y", 2)], proposal=proposal)
    result = analyze_inputs(inputs)
    assert {holding.kind for holding in result.best.holdings} == {"contract", "on-demand"}
    assert "chip-hours" in result.proposed.because
    assert "chips against" not in result.proposed.because


@pytest.mark.parametrize(
    ("share", "said"),
    [(1.0, "all of the time is weights"), (0.998, "nearly all of the time is weights"), (0.6, "is weights, at 60%")],
)
def test_the_only_part_is_not_called_the_largest(share, said):
    assert largest_part_of_a_token("B200", "Weights", share).endswith(said)
