"""Reads pilots and claims, and the files of measurements that `results:` and `traffic:` name.

A file's figures fill in the keys that the profile leaves out. They then stand as if they had been written, and nothing
of the file is kept but its name.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.formats import number
from silicon_playbook.inputs.files import Progress
from silicon_playbook.inputs.measured import read_measured
from silicon_playbook.inputs.measured.figures import (
    Figures,
    Measurement,
    ServingBenchmark,
    Trace,
    TrainingLog,
    pilot_keys,
    workload_keys,
)
from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.inputs.models.spellings import match_model
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.profile import Claim, Pilot
from silicon_playbook.inputs.reading.keys import RUN_KINDS, STAND_INS, length_key
from silicon_playbook.inputs.reading.nodes import Node, written
from silicon_playbook.inputs.reading.sections import ProfileContext, Section
from silicon_playbook.inputs.tables import cell_text

_SERVING_ONLY = ("ttft_ms", "tpot_ms", "concurrency", "provider", "input_tokens", "output_tokens")
_TRAINING_ONLY = ("sequence_length", "whole_run")
_LENGTHS = ("input_tokens", "output_tokens", "sequence_length")

_KINDS = {
    "serving-benchmark": "a serving benchmark",
    "training-log": "a training log",
    "trace": "a request trace",
    "cluster-usage": "cluster usage",
}
_SAME_KEY = {stand_in: name for name, stand_in in STAND_INS.items()} | STAND_INS
_SAME_CONCURRENCY = 0.05
_MOST_RUNS_LISTED = 12


def read_pilot(
    node: Node, workloads: Sequence[Section], models: Mapping[str, Model], context: ProfileContext
) -> Section:
    section = _read_about_workload(node, Pilot, workloads, context)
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


def read_claim(node: Node, workloads: Sequence[Section], context: ProfileContext) -> Section:
    section = _read_about_workload(node, Claim, workloads, context)
    if not section.given("tpot_ms"):
        section.lacks("tokens_per_second", "a claim needs a rate to check, or tpot_ms for serving")
    return section


def _read_about_workload(
    node: Node, model: type[Pilot | Claim], workloads: Sequence[Section], context: ProfileContext
) -> Section:
    section = Section(node, context, model).read().complete()
    if "workload" not in section.values or not workloads:
        return section
    kinds = {workload.values["name"]: workload.values.get("kind", "") for workload in workloads}
    with context.at(section.child("workload")):
        name = section.values["workload"] = choose("workload", section.values["workload"], kinds)
        if kinds[name] in RUN_KINDS:
            for measure in filter(section.values.__contains__, _SERVING_ONLY):
                section.refuse(measure, f"applies to serving, but {name!r} is a training workload")
        else:
            for measure in filter(section.given, _TRAINING_ONLY):
                section.refuse(measure, f"applies to training, but {name!r} is not a training workload")
    return section


def take_traffic(workload: Section) -> None:
    """Fills in a serving workload's load and lengths from its `traffic`, once its model has been read."""
    name, found = _read_named_file(workload, "traffic", "trace", "a serving workload")
    if not (found and isinstance(trace := found[0], Trace)):
        if workload.given("traffic"):
            workload.misspelt.add("average_requests_per_second")
        return
    figures, model = workload_keys(trace), workload.values.get("model")
    if isinstance(model, OtherNetwork):
        wanted = ("average_requests_per_second", "load_by_hour", length_key("serving", model))
        figures = {key: figure for key, figure in figures.items() if key in wanted}
        trace = trace.model_copy(update={"notes": [note for note in trace.notes if note.keys != ("output_tokens",)]})
    _take(workload, "traffic", name, trace, figures)


def take_results(pilot: Section, workloads: Sequence[Section], models: Mapping[str, Model]) -> None:
    """Fills in a pilot's measurements from its `results`, once its workload has been read."""
    if pilot.given("run"):
        pilot.lacks("results", "`run` chooses one of the runs in that file")
    at = pilot.values.pop("run", None)
    work = next((one.values for one in workloads if one.values["name"] == pilot.values.get("workload")), {})
    if "kind" not in work:
        return
    kind = "training-log" if work["kind"] in RUN_KINDS else "serving-benchmark"
    name, found = _read_named_file(pilot, "results", kind, f"a pilot of the {work['kind']} workload {work['name']!r}")
    runs = [run for run in found if isinstance(run, ServingBenchmark | TrainingLog)]
    if not runs or (pilot.given("run") and not at) or not (at := _chosen(pilot, name, runs, at)):
        return
    run, model = runs[at - 1], work.get("model")
    name += f", run {at}" if len(runs) > 1 else ""
    has_tokens = isinstance(run, TrainingLog) or bool(run.output_tokens)
    if model and has_tokens != isinstance(model, Model):
        what = "counts tokens, but {!r} is not" if has_tokens else "has no output tokens, but {!r} is"
        pilot.refuse("results", f"{name} {what.format(work['name'])} a language model's workload")
        return
    figures = pilot_keys(run, pilot.values.get("chips"), pilot.values.get("sequence_length"))
    if isinstance(run, TrainingLog):
        _check_log(pilot, name, run, figures)
    elif isinstance(model, Model) and model.id in models and not pilot.given("provider"):
        measured = match_model(run.model or "", models)
        if measured not in (None, model.id):
            pilot.warn("results", f"{name} measured {models[measured].name}, but {work['name']!r} runs {model.name}")
    _take(pilot, "results", name, run, figures)


def _check_log(pilot: Section, name: str, run: TrainingLog, figures: Figures) -> None:
    for key in ("chips", "sequence_length"):
        if (logged := getattr(run, key)) and pilot.values.get(key, logged) != logged:
            pilot.warn(key, f"is used, though {name} says {logged:,}")
    if "tokens_per_second" in figures or pilot.given("tokens_per_second"):
        return
    if run.sequences_per_second:
        pilot.lacks("sequence_length", f"{name} counts sequences, and does not say how long they are")
    elif run.tokens_per_second_per_chip:
        pilot.lacks("chips", f"{name} gives the speed of one chip, and does not say how many there were")
    else:
        pilot.lacks("tokens_per_second", f"{name} gives the time of a step, but not its tokens")


def _chosen(pilot: Section, name: str, runs: Sequence[ServingBenchmark | TrainingLog], at: int | None) -> int | None:
    """The run's number, from 1: the one named, the only one, or the only one at the pilot's concurrency."""
    if at:
        if at <= len(runs):
            return at
        pilot.refuse("run", f"is {at:,}, but {name} has only {len(runs):,}")
        return None
    fitting = [at for at, run in enumerate(runs, 1) if len(runs) == 1 or _ran_at(run, pilot.values.get("concurrency"))]
    if len(fitting) == 1:
        return fitting[0]
    listed = [f"{at} ({_outline(run)})" for at, run in enumerate(runs[:_MOST_RUNS_LISTED], 1)]
    more = ", and more that `playbook import` lists" if len(runs) > len(listed) else ""
    pilot.refuse("results", f"{name} has {len(runs):,} runs; choose one, as in `run: 1`: {', '.join(listed)}{more}")
    return None


def _ran_at(run: ServingBenchmark | TrainingLog, concurrency: float | None) -> bool:
    if isinstance(run, TrainingLog) or not concurrency:
        return False
    is_near = math.isclose(concurrency, run.concurrency or 0, rel_tol=_SAME_CONCURRENCY)
    return is_near or concurrency == run.max_concurrency


def _outline(run: ServingBenchmark | TrainingLog) -> str:
    if isinstance(run, TrainingLog):
        return f"steps {run.first_step:,} to {run.last_step:,}"
    rate = f"{number(run.requests_per_second)} requests/s"
    return f"{rate} at a concurrency of {number(run.concurrency)}" if run.concurrency else rate


def _read_named_file(section: Section, key: str, kind: str, user: str) -> tuple[str, Sequence[Measurement]]:
    """The name of the file that the key gives, and its runs. There are none if it is missing or was refused."""
    if (text := section.values.pop(key, None)) is None:
        return "", ()
    path = section.context.folder / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111 (never raises)
    name = cell_text(path.name)
    try:
        found = _measured(path, _stamp(path), section.context.progress)
    except InputError as error:
        for problem in error.problems:
            section.refuse(key, str(problem))
        return name, ()
    if found[0].kind != kind:
        section.refuse(key, f"{name} is {_KINDS[found[0].kind]}, but {user} takes {_KINDS[kind]}")
        return name, ()
    return name, found


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        found = path.stat()
    except (OSError, ValueError) as error:
        cause = "there is no such file" if isinstance(error, FileNotFoundError) else "cannot be read"
        raise InputError(Problem(f"{cause}; a path starts from the profile's folder", str(path))) from None
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@lru_cache(maxsize=32)
def _measured(path: Path, stamp: tuple[int, ...], progress: Progress | None) -> Sequence[Measurement]:
    """A sweep reads its profile for each case, and a long trace takes a minute."""
    return read_measured(path, progress)


def _take(section: Section, key: str, name: str, run: Measurement, figures: Figures) -> None:
    def is_written(figure: str) -> bool:
        return section.given(figure) or section.given(_SAME_KEY.get(figure, figure))

    for note in run.notes:
        if not all(map(is_written, note.keys)):
            section.warn(key, f"{name}: {note.text.removesuffix('.')}")
    place, nodes = section.child(key), {}
    for figure in [figure for figure in figures if not is_written(figure)]:
        value = figures[figure]
        text = ", ".join(map(written, value)) if isinstance(value, list) else written(value)
        nodes[figure] = replace(place, value=text)
        section.note_default(figure, text, f"Measured: from {name}", measured=True)
    section.node = replace(section.node, value=section.node.entries | nodes)
    section.read(nodes)
