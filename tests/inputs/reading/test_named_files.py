"""`traffic:` and `results:`, with synthetic files."""

import json
from datetime import date

import jsonschema
import pytest
from pytest import approx

from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.reading.reader import read_profile
from silicon_playbook.inputs.reading.schema import profile_schema

RUN = {"date": "20270203-101500", "duration": 50, "completed": 200, "total_input_tokens": 200_000}
ANSWERS = {"total_output_tokens": 20_200, "mean_ttft_ms": 500, "mean_tpot_ms": 31.125}
HEADER = "time,user,input_tokens,output_tokens\n"
MINUTES = [minute for minute in range(1440) if minute % 4 == 0 or minute // 60 == 9]
FILES = {
    "minute.csv": HEADER + "".join(f"{1_800_000_000 + n},someone,1234,56\n" for n in range(81)),
    "day.csv": HEADER + "".join(f"2027-02-01T{m // 60:02}:{m % 60:02}:00,a,10,5\n" for m in MINUTES),
    "one.json": json.dumps(RUN | ANSWERS | {"model_id": "meta-llama/Llama-3.1-70B-Instruct"}),
    "two.json": "\n".join(json.dumps(RUN | ANSWERS | {"duration": 800 / n, "max_concurrency": n}) for n in (8, 16)),
    "embed.json": json.dumps(RUN),
    "titan.log": "".join(f"step: {n} loss: 3.1 tps: 6,000\n" for n in (10, 20, 30)),
    "megatron.log": "using world size: 16\n"
    + "".join(f"iteration {n}/ 90 | elapsed time per iteration (ms): 2000 | global batch size: 64\n" for n in (7, 8)),
}
NO_RATE = "workloads.chat.average_requests_per_second=null"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "private").mkdir()
    for name, text in FILES.items():
        (tmp_path / "private" / name).write_text(text, encoding="utf-8")


def traffic(name):
    return f"workloads.chat.traffic=private/{name}"


def pilot(name, more="chips: 1", workload="chat"):
    return f"pilots: [{{workload: {workload}, accelerator: h200, results: private/{name}, {more}}}]"


def test_a_short_trace_gives_the_load_with_a_warning_and_only_its_name(read):
    found = read("", NO_RATE, traffic("minute.csv"))
    chat = found.profile.workloads[0]
    assert (chat.average_requests_per_second.median, chat.input_tokens.median) == approx((1.0125, 1234))
    taken = {default.key.rpartition(".")[2]: default for default in found.defaults if ".chat." in default.key}
    assert (taken["input_tokens"].basis, taken["input_tokens"].measured) == ("Measured: from minute.csv", True)
    assert (taken["peak_to_average"].value, taken["peak_to_average"].measured) == ("2", False)
    (warning,) = found.warnings
    assert "too short to give a daily peak" in warning.message
    kept = f"{found.profile}{found.defaults}{warning.message}"
    assert "private" not in kept
    assert "someone" not in kept


def test_what_is_written_wins_and_silences_its_caveat(read):
    found = read("", traffic("minute.csv"), "workloads.chat.peak_to_average=3", "workloads.chat.output_tokens=70")
    chat = found.profile.workloads[0]
    assert (chat.average_requests_per_second.median, chat.output_tokens.median) == approx((5, 70))
    assert (chat.input_tokens.median, found.warnings) == (approx(1234), ())


def test_a_day_gives_its_hours_unless_a_peak_is_written(read):
    chat = read("", traffic("day.csv")).profile.workloads[0]
    assert chat.load_by_hour[9] / chat.load_by_hour[0] == approx(4, rel=0.001)
    assert chat.peak_to_average.median == approx(60 * 24 / 405, rel=0.001)
    chat = read("", traffic("day.csv"), "workloads.chat.peak_to_average=5").profile.workloads[0]
    assert (chat.load_by_hour, chat.peak_to_average.median) == ((), approx(5))


def test_a_changed_file_is_read_again(read, tmp_path):
    before = read("", traffic("minute.csv")).profile
    (tmp_path / "private" / "minute.csv").write_text(FILES["minute.csv"].replace("1234", "12345"), encoding="utf-8")
    assert read("", traffic("minute.csv")).profile != before


def test_a_mapping_starts_at_the_workspace_and_fits_the_schema(catalogue, tmp_path):
    workload = {"kind": "serving", "model": "bge-m3", "traffic": "private/minute.csv"}
    profile = {"proposal": {"title": "Search"}, "workloads": [workload]}
    jsonschema.validate(profile, profile_schema())
    (search,) = read_profile(profile, catalogue, load_models(), workspace=tmp_path).profile.workloads
    assert (search.model.preset.tokens, search.average_requests_per_second.median) == (1234, approx(1.0125))


def test_a_benchmark_fills_a_pilot_and_another_model_is_noticed(read):
    found = read(pilot("one.json", "chips: 1, ttft_ms: 450"))
    (taken,) = found.profile.pilots
    assert (taken.tokens_per_second, taken.input_tokens, taken.output_tokens) == (404, 1000, 101)
    assert (taken.concurrency, taken.ttft_ms, taken.tpot_ms, taken.date) == (14.45, 450, 31.125, date(2027, 2, 3))
    assert "one.json measured Llama 3.1 70B" in found.warnings[0].message


@pytest.mark.parametrize("choice", ["run: 2", "concurrency: 16", "concurrency: 14.4"])
def test_one_of_several_runs_is_chosen(read, choice):
    assert read(pilot("two.json", f"chips: 1, {choice}")).profile.pilots[0].tokens_per_second == 404


def test_a_log_is_completed_by_the_pilot(read):
    (titan,) = read(pilot("titan.log", "chips: 32", "tune")).profile.pilots
    (megatron,) = read(pilot("megatron.log", "sequence_length: 2048", "tune")).profile.pilots
    assert (titan.tokens_per_second, megatron.chips, megatron.tokens_per_second) == (192_000, 16, 32 * 2048)
    assert (titan.whole_run, megatron.whole_run) == (False, False)


def test_embeddings_are_counted_as_samples(read):
    assert read(pilot("embed.json"), "workloads.chat.model=bge-m3").profile.pilots[0].tokens_per_second == 4


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", [NO_RATE, traffic("gone.csv")], "gone.csv: there is no such file"),
        ("", [NO_RATE, traffic("one.json")], "is a serving benchmark, but a serving workload takes a request trace"),
        ("", ["workloads.tune.traffic=private/day.csv"], "is not a key of a finetuning workload"),
        (pilot("titan.log"), [], "titan.log is a training log, but a pilot of the serving workload 'chat' takes"),
        (pilot("two.json"), [], "has 2 runs; choose one, as in `run: 1`: 1 (2 requests/s at a concurrency of 7.2"),
        (pilot("two.json", "chips: 1, run: 3"), [], "is 3, but two.json has only 2"),
        (pilot("one.json", ""), [], "chips: is missing"),
        (pilot("embed.json"), [], "has no output tokens"),
        (pilot("titan.log", "", "tune"), [], "chips: is missing; titan.log gives the speed of one chip"),
        (pilot("megatron.log", "", "tune"), [], "sequence_length: is missing; megatron.log counts sequences"),
        ("pilots: [{workload: chat, accelerator: h200, run: 1}]", [], "results: is missing"),
    ],
)
def test_what_the_file_cannot_tell_is_asked_for(problem, text, settings, message):
    assert message in str(problem(text, *settings))
