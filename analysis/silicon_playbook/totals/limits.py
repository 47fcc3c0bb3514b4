"""Several proposals' cash and power added up, and held against the limits that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.profile import Commitment, Owned
from silicon_playbook.totals.outlays import Monthly, Outlay, OutlayInHand, Resource, added

_ROUNDING = 1e-6


class ProposalOutlay(NamedTuple):
    """One proposal's call on the budget and the room."""

    proposal: str
    approved: bool
    outlay: Outlay


class SharedChips(NamedTuple):
    """Chips that several profiles list alike."""

    name: str
    proposals: tuple[str, ...]
    excess: Monthly
    """What would be counted more than once."""


@dataclass(frozen=True)
class LimitCheck:
    """Some proposals against one limit. Cash is the sum over all their months, and power the peak."""

    resource: Resource
    plans: tuple[ProposalOutlay, ...]
    currency: str
    limit: float
    shared: bool
    """Whether all of them state this limit. If not, it is the largest that any of them states."""
    total: float
    approved: float
    over_alone: tuple[str, ...]
    """The proposals that pass it by themselves."""
    first_month_over: int | None

    @property
    def is_over(self) -> bool:
        return _passes(self.total, self.limit)

    @property
    def approved_are_over(self) -> bool:
        return _passes(self.approved, self.limit)


def in_one_currency(plans: Sequence[ProposalOutlay]) -> list[ProposalOutlay]:
    """The plans in the currency that most of them use; of several such, the dollar, or else the first by name."""
    counts = Counter(plan.outlay.currency for plan in plans)
    chosen = min((plan.outlay for plan in plans), key=lambda o: (-counts[o.currency], o.currency != "USD", o.currency))
    return [plan._replace(outlay=plan.outlay.in_currency(chosen.currency, chosen.usd_per_unit)) for plan in plans]


def shared_chips(plans: Iterable[ProposalOutlay], resource: Resource) -> list[SharedChips]:
    """The entries of `owned` and `commitments` that more than one of the plans lists."""
    listed: dict[Owned | Commitment, dict[str, list[OutlayInHand]]] = defaultdict(lambda: defaultdict(list))
    for plan in plans:
        for part in plan.outlay.uses[resource].in_hand:
            listed[part.entry][plan.proposal].append(part)
    found = []
    for by_proposal in (by_proposal for by_proposal in listed.values() if len(by_proposal) > 1):
        parts = [part for own in by_proposal.values() for part in own]
        wholes = [added(part.whole for part in own) for own in by_proposal.values()]
        taken = added(part.taken for part in parts)
        excess = {month: max(taken[month] - max(w.get(month, 0.0) for w in wholes), 0.0) for month in taken}
        found.append(SharedChips(parts[0].name, tuple(by_proposal), excess))
    return found


def together(plans: Sequence[ProposalOutlay], resource: Resource) -> Monthly:
    """What plans in one currency take in each month, with chips that several list counted once."""
    total = added(plan.outlay.uses[resource].by_month for plan in plans)
    excess = added(shared.excess for shared in shared_chips(plans, resource))
    return {month: amount - excess.get(month, 0.0) for month, amount in total.items()}


def overall(by_month: Monthly, resource: Resource, year: int | None = None) -> float:
    """The sum of cash, or the peak of power in kW, in one calendar year or in all."""
    amounts = [amount for month, amount in by_month.items() if year in (None, month // MONTHS_PER_YEAR)]
    return math.fsum(amounts) if resource == "cash" else max(amounts, default=0.0)


def checks(plans: Sequence[ProposalOutlay], resource: Resource) -> list[LimitCheck]:
    """A check of each limit that is shared or is passed, and of the largest if only the total of all passes it."""
    users = [plan for plan in plans if overall(plan.outlay.uses[resource].by_month, resource) > 0]
    sharing: dict[tuple[float, str], list[ProposalOutlay]] = defaultdict(list)
    for plan in users:
        if (limit := plan.outlay.uses[resource].limit) is not None:
            sharing[limit, plan.outlay.currency if resource == "cash" else ""].append(plan)
    stated = [_check(group, resource, shared=True) for group in sharing.values()]
    found = [check for check in stated if check.is_over or len(check.plans) > 1]
    if stated and len(stated[0].plans) < len(users):
        whole = _check(users, resource, shared=False)
        holders = {c.proposal for c in whole.plans if c.outlay.uses[resource].limit == whole.limit}
        is_told = any(check.is_over and check.plans[0].proposal in holders for check in stated)
        found += [whole] if whole.is_over and not is_told else []
    return found


def _check(group: Sequence[ProposalOutlay], resource: Resource, shared: bool) -> LimitCheck:
    plans = in_one_currency(group)
    limit = max(plan.outlay.uses[resource].limit or 0.0 for plan in plans)
    by_month = together(plans, resource)
    so_far = {month: {m: a for m, a in by_month.items() if m <= month} for month in sorted(by_month)}
    return LimitCheck(
        resource=resource,
        plans=tuple(plans),
        currency=plans[0].outlay.currency,
        limit=limit,
        shared=shared,
        total=overall(by_month, resource),
        approved=overall(together([plan for plan in plans if plan.approved], resource), resource),
        over_alone=tuple(c.proposal for c in plans if _passes(overall(together([c], resource), resource), limit)),
        first_month_over=next((m for m, amounts in so_far.items() if _passes(overall(amounts, resource), limit)), None),
    )


def _passes(amount: float, limit: float) -> bool:
    return amount > limit * (1 + _ROUNDING)
