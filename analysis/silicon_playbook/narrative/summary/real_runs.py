"""What a plan's training times owe to the gap between a benchmark and a real run."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan


def real_runs(report: Report, best: Plan) -> Iterator[str]:
    trained = [(placement, placement.training) for placement in best.placements if placement.training]
    for key in dict.fromkeys(detail.slowdown_key for _, detail in trained if detail.slowdown_key):
        slowdown = report.result.variable(key)
        if slowdown.basis != "profile":
            yield (
                f"A real run is taken to last {formats.number(slowdown.value, 2)} times as long as a tuned benchmark "
                f"suggests. If your own runs show otherwise, set {key}."
            )
    for placement, detail in trained:
        rivals = report.alternatives(placement.workload)
        if (
            detail.pilot_ratio
            and not detail.slowdown_key
            and any(one.training and one.training.slowdown_key for one in rivals)
        ):
            yield (
                f"Your pilot sets the speed of {formats.quoted(placement.workload)} on {placement.accelerator_name}, "
                "while other accelerators carry a real run’s slowdown. If it timed only a few steady steps, that "
                "flatters it: give it whole_run: false."
            )
