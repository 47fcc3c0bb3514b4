"""Inputs in, one typed result out."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from silicon_playbook.explain.findings import findings_of, outline_of
from silicon_playbook.explain.labels import reading_order
from silicon_playbook.guidance.adoption import plan_adoption
from silicon_playbook.guidance.checklists import assess
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.load import load_checked, load_inputs
from silicon_playbook.result import Result
from silicon_playbook.result.findings import Outline


def analyze(
    profile: str | Path,
    *,
    workspace: str | Path | None = None,
    settings: Sequence[str] = (),
    price_files: Sequence[str | Path] = (),
) -> Result:
    """Analyses a profile, or a record's `inputs.json`, and writes nothing. Raises `InputError` for bad input.

    The workspace, by default the current folder, may hold prices and additions to the catalogue.
    Each setting is `KEY=VALUE`, as after `--set`.
    """
    files = [Path(file) for file in price_files]
    return analyze_inputs(load_inputs(Path(profile), Path(workspace or Path.cwd()), settings, files))


def check(profile: str | Path, *, workspace: str | Path | None = None, settings: Sequence[str] = ()) -> list[str]:
    """Returns the profile's warnings, or raises `InputError` with every problem."""
    return [str(warning) for warning in load_checked(Path(profile), Path(workspace or Path.cwd()), settings).warnings]


def analyze_inputs(inputs: Inputs) -> Result:
    inputs = _in_reading_order(inputs)
    with _without_cycle_collection():
        findings = findings_of(inputs)
    checklists = assess(inputs, findings)
    return Result(**dict(findings), checklists=checklists, adoption=plan_adoption(inputs, findings, checklists))


def recommend(inputs: Inputs) -> Outline:
    """The verdict and the shortlist alone, in a fraction of the time."""
    with _without_cycle_collection():
        return outline_of(_in_reading_order(inputs))


def _in_reading_order(inputs: Inputs) -> Inputs:
    """One order for every sentence and table, so that the order in the profile changes nothing."""
    workloads = tuple(sorted(inputs.profile.workloads, key=reading_order))
    return inputs.model_copy(update={"profile": inputs.profile.model_copy(update={"workloads": workloads})})


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """A search keeps nearly all that it makes, so looking for garbage meanwhile takes a third of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
