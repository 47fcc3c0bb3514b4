"""The workloads that serve a model, each with its placements."""

from collections.abc import Callable
from dataclasses import dataclass

from silicon_playbook.inputs.workloads import EdgeWorkload, RequestWorkload, RunWorkload
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.report import Report
from silicon_playbook.result.plans import Placement

MS_PER_SECOND = 1000
UNIT_COSTS = ("million_output_tokens", "million_requests", "device_year")


@dataclass(frozen=True)
class Service:
    """A workload on each accelerator or service in view, the leading plan's first."""

    workload: RequestWorkload | EdgeWorkload
    unit: str
    placements: list[Placement]

    @property
    def limit_ms(self) -> float | None:
        limits = [self.workload.max_tpot_ms]
        if isinstance(self.workload, EdgeWorkload) and self.workload.frames_per_second:
            limits.append(MS_PER_SECOND / self.workload.frames_per_second)
        return min(filter(None, limits), default=None)


def services_in_view(report: Report) -> list[Service]:
    return [
        Service(workload, report.unit_of_work(workload.name), placements)
        for workload in report.inputs.profile.workloads
        if not isinstance(workload, RunWorkload) and (placements := report.alternatives(workload.name))
    ]


def for_each(report: Report, part: Callable[[Report, Service], Html]) -> Html:
    return blocks.sections({service.workload.name: part(report, service) for service in services_in_view(report)})
