"""Vendors' claims, held against physics and published runs."""

from collections.abc import Iterator

from silicon_playbook import formats, formulas
from silicon_playbook.demand.jobs import serving_job, training_job, training_precision
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.profile import Claim
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.inputs.workloads import RunWorkload
from silicon_playbook.performance import roofline
from silicon_playbook.performance.claims import ClaimVerdict, check_serving_claim, check_training_claim
from silicon_playbook.performance.other_networks import TRAINING_PASSES
from silicon_playbook.performance.roofline import runs_weights
from silicon_playbook.result.performance import ClaimCheck


def _verdict(claim: Claim, inputs: Inputs) -> ClaimVerdict:
    workload = next(workload for workload in inputs.profile.workloads if workload.name == claim.workload)
    accelerator, calibration, model = (
        inputs.catalogue.accelerators[claim.accelerator],
        inputs.catalogue.calibration,
        workload.model,
    )
    rate = max(claim.tokens_per_second or 0.0, claim.concurrency * 1000 / claim.tpot_ms if claim.tpot_ms else 0.0)
    runs = runs_weights if isinstance(model, Model) else roofline.peak_tflops
    supported = [name for name in workload.precisions if runs(accelerator, name)] or workload.precisions
    precision = claim.precision or min(supported, key=roofline.BYTES_PER_VALUE.__getitem__)
    if not isinstance(model, Model):
        flops = model.flops_per_sample * (TRAINING_PASSES if isinstance(workload, RunWorkload) else 1)
        share = float(
            formulas.mfu(rate, flops, claim.chips, roofline.peak_tflops(accelerator, precision) or float("inf"))
        )
        return ClaimVerdict(share, None, "plausible" if 0 < share <= 1 else "impossible", "dense peak")
    if isinstance(workload, RunWorkload):
        job = training_job(workload, model, claim.precision or training_precision(workload, accelerator) or "bf16")
        return check_training_claim(accelerator, job, claim.chips, rate, calibration)
    return check_serving_claim(
        accelerator,
        serving_job(workload, model),
        precision,
        claim.chips,
        rate,
        claim.concurrency,
        calibration,
    )


def claim_checks(inputs: Inputs) -> Iterator[ClaimCheck]:
    for claim in inputs.profile.claims:
        verdict = _verdict(claim, inputs)
        rate = f"{formats.number(claim.tokens_per_second)} tokens a second" if claim.tokens_per_second else ""
        latency = f"{formats.milliseconds(claim.tpot_ms)} a token" if claim.tpot_ms else ""
        yield ClaimCheck(
            accelerator=claim.accelerator,
            accelerator_name=inputs.catalogue.accelerators[claim.accelerator].name,
            workload=claim.workload,
            source=claim.source,
            claim=f"{formats.listing(filter(None, (rate, latency)))} on {formats.count(claim.chips, 'chip')}",
            **verdict._asdict(),
        )
