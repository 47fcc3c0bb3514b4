"""`extends: FILE` takes an organization's shared finance, team and facility from another file."""

import os
from dataclasses import replace
from pathlib import Path

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.names import normalise, unknown
from silicon_playbook.inputs.reading.context import ProfileContext
from silicon_playbook.inputs.reading.keys import TOP_KEYS
from silicon_playbook.inputs.reading.nodes import Node, read_document

SHARED_SECTIONS = ("finance", "team", "facility")
MAX_EXTENDS = 10


def extended(document: Node, chain: tuple[Path, ...], reading: ProfileContext) -> Node:
    """`document`, which was read from the last file of `chain`, over the sections that it extends."""
    link = document.entries.get("extends")
    if link is None or link.value is None:
        return document
    try:
        path = _target(link, chain)
        base = read_document(path, reading.problems)
    except InputError as error:
        reading.problems += [
            problem if problem.line or problem.key else link.problem(str(problem), "extends")
            for problem in error.problems
        ]
        return document
    shared = _shared_sections(extended(base, (*chain, path), reading), reading)
    return _merged(_in_other_currency(shared, document, reading), document)


def _target(link: Node, chain: tuple[Path, ...]) -> Path:
    if not isinstance(link.value, str) or not link.value.isprintable():
        raise InputError(link.problem(f"expected the path of one file, not {link.shape}", "extends"))
    path = chain[-1].parent / os.path.expanduser(link.value.replace("\\", "/"))  # noqa: PTH111 (never raises)
    if os.path.realpath(path) in map(os.path.realpath, chain):
        raise InputError(link.problem(f"{link.shape} leads back here, in a cycle", "extends"))
    if len(chain) > MAX_EXTENDS:
        raise InputError(link.problem(f"the chain is longer than the limit of {MAX_EXTENDS} files", "extends"))
    return path


def _shared_sections(base: Node, reading: ProfileContext) -> Node:
    if not isinstance(base.value, dict):
        reading.refuse(base, None, f"expected the sections {', '.join(SHARED_SECTIONS)}, not {base.shape}")
    for name, node in base.entries.items():
        if name not in TOP_KEYS:
            reading.refuse(node, name, unknown("key", name, SHARED_SECTIONS))
        elif name not in (*SHARED_SECTIONS, "schema", "extends"):
            reading.warn(node, name, "not taken from the extended file: only finance, team and facility are")
    return replace(base, value={name: node for name, node in base.entries.items() if name in SHARED_SECTIONS})


def _in_other_currency(shared: Node, document: Node, reading: ProfileContext) -> Node:
    """Where the profile changes the currency, the shared amounts keep theirs, and the shared rate lapses."""
    theirs, ours = (_stated_currency(node) for node in (shared, document))
    if not theirs or not ours or normalise(theirs) == normalise(ours):
        return shared
    for section in shared.entries.values():
        for node in section.entries.values():
            reading.currency_of_file.setdefault(node.file, theirs.upper())
    finance = shared.entries["finance"]
    kept = {name: node for name, node in finance.entries.items() if name != "usd_per_unit"}
    return replace(shared, value=shared.entries | {"finance": replace(finance, value=kept)})


def _stated_currency(document: Node) -> str | None:
    finance = document.entries.get("finance")
    currency = finance.entries.get("currency") if finance else None
    return currency.value if currency and isinstance(currency.value, str) else None


def _merged(base: Node, over: Node) -> Node:
    """Mappings merge key by key. Anything else is replaced, and `null` takes a shared value away."""
    if not isinstance(base.value, dict):
        return over
    if not isinstance(over.value, dict):
        return base if over.value is None else over
    own = {name: _merged(base.value[name], node) if name in base.value else node for name, node in over.value.items()}
    return replace(over, value=base.value | own)
