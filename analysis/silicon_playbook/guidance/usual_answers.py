"""The decision tree of usual answers, each workload's path through it, and how the ranking differs."""

from silicon_playbook import formats
from silicon_playbook.formulas.checklists import meets
from silicon_playbook.guidance.facts import WORKLOAD_FACTS
from silicon_playbook.guidance.judge import named
from silicon_playbook.guidance.wording import nearest_misses, offer_in_words
from silicon_playbook.inputs.checklist_rules import Branch
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.report import Report
from silicon_playbook.result.checklists import TreeNode, UsualAnswer
from silicon_playbook.result.plans import BestOffer, Placement

_MOST_MISSES = 3
_NEAREST_KIND: dict[object, str] = {"rl": "pretraining", "batch": "serving"}
"""For a tree with no branch for that kind, such as one that a record keeps."""


def walk_tree(report: Report) -> tuple[TreeNode, tuple[UsualAnswer, ...]]:
    paths = {workload.name: _path(report, workload) for workload in report.profile.workloads}
    answers = tuple(_answer(report, workload, paths[workload.name]) for workload in report.profile.workloads)
    return _node(report.rules.usual_answers, paths), answers


def _path(report: Report, workload: Workload) -> list[Branch]:
    path = [report.rules.usual_answers]
    while fact := path[-1].fact:
        value = named(WORKLOAD_FACTS, fact)(report, workload).value
        *tested, otherwise = path[-1].branches
        values = (value, _NEAREST_KIND.get(value, value))
        path.append(next((branch for one in values for branch in tested if meets(one, dict(branch.when))), otherwise))
    return path


def _node(branch: Branch, paths: dict[str, list[Branch]]) -> TreeNode:
    return TreeNode(
        label=branch.label,
        text=branch.text,
        workloads=tuple(name for name, path in paths.items() if any(step is branch for step in path)),
        branches=tuple(_node(child, paths) for child in branch.branches),
    )


def _answer(report: Report, workload: Workload, path: list[Branch]) -> UsualAnswer:
    leaf, best = path[-1], report.result.best
    usual = {
        chip.id
        for chip in report.inputs.catalogue.accelerators.values()
        if chip.id in leaf.accelerators or chip.platform in leaf.platforms
    }
    chosen = next(p for p in best.placements if p.workload == workload.name) if best else None
    agrees = chosen.accelerator in usual if chosen else None
    return UsualAnswer(
        workload=workload.name,
        answer=leaf.text,
        because=tuple(WORKLOAD_FACTS[step.fact](report, workload).words for step in path if step.fact),
        agrees=agrees,
        comparison=_compare(report, chosen, usual) if chosen and not agrees else None,
    )


def _compare(report: Report, chosen: Placement, usual: set[str]) -> str:
    options = sorted((o for o in report.result.options if o.workload == chosen.workload), key=lambda o: o.expected_cost)
    rival = next((option for option in options if option.accelerator in usual), None)
    own = next(
        (o for o in options if (o.accelerator, o.procurement) == (chosen.accelerator, chosen.procurement)),
        None,
    )
    opening = f"The best plan takes {chosen.label}."
    if rival is None:
        return f"{opening} {_ruled_out(report, chosen.workload, usual)}"
    figures = (
        f"Costed alone, the best usual answer, {offer_in_words(rival)}, has an expected cost of {_cost(report, rival)}"
    )
    if own is None:
        return f"{opening} {figures}."
    whole = (
        " The plan as a whole decides: its ports, shared fleets, power and budget."
        if rival.expected_cost < own.expected_cost
        else ""
    )
    return f"{opening} {figures}, against {_cost(report, own)}.{whole}"


def _cost(report: Report, option: BestOffer) -> str:
    fleet = f" on {formats.count(option.chips, 'chip')}" if option.chips else ""
    port = " with its port" if option.chips and option.platform not in report.profile.team.platforms else ""
    return report.money(option.expected_cost) + fleet + port


def _ruled_out(report: Report, workload: str, usual: set[str]) -> str:
    found = [e for e in report.result.excluded if e.workload == workload and e.accelerator in usual]
    misses = nearest_misses(report, found)[:_MOST_MISSES]
    if not misses:
        return "None of the usual answers is in this proposal's scope."
    return " ".join(
        ["The usual answers are ruled out.", *(f"{miss.accelerator_name}: {miss.reason}." for miss in misses)]
    )
