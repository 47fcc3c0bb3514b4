"""Plans written by hand, as a sponsor or a record would give them."""

from dataclasses import replace

import pytest

from cases import FLAT_PRICES, NO_OVERHEADS, quote, quoted, serving, training
from silicon_playbook.decision.market import market_for
from silicon_playbook.demand.replicas import fast_enough
from silicon_playbook.demand.runs import arrangements
from silicon_playbook.demand.schedule import RunDemand
from silicon_playbook.demand.serving import Deployment, ServingDemand
from silicon_playbook.demand.work import Work
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.limits import Violation
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import Holding, in_hand

YEAR = Span(0, 12)
TWO_CHIPS = serving(average_requests_per_second=0.1, spare_replicas=1)
CONTRACT = quote("h100-sxm", "reserved-1y", 2)


def market(offer, work=TWO_CHIPS, finance=None, **sections):
    finance = FLAT_PRICES | {"horizon_years": 1, "discount_rate": 0} | (finance or {})
    scenario = Scenario(quoted(work, quotes=[offer], finance=finance, assumptions=NO_OVERHEADS, **sections))
    return scenario, market_for(scenario.inputs.catalogue.accelerators["h100-sxm"], scenario).offers[0]


def served(scenario, offer, span=YEAR):
    replica = fast_enough(scenario.profile.workloads[0], offer.accelerator, 1, scenario)[0]
    return Work(serving=(ServingDemand(Deployment((replica,)), span),))


def holding(scenario, offer, chips, span=YEAR, work=None):
    pool = Pool(offer.accelerator, (Holding(offer, chips, span),), work=work or served(scenario, offer))
    return evaluate((pool,), scenario)


def test_a_sound_plan_breaks_nothing_and_pays_for_all_that_it_holds():
    evaluation = holding(*market(CONTRACT), 5)
    assert (evaluation.violations, evaluation.expected_cost) == ([], pytest.approx(87_600, abs=0.005))


def test_too_few_chips():
    assert holding(*market(CONTRACT), 1).violations == [Violation("supply", "holdings", 2, 1, "chips")]


def test_chips_that_end_before_the_work_does():
    half_year = market(quote("h100-sxm", "reserved", 2, term_months=6))
    assert holding(*half_year, 2, Span(0, 6)).violations == [Violation("supply", "holdings", 2, 0, "chips")]


def test_more_than_the_seller_has():
    scenario, offer = market(CONTRACT | {"max_chips": 4})
    assert holding(scenario, offer, 5).violations == [Violation("supply", offer.id, 5, 4, "chips")]


def test_a_sellers_supply_is_shared_by_all_the_pools():
    scenario, offer = market(CONTRACT | {"max_chips": 4})
    idle = Pool(offer.accelerator, (Holding(offer, 3, YEAR),))
    plan = (replace(idle, work=served(scenario, offer)), idle)
    assert evaluate(plan, scenario).violations == [Violation("supply", offer.id, 6, 4, "chips")]


def test_more_than_the_room_can_power():
    room = {"site": "own", "power_limit_kw": 15}
    assert holding(*market(quote("h100-sxm", "purchase", 30_000), facility=room), 16).violations == [
        Violation("power", "facility.power_limit_kw", pytest.approx(20.4), 15, "kW")
    ]


def test_more_than_the_budget():
    assert holding(*market(CONTRACT, finance={"budget": 30_000}), 2).violations == [
        Violation("budget", "finance.budget", pytest.approx(35_040), 30_000, "USD")
    ]


def test_chips_before_they_can_be_had():
    assert holding(*market(CONTRACT | {"available_from": "2027-04-01"}), 2).violations == [
        Violation("deadline", "proposal.start", 3, 0, "months")
    ]


def test_overflow_before_it_can_be_had():
    scenario = Scenario(
        quoted(
            TWO_CHIPS,
            quotes=[CONTRACT, quote("h100-sxm", "on-demand", 3, available_from="2027-04-01")],
            finance={"horizon_years": 1},
        )
    )
    offers = market_for(scenario.inputs.catalogue.accelerators["h100-sxm"], scenario).offers
    hourly, signed = sorted(offers, key=lambda offer: offer.committed)
    pool = Pool(signed.accelerator, (Holding(signed, 1, YEAR),), hourly, served(scenario, signed))
    assert evaluate((pool,), scenario).violations == [Violation("deadline", "proposal.start", 3, 0, "months")]


@pytest.mark.parametrize("spans", [[], [Span(0, 6)], [Span(3, 12)], [Span(0, 3), Span(6, 12)]])
def test_work_that_is_left_undone(spans):
    scenario, offer = market(quote("h100-sxm", "on-demand", 2))
    work = Work(serving=tuple(served(scenario, offer, span).serving[0] for span in spans))
    assert evaluate((Pool(offer.accelerator, (), offer, work),), scenario).violations == [
        Violation("deadline", "workloads.serve", 1, 0, "gaps")
    ]


def test_a_run_on_too_few_chips_for_its_deadline():
    scenario, offer = market(CONTRACT, training(runs_per_year=1, deadline_days=10))
    runs = arrangements(scenario.profile.workloads[0], offer.accelerator, False, None, scenario)
    run = next(run for run in runs if run.chips == 8)
    assert 10 < run.planned_days < 30
    assert holding(scenario, offer, 8, work=Work(runs=(RunDemand(run, YEAR),))).violations == [
        Violation("deadline", "workloads.train.deadline_days", run.planned_days, 10, "days")
    ]


def test_a_replica_that_is_too_slow():
    loose, offer = market(CONTRACT)
    scenario, offer = market(CONTRACT, TWO_CHIPS | {"max_tpot_ms": 2})
    (replica,) = served(loose, offer).serving[0].deployment.replicas
    slow = Deployment((replace(replica, workload=scenario.profile.workloads[0]),))
    (violation,) = holding(scenario, offer, 64, work=Work(serving=(ServingDemand(slow, YEAR),))).violations
    assert (violation.gate, violation.limit, violation.allowed) == ("latency", "workloads.serve.max_tpot_ms", 2)
    assert violation.needed > 4.8, "reading 16 GB of weights at 3.35 TB/s"


def test_fewer_chips_than_the_sellers_minimum():
    assert [found.gate for found in holding(*market(CONTRACT | {"min_chips": 16}), 2).violations] == ["supply"]


def test_a_term_that_is_cut_short_is_owed_or_refused():
    evaluation = holding(*market(quote("h100-sxm", "reserved-3y", 2)), 2, YEAR)
    assert evaluation.violations or evaluation.expected_cost == pytest.approx(105_120, abs=0.005)


def test_a_commitment_that_is_left_out_is_owed_or_refused():
    signed = {
        "accelerator": "h200",
        "provider": "old",
        "chips": 1,
        "price": 4,
        "per": "chip-hour",
        "ends": "2027-12-31",
    }
    scenario, offer = market(CONTRACT, commitments=[signed])
    without, (held,) = holding(scenario, offer, 2), in_hand(scenario)
    whole = evaluate((*without.plan, Pool(held.accelerator, held.holdings)), scenario)
    assert (whole.violations, whole.expected_cost) == ([], pytest.approx(70_080, abs=0.005))
    assert without.violations or without.expected_cost == pytest.approx(70_080, abs=0.005)
