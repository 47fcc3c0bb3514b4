"""Reads pilots and claims, each of which speaks of one workload."""

import math
from collections.abc import Mapping, Sequence

from silicon_playbook.inputs.model import Model, match_model
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.profile import Claim, Pilot
from silicon_playbook.inputs.reading.context import Reading, Section
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.keys import RUN_KINDS, keys_of
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.values import read_section

_SERVING_ONLY = ("ttft_ms", "tpot_ms", "concurrency", "provider", "input_tokens", "output_tokens")
_LEAST_FLOPS_PER_PARAM = {True: 4, False: 2}
"""For a token, in training and not."""


def read_pilot(
    node: Node, key: str, workloads: Sequence[Section], models: Mapping[str, Model], reading: Reading
) -> Section:
    section = _read(node, key, Pilot, workloads, reading)
    if not section.given("provider"):
        section.lacks("accelerator", "name what the pilot ran on, or the provider of a per-token service")
    if model := section.values.get("model"):
        section.lacks("provider", "a model is named only for a per-token service")
        section.values["model"] = match_model(model, models) or model
    if any(map(section.given, ("tokens_per_second", "ttft_ms", "tpot_ms"))) and not section.given("provider"):
        section.lacks("chips", "a measured speed needs the chips that it ran on, or a per-token provider")
    _refuse_beyond_peak(section, workloads)
    return section


def _refuse_beyond_peak(pilot: Section, workloads: Sequence[Section]) -> None:
    """A pilot overrides the model, so a slip of the pen must not go through. A claim is reported instead."""
    found = pilot.values
    work = next((w.values for w in workloads if w.values.get("name") == found.get("workload")), {})
    chip = pilot.reading.catalogue.accelerators.get(found.get("accelerator", ""))
    if not (chip and isinstance(work.get("model"), Model) and found.get("chips") and found.get("tokens_per_second")):
        return
    trains = work.get("kind") in RUN_KINDS
    is_narrow = not {found.get("precision"), *work.get("precisions", ())} <= {None, "bf16", "fp16"}
    peaks = (chip.bf16_tflops, *((chip.fp8_tflops, chip.fp4_tflops, chip.int8_tops) if is_narrow else ()))
    flops = _LEAST_FLOPS_PER_PARAM[trains] * work["model"].matmul_params * found["tokens_per_second"]
    if flops > found["chips"] * max(filter(None, peaks), default=math.inf) * 1e12:
        message = f"is beyond the dense peak of {found['chips']:,} x {chip.name}; check it, and `chips`"
        pilot.refuse("tokens_per_second", message)


def read_claim(node: Node, key: str, workloads: Sequence[Section], reading: Reading) -> Section:
    section = _read(node, key, Claim, workloads, reading)
    if not section.given("tpot_ms"):
        section.lacks("tokens_per_second", "a claim needs a rate to check, or tpot_ms for serving")
    return section


def _read(node: Node, key: str, model: type[Pilot | Claim], workloads: Sequence[Section], reading: Reading) -> Section:
    section = read_section(node, key, keys_of(model), reading)
    complete(section, keys_of(model))
    if "workload" not in section.values or not workloads:
        return section
    kinds = {workload.values["name"]: workload.values.get("kind", "") for workload in workloads}
    with reading.at(section.child("workload"), section.path("workload")):
        name = section.values["workload"] = choose("workload", section.values["workload"], kinds)
        if kinds[name] in RUN_KINDS:
            for measure in filter(section.values.__contains__, _SERVING_ONLY):
                section.refuse(measure, f"applies to serving, but {name!r} is a training workload")
        elif "sequence_length" in section.values:
            section.refuse("sequence_length", f"applies to training; for {name!r} give input_tokens and output_tokens")
    return section
