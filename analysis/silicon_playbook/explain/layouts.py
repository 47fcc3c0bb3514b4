"""How a serving replica is laid out, and what a plainer layout would take."""

from silicon_playbook.demand.jobs import serving_job
from silicon_playbook.demand.replicas import Replica, fast_enough
from silicon_playbook.demand.serving import Deployment, planned_batch_chips, planned_chips
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import BatchWorkload
from silicon_playbook.performance import serving_load
from silicon_playbook.result.performance import ComplexLayout, Disaggregation, WorkerPool
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario


def degrees(worker: serving_load.ReplicaLayout) -> dict[str, int]:
    shared_by = worker.tp * worker.groups if worker.groups > 1 else 1
    return {"tensor": int(worker.tp), "pipeline": int(worker.pp), "expert": int(shared_by)}


def disaggregation(replica: Replica, scenario: Scenario) -> Disaggregation | None:
    curve, model, pools = replica.curve, replica.workload.model, replica.curve.pools
    if not (curve.is_disaggregated and isinstance(model, Model)):
        return None
    prefill, decode = (
        WorkerPool(workers=int(workers), chips_per_worker=int(worker.chips), layout=degrees(worker))
        for workers, worker in ((pools.prefill_workers, pools.prefill_worker), (pools.decode_workers, curve.replica))
    )
    job, calibration = serving_job(replica.workload, model), scenario.inputs.catalogue.calibration
    sent = serving_load.load_of(job, curve.precision, 1, calibration).prompt_kv_bytes
    return Disaggregation(prefill=prefill, decode=decode, transfer_gb=float(sent) / GIGA)


def complex_layout(replica: Replica, scenario: Scenario) -> ComplexLayout | None:
    curve = replica.curve
    if curve.is_plain:
        return None

    def chips(one: Replica) -> float:
        if isinstance(one.workload, BatchWorkload):
            return float(planned_batch_chips(one, scenario).max())
        return float(planned_chips(Deployment((one,)), scenario).max())

    others = fast_enough(replica.workload, replica.accelerator, None, scenario)
    plain = [] if isinstance(others, Rejection) else [one for one in others if one.curve.is_plain]
    keys = {"disaggregation": curve.is_disaggregated, "wide_expert_parallelism": curve.is_wide}
    return ComplexLayout(
        declined_by=tuple(key for key, is_used in keys.items() if is_used),
        plain_over_chosen=min(map(chips, plain)) / chips(replica) if plain else None,
    )
