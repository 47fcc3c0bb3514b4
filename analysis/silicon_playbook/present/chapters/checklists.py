"""Checklists: five dimensions, the risk matrix, and the rules of thumb beside the ranking.

A table that is not given is the record's.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.inputs.checklist_rules import Condition
from silicon_playbook.narrative.checklists import findings
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Row, Tone
from silicon_playbook.present.charts.decision_tree import decision_tree
from silicon_playbook.present.charts.risk_matrix import risk_matrix
from silicon_playbook.present.charts.scorecard import scorecard
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import Level, Outcome, RuleOfThumb

_TONES: dict[Outcome, Tone] = {"pass": "good", "caution": "caution", "fail": "bad", "unknown": "neutral"}
_SIGNAL_TONES: dict[Outcome, Tone] = {**dict.fromkeys(_TONES, "neutral"), "pass": "accent"}
"""A signal that fails is no fault of the plan, so it raises no alarm."""
_LEVEL_TONES: dict[Level, Tone] = {"low": "good", "medium": "caution", "high": "bad"}


def answer(report: Report) -> Html:
    small_print = "The checklists are undated rules of thumb. They explain the ranking and never change it."
    return blocks.join(blocks.lead(*findings.answer(report)), blocks.note(small_print))


def _recorded(report: Report) -> pd.DataFrame:
    return report.tables.facts.join(report.tables.recorded_checks)


def outcomes(report: Report, checks: pd.DataFrame | None = None) -> Html:
    """The scorecard's checks. `checks` has the columns of `tables.facts`, with an `outcome`."""
    scored = _worded(report, checks).query("checklist == 'scorecard'")
    if scored.empty:
        return blocks.NOTHING
    first, *others = (own for _, own in scored.groupby("plan", sort=False))
    passed = first["outcome"] == "pass"
    return blocks.join(
        blocks.paragraph(findings.checks_passed(passed.sum(), len(first))),
        _checks("What the advised plan does not pass", first[~passed]),
        _every_check(report, first),
        blocks.folded("The other plans’ checks", *(_every_check(report, own) for own in others)),
    )


def _worded(report: Report, checks: pd.DataFrame | None) -> pd.DataFrame:
    """The record's sentences are true only of its own facts and rules, so any that a cell changed are replaced."""
    if checks is None:
        return _recorded(report)
    worded, facts = checks.copy(), report.tables.facts.reindex(checks.index)
    changed = {name: worded[name].map(str) != facts[name].map(str) for name in ("value", "passes", "caution")}
    rule = changed["passes"] | changed["caution"]
    worded.loc[changed["value"], "figure"] = [f"A cell set this to {v}." for v in worded["value"][changed["value"]]]
    worded.loc[rule, "standard"] = [
        f"A cell set the rule. Pass: {_in_words(row.passes)}. Caution: {_in_words(row.caution)}."
        for row in show.rows(worded[rule])
    ]
    return worded


def _in_words(condition: Mapping[str, Any] | None) -> str:
    return "never" if condition is None else findings.condition(Condition(**condition), "{:g}".format, "at most 0")


def _checks(caption: str, checks: pd.DataFrame, tones: dict[Outcome, Tone] = _TONES) -> Html:
    rows = (
        [check.title, blocks.badge(check.outcome, tones[check.outcome]), blocks.detail(check.figure, check.standard)]
        for check in show.rows(checks)
    )
    return blocks.table(caption, ["Check", "Outcome", "The figure that decided it"], rows)


def _every_check(report: Report, checks: pd.DataFrame) -> Html:
    tables = (_checks(str(name), own) for name, own in checks.groupby("group", sort=False))
    return blocks.folded(f"Every check of this plan: {report.result.plan(checks['plan'].iloc[0]).label}", *tables)


def scores(report: Report, dimensions: pd.DataFrame | None = None, totals: pd.DataFrame | None = None) -> Html:
    """`dimensions` has a `weight` and a `score` by plan and group, and `totals` a `score` by plan."""
    tables = report.tables
    dimensions = (tables.recorded_dimensions if dimensions is None else dimensions).reset_index()
    overall = (tables.recorded_scores if totals is None else totals)["score"]
    if overall.empty:
        return blocks.NOTHING
    first = show.rows(dimensions[dimensions["plan"] == overall.index[0]])
    whole = sum(one.weight for one in first)
    terms = " + ".join(f"{formats.percent(one.weight / whole, 3)} × {formats.number(one.score)}" for one in first)
    scale = formats.listing(f"{outcome} {formats.number(worth)}" for outcome, worth in tables.points.items())
    disagreement = report.result.checklists.score_disagreement
    return blocks.join(
        scorecard(report, dimensions, overall).html(),
        blocks.formula(
            "The advised plan’s score",
            "each dimension’s weight × the mean of its checks’ points",
            terms,
            f"{overall.iloc[0]:.0f}",
        ),
        blocks.note(f"The record’s points: {scale}."),
        disagreement and blocks.callout("Why the highest score does not win", blocks.paragraph(disagreement)),
    )


def dimensions(report: Report) -> Html:
    return scores(report) + outcomes(report)


def risks(report: Report, placed: pd.DataFrame | None = None) -> Html:
    """`placed` has the columns of `tables.stakes`, with a `likelihood`, an `impact` and a `severity`."""
    every = report.tables.risks if placed is None or placed.empty else placed.reset_index(names=["plan", "name"])
    if every.empty:
        return blocks.NOTHING
    first, *others = (
        own.sort_values(["severity", "at_stake"], ascending=False, kind="stable")
        for _, own in every.groupby("plan", sort=False)
    )
    matrix = report.inputs.catalogue.checklists.risk_matrix
    return blocks.join(
        risk_matrix(first).html(),
        _risk_table(report, first),
        blocks.note(
            f"In the record, impact is medium from {formats.percent(matrix.medium_impact_share)} of what the plan",
            f"pays out, and high from {formats.percent(matrix.high_impact_share)}.",
            "A likelihood that is not known counts as medium.",
        ),
        blocks.folded("The other plans’ risks", *(_risk_table(report, own) for own in others)),
    )


def _risk_table(report: Report, risks: pd.DataFrame) -> Html:
    caption = f"Risks, the largest first: {report.result.plan(risks['plan'].iloc[0]).label}"
    header = ["Risk", "Likelihood", "Impact", "What to do"]
    return blocks.table(caption, header, (_risk_row(report, risk) for risk in show.rows(risks)))


def _risk_row(report: Report, risk: Any) -> Row:
    likelihood = (
        blocks.badge("unknown")
        if risk.unknown and risk.likelihood == "medium"
        else blocks.badge(risk.likelihood, _LEVEL_TONES[risk.likelihood])
    )
    stake = (
        f"{report.money(risk.at_stake)}: {risk.at_stake_is}."
        if risk.at_stake
        else "No cost is counted for it in this plan."
    )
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


def rules_of_thumb(report: Report, checks: pd.DataFrame | None = None) -> Html:
    """`checks` has the columns of `tables.facts`, with an `outcome`."""
    signals = _worded(report, checks).query("checklist == 'rules of thumb'")
    rules = report.result.checklists.rules_of_thumb
    return blocks.join(*(_rule_of_thumb(report, rule, signals[signals["group"] == rule.name]) for rule in rules))


def _rule_of_thumb(report: Report, rule: RuleOfThumb, signals: pd.DataFrame) -> Html:
    met = (signals["outcome"] == "pass").sum()
    title = {True: "The ranking agrees", False: "Why the ranking differs", None: "What the ranking found"}[rule.agrees]
    return blocks.join(
        blocks.heading(rule.name, blocks.anchor("rule", rule.id)),
        blocks.paragraph(rule.advice),
        _checks(findings.signals_passed(report, rule, met, len(signals)), signals, _SIGNAL_TONES),
        rule.comparison
        and blocks.callout(
            title, blocks.paragraph(rule.comparison), tone="caution" if rule.agrees is False else "neutral"
        ),
    )
