"""The speed of a training job on fleets of many sizes, each with its best layout."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Bools, Floats, Ints, Values
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration, FitName
from silicon_playbook.inputs.terms import Grade
from silicon_playbook.performance import streaming, training_layouts, training_step
from silicon_playbook.performance.chip import Chip, chip_of, most_joined_chips
from silicon_playbook.performance.coefficients import (
    LEAST_RUNS,
    SEARCHED_LAYOUT,
    Traits,
    coefficients_for,
    evidence_keys,
    support_for,
    traits_of,
    traits_of_experts,
    traits_of_model,
)
from silicon_playbook.performance.columns import best_of_each, take
from silicon_playbook.performance.roofline import BYTES_PER_VALUE, peak_tflops
from silicon_playbook.performance.training_layouts import TrainingLayout
from silicon_playbook.performance.training_load import (
    TrainingJob,
    TrainingLoad,
    load_of,
    training_flops_per_token,
    training_state_gb,
    training_state_parts_gb,
)

__all__ = [
    "TrainingCurve",
    "TrainingJob",
    "goodput",
    "predict_training",
    "training_flops_per_token",
    "training_state_gb",
    "training_state_parts_gb",
]


class Kernels(NamedTuple):
    """The shares of the dense peak at which a model's own FLOPs are done."""

    matmul_share: float
    attention_share: float
    attention_flops: float
    """Of a token, in training."""

    def seconds_per_token(self, flops_per_token: float, tflops: float) -> float:
        matmul_ms = formulas.compute_time_ms(flops_per_token - self.attention_flops, tflops, 1, self.matmul_share)
        attention_ms = formulas.compute_time_ms(self.attention_flops, tflops, 1, self.attention_share)
        return float(matmul_ms + attention_ms) / MS_PER_SECOND


@dataclass(frozen=True)
class TrainingCurve:
    """One element for each fleet size. Where the job does not fit, the rate is zero."""

    chips: Ints
    fits: Bools
    tokens_per_second: Floats
    """Of the whole fleet, in steady steps."""
    goodput: Floats
    """The share of wall time that is left after failures and checkpoints."""
    mfu: Floats
    log_sigma: Floats
    grades: tuple[Grade, ...]
    tp: Ints
    pp: Ints
    cp: Ints
    ep: Ints
    dp: Ints
    recompute: tuple[str, ...]
    """`none`, `partial` or `full`."""
    step_seconds: dict[str, Floats]
    memory_gb: dict[str, Floats]
    """On each chip."""
    kernels: Kernels
    other_compute_share: Floats
    """Of a step's `compute`: all that is not the model's FLOPs at the kernels' shares."""
    pilot_ratio: Floats
    """What a pilot has multiplied the predicted rate by."""
    is_piloted: bool = False
    holds_slowdown: bool = False
    """Whether a pilot has made the rates those of whole runs, and not of steady steps."""


@dataclass(frozen=True)
class Steps:
    """The chosen layout and its step, for the fleets at `places` only: those that the job fits."""

    places: Ints
    layout: TrainingLayout
    tokens: Values
    seconds: dict[str, Values]
    memory_bytes: dict[str, Values]
    kernels: Kernels


NO_STEPS = Steps(
    np.zeros(0, np.int64), TrainingLayout(1, 1, 1, 1, 1, 0), 0.0, {"compute": 1.0}, {}, Kernels(1.0, 1.0, 0.0)
)


def predict_training(
    accelerator: Accelerator, job: TrainingJob, chips: Ints, calibration: Calibration
) -> TrainingCurve:
    """On today's software, with real routing for a mixture of experts."""
    chips = np.asarray(chips, np.int64)
    tflops = peak_tflops(accelerator, job.precision)
    is_wafer = accelerator.design == "wafer"
    steps = NO_STEPS
    if accelerator.trains and tflops and accelerator.memory_gb and accelerator.memory_bandwidth_gb_s:
        chip, load = chip_of(accelerator, tflops, calibration), load_of(job, calibration)
        steps = (_wafer_steps if is_wafer else _best_steps)(accelerator, job, chip, load, chips, calibration)
    log_sigma, grades = training_error(accelerator, job, chips.astype(float), calibration)
    return curve_of(
        accelerator,
        chips,
        steps,
        flops_per_token=training_flops_per_token(job),
        tflops=tflops or 1.0,
        log_sigma=log_sigma,
        grades=grades,
        calibration=calibration,
    )


def training_error(
    accelerator: Accelerator, job: TrainingJob, chips: Values, calibration: Calibration
) -> tuple[Values, tuple[Grade, ...]]:
    """For each fleet, the log standard deviation of its predicted speed, and its grade."""
    is_wafer = accelerator.design == "wafer"
    name: FitName = "streaming" if is_wafer else "training"
    support = support_for(name, accelerator, job.model, chips, job.sequence_length, calibration)
    on_platform = calibration.fits[name].evidence.get(evidence_keys(accelerator)[1])
    is_published = job.method == "full" or (on_platform is not None and on_platform.adapters >= LEAST_RUNS)
    more = math.hypot(
        calibration.assume("wafer_training_log_sigma") * is_wafer,
        calibration.assume("adapter_log_sigma") * (not is_published),
    )
    return support.log_sigma("tokens_per_s_per_chip", calibration, more), support.grades(is_published)


def failing_chips(accelerator: Accelerator, chips: Values, calibration: Calibration) -> Values:
    """How many ordinary chips would fail as often as this fleet. A wafer counts as many."""
    return chips * (calibration.assume("wafer_fails_like_chips") if accelerator.design == "wafer" else 1)


def goodput(accelerator: Accelerator, chips: Values, calibration: Calibration) -> Values:
    """The share of a run's time that is left for training, after failures and checkpoints."""
    assumed = map(calibration.assume, ("chip_hours_between_failures", "checkpoint_seconds", "restart_seconds"))
    return formulas.goodput(failing_chips(accelerator, chips, calibration), *assumed)


def curve_of(
    accelerator: Accelerator,
    chips: Ints,
    steps: Steps,
    *,
    flops_per_token: float,
    tflops: float,
    log_sigma: Values,
    grades: tuple[Grade, ...],
    calibration: Calibration,
) -> TrainingCurve:
    def spread(values: Values, elsewhere: float = 0.0) -> Floats:
        everywhere = np.full(len(chips), elsewhere)
        everywhere[steps.places] = values
        return everywhere

    layout = steps.layout
    fits = (spread(1.0) > 0) & (chips <= most_joined_chips(accelerator))
    rate = spread(steps.tokens / sum(steps.seconds.values())) * fits
    dp, tp, pp, cp, ep = (spread(degree, 1.0).astype(np.int64) for degree in layout[:5])
    in_kernels = steps.tokens / layout.chips * steps.kernels.seconds_per_token(flops_per_token, tflops)
    return TrainingCurve(
        chips=chips,
        fits=fits,
        tokens_per_second=rate,
        goodput=np.asarray(goodput(accelerator, spread(layout.chips, 1.0), calibration)),
        mfu=np.asarray(formulas.mfu(rate, flops_per_token, np.maximum(chips, 1.0), tflops)),
        log_sigma=np.full(len(chips), log_sigma),
        grades=grades,
        tp=tp,
        pp=pp,
        cp=cp,
        ep=ep,
        dp=dp,
        recompute=tuple(
            "none" if share == 0 else "full" if share > 0.9 else "partial" for share in spread(layout.recomputed)
        ),
        step_seconds={part: spread(seconds) for part, seconds in steps.seconds.items()},
        memory_gb={part: spread(size / GIGA) for part, size in steps.memory_bytes.items()},
        kernels=steps.kernels,
        other_compute_share=spread(1 - in_kernels / steps.seconds["compute"]),
        pilot_ratio=np.ones(len(chips)),
    )


def _best_steps(
    accelerator: Accelerator,
    job: TrainingJob,
    chip: Chip,
    load: TrainingLoad,
    chips: Ints,
    calibration: Calibration,
) -> Steps:
    traits = traits_of(accelerator, job.precision, calibration) | SEARCHED_LAYOUT
    traits |= traits_of_job(job, accelerator, calibration)
    fitted = coefficients_for(calibration.fits["training"], traits)
    degrees = training_layouts.usual_degrees(job.model, job.sequence_length, chip)
    fleets, layouts = training_layouts.layouts_for(chips, degrees, load)
    layouts, fits = training_layouts.fill_memory(chip, load, layouts, calibration)
    fleets, layouts = fleets[fits], take(layouts, fits)
    best = best_of_each(fleets, np.asarray(training_step.tokens_per_second(chip, load, layouts, fitted)))
    layout = take(layouts, best)
    parts = training_step.step_seconds(chip, load, layout, fitted)
    lacks = {"adapters": not load.has_adapters, "unpacking weights": not load.is_packed}
    seconds = {part: time for part, time in parts.items() if not lacks.get(part)}
    # Published runs force experts to be evenly used.
    if job.model.is_moe:
        seconds["uneven routing"] = sum(seconds.values()) * calibration.assume("uneven_routing")
    activations = training_layouts.activation_bytes(load, layout, layout.recomputed)
    memory = training_layouts.state_bytes(load, layout) | {"activations": activations}
    attention_share = float(fitted["attention"] * chip.attention_peak_flops / chip.peak_flops)
    kernels = Kernels(fitted["matmul"], attention_share, float(load.attention_flops))
    return Steps(fleets[best], layout, training_step.step_tokens(load, layout), seconds, memory, kernels)


def _wafer_steps(
    accelerator: Accelerator,
    job: TrainingJob,
    chip: Chip,
    load: TrainingLoad,
    chips: Ints,
    calibration: Calibration,
) -> Steps:
    activations, fits = streaming.activation_bytes(chip, load, calibration)
    places = np.flatnonzero((chips > 0) & fits)
    fitted = coefficients_for(calibration.fits["streaming"], traits_of(accelerator, job.precision, calibration))
    layout = streaming.wafer_layout(chips[places].astype(float), load)
    seconds = streaming.step_seconds(chip, load, layout, fitted)
    kernels = Kernels(fitted["matmul"], fitted["matmul"], float(load.attention_flops))
    return Steps(
        places, layout, training_step.step_tokens(load, layout), seconds, {"activations": activations}, kernels
    )


def traits_of_job(job: TrainingJob, accelerator: Accelerator, calibration: Calibration) -> Traits:
    of_model = traits_of_model(job.model, accelerator, calibration) | traits_of_experts(job.model)
    return of_model | _traits_of_power(job, accelerator, calibration)


def _traits_of_power(job: TrainingJob, accelerator: Accelerator, calibration: Calibration) -> Traits:
    """A GPU slows its clock to stay within its power, so one with fewer watts for each FLOP holds less of its peak."""
    tflops = peak_tflops(accelerator, job.precision)
    if accelerator.design != "gpu" or not accelerator.tdp_w or not tflops:
        return {}
    watts_per_tflops = accelerator.tdp_w / (tflops * BYTES_PER_VALUE[job.precision] / BYTES_PER_VALUE["bf16"])
    least, most = map(calibration.assume, ("least_watts_per_tflops", "ample_watts_per_tflops"))
    return {"power:gpu": math.log(min(max(watts_per_tflops, least), most) / math.sqrt(least * most))}
