"""What the memo says, in the Decision page's sentences and the book's charts."""

from dataclasses import asdict
from textwrap import shorten
from typing import Any

from silicon_playbook import formats
from silicon_playbook.narrative import holdings, summary
from silicon_playbook.narrative.adoption.marks import measured, predicted, required
from silicon_playbook.present.charts.capacity import capacity_charts
from silicon_playbook.present.charts.confidence import tornado
from silicon_playbook.present.charts.costs import cost_by_line, cumulative_cash
from silicon_playbook.present.charts.risk_matrix import risk_matrix
from silicon_playbook.present.charts.shortlist import gap_by_cause, shortlist_costs
from silicon_playbook.present.charts.timeline import span, timeline
from silicon_playbook.present.memo import parts
from silicon_playbook.present.memo.parts import HALF_WIDTH, Part
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan

_MOST_SWINGS = 5
_MOST_ROWS = 16
_MOST_BIDS = 8
_MOST_DATES = 4
_MOST_WARNINGS = 3
_LONGEST_WARNING = 2000
_MOST_CAUTIONS = 8


def compose(report: Report) -> dict[str, Any]:
    """Returns all that memo.typ sets, as data that can be written as JSON."""
    result, best = report.result, report.result.advised
    front = _decision(report, best) if best else _obstacles(report)
    gap = gap_by_cause(report)
    evidence = [
        parts.spare(8, parts.figure(gap)) if gap else None,
        parts.section("Near misses", parts.bullets(why for why, _ in summary.near_misses(report))) if best else None,
        parts.spare(6, _holdings(report, best)) if best else None,
        parts.spare(7, _bids(report)),
        _options(report),
        parts.spare(5, _confidence(report, best) if best else _ruled_out(report)),
        _steps(report) if best else None,
        _pass_marks(report),
        parts.spare(4, _terms(report)) if best else None,
        _small_print(report) if best else None,
    ]
    return {
        "title": result.proposal.title,
        "basis": formats.capitalised(summary.basis(report)),
        "edition": str(report.edition or ""),
        "issue": formats.capitalised(report.edition.issue) if report.edition else "",
        "confidential": result.confidential,
        "tone": summary.badge(report).tone,
        "verdict_name": summary.badge(report).text,
        "signing": summary.signing(report),
        "headline": summary.headline(report),
        "figures": [asdict(figure) for figure in summary.key_figures(report)],
        "front": [parts.callout("Next step", summary.next_step(report)), *filter(None, (*_judgement(report), *front))],
        "evidence": list(filter(None, evidence)),
    }


def _judgement(report: Report) -> list[Part | None]:
    change, why = report.changes.latest_change if report.changes else None, summary.reasons(report)
    return [
        parts.callout(f"The decision changed in version {change.version}", f"It was {change.was}") if change else None,
        parts.section("Why" if why else "What would reverse it", parts.bullets([*why, *summary.reversals(report)])),
        parts.section("Since the approval", parts.bullets(summary.since_the_approval(report))),
        parts.section(
            "Dates ahead", parts.bullets(summary.dated_lines(summary.dates_ahead(report.inputs)), _MOST_DATES)
        ),
        parts.section("It is a tie", parts.bullets(summary.tie(report))),
    ]


def _bids(report: Report) -> Part | None:
    def money(amount: float | None) -> str:
        return formats.NO_FIGURE if amount is None else report.money(amount)

    rows = (
        [
            f"{summary.bid_name(bid)}, {summary.bid_terms(bid, quote)}",
            *map(money, (bid.committed, bid.up_front, bid.tco, bid.expected_cost)),
            f"Wins at {to_win}." if (to_win := summary.bid_price_to_win(bid)) else bid.reason,
        ]
        for bid, quote in summary.quoted_bids(report)
    )
    header = ["Bid", "Commits", "Up front", "Total cost", "Expected cost", "Where it stands"]
    return parts.section(
        "The bids", parts.table(header, rows, [4.6, 1.3, 1.2, 1.2, 1.3, 3.4], [1, 2, 3, 4], _MOST_BIDS)
    )


def _decision(report: Report, best: Plan) -> list[Part | None]:
    rows = [
        [
            p.workload,
            f"{p.label}; {summary.fleet(p)}",
            summary.graded_outcome(report, p),
            report.money(p.tco),
        ]
        for p in best.placements
    ]
    rows += ([name, what, "", report.money(amount)] for name, what, amount in summary.other_costs(best))
    return [
        parts.columns(
            parts.section("Largest risks", parts.bullets(summary.risks(report))),
            parts.section(
                "What would change the answer",
                parts.bullets([*summary.what_would_change(report), *summary.break_evens(report)]),
            ),
        ),
        parts.section(
            "The plan",
            parts.table(["Workload", "Runs on", "Expected speed", "Cost"], rows, [2, 5, 3.4, 1.1], [3]),
        ),
        parts.section(summary.cautions_title(report), parts.bullets(summary.cautions(report), _MOST_CAUTIONS)),
    ]


def _holdings(report: Report, best: Plan) -> Part | None:
    rows = (holdings.row(report, best, holding) for holding in best.holdings)
    charts = [parts.figure(chart, HALF_WIDTH) for chart in capacity_charts(report, best)[:2]]
    return parts.section(
        "What the plan holds",
        parts.table(holdings.HEADER, rows, [3, 1.5, 2, 2.6, 3.4], most=_MOST_ROWS),
        parts.spare(3, parts.columns(*charts)),
    )


def _obstacles(report: Report) -> list[Part | None]:
    return [
        parts.section("What stands in the way", parts.bullets(summary.remedies(report))),
        _steps(report),
        _terms(report),
        _small_print(report),
    ]


def _options(report: Report) -> Part | None:
    if not report.plans_in_view:
        return None
    header, *rows = summary.shortlist_table(report)
    return parts.section(
        "The options" if report.result.advised else "The plans that break the budget",
        parts.table(header, rows, [6.6, *[1.4] * (len(header) - 1)], range(1, len(header)), _MOST_ROWS),
        parts.note(summary.ranking_note(report)),
        parts.spare(
            2,
            parts.columns(
                parts.figure(shortlist_costs(report), HALF_WIDTH),
                parts.figure(cost_by_line(report), HALF_WIDTH),
            ),
        ),
        parts.spare(1, parts.figure(cumulative_cash(report))),
    )


def _confidence(report: Report, best: Plan) -> Part | None:
    swings = [s for s in report.result.confidence.tornado if s.npv_at_low != s.npv_at_high][:_MOST_SWINGS]
    risks, every_risk = report.result.checklists.largest_risks, report.tables.risks
    rows = ([risk.name, f"{report.money(risk.at_stake)}: {risk.at_stake_is}", risk.mitigation] for risk in risks)
    return parts.section(
        "What could go wrong",
        parts.columns(
            parts.figure(tornado(report, report.result.plans[0], swings), HALF_WIDTH) if swings else None,
            parts.figure(risk_matrix(every_risk[every_risk["plan"] == every_risk["plan"].iloc[0]]), HALF_WIDTH),
        ),
        parts.table(["Risk", "At stake", "What to do"], rows, [1.6, 4, 5]),
    )


def _ruled_out(report: Report) -> Part | None:
    """For a memo with no plan to show. What was in scope, could do the work and had a price comes first."""
    if report.plans_in_view:
        return None
    excluded = sorted(report.result.excluded, key=lambda e: e.gate in ("scope", "capability", "framework", "price"))
    rows = ([e.accelerator_name, e.workload, formats.sentence(e.reason)] for e in excluded)
    return parts.section(
        "What was ruled out",
        parts.table(["Accelerator", "Workload", "Why"], rows, [2.6, 1.8, 7], most=_MOST_ROWS),
    )


def _steps(report: Report) -> Part | None:
    adoption = report.result.adoption
    if adoption.route in ("start", "unblock"):
        steps = ([phase.name, span(phase), " ".join(phase.steps)] for phase in adoption.phases)
        return parts.section("The steps", parts.table(["Step", "When", "What"], steps, [1.8, 2.6, 7]))
    return parts.section("The steps", parts.figure(timeline(adoption)))


def _pass_marks(report: Report) -> Part | None:
    marks = report.result.adoption.pass_marks
    header, widths = ["Measure", "Predicted", "Pass mark"], [5.4, 2.7, 3.4]
    rows = [[f"{mark.measure}: {mark.subject}", predicted(mark), required(mark)] for mark in marks]
    if any(mark.outcome for mark in marks):
        header, widths = [*header, "Result"], [*widths, 3.4]
        rows = [[*row, ": ".join(filter(None, (measured(m), m.outcome)))] for row, m in zip(rows, marks, strict=True)]
    return parts.section("Pass marks", parts.table(header, rows, widths, list(range(1, len(header)))))


def _terms(report: Report) -> Part | None:
    terms = (f"{term.name}: {term.text}" for term in report.result.adoption.vendor_terms)
    return parts.section("What to ask of the vendor", parts.bullets(terms))


def _small_print(report: Report) -> Part | None:
    defaults = formats.count(sum(not default.measured for default in report.inputs.defaults), "setting")
    return parts.section(
        "What this rests on",
        parts.bullets((shorten(text, _LONGEST_WARNING) for text in summary.warnings(report)), _MOST_WARNINGS),
        parts.note(
            f"Costs and speeds are estimates from a model. The profile left {defaults} to defaults. The"
            " book’s Evidence chapter gives every input with its source and date, and the model’s measured"
            " error."
        ),
    )
