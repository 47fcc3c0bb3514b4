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
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.inputs.reading import organization
from silicon_playbook.inputs.reading.evidence import read_claim, read_pilot
from silicon_playbook.inputs.reading.keys import PROFILE_FORMAT, TOP_KEYS
from silicon_playbook.inputs.reading.nodes import MAPPING_SOURCE, Node, node_of
from silicon_playbook.inputs.reading.overrides import extended, with_setting
from silicon_playbook.inputs.reading.proposal import read_plan, read_proposal
from silicon_playbook.inputs.reading.quotes import read_commitment, read_owned, read_quote
from silicon_playbook.inputs.reading.sections import ProfileContext, Section
from silicon_playbook.inputs.reading.workloads import read_workloads, settle_timing
from silicon_playbook.inputs.reading.yaml_nodes import read_document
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
    """The profile, with its defaults and warnings. A mapping's paths start at `workspace`.

    Raises `InputError` with every problem, in the order of the file.
    """
    path = source if isinstance(source, Path) else (workspace or Path()) / MAPPING_SOURCE
    context = ProfileContext(catalogue, path.parent, progress)
    document = read_document(source, context.problems) if isinstance(source, Path) else node_of(source)
    if not isinstance(document.value, dict):
        found = "is empty" if document.value is None else f"holds {document.shape}"
        message = f"{found}; expected a profile with a proposal and workloads (`playbook init` writes one)"
        raise InputError(document.problem(message))
    for setting in settings:
        document = with_setting(document, setting, context.problems)
    top = Section(extended(document, (path,), context), context, Profile, apart=TOP_KEYS).read()
    values = _sections(top, models)
    if context.problems:
        raise InputError(_in_order(context.problems, document.file))
    defaults = sorted(context.defaults, key=lambda default: TOP_KEYS.index(default.key.partition(".")[0]))
    profile = Profile.model_validate(values)
    names = (f"workloads.{workload.name}" for workload in profile.workloads)
    items = dict(zip(names, top.child("workloads").items, strict=True))
    items |= {node.key: node for node in top.child("owned").items}
    for workload in profile.workloads:
        if warning := beyond_context(workload):
            context.warn(replace(items[f"workloads.{workload.name}"], key=""), warning)
    return ReadProfile(profile, tuple(defaults), tuple(dict.fromkeys(context.warnings)), items, document.file)


def _sections(top: Section, models: Mapping[str, Model]) -> dict[str, object]:
    context = top.context
    if top.given("schema") and top.child("schema").value not in (f"{PROFILE_FORMAT}", f"{PROFILE_FORMAT}.0"):
        top.refuse("schema", f"this release reads schema {PROFILE_FORMAT}, not {top.child('schema').shape}")
    top.lacks("workloads", "give at least one workload")
    if top.child("workloads").value == []:
        top.refuse("workloads", "is empty; give at least one workload")
    finance = organization.read_finance(top.child("finance"), context)
    workloads = read_workloads(_nodes(top, "workloads"), models, context)
    quotes = [read_quote(node, workloads, models, context) for node in _items(top, "quotes")]
    has_owned, has_commitments = (bool(_items(top, name)) for name in ("owned", "commitments"))
    consider = organization.read_consider(top.child("consider"), bool(quotes) or has_commitments, context)
    facility = organization.read_facility(top.child("facility"), consider, context)
    kinds = {workload.values["kind"] for workload in workloads if "kind" in workload.values}
    facts = organization.facts_of(finance, facility, consider, kinds, owns=has_owned, has_commitments=has_commitments)
    finance.complete(facts)
    facility.complete(facts)
    proposal = read_proposal(top.child("proposal"), context)
    read_plan(proposal, workloads, models)
    start, years = proposal.values.get("start"), finance.values.get("horizon_years")
    horizon = Horizon(start, years) if start and years else None
    for workload in workloads if years else ():
        settle_timing(workload, proposal, horizon, finance.values["horizon_years"])
    owned = [read_owned(node, horizon, context) for node in _items(top, "owned")]
    commitments = [read_commitment(node, horizon, context) for node in _items(top, "commitments")]
    pilots = [read_pilot(node, workloads, models, context) for node in _items(top, "pilots")]
    claims = [read_claim(node, workloads, context) for node in _items(top, "claims")]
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
        "team": organization.read_team(top.child("team"), [*owned, *commitments], context).values,
        "facility": facility.values,
        "consider": consider.values,
        "weights": organization.read_weights(top.child("weights"), context).values,
        "assumptions": organization.read_assumptions(top.child("assumptions"), context),
        **{name: [item.values for item in items] for name, items in lists.items()},
    }


def _nodes(top: Section, name: str) -> list[Node]:
    node = top.child(name)
    if isinstance(node.value, str | dict):
        top.refuse(name, f"expected a list, each item beginning with '- ', not {node.shape}")
    return node.items


def _items(top: Section, name: str) -> list[Node]:
    nodes = _nodes(top, name)
    if len(nodes) > MAX_ITEMS:
        top.refuse(name, f"has {len(nodes):,} items, more than the limit of {MAX_ITEMS:,}")
        return []
    return nodes


def _in_order(problems: Sequence[Problem], file: str) -> list[Problem]:
    ordered = sorted(dict.fromkeys(problems), key=lambda p: (p.file != file, p.file or "", p.line or 0))
    if len(ordered) > MAX_PROBLEMS:
        ordered[MAX_PROBLEMS:] = [Problem(f"and {len(ordered) - MAX_PROBLEMS:,} more problems", file)]
    return ordered
