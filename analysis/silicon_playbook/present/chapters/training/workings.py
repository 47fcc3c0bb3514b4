"""The recorded rate, MFU and days with the numbers put in, for books whose cells do not work them out."""

from typing import Any

from silicon_playbook import formats
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.chapters.training.runs import recorded
from silicon_playbook.report import Report


def arithmetic(report: Report) -> Html:
    return blocks.join(*(_arithmetic(report, run) for run in show.rows(recorded(report).query("leading"))))


def _arithmetic(report: Report, run: Any) -> Html:
    flops = next(summary.flops_per_token for summary in report.result.workloads if summary.name == run.workload)
    rate, rounds = formats.number(run.tokens_per_second, 4), run.rounds > 1
    peak = blocks.accelerator_link(f"{formats.number(run.peak_tflops, 4)} TFLOPS", run.accelerator)
    updating = formats.days(run.days - (run.generating_days or 0))
    return blocks.folded(
        f"{formats.quoted(run.workload)} on {run.accelerator_name}",
        blocks.formula(
            "MFU",
            f"{run.unit}s a second × FLOPs a {run.unit} ÷ (chips × dense peak)",
            blocks.join(f"{rate} × {formats.compact(flops, 4)} ÷ ({formats.whole(run.chips)} × ", peak, ")"),
            formats.percent(run.mfu, 3),
        ),
        blocks.formula(
            "Time updating" if run.generating_days else "Time",
            f"{run.unit}s{' × rounds of trials' if rounds else ''} ÷ ({run.unit}s a second × share "
            "of time not lost to failures and checkpoints)",
            f"{formats.compact(run.tokens, 4)}{f' × {run.rounds:.0f}' if rounds else ''} "
            f"÷ ({rate} × {formats.percent(run.goodput, 3)})",
            updating,
        ),
        _generating(run, updating) if run.generating_days else None,
        blocks.note(blocks.link("How far the model misses published runs", "evidence.html#accuracy")),
        anchor=blocks.anchor("workings", run.workload),
    )


def _generating(run: Any, updating: str) -> Html:
    generating = formats.days(run.generating_days)
    return blocks.join(
        blocks.formula(
            "Time generating",
            "tokens in all the answers ÷ tokens a second for the fleet",
            f"{formats.compact(run.generated_tokens, 4)} ÷ {formats.number(run.generating_tokens_per_second, 4)}",
            generating,
        ),
        blocks.formula("Time", "updating + generating", f"{updating} + {generating}", formats.days(run.days)),
    )
