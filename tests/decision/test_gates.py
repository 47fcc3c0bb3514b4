import pytest

from cases import PASSED, best_plan, case, every_candidate, quote, quoted, reason_for, serving, training
from examples import example_report
from silicon_playbook.planning.allotment import block_weeks
from silicon_playbook.planning.plan import Pool
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.study import analyze_inputs, recommend


def fleets(inputs):
    """The pool in which each candidate's work ends up."""
    parts = (candidate.plan[-1] for candidate in every_candidate(Scenario(inputs), thorough=False))
    return [part for part in parts if isinstance(part, Pool) and part.workloads]


def offers(inputs):
    return [offer for pool in fleets(inputs) for offer in pool.offers]


def only(*accelerators, **consider):
    return {"accelerators": list(accelerators), **consider}


def test_no_marketplace_spot_or_survey_price_is_offered_for_a_large_run():
    inputs = case(training(model="llama-3.1-70b", tokens="4T", deadline_days=60, interruptible=True))
    found, scenario = fleets(inputs), Scenario(inputs)
    assert len(found) > 20
    assert {offer.listing.offer_class for pool in found for offer in pool.offers}.isdisjoint(
        {"marketplace", "cross-check"}
    )
    assert all(offer.procurement != "spot" for pool in found for offer in pool.offers)
    rented = [(demand, pool.overflow) for pool in found if pool.overflow for demand in pool.work.runs]
    assert {bool(block_weeks(demand, offer, scenario)) for demand, offer in rented if demand.run.chips > 512} == {True}


@pytest.mark.slow
def test_spot_is_for_one_node_of_interruptible_work():
    def spot(workload):
        return [offer for offer in offers(case(workload, consider=only("h100-sxm"))) if offer.procurement == "spot"]

    assert spot(training(tokens="1B", interruptible=True))
    assert not spot(training(tokens="1B", interruptible=False))
    assert not spot(serving())


def test_the_profile_can_relax_a_class_limit():
    work, field = training(tokens="1T"), only("h100-sxm", providers=["runpod-community"])
    assert reason_for("h100-sxm", case(work, consider=field)).gate == "supply"
    assert best_plan(case(work, consider=field | {"max_chips": {"marketplace": 512}})).placements[0].chips > 8


def test_an_estimate_is_used_only_where_nothing_better_exists():
    inputs = case(serving(), consider=only("mi300x", "gaudi3"))
    bought = {(offer.accelerator.id, offer.listing.offer_class) for offer in offers(inputs) if offer.bought}
    assert bought == {("mi300x", "list"), ("gaudi3", "estimate")}


@pytest.mark.parametrize(("way", "price"), [("on-demand", 5), ("purchase", 90_000)])
def test_what_resellers_are_reported_to_ask_stands_beside_a_quote(way, price):
    inputs = case(serving(), consider=only("b200"), quotes=[quote("b200", way, price)])
    assert "reseller" in {offer.provider for offer in offers(inputs) if offer.bought}


def test_a_discontinued_machine_counts_only_if_it_is_named():
    kiosk = {"name": "kiosk", "kind": "edge", "model": "llama-3.2-1b", "devices": 10}
    assert "replaced it" in reason_for("mac-mini-m4", case(kiosk)).reason
    assert analyze_inputs(case(kiosk, consider=only("mac-mini-m4"))).best


@pytest.mark.slow
def test_a_bank_is_not_told_to_rack_gaming_cards_or_to_rent():
    result = example_report("sovereign-bank").result
    assert {option.procurement for option in result.options} == {"purchase"}
    gates = {exclusion.accelerator: exclusion.gate for exclusion in result.excluded}
    assert (gates["rtx-4090"], gates["tpu-v6e"], gates["gb200"]) == ("capability", "residency", "cooling")


def test_a_named_consumer_card_is_let_in():
    tune = training(kind="finetuning", method="qlora", tokens="50M")
    assert best_plan(case(tune, consider=only("rtx-4090"))).placements[0].accelerator == "rtx-4090"


def test_owning_one_node_does_not_let_more_past_the_rack_limit():
    sections = {"owned": [{"accelerator": "h100-sxm", "chips": 8}], "facility": {"rack_limit_kw": 5}}
    bought = [o for o in offers(case(training(tokens="1T"), consider=only("h100-sxm"), **sections)) if o.bought]
    assert bought == []


@pytest.mark.slow
def test_a_marketplace_serves_only_when_named():
    def providers(**consider):
        return {offer.provider for offer in offers(case(serving(average_requests_per_second=1), consider=consider))}

    assert "runpod-community" not in providers(procurement=["on-demand"])
    assert providers(providers=["runpod-community"]) == {"runpod-community"}


def test_a_retrofit_lifts_the_cooling_gate_at_a_cost():
    def outline(retrofit):
        room = {"site": "own", "liquid_retrofit": retrofit}
        assumptions = {"own_room_usd_per_kw_month": 0, "liquid_retrofit_usd_per_kw": 1000}
        return recommend(
            case(
                serving(),
                facility=room,
                consider=only("mi355x", procurement=["purchase"]),
                assumptions=assumptions,
            )
        )

    assert outline(False).verdict == "none"
    assert outline(True).plans[0].costs["space"] == pytest.approx(15_800)


@pytest.mark.parametrize(
    ("accelerator", "workload", "team", "gate"),
    [
        ("groq-lpu", training(), {}, "capability"),
        ("meta-mtia", serving(), {}, "capability"),
        ("gaudi3", training(), {"frameworks": ["jax"]}, "framework"),
        ("tpu-v6e", training(needs=["custom-attention"]), {}, "operators"),
        ("a10g", serving(max_tpot_ms=1), {}, "latency"),
    ],
)
def test_an_excluded_accelerator_has_its_reason(accelerator, workload, team, gate):
    assert reason_for(accelerator, case(workload, team=team, consider=only(accelerator))).gate == gate


def test_a_chip_with_no_price_is_excluded_and_never_free():
    inputs = case(serving(), consider=only("l4"))
    unpriced = inputs.prices.model_copy(update={"prices": ()})
    assert reason_for("l4", inputs.model_copy(update={"prices": unpriced})).gate == "price"


def test_a_missing_operator_slows_the_run_unless_a_pilot_clears_it():
    def chips(pilots=(), **changes):
        inputs = quoted(training(**changes), quotes=[quote("tpu-v6e", "reserved-1y", 1)], pilots=list(pilots))
        return best_plan(inputs).placements[0].chips

    cleared = {"accelerator": "tpu-v6e", "workload": "train", "chips": 8, "checks": PASSED}
    assert chips(needs=["custom-router"], fallback_share="5%") > 2 * chips()
    assert chips([cleared], needs=["custom-router"]) == chips()


@pytest.mark.slow
def test_a_service_needs_public_weights_a_live_model_and_a_measured_speed():
    result = example_report("groq-contract").result
    reasons = {
        out.provider: out.reason
        for out in (*result.excluded, *result.excluded_offers)
        if out.procurement == "per-token"
    }
    assert "retired" in reasons["cerebras"]
    assert "not been measured" in reasons["deepinfra"]
    private = example_report("groq-contract", "workloads.assistant.own_weights=true").result
    assert all(option.procurement != "per-token" for option in private.options)


def test_thin_evidence_makes_an_option_dearer():
    def expected_cost(speed):
        inputs = quoted(
            training(tokens="1T"),
            quotes=[quote("h100-sxm", "reserved-1y", 2)],
            assumptions={"speed:train:h100-sxm": speed},
        )
        return best_plan(inputs).expected_cost

    assert expected_cost(1) < expected_cost("0.8 to 1.25") < expected_cost("0.5 to 2")


def test_no_speed_takes_a_run_past_the_dense_peak():
    inputs = quoted(
        training(tokens="1T"),
        quotes=[quote("h100-sxm", "on-demand", 2)],
        assumptions={"speed:train:h100-sxm": 5, "pretraining_slowdown": 1},
    )
    (placement,) = best_plan(inputs).placements
    days_at_peak = 6 * 7.5e9 * 1e12 / (placement.chips * 989.5e12 * 86_400)
    assert placement.mfu == pytest.approx(1)
    assert days_at_peak < placement.training.days_interval.low <= placement.days <= 20


def test_no_speed_takes_a_replica_below_the_bandwidth_floor():
    def placed(speed):
        work, assumptions = serving(precisions=["bf16"]), {"speed:serve:h100-sxm": speed}
        return best_plan(quoted(work, quotes=[quote("h100-sxm", "on-demand", 2)], assumptions=assumptions)).placements[
            0
        ]

    fast, faster = placed(5), placed(10)
    assert fast.serving.single_user_tpot_ms == pytest.approx(fast.bandwidth_floor_ms)
    assert fast.tco == faster.tco


def test_a_serving_pilot_overrides_the_model():
    pilot = {"accelerator": "h100-sxm", "workload": "serve", "chips": 1, "concurrency": 1, "tpot_ms": 12}
    inputs = quoted(
        serving(average_requests_per_second=0.01), quotes=[quote("h100-sxm", "on-demand", 2)], pilots=[pilot]
    )
    (placement,) = best_plan(inputs).placements
    assert (placement.grade, placement.serving.single_user_tpot_ms) == ("measured", pytest.approx(12))
