"""Synthetic training logs."""

from pytest import approx


def megatron(step, ms, batch=512, skipped=0):
    return (
        f" [2027-02-03 10:00:00] iteration {step:8}/  9000 | elapsed time per iteration (ms): {ms} | throughput per "
        f"GPU (TFLOP/s/GPU): 410.0 | global batch size: {batch} | number of skipped iterations: {skipped} |"
    )


def titan(step, rate, name="tps", lead=""):
    return f"[rank0]: INFO - \x1b[31m{lead}step: {step:2}  \x1b[32mloss: 7.1  \x1b[34m{name}: {rate:,}  mfu: N/A"


TOP = ["using world size: 16, data-parallel size: 2", "  encoder_seq_length ...... 1", "  seq_length ...... 4096"]


def test_steps_may_follow_a_long_preamble_and_be_logged_in_tens(one):
    lines = [megatron(10, 5000, skipped=9), megatron(20, 2000, skipped=1), *(megatron(n, 2000) for n in (30, 40))]
    run = one([*TOP, *["compiling kernels " * 10] * 2000, *lines])
    assert (run.first_step, run.step_seconds, run.tokens_per_second) == (20, 2, 512 * 4096 / 2)
    assert (run.chips, run.tflops_per_chip, str(run.date)) == (16, approx(410), "2027-02-03")


def test_a_batch_that_ramps_up_counts_at_its_full_size(one):
    run = one([*TOP, *(megatron(n, 900, 128) for n in range(1, 30)), *(megatron(n, 2000) for n in range(30, 35))])
    assert (run.first_step, run.sequences_per_second) == (30, 256)


def test_stalls_count_and_are_told(one):
    run = one([*TOP, *(megatron(n, 12_000 if n == 15 else 2000) for n in range(11, 21))])
    assert run.step_seconds == 3
    assert "50% above the median" in run.notes[0].text


def test_a_restart_at_another_size_is_another_run(runs):
    first, second = runs([*TOP, megatron(7, 2000), "using world size: 32", TOP[2], megatron(8, 1000)])
    assert (first.chips, first.step_seconds, second.chips, second.step_seconds) == (16, 2, 32, 1)


def test_a_log_of_skipped_steps_measured_nothing(refusal):
    assert "no step that trained" in refusal([megatron(n, 900, skipped=1) for n in (1, 2, 3)])


def test_torchtitans_old_name_and_its_validation_lines(one):
    mesh = "Building 2-D device mesh with ['dp', 'tp'], [4, 2]"
    steps = [titan(1, 400, "wps"), titan(10, 6000, "wps"), titan(15, 21_000, lead="validate "), titan(20, 6000, "wps")]
    run = one([mesh, *steps])
    assert (run.steps, run.tokens_per_second_per_chip, run.tokens_per_second) == (3, approx(6000), approx(48_000))


def test_ranks_that_lag_or_follow_one_another_are_one_run(one):
    assert one([titan(step, 6000) for step in (1, 1, 2, 3, 2, 3, 4, 4)]).steps == 4
    assert one([titan(step, 6000) for step in (*range(1, 9), *range(1, 9))]).steps == 8


def test_a_first_step_alone_is_doubted(one):
    assert "includes the warm-up" in one([titan(1, 400)]).notes[0].text


def test_maxtext_of_2023_gives_only_the_step(one):
    run = one([f"completed step: {n}, seconds: 1.500, TFLOP/s: 150.0, loss: 9.1" for n in range(8)])
    assert (run.step_seconds, run.tokens_per_second_per_chip) == (1.5, None)


def test_padding_is_not_taken_for_fewer_devices(one):
    lines = [
        f"completed step: {n}, seconds: 2.000, Tokens/s/device: 4096.0, total_weights: {49_152 + n}" for n in range(8)
    ]
    assert one(lines).chips is None
    run = one(["Num_devices: 8, shape (1, 8)", *lines])
    assert run.tokens_per_second == approx(8 * 4096)
    assert "padding, which is 25%" in run.notes[0].text
