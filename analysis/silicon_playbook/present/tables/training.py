"""What the Training chapter works from."""

import math

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import RlWorkload, RunWorkload
from silicon_playbook.performance.training import failing_chips
from silicon_playbook.present.tables.fleets import FLEET_COLUMNS, Fleet, fleets_in_view, indexed
from silicon_playbook.report import Report
from silicon_playbook.result.performance import ScalingPoint, TrainingDetail
from silicon_playbook.result.plans import Placement
from silicon_playbook.result.tables.frames import columns_of, frame

_SPOT_WORK_LOST = "assumptions.spot_work_lost"
_WORK = ("matmul_params", "flops_per_sample", "sequence_length", "batch_tokens", "tokens", "deadline_days")
_RUN = (
    *("matmul_share", "attention_share", "idle_chips"),
    *("chips", "side_by_side", "rounds", "data_parallel", "peak_tflops", "chip_memory_gb", "failing_chips"),
    *("spot_work_lost", "generated_tokens", "generating_tokens_per_second", "days_p10", "days_p90", "cost_per_run"),
    *("real_run_slowdown", "pilot_ratio"),
)


def _label(placement: Placement) -> str:
    assert placement.training
    chips, together = placement.training.chips_per_trial, placement.training.side_by_side
    each = f"{formats.whole(chips)} {placement.accelerator_name}"
    return f"{each} a trial, {formats.whole(together)} at a time" if together > 1 else each


class TrainingTables:
    _report: Report

    @property
    def training_work(self) -> pd.DataFrame:
        """By `workload`: the model, and the `tokens` of one run or trial, over all its epochs."""
        workloads = (w for w in self._report.inputs.profile.workloads if isinstance(w, RunWorkload))
        columns = {"workload": str, "model": str, "frozen": bool, **dict.fromkeys(_WORK, float)}
        return frame(map(_work, workloads), columns).set_index("workload")

    @property
    def runs(self) -> pd.DataFrame:
        """By `run`: a training workload on one of the fleets in view. `chips` are those of one trial."""
        columns = {**FLEET_COLUMNS, "precision": str, "layout": str, "recompute": str, "slowdown_key": str}
        columns |= dict.fromkeys(_RUN, float)
        return indexed((self._run(*found) for found in self._runs()), "run", columns)

    @property
    def step_parts(self) -> pd.DataFrame:
        """The `seconds` of each `part` of each `run`'s average step, but for the model's FLOPs."""
        parts = self.recorded_steps
        other = parts["run"].map({run: d.compute.other_seconds for run, _, d in self._runs() if d.compute})
        is_split = (parts["part"] == "compute") & other.notna()
        seconds = parts["seconds"].mask(is_split, other.astype(float))
        return parts.assign(part=parts["part"].mask(is_split, "other compute"), seconds=seconds)

    @property
    def recorded_steps(self) -> pd.DataFrame:
        """The same for the whole of each step, as the record has it."""
        rows = (
            {"run": run, "part": part, "seconds": seconds}
            for run, _, detail in self._runs()
            for part, seconds in detail.step_seconds.items()
        )
        return frame(rows, {"run": int, "part": str, "seconds": float})

    @property
    def training_memory(self) -> pd.DataFrame:
        """The `gb` that each `part` of each `run`'s state takes on a chip."""
        rows = (
            {"run": run, "part": part, "gb": gb}
            for run, _, detail in self._runs()
            for part, gb in detail.memory_gb.items()
        )
        return frame(rows, {"run": int, "part": str, "gb": float})

    @property
    def scaling(self) -> pd.DataFrame:
        """Each `run` on other numbers of `chips`, with the `same_batch` or with one that grows with the fleet."""
        rows = (
            vars(point) | {"run": run, "same_batch": same_batch}
            for run, _, detail in self._runs()
            for same_batch, points in ((True, detail.strong_scaling), (False, detail.weak_scaling))
            for point in points
        )
        return frame(rows, {"run": int, "same_batch": bool, **columns_of(ScalingPoint)})

    @property
    def failures(self) -> pd.Series:
        """The assumed `chip_hours_between_failures`, `checkpoint_seconds` and `restart_seconds`."""
        names = ("chip_hours_between_failures", "checkpoint_seconds", "restart_seconds")
        return pd.Series({name: self._report.inputs.catalogue.calibration.assume(name) for name in names})

    @property
    def recorded_runs(self) -> pd.DataFrame:
        """By `run`: the record's own answers, which the cells are held against."""
        rows = (
            vars(fleet.placement)
            | {"run": run, "tokens_per_second": detail.tokens_per_second_per_trial, "goodput": detail.goodput}
            | {"generating_days": detail.generating and detail.generating.days}
            | {"benchmark_mfu": fleet.placement.benchmark_mfu or fleet.placement.mfu}
            for run, fleet, detail in self._runs()
        )
        figures = ("tokens_per_second", "mfu", "benchmark_mfu", "goodput", "generating_days", "days")
        return indexed(rows, "run", dict.fromkeys(figures, float))

    def _runs(self) -> list[tuple[int, Fleet, TrainingDetail]]:
        fleets = enumerate(fleets_in_view(self._report, True, _label))
        return [(run, fleet, fleet.placement.training) for run, fleet in fleets if fleet.placement.training]

    def _run(self, run: int, fleet: Fleet, detail: TrainingDetail) -> dict[str, object]:
        report, placement, stage = self._report, fleet.placement, detail.generating
        catalogue, workload = report.inputs.catalogue, report.workload(placement.workload)
        # Experts are spread over chips that the other degrees already count.
        at_work = math.prod(degree for way, degree in detail.layout.items() if way != "expert")
        return {
            **fleet.row,
            **vars(detail),
            **(vars(detail.compute) if detail.compute else {}),
            "run": run,
            "chips": detail.chips_per_trial,
            "idle_chips": detail.chips_per_trial - at_work,
            "layout": formats.layout(detail.layout),
            "data_parallel": detail.layout["data"],
            "failing_chips": failing_chips(
                catalogue.accelerators[placement.accelerator], at_work, catalogue.calibration
            ),
            "spot_work_lost": report.result.variable(_SPOT_WORK_LOST).value
            if placement.procurement == "spot"
            else None,
            "generated_tokens": workload.rollouts.median * workload.output_tokens.median
            if isinstance(workload, RlWorkload)
            else None,
            "generating_tokens_per_second": stage and stage.replicas * stage.output_tokens_per_second,
            "days_p10": detail.days_interval.low,
            "days_p90": detail.days_interval.high,
            "cost_per_run": next((unit.amount for unit in placement.unit_costs if unit.id == "run"), None),
        }


def _work(workload: RunWorkload) -> dict[str, object]:
    model = workload.model
    if isinstance(workload, RlWorkload):
        tokens = workload.rollouts.median * (workload.input_tokens.median + workload.output_tokens.median)
    else:
        tokens = workload.tokens.median * workload.epochs
    sizes = (
        {"matmul_params": model.matmul_params, "sequence_length": workload.sequence_length}
        if isinstance(model, Model)
        else {"flops_per_sample": model.flops_per_sample, "sequence_length": 1}
    )
    return {
        "workload": workload.name,
        "model": model.name,
        "frozen": workload.method != "full",
        "batch_tokens": workload.global_batch_tokens,
        "tokens": tokens,
        "deadline_days": workload.deadline_days,
        **sizes,
    }
