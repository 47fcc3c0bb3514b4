"""Opens the report that a chapter draws, from a record or a profile."""

from functools import lru_cache
from pathlib import Path

from silicon_playbook.inputs.reading.arguments import (
    GivenProfile,
    GivenSettings,
    profile_from,
    settings_from,
    workspace_from,
)
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.report import Report
from silicon_playbook.result import Result

__all__ = ["Report", "open_report"]


def open_report(profile: GivenProfile, settings: GivenSettings = ()) -> Report:
    """Reads a record from its `inputs.json`, or analyses a profile with each `KEY=VALUE` of `settings`.

    The workspace is the current folder or, from inside a workspace's `book/`, that workspace.
    Each call gives new objects, so what one chapter does to its report cannot reach the next.
    """
    workspace, changes = workspace_from(None), settings_from(settings)
    source = profile_from(profile, workspace)
    if isinstance(source, Path) and source.name == "inputs.json" and not changes:
        results = source.resolve().with_name("results.json")
        if results.is_file() and source.is_file():
            inputs = Inputs.model_validate_json(source.read_bytes())
            return Report(inputs, Result.model_validate_json(results.read_bytes()), results.parent)
    from silicon_playbook.load import load_inputs

    text = load_inputs(source, workspace, changes).model_dump_json()
    return Report(Inputs.model_validate_json(text), Result.model_validate_json(_analysed(text)), settings=changes)


@lru_cache(maxsize=1)
def _analysed(inputs_json: str) -> str:
    """Keyed by content, so that a kernel which is kept warm never shows stale figures."""
    from silicon_playbook.study import analyze_inputs

    return analyze_inputs(Inputs.model_validate_json(inputs_json)).model_dump_json()
