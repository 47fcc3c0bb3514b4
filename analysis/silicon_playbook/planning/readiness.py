"""When a source of chips or tokens can take work: after any hiring, pilot, port and delivery."""

from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats, Values
from silicon_playbook.costs.porting import (
    Porting,
    hiring_months,
    is_past_its_pilot,
    months_until_ported,
    pilot_span,
    piloted_successfully,
    porting_for,
    porting_months,
)
from silicon_playbook.planning.plan import Part, Subscription
from silicon_playbook.scenario.calendar import whole_months
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.offers import Offer, lead_time
from silicon_playbook.supply.services import Service


class Readiness(NamedTuple):
    porting: Porting | None
    lead_months: float
    month: int
    """The first in which it can take work. A port runs beside the pilot and the delivery."""


def _service_porting(service: Service, scenario: Scenario) -> Porting | None:
    """However well the team knows a service, a latency limit that it was never held to needs a pilot."""
    if is_past_its_pilot(Porting(service.accelerator.platform, service.provider), scenario):
        return None
    porting = porting_for(service.accelerator.platform, scenario, service.provider)
    if service.is_unmeasured and (porting is None or piloted_successfully(porting, scenario)):
        return Porting(service.accelerator.platform, service.provider, unmeasured=True)
    return porting


@remembered
def readiness(source: Offer | Service, scenario: Scenario) -> Readiness:
    if isinstance(source, Service):
        porting = _service_porting(source, scenario)
    else:
        porting = porting_for(source.accelerator.platform, scenario)
    lead = None if isinstance(source, Service) else lead_time(source, scenario.full)
    lead_months = scenario.range_of(lead).median if lead else 0.0
    delivered = pilot_span(porting, scenario).end + whole_months(lead_months)
    available = 0 if isinstance(source, Service) else source.available_month
    return Readiness(
        porting, lead_months, max(delivered, whole_months(months_until_ported(porting, scenario)), available)
    )


def source_of(part: Part) -> Offer | Service:
    return part.service if isinstance(part, Subscription) else part.main_offer


def porting_of(part: Part, scenario: Scenario) -> Porting | None:
    return readiness(source_of(part), scenario.full).porting if part.workloads else None


def order_month(source: Offer | Service, month: int, scenario: Scenario) -> int:
    """The month in which to order or sign, for it to take work in `month`."""
    return max(month - whole_months(readiness(source, scenario.full).lead_months), 0)


@remembered
def overrun_months(source: Offer | Service, month: int, scenario: Scenario) -> Floats:
    """The months after `month` that the delivery or the port ends, in each draw. The central case has none."""
    porting = readiness(source, scenario.full).porting
    lead = None if isinstance(source, Service) else lead_time(source, scenario.full)
    ready: Values = order_month(source, month, scenario) + scenario[lead] if lead else 0.0
    if porting is not None:
        ready = np.maximum(ready, hiring_months(porting, scenario) + scenario[porting_months(porting, scenario.full)])
    return np.atleast_1d(np.clip(ready - month, 0.0, scenario.horizon_months - month))
