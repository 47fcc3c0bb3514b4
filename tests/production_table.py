"""The manual's table of whole training runs beside their predictions. Run this after a new fit."""

import math
import re
from pathlib import Path
from statistics import median

from silicon_playbook import formats
from silicon_playbook.inputs.calibration import load_calibration
from silicon_playbook.inputs.catalogue import load_assumptions
from silicon_playbook.inputs.ranges import Z_90
from silicon_playbook.performance.runs.production import production_runs, slowdown_range

GENERATED = re.compile(r"(?<=<!-- Generated: python tests/production_table.py -->\n).*?(?=<!-- End -->)", re.DOTALL)
HEADER = """
| Model | Tokens | Fleet | Published chip-hours | At a benchmark's rate | Slowdown | As a real run | Error |
|---|--:|---|--:|--:|--:|--:|--:|
"""


def page():
    pages = (Path(__file__).parents[1] / "docs").glob("*.md")
    (found,) = (path for path in pages if GENERATED.search(path.read_text(encoding="utf-8")))
    return found


def table():
    runs, stated = production_runs(load_calibration()), load_assumptions()["pretraining_slowdown"].value
    rows = "".join(
        f"| {run.model} | {formats.compact(run.tokens)} "
        f"| {run.chips:,}{'' if run.states_chips else '†'} {run.accelerator.name} "
        f"| {formats.compact(run.published_chip_hours)} | {formats.compact(run.benchmark_chip_hours)} "
        f"| {run.slowdown:.2f} | {formats.compact(run.benchmark_chip_hours * stated.median)} "
        f"| {stated.median / run.slowdown - 1:+.0%} |\n".replace("| -", "| −")
        for run in runs
    )
    derived, half_width = slowdown_range(runs), math.log(stated.high / stated.median)
    inside = sum(
        abs(math.log(run.slowdown / stated.median)) <= math.hypot(half_width, Z_90 * run.log_sigma) for run in runs
    )
    before, after = (median(abs(times / run.slowdown - 1) for run in runs) for times in (1, stated.median))
    return (
        f"{HEADER}{rows}\nThe median slowdown is {derived.median:.2f}, and the runs give a range of {derived.low:.2f} "
        f"to {derived.high:.2f}. The median error is {before:.0%} at a benchmark's\nrate and {after:.0%} as a real "
        f"run, and {inside} of the {len(runs)} runs fall inside a proposal's 80% range.\n\n"
    )


if __name__ == "__main__":
    page().write_text(GENERATED.sub(table(), page().read_text(encoding="utf-8")), encoding="utf-8")
