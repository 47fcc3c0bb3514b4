"""What a reader must know of each workload's model to trust its figures."""

from collections.abc import Iterator

from silicon_playbook import formats
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.workloads import RequestWorkload, beyond_context, unit_of_work
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan


def beyond_contexts(report: Report) -> list[str]:
    return list(filter(None, map(beyond_context, report.inputs.profile.workloads)))


def of_models(report: Report, best: Plan) -> Iterator[str]:
    """What a sample is, and the format of a quantized model whose precisions the profile does not name."""
    defaulted = {default.key for default in report.inputs.defaults}
    placements = {placement.workload: placement for placement in best.placements}
    for workload in (one for one in report.inputs.profile.workloads if one.name in placements):
        placement, name = placements[workload.name], formats.quoted(workload.name)
        model, precision = workload.model, placement.precision
        if not isinstance(model, Model):
            if model.preset:
                unit = "request" if isinstance(workload, RequestWorkload) else unit_of_work(workload)
                yield f"For {name}, a {unit} is {model.preset.sample}."
            continue
        is_hosted_by_default = placement.chips and f"workloads.{workload.name}.precisions" in defaulted
        if (shipped := model.quantization) and precision and is_hosted_by_default and not placement.training:
            how = "as it ships," if precision == shipped.precision else f"in {formats.precision(precision)}; it ships"
            yield f"{name} runs {model.name} {how} in {shipped.name}."
