import csv
import json

import pytest

from workspaces import playbook

RUNS = (
    "id,accelerator,chips,model,input_tokens,output_tokens,concurrency,tpot_ms\n=1+1,h200,1,llama-3.1-8b,500,200,8,{}\n"
)


@pytest.mark.slow
def test_predict_prints_every_metric_and_validate_scores_it(tmp_path):
    (tmp_path / "runs.csv").write_text(RUNS.format(""), encoding="utf-8")
    header, *rows = csv.reader(playbook(tmp_path, "predict", "runs.csv").stdout.splitlines())
    assert header == ["id", "metric", "predicted", "low", "high"]
    assert [row[:2] for row in rows] == [
        ["'=1+1", metric] for metric in ("ttft_ms", "tpot_ms", "output_tokens_per_s_total")
    ]
    assert "no measurement" in playbook(tmp_path, "validate", "runs.csv", status=2).stderr

    (tmp_path / "runs.csv").write_text(RUNS.format(2 * float(rows[1][2])), encoding="utf-8")
    overall = json.loads(playbook(tmp_path, "validate", "runs.csv", "--json").stdout)[0]
    assert (overall["metric"], overall["runs"], overall["coverage"]) == ("tpot_ms", 1, 0)
    assert overall["bias"] == pytest.approx(-0.5)


def test_validate_alone_shows_the_error_on_unseen_sources(tmp_path):
    shown = playbook(tmp_path, "validate").stdout
    assert all(words in shown for words in ("without its source family", "Training rate", "TTFT", "xla"))


def test_calibrate_checks_its_output_before_it_starts(tmp_path):
    assert "folder does not exist" in playbook(tmp_path, "calibrate", "--output", "no/fit.json", status=2).stderr


def test_predict_passes_over_an_unknown_chip_and_warns_of_a_run_that_cannot_fit(tmp_path):
    rows = "id,accelerator,chips,model,seq_len\nodd,maia-9,8,gpt2,1024\nbig,h100-sxm,1,llama-3.1-70b,1024\n"
    (tmp_path / "runs.csv").write_text(rows + "fine,h100-sxm,64,llama-3.1-70b,1024\n", encoding="utf-8")
    ran = playbook(tmp_path, "predict", "runs.csv")
    assert [line.partition(",")[0] for line in ran.stdout.splitlines()] == ["id", "big", "fine"]
    said = " ".join(ran.stderr.split())
    assert "left out: unknown accelerator 'maia-9'" in said
    assert said.count("the model needs at least") == said.count("big: the model needs at least 423 GB") == 1
