import math
from dataclasses import replace

import pytest

from silicon_playbook.inputs.runs import TrainingRun
from silicon_playbook.performance.runs.calibrate import published_runs
from silicon_playbook.performance.runs.predict import Prediction, predict_runs, score


@pytest.fixture(scope="module")
def runs():
    return published_runs()


def figures(predictions):
    return [(one.metric, one.predicted, one.low, one.high) for one in predictions]


@pytest.mark.slow
@pytest.mark.parametrize(
    "blank", [(), ("tp", "pp", "cp", "ep"), ("chips", "tp", "pp", "cp", "ep", "year", "precision")]
)
def test_every_run_gets_every_metric_within_physics(runs, calibration, blank):
    predictions = predict_runs([replace(run, **dict.fromkeys(blank)) for run in runs], calibration)
    assert len(predictions) == sum(1 if isinstance(run, TrainingRun) else 3 for run in runs)
    assert all(0 < one.low < one.predicted < one.high < math.inf for one in predictions)
    for one in predictions:
        if one.limit:
            assert one.low >= one.limit if one.metric == "tpot_ms" else one.high <= one.limit


def test_a_prediction_owes_nothing_to_the_rows_identity_or_measurement(runs, calibration):
    strangers = [
        replace(run, id="x", family="x", measured={}, model=run.model.model_copy(update={"id": "x", "name": "x"}))
        for run in runs[::7]
    ]
    assert figures(predict_runs(strangers, calibration)) == figures(predict_runs(runs[::7], calibration))


def test_software_never_seen_widens_the_interval(runs, calibration):
    known, new = predict_runs([runs[0], replace(runs[0], software="brand-new")], calibration)
    assert new.log_sigma > known.log_sigma
    assert new.predicted == pytest.approx(known.predicted, rel=0.25)


def test_requests_beyond_the_kv_cache_wait_in_a_queue(runs, calibration):
    run = next(run for run in runs if run.id == "aiconfigurator-silicon-01")
    few, many = (
        predict_runs([replace(run, concurrency=count, ttft_includes_queue=None)], calibration) for count in (2000, 4000)
    )
    assert many[0].predicted > 2 * few[0].predicted
    assert figures(many[1:]) == figures(few[1:])


def test_chips_move_between_the_pools_as_the_row_says(runs, calibration):
    run = next(
        run for run in runs if run.kind == "disaggregated" and (run.prefill_chips, run.concurrency) == (44, 4301)
    )
    (ttft, tpot, rate), (starved_ttft, starved_tpot, starved_rate) = (
        [one.predicted for one in predict_runs([replace(run, prefill_chips=chips, chips=chips + 16)], calibration)]
        for chips in (44, 8)
    )
    assert starved_ttft > 3 * ttft
    assert starved_tpot < tpot
    assert starved_rate < 0.4 * rate


def test_a_row_may_say_whether_its_answers_were_of_one_length(runs, calibration):
    run = next(run for run in runs if run.id == "aiconfigurator-silicon-03")
    guessed, equal, varied = (
        predict_runs([replace(run, equal_lengths=flag)], calibration)[0].predicted for flag in (None, True, False)
    )
    assert guessed == equal > varied


def test_score_gives_median_error_bias_and_coverage(runs):
    run = replace(runs[0], measured={"tokens_per_s_per_chip": 100.0})
    overall, cuda = score(Prediction(run, "tokens_per_s_per_chip", value, 0.1) for value in (70, 95, 110))
    assert (overall.runs, overall.median_error, overall.bias, overall.coverage) == (3, 0.1, -0.05, 0.6667)
    assert (overall.platform, cuda.platform) == (None, "cuda")
    assert (overall.by_kind.keys(), overall.by_kind["dense"].runs) == ({"dense"}, 3)
