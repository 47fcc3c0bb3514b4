"""Each kind of answer, reached on its merits with the bundled catalogue and prices."""

import pytest

from cases import PASSED, best_plan, case, quote, quoted, serving, sources, training
from examples import PROFILES, example_report
from silicon_playbook.load import load_inputs
from silicon_playbook.study import analyze_inputs, recommend

STEADY = serving(model="llama-3.1-70b", precisions=["fp8"], average_requests_per_second=300, peak_to_average=1.1)


@pytest.mark.slow
def test_years_of_steady_load_in_a_cheap_room_are_owned():
    room = {"site": "own", "power_price_per_kwh": 0.05, "pue": 1.2}
    plan = best_plan(case(STEADY, finance={"horizon_years": 6}, facility=room))
    assert sources(plan)["serve"][1] == "purchase"


@pytest.mark.slow
def test_a_year_of_steady_load_is_reserved():
    assert sources(best_plan(case(STEADY, finance={"horizon_years": 1})))["serve"][1] == "reserved-1y"


def test_an_occasional_run_is_rented_on_demand():
    assert sources(best_plan(case(training(runs_per_year=2))))["train"][1] == "on-demand"


@pytest.mark.slow
def test_a_light_load_on_public_weights_goes_per_token():
    light = {
        "name": "serve",
        "kind": "serving",
        "model": "llama-3.3-70b",
        "own_weights": False,
        "average_requests_per_second": 0.2,
    }
    assert sources(best_plan(case(light)))["serve"][1] == "per-token"


@pytest.mark.slow
def test_a_cheaper_platform_is_piloted_first_and_then_adopted():
    sections = {"consider": {"providers": ["gcp"]}, "team": {"frameworks": ["jax"]}}
    work = training(tokens="2T", deadline_days=30, runs_per_year=10)
    result = analyze_inputs(case(work, **sections))
    (placement,) = result.best.placements
    assert (result.recommendation.verdict, placement.platform) == ("pilot", "xla")
    assert result.plan(result.recommendation.fallback).platforms == ("cuda",)
    assert result.confidence.pilot.gain_over_proven > result.confidence.pilot.cost > 0

    pilot = {"accelerator": placement.accelerator, "workload": "train", "chips": placement.chips}
    assert recommend(case(work, pilots=[pilot | {"checks": PASSED}], **sections)).verdict == "proceed"
    unfinished = pilot | {"checks": PASSED | {"numerics": "unknown"}}
    assert recommend(case(work, pilots=[unfinished], **sections)).verdict == "pilot"


@pytest.mark.slow
def test_wafers_win_the_sweeps_at_a_low_enough_quote_and_serving_stays_on_gpus():
    assert "cerebras" not in best_plan(load_inputs(PROFILES["research-sweeps-150b"])).platforms
    plan = best_plan(load_inputs(PROFILES["research-sweeps-150b"], None, ["quotes.0.price=10k"]))
    assert sources(plan)["sweeps"] == ("cs-3", "purchase")
    assert plan.platforms == ("cerebras", "cuda")


@pytest.mark.slow
def test_a_port_is_paid_once_and_can_make_a_second_workload_follow():
    quotes = [quote("h100-sxm", "on-demand", 4), quote("mi300x", "on-demand", 1)]
    small, large = training(name="small", tokens="20B"), training(name="large", tokens="1T", runs_per_year=10)
    assert best_plan(quoted(small, quotes=quotes)).platforms == ("cuda",)
    both = best_plan(quoted(small, large, quotes=quotes))
    assert both.platforms == ("rocm",)
    assert both.costs["porting"] == pytest.approx(best_plan(quoted(large, quotes=quotes)).costs["porting"])


def test_training_workloads_take_turns_on_one_committed_fleet():
    quotes = [quote("h100-sxm", "reserved-1y", 2)]
    both = best_plan(quoted(training(name="one"), training(name="two"), quotes=quotes))
    assert [placement.shared_with for placement in both.placements] == [("two",), ("one",)]
    assert both.costs["rent"] == pytest.approx(best_plan(quoted(training(), quotes=quotes)).costs["rent"])


def test_a_peaky_load_gets_a_committed_base_with_peaks_on_demand():
    quotes = [quote("h100-sxm", "reserved-1y", 2), quote("h100-sxm", "on-demand", 4.5)]
    (placement,) = best_plan(
        quoted(serving(average_requests_per_second=500, peak_to_average=3), quotes=quotes)
    ).placements
    assert placement.peak_price.amount == 4.5
    assert 0 < placement.committed_chips_by_year[0] < placement.chips / 2


@pytest.mark.parametrize(("quoted_limit", "room"), [({"max_chips": 24}, {}), ({}, {"power_limit_kw": 35})])
def test_a_base_stops_at_what_can_be_had_and_the_rest_is_rented(quoted_limit, room):
    quotes = [quote("h100-sxm", "purchase", 15_000, **quoted_limit), quote("h100-sxm", "on-demand", 6)]
    work = serving(average_requests_per_second=2000, peak_to_average=1.2)
    (placement,) = best_plan(quoted(work, quotes=quotes, facility={"site": "own", **room})).placements
    assert (placement.committed_chips_by_year, placement.peak_price.amount) == ((24, 24, 24), 6)


def test_a_valuable_day_buys_a_larger_fleet():
    def chips(value):
        inputs = quoted(training(), quotes=[quote("h100-sxm", "reserved-1y", 2)], finance={"value_of_a_day": value})
        return best_plan(inputs).placements[0].chips

    assert chips(0) < chips("20k") < chips("500k")


def test_hardware_in_hand_is_used_before_anything_is_rented():
    plan = best_plan(case(training(runs_per_year=12), owned=[{"accelerator": "h100-sxm", "chips": 16}]))
    assert (plan.placements[0].provider, plan.costs["hardware"], plan.status_quo) == ("owned", 0, True)


def test_hardware_in_hand_is_not_promised_twice():
    workloads = serving(name="one"), serving(name="two")
    plan = best_plan(
        quoted(
            *workloads,
            quotes=[quote("h100-sxm", "on-demand", 9)],
            owned=[{"accelerator": "h100-sxm", "chips": 8}],
        )
    )
    (capacity,) = plan.capacity
    assert [holding.chips_by_month for holding in plan.holdings if holding.kind == "owned"] == [(8,) * 36]
    assert capacity.needed["one"][0] + capacity.needed["two"][0] - capacity.overflow[0] <= 8 + 1e-3


def test_hardware_in_hand_bridges_a_wait_only_with_what_its_other_work_leaves():
    inputs = quoted(
        serving(),
        training(runs_per_year=24),
        quotes=[quote("h100-sxm", "on-demand", 9), quote("gh200", "purchase", 30_000, lead_time_months=6)],
        owned=[{"accelerator": "h100-sxm", "chips": 8}],
        assumptions={"pretraining_slowdown": 1},
    )
    train, serve = (plan := best_plan(inputs)).placements
    assert (train.chips_in_hand, serve.accelerator) == (8, "gh200")
    assert serve.bridge == "NVIDIA H100 SXM, already owned, with the rest on demand at vendor"
    old = next(capacity for capacity in plan.capacity if capacity.accelerator == "h100-sxm")
    # The runs take all eight chips, so serving is rented for as much of the month as they last.
    assert old.overflow[0] == pytest.approx(old.needed["serve"][0] * old.needed["train"][0] / 8, abs=1e-3)


def test_topping_up_hardware_in_hand_at_its_best_terms_is_the_status_quo():
    inputs = quoted(
        serving(average_requests_per_second=400, peak_to_average=1.2),
        quotes=[quote("h100-sxm", "on-demand", 9), quote("h100-sxm", "purchase", 20_000)],
        owned=[{"accelerator": "h100-sxm", "chips": 8}],
    )
    best, rented, *_ = recommend(inputs).plans
    assert (best.status_quo, rented.status_quo, rented.costs["hardware"]) == (True, False, 0)
    assert best.costs["hardware"] > 0
    assert rented.saving == pytest.approx(best.tco - rented.tco)


@pytest.mark.parametrize("work", [serving(average_requests_per_second=900), training(tokens="1T", runs_per_year=15)])
def test_hardware_in_hand_is_added_to_in_whole_servers(work):
    quotes = [quote("h100-sxm", "purchase", 200_000, per="node", chips=8)]
    (placement,) = best_plan(quoted(work, quotes=quotes, owned=[{"accelerator": "h100-sxm", "chips": 13}])).placements
    assert (placement.chips_in_hand, placement.chips % 8, placement.committed_chips_by_year[0] % 8) == (13, 5, 5)


def test_runs_overlap_only_when_a_year_cannot_hold_them():
    def overlap(runs_per_year):
        inputs = quoted(
            training(tokens="1T", runs_per_year=runs_per_year), quotes=[quote("h100-sxm", "reserved-1y", 2)]
        )
        (placement,) = best_plan(inputs).placements
        assert placement.days * runs_per_year <= 365 * placement.training.concurrent_runs
        return placement.training.concurrent_runs

    assert overlap(18) == 1 < overlap(400)


def test_power_binds_the_plan_as_a_whole():
    quotes = [quote("h100-sxm", "purchase", 10_000), quote("h100-sxm", "on-demand", 9)]
    workloads = serving(name="one", dedicated=True), serving(name="two", dedicated=True)

    def procurements(limit_kw):
        plan = best_plan(quoted(*workloads, quotes=quotes, facility={"power_limit_kw": limit_kw}))
        assert plan.it_load_kw <= limit_kw
        return sorted(placement.procurement for placement in plan.placements)

    assert procurements(21) == ["purchase", "purchase"]
    assert procurements(11) == ["on-demand", "purchase"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "setting", "gate"),
    [
        ("frontier-70b", "finance.budget=1M", "budget"),
        ("realtime-assistant", "workloads.assistant.max_tpot_ms=0.001", "latency"),
        ("sovereign-bank", "facility.power_limit_kw=2", "power"),
        ("sovereign-bank", "facility.rack_limit_kw=1", "rack"),
        ("trainium-migration", "workloads.continued-pretraining.deadline_days=0.01", "deadline"),
    ],
)
def test_none_names_the_limit_and_a_change_that_really_lifts_it(example, setting, gate):
    result = example_report(example, setting).result
    assert (result.recommendation.verdict, result.recommendation.plan, result.plans) == ("none", None, ())
    remedy = result.recommendation.remedies[0]
    assert remedy.gate == gate
    assert recommend(load_inputs(PROFILES[example], None, [setting, *remedy.settings])).verdict != "none"
