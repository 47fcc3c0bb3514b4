"""How the cost moved: from one version to the next by cause, and across all versions."""

from collections.abc import Sequence

import altair as alt

from silicon_playbook import formats
from silicon_playbook.narrative.changes import CAUSES, counts, step_finding
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import BAD, GOOD, GREY, MUTED
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.result.changes import Changes, VersionDecision

_COLOURS = {"Total": GREY, "Cheaper": GOOD, "Dearer": BAD, "No longer counted": MUTED}


def waterfall(changes: Changes) -> Figure | None:
    steps = [step for step in changes.waterfall if counts(step.amount)]
    if not steps or changes.old_tco is None:
        return None
    currency, total = changes.currency, changes.old_tco
    values = [_total(changes.old.version, total, currency)]
    for step in steps:
        values.append(
            {
                "label": CAUSES[step.cause],
                "start": total,
                "end": total + step.amount,
                "kind": "Dearer" if step.amount > 0 else "No longer counted" if step.cause == "approval" else "Cheaper",
                "figure": formats.money_change(step.amount, currency),
            }
        )
        total += step.amount
    values.append(_total(changes.new.version, total, currency))
    colours = {kind: colour for kind, colour in _COLOURS.items() if any(row["kind"] == kind for row in values)}
    largest = max(steps, key=lambda step: abs(step.amount))
    return Figure(
        title=step_finding(largest, currency)
        + (f", for a plan that wins because {changes.edge.partition(':')[0]}" if changes.edge else ""),
        chart=encodings.waterfall(
            values, encodings.money_axis("Total cost of the recommended plan", currency), colours
        ),
        alt_text="Waterfall chart. " + "; ".join(f"{row['label']}: {row['figure']}" for row in values),
        legend=colours,
        height=encodings.rows_height(row["label"] for row in values),
    )


def _total(version: int, tco: float, currency: str) -> dict[str, str | float]:
    figure = formats.money(tco, currency)
    return {"label": f"Version {version}", "start": 0.0, "end": tco, "kind": "Total", "figure": figure}


def cost_by_version(history: Sequence[VersionDecision]) -> Figure | None:
    """None unless two versions have a plan, in the latest one's currency."""
    currency = history[-1].currency
    # A cost from here is for fewer months than a whole plan's, and would look like a saving beside it.
    whole = (entry for entry in history if not entry.from_here)
    costed = [(entry, entry.tco) for entry in whole if entry.tco is not None and entry.currency == currency]
    if len(costed) < 2:
        return None
    values = [
        {
            "version": f"v{entry.version}",
            "tco": tco,
            "figure": formats.money(tco, currency),
            "plan": entry.plan_label,
        }
        for entry, tco in costed
    ]
    line = (
        encodings.chart(values)
        .mark_line(point=True)
        .encode(
            x=alt.X("version:O", sort=None, axis=alt.Axis(title="Version", labelAngle=0, labelFlush=False)),
            y=alt.Y("tco:Q", axis=encodings.money_axis("Total cost", currency, tickCount=4)),
            tooltip=encodings.tooltip(version="Version", figure="Total cost", plan="Plan"),
        )
    )
    first, last = values[0], values[-1]
    return Figure(
        title=f"The recommended plan costs {last['figure']} in {last['version']}, "
        + ("as it did" if first["figure"] == last["figure"] else f"against {first['figure']}")
        + f" in {first['version']}",
        chart=line,
        alt_text="Line chart of total cost. " + "; ".join(f"{row['version']}: {row['figure']}" for row in values),
        note=""
        if len(costed) == len(history)
        else "Versions with no plan, in another currency, or made after an approval are left out.",
        height=200,
    )
