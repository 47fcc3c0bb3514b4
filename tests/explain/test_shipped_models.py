"""A model runs as it ships, has one size, and is not given more than it can read without a warning."""

import json

import pytest

from cases import case, reason_for, serving, training
from chapters import run_chapter, words
from silicon_playbook.load import load_inputs
from silicon_playbook.narrative import summary
from silicon_playbook.report import Report
from silicon_playbook.study import analyze_inputs
from workspaces import playbook

SMALL = {"average_requests_per_second": 0.2, "spare_replicas": 0, "max_tpot_ms": 500}


def only(*accelerators):
    return {"accelerators": list(accelerators), "procurement": ["on-demand"]}


def report_of(inputs):
    return Report(inputs, analyze_inputs(inputs))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("profile", "config", "precision", "gigabytes"),
    [
        ("llama-w4a16", "llama-8b-w4a16", "int4", 5.78),
        ("gemma-nvfp4", "gemma-4-31b-nvfp4", "fp4", 31.48),
        ("gpt-oss-as-shipped", "gpt-oss-120b-mxfp4", "fp4", 65.3),
        ("gpt-oss-fp4-on-h100", "gpt-oss-120b-mxfp4", "fp4", 65.3),
    ],
)
def test_a_checkpoint_has_one_size_and_fits_one_chip(shared, tmp_path, profile, config, precision, gigabytes):
    folder = shared / "cases" / "models"
    result = analyze_inputs(load_inputs(folder / f"{profile}.yaml"))
    (placement,) = result.plans[0].placements
    assert (placement.chips, placement.precision) == (1, precision)
    assert placement.serving.weights_gb == pytest.approx(gigabytes, rel=0.01)
    facts = json.loads(playbook(tmp_path, "model", folder / f"{config}.json", "--json").stdout)
    sizes = [result.workloads[0].memory_gb["weights"], facts["weights_gb"][precision]]
    assert sizes == pytest.approx([placement.serving.weights_gb] * 2)


def test_a_preset_runs_as_it_ships_and_the_reader_is_told():
    report = report_of(case(serving(model="gpt-oss-120b", **SMALL), consider=only("h100-sxm")))
    (placement,) = report.result.plans[0].placements
    assert (placement.chips, placement.precision, report.result.workloads[0].ships_in) == (1, "fp4", "MXFP4")
    assert placement.serving.peak_tflops == pytest.approx(989.5, abs=1)
    assert "“serve” runs gpt-oss-120b as it ships, in MXFP4." in summary.cautions(report)


def test_it_is_widened_on_a_chip_that_cannot_run_its_format():
    report = report_of(case(serving(model="gpt-oss-20b", **SMALL), consider={"accelerators": ["trainium2"]}))
    assert "“serve” runs gpt-oss-20b in BF16; it ships in MXFP4." in summary.cautions(report)


@pytest.mark.parametrize(
    ("workload", "precisions"),
    [
        (serving(model="deepseek-v3"), ("fp8", "bf16")),
        (serving(model="Qwen/Qwen3-32B-FP8"), ("fp8",)),
        (serving(model="unsloth/gpt-oss-120b-BF16"), ("bf16",)),
        (serving(model="deepseek-v3", precisions=["fp4"]), ("fp4",)),
        (serving(), ("bf16",)),
        (training(model="gpt-oss-20b"), ("bf16",)),
    ],
)
def test_the_usual_precisions(workload, precisions):
    assert case(workload).profile.workloads[0].precisions == precisions


def test_asking_for_16_bits_of_a_quantized_model_is_warned_of():
    (warning,) = case(serving(model="gpt-oss-120b", precisions=["bf16"])).warnings
    assert "ships in MXFP4" in warning


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workload", "chip", "lacks", "accept"),
    [
        (serving(precisions=["fp4"], **SMALL), "trainium2", "FP4", "[fp4, int4]"),
        (training(precisions=["fp8"], tokens="1B"), "a100-80gb", "FP8", "[fp8, bf16]"),
    ],
)
def test_a_missing_precision_is_the_reason_and_its_remedy_works(workload, chip, lacks, accept):
    inputs = case(workload, consider={"accelerators": [chip]})
    assert reason_for(chip, inputs).reason.startswith(f"it has no {lacks} arithmetic")
    remedy = analyze_inputs(inputs).recommendation.remedies[0]
    assert f"has no {lacks} arithmetic" in remedy.reason
    assert remedy.settings == (f"workloads.{workload['name']}.precisions={accept}",)
    eased = workload | {"precisions": accept.strip("[]").split(", ")}
    assert analyze_inputs(case(eased, consider={"accelerators": [chip]})).plans


def test_widening_the_scope_says_what_stopped_the_accelerators_in_it():
    result = analyze_inputs(case(serving(model="deepseek-v3", **SMALL), consider=only("l4")))
    assert "NVIDIA L4 is ruled out, since it cannot hold" in result.recommendation.remedies[0].reason


@pytest.mark.parametrize(
    ("workload", "said"),
    [
        (
            {"kind": "serving", "average_requests_per_second": 1, "input_tokens": "100k"},
            "has prompts of 100,000 tokens",
        ),
        ({"kind": "batch", "requests_per_month": "1M", "input_tokens": 8000}, "answers of 250, 8,250 in all"),
        ({"kind": "edge", "devices": 5, "input_tokens": "1k to 20k"}, "may have prompts of 20,000 tokens"),
        ({"kind": "rl", "rollouts": "1M", "output_tokens": "16k"}, "answers of 16,000, 17,000 in all"),
        ({"kind": "finetuning", "tokens": "1B", "sequence_length": 8193}, "sequences of 8,193 tokens"),
    ],
)
def test_work_beyond_the_context_is_warned_of_with_both_lengths(workload, said):
    (warning,) = case(workload | {"model": "llama-3-8b"}).warnings
    assert said in warning
    assert "the context of Llama 3 8B is 8,192 tokens" in warning


def test_work_that_just_fits_is_not_warned_of():
    fitting = (serving(model="llama-3-8b", input_tokens=7942), training(model="llama-3-8b", sequence_length=8192))
    assert case(*fitting).warnings == ()


@pytest.mark.parametrize("limit_ms", [5000, 0.01], ids=["with a plan", "with none"])
def test_the_decision_page_warns_of_the_context_once(limit_ms):
    work = serving(model="llama-3-8b", input_tokens="100k", average_requests_per_second=0.1, max_tpot_ms=limit_ms)
    page = words(run_chapter("decision", report_of(case(work, consider=only("h100-sxm")))).page)
    assert page.count("prompts of 100,000 tokens, but the context of Llama 3 8B is 8,192 tokens") == 1
