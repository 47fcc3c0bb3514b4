"""The gate for an accelerator that runs none of the precisions that a workload accepts."""

from typing import get_args

from silicon_playbook import formats
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.inputs.workloads import RunWorkload, Workload
from silicon_playbook.performance.roofline import BYTES_PER_VALUE, peak_tflops, runs_weights
from silicon_playbook.scenario.limits import Rejection

_TRAINED_IN: tuple[Precision, ...] = ("bf16", "fp16", "fp8")


def precision_rejection(accelerator: Accelerator, workload: Workload, is_named: bool) -> Rejection | None:
    """Only for an accelerator that the profile names is another precision worth proposing."""
    trains = isinstance(workload, RunWorkload)
    may_widen = isinstance(workload.model, Model) and not trains
    known: tuple[Precision, ...] = _TRAINED_IN if trains else get_args(Precision)
    usable = [name for name in known if (runs_weights if may_widen else peak_tflops)(accelerator, name)]
    accepted = [name for name in workload.precisions if name in known]
    if not (usable and accepted) or set(usable) & set(accepted):
        return None
    reason = f"it has no {formats.listing(map(formats.precision, accepted), 'or')} arithmetic"
    if may_widen and accelerator.bf16_tflops:
        reason += ", and its software is not known to run such weights without it"
    size = min(BYTES_PER_VALUE[name] for name in accepted)
    nearest = min(usable, key=lambda name: (BYTES_PER_VALUE[name] < size, abs(BYTES_PER_VALUE[name] - size)))
    lifted_by = (f"workloads.{workload.name}.precisions", (*workload.precisions, nearest))
    return Rejection("capability", reason, lifted_by if is_named else None)
