"""The time for a token at one load, in parts, with the terms that it is made of."""

from dataclasses import replace
from typing import NamedTuple

from silicon_playbook.demand.jobs import InferenceWorkload, serving_job
from silicon_playbook.formulas import compute_time_ms
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.performance import other_networks
from silicon_playbook.performance.batching import TokenTiming
from silicon_playbook.performance.server import Server, server_of
from silicon_playbook.performance.serving import ReplicaCurve, ServingJob
from silicon_playbook.performance.serving_load import ServingLoad, load_of
from silicon_playbook.performance.serving_step import decode_step
from silicon_playbook.performance.sram import tokens_gained
from silicon_playbook.result.performance import DecodeStep, LayerCrossing, TokenTime
from silicon_playbook.supply.services import Service

_OF_A_STEP = ("weights", "kv", "compute")


class Predicted(NamedTuple):
    parts_ms: dict[str, float]
    """With any pilot's correction."""
    terms: TokenTime
    ttft_shares: dict[str, float]
    """Of the time to the first token, by part."""

    @property
    def tpot_ms(self) -> float:
        return sum(self.parts_ms.values())


def predicted_at(
    workload: InferenceWorkload, accelerator: Accelerator, curve: ReplicaCurve, users: int, calibration: Calibration
) -> Predicted:
    """From the model itself, and not from the points of the curve, so that the terms give the time exactly."""
    model = workload.model
    if isinstance(model, Model):
        job = replace(serving_job(workload, model), speculative=curve.speculates)
        server = server_of(accelerator, model, curve.precision, calibration)
        parts_ms, terms, ttft_shares = _decoding(server, job, curve, users)
    else:
        parts_ms, terms, ttft_shares = _passing(accelerator, model, curve, users, calibration)
    ratio = float(curve.correction(sum(parts_ms.values())))
    own = {"chips": int(curve.replica.chips), "precision": curve.precision, "pilot_ratio": ratio}
    corrected = {part: ms * ratio for part, ms in parts_ms.items()}
    return Predicted(corrected, terms.model_copy(update=own), ttft_shares)


def service_token_time(service: Service, actual_over_predicted: float, calibration: Calibration) -> TokenTime | None:
    speed, workload = service.speed, service.workload
    if speed.tpot_ms is None:
        return None
    if speed.is_timed or speed.curve is None:
        chips, precision = (speed.curve.chips, speed.curve.precision) if speed.curve else (None, None)
        terms = TokenTime(chips=chips, precision=precision, measured_ms=speed.tpot_ms)
    else:
        terms = predicted_at(workload, service.accelerator, speed.curve, 1, calibration).terms
    return terms.model_copy(update={"actual_over_predicted": actual_over_predicted})


def _decoding(server: Server, job: ServingJob, curve: ReplicaCurve, users: int) -> Predicted:
    load = load_of(job, curve.precision, curve.tp, server.calibration)
    timing = server.timing(job, load, curve.replica, curve.pools, users)
    parts_ms = {part: MS_PER_SECOND * float(seconds) for part, seconds in timing.tpot_parts.items()}
    if not timing.drafted:
        parts_ms.pop("drafting", None)
    if server.fit_name == "sram":
        gained = float(tokens_gained(timing.drafted, server.fitted))
        terms, worked = TokenTime(crossing=_crossing(server, load), tokens_per_step=gained), {"layer overhead"}
    else:
        terms, worked = _step(server, load, curve, timing), set(_OF_A_STEP)
    overheads_ms = {part: ms for part, ms in parts_ms.items() if part not in worked}
    ttft_shares = {part: float(seconds / timing.ttft) for part, seconds in timing.ttft_parts.items()}
    return Predicted(parts_ms, terms.model_copy(update={"overheads_ms": overheads_ms}), ttft_shares)


def _step(server: Server, load: ServingLoad, curve: ReplicaCurve, timing: TokenTiming) -> TokenTime:
    replica, fitted = curve.replica, server.fitted
    work = decode_step(server.chip, load, replica, timing.decoding, timing.drafted, fitted)
    flops = load.trunk_flops + load.expert_flops
    # The experts have shares of their own, so those of all the weights are blends.
    slowed = load.trunk_flops / fitted["matmul"] + load.expert_flops / fitted["expert_matmul"]
    matmul = flops / slowed if slowed else fitted["matmul"]
    step = DecodeStep(
        drafted_tokens=float(timing.drafted),
        trunk_gb=load.trunk_bytes / GIGA,
        experts_gb=load.expert_bytes / GIGA,
        routed_share=load.routed_share,
        routing_evenness=fitted["routing_evenness"],
        weights_efficiency=work.weights_read_bytes / (work.reading * server.chip.bandwidth * replica.tp),
        kv_efficiency=fitted["kv_bandwidth"],
        layer_flops=flops,
        matmul_efficiency=matmul,
        other_ms_per_token=MS_PER_SECOND * work.matmul / work.tokens
        - compute_time_ms(flops, server.tflops, replica.tp, matmul),
        attention_ms_per_token=MS_PER_SECOND * work.attention / work.tokens,
        requests=float(timing.decoding) if curve.is_disaggregated else None,
    )
    return TokenTime(step=step, tokens_per_step=float(work.gained))


def _crossing(server: Server, load: ServingLoad) -> LayerCrossing:
    return LayerCrossing(
        layers=load.layers,
        layer_us=server.fitted["layer_us"],
        flops_per_layer=(load.trunk_flops + load.expert_flops) / load.layers,
        width_exponent=server.fitted["width_exponent"],
    )


def _passing(
    accelerator: Accelerator, network: OtherNetwork, curve: ReplicaCurve, users: int, calibration: Calibration
) -> Predicted:
    parts = other_networks.pass_ms(accelerator, network, curve.precision, curve.chips, users, calibration)
    parts_ms = {part: float(ms) for part, ms in parts.items()}
    step = DecodeStep(
        drafted_tokens=0,
        trunk_gb=network.memory_gb,
        experts_gb=0,
        routed_share=0,
        routing_evenness=1,
        weights_efficiency=calibration.assume("other_bandwidth"),
        kv_efficiency=1,
        layer_flops=network.flops_per_sample,
        matmul_efficiency=other_networks.matmul_efficiency(accelerator, calibration),
        other_ms_per_token=0,
        attention_ms_per_token=0,
    )
    overheads_ms = {part: ms for part, ms in parts_ms.items() if part not in _OF_A_STEP}
    return Predicted(parts_ms, TokenTime(step=step, overheads_ms=overheads_ms), {})
