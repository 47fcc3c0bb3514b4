"""How much longer a real training run takes than the tuned benchmarks that the model is fitted to."""

from silicon_playbook.arrays import Values
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import RunWorkload
from silicon_playbook.performance.training import TrainingCurve
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable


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
    """In each draw. Failures and checkpoints are no part of it, as goodput holds them."""
    variable = slowdown_variable(workload, curve, scenario)
    return scenario[variable] if variable else 1.0
