"""The bundled examples, analysed once for all the tests that draw them."""

from functools import cache
from pathlib import Path

from silicon_playbook.load import load_inputs
from silicon_playbook.report import Report
from silicon_playbook.resources import PARAMS_DIR
from silicon_playbook.study import analyze_inputs

PROFILES = {path.stem: path for path in sorted((PARAMS_DIR / "profiles").glob("*.yaml"))}
GROQ_CONTRACT = Path(__file__).parent / "fixtures" / "groq-contract.yaml"
"""For tests that need a service whose speed is known, which no example has."""


def report_of(path, *settings):
    inputs = load_inputs(path, None, settings)
    return Report(inputs, analyze_inputs(inputs))


def profile_of(name):
    return GROQ_CONTRACT if name == GROQ_CONTRACT.stem else PROFILES[name]


@cache
def example_report(name, *settings):
    return report_of(profile_of(name), *settings)
