"""Advice on contracts, on what is in hand, and on RL and batch work."""

import pytest
from ruamel.yaml import YAML

from guidance_cases import advice, chat, reserved, small_report

RL = {"name": "rl", "kind": "rl", "model": "llama-3.1-8b", "rollouts": "20M", "input_tokens": 1000}
RL |= {"output_tokens": 2000, "deadline_days": 20, "run_dates": ["2027-01-01", "2027-07-01", "2028-01-01"]}
BATCH = {"name": "batch", "kind": "batch", "model": "llama-3.1-8b", "requests_per_month": "2B"}
BATCH |= {"input_tokens": 1000, "output_tokens": 300}
OWNED = [{"accelerator": "h100-sxm", "chips": 8}]


def risk(report, name):
    return next(risk for risk in report.result.checklists.plans[0].risks if risk.id == name)


def checks(report):
    checklists = report.result.checklists
    groups = (*checklists.plans[0].dimensions, *checklists.rules_of_thumb)
    return {check.title: check for group in groups for check in group.checks}


@pytest.mark.parametrize("months", [12, 24])
def test_a_first_contract_stakes_its_prepayment_and_its_ramp_less_credits(months):
    ramp = [{"from": "2027-01-01", "chips": 64}, {"from": "2027-07-01", "chips": 128}]
    quote = reserved(24, ramp=ramp, prepayment="20%", discount="10%", credits=50_000)
    report = small_report(chat(), quotes=[quote], months=months)
    assert risk(report, "lock_in").at_stake == pytest.approx((64 * 6 + 128 * 18) * 730 * 1.8 - 50_000)
    assert "prepaid" in report.result.adoption.vendor_terms[-1].text


def test_what_was_signed_before_is_not_at_stake():
    signed = {"accelerator": "h100-sxm", "provider": "aws", "chips": 64, "price": 3, "per": "chip-hour"}
    report = small_report(chat(), quotes=[reserved(24)], commitments=[{**signed, "ends": "2029-06-30"}])
    assert (risk(report, "lock_in").at_stake, risk(report, "supply").at_stake) == (0, 0)
    assert risk(report, "supply").why.endswith("are in hand.")
    assert (report.result.adoption.route, report.result.adoption.vendor_terms) == ("start", ())


def test_owned_chips_beside_a_new_contract_still_need_their_room():
    report = small_report(chat(), quotes=[reserved(24)], owned=OWNED, facility={"site": "own", "power_limit_kw": 100})
    assert report.result.best.placements[0].site == "cloud"
    assert "room" in risk(report, "facility").why.replace("No machine room", "")
    assert "Facilities" in [owner.name for owner in report.result.adoption.owners]
    owning = next(rule for rule in report.result.checklists.rules_of_thumb if rule.id == "owning")
    assert owning.comparison.startswith("The best plan owns hardware.")


def test_a_later_start_that_was_asked_for_is_no_slip():
    report = small_report(chat(starts="2027-07-01"), quotes=[reserved(18)])
    assert checks(report)["The work starts on time"].value == 0
    assert report.result.adoption.next_step.endswith("sign on 1 Jul 2027.")


def test_the_profiles_own_assumption_sets_the_supply_stake():
    report = small_report(chat(), quotes=[reserved(24)], assumptions={"shortfall_premium": 3})
    assert risk(report, "supply").at_stake == pytest.approx(report.result.best.tco / 24 * 3 * 2)


def test_dated_rl_runs_count_towards_the_value_of_speed():
    report = small_report(RL, quotes=[reserved(24)], finance={"value_of_a_day": 1000})
    assert "is worth $15k a year" in checks(report)["Iteration speed is worth real money"].figure


@pytest.mark.parametrize(("workload", "answer"), [(RL, "NVIDIA GPUs"), (BATCH, "H100, Inferentia 2 or A10G")])
def test_new_kinds_have_a_usual_answer_even_in_a_tree_that_does_not_name_them(workload, answer):
    report, tree = small_report(workload, quotes=[reserved(24)]), "catalogue.checklists.usual_answers.branches"
    branches = report.inputs.catalogue.checklists.usual_answers.branches
    older = {tree: tuple(branch for branch in branches if branch.when.one_of != (workload["kind"],))}
    assert report.result.checklists.usual_answers[0].answer == answer
    assert advice(report, older)[0].usual_answers[0].answer == answer


@pytest.mark.slow
@pytest.mark.parametrize(("workload", "marks"), [(RL, 2), (BATCH, 1)])
def test_the_predicted_speed_entered_in_the_pilots_block_changes_no_speed(workload, marks):
    before = small_report(workload, quotes=[reserved(24)]).result
    assert [mark.bound for mark in before.adoption.pass_marks] == ["at least"] * marks
    rate = f"tokens_per_second: {before.adoption.pass_marks[0].predicted}"
    block = YAML(typ="safe").load(before.adoption.pilots_yaml.replace("# tokens_per_second:", rate))
    after = small_report(workload, quotes=[reserved(24)], **block).result
    was, now = before.best.placements[0], after.best.placements[0]
    assert now.grade == "measured"
    if was.training:
        assert now.training.pilot.tokens_per_second == pytest.approx(was.training.pilot.tokens_per_second)
        assert now.training.generating.output_tokens_per_second == pytest.approx(
            was.training.generating.output_tokens_per_second, rel=0.1
        )
    else:
        assert now.serving.output_tokens_per_second == pytest.approx(was.serving.output_tokens_per_second, rel=0.01)


def test_a_model_that_shares_a_chip_is_marked_as_if_alone_on_it():
    report, serving = small_report(chat(), quotes=[reserved(24)]), "plans.0.placements.0.serving"
    shared = {f"{serving}.share_of_chip": 0.25, f"{serving}.output_tokens_per_second": 500}
    output, token, *_ = advice(report, findings={**shared, "confidence.flip_points": ()})[1].pass_marks
    assert (output.predicted, output.mark, token.mark) == (2000, 1600, 12.5)
