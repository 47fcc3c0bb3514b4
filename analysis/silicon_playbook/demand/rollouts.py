"""The generating stage of an RL run, which takes turns with the updating stage on the same chips."""

from silicon_playbook.arrays import Values
from silicon_playbook.demand.speed import time_over_predicted
from silicon_playbook.formulas import days_to_train
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import RlWorkload
from silicon_playbook.performance.serving import ReplicaCurve, ServingJob, replica_curves
from silicon_playbook.scenario.scenario import Scenario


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
    slower = time_over_predicted(workload, accelerator, replica.throughput_log_sigma, scenario)
    return float(replica.output_tokens_per_second.max()) * scenario.assumed("rollout_efficiency") / slower


def generating_days(
    workload: RlWorkload, accelerator: Accelerator, replica: ReplicaCurve, scenario: Scenario
) -> Values:
    """For one replica to make all of a run's rollouts."""
    rollouts, answer = (scenario[scenario.variables.of(workload, field)] for field in ("rollouts", "output_tokens"))
    rate = rollout_tokens_per_second(workload, accelerator, replica, scenario)
    return days_to_train(rollouts * answer, rate)
