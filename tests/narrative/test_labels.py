"""A plan's label says what runs where, and a verdict on a plan with no price says that it has none."""

import pytest

from cases import best_plan, quote, quoted, serving, training
from silicon_playbook.narrative import summary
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
