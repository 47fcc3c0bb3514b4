"""The pages around the books: how their templates are filled, and each proposal's list of versions."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateError

from silicon_playbook import formats
from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.narrative.summary import badge_for
from silicon_playbook.publish.listing import ProposalListing
from silicon_playbook.publish.records import NOTEBOOKS, Manifest
from silicon_playbook.publish.source import MAX_FILE_BYTES, Book, chapter_name

_PAGE = """{% extends template %}{% block main %}
{% for name in before %}{% include name %}{% endfor %}{{ super() }}{% for name in after %}{% include name %}{% endfor %}
{% endblock %}"""


def proposal_files(book: Book, listing: ProposalListing) -> dict[str, str]:
    """A new version or approval rewrites these three, and none of the versions' pages."""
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
