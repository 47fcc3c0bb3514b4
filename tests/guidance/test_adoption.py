from datetime import date

import pytest
from ruamel.yaml import YAML

from examples import example_report, profile_of, report_of
from guidance_cases import advice, pilot_report
from silicon_playbook.guidance.adoption.marks import rounded
from silicon_playbook.load import load_inputs
from silicon_playbook.result.confidence import FlipPoint, PriceTarget, TargetPrice

pytestmark = pytest.mark.slow

SPEED = "assumptions.speed:continued-pretraining:trainium2"
PORTING = "team.porting_months.neuron"
RUN = "plans.0.placements.0.training"


def flip(key, direction, value):
    return FlipPoint(
        key=key,
        label="",
        direction=direction,
        value=value,
        holds_at=value,
        flips_at=value,
        probability=None,
        plan="other",
        plan_label="H100",
    )


def marks(*flips):
    """For a run on 32 chips that is predicted at 100,000 tokens a second, and a port of 4 months."""
    run = {f"{RUN}.pilot.chips": 32, f"{RUN}.pilot.tokens_per_second": 1e5}
    return advice(pilot_report(), {"profile.pilots": ()}, {**run, "confidence.flip_points": flips})[1].pass_marks


@pytest.mark.parametrize(
    ("flips", "mark", "flips_at"),
    [
        ((), 80_000, None),
        ((flip(SPEED, "below", 0.6),), 80_000, 60_000),
        ((flip(SPEED, "below", 0.9132),), 91_400, 91_320),
        ((flip(SPEED, "above", 0.9),), 80_000, None),
    ],
)
def test_throughput_must_be_within_a_fifth_of_the_prediction_and_above_the_flip(flips, mark, flips_at):
    throughput = marks(*flips)[0]
    assert (throughput.bound, throughput.predicted, throughput.mark) == ("at least", 100_000, mark)
    assert throughput.flip == pytest.approx(flips_at)


@pytest.mark.parametrize(
    ("flips", "cap"),
    [((), 4.8), ((flip(PORTING, "above", 9),), 4.8), ((flip(PORTING, "above", 4.357),), 4.35)],
)
def test_porting_is_capped_short_of_its_flip(flips, cap):
    porting = marks(*flips)[-1]
    assert (porting.bound, porting.predicted, porting.mark) == ("at most", 4, cap)


@pytest.mark.parametrize(("predicted_ms", "mark_ms"), [(2, 2.5), (4.5, 5)])
def test_a_service_is_held_to_its_predicted_speed_and_to_the_limit(predicted_ms, mark_ms):
    changes = {"plans.0.placements.0.tpot_ms": predicted_ms, "confidence.flip_points": ()}
    _, adoption = advice(example_report("realtime-assistant"), findings=changes)
    assert [mark.mark for mark in adoption.pass_marks[:2]] == [mark_ms, 400]


def test_marks_are_rounded_on_the_strict_side():
    assert [rounded(56_012, up=True), rounded(4.739, up=False), rounded(0.1 * 3, up=True)] == [
        56_100,
        4.73,
        0.3,
    ]


def test_a_pilot_is_dated_from_the_start():
    adoption = pilot_report().result.adoption
    assert adoption.route == "pilot"
    assert {phase.id: (phase.starts_on, phase.ends_on) for phase in adoption.phases} == {
        "trial": (date(2027, 1, 1), date(2027, 1, 15)),
        "pilot": (date(2027, 1, 1), date(2027, 3, 1)),
        "terms": (date(2027, 4, 10), date(2027, 5, 1)),
        "port": (date(2027, 1, 1), date(2027, 5, 1)),
        "interim": (date(2027, 1, 1), date(2027, 5, 1)),
        "rollout": (date(2027, 5, 1), date(2027, 5, 29)),
    }
    assert adoption.caveat is None
    assert len(adoption.porting_checks) == 6
    terms = {term.name: term.text for term in adoption.vendor_terms}
    assert "$0.40 a chip-hour or less" in terms["Target price"]
    assert "$216k" in terms["Porting help"]


def test_hiring_comes_before_the_trial():
    settings = ("quotes.0.price=0.4", "pilots.0.checks.scale=unknown", "team.hiring_months=2")
    adoption = example_report("trainium-migration", *settings).result.adoption
    assert [(p.id, p.starts_on) for p in adoption.phases if p.id in ("hire", "trial")] == [
        ("hire", date(2027, 1, 1)),
        ("trial", date(2027, 3, 1)),
    ]


def test_a_platform_that_has_passed_its_pilot_is_not_piloted_again():
    changes = {
        "plans.0.proven": True,
        "plans.0.ports.0.piloted": True,
        "plans.0.ports.0.pilot_months": 0,
        "plans.0.placements.0.grade": "measured",
    }
    _, adoption = advice(pilot_report(), findings=changes)
    assert adoption.route == "migrate"
    assert [phase.id for phase in adoption.phases] == ["port", "interim", "terms", "rollout"]
    assert adoption.pilots_yaml is None


def test_a_purchase_is_tried_before_the_start():
    adoption = example_report("sovereign-bank").result.adoption
    assert [phase.id for phase in adoption.phases] == ["terms", "trial", "delivery", "rollout"]
    assert adoption.next_step == (
        "Ask sellers for a written quote and terms. Run a 14-day trial of “documents” on B200s."
        " The costs assume that you then sign on 1 Apr 2027. If that leaves too little time, move the start."
    )
    assert [phase.steps[-1] for phase in adoption.phases[:2]] == [
        f"Allow {days} days for this. If less is left before 1 Apr 2027, give the profile a later start."
        for days in (21, 14)
    ]
    assert "Facilities" in [owner.name for owner in adoption.owners]
    assert "Cooling" in [runbook.name for runbook in adoption.runbooks]


def test_a_small_job_on_a_known_platform_just_starts():
    adoption = example_report("startup-finetune").result.adoption
    assert (adoption.route, [phase.id for phase in adoption.phases]) == ("start", ["start"])
    assert adoption.vendor_terms == adoption.owners == adoption.runbooks == adoption.porting_checks == ()


def test_no_plan_gets_the_steps_that_would_lift_the_limit():
    result = example_report("sovereign-bank", "finance.budget=100k").result
    assert (result.adoption.route, result.checklists.largest_risks) == ("unblock", ())
    assert "raise the budget to €" in result.adoption.next_step
    assert result.adoption.phases[0].owner == "Finance"
    assert result.adoption.pass_marks == ()


def bids_over_budget(*cuts):
    """Each is the cut for one plan over the budget, and the labels of its prices."""
    report = example_report("frontier-70b", "finance.budget=$1M")
    key = report.result.over_budget[0].placements[0].price.key
    targets = tuple(
        TargetPrice(
            plan=plan.id,
            cut=cut,
            prices=tuple(PriceTarget(key=key, label=label, now=2, target=1) for label in labels),
            wins_as=None,
        )
        for plan, (cut, labels) in zip(report.result.over_budget, cuts, strict=False)
    )
    return advice(report, findings={"confidence.target_prices": targets})[1]


def test_nobody_is_sent_to_ask_for_99_percent_off():
    adoption = bids_over_budget((0.99, ["X"]))
    assert adoption.vendor_terms == ()
    assert "Procurement" not in [phase.owner for phase in adoption.phases]


def test_a_bid_leaves_out_a_price_that_need_not_move():
    (term,) = bids_over_budget((0.2, ["Needed"]), (0.2, ["Needed", "Needless"])).vendor_terms
    assert "20% off (Needed," in term.text
    assert "Needless" not in term.text


def pasted(tmp_path, example, block):
    path = tmp_path / "profile.yaml"
    written = profile_of(example).read_text(encoding="utf-8").partition("\npilots:")[0]
    path.write_text(f"{written}\n{block}", encoding="utf-8")
    return path


@pytest.mark.parametrize("example", ["trainium-migration", "sovereign-bank", "realtime-assistant", "edge-kiosks"])
def test_the_pilots_block_reads_back_with_nothing_measured_or_passed(tmp_path, example):
    result = (pilot_report() if example == "trainium-migration" else example_report(example)).result
    (pilot,) = load_inputs(pasted(tmp_path, example, result.adoption.pilots_yaml), None).profile.pilots
    placement = result.best.placements[0]
    assert pilot.workload == placement.workload
    assert (pilot.accelerator, pilot.provider) == ((placement.accelerator, None) if placement.chips else (None, "groq"))
    assert {pilot.tokens_per_second, pilot.tpot_ms, pilot.ttft_ms, pilot.fallback_share} == {None}
    assert set(pilot.checks.values()) <= {"unknown"}


def test_the_block_proves_nothing_until_it_is_filled_in(tmp_path):
    before = example_report("groq-contract").result
    block = before.adoption.pilots_yaml
    blank = report_of(pasted(tmp_path, "groq-contract", block)).result
    assert (blank.recommendation.verdict, blank.best.tco) == ("pilot", before.best.tco)
    filled = block.replace(": unknown", ": pass").replace("# tpot_ms:", "tpot_ms: 3.5")
    after = report_of(pasted(tmp_path, "groq-contract", filled)).result
    assert (after.recommendation.verdict, after.best.placements[0].grade) == ("proceed", "measured")


@pytest.mark.parametrize("name", ['a: "b" # c', "yes", "1e3", "模型 🙂", "it's \\ [x]"])
def test_any_workload_name_survives_the_block(name):
    renamed = {
        "plans": pilot_report().result.plans[:1],
        "plans.0.placements.0.workload": name,
        "recommendation.status_quo": None,
    }
    _, adoption = advice(pilot_report(), {"profile.workloads.0.name": name}, renamed)
    assert YAML(typ="safe").load(adoption.pilots_yaml)["pilots"][0]["workload"] == name
