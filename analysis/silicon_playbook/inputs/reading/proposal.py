"""Reads `proposal`: its id, which is a safe folder name on any file system, and the plan that the sponsor asks for."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.names import choose, months_in
from silicon_playbook.inputs.prices.providers import known_providers
from silicon_playbook.inputs.profile import PlanEntry, Proposal
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.sections import ProfileContext, Section
from silicon_playbook.inputs.terms import RESERVED, USUAL_TERM_MONTHS

MAX_PLAN_ENTRIES = 20

MAX_ID_LENGTH = 80
ID_PATTERN = "^[a-z0-9]+([._-][a-z0-9]+)*$"

# Windows reserves its device names; the site and the records keep files beside the proposals' folders.
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?|.*\.(html|json|lock|js|css|txt)")
_HASH_LENGTH = 8


def read_proposal(node: Node, context: ProfileContext) -> Section:
    section = Section(node, context, Proposal, apart=["plan"]).read().complete()
    values = section.values
    if "id" in values and not is_safe_id(values["id"]):
        section.refuse(
            "id",
            f"names a folder, so it takes up to {MAX_ID_LENGTH} lower-case letters and digits, with hyphens "
            f"between them, and no reserved name; try {id_from(values['id'])!r}",
        )
    elif "id" not in values and "title" in values:
        values["id"] = id_from(values["title"])
        section.note_default("id", values["id"], "Made from the title")
    if not section.given("start"):
        section.note_default("start", "the date of the newest price", "The work can begin at once")
    return section


def read_plan(proposal: Section, workloads: Sequence[Section], models: Mapping[str, Model]) -> None:
    """Reads `plan` into the proposal's values. One entry may be written without its list."""
    node = proposal.child("plan")
    if isinstance(node.value, str):
        proposal.refuse("plan", f"expected a list such as [{{accelerator: b200, chips: 64}}], not {node.shape}")
        return
    items = (replace(node, value=[node]) if isinstance(node.value, dict) else node).items
    if len(items) > MAX_PLAN_ENTRIES:
        proposal.refuse("plan", f"has {len(items):,} entries, more than the limit of {MAX_PLAN_ENTRIES}")
        return
    names = [workload.values["name"] for workload in workloads]
    entries = [Section(item, proposal.context, PlanEntry).read() for item in items]
    for entry in entries:
        _settle_procurement(entry)
        if model := entry.values.get("model"):
            entry.values["model"] = match_model(model, models) or model
        with entry.context.at(entry.child("workloads")):
            entry.values["workloads"] = [choose("workload", name, names) for name in entry.values.get("workloads", ())]
    proposal.values["plan"] = [entry.values for entry in entries]


def _settle_procurement(entry: Section) -> None:
    values = entry.values
    procurement = values.get("procurement")
    if not entry.given("accelerator") and not (entry.given("provider") and procurement in (None, "per-token")):
        entry.lacks("accelerator", "name the hardware, or only the provider of a per-token service")
    elif procurement == "per-token" and values.get("accelerator") not in (
        None,
        *(p.serves_on for p in known_providers().values()),
    ):
        entry.refuse("accelerator", "no per-token service is known to run on it; name the provider instead")
    elif procurement == "per-token" or not entry.given("accelerator"):
        values["procurement"] = "per-token"
        for name in filter(entry.given, ("chips", "term_months")):
            entry.refuse(name, "does not apply to a per-token service; remove it, or name an accelerator")
    elif entry.given("model"):
        entry.refuse("model", "applies only to a per-token service; a workload names the model that it hosts")
    elif procurement is not None and procurement not in (*RESERVED, "hosted") and entry.given("term_months"):
        entry.refuse("term_months", f"applies only to a contract, and {procurement} has none; remove it")
    elif procurement in RESERVED:
        months = months_in(str(entry.child("procurement").value)) or USUAL_TERM_MONTHS.get(procurement)
        if months and values.setdefault("term_months", months) != months:
            entry.refuse("term_months", f"differs from the {months} months of its procurement; write reserved")


def is_safe_id(text: str) -> bool:
    return len(text) <= MAX_ID_LENGTH and bool(re.fullmatch(ID_PATTERN, text)) and not _RESERVED.fullmatch(text)


def id_from(title: str) -> str:
    """A safe id for the title. Where it would lose more than case and spaces, a hash keeps it distinct."""
    plain = "-".join(title.casefold().split())
    if is_safe_id(plain):
        return plain
    unaccented = unicodedata.normalize("NFKD", plain).encode("ascii", "ignore").decode()
    words = "-".join(re.findall("[a-z0-9]+", unaccented))[: MAX_ID_LENGTH - _HASH_LENGTH - 1].strip("-")
    digest = hashlib.sha256(plain.encode("utf-8", "surrogatepass")).hexdigest()
    return f"{words or 'proposal'}-{digest[:_HASH_LENGTH]}"
