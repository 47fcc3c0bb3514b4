"""One pilot's speeds, beside what physics allows and the model predicts at its own lengths, scale and precision."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from silicon_playbook.arrays import Floats, Ints
from silicon_playbook.demand import jobs
from silicon_playbook.demand.jobs import InferenceWorkload
from silicon_playbook.formulas.units import MS_PER_SECOND
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.prices.providers import find_provider
from silicon_playbook.inputs.profile import Pilot
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import RunWorkload, Workload
from silicon_playbook.performance import roofline
from silicon_playbook.performance.claims import SpeedLimits, other_limits, serving_limits, training_limits
from silicon_playbook.performance.other_networks import TRAINING_PASSES
from silicon_playbook.performance.serving import ReplicaCurve, hosted_speed
from silicon_playbook.performance.training import predict_training
from silicon_playbook.performance.training_load import training_flops_per_token
from silicon_playbook.result.adoption import Figure
from silicon_playbook.scenario.scenario import Scenario

Bound: TypeAlias = Literal["dense peak", "memory bandwidth"]
Unused: TypeAlias = Literal["layout", "pools", "rate"]
"""No layout fits those chips; it had two pools, and none are tried; it gave a service only a rate."""

NEAR_DOUBLINGS = 1
"""Within this distance of a pilot, a speed counts as measured."""
_DOUBLINGS_FOR_ANOTHER_PRECISION = 2
_NOTABLE_GAP, _GROSS_GAP = 1.5, 4
"""Factors between a pilot's rate and its other figures. A client's cap, given as the concurrency, opens a small one."""


class Breach(NamedTuple):
    figure: Figure
    stated: float
    bound: Bound
    limit: float
    is_implied: bool = False
    """Whether `stated` is the rate that the pilot's concurrency and times come to."""


class Disagreement(NamedTuple):
    implied_tokens_per_second: float
    """What the pilot's concurrency and times come to, which is not the rate that it gives."""
    is_gross: bool


@dataclass(frozen=True, eq=False)
class Measurement:
    pilot: Pilot
    place: int
    """In the profile's list, from 0."""
    measured: Mapping[Figure, float]
    lengths: tuple[float, ...] = ()
    """Its sequence, or its prompt and answer. Empty for a network that is not a language model."""
    planned_lengths: tuple[float, ...] = ()
    precision: Precision | None = None
    predicted: Mapping[Figure, float] = field(default_factory=dict)
    """Empty for a service that the model does not cover."""
    twin: ReplicaCurve | None = None
    """The replica that it is compared with."""
    concurrency: float | None = None
    """The load at which it is compared: its own, or else what its other figures imply."""
    breaches: tuple[Breach, ...] = ()
    disagreement: Disagreement | None = None
    unused: Unused | None = None
    """Why the model has nothing to compare it with."""

    def ratio(self, figure: Figure) -> float | None:
        """Returns the measured figure over the predicted one, if there are both."""
        return self.measured[figure] / self.predicted[figure] if figure in self.measured and self.predicted else None

    @property
    def is_set_aside(self) -> bool:
        """Whether its figures cannot all be true."""
        return bool(self.breaches or (self.disagreement and self.disagreement.is_gross))

    @property
    def length_doublings(self) -> float:
        return doublings_between(self.lengths, self.planned_lengths)

    def doublings_to(self, chips: Ints | int, precision: Precision) -> Floats:
        """Returns how far the workload, on that many chips, lies from what was measured."""
        kernels = _DOUBLINGS_FOR_ANOTHER_PRECISION * (not same_precision(self.precision, precision))
        return np.asarray(np.abs(np.log2(chips / (self.pilot.chips or 1))) + self.length_doublings + kernels)


def doublings_between(lengths: tuple[float, ...], others: tuple[float, ...]) -> float:
    """Returns the distance of the pair that differs most."""
    return max((abs(math.log2(one / other)) for one, other in zip(lengths, others, strict=True)), default=0.0)


def same_precision(one: Precision | None, other: Precision | None) -> bool:
    """Returns whether they run at one speed. One that is not given could be either."""
    return one is None or other is None or one == other or {one, other} == {"bf16", "fp16"}


def error_at(doublings: Floats | float, scenario: Scenario) -> Floats:
    """Returns the log sigma of a speed that is carried so far from a pilot."""
    per_doubling = scenario.assumption_median("pilot_error_per_doubling")
    return np.asarray(scenario.assumption_median("pilot_error") + per_doubling * doublings)


def measurement_of(pilot: Pilot, place: int, workload: Workload, scenario: Scenario) -> Measurement | None:
    """Returns None for a pilot that gives no speed."""
    measured = {figure: value for figure in get_args(Figure) if (value := getattr(pilot, figure))}
    if not measured:
        return None
    if isinstance(workload, RunWorkload):
        return _of_training(Measurement(pilot, place, measured), workload, scenario)
    planned = (workload.input_tokens.median, workload.output_tokens.median) if isinstance(workload.model, Model) else ()
    own = planned and (pilot.input_tokens or planned[0], pilot.output_tokens or planned[1])
    if own != planned:
        lengths = zip(("input_tokens", "output_tokens"), map(Range.exactly, own), strict=True)
        workload = workload.model_copy(update=dict(lengths))
    found = Measurement(pilot, place, measured, own, planned)
    return (_of_a_service if pilot.provider else _of_a_replica)(found, workload, scenario)


def limits_of(
    workload: InferenceWorkload, accelerator: Accelerator, precision: Precision, chips: int, scenario: Scenario
) -> SpeedLimits:
    """Returns what physics allows that replica."""
    if not isinstance(workload.model, Model):
        return other_limits(accelerator, workload.model, precision, chips)
    job = jobs.serving_job(workload, workload.model)
    return serving_limits(accelerator, job, precision, chips, scenario.inputs.catalogue.calibration)


def _hardware(pilot: Pilot, scenario: Scenario) -> tuple[Accelerator, int]:
    assert pilot.accelerator and pilot.chips  # The reader asks for both with a speed.
    return scenario.inputs.catalogue.accelerators[pilot.accelerator], pilot.chips


def _of_training(found: Measurement, workload: RunWorkload, scenario: Scenario) -> Measurement:
    pilot, model = found.pilot, workload.model
    accelerator, chips = _hardware(pilot, scenario)
    precision = pilot.precision or jobs.training_precision(workload, accelerator) or "bf16"
    if isinstance(model, Model):
        length = pilot.sequence_length or workload.sequence_length
        batch = max(workload.global_batch_tokens, length)
        job = replace(jobs.training_job(workload, model, precision), sequence_length=length, global_batch_tokens=batch)
        found = replace(found, lengths=(length,), planned_lengths=(workload.sequence_length,))
        twin = predict_training(accelerator, job, np.array([chips]), scenario.inputs.catalogue.calibration)
        flops = training_flops_per_token(job)
    else:
        twin = jobs.predicted_training(workload, accelerator, np.array([chips]), precision, scenario)
        flops = TRAINING_PASSES * model.flops_per_sample
    return replace(
        found,
        precision=precision,
        predicted={"tokens_per_second": float(twin.tokens_per_second[0])} if twin.fits[0] else {},
        breaches=tuple(_breaches(found.measured, training_limits(accelerator, flops, precision, chips))),
        unused=None if twin.fits[0] else "layout",
    )


def _of_a_service(found: Measurement, workload: InferenceWorkload, scenario: Scenario) -> Measurement:
    """Only a service on hardware that it names has a floor, or a prediction."""
    catalogue, pilot, model = scenario.inputs.catalogue, found.pilot, workload.model
    found = replace(found, measured={key: value for key, value in found.measured.items() if key != "tokens_per_second"})
    if not found.measured:
        return replace(found, unused="rate")
    accelerator = catalogue.accelerators.get(find_provider(pilot.provider or "").serves_on or "")
    if not (accelerator and isinstance(model, Model) and pilot.model in (None, model.id)):
        return found
    if (hosted := hosted_speed(accelerator, jobs.serving_job(workload, model), catalogue.calibration)) is None:
        return found
    return replace(
        found,
        predicted={} if hosted.grade == "extrapolated" else {"tpot_ms": hosted.tpot_ms, "ttft_ms": hosted.ttft_ms},
        breaches=tuple(_breaches(found.measured, SpeedLimits(math.inf, least_tpot_ms=hosted.bandwidth_floor_ms))),
    )


def _of_a_replica(found: Measurement, workload: InferenceWorkload, scenario: Scenario) -> Measurement:
    pilot = found.pilot
    accelerator, chips = _hardware(pilot, scenario)
    if pilot.precision:
        workload = workload.model_copy(update={"precisions": (pilot.precision,)})
    curves = jobs.predicted_replicas(workload, accelerator, scenario)
    # A pilot that names no precision has the benefit of the fastest.
    precisions = dict.fromkeys(curve.precision for curve in curves) or workload.precisions
    each = {precision: limits_of(workload, accelerator, precision, chips, scenario) for precision in precisions}
    limits = max(each.values(), key=lambda one: (one.peak_tokens_per_second, -one.least_tpot_ms))
    found = replace(found, breaches=tuple(_breaches(found.measured, limits, pilot.concurrency)))
    like = [curve for curve in curves if curve.is_disaggregated == pilot.disaggregated]
    like = [curve for curve in like if curve.chips <= chips or _holds(workload, accelerator, curve.precision, chips)]
    if not like:
        return replace(found, unused="pools" if pilot.disaggregated and curves else "layout")

    def unlikeness(one: Measurement) -> tuple[bool, float, float]:
        assert one.twin
        impossible = any(_breaches(one.measured, each[one.twin.precision], pilot.concurrency))
        return impossible, abs(math.log2(one.twin.chips / chips)), -one.predicted["tokens_per_second"]

    found = min((_beside(found, curve, workload) for curve in like), key=unlikeness)
    breaches = found.breaches or tuple(_implied_breaches(found, limits))
    return replace(found, breaches=breaches, disagreement=_disagreement(found))


def _holds(workload: InferenceWorkload, accelerator: Accelerator, precision: Precision, chips: int) -> bool:
    model = workload.model
    weights_gb = roofline.weights_gb(model.total_params, precision) if isinstance(model, Model) else model.memory_gb
    return weights_gb <= chips * (accelerator.memory_gb or math.inf)


def _beside(found: Measurement, twin: ReplicaCurve, workload: InferenceWorkload) -> Measurement:
    """A pilot of a size that no replica has is taken as so many copies of the twin."""
    pilot, copies = found.pilot, (found.pilot.chips or 1) / twin.chips
    if pilot.concurrency:
        users = pilot.concurrency / copies
    elif pilot.tokens_per_second and pilot.tpot_ms:
        users = pilot.tokens_per_second * pilot.tpot_ms / MS_PER_SECOND / copies
    elif pilot.tokens_per_second:
        users = float(np.interp(workload.max_tpot_ms or np.inf, twin.tpot_ms, twin.concurrency))
    else:
        users = 1.0

    def at_load(along_curve: Floats) -> float:
        return float(np.interp(users, twin.concurrency, along_curve))

    predicted: dict[Figure, float] = {
        # With less than one request at once, the replica is idle for the rest of the time.
        "tokens_per_second": at_load(twin.output_tokens_per_second) * copies * min(users, 1.0),
        "tpot_ms": at_load(twin.tpot_ms),
        "ttft_ms": at_load(twin.ttft_ms),
    }
    return replace(found, precision=twin.precision, predicted=predicted, twin=twin, concurrency=users * copies)


def _breaches(
    measured: Mapping[Figure, float], limits: SpeedLimits, concurrency: float | None = None
) -> Iterator[Breach]:
    most: tuple[tuple[float, Bound], ...] = (
        (limits.peak_tokens_per_second, "dense peak"),
        (limits.read_tokens_per_second(concurrency or math.inf), "memory bandwidth"),
    )
    if (rate := measured.get("tokens_per_second", 0.0)) > min(most)[0]:
        yield Breach("tokens_per_second", rate, min(most)[1], min(most)[0])
    if (tpot_ms := measured.get("tpot_ms", math.inf)) < limits.least_tpot_ms:
        bound: Bound = "dense peak" if limits.least_tpot_ms == limits.least_ttft_ms else "memory bandwidth"
        yield Breach("tpot_ms", tpot_ms, bound, limits.least_tpot_ms)
    if (ttft_ms := measured.get("ttft_ms", math.inf)) < limits.least_ttft_ms:
        yield Breach("ttft_ms", ttft_ms, "dense peak", limits.least_ttft_ms)


def _implied_breaches(found: Measurement, limits: SpeedLimits) -> Iterator[Breach]:
    """With no rate given, capacity follows from the requests at once and the time that each takes."""
    pilot = found.pilot
    if pilot.tokens_per_second or not (pilot.tpot_ms and pilot.concurrency):
        return
    implied: dict[Figure, float] = {"tokens_per_second": _implied_rate(found, pilot.concurrency, pilot.tpot_ms)}
    yield from (breach._replace(is_implied=True) for breach in _breaches(implied, limits, pilot.concurrency))


def _implied_rate(found: Measurement, concurrency: float, tpot_ms: float) -> float:
    """Little's law, with the wait for the first token spread over the answer."""
    wait_ms = (found.pilot.ttft_ms or found.predicted["ttft_ms"]) / found.lengths[1] if found.lengths else 0
    return concurrency * MS_PER_SECOND / (tpot_ms + wait_ms)


def _disagreement(found: Measurement) -> Disagreement | None:
    """Any two of the rate, the concurrency and TPOT give the third. The gap is judged in the kindest case."""
    pilot, twin = found.pilot, found.twin
    if not (pilot.tokens_per_second and pilot.concurrency and pilot.tpot_ms and found.lengths and twin):
        return None
    replicas = max((pilot.chips or 1) / twin.chips, 1)
    # Requests that do not fit wait in a queue, which only a measured first token shows.
    served = pilot.concurrency if pilot.ttft_ms else min(pilot.concurrency, replicas * float(twin.concurrency[-1]))
    least, most = _implied_rate(found, served, pilot.tpot_ms), pilot.concurrency * MS_PER_SECOND / pilot.tpot_ms
    gap = max(least / pilot.tokens_per_second, pilot.tokens_per_second / most)
    if gap <= _NOTABLE_GAP:
        return None
    # One figure may be of a single replica, and another of them all.
    return Disagreement(_implied_rate(found, pilot.concurrency, pilot.tpot_ms), gap > _GROSS_GAP * replicas)
