"""`index.html`: every proposal, which plans are signed, and what they all come to."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.narrative import totals as words
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import NOTHING, Html
from silicon_playbook.publish.approvals import Approval
from silicon_playbook.publish.indexes import ListedApproval, ProposalListing, render
from silicon_playbook.publish.source import Book
from silicon_playbook.result.plans import Plan
from silicon_playbook.totals.limits import (
    LimitCheck,
    ProposalOutlay,
    checks,
    in_one_currency,
    overall,
    shared_chips,
    together,
)
from silicon_playbook.totals.outlays import Monthly, Outlay, Resource, added, outlay_of

_RESOURCES: tuple[Resource, ...] = ("cash", "power")


class FrontPage(NamedTuple):
    html: str
    failures: list[PlaybookError]
    """Of the proposals whose plan could not be read. The page names them, and counts the rest."""


class TotalsPage(NamedTuple):
    limits: Html
    """Each limit that the proposals pass, for the top of the page."""
    tables: Html


class _Counted(NamedTuple):
    plan: Plan
    outlay: Outlay
    is_whole: bool
    """False if it starts with an earlier plan's orders in hand, and that plan's load before then is unknown."""


def front_page(
    book: Book, listed: Mapping[str, ProposalListing], withheld: Collection[str] = (), has_market: bool = False
) -> FrontPage:
    """The page, with the most recently recorded proposal first. Only what is `listed` is read."""
    latest = sorted((listing.latest for listing in listed.values()), key=lambda m: m.summary.title.casefold())
    latest.sort(key=lambda manifest: manifest.date, reverse=True)
    changes = {
        record.proposal: record.manifest
        for listing in listed.values()
        for record in listing.records
        if record.manifest.summary.shows_a_change
    }
    counted, failures, knows_approval = {}, [], []
    for name in (manifest.proposal for manifest in latest if not listed[manifest.proposal].fault):
        try:
            if found := _signed(listed[name].signed) if listed[name].signed else _pending(listed[name]):
                counted[name] = found
            if _knows_the_approval(listed[name]):
                knows_approval.append(name)
                if found and (tracking := listed[name].records[-1].tracking()):
                    counted[name] = found._replace(outlay=found.outlay.as_tracked(tracking))
        except PlaybookError as error:
            failures.append(error)
    html = render(
        book,
        "front-page.html",
        additions={"site-limits.html": "before", "site-totals.html": "after"},
        root="",
        proposals=latest,
        withheld=withheld,
        changes=changes,
        has_market=has_market,
        listed=listed,
        knows_approval=knows_approval,
        plans={name: found.plan for name, found in counted.items()},
        totals=_totals(listed, counted),
    )
    return FrontPage(html, failures)


def _knows_the_approval(listing: ProposalListing) -> bool:
    """Whether the latest version asks what to do about the approval in force, and not about another or none."""
    signed, latest = listing.in_force, listing.records[-1]
    if not (signed and latest.version > signed.version and (known := latest.inputs().approved)):
        return False
    # A merge may have changed the number, or a correction the date.
    is_same = known.version == signed.version or known.on == signed.signature.on
    return is_same and known.plan_label == signed.signature.plan_label


def _pending(listing: ProposalListing) -> _Counted | None:
    result, inputs = listing.records[-1].result(), listing.records[-1].inputs()
    plan = result.advised
    return _Counted(plan, outlay_of(plan, result, inputs), True) if plan else None


def _signed(signed: Sequence[ListedApproval]) -> _Counted | None:
    """The last of these signatures' plans, after the months of any plan whose orders it started with."""
    if not signed or (record := signed[-1].record) is None:
        return None
    approval, inputs = Approval(signed[-1].signature, record), record.inputs()
    outlay = outlay_of(approval.plan, approval.result, inputs)
    if inputs.approved and (earlier := _signed(signed[:-1])):
        return _Counted(approval.plan, outlay.after(earlier.outlay), earlier.is_whole)
    return _Counted(approval.plan, outlay, inputs.approved is None)


def _totals(listed: Mapping[str, ProposalListing], counted: Mapping[str, _Counted]) -> TotalsPage:
    titles, gaps = {name: listing.latest.summary.title for name, listing in listed.items()}, []
    for name, listing in listed.items():
        if (found := counted.get(name)) is None:
            signed = listing.in_force
            gaps.append(words.not_counted(titles[name], _why_not(listing), signed.version if signed else None))
        elif not found.is_whole:
            gaps.append(words.power_not_counted(titles[name], found.outlay.start))
    plans = [ProposalOutlay(name, bool(listed[name].signed), found.outlay) for name, found in counted.items()]
    states = {name: f"v{listing.latest.version}, not signed" for name, listing in listed.items()}
    states |= {name: f"v{s.version}, approved {s.when}" for name, one in listed.items() if (s := one.in_force)}
    for name, found in counted.items():
        if until := found.outlay.tracked_until:
            states[name] += f"; estimated from its spend to {formats.day(until - timedelta(days=1))}"
    return totals_of(plans, titles, states, gaps)


def _why_not(listing: ProposalListing) -> words.Uncounted:
    if listing.fault:
        return "unreadable approval"
    if (signed := listing.in_force) and not signed.record:
        return "approved elsewhere"
    return "no plan" if not signed and listing.latest.summary.standing.plan is None else "unreadable plan"


def totals_of(
    plans: Sequence[ProposalOutlay], titles: Mapping[str, str], states: Mapping[str, str], gaps: Sequence[str]
) -> TotalsPage:
    """The plans added up. `states` says whether each proposal is signed, and `gaps` what could not be counted."""
    if not plans:
        return TotalsPage(NOTHING, blocks.paragraph(*gaps))
    found = [check for resource in _RESOURCES for check in checks(plans, resource)]
    fitting = {
        r: [words.within_limit(check, titles) for check in found if check.resource == r and not check.is_over]
        for r in _RESOURCES
    }
    over = sorted((check for check in found if check.is_over), key=lambda check: not check.shared)
    alike = in_one_currency(plans)
    labels = {plan.proposal: blocks.detail(titles[plan.proposal], states[plan.proposal]) for plan in plans}
    tables = blocks.join(
        _tiles(alike),
        blocks.paragraph(words.alternatives(plans), *gaps),
        blocks.paragraph(*words.counted_once(alike, titles)),
        _cash_table(alike, labels),
        blocks.paragraph(*fitting["cash"]),
        blocks.note(
            "Cash is all that is paid out in the central case, before resale and tax relief. A budget is held against "
            "it. An approved proposal counts its signed plan or, once it is tracked, its estimate to the end, and a "
            "pending one the plan that its latest version advises. So cash can differ from the total cost above. "
            "Each plan counts over its own horizon, and what it still owes at the end falls in the month after.",
            words.exchange_rates(plans, alike[0]),
        ),
        _power_table(alike, labels) or blocks.paragraph("No plan that is counted runs hardware in your own room."),
        blocks.paragraph(*fitting["power"]),
    )
    return TotalsPage(blocks.join(*(_warning(check, titles) for check in over)), tables)


def _warning(check: LimitCheck, titles: Mapping[str, str]) -> Html:
    title, sentences = words.over_limit(check, titles)
    return blocks.callout(title, blocks.paragraph(*sentences), tone="bad" if check.shared else "caution")


def _tiles(plans: Sequence[ProposalOutlay]) -> Html:
    def tile(label: str, group: Sequence[ProposalOutlay]) -> blocks.Tile:
        cash = formats.money(overall(together(group, "cash"), "cash"), plans[0].outlay.currency)
        return blocks.Tile(label, cash, words.about_the_total(group))

    groups = _groups(plans)
    return blocks.tiles(*itertools.starmap(tile, groups.items()), tile("Together", plans) if len(groups) > 1 else None)


def _groups(plans: Sequence[ProposalOutlay]) -> dict[str, list[ProposalOutlay]]:
    """The approved and the pending, where there are any."""
    groups = {"Approved": [p for p in plans if p.approved], "Pending": [p for p in plans if not p.approved]}
    return {label: group for label, group in groups.items() if group}


def _years(plans: Sequence[ProposalOutlay], resource: Resource) -> list[int]:
    months = (month for c in plans for month, amount in c.outlay.uses[resource].by_month.items() if amount)
    return sorted({month // MONTHS_PER_YEAR for month in months})


def _cash_table(plans: Sequence[ProposalOutlay], labels: Mapping[str, Html]) -> Html:
    """Every figure is a whole number of one unit, and every total a sum of those, so that it adds up both ways."""
    years, grand = _years(plans, "cash"), overall(together(plans, "cash"), "cash")
    unit = 100_000 if grand >= 1e8 else 1000 if grand >= 1e5 else 1

    def rounded(by_month: Monthly) -> list[int]:
        so_far = itertools.accumulate((overall(by_month, "cash", year) for year in years), initial=0.0)
        return [round(after / unit) - round(before / unit) for before, after in itertools.pairwise(so_far)]

    def written(units: int) -> str:
        size = f"{abs(units) / 10:,.1f}M" if unit == 100_000 else f"{abs(units):,}{'k' if unit > 1 else ''}"
        return (formats.MINUS if units < 0 else "") + formats.currency_sign(plans[0].outlay.currency) + size

    def add(label: str, figures: list[int], highlight: bool = False) -> list[int]:
        cells = (written(units) if units else None for units in (sum(figures), *figures))
        rows.append(blocks.Row((label, *cells), highlight))
        return figures

    def deduct(label: str, excess: Monthly) -> list[list[int]]:
        figures = [-units for units in rounded(excess)]
        return [add(label, figures)] if any(figures) else []

    def excess_in(group: Sequence[ProposalOutlay]) -> Monthly:
        return added(shared.excess for shared in shared_chips(group, "cash"))

    def summed(label: str, parts: list[list[int]]) -> list[int]:
        return add(label, [sum(column) for column in zip(*parts, strict=True)], highlight=True)

    rows: list[blocks.Row] = []
    groups, subtotals = _groups(plans), []
    for label, group in groups.items():
        parts = [add(labels[plan.proposal], rounded(plan.outlay.uses["cash"].by_month)) for plan in group]
        subtotals.append(summed(label, parts + deduct("Less chips that several list", excess_in(group))))
    if len(groups) > 1:
        within = added(map(excess_in, groups.values()))
        across = {month: amount - within.get(month, 0.0) for month, amount in excess_in(plans).items()}
        summed("Together", subtotals + deduct("Less chips that both list", across))
    return _table("Cash paid out, by calendar year", "All years", years, rows)


def _power_table(plans: Sequence[ProposalOutlay], labels: Mapping[str, Html]) -> Html:
    users, years = [plan for plan in plans if _years([plan], "power")], _years(plans, "power")

    def row(label: str, group: Sequence[ProposalOutlay], highlight: bool = False) -> blocks.Row:
        by_month = together(group, "power")
        peaks = (overall(by_month, "power", year) for year in (None, *years))
        return blocks.Row((label, *(f"{kw:,.1f} kW" if kw else None for kw in peaks)), highlight)

    rows, groups = [], _groups(users)
    for label, group in groups.items():
        rows += [*(row(labels[plan.proposal], [plan]) for plan in group), row(label, group, highlight=True)]
    rows += [row("Together", users, highlight=True)] if len(groups) > 1 else []
    table = _table("Peak IT load in your own room, by calendar year", "Peak", years, rows)
    return table and table + blocks.note(
        "The load is before cooling, and leaves out colocation, clouds and edge devices. A total is that of the month "
        "in which most is switched on at once, so it can be less than the sum of its rows."
    )


def _table(caption: str, whole: str, years: Sequence[int], rows: Sequence[blocks.Row]) -> Html:
    header = ("Proposal", whole, *map(str, years))
    return blocks.table(caption, header, rows, numeric=range(1, len(header)), css="pb-totals")
