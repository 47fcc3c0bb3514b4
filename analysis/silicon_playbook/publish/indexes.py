"""The pages around the books: each proposal's list of versions, the market, and how their templates are filled."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple

from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateError

from silicon_playbook import formats
from silicon_playbook.errors import InputError, PlaybookError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.narrative.summary import badge_for
from silicon_playbook.present import market
from silicon_playbook.publish.approvals import Signature, approval_of, record_signed, signatures_of
from silicon_playbook.publish.disk import digest
from silicon_playbook.publish.records import NOTEBOOKS, Manifest, Record
from silicon_playbook.publish.source import MAX_FILE_BYTES, Book, chapter_name

_PAGE = """{% extends template %}{% block main %}
{% for name in before %}{% include name %}{% endfor %}{{ super() }}{% for name in after %}{% include name %}{% endfor %}
{% endblock %}"""
MARKET_PAGE = "market.html"


class ListedApproval(NamedTuple):
    signature: Signature
    version: int
    """Its number today, which a merge may have changed."""
    record: Record | None
    """None if that version has no pages here. Nothing of it may then be told, since it may be confidential."""

    @property
    def plan_label(self) -> str | None:
        return self.signature.plan_label if self.record else None

    @property
    def when(self) -> str:
        """As in "on 5 Jan 2027 by the board"."""
        return f"on {formats.day(self.signature.on)}" + (f" by {self.signature.by}" if self.signature.by else "")


@dataclass(frozen=True)
class ProposalListing:
    records: tuple[Record, ...]
    """Those that have pages, oldest first."""
    signed: tuple[ListedApproval, ...] = ()
    """The one in force last."""
    fault: PlaybookError | None = None
    """Why it cannot be told what is approved."""

    @classmethod
    def of(cls, history: Sequence[Record], shown: Sequence[Record]) -> "ProposalListing":
        """For a proposal with this history, of which only some versions may be `shown`."""
        try:
            approval_of(history)
            found = [(signature, record_signed(signature, history)) for signature in signatures_of(history)]
        except PlaybookError as error:
            return cls(tuple(shown), fault=error)
        signed = (ListedApproval(s, (record or s).version, record if record in shown else None) for s, record in found)
        return cls(tuple(shown), tuple(signed))

    @property
    def latest(self) -> Manifest:
        return self.records[-1].manifest

    @property
    def in_force(self) -> ListedApproval | None:
        return self.signed[-1] if self.signed else None

    @property
    def stamp(self) -> str:
        """A digest of all that its lists are made from."""
        signatures = (f"{one.version} {one.signature.model_dump_json()}" for one in self.signed)
        return digest(*(record.manifest.seal for record in self.records), *signatures, str(self.fault))


def proposal_files(book: Book, listing: ProposalListing) -> dict[str, str]:
    """The text of a proposal's three lists of versions, by file name. An approval rewrites these, and no book."""
    manifests = [record.manifest for record in listing.records]
    versions = [
        {
            "version": manifest.version,
            "date": formats.day(manifest.date),
            "decisionChanged": manifest.summary.shows_a_change,
            "pages": _pages(manifest),
        }
        for manifest in manifests
    ]
    approvals = [
        {"version": one.version, "on": formats.day(one.signature.on), "when": one.when, "plan": one.plan_label}
        for one in listing.signed
    ]
    script = f"window.playbookVersions = {json.dumps(versions)};\nwindow.playbookApprovals = {json.dumps(approvals)};\n"
    history = {"versions": manifests, "listing": listing, "chart": _chart(manifests)}
    return {
        "history.html": render(book, "history.html", {"site-approvals.html": "after"}, root="../", **history),
        "versions.js": script,
        "index.html": render(book, "latest.html", root="../", latest=listing.latest),
    }


def _pages(manifest: Manifest) -> list[str]:
    """So that the switcher stays on the same chapter where the other version has it."""
    prefix = f"{NOTEBOOKS}/"
    return [chapter_name(name.removeprefix(prefix)) for name in manifest.hashes if name.startswith(prefix)]


def _chart(manifests: list[Manifest]) -> str:
    if len(manifests) < 2:
        return ""
    from silicon_playbook.present.charts.changes import cost_by_version

    figure = cost_by_version([manifest.summary.standing for manifest in manifests])
    return figure.html() if figure else ""


def render(
    book: Book, template: str, additions: Mapping[str, Literal["before", "after"]] | None = None, **values: Any
) -> str:
    """The page. A team's copy of the template may be older than the `additions`, which then go around its content."""

    def source(name: str) -> str | None:
        path = book.files.get(f"_templates/{name}")
        return read_text(path, MAX_FILE_BYTES) if path else None

    environment = Environment(
        loader=FunctionLoader(source),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    logo = str(book.config.get("logo") or "").rpartition("/")[2]
    sheets = [name for name in sorted(book.files) if name.startswith("_static/") and name.endswith(".css")]
    lacking = {name: side for name, side in (additions or {}).items() if name not in (source(template) or "")}
    before, after = ([name for name in lacking if lacking[name] == side] for side in ("before", "after"))
    try:
        return environment.from_string(_PAGE, {"template": template, "before": before, "after": after}).render(
            formats=formats, badge_for=badge_for, site_title=book.config["title"], logo=logo, sheets=sheets, **values
        )
    except TemplateError as error:
        file = str(book.files[f"_templates/{template}"])
        raise InputError(Problem(str(error), file=file, line=getattr(error, "lineno", None))) from None


def market_page(book: Book, latest: Iterable[Record]) -> str | None:
    """`market.html`, from the newest of these records. None where that holds no listings, as the first release's."""
    records = list(latest)
    recorded_on = max((record.manifest.date for record in records), default=None)
    candidates = []
    for record in (record for record in records if record.manifest.date == recorded_on):
        # A record that cannot be read is for `verify` to report. It must not cost the site its front page.
        with suppress(PlaybookError):
            candidates.append((record.inputs(), record.version))
    inputs, _ = max(candidates, key=lambda one: (_newest_listing(one[0]), one[1]), default=(None, 0))
    if inputs is None or not (listings := market.public_market(inputs)):
        return None
    return render(
        book,
        MARKET_PAGE,
        root="",
        recorded_on=recorded_on,
        listings=listings,
        overview=market.overview(listings),
        tables=list(map(market.by_seller_and_term, market.by_accelerator(listings).values())),
        footing=market.footing(inputs.as_of),
    )


def _newest_listing(inputs: Inputs) -> date:
    return max((price.as_of for price in inputs.prices.listings if price.as_of), default=date.min)
