"""Reads pilots and claims, each of which speaks of one workload."""

from collections.abc import Mapping, Sequence

from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.profile import Claim, Pilot
from silicon_playbook.inputs.reading.context import ProfileContext, Section
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.keys import RUN_KINDS, keys_of
from silicon_playbook.inputs.reading.named_files import take_results
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.values import read_section

_SERVING_ONLY = ("ttft_ms", "tpot_ms", "concurrency", "provider", "input_tokens", "output_tokens")
_TRAINING_ONLY = ("sequence_length", "whole_run")
_LENGTHS = ("input_tokens", "output_tokens", "sequence_length")


def read_pilot(
    node: Node, key: str, workloads: Sequence[Section], models: Mapping[str, Model], reading: ProfileContext
) -> Section:
    section = _read(node, key, Pilot, workloads, reading)
    take_results(section, workloads, models)
    if not section.given("provider"):
        section.lacks("accelerator", "name what the pilot ran on, or the provider of a per-token service")
    if model := section.values.get("model"):
        section.lacks("provider", "a model is named only for a per-token service")
        section.values["model"] = match_model(model, models) or model
    if any(map(section.given, ("tokens_per_second", "ttft_ms", "tpot_ms"))) and not section.given("provider"):
        section.lacks("chips", "a measured speed needs the chips that it ran on, or a per-token provider")
    work = next((one.values for one in workloads if one.values.get("name") == section.values.get("workload")), {})
    if isinstance(work.get("model"), OtherNetwork):
        for length in filter(section.given, _LENGTHS):
            section.refuse(length, f"applies to a language model, which {work['name']!r} is not; remove it")
    return section


def read_claim(node: Node, key: str, workloads: Sequence[Section], reading: ProfileContext) -> Section:
    section = _read(node, key, Claim, workloads, reading)
    if not section.given("tpot_ms"):
        section.lacks("tokens_per_second", "a claim needs a rate to check, or tpot_ms for serving")
    return section


def _read(
    node: Node, key: str, model: type[Pilot | Claim], workloads: Sequence[Section], reading: ProfileContext
) -> Section:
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
        else:
            for measure in filter(section.given, _TRAINING_ONLY):
                section.refuse(measure, f"applies to training, but {name!r} is not a training workload")
    return section
