"""An accelerator at one precision, with the serving model and the coefficients that suit it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Values
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration, FitName, Metric
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Grade, Precision
from silicon_playbook.performance import batching, roofline, sram
from silicon_playbook.performance.batching import TokenTiming, Traffic
from silicon_playbook.performance.chip import Chip, chip_of, holds_weights_in_sram
from silicon_playbook.performance.coefficients import (
    LEAST_RUNS,
    Coefficients,
    coefficients_for,
    evidence_keys,
    support_for,
    traits_of,
    traits_of_experts,
    traits_of_model,
)
from silicon_playbook.performance.serving_load import Pools, ReplicaLayout, ServingJob, ServingLoad

TimingModel: TypeAlias = Callable[[Chip, ServingLoad, ReplicaLayout, Pools, Traffic, Coefficients], TokenTiming]


class PredictionError(NamedTuple):
    grade: Grade
    log_sigmas: dict[Metric, float]


@dataclass(frozen=True)
class Server:
    accelerator: Accelerator
    precision: Precision
    calibration: Calibration
    fit_name: FitName
    tflops: float
    chip: Chip
    fitted: Coefficients

    @property
    def disaggregated_runs(self) -> int:
        """How many disaggregated runs are published on its platform."""
        published = self.calibration.fits[self.fit_name].evidence.get(evidence_keys(self.accelerator)[1])
        return published.disaggregated if published else 0

    def timing_model(self, pools: Pools) -> TimingModel:
        if self.fit_name == "sram":
            return sram.timing
        return batching.disaggregated if np.any(pools.prefill_workers) else batching.aggregated

    def draft_lengths(self, job: ServingJob) -> tuple[float, ...]:
        """Those worth trying. Checking a long draft costs arithmetic, which a full batch cannot spare."""
        return (self.calibration.assume("drafted_tokens"), 1.0) if job.speculative else (0.0,)

    def timing(
        self, job: ServingJob, load: ServingLoad, replica: ReplicaLayout, pools: Pools, concurrency: Values
    ) -> TokenTiming:
        """A server drafts tokens only at the loads where that is faster."""
        model, lengths = self.timing_model(pools), dict.fromkeys((0.0, *self.draft_lengths(job)))
        ways = (model(self.chip, load, replica, pools, Traffic(concurrency, 0, one), self.fitted) for one in lengths)
        return reduce(TokenTiming.or_faster, ways)

    def floor_ms(self, load: ServingLoad, chips: Values) -> Values:
        """The least milliseconds for a decoding step on that many chips, which memory bandwidth sets."""
        return formulas.bandwidth_floor_ms(load.floor_bytes / GIGA, self.chip.bandwidth_bytes_s / GIGA, chips)

    def prediction_error(self, job: ServingJob, chips: Values, is_disaggregated: bool = False) -> PredictionError:
        """The grade of a prediction on that many chips, and the log standard deviation of each of its figures."""
        calibration, is_sram = self.calibration, self.fit_name == "sram"
        # An SRAM machine's speed for one user is taken to depend on neither its chips nor the length.
        reach = (1.0, 1.0) if is_sram else (chips, job.input_tokens + job.output_tokens)
        support = support_for(self.fit_name, self.accelerator, job.model, *reach, calibration)
        # The published runs draft with a model's own multi-token layers, and disaggregate only mixtures of experts.
        drafts_anew = job.speculative and (is_sram or not job.model.draft_layers)
        splits_anew = is_disaggregated and not (job.model.is_moe and self.disaggregated_runs >= LEAST_RUNS)
        unlike = math.hypot(
            calibration.assume("draft_log_sigma" if drafts_anew else "mtp_log_sigma") * job.speculative,
            calibration.assume("new_disaggregation_log_sigma") * splits_anew,
        )
        is_new_shape = is_sram and not sram.was_measured(self.accelerator, job, calibration)
        more: dict[Metric, float] = {
            "ttft_ms": calibration.assume("sram_ttft_log_sigma") * is_sram,
            "tpot_ms": max(unlike, calibration.assume("sram_new_shape_log_sigma") * is_new_shape),
            "output_tokens_per_s_total": max(unlike, calibration.assume("sram_throughput_log_sigma") * is_sram),
        }
        sigmas = {metric: float(np.max(support.log_sigma(metric, calibration, more[metric]))) for metric in more}
        return PredictionError(support.grades(not (drafts_anew or splits_anew or is_sram))[0], sigmas)


def server_of(accelerator: Accelerator, model: Model, precision: Precision, calibration: Calibration) -> Server:
    """A format that the hardware lacks is taken to be widened to 16 bits for each use."""
    fit_name: FitName = "sram" if holds_weights_in_sram(accelerator) else "serving"
    # Outside SRAM machines, 8-bit integers are a format for storing weights, as 4-bit ones are.
    computed_as: Precision = "int4" if precision == "int8" and fit_name == "serving" else precision
    tflops = roofline.peak_tflops(accelerator, computed_as) or roofline.peak_tflops(accelerator, "int4") or 0.0
    traits = traits_of(accelerator, precision, calibration) | traits_of_model(model, accelerator, calibration)
    fitted = coefficients_for(calibration.fits[fit_name], traits | traits_of_experts(model))
    return Server(
        accelerator,
        precision,
        calibration,
        fit_name,
        tflops,
        chip_of(accelerator, tflops, calibration),
        fitted,
    )
