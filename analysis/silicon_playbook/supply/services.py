"""Per-token services: who hosts the model, at what price, and how fast."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from silicon_playbook import formats
from silicon_playbook.arrays import Bools
from silicon_playbook.demand.replicas import serving_job
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.platforms import SERVICE_PLATFORM
from silicon_playbook.inputs.prices.price import TokenPrice
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN
from silicon_playbook.inputs.terms import Grade
from silicon_playbook.inputs.workloads import RequestWorkload
from silicon_playbook.performance.serving import hosted_speed
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.scenario.variables import PRICE, Variable, speed_variable

UNDISCLOSED = Accelerator(
    id="undisclosed",
    name="Other per-token services",
    platform=SERVICE_PLATFORM,
    design="gpu",
    market="datacentre",
)
"""What a service runs on when it does not say."""


@dataclass(frozen=True)
class ServiceSpeed:
    ttft_ms: float | None = None
    tpot_ms: float | None = None
    bandwidth_floor_ms: float | None = None
    log_sigma: float = 0.0
    grade: Grade = "extrapolated"


@dataclass(frozen=True, eq=False)
class Service:
    id: str
    workload: RequestWorkload
    accelerator: Accelerator
    listing: TokenPrice
    speed: ServiceSpeed
    input_price: Variable
    output_price: Variable
    cached_price: Variable

    @property
    def provider(self) -> str:
        return self.listing.provider


def hosts(listing: TokenPrice, workload: RequestWorkload) -> bool:
    return isinstance(workload.model, Model) and listing.model == workload.model.id


def hardware_of(listing: TokenPrice, scenario: Scenario) -> Accelerator:
    return scenario.inputs.catalogue.accelerators.get(listing.accelerator or "", UNDISCLOSED)


@remembered
def services_for(workload: RequestWorkload, scenario: Scenario) -> list[Service]:
    listings = (listing for listing in scenario.inputs.prices.token_prices if hosts(listing, workload))
    return [_service(listing, workload, scenario) for listing in listings]


def _service(listing: TokenPrice, workload: RequestWorkload, scenario: Scenario) -> Service:
    accelerator = hardware_of(listing, scenario)
    service_id = f"{listing.provider}:{listing.model}"

    def price(side: str, usd_per_mtok: float) -> Variable:
        return Variable(
            key=f"{PRICE}{service_id}:{side}",
            label=f"{provider_name(listing.provider)}'s price for {side} tokens",
            range=Range.exactly(usd_per_mtok / scenario.profile.finance.usd_per_unit),
            unit="a million tokens",
            style="money",
            basis="profile" if listing.origin == QUOTE_ORIGIN else "third-party",
            source=listing.source,
            as_of=listing.as_of.isoformat() if listing.as_of else "",
        )

    input_price, cached_usd = price("input", listing.input_usd_per_mtok), listing.cached_input_usd_per_mtok
    return Service(
        id=service_id,
        workload=workload,
        accelerator=accelerator,
        listing=listing,
        speed=_speed(listing, accelerator, workload, scenario),
        input_price=input_price,
        output_price=price("output", listing.output_usd_per_mtok),
        cached_price=input_price if cached_usd is None else price("cached", cached_usd),
    )


def _speed(
    listing: TokenPrice, accelerator: Accelerator, workload: RequestWorkload, scenario: Scenario
) -> ServiceSpeed:
    """Your own measurement, else a published one of a like model. A guess is not a measured speed."""
    known = ServiceSpeed()
    if accelerator is not UNDISCLOSED and isinstance(workload.model, Model):
        hosted = hosted_speed(accelerator, serving_job(workload, workload.model), scenario.inputs.catalogue.calibration)
        if hosted is not None and hosted.grade != "extrapolated":
            known = ServiceSpeed(
                hosted.ttft_ms, hosted.tpot_ms, hosted.bandwidth_floor_ms, hosted.tpot_log_sigma, hosted.grade
            )
    for pilot in scenario.profile.pilots:
        ran_here = pilot.provider == listing.provider or (pilot.chips is None and pilot.accelerator == accelerator.id)
        if pilot.workload == workload.name and ran_here and (pilot.ttft_ms or pilot.tpot_ms):
            ttft_ms, tpot_ms = pilot.ttft_ms or known.ttft_ms, pilot.tpot_ms or known.tpot_ms
            known = ServiceSpeed(
                ttft_ms, tpot_ms, known.bandwidth_floor_ms, scenario.assumption_median("pilot_error"), "measured"
            )
    return known


def _limits(service: Service) -> Iterator[tuple[str, str, float, float | None]]:
    workload, speed = service.workload, service.speed
    if workload.max_tpot_ms is not None:
        yield "max_tpot_ms", "a token", workload.max_tpot_ms, speed.tpot_ms
    if workload.max_ttft_ms is not None:
        yield "max_ttft_ms", "to the first token", workload.max_ttft_ms, speed.ttft_ms


def service_speed_variable(service: Service) -> Variable:
    return speed_variable(service.workload, service.accelerator, service.speed.log_sigma)


def latency_rejection(service: Service, scenario: Scenario) -> Rejection | None:
    """A service is not sized, so its measured speed is held against the limits, and the doubt is costed."""
    name = provider_name(service.listing.provider)
    for field, what, limit_ms, measured_ms in _limits(service):
        if measured_ms is None:
            return Rejection(
                "latency",
                f"{name}'s speed for this model has not been measured, so it cannot be held to the limits",
            )
        expected_ms = measured_ms / scenario.range_of(service_speed_variable(service)).median
        if expected_ms > limit_ms:
            taken, limit = formats.milliseconds(expected_ms), formats.milliseconds(limit_ms)
            reason = f"{name}'s service takes {taken} {what}, over the limit of {limit}"
            return Rejection("latency", reason, (f"workloads.{service.workload.name}.{field}", expected_ms))
    return None


def service_too_slow(service: Service, scenario: Scenario) -> Bools:
    worst = max(((measured_ms or 0.0) / limit_ms for _, _, limit_ms, measured_ms in _limits(service)), default=0.0)
    speed = scenario[service_speed_variable(service)] if worst else 1.0
    return np.atleast_1d(speed < worst)
