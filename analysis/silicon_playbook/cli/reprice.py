"""`playbook reprice`."""

import json
from datetime import date
from typing import TYPE_CHECKING

import typer

from silicon_playbook.cli.options import JsonOption, PricesOption, WorkspaceOption, workspace_of
from silicon_playbook.errors import PlaybookError

if TYPE_CHECKING:
    from silicon_playbook.publish.listener import BuildOutcome


def reprice(
    context: typer.Context,
    prices: PricesOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Keep these price files, re-run every recorded proposal, and say which decisions changed."""
    from silicon_playbook.cli.listener import Terminal
    from silicon_playbook.publish import building

    terminal, show = Terminal(), _show_json if as_json else _show_text
    try:
        building.reprice(prices or (), workspace=workspace_of(context, workspace), listener=terminal)
    except PlaybookError:
        if terminal.outcomes:
            show(terminal.outcomes)
        raise
    show(terminal.outcomes)


def _show_json(outcomes: list["BuildOutcome"]) -> None:
    def item(outcome: "BuildOutcome") -> dict[str, object]:
        keys = ("proposal", "version", "changed", "decision_changed", "approved_holds")
        after_approval = {
            "from_here": outcome.from_here and outcome.from_here.model_dump(mode="json"),
            "ahead": [ahead._asdict() for ahead in outcome.ahead],
            "expired_quotes": outcome.expired_quotes,
        }
        return {key: getattr(outcome, key) for key in keys} | ({} if outcome.approved_holds is None else after_approval)

    typer.echo(json.dumps(list(map(item, outcomes)), indent=2, default=date.isoformat))


def _show_text(outcomes: list["BuildOutcome"]) -> None:
    from silicon_playbook.formats import count
    from silicon_playbook.narrative import changes as words
    from silicon_playbook.narrative.summary import dated_lines

    def urgency(outcome: "BuildOutcome") -> tuple[bool, ...]:
        return not outcome.decision_changed, outcome.approved_holds is not False, not outcome.changed

    for outcome in sorted(outcomes, key=urgency):
        typer.echo(f"{outcome.proposal} v{outcome.version}: {'recorded' if outcome.changed else 'unchanged'}")
        story = words.story(outcome.changes) if outcome.changes else []
        if outcome.advice and not (story and outcome.from_here):
            story.insert(0, f"{outcome.advice}.")
        for sentence in (
            *story,
            *outcome.expired_quotes,
            *(f"Ahead, {line}" for line in dated_lines(list(outcome.ahead))),
        ):
            typer.echo(f"  {sentence}")
    decisions = count(sum(outcome.decision_changed for outcome in outcomes), "decision")
    versions = count(sum(outcome.changed for outcome in outcomes), "new version")
    typer.echo(f"{count(len(outcomes), 'proposal')} re-run: {versions}, {decisions} changed.")
