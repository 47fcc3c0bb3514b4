"""Analysed examples with a few figures replaced, so that expected advice does not move with the prices."""

import json
import tempfile
from pathlib import Path

from examples import example_report, report_of
from silicon_playbook.guidance.adoption import plan_adoption
from silicon_playbook.guidance.checklists import assess
from silicon_playbook.report import Report


def pilot_report():
    """Trainium 2, at a quote that wins, with one porting check still to do."""
    return example_report("trainium-migration", "quotes.0.price=0.4", "pilots.0.checks.scale=unknown")


def small_report(*workloads, quotes, months=24, **sections):
    """A proposal from 1 Jan 2027 with no price but its quotes, and none that moves."""
    profile = {
        "proposal": {"title": "A case", "start": "2027-01-01"},
        "finance": {"horizon_years": months / 12, "price_change_per_year": 0, **sections.pop("finance", {})},
        "consider": {"quotes_only": True},
        "workloads": workloads,
        "quotes": [{"accelerator": "h100-sxm", "provider": "acme", "per": "chip-hour", **quote} for quote in quotes],
        **sections,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "profile.json"
        path.write_text(json.dumps(profile), encoding="utf-8")
        return report_of(path)


def chat(**changes):
    steady = {"average_requests_per_second": 600, "peak_to_average": 1, "growth_per_year": 0, "max_tpot_ms": 50}
    return {"name": "chat", "kind": "serving", "model": "llama-3.1-8b", **steady, **changes}


def reserved(term_months, **changes):
    return {"procurement": "reserved", "term_months": term_months, "price": 2, **changes}


def changed(model, path, value):
    """A copy with the value at a dotted path replaced."""
    step, _, rest = path.partition(".")
    if isinstance(model, tuple):
        at = int(step)
        return (*model[:at], changed(model[at], rest, value) if rest else value, *model[at + 1 :])
    if isinstance(model, dict):
        return {**model, step: changed(model[step], rest, value) if rest else value}
    return model.model_copy(update={step: changed(getattr(model, step), rest, value) if rest else value})


def advice(report, inputs=(), findings=()):
    """The checklists and the adoption plan, after those changes to the inputs and the findings."""
    given, found = report.inputs, report.result
    for path, value in dict(inputs).items():
        given = changed(given, path, value)
    for path, value in dict(findings).items():
        found = changed(found, path, value)
    changed_report = Report(given, found)
    checklists = assess(changed_report)
    return checklists, plan_adoption(changed_report, checklists)
