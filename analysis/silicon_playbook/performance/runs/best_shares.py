"""The highest shares of peak and of bandwidth that a published run reached, to set claims against."""

from collections.abc import Iterator, Sequence

from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.runs import ServingRun, TrainingRun
from silicon_playbook.performance.claims import serving_shares, share_keys, training_share
from silicon_playbook.performance.runs import serving_cases, training_cases
from silicon_playbook.performance.runs.cases import FitCase


def best_shares(cases: Sequence[FitCase], calibration: Calibration) -> dict[str, float]:
    """Returns the highest share of peak or of bandwidth that any run reached, by kind of claim, rounded up."""
    best: dict[str, float] = {}
    for case in cases:
        for key, share in _shares(case, calibration):
            best[key] = max(best.get(key, 0.0), share)
    # Rounded up, so that the best run is not above itself.
    return {key: float(f"{best[key] * 1.001:.4g}") for key in sorted(best)}


def _shares(case: FitCase, calibration: Calibration) -> Iterator[tuple[str, float]]:
    run, chip, measured = case.run, case.run.accelerator, case.run.measured
    if isinstance(run, TrainingRun):
        job = training_cases.job_of(run, case.chips, calibration)
        share = training_share(chip, job, 1, measured["tokens_per_s_per_chip"])
        yield from ((key, share) for key in share_keys("training", "dense peak", chip, case.precision))
    elif isinstance(run, ServingRun) and measured.keys() - {"ttft_ms"}:
        concurrency = run.concurrency or int(calibration.assume("most_concurrency"))
        # With a queue, fewer requests were running than the row's concurrency. A draft gains more than a read's worth.
        if run.ttft_includes_queue or run.speculative:
            return
        rate = measured.get("output_tokens_per_s_total", 0.0)
        if "tpot_ms" in measured and not run.disaggregated:
            rate = 1e3 * concurrency / measured["tpot_ms"]
        requests = serving_cases.job_of(run, calibration)
        for measure, share in serving_shares(chip, requests, case.precision, case.chips, rate, concurrency).items():
            yield from ((key, share) for key in share_keys("serving", measure, chip, case.precision))
