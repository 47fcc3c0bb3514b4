import json
from dataclasses import replace
from itertools import pairwise

import pytest

from cases import quote, quoted, serving, training
from chapters import run_chapter, words
from silicon_playbook import study
from silicon_playbook.errors import InputError
from silicon_playbook.load import load_inputs
from silicon_playbook.narrative.changes import as_text, waterfall_rows
from silicon_playbook.publish.comparison import Version, compare, diff
from silicon_playbook.publish.digests import engine_digest
from silicon_playbook.publish.records import write_json
from silicon_playbook.report import Report
from workspaces import playbook, read_json, small_workspace, write_profile, write_sheet


@pytest.fixture
def version(tmp_path):
    profile = write_profile(small_workspace(tmp_path) / "tuning.yaml")

    def analysed(number, *settings, prices=(), catalogue=lambda same: same):
        sheets = [write_sheet(tmp_path / "sheet.csv", *prices)] if prices else []
        inputs = load_inputs(profile, tmp_path, settings, sheets)
        inputs = inputs.model_copy(update={"catalogue": catalogue(inputs.catalogue)})
        return Version(number, inputs, study.analyze_inputs(inputs), engine_digest())

    return analysed


def steps(changes):
    return {step.cause: step.amount for step in changes.waterfall}


def tco(version):
    return version.result.plans[0].tco


def page(changes, version, folder):
    write_json(folder / "changes.json", changes)
    return " ".join(words(run_chapter("changes", Report(version.inputs, version.result, folder)).page).split())


def from_an_earlier_release(version, dearer_by):
    best, *rest = version.result.plans
    plans = (best.model_copy(update={"tco": best.tco + dearer_by}), *rest)
    return replace(version, number=1, result=version.result.model_copy(update={"plans": plans}), engine="earlier")


def slower_h100(catalogue):
    chip = catalogue.accelerators["h100-sxm"]
    slower = chip.model_copy(update={"bf16_tflops": chip.bf16_tflops / 2, "fp8_tflops": chip.fp8_tflops / 2})
    return catalogue.model_copy(update={"accelerators": {**catalogue.accelerators, "h100-sxm": slower}})


@pytest.mark.build
def test_the_diff_names_the_price_that_changed_the_decision(story):
    text = playbook(story.folder, "diff", "tuning").stdout
    assert "The cause is one price: NVIDIA H200" in text
    assert "from $6.00 a chip-hour to $1.25 a chip-hour" in text
    changes = json.loads(playbook(story.folder, "diff", "tuning", "v1", "2", "--json").stdout)
    old, new = (read_json(story.folder / f"reports/tuning/v{n}/results.json")["plans"][0]["tco"] for n in (1, 2))
    assert [step["amount"] for step in changes["waterfall"]] == [new - old, 0, 0, 0]
    assert [move["key"] for move in changes["deciding_prices"]] == ["price:h200:rival:on-demand"]
    assert changes["moves"] == changes["deciding_prices"]


@pytest.mark.slow
def test_a_price_cut_that_raises_the_total_says_that_the_runs_end_sooner():
    def version(number, price):
        work, offers = training(tokens="1T", deadline_days=60), [quote("h100-sxm", "reserved-3y", price)]
        inputs = quoted(work, quotes=offers, finance={"value_of_a_day": 30_000})
        return Version(number, inputs, study.analyze_inputs(inputs), engine_digest())

    sized = [version(number, price) for number, price in enumerate((3.0, 2.8, 2.6, 2.4, 2.2), 1)]
    old, new = next(pair for pair in pairwise(sized) if tco(pair[1]) > tco(pair[0]))
    text = as_text(compare(old, new, []))
    assert "Yet the expected cost, which ranks the plans, fell" in text
    assert "The new plan wins because its runs end sooner" in text


@pytest.mark.build
def test_versions_may_be_compared_in_either_order(story):
    forwards, backwards = (diff("tuning", *pair, workspace=story.folder) for pair in ((1, 2), (2, 1)))
    assert backwards.change == -forwards.change > 0


@pytest.mark.build
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("tunning",), "did you mean 'tuning'"),
        (("../reports/tuning",), "unknown proposal"),
        (("tuning", 1, 7), "no v7; it has v1, v2"),
        (("odd",), "no version before v1"),
    ],
)
def test_what_cannot_be_compared_is_refused(story, arguments, message):
    with pytest.raises(InputError, match=message):
        diff(*arguments, workspace=story.folder)


@pytest.mark.slow
def test_each_cause_gets_what_it_moves_and_the_steps_add_up(version):
    cut, more = [("h100-sxm", "acme", 1.5)], "workloads.tune.tokens=40B"
    old, slower = version(1), version(0, catalogue=slower_h100)
    cheaper, new = (
        version(0, prices=cut, catalogue=slower_h100),
        version(2, more, prices=cut, catalogue=slower_h100),
    )
    changes = compare(old, new, [])
    assert steps(changes) == pytest.approx(
        {
            "catalogue": tco(slower) - tco(old),
            "prices": tco(cheaper) - tco(slower),
            "profile": tco(new) - tco(cheaper),
            "engine": 0,
        }
    )
    assert steps(changes)["prices"] < 0 < min(steps(changes)["catalogue"], steps(changes)["profile"])
    assert sum(steps(changes).values()) == pytest.approx(tco(new) - tco(old), abs=1e-6)
    *printed, total = (
        int(text.replace("−", "-").replace("$", "").replace(",", "")) for _, text in waterfall_rows(changes)
    )
    assert sum(printed) == total
    assert "workloads.tune.tokens: from 20B to 40B" in as_text(changes)
    assert not changes.decision_changed


def test_what_no_input_explains_is_the_engine(version):
    today = version(2)
    changes = compare(from_an_earlier_release(today, 500), today, [])
    assert steps(changes) == pytest.approx({"prices": 0, "profile": 0, "catalogue": 0, "engine": -500})
    assert "The change in the version of Silicon Playbook took off $500." in as_text(changes)


@pytest.mark.slow
@pytest.mark.parametrize("dearer_by", [500, 0])
def test_the_changes_page_does_not_blame_a_price_alone_after_an_upgrade(version, tmp_path, dearer_by):
    old, new = version(1), version(2, prices=[("h200", "rival", 1.25)])
    assert "changed too" not in page(compare(old, new, []), new, tmp_path)
    said = page(compare(from_an_earlier_release(old, dearer_by), new, []), new, tmp_path)
    assert "a chip-hour. The version of Silicon Playbook changed too, but that did not change the decision." in said
    assert ("Silicon Playbook took off $500." in said) == bool(dearer_by)


def test_the_changes_page_tells_the_chips_reserved_from_those_rented_for_peaks(tmp_path):
    offers = [quote("h100-sxm", "reserved-3y", 2), quote("h100-sxm", "on-demand", 4)]
    inputs = quoted(serving(average_requests_per_second=200, peak_to_average=4, growth_per_year=0), quotes=offers)
    new = Version(2, inputs, study.analyze_inputs(inputs), engine_digest())
    most = {holding.kind: max(holding.chips_by_month) for holding in new.result.best.holdings}
    peak = new.result.best.placements[0].chips
    assert most["contract"] < peak
    plans = tuple(plan.model_copy(update={"holdings": (), "capacity": ()}) for plan in new.result.plans)
    without_holdings = replace(new, number=1, result=new.result.model_copy(update={"plans": plans}))
    said = page(compare(without_holdings, new, []), new, tmp_path)
    assert f"Up to {most['contract']} chips reserved and {most['on-demand']} on demand" in said
    assert f"Up to {peak} chips in all, with any that are rented for peaks" in said


@pytest.mark.slow
def test_a_price_that_moved_without_deciding_is_not_blamed(version):
    changes = compare(version(1), version(2, prices=[("h100-sxm", "acme", 2.05), ("h200", "rival", 1)]), [])
    assert [move.key for move in changes.deciding_prices] == ["price:h200:rival:on-demand"]


@pytest.mark.slow
def test_prices_that_decide_only_together_are_named_together(version):
    changes = compare(version(1), version(2, prices=[("h100-sxm", "acme", 4.5), ("h200", "rival", 3)]), [])
    assert len(changes.deciding_prices) == 2


def test_only_prices_that_were_weighed_are_listed(version):
    only = "consider.accelerators=[h100-sxm, l40s]"
    weighed, other_chip, other_seller = ("l40s", "rival", 30), ("b200", "rival", 3), ("h100-sxm", "elsewhere", 1)
    changes = compare(version(1, only), version(2, only, prices=[weighed, other_chip, other_seller]), [])
    assert [move.key for move in changes.moves] == ["price:l40s:rival:on-demand"]


def test_a_price_that_a_wider_scope_lets_in_has_not_moved(version):
    changes = compare(version(1, "consider.accelerators=[h100-sxm]"), version(2), [])
    assert [move.key for move in changes.moves] == ["consider.accelerators"]


def test_a_sale_changes_the_decision_though_the_work_stays_where_it_was(version):
    old = version(1, "owned=[{accelerator: h100-sxm, chips: 64}]")
    best, *rest = old.result.plans
    owned, *others = best.holdings
    sale = {"sold_by_month": {0: 32}, "chips_by_month": (32,) * len(owned.chips_by_month)}
    selling = best.model_copy(update={"holdings": (owned.model_copy(update=sale), *others)})
    changes = compare(old, replace(old, number=2, result=old.result.model_copy(update={"plans": (selling, *rest)})), [])
    assert changes.decision_changed
    assert f"The decision changed in what “{best.label}” buys, sells or signs." in as_text(changes)
    assert "Version 1: keep your 64 H100 SXM chips" in as_text(changes)
    assert "Version 2: sell 32 of your 64 H100 SXM chips now" in as_text(changes)


def test_a_record_without_holdings_is_the_same_decision_as_its_plan_with_them(version):
    new = version(2, "owned=[{accelerator: h100-sxm, chips: 64}]")
    plans = tuple(plan.model_copy(update={"holdings": (), "capacity": ()}) for plan in new.result.plans)
    changes = compare(replace(new, number=1, result=new.result.model_copy(update={"plans": plans})), new, [])
    assert (changes.decision_changed, changes.notes) == (False, ())


def test_a_version_with_no_plan_has_no_waterfall(version):
    changes = compare(version(1), version(2, "finance.budget=1000"), [])
    assert (changes.decided_by, changes.change, changes.waterfall) == (("profile",), None, ())
    assert "to “no plan fits”" in as_text(changes)


def test_another_currency_is_no_change_in_cost(version):
    old, new = version(1), version(2, "finance.currency=EUR", "finance.usd_per_unit=1.25")
    assert compare(old, new, []).old_tco == pytest.approx(tco(old) / 1.25)
    assert compare(old, new, []).change == pytest.approx(0, abs=tco(old) * 1e-3)
