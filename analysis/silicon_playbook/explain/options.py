"""What was considered for each workload, and what was ruled out."""

from collections import defaultdict
from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.decision.candidates import Candidates
from silicon_playbook.decision.choice import Choice
from silicon_playbook.decision.costing import BUDGET, Candidate
from silicon_playbook.decision.field import RuledOut
from silicon_playbook.economics.deployment import source_of
from silicon_playbook.economics.draws import central
from silicon_playbook.economics.fleet import Fleet
from silicon_playbook.economics.flows import total
from silicon_playbook.economics.rejection import Rejection
from silicon_playbook.economics.scenario import Scenario
from silicon_playbook.explain.placements import grade_of
from silicon_playbook.result.plans import Exclusion, Gate, Option

_MOST_TELLING_FIRST: tuple[Gate, ...] = (
    "budget",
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


def options_of(field: Candidates, centre: Scenario) -> list[Option]:
    best: dict[tuple[str, str, str], Candidate] = {}
    for column in sorted(field.columns, key=lambda column: (field.terms.cost([column]), column.id)):
        accelerator, _, procurement = source_of(column.deployment.supply)
        if len(column.covers) == 1:
            best.setdefault((min(column.covers), accelerator.id, procurement), column)
    return [_option(column, field.terms.cost([column]), centre) for column in best.values()]


def _option(column: Candidate, expected_cost: float, centre: Scenario) -> Option:
    supply = column.deployment.supply
    accelerator, provider, procurement = source_of(supply)
    return Option(
        workload=min(column.covers),
        accelerator=accelerator.id,
        accelerator_name=accelerator.name,
        platform=accelerator.platform,
        provider=provider,
        procurement=procurement,
        chips=supply.chips if isinstance(supply, Fleet) else None,
        grade=grade_of(supply),
        tco=central(total(Choice((column,), expected_cost).flows(centre), centre)),
        expected_cost=expected_cost,
    )


def _over_budget(field: Candidates, currency: str) -> Iterator[RuledOut]:
    """Accelerators whose cheapest way to do one workload breaks the whole budget."""
    least: dict[tuple[str, str], tuple[float, Candidate]] = {}
    for column in field.columns if BUDGET in field.terms.limits else ():
        spend = field.terms.use([column], BUDGET)
        for name in column.covers:
            key = (name, source_of(column.deployment.supply)[0].id)
            least[key] = min(least.get(key, (spend, column)), (spend, column), key=lambda found: found[0])
    for (name, _), (spend, column) in least.items():
        if spend > (budget := field.terms.limits[BUDGET]):
            needed, limit = formats.money(spend, currency), formats.money(budget, currency)
            reason = f"it costs at least {needed}, over the budget of {limit}"
            yield RuledOut(name, source_of(column.deployment.supply)[0], Rejection("budget", reason))


def _exclusion(ruled_out: list[RuledOut]) -> Exclusion:
    out = min(ruled_out, key=lambda out: _MOST_TELLING_FIRST.index(out.rejection.gate))
    return Exclusion(
        workload=out.workload,
        accelerator=out.accelerator.id,
        accelerator_name=out.accelerator.name,
        gate=out.rejection.gate,
        reason=out.rejection.reason,
        procurement=out.procurement,
        provider=out.provider,
    )


def _not_for_sale(exclusion: Exclusion) -> Exclusion:
    """Residency bars only renting, so a quote to buy could bring the accelerator back."""
    if exclusion.gate != "residency":
        return exclusion
    reason = f"rented, {exclusion.reason}, and no offer to buy it counts"
    return exclusion.model_copy(update={"reason": reason})


def exclusions_of(field: Candidates, currency: str) -> tuple[list[Exclusion], list[Exclusion]]:
    """Accelerators that are out for a workload altogether; then procurements that are out where others remain."""
    left = {
        (name, accelerator.id, procurement)
        for column in field.columns
        for accelerator, _, procurement in [source_of(column.deployment.supply)]
        for name in column.covers
    }
    over_budget = list(_over_budget(field, currency))
    still_in = {key[:2] for key in left} - {(out.workload, out.accelerator.id) for out in over_budget}
    whole: dict[tuple[str, ...], list[RuledOut]] = defaultdict(list)
    partial: dict[tuple[str, ...], list[RuledOut]] = defaultdict(list)
    for out in (*over_budget, *field.ruled_out):
        pair = (out.workload, out.accelerator.id)
        if pair not in still_in:
            whole[pair].append(out)
        elif (*pair, out.procurement) not in left and out.rejection.gate != "scope":
            partial[(*pair, out.procurement or "")].append(out)
    altogether = [_not_for_sale(_exclusion(whole[key])) for key in sorted(whole)]
    return altogether, [_exclusion(partial[key]) for key in sorted(partial)]
