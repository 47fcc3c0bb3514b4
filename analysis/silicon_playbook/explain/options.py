"""What was considered for each workload, and what was ruled out."""

import math
from collections import defaultdict
from collections.abc import Iterator

from silicon_playbook.costs.flows import central_total
from silicon_playbook.decision.briefs import idle_pools
from silicon_playbook.decision.candidates import Candidate
from silicon_playbook.decision.obstacles import MOST_TELLING_FIRST
from silicon_playbook.decision.search import Field
from silicon_playbook.decision.survey import RuledOut, Survey
from silicon_playbook.explain.placements import grade_of, most_chips, provider_of
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.terms import Procurement
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.narrative.reasons import reason
from silicon_playbook.planning.evaluate import evaluate
from silicon_playbook.planning.plan import Pool
from silicon_playbook.result.plans import BestOffer, Exclusion
from silicon_playbook.scenario.limits import BUDGET, Rejection
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.services import UNDISCLOSED, Service


def _procurement(candidate: Candidate) -> Procurement:
    part = candidate.plan[-1]
    return part.main_offer.procurement if isinstance(part, Pool) else "per-token"


def _name(accelerator: Accelerator, source: Offer | Service | None) -> str:
    """A service that does not say what it runs on goes by its own name."""
    if isinstance(source, Service) and (accelerator is UNDISCLOSED or source.stands_in):
        return f"{source.listing.model} at {provider_name(source.provider)}"
    return accelerator.name


def options_of(found: Survey, scenario: Scenario) -> list[BestOffer]:
    best: dict[tuple[str, str, str], BestOffer] = {}
    for workload, candidate, cost in sorted(found.alone, key=lambda one: (one[2], one[1].id)):
        name = _name(candidate.option.accelerator, candidate.option.source)
        if (key := (workload.name, name, _procurement(candidate))) not in best:
            best[key] = _option(workload, candidate, cost, scenario)
    return list(best.values())


def _option(workload: Workload, candidate: Candidate, expected_cost: float, scenario: Scenario) -> BestOffer:
    part, held = candidate.plan[-1], candidate.option.in_hand
    idle = idle_pools(held.holdings, True, scenario)[-1:] if held else []
    sunk = central_total(evaluate(tuple(idle), scenario).terms, scenario)
    return BestOffer(
        workload=workload.name,
        accelerator=part.accelerator.id,
        accelerator_name=_name(part.accelerator, candidate.option.source),
        platform=part.accelerator.platform,
        provider=provider_of(part),
        procurement=_procurement(candidate),
        chips=most_chips(part, scenario) if isinstance(part, Pool) else None,
        grade=grade_of(workload, part, scenario),
        tco=central_total(evaluate(candidate.plan, scenario).terms, scenario) - sunk,
        expected_cost=expected_cost,
    )


def _over_budget(found: Survey, field: Field) -> Iterator[RuledOut]:
    """Accelerators whose cheapest way to do one workload breaks the whole budget."""
    least: dict[tuple[str, Accelerator], float] = {}
    for workload, best, _ in found.alone if BUDGET in field.terms.limits else ():
        if (spend := field.terms.use([best], BUDGET)) <= field.terms.limits[BUDGET]:
            least[workload.name, best.option.accelerator] = spend
            continue
        key = (workload.name, best.option.accelerator)
        least[key] = min(
            least.get(key, math.inf),
            *(
                field.terms.use([one], BUDGET)
                for one in field.candidates(best.option, field.scope._replace(thorough=True))
            ),
        )
    for (name, accelerator), spend in least.items():
        if spend > (budget := field.terms.limits[BUDGET]):
            yield RuledOut(name, accelerator, Rejection("budget", "over_budget", spend, budget, "money"))


def _exclusion(ruled_out: list[RuledOut], currency: str) -> Exclusion:
    out = min(ruled_out, key=lambda out: MOST_TELLING_FIRST.index(out.rejection.gate))
    return Exclusion(
        workload=out.workload,
        accelerator=out.accelerator.id,
        accelerator_name=_name(out.accelerator, out.service),
        gate=out.rejection.gate,
        reason=reason(out.rejection, currency),
        procurement=out.procurement,
        provider=out.provider,
    )


def _not_for_sale(exclusion: Exclusion) -> Exclusion:
    """Residency bars only renting, so a quote to buy could bring the accelerator back."""
    if exclusion.gate != "residency":
        return exclusion
    reason = f"rented, {exclusion.reason}, and no offer to buy it counts"
    return exclusion.model_copy(update={"reason": reason})


def exclusions_of(found: Survey, field: Field, currency: str) -> tuple[list[Exclusion], list[Exclusion]]:
    """Accelerators that are out for a workload altogether; then procurements that are out where others remain."""
    left = {(workload.name, one.option.accelerator.id, _procurement(one)) for workload, one, _ in found.alone}
    over_budget = list(_over_budget(found, field))
    still_in = {key[:2] for key in left} - {(out.workload, out.accelerator.id) for out in over_budget}
    whole: dict[tuple[str, ...], list[RuledOut]] = defaultdict(list)
    partial: dict[tuple[str, ...], list[RuledOut]] = defaultdict(list)
    for out in (*over_budget, *found.ruled_out):
        pair = (out.workload, out.accelerator.id)
        if out.accelerator is UNDISCLOSED and out.service:
            (partial if pair in still_in else whole)[(*pair, out.service.id)].append(out)
        elif pair not in still_in:
            whole[pair].append(out)
        elif (*pair, out.procurement) not in left and out.rejection.gate != "scope":
            partial[(*pair, out.procurement or "")].append(out)
    altogether = [_not_for_sale(_exclusion(whole[key], currency)) for key in sorted(whole)]
    return altogether, [_exclusion(partial[key], currency) for key in sorted(partial)]
