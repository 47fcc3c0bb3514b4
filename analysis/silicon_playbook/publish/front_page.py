"""`index.html`: every proposal, which plans are signed, and what they all come to."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish.approvals import Approval
from silicon_playbook.publish.indexes import render
from silicon_playbook.publish.listing import ProposalListing, Signed
from silicon_playbook.publish.outlays import Outlay, outlay_of
from silicon_playbook.publish.source import Book
from silicon_playbook.publish.totals import ProposalOutlay
from silicon_playbook.publish.totals_page import TotalsPage, totals_of
from silicon_playbook.result.plans import Plan


class FrontPage(NamedTuple):
    html: str
    failures: list[PlaybookError]
    """Of the proposals whose plan could not be read. The page names them, and counts the rest."""


class _Counted(NamedTuple):
    plan: Plan
    outlay: Outlay
    is_whole: bool
    """False if it starts with an earlier plan's orders in hand, and that plan's load before then is unknown."""
    tracked_until: date | None = None
    """The day after the last whose real spend is counted."""


def front_page(
    book: Book, listed: Mapping[str, ProposalListing], withheld: Collection[str] = (), has_market: bool = False
) -> FrontPage:
    """The most recently recorded proposal comes first. Only what is `listed` is read."""
    latest = sorted((listing.latest for listing in listed.values()), key=lambda m: m.summary.title.casefold())
    latest.sort(key=lambda manifest: manifest.date, reverse=True)
    changes = {
        record.proposal: record.manifest
        for listing in listed.values()
        for record in listing.records
        if record.manifest.summary.shows_a_change
    }
    counted, failures, abreast = {}, [], []
    for name in (manifest.proposal for manifest in latest if not listed[manifest.proposal].fault):
        try:
            if found := _signed(listed[name].signed) if listed[name].signed else _pending(listed[name]):
                counted[name] = found
            if _knows_the_approval(listed[name]):
                abreast.append(name)
                if found and (tracking := listed[name].records[-1].tracking()):
                    counted[name] = found._replace(
                        outlay=found.outlay.as_tracked(tracking), tracked_until=tracking.until
                    )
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
        abreast=abreast,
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


def _signed(signed: Sequence[Signed]) -> _Counted | None:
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
        title, found = formats.quoted(titles[name]), counted.get(name)
        if found is None:
            gaps.append(f"{title} is not counted, since {_why_not(listing)}.")
        elif not found.is_whole:
            start = formats.day(found.outlay.start)
            why = "the plan before it was withdrawn or is not on this site"
            gaps.append(f"{title} has no load counted before {start}, since {why}.")
    claims = [ProposalOutlay(name, bool(listed[name].signed), found.outlay) for name, found in counted.items()]
    states = {name: f"v{listing.latest.version}, not signed" for name, listing in listed.items()}
    states |= {name: f"v{s.version}, approved {s.when}" for name, one in listed.items() if (s := one.in_force)}
    for name, found in counted.items():
        if found.tracked_until:
            states[name] += f"; estimated from its spend to {formats.day(found.tracked_until - timedelta(days=1))}"
    return totals_of(claims, titles, states, gaps)


def _why_not(listing: ProposalListing) -> str:
    if listing.fault:
        return "its approval cannot be read"
    if (signed := listing.in_force) and not signed.record:
        return f"v{signed.version}, which was approved, is not on this site"
    if not signed and listing.latest.summary.standing.plan is None:
        return "it has no plan that meets its limits"
    return "its plan cannot be read"
