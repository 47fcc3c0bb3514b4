"""The cash flows of contracts, of chips rented by the hour, and of per-token services."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from silicon_playbook import formats
from silicon_playbook.arrays import Floats
from silicon_playbook.costs.flows import Flow, Line, by_month, cash_by_month, within_horizon
from silicon_playbook.demand.load import load_of
from silicon_playbook.formulas.units import MONTHS_PER_YEAR, SECONDS_PER_HOUR
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.scenario.calendar import HOURS_PER_MONTH, HOURS_PER_YEAR, Span
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import Holding, SignedChips, chips_by_month
from silicon_playbook.supply.offers import Offer, block_premium, credits_of, standard_chips
from silicon_playbook.supply.services import Service, service_too_slow


def priced_in(offer: Offer, month: int, first_signed: int) -> int | None:
    """The month whose market price a contract signed in `month` pays. None is the price on offer today."""
    is_offered_now = first_signed < MONTHS_PER_YEAR or first_signed <= offer.available_month
    return None if offer.in_hand or (month == first_signed and is_offered_now) else month


def contract_flows(holdings: Sequence[Holding], scenario: Scenario) -> Iterator[Flow]:
    """Yields the flows of one offer's holdings. Those that end together are one contract, paid whether used or not."""
    first_signed = min(holding.span.first for holding in holdings)
    for end, together in itertools.groupby(sorted(holdings, key=lambda h: h.span.end), key=lambda h: h.span.end):
        for flow in _one_contract(list(together), end, first_signed):
            yield from within_horizon(flow, scenario)


def _one_contract(holdings: list[Holding], end: int, first_signed: int) -> Iterator[Flow]:
    offer, signed = holdings[0].offer, min(holding.span.first for holding in holdings)
    chips = chips_by_month(holdings, end)[signed:]
    owed = chips * HOURS_PER_MONTH
    if isinstance(offer, SignedChips):
        signed, last = math.floor(offer.paid_months[0]), math.ceil(offer.paid_months[1])
        chips = np.full(last - signed, float(sum(holding.chips for holding in holdings)))
        owed = chips * np.diff(np.clip(np.arange(signed, last + 1.0), *offer.paid_months)) * HOURS_PER_MONTH
    rent = Flow("rent", "", 0.0, "chip-hours", (offer.price,), signed, 1, priced_in(offer, signed, first_signed))
    if prepaid := (offer.listing.prepayment or 0.0) * float(owed.sum()):
        yield rent._replace(
            what=f"Prepaying {formats.percent(offer.listing.prepayment or 0, 4)} of the contract", quantity=prepaid
        )
        # An equal part comes off each bill. What a small early bill cannot take is carried to the next.
        taken_off = prepaid / len(owed) * np.arange(1, len(owed) + 1)
        owed = np.diff(np.maximum.accumulate(np.maximum(owed.cumsum() - taken_off, 0.0)), prepend=0.0)
    verb = "Already signed for" if offer.in_hand else "Contract for"
    month = signed
    for (count, hours), same in itertools.groupby(zip(chips, owed.round(6), strict=True)):
        what = f"{verb} {formats.count(count, 'chip')} at {provider_name(offer.provider)}"
        months = len(list(same))
        yield rent._replace(
            what=what + (", less the prepayment" if prepaid else ""),
            quantity=float(hours),
            first_month=month,
            months=months,
        )
        month += months


def credit_flows(offer: Offer, flows: Sequence[Flow], scenario: Scenario) -> Iterator[Flow]:
    """Yields the credits that pay the offer's first bills. They pay no prepayment, and what is left over is lost."""
    bills = [f for f in flows if f.line in ("rent", "waiting") and offer.price in f.factors and not is_prepayment(f)]
    credits = credits_of([offer], scenario)
    used = np.diff(np.minimum(cash_by_month(bills, scenario).cumsum(axis=0), credits), axis=0, prepend=0.0)
    yield from by_month("rent", credits_name(offer), -used, scenario.profile.finance.currency, ())


def is_prepayment(flow: Flow) -> bool:
    return flow.what.startswith("Prepaying ")


def credits_name(offer: Offer) -> str:
    return f"Credits from {provider_name(offer.provider)} for {offer.accelerator.name}"


def hourly_flows(
    offer: Offer, on_demand_chips: Floats, booked_chips: Floats, line: Line, scenario: Scenario
) -> Iterator[Flow]:
    """Yields the rent of chips on demand and in booked blocks. Chips are averages over each month's hours, by draw."""
    where = f"{offer.accelerator.name} at {provider_name(offer.provider)}"
    block = (offer.price, *block_premium(offer, scenario))
    yield from by_month(
        line, f"Hours used of {where}", on_demand_chips * HOURS_PER_MONTH, "chip-hours", (offer.price,), "current"
    )
    yield from by_month(
        line, f"Booked blocks of {where}", booked_chips * HOURS_PER_MONTH, "chip-hours", block, "current"
    )


def cloud_running_flows(offer: Offer, busy_chips: Floats, scenario: Scenario) -> Iterator[Flow]:
    """Storage, egress and operators, in proportion to the chips in use. A vendor that hosts a fleet also runs it."""
    variables, h100s = scenario.variables, busy_chips * standard_chips(offer.accelerator, scenario)
    storage = (variables.assumed("cloud_storage_usd_per_chip_hour"),)
    yield from by_month("storage", "Cloud storage and egress", h100s * HOURS_PER_MONTH, "H100-hours", storage)
    if offer.procurement != "hosted":
        staff = (variables.assumed("rented_staff_per_1000_chips"), variables.engineer)
        yield from by_month("staff", "Operators of rented chips", h100s / 1000, "thousand H100s", staff)


def at_own_rate(
    line: Line, what: str, chips: Floats, offer: Offer, premium: bool, scenario: Scenario
) -> Iterator[Flow]:
    """Extra chips at the offer's hourly rate, so that no plan's cost depends on offers that it does not use."""
    factors = (offer.price, scenario.variables.assumed("shortfall_premium")) if premium else (offer.price,)
    if offer.bought:
        payback_hours = scenario.assumption_median("shortfall_payback_years") * HOURS_PER_YEAR
        yield from by_month(line, what, chips * (HOURS_PER_MONTH / payback_hours), "chips", factors)
    else:
        yield from by_month(line, what, chips * HOURS_PER_MONTH, "chip-hours", factors, "current")


def token_flows(service: Service, span: Span, line: Line, share: float, scenario: Scenario) -> Iterator[Flow]:
    """The fees for that share of the workload's requests over the span."""
    workload, variables = service.workload, scenario.variables
    seconds = span.mask(scenario.horizon_months)[:, None] * (share * HOURS_PER_MONTH * SECONDS_PER_HOUR)
    millions = load_of(workload, scenario).average * (seconds / 1e6)
    prompt, answer = (scenario[variables.of(workload, field)] for field in ("input_tokens", "output_tokens"))
    too_slow = service_too_slow(service, scenario) & (line != "pilot")
    for what, tokens, price in (
        ("Input tokens", prompt * (1 - workload.cache_hit_rate), service.input_price),
        ("Cached input tokens", prompt * workload.cache_hit_rate, service.cached_price),
        ("Output tokens", answer, service.output_price),
    ):
        yield from by_month(line, what, millions * tokens, "million tokens", (price,), "current")
        factors = (price, variables.assumed("shortfall_premium"))
        yield from by_month(
            "shortfall", f"{what} served too slowly", millions * tokens * too_slow, "million tokens", factors, "current"
        )
