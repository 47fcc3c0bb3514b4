"""Several proposals against the budget and the room that they share, in words, for the site's front page.

`titles` gives each proposal's title by its id.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from silicon_playbook import formats
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.totals.limits import LimitCheck, ProposalOutlay, overall, shared_chips, together
from silicon_playbook.totals.outlays import Resource

Uncounted: TypeAlias = Literal["unreadable approval", "approved elsewhere", "no plan", "unreadable plan"]

_UNCOUNTED: dict[Uncounted, str] = {
    "unreadable approval": "its approval cannot be read",
    "approved elsewhere": "v{version}, which was approved, is not on this site",
    "no plan": "it has no plan that meets its limits",
    "unreadable plan": "its plan cannot be read",
}
_LIMITS: dict[Resource, str] = {"cash": "budget", "power": "power limit"}
_MOST_NAMED = 5


class LimitWarning(NamedTuple):
    title: str
    sentences: tuple[str, ...]


def not_counted(title: str, why: Uncounted, approved_version: int | None) -> str:
    """Why a proposal is left out of the totals."""
    return f"{formats.quoted(title)} is not counted, since {_UNCOUNTED[why].format(version=approved_version)}."


def power_not_counted(title: str, before: date) -> str:
    """For a plan that starts with an earlier plan's orders in hand, where that earlier plan cannot be read."""
    return (
        f"{formats.quoted(title)} has no load counted before {formats.day(before)}, since the plan before it was "
        "withdrawn or is not on this site."
    )


def alternatives(plans: Sequence[ProposalOutlay]) -> str | None:
    """A warning that the total may count alternatives. None with fewer than two pending proposals."""
    several = sum(not plan.approved for plan in plans) > 1
    return "Every pending proposal is counted, even where one is an alternative to another." if several else None


def about_the_total(plans: Sequence[ProposalOutlay]) -> str:
    """The clause under the plans' total cash."""
    power = overall(together(plans, "power"), "power")
    load = f", and {formats.kilowatts(power)} at the peak" if power else ""
    once = ", with the same chips counted once" if shared_chips(plans, "cash") else ""
    tracked = ", as estimated from tracked spend" if any(plan.outlay.tracked_until for plan in plans) else ""
    return f"in cash for {formats.count(len(plans), 'proposal')}{tracked}{load}{once}"


def within_limit(check: LimitCheck, titles: Mapping[str, str]) -> str:
    """Who shares a limit that is met, and how much of it is left."""
    limit, left = (_amount(check, value) for value in (check.limit, max(check.limit - check.total, 0)))
    who = _names([plan.proposal for plan in check.plans], titles)
    return (
        f"{who} share a {_LIMITS[check.resource]} of {limit}. Together they need {_need(check)}, which leaves {left}."
    )


def over_limit(check: LimitCheck, titles: Mapping[str, str]) -> LimitWarning:
    """Who passes a limit, by how much and from when."""
    amount = partial(_amount, check)
    noun, limit, excess = _LIMITS[check.resource], amount(check.limit), amount(check.total - check.limit)
    who, need = _names([plan.proposal for plan in check.plans], titles), _need(check)
    year, month = divmod(check.first_month_over or 0, MONTHS_PER_YEAR)
    when = f"The {noun} is first passed in {formats.month(date(year, month + 1, 1))}."
    if len(check.plans) == 1:
        title = f"A {'signed ' if check.approved else ''}plan is {excess} over its {noun}"
        return LimitWarning(title, (f"{who} needs {need}, against {limit}.", when))
    if not check.shared:
        place = "are paid from one budget" if check.resource == "cash" else "share one room"
        largest = (
            f"{who} do not all state the same {noun}. Together they need {need}, and the largest stated is {limit}."
        )
        title = f"If these proposals {place}, together they are {excess} over the largest {noun}"
        return LimitWarning(title, (largest, _approved_part(check)))
    sharing = f"{who} state the same {noun} of {limit}, so they are taken to share it. Together they need {need}."
    if check.over_alone:
        title = f"Together these proposals are {excess} over the {noun}"
        sharing += f" It is too little even for {_names(check.over_alone, titles)} alone."
    else:
        title = f"Each fits the {noun}, but together they are {excess} over"
    return LimitWarning(title, (sharing, when, _approved_part(check)))


def counted_once(plans: Sequence[ProposalOutlay], titles: Mapping[str, str]) -> Iterator[str]:
    """Which chips several profiles list, and what to add if they are not the same. The plans are in one currency."""
    loads = {(one.name, one.proposals): overall(one.excess, "power") for one in shared_chips(plans, "power")}
    for name, proposals, excess in shared_chips(plans, "cash"):
        cash, load = overall(excess, "cash"), loads.get((name, proposals))
        more = [formats.money(cash, plans[0].outlay.currency)] if cash else []
        more += [f"up to {formats.kilowatts(load)}"] if load else []
        yield (
            f"{_names(proposals, titles)} each list {name}. These are taken to be the same chips and are counted once, "
            "but each plan is costed as if it had them to itself."
        )
        if more:
            yield f"If they are different chips, add {formats.listing(more)}."


def exchange_rates(plans: Sequence[ProposalOutlay], common: ProposalOutlay) -> str | None:
    """The rates at which the plans are converted to the currency of `common`. None if all are in it."""
    currency, usd = common.outlay.currency, common.outlay.usd_per_unit
    rates = (
        f"{formats.number(outlay.usd_per_unit / usd, 4)} {currency} to the {outlay.currency}"
        for outlay in (plan.outlay for plan in plans)
        if outlay.currency != currency
    )
    listed = formats.listing(dict.fromkeys(rates))
    return f"Other currencies are converted at the profiles’ own rates: {listed}." if listed else None


def _approved_part(check: LimitCheck) -> str:
    approved, gap = _amount(check, check.approved), check.approved - check.limit
    if check.approved_are_over:
        return f"What is approved already needs {approved}, which is {_amount(check, gap)} over."
    if check.approved:
        return f"What is approved needs {approved}, which leaves {_amount(check, max(-gap, 0))}."
    return "None of it is approved yet."


def _amount(check: LimitCheck, value: float) -> str:
    return formats.money(value, check.currency) if check.resource == "cash" else formats.kilowatts(value)


def _need(check: LimitCheck) -> str:
    return _amount(check, check.total) + ("" if check.resource == "cash" else " at the peak")


def _names(proposals: Sequence[str], titles: Mapping[str, str]) -> str:
    named = [formats.quoted(titles[proposal]) for proposal in proposals]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED - 1 :] = [f"{len(named) - _MOST_NAMED + 1} other proposals"]
    return formats.listing(named)
