"""Why no plan can put some work on a given accelerator, offer or service."""

from collections.abc import Iterator, Sequence

from silicon_playbook.decision import gates
from silicon_playbook.decision.bounds import floor_of
from silicon_playbook.decision.candidates import candidates_for
from silicon_playbook.decision.options import Group, Option, change_months, name_of
from silicon_playbook.decision.search import Field
from silicon_playbook.demand.work import Task
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.workloads import RequestWorkload
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.result.plans import Gate
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.services import Service, services_for

MOST_TELLING_FIRST: tuple[Gate, ...] = (
    "budget",
    "pilot",
    "latency",
    "deadline",
    "power",
    "rack",
    "cooling",
    "memory",
    "supply",
    "operators",
    "framework",
    "residency",
    "capability",
    "scope",
    "price",
)
NO_WHOLE_PLAN = Rejection("supply", "no_whole_plan")


def most_telling(rejections: Sequence[Rejection]) -> Rejection:
    return min(rejections, key=lambda why: MOST_TELLING_FIRST.index(why.gate), default=NO_WHOLE_PLAN)


def too_late(source: Offer | Service, scenario: Scenario) -> Rejection | None:
    if change_months(source, None, scenario):
        return None
    return Rejection("deadline", "ready_after_horizon", readiness(source, scenario).month, unit="months")


def why_not(field: Field, tasks: Group, accelerator: Accelerator, sources: Sequence[Offer | Service]) -> Rejection:
    """The most telling reason for which those sources cannot do those tasks, naming one of several."""
    found = []
    for task in tasks:
        if own := list(_rejections(task, accelerator, sources, field)):
            found.append(most_telling(own)._replace(workload=name_of(task) if len(field.tasks) > 1 else None))
    return most_telling(found)


def _rejections(
    task: Task, accelerator: Accelerator, sources: Sequence[Offer | Service], field: Field
) -> Iterator[Rejection]:
    """None at all if one of the sources can do it."""
    scenario, workload = field.scenario, task[0]
    offers = [source for source in sources if isinstance(source, Offer)]
    named = {source.id for source in sources if isinstance(source, Service)}
    own = services_for(workload, scenario) if isinstance(workload, RequestWorkload) else []
    each = [gates.service_rejection(s, scenario) or too_late(s, scenario) for s in own if s.id in named]
    if offers or not sources:
        unfit = gates.accelerator_rejection(accelerator, workload, scenario) or floor_of((task,), accelerator, scenario)
        each += [unfit] if isinstance(unfit, Rejection) else [_of_offer(task, offer, field) for offer in offers]
    return iter(() if None in each else filter(None, each))


def _of_offer(task: Task, offer: Offer, field: Field) -> Rejection | None:
    scenario = field.scenario
    option = Option(offer.accelerator, (task,), offer, readiness(offer, scenario).month)
    return too_late(offer, scenario) or candidates_for(option, field.scope, scenario)[1]
