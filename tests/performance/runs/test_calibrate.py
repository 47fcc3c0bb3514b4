from dataclasses import replace

import pytest

from silicon_playbook.inputs.calibration import CALIBRATION_FILE, METRIC_NAMES, calibration_text
from silicon_playbook.performance.runs.calibrate import calibrate, published_runs, refit, unfitted, usable
from silicon_playbook.performance.runs.fitting import load_priors
from silicon_playbook.performance.runs.predict import cases_of, predict_cases, score
from silicon_playbook.resources import PARAMS_DIR

STALE = "run `playbook calibrate --output params/measurements/calibration.json`"


@pytest.fixture(scope="module")
def cases(calibration):
    return cases_of([replace(run, measured=usable(run)) for run in published_runs() if usable(run)], calibration)


@pytest.mark.slow
def test_the_stored_calibration_is_what_the_measurements_give(calibration):
    fresh = calibrate()
    assert (fresh.assumed, fresh.lineages) == (calibration.assumed, calibration.lineages), STALE
    assert fresh.best_shares == pytest.approx(calibration.best_shares, rel=0.01), STALE
    for metric, log_sigmas in fresh.log_sigmas.items():
        assert log_sigmas == pytest.approx(calibration.log_sigmas[metric], rel=0.03), STALE
    assert fresh.widenings.keys() == calibration.widenings.keys(), STALE
    errors = [[one.median_error for one in either.group_scores] for either in (fresh, calibration)]
    assert errors[0] == pytest.approx(errors[1], abs=0.01), STALE
    assert [one.predicted for one in fresh.points] == pytest.approx(
        [one.predicted for one in calibration.points], rel=0.02
    ), STALE
    for name, fit in fresh.fits.items():
        stored = calibration.fits[name]
        assert fit.evidence == stored.evidence, STALE
        values = [[one.value for one in either.coefficients.values()] for either in (fit, stored)]
        assert values[0] == pytest.approx(values[1], rel=0.02), STALE


def test_the_stored_file_round_trips(calibration):
    assert calibration_text(calibration) == CALIBRATION_FILE.read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_fit_recovers_a_slower_platform_from_runs_made_for_it(cases, calibration):
    priors = load_priors()
    made = [
        replace(
            case,
            run=replace(
                case.run,
                measured={one.metric: one.predicted * (0.6 if case.run.accelerator.platform == "xla" else 1)},
            ),
        )
        for case in cases
        if case.fit_name == "training"
        for one in predict_cases([case], calibration)
    ]
    before, after = (
        {one.platform: one.median_error for one in score(predict_cases(made, fitted))}
        for fitted in (calibration, refit(unfitted(priors), made, priors, ["training"]))
    )
    assert before["xla"] > 0.6
    assert after["xla"] < 0.06
    assert after["cuda"] < 0.03


def test_only_good_runs_and_no_queue_are_fitted(cases):
    assert {case.run.quality for case in cases} == {"good", "hosted"}
    assert not any("ttft_ms" in case.run.measured for case in cases if getattr(case.run, "ttft_includes_queue", False))


def test_no_factor_belongs_to_a_source_or_a_row(calibration):
    kinds = {trait.partition(":")[0] for fit in calibration.fits.values() for trait in fit.factors}
    assert kinds <= {
        "design",
        "platform",
        "accelerator",
        "software",
        "pairing",
        "age",
        "weights",
        "arithmetic",
        "harness",
        "layout",
        "experts",
        "generation",
        "kind",
        "maturity",
        "format",
        "port",
        "power",
        "lengths",
        "waves",
    }


@pytest.mark.parametrize(
    ("metric", "on_groups", "on_sources"),
    [
        ("tokens_per_s_per_chip", 0.07, 0.12),
        ("tpot_ms", 0.16, 0.17),
        ("output_tokens_per_s_total", 0.15, 0.18),
        ("ttft_ms", 0.39, 0.46),
    ],
)
def test_error_and_coverage_on_unseen_runs_do_not_slip(calibration, metric, on_groups, on_sources):
    for scores, ceiling in ((calibration.group_scores, on_groups), (calibration.scores, on_sources)):
        (overall,) = (one for one in scores if (one.metric, one.platform) == (metric, None))
        assert overall.median_error < ceiling
        assert 0.7 < overall.coverage < 0.9
        assert sum(kind.runs for kind in overall.by_kind.values()) == overall.runs


def test_the_manual_gives_the_stored_scores(calibration):
    manual = (PARAMS_DIR.parent / "docs" / "accuracy.md").read_text(encoding="utf-8")
    for group, source in zip(calibration.group_scores, calibration.scores, strict=True):
        kinds = [(kind, group.by_kind[kind], source.by_kind[kind]) for kind in group.by_kind]
        for label, one, new in [(group.platform or METRIC_NAMES[group.metric], group, source), *kinds]:
            of_groups = f"{one.runs} | {one.median_error:.1%} | {one.bias:+.1%} | {one.coverage:.0%}"
            assert f"| {label} | {of_groups} | {new.median_error:.1%} | {new.coverage:.0%} |" in manual
