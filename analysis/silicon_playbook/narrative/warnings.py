"""What the reader should know that is no reason to rule anything out."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.costs.flows import total
from silicon_playbook.costs.renting import credits_name
from silicon_playbook.decision.options import fleets_for
from silicon_playbook.decision.shortlist import Decision
from silicon_playbook.demand.load import active_span
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.names import unknown
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.workloads import RequestWorkload, RunWorkload
from silicon_playbook.narrative.prices import model_retires
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Plan, Pool, Subscription
from silicon_playbook.planning.readiness import order_month
from silicon_playbook.scenario.calendar import DAYS_PER_MONTH, months_after
from silicon_playbook.scenario.draws import central
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import ASSUMED
from silicon_playbook.supply.offers import credits_of

_NOTABLE = 0.1
"""The share of an amount that is worth a word."""


def warnings_of(decision: Decision, scenario: Scenario) -> list[str]:
    """Returns the warnings about the inputs and the best plan, each once."""
    inputs = scenario.inputs
    found = (
        *inputs.warnings,
        *inputs.prices.warnings,
        *_of_retiring_models(decision, scenario),
        *(_of_its_terms(decision.best.plan, scenario) if decision.best else ()),
        *(_of_idle_fleets(decision.best.plan, scenario) if decision.best else ()),
        *_of_old_hardware(scenario),
        *_of_part_months(scenario),
        *_of_short_horizon(scenario),
        *_idle_assumptions(scenario),
    )
    return list(dict.fromkeys(found))


def _of_retiring_models(decision: Decision, scenario: Scenario) -> Iterator[str]:
    for part in decision.best.plan if decision.best else ():
        if not isinstance(part, Subscription) or not (retired_on := part.service.listing.retired_on):
            continue
        if retired_on < months_after(scenario.start, part.span.end):
            yield model_retires(part.service.provider, part.service.workload.name, retired_on)


def _of_its_terms(plan: Plan, scenario: Scenario) -> Iterator[str]:
    pools = [part for part in plan if isinstance(part, Pool)]
    for offer in dict.fromkeys(offer for pool in pools for offer in pool.offers):
        what, terms = f"{offer.accelerator.name} from {provider_name(offer.provider)}", offer.listing
        starts = [h.span.first + pool.late_months for pool in pools for h in pool.acquired if h.offer is offer]
        if starts and terms.valid_until:
            signed = months_after(scenario.start, order_month(offer, min(starts), scenario))
            if terms.valid_until < signed:
                yield (
                    f"The offer of {what} lapses on {formats.day(terms.valid_until)}, and the plan takes it up on "
                    f"{formats.day(signed)}. Sign for that date before it lapses, or have it renewed."
                )
        if terms.credits_usd:
            given, flows = credits_of([offer], scenario), evaluate(plan, scenario).flows
            lost = given + central(total((flow for flow in flows if flow.what == credits_name(offer)), scenario))
            if lost > _NOTABLE * given:
                money = formats.money(lost, scenario.profile.finance.currency)
                yield f"{money} of the credits on {what} go unused: they pay only its bills, and not a prepayment."


def _of_idle_fleets(plan: Plan, scenario: Scenario) -> Iterator[str]:
    pools = [part for part in plan if isinstance(part, Pool)]
    idle = {pool.accelerator for pool in pools if not pool.workloads and any(h.span.months for h in pool.holdings)}
    for pool in (pool for pool in pools if pool.offers and len(pool.acquired) < len(pool.holdings)):
        for workload in (workload for workload in pool.workloads if isinstance(workload, RequestWorkload)):
            for held in (held for held in fleets_for((workload,), scenario) if held.accelerator in idle):
                yield (
                    f"A workload runs on one accelerator at a time. To let {workload.name} use your idle "
                    f"{held.accelerator.name} chips too, divide its load between two workloads."
                )


def _of_part_months(scenario: Scenario) -> Iterator[str]:
    for workload in scenario.profile.workloads:
        if not isinstance(workload, RequestWorkload):
            continue
        first = max(scenario.month_of(workload.starts), 0) if workload.starts else 0
        end = (
            min(scenario.month_of(workload.ends), scenario.horizon_months) if workload.ends else scenario.horizon_months
        )
        if abs((costed := active_span(workload, scenario).months) - (end - first)) > _NOTABLE * costed:
            days = formats.count(round((end - first) * DAYS_PER_MONTH), "day")
            months = formats.months(costed)
            yield f"Months are whole, so {workload.name}, which lasts about {days}, is costed for {months}."


def _of_old_hardware(scenario: Scenario) -> Iterator[str]:
    life_years = scenario.assumption_median("hardware_life_years")
    for lot in scenario.profile.owned:
        if lot.bought and round(scenario.month_of(lot.bought) + life_years * MONTHS_PER_YEAR) < MONTHS_PER_YEAR:
            name, life = scenario.inputs.catalogue.accelerators[lot.accelerator].name, formats.count(life_years, "year")
            yield (
                f"Your {name} chips are near or past their usual life of {life}, and are taken to last one more year. "
                "Raise assumptions.hardware_life_years to keep them longer."
            )


def _of_short_horizon(scenario: Scenario) -> Iterator[str]:
    for workload in scenario.profile.workloads:
        if not isinstance(workload, RunWorkload) or workload.run_dates:
            continue
        if workload.runs_per_year.median * active_span(workload, scenario).months < MONTHS_PER_YEAR:
            yield f"The horizon holds less than one run of {workload.name}; one whole run is costed."


def _idle_assumptions(scenario: Scenario) -> Iterator[str]:
    """A price that has left the market should not stop a re-run, so this is not an error."""
    named = [name for name in scenario.profile.assumptions if name not in scenario.inputs.catalogue.assumptions]
    known = [key.removeprefix(ASSUMED) for key in scenario.met] if named else []
    for name in named:
        if name not in known:
            yield f"assumptions: no option depends on the {unknown('input', name, known)}"
