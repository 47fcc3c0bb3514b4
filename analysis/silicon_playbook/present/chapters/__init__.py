"""One module a chapter. Each public function takes a `Report` and gives what one notebook cell shows."""

from collections.abc import Callable

from silicon_playbook import formats
from silicon_playbook.errors import InputError, Problem
from silicon_playbook.report import Report
from silicon_playbook.result.plans import SITE_GATES


def _trains(report: Report) -> bool:
    return any(placement.training for plan in report.plans_in_view for placement in plan.placements)


def _serves(report: Report) -> bool:
    return any(not placement.training for plan in report.plans_in_view for placement in plan.placements)


def _needs_a_site(report: Report) -> bool:
    result = report.result
    housed = any(placement.footprint for plan in report.plans_in_view for placement in plan.placements)
    gates = {gate for out in (*result.excluded, *result.excluded_offers) for gate in (out.gate, *out.gates)}
    gates |= {remedy.gate for remedy in result.recommendation.remedies}
    return housed or not gates.isdisjoint(SITE_GATES)


_NEEDS: dict[str, Callable[[Report], bool]] = {
    "training": _trains,
    "serving": _serves,
    "plans": lambda report: bool(report.result.plans),
    "costs": lambda report: bool(report.plans_in_view),
    "facility": _needs_a_site,
    "changes": lambda report: report.folder is not None and (report.folder / "changes.json").is_file(),
    "tracking": lambda report: report.tracking is not None,
}


def applies(need: str | None, report: Report) -> bool:
    """Whether a chapter whose notebook has this `playbook.needs` has anything to say about the proposal."""
    if need is not None and need not in _NEEDS:
        message = f"a chapter needs '{need}'; expected {formats.listing(_NEEDS, 'or')}"
        raise InputError(Problem(message, key="playbook.needs"))
    return need is None or _NEEDS[need](report)
