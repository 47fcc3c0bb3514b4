import json
import re

import pytest

from silicon_playbook.inputs.catalogue import load_catalogue
from silicon_playbook.inputs.measured import read_measured
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.reading.reader import read_profile
from silicon_playbook.narrative.measured_text import measured_text
from workspaces import playbook, small_workspace

KEYS = {
    "serving-benchmark": "requests_per_second input_tokens output_tokens tokens_per_second concurrency ttft_ms tpot_ms",
    "training-log": "step_seconds tokens_per_second tokens_per_second_per_chip",
    "trace": "requests requests_per_second input_tokens output_tokens cache_hit_rate peak_to_average load_by_hour",
    "cluster-usage": "chip_hours jobs peak_chips",
}
WORK = """\
workloads:
  - {name: chat, kind: serving, model: llama-3.1-8b, average_requests_per_second: 5}
  - {name: tune, kind: finetuning, model: llama-3.1-8b, tokens: 500M}
"""


def write_day(path):
    """A synthetic trace."""
    rows = (f"{1_800_000_000 + 10 * n},someone,a private prompt,1000,200\n" for n in range(8640))
    path.parent.mkdir(exist_ok=True)
    path.write_text("time,user,prompt,input_tokens,output_tokens\n" + "".join(rows), encoding="utf-8")
    return path


def test_json_is_strict_and_has_an_item_for_each_run(tmp_path, shared):
    def refuse(constant):
        raise AssertionError(constant)

    printed = playbook(tmp_path, "import", *sorted(shared.glob("user-data/*/*")), "--json").stdout
    items = json.loads(printed, parse_constant=refuse)
    assert [item["run"] for item in items if item["file"].startswith("llama-70b")] == [1, 2, 3, 4, 5, 6, 7]
    assert {item["kind"] for item in items} == KEYS.keys()
    assert all(item.keys() >= set(KEYS[item["kind"]].split()) for item in items)
    assert "api_key" not in printed


def test_the_lines_load_once_their_blanks_are_filled(tmp_path, shared):
    catalogue, models, profile = load_catalogue(), load_models(), tmp_path / "profile.yaml"
    answers = {"accelerator": "h200", "chips": 64, "model": "llama-3.1-8b", "bought": "2025-03-01"}
    answers |= {"sequence_length": 2048, "peak_to_average": 2}
    for path in (*shared.glob("user-data/*/*"), write_day(tmp_path / "day.csv")):
        runs = read_measured(path)
        answers["workload"] = "tune" if runs[0].kind == "training-log" else "chat"
        blocks = re.findall(r"^\w+:\n(?:  .*\n)+", measured_text(path, runs), re.M)
        assert len(blocks) == len(runs)
        for block in blocks:
            filled = re.sub(r"(\w+):  # fill in.*", lambda key: f"{key[1]}: {answers[key[1]]}", block)
            work = "" if block.startswith("workloads") else WORK
            profile.write_text(f"proposal: {{title: A plan}}\n{work}{filled}", encoding="utf-8")
            assert all(pilot.tokens_per_second for pilot in read_profile(profile, catalogue, models).profile.pilots)


def test_every_bad_file_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("Nothing to measure", encoding="utf-8")
    told = playbook(tmp_path, "import", "notes.txt", "gone.csv", status=2).stderr
    assert "notes.txt: is in no known format" in told
    assert "gone.csv: there is no such file" in told


@pytest.mark.build
def test_a_record_keeps_the_figures_and_outlives_the_file(tmp_path):
    workspace = small_workspace(tmp_path)
    trace = write_day(workspace / "hidden-folder" / "day.csv")
    profile = {
        "proposal": {"title": "Chat", "id": "chat", "start": "2027-01-01"},
        "consider": {"providers": ["acme", "rival"], "procurement": ["on-demand"]},
        "workloads": [{"kind": "serving", "model": "llama-3.1-8b", "traffic": "hidden-folder/day.csv"}],
    }
    (workspace / "chat.yaml").write_text(json.dumps(profile), encoding="utf-8")
    playbook(workspace, "build", "chat.yaml")
    trace.unlink()
    playbook(workspace, "reprice")
    record = workspace / "reports" / "chat" / "v1"
    defaults = json.loads((record / "inputs.json").read_text(encoding="utf-8"))["defaults"]
    (prompt,) = (row for row in defaults if row["key"] == "workloads.serving.input_tokens")
    assert (prompt["value"], prompt["basis"]) == ("1000", "Measured: from day.csv")
    variables = json.loads((record / "results.json").read_text(encoding="utf-8"))["variables"]
    (load,) = (row for row in variables if row["key"].endswith("average_requests_per_second"))
    assert (load["basis"], load["default"], load["note"]) == ("profile", False, "Measured: from day.csv")
    kept = b"".join(file.read_bytes() for file in record.rglob("*") if file.is_file())
    assert not re.search(b"hidden-folder|someone|a private prompt", kept)
