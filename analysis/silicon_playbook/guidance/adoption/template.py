"""The block that takes a trial's results into the profile."""

import json
from collections.abc import Iterator
from typing import get_args

from silicon_playbook.guidance.adoption.route import Journey, is_unproven
from silicon_playbook.guidance.adoption.trials import Trial
from silicon_playbook.inputs.profile import PortingCheck


def pilots_yaml(journey: Journey) -> str | None:
    """Measurements are left as comments and checks as unknown, so that pasting it as it is proves nothing."""
    entries = ["  - " + "\n    ".join(_lines(t, is_unproven(journey.plan, t.placement))) for t in journey.trials]
    return "\n".join(["pilots:", *entries]) + "\n" if entries else None


def _lines(trial: Trial, with_checks: bool) -> Iterator[str]:
    placement = trial.placement
    yield (
        f"provider: {_text(placement.provider)}"
        if trial.chips is None
        else f"accelerator: {_text(placement.accelerator)}"
    )
    yield f"workload: {_text(placement.workload)}"
    if placement.stand_in:
        yield f"model: {_text(placement.stand_in)}"
    if trial.chips is not None:
        yield f"chips: {trial.chips}"
        if placement.precision:
            yield f"precision: {placement.precision}"
        if placement.serving:
            yield f"concurrency: {placement.serving.concurrency}"
        if placement.serving and placement.serving.disaggregation:
            yield "disaggregated: true"
    yield from ("# Uncomment and fill in:", "# date:")
    if trial.tokens_per_second is not None:
        real = "  # over wall time, with your own data and evaluations" if placement.training else ""
        yield "# tokens_per_second:" + ("  # of updating alone" if placement.kind == "rl" else real)
    if placement.training:
        yield "# whole_run: false  # if that is the rate of a few steady steps"
    if placement.training is None and (placement.kind != "batch" or trial.chips is None):
        yield from ("# tpot_ms:", "# ttft_ms:")
    if with_checks:
        if trial.chips is not None:
            yield "# fallback_share:"
        yield "checks:  # pass, fail or unknown"
        yield from (f"  {check}: unknown" for check in get_args(PortingCheck))


def _text(name: str) -> str:
    """A JSON string is a YAML string, whatever the name holds."""
    return json.dumps(name, ensure_ascii=not name.isprintable())
