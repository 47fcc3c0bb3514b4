"""`approve`: records that a version's plan was signed, and shows that on the site."""

from datetime import date
from pathlib import Path

from silicon_playbook import formats
from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.dates import parse_date
from silicon_playbook.inputs.names import find
from silicon_playbook.narrative.approvals import warnings_on_signing
from silicon_playbook.publish.approvals import Approval, Signature, keep_signatures, signatures_of
from silicon_playbook.publish.building import open_job
from silicon_playbook.publish.listener import Listener
from silicon_playbook.publish.records import RESULTS_FILE, Record, named_history
from silicon_playbook.publish.workspace import Workspace
from silicon_playbook.result import Result
from silicon_playbook.result.plans import Plan

MAX_NAME_CHARACTERS = 200


def approve(
    proposal: str,
    version: int | None = None,
    *,
    on: date | str | None = None,
    by: str | None = None,
    plan: str | None = None,
    workspace: str | Path | None = None,
    listener: Listener | None = None,
) -> Approval:
    """Records that a plan was signed, and returns that approval. By default: today, the latest version's advice.

    `plan` is the label or the id of another of that version's plans, or "proposed" for what the sponsor asked.
    """
    folder, listener = Workspace.at(workspace), listener or Listener()
    day, name = _day(on), _name(by)
    named_history(folder, proposal)
    folder.check_writable(proposal)
    with open_job(folder, listener, 1):
        records = named_history(folder, proposal)
        record = _record(records, version)
        record.check()
        result = record.result()
        signed = _plan(result, plan, record)
        signature = Signature(
            version=record.version,
            on=day,
            by=name,
            plan=signed.id,
            plan_label=signed.label,
            results=record.manifest.hashes[RESULTS_FILE],
        )
        earlier = signatures_of(records)
        # To approve a version again corrects its date, its name or its plan.
        corrected = bool(earlier) and earlier[-1].results == signature.results
        keep_signatures(records, [*earlier[: -1 if corrected else None], signature])
        for warning in warnings_on_signing(signed, result, record.version, records[-1].version, day):
            listener.warning(warning)
    return Approval(signature, record)


def withdraw(proposal: str, *, workspace: str | Path | None = None, listener: Listener | None = None) -> Signature:
    """Takes back the approval in force, and returns it. Any earlier one is in force again."""
    folder = Workspace.at(workspace)
    records = named_history(folder, proposal)
    with open_job(folder, listener or Listener(), 1):
        if not (signatures := signatures_of(records)):
            raise InputError(Problem(f"{proposal} has no approval to withdraw"))
        keep_signatures(records, signatures[:-1])
    return signatures[-1]


def _day(on: date | str | None) -> date:
    try:
        return date.today() if on is None else parse_date(on)
    except ValueError as error:
        raise InputError(Problem(str(error), key="--on")) from None


def _name(by: str | None) -> str | None:
    if len(by or "") > MAX_NAME_CHARACTERS:
        raise InputError(Problem(f"is longer than the limit of {MAX_NAME_CHARACTERS} characters", key="--by"))
    return " ".join("".join(c if c.isprintable() else " " for c in by or "").split()) or None


def _record(records: list[Record], version: int | None) -> Record:
    if chosen := [record for record in records if version in (None, record.version)]:
        return chosen[-1]
    known = ", ".join(f"v{record.version}" for record in records)
    raise InputError(Problem(f"{records[0].proposal} has no v{version}; it has {known}"))


def _plan(result: Result, wanted: str | None, record: Record) -> Plan:
    plans = (*result.plans, *result.over_budget)
    named = {plan.label: plan for plan in plans}
    if result.proposed and result.proposed.plan:
        named["proposed"] = result.plan(result.proposed.plan.id)
    choices = formats.listing(map(formats.quoted, named), "or")
    if wanted is None:
        if result.advised is None:
            other = f", or name one that breaks only the budget with --plan {choices}" if named else ""
            raise InputError(Problem(f"{record} has no plan that meets every limit; ease a limit and build it{other}"))
        return result.advised
    if label := wanted if wanted in named else find(wanted, named):
        return named[label]
    if by_id := [plan for plan in plans if plan.id == wanted]:
        return by_id[0]
    raise InputError(Problem(f"{record} has no plan {wanted!r}{f'; name {choices}' if named else ''}", key="--plan"))
