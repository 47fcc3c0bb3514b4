"""Changes: what moved since the last version, and why?"""

from collections.abc import Sequence

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import changes as words
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.charts.changes import cost_by_version, waterfall
from silicon_playbook.report import Report
from silicon_playbook.result.changes import CHANGES_FILE, Changes, ChosenPlacement, Move, WaterfallStep
from silicon_playbook.result.tables.changes import ChangeTables

_MOST_ROWS = 200


def answer(report: Report) -> Html:
    changes = report.changes
    if changes is None:
        return blocks.lead("There is no earlier version to compare this one with.")
    cause = words.cause(changes)
    return blocks.join(
        blocks.lead(words.headline(changes), words.cost(changes)),
        cause and blocks.callout("Why", blocks.paragraph(cause), tone="caution"),
        *map(blocks.paragraph, changes.notes),
        _placements(changes),
    )


def _placements(changes: Changes) -> Html:
    def row(name: str, was: ChosenPlacement | None, now: ChosenPlacement | None) -> blocks.Row:
        cells = (blocks.detail(choice.label, words.fleet(choice)) if choice else None for choice in (was, now))
        return blocks.Row((name, *cells), highlight=not (was and now and _is_same(was, now)))

    old, new = ({choice.workload: choice for choice in side.choices} for side in (changes.old, changes.new))
    rows = [row(name, old.get(name), new.get(name)) for name in new | old]
    return blocks.table("Where the work runs", ("Workload", *_versions(changes)), rows)


def _is_same(was: ChosenPlacement, now: ChosenPlacement) -> bool:
    """A version that kept no holdings tells only its largest fleet."""
    same_kinds = was.most_chips == now.most_chips or not (was.most_chips and now.most_chips)
    return same_kinds and (was.label, was.chips) == (now.label, now.chips)


def cost(report: Report, steps: pd.DataFrame | None = None) -> Html:
    """Rows of `ChangeTables.waterfall`."""
    if (changes := report.changes) is None:
        return blocks.NOTHING
    rows = show.rows(ChangeTables(changes).waterfall if steps is None else steps)
    changes = changes.model_copy(
        update={"waterfall": tuple(WaterfallStep(cause=row.cause, amount=row.amount) for row in rows)}
    )
    figure = waterfall(changes)
    if figure is None:
        return blocks.NOTHING
    converted = changes.old.currency != changes.currency
    return blocks.join(
        figure.html(),
        blocks.folded(
            "The arithmetic",
            blocks.table("From one version to the next", ("Step", "Amount"), words.waterfall_rows(changes), [1]),
            blocks.note(
                "What two causes do only together is counted with the later one.",
                "The earlier cost is converted at the two profiles’ exchange rates." if converted else None,
            ),
        ),
    )


def inputs(report: Report, moves: pd.DataFrame | None = None) -> Html:
    """Rows of `ChangeTables.moves`."""
    if (changes := report.changes) is None:
        return blocks.NOTHING
    if not changes.moves:
        return blocks.paragraph("No figure moved in the profile, the prices or the catalogue.")
    moves = ChangeTables(changes).moves if moves is None else moves
    relevant, others = show.rows(moves[moves["relevant"]]), show.rows(moves[~moves["relevant"]])
    return blocks.join(
        _moves("Changes that touch either shortlist", relevant, changes),
        blocks.folded(
            f"{formats.count(len(others), 'figure')} that neither shortlist uses",
            _moves("Other changes", others, changes),
        ),
    )


def _moves(caption: str, moves: Sequence[Move], changes: Changes) -> Html:
    deciding = {move.key for move in changes.deciding_prices}
    rows = [
        blocks.Row((blocks.detail(move.label, words.CAUSES[move.cause]), move.old, move.new), move.key in deciding)
        for move in moves[:_MOST_ROWS]
    ]
    rest = len(moves) - len(rows)
    return blocks.join(
        blocks.table(caption, ("Input", *_versions(changes)), rows),
        blocks.note(f"The record’s {CHANGES_FILE} lists {formats.whole(rest)} more." if rest else None),
    )


def shortlist(report: Report, plans: pd.DataFrame | None = None) -> Html:
    """Rows of `ChangeTables.plans`."""
    if (changes := report.changes) is None:
        return blocks.NOTHING

    def place(rank: int | None, tco: float | None, expected: float | None) -> Html | None:
        if tco is None:
            return None
        figure = formats.NO_FIGURE if expected is None else formats.money(expected, changes.currency)
        return blocks.detail(figure, f"rank {rank}; {formats.money(tco, changes.currency)} in total")

    rows = [
        blocks.Row(
            (
                plan.label,
                place(plan.old_rank, plan.old_tco, plan.old_expected_cost),
                place(plan.new_rank, plan.new_tco, plan.new_expected_cost),
            ),
            highlight=plan.new_rank == 1,
        )
        for plan in show.rows(ChangeTables(changes).plans if plans is None else plans)
    ]
    table = blocks.table("Expected cost and rank of each plan", ("Plan", *_versions(changes)), rows, numeric=[1, 2])
    return table and table + blocks.note(words.different_months(changes))


def history(report: Report, versions: pd.DataFrame | None = None) -> Html:
    """Rows of `ChangeTables.history`. Two versions are told by the waterfall."""
    rows = show.rows(ChangeTables(report.changes).history if versions is None else versions)
    figure = cost_by_version(rows) if len(rows) > 2 else None
    return figure.html() if figure else blocks.NOTHING


def _versions(changes: Changes) -> tuple[str, str]:
    return f"Version {changes.old.version}", f"Version {changes.new.version}"
