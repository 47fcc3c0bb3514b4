import json
import subprocess
import sys

import pytest

from examples import PROFILES, example_report

pytestmark = pytest.mark.slow


def analyze(folder, *arguments, python=()):
    command = [sys.executable, *python, "-m", "silicon_playbook", "analyze", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_it_prints_the_decision_writes_nothing_and_loads_no_chart_library(tmp_path):
    done = analyze(tmp_path, PROFILES["startup-finetune"], python=["-X", "importtime"])
    assert done.returncode == 0
    assert done.stdout.startswith("Weekly fine-tunes of an 8B model\n")
    assert "rich.table" in done.stderr
    assert "altair" not in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_json_is_the_result_alone(tmp_path):
    done = analyze(tmp_path, PROFILES["startup-finetune"], "--json")
    assert done.stdout == example_report("startup-finetune").result.model_dump_json() + "\n"


def test_no_plan_is_a_success(tmp_path):
    done = analyze(tmp_path, PROFILES["startup-finetune"], "--set", "finance.budget=$5", "--json")
    assert done.returncode == 0
    assert json.loads(done.stdout)["recommendation"]["verdict"] == "none"


def test_a_missing_profile_is_bad_input(tmp_path):
    done = analyze(tmp_path, "absent.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent.yaml" in done.stderr
