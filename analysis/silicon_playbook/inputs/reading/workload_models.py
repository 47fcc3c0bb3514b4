"""What a workload's model settles for it: its usual precisions, and what one sample is."""

from dataclasses import replace

from silicon_playbook import formats
from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.inputs.models.networks import network_of
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.context import Section
from silicon_playbook.inputs.reading.defaults import complete
from silicon_playbook.inputs.reading.keys import RUN_KINDS, keys_of
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import EdgeWorkload

_SAMPLE_KEYS = {"tokens": "samples", "global_batch_tokens": "global_batch"}


def settle_shipped_format(section: Section, named: Precision | None) -> None:
    """For inference. `named` is the precision in the name by which the profile calls a catalogue model."""
    model = section.values.get("model")
    if not isinstance(model, Model):
        return
    shipped = model.quantization
    if section.given("precisions"):
        accepted = set(section.values.get("precisions", ()))
        if shipped and accepted and accepted <= {"bf16", "fp16"}:
            message = f"{model.name} ships in {shipped.name}, so 16 bits take more memory for no more quality"
            section.warn("precisions", f"{message}; add {shipped.precision} to run it as it ships")
    elif named and not (shipped and shipped.precision == named):
        _take(section, (named,), "The model's name gives its format")
    elif shipped:
        basis = f"It runs as it ships, in {shipped.name}, and at 16 bits only on a chip that cannot run that"
        _take(section, (shipped.precision, "bf16"), basis)


def _take(section: Section, precisions: tuple[Precision, ...], basis: str) -> None:
    section.values["precisions"] = precisions
    section.note_default("precisions", ", ".join(precisions), basis)


def length_key(kind: str, model: object) -> str | None:
    """The key that gives the length of a sample, where the model is a preset that reads text."""
    if isinstance(model, OtherNetwork) and model.preset and model.preset.tokens:
        return "sequence_length" if kind in RUN_KINDS else "input_tokens"
    return None


def settle_sample(section: Section, kind: str) -> None:
    """Fits a preset to the work. The length of a text goes into its FLOPs, and the work then counts samples."""
    values, model = section.values, section.values.get("model")
    if not (isinstance(model, OtherNetwork) and model.preset):
        return
    for name in filter(section.given, _SAMPLE_KEYS if kind in RUN_KINDS else ()):
        section.refuse(name, f"{model.name} counts samples, each {model.preset.sample}; write {_SAMPLE_KEYS[name]}")
    tokens, key = None, length_key(kind, model)
    if key and isinstance(stated := values.get(key), Range):
        tokens, values[key] = round(stated.median), Range.exactly(1)
        if not stated.certain:
            section.warn(key, f"a sample has one length, so the middle of this range is used: {formats.whole(tokens)}")
    elif key and stated:
        tokens, values[key] = stated, 1
    elif key:
        section.note_default(key, f"{model.preset.tokens:,}", "Assumption: a usual passage, or the most that it reads")
    values["model"] = network_of(model.preset.id, tokens, trains=kind in RUN_KINDS)


def settle_frame_rate(section: Section, network: OtherNetwork) -> None:
    """For an edge device with no latency limit. A camera's rate suits only a network that reads images."""
    preset = network.preset
    if preset is None or preset.reads_images:
        complete(section, {"frames_per_second": replace(keys_of(EdgeWorkload)["frames_per_second"], needs_value=True)})
    elif preset.audio_seconds and not section.given("frames_per_second"):
        rate = section.values["frames_per_second"] = 1 / preset.audio_seconds
        section.note_default("frames_per_second", f"{rate:.3g}", "Assumption: it keeps up with one stream of audio")
