"""Reads and checks the contract terms of a quote."""

from silicon_playbook.inputs.contracts import CONTRACT_KEYS, NEEDS_TERM, RampStep, contract_faults, misplaced
from silicon_playbook.inputs.names import months_in
from silicon_playbook.inputs.reading.context import Section
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.keys import keys_of
from silicon_playbook.inputs.reading.values import read_section


def settle_contract(quote: Section) -> None:
    """Reads the `ramp`, which is left to it, and gives `reserved` the term that its spelling holds."""
    values = quote.values
    if (procurement := values.get("procurement")) is None:
        return
    for name in filter(quote.given, CONTRACT_KEYS):
        if reason := misplaced(name, procurement):
            quote.refuse(name, reason)
            values.pop(name, None)
        elif name == "ramp":
            values["ramp"] = _ramp(quote)
    spelt_months = months_in(str(quote.child("procurement").value))
    if procurement == "reserved" and spelt_months:
        values.setdefault("term_months", spelt_months)
    elif procurement == "reserved":
        quote.lacks("term_months", NEEDS_TERM)
    quote.refuse_all(contract_faults(procurement, spelt_months, values))


def _ramp(quote: Section) -> tuple[RampStep, ...]:
    """Empty where a step could not be read, so that the others are not judged without it."""
    node, keys = quote.child("ramp"), keys_of(RampStep)
    if not isinstance(node.value, list):
        quote.refuse("ramp", f"expected a list such as [{{from: 2027-03-01, chips: 64}}], not {node.shape}")
        return ()
    steps = [
        read_section(item, quote.path(f"ramp.{index}"), keys, quote.reading) for index, item in enumerate(node.value)
    ]
    for step in steps:
        complete(step, keys)
    if any(step.values.keys() != keys.keys() for step in steps):
        return ()
    return tuple(RampStep.model_validate(step.values) for step in steps)
