import subprocess
import sys

from silicon_playbook.inputs.examples import EXAMPLES_DIR

GOOD = (EXAMPLES_DIR / "frontier-70b.yaml").read_text(encoding="utf-8")


def check(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "silicon_playbook", "check", *files]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_lists_the_problems_of_every_profile_with_status_2(tmp_path):
    done = check(tmp_path, a=GOOD.replace("budget", "budgit").replace("1.45", "0.5"), b=GOOD, c="")
    first, second, third = done.stderr.splitlines()
    assert done.returncode == 2
    assert first.startswith("a, line 11: finance.budgit: unknown key 'budgit'; did you mean 'budget'?")
    assert second == "a, line 21: facility.pue: expected at least 1 and at most 10, not '0.5'"
    assert third.startswith("c, line 1: is empty")
    assert done.stdout.startswith("b: OK (frontier-70b; 2 workloads")


def test_warnings_have_their_place_and_do_not_fail(tmp_path):
    done = check(tmp_path, a=GOOD.replace("h100-sxm", "H100"), b=GOOD)
    assert done.returncode == 0
    assert "Warning: a, line 18: team.incumbent: 'H100' was taken as" in done.stderr
    assert "share one history" in done.stderr


def test_warns_of_a_pilot_that_an_analysis_would_set_aside(tmp_path):
    profile = """
        proposal: {title: %s}
        workloads: [{name: tune, kind: finetuning, model: llama-3.1-8b, tokens: 1B}]
        pilots: [{workload: tune, accelerator: h200, chips: 8, tokens_per_second: %s}]
    """
    done = check(tmp_path, a=profile % ("A", "7M"), b=profile % ("B", "70k"))
    (warning,) = done.stderr.splitlines()
    assert done.returncode == 0
    assert warning.startswith("Warning: a: The pilot of")
    assert "(pilots.0) is set aside and proves nothing, as its speed is beyond physics" in warning
