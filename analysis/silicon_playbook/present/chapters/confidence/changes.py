"""What would change the answer: an input, a rival's price, or a pilot."""

import shlex
from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import confidence as words
from silicon_playbook.narrative import summary
from silicon_playbook.narrative.options import why_a_bid_differs
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Tile
from silicon_playbook.present.shortlist import plan_name
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import FlipPoint, PriceTarget


def flip_points(report: Report, points: pd.DataFrame | None = None) -> Html:
    """Rows of `tables.flip_points`. What is said of the search as a whole is the record's."""
    confidence = report.result.confidence
    if not confidence.searched:
        return blocks.NOTHING
    flips = show.rows(report.result.tables.flip_points if points is None else points)
    flipped = {flip.key for flip in confidence.flip_points}
    steady = [report.result.variable(key).label for key in confidence.searched if key not in flipped]
    header = ["If this input", "Were known to be", "Chance", "The best plan becomes"]
    return blocks.join(
        blocks.paragraph(words.inputs_searched(report)),
        blocks.join(
            blocks.paragraph(blocks.strong("Where the main decision changes")),
            blocks.bullets(summary.threshold(report, point) for point in confidence.thresholds),
        )
        if confidence.thresholds
        else None,
        blocks.table(
            "Flip points, likeliest first; those that change only a seller or a minor workload come last",
            header,
            (_flip(report, f) for f in flips),
            numeric=[2],
        ),
        blocks.note(
            words.two_values_for_one_input(report),
            "An input that was given as certain has no chance beside it."
            if any(flip.probability is None for flip in flips)
            else None,
        ),
        blocks.folded("Inputs that were searched and change nothing", blocks.bullets(steady)),
        blocks.folded(
            "See a flip for yourself",
            *(
                [
                    blocks.paragraph("Add one of these lines to the command that analyses this proposal."),
                    blocks.to_copy("\n".join(_setting(flip) for flip in flips)),
                ]
                if flips
                else []
            ),
        ),
    )


def _setting(flip: FlipPoint) -> str:
    return f"--set {shlex.quote(f'{flip.key}={flip.flips_at!r}')}"


def _flip(report: Report, flip: FlipPoint) -> list[str | None]:
    variable = report.result.variable(flip.key)
    digits = formats.digits_apart(variable, flip.value)
    return [
        blocks.input_link(flip.label, flip.key),
        blocks.detail(
            f"{flip.direction} {formats.variable_value(variable, flip.value, digits)}",
            f"now {formats.variable_figure(variable, None, digits)}",
        ),
        None if flip.probability is None else formats.chance(flip.probability),
        blocks.detail(
            flip.plan_label or "No plan fits",
            "tied with the best today" if flip.plan in report.result.recommendation.tied_with else None,
        ),
    ]


def target_prices(report: Report, targets: pd.DataFrame | None = None) -> Html:
    """Rows of `tables.target_prices`."""
    targets = report.result.tables.target_prices if targets is None else targets
    if targets.empty:
        return blocks.NOTHING
    by_plan = (show.rows(prices) for _, prices in targets.groupby("plan", sort=False))
    rows = (
        [plan_name(report, report.result.plan(prices[0].plan)), _cut(prices[0].cut), _prices(report, prices)]
        for prices in by_plan
    )
    return blocks.join(
        blocks.paragraph(
            "Each cut is to prices that the recommended plan does not pay, with all else as it is."
            if report.result.best
            else "Each cut is to the prices shown, with all else as it is."
        ),
        blocks.table("What each seller would have to charge", ["Plan", "Cut needed", "Price"], rows),
    )


def _cut(cut: float | None) -> str:
    if cut is None:
        return "No price wins"
    if summary.is_out_of_reach(cut):
        return blocks.detail("Out of reach", f"it would take {formats.percent(cut)}")
    return blocks.strong(formats.percent(cut)) if cut else "No cut: a firm quote is enough"


def _prices(report: Report, prices: list[Any]) -> Html:
    target = prices[0]
    if target.key is None:
        return blocks.join("A cut in any of its prices would help the best plan too.")
    recorded = (
        one for one in report.result.confidence.target_prices if one.plan == target.plan and one.cut is not None
    )
    return blocks.join(
        *(_price(report, price) for price in prices),
        *(blocks.tag("small", why) for one in recorded if (why := why_a_bid_differs(report, one))),
        target.wins_as and blocks.tag("small", f"A different plan then wins: {formats.quoted(target.wins_as)}."),
    )


def _price(report: Report, price: PriceTarget) -> Html:
    variable = report.result.variable(price.key)
    if price.target is None:
        change = f"Now {formats.variable_value(variable)}"
    else:
        digits = formats.digits_apart(variable, price.target)
        now, then = (
            formats.variable_figure(variable, None, digits),
            formats.variable_value(variable, price.target, digits),
        )
        change = f"From {now} to {then}"
    return blocks.detail(change, blocks.input_link(price.label, price.key))


def pilot(report: Report) -> Html:
    worth = report.result.confidence.pilot
    if worth is None:
        return blocks.NOTHING
    effort = f"{formats.months(worth.months)}, {formats.count(worth.engineers, 'engineer')}"
    placements = report.result.plan(worth.plan).placements
    on_devices = all(placement.kind == "edge" for placement in placements)
    cost = Tile(
        "The pilot costs",
        report.money(worth.cost),
        effort + (f", {formats.count(worth.chips, 'device' if on_devices else 'chip')}" if worth.chips else ""),
    )
    verdict, why = words.pilot_worth(report, worth)
    case = blocks.paragraph(blocks.strong(verdict), why)
    if worth.value is None or worth.gain_over_proven is None:
        return blocks.join(case, blocks.tiles(cost))
    if not words.pilot_gains_anything(worth):
        return case
    return blocks.join(
        case,
        blocks.tiles(
            cost,
            Tile("Expected gain", report.money(worth.gain_over_proven), "over keeping to the proven plan"),
            Tile("Of which, from learning", report.money(worth.value), "over choosing now, without the pilot")
            if words.learning_gains_anything(worth)
            else None,
            None
            if worth.probability_switch is None or any(placement.unmeasured for placement in placements)
            else Tile("Chance it is taken up", formats.chance(worth.probability_switch), "once the results are in"),
        ),
    )
