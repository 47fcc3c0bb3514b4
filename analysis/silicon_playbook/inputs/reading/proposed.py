"""Reads `proposal.plan`: what the sponsor asks for."""

from collections.abc import Mapping, Sequence

from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.names import choose, months_in
from silicon_playbook.inputs.prices.providers import known_providers
from silicon_playbook.inputs.profile import PlanEntry
from silicon_playbook.inputs.reading.context import Section
from silicon_playbook.inputs.reading.keys import keys_of
from silicon_playbook.inputs.reading.values import read_section
from silicon_playbook.inputs.terms import RESERVED, USUAL_TERM_MONTHS

MAX_PLAN_ENTRIES = 20


def read_plan(proposal: Section, workloads: Sequence[Section], models: Mapping[str, Model]) -> None:
    """One entry may be written without its list."""
    node = proposal.child("plan")
    if isinstance(node.value, str):
        proposal.refuse("plan", f"expected a list such as [{{accelerator: b200, chips: 64}}], not {node.shape}")
        return
    items = [node] if isinstance(node.value, dict) else node.value or []
    if len(items) > MAX_PLAN_ENTRIES:
        proposal.refuse("plan", f"has {len(items):,} entries, more than the limit of {MAX_PLAN_ENTRIES}")
        return
    keys, names = keys_of(PlanEntry), [workload.values["name"] for workload in workloads]
    entries = [read_section(item, f"proposal.plan.{at}", keys, proposal.reading) for at, item in enumerate(items)]
    for entry in entries:
        _settle_way(entry)
        if model := entry.values.get("model"):
            entry.values["model"] = match_model(model, models) or model
        with entry.reading.at(entry.child("workloads"), entry.path("workloads")):
            entry.values["workloads"] = [choose("workload", name, names) for name in entry.values.get("workloads", ())]
    proposal.values["plan"] = [entry.values for entry in entries]


def _settle_way(entry: Section) -> None:
    values = entry.values
    way = values.get("procurement")
    if not entry.given("accelerator") and not (entry.given("provider") and way in (None, "per-token")):
        entry.lacks("accelerator", "name the hardware, or only the provider of a per-token service")
    elif way == "per-token" and values.get("accelerator") not in (
        None,
        *(p.serves_on for p in known_providers().values()),
    ):
        entry.refuse("accelerator", "no per-token service is known to run on it; name the provider instead")
    elif way == "per-token" or not entry.given("accelerator"):
        values["procurement"] = "per-token"
        for name in filter(entry.given, ("chips", "term_months")):
            entry.refuse(name, "does not apply to a per-token service; remove it, or name an accelerator")
    elif entry.given("model"):
        entry.refuse("model", "applies only to a per-token service; a workload names the model that it hosts")
    elif way is not None and way not in (*RESERVED, "hosted") and entry.given("term_months"):
        entry.refuse("term_months", f"applies only to a contract, and {way} has none; remove it")
    elif way in RESERVED:
        months = months_in(str(entry.child("procurement").value)) or USUAL_TERM_MONTHS.get(way)
        if months and values.setdefault("term_months", months) != months:
            entry.refuse("term_months", f"differs from the {months} months of its procurement; write reserved")
