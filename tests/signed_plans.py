"""An approved proposal on a later day, without running a chapter."""

from datetime import date

from silicon_playbook.inputs.resolve import resolve
from silicon_playbook.publish.approvals import Approval, Signature
from silicon_playbook.publish.drafts import draft_version
from silicon_playbook.publish.from_here import remainder
from silicon_playbook.publish.records import FORMAT, RESULTS_FILE, Manifest, commit, history
from silicon_playbook.publish.workspace import Workspace

SIGNED_ON = date(2026, 12, 20)


def approved(folder, inputs):
    """Records the inputs as the proposal's next version, and signs the plan that it advises."""
    workspace, name = Workspace.at(folder), inputs.profile.proposal.id
    with workspace.staging() as staged:
        summary = draft_version(inputs, history(workspace, name), staged, set(), True).summary
        about = {"source": None, "packages": {}, "engine": "", "chapters": "", "toc": {}, "summary": summary}
        manifest = Manifest(format=FORMAT, proposal=name, version=summary.standing.version, date=SIGNED_ON, **about)
        return signed(commit(workspace, staged, manifest))


def signed(record):
    plan, results = record.result().advised, record.manifest.hashes[RESULTS_FILE]
    about = {"version": record.version, "on": SIGNED_ON, "by": None, "results": results}
    return Approval(Signature(plan=plan.id, plan_label=plan.label, **about), record)


def from_here(approval, today, day, **tracked):
    """The inputs from that day. `today` holds the profile as it then reads, and the prices."""
    left = remainder(approval, today.profile, date.fromisoformat(day), **tracked)
    return left and resolve(left.profile, today.defaults, today.catalogue, today.prices, approved=left.approved)
