"""The front page's totals, as sentences and tables."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import NOTHING, Html
from silicon_playbook.publish.outlays import Monthly, Resource, added
from silicon_playbook.publish.totals import (
    LimitCheck,
    ProposalOutlay,
    checks,
    in_one_currency,
    overall,
    repeats,
    together,
)

_RESOURCES: tuple[Resource, ...] = ("cash", "power")
_LIMITS: dict[Resource, str] = {"cash": "budget", "power": "power limit"}
_MOST_NAMED = 5


class TotalsPage(NamedTuple):
    limits: Html
    """Each limit that the proposals pass, for the top of the page."""
    tables: Html


def totals_of(
    claims: Sequence[ProposalOutlay], titles: Mapping[str, str], states: Mapping[str, str], gaps: Sequence[str]
) -> TotalsPage:
    """`states` says whether each proposal is signed, and `gaps` what could not be counted."""
    if not claims:
        return TotalsPage(NOTHING, blocks.paragraph(*gaps))
    found = [check for resource in _RESOURCES for check in checks(claims, resource)]
    fitting = {
        r: [_fit(check, titles) for check in found if check.resource == r and not check.is_over] for r in _LIMITS
    }
    over = sorted((check for check in found if check.is_over), key=lambda check: not check.shared)
    alike = in_one_currency(claims)
    labels = {claim.proposal: blocks.detail(titles[claim.proposal], states[claim.proposal]) for claim in claims}
    alternatives = "Every pending proposal is counted, even where one is an alternative to another."
    tables = blocks.join(
        _tiles(alike),
        blocks.paragraph(alternatives if sum(not claim.approved for claim in claims) > 1 else None, *gaps),
        blocks.paragraph(*_repeated(alike, titles)),
        _cash_table(alike, labels),
        blocks.paragraph(*fitting["cash"]),
        blocks.note(
            "Cash is what a budget is held against: all that is paid out in the central case, before resale and tax "
            "relief, which is why it can be more than the total cost above. An approved proposal counts its signed "
            "plan or, once it is tracked, its estimate to the end. A pending one counts the plan that its latest "
            "version advises, each over its own horizon. What a plan still owes at the end falls in the month "
            "after it.",
            *_rates(claims, alike[0]),
        ),
        _power_table(alike, labels) or blocks.paragraph("No plan that is counted runs hardware in your own room."),
        blocks.paragraph(*fitting["power"]),
    )
    return TotalsPage(blocks.join(*(_warning(check, titles) for check in over)), tables)


def _amount(value: float, resource: Resource, currency: str) -> str:
    return formats.money(value, currency) if resource == "cash" else formats.kilowatts(value)


def _names(proposals: Sequence[str], titles: Mapping[str, str]) -> str:
    named = [formats.quoted(titles[proposal]) for proposal in proposals]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED - 1 :] = [f"{len(named) - _MOST_NAMED + 1} other proposals"]
    return formats.listing(named)


def _need(check: LimitCheck) -> str:
    total = _amount(check.total, check.resource, check.currency)
    return total if check.resource == "cash" else f"{total} at the peak"


def _fit(check: LimitCheck, titles: Mapping[str, str]) -> str:
    limit, left = (_amount(x, check.resource, check.currency) for x in (check.limit, max(check.limit - check.total, 0)))
    who = _names([claim.proposal for claim in check.claims], titles)
    return (
        f"{who} share a {_LIMITS[check.resource]} of {limit}. Together they need {_need(check)}, which leaves {left}."
    )


def _warning(check: LimitCheck, titles: Mapping[str, str]) -> Html:
    def amount(value: float) -> str:
        return _amount(value, check.resource, check.currency)

    noun, limit, excess = _LIMITS[check.resource], amount(check.limit), amount(check.total - check.limit)
    who, need = _names([claim.proposal for claim in check.claims], titles), _need(check)
    year, month = divmod(check.first_month_over or 0, MONTHS_PER_YEAR)
    when = f"The {noun} is first passed in {formats.month(date(year, month + 1, 1))}."
    if len(check.claims) == 1:
        title = (
            f"A signed plan is {excess} over its {noun}" if check.approved else f"A plan is {excess} over its {noun}"
        )
        return blocks.callout(title, blocks.paragraph(f"{who} needs {need}, against {limit}.", when), tone="bad")
    if check.approved_are_over:
        signed = f"What is approved already needs {amount(check.approved)}, "
        signed += f"which is {amount(check.approved - check.limit)} over."
    elif check.approved:
        signed = f"What is approved needs {amount(check.approved)}, "
        signed += f"which leaves {amount(max(check.limit - check.approved, 0))}."
    else:
        signed = "None of it is approved yet."
    if not check.shared:
        place = "draw on one budget" if check.resource == "cash" else "share one room"
        largest = (
            f"{who} do not all state the same {noun}. Together they need {need}, and the largest stated is {limit}."
        )
        title = f"If these proposals {place}, together they are {excess} over the largest {noun}"
        return blocks.callout(title, blocks.paragraph(largest, signed), tone="caution")
    sharing = f"{who} state the same {noun} of {limit}, so they are taken to share it. Together they need {need}."
    if check.over_alone:
        title = f"Together these proposals are {excess} over the {noun}"
        sharing += f" It is too little even for {_names(check.over_alone, titles)} alone."
    else:
        title = f"Each fits the {noun}, but together they are {excess} over"
    return blocks.callout(title, blocks.paragraph(sharing, when, signed), tone="bad")


def _tiles(claims: Sequence[ProposalOutlay]) -> Html:
    def tile(label: str, group: Sequence[ProposalOutlay]) -> blocks.Tile:
        cash, power = (overall(together(group, resource), resource) for resource in _RESOURCES)
        load = f", and {formats.kilowatts(power)} at the peak" if power else ""
        once = ", with the same chips counted once" if repeats(group, "cash") else ""
        tracked = ", as estimated from tracked spend" if any(claim.outlay.is_tracked for claim in group) else ""
        note = f"in cash for {formats.count(len(group), 'proposal')}{tracked}{load}{once}"
        return blocks.Tile(label, formats.money(cash, currency), note)

    currency = claims[0].outlay.currency
    return blocks.tiles(*(tile(label, group) for label, group in _groups(claims).items()), tile("Together", claims))


def _groups(claims: Sequence[ProposalOutlay]) -> dict[str, list[ProposalOutlay]]:
    return {"Approved": [c for c in claims if c.approved], "Pending": [c for c in claims if not c.approved]}


def _repeated(claims: Sequence[ProposalOutlay], titles: Mapping[str, str]) -> Iterator[str]:
    loads = {(one.name, one.proposals): overall(one.excess, "power") for one in repeats(claims, "power")}
    for name, proposals, excess in repeats(claims, "cash"):
        cash, load = overall(excess, "cash"), loads.get((name, proposals))
        more = [formats.money(cash, claims[0].outlay.currency)] if cash else []
        more += [f"up to {formats.kilowatts(load)}"] if load else []
        yield (
            f"{_names(proposals, titles)} each list {name}. These are taken to be the same chips and are counted once, "
            "but each plan is costed as if it had them to itself."
        )
        if more:
            yield f"If they are different chips, add {formats.listing(more)}."


def _rates(claims: Sequence[ProposalOutlay], common: ProposalOutlay) -> Iterator[str]:
    currency, usd = common.outlay.currency, common.outlay.usd_per_unit
    rates = (
        f"{formats.number(outlay.usd_per_unit / usd, 4)} {currency} to the {outlay.currency}"
        for outlay in (claim.outlay for claim in claims)
        if outlay.currency != currency
    )
    if listed := formats.listing(dict.fromkeys(rates)):
        yield f"Other currencies are converted at the profiles’ own rates: {listed}."


def _years(claims: Sequence[ProposalOutlay], resource: Resource) -> list[int]:
    months = (month for c in claims for month, amount in c.outlay.uses[resource].by_month.items() if amount)
    return sorted({month // MONTHS_PER_YEAR for month in months})


def _cash_table(claims: Sequence[ProposalOutlay], labels: Mapping[str, Html]) -> Html:
    """Every figure is a whole number of one unit, and every total a sum of those, so that it adds up both ways."""
    years, grand = _years(claims, "cash"), overall(together(claims, "cash"), "cash")
    unit = 100_000 if grand >= 1e8 else 1000 if grand >= 1e5 else 1

    def rounded(by_month: Monthly) -> list[int]:
        so_far = itertools.accumulate((overall(by_month, "cash", year) for year in years), initial=0.0)
        return [round(after / unit) - round(before / unit) for before, after in itertools.pairwise(so_far)]

    def written(units: int) -> str:
        size = f"{abs(units) / 10:,.1f}M" if unit == 100_000 else f"{abs(units):,}{'k' if unit > 1 else ''}"
        return (formats.MINUS if units < 0 else "") + formats.currency_sign(claims[0].outlay.currency) + size

    def add(label: str, figures: list[int], highlight: bool = False) -> list[int]:
        cells = (written(units) if units else None for units in (sum(figures), *figures))
        rows.append(blocks.Row((label, *cells), highlight))
        return figures

    def deduct(label: str, excess: Monthly) -> list[list[int]]:
        figures = [-units for units in rounded(excess)]
        return [add(label, figures)] if any(figures) else []

    def excess_in(group: Sequence[ProposalOutlay]) -> Monthly:
        return added(repeat.excess for repeat in repeats(group, "cash"))

    def summed(label: str, parts: list[list[int]]) -> list[int]:
        return add(label, [sum(column) for column in zip(*parts, strict=True)], highlight=True)

    rows: list[blocks.Row] = []
    groups, subtotals = {label: group for label, group in _groups(claims).items() if group}, []
    for label, group in groups.items():
        parts = [add(labels[claim.proposal], rounded(claim.outlay.uses["cash"].by_month)) for claim in group]
        subtotals.append(summed(label, parts + deduct("Less chips that several list", excess_in(group))))
    if len(groups) > 1:
        within = added(map(excess_in, groups.values()))
        across = {month: amount - within.get(month, 0.0) for month, amount in excess_in(claims).items()}
        summed("Together", subtotals + deduct("Less chips that both list", across))
    return _table("Cash paid out, by calendar year", "All years", years, rows)


def _power_table(claims: Sequence[ProposalOutlay], labels: Mapping[str, Html]) -> Html:
    users, years = [claim for claim in claims if _years([claim], "power")], _years(claims, "power")

    def row(label: str, group: Sequence[ProposalOutlay], highlight: bool = False) -> blocks.Row:
        by_month = together(group, "power")
        peaks = (overall(by_month, "power", year) for year in (None, *years))
        return blocks.Row((label, *(f"{kw:,.1f} kW" if kw else None for kw in peaks)), highlight)

    rows, groups = [], {label: group for label, group in _groups(users).items() if group}
    for label, group in groups.items():
        rows += [*(row(labels[claim.proposal], [claim]) for claim in group), row(label, group, highlight=True)]
    rows += [row("Together", users, highlight=True)] if len(groups) > 1 else []
    table = _table("Peak IT load in your own room, by calendar year", "Peak", years, rows)
    return table and table + blocks.note(
        "The load is before cooling, and leaves out colocation, clouds and edge devices. A total is that of the month "
        "in which most is switched on at once, so it can be less than the sum of its rows."
    )


def _table(caption: str, whole: str, years: Sequence[int], rows: Sequence[blocks.Row]) -> Html:
    header = ("Proposal", whole, *map(str, years))
    return blocks.table(caption, header, rows, numeric=range(1, len(header)), css="pb-totals")
