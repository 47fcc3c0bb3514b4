"""Why the proposal costs more than the best plan, cause by cause."""

from silicon_playbook import formats
from silicon_playbook.narrative import summary
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import BAD, GOOD, GREY
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report

_COLOURS = {"Against the proposal": BAD, "In its favour": GOOD, "The gap": GREY}


def gap_by_cause(report: Report) -> Figure | None:
    """None unless a proposal loses to a plan that it can be set beside."""
    parts, proposed, best = summary.gap_parts(report), report.result.proposed_plan, report.result.best
    if not (parts and proposed and best):
        return None
    currency, total, values = report.result.currency, 0.0, []
    against, in_favour, whole = _COLOURS
    for name, amount in parts:
        kind, figure = against if amount > 0 else in_favour, formats.money_change(amount, currency)
        values.append({"label": name, "start": total, "end": total + amount, "kind": kind, "figure": figure})
        total += amount
    values.append(
        {"label": "In all", "start": 0.0, "end": total, "kind": whole, "figure": formats.money_change(total, currency)}
    )
    colours = {kind: colour for kind, colour in _COLOURS.items() if any(row["kind"] == kind for row in values)}
    name, amount = parts[0]
    return Figure(
        title=f"The proposal is expected to cost {report.money(abs(total))} {'more' if total > 0 else 'less'}. "
        f"The largest cause against it is {name[0].lower()}{name[1:]}, at {report.money(amount)}",
        chart=encodings.waterfall(
            values, encodings.money_axis("Expected cost over the best plan’s", currency), colours
        ),
        alt_text="Waterfall chart. " + "; ".join(f"{row['label']}: {row['figure']}" for row in values),
        legend=colours,
        note=f"{proposed.label}, against {best.label}.",
        height=encodings.rows_height(row["label"] for row in values),
    )
