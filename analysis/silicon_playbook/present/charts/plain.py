"""Draws any Altair chart that a cell shows as the book's own figures are drawn. Altair's renderer needs a CDN."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import altair as alt

from silicon_playbook.errors import PlaybookError
from silicon_playbook.present.blocks import OUTPUT_CLASSES, tag
from silicon_playbook.present.charts.figure import Figure

_RENDERER = "silicon-playbook"
_PAGE_KEYS = ("$schema", "background", "config", "datasets", "padding", "params", "usermeta")
_SEVERAL_VIEWS = {"concat", "hconcat", "vconcat", "facet", "repeat", "row", "column"}


def enable() -> None:
    alt.renderers.register(_RENDERER, _render)
    alt.renderers.enable(_RENDERER)


def _render(spec: dict[str, Any], **_: Any) -> dict[str, Any]:
    _refuse_addresses(spec)
    title = spec.pop("title") if isinstance(spec.get("title"), str) else ""
    figure = _PlainFigure(title, alt.Chart(), spec.get("description") or title or "A chart", given=spec)
    return {"text/html": str(tag("div", figure.html(), css=OUTPUT_CLASSES))}


def _refuse_addresses(part: object) -> None:
    if isinstance(part, dict):
        if isinstance(data := part.get("data"), dict) and "url" in data:
            raise PlaybookError("a page loads nothing from an address; read the chart's data into a DataFrame first")
        part = [value for key, value in part.items() if key not in ("data", "datasets")]
    for child in part if isinstance(part, list) else ():
        _refuse_addresses(child)


@dataclass(frozen=True)
class _PlainFigure(Figure):
    given: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def spec(self) -> dict[str, Any]:
        """The chart's own choices win over the book's look."""
        look, given = _look(), self.given
        config = {**look["config"]}
        for key, value in given.get("config", {}).items():
            config[key] = {**config.get(key, {}), **value} if isinstance(value, dict) else value
        if not isinstance(given.get("width"), int | float | dict) and _SEVERAL_VIEWS.isdisjoint(
            {*given, *given.get("encoding", ())}
        ):
            return {**look, **given, "config": config}
        # The page gives every figure its own width, which a concatenation ignores.
        view = {key: value for key, value in given.items() if key not in (*_PAGE_KEYS, "autosize")}
        page = {key: value for key, value in {**look, **given}.items() if key in _PAGE_KEYS}
        return {**page, "vconcat": [view], "config": config}


@cache
def _look() -> dict[str, Any]:
    spec = Figure("", alt.Chart({"values": []}).mark_point(), "").spec
    # With no caption to explain them, a plain chart's colours need their legend's title.
    legend = {key: value for key, value in spec["config"]["legend"].items() if key != "title"}
    look = {key: spec[key] for key in ("autosize", "background")}
    # The margin is for labels at the left, which a reader's font may set wider than they were measured.
    return {**look, "padding": 12, "config": {**spec["config"], "legend": legend}}
