"""Other people's real files, against answers that were worked out apart from the product."""

from datetime import date

import pytest

SERVING = ("requests", "requests_per_second", "input_tokens", "output_tokens", "tokens_per_second", "concurrency")


def agrees(value, written):
    """To the last digit written."""
    return value == pytest.approx(float(written), abs=0.51 * 10 ** -len(written.partition(".")[2]))


def check(run, **answers):
    assert {key: getattr(run, key) for key, written in answers.items() if not agrees(getattr(run, key), written)} == {}


def all_agree(values, written):
    return all(agrees(value, answer) for value, answer in zip(values, written.split(), strict=True))


@pytest.mark.parametrize(
    ("name", "figures", "latencies"),
    [
        ("vllm-bench/gpt-oss-120b-8xh200.json", "500 35.964 2046.2 62.55 2249.65 31.1", "162.78 11.392"),
        ("vllm-bench/llama-3b-4xl40s-appended.json", "300 8.369 999 269.8 2258.2 31.3", "54.60 13.711"),
        ("sglang-bench/qwen-3b-2025.jsonl", "100 50.994 264.97 61.8 3151.44 28.45", "42.45 8.5"),
        ("aiperf/qwen3.6-concurrency-8.json", "96 3.3717 467.48 228.24 769.56 7.38", "118.06 9.050"),
        ("aiperf/gpt-oss-120b-reasoning.json", "1201 0.9998 3421.6 190.83 190.79 1.41", "95 6.935"),
        ("guidellm/qwen-0.6b-2025.json", "586 9.765 120.21 128 1249.9 22.75", "1006.21 10.424"),
    ],
)
def test_serving_benchmarks(sample, name, figures, latencies):
    run = sample(name)[0]
    check(run, **dict(zip((*SERVING, "ttft_ms", "tpot_ms"), f"{figures} {latencies}".split(), strict=True)))


def test_appended_vllm_runs_are_not_called_overloaded_for_being_short(sample):
    runs = sample("vllm-bench/llama-3b-4xl40s-appended.json")
    rates = "2258.2 5841.4 8321.2 2282.3 5889.4 10145.3 2262.2 5806.2 11011.3"
    assert all_agree((run.tokens_per_second for run in runs), rates)
    assert not any(run.overloaded for run in runs)
    assert runs[0].date == date(2025, 5, 30)
    assert "sent at once" in runs[2].notes[0].text


def test_sglang_of_2024(sample):
    runs = sample("sglang-bench/llama-70b-4xh200-2024.jsonl")
    assert all_agree((run.tokens_per_second for run in runs), "537.4 987.3 2047.9 3515.0 4288.0 746.1 1471.1")
    assert all_agree((run.concurrency for run in runs), "7.9 16.4 52.1 360.3 1245.0 12.6 40.5")
    check(runs[0], input_tokens="508.7", output_tokens="534.5")
    assert [at for at, run in enumerate(runs, 1) if run.overloaded] == [4, 5]
    assert (runs[0].model, runs[0].ttft_ms, runs[0].tpot_ms) == (None, None, None)


def test_aiperf_names_the_tokenizers_model_and_the_measured_phase(sample):
    (run,) = sample("aiperf/qwen3.6-concurrency-8.json")
    assert (run.model, run.max_concurrency, run.date) == ("nvidia/Qwen3.6-35B-A3B-NVFP4", 8, date(2026, 7, 3))


def test_guidellm_leaves_the_first_token_out_of_tpot(sample):
    runs = sample("guidellm/mock-server-v2-2026.json")
    assert all_agree((run.requests_per_second for run in runs), "0.398 0.794")
    assert all_agree((run.tpot_ms for run in runs), "1.151 1.090")
    (old,) = sample("guidellm/qwen-0.6b-2025.json")
    check(old, p99_ttft_ms="1018.84", seconds="60.01")
    assert "23 requests still under way" in old.notes[0].text


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("azure-trace/conv-2023.csv", "5000 1023.317 4.8861 1161.13 257.50 353 1.204 0"),
        ("azure-trace/code-2023.csv", "5000 1630.879 3.0658 2052.72 27.42 632 3.436 5"),
        ("mooncake-trace/conversation.jsonl", "700 234.0 2.9915 13665.51 351.16 217 1.209"),
        ("mooncake-trace/synthetic.jsonl", "700 193.268 3.6219 11992.70 197.80"),
        ("burstgpt-trace/three-quoted-rows.csv", "3 113 0.0265 658.67 174.67"),
    ],
)
def test_traces(sample, name, figures):
    (trace,) = sample(name)
    keys = ("requests", "seconds", *SERVING[1:4], "busiest_minute_requests", "busiest_minute_to_average")
    check(trace, **dict(zip((*keys, "empty_minutes"), figures.split(), strict=False)))
    assert (trace.peak_to_average, trace.load_by_hour) == (None, None)
    assert "too short to give a daily peak" in trace.notes[0].text


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("azure-trace/conv-2023.csv", "1045.5 4080 4107 217 487.05 638.01"),
        ("azure-trace/code-2023.csv", "1473 7289.25 7436 13 85.05 235.04"),
        ("mooncake-trace/conversation.jsonl", "8514.5 45731.05 88274.09"),
    ],
)
def test_percentiles(sample, name, figures):
    (trace,) = sample(name)
    found = [length for _, length in (*trace.input_percentiles, *trace.output_percentiles)]
    assert all_agree(found[: len(figures.split())], figures)


@pytest.mark.parametrize(
    ("name", "rate"), [("conversation", 1_786_431 / 9_565_859), ("synthetic", 1_028_960 / 8_394_887)]
)
def test_prefix_hits(sample, name, rate):
    (trace,) = sample(f"mooncake-trace/{name}.jsonl")
    assert (trace.cache_hit_rate, trace.block_tokens) == (rate, 512)
    assert "upper bound" in trace.notes[-1].text


def test_sacct(sample):
    (typed,) = sample("slurm-sacct/typed-gres.txt")
    check(typed, jobs="30", jobs_run="24", chip_hours="11.7833", mean_wait_seconds="637.0", longest_wait_seconds="5263")
    assert list(typed.chip_hours_by_state) == ["completed", "cancelled", "failed"]
    assert all_agree(typed.chip_hours_by_state.values(), "10.8369 0.9419 0.0044")
    (large,) = sample("slurm-sacct/large-jobs-all-columns.txt")
    check(large, jobs="2", chip_hours="28795.73", peak_chips="1280")
    assert all_agree(large.chip_hours_by_state.values(), "22583.75 6211.98")
    assert "no row of their own" in large.notes[0].text
    (two,) = sample("slurm-sacct/two-jobs.txt")
    check(two, jobs="2", jobs_with_chips="1", chip_hours="3.0083")
    assert two.peak_chips is None


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("megatron-log/gpt-52b-64-gpus.log", "62 2 62 129.43 8283.3 64 126.589"),
        ("torchtitan-log/llama3-8b-32xh100.log", "1 1990 1990 6785"),
        ("torchtitan-log/aurora-24-devices.log", "105 2 105 6640.8 159380 24"),
        ("maxtext-log/deepseek2-16b-v5p-8.log", "10 4 9 8671.6 34686 4 5.6682"),
        ("maxtext-log/five-steps-async.log", "5 3 4 4208.2 134663 32 11.68"),
    ],
)
def test_training_logs(sample, name, figures):
    (run,) = sample(name)
    keys = ("steps", "first_step", "last_step", "tokens_per_second_per_chip", "tokens_per_second", "chips")
    check(run, **dict(zip((*keys, "step_seconds"), figures.split(), strict=False)))


def test_a_log_gives_no_figure_that_it_cannot(sample):
    (run,) = sample("megatron-log/rank-prefix-and-skipped-steps.log")
    check(run, step_seconds="0.0873", sequences_per_second="22.91")
    assert run.tokens_per_second is None
    assert "all skipped" in run.notes[0].text
    (titan,) = sample("torchtitan-log/llama3-8b-32xh100.log")
    assert (titan.chips, titan.tokens_per_second) == (None, None)
