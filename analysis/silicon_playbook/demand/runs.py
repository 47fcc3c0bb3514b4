"""A training run, sweep or RL run on a number of chips, and how many days it takes.

That includes an RL run's rollouts, and how much longer a real run takes than a tuned benchmark.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Ints, Values
from silicon_playbook.demand.jobs import predicted_training, training_job, training_precision
from silicon_playbook.demand.operators import time_over_predicted
from silicon_playbook.demand.pilots.corrections import corrected_training
from silicon_playbook.demand.pilots.standings import on_hardware
from silicon_playbook.formulas import days_to_train
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import RlWorkload, RunWorkload
from silicon_playbook.performance.serving import ReplicaCurve, replica_curves
from silicon_playbook.performance.serving_load import ServingJob
from silicon_playbook.performance.training import TrainingCurve, predict_training
from silicon_playbook.performance.training_load import TrainingJob
from silicon_playbook.scenario.draws import FEW_DRAWS, at_least
from silicon_playbook.scenario.limits import Ground, Rejection
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.scenario.variables import Variable

MOST_CHIPS = 32_768
_SIZES_PER_DOUBLING = 8


@dataclass(frozen=True, eq=False)
class SizedRun:
    workload: RunWorkload
    accelerator: Accelerator
    curve: TrainingCurve
    size: int
    """The place in `curve` of the fleet that one trial runs on."""
    side_by_side: int
    planned_days: float
    """What it can be counted on to end within."""
    on_spot: bool = False
    rollout_replica: ReplicaCurve | None = None
    """For RL: what the same chips are arranged as while they generate."""

    @cached_property
    def chips(self) -> int:
        """For one run or sweep."""
        return int(self.curve.chips[self.size]) * self.side_by_side

    @property
    def rounds(self) -> int:
        return math.ceil(self.workload.trials / self.side_by_side)


def fleet_sizes(accelerator: Accelerator) -> Ints:
    """The numbers of chips to try.

    Powers of two within a node, then whole nodes, in round steps of at most an eighth.
    """
    node = accelerator.chips_per_node
    doublings = range(int(math.log2(MOST_CHIPS)))
    nodes = {step << doubling for step in range(1, 2 * _SIZES_PER_DOUBLING) for doubling in doublings}
    sizes = {1 << doubling for doubling in doublings if 1 << doubling < node} | {count * node for count in nodes}
    return np.array(sorted(size for size in sizes if size <= MOST_CHIPS))


def _on_every_size(accelerator: Accelerator, job: TrainingJob, calibration: Calibration) -> TrainingCurve:
    return predict_training(accelerator, job, fleet_sizes(accelerator), calibration)


@remembered
def training_curve(
    workload: RunWorkload, accelerator: Accelerator, precision: Precision, scenario: Scenario
) -> TrainingCurve:
    if isinstance(workload.model, Model):
        curve = scenario.predicted(_on_every_size, accelerator, training_job(workload, workload.model, precision))
    else:
        curve = predicted_training(workload, accelerator, fleet_sizes(accelerator), precision, scenario)
    standing = on_hardware(workload, accelerator, scenario)
    if not (standing and standing.measurements):
        return curve
    is_whole = any(one.pilot.whole_run for one in standing.measurements)
    slowdown = usual_slowdown(workload, scenario) if is_whole else None
    return corrected_training(curve, precision, standing.measurements, slowdown, scenario)


def trial_tokens(workload: RunWorkload, on_spot: bool, scenario: Scenario) -> Values:
    """The tokens that one trial trains on in each draw, with those that are lost on spot capacity and trained again."""
    variables = scenario.variables
    if isinstance(workload, RlWorkload):
        prompt, answer = (scenario[variables.of(workload, field)] for field in ("input_tokens", "output_tokens"))
        return scenario[variables.of(workload, "rollouts")] * (prompt + answer)
    tokens = scenario[variables.of(workload, "tokens")] * workload.epochs
    return tokens * (1 + scenario.assumed("spot_work_lost")) if on_spot else tokens


def actual_over_predicted_step(run: SizedRun, scenario: Scenario) -> Values:
    """A step's real time over its predicted time, in each draw. It never takes a run past the dense peak."""
    log_sigma, mfu = float(run.curve.log_sigma[run.size]), float(run.curve.mfu[run.size])
    return at_least(time_over_predicted(run.workload, run.accelerator, log_sigma, scenario), mfu)


def rollout_days(run: SizedRun, scenario: Scenario) -> Values:
    """The days that an RL run spends generating, in each draw. Zero for other runs."""
    if run.rollout_replica is None or not isinstance(run.workload, RlWorkload):
        return 0.0
    replicas = run.chips // run.rollout_replica.chips
    return generating_days(run.workload, run.accelerator, run.rollout_replica, scenario) / replicas


@remembered
def run_days(run: SizedRun, scenario: Scenario) -> Values:
    """The days that one run or sweep takes, in each draw."""
    curve, size = run.curve, run.size
    tokens = trial_tokens(run.workload, run.on_spot, scenario) * actual_over_predicted_step(run, scenario)
    rate = float(curve.tokens_per_second[size]) / real_run_slowdown(run.workload, curve, scenario)
    training = run.rounds * days_to_train(tokens, rate, float(curve.goodput[size]))
    return training + rollout_days(run, scenario)


def _planned_trial_days(
    workload: RunWorkload,
    accelerator: Accelerator,
    curve: TrainingCurve,
    sizes: Ints,
    on_spot: bool,
    scenario: Scenario,
) -> Floats:
    sigmas, of_size = np.unique(np.round(curve.log_sigma[sizes], 2), return_inverse=True)
    tokens = trial_tokens(workload, on_spot, scenario) * real_run_slowdown(workload, curve, scenario)
    slowed = [
        scenario.at_confidence(tokens * time_over_predicted(workload, accelerator, float(s), scenario)) for s in sigmas
    ]
    within_peak = np.maximum(np.array(slowed)[of_size], scenario.at_confidence(tokens) * curve.mfu[sizes])
    return np.asarray(days_to_train(within_peak, curve.tokens_per_second[sizes], curve.goodput[sizes]))


@remembered
def arrangements(
    workload: RunWorkload, accelerator: Accelerator, on_spot: bool, most_joined_chips: int | None, scenario: Scenario
) -> list[SizedRun] | Rejection:
    """From the fewest chips up, each way to arrange the run that is faster than all before it."""
    precision = training_precision(workload, accelerator)
    if precision is None:
        return Rejection("capability", "no_arithmetic", details=("fp8",))
    curve = training_curve(workload, accelerator, precision, scenario)
    sizes = np.flatnonzero(curve.fits & (curve.chips <= (most_joined_chips or MOST_CHIPS)))
    replicas: dict[int, ReplicaCurve | None] = {}
    if isinstance(workload, RlWorkload):
        replicas = {int(at): rollout_replica(workload, accelerator, int(curve.chips[at]), scenario) for at in sizes}
        sizes = np.array([at for at, replica in replicas.items() if replica], dtype=int)
    if len(sizes) == 0:
        ground: Ground = "run_exceeds_instance" if most_joined_chips and curve.fits.any() else "run_does_not_fit"
        return Rejection("memory", ground, instance_chips=most_joined_chips)
    trial_days = _planned_trial_days(workload, accelerator, curve, sizes, on_spot, scenario)
    for place, at in enumerate(sizes) if replicas else ():
        whole = SizedRun(workload, accelerator, curve, int(at), 1, 0.0, False, replicas[int(at)])
        trial_days[place] += scenario.at_confidence(rollout_days(whole, scenario))
    side_by_side = np.unique(-(-workload.trials // np.arange(1, workload.trials + 1)))[:, None]
    chips = (side_by_side * curve.chips[sizes]).ravel()
    days = (-(-workload.trials // side_by_side) * trial_days).ravel()
    order = np.lexsort((days, chips))
    faster = days[order] < np.minimum.accumulate(np.concatenate([[np.inf], days[order][:-1]]))
    found = []
    for at in order[faster & (chips[order] <= MOST_CHIPS)]:
        size, together = int(sizes[at % len(sizes)]), int(side_by_side[at // len(sizes), 0])
        found.append(
            SizedRun(workload, accelerator, curve, size, together, float(days[at]), on_spot, replicas.get(size))
        )
    return found


class TimelyRuns(NamedTuple):
    """The arrangements of a run that meet its deadline, from the fewest chips up."""

    runs: list[SizedRun]
    chips: Ints
    planned_days: Floats
    days: Floats
    """By arrangement, in each of the few draws. Near enough to choose among them."""


@remembered
def timely_runs(
    workload: RunWorkload, accelerator: Accelerator, on_spot: bool, most_joined_chips: int | None, scenario: Scenario
) -> TimelyRuns | Rejection:
    """The arrangements that meet the deadline with the profile's confidence, or why there is none."""
    if isinstance(every := arrangements(workload, accelerator, on_spot, most_joined_chips, scenario), Rejection):
        return every
    if not (runs := [run for run in every if run.planned_days <= workload.deadline_days]):
        days_needed = every[-1].planned_days
        lifted_by = (f"workloads.{workload.name}.deadline_days", days_needed)
        why = Rejection("deadline", "run_too_slow", days_needed, workload.deadline_days, "days", lifted_by)
        return why._replace(chips=every[-1].chips, instance_chips=most_joined_chips)
    spreads: dict[float, Floats] = {}
    days = np.empty((len(runs), 1 + FEW_DRAWS))
    for at, run in enumerate(runs):
        if (log_sigma := round(float(run.curve.log_sigma[run.size]), 2)) not in spreads:
            spreads[log_sigma] = np.asarray(run_days(run, scenario.few)) / run.planned_days
        days[at] = spreads[log_sigma] * run.planned_days
    return TimelyRuns(runs, np.array([run.chips for run in runs]), np.array([run.planned_days for run in runs]), days)


def slowdown_variable(workload: RunWorkload, curve: TrainingCurve, scenario: Scenario) -> Variable | None:
    """None where the rate is no benchmark's: a pilot timed a whole run, or it is assumed, as for other networks."""
    return None if curve.holds_slowdown else _variable(workload, scenario)


def usual_slowdown(workload: RunWorkload, scenario: Scenario) -> float:
    """Returns its median, whatever has been piloted."""
    variable = _variable(workload, scenario)
    return scenario.range_of(variable).median if variable else 1.0


def _variable(workload: RunWorkload, scenario: Scenario) -> Variable | None:
    if not isinstance(workload.model, Model):
        return None
    return scenario.variables.assumed("pretraining_slowdown" if workload.kind == "pretraining" else "tuning_slowdown")


def real_run_slowdown(workload: RunWorkload, curve: TrainingCurve, scenario: Scenario) -> Values:
    """A real run's time over a tuned benchmark's, in each draw, apart from the failures and checkpoints in goodput."""
    variable = slowdown_variable(workload, curve, scenario)
    return scenario[variable] if variable else 1.0


def rollout_replica(
    workload: RlWorkload, accelerator: Accelerator, chips: int, scenario: Scenario
) -> ReplicaCurve | None:
    """The replica with which that many chips generate fastest. Nobody waits on a token, so batches are full."""
    assert isinstance(workload.model, Model)
    lengths, is_wide = (
        (round(workload.input_tokens.median), round(workload.output_tokens.median)),
        workload.wide_expert_parallelism,
    )
    job = ServingJob(workload.model, *lengths, disaggregation=False, wide_expert_parallelism=is_wide)
    curves = scenario.predicted(replica_curves, accelerator, job, workload.precisions)
    fitting = (curve for curve in curves if curve.chips <= chips)
    return max(fitting, key=lambda curve: chips // curve.chips * curve.output_tokens_per_second.max(), default=None)


def rollout_tokens_per_second(
    workload: RlWorkload, accelerator: Accelerator, replica: ReplicaCurve, scenario: Scenario
) -> Values:
    """The tokens a second that one replica generates at full batch, in each draw."""
    slower = time_over_predicted(workload, accelerator, replica.throughput_log_sigma, scenario)
    return float(replica.output_tokens_per_second.max()) * scenario.assumed("rollout_efficiency") / slower


def generating_days(
    workload: RlWorkload, accelerator: Accelerator, replica: ReplicaCurve, scenario: Scenario
) -> Values:
    """The days that one replica would take to make all of a run's rollouts, in each draw."""
    rollouts, answer = (scenario[scenario.variables.of(workload, field)] for field in ("rollouts", "output_tokens"))
    rate = rollout_tokens_per_second(workload, accelerator, replica, scenario)
    return days_to_train(rollouts * answer, rate)
