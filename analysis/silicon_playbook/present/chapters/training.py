"""Training: how long, on how many chips, at what MFU, and where the time goes."""

from collections.abc import Callable
from dataclasses import dataclass

from silicon_playbook import formats
from silicon_playbook.inputs.workloads import RlWorkload, RunWorkload
from silicon_playbook.present import blocks, summary
from silicon_playbook.present.blocks import Html, Row
from silicon_playbook.present.charts import training as charts
from silicon_playbook.present.report import Report
from silicon_playbook.result.performance import TrainingDetail
from silicon_playbook.result.plans import Placement

_MOST_IN_THE_ANSWER = 3


@dataclass(frozen=True)
class _Run:
    """A workload in the leading plan, and on each accelerator in view."""

    workload: RunWorkload
    placement: Placement
    detail: TrainingDetail
    alternatives: list[tuple[Placement, TrainingDetail]]


def _runs(report: Report) -> list[_Run]:
    runs = []
    for workload in report.inputs.profile.workloads:
        found = [(each, each.training) for each in report.alternatives(workload.name) if each.training]
        if found and isinstance(workload, RunWorkload):
            runs.append(_Run(workload, *found[0], found))
    return runs


def _for_each(report: Report, part: Callable[[Report, _Run], Html]) -> Html:
    return blocks.sections({run.workload.name: part(report, run) for run in _runs(report)})


def answer(report: Report) -> Html:
    runs = _runs(report)
    if not runs:
        return blocks.lead("No plan in view has a training run.")
    if len(runs) > _MOST_IN_THE_ANSWER:
        tightest = max(runs, key=lambda run: (run.placement.days or 0) / run.workload.deadline_days)
        return blocks.lead(f"Of {len(runs)} training workloads, one is nearest its deadline.", _finding(tightest))
    over = None if report.result.best else "These figures are for the best plan over the budget."
    return blocks.lead(*map(_finding, runs), over)


def _finding(run: _Run) -> str:
    placement, detail = run.placement, run.detail
    chips = formats.whole(detail.chips_per_trial * detail.side_by_side)
    each = formats.count(detail.chips_per_trial, "chip")
    split = f" It runs {detail.side_by_side} trials at a time, on {each} each." if detail.side_by_side > 1 else ""
    if detail.generating:
        split += f" Generating the rollouts takes {formats.days(detail.generating.days)} of that."
    mfu = f"{formats.percent(placement.mfu or 0)} MFU{' while updating' if detail.generating else ''}"
    return (
        f"A {'sweep' if run.workload.kind == 'sweep' else 'run'} of "
        f"{formats.quoted(run.workload.name)} takes "
        f"{formats.days(placement.days or 0)} on {chips} {placement.accelerator_name} at "
        f"{mfu}, against a deadline of "
        f"{formats.days(run.workload.deadline_days)}.{split}"
    )


def time_to_train(report: Report) -> Html:
    tables = _for_each(report, _comparison)
    return tables and tables + blocks.note(
        "MFU is the share of the chips’ dense peak that goes into the model’s own arithmetic.",
        "For reinforcement learning, MFU and the step are those of updating, and the time includes generating."
        if any(run.detail.generating for run in _runs(report))
        else None,
        "Times include failures and checkpoints. Costs leave out porting.",
        "Each fleet is sized to meet the deadline with "
        f"{formats.percent(report.inputs.profile.finance.confidence)} confidence,",
        "so a less certain speed needs more chips.",
        _usual_mfu(report),
    )


def _usual_mfu(report: Report) -> str | None:
    shown = dict.fromkeys(placement.platform for run in _runs(report) for placement, _ in run.alternatives)
    platforms = (report.inputs.catalogue.platforms[name] for name in shown)
    usual = [f"{platform.name} ({platform.usual_mfu})" for platform in platforms if platform.usual_mfu]
    return f"For comparison, undated rules of thumb for MFU: {formats.listing(usual)}." if usual else None


def _comparison(report: Report, run: _Run) -> Html:
    rows = []
    for placement, detail in run.alternatives:
        interval = detail.days_interval
        cost = next((unit.amount for unit in placement.unit_costs if unit.id == "run"), None)
        cells = [
            blocks.detail(placement.accelerator_name, summary.procurement(placement)),
            formats.whole(detail.chips_per_trial * detail.side_by_side),
            blocks.detail(
                formats.days(placement.days or 0),
                formats.between(formats.days(interval.low), formats.days(interval.high)),
            ),
            blocks.detail(
                formats.percent(placement.mfu or 0),
                placement.precision and formats.precision(placement.precision),
            ),
            None if cost is None else report.money(cost),
            blocks.grade_badge(placement.grade),
        ]
        rows.append(Row(cells, highlight=placement is run.placement and bool(report.result.best)))
    kind = "sweep" if run.workload.kind == "sweep" else "run"
    header = ["Accelerator", "Chips", "Time, with 80% range", "MFU", f"Cost a {kind}", "Evidence"]
    return blocks.table(f"The same {kind} on each shortlisted accelerator", header, rows, numeric=range(1, 5))


def step(report: Report) -> Html:
    return _for_each(report, _step)


def _step(report: Report, run: _Run) -> Html:
    steps = {charts.trial_label(placement, detail): detail.step_seconds for placement, detail in run.alternatives}
    rows = (
        [
            charts.trial_label(placement, detail),
            formats.layout(detail.layout),
            "No" if detail.recompute == "none" else formats.capitalised(detail.recompute),
            blocks.detail(
                formats.gigabytes(sum(detail.memory_gb.values()))
                + (f" of {formats.gigabytes(detail.chip_memory_gb)}" if detail.chip_memory_gb else ""),
                "; ".join(
                    f"{formats.part_name(part)} {formats.gigabytes(size)}"
                    for part, size in detail.memory_gb.items()
                    if size
                ),
            ),
        ]
        for placement, detail in run.alternatives
    )
    header = ["Fleet", "Parallelism", "Recomputation", "Memory on each chip"]
    layouts = blocks.table("The fastest layout that fits", header, rows)
    return charts.step_breakdown(steps).html() + blocks.folded("Layouts and memory", layouts)


def scaling(report: Report) -> Html:
    return _for_each(report, _scaling)


def _scaling(report: Report, run: _Run) -> Html:
    if len(run.detail.strong_scaling) < 2:
        return blocks.NOTHING
    return charts.scaling(run.placement, run.detail).html()


def arithmetic(report: Report) -> Html:
    return blocks.join(*(_arithmetic(report, run) for run in _runs(report)))


def _arithmetic(report: Report, run: _Run) -> Html:
    workload, placement, detail = run.workload, run.placement, run.detail
    unit = report.unit_of_work(workload.name)
    flops = next(summary.flops_per_token for summary in report.result.workloads if summary.name == workload.name)
    rate = formats.number(detail.tokens_per_second_per_trial, 4)
    tokens = formats.compact(workload.tokens.median * workload.epochs, 4)
    rounds = detail.rounds > 1
    peak = blocks.accelerator_link(f"{formats.number(detail.peak_tflops, 4)} TFLOPS", placement.accelerator)
    return blocks.folded(
        f"{formats.quoted(workload.name)} on {placement.accelerator_name}",
        blocks.formula(
            "Rate",
            f"{unit}s in a batch ÷ the time of a step",
            f"{formats.whole(workload.global_batch_tokens)} ÷ {formats.number(sum(detail.step_seconds.values()), 4)} s",
            f"{rate} {unit}s a second",
        ),
        blocks.formula(
            "MFU",
            f"rate × FLOPs a {unit} ÷ (chips × dense peak)",
            blocks.join(
                f"{rate} × {formats.compact(flops, 4)} ÷ ({formats.whole(detail.chips_per_trial)} × ",
                peak,
                ")",
            ),
            formats.percent(placement.mfu or 0, 3),
        ),
        blocks.formula(
            "Time updating" if detail.generating else "Time",
            f"{unit}s{' × rounds of trials' if rounds else ''} ÷ (rate × share "
            "of time not lost to failures and checkpoints)",
            f"{tokens}{f' × {detail.rounds}' if rounds else ''} ÷ ({rate} × {formats.percent(detail.goodput, 3)})",
            formats.days((placement.days or 0) - (detail.generating.days if detail.generating else 0)),
        ),
        _generating(run),
        blocks.note(
            f"{formats.count(detail.side_by_side, 'trial')} at a time, each on "
            f"{formats.count(detail.chips_per_trial, 'chip')}."
            if workload.trials > 1
            else None,
            f"The fleet carries {detail.concurrent_runs} of these at once." if detail.concurrent_runs > 1 else None,
            blocks.link("How far the model misses published runs", "evidence.html#accuracy"),
        ),
        anchor=blocks.anchor("workings", workload.name),
    )


def _generating(run: _Run) -> Html:
    workload, stage, days = run.workload, run.detail.generating, run.placement.days or 0
    if stage is None or not isinstance(workload, RlWorkload):
        return blocks.NOTHING
    tokens = f"{formats.compact(workload.rollouts.median, 4)} × {formats.compact(workload.output_tokens.median, 4)}"
    return blocks.join(
        blocks.formula(
            "Time generating",
            "rollouts × tokens in an answer ÷ (replicas × tokens a second for each)",
            f"{tokens} ÷ ({formats.whole(stage.replicas)} × {formats.number(stage.output_tokens_per_second, 4)})",
            formats.days(stage.days),
        ),
        blocks.formula(
            "Time",
            "updating + generating",
            f"{formats.days(days - stage.days)} + {formats.days(stage.days)}",
            formats.days(days),
        ),
        blocks.note(
            "The same chips do both. To generate, they form replicas of",
            f"{formats.count(stage.chips_per_replica, 'chip')} at {formats.precision(stage.precision)}.",
        ),
    )
