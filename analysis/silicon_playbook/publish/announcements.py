"""Which changes of decision the site tells its readers of, and remembers through later versions."""

import itertools
from collections.abc import Sequence

from silicon_playbook.narrative.changes import standing_line
from silicon_playbook.publish.records import Announced, Summary
from silicon_playbook.publish.shortlist import KEEP, decision_before, decision_in, standing
from silicon_playbook.result import Result
from silicon_playbook.result.changes import DecisionChange
from silicon_playbook.result.plans import Plan


def _named(result: Result, plan: Plan | None) -> str:
    verdict, parts = decision_in(plan)
    return " ".join([verdict, result.proposed.outcome if result.proposed else "", *sorted(map(repr, parts))])


def _same_approval(old: Result, new: Result) -> bool:
    return bool(old.from_here and new.from_here and old.from_here.approved_version == new.from_here.approved_version)


def first_announced(result: Result, version: int, earlier: Sequence[Summary] = ()) -> Announced:
    """For a first version, or for the last of `earlier` if that was recorded before announcements were kept."""
    changed = [(old, new) for old, new in itertools.pairwise(earlier) if new.decision_changed]
    changes = (
        DecisionChange(
            version=new.standing.version, was=standing_line(old.standing), became=standing_line(new.standing)
        )
        for old, new in reversed(changed)
    )
    line = standing_line(standing(result, version))
    return Announced(decision=_named(result, result.advised), line=line, change=next(changes, None))


def announced_after(old: Result, earlier: Sequence[Summary], new: Result, version: int) -> Announced:
    """`earlier` ends with the summary of `old`. What was announced stands for as long as it is among the best."""
    last = earlier[-1].announced or first_announced(old, earlier[-1].standing.version, earlier)
    if new.approved_holds:
        now = first_announced(new, version)
        is_back = decision_before(old, new) != KEEP
        change = DecisionChange(version=version, was=last.line, became=now.line) if is_back else last.change
        # A change that came before the approval is no longer news.
        return now.model_copy(update={"change": change if is_back or _same_approval(old, new) else None})
    tied = (new.advised, new.best, *map(new.plan, new.recommendation.tied_with))
    leaves_the_plan = new.from_here is not None and decision_before(old, new) == KEEP
    if not leaves_the_plan and last.decision in (_named(new, plan) for plan in tied):
        return last
    now = first_announced(new, version)
    before = earlier[-1].standing
    was = standing_line(before) if _named(old, old.advised) == last.decision else last.line
    was = "to keep the approved plan." if leaves_the_plan else was
    return now.model_copy(update={"change": DecisionChange(version=version, was=was, became=now.line)})
