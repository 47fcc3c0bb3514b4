"""The decision in a terminal."""

import unicodedata
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from silicon_playbook import formats
from silicon_playbook.narrative import summary
from silicon_playbook.report import Report

_WIDEST = 100
_STYLES = {"good": "bold green", "caution": "bold yellow", "bad": "bold red", "accent": "bold blue"}


def print_decision(report: Report, console: Console | None = None) -> None:
    console = console or Console()
    width = min(console.width, _WIDEST)
    with console.capture() as captured:
        for part in _parts(report):
            console.print(part, width=width)
    text = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))


def _text(words: str, style: str = "") -> Text:
    """Never read as markup, and with no control character that could drive the terminal."""
    return Text("".join(" " if unicodedata.category(c) == "Cc" else c for c in words), style)


def _parts(report: Report) -> Iterator[RenderableType]:
    result = report.result
    badge = summary.badge(report)
    yield _text(result.proposal.title, "bold")
    yield _text(summary.basis(report), "dim")
    yield ""
    yield _text(badge.text.upper(), _STYLES[badge.tone])
    yield _text(summary.headline(report))
    if note := summary.scope_note(report):
        yield _text(note, "dim")
    yield from _key_figures(report)
    yield from _section("Since the approval", summary.since_the_approval(report))
    yield from _section("Dates ahead", summary.dated_lines(summary.dates_ahead(report.inputs)))
    yield from _section("Why", summary.reasons(report))
    yield from _section("Where the gap comes from", summary.gap_lines(report))
    yield from _section("What would reverse it", summary.reversals(report))
    yield from _section("It is a tie", summary.tie(report))
    yield from _section("The plan", summary.placement_lines(report))
    steps = summary.steps(report, result.advised) if result.advised else []
    yield from _section("What to do, and when", (f"{formats.day(step.on)}: {step.text}" for step in steps))
    yield from _section(summary.cautions_title(report), summary.cautions(report))
    yield from _section("What stands in the way", summary.remedies(report))
    yield from _section("The bids", summary.bid_lines(report))
    yield from _shortlist(report)
    yield from _section("Host or pay by the token", summary.break_evens(report))
    yield from _section("Largest risks", summary.risks(report))
    yield from _section("What would change the answer", summary.what_would_change(report))
    yield from _section(
        "Near misses", (f"{why} To try it, add {setting}" for why, setting in summary.near_misses(report))
    )
    yield from _section("Next step", [summary.next_step(report)])
    yield from _section("To try a change, add", summary.settings_to_try(report))


def _key_figures(report: Report) -> Iterator[RenderableType]:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for figure in summary.key_figures(report):
        grid.add_row(_text(figure.label), _text(figure.value, "bold"), _text(figure.note, "dim"))
    if grid.rows:
        yield from ("", grid)


def _section(title: str, lines: Iterable[str]) -> Iterator[RenderableType]:
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row("-", _text(line))
    if grid.rows:
        yield from ("", _text(title, "bold"), grid)


def _shortlist(report: Report) -> Iterator[RenderableType]:
    (name, *figures), *rows = summary.shortlist_table(report)
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(name, overflow="fold")
    for title in figures:
        table.add_column(title.replace(" ", "\n"), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*map(_text, row))
    yield from ("", table, _text(summary.ranking_note(report), "dim"))
