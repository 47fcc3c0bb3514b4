"""What the Latency chapter works from."""

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.demand.jobs import serving_job
from silicon_playbook.demand.replicas import forward_flops_per_token
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import EdgeWorkload, RequestWorkload, RunWorkload, Workload
from silicon_playbook.performance.chip import holds_weights_in_sram
from silicon_playbook.performance.roofline import BYTES_PER_VALUE, weights_gb
from silicon_playbook.performance.serving_load import usual_kv_precision
from silicon_playbook.present.tables.fleets import FLEET_COLUMNS, Fleet, fleets_in_view, indexed
from silicon_playbook.report import Report
from silicon_playbook.result.costs import UnitCost
from silicon_playbook.result.performance import DecodeStep, LayerCrossing, ServingDetail, SpeedPoint, TokenTime
from silicon_playbook.result.plans import Placement
from silicon_playbook.result.tables.frames import columns_of, frame

_UNIT_COSTS = ("million_output_tokens", "million_requests", "device_year")
"""The first of these that a placement has is the one that Latency gives."""

_FIGURES = (
    *("chips", "stages", "groups", "flops_per_token", "concurrency", "share_of_chip", "bandwidth_gb_s", "peak_tflops"),
    *("active_params", "bytes_per_param", "network_gb", "context_tokens", "kv_bytes_per_value", "state_gb"),
    *("tokens_per_step", "measured_ms", "pilot_ratio", "actual_over_predicted", "tpot_without_speculation_ms"),
    *(
        "tpot_p10_ms",
        "tpot_p90_ms",
        "limit_ms",
        "ttft_ms",
        "ttft_limit_ms",
        "intensity_flops_per_byte",
        "compute_bound_batch",
    ),
    *("stored_weights_gb", "kv_cache_gb", "memory_gb", "output_tokens_per_second", "tco", "units"),
)


def _label(placement: Placement) -> str:
    if placement.chips is None:
        return placement.label
    chips = placement.chips_per_replica or 1
    name = placement.accelerator_name if chips == 1 else f"{formats.whole(chips)} × {placement.accelerator_name}"
    return f"{name} at {formats.precision(placement.precision)}" if placement.precision else name


def _limit_ms(workload: RequestWorkload | EdgeWorkload) -> float | None:
    """On the time for a token or a frame."""
    limits = [workload.max_tpot_ms]
    if isinstance(workload, EdgeWorkload) and workload.frames_per_second:
        limits.append(MS_PER_SECOND / workload.frames_per_second)
    return min(filter(None, limits), default=None)


def _terms(placement: Placement) -> TokenTime:
    """A record that kept no terms has only the parts of the time, with every correction already in them."""
    if placement.token_time:
        return placement.token_time
    detail = placement.serving if placement.chips else None
    whole = {"as recorded": placement.tpot_ms} if placement.tpot_ms else {}
    return TokenTime(
        chips=placement.chips_per_replica if placement.chips else None,
        precision=placement.precision,
        overheads_ms=detail.tpot_parts_ms if detail else whole,
        actual_over_predicted=detail.share_of_chip if detail else 1.0,
    )


class ServingTables:
    _report: Report

    @property
    def replicas(self) -> pd.DataFrame:
        """By `replica`: one copy of a served model on one of the accelerators in view, a device, or a service."""
        words = dict.fromkeys(("precision", "layout", "cost_id", "cost_of"), str)
        flags = dict.fromkeys(("is_service", "has_speed", "in_sram"), bool)
        columns = {**FLEET_COLUMNS, **words, **flags, **dict.fromkeys(_FIGURES, float)}
        return indexed((self._replica(*found) for found in self._replicas()), "replica", columns)

    @property
    def decode_steps(self) -> pd.DataFrame:
        """By `replica`, for chips with off-chip memory: the experts, and the fitted efficiencies.

        `shared_stored` and `experts_stored` are the sizes in memory over the sizes at `bytes_per_param`.
        """
        rows = (
            vars(terms.step) | _storage(self._report.workload(placement.workload), terms) | {"replica": replica}
            for replica, (placement, _), terms in self._replicas()
            if terms.step
        )
        fitted = {name: kind for name, kind in columns_of(DecodeStep).items() if not name.endswith("_gb")}
        sizes = dict.fromkeys(("expert_params", "shared_stored", "experts_stored"), float)
        return indexed(rows, "replica", fitted | sizes)

    @property
    def layer_crossings(self) -> pd.DataFrame:
        """By `replica`, for machines that serve from on-chip memory: the layers, and the fitted time for one."""
        rows = (vars(terms.crossing) | {"replica": replica} for replica, _, terms in self._replicas() if terms.crossing)
        return indexed(rows, "replica", columns_of(LayerCrossing))

    @property
    def overheads(self) -> pd.DataFrame:
        """By `replica`: the `ms` that the fitted model adds to each token, by `part`."""
        rows = (
            {"replica": replica, "part": part, "ms": ms}
            for replica, _, terms in self._replicas()
            for part, ms in terms.overheads_ms.items()
        )
        return indexed(rows, "replica", {"part": str, "ms": float})

    @property
    def worker_pools(self) -> pd.DataFrame:
        """By `replica`, for a language model on chips: a row for its one pool, or one each for prefill and decoding."""
        rows = (
            {"replica": replica, "scale_up_domain": placement.serving.scale_up_domain} | pool
            for replica, (placement, _), terms in self._replicas()
            if placement.serving and placement.chips and terms.step and placement.serving.ttft_parts_ms
            for pool in _pools(placement.serving, placement.chips_per_replica or 1)
        )
        counts = ("workers", "chips_per_worker", "tensor", "pipeline", "expert", "scale_up_domain", "transfer_gb")
        return indexed(rows, "replica", {"stage": str, **dict.fromkeys(counts, float)})

    @property
    def first_token_parts(self) -> pd.DataFrame:
        """By `replica`: the `ms` to the first token, by `part`."""
        rows = (
            {"replica": replica, "part": part, "ms": ms}
            for replica, (placement, _), _ in self._replicas()
            if placement.serving and placement.chips
            for part, ms in placement.serving.ttft_parts_ms.items()
        )
        return indexed(rows, "replica", {"part": str, "ms": float})

    @property
    def load_curves(self) -> pd.DataFrame:
        """Each `replica`'s speed and cost at every `concurrency`."""
        rows = (
            vars(point) | {"replica": replica}
            for replica, (placement, _), _ in self._replicas()
            if placement.serving and placement.chips
            for point in placement.serving.curve
        )
        return frame(rows, {"replica": int, **columns_of(SpeedPoint)})

    @property
    def recorded_replicas(self) -> pd.DataFrame:
        """By `replica`: the record's own answers, which the cells are held against."""
        rows = (
            {
                "replica": replica,
                "floor_ms": placement.bandwidth_floor_ms if terms.chips else None,
                "tpot_ms": placement.tpot_ms,
                "ridge": placement.serving.ridge_flops_per_byte if placement.serving and placement.chips else None,
                "unit_cost": cost.amount if (cost := _unit_cost(placement)) else None,
            }
            for replica, (placement, _), terms in self._replicas()
        )
        return indexed(rows, "replica", dict.fromkeys(("floor_ms", "tpot_ms", "ridge", "unit_cost"), float))

    def _replicas(self) -> list[tuple[int, Fleet, TokenTime]]:
        fleets = enumerate(fleets_in_view(self._report, False, _label))
        return [(replica, fleet, _terms(fleet.placement)) for replica, fleet in fleets]

    def _replica(self, replica: int, fleet: Fleet, terms: TokenTime) -> dict[str, object]:
        report, placement = self._report, fleet.placement
        workload, cost = report.workload(placement.workload), _unit_cost(placement)
        accelerator = report.inputs.catalogue.accelerators.get(placement.accelerator) if terms.chips else None
        assert not isinstance(workload, RunWorkload)
        return {
            **fleet.row,
            **vars(terms),
            **(_sizes(workload, terms.precision) if terms.precision else {}),
            **_load(report, placement),
            "replica": replica,
            "is_service": placement.chips is None,
            "has_speed": placement.has_speed,
            "in_sram": accelerator is not None and holds_weights_in_sram(accelerator),
            "bandwidth_gb_s": accelerator and accelerator.memory_bandwidth_gb_s,
            "limit_ms": _limit_ms(workload),
            "ttft_limit_ms": workload.max_ttft_ms,
            "cost_id": cost and cost.id,
            "cost_of": cost and cost.label,
            "units": cost and cost.quantity,
        }


def _pools(detail: ServingDetail, chips: int) -> list[dict[str, object]]:
    if not (split := detail.disaggregation):
        return [{"stage": "both", "workers": 1, "chips_per_worker": chips, **detail.layout}]
    return [
        {"stage": "prefill", **vars(split.prefill), **split.prefill.layout, "transfer_gb": split.transfer_gb},
        {"stage": "decode", **vars(split.decode), **split.decode.layout},
    ]


def _unit_cost(placement: Placement) -> UnitCost | None:
    costs = {cost.id: cost for cost in placement.unit_costs}
    return next((costs[name] for name in _UNIT_COSTS if name in costs), None)


def _sizes(workload: RequestWorkload | EdgeWorkload, precision: Precision) -> dict[str, object]:
    model = workload.model
    if not isinstance(model, Model):
        return {"network_gb": model.memory_gb, "flops_per_token": model.flops_per_sample}
    job = serving_job(workload, model)
    return {
        "active_params": model.active_params,
        "flops_per_token": forward_flops_per_token(workload),
        "bytes_per_param": BYTES_PER_VALUE[precision],
        "context_tokens": job.input_tokens + job.output_tokens / 2,
        "kv_bytes_per_value": BYTES_PER_VALUE[usual_kv_precision(precision)],
        "state_gb": model.state_bytes / GIGA,
    }


def _storage(workload: Workload, terms: TokenTime) -> dict[str, object]:
    model, step = workload.model, terms.step
    if not (isinstance(model, Model) and step and terms.precision):
        return {"shared_stored": 1}
    shared_gb = weights_gb(model.active_params - step.routed_share * model.expert_params, terms.precision)
    stored: dict[str, object] = {"shared_stored": step.trunk_gb / shared_gb}
    if not model.expert_params:
        return stored
    experts_stored = step.experts_gb / weights_gb(model.expert_params, terms.precision)
    return {**stored, "expert_params": model.expert_params, "experts_stored": experts_stored}


def _load(report: Report, placement: Placement) -> dict[str, object]:
    """A service's load is its provider's, so only the doubt in its speed is known."""
    detail, expected_ms = placement.serving, placement.tpot_ms
    if detail is None or placement.chips is None:
        speed = report.speed(placement)
        low, high = (speed.value / speed.high, speed.value / speed.low) if speed else (1, 1)
        spread = {"tpot_p10_ms": expected_ms * low, "tpot_p90_ms": expected_ms * high} if expected_ms else {}
        return {"stages": _terms(placement).chips, "groups": 1, "share_of_chip": 1, **spread}
    return vars(detail) | {
        "stages": detail.layout["pipeline"],
        "groups": (_terms(placement).chips or 1) / (detail.layout["tensor"] * detail.layout["pipeline"]),
        "layout": formats.layout(detail.layout),
        "stored_weights_gb": detail.weights_gb,
        "tpot_p10_ms": detail.tpot_interval_ms.low,
        "tpot_p90_ms": detail.tpot_interval_ms.high,
    }
