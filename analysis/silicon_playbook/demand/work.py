"""All the demand on one pool, and the workloads that are always placed together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

from silicon_playbook.demand.load import active_span, apart_from_load
from silicon_playbook.demand.replicas import Replica
from silicon_playbook.demand.runs import SizedRun
from silicon_playbook.demand.schedule import RunDemand, run_count
from silicon_playbook.demand.serving import BatchDemand, Deployment, Served, ServingDemand
from silicon_playbook.inputs.workloads import EdgeWorkload, RequestWorkload, RunWorkload, ServingWorkload, Workload
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.draws import central
from silicon_playbook.scenario.scenario import Scenario

Job: TypeAlias = SizedRun | Replica
"""How one workload runs on one accelerator."""
Task: TypeAlias = tuple[Workload, ...]
"""One workload, or several that differ only in their load and so are served as one."""


class Work(NamedTuple):
    serving: tuple[ServingDemand, ...] = ()
    runs: tuple[RunDemand, ...] = ()
    batch: tuple[BatchDemand, ...] = ()

    @property
    def jobs(self) -> list[tuple[Job, Span]]:
        served = [(replica, span) for deployment, span in self.serving for replica in deployment.replicas]
        return [*self.runs, *served, *((demand.replica, demand.span) for demand in self.batch)]

    def deployment_of(self, replica: Replica) -> Deployment | None:
        return next((deployment for deployment, _ in self.serving if replica in deployment.replicas), None)

    @property
    def workloads(self) -> tuple[Workload, ...]:
        return tuple({job.workload.name: job.workload for job, _ in self.jobs}.values())


def tasks_of(workloads: Iterable[Workload]) -> list[Task]:
    """Joins the parts of a divided load, so that dividing it neither adds spares nor gets round a limit."""
    alike: dict[Hashable, list[Workload]] = defaultdict(list)
    for workload in sorted(workloads, key=lambda workload: workload.name):
        joins = isinstance(workload, RequestWorkload) and not workload.dedicated
        key = apart_from_load(workload) if joins else workload.name
        alike[key].append(workload)
    return [tuple(task) for task in alike.values()]


def served_in(task: Task) -> Served:
    """Its workloads, if they are firm demand."""
    return tuple(workload for workload in task if isinstance(workload, ServingWorkload | EdgeWorkload))


def with_work(task: Task, span: Span, scenario: Scenario) -> Task:
    """Its workloads that have work in the span, if any has."""
    if len(task) == 1:
        return task
    return tuple(workload for workload in task if has_work((workload,), span, scenario)) or task


def has_work(task: Task, span: Span, scenario: Scenario) -> bool:
    """Whether any of it falls in the span, in the central case."""
    return any(
        central(run_count(workload, span, scenario)) > 0
        if isinstance(workload, RunWorkload)
        else span.within(active_span(workload, scenario)).months > 0
        for workload in task
    )
