"""What sets a training job's coefficients apart, beyond its accelerator, precision and software."""

import math

from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.calibration import Calibration
from silicon_playbook.performance.coefficients import Traits, traits_of_experts, traits_of_model
from silicon_playbook.performance.roofline import BYTES_PER_VALUE, peak_tflops
from silicon_playbook.performance.training_load import TrainingJob


def traits_of_job(job: TrainingJob, accelerator: Accelerator, calibration: Calibration) -> Traits:
    of_model = traits_of_model(job.model, accelerator, calibration) | traits_of_experts(job.model)
    return of_model | _traits_of_power(job, accelerator, calibration)


def _traits_of_power(job: TrainingJob, accelerator: Accelerator, calibration: Calibration) -> Traits:
    """A GPU slows its clock to stay within its power, so one with fewer watts for each FLOP holds less of its peak."""
    tflops = peak_tflops(accelerator, job.precision)
    if accelerator.design != "gpu" or not accelerator.tdp_w or not tflops:
        return {}
    watts_per_tflops = accelerator.tdp_w / (tflops * BYTES_PER_VALUE[job.precision] / BYTES_PER_VALUE["bf16"])
    least, most = map(calibration.assume, ("least_watts_per_tflops", "ample_watts_per_tflops"))
    return {"power:gpu": math.log(min(max(watts_per_tflops, least), most) / math.sqrt(least * most))}
