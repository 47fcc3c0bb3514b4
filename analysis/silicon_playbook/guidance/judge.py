"""Holds a rule against the readings of its fact."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.formulas import check_outcome
from silicon_playbook.guidance.facts import FactValue
from silicon_playbook.inputs.checklist_rules import Condition, Rule
from silicon_playbook.inputs.names import unknown
from silicon_playbook.result.checklists import Check, Outcome

BEST_TO_WORST: tuple[Outcome, ...] = ("pass", "caution", "unknown", "fail")

_Found = TypeVar("_Found")


def named(table: dict[str, _Found], name: str) -> _Found:
    if name not in table:
        raise PlaybookError(f"checklists: {unknown('fact', name, table)}")
    return table[name]


def judge(rule: Rule, readings: Iterable[FactValue]) -> Check | None:
    """The worst reading decides. None if there is none: the rule does not apply."""
    worst = max(readings, key=lambda reading: _badness(rule, reading), default=None)
    if worst is None:
        return None
    levels = (("Pass", rule.passes), ("Caution", rule.caution))
    return Check(
        title=rule.title,
        outcome=_outcome(rule, worst),
        value=worst.value,
        figure=worst.words,
        standard=" ".join(f"{name}: {_describe(level, worst.show)}." for name, level in levels if level),
    )


def _outcome(rule: Rule, reading: FactValue) -> Outcome:
    outcome: Outcome = check_outcome(reading.value, dict(rule.passes), rule.caution and dict(rule.caution))
    return outcome


def _badness(rule: Rule, reading: FactValue) -> tuple[int, float]:
    size = reading.value if isinstance(reading.value, int | float) else 0.0
    return BEST_TO_WORST.index(_outcome(rule, reading)), size if rule.passes.at_least is None else -size


def _describe(condition: Condition, show: Callable[[float], str]) -> str:
    parts = []
    if condition.one_of is not None:
        words = [{True: "yes", False: "no"}[word] if isinstance(word, bool) else word for word in condition.one_of]
        parts.append(formats.listing(words, "or"))
    if condition.at_least is not None:
        parts.append(f"at least {show(condition.at_least)}".replace("at least 100%", "100%"))
    if condition.at_most is not None:
        most = show(condition.at_most)
        parts.append("none" if not condition.at_most else "up to 100%" if most == "100%" else f"at most {most}")
    if condition.under is not None:
        parts.append(f"under {show(condition.under)}")
    return formats.listing(parts) if parts else "any known value"
