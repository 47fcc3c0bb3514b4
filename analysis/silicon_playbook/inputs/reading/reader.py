"""Reads a whole profile: its file, its settings, the files that it extends, then each section."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.catalogue import Catalogue
from silicon_playbook.inputs.files import Progress
from silicon_playbook.inputs.horizon import Horizon
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.profile import Facility, Finance, Profile
from silicon_playbook.inputs.reading import mappings, organization
from silicon_playbook.inputs.reading.assumptions import read_assumptions
from silicon_playbook.inputs.reading.context import ProfileContext, Section
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.evidence import read_claim, read_pilot
from silicon_playbook.inputs.reading.extends import extended
from silicon_playbook.inputs.reading.in_hand import read_commitment, read_owned
from silicon_playbook.inputs.reading.keys import PROFILE_FORMAT, TOP_KEYS, keys_of
from silicon_playbook.inputs.reading.nodes import Node, read_document
from silicon_playbook.inputs.reading.proposed import read_plan
from silicon_playbook.inputs.reading.quotes import read_quote
from silicon_playbook.inputs.reading.settings import with_setting
from silicon_playbook.inputs.reading.timing import settle_timing
from silicon_playbook.inputs.reading.values import open_section
from silicon_playbook.inputs.reading.workloads import read_workloads
from silicon_playbook.inputs.resolved import Default
from silicon_playbook.inputs.workloads import beyond_context

MAX_ITEMS = 1000
"""In each of the other lists: quotes, owned, commitments, pilots and claims."""
MAX_PROBLEMS = 200


@dataclass(frozen=True)
class ReadProfile:
    profile: Profile
    defaults: tuple[Default, ...]
    warnings: tuple[Problem, ...]
    items: Mapping[str, Node]
    """The workloads and owned hardware as they were written, by the keys that `resolve` gives them."""
    file: str

    def placed(self, problem: Problem) -> Problem:
        """A problem that was found after the reading, with its file and line where they are known."""
        item, _, name = (problem.key or "").rpartition(".")
        node = self.items[item].entries.get(name) if item in self.items else None
        return replace(problem, file=node.file, line=node.line) if node else problem


def read_profile(
    source: Path | Mapping[str, Any],
    catalogue: Catalogue,
    models: Mapping[str, Model],
    settings: Sequence[str] = (),
    workspace: Path | None = None,
    progress: Progress | None = None,
) -> ReadProfile:
    """Raises `InputError` with every problem, in the order of the file. A mapping's paths start at `workspace`."""
    path = source if isinstance(source, Path) else (workspace or Path()) / mappings.SOURCE
    reading = ProfileContext(catalogue, path.parent, progress)
    document = read_document(source, reading.problems) if isinstance(source, Path) else mappings.node_of(source)
    if not isinstance(document.value, dict):
        found = "is empty" if document.value is None else f"holds {document.shape}"
        message = f"{found}; expected a profile with a proposal and workloads (`playbook init` writes one)"
        raise InputError(document.problem(message))
    for setting in settings:
        document = with_setting(document, setting, reading.problems)
    top = open_section(extended(document, (path,), reading), "", TOP_KEYS, reading)
    values = _sections(top, models)
    if reading.problems:
        raise InputError(_in_order(reading.problems, document.file))
    defaults = sorted(reading.defaults, key=lambda default: TOP_KEYS.index(default.key.partition(".")[0]))
    profile = Profile.model_validate(values)
    names = (f"workloads.{workload.name}" for workload in profile.workloads)
    items = dict((*zip(names, _nodes(top, "workloads"), strict=True), *_items(top, "owned")))
    for workload in profile.workloads:
        if warning := beyond_context(workload):
            reading.warnings.append(items[f"workloads.{workload.name}"].problem(warning))
    return ReadProfile(profile, tuple(defaults), tuple(dict.fromkeys(reading.warnings)), items, document.file)


def _sections(top: Section, models: Mapping[str, Model]) -> dict[str, object]:
    reading = top.reading
    if top.given("schema") and top.child("schema").value not in (f"{PROFILE_FORMAT}", f"{PROFILE_FORMAT}.0"):
        top.refuse("schema", f"this release reads schema {PROFILE_FORMAT}, not {top.child('schema').shape}")
    top.lacks("workloads", "give at least one workload")
    if top.child("workloads").value == []:
        top.refuse("workloads", "is empty; give at least one workload")
    finance = organization.read_finance(top.child("finance"), reading)
    workloads = read_workloads(_nodes(top, "workloads"), models, reading)
    quotes = [read_quote(node, key, workloads, models, reading) for key, node in _items(top, "quotes")]
    has_owned, has_commitments = (bool(_items(top, name)) for name in ("owned", "commitments"))
    consider = organization.read_consider(top.child("consider"), bool(quotes) or has_commitments, reading)
    facility = organization.read_facility(top.child("facility"), consider, reading)
    kinds = {workload.values["kind"] for workload in workloads if "kind" in workload.values}
    facts = organization.facts_of(finance, facility, consider, kinds, owns=has_owned, has_commitments=has_commitments)
    complete(finance, keys_of(Finance), facts)
    complete(facility, keys_of(Facility), facts)
    proposal = organization.read_proposal(top.child("proposal"), reading)
    read_plan(proposal, workloads, models)
    start, years = proposal.values.get("start"), finance.values.get("horizon_years")
    horizon = Horizon(start, years) if start and years else None
    for workload in workloads if years else ():
        settle_timing(workload, proposal, horizon, finance.values["horizon_years"])
    owned = [read_owned(node, key, horizon, reading) for key, node in _items(top, "owned")]
    commitments = [read_commitment(node, key, horizon, reading) for key, node in _items(top, "commitments")]
    pilots = [read_pilot(node, key, workloads, models, reading) for key, node in _items(top, "pilots")]
    claims = [read_claim(node, key, workloads, reading) for key, node in _items(top, "claims")]
    lists = {
        "workloads": workloads,
        "quotes": quotes,
        "owned": owned,
        "commitments": commitments,
        "pilots": pilots,
        "claims": claims,
    }
    return {
        "proposal": proposal.values,
        "finance": finance.values,
        "team": organization.read_team(top.child("team"), [*owned, *commitments], reading).values,
        "facility": facility.values,
        "consider": consider.values,
        "weights": organization.read_weights(top.child("weights"), reading).values,
        "assumptions": read_assumptions(top.child("assumptions"), reading),
        **{name: [item.values for item in items] for name, items in lists.items()},
    }


def _nodes(top: Section, name: str) -> list[Node]:
    node = top.child(name)
    if isinstance(node.value, str | dict):
        top.refuse(name, f"expected a list, each item beginning with '- ', not {node.shape}")
    return node.value if isinstance(node.value, list) else []


def _items(top: Section, name: str) -> list[tuple[str, Node]]:
    nodes = _nodes(top, name)
    if len(nodes) > MAX_ITEMS:
        top.refuse(name, f"has {len(nodes):,} items, more than the limit of {MAX_ITEMS:,}")
        return []
    return [(f"{name}.{index}", node) for index, node in enumerate(nodes)]


def _in_order(problems: Sequence[Problem], file: str) -> list[Problem]:
    ordered = sorted(dict.fromkeys(problems), key=lambda p: (p.file != file, p.file or "", p.line or 0))
    if len(ordered) > MAX_PROBLEMS:
        ordered[MAX_PROBLEMS:] = [Problem(f"and {len(ordered) - MAX_PROBLEMS:,} more problems", file)]
    return ordered
