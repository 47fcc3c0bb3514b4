"""Checklists: five dimensions, the risk matrix, and the rules of thumb beside the ranking."""

from collections.abc import Iterable

from silicon_playbook import formats
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html, Row, Tone
from silicon_playbook.present.charts.decision_tree import decision_tree
from silicon_playbook.present.charts.risk_matrix import risk_matrix
from silicon_playbook.present.charts.scorecard import scorecard
from silicon_playbook.present.report import Report
from silicon_playbook.result.checklists import Check, Level, Outcome, PlanReview, Risk, RuleOfThumb

_TONES: dict[Outcome, Tone] = {"pass": "good", "caution": "caution", "fail": "bad", "unknown": "neutral"}
_SIGNAL_TONES: dict[Outcome, Tone] = {**dict.fromkeys(_TONES, "neutral"), "pass": "accent"}
"""A signal that fails is no fault of the plan, so it raises no alarm."""
_LEVEL_TONES: dict[Level, Tone] = {"low": "good", "medium": "caution", "high": "bad"}


def answer(report: Report) -> Html:
    checklists = report.result.checklists
    small_print = blocks.note(
        "The checklists are undated rules of thumb. They explain the ranking and never change it."
    )
    if not checklists.plans:
        return blocks.join(
            blocks.lead("No plan passes every limit, so none is scored. Here is what is usual for work like this."),
            small_print,
        )
    best = checklists.plans[0]
    weakest = min(best.dimensions, key=lambda dimension: dimension.score)
    differing = [
        rule.name.replace(rule.name[0], rule.name[0].lower(), 1)
        for rule in checklists.rules_of_thumb
        if rule.agrees is False
    ]
    differing += ["the usual choice of hardware"] if any(a.agrees is False for a in checklists.usual_answers) else []
    return blocks.join(
        blocks.lead(
            f"{report.result.plan(best.plan).label} scores {best.score:.0f} out of 100.",
            (f"It is weakest on {weakest.name.lower()}, at {weakest.score:.0f}." if weakest.score < 100 else None),
            f"Its largest risk is {best.risks[0].name.lower()}." if best.risks else None,
            (
                f"The ranking departs from the rules of thumb on {formats.listing(differing)}."
                if differing
                else "No rule of thumb speaks against the ranking."
            ),
        ),
        small_print,
    )


def dimensions(report: Report) -> Html:
    checklists = report.result.checklists
    if not checklists.plans:
        return blocks.NOTHING
    best, disagreement = checklists.plans[0], checklists.score_disagreement
    doubts = [check for dimension in best.dimensions for check in dimension.checks if check.outcome != "pass"]
    return blocks.join(
        scorecard(report).html(),
        disagreement and blocks.callout("Why the highest score does not win", blocks.paragraph(disagreement)),
        _checks("What the advised plan does not pass", doubts),
        _workings(report, best),
        blocks.folded("The other plans’ checks", *(_workings(report, review) for review in checklists.plans[1:])),
    )


def _checks(caption: str, checks: Iterable[Check], tones: dict[Outcome, Tone] = _TONES) -> Html:
    rows = (
        [
            check.title,
            blocks.badge(check.outcome, tones[check.outcome]),
            blocks.detail(check.figure, check.standard),
        ]
        for check in checks
    )
    return blocks.table(caption, ["Check", "Outcome", "The figure that decided it"], rows)


def _workings(report: Report, review: PlanReview) -> Html:
    points = report.inputs.catalogue.checklists.scorecard.points
    scale = formats.listing(f"{outcome} {formats.number(worth)}" for outcome, worth in points.items())
    terms = " + ".join(f"{formats.percent(d.weight, 3)} × {formats.number(d.score)}" for d in review.dimensions)
    return blocks.folded(
        f"Every check for {report.result.plan(review.plan).label}",
        blocks.formula(
            "Score", "each dimension’s weight × the mean of its checks’ points", terms, f"{review.score:.0f}"
        ),
        blocks.note(f"Points: {scale}. A profile can change the weights."),
        *(_checks(f"{dimension.name}: {dimension.score:.0f}", dimension.checks) for dimension in review.dimensions),
    )


def risks(report: Report) -> Html:
    reviews = report.result.checklists.plans
    if not reviews:
        return blocks.NOTHING
    matrix = report.inputs.catalogue.checklists.risk_matrix
    return blocks.join(
        risk_matrix(reviews[0]).html(),
        _risk_table(report, reviews[0]),
        blocks.note(
            f"Impact is medium from {formats.percent(matrix.medium_impact_share)} of what the plan pays out,",
            f"and high from {formats.percent(matrix.high_impact_share)}. A likelihood that is not known"
            " counts as medium.",
        ),
        blocks.folded("The other plans’ risks", *(_risk_table(report, review) for review in reviews[1:])),
    )


def _risk_table(report: Report, review: PlanReview) -> Html:
    caption = f"{report.result.plan(review.plan).label}, largest risk first"
    return blocks.table(
        caption,
        ["Risk", "Likelihood", "Impact", "What to do"],
        (_risk_row(report, risk) for risk in review.risks),
    )


def _risk_row(report: Report, risk: Risk) -> Row:
    likelihood = (
        blocks.badge("unknown") if risk.unknown else blocks.badge(risk.likelihood, _LEVEL_TONES[risk.likelihood])
    )
    stake = f"{report.money(risk.at_stake)}: {risk.at_stake_is}." if risk.at_stake else "No cost in this plan."
    return Row(
        [
            risk.name,
            blocks.detail(likelihood, risk.why),
            blocks.detail(blocks.badge(risk.impact, _LEVEL_TONES[risk.impact]), stake),
            risk.mitigation if risk.severity > 1 else "Nothing for now.",
        ]
    )


def usual_answers(report: Report) -> Html:
    checklists, ranked = report.result.checklists, report.result.best is not None
    header = ["Workload", "Usual answer", *(["The ranking"] if ranked else [])]
    rows = (
        [
            answer.workload,
            blocks.detail(answer.answer, " ".join(answer.because)),
            *([_standing(answer.agrees, answer.comparison) or None] if ranked else []),
        ]
        for answer in checklists.usual_answers
    )
    return blocks.join(
        decision_tree(checklists).html(),
        blocks.table("The usual answer for each workload", header, rows),
    )


def _standing(agrees: bool | None, comparison: str | None) -> Html:
    badge = None if agrees is None else blocks.badge("agrees", "good") if agrees else blocks.badge("differs", "caution")
    return blocks.join(badge, comparison, separator=" ")


def rules_of_thumb(report: Report) -> Html:
    return blocks.join(*map(_rule_of_thumb, report.result.checklists.rules_of_thumb))


def _rule_of_thumb(rule: RuleOfThumb) -> Html:
    met = sum(check.outcome == "pass" for check in rule.checks)
    title = {True: "The ranking agrees", False: "Why the ranking differs", None: "What the ranking found"}[rule.agrees]
    return blocks.join(
        blocks.heading(rule.name, blocks.anchor("rule", rule.id)),
        blocks.paragraph(rule.advice),
        _checks(f"Signals that speak for it: {met} of {len(rule.checks)}", rule.checks, _SIGNAL_TONES),
        rule.comparison
        and blocks.callout(
            title, blocks.paragraph(rule.comparison), tone="caution" if rule.agrees is False else "neutral"
        ),
    )
